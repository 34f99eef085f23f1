//! Watching a run from another thread, and stopping it.

use super::request::Allowance;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How far a modelled run has got, as of a moment ago.
#[derive(Default)]
pub struct Progress {
    pub time: AtomicU64,
    pub processes: AtomicU64,
    pub messages: AtomicU64,
}

#[derive(Default)]
pub struct Interrupt {
    pub progress: Progress,
    is_raised: AtomicBool,
    allowances: Mutex<Vec<Arc<Allowance>>>,
}

impl Interrupt {
    /// Takes away all fuel, so that every running process yields and its scheduler notices. A scheduler
    /// may be handing out fuel just then, so call this again until the run ends.
    pub fn raise(&self) {
        self.is_raised.store(true, Relaxed);
        self.allowances.lock().iter().for_each(|allowance| allowance.fuel.store(0, Relaxed));
    }

    /// Lets a run go on that has been stopped.
    pub fn lower(&self) {
        self.is_raised.store(false, Relaxed);
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Relaxed)
    }

    /// A new allowance, for one thread.
    pub fn allowance(&self) -> Arc<Allowance> {
        self.allowances.lock().push_mut(Arc::default()).clone()
    }
}
