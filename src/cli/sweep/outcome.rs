//! What has come of a point: its figures for the report, and its diagnostics for the console.

use crate::cli::Failure;
use crate::cli::console::Console;
use crate::compile::Destination;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::report::diagnostics;
use crate::report::statistics::{self, Status};
use crate::run::Statistics;
use crate::source::Sources;
use crate::sweep::{self, Point};
use rustc_hash::FxHashSet;
use serde_json::json;

#[derive(Default)]
pub struct Outcome {
    pub point: Point,
    /// The exit status that `mpas run` would have.
    pub blame: Option<Failure>,
    /// Each as it is shown, after its code and its place.
    pub warnings: Vec<(String, String)>,
    /// As they are shown.
    pub errors: String,
    /// The fingerprint of its baseline.
    pub baseline: Option<u128>,
}

impl Outcome {
    /// That of a point that has never started.
    pub fn unstarted(blame: Failure, status: Status, failure: sweep::Failure) -> Outcome {
        let statistics = statistics::object(&Statistics::none(Destination::Model), status, &Sources::default());
        let point = Point { statistics, failure: Some(failure), ..Point::default() };
        Outcome { point, blame: Some(blame), ..Outcome::default() }
    }
}

pub fn plain_failure(kind: &'static str, message: &str) -> sweep::Failure {
    sweep::Failure { kind, message: message.to_owned(), diagnostic: json!({ "message": message }) }
}

pub fn failure(kind: &'static str, diagnostic: &Diagnostic, sources: &Sources) -> sweep::Failure {
    let message = format!("[{}] {}: {}", diagnostic.code, sources.place(diagnostic.span), diagnostic.message);
    sweep::Failure { kind, message, diagnostic: diagnostics::object(diagnostic, sources) }
}

/// Whether one error has kept every point from being compiled, so that a table would say nothing more.
pub fn is_hopeless(outcomes: &[Outcome]) -> bool {
    let cause = |outcome: &Outcome| outcome.point.failure.as_ref().map(|it| it.diagnostic["message"].clone());
    let is_alike = |it: &Outcome| it.blame < Some(Failure::Run) && cause(it) == cause(&outcomes[0]);
    !outcomes[0].errors.is_empty() && outcomes.iter().all(is_alike)
}

/// Each warning once, and the first failure in full. The report has a line on each of the others.
pub fn show_diagnostics(outcomes: &[Outcome], console: &Console) {
    let mut seen = FxHashSet::default();
    let warnings = outcomes.iter().flat_map(|outcome| &outcome.warnings).filter(|(place, _)| seen.insert(place));
    warnings.take(limits::DIAGNOSTICS).for_each(|(_, text)| console.remark(text));
    if let Some(first) = outcomes.iter().find(|outcome| !outcome.errors.is_empty()) {
        console.remark(&first.errors);
    }
}
