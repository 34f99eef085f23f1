//! What a process has run ahead through, and has not had the time for yet.

use super::{LineId, State};
use crate::machine::Time;
use std::collections::VecDeque;

/// Some time in one state, at one line.
#[derive(Clone, Copy)]
pub struct Cost {
    pub line: LineId,
    pub state: State,
    pub time: Time,
}

/// In the order in which they are paid.
#[derive(Default)]
pub struct Debts(VecDeque<Cost>);

impl Debts {
    pub fn add(&mut self, debt: Cost) {
        if debt.time > 0 {
            self.0.push_back(debt);
        }
    }

    pub fn first(&self) -> Option<Cost> {
        self.0.front().copied()
    }

    /// Pays all or a part of the first.
    pub fn pay(&mut self, time: Time) {
        match self.0.front_mut() {
            Some(first) if first.time > time => first.time -= time,
            _ => _ = self.0.pop_front(),
        }
    }
}
