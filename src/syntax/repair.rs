//! Explains a syntax error by finding the small edit that mends it.
//!
//! Each plausible edit near the error is tried, and the one that lets the parser get furthest names
//! the mistake (the method of Burke and Fisher). Parsing then goes on from the mended tokens, so later
//! errors are found too. When no edit helps, it stops: whatever it said next would be a guess.

use super::token::{Keyword, Spanned, Symbol, Token};
use super::{Stuck, attempt};
use crate::diagnostic::{self, Code, Diagnostic};
use crate::source::Span;
use bumpalo::Bump;
use strum::IntoEnumIterator;

/// How far past the error an edit is tried, and how far it must get to be believed.
const WINDOW: usize = 40;
const CONVINCING: usize = 3;

#[derive(Clone, Copy)]
enum Edit<'a> {
    Insert(usize, Token<'a>),
    Replace(usize, Token<'a>),
    Delete(usize),
}

impl<'a> Edit<'a> {
    fn apply(self, tokens: &mut Vec<Spanned<'a>>) {
        match self {
            Edit::Insert(at, token) => tokens.insert(at, (token, gap(tokens, at))),
            Edit::Replace(at, token) => tokens[at].0 = token,
            Edit::Delete(at) => drop(tokens.remove(at)),
        }
    }
}

pub struct Repair {
    pub diagnostic: Diagnostic,
    /// Whether the tokens were mended, so that parsing can go on.
    pub mended: bool,
    /// How many tokens were parsed in the search.
    pub effort: usize,
}

pub fn repair(tokens: &mut Vec<Spanned>, stuck: &Stuck) -> Repair {
    let window = &tokens[..tokens.len().min(stuck.at + WINDOW)];
    let (mut best, mut reach, mut effort) = (None, (stuck.at + CONVINCING).min(tokens.len()) - 1, 0);
    let mut arena = Bump::new();
    for edit in candidates(tokens, stuck) {
        let mut edited = window.to_vec();
        edit.apply(&mut edited);
        arena.reset();
        effort += edited.len();
        let reached = match attempt(&arena, &edited) {
            Ok(_) => window.len() + 1,
            // Running out of tokens is no success when the window holds them all.
            Err(stuck) if stuck.at == edited.len() && window.len() == tokens.len() => window.len() - 1,
            Err(stuck) => (stuck.at + window.len()).saturating_sub(edited.len()),
        };
        if reached > reach {
            (best, reach) = (Some(edit), reached);
        }
        if reached >= window.len() {
            break;
        }
    }
    let diagnostic = explain(tokens, stuck, best);
    if let Some(edit) = best {
        edit.apply(tokens);
    }
    Repair { diagnostic, mended: best.is_some(), effort }
}

/// The edits to try. Of two that do equally well the earlier wins, so the usual mistakes come first.
fn candidates<'a>(tokens: &[Spanned<'a>], stuck: &Stuck) -> Vec<Edit<'a>> {
    use Keyword::{Begin, Do, Else, End, Of, Then};
    use Symbol::{Becomes, Close, CloseBracket, Colon, Comma, Dot, Equal, Semicolon};
    let at = stuck.at;
    let found = tokens.get(at).map(|token| token.0);
    let mut edits = Vec::new();
    for (near, &(token, _)) in tokens.iter().enumerate().take(at + 1).skip(at.saturating_sub(1)) {
        if let Token::Name(name) = token {
            let keywords = Keyword::iter().map(|keyword| keyword.to_string());
            let meant = diagnostic::nearest(name, keywords).and_then(|word| word.parse().ok());
            edits.extend(meant.map(|keyword| Edit::Replace(near, Token::Keyword(keyword))));
        }
    }
    match found {
        Some(Token::Keyword(Else)) if at > 0 && tokens[at - 1].0 == Token::Symbol(Semicolon) => {
            edits.push(Edit::Delete(at - 1))
        }
        Some(Token::Symbol(Equal)) => {
            edits.extend([Becomes, Colon].map(|meant| Edit::Replace(at, Token::Symbol(meant))))
        }
        Some(Token::Symbol(Becomes)) => edits.push(Edit::Replace(at, Token::Symbol(Equal))),
        _ => {}
    }
    let symbols = [Semicolon, Close, CloseBracket, Comma, Colon, Becomes, Equal, Dot].map(Token::Symbol);
    let keywords = [Then, Do, Of, End, Begin].map(Token::Keyword);
    let usual = || symbols.into_iter().chain(keywords).filter(|token| stuck.expects(*token));
    edits.extend(usual().map(|token| Edit::Insert(at, token)));
    if stuck.expects_word("name") {
        edits.push(Edit::Insert(at, PLACEHOLDER));
    }
    if found.is_some() {
        edits.push(Edit::Delete(at));
        edits.extend(usual().map(|token| Edit::Replace(at, token)));
        edits.push(Edit::Replace(at, PLACEHOLDER));
    }
    edits
}

