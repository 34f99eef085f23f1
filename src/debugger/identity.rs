//! Names for processes and calls, which are the same in every replay.

use crate::runtime::glimpse::Glimpse;
use std::fmt;

/// A process's `%MYID`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Pid(pub u64);

impl Pid {
    pub const MAIN: Pid = Pid(0);

    pub fn of(process: Glimpse) -> Pid {
        Pid(process.number)
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One call of a routine, or at depth 0 the life of a process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    pub process: Pid,
    pub depth: usize,
    /// How many calls its process had made by then.
    pub serial: u64,
}

impl Call {
    pub const MAIN: Call = Call::outermost(Pid::MAIN);

    pub const fn outermost(process: Pid) -> Call {
        Call { process, depth: 0, serial: 0 }
    }
}
