//! The time that a baseline spends spinning, as no sequential program would. It is taken off at the end.

use super::Time;
use super::description::Description;
use crate::runtime::{ProcessId, Runtime};

pub struct Sparing {
    spared: Time,
    /// Until then some process sleeps, so that time would pass without the spinning too. Only a baseline gets past it.
    from: Time,
}

impl Sparing {
    pub fn new(machine: &Description) -> Sparing {
        Sparing { spared: 0, from: if machine.stands_for.is_some() { 0 } else { Time::MAX } }
    }

    /// A pause between two tries is no reason for time to pass.
    pub fn note_sleep(&mut self, runtime: &Runtime, process: ProcessId, alarm: Time) {
        if !runtime.is_spinning(process) {
            self.from = self.from.max(alarm);
        }
    }

    /// A process has the processor, or leaves it idle, for so much time, which is over at `end`.
    #[inline]
    pub fn add(&mut self, runtime: &Runtime, process: ProcessId, time: Time, end: Time) {
        self.spared += self.share(runtime, process, time, end);
    }

    /// It is let off the time that has just been added.
    pub fn take_back(&mut self, runtime: &Runtime, process: ProcessId, time: Time, end: Time) {
        self.spared -= self.share(runtime, process, time, end);
    }

    #[inline]
    fn share(&self, runtime: &Runtime, process: ProcessId, time: Time, end: Time) -> Time {
        if end > self.from && runtime.is_spinning(process) { time.min(end - self.from) } else { 0 }
    }

    /// A run that is cut short may not have got to all that it has spared.
    pub fn rest_of(&self, time: Time) -> Time {
        time.saturating_sub(self.spared)
    }
}
