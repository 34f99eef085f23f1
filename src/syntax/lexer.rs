//! Cuts a text into tokens. After a mistake it reports, takes what was most likely meant, and goes on.

use super::ast::Hint;
use super::token::{Keyword, Spanned, Symbol, Token};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{Source, Span};
use logos::Logos;
use rustc_hash::FxHashSet;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
// Besides blanks: the Ctrl-Z that ends old files, and the invisible marks that pasted text brings.
#[logos(skip r"[\s\u{1A}\u{200B}\u{FEFF}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Lexeme {
    #[regex(r"%?[A-Za-z_][A-Za-z0-9_]*", priority = 3)]
    Word,
    #[regex(r"[\p{Alphabetic}_][\p{Alphabetic}0-9_]*", priority = 1)]
    ForeignWord,
    #[regex(r"[0-9]+")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")]
    Real,
    #[regex(r"'([^'\n]|'')*'")]
    String,
    #[regex(r"'([^'\n]|'')*")]
    OpenString,
    #[regex(r#""[^"\n]*"|[‘’“”´`][^‘’“”´`'\n]*[‘’“”´`']"#)]
    MisquotedString,
    #[regex(r"[-+*/=<>()\[\]:;,.^@?]|<>|<=|>=|:=|\.\.|\(\.|\.\)")]
    Symbol,
    #[regex(r"==|!=|&&|\|\||!|%|&|\||=>|=<|[-+*/]=|/\*")]
    ForeignSymbol,
    #[token("{")]
    #[token("(*")]
    Comment,
}

/// The tokens of a text that starts at the offset `start`. Whatever follows its closing `END.` is not read.
pub fn tokens<'a>(text: &'a str, start: u32, diagnostics: &mut Vec<Diagnostic>) -> Vec<Spanned<'a>> {
    first_tokens(text, start, usize::MAX, diagnostics)
}

fn first_tokens<'a>(text: &'a str, start: u32, most: usize, diagnostics: &mut Vec<Diagnostic>) -> Vec<Spanned<'a>> {
    let mut lexer = Lexeme::lexer(text);
    let mut tokens: Vec<Spanned> = Vec::new();
    let mut foreign_words = FxHashSet::default();
    while let Some(lexeme) = lexer.next() {
        let text = lexer.slice();
        let span = Span::new(start + lexer.span().start as u32, start + lexer.span().end as u32);
        let mut report = |diagnostic| diagnostics.push(diagnostic);
        let token = match lexeme {
            Ok(Lexeme::Word) => match text.parse::<Keyword>() {
                Ok(keyword) if keyword.is_reserved() => Some(Token::Keyword(keyword)),
                _ => Some(Token::Name(text)),
            },
            Ok(Lexeme::ForeignWord) => {
                if foreign_words.insert(text) {
                    report(foreign_word(text, span));
                }
                Some(Token::Name(text))
            }
            Ok(Lexeme::Integer) => Some(Token::Integer(text.parse().unwrap_or_else(|_| {
                let help = format!("MAXINT is {}; for a larger value, write a REAL such as 1.0e19", i64::MAX);
                report(
                    Diagnostic::new(Code::NumberTooLarge, span, "this number is too large for an INTEGER").help(help),
                );
                1
            }))),
            Ok(Lexeme::Real) => {
                Some(Token::Real(text.parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or_else(|| {
                    let help = "the largest REAL is about 1.8e308";
                    report(
                        Diagnostic::new(Code::NumberTooLarge, span, "this number is too large for a REAL").help(help),
                    );
                    1.0
                })))
            }
            Ok(Lexeme::String) => {
                if text.contains(char::REPLACEMENT_CHARACTER) {
                    report(undecodable("this string holds bytes that are not UTF-8", span));
                }
                Some(Token::String(&text[1..text.len() - 1]))
            }
            Ok(Lexeme::OpenString) => {
                report(open_string(text, span));
                Some(Token::String(""))
            }
            Ok(Lexeme::MisquotedString) => {
                report(misquoted(text, span));
                let mut inside = text.chars();
                inside.next();
                inside.next_back();
                Some(Token::String(inside.as_str()))
            }
            Ok(Lexeme::Symbol) => text.parse().ok().map(Token::Symbol),
            Ok(Lexeme::ForeignSymbol) => {
                let (meant, help) = foreign_symbol(text);
                report(Diagnostic::new(Code::ForeignHabit, span, format!("Pascal has no `{text}`")).label(help));
                if text == "/*" {
                    lexer.bump(lexer.remainder().find("*/").map_or(lexer.remainder().len(), |end| end + 2));
                }
                meant
            }
            Ok(Lexeme::Comment) => {
                let Some((inside, length)) = comment(text, lexer.remainder()) else {
                    let closer = if text == "{" { "}" } else { "*)" };
                    let error = Diagnostic::new(Code::Unterminated, span, "this comment is never closed");
                    report(error.help(format!("close it with `{closer}`")));
                    break;
                };
                lexer.bump(length);
                hint(inside, span.end, Span::new(span.start, span.end + length as u32))
            }
            // What follows is no text either.
            Err(()) if text.starts_with('\0') => {
                let error = Diagnostic::new(Code::Encoding, span, "this file holds a zero byte");
                report(error.help("it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8"));
                break;
            }
            Err(()) => {
                // One report for a run of strange characters, not one for each.
                if diagnostics.last().is_some_and(|last| last.span.end == span.start) {
                    diagnostics.last_mut().expect("just seen").span.end = span.end;
                } else {
                    diagnostics.push(stray(text, span));
                }
                None
            }
        };
        tokens.extend(token.map(|token| (token, span)));
        let is_over = matches!(tokens[..], [.., (Token::Keyword(Keyword::End), _), (Token::Symbol(Symbol::Dot), _)]);
        if is_over || tokens.len() == most || diagnostics.len() > limits::DIAGNOSTICS {
            break;
        }
    }
    tokens
}