const PLACEHOLDER: Token = Token::Name("");

/// The place just after the token before `at`, where something missing belongs.
fn gap(tokens: &[Spanned], at: usize) -> Span {
    let end = if at == 0 { tokens[0].1.start } else { tokens[at - 1].1.end };
    Span::new(end, end)
}

fn explain(tokens: &[Spanned], stuck: &Stuck, edit: Option<Edit>) -> Diagnostic {
    let error = |span, message: String| Diagnostic::new(Code::Syntax, span, message);
    let habit = |span, message: &str| Diagnostic::new(Code::ForeignHabit, span, message);
    let (found, span) = match tokens.get(stuck.at) {
        Some((token, span)) => (token.to_string(), *span),
        None => ("the end of the text".to_owned(), gap(tokens, stuck.at)),
    };
    let general = error(span, format!("expected {}, but found {found}", stuck.expectation()));
    if let Some(diagnostic) = known_mistake(tokens, stuck.at) {
        return diagnostic;
    }
    match edit {
        Some(Edit::Delete(at)) if at < stuck.at => habit(tokens[at].1, "there can be no `;` before ELSE")
            .label("this `;` ends the IF statement")
            .related(span, "so this ELSE has no IF")
            .help("remove the `;`"),
        Some(Edit::Delete(_)) => error(span, format!("{found} does not belong here")).help("remove it"),
        Some(Edit::Insert(_, PLACEHOLDER)) => general,
        Some(Edit::Insert(at, token)) => {
            let missing =
                error(gap(tokens, at), format!("{token} is missing before {found}")).label(format!("add {token} here"));
            if token == Token::Keyword(Keyword::End) { unclosed(missing, &tokens[..at]) } else { missing }
        }
        Some(Edit::Replace(at, meant)) => match (tokens[at], meant) {
            ((Token::Symbol(Symbol::Equal), span), Token::Symbol(Symbol::Becomes)) => {
                habit(span, "`=` compares; it does not assign").help("write `:=`")
            }
            ((Token::Symbol(Symbol::Becomes), span), Token::Symbol(Symbol::Equal)) => {
                error(span, "`:=` stands only in an assignment".into()).help("write `=` to compare or to define")
            }
            ((Token::Keyword(keyword), span), PLACEHOLDER) => {
                error(span, format!("{keyword} is a reserved word, and cannot be a name")).help("choose another name")
            }
            (_, PLACEHOLDER) => general,
            ((written, span), meant) => {
                error(span, format!("expected {meant}, but found {written}")).help(format!("write {meant}"))
            }
        },
        None if stuck.expects(Token::Keyword(Keyword::End))
            && !matches!(tokens.get(stuck.at), Some((Token::Name(_), _))) =>
        {
            unclosed(general, &tokens[..stuck.at])
        }
        None => general,
    }
}

