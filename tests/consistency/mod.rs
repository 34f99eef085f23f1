//! Atomic instructions, the locks and barriers of `Sync`, the consistency models, and `explore`.

mod atomics;
mod litmus;
mod oracle;
mod pruning;
mod searches;
mod sync;
mod traffic;

use crate::common::seeds;
use crate::common::{INTERPRETER, Job};
use mpas::explore::{self, Exploration, Pruning, Settings};
use mpas::report::ending::Wording;
use mpas::report::explore::Findings;
use mpas::runtime::interrupt::Interrupt;

const MODELS: [&str; 6] = ["SC", "TSO", "PC", "PSO", "WO", "RC"];
const SETTINGS: Settings = Settings { pruning: Pruning::Full, most_states: 200_000, most_schedules: 100 };

fn under(model: &str, job: &Job) -> Job {
    job.clone().set(&format!("CONSISTENCY {model}"))
}

/// Gives the report as text too.
fn explore_with(job: &Job, settings: Settings) -> (Exploration, String) {
    let (sources, (executable, machine)) = if job.source().contains(".program") {
        let (sources, assembled) = job.assemble();
        (sources, assembled.unwrap().into_explorable().unwrap())
    } else {
        let (sources, mut checked) = job.checked(INTERPRETER);
        (sources, (checked.build_to_explore(), checked.machine))
    };
    let exploration =
        explore::explore(&executable, &machine, b"5 7", settings, |search| search(&Interrupt::default())).unwrap();
    let wording = Wording { executable: &executable, sources: &sources, interruption: "" };
    let text = Findings { exploration: &exploration, model: machine.consistency, wording }.text(false);
    (exploration, text)
}

fn texts(exploration: &Exploration) -> Vec<String> {
    exploration.outputs.iter().map(|output| String::from_utf8_lossy(output).trim_end().to_owned()).collect()
}

/// Every output of a program that always finishes.
#[track_caller]
fn outputs(job: &Job) -> Vec<String> {
    let (exploration, text) = explore_with(job, SETTINGS);
    assert!(exploration.shortfall.is_none() && exploration.failures.is_empty(), "{}\n{text}", job.source());
    texts(&exploration)
}

/// `source` is a program without its heading.
fn program(source: &str) -> Job {
    crate::common::job(&format!("PROGRAM Test;\n{source}"))
}
