//! Explains a syntax error by finding the small edit that mends it.
//!
//! Each plausible edit near the error is tried, and the one that lets the parser get furthest names
//! the mistake (the method of Burke and Fisher). Parsing then goes on from the mended tokens, so later
//! errors are found too. When no edit helps, it stops: whatever it said next would be a guess.

use super::site::{Edit, Finding, PLACEHOLDER, Site, WINDOW};
use super::token::{Keyword, SEMICOLON, Symbol, Token};
use super::{blocks, habit};
use crate::diagnostic::{self, Code, Diagnostic};
use strum::IntoEnumIterator;

/// Tries the explanations, from the most common mistakes to the least.
pub fn repair(site: &Site) -> Finding {
    let slip = furthest(site, slips(site), 0);
    let known = if slip.is_none() { habit::recognise(site).or_else(|| blocks::unmatched(site)) } else { None };
    let is_guess = known.is_none();
    let Finding { diagnostic, edit } = slip
        .or(known)
        // Some edit can nearly always be made to fit three tokens, so these must mend the whole line.
        .or_else(|| furthest(site, single_edits(site), site.next_line(site.at).min(site.at + WINDOW - 1)))
        .unwrap_or_else(|| Finding { diagnostic: site.unexpected(), edit: None });
    let edit = edit.or_else(|| skip(site));
    if is_guess
        && !edit.as_ref().is_some_and(|edit| site.is_cured_by(edit))
        && let Some(finding) = unfinished_line(site)
    {
        return finding;
    }
    Finding { diagnostic, edit }
}

/// A line above the error without which the text is right. One such as `CASE i OF` makes the parser misread the
/// lines below it, and no edit to those helps for long.
fn unfinished_line(site: &Site) -> Option<Finding> {
    const TRIED: usize = 20;
    site.near(0)?;
    let above = |end: usize| Some(site.line_start(end.checked_sub(1)?)..end);
    let lines = std::iter::successors(above(site.line_start(site.at)), |line| above(line.start));
    let edit = lines.take(TRIED).map(Edit::delete).find(|edit| site.is_cured_by(edit))?;
    let line = site.span(edit.removed.start).to(site.span(edit.removed.end - 1));
    let diagnostic = site.unexpected().related(line, "is this unfinished? Without it, the rest can be read");
    Some(Finding { diagnostic, edit: Some(edit) })
}

type Candidate = (Edit, Diagnostic);

/// The candidate that gets furthest, and at least to `needed`. Of two that do equally well the earlier wins.
fn furthest(site: &Site, candidates: Vec<Candidate>, needed: usize) -> Option<Finding> {
    let (mut best, mut record) = (None, 0);
    for (edit, diagnostic) in candidates {
        if let Some(reach) = site.reach(&edit).filter(|&reach| reach > record && reach >= needed) {
            (best, record) = (Some(Finding { diagnostic, edit: Some(edit) }), reach);
        }
        if record >= site.at + WINDOW {
            break;
        }
    }
    best
}

/// What every beginner does.
fn slips(site: &Site) -> Vec<Candidate> {
    use Symbol::{Becomes, Close, Equal};
    let (at, span) = (site.at, site.span(site.at));
    let mut candidates: Vec<_> = (at.saturating_sub(1)..=at).flat_map(|near| misspellings(site, near)).collect();
    match (site.near(-1), site.near(0)) {
        (Some(SEMICOLON), Some(Token::Keyword(Keyword::Else))) => {
            let error = Diagnostic::new(Code::ForeignHabit, site.span(at - 1), "there can be no `;` before ELSE");
            let error = error.label("this `;` ends the IF statement").related(span, "so this ELSE has no IF");
            candidates.push((Edit::delete(at - 1..at), error.help("remove the `;`")));
        }
        (Some(SEMICOLON | Token::Symbol(Symbol::Comma)), Some(Token::Symbol(Close))) => {
            candidates.push(surplus(site, at - 1));
        }
        (_, Some(Token::Symbol(Equal))) => {
            let error = Diagnostic::new(Code::ForeignHabit, span, "`=` compares; it does not assign");
            candidates.push((Edit::replace(at, Token::Symbol(Becomes)), error.label("write `:=`")));
        }
        (_, Some(Token::Symbol(Becomes))) => {
            let error = Diagnostic::new(Code::Syntax, span, "`:=` stands only in an assignment");
            candidates
                .push((Edit::replace(at, Token::Symbol(Equal)), error.label("write `=` to compare or to define")));
        }
        _ => {}
    }
    if site.text_before(at).contains('\n') {
        let line_ends = [SEMICOLON, Token::Keyword(Keyword::Then), Token::Keyword(Keyword::Do)];
        candidates.extend(line_ends.into_iter().filter(|&token| site.expects(token)).map(|token| missing(site, token)));
    }
    candidates
}

