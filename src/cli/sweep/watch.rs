//! Keeps an eye on the runs of a sweep, and stops those that must stop.

use crate::cli::progress::ProgressLine;
use crate::cli::watchdog::Cause;
use crate::runtime::interrupt::Interrupt;
use parking_lot::Mutex;
use slab::Slab;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Watch<'a> {
    /// Raised by Ctrl-C.
    whole: &'a Interrupt,
    /// For each run.
    timeout: Option<Duration>,
    /// Each with the time of its start.
    runs: Mutex<Slab<(Arc<Interrupt>, Instant)>>,
    pub line: ProgressLine,
}

impl<'a> Watch<'a> {
    pub fn new(whole: &'a Interrupt, timeout: Option<Duration>) -> Watch<'a> {
        Watch { whole, timeout, runs: Mutex::default(), line: ProgressLine::default() }
    }

    /// What has stopped a run that was interrupted.
    pub fn cause(&self) -> Cause {
        self.timeout.filter(|_| !self.is_cancelled()).map_or(Cause::CtrlC, Cause::Timeout)
    }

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

    pub fn stop_those_due(&self) {
        for (_, (interrupt, start)) in &*self.runs.lock() {
            if self.is_cancelled() || self.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                interrupt.raise();
            }
        }
    }
}
