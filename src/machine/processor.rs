//! One processor, and the processes that take turns on it.
//!
//! A process has already been run up to its next request; what is left is the time that it *owes* for
//! that work. The turns are worked out by arithmetic, so a long computation is one event, however many
//! slices it is cut into.

mod stints;

pub use stints::{Occupation, Stint};

use super::Time;
use super::description::Timing;
use super::variation::Speed;
use crate::runtime::ProcessId;
use std::collections::VecDeque;

/// What a process that spins on a lock owes. It takes its turns, and never gets anywhere.
pub const FOREVER: Time = Time::MAX;

#[derive(Clone, Copy)]
pub struct Runnable {
    pub process: ProcessId,
    pub owes: Time,
}

impl Runnable {
    #[inline]
    fn pay(&mut self, time: Time) {
        if self.owes != FOREVER {
            self.owes = self.owes.saturating_sub(time);
        }
    }
}

#[derive(Clone)]
pub struct Processor {
    /// The one that has the processor, or is being switched to; and the others, in the order of their turns.
    current: Option<Runnable>,
    others: VecDeque<Runnable>,
    /// Whether the current process is secluded and waits for a value, from when it has paid.
    pub is_expecting: bool,
    /// The time at which all this is true. It lies ahead while the processor is occupied with a message.
    as_of: Time,
    /// What is left of the switch to the current process, and of its turn after that. A turn that has just
    /// run out stays at 0 until time moves on, so whoever arrives at that moment is in time for the change.
    switching: Time,
    turn: Time,
    /// The latest time that [`Processor::next_break`] has given.
    break_at: Time,
    /// The time of its event in the queue, or [`FOREVER`]; one for any other time is stale.
    pub scheduled: Time,
    /// Whether something has been put off since then, so that the event may come too early.
    pub may_be_early: bool,
    pub speed: Speed,
    /// Only in a run that is recorded.
    pub log: Option<Box<stints::Log>>,
}

impl Processor {
    pub fn new(speed: Speed) -> Processor {
        let (current, others) = Default::default();
        Processor {
            current,
            others,
            is_expecting: false,
            as_of: 0,
            switching: 0,
            turn: 0,
            break_at: 0,
            scheduled: FOREVER,
            may_be_early: false,
            speed,
            log: None,
        }
    }

    #[inline]
    pub fn current(&mut self) -> &mut Runnable {
        self.current.as_mut().expect("it has a process")
    }

    pub fn processes(&self) -> impl Iterator<Item = &Runnable> {
        self.current.iter().chain(&self.others)
    }

    pub fn runnable(&mut self, process: ProcessId) -> &mut Runnable {
        self.current.iter_mut().chain(&mut self.others).find(|it| it.process == process).expect("it has stayed")
    }

    /// Whether a process has had the processor for the moment that has just passed.
    pub fn has_just_worked_for(&self, process: ProcessId, timing: &Timing) -> bool {
        self.current.is_some_and(|current| current.process == process) && self.turn < timing.slice
    }

    /// How long it has had no process.
    pub fn idle_time(&self, now: Time) -> Time {
        if self.current.is_none() { now.saturating_sub(self.as_of) } else { 0 }
    }

    /// When the current process can next work.
    #[inline]
    pub fn free_at(&self) -> Time {
        self.as_of + self.switching
    }

    /// Brings the turns up to `now`, which is no later than [`Processor::due`].
    #[inline(always)]
    pub fn advance(&mut self, now: Time, timing: &Timing) {
        if self.log.is_some() {
            self.log_until(now, timing);
        }
        let elapsed = now.saturating_sub(self.as_of);
        self.as_of += elapsed;
        let Some(current) = &mut self.current else { return };
        let working = elapsed.saturating_sub(self.switching);
        self.switching -= elapsed - working;
        if working <= self.turn {
            self.turn -= working;
            current.pay(working);
        } else if self.others.is_empty() {
            self.turn = (working - self.turn).next_multiple_of(timing.slice) - (working - self.turn);
            current.pay(working);
        } else {
            current.pay(self.turn);
            self.take_turns(working - self.turn, timing);
        }
    }

    /// Shares out the time since the current process's turn ran out.
    fn take_turns(&mut self, time: Time, timing: &Timing) {
        self.others.extend(self.current.take());
        let (period, count) = (timing.switch + timing.slice, self.others.len() as Time);
        // The last turn to have begun may also have ended.
        let (whole_turns, into_last) = ((time - 1) / period, (time - 1) % period + 1);
        let (rounds, more) = (whole_turns / count, (whole_turns % count) as usize);
        if rounds > 0 {
            self.others.iter_mut().for_each(|process| process.pay(rounds * timing.slice));
        }
        self.others.range_mut(..more).for_each(|process| process.pay(timing.slice));
        self.others.rotate_left(more);
        self.current = self.others.pop_front();
        let working = into_last.saturating_sub(timing.switch);
        (self.switching, self.turn) = (timing.switch.saturating_sub(into_last), timing.slice - working);
        self.current().pay(working);
    }

