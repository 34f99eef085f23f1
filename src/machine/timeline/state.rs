//! What time is spent on.

use crate::machine::Time;
use std::ops::{AddAssign, Index};
use strum::{EnumCount, IntoEnumIterator};

/// What a process is doing. A processor does one of those up to `Spinning`, or is idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumCount, strum::EnumIter)]
pub enum State {
    Computing,
    /// It waits for memory, as it would if it were alone.
    Missing,
    /// It works after SEQOFF.
    Uncounted,
    Creating,
    /// The software's part in sending and receiving.
    Messaging,
    Switching,
    /// It waits for the bus, or for a block that another processor has.
    Stalled,
    Spinning,
    /// It waits for its turn on its processor.
    Ready,
    /// The message that starts it is on its way.
    Starting,
    Receiving,
    /// It waits for its children.
    Joining,
    Sleeping,
}

impl State {
    /// Whether it is a part of the sequential time.
    pub fn is_work(self) -> bool {
        self <= State::Missing
    }

    /// Whether it counts towards a processor's utilisation, which waiting for other processors does not.
    pub fn is_busy(self) -> bool {
        self <= State::Switching
    }
}

/// A time for each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times([Time; State::COUNT]);

impl Times {
    /// Those that are not zero.
    pub fn iter(&self) -> impl Iterator<Item = (State, Time)> + use<> {
        State::iter().zip(self.0).filter(|&(_, time)| time > 0)
    }

    pub fn sum_of(&self, counts: impl Fn(State) -> bool) -> Time {
        self.iter().filter(|&(state, _)| counts(state)).fold(0, |sum, (_, time)| sum.saturating_add(time))
    }

    pub fn total(&self) -> Time {
        self.sum_of(|_| true)
    }

    pub fn work(&self) -> Time {
        self.sum_of(State::is_work)
    }

    pub fn busy(&self) -> Time {
        self.sum_of(State::is_busy)
    }

    /// Many processes can together sleep for longer than a `Time` holds.
    pub fn add(&mut self, state: State, time: Time) {
        self.0[state as usize] = self[state].saturating_add(time);
    }
}

impl Index<State> for Times {
    type Output = Time;

    fn index(&self, state: State) -> &Time {
        &self.0[state as usize]
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Times) {
        other.iter().for_each(|(state, time)| self.add(state, time));
    }
}

impl<'a> std::iter::Sum<&'a Times> for Times {
    fn sum<I: Iterator<Item = &'a Times>>(all: I) -> Times {
        let mut sum = Times::default();
        all.for_each(|&times| sum += times);
        sum
    }
}
