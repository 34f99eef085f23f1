//! One run of the program, which stands still between commands.

use super::Reply;
use super::compiled::{Compiled, SourceLine, value_of};
use super::identity::{Call, Pid};
use super::object::{Location, Object};
use super::probe::Signals;
use super::progress::{Goal, Spot};
use super::trace::Traces;
use super::triggers::Reason;
use super::watcher::Watcher;
use crate::ir::Word;
use crate::isa::symbols::Mark;
use crate::isa::{self, Operand};
use crate::machine::Time;
use crate::machine::description::Description;
use crate::machine::stepping::Stepped;
use crate::machine::topology::Node;
use crate::runtime::Runtime;
use crate::runtime::files::{Disk, Streams};
use crate::runtime::glimpse::Glimpse;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::memory::Memory;
use crate::runtime::outcome::{Ending, Stop};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Run<'a> {
    pub compiled: &'a Compiled,
    pub machine: Stepped<'a, 'a>,
    pub watcher: Watcher<'a>,
    ctrl_c: &'a AtomicBool,
    pub phase: Phase,
    /// Once it has failed.
    pub ending: Option<Ending>,
    pub moment: Moment,
    /// The clocks at the stop before this one.
    pub before: Clocks,
    /// How busy each processor had been by then, if the run is recorded.
    pub busy_before: BTreeMap<Node, Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It is only there to be looked at.
    NotStarted,
    Stopped,
    Finished,
    /// By an error, a deadlock or a limit.
    Failed,
}

/// What has brought the machine to a stand.
pub enum Halt {
    Process(Spot, Reason),
    Alarm(Time),
    Over(Option<Stop>),
}

/// Where a run stands, for a replay to find.
#[derive(Clone, Copy)]
pub enum Moment {
    Spot(Spot),
    Alarm(Time),
    End,
}

#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub parallel: Time,
    pub sequential: Time,
}

/// A call in progress that has got to a statement.
#[derive(Clone, Copy)]
pub struct Frame<'f> {
    pub call: Call,
    pub mark: &'f Mark,
    registers: &'f [Word],
}

impl Frame<'_> {
    pub fn get(&self, operand: impl Into<Operand>) -> Word {
        value_of(operand.into(), self.registers)
    }
}

/// Hands `attend` a run at its very start. It cannot be returned, since it borrows the memory that is made here.
pub fn with_run<T>(
    compiled: &Compiled,
    machine: &Description,
    Streams { input, output, bound }: Streams,
    disk: Box<dyn Disk>,
    ctrl_c: &AtomicBool,
    attend: impl FnOnce(&mut Run) -> T,
) -> Reply<T> {
    let (executable, interrupt) = (&compiled.executable, &Interrupt::default());
    let memory = Memory::new(executable).map_err(|_| "there is not enough memory for the program's variables")?;
    // The streams are put together again so that they take a shorter lifetime.
    let (streams, allowance) = (Streams { input, output, bound }, &interrupt.allowance());
    let mut runtime = Runtime::new(executable, &memory, machine.topology.processors(), streams);
    runtime.use_disk(disk);
    Ok(attend(&mut Run {
        compiled,
        watcher: Watcher::new(compiled, &memory, Signals { allowance, interrupt, ctrl_c }),
        machine: Stepped::new(machine, runtime, allowance, interrupt),
        ctrl_c,
        phase: Phase::NotStarted,
        ending: None,
        moment: Moment::End,
        before: Clocks::default(),
        busy_before: BTreeMap::new(),
    }))
}

impl<'a> Run<'a> {
    /// Runs one leg: until a trigger fires, all has happened that is due by the alarm, or the run is over.
    pub fn advance(&mut self, goal: Option<Goal>, alarm: Option<Time>) -> Halt {
        (self.phase, self.watcher.triggers.goal) = (Phase::Stopped, goal);
        self.watcher.triggers.leg += 1;
        let stop = self.machine.advance(&mut self.watcher, alarm);
        self.ctrl_c.store(false, Relaxed);
        match (self.watcher.triggers.fired.take(), stop) {
            (Some((spot, reason)), _) => Halt::Process(spot, reason),
            (None, Some(Stop::TimeLimit(time))) if Some(time) == alarm => Halt::Alarm(time),
            (None, stop) => Halt::Over(stop),
        }
    }

