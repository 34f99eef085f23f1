//! Mistakes that no single edit mends, but that their shape gives away. Most are right in another language.

use super::blocks;
use super::site::{Edit, Finding, PLACEHOLDER, Site};
use super::token::Keyword::*;
use super::token::Symbol::*;
use super::token::Token::{self, Integer, Keyword, Name, Real, Symbol};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

pub fn recognise(site: &Site) -> Option<Finding> {
    [in_declaration, in_process, in_statement, in_expression].into_iter().find_map(|recognise| recognise(site))
}

impl Site<'_> {
    /// Points at the token `offset` places after the error.
    fn mistake(&self, code: Code, offset: isize, message: &str, help: &str) -> Finding {
        let span = self.span(self.at.saturating_add_signed(offset));
        Finding { diagnostic: Diagnostic::new(code, span, message).help(help), edit: None }
    }

    fn habit(&self, offset: isize, message: &str, help: &str) -> Finding {
        self.mistake(Code::ForeignHabit, offset, message, help)
    }

    fn wrong(&self, offset: isize, message: &str, help: &str) -> Finding {
        self.mistake(Code::Syntax, offset, message, help)
    }

    fn is_one_of(&self, offset: isize, words: &str) -> bool {
        words.split(' ').any(|word| word.eq_ignore_ascii_case(self.written(offset)))
    }

    /// The tokens from the error back to the last `;`.
    fn behind(&self) -> impl Iterator<Item = Token<'_>> {
        self.tokens[..self.at].iter().rev().map(|token| token.0).take_while(|&token| token != Symbol(Semicolon))
    }

    /// The tokens from the error on to the next `;`.
    fn ahead(&self) -> impl Iterator<Item = Token<'_>> {
        self.tokens[self.at..].iter().map(|token| token.0).take_while(|&token| token != Symbol(Semicolon))
    }

    /// Whether the error is in a section that starts with `keyword`.
    fn is_in(&self, keyword: Token) -> bool {
        let opens = |token: &Token| matches!(token, Keyword(Const | Type | Var | Begin | Procedure | Function));
        self.tokens[..self.at].iter().map(|token| token.0).rfind(opens) == Some(keyword)
    }
}

impl Finding {
    fn mended_by(self, edit: Edit) -> Finding {
        Finding { edit: Some(edit), ..self }
    }
}

