//! Finds all that a small program can do, by running it in every order that can make a difference.
//!
//! It schedules the runtime as `machine` and `host` do, but with no time: any process may be the next to move, any
//! message the next to arrive, and any write that the consistency model allows the next to leave its buffer.

mod digest;
mod footprint;
mod mail;
mod moves;
mod pruning;
mod search;
mod stage;
mod story;
mod world;

pub use story::{Deed, Step, Value};

use crate::engine::interpreter::Interpreter;
use crate::isa::Executable;
use crate::machine::description::Description;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::memory::{Exhausted, Memory};
use crate::runtime::outcome::Ending;
use crate::runtime::request::Allowance;
use crate::source::Span;
use search::Search;
use stage::Stage;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub pruning: Pruning,
    pub most_states: usize,
    /// How many outputs, and how many failures, get a schedule.
    pub most_schedules: usize,
}

/// Each finds the same outcomes. The weaker ones are there to show that, and what pruning is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Pruning {
    /// Try every schedule to its end
    None,
    /// Stop at a state that has been seen before
    States,
    /// That, and try only one order for steps that cannot affect one another
    Full,
}

pub struct Exploration {
    /// What the runs that finish print, in sorted order.
    pub outputs: Vec<Vec<u8>>,
    /// A run for each of the first few of those.
    pub runs: Vec<Run>,
    /// A run for each deadlock and each run-time error, by where it happens.
    pub failures: Vec<Run>,
    pub states: usize,
    /// How often the program was run from its start.
    pub replays: u64,
    /// Why there may be more outcomes than these.
    pub shortfall: Option<Shortfall>,
}

pub struct Run {
    pub output: Vec<u8>,
    pub ending: Ending,
    pub schedule: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    States,
    Memory,
    Interrupt,
    /// The program reads the time, which can be anything.
    Clock(Span),
    /// A copy can give too many mixtures of old and new words.
    Copy(Span),
}

impl Exploration {
    pub fn can_deadlock(&self) -> bool {
        self.failures.iter().any(|run| matches!(run.ending, Ending::Deadlock(_)))
    }

    pub fn can_fail(&self) -> bool {
        self.failures.iter().any(|run| matches!(run.ending, Ending::Failed(..)))
    }
}

/// `executable` is built by [`crate::compile::Checked::build_to_explore`]. Every run reads `input`. `watch` is handed
/// the search, to call with a way of stopping it; the findings are summed up afterwards.
pub fn explore(
    executable: &Executable,
    machine: &Description,
    input: &[u8],
    settings: Settings,
    watch: impl FnOnce(&mut dyn FnMut(&Interrupt)),
) -> Result<Exploration, Exhausted> {
    let memory = Memory::new(executable)?;
    // An interrupt must leave the fuel alone, or a replay would take other steps.
    let (engine, allowance) = (Interpreter { executable, memory: &memory }, Allowance::default());
    let stage = Stage::new(&engine, &allowance, machine, input);
    let mut search = Search::new(&stage, settings);
    watch(&mut |interrupt| search.run(interrupt));
    Ok(search.sum_up())
}