    pub fn runtime(&self) -> &Runtime<'a> {
        self.machine.runtime()
    }

    pub fn has_passed(&self, time: Time) -> bool {
        self.phase != Phase::NotStarted && time <= self.machine.now()
    }

    pub fn clocks(&self) -> Clocks {
        Clocks { parallel: self.machine.now(), sequential: self.machine.sequential_time() }
    }

    /// Empty unless the run is recorded.
    pub fn busy(&self) -> BTreeMap<Node, Time> {
        let processors = self.machine.utilisation().into_iter().flat_map(|it| &it.processors);
        processors.map(|(&number, times)| (number, times.busy())).collect()
    }

    pub fn traces(&self) -> &Traces {
        &self.watcher.triggers.traces
    }

    pub fn traces_mut(&mut self) -> &mut Traces {
        &mut self.watcher.triggers.traces
    }

    pub fn step_process(&self) -> Pid {
        self.watcher.step_process
    }

    /// The main program can still be looked at after its end.
    pub fn process(&self, pid: Pid) -> Reply<Glimpse<'_>> {
        let found = self.runtime().glimpses().find(|&it| Pid::of(it) == pid && (!it.has_ended || pid == Pid::MAIN));
        found.ok_or_else(|| match pid.0 < self.runtime().processes_created() {
            true => format!("Process {pid} has ended. STATUS lists the others."),
            false => format!("There is no process {pid} yet. STATUS lists those that there are."),
        })
    }

    /// The process that a command names, or else the step process.
    pub fn subject(&self, named: Option<Pid>) -> Reply<Glimpse<'_>> {
        self.process(named.unwrap_or(self.step_process()))
    }

    /// A process's calls, the innermost first.
    pub fn frames<'f>(&'f self, process: Glimpse<'f>) -> Vec<Frame<'f>> {
        let compiled = self.compiled;
        let frames = compiled.calls_of(process.strand).enumerate().filter_map(|(depth, (site, registers))| {
            let (mark, registers) = match compiled.mark_at(site) {
                Some(mark) => (mark, registers),
                // Its variables are as good as there, since they all start at zero.
                None if site.code == isa::MAIN => (compiled.first_mark(isa::MAIN)?, &[][..]),
                None => return None,
            };
            Some(Frame { call: self.watcher.call_at(Pid::of(process), depth)?, mark, registers })
        });
        let mut frames = Vec::from_iter(frames);
        frames.reverse();
        frames
    }

    /// The statement that a process is in or will start with, not counting the library's.
    pub fn position(&self, process: Glimpse) -> Option<&'a Mark> {
        let (compiled, sites) = (self.compiled, &process.strand.sites);
        let marks = sites.iter().rev().filter_map(|&site| compiled.mark_at(site));
        let own = marks.chain(compiled.first_mark(sites[0].code)).find(|mark| !compiled.sources.is_library(mark.span));
        own.or_else(|| self.position(self.runtime().glimpse(process.parent?)))
    }

    /// The first word of an object, unless that is gone.
    pub fn read(&self, object: &Object) -> Option<Word> {
        let memory = self.runtime().memory();
        match object.location {
            Location::Value(value) => Some(value),
            Location::Memory(address) => memory.holds(address, 1).then(|| memory.load(address)),
            Location::Register(reg) => {
                let owner = object.owner?;
                let frames = self.frames(self.process(owner.process).ok()?);
                frames.iter().find(|frame| frame.call == owner).map(|frame| frame.get(reg))
            }
        }
    }

    pub fn line_of(&self, process: Glimpse) -> Option<SourceLine> {
        self.position(process).map(|mark| self.compiled.line_of(mark.span))
    }
}