fn in_declaration(site: &Site) -> Option<Finding> {
    let at = site.at;
    let ahead_has = |symbol| site.ahead().any(|token| token == Symbol(symbol));
    let rest = || Edit::delete(at..at + site.ahead().count());
    let c_types = "int long float double char bool void integer real boolean";
    Some(match (site.near(-1), site.near(0)?) {
        (None, _) => site
            .wrong(0, "a program starts with its heading", "write `PROGRAM name;` first")
            .mended_by(Edit::insert(0, &[Keyword(Program), PLACEHOLDER, Symbol(Semicolon)])),
        (Some(Name(_)), found) if site.near(-2) == Some(Keyword(Program)) && !site.text_before(at).contains('\n') => {
            let help = "write letters, digits and `_`, with no blanks, and then `;`";
            site.wrong(0, &format!("a program's name is one word, but {found} follows it"), help).mended_by(rest())
        }
        (Some(Name(_)), Name(_)) if site.is_one_of(-1, c_types) && site.behind().count() == 1 => {
            site.habit(-1, "a type comes after the names", "write `VAR i: INTEGER;`, before BEGIN")
        }
        (Some(Name(_)), _)
            if site.is_one_of(-1, "architecture delay congestion vector") && site.behind().count() == 1 =>
        {
            let help = "move it up, to just after `PROGRAM name;`";
            let directive = at - 1..(at + site.ahead().count() + 1).min(site.tokens.len());
            (!blocks::is_in_body(site) && site.near(0)?.starts_operand())
                .then(|| site.wrong(-1, "directives come before the declarations", help))?
                .mended_by(Edit::delete(directive))
        }
        (Some(Name(_)), Symbol(Colon)) if site.is_in(Keyword(Const)) && ahead_has(Equal) => {
            let help = "write `CONST n = 5;`; for an array or a record, declare a variable and assign to it";
            site.habit(0, "a constant takes its type from its value", help)
                .mended_by(Edit { added: vec![Symbol(Equal), PLACEHOLDER], ..rest() })
        }
        (Some(Name(_)), Symbol(Colon | Comma)) if site.behind().count() == 1 && lacks_var(site) => site
            .wrong(-1, "VAR is missing before these variables", "start the section with VAR")
            .mended_by(Edit::insert(at - 1, &[Keyword(Var)])),
        (_, Symbol(Equal | Becomes))
            if site.is_in(Keyword(Var)) && site.behind().any(|token| token == Symbol(Colon)) =>
        {
            site.habit(0, "a declaration cannot give a value", "assign it after BEGIN; every variable starts at zero")
                .mended_by(rest())
        }
        (Some(Keyword(Array)), Keyword(Of)) => {
            let help = "write `ARRAY [1..n] OF`, or `ARRAY [low..high: INTEGER] OF` for a parameter of any length";
            site.habit(0, "an array needs its bounds", help)
        }
        (Some(Keyword(Array)), Symbol(Open)) => {
            site.habit(0, "bounds stand in square brackets", "write `ARRAY [1..n] OF`")
        }
        (Some(Symbol(Open | Semicolon)), Keyword(Const))
            if site.expects(Keyword(Var)) && !site.expects(Keyword(Begin)) =>
        {
            let help = "leave CONST out: a parameter without VAR is a copy";
            (!site.expects(Keyword(If)))
                .then(|| site.habit(0, "a parameter cannot be CONST", help))?
                .mended_by(Edit::delete(at..at + 1))
        }
        (Some(Name(_) | Symbol(Close)), Symbol(Colon)) if site.behind().any(|token| token == Keyword(Procedure)) => {
            site.wrong(0, "a procedure has no result", "declare it as a FUNCTION").mended_by(rest())
        }
        _ => return None,
    })
}

/// Whether `a, b: T` stands where a section could start, and makes sense as variables.
fn lacks_var(site: &Site) -> bool {
    let is_type_section = site.is_in(Keyword(Type)) && site.near(1).is_some_and(|next| !matches!(next, Name(_)));
    !blocks::is_in_body(site) && !is_type_section && site.reach(&Edit::insert(site.at - 1, &[Keyword(Var)])).is_some()
}

fn in_process(site: &Site) -> Option<Finding> {
    let head = site.behind().find(|token| matches!(token, Keyword(For | Forall | Fork)));
    Some(match (site.near(-1)?, site.near(0)?) {
        (Symbol(Becomes), _) if site.written(0) == "@" => {
            site.habit(0, "a variable's address cannot be taken", "a pointer gets its variable from NEW")
        }
        _ if (-1..=1).any(|offset| site.is_one_of(offset, "@ port")) => match head {
            Some(Keyword(For)) => {
                site.wrong(0, "only a child process has a processor and ports", "write FORALL for FOR")
            }
            _ => site.wrong(
                0,
                "this is not how a child is placed",
                "after DO or FORK write `(@i) statement`, or with channels `(@i PORT a[i]; b[i]) statement`",
            ),
        },
        (Name(_), Name(_)) if site.near(-2) == Some(Keyword(For)) && site.is_one_of(-1, "all") => {
            site.wrong(-2, "FORALL is one word", "remove the blank")
        }
        _ if site.is_one_of(-1, "grouping") || site.is_one_of(0, "grouping") => {
            site.wrong(0, "GROUPING belongs to the head of a FORALL", "write `FORALL i := 1 TO n GROUPING 10 DO`")
        }
        (_, Keyword(Downto)) if head == Some(Keyword(Forall)) => site
            .wrong(
                0,
                "FORALL only counts upwards",
                "write `FORALL i := low TO high DO`: the children run together anyway",
            )
            .mended_by(Edit::replace(site.at, Keyword(To))),
        _ => return None,
    })
}

