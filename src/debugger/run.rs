//! One run of the program, which stands still between commands.

use super::Reply;
use super::compiled::{Compiled, SourceLine};
use super::names::{Location, Object};
use super::watcher::{Call, Spot, Watcher};
use crate::engine::interpreter::Core;
use crate::ir::Word;
use crate::isa::symbols::Mark;
use crate::isa::{self, Operand};
use crate::machine::Time;
use crate::machine::description::Description;
use crate::machine::stepping::Stepped;
use crate::machine::timeline::Wishes;
use crate::machine::topology::Node;
use crate::runtime::Runtime;
use crate::runtime::files::{Disk, Streams};
use crate::runtime::glimpse::Glimpse;
use crate::runtime::memory::Memory;
use crate::runtime::outcome::Ending;
use crate::runtime::request::Interrupt;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

pub struct Run<'a> {
    pub compiled: &'a Compiled,
    pub machine: Stepped<'a, 'a>,
    pub watcher: Watcher<'a>,
    pub phase: Phase,
    /// Once it has failed.
    pub ending: Option<Ending>,
    /// The clocks at the stop before this one.
    pub before: Clocks,
    /// How busy each processor had been by then, if the run is recorded.
    pub busy_before: BTreeMap<Node, Time>,
    pub moment: Moment,
    pub record: Option<Wishes>,
}

/// Where a run stands, for a replay to find.
#[derive(Clone, Copy, Default)]
pub enum Moment {
    Spot(Spot),
    Alarm(Time),
    #[default]
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It is only there to be looked at.
    Unbegun,
    Stopped,
    Finished,
    /// By an error, a deadlock or a limit.
    Failed,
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
    pub fn get(&self, operand: Operand) -> Word {
        operand.reg().map_or(operand.word(), |reg| self.registers.get(reg.number as usize).copied()).unwrap_or(0)
    }
}

/// Hands `attend` a run at its very start.
pub fn with_run<T>(
    compiled: &Compiled,
    streams: Streams,
    disk: Box<dyn Disk>,
    record: Option<Wishes>,
    ctrl_c: &AtomicBool,
    attend: impl FnOnce(&mut Run) -> T,
) -> Reply<T> {
    let (executable, machine) = (&compiled.executable, &Description { record, ..compiled.machine.clone() });
    let memory = Memory::new(executable).map_err(|_| "there is not enough memory for the program's variables")?;
    let (interrupt, Streams { input, output, bound }) = (Interrupt::default(), streams);
    let allowance = interrupt.allowance();
    let mut runtime =
        Runtime::new(executable, &memory, machine.topology.processors(), Streams { input, output, bound });
    runtime.use_disk(disk);
    let watcher = Watcher::new(compiled, Core::new(executable, &memory, &allowance), &allowance, &interrupt, ctrl_c);
    let machine = Stepped::new(machine, runtime, &allowance, &interrupt);
    let (ending, before, busy_before, moment) = Default::default();
    Ok(attend(&mut Run {
        compiled,
        machine,
        watcher,
        phase: Phase::Unbegun,
        ending,
        before,
        busy_before,
        moment,
        record,
    }))
}

impl<'a> Run<'a> {
    pub fn runtime(&self) -> &Runtime<'a> {
        self.machine.runtime()
    }

    pub fn clocks(&self) -> Clocks {
        Clocks { parallel: self.machine.now(), sequential: self.machine.sequential_time() }
    }

    pub fn busy(&self) -> BTreeMap<Node, Time> {
        self.machine
            .utilisation()
            .iter()
            .flat_map(|it| &it.processors)
            .map(|(&number, times)| (number, times.busy()))
            .collect()
    }

    pub fn step_process(&self) -> u64 {
        self.watcher.orders.step_process
    }

    /// The process with a number, or else the step process. The main program can be looked at after its end.
    pub fn process(&self, number: Option<u64>) -> Reply<Glimpse<'_>> {
        let number = number.unwrap_or(self.step_process());
        let found = self.runtime().glimpses().find(|it| it.number == number && (!it.has_ended || number == 0));
        found.ok_or_else(|| match number < self.runtime().processes_created() {
            true => format!("Process {number} has ended. STATUS lists the others."),
            false => format!("There is no process {number} yet. STATUS lists those that there are."),
        })
    }

    /// A process's calls, the innermost first.
    pub fn frames<'f>(&'f self, process: Glimpse<'f>) -> Vec<Frame<'f>> {
        let (compiled, mut rest) = (self.compiled, &process.strand.registers[..]);
        let frame = |(depth, &site): (usize, &isa::Site)| {
            let registers = rest.split_off(..compiled.executable.codes[site.code].registers as usize);
            let (mark, registers) = match compiled.mark_at(site) {
                Some(mark) => (mark, registers?),
                // Its variables are as good as there, since they all start at zero.
                None if site.code == isa::MAIN => (compiled.first_mark(isa::MAIN)?, &[][..]),
                None => return None,
            };
            Some(Frame { call: self.watcher.call(process.number, depth)?, mark, registers })
        };
        let mut frames: Vec<Frame> = process.strand.sites.iter().enumerate().filter_map(frame).collect();
        frames.reverse();
        frames
    }

    /// The statement that a process is in or will start with, not counting the library's.
    pub fn position(&self, process: Glimpse) -> Option<&'a Mark> {
        let (compiled, sites) = (self.compiled, &process.strand.sites);
        let marks =
            sites.iter().rev().filter_map(|&site| compiled.mark_at(site)).chain(compiled.first_mark(sites[0].code));
        let own = { marks }.find(|mark| !compiled.sources.is_library(mark.span));
        own.or_else(|| self.position(self.runtime().glimpse(process.parent?)))
    }

    pub fn line_of(&self, process: Glimpse) -> Option<SourceLine> {
        self.position(process).map(|mark| self.compiled.line_of(mark.span))
    }

    /// The first word of an object, unless that is gone.
    pub fn scalar(&self, object: &Object) -> Option<Word> {
        let memory = self.runtime().memory();
        match object.location {
            Location::Value(value) => Some(value),
            Location::Memory(address) => memory.holds(address, 1).then(|| memory.load(address)),
            Location::Register(reg) => {
                let frames = self.frames(self.process(Some(object.owner?.process)).ok()?);
                frames.iter().find(|frame| Some(frame.call) == object.owner).map(|frame| frame.get(reg.into()))
            }
        }
    }
}
