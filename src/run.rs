//! Runs an executable: joins an engine and the runtime to the model or to the host's threads.

use crate::compile::Destination;
use crate::engine::interpreter::Interpreter;
use crate::engine::jit::Jit;
use crate::engine::simd::Simd;
use crate::engine::warm_up::WarmUp;
use crate::isa::{self, Executable};
use crate::machine::Misguess;
use crate::machine::description::Description;
use crate::runtime::Runtime;
use crate::runtime::files::Streams;
use crate::runtime::memory::Memory;
use crate::runtime::outcome::{Ending, Fault, Hoard, Whereabouts};
use crate::runtime::request::{Engine, Interrupt};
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
    // A file of the user's may be read and then rewritten, which cannot be done twice.
    let may_guess = settings.destination == Destination::Model
        && streams.bound.is_empty()
        && machine::can_guess(executable, machine);
    let outcome = if may_guess {
        let mut tape = Tape::new(streams.input, streams.output);
        let mut attempt = |may_guess| {
            let streams = tape.rewind().map_err(|error| error.to_string())?;
            attempt(executable, machine, settings, streams, interrupt, may_guess)
        };
        match attempt(true)? {
            Err(Misguess) => attempt(false)?,
            outcome => outcome,
        }
    } else {
        attempt(executable, machine, settings, streams, interrupt, false)?
    };
    Ok(outcome.unwrap_or_else(|Misguess| unreachable!("it did not guess")))
}

fn attempt(
    executable: &Executable,
    machine: &Description,
    settings: Settings,
    streams: Streams,
    interrupt: &Interrupt,
    may_guess: bool,
) -> Result<Result<(Ending, Statistics), Misguess>, String> {
    let Ok(memory) = Memory::new(executable) else {
        let span = executable.codes[isa::MAIN].span;
        let main = Whereabouts { number: 0, processor: 0, span, waits_for: None, calls: Vec::new(), depth: 0 };
        let ending = Ending::Failed(Fault::OutOfMemory(Hoard::Globals), Box::new(main));
        return Ok(Ok((ending, Statistics::none(settings.destination))));
    };
    let engine: Box<dyn Engine> = match (settings.engine, settings.destination) {
        (EngineKind::Interpreter, _) => Box::new(Interpreter { executable, memory: &memory }),
        (EngineKind::Jit, Destination::Host(simd)) => {
            Box::new(WarmUp::new(Jit::new(executable, &memory, simd)?.with_threads(settings.threads), settings.warm_up))
        }
        (EngineKind::Jit, Destination::Model) => Box::new(Jit::new(executable, &memory, Simd::Portable)?),
    };
    let runtime = Runtime::new(executable, &memory, machine.topology.processors(), streams);
    Ok(match settings.destination {
        Destination::Model => machine::run(machine, runtime, &*engine, interrupt, settings.time_limit, may_guess)
            .map(|(ending, statistics)| (ending, Statistics::Model(statistics))),
        Destination::Host(_) => {
            let (ending, statistics) = host::run(runtime, &*engine, interrupt, settings.threads);
            Ok((ending, Statistics::Host(statistics)))
        }
    })
}
