//! The caches, their coherence, and what they cost a program.

mod commands;
mod directory;
mod lessons;
mod protocols;
mod reference;
mod sharing;
mod timing;
mod traces;

use crate::common::seeds;
use crate::common::{JIT, Job, Outcome};
use mpas::machine::coherence::tally::Counts;
use mpas::machine::memory::Figures;
use mpas::report::statistics::Status;

/// `source` is a program without its heading.
fn program(source: &str) -> Job {
    crate::common::job(&format!("PROGRAM Test;\n{source}"))
}

/// Runs a program to its end with its loops as written. Both engines must agree on every figure.
#[track_caller]
fn run(job: &Job) -> Outcome {
    let [outcome, other] = [JIT, crate::common::INTERPRETER].map(|way| job.run(way.as_written()));
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    assert_eq!((&outcome.output, &outcome.statistics), (&other.output, &other.statistics), "{}", job.source());
    outcome
}

fn figures(outcome: &Outcome) -> &Figures {
    outcome.statistics.memory.as_ref().expect("there are caches")
}

/// The counts of the source lines that hold some text.
fn of_lines(job: &Job, outcome: &Outcome, text: &str) -> Counts {
    let (sources, _) = job.analyse();
    let holds = |span| sources.of(span).line(sources.line(span)).contains(text);
    figures(outcome).places.iter().filter(|place| holds(place.0)).map(|place| place.1).sum()
}

fn of_variable(outcome: &Outcome, name: &str) -> Counts {
    let variables = figures(outcome).variables.iter();
    variables.filter(|(variable, _)| variable.as_ref().is_some_and(|it| it.0 == name)).map(|it| it.1).sum()
}
