//! The modelled machine: it schedules the runtime in model time.
//!
//! Engines count work; only this knows the time. A process runs ahead through work that no other can see,
//! and its next request takes effect once its processor has spent the time that the work costs. If no
//! event is due before then, the request is served on the spot and the process runs on.

mod agenda;
mod calendar;
pub mod coherence;
pub mod consistency;
pub mod description;
mod events;
mod guess;
pub mod memory;
pub mod network;
mod polling;
mod post;
mod processor;
pub mod races;
mod running;
mod sparing;
mod spinning;
pub mod stepping;
pub mod timeline;
pub mod topology;
mod variation;
pub mod vector;

pub use guess::{Guessing, can_guess};

use crate::limits;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::outcome::{Ending, Fault, Stop};
use crate::runtime::request::{Allowance, Engine, Runner};
use crate::runtime::{Runtime, StreamId};
use crate::source::Span;
use agenda::Agenda;
use consistency::Seeded;
use description::Description;
use events::{Event, Events};
use guess::Guesses;
use memory::MemorySystem;
use network::{Network, Traffic};
use polling::Polling;
use post::Delivery;
use processor::{FOREVER, Processor, Runnable};
use running::Running;
use slab::Slab;
use sparing::Sparing;
use spinning::Spinning;
use std::ops::ControlFlow::Break;
use std::sync::atomic::Ordering::Relaxed;
use topology::Node;
use variation::Speed;
use vector::VectorStatistics;

/// Model time, in units.
pub type Time = u64;

/// How often a run tells how far it has got.
const EVENTS_BETWEEN_NEWS: u32 = 1 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub sequential_time: Time,
    pub parallel_time: Time,
    pub processors_used: u64,
    pub processes: u64,
    /// Those that went from one processor to another.
    pub messages: u64,
    pub packets: u64,
    pub traffic: Traffic,
    pub vector: Option<Box<VectorStatistics>>,
    /// If there are caches.
    pub memory: Option<Box<memory::Figures>>,
    /// Only if they were looked for.
    pub races: Option<races::Races>,
    /// Only if the run was recorded.
    pub timeline: Option<Box<timeline::Timeline>>,
    /// Added by whoever has run that too.
    pub baseline: Option<Baseline>,
}

/// The time of the same program on one scalar processor, and the processors that it is to be compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Baseline {
    pub time: Time,
    pub processors: u64,
}

/// Runs a program to its end, or to `time_limit`. Gives `None` if it guessed wrong, and must be run again.
pub fn run(
    machine: &Description,
    mut runtime: Runtime,
    engine: &dyn Engine,
    interrupt: &Interrupt,
    time_limit: Option<Time>,
    guessing: Guessing,
) -> Option<(Ending, Statistics)> {
    machine.stands_for.into_iter().for_each(|processors| runtime.fold(processors));
    let allowance = interrupt.allowance();
    let takes_shortcuts = !runtime.executable().target.orders_every_access
        && machine.network.has_no_overheads()
        && machine.record.is_none();
    let mut model = Model::new(machine, runtime, &allowance, interrupt, takes_shortcuts);
    model.time_limit = time_limit.unwrap_or(limits::TIME).min(limits::TIME);
    model.watch_for_spinning();
    if guessing == Guessing::Allowed {
        model.allow_guesses();
    }
    let stop = model.run(&mut *engine.runner(&allowance));
    if model.runtime.has_failed() {
        model.require_nobody_ahead();
    }
    if model.runtime.streaming.has_misguessed {
        return None;
    }
    let statistics = model.statistics();
    Some((model.runtime.close(stop), statistics))
}

struct Model<'a, 'r> {
    machine: &'a Description,
    runtime: Runtime<'r>,
    memory: Option<Box<MemorySystem<'r>>>,
    races: Option<Box<races::Detector<'r>>>,
    recorder: Option<Box<timeline::Recorder<'r>>>,
    relaxed: Option<Box<Seeded>>,
    processors: Vec<Option<Box<Processor>>>,
    /// For each place in the runtime's table of processes.
    agendas: Vec<Agenda>,
    network: Network<'a, Delivery>,
    events: Events,
    now: Time,
    /// Where the run stops, or only pauses to look for a deadlock.
    time_limit: Time,
    spinning: Spinning,
    /// All the sequential work that has been run, also that whose time has not come.
    work_done: Time,
    sparing: Sparing,
    running: Option<Running>,
    /// The processor to run next. One whose process has just been woken needs no event of its own:
    /// whatever it does that others can see waits for its turn anyway.
    woken: Option<Node>,
    /// Whether a secluded process may run ahead with its messages, and a polling one skip trips.
    takes_shortcuts: bool,
    polling: Polling,
    guesses: Guesses,
    allowance: &'a Allowance,
    interrupt: &'a Interrupt,
    /// Failures whose time has not come.
    failures: Slab<(Fault, Span)>,
}

