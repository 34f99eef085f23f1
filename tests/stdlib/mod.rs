//! The standard library, against plain sequential answers.
//!
//! `MPAS_SEEDS=2000 cargo test --release stdlib::` tries more random programs.

mod collectives;
mod maths;
mod random;
mod units;

use crate::common::Outcome;
use crate::common::seeds;
use mpas::diagnostic::Code;
use mpas::report::statistics::Status;

fn output(outcome: Outcome) -> String {
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    outcome.output
}

/// The code and the message of the error that ends a run, which must point at the text `call`.
fn error_at(job: &crate::common::Job, call: &str) -> (Code, String) {
    let outcome = job.run(crate::common::INTERPRETER);
    let error = outcome.diagnostic.unwrap_or_else(|| panic!("{call} printed {}", outcome.output));
    assert_eq!(job.source().get(error.span.start as usize..error.span.end as usize), Some(call), "{}", outcome.report);
    (error.code, error.message)
}