fn misspellings(site: &Site, at: usize) -> Vec<Candidate> {
    let Some(&(token @ Token::Name(name), span)) = site.tokens.get(at) else { return Vec::new() };
    // A name that has been seen before was meant: `work` is no misspelt FORK.
    if site.tokens[..at].iter().any(|earlier| earlier.0 == token) {
        return Vec::new();
    }
    let is_near = |word: String| !word.eq_ignore_ascii_case(name) && diagnostic::nearest(name, [word]).is_some();
    let candidate = |keyword| {
        let error = Diagnostic::new(Code::Syntax, span, format!("`{name}` is not a keyword"));
        (Edit::replace(at, Token::Keyword(keyword)), error.label(format!("did you mean {keyword}?")))
    };
    Keyword::iter().filter(|&keyword| keyword != Keyword::In && is_near(keyword.to_string())).map(candidate).collect()
}

/// One token too few, too many, or in place of another.
fn single_edits(site: &Site) -> Vec<Candidate> {
    use Keyword::{Begin, Do, End, Function, Of, Procedure, Then, To, Until};
    use Symbol::{Becomes, Close, CloseBracket, Colon, Comma, Dot, DotDot, Equal, Semicolon};
    let (at, span) = (site.at, site.span(site.at));
    let symbols = [Semicolon, Close, CloseBracket, Comma, Colon, Becomes, Equal, Dot, DotDot].map(Token::Symbol);
    let keywords = [Then, Do, Of, To, Until, End, Begin].map(Token::Keyword);
    let is_plausible = |token| match token {
        Token::Symbol(Dot) => site.near(-1) == Some(Token::Keyword(End)),
        Token::Keyword(Begin) => blocks::has_surplus_end(site),
        _ => true,
    };
    let usual = || symbols.into_iter().chain(keywords).filter(|&token| site.expects(token) && is_plausible(token));
    let mut candidates: Vec<_> = usual().map(|token| missing(site, token)).collect();
    candidates.push((Edit::insert(at, &[PLACEHOLDER]), site.unexpected()));
    match site.near(0) {
        None | Some(Token::Keyword(Procedure | Function)) => return candidates,
        Some(Token::Keyword(Keyword::Else)) => {
            let error = Diagnostic::new(Code::Syntax, span, "this ELSE has no IF");
            let help = "THEN takes one statement: put several between BEGIN and END, with no `;` before ELSE";
            candidates.push((Edit::replace(at, SEMICOLON), error.help(help)));
        }
        Some(Token::Keyword(keyword)) => {
            let error = Diagnostic::new(Code::Syntax, span, format!("{keyword} is a reserved word, not a name"));
            candidates.push((Edit::replace(at, PLACEHOLDER), error.label("choose another name")));
        }
        Some(_) => {}
    }
    candidates.push(surplus(site, at));
    candidates.extend(usual().map(|meant| {
        let error = Diagnostic::new(Code::Syntax, span, format!("expected {meant}, but found {}", site.found()));
        (Edit::replace(at, meant), error.label(format!("write {meant}")))
    }));
    candidates
}

fn missing(site: &Site, token: Token<'static>) -> Candidate {
    let error = Diagnostic::new(Code::Syntax, site.gap(site.at), format!("{token} is missing before {}", site.found()));
    (Edit::insert(site.at, &[token]), error.label(format!("add {token} here")))
}

fn surplus(site: &Site, at: usize) -> Candidate {
    let (token, span) = site.tokens[at];
    let error = Diagnostic::new(Code::Syntax, span, format!("{token} does not belong here"));
    (Edit::delete(at..at + 1), error.label("remove it"))
}

/// Cuts out the smallest expression, type, statement or declaration around the error that lets parsing
/// go on. It takes no word that opens or closes a block, or the other end would be reported next.
fn skip(site: &Site) -> Option<Edit> {
    use Keyword::*;
    const TRIED: usize = 4;
    let token = |at: usize| site.tokens[at].0;
    let is_inside = |&at: &usize| {
        !matches!(token(at), Token::Keyword(Begin | End | Case | Record | Repeat | Until | Procedure | Function))
    };
    let is_boundary = |at: usize| match token(at) {
        Token::Symbol(symbol) => matches!(symbol, Symbol::Semicolon | Symbol::Becomes | Symbol::Colon | Symbol::Equal),
        Token::Keyword(keyword) => !is_inside(&at) || matches!(keyword, If | Then | Else | While | Do | Of | Var),
        _ => false,
    };
    let first = site.at - (0..site.at).rev().take(WINDOW).take_while(is_inside).count();
    let last = site.at + (site.at..site.tokens.len()).take(WINDOW).take_while(is_inside).count();
    let starts = (first..=site.at).rev().filter(|&at| at > 0 && is_boundary(at - 1)).take(TRIED);
    let ends = (site.at..=last).filter(|&at| at < site.tokens.len() && is_boundary(at)).take(2 * TRIED);
    let count =
        |cut: &std::ops::Range<usize>, symbol| cut.clone().filter(|&at| token(at) == Token::Symbol(symbol)).count();
    let mut cuts: Vec<_> = starts.flat_map(|start| ends.clone().map(move |end| start..end)).collect();
    cuts.sort_by_key(|cut| (count(cut, Symbol::Open) != count(cut, Symbol::Close), cut.len()));
    let filled =
        |cut: std::ops::Range<usize>| [Edit { removed: cut.clone(), added: vec![PLACEHOLDER] }, Edit::delete(cut)];
    cuts.into_iter().flat_map(filled).find(|edit| site.reach(edit).is_some())
}
