//! Processes, channels and locks, and the rules of a multicomputer's memory.

mod channels;
mod deadlocks;
mod forall;
mod fork;
mod multicomputers;
mod races;
mod sharing;
mod time_and_place;

use crate::common::{Job, Way};
use mpas::diagnostic::Code;
use mpas::isa::Simd;

/// `source` is a program without its heading.
fn program(source: &str) -> Job {
    crate::common::job(&format!("PROGRAM Test;\n{source}"))
}

/// Runs a program in every way, and gives its report.
#[track_caller]
fn check(source: &str, expected: Result<&str, Code>) -> String {
    let outcome = program(source).everywhere();
    let ordered = program(source).ordering_every_access().run(crate::common::INTERPRETER.as_written());
    assert_eq!((&ordered.report, &ordered.statistics), (&outcome.report, &outcome.statistics), "{source}");
    let found = outcome.diagnostic.map_or(Ok(&outcome.output[..]), |diagnostic| Err(diagnostic.code));
    assert_eq!(found, expected, "{source}\n{}", outcome.report);
    outcome.report
}

#[track_caller]
fn prints(source: &str, expected: &str) {
    check(source, Ok(expected));
}

#[track_caller]
fn fails(source: &str, code: Code) -> String {
    check(source, Err(code))
}
