//! Tells a recorded run where a processor's time goes.

use super::Processor;
use crate::machine::Time;
use crate::machine::description::Timing;
use crate::runtime::ProcessId;

/// Up to so many turns in a row are told one by one. Of more, only each process's share is told.
const TURNS_TOLD: Time = 64;

#[derive(Clone, Copy)]
pub enum Occupation {
    Turn(ProcessId),
    Switch,
    /// It sends or receives, and the process whose turn it is waits.
    Message(Option<ProcessId>),
}

/// Some of a processor's time. It is less than all from `from` to `to` if it is a share of many turns.
#[derive(Clone, Copy)]
pub struct Stint {
    pub occupation: Occupation,
    pub from: Time,
    pub to: Time,
    pub time: Time,
}

#[derive(Clone, Default)]
pub struct Log {
    pub stints: Vec<Stint>,
    until: Time,
}

impl Log {
    /// Adds so much time, or as much of it as lies before `now`.
    fn add(&mut self, occupation: Occupation, time: Time, now: Time) {
        let (from, time) = (self.until, time.min(now.saturating_sub(self.until)));
        self.until += time;
        self.stints.extend((time > 0).then_some(Stint { occupation, from, to: self.until, time }));
    }
}

impl Processor {
    /// Logs the time up to `now`, as [`Processor::advance`] is about to spend it.
    #[cold]
    pub(super) fn log_until(&mut self, now: Time, timing: &Timing) {
        let Some(log) = self.log.as_deref_mut().filter(|log| log.until < now) else { return };
        let current = self.current.map(|current| current.process);
        log.add(Occupation::Message(current), self.as_of.saturating_sub(log.until), now);
        let Some(current) = current else { return log.until = now };
        log.add(Occupation::Switch, self.switching, now);
        log.add(Occupation::Turn(current), if self.others.is_empty() { now } else { self.turn }, now);

        let round = self.others.iter().map(|other| other.process).chain([current]);
        let (period, count) = (timing.switch + timing.slice, self.others.len() as Time + 1);
        let rounds = (now - log.until) / period / count;
        if rounds > 1 && rounds * count > TURNS_TOLD {
            let (from, to) = (log.until, log.until + rounds * count * period);
            let share = |occupation, time| Stint { occupation, from, to, time };
            log.stints.push(share(Occupation::Switch, rounds * count * timing.switch));
            log.stints.extend(round.clone().map(|process| share(Occupation::Turn(process), rounds * timing.slice)));
            log.until = to;
        }
        for process in round.cycle() {
            if log.until == now {
                break;
            }
            log.add(Occupation::Switch, timing.switch, now);
            log.add(Occupation::Turn(process), timing.slice, now);
        }
    }
}
