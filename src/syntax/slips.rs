//! Warnings about text that is valid, but whose layout or spelling shows that something else was meant.

use super::lexer;
use super::token::Keyword::{Begin, Do, Else, End, For, Then, Until, While, With};
use super::token::{SEMICOLON, Spanned, Token};
use crate::diagnostic::{Code, Diagnostic, nearest};
use crate::limits;
use crate::source::{Source, Span};

const HINTS: [&str; 4] = ["ALIGN", "INDEPENDENT", "SCALAR", "SCHEDULE"];

/// For a text that parses.
pub fn slips(source: &Source) -> Vec<Diagnostic> {
    let mut warnings = Vec::from_iter(misspelt_hints(source).take(limits::DIAGNOSTICS));
    // Few texts are worth reading again.
    let ends_in_keyword = |text: &str| {
        let word = text.trim_end().rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        matches!(word.parse(), Ok(Do | Then | Else))
    };
    if source.text.split(';').any(ends_in_keyword) {
        let tokens = lexer::tokens(&source.text, source.start, &mut Vec::new());
        warnings.extend((0..tokens.len()).filter_map(|at| empty_body(source, &tokens, at)).take(limits::DIAGNOSTICS));
    }
    warnings
}

/// An empty loop may be meant, to wait or to pass the time. It is not if what follows is laid out as its body.
fn empty_body(source: &Source, tokens: &[Spanned], at: usize) -> Option<Diagnostic> {
    let &[(Token::Keyword(keyword @ (Do | Then | Else)), _), (SEMICOLON, semicolon), (next, meant), ..] = &tokens[at..]
    else {
        return None;
    };
    let is_head = |token: Token| match token {
        Token::Name(word) => word.eq_ignore_ascii_case("forall"),
        other => matches!(other, Token::Keyword(For | While | With)),
    };
    let is_indented = || {
        let head = tokens[..at].iter().rfind(|token| is_head(token.0))?.1;
        Some(source.indentation(meant).is_some() && source.position(meant).column > source.position(head).column)
    };
    let is_slip = match next {
        Token::Keyword(End | Until | Else) => false,
        Token::Keyword(Begin) => true,
        _ => keyword != Do || is_indented()?,
    };
    is_slip.then(|| {
        let message = format!("this `;` ends the statement, so nothing follows its {keyword}");
        Diagnostic::new(Code::EmptyBody, semicolon, message)
            .label("remove this")
            .related(meant, if keyword == Do { "this comes after it, and runs once" } else { "this always runs" })
    })
}

fn misspelt_hints(source: &Source) -> impl Iterator<Item = Diagnostic> {
    source.text.match_indices("{$").filter_map(|(at, opening)| {
        let start = at + opening.len();
        let word = source.text[start..].split(|it: char| !it.is_ascii_alphabetic()).next()?;
        let meant = nearest(word, HINTS).filter(|meant| !meant.eq_ignore_ascii_case(word))?;
        let span = Span::new(source.start + start as u32, source.start + (start + word.len()) as u32);
        let message = format!("there is no hint `{word}`, so this is only a comment");
        Some(Diagnostic::new(Code::NoEffect, span, message).help(format!("did you mean `{meant}`?")))
    })
}
