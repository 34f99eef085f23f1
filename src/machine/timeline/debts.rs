//! What a process has run ahead through, and has not had the time for yet.

use super::{Place, State};
use crate::machine::Time;
use std::collections::VecDeque;

#[derive(Clone, Copy)]
pub struct Debt {
    pub place: Place,
    pub state: State,
    pub time: Time,
}

/// In the order in which they are paid.
#[derive(Default)]
pub struct Debts(VecDeque<Debt>);

impl Debts {
    pub fn add(&mut self, debt: Debt) {
        self.0.extend((debt.time > 0).then_some(debt));
    }

    pub fn first(&self) -> Option<&Debt> {
        self.0.front()
    }

    /// Pays all or a part of the first.
    pub fn pay(&mut self, time: Time) {
        match self.0.front_mut() {
            Some(first) if first.time > time => first.time -= time,
            _ => _ = self.0.pop_front(),
        }
    }
}

/// Sums the running process's work by line, so that a loop leaves one debt for each line, not for each trip.
#[derive(Default)]
pub struct Meter {
    by_place: Vec<Time>,
    /// In the order in which they were first met.
    places: Vec<Place>,
    total: Time,
    /// The time that the process had reached when the meter was last read.
    reached: Time,
}

impl Meter {
    #[inline]
    pub fn add(&mut self, place: Place, time: Time) {
        if time == 0 {
            return;
        } else if self.by_place.len() <= place as usize {
            self.by_place.resize(place as usize + 1, 0);
        }
        let sum = &mut self.by_place[place as usize];
        self.places.extend((*sum == 0).then_some(place));
        *sum += time;
        self.total += time;
    }

    /// A run may end before a debt is paid, and the order of the lines within one reading is lost. So a
    /// reading is kept to a small part of the run.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.total > 64 + self.reached / 8
    }

    pub fn read(&mut self, state: State, debts: &mut Debts, reached: Time) {
        for place in self.places.drain(..) {
            debts.add(Debt { place, state, time: std::mem::take(&mut self.by_place[place as usize]) });
        }
        (self.total, self.reached) = (0, reached);
    }
}
