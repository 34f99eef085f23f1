//! The texts that a compilation reads, and places in them.
//!
//! All texts share one range of offsets, so that a [`Span`] alone says which text it is in.

use std::ops::Range;

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end: end.max(start) }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span::new(self.start, last.end)
    }
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    File,
    /// The value of a command-line option, such as `--arch`.
    Option,
    /// A unit of the standard library, with its name in the USES that brought it in.
    Library(Span),
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub origin: Origin,
    /// Every line ends in `\n`, however it was saved.
    pub text: String,
    /// The offset of the text's first byte.
    pub start: u32,
    line_starts: Vec<usize>,
}

impl Source {
    /// Where `span` lies in [`Source::text`].
    pub fn range(&self, span: Span) -> Range<usize> {
        (span.start - self.start) as usize..(span.end - self.start) as usize
    }

    pub fn position(&self, span: Span) -> Position {
        let offset = self.range(span).start;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count() + 1;
        Position { line, column }
    }

    /// How far in `span` starts, if it is the first thing on its line.
    pub fn indentation(&self, span: Span) -> Option<usize> {
        let before = &self.text[..self.range(span).start];
        let (rest, blanks) = before.split_at(before.trim_end_matches([' ', '\t', '\u{A0}']).len());
        let advance = |column: usize, blank| if blank == '\t' { (column + 1).next_multiple_of(8) } else { column + 1 };
        (rest.is_empty() || rest.ends_with('\n')).then(|| blanks.chars().fold(0, advance))
    }

    /// A line without its end. One past the last is empty, at the end of the text.
    pub fn line_span(&self, line: usize) -> Span {
        let start = self.line_starts.get(line - 1).map_or(self.text.len(), |&start| start);
        let end = self.line_starts.get(line).map_or(self.text.len(), |next| next - 1);
        Span::new(self.start + start as u32, self.start + end as u32)
    }

    /// The text of a line, without its end.
    pub fn line(&self, line: usize) -> &str {
        &self.text[self.range(self.line_span(line))]
    }
}

/// The texts of the standard library, for the passes that do not have the [`Sources`].
#[derive(Clone, Debug, Default)]
pub struct Library(Vec<Range<u32>>);

impl Library {
    pub fn holds(&self, span: Span) -> bool {
        self.0.iter().any(|text| text.contains(&span.start))
    }
}

#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text as it was saved: UTF-8, or UTF-16 with a byte-order mark.
    pub fn add(&mut self, name: &str, origin: Origin, bytes: &[u8]) -> &Source {
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        // One offset is left between two texts, for a span at the very end of the first.
        let start = self.0.last().map_or(0, |last| last.start + last.text.len() as u32 + 1);
        self.0.push_mut(Source { name: name.to_owned(), origin, text, start, line_starts })
    }

    pub fn all(&self) -> &[Source] {
        &self.0
    }

    /// The text that `span` is in.
    pub fn of(&self, span: Span) -> &Source {
        &self.0[self.0.partition_point(|source| source.start <= span.start) - 1]
    }

    pub fn named(&self, name: &str) -> Option<&Source> {
        self.0.iter().find(|source| source.name == name)
    }

    pub fn library(&self) -> Library {
        let units = self.0.iter().filter(|source| matches!(source.origin, Origin::Library(_)));
        Library(units.map(|unit| unit.start..unit.start + unit.text.len() as u32).collect())
    }

    pub fn is_library(&self, span: Span) -> bool {
        matches!(self.of(span).origin, Origin::Library(_))
    }

    /// A part of one line as a text of its own, whose places are those in the whole.
    pub fn part(&self, span: Span) -> Source {
        let Source { name, origin, .. } = self.of(span);
        Source {
            name: name.clone(),
            origin: *origin,
            text: self.text(span).into(),
            start: span.start,
            line_starts: vec![0],
        }
    }

    pub fn text(&self, span: Span) -> &str {
        let source = self.of(span);
        &source.text[source.range(span)]
    }

    pub fn line(&self, span: Span) -> usize {
        let source = self.of(span);
        source.line_starts.partition_point(|&start| start <= source.range(span).start)
    }

    /// `file:line:column`
    pub fn place(&self, span: Span) -> String {
        let source = self.of(span);
        let Position { line, column } = source.position(span);
        format!("{}:{line}:{column}", source.name.replace(char::is_control, " "))
    }
}
