//! Runs an executable: joins an engine and the runtime to the model or to the host's threads.

use crate::compile::Destination;
use crate::engine::interpreter::Interpreter;
use crate::engine::jit::Jit;
use crate::engine::warm_up::WarmUp;
use crate::isa::Simd;
use crate::isa::{self, Executable};
use crate::machine::Guessing;
use crate::machine::description::Description;
use crate::runtime::Runtime;
use crate::runtime::files::Streams;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::memory::Memory;
use crate::runtime::outcome::{Ending, Fault, Hoard, Whereabouts};
use crate::runtime::request::Engine;
use crate::runtime::tape::Tape;
use crate::{host, machine};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineKind {
    /// Compile to machine code
    Jit,
    /// Run the instructions one by one
    Interpreter,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// As the executable was built for.
    pub destination: Destination,
    pub engine: EngineKind,
    /// For the host.
    pub threads: usize,
    /// For the JIT on the host: how many instructions are interpreted first, for each in the program.
    pub warm_up: u64,
    /// For the model.
    pub time_limit: Option<machine::Time>,
}

impl Settings {
    pub fn model(engine: EngineKind, time_limit: Option<machine::Time>) -> Settings {
        Settings { destination: Destination::Model, engine, threads: 1, warm_up: 0, time_limit }
    }
}

#[derive(Clone, Debug)]
pub enum Statistics {
    Model(machine::Statistics),
    Host(host::Statistics),
}

impl Statistics {
    /// Those of a program that never started.
    pub fn none(destination: Destination) -> Statistics {
        match destination {
            Destination::Model => Statistics::Model(Default::default()),
            Destination::Host(_) => Statistics::Host(Default::default()),
        }
    }
}

/// Fails only if the JIT cannot work on this computer.
pub fn run(
    executable: &Executable,
    machine: &Description,
    settings: Settings,
    streams: Streams,
    interrupt: &Interrupt,
) -> Result<(Ending, Statistics), String> {
    let job = Job { executable, machine, settings, interrupt };
    // A file of the user's may be read and then rewritten, which cannot be done twice.
    let can_repeat = settings.destination == Destination::Model && streams.bound.is_empty();
    if !(can_repeat && machine::can_guess(executable, machine)) {
        return job.without_guessing(streams);
    }
    let mut tape = Tape::new(streams.input, streams.output);
    if let Some(outcome) = job.attempt(tape.rewind().map_err(|error| error.to_string())?, Guessing::Allowed)? {
        return Ok(outcome);
    }
    job.without_guessing(tape.rewind().map_err(|error| error.to_string())?)
}

struct Job<'a> {
    executable: &'a Executable,
    machine: &'a Description,
    settings: Settings,
    interrupt: &'a Interrupt,
}

impl Job<'_> {
    fn without_guessing(&self, streams: Streams) -> Result<(Ending, Statistics), String> {
        Ok(self.attempt(streams, Guessing::Forbidden)?.expect("only a wrong guess leaves no outcome"))
    }

    /// Gives `None` if the model guessed wrong.
    fn attempt(&self, streams: Streams, guessing: Guessing) -> Result<Option<(Ending, Statistics)>, String> {
        let &Job { executable, machine, settings, interrupt } = self;
        let Ok(memory) = Memory::new(executable) else {
            return Ok(Some((no_room_for_globals(executable), Statistics::none(settings.destination))));
        };
        let engine = self.engine(&memory)?;
        let runtime = Runtime::new(executable, &memory, machine.topology.processors(), streams);
        Ok(match settings.destination {
            Destination::Model => machine::run(machine, runtime, &*engine, interrupt, settings.time_limit, guessing)
                .map(|(ending, statistics)| (ending, Statistics::Model(statistics))),
            Destination::Host(_) => {
                let (ending, statistics) = host::run(runtime, &*engine, interrupt, settings.threads);
                Some((ending, Statistics::Host(statistics)))
            }
        })
    }

    fn engine<'m>(&'m self, memory: &'m Memory) -> Result<Box<dyn Engine + 'm>, String> {
        let &Job { executable, settings, .. } = self;
        Ok(match (settings.engine, settings.destination) {
            (EngineKind::Interpreter, _) => Box::new(Interpreter { executable, memory }),
            (EngineKind::Jit, Destination::Model) => Box::new(Jit::new(executable, memory, Simd::Portable)?),
            (EngineKind::Jit, Destination::Host(simd)) => {
                let jit = Jit::new(executable, memory, simd)?.with_threads(settings.threads);
                Box::new(WarmUp::new(jit, settings.warm_up))
            }
        })
    }
}

fn no_room_for_globals(executable: &Executable) -> Ending {
    let span = executable.codes[isa::MAIN].span;
    let main = Whereabouts { number: 0, processor: 0, span, waits_for: None, calls: Vec::new(), depth: 0 };
    Ending::Failed(Fault::OutOfMemory(Hoard::Globals), Box::new(main))
}
