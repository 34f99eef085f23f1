//! Settles the tokens whose meaning depends on their neighbours.
//!
//! A Multi-Pascal program may call a variable `set` or `label`, and a standard one may call it `fork`
//! or `port`. So each of those words is a keyword only where a name could not stand.

use super::token::{Keyword, SEMICOLON, Spanned, Symbol, Token};
use crate::source::{Source, Span};

pub fn settle<'a>(source: &Source, tokens: &[Spanned<'a>]) -> Vec<Spanned<'a>> {
    let tokens = &place_align_hints(tokens)[..];
    let mut settled: Vec<Spanned> = Vec::with_capacity(tokens.len());
    let starts_line = |at: usize| {
        let gap = Span::new(tokens[at - 1].1.end, tokens.get(at).map_or(0, |next| next.1.start));
        at == tokens.len() || source.text[source.range(gap)].contains('\n')
    };
    let is_unit = matches!(tokens, [(Token::Name(word), _), ..] if word.parse() == Ok(Keyword::Unit));
    let (mut in_header, mut after_prompt) = (true, false);
    for (at, &(mut token, span)) in tokens.iter().enumerate() {
        let previous = settled.last().map(|last| last.0);
        let ahead = |n: usize| tokens.get(at + n).map(|next| next.0);
        match token {
            Token::Name(word) => {
                if let Ok(keyword) = word.parse()
                    && is_keyword(keyword, previous, ahead(1), ahead(2), is_unit)
                {
                    token = Token::Keyword(keyword);
                }
            }
            // The manual prints a directive with the old prompt, and without a semicolon: `*DELAY 30`.
            Token::Symbol(Symbol::Star) if in_header && at > 0 && (starts_line(at) || previous == Some(SEMICOLON)) => {
                after_prompt = true;
                continue;
            }
            // Except in `(@e)`, the standard takes `@` for `^`.
            Token::Symbol(Symbol::At) if previous != Some(Token::Symbol(Symbol::Open)) && !starts_child(previous) => {
                token = Token::Symbol(Symbol::Caret);
            }
            // A hint that stands before no FOR or FORALL is only a comment.
            Token::Hint(_) => {
                let next = (1..8).find(|&n| !matches!(ahead(n), Some(Token::Hint(_)))).unwrap_or(0);
                let is_forall = matches!(ahead(next), Some(Token::Name(word)) if word.parse() == Ok(Keyword::Forall))
                    && is_keyword(Keyword::Forall, previous, ahead(next + 1), ahead(next + 2), is_unit);
                if ahead(next) != Some(Token::Keyword(Keyword::For)) && !is_forall {
                    continue;
                }
            }
            _ => {}
        }
        in_header &= !matches!(token, Token::Keyword(keyword) if keyword.ends_header());
        settled.push((token, span));
        after_prompt &= token != SEMICOLON;
        if after_prompt && starts_line(at + 1) {
            settled.push((SEMICOLON, span));
            after_prompt = false;
        }
    }
    settled
}

/// Puts each `{$ALIGN}` just before the names that it is for. One that stands before none is only a comment.
fn place_align_hints<'a>(tokens: &[Spanned<'a>]) -> Vec<Spanned<'a>> {
    let mut placed = Vec::with_capacity(tokens.len());
    let mut hint = None;
    for (at, &(token, span)) in tokens.iter().enumerate() {
        let follows_name = matches!(tokens.get(at + 1), Some((Token::Symbol(Symbol::Colon | Symbol::Comma), _)));
        let opens = |last: &Spanned| matches!(last.0, SEMICOLON | Token::Keyword(Keyword::Var | Keyword::Record));
        match token {
            Token::Align => {
                hint = Some(token);
                continue;
            }
            Token::Keyword(Keyword::Var) => {}
            Token::Name(_) if follows_name && placed.last().is_some_and(opens) => {
                placed.extend(hint.take().map(|hint| (hint, Span::new(span.start, span.start))))
            }
            _ => hint = None,
        }
        placed.push((token, span));
    }
    placed
}

fn starts_child(previous: Option<Token>) -> bool {
    matches!(previous, Some(Token::Keyword(Keyword::Do | Keyword::Fork)))
}

fn is_keyword(
    word: Keyword,
    previous: Option<Token>,
    next: Option<Token>,
    second: Option<Token>,
    is_unit: bool,
) -> bool {
    use Keyword::*;
    use Symbol::{At, Becomes, Caret, Close, Colon, Comma, Dot, Equal, Open, OpenBracket, Semicolon};
    let before_name = matches!(next, Some(Token::Name(_)));
    let is_infix = previous.is_some_and(Token::ends_operand) && next.is_some_and(Token::starts_operand);
    let before_statement = before_name
        || matches!(next, Some(Token::Hint(_) | Token::Keyword(Begin | Var | If | Case | While | Repeat | For | With)));
    let starts_statement = matches!(
        previous,
        Some(
            Token::Symbol(Semicolon | Colon | Close)
                | Token::Keyword(Begin | Then | Else | Do | Repeat | Fork | Otherwise)
        )
    );
    match word {
        In | Xor | Shl | Shr | Grouping => is_infix,
        Goto | Label => matches!(next, Some(Token::Integer(_))),
        Packed => before_name || matches!(next, Some(Token::Keyword(Array | Record))),
        Port => before_name && previous.is_some_and(|token| token == Token::Symbol(Open) || token.ends_operand()),
        Forall => before_name && matches!(second, Some(Token::Symbol(Becomes | Equal))),
        Fork => {
            let is_placement = match second {
                Some(Token::Name(word)) => word.parse() == Ok(Port),
                other => other == Some(Token::Symbol(At)),
            };
            let before_placement =
                next == Some(Token::Symbol(At)) || (next == Some(Token::Symbol(Open)) && is_placement);
            (starts_statement || previous.is_some_and(Token::ends_operand)) && (before_statement || before_placement)
        }
        Otherwise => {
            let after_arm = previous.is_some_and(Token::ends_operand)
                || matches!(previous, Some(Token::Symbol(Semicolon | Colon) | Token::Keyword(End | Of)));
            let goes_on_as_name =
                matches!(next, Some(Token::Symbol(Becomes | Open | OpenBracket | Dot | Caret | Colon | Comma | Equal)));
            after_arm && !goes_on_as_name && (before_statement || previous != Some(Token::Symbol(Colon)))
        }
        Unit => previous.is_none(),
        Uses => {
            before_name
                && matches!(previous, Some(Token::Symbol(Semicolon) | Token::Keyword(Interface | Implementation)))
        }
        Interface | Implementation => is_unit,
        _ => true,
    }
}
