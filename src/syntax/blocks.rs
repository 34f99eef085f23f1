//! Finds the BEGIN that has no END, or the END that has no BEGIN.
//!
//! The parser notices either only much later, often on the last line. The indentation says what was meant.

use super::site::{Edit, Finding, Site};
use super::token::{Keyword, SEMICOLON, Symbol, Token};
use crate::diagnostic::{self, Code, Diagnostic};

const BEGIN: Token = Token::Keyword(Keyword::Begin);
const END: Token = Token::Keyword(Keyword::End);

/// A BEGIN, CASE or RECORD whose END has not come yet.
#[derive(Clone, Copy)]
struct Opener {
    at: usize,
    /// That of its line.
    indentation: usize,
    /// Whether the lines inside it are further in. If not, their indentation says nothing.
    indents: bool,
}

/// A walk through the tokens that keeps track of the blocks.
#[derive(Default)]
struct Walk {
    open: Vec<Opener>,
    /// How many ENDs found nothing open.
    surplus: usize,
    /// The last opener that the indentation closes without an END, and where it does.
    unclosed: Option<(usize, usize)>,
    /// The last END that stands among the statements of a block, not below them.
    unopened: Option<usize>,
    /// Whether some END is known to be without a BEGIN.
    is_begin_missing: bool,
}

impl Walk {
    /// Matches the ENDs before `end` as the parser does, or as the indentation says.
    fn new(site: &Site, end: usize, by_indentation: bool) -> Walk {
        let is_begin_missing = by_indentation && has_surplus_end(site);
        let (mut walk, mut line) = (Walk { is_begin_missing, ..Walk::default() }, 0);
        for (at, &(token, span)) in site.tokens.iter().enumerate().take(end) {
            // Labels often stand at the margin.
            if let Some(indentation) = site.source.indentation(span).filter(|_| !matches!(token, Token::Integer(_))) {
                line = indentation;
                if by_indentation && !walk.heed_indentation(site, at, line) {
                    continue;
                }
            }
            if token.opens_block(walk.open.last().map(|last| site.tokens[last.at].0)) {
                walk.open.push(Opener { at, indentation: line, indents: false });
            } else if token == END {
                walk.surplus += usize::from(walk.open.pop().is_none());
            }
        }
        walk
    }

    /// Looks at a token that starts a line, and says whether it counts.
    fn heed_indentation(&mut self, site: &Site, at: usize, line: usize) -> bool {
        let token = site.tokens[at].0;
        let Some(opener) = self.open.last_mut() else { return true };
        opener.indents |= line > opener.indentation;
        let belongs = match token {
            Token::Keyword(Keyword::Else | Keyword::Otherwise | Keyword::Case) => site.tokens[opener.at].0 != BEGIN,
            _ => token == END,
        };
        if opener.indents && (line < opener.indentation || line == opener.indentation && !belongs) {
            self.unclosed = Some((opener.at, at));
            self.open.pop();
        } else if token == END && line > opener.indentation {
            // Some people indent an END with the statements above it, but then the next line is further out.
            let Some(&(next, span)) = site.tokens.get(site.next_line(at)) else { return true };
            let next_line = site.source.indentation(span);
            let is_among = next_line >= Some(line) || next == END && next_line == Some(opener.indentation);
            if is_among || self.is_begin_missing && body_above(site, at).is_some() {
                self.unopened = Some(at);
                return false;
            }
        }
        true
    }
}

/// Whether the whole text has more ENDs than it has use for.
pub fn has_surplus_end(site: &Site) -> bool {
    let whole = Walk::new(site, site.tokens.len(), false);
    // A unit's last END needs no BEGIN.
    whole.surplus > whole.open.len() + usize::from(site.tokens[0].0 == Token::Keyword(Keyword::Unit))
}

/// Whether the error is between a BEGIN and its END.
pub fn is_in_body(site: &Site) -> bool {
    !Walk::new(site, site.at, false).open.is_empty()
}

pub fn unmatched(site: &Site) -> Option<Finding> {
    use Keyword::{Begin, Else, Function, Procedure, Until, Var};
    let so_far = Walk::new(site, site.at + 1, true);
    if has_surplus_end(site) {
        let refused = (site.near(0) == Some(END) && site.expects(Token::Keyword(Until))).then_some(site.at);
        return so_far.unopened.or(refused).map(|end| missing_begin(site, end)).or_else(|| early_end(site));
    }
    let whole = Walk::new(site, site.tokens.len(), false);
    if whole.open.is_empty() {
        return misplaced_routine(site);
    }
    // A missing END shows only at certain tokens. At any other, the error is a mistake of its own.
    let is_last_chance =
        is_final_dot(site) || matches!(site.near(0), None | Some(Token::Keyword(Procedure | Function)));
    let is_next_arm = matches!(site.near(0), Some(Token::Symbol(Symbol::Colon | Symbol::Comma)));
    let is_next_part = matches!(site.near(0), Some(Token::Keyword(Until | Else | Begin | Var)));
    let shows_here = is_last_chance || is_next_arm || is_next_part || site.near(-1) == Some(SEMICOLON);
    match so_far.unclosed {
        Some((opener, at)) if shows_here => Some(missing_end(site, opener, at)),
        _ if is_last_chance && site.expects(END) => still_open(site),
        _ => None,
    }
}

