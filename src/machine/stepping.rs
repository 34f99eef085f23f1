//! A run that can be stopped, looked at and taken up again, for the debugger.

use super::consistency::Write;
use super::description::Description;
use super::events::Event;
use super::timeline::Utilisation;
use super::{Model, Statistics, Time};
use crate::limits;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::outcome::{Ending, Stop};
use crate::runtime::request::{Allowance, Runner};
use crate::runtime::{ProcessId, Runtime};

pub struct Stepped<'a, 'r> {
    model: Model<'a, 'r>,
    sequential_time: Time,
    utilisation: Option<Utilisation>,
}

/// Where a process is in its processor's turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Current,
    Queued,
    /// It waits, sleeps or has yet to arrive.
    Absent,
}

impl<'a, 'r> Stepped<'a, 'r> {
    pub fn new(
        machine: &'a Description,
        runtime: Runtime<'r>,
        allowance: &'a Allowance,
        interrupt: &'a Interrupt,
    ) -> Stepped<'a, 'r> {
        let mut model = Model::new(machine, runtime, allowance, interrupt, false);
        model.watch_for_spinning();
        Stepped { model, sequential_time: 0, utilisation: None }
    }

    /// Goes on until the run is over or interrupted, or all has happened that is due by `until`.
    pub fn advance(&mut self, runner: &mut dyn Runner, until: Option<Time>) -> Option<Stop> {
        self.model.interrupt.lower();
        self.model.stop_at(until.unwrap_or(limits::TIME).min(limits::TIME));
        let stop = self.model.run(runner);
        // This brings every processor's turns up to the moment too.
        self.sequential_time = self.model.sequential_time();
        self.utilisation = self.model.utilisation();
        self.model.runtime.flush();
        stop
    }

    /// For a run that can go no further, once its runner is gone. Its state can still be looked at.
    pub fn close(&mut self, stop: Option<Stop>) -> (Ending, Statistics) {
        let statistics = self.model.statistics();
        (self.model.runtime.close(stop), statistics)
    }

    pub fn runtime(&self) -> &Runtime<'r> {
        &self.model.runtime
    }

    pub fn now(&self) -> Time {
        self.model.now
    }

    pub fn sequential_time(&self) -> Time {
        self.sequential_time
    }

    /// Only if the run is recorded.
    pub fn utilisation(&self) -> Option<&Utilisation> {
        self.utilisation.as_ref()
    }

    pub fn turn_of(&self, process: ProcessId) -> Turn {
        let processor = &self.model.processors[self.model.runtime.processor_of(process) as usize];
        match processor.iter().flat_map(|it| it.processes()).position(|it| it.process == process) {
            Some(0) => Turn::Current,
            Some(_) => Turn::Queued,
            None => Turn::Absent,
        }
    }

    /// What is in the store buffer of the process with this number, the oldest first.
    pub fn buffered_writes(&self, process: u64) -> &[Write] {
        self.model.relaxed.as_ref().map_or(&[], |relaxed| relaxed.buffer(process))
    }
}

impl Model<'_, '_> {
    /// Puts back an event that lies beyond the time limit, which may yet be lifted.
    #[cold]
    pub(super) fn put_back(&mut self, time: Time, event: Event) {
        match event {
            Event::Hop(packet, time) => self.events.hop(time, packet),
            Event::Delivery(letter) => self.events.deliver(time, letter),
            Event::Processor(number) => self.schedule_by(time, number),
            // A run that takes shortcuts never goes on.
            _ => {}
        }
    }
}