impl<'a, 'r> Model<'a, 'r> {
    fn new(
        machine: &'a Description,
        mut runtime: Runtime<'r>,
        allowance: &'a Allowance,
        interrupt: &'a Interrupt,
        takes_shortcuts: bool,
    ) -> Self {
        Model {
            machine,
            takes_shortcuts,
            polling: if takes_shortcuts { Polling::new(runtime.executable()) } else { Polling::default() },
            guesses: Guesses::default(),
            memory: MemorySystem::new(machine, &runtime),
            races: races::Detector::new(&mut runtime),
            recorder: machine.record.map(|wishes| timeline::Recorder::new(wishes, &mut runtime)),
            relaxed: Seeded::new(machine, &runtime),
            runtime,
            processors: vec![None; machine.topology.processors() as usize],
            agendas: Vec::new(),
            network: Network::new(machine),
            events: Events::default(),
            now: 0,
            time_limit: limits::TIME,
            spinning: Spinning::default(),
            work_done: 0,
            sparing: Sparing::new(machine),
            running: None,
            woken: None,
            allowance,
            interrupt,
            failures: Slab::new(),
        }
    }

    /// Takes the figures of a run that is over, once its runner is gone.
    fn statistics(&mut self) -> Statistics {
        Statistics {
            sequential_time: self.sequential_time(),
            parallel_time: self.sparing.rest_of(self.now),
            processors_used: self.runtime.processors_used().len() as u64,
            processes: self.runtime.processes_created(),
            messages: self.network.messages_sent,
            packets: self.network.packets_sent,
            traffic: self.network.traffic(limits::LISTED_LINKS),
            vector: VectorStatistics::of(self.allowance, &self.machine.timing),
            memory: self.memory.as_mut().and_then(|memory| memory.figures(self.runtime.executable())),
            races: self.races(),
            timeline: self.timeline(),
            baseline: None,
        }
    }

    fn run(&mut self, runner: &mut dyn Runner) -> Option<Stop> {
        self.take_actions();
        loop {
            self.show_progress();
            for _ in 0..EVENTS_BETWEEN_NEWS {
                if self.runtime.is_over() {
                    return None;
                } else if self.interrupt.is_raised() {
                    return Some(Stop::Interrupt);
                } else if let Some(processor) = self.woken.take() {
                    self.step(processor, runner);
                    continue;
                } else if self.guesses.ahead_until > self.now && self.events.is_empty() {
                    // A value that nobody waits for still takes its time.
                    self.settle_at(self.guesses.ahead_until, StreamId::NONE);
                }
                let Some((time, event)) = self.events.pop() else { return self.come_to_rest() };
                match event {
                    Event::Processor(number) if !self.is_due(number, time) => {}
                    _ if time > self.time_limit
                        && let Break(stop) = self.pause(time, runner) =>
                    {
                        self.put_back(time, event);
                        return stop;
                    }
                    Event::Hop(piece, time) => self.network.hop(piece, time, &mut self.events),
                    Event::Departure(value) => {
                        self.now = time;
                        self.depart(value);
                    }
                    Event::Delivery(letter) => {
                        self.now = time;
                        let delivery = self.network.take(letter);
                        self.deliver(delivery);
                    }
                    Event::Processor(number) => (self.now, self.woken) = (time, Some(number)),
                }
            }
        }
    }

    /// Nothing is due any more: a deadlock. It is complete once the last process has come to its wait.
    fn come_to_rest(&mut self) -> Option<Stop> {
        for &number in self.runtime.processors_used() {
            if let Some(processor) = self.processors[number as usize].as_mut().filter(|it| it.is_expecting) {
                self.now = self.now.max(processor.free_at() + processor.current().owes);
            }
        }
        None
    }

    #[cold]
    fn show_progress(&self) {
        let progress = &self.interrupt.progress;
        progress.time.store(self.now, Relaxed);
        progress.processes.store(self.runtime.processes_created(), Relaxed);
        progress.messages.store(self.network.messages_sent, Relaxed);
    }

    #[inline]
    fn processor(&mut self, number: Node) -> &mut Processor {
        #[cold]
        fn new(number: Node, machine: &Description) -> Box<Processor> {
            Box::new(Processor::new(Speed::of(number, machine)))
        }
        self.processors[number as usize].get_or_insert_with(|| new(number, self.machine))
    }

    /// Takes a processor's event. Gives whether one of its processes has paid just then.
    #[inline]
    fn is_due(&mut self, number: Node, time: Time) -> bool {
        let timing = &self.machine.timing;
        let processor = self.processor(number);
        if processor.scheduled != time {
            return false;
        }
        processor.scheduled = FOREVER;
        let is_due = !processor.may_be_early || time > limits::TIME || processor.due(timing) == time;
        if !is_due {
            self.reschedule(number);
        }
        is_due
    }

    #[inline]
    fn reschedule(&mut self, number: Node) {
        let timing = &self.machine.timing;
        let processor = self.processor(number);
        let due = processor.due(timing);
        processor.may_be_early = processor.scheduled < due;
        self.schedule_by(due, number);
    }

    /// Makes sure that a processor has an event no later than `time`.
    #[inline(always)]
    fn schedule_by(&mut self, time: Time, number: Node) {
        if time < self.processor(number).scheduled {
            self.processor(number).scheduled = self.events.schedule(time, number);
        }
    }

    /// The work of all processes up to now.
    fn sequential_time(&mut self) -> Time {
        let mut unpaid = 0;
        for &number in self.runtime.processors_used() {
            if let Some(processor) = &mut self.processors[number as usize] {
                processor.advance(self.now, &self.machine.timing);
                let unpaid_work =
                    |it: &Runnable| it.owes.saturating_sub(self.agendas[it.process.index()].step.overhead);
                unpaid += processor.processes().map(unpaid_work).sum::<Time>();
            }
        }
        // Only a run that is interrupted may be ahead with its waits too.
        self.work_done.saturating_sub(unpaid)
    }
}
