//! The baseline: a real run of the same program with every process on one scalar processor.
//!
//! The program still believes in its machine: `%PROCESSORS`, `%SELF` and `@` are what they were.

use crate::compile::{Checked, Destination, Options, Wishes};
use crate::ir::{Program, StmtKind, visit};
use crate::isa::{self, Executable, Inst, Order, Service};
use crate::machine::Time;
use crate::machine::description::Description;
use crate::machine::topology::Topology;
use crate::source::Sources;
use crate::transform::{Choices, Level};

const LONG_SLICE: Time = 1_000_000;

pub struct Baseline {
    pub executable: Executable,
    pub machine: Description,
    pub time_limit: Option<Time>,
}

impl Baseline {
    /// For a program that has not been built yet, and the limit on its own run.
    pub fn new(checked: &Checked, level: Level, time_limit: Option<Time>) -> Baseline {
        let mut baseline = Checked {
            program: checked.program.clone(),
            machine: checked.machine.baseline(),
            warnings: Vec::new(),
            choices: Choices { auto_parallel: false, ..checked.choices },
            wishes: Wishes::default(),
            ..*checked
        };
        // One scalar processor may well be slower by this much.
        let factor =
            u64::from(checked.machine.topology.processors()) * checked.machine.vector.map_or(2, |unit| 2 * unit.length);
        let (executable, mut machine) = (baseline.build(Destination::Model, level), baseline.machine);
        // Short turns would make the processes drive one another out of the cache, as no sequential program does.
        if !may_wait_busily(&checked.program, &executable) {
            machine.timing.slice = LONG_SLICE;
        }
        Baseline { executable, machine, time_limit: time_limit.map(|limit| limit.saturating_mul(factor)) }
    }

    /// The same for two baselines that are sure to take the same time, given the same input.
    pub fn fingerprint(&self, sources: &Sources) -> u128 {
        let asks_where = self.executable.asks(|it| matches!(it, Service::Processor));
        let mut facts = self.machine.directives();
        facts.push(format!("{:?} {:?}", self.machine.stands_for.filter(|_| asks_where), self.time_limit));
        xxhash_rust::xxh3::xxh3_128(isa::print::executable(&self.executable, &facts, sources).as_bytes())
    }
}

/// Whether a process may go round a loop until another does something.
fn may_wait_busily(program: &Program, executable: &Executable) -> bool {
    let goes_round =
        |kind: &StmtKind| matches!(kind, StmtKind::While { .. } | StmtKind::Repeat { .. } | StmtKind::Goto { .. });
    let looks = |inst: &Inst| match inst {
        Inst::Load { access, .. } => access.order != Order::Private,
        Inst::Request { service, .. } => matches!(service, Service::Ready | Service::Atomic(_)),
        _ => false,
    };
    program.routines.values().any(|routine| visit::any_statement(&routine.body, |it| goes_round(&it.kind)))
        && executable.instructions().any(looks)
}

/// The processors that efficiency is reckoned by: all that the machine has, unless nobody has chosen a machine.
pub fn processors(machine: &Description, options: &Options, used: u64) -> u64 {
    let is_chosen = machine.topology != Topology::default() || options.sets("ARCHITECTURE");
    if is_chosen { machine.topology.processors().into() } else { used.max(1) }
}
