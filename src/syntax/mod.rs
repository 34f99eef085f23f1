//! From text to the tree as written. Nothing here knows what a name means.

pub mod ast;
mod context;
mod lexer;
mod repair;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused_imports)]
    grammar,
    "/mpas.rs"
);

use crate::diagnostic::{self, Code, Diagnostic};
use crate::limits;
use crate::source::{Source, Span};
use bumpalo::Bump;
use lalrpop_util::ParseError;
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
    // Where the lexer had to drop text, a syntax error from there on would only be an echo.
    let drops_text = |code| matches!(code, Code::Unterminated | Code::StrayCharacter | Code::Encoding);
    let trusted = diagnostics.iter().find(|d| drops_text(d.code)).map_or(u32::MAX, |d| d.span.start);
    let mut effort = 0;
    while !tokens.is_empty() && diagnostics.len() <= limits::DIAGNOSTICS && effort < PATIENCE {
        let stuck = match attempt(arena, &tokens) {
            Ok(text) if diagnostics.is_empty() => return Ok(text),
            Ok(_) => break,
            Err(stuck) => stuck,
        };
        if tokens.get(stuck.at).map_or(u32::MAX - 1, |token| token.1.start) >= trusted {
            break;
        }
        let repair = repair::repair(&mut tokens, &stuck);
        diagnostics.push(repair.diagnostic);
        effort += repair.effort;
        if !repair.mended {
            break;
        }
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    Err(diagnostics)
}

/// Where the parser could not go on, and what it would have taken there.
struct Stuck {
    /// A position among the tokens; their number, if they ran out.
    at: usize,
    /// The grammar's terminals, without their quotes.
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
    Err(Stuck { at, expected: expected.iter().map(|terminal| terminal.trim_matches('"').to_owned()).collect() })
}

impl Stuck {
    fn expects_word(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected == terminal)
    }

    fn expects(&self, token: Token) -> bool {
        self.expects_word(token.to_string().trim_matches('`'))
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
