//! A tree for a text that is still being typed.

use super::site::{Edit, PLACEHOLDER, Site, WINDOW};
use super::token::{Keyword::*, Symbol::*, Token};
use super::trial::trial;
use super::{PATIENCE, ast, attempt, context, lexer, repair};
use crate::limits;
use crate::source::Source;
use bumpalo::Bump;
use std::cmp::Reverse;

/// Each takes another pass over the text. No program that is typed leaves so much open.
const MOST_EDITS: usize = 100;

/// Mends what can be mended, drops the lines that cannot, and closes whatever the end of the text leaves open.
pub fn parse_leniently<'a>(arena: &'a Bump, source: &Source) -> Option<ast::Text<'a>> {
    let text = arena.alloc_str(&source.text);
    let mut tokens = context::settle(source, &lexer::tokens(text, source.start, &mut Vec::new()));
    let mut stuck = match attempt(arena, &tokens) {
        Ok(text) => return Some(text),
        Err(stuck) => stuck,
    };
    let (mut effort, mut repairs) = (0, 0);
    for _ in 0..MOST_EDITS {
        if tokens.is_empty() || effort > PATIENCE {
            break;
        }
        let site = Site::new(source, &tokens, stuck);
        let edit = if site.at == tokens.len() {
            Edit::insert(site.at, &[closer(&site)?])
        } else if repairs < limits::DIAGNOSTICS && effort < PATIENCE / 2 {
            repairs += 1;
            mend(&site)
        } else {
            Edit::delete(site.at..tokens.len())
        };
        // One repair may take any effort, and must leave enough to finish with.
        effort += site.effort.get().min(PATIENCE / 4) + tokens.len();
        let accepted = site.at.min(edit.removed.start);
        edit.apply(&mut tokens);
        stuck = match trial(&tokens, accepted) {
            None => return attempt(arena, &tokens).ok(),
            Some(stuck) => stuck,
        };
    }
    None
}

/// The compiler's own repair, unless the parser gets further without the rest of the line, or without all of it.
fn mend(site: &Site) -> Edit {
    // The first line holds the heading, which cannot be spared.
    let start = Some(site.line_start(site.at)).filter(|&start| start > 0).unwrap_or(site.at);
    let [rest, all] = [site.at, start].map(|from| Edit::delete(from..site.next_line(site.at)));
    let edits = repair::repair(site).edit.into_iter().chain([rest, all]);
    // An edit is tried on a window of tokens, and all that get through it are as good.
    edits.min_by_key(|edit| Reverse(site.reach(edit).map(|reach| reach.min(site.at + WINDOW)))).expect("there are two")
}

/// The token that leads soonest to the end of the program.
fn closer(site: &Site) -> Option<Token<'static>> {
    let dot = (site.near(-1) == Some(End.into())).then_some(Dot.into());
    let words = [End, Until, Then, Do, To, Begin, Implementation, Interface].map(Token::from);
    let joints = [Semicolon.into(), Of.into(), Colon.into(), Becomes.into(), Equal.into()];
    let closers = dot.into_iter().chain([Close, CloseBracket].map(Token::from)).chain(words).chain(joints);
    let operands = [
        ("name", PLACEHOLDER),
        ("integer", Token::Integer(0)),
        ("(", Open.into()),
        ("[", OpenBracket.into()),
        ("..", DotDot.into()),
    ];
    let operand = || operands.into_iter().find(|(word, _)| site.expects_word(word)).map(|(_, token)| token);
    closers.into_iter().find(|&token| site.expects(token)).or_else(operand)
}
