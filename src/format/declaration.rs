//! The outline of programs, units, routines and records.

use super::gap::{Break, Indent, STEP};
use super::outline::{Outline, Walked};
use super::phrase::Phrase;
use super::piece::Piece;
use crate::syntax::token::{Keyword::*, Symbol, Token};

pub fn file<'p, 'a>(pieces: &'p [Piece<'a>]) -> Walked<Outline<'p, 'a>> {
    let (mut outline, margin) = (Outline::new(pieces), Indent::default());
    let is_unit = outline.is_at(Unit);
    outline.line(margin, Phrase::Heading)?;
    if is_unit {
        for has_bodies in [false, true] {
            outline.gap(Break::Always, margin);
            outline.take();
            outline.header(margin)?;
            outline.declarations(margin, margin, has_bodies)?;
        }
    } else {
        outline.header(margin)?;
        outline.declarations(margin, margin, true)?;
    }
    outline.gap(Break::Always, margin);
    if outline.is_at(Begin) {
        outline.compound(margin, Break::Always)?;
    } else {
        outline.take();
    }
    outline.take_tight();
    Ok(outline)
}

impl Outline<'_, '_> {
    /// From the start of a line to the next `;`.
    fn line(&mut self, indent: Indent, kind: Phrase) -> Walked {
        self.gap(Break::Always, indent);
        if kind != Phrase::Heading {
            self.take();
        }
        self.phrase(indent, kind)?;
        self.take_tight();
        Ok(())
    }

    /// Directives and USES.
    fn header(&mut self, indent: Indent) -> Walked {
        loop {
            match self.peek() {
                Token::Name(_) => self.line(indent, Phrase::Directive)?,
                Token::Keyword(Uses) => self.line(indent, Phrase::Code)?,
                _ => return Ok(()),
            }
        }
    }

    fn declarations(&mut self, indent: Indent, routines: Indent, has_bodies: bool) -> Walked {
        loop {
            match self.peek() {
                Token::Keyword(Label) => self.line(indent, Phrase::Code)?,
                Token::Keyword(Const | Type | Var) => {
                    self.gap(Break::Always, indent);
                    self.section(indent)?;
                }
                Token::Keyword(Procedure | Function) if has_bodies => {
                    self.paragraph(routines);
                    self.nested(|this| this.routine(routines))?;
                    if routines.base == 0 {
                        self.paragraph(indent);
                    }
                }
                Token::Keyword(Procedure | Function) => self.line(routines, Phrase::Heading)?,
                _ => return Ok(()),
            }
        }
    }

    fn routine(&mut self, indent: Indent) -> Walked {
        self.open();
        self.line(indent, Phrase::Heading)?;
        if matches!(self.peek(), Token::Name(_)) {
            self.take();
        } else {
            self.declarations(indent, indent.deeper(STEP), true)?;
            self.gap(Break::Together, indent);
            self.take();
            self.rest_of_compound(indent, Break::Together)?;
        }
        self.close();
        self.take_tight();
        Ok(())
    }

    /// CONST, TYPE or VAR. The entries line up with the first, which may stand beside the word or under it.
    pub fn section(&mut self, indent: Indent) -> Walked {
        let word = self.peek().to_string();
        self.take();
        let indent = indent.deeper(if self.was_broken() { STEP } else { word.len() + 1 });
        let is_entry = |token: Token| matches!(token, Token::Name(_));
        self.sequence(indent, Break::Kept, is_entry, |this| this.phrase(indent, Phrase::Declaration))
    }

    pub fn record(&mut self, indent: Indent) -> Walked {
        self.take();
        self.open();
        self.fields(indent.deeper(STEP), Break::Together)?;
        self.closing_gap(Break::Together, indent);
        self.take();
        self.close();
        Ok(())
    }

    fn fields(&mut self, indent: Indent, first: Break) -> Walked {
        let is_field = |token: Token| matches!(token, Token::Name(_) | Token::Keyword(Case));
        self.nested(|this| {
            this.sequence(indent, first, is_field, |this| {
                if this.is_at(Case) { this.variants(indent) } else { this.phrase(indent, Phrase::Declaration) }
            })
        })
    }

    fn variants(&mut self, indent: Indent) -> Walked {
        self.open();
        self.take();
        self.phrase_until(indent, Phrase::Declaration, Of.into())?;
        self.take();
        let indent = indent.deeper(STEP);
        self.sequence(
            indent,
            Break::Together,
            |token| token.starts_operand(),
            |this| {
                this.phrase_until(indent, Phrase::Code, Symbol::Colon.into())?;
                this.take_tight();
                let opener = this.next;
                this.take();
                let inside = indent.deeper(STEP);
                this.fields(if this.was_broken() { inside } else { inside.aligned(opener, 1) }, Break::Kept)?;
                this.take_tight();
                Ok(())
            },
        )?;
        self.close();
        Ok(())
    }
}
