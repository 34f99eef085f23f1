//! Counts what accesses lead to.

use super::LEVELS;
use super::protocol::{BR, Signals};
use super::{Cause, Miss, Outcome};
use crate::isa::cache::Cache;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// By level, and then by [`Miss::number`].
    pub misses: [[u64; Miss::NAMES.len()]; LEVELS],
    /// In the order of [`Signals::NAMED`].
    pub signals: [u64; 4],
    /// Between the caches and memory. A block that one cache hands another is not read from memory.
    pub words_read: u64,
    pub words_written: u64,
}

impl Counts {
    pub fn misses_at(&self, level: usize) -> u64 {
        self.misses[level].iter().sum()
    }

    pub fn all_signals(&self) -> u64 {
        self.signals.iter().sum()
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        let own = self.misses.as_flattened_mut().iter_mut().chain(&mut self.signals);
        own.zip(other.misses.as_flattened().iter().chain(&other.signals)).for_each(|(sum, more)| *sum += more);
        self.words_read += other.words_read;
        self.words_written += other.words_written;
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(all: I) -> Counts {
        let mut sum = Counts::default();
        all.for_each(|counts| sum += counts);
        sum
    }
}

/// Adds an outcome to the counts, of which there are some for each [`Cause`]. `last` is the last level.
pub fn count(by_cause: &mut [Counts], cause: Cause, outcome: &Outcome, last: &Cache) {
    let own = &mut by_cause[cause as usize];
    own.misses.iter_mut().zip(&outcome.misses).for_each(|(kinds, miss)| kinds[miss.number()] += 1);
    own.signals.iter_mut().zip(Signals::NAMED).for_each(|(sum, it)| *sum += u64::from(outcome.signals.has(it.0)));
    own.words_read += if outcome.signals.has(BR) && outcome.supplier.is_none() { last.words() } else { 0 };
    own.words_written += u64::from(outcome.is_written_through);
    for dirtier in outcome.write_backs() {
        let Counts { signals: [.., write_backs], words_written, .. } = &mut by_cause[dirtier as usize];
        *write_backs += 1;
        *words_written += last.words();
    }
}
