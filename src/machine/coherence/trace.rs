//! A trace of accesses: on each line a processor (or none, for 0), `r` or `w`, and a byte's address in hexadecimal.

use super::tally::{self, Counts};
use super::{Coherent, Outcome};
use crate::diagnostic::{Code, Diagnostic};
use crate::isa::cache::Cache;
use crate::limits;
use crate::machine::coherence::protocol::{Protocol, State};
use crate::machine::topology::Node;
use crate::source::{Source, Span};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub line: u32,
    pub processor: u32,
    pub is_write: bool,
    pub address: u64,
}

pub struct Trace {
    pub entries: Vec<Entry>,
    /// The numbers that occur, in order.
    pub processors: Vec<u32>,
}

impl Trace {
    /// Stops at the first mistake.
    pub fn read(source: &Source) -> Result<Trace, Diagnostic> {
        let wrong = |text: &str, message: String| {
            let start = source.start + (text.as_ptr().addr() - source.text.as_ptr().addr()) as u32;
            Diagnostic::new(Code::Trace, Span::new(start, start + text.len() as u32), message)
                .help("a line has a processor, `r` or `w`, and a hexadecimal address, as in `0 w 1F40`")
        };
        let no_address =
            |name| wrong(name, format!("`{name}` looks like a name, and a trace has addresses")).note(NAMES);
        let (mut entries, mut processors) = (Vec::new(), BTreeSet::new());
        let (mut first_address, mut has_only_names) = (None, true);
        for (line, text) in (1..).zip(source.text.lines()) {
            let text = text.split_once('#').map_or(text, |(before, _)| before);
            let mut fields =
                text.split(|c: char| c.is_whitespace() || ",;:".contains(c)).filter(|it| !it.is_empty()).peekable();
            let Some(&first) = fields.peek() else { continue };
            let processor = match fields.next_if(|word| is_write(word).is_none()) {
                Some(word) => word.strip_prefix(['P', 'p']).unwrap_or(word).parse(),
                None => Ok(0),
            };
            let processor = processor.map_err(|_| wrong(first, "expected the number of a processor".to_owned()))?;
            let mut next = |what| fields.next().ok_or_else(|| wrong(text.trim(), format!("this line lacks {what}")));
            let word = next("`r` or `w`")?;
            let is_write = is_write(word).ok_or_else(|| wrong(word, "expected `r` or `w`".to_owned()))?;
            let field = next("an address")?;
            let digits = field.strip_prefix("0x").or_else(|| field.strip_prefix("0X")).unwrap_or(field);
            let address = u64::from_str_radix(digits, 16).map_err(|_| match is_name(field) {
                true => no_address(field),
                false => wrong(field, "expected an address of at most 16 hexadecimal digits".to_owned()),
            })?;
            first_address = first_address.or(Some(field));
            has_only_names &= is_name(field);
            if let Some(extra) = fields.next() {
                return Err(wrong(extra, "expected the end of the line".to_owned()));
            } else if processors.insert(processor) && processors.len() > limits::TRACE_PROCESSORS {
                return Err(wrong(first, format!("a trace can have at most {} processors", limits::TRACE_PROCESSORS)));
            }
            entries.push(Entry { line, processor, is_write, address });
        }
        // `A` and `B` are hexadecimal too, but in one word, which is not what an exercise means by them.
        match first_address.filter(|_| has_only_names && entries.iter().any(|it| it.address != entries[0].address)) {
            Some(name) => Err(no_address(name)),
            None => Ok(Trace { entries, processors: processors.into_iter().collect() }),
        }
    }
}

const NAMES: &str = "in lines of 64 bytes, 0 and 8 share a block and 0 and 40 do not; a number that starts with a letter is written `0xA`";

/// Whether it is like an exercise's `X`, `A` or `A1`.
fn is_name(word: &str) -> bool {
    matches!(word.as_bytes(), [letter] | [letter, b'1'..=b'7'] if letter.is_ascii_alphabetic())
}

/// Nothing, if the word names no access.
fn is_write(word: &str) -> Option<bool> {
    let is_among = |names: [&str; 3]| names.iter().any(|it| it.eq_ignore_ascii_case(word));
    let is_write = is_among(["w", "wr", "write"]);
    (is_write || is_among(["r", "rd", "read"])).then_some(is_write)
}

/// The caches of a trace's processors, which it knows by their places in [`Trace::processors`].
pub struct Replay<'t> {
    pub processors: &'t [u32],
    pub caches: Coherent,
    pub total: [Counts; 1],
    pub last: Cache,
}

impl<'t> Replay<'t> {
    pub fn new(trace: &'t Trace, levels: Vec<Cache>, protocol: Protocol) -> Replay<'t> {
        let last = *levels.last().expect("there is a level");
        Replay {
            processors: &trace.processors,
            caches: Coherent::new(levels, protocol, true),
            total: Default::default(),
            last,
        }
    }

    pub fn step(&mut self, entry: Entry) {
        let place = self.processors.binary_search(&entry.processor).expect("it occurs") as Node;
        tally::count(&mut self.total, 0, self.caches.access(place, entry.address / 8, entry.is_write, 0), &self.last);
    }

    /// That of the latest step.
    pub fn outcome(&self) -> &Outcome {
        &self.caches.outcome
    }

    /// The state of an address's block in each cache.
    pub fn states(&self, address: u64) -> impl Iterator<Item = Option<State>> {
        (0..self.processors.len() as Node).map(move |place| self.caches.state(place, address / 8))
    }
}
