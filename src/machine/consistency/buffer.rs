//! A process's store buffer, and the order in which its writes may leave.

use super::Consistency;
use crate::ir::Word;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Hash)]
pub struct Write {
    pub address: Word,
    pub value: Word,
    pub span: Span,
    /// Whether it waits for all earlier writes.
    pub is_release: bool,
    /// Whether a WriteFence follows it.
    pub is_fenced: bool,
}

/// The oldest write is first.
#[derive(Default, Hash)]
pub struct Buffer(pub Vec<Write>);

impl Buffer {
    /// The positions of the writes that may reach memory next.
    pub fn free_to_leave(&self, model: Consistency) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(move |&position| {
            let write = self.0[position];
            let may_pass = |earlier: &Write| {
                model.reorders_writes() && !write.is_release && !earlier.is_fenced && earlier.address != write.address
            };
            self.0[..position].iter().all(may_pass)
        })
    }

    pub fn remove(&mut self, position: usize) -> Write {
        let write = self.0.remove(position);
        if let Some(before) = position.checked_sub(1) {
            self.0[before].is_fenced |= write.is_fenced;
        }
        write
    }

    pub fn remove_all(&mut self, is_void: impl Fn(Word) -> bool) {
        while let Some(position) = self.0.iter().position(|write| is_void(write.address)) {
            self.remove(position);
        }
    }

    pub fn fence(&mut self) {
        if let Some(write) = self.0.last_mut() {
            write.is_fenced = true;
        }
    }

    /// What the process itself reads from a word that it has a write to.
    pub fn latest(&self, address: Word) -> Option<Word> {
        self.0.iter().rfind(|write| write.address == address).map(|write| write.value)
    }

    /// How many writes there are up to the last for which `test` holds.
    pub fn through(&self, test: impl Fn(&Write) -> bool) -> usize {
        self.0.iter().rposition(test).map_or(0, |position| position + 1)
    }
}