    /// When the current process loses the processor, if nobody else arrives.
    #[inline]
    pub fn end_of_turn(&self) -> Time {
        if self.others.is_empty() { FOREVER } else { self.free_at() + self.turn }
    }

    /// When a process will have paid what it `owes`, if there are so many turns between the current one and its own.
    fn paid_after(&self, turns: Time, owes: Time, timing: &Timing) -> Time {
        let rounds = owes.saturating_sub(1) / timing.slice;
        let turns = rounds.saturating_mul(self.others.len() as Time + 1).saturating_add(turns);
        let start = turns.saturating_mul(timing.switch + timing.slice).saturating_add(self.end_of_turn());
        start.saturating_add(timing.switch + owes - rounds * timing.slice)
    }

    /// When the first of its processes will have paid what it owes; or [`FOREVER`].
    #[inline(always)]
    pub fn due(&self, timing: &Timing) -> Time {
        let Some(current) = self.current.filter(|_| !self.is_expecting) else { return FOREVER };
        let paid = self.free_at().saturating_add(current.owes);
        if paid <= self.end_of_turn() { paid } else { self.due_in_later_turn(current, timing) }
    }

    fn due_in_later_turn(&self, mut current: Runnable, timing: &Timing) -> Time {
        current.pay(self.turn);
        // The first to pay is the first of those that need the fewest turns.
        let (mut first, mut to_beat) = (None, FOREVER);
        for (position, process) in (0..).zip(self.others.iter().chain([&current])) {
            if process.owes < to_beat {
                first = Some((position, process.owes));
                let rounds = process.owes.saturating_sub(1) / timing.slice;
                if rounds == 0 {
                    break;
                }
                to_beat = rounds * timing.slice + 1;
            }
        }
        first.map_or(FOREVER, |(position, owes)| self.paid_after(position, owes, timing))
    }

    /// Moves on to the time that [`Processor::due`] gave, and gives the process that has paid.
    #[inline]
    pub fn reach(&mut self, due: Time, timing: &Timing) -> ProcessId {
        if self.as_of < due {
            self.advance(due, timing);
        }
        // Where switches are free, the turn of one that owes nothing starts at this very moment.
        if self.current().owes > 0 && !self.others.is_empty() {
            self.others.extend(self.current.take());
            self.leave(timing);
        }
        self.current().process
    }

    /// The value has come that the current process expects. It may not have paid yet.
    #[inline]
    pub fn stop_expecting(&mut self, now: Time) {
        let paid = self.free_at() + self.current().owes;
        // Nobody will ever want its turn, so that is not kept up.
        (self.as_of, self.switching, self.is_expecting) = (now, 0, false);
        self.current().owes = paid.saturating_sub(now);
    }

    /// Takes a process in, and gives the time of its first turn. Taking an idle processor is free.
    #[inline]
    pub fn arrive(&mut self, process: ProcessId, now: Time, timing: &Timing) -> Time {
        self.advance(now, timing);
        let newcomer = Runnable { process, owes: 0 };
        if self.current.is_none() {
            (self.current, self.switching, self.turn) = (Some(newcomer), 0, timing.slice);
            return self.as_of;
        }
        // Finding out how long it holds the others up would take a look at each of them.
        self.may_be_early = true;
        self.others.push_back(newcomer);
        self.paid_after(self.others.len() as Time - 1, 0, timing)
    }

    /// The current process waits, sleeps or ends.
    #[inline]
    pub fn leave(&mut self, timing: &Timing) {
        self.current = self.others.pop_front();
        (self.switching, self.turn) = (timing.switch, timing.slice);
    }

    /// When it can attend to a message that nobody has asked for: after this turn, and after earlier such.
    pub fn next_break(&mut self, now: Time, timing: &Timing) -> Time {
        self.advance(now, timing);
        self.break_at = self.break_at.max(self.current.map_or(now, |_| self.free_at() + self.turn));
        self.break_at
    }

    /// Keeps all its processes waiting for some time, after any such wait before. Gives the time of the end.
    pub fn occupy(&mut self, time: Time, now: Time, timing: &Timing) -> Time {
        self.advance(now, timing);
        self.may_be_early = true;
        self.as_of = (self.as_of + time).min(2 * crate::limits::TIME);
        self.as_of
    }

    /// A spinning process has got its lock or its block of memory, and now owes so much. Gives the time of its next turn.
    pub fn stop_spinning(&mut self, process: ProcessId, owes: Time, now: Time, timing: &Timing) -> Time {
        self.advance(now, timing);
        if self.current().process == process {
            self.current().owes = owes;
            return self.free_at();
        }
        let position = self.others.iter().position(|other| other.process == process).expect("it has stayed");
        self.others[position].owes = owes;
        self.paid_after(position as Time, 0, timing)
    }
}