/// Mistakes that no single edit mends, but that their shape gives away.
fn known_mistake(tokens: &[Spanned], at: usize) -> Option<Diagnostic> {
    use Keyword::{And, Array, Do, Downto, End, For, Fork, Or, Program, Var};
    use Symbol::*;
    let token = |at: usize| tokens.get(at).map(|token| token.0);
    let before = |n: usize| token(at.checked_sub(n)?);
    let span = tokens.get(at).map_or_else(|| gap(tokens, at), |token| token.1);
    let is_comparison =
        |token| matches!(token, Token::Symbol(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual));
    let statement =
        || tokens[..at].iter().rev().map(|token| token.0).take_while(|token| *token != Token::Symbol(Semicolon));
    let (code, message, help) = match (before(1), token(at), token(at + 1)) {
        (None, ..) => (Code::Syntax, "a program starts with its heading", "write `PROGRAM name;` first"),
        (_, Some(Token::Symbol(sign @ (Plus | Minus))), Some(Token::Symbol(next))) if sign == next => {
            (Code::ForeignHabit, "Pascal has no `++` or `--`", "write it out: `i := i + 1`")
        }
        (Some(Token::Keyword(For)), Some(Token::Symbol(Open)), _) => {
            (Code::ForeignHabit, "FOR takes no parentheses", "write `FOR i := 1 TO n DO`")
        }
        (Some(Token::Keyword(For)), Some(Token::Keyword(Var)), _) => {
            (Code::ForeignHabit, "a loop cannot declare its index", "declare it in a VAR section")
        }
        (Some(Token::Keyword(Array)), Some(Token::Keyword(Keyword::Of)), _) => (
            Code::ForeignHabit,
            "an array needs its bounds",
            "write `ARRAY [1..n] OF`, or `ARRAY [low..high: INTEGER] OF` for a parameter of any length",
        ),
        (Some(Token::Keyword(Do | Fork)), Some(Token::Symbol(At)), _) => {
            (Code::Syntax, "a child's placement stands in parentheses", "write `(@i) statement`")
        }
        (_, Some(Token::Keyword(Downto)), _) if statement().any(|token| token == Token::Keyword(Keyword::Forall)) => (
            Code::Syntax,
            "FORALL only counts upwards",
            "write `FORALL i := low TO high DO`: the children run together anyway",
        ),
        (_, Some(found), _) if is_comparison(found) && statement().take(30).any(is_comparison) => {
            if statement()
                .take_while(|token| !is_comparison(*token))
                .any(|token| matches!(token, Token::Keyword(And | Or)))
            {
                (
                    Code::ForeignHabit,
                    "AND and OR bind more tightly than comparisons",
                    "put each comparison in parentheses: `(a < b) AND (c < d)`",
                )
            } else if token(at) != Some(Token::Symbol(Equal)) {
                (Code::Syntax, "comparisons cannot be chained", "write `(a < b) AND (b < c)`")
            } else {
                return None;
            }
        }
        (Some(Token::Keyword(End)), Some(Token::Symbol(Dot)), _) if token(0) == Some(Token::Keyword(Program)) => {
            let error = Diagnostic::new(
                Code::Syntax,
                tokens[at - 1].1.to(span),
                "the program ends here, but something is still open",
            );
            return Some(unclosed(
                error.help("an END is missing, or the main program's BEGIN ... END."),
                &tokens[..at],
            ));
        }
        _ => return None,
    };
    Some(Diagnostic::new(code, span, message).help(help))
}

/// Points at the last BEGIN, CASE or RECORD that has no END.
fn unclosed(diagnostic: Diagnostic, tokens: &[Spanned]) -> Diagnostic {
    let mut open: Vec<(Keyword, Span)> = Vec::new();
    for &(token, span) in tokens {
        match token {
            // The CASE of a variant record shares the record's END.
            Token::Keyword(Keyword::Case) if open.last().is_some_and(|last| last.0 == Keyword::Record) => {}
            Token::Keyword(keyword @ (Keyword::Begin | Keyword::Case | Keyword::Record)) => open.push((keyword, span)),
            Token::Keyword(Keyword::End) => drop(open.pop()),
            _ => {}
        }
    }
    match open.last() {
        Some(&(keyword, span)) => diagnostic.related(span, format!("this {keyword}, or one inside it, has no END")),
        None => diagnostic,
    }
}
