//! How a run ended, as plain data.

use super::files::FileFault;

use crate::ir::{Atomic, Word};
use crate::isa::{Failure, Position, Reach};
use crate::source::Span;

#[derive(Debug)]
pub enum Ending {
    Finished,
    Failed(Fault, Box<Whereabouts>),
    /// Every process that is left, none of which can ever move.
    Deadlock(Vec<Whereabouts>),
    /// Every process that was left when the run was cut short.
    Stopped(Stop, Vec<Whereabouts>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    TimeLimit(u64),
    Interrupt,
}

/// A run-time error.
#[derive(Debug)]
pub enum Fault {
    /// With the operands of the instruction that failed.
    Instruction(Failure, [Word; 4]),
    Remote {
        home: u32,
        reach: Reach,
        is_write: bool,
    },
    RemoteReceive {
        home: u32,
    },
    LockOnMulticomputer,
    AtomicOnMulticomputer(Atomic),
    /// The GOTO at this place would leave its process.
    Goto(Span),
    NoSuchProcessor {
        wanted: Word,
        processors: u32,
    },
    TooManyProcesses,
    StackLimit,
    OutOfMemory(Hoard),
    File(FileFault),
}

/// What there was no more room for.
#[derive(Clone, Copy, Debug)]
pub enum Hoard {
    Caches,
    Globals,
    Frames,
    Heap,
    Messages,
    Processes,
    Files,
}

/// Where a process stands.
#[derive(Debug)]
pub struct Whereabouts {
    /// Its `%MYID`.
    pub number: u64,
    pub processor: u32,
    pub span: Span,
    pub waits_for: Option<Wait>,
    /// Its innermost calls, the innermost first, and how many there are in all.
    pub calls: Vec<Position>,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Channel,
    /// With the number of the process that took the lock.
    Lock(u64),
    Forall,
    /// With how many FORK children it has that are still alive.
    Join(u32),
    /// It has reached its end, and has FORK children that have not.
    Children,
    /// It goes round a loop that nothing can end.
    Spin,
}
