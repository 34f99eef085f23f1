//! What is known of a live process.

use super::debts::{Cost, Debts};
use super::path::{Segment, Visit};
use super::{LineId, State, Times};
use crate::machine::Time;
use crate::machine::topology::Node;

#[derive(Default)]
pub struct Account {
    pub number: u64,
    pub processor: Node,
    pub group: usize,
    /// How many ancestors it has.
    pub depth: u32,
    pub live_children: u32,
    /// Whether it has reached its end. It is over once its children are.
    pub is_ending: bool,
    /// Whether it is in a loop that only waits.
    pub is_spinning: bool,
    /// What it waits for. If nothing, it is ready, and pays its debts in its turns.
    pub waits: Option<State>,
    pub debts: Debts,
    /// The line that it has been run up to.
    pub line: LineId,
    /// Its time has been entered up to here.
    pub as_of: Time,
    /// How many requests of all processes there had been at its latest.
    pub last_request: u64,
    pub times: Times,
    /// The end of its critical path, and since when that has been its own.
    pub segment: Segment,
    pub since: Time,
    /// Where its latest interval is among the details.
    pub last_interval: Option<usize>,
}

impl Account {
    pub fn new(number: u64, processor: Node, now: Time) -> Account {
        Account { number, processor, waits: Some(State::Starting), as_of: now, since: now, ..Account::default() }
    }

    /// What its time is put down to while that is no part of the sequential time.
    pub fn uncounted(&self) -> State {
        if self.is_spinning { State::Spinning } else { State::Uncounted }
    }

    pub fn is_over(&self) -> bool {
        self.is_ending && self.live_children == 0
    }

    pub fn visit(&self) -> Visit {
        Visit { process: self.number, processor: self.processor, from: self.since, to: self.as_of }
    }

    /// What its next turn goes on. One that keeps its processor, and owes nothing, waits for the directory.
    pub fn next_debt(&self) -> Cost {
        self.debts.first().unwrap_or(Cost { line: self.line, state: State::Stalled, time: Time::MAX })
    }

    /// The critical path ends at the process with the highest claim. That is the main program, if it is over. A run
    /// that is cut short has no last process, and then it is the latest to act of those that could have gone on.
    pub fn claim_to_end(&self) -> impl Ord + use<> {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Claim {
            ChildOver,
            Blocked(u64),
            DueToWake(u64),
            Ready(u64),
            MainOver,
        }
        match self.waits {
            _ if self.is_over() && self.number == 0 => Claim::MainOver,
            _ if self.is_over() => Claim::ChildOver,
            None => Claim::Ready(self.last_request),
            Some(State::Sleeping | State::Starting) => Claim::DueToWake(self.last_request),
            Some(_) => Claim::Blocked(self.last_request),
        }
    }
}