/// Whether the lexer passes over a character.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{1A}' | '\u{200B}' | '\u{FEFF}')
}

/// The name of the unit that a text is, if it starts as one.
pub fn unit_name(text: &str) -> Option<&str> {
    match first_tokens(text, 0, 2, &mut Vec::new())[..] {
        [(Token::Name(word), _), (Token::Name(name), _)] if word.parse() == Ok(Keyword::Unit) && name.is_ascii() => {
            Some(name)
        }
        _ => None,
    }
}

/// What stands between two tokens, apart from blanks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trivia {
    Comment,
    /// The `*` before a directive.
    Prompt,
}

/// The trivia in a gap between two tokens.
pub fn trivia(source: &Source, gap: Span) -> impl Iterator<Item = (Trivia, Span)> {
    let mut unread = source.range(gap);
    std::iter::from_fn(move || {
        let start = unread.start + source.text.get(unread.clone())?.find(['{', '(', '/', '*'])?;
        let rest = &source.text[start..];
        let (trivia, length) = match ["{", "(*"].into_iter().find(|opener| rest.starts_with(opener)) {
            Some(opener) => {
                let closed = comment(opener, &rest[opener.len()..]);
                (Trivia::Comment, closed.map_or(rest.len(), |(_, length)| opener.len() + length))
            }
            None if rest.starts_with('*') => (Trivia::Prompt, 1),
            None => (Trivia::Comment, rest.find('\n').unwrap_or(rest.len())),
        };
        unread.start = start + length;
        Some((trivia, Span::new(source.start + start as u32, source.start + unread.start as u32)))
    })
}

/// The inside of the comment that `opener` starts, and its length with its closer.
///
/// The standard lets `}` close `(*`, and `*)` close `{`; yet programs often put one kind of comment
/// inside the other. So the other kind's closer counts only if nothing inside opened it, and if the
/// comment's own closer is not the next thing to come.
///
/// In Shift-JIS and Big5, a brace can be the second byte of a character. So a brace just after bytes that
/// are not UTF-8 opens nothing, and closes the comment only if no better closer follows.
fn comment<'a>(opener: &str, rest: &'a str) -> Option<(&'a str, usize)> {
    let (closer, other_opener, other_closer) = if opener == "{" { ("}", "(*", "*)") } else { ("*)", "{", "}") };
    let (mut depth, mut candidate, mut is_foreign) = (0, None, false);
    for (at, mark) in rest.match_indices(['{', '}', '(', '*', ';', '\'', char::REPLACEMENT_CHARACTER]) {
        let here = &rest[at..];
        is_foreign |= !mark.is_ascii();
        if is_foreign && matches!(mark, "{" | "}") && !rest.as_bytes()[at - 1].is_ascii() {
            candidate = if mark == closer { Some((&rest[..at], at + 1)) } else { candidate };
        } else if is_foreign && candidate.is_some() && matches!(mark, ";" | "'") {
            break;
        } else if here.starts_with(closer) {
            return Some((&rest[..at], at + closer.len()));
        } else if candidate.is_some() && (here.starts_with(opener) || here.starts_with(other_opener)) {
            break;
        } else if here.starts_with(other_opener) {
            depth += 1;
        } else if here.starts_with(other_closer) && depth > 0 {
            depth -= 1;
        } else if here.starts_with(other_closer) {
            candidate = candidate.or(Some((&rest[..at], at + other_closer.len())));
        }
    }
    candidate
}

