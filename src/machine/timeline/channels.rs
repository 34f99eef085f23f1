//! How many values each channel holds over time. A value counts from its sending until it is received.

use super::Grid;
use crate::ir::Word;
use crate::isa::{Part, SlotId};
use crate::machine::Time;
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// So many channels, and so many variables, have their depths kept over time: those that are used first.
const ROWS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChannelName {
    Of(Part),
    /// One that is in no known variable goes by a send to it.
    At(Span),
}

impl ChannelName {
    fn variable(self) -> Result<SlotId, Span> {
        match self {
            ChannelName::Of(part) => Ok(part.slot),
            ChannelName::At(span) => Err(span),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channels {
    /// For each variable that is or holds channels, in the order of their first use.
    pub variables: Vec<Channel>,
    /// With a row for each of the first of those.
    pub by_variable: Grid<1>,
    /// The same for single channels, if there are few.
    pub singles: Option<(Vec<ChannelName>, Grid<1>)>,
    /// One row, of the values that are sent in a unit of time.
    pub sends: Grid<1>,
}

/// The figures of one variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    pub sent: u64,
    pub received: u64,
    /// The time from sending to receiving, of all that have been received.
    pub delay: u128,
    /// Its channel that has held the most values, and how many.
    pub deepest: (ChannelName, u64),
}

/// Where a value has been counted.
#[derive(Clone, Copy)]
pub struct Stay {
    address: Word,
    variable: u32,
    single: u8,
    pub since: Time,
}

pub struct Gauge {
    pub channels: Channels,
    variables: FxHashMap<Result<SlotId, Span>, u32>,
    /// Of the channels that are not empty.
    depths: FxHashMap<Word, u64>,
}

impl Gauge {
    pub fn new(columns: usize) -> Gauge {
        let grid = Grid::new(0, ROWS, 1, columns);
        let (by_variable, singles) = (grid.clone(), Some((Vec::new(), grid.clone())));
        let channels = Channels { variables: Vec::new(), by_variable, singles, sends: grid };
        Gauge { channels, variables: FxHashMap::default(), depths: FxHashMap::default() }
    }

    pub fn enter(&mut self, address: Word, name: ChannelName, now: Time) -> Stay {
        let Channels { variables, singles, sends, .. } = &mut self.channels;
        let variable = *self.variables.entry(name.variable()).or_insert_with(|| {
            variables.push(Channel { sent: 0, received: 0, delay: 0, deepest: (name, 0) });
            variables.len() as u32 - 1
        });
        let (figures, depth) = (&mut variables[variable as usize], self.depths.entry(address).or_default());
        *depth += 1;
        figures.sent += 1;
        if *depth > figures.deepest.1 {
            figures.deepest = (name, *depth);
        }
        let single = singles.as_mut().map_or(0, |(names, _)| {
            names.iter().position(|&other| other == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            })
        });
        singles.take_if(|_| single == ROWS);
        sends.spread(0, 0, now..now + 1, 1);
        let stay = Stay { address, variable, single: single as u8, since: now };
        self.raise(stay, now, 1.0);
        stay
    }

    pub fn receive(&mut self, stay: Stay, now: Time) {
        let figures = &mut self.channels.variables[stay.variable as usize];
        figures.received += 1;
        figures.delay += u128::from(now - stay.since);
        self.leave(stay, now);
    }

    pub fn leave(&mut self, stay: Stay, now: Time) {
        if let Entry::Occupied(mut depth) = self.depths.entry(stay.address) {
            *depth.get_mut() -= 1;
            if *depth.get() == 0 {
                depth.remove();
            }
        }
        self.raise(stay, now, -1.0);
    }

    fn raise(&mut self, Stay { variable, single, .. }: Stay, now: Time, rise: f64) {
        if (variable as usize) < ROWS {
            self.channels.by_variable.raise(variable.into(), 0, now, rise);
        }
        self.channels.singles.iter_mut().for_each(|(_, grid)| grid.raise(single.into(), 0, now, rise));
    }
}
