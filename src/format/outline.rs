//! Walks the tokens of a text that is known to parse, and gives each piece its gap.
//!
//! This is the cursor. The walk itself is in `declaration`, `statement` and `phrase`.

use super::gap::{Break, Gap, Gaps, Indent, Rank, STEP};
use super::piece::{Kind, Piece};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::syntax::Trivia;
use crate::syntax::token::{SEMICOLON, Symbol, Token};

/// What has been said about the gap before the next token.
#[derive(Clone, Copy)]
struct Wish {
    rule: Break,
    indent: Indent,
    /// For the comments in it that have lines to themselves.
    comments: Indent,
    group: usize,
    wants_blank_line: bool,
}

pub struct Outline<'p, 'a> {
    pieces: &'p [Piece<'a>],
    gaps: Gaps,
    /// The next token's place among the pieces. The comments before it have no gaps yet.
    pub next: usize,
    pub previous: Token<'a>,
    wish: Option<Wish>,
    group: usize,
    nesting: usize,
    /// Where a line starts that only a comment has made necessary.
    pub continuation: Indent,
    /// Where the body would start, if one that is empty has just been passed. Comments stand in for it.
    pub empty_body: Option<Indent>,
    /// The names that the text declares, and perhaps a few more.
    pub declared: Vec<&'a str>,
}

pub type Walked<T = ()> = Result<T, Diagnostic>;

impl<'p, 'a> Outline<'p, 'a> {
    pub fn new(pieces: &'p [Piece<'a>]) -> Self {
        let mut outline = Outline {
            pieces,
            gaps: Gaps::with_capacity(pieces.len()),
            next: 0,
            previous: SEMICOLON,
            wish: None,
            group: 0,
            nesting: 0,
            continuation: Indent::default(),
            empty_body: None,
            declared: Vec::new(),
        };
        outline.next = outline.token_from(0);
        outline
    }

    pub fn finish(mut self) -> Gaps {
        self.take_tight();
        for at in 0..self.pieces.len() {
            if self.gaps.all[at].is_broken || self.pieces[at].is_comment() && self.pieces[at].text.contains('\n') {
                self.gaps.break_around(at);
            }
        }
        self.gaps
    }

    fn token_from(&self, at: usize) -> usize {
        (at..self.pieces.len()).find(|&at| !matches!(self.pieces[at].kind, Kind::Trivia(_))).unwrap_or(at)
    }

    pub fn peek(&self) -> Token<'a> {
        self.pieces[self.next].token().expect("the text has been parsed")
    }

    pub fn peek_second(&self) -> Option<Token<'a>> {
        self.pieces[self.token_from(self.next + 1)].token()
    }

    pub fn is_at(&self, token: impl Into<Token<'a>>) -> bool {
        self.peek() == token.into()
    }

    /// Whether the author has ended a line before the next token.
    pub fn was_broken(&self) -> bool {
        self.pieces[self.gaps.all.len()..=self.next].iter().any(|piece| piece.line_ends > 0)
    }

    pub fn follows_comment(&self) -> bool {
        self.gaps.all.len() < self.next
    }

    /// The token after the `)` that closes the next token.
    pub fn after_brackets(&self) -> Option<Token<'a>> {
        let (mut tokens, mut depth) = (self.pieces[self.next..].iter().filter_map(Piece::token), 0);
        tokens.find(|&token| {
            depth += (token == Symbol::Open.into()) as isize - (token == Symbol::Close.into()) as isize;
            depth == 0
        });
        tokens.next()
    }

    pub fn was_spaced(&self) -> bool {
        self.was_broken() || self.pieces[self.next].blanks > 0
    }

    /// Says what may happen before the next token, unless that has been said.
    pub fn gap(&mut self, rule: Break, indent: Indent) {
        self.wish.get_or_insert(Wish { rule, indent, comments: indent, group: self.group, wants_blank_line: false });
    }

    /// The same before END or UNTIL, where comments stay with the statements above.
    pub fn closing_gap(&mut self, rule: Break, indent: Indent) {
        self.gap(rule, indent);
        self.wish.iter_mut().for_each(|wish| wish.comments = indent.deeper(STEP));
    }

    /// A new line, with a blank one above it unless the author has ended the line and so had a say.
    pub fn paragraph(&mut self, indent: Indent) {
        let was_broken = self.was_broken();
        self.gap(Break::Always, indent);
        self.wish.iter_mut().for_each(|wish| wish.wants_blank_line = !was_broken);
    }

    pub fn allowed_here(&self) -> Break {
        Break::Allowed(Rank::Structure { depth: self.gaps.groups[self.group].depth })
    }

    pub fn open(&mut self) {
        self.group = self.gaps.add_group(self.group);
    }

    pub fn close(&mut self) {
        self.group = self.gaps.groups[self.group].parent;
    }

    /// Every recursion passes through here.
    pub fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        if self.nesting > limits::NESTING {
            let message = format!("this is nested more than {} levels deep", limits::NESTING);
            return Err(Diagnostic::new(Code::CompilerLimit, self.pieces[self.next].span, message));
        }
        self.nesting += 1;
        let walked = walk(self);
        self.nesting -= 1;
        walked
    }

    /// Passes the next token, with a space before it.
    pub fn take(&mut self) {
        self.take_spaced(true);
    }

    pub fn take_tight(&mut self) {
        self.take_spaced(false);
    }

    pub fn take_spaced(&mut self, has_space: bool) {
        self.gap(Break::Never, self.continuation);
        let mut wish = self.wish.take().expect("just made");
        wish.comments = self.empty_body.take().unwrap_or(wish.comments);
        let (first, token, lead) = (self.gaps.all.len(), self.next, self.lead());
        for at in first..=token {
            let (piece, rule) = (&self.pieces[at], if at == lead { wish.rule } else { Break::Never });
            let is_joined = rule == Break::Never && first == token;
            let is_broken = rule == Break::Always || piece.line_ends > 0 && !is_joined;
            let has_blank_line = is_broken && (std::mem::take(&mut wish.wants_blank_line) || piece.line_ends > 1);
            let has_space = match self.pieces[at.saturating_sub(1)].kind {
                Kind::Trivia(Trivia::Prompt) => piece.token().is_none(),
                Kind::Trivia(Trivia::Comment) => has_space || !piece.token().is_some_and(is_punctuation),
                _ if at < token => !matches!(self.previous, Token::Symbol(Symbol::Open | Symbol::OpenBracket)),
                _ => has_space,
            };
            let indent = if at == lead { wish.indent } else { wish.comments };
            self.gaps.all.push(Gap { rule, indent, has_space, is_broken, has_blank_line, group: wish.group });
        }
        if wish.rule == Break::Together {
            self.gaps.groups[wish.group].together.push(lead);
        }
        self.previous = self.pieces[token].token().unwrap_or(self.previous);
        self.next = self.token_from(token + 1);
    }

    /// Where a line would end for the next token: before it, or before the comments that lead it on its line.
    fn lead(&self) -> usize {
        let on_its_line = (self.gaps.all.len()..self.next).rev().take_while(|&at| self.pieces[at + 1].line_ends == 0);
        let leads = |&at: &usize| self.pieces[at].line_ends > 0 || self.pieces[at].is_prefix();
        on_its_line.filter(leads).last().unwrap_or(self.next)
    }
}

/// What clings to the word before it.
pub fn is_punctuation(token: Token) -> bool {
    use Symbol::{Close, CloseBracket, Colon, Comma, Dot, DotDot, Question, Semicolon};
    matches!(token, Token::Symbol(Close | CloseBracket | Colon | Comma | Dot | DotDot | Question | Semicolon))
}
