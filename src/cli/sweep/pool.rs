//! Runs the points on all cores, and shows how far they have got.

use super::outcome::Outcome;
use super::point::Runner;
use super::watch::Watch;
use crate::cli::{Done, Failure, watchdog};
use crate::limits;
use crate::sweep::grid::Plan;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How often the runs are looked at.
const ROUND: Duration = Duration::from_millis(10);

/// The outcomes are in the order of the plans, however many threads there are.
pub fn run(plans: &[Plan], runner: &Runner) -> Done<Vec<Outcome>> {
    let (console, threads) = (runner.console, runner.arguments.build.threads().min(plans.len()));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(limits::THREAD_STACK_BYTES).build();
    let pool = pool.map_err(|error| {
        console.refuse(format!("cannot start {threads} threads: {error}"));
        Failure::Run
    })?;
    let last_words = |_| console.remark("error: the sweep was stopped by Ctrl-C while it waited for its input\n");
    let (outcomes, _) = watchdog::watch(None, last_words, |whole| {
        let (watch, done) = (Watch::new(whole, runner.arguments.timeout), AtomicUsize::new(0));
        let round = |elapsed| {
            watch.stop_those_due();
            if console.shows_progress() {
                watch.line.show_points(elapsed, done.load(Relaxed), plans.len());
            }
        };
        let point = |plan| {
            let outcome = runner.point(plan, &watch);
            done.fetch_add(1, Relaxed);
            outcome
        };
        // Points differ in length by any factor, so no thread may keep a batch of them to itself.
        watch.line.every(ROUND, round, || pool.install(|| plans.par_iter().with_max_len(1).map(point).collect()))
    });
    Ok(outcomes)
}
