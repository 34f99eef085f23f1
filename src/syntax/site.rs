//! The place where the parser got stuck, and edits to the tokens around it.

use super::Stuck;
use super::token::{Spanned, Token};
use super::trial::trial;
use crate::diagnostic::{self, Code, Diagnostic};
use crate::source::{Source, Span};
use std::cell::Cell;
use std::ops::Range;

/// How far past the error an edit is tried, and how far it must get to be believed.
pub const WINDOW: usize = 60;
const CONVINCING: usize = 3;

/// A name stands in for whatever is missing: it is an expression, a type and a statement too.
pub const PLACEHOLDER: Token = Token::Name("");

#[derive(Clone)]
pub struct Edit {
    pub removed: Range<usize>,
    pub added: Vec<Token<'static>>,
}

impl Edit {
    pub fn insert(at: usize, added: &[Token<'static>]) -> Edit {
        Edit { removed: at..at, added: added.to_vec() }
    }

    pub fn replace(at: usize, token: Token<'static>) -> Edit {
        Edit { removed: at..at + 1, added: vec![token] }
    }

    pub fn delete(removed: Range<usize>) -> Edit {
        Edit { removed, added: Vec::new() }
    }

    pub fn apply(&self, tokens: &mut Vec<Spanned>) {
        let span = if self.removed.is_empty() { gap(tokens, self.removed.start) } else { tokens[self.removed.start].1 };
        tokens.splice(self.removed.clone(), self.added.iter().map(|&token| (token, span)));
    }
}

/// What is wrong, and the edit that mends it, if one is known.
pub struct Finding {
    pub diagnostic: Diagnostic,
    pub edit: Option<Edit>,
}

pub struct Site<'a> {
    pub source: &'a Source,
    pub tokens: &'a [Spanned<'a>],
    /// The position of the token that the parser would not take; their number, if they ran out.
    pub at: usize,
    expected: Vec<String>,
    /// How many tokens have been parsed in trying edits.
    pub effort: Cell<usize>,
}

impl<'a> Site<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Spanned<'a>], stuck: Stuck) -> Site<'a> {
        // A hint is never what is missing.
        let terminals = stuck.expected.iter().map(|terminal| terminal.trim_matches('"')).filter(|&it| it != "align");
        let expected = terminals.map(str::to_owned).collect();
        Site { source, tokens, at: stuck.at, expected, effort: Cell::new(0) }
    }

    /// The token `offset` places after the one that the parser would not take.
    pub fn near(&self, offset: isize) -> Option<Token<'a>> {
        self.tokens.get(self.at.checked_add_signed(offset)?).map(|token| token.0)
    }

    /// The same, as it was written.
    pub fn written(&self, offset: isize) -> &'a str {
        let token = self.at.checked_add_signed(offset).and_then(|at| self.tokens.get(at));
        token.map_or("", |token| &self.source.text[self.source.range(token.1)])
    }

    pub fn span(&self, at: usize) -> Span {
        self.tokens.get(at).map_or_else(|| self.gap(at), |token| token.1)
    }

    pub fn gap(&self, at: usize) -> Span {
        gap(self.tokens, at)
    }

    /// The blanks and comments before a token.
    pub fn text_before(&self, at: usize) -> &'a str {
        &self.source.text[self.source.range(Span::new(self.gap(at).end, self.span(at).start))]
    }

    /// The first token on the lines after that of the token `at`.
    pub fn next_line(&self, at: usize) -> usize {
        (at + 1..self.tokens.len()).find(|&next| self.text_before(next).contains('\n')).unwrap_or(self.tokens.len())
    }

    /// The first token on the line of the token `at`.
    pub fn line_start(&self, at: usize) -> usize {
        (1..=at).rfind(|&start| self.text_before(start).contains('\n')).unwrap_or(0)
    }

    pub fn found(&self) -> String {
        self.near(0).map_or("the end of the text".to_owned(), |token| token.to_string())
    }

    /// Where the parser gets stuck after an edit, if that is far enough on for the edit to be believed.
    pub fn reach(&self, edit: &Edit) -> Option<usize> {
        let window = &self.tokens[..self.tokens.len().min(self.at.max(edit.removed.end) + WINDOW)];
        let mut edited = window.to_vec();
        edit.apply(&mut edited);
        self.effort.update(|effort| effort + edited.len());
        let Some(stuck) = trial(&edited, self.at.min(edit.removed.start)) else { return Some(usize::MAX) };
        let reached = (stuck.at + window.len()).saturating_sub(edited.len());
        let needed = (self.at + CONVINCING).max(edit.removed.end + 2).min(self.tokens.len());
        (reached >= needed && reached > self.at).then_some(reached)
    }

    /// Whether the parser takes all the tokens after an edit. It may still want more.
    pub fn is_cured_by(&self, edit: &Edit) -> bool {
        let mut edited = self.tokens.to_vec();
        edit.apply(&mut edited);
        self.effort.update(|effort| effort + edited.len());
        trial(&edited, self.at.min(edit.removed.start)).is_none_or(|stuck| stuck.at == edited.len())
    }

    pub fn expects_word(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected == terminal)
    }

    pub fn expects(&self, token: Token) -> bool {
        self.expects_word(token.to_string().trim_matches('`'))
    }

    /// All that can be said for sure.
    pub fn unexpected(&self) -> Diagnostic {
        let message = format!("expected {}, but found {}", self.expectation(), self.found());
        Diagnostic::new(Code::Syntax, self.span(self.at), message)
    }

    /// What was expected, in a few words.
    fn expectation(&self) -> String {
        let wholes = [
            ("IF", "a statement"),
            ("RECORD", "a type"),
            ("NIL", "an expression"),
            ("CONST", "a declaration or BEGIN"),
        ];
        if let Some((_, whole)) = wholes.iter().find(|(first, _)| self.expects_word(first)) {
            return (*whole).to_owned();
        }
        // An operator or a selector may follow nearly anything, so naming them does not help.
        let continuing = "+ - * / = <> < <= > >= AND OR XOR DIV MOD SHL SHR IN ( [ . ^ ?";
        let is_telling =
            |terminal: &&String| self.expected.len() < 4 || !continuing.split(' ').any(|other| other == *terminal);
        let names: Vec<String> = (self.expected.iter().filter(is_telling))
            .map(|terminal| match terminal.as_str() {
                "name" => "a name".to_owned(),
                "integer" => "a number".to_owned(),
                word if word.starts_with(char::is_alphabetic) => word.to_owned(),
                symbol => format!("`{symbol}`"),
            })
            .collect();
        if names.is_empty() { "nothing more".to_owned() } else { diagnostic::list(&names, "or") }
    }
}

/// The place just after the token before `at`, where something missing belongs.
fn gap(tokens: &[Spanned], at: usize) -> Span {
    let end = if at == 0 { tokens[0].1.start } else { tokens[at - 1].1.end };
    Span::new(end, end)
}
