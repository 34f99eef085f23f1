//! `mpas fmt`: lays a program out, and changes nothing in it but blanks and the case of standard words.
//!
//! The text is cut into *pieces*, which are tokens and comments. The *outline* says for the gap before each whether
//! a line may, must or must not end there, and how far in the next would start. Where it may, the author's choice
//! stands. `lines` then breaks what is too long, and `print` writes it all out.

mod declaration;
mod gap;
mod lines;
mod outline;
mod phrase;
mod piece;
mod print;
mod spelling;
mod statement;

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Origin, Source, Sources, Span};
use crate::syntax::{self, Goal};
use bumpalo::Bump;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use piece::Piece;

/// The columns of code in a line. A comment at its end may go further.
pub const WIDTH: usize = 120;

type Formatted<T> = Result<T, Vec<Diagnostic>>;

/// A file's bytes laid out, in the encoding and with the line ends that they had. The text is added to `sources`.
pub fn file(sources: &mut Sources, name: &str, bytes: &[u8]) -> Formatted<Vec<u8>> {
    let source = sources.add(name, Origin::File, bytes);
    let (saved, encoding, is_damaged) = UTF_8.decode(bytes);
    if is_damaged {
        let at = source.start + source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0) as u32;
        let message = format!("these bytes are not {}, so formatting would lose them", encoding.name());
        let error = Diagnostic::new(Code::Encoding, Span::new(at, at), message);
        return Err(vec![error.help("the file was probably saved in an old code page: save it as UTF-8")]);
    }
    let mark = if encoding_rs::Encoding::for_bom(bytes).is_some() { "\u{FEFF}" } else { "" };
    let text = mark.to_owned() + &text(source)?.replace('\n', line_end(&saved));
    // `encoding_rs` reads UTF-16, but does not write it.
    Ok(match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    })
}

/// What most lines of a text end in.
pub fn line_end(text: &str) -> &'static str {
    let both = text.matches("\r\n").count();
    let counts = [("\r", text.matches('\r').count() - both), ("\r\n", both), ("\n", text.matches('\n').count() - both)];
    counts.into_iter().max_by_key(|&(_, count)| count).map_or("\n", |(end, _)| end)
}

/// A program or a unit laid out, if it has no syntax error.
pub fn text(source: &Source) -> Formatted<String> {
    syntax::parse(&Bump::new(), source, Goal::File)?;
    let mut pieces = piece::cut(source);
    let mut outline = declaration::file(&pieces).map_err(|error| vec![error])?;
    let declared = std::mem::take(&mut outline.declared);
    let mut gaps = outline.finish();
    let mut columns = lines::fit(&pieces, &mut gaps);
    spelling::standardise(&mut pieces, &declared);
    let text = print::print(&pieces, &gaps, &mut columns);
    if text != source.text
        && let Some(span) = first_change(&pieces, &text)
    {
        let error = Diagnostic::new(Code::CompilerLimit, span, "this would be read differently once it was laid out");
        return Err(vec![error.note("the file has been left as it is")]);
    }
    Ok(text)
}

/// Reads the new text as the compiler would, and finds the first piece that is not what it was.
fn first_change(pieces: &[Piece], text: &str) -> Option<Span> {
    let mut sources = Sources::default();
    let again = piece::cut(sources.add("", Origin::File, text.as_bytes()));
    let changed = pieces.iter().zip(&again).position(|(old, new)| !old.says_the_same(new));
    let changed = changed.or((again.len() != pieces.len()).then(|| again.len().min(pieces.len() - 1)));
    changed.map(|at| pieces[at].span)
}
