//! How far each process has got, in terms that are the same in every replay.

use super::identity::{Call, Pid};
use super::trace::Hit;

/// Where STEP and BACK are to stop: when a process has begun so many source lines.
#[derive(Clone, Copy)]
pub struct Goal {
    pub process: Pid,
    pub lines: u64,
}

/// Exactly where a process has stopped the run.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot {
    pub process: Pid,
    pub instructions: u64,
    pub stage: Stage,
}

/// What has been done about an instruction that has yet to run.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Reached,
    /// Its work has been added to the process's.
    Charged,
    /// The run has stopped for it, and must not do so again.
    Reported,
}

/// A change to a traced variable. It is reported when it is complete: at the next instruction at this depth of calls.
pub struct Change {
    pub hit: Hit,
    pub depth: usize,
}

/// What is kept of a process from its first instruction to its last.
#[derive(Default)]
pub struct Progress {
    pub process: Pid,
    pub creator: Option<Call>,
    /// The serial of each call in progress, apart from the outermost.
    calls: Vec<u64>,
    calls_made: u64,
    pub instructions: u64,
    /// That of the next instruction, if it has been held back.
    pub held: Option<Stage>,
    /// The source lines that it has begun.
    pub lines: u64,
    /// Whether it stands at the very start of the last of those.
    pub is_at_line: bool,
    pub is_at_end: bool,
    pub changes: Vec<Change>,
    /// The leg of the run in which it last looked for changes that were under way.
    pub leg: u64,
}

impl Progress {
    pub fn new(process: Pid, creator: Option<Call>) -> Progress {
        Progress { process, creator, ..Progress::default() }
    }

    pub fn depth(&self) -> usize {
        self.calls.len()
    }

    pub fn call_at(&self, depth: usize) -> Option<Call> {
        let serial = if depth == 0 { 0 } else { *self.calls.get(depth - 1)? };
        Some(Call { process: self.process, depth, serial })
    }

    pub fn innermost_call(&self) -> Call {
        self.call_at(self.depth()).expect("it is in progress")
    }

    pub fn enter_call(&mut self) {
        self.calls_made += 1;
        self.calls.push(self.calls_made);
    }

    pub fn leave_call(&mut self) {
        self.calls.pop();
    }

    pub fn spot(&self, stage: Stage) -> Spot {
        Spot { process: self.process, instructions: self.instructions, stage }
    }
}