fn in_statement(site: &Site) -> Option<Finding> {
    let at = site.at;
    let in_body = blocks::is_in_body(site);
    let count = |keyword| site.tokens.iter().filter(|token| token.0 == Keyword(keyword)).count();
    let wants_keyword = site.expects(Keyword(Then)) || site.expects(Keyword(Do));
    let statement = at.checked_sub(site.behind().count()).filter(|&start| start > 0);
    Some(match (site.near(-1)?, site.near(0)?) {
        _ if wants_keyword
            && site.text_before(at).trim_start().starts_with('{')
            && site.text_before(at).contains(';') =>
        {
            let brace = site.span(at).start - site.text_before(at).trim_start().len() as u32;
            let error =
                Diagnostic::new(Code::ForeignHabit, Span::new(brace, brace + 1), "braces do not group statements");
            let keyword = if site.expects(Keyword(Then)) { Then } else { Do };
            let diagnostic = error.label("this opens a comment").help(format!("write `{keyword} BEGIN ... END`"));
            Finding { diagnostic, edit: Some(Edit::insert(at, &[Keyword(keyword)])) }
        }
        (Keyword(For), Symbol(Open)) => site.habit(0, "FOR takes no parentheses", "write `FOR i := 1 TO n DO`"),
        (Keyword(For), Keyword(Var)) => site
            .habit(0, "a loop cannot declare its index", "declare it in a VAR section")
            .mended_by(Edit::delete(at..at + 1)),
        (_, Name(_)) if wants_keyword && site.is_one_of(0, "step by") => {
            site.habit(0, "a loop counts in steps of 1", "compute the value from the index, or write a WHILE loop")
        }
        (Symbol(Semicolon) | Keyword(Begin), Keyword(Do)) if site.ahead().nth(1) != Some(Symbol(Colon)) && in_body => {
            site.habit(0, "a statement cannot start with DO", "to test after each round, write `REPEAT ... UNTIL done`")
        }
        (_, found @ Keyword(End | While)) if site.expects(Keyword(Until)) && count(Repeat) > count(Until) => {
            // The END may have been meant for the REPEAT, or may be that of the block around it.
            let removed = at..at + usize::from(found != Keyword(End) || blocks::has_surplus_end(site));
            let added = if found == Keyword(End) { vec![Keyword(Until), PLACEHOLDER] } else { vec![Keyword(Until)] };
            site.wrong(0, &format!("expected UNTIL, but found {found}"), "a REPEAT ends with `UNTIL condition`")
                .mended_by(Edit { removed, added })
        }
        (Name(_), found) if found.starts_operand() && site.is_one_of(-1, "write writeln read readln print") => {
            let is_bare = found != Symbol(Open) && !site.text_before(at).contains('\n');
            is_bare.then(|| site.habit(0, "arguments stand in parentheses", "write `WRITELN('n is ', n)`"))?
        }
        (Name(_), _) if site.is_one_of(-1, "return") => {
            site.habit(-1, "Pascal has no `return`", "a function gives its result by assigning to its own name")
        }
        _ if let Some(offset) = (-1..=0).find(|&offset| site.is_one_of(offset, "elseif elsif elif")) => {
            site.habit(offset, "ELSE IF is two words", "write `ELSE IF`, with no `;` before it")
        }
        (Name(_), Name(_)) if site.is_one_of(-1, "goto label") => {
            site.habit(0, "a label is a number", "write `LABEL 99;` and `GOTO 99`")
        }
        (_, Symbol(Colon)) if site.near(1) == Some(Symbol(Equal)) => site
            .wrong(0, "`:=` is one symbol", "remove the blank")
            .mended_by(Edit { removed: at..at + 2, added: vec![Symbol(Becomes)] }),
        (Keyword(End), Symbol(Semicolon)) if site.expects(Symbol(Dot)) && site.near(1).is_none() => {
            site.wrong(0, "the last END is followed by `.`, not `;`", "write `END.`")
        }
        _ if in_body && site.is_in(Keyword(Var)) && is_statement(site) => {
            let var = site.tokens[..at].iter().rposition(|token| token.0 == Keyword(Var))?;
            let help = "move this section up, to before the BEGIN";
            site.habit(var as isize - at as isize, "variables are declared before BEGIN, not after it", help)
                .mended_by(Edit::delete(var..statement?.max(var + 1)))
        }
        _ if !in_body && is_statement(site) && blocks::has_surplus_end(site) => first_begin(site, statement?)?,
        _ => return None,
    })
}

