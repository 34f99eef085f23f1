//! The outline of statements.

use super::gap::{Break, Indent, STEP};
use super::outline::{Outline, Walked};
use super::phrase::Phrase;
use crate::syntax::token::{Keyword::*, SEMICOLON, Symbol, Token};

/// Whether a statement that is not empty can start here.
fn starts_statement(token: Token) -> bool {
    !matches!(token, SEMICOLON | Token::Keyword(End | Else | Until | Otherwise))
}

impl Outline<'_, '_> {
    /// Items with `;` between them. Those that the author put on one line stay there if all of them can.
    pub fn sequence(
        &mut self,
        indent: Indent,
        first: Break,
        is_item: impl Fn(Token) -> bool,
        mut item: impl FnMut(&mut Self) -> Walked,
    ) -> Walked {
        self.semicolons();
        if !is_item(self.peek()) {
            return Ok(());
        }
        self.gap(first, indent);
        self.open();
        loop {
            self.continuation = indent.deeper(STEP);
            item(self)?;
            // A `;` that a comment keeps from its item stands under it, unless it stands for an empty body.
            self.continuation = self.empty_body.unwrap_or(indent);
            self.semicolons();
            if !is_item(self.peek()) {
                self.close();
                return Ok(());
            } else if self.was_broken() {
                self.close();
                self.gap(Break::Always, indent);
                self.open();
            } else {
                self.gap(Break::Together, indent);
            }
        }
    }

    fn semicolons(&mut self) {
        while self.is_at(SEMICOLON) {
            self.take_spaced(self.previous == Symbol::Colon.into() && !self.follows_comment());
        }
    }

    fn statements(&mut self, indent: Indent, first: Break) -> Walked {
        self.sequence(indent, first, starts_statement, |this| this.statement(indent))
    }

    /// From BEGIN to END, or from REPEAT to UNTIL. Says whether the author gave the last word a new line.
    pub fn compound(&mut self, indent: Indent, rule: Break) -> Walked<bool> {
        self.take();
        self.open();
        let was_broken = self.rest_of_compound(indent, rule)?;
        self.close();
        Ok(was_broken)
    }

    /// The same after its first word, as part of the open group.
    pub fn rest_of_compound(&mut self, indent: Indent, rule: Break) -> Walked<bool> {
        self.statements(indent.deeper(STEP), rule)?;
        let (was_broken, has_condition) = (self.was_broken(), self.is_at(Until));
        self.closing_gap(rule, indent);
        self.take();
        if has_condition {
            self.phrase(indent, Phrase::Code)?;
        }
        Ok(was_broken)
    }

    fn statement(&mut self, indent: Indent) -> Walked {
        self.continuation = indent.deeper(STEP);
        self.nested(|this| match this.peek() {
            Token::Keyword(If) => this.conditional(indent),
            Token::Keyword(While | For | Forall | With | Fork) => this.controlled(indent),
            Token::Keyword(Case) => this.case(indent),
            Token::Keyword(Begin | Repeat) => this.compound(indent, Break::Together).map(drop),
            Token::Keyword(Var) => {
                this.section(indent)?;
                this.gap(Break::Always, indent);
                this.compound(indent, Break::Always).map(drop)
            }
            Token::Integer(_) => this.labelled(indent),
            _ => this.phrase(indent, Phrase::Code),
        })
    }

    fn labelled(&mut self, indent: Indent) -> Walked {
        self.take();
        self.take_tight();
        if !starts_statement(self.peek()) {
            return Ok(());
        }
        self.gap(Break::Kept, indent);
        self.statement(indent)
    }

    fn expect_body(&mut self, indent: Indent) {
        self.continuation = indent;
        self.empty_body = (!starts_statement(self.peek())).then_some(indent);
    }

    /// What follows THEN, ELSE, DO or a label of a CASE, and ends the open group. BEGIN stays on that line.
    /// Says whether the body ends in an END that the author gave a new line.
    fn body(&mut self, indent: Indent) -> Walked<bool> {
        let mut ends_in_line = false;
        self.expect_body(indent.deeper(STEP));
        if self.is_at(Begin) {
            self.gap(Break::Never, indent);
            ends_in_line = self.compound(indent, Break::Together)?;
        } else if starts_statement(self.peek()) {
            self.gap(Break::Together, indent.deeper(STEP));
            self.statement(indent.deeper(STEP))?;
        }
        self.close();
        Ok(ends_in_line)
    }

    /// A chain of ELSE IFs is one group.
    fn conditional(&mut self, indent: Indent) -> Walked {
        self.open();
        loop {
            self.open();
            self.take();
            self.phrase(indent, Phrase::Code)?;
            self.take();
            let ends_in_line = self.body(indent)?;
            if !self.is_at(Else) {
                break;
            }
            self.gap(if ends_in_line { Break::Kept } else { Break::Together }, indent);
            self.take();
            if !self.is_at(If) {
                self.open();
                self.body(indent)?;
                break;
            }
            self.gap(Break::Never, indent);
        }
        self.close();
        Ok(())
    }

    fn controlled(&mut self, indent: Indent) -> Walked {
        let is_fork = self.is_at(Fork);
        self.open();
        self.take();
        if !is_fork {
            self.phrase(indent, Phrase::Code)?;
            self.take();
        }
        if self.is_at(Symbol::Open) { self.placed(indent, is_fork) } else { self.body(indent).map(drop) }
    }

    /// `(@e PORT c)` and the body. The first may end the line above, or start the body's.
    fn placed(&mut self, indent: Indent, is_fork: bool) -> Walked {
        let stays = is_fork || self.after_brackets() == Some(Begin.into());
        self.gap(if stays { Break::Never } else { self.allowed_here() }, indent.deeper(STEP));
        self.open();
        self.phrase(indent, Phrase::Placement)?;
        self.body(indent)?;
        self.close();
        Ok(())
    }

    fn case(&mut self, indent: Indent) -> Walked {
        let inside = indent.deeper(STEP);
        self.open();
        self.take();
        self.phrase_until(indent, Phrase::Code, Of.into())?;
        self.take();
        self.sequence(inside, Break::Together, starts_statement, |this| {
            this.open();
            this.phrase_until(inside, Phrase::Code, Symbol::Colon.into())?;
            this.take_tight();
            this.body(inside).map(drop)
        })?;
        if !self.is_at(End) {
            self.gap(Break::Together, inside);
            self.take();
            self.open();
            self.expect_body(inside.deeper(STEP));
            self.statements(inside.deeper(STEP), Break::Together)?;
            self.close();
        }
        self.closing_gap(Break::Together, indent);
        self.take();
        self.close();
        Ok(())
    }
}
