//! The sequential language. Every program here runs in every way that there is to run one.

mod arithmetic;
mod files;
mod routines;
mod statements;
mod types;

use mpas::diagnostic::Code;

/// `source` is a program without its heading.
fn program(source: &str) -> crate::common::Job {
    crate::common::job(&format!("PROGRAM Test;\n{source}"))
}

#[track_caller]
fn check(job: crate::common::Job, expected: Result<&str, Code>) {
    let outcome = job.everywhere();
    let found = outcome.diagnostic.map_or(Ok(&outcome.output[..]), |diagnostic| Err(diagnostic.code));
    assert_eq!(found, expected, "{}", outcome.report);
}

#[track_caller]
fn prints(source: &str, expected: &str) {
    check(program(source), Ok(expected));
}

#[track_caller]
fn fails(source: &str, code: Code) {
    check(program(source), Err(code));
}
