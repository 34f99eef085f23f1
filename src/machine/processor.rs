//! One processor, and the processes that take turns on it.
//!
//! A process has already been run up to its next request; what is left is the time that it *owes* for
//! that work. The turns are worked out by arithmetic, so a long computation is one event, however many
//! slices it is cut into.

use super::Time;
use super::description::Timing;
use crate::ir::Word;
use crate::runtime::ProcessId;
use crate::runtime::request::Request;
use std::collections::VecDeque;

/// What a process that spins on a lock owes. It takes its turns, and never gets anywhere.
pub const FOREVER: Time = Time::MAX;

#[derive(Clone)]
pub struct Runnable {
    pub process: ProcessId,
    pub owes: Time,
    /// How much of that, at the end, is no part of the sequential time.
    pub overhead: Time,
    /// What happens once it has paid.
    pub next: Next,
}

#[derive(Clone, Copy)]
pub enum Next {
    Serve(Request),
    Resume(Word),
    /// With the key under which the machine keeps the failure.
    Fail(usize),
}

impl Runnable {
    fn pay(&mut self, time: Time) {
        if self.owes != FOREVER {
            self.owes -= time;
        }
    }
}

#[derive(Clone, Default)]
pub struct Processor {
    /// The first has the processor, or is being switched to.
    queue: VecDeque<Runnable>,
    /// The time at which all this is true.
    as_of: Time,
    /// What is left of the switch to the first process, and of its turn after that. A turn that has just
    /// run out stays at 0 until time moves on, so whoever arrives at that moment is in time for the change.
    switching: Time,
    turn: Time,
    /// The time of its event in the queue; one for any other time is stale.
    pub scheduled: Option<Time>,
}

impl Processor {
    pub fn current(&mut self) -> &mut Runnable {
        &mut self.queue[0]
    }

    /// Brings the turns up to `now`, which is no later than [`Processor::due`].
    pub fn advance(&mut self, now: Time, timing: &Timing) {
        let mut elapsed = now - std::mem::replace(&mut self.as_of, now);
        while elapsed > 0 && !self.queue.is_empty() {
            let round = (timing.slice + timing.switch) * self.queue.len() as Time;
            elapsed -= if self.switching > 0 {
                let time = elapsed.min(self.switching);
                self.switching -= time;
                time
            } else if self.turn > 0 {
                let time = elapsed.min(self.turn);
                self.turn -= time;
                self.queue[0].pay(time);
                time
            } else if self.queue.len() == 1 {
                self.turn = elapsed.next_multiple_of(timing.slice) - elapsed;
                self.queue[0].pay(elapsed);
                elapsed
            } else if elapsed >= round {
                self.queue.iter_mut().for_each(|process| process.pay(elapsed / round * timing.slice));
                elapsed / round * round
            } else {
                self.rotate(timing);
                0
            };
        }
    }

    fn rotate(&mut self, timing: &Timing) {
        self.queue.rotate_left(1);
        (self.switching, self.turn) = (timing.switch, timing.slice);
    }

    /// When the current process loses the processor, if nobody else arrives.
    pub fn end_of_turn(&self) -> Time {
        if self.queue.len() == 1 { FOREVER } else { self.as_of + self.switching + self.turn }
    }

    /// When the first of its processes will have paid what it owes.
    pub fn due(&self, timing: &Timing) -> Option<Time> {
        let current = self.queue.front()?;
        let paid = (self.as_of + self.switching).saturating_add(current.owes);
        if paid <= self.end_of_turn() {
            return (current.owes != FOREVER).then_some(paid);
        }
        let left = if current.owes == FOREVER { FOREVER } else { current.owes - self.turn };
        let in_turn_order = self.queue.iter().skip(1).map(|process| process.owes).chain([left]);
        let mut earliest = None;
        for (position, owes) in (0..).zip(in_turn_order).filter(|(_, owes)| *owes != FOREVER) {
            let rounds = owes.saturating_sub(1) / timing.slice;
            let turns_before = rounds.saturating_mul(self.queue.len() as Time).saturating_add(position);
            let start = turns_before.saturating_mul(timing.slice + timing.switch).saturating_add(self.end_of_turn());
            let paid = start.saturating_add(timing.switch + owes - rounds * timing.slice);
            earliest = Some(earliest.map_or(paid, |earliest: Time| earliest.min(paid)));
            if rounds == 0 {
                break;
            }
        }
        earliest
    }

    /// Moves on to the time that [`Processor::due`] gave, and gives the process that has paid.
    pub fn reach(&mut self, due: Time, timing: &Timing) -> &mut Runnable {
        self.advance(due, timing);
        // Where switches are free, the turn of one that owes nothing starts at this very moment.
        if self.queue[0].owes > 0 {
            self.rotate(timing);
        }
        self.current()
    }

    /// Taking an idle processor is free.
    pub fn arrive(&mut self, process: ProcessId, next: Next, now: Time, timing: &Timing) {
        self.advance(now, timing);
        if self.queue.is_empty() {
            (self.switching, self.turn) = (0, timing.slice);
            self.queue.reserve_exact(1);
        }
        self.queue.push_back(Runnable { process, owes: 0, overhead: 0, next });
    }

    /// The current process waits, sleeps or ends.
    pub fn leave(&mut self, timing: &Timing) {
        self.queue.pop_front();
        (self.switching, self.turn) = (timing.switch, timing.slice);
    }

    /// A spinning process has got its lock, and will notice when it next runs.
    pub fn stop_spinning(&mut self, process: ProcessId, now: Time, timing: &Timing) {
        self.advance(now, timing);
        let spinner =
            self.queue.iter_mut().find(|runnable| runnable.process == process).expect("it stays on its processor");
        *spinner = Runnable { process, owes: 0, overhead: 0, next: Next::Resume(0) };
    }

    /// The sequential work that has been run ahead, and whose time has not yet come.
    pub fn unpaid_work(&self) -> Time {
        self.queue.iter().map(|process| process.owes.saturating_sub(process.overhead)).sum()
    }
}
