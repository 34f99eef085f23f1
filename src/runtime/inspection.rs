//! What a scheduler may look at, to keep a memory model or to tell one state of a run from another.

use super::process::State;
use super::{ProcessId, Runtime};
use std::hash::{Hash, Hasher};

impl Runtime<'_> {
    /// Its `%MYID`.
    pub fn number_of(&self, id: ProcessId) -> u64 {
        self.processes[id.0].number
    }

    /// The processes that wait for nothing but time.
    pub fn active_processes(&self) -> Vec<ProcessId> {
        self.processes
            .iter()
            .filter(|(_, process)| process.state == State::Active)
            .map(|(id, _)| ProcessId(id))
            .collect()
    }

    /// Zeroes the frames of processes that have gone, which would tell equal states apart.
    pub fn wipe_free_frames(&self) {
        self.allocator.wipe();
    }

    /// Hashes the WRITE and the GOTO that a process has under way.
    pub fn hash_unfinished(&mut self, id: ProcessId, state: &mut impl Hasher) {
        let extra = self.processes[id.0].extra();
        (&extra.unwritten, extra.escape.0).hash(state);
    }

    /// Hashes what decides the next child's processor.
    pub fn hash_placement(&self, state: &mut impl Hasher) {
        self.placement.used().hash(state);
        self.processes.iter().map(|(_, process)| process.processor).collect::<Vec<_>>().hash(state);
    }
}
