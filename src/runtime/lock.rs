//! LOCK and UNLOCK.
//!
//! A lock's word is 0 while it is open, and else one more than the number of the process that took it.

use super::happening::Happening;
use super::process::State;
use super::{ProcessId, Runtime, Served};
use crate::ir::Word;
use std::collections::VecDeque;

impl Runtime<'_> {
    /// The number of the process that took a lock, unless it is open.
    pub fn holder(&self, lock: Word) -> Option<u64> {
        (self.memory.load(lock) as u64).checked_sub(1)
    }

    pub(super) fn lock(&mut self, id: ProcessId, lock: Word) -> Served {
        if self.holder(lock).is_none() {
            self.take_lock(id, lock);
            return Served::Reply(0);
        }
        self.locks.entry(lock).or_default().push_back(id);
        self.processes[id.0].state = State::Locking { lock };
        // In a baseline, waiting is no work.
        if self.folding.is_some() { Served::Blocked } else { Served::Spinning }
    }

    /// Hands the lock to the process that has waited longest.
    pub(super) fn unlock(&mut self, id: ProcessId, lock: Word) {
        self.tell(|| Happening::Unlocked { process: id, lock });
        if let Some(next) = self.locks.get_mut(&lock).and_then(VecDeque::pop_front) {
            self.take_lock(next, lock);
            self.wake(next, 0);
        } else {
            self.memory.store(lock, 0);
            if !self.locks.is_empty() {
                self.locks.remove(&lock);
            }
        }
    }

    fn take_lock(&mut self, id: ProcessId, lock: Word) {
        self.memory.store(lock, self.number_of(id) as Word + 1);
        self.tell(|| Happening::Locked { process: id, lock });
    }
}
