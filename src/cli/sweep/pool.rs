//! Runs the points on all cores, shows how far they have got, and stops those that must stop.

use super::point::{Outcome, Runner};
use crate::cli::progress::ProgressLine;
use crate::cli::{Done, Failure, watchdog};
use crate::limits;
use crate::runtime::request::Interrupt;
use crate::sweep::grid::Plan;
use parking_lot::Mutex;
use rayon::prelude::*;
use slab::Slab;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often the runs are looked at.
const ROUND: Duration = Duration::from_millis(10);

pub struct Watch<'a> {
    /// Raised by Ctrl-C.
    whole: &'a Interrupt,
    /// Each with the time of its start.
    runs: Mutex<Slab<(Arc<Interrupt>, Instant)>>,
    line: ProgressLine,
}

impl Watch<'_> {
    pub fn is_cancelled(&self) -> bool {
        self.whole.is_raised()
    }

    pub fn during<T>(&self, run: impl FnOnce(&Interrupt) -> T) -> T {
        let interrupt = Arc::<Interrupt>::default();
        let key = self.runs.lock().insert((interrupt.clone(), Instant::now()));
        let result = run(&interrupt);
        self.runs.lock().remove(key);
        result
    }

    /// For a job that may ask the user.
    pub fn without_progress<T>(&self, job: impl FnOnce() -> T) -> T {
        self.line.without(job)
    }

    fn stop_those_due(&self, timeout: Option<Duration>) {
        for (_, (interrupt, start)) in &*self.runs.lock() {
            if self.is_cancelled() || timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                interrupt.raise();
            }
        }
    }
}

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
        let (watch, done) =
            (Watch { whole, runs: Mutex::default(), line: ProgressLine::default() }, AtomicUsize::new(0));
        let round = |elapsed| {
            watch.stop_those_due(runner.arguments.timeout);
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