fn is_final_dot(site: &Site) -> bool {
    site.near(-1) == Some(END) && site.near(0) == Some(Token::Symbol(Symbol::Dot))
}

fn missing_end(site: &Site, opener: usize, at: usize) -> Finding {
    let ((keyword, opened), (token, span)) = (site.tokens[opener], site.tokens[at]);
    if let Token::Name(name) = token
        && (diagnostic::nearest(name, ["END"]).is_some() || name.to_ascii_lowercase().starts_with("end"))
        && site
            .tokens
            .get(at + 1)
            .is_none_or(|next| matches!(next.0, Token::Symbol(Symbol::Semicolon | Symbol::Dot) | END))
    {
        let error =
            Diagnostic::new(Code::Syntax, span, format!("`{name}` is not a keyword")).label("did you mean END?");
        let diagnostic = error.related(opened, format!("this {keyword} needs one"));
        return Finding { diagnostic, edit: Some(Edit::replace(at, END)) };
    }
    let diagnostic = Diagnostic::new(Code::Syntax, opened, format!("this {keyword} has no END"))
        .label("opened here")
        .related(site.gap(at), "going by the indentation, its END belongs after this");
    let added: &[Token] =
        if matches!(token, Token::Keyword(Keyword::Else) | SEMICOLON) { &[END] } else { &[END, SEMICOLON] };
    Finding { diagnostic, edit: Some(Edit::insert(at, added)) }
}

/// The start of the statements above an END, if they are laid out as the body of something that takes only one.
fn body_above(site: &Site, end: usize) -> Option<usize> {
    use Keyword::{Do, Else, Fork, Port, Then};
    let (token, indentation) = (|at: usize| site.tokens[at].0, |at| site.source.indentation(site.span(at)));
    let own = indentation(end)?;
    let head = (0..end).rfind(|&at| indentation(at).is_some_and(|it| it <= own))?;
    let is_body = |&at: &usize| match token(at - 1) {
        Token::Keyword(Then | Else | Do | Fork) | Token::Symbol(Symbol::Colon) => true,
        Token::Symbol(Symbol::Close) => {
            (head..at).any(|at| matches!(token(at), Token::Symbol(Symbol::At) | Token::Keyword(Port)))
        }
        _ => false,
    };
    // A head may take several lines.
    let unfinished = (head + 1..end).take_while(|&at| token(at - 1) != SEMICOLON && !token(at - 1).opens_block(None));
    unfinished.filter(|&at| indentation(at).is_some()).find(is_body)
}

fn missing_begin(site: &Site, end: usize) -> Finding {
    let error = Diagnostic::new(Code::Syntax, site.span(end), "this END has no BEGIN");
    match body_above(site, end) {
        Some(body) => Finding {
            diagnostic: error
                .label("closed here")
                .related(site.gap(body), "going by the indentation, BEGIN belongs here")
                .note("THEN, ELSE and DO take one statement; BEGIN ... END makes one of several"),
            edit: Some(Edit::insert(body, &[BEGIN])),
        },
        None => {
            Finding { diagnostic: error.label("remove it, or add its BEGIN"), edit: Some(Edit::delete(end..end + 1)) }
        }
    }
}

/// A block that was closed too soon, where the indentation does not say why.
fn early_end(site: &Site) -> Option<Finding> {
    let end =
        (site.at.saturating_sub(3)..site.at).rfind(|&at| site.tokens[at].0 == END).filter(|_| !is_in_body(site))?;
    let diagnostic = Diagnostic::new(Code::Syntax, site.span(end), "there are more ENDs than BEGINs")
        .label("this END closes the whole block, but the statements go on")
        .help("look above it for a missing BEGIN, or an END too many");
    Some(Finding { diagnostic, edit: Some(Edit::delete(end..end + 1)) })
}

/// A block that was never closed, where the indentation does not say which.
fn still_open(site: &Site) -> Option<Finding> {
    let (keyword, opened) = site.tokens[Walk::new(site, site.at, false).open.last()?.at];
    let diagnostic = Diagnostic::new(Code::Syntax, opened, format!("this {keyword}, or one inside it, has no END"))
        .label("opened here")
        .related(site.span(site.at), "still open here");
    let is_routine = matches!(site.near(0), Some(Token::Keyword(_)));
    Some(Finding { diagnostic, edit: is_routine.then(|| Edit::insert(site.at, &[END, SEMICOLON])) })
}

/// Every block is closed, but a routine stands inside the main program or in its place.
fn misplaced_routine(site: &Site) -> Option<Finding> {
    let diagnostic = match site.near(0)? {
        _ if is_final_dot(site) => {
            Diagnostic::new(Code::Syntax, site.span(site.at - 1), "the text ends before the main program")
                .label("this closes a routine")
                .help("a routine ends with `END;`, and the main program's `BEGIN ... END.` comes last")
        }
        Token::Keyword(Keyword::Procedure | Keyword::Function) if is_in_body(site) => {
            Diagnostic::new(Code::Syntax, site.span(site.at), "routines are declared before BEGIN, not after it")
                .help("move the whole routine up, to below the variables")
        }
        _ => return None,
    };
    Some(Finding { diagnostic, edit: None })
}
