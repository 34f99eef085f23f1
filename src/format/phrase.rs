//! The outline of a *phrase*: an expression, a heading or whatever else has no statement in it.

use super::gap::{Binding, Break, Indent, Rank, STEP};
use super::outline::{Outline, Walked, is_punctuation};
use crate::syntax::token::{Keyword::*, SEMICOLON, Symbol::*, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Phrase {
    Code,
    /// It ends with its parenthesis.
    Placement,
    /// What follows a directive's name.
    Directive,
    Heading,
    /// An entry of a section, or a field.
    Declaration,
}

/// The whole phrase, or what stands in one pair of brackets.
#[derive(Clone, Copy)]
struct Level {
    /// The piece that further lines start under.
    first: usize,
    is_square: bool,
    /// Whether `:=` stands before that piece, so that there is room for an operator to its left.
    is_assigned: bool,
}

fn binding(operator: Token) -> Option<Binding> {
    match operator {
        Token::Keyword(To | Downto | Grouping | Port) => Some(Binding::Clause),
        Token::Symbol(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual) | Token::Keyword(In) => {
            Some(Binding::Comparing)
        }
        Token::Symbol(Plus | Minus) | Token::Keyword(Or | Xor) => Some(Binding::Adding),
        Token::Symbol(Star | Slash) | Token::Keyword(Div | Mod | And | Shl | Shr) => Some(Binding::Multiplying),
        _ => None,
    }
}

/// What a token is to the one after it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Start,
    Prefix,
    Infix,
    /// `:=`, or the `=` or `:` of a declaration.
    Definer,
    Other,
}

impl<'a> Outline<'_, 'a> {
    pub fn phrase(&mut self, indent: Indent, kind: Phrase) -> Walked {
        self.phrase_until(indent, kind, SEMICOLON)
    }

    /// Walks up to `last`, or to whatever ends every phrase.
    pub fn phrase_until(&mut self, indent: Indent, kind: Phrase, last: Token) -> Walked {
        let mut levels = vec![Level { first: self.next, is_square: false, is_assigned: false }];
        let (mut before, mut is_defined, mut record) = (Role::Start, false, indent);
        self.continuation = indent.deeper(STEP);
        loop {
            let (token, brackets) = (self.peek(), levels.len() - 1);
            let ends = matches!(
                token,
                Token::Symbol(Semicolon | Close) | Token::Keyword(End | Else | Until | Otherwise | Then | Do)
            );
            if brackets == 0 && (ends || token == last || kind == Phrase::Placement && before != Role::Start) {
                return Ok(());
            }
            // Only a comment can keep RECORD from the line above, and then the whole record moves in.
            if self.starts_record() && self.follows_comment() && self.was_broken() {
                record = indent.deeper(STEP);
            }
            if token == Record.into() {
                self.record(record)?;
                before = Role::Other;
                continue;
            }
            let follows_operand = before != Role::Start && self.previous.ends_operand();
            let role = match token {
                Token::Symbol(Becomes) => Role::Definer,
                Token::Symbol(Equal | Colon) if kind == Phrase::Declaration && !is_defined => Role::Definer,
                Token::Symbol(Plus | Minus | Caret | At) if !follows_operand => Role::Prefix,
                _ if follows_operand && binding(token).is_some() => Role::Infix,
                _ => Role::Other,
            };
            let level = levels.last_mut().expect("the phrase's own stays");
            if before == Role::Definer {
                *level = Level { first: self.next, is_assigned: self.previous == Becomes.into(), ..*level };
                is_defined = true;
            }
            if matches!(kind, Phrase::Heading | Phrase::Declaration) && !level.is_square {
                self.note_declaration();
            }
            if brackets > 0 && matches!(token, Token::Symbol(Close | CloseBracket)) {
                // If a comment gives it a line of its own, it stands left of what it closes.
                self.closing_gap(Break::Never, indent.deeper(STEP * (brackets - 1)));
            } else if before != Role::Start {
                self.phrase_gap(indent.deeper(STEP * brackets.max(1)), kind, (before, role), *level, brackets);
            }
            self.take_spaced(self.wants_space(kind, before));
            match token {
                Token::Symbol(Open | OpenBracket) => {
                    levels.push(Level { first: self.next, is_square: token != Open.into(), is_assigned: false })
                }
                Token::Symbol(Close | CloseBracket) => drop(levels.pop()),
                _ => {}
            }
            before = role;
        }
    }

    fn starts_record(&self) -> bool {
        self.is_at(Record) || self.is_at(Packed) && self.peek_second() == Some(Record.into())
    }

    fn phrase_gap(&mut self, hanging: Indent, kind: Phrase, roles: (Role, Role), level: Level, brackets: usize) {
        let token = self.peek();
        let allowed = |binding| Break::Allowed(Rank::Phrase { brackets, binding });
        let under = hanging.aligned(level.first, 0);

        let (rule, indent) = match (self.previous, roles) {
            _ if self.starts_record() || is_punctuation(token) => (Break::Never, hanging),
            (Token::Symbol(Comma), _) => (allowed(Binding::Comma), under),
            // At the start of a line, a directive's `*` would be a prompt.
            _ if kind == Phrase::Directive && token == Star.into() => (Break::Never, hanging),
            (Token::Symbol(Semicolon), _) => (allowed(Binding::Clause), under),
            (Token::Symbol(Colon), (Role::Definer, _)) => (allowed(Binding::Clause), hanging),
            (Token::Keyword(Of), _) if kind == Phrase::Declaration => (allowed(Binding::Clause), hanging),
            (Token::Symbol(Open | OpenBracket), _) | (_, (Role::Definer, _)) => (Break::Kept, hanging),
            (_, (Role::Infix, _)) => (Break::Kept, under),
            (_, (_, Role::Infix)) => {
                let stands_out = level.is_assigned && matches!(token, Token::Symbol(Plus | Minus | Star | Slash));
                (
                    binding(token).map_or(Break::Kept, allowed),
                    under.aligned(level.first, if stands_out { -2 } else { 0 }),
                )
            }
            _ => (Break::Never, hanging),
        };
        self.gap(rule, indent);
    }

    fn wants_space(&self, kind: Phrase, before: Role) -> bool {
        match (self.previous, self.peek()) {
            // `VECTOR(length = 8)`, but `DELAY (a + b) * 2`.
            (_, Token::Symbol(Open)) if kind == Phrase::Directive && before == Role::Start => self.was_spaced(),
            (Token::Symbol(Open | OpenBracket), _) => false,
            _ if before == Role::Start => true,
            _ if before == Role::Prefix => false,
            (_, token) if is_punctuation(token) => false,
            (Token::Symbol(Dot | DotDot), _) => false,
            (Token::Symbol(Colon), _) => matches!(kind, Phrase::Heading | Phrase::Declaration),
            (previous, Token::Symbol(Open | OpenBracket | Caret)) => !previous.ends_operand(),
            _ => true,
        }
    }

    /// In a declaration, a name that is being declared stands in a list or before `:` or `=`, or names a routine.
    fn note_declaration(&mut self) {
        let follows =
            matches!(self.previous, Token::Symbol(Comma) | Token::Keyword(Procedure | Function | Program | Unit));
        if let Token::Name(name) = self.peek()
            && (follows || matches!(self.peek_second(), Some(Token::Symbol(Comma | Colon | Equal))))
        {
            self.declared.push(name);
        }
    }
}
