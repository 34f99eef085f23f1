//! A text as a row of tokens and comments, each with where its author put it.

use crate::source::{Source, Span};
use crate::syntax::token::Token;
use crate::syntax::{self, Trivia};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind<'a> {
    Token(Token<'a>),
    Trivia(Trivia),
    /// All that follows the closing `END.`, blanks included. The compiler does not read it.
    Postscript,
}

pub struct Piece<'a> {
    pub kind: Kind<'a>,
    /// The `;` that a prompt's line implies has no text.
    pub text: Cow<'a, str>,
    pub span: Span,
    /// The line ends between the piece before and this one.
    pub line_ends: usize,
    /// From 0.
    pub column: usize,
    /// The columns between the piece before and this one, if they share a line.
    pub blanks: usize,
}

impl<'a> Piece<'a> {
    pub fn token(&self) -> Option<Token<'a>> {
        if let Kind::Token(token) = self.kind { Some(token) } else { None }
    }

    pub fn is_comment(&self) -> bool {
        self.kind == Kind::Trivia(Trivia::Comment)
    }

    /// Whether it belongs to what follows, and so goes to a new line with that.
    pub fn is_prefix(&self) -> bool {
        self.kind == Kind::Trivia(Trivia::Prompt) || self.text.starts_with("{$") || self.text.starts_with("(*$")
    }

    pub fn says_the_same(&self, other: &Piece) -> bool {
        match (self.kind, other.kind) {
            (Kind::Token(Token::Name(a)), Kind::Token(Token::Name(b))) => a.eq_ignore_ascii_case(b),
            (Kind::Token(a), Kind::Token(b)) => a == b,
            (a, b) => a == b && self.text.lines().map(str::trim).eq(other.text.lines().map(str::trim)),
        }
    }
}

/// The column after `text`, if it starts in `column`.
pub fn advance(column: usize, text: &str) -> usize {
    text.chars().fold(column, |column, character| match character {
        '\n' => 0,
        '\t' => (column + 1).next_multiple_of(8),
        _ => column + 1,
    })
}

/// The last piece is the postscript, though it may be empty.
pub fn cut(source: &Source) -> Vec<Piece<'_>> {
    let tokens = syntax::tokens(source);
    let mut pieces = Vec::with_capacity(tokens.len() + 1);
    let (mut end, mut column) = (source.start, 0);
    let mut push = |kind, span: Span| {
        let span = Span::new(span.start.max(end), span.end);
        let (before, text) = (&source.text[source.range(Span::new(end, span.start))], &source.text[source.range(span)]);
        let line_ends = before.bytes().filter(|&byte| byte == b'\n').count() + usize::from(pieces.is_empty());
        let start = advance(column, before);
        let blanks = start.saturating_sub(column);
        pieces.push(Piece { kind, text: text.trim_end().into(), span, line_ends, column: start, blanks });
        (end, column) = (span.end, advance(start, text));
    };
    let mut read = source.start;
    // A hint is laid out as the comment that it is.
    for (token, span) in tokens.into_iter().filter(|it| !matches!(it.0, Token::Hint(_) | Token::Align)) {
        syntax::trivia(source, Span::new(read, span.start)).for_each(|(trivia, span)| push(Kind::Trivia(trivia), span));
        push(Kind::Token(token), span);
        read = span.end;
    }
    push(Kind::Postscript, Span::new(read, source.start + source.text.len() as u32));
    pieces
}
