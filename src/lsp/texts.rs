//! Between our offsets, which count bytes, and the protocol's positions, which count lines and UTF-16 units from 0.

use crate::source::{Origin, Source, Sources, Span};
use lsp_types::{Position, Range};

/// A document and the units that it uses.
pub struct Texts {
    pub sources: Sources,
    /// The document's name.
    pub name: String,
    /// After each character that is not ASCII: its end, and how many more bytes than units there have been by then.
    wide: Vec<(u32, u32)>,
}

/// A document's text as the bytes of a file. The mark keeps one of the text's own from being taken off.
pub fn saved(text: &str) -> Vec<u8> {
    ["\u{FEFF}", text].concat().into_bytes()
}

impl Texts {
    pub fn new(sources: Sources, name: &str) -> Texts {
        let (mut wide, mut excess) = (Vec::new(), 0);
        for source in sources.all().iter().filter(|source| !source.text.is_ascii()) {
            for (at, character) in source.text.char_indices().filter(|(_, character)| !character.is_ascii()) {
                excess += (character.len_utf8() - character.len_utf16()) as u32;
                wide.push((source.start + (at + character.len_utf8()) as u32, excess));
            }
        }
        Texts { sources, name: name.to_owned(), wide }
    }

    pub fn of(name: &str, text: &str) -> Texts {
        let mut sources = Sources::default();
        sources.add(name, Origin::File, &saved(text));
        Texts::new(sources, name)
    }

    /// The document's own text.
    pub fn own(&self) -> &Source {
        self.sources.named(&self.name).expect("the compiler reads the document first")
    }

    pub fn is_own(&self, span: Span) -> bool {
        self.sources.of(span).name == self.name
    }

    /// The run of letters, digits and `_` around an offset, which may be empty.
    pub fn word_at(&self, offset: u32) -> Span {
        let here = Span::new(offset, offset);
        let source = self.sources.of(here);
        let (before, after) = source.text.split_at(source.range(here).start);
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let back = before.bytes().rev().take_while(is_in_word).count();
        Span::new(offset - back as u32, offset + after.bytes().take_while(is_in_word).count() as u32)
    }

    fn units_before(&self, offset: u32) -> u32 {
        offset
            - self.wide[..self.wide.partition_point(|&(end, _)| end <= offset)].last().map_or(0, |&(_, excess)| excess)
    }

    pub fn position(&self, offset: u32) -> Position {
        let (source, line) = (self.sources.of(Span::new(offset, offset)), self.sources.line(Span::new(offset, offset)));
        let start = source.line_span(line).start;
        Position { line: line as u32 - 1, character: self.units_before(offset) - self.units_before(start) }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// In the document. A position past the end of a line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> u32 {
        let line = self.own().line_span(position.line as usize + 1);
        let mut units = 0;
        let is_reached = |character: char| {
            units += character.len_utf16();
            units > position.character as usize
        };
        self.sources.text(line).find(is_reached).map_or(line.end, |at| line.start + at as u32)
    }
}
