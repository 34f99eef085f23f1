//! What the vector units have done in a run, as plain data.

use super::Timing;
use crate::ir::Word;
use crate::isa::VectorInst;
use crate::source::Span;
use std::collections::BTreeMap;

/// The timetable keeps so many strips from one place, and so many instructions in all.
pub const STRIPS_KEPT: u64 = 4;
pub const ROWS_KEPT: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub usage: Usage,
    /// It is empty unless the target asks for it.
    pub timetable: Timetable,
    /// The values of the executable's `shown`, by their positions there.
    pub shown: BTreeMap<u32, Vec<Word>>,
}

/// Totals over all processors. Like the sequential time, they leave out what follows `%SEQOFF`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub instructions: u64,
    pub elements: u64,
    /// The operations on reals among those.
    pub flops: u64,
    /// From the issue of each strip's first instruction to its last element.
    pub cycles: u64,
    /// What scalar loops would have taken over the same elements,
    pub scalar_cycles: u64,
    /// and what those of a compiled program would have spent besides, mostly on subscripts.
    pub spared_cycles: u64,
}

impl Usage {
    /// The cycles that the same work would have taken without vectors.
    pub fn as_scalar(self) -> u64 {
        self.scalar_cycles + self.spared_cycles
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timetable {
    /// The first few from each place.
    pub strips: Vec<Strip>,
    pub rows: usize,
    /// All of them, by their first instruction and the line that waits for them.
    pub places: BTreeMap<(Span, Span), Totals>,
}

/// The instructions that were issued before the scalar unit next waited for them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strip {
    pub processor: u64,
    pub rows: Vec<Row>,
    /// How many more it has, which did not fit the timetable.
    pub omitted: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub inst: VectorInst,
    pub span: Span,
    pub timing: Timing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub strips: u64,
    /// The sum of their lengths.
    pub elements: u64,
    pub cycles: u64,
}
