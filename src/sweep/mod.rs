//! One program on many machines and with many constants: which points there are, and what their results show.

pub mod baseline;
pub mod fit;
pub mod grid;
mod output;
pub mod series;
mod settings;
mod values;

pub use output::{Output, Printed};
pub use settings::{PROCESSORS, Setting};

use indexmap::IndexSet;
use serde_json::Value;

/// One run of a sweep.
#[derive(Debug, Default)]
pub struct Point {
    pub settings: Vec<Setting>,
    /// What efficiency is reckoned by. Nothing, if the point did not get as far as having a machine.
    pub processors: Option<u64>,
    /// The name of its topology, in small letters.
    pub family: String,
    /// The object that `mpas run --stats` writes.
    pub statistics: Value,
    pub output: Output,
    pub failure: Option<Failure>,
    /// Why the baseline has no time, if it was run.
    pub baseline_failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// A word or two, such as `deadlock`.
    pub kind: &'static str,
    /// One line, with its place.
    pub message: String,
    /// As `mpas check --format json` would give it.
    pub diagnostic: Value,
}

impl Point {
    /// A figure by its path in the statistics, such as `/memory/misses`. Those of a failed run mean nothing here.
    pub fn figure(&self, path: &str) -> Option<f64> {
        self.statistics.pointer(path).filter(|_| self.failure.is_none())?.as_f64()
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.iter().find(|setting| setting.name == name).map(|setting| setting.value.as_str())
    }

    pub fn has_idle_processors(&self) -> bool {
        self.figure("/processors_used").zip(self.processors).is_some_and(|(used, all)| used < all as f64)
    }

    /// The time of one processor: the baseline's, or the simulator's sum in a sweep that has no baselines.
    pub fn time_alone(&self) -> Option<f64> {
        self.figure("/baseline_time").or(self.figure("/sequential_time")).filter(|_| self.baseline_failure.is_none())
    }

    /// Over [`Point::time_alone`].
    pub fn speedup(&self) -> Option<f64> {
        Some(self.time_alone()? / self.figure("/parallel_time")?).filter(|speedup| speedup.is_finite())
    }
}

/// The names of all settings, in the order in which they first appear.
pub fn names(points: &[Point]) -> Vec<&str> {
    let names = points.iter().flat_map(|point| &point.settings).map(|setting| setting.name.as_str());
    IndexSet::<_>::from_iter(names).into_iter().collect()
}

/// Those that are not the same at every point.
pub fn swept_names(points: &[Point]) -> Vec<&str> {
    let mut names = names(points);
    names.retain(|name| points.iter().any(|point| point.setting(name) != points[0].setting(name)));
    names
}

/// For each point that has finished, which of the different outputs is its own, counted from 1.
pub fn output_numbers(points: &[Point]) -> Vec<Option<usize>> {
    let mut digests = IndexSet::new();
    let mut number = |point: &Point| digests.insert_full(point.output.digest).0 + 1;
    points.iter().map(|point| point.failure.is_none().then(|| number(point))).collect()
}