/// `comment` is what stands inside the brackets, from `start` on.
fn hint(comment: &str, start: u32, span: Span) -> Option<Token<'_>> {
    let text = comment.strip_prefix('$')?.trim_end();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len()));
    match (&*word.to_ascii_uppercase(), rest) {
        ("INDEPENDENT", "") => Some(Token::Hint(Hint::Independent)),
        ("SCALAR", "") => Some(Token::Hint(Hint::Scalar)),
        ("SCHEDULE", _) => {
            Some(Token::Hint(Hint::Schedule { words: rest, start: start + "$SCHEDULE".len() as u32, span }))
        }
        ("ALIGN", "") => Some(Token::Align),
        _ => None,
    }
}

/// What a symbol from C and its kind was meant as, and how Pascal says it.
fn foreign_symbol(text: &str) -> (Option<Token<'static>>, String) {
    let meant = match text {
        "==" => Token::Symbol(Symbol::Equal),
        "!=" => Token::Symbol(Symbol::NotEqual),
        "=>" => Token::Symbol(Symbol::GreaterOrEqual),
        "=<" => Token::Symbol(Symbol::LessOrEqual),
        "&&" | "&" => Token::Keyword(Keyword::And),
        "||" | "|" => Token::Keyword(Keyword::Or),
        "!" => Token::Keyword(Keyword::Not),
        "%" => Token::Keyword(Keyword::Mod),
        "/*" => return (None, "a comment is `{ ... }`, `(* ... *)` or `// ...`".into()),
        _ => return (Some(Token::Symbol(Symbol::Becomes)), format!("write it out: `x := x {} y`", &text[..1])),
    };
    (Some(meant), format!("write {meant}"))
}

fn foreign_word(text: &str, span: Span) -> Diagnostic {
    let letter = text.chars().find(|c| !c.is_ascii()).unwrap_or_default();
    Diagnostic::new(Code::StrayCharacter, span, format!("a name cannot contain `{letter}`"))
        .label(format!("`{letter}` is U+{:04X}", letter as u32))
        .help("names are made of the letters A to Z, digits and `_`; comments and strings may be in any script")
}

fn open_string(text: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::new(Code::Unterminated, span, "this string is not closed on its line");
    if text.contains(['‘', '’']) {
        error.help("a curly quote does not close a string: retype it as `'`")
    } else {
        error.help("close it with `'`; a quote inside a string is written twice, as in 'don''t'")
    }
}

fn misquoted(text: &str, span: Span) -> Diagnostic {
    if text.starts_with(['"', '`', '´']) {
        Diagnostic::new(Code::ForeignHabit, span, "a string stands between single quotes").help("write 'like this'")
    } else {
        Diagnostic::new(Code::Encoding, span, "these are curly quotes, as a word processor makes them")
            .help("retype them as straight single quotes: 'like this'")
    }
}

fn undecodable(message: &str, span: Span) -> Diagnostic {
    Diagnostic::new(Code::Encoding, span, message)
        .help("the file was probably saved in an old code page: save it as UTF-8")
}

fn stray(text: &str, span: Span) -> Diagnostic {
    let character = text.chars().next().unwrap_or_default();
    let help = match character {
        char::REPLACEMENT_CHARACTER => return undecodable("these bytes are not UTF-8", span),
        '‘' | '’' | '“' | '”' => return misquoted(text, span),
        '}' => "no comment is open here; statements are grouped by BEGIN and END",
        '#' => "write CHR(13) for the character with a given code, and `{ ... }` for a comment",
        '$' => "numbers are written in decimal",
        '–' | '—' | '−' => "this is a dash, as a word processor makes it: retype it as `-`",
        '…' => "a word processor has joined the dots: retype them as `..`",
        _ => "it can stand only in a comment or a string",
    };
    let message = format!("`{}` is not a symbol of Pascal", character.escape_debug());
    Diagnostic::new(Code::StrayCharacter, span, message).help(help)
}
