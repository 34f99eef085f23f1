//! How many values each channel holds over time. A value counts from its sending until it is received.

use super::Grid;
use super::books::COLUMNS;
use crate::ir::Word;
use crate::isa::Part;
use crate::machine::Time;
use crate::source::Span;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::hash_map::Entry;
use std::ops::Range;

/// So many channels, and so many variables, have their depths kept over time: those that are used first.
const ROWS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChannelName {
    Of(Part),
    /// One that is in no known variable goes by a send to it.
    At(Span),
}

impl ChannelName {
    /// The same for all channels of one variable.
    fn variable(self) -> ChannelName {
        match self {
            ChannelName::Of(part) => ChannelName::Of(Part { offset: 0, ..part }),
            ChannelName::At(_) => self,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channels {
    /// Those that are or hold channels, in the order of their first use.
    pub variables: Vec<Variable>,
    /// With a row for each of the first of those.
    pub by_variable: Grid<1>,
    /// The same for single channels, if there are few.
    pub singles: Option<Singles>,
    /// One row, of the values that are sent in a unit of time.
    pub sends: Grid<1>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Singles {
    /// Those of the rows.
    pub names: IndexSet<ChannelName, FxBuildHasher>,
    pub depths: Grid<1>,
}

/// The figures of all channels in one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub sent: u64,
    pub received: u64,
    /// The time from sending to receiving, of all that have been received.
    pub delay: u128,
    /// The channel that has held the most values, and how many.
    pub fullest: ChannelName,
    pub most_values: u64,
}

/// Where a value has been counted.
#[derive(Clone, Copy)]
pub struct Counted {
    address: Word,
    variable: u32,
    /// Its row among the singles, for as long as there are any.
    single: u8,
}

pub struct ChannelCounter {
    variables: IndexMap<ChannelName, Variable, FxBuildHasher>,
    by_variable: Grid<1>,
    singles: Option<Singles>,
    sends: Grid<1>,
    /// Of the channels that are not empty.
    depths: FxHashMap<Word, u64>,
}

impl ChannelCounter {
    pub fn new() -> ChannelCounter {
        let grid = || Grid::new(0, ROWS, 1, COLUMNS);
        ChannelCounter {
            variables: IndexMap::default(),
            by_variable: grid(),
            singles: Some(Singles { names: IndexSet::default(), depths: grid() }),
            sends: grid(),
            depths: FxHashMap::default(),
        }
    }

    pub fn send(&mut self, address: Word, name: ChannelName, now: Time) -> Counted {
        let entry = self.variables.entry(name.variable());
        let variable = entry.index() as u32;
        let figures = entry.or_insert(Variable { sent: 0, received: 0, delay: 0, fullest: name, most_values: 0 });
        let depth = self.depths.entry(address).or_default();
        *depth += 1;
        figures.sent += 1;
        if *depth > figures.most_values {
            (figures.fullest, figures.most_values) = (name, *depth);
        }
        let single = self.singles.as_mut().map_or(0, |singles| singles.names.insert_full(name).0);
        if single == ROWS {
            self.singles = None;
        }
        self.sends.spread(0, 0, now..now + 1, 1);
        let counted = Counted { address, variable, single: single as u8 };
        self.raise(counted, now, 1.0);
        counted
    }

    /// `time` is from its sending until now.
    pub fn receive(&mut self, value: Counted, time: Range<Time>) {
        let figures = &mut self.variables[value.variable as usize];
        figures.received += 1;
        figures.delay += u128::from(time.end - time.start);
        self.remove(value, time.end);
    }

    pub fn remove(&mut self, value: Counted, now: Time) {
        if let Entry::Occupied(mut depth) = self.depths.entry(value.address) {
            *depth.get_mut() -= 1;
            if *depth.get() == 0 {
                depth.remove();
            }
        }
        self.raise(value, now, -1.0);
    }

    fn raise(&mut self, Counted { variable, single, .. }: Counted, now: Time, rise: f64) {
        if (variable as usize) < ROWS {
            self.by_variable.raise(variable.into(), 0, now, rise);
        }
        if let Some(singles) = &mut self.singles {
            singles.depths.raise(single.into(), 0, now, rise);
        }
    }

    pub fn finish(self) -> Channels {
        let ChannelCounter { variables, by_variable, singles, sends, .. } = self;
        Channels { variables: variables.into_values().collect(), by_variable, singles, sends }
    }
}