/// The statement at `start` follows declarations, with no BEGIN between.
fn first_begin(site: &Site, start: usize) -> Option<Finding> {
    let indentation = |at| site.source.indentation(site.span(at));
    // After an `END;` that is no further out, it is more likely that the END came too soon.
    let end = start.saturating_sub(2);
    if site.tokens[end].0 == Keyword(End) && indentation(end) >= indentation(start) {
        return None;
    }
    let edit = Edit::insert(start, &[Keyword(Begin)]);
    site.reach(&edit)?;
    let error = Diagnostic::new(Code::Syntax, site.span(start), "BEGIN is missing before the first statement");
    Some(Finding { diagnostic: error.label("add BEGIN before this"), edit: Some(edit) })
}

/// Whether the parser wanted a declaration, and met what starts a statement.
fn is_statement(site: &Site) -> bool {
    match site.behind().count() {
        0 => matches!(site.near(0), Some(Name(_) | Keyword(If | Case | While | Repeat | For | Forall | Fork | With))),
        1 => matches!(
            (site.near(-1), site.near(0)),
            (Some(Name(_)), Some(Symbol(Becomes | OpenBracket | Open | Semicolon)))
        ),
        _ => false,
    }
}

fn in_expression(site: &Site) -> Option<Finding> {
    let touches = site.text_before(site.at).is_empty();
    let is_comparison =
        |token| matches!(token, Symbol(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual));
    let power = |offset| match site.near(offset - 1) {
        Some(Integer(2)) => {
            site.habit(offset, "Pascal has no operator for powers", "write `1 SHL n`, or for reals EXP(y * LN(x))")
        }
        _ => site.habit(offset, "Pascal has no operator for powers", "write SQR(x), or EXP(y * LN(x))"),
    };
    let condition = || site.behind().take_while(|token| !matches!(token, Keyword(If | Then | While | Do | Until)));
    Some(match (site.near(-1)?, site.near(0)?, site.near(1)) {
        (_, Symbol(sign @ (Plus | Minus)), Some(Symbol(next))) if sign == next => {
            site.habit(0, "Pascal has no `++` or `--`", &format!("write it out: `i := i {sign} 1`"))
        }
        (Symbol(Star), Symbol(Star), _) | (Symbol(Caret), Integer(_) | Real(_), _) => power(-1),
        (Integer(_) | Real(_), Symbol(Caret), _) => power(0),
        (Symbol(DotDot), Symbol(Dot), _) => site.wrong(0, "a range has two dots", "write `1..n`"),
        (_, Symbol(Dot), Some(Integer(_))) if site.expects_word("real") => {
            site.habit(0, "a number needs a digit before its point", "write `0.5`")
        }
        (Integer(_), Symbol(Dot), _) if touches => {
            site.habit(0, "a number needs a digit after its point", "write `5.0`")
        }
        (Integer(_), Symbol(Comma), Some(Integer(_))) if touches => {
            site.habit(0, "a number cannot hold a comma", "write `3.5`, and thousands as `1000`")
        }
        (Integer(_), Name(unit), _) if touches && ["KB", "KIB", "MB", "MIB"].contains(&&*unit.to_uppercase()) => {
            site.wrong(0, "a number has no unit", "sizes are in bytes: write 32 KiB as `32 * 1024`")
        }
        (Integer(_) | Real(_), Name(_) | Symbol(Open), _) if touches => {
            site.wrong(0, "an operator is missing after this number", "a product needs its sign: `2 * x`")
        }
        (_, found, _) if is_comparison(found) && condition().any(is_comparison) => {
            if condition().take_while(|&token| !is_comparison(token)).any(|token| matches!(token, Keyword(And | Or))) {
                let help = "put each comparison in parentheses: `(a < b) AND (c < d)`";
                site.habit(0, "AND and OR bind more tightly than comparisons", help)
            } else {
                (found != Symbol(Equal))
                    .then(|| site.wrong(0, "comparisons cannot be chained", "write `(a < b) AND (b < c)`"))?
            }
        }
        _ => return None,
    })
}
