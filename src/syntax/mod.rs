//! From text to the tree as written. Nothing here knows what a name means.

pub mod ast;
mod blocks;
mod context;
mod habit;
mod lenient;
mod lexer;
mod repair;
mod site;
mod slips;
pub mod token;
mod trial;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar,
    "/mpas.rs"
);

pub use lenient::parse_leniently;
pub use lexer::{Trivia, is_blank, trivia, unit_name};
pub use slips::slips;

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{Source, Span};
use bumpalo::Bump;
use lalrpop_util::ParseError;
use site::{Finding, Site};
use token::{Spanned, Token};

/// What a text should hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// A program or a unit.
    File,
    Directive,
    Definition,
}

/// The search for further syntax errors stops after parsing this many tokens in all.
const PATIENCE: usize = 5_000_000;

pub fn parse<'a>(arena: &'a Bump, source: &Source, goal: Goal) -> Result<ast::Text<'a>, Vec<Diagnostic>> {
    let mut diagnostics = Vec::new();
    let text = arena.alloc_str(&source.text);
    let mut tokens = context::settle(source, &lexer::tokens(text, source.start, &mut diagnostics));
    let start = Span::new(source.start, source.start);
    match goal {
        Goal::File => {}
        Goal::Directive => tokens.insert(0, (Token::StartOfDirective, start)),
        Goal::Definition => tokens.insert(0, (Token::StartOfDefinition, start)),
    }
    if tokens.is_empty() && diagnostics.is_empty() {
        let error = Diagnostic::new(Code::Syntax, start, "there is no program in this file");
        diagnostics.push(error.help("the shortest is `PROGRAM name; BEGIN END.`"));
    }
    // Where the lexer had to drop text, a syntax error from that line on would only be an echo.
    let drops_text = |code| matches!(code, Code::Unterminated | Code::StrayCharacter | Code::Encoding);
    let dropped = diagnostics.iter().find(|d| drops_text(d.code)).map(|d| source.position(d.span).line);
    let (mut effort, mut last_line) = (0, None);
    for _ in 0..2 * limits::DIAGNOSTICS {
        if tokens.is_empty() || diagnostics.len() > limits::DIAGNOSTICS || effort > PATIENCE {
            break;
        }
        let stuck = match attempt(arena, &tokens) {
            Ok(text) if diagnostics.is_empty() => return Ok(text),
            Ok(_) => break,
            Err(stuck) => stuck,
        };
        if dropped.is_some_and(|line| tokens.get(stuck.at).is_none_or(|token| source.position(token.1).line >= line)) {
            break;
        }
        let site = Site::new(source, &tokens, stuck);
        let Finding { diagnostic, edit } = repair::repair(&site);
        effort += site.effort.get();
        // A second error on one line is too often an echo of the first.
        let line = Some(source.position(diagnostic.span).line);
        if std::mem::replace(&mut last_line, line) != line {
            diagnostics.push(diagnostic);
        }
        let Some(edit) = edit else { break };
        edit.apply(&mut tokens);
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    Err(diagnostics)
}

/// The tokens that the grammar would be given, whether or not they make a program.
pub fn tokens(source: &Source) -> Vec<Spanned<'_>> {
    context::settle(source, &lexer::tokens(&source.text, source.start, &mut Vec::new()))
}

/// Where the parser could not go on, and what it would have taken there.
struct Stuck {
    /// A position among the tokens; their number, if they ran out.
    at: usize,
    /// The grammar's terminals.
    expected: Vec<String>,
}

fn attempt<'a>(arena: &'a Bump, tokens: &[Spanned<'a>]) -> Result<ast::Text<'a>, Stuck> {
    let mut taken = 0;
    let input = tokens.iter().inspect(|_| taken += 1).map(|&(token, span)| (span.start, token, span.end));
    let (at, expected) = match grammar::TextParser::new().parse(arena, input) {
        Ok(text) => return Ok(text),
        Err(ParseError::UnrecognizedToken { expected, .. }) => (taken - 1, expected),
        Err(ParseError::UnrecognizedEof { expected, .. }) => (tokens.len(), expected),
        Err(_) => (taken - 1, Vec::new()),
    };
    Err(Stuck { at, expected })
}
