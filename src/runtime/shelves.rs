//! The runtime's side of the shelves, which `isa/shelf.rs` describes.

use super::Runtime;
use super::memory::Memory;
use super::outcome::Fault;
use crate::ir::Word;
use crate::isa::{OUTPUT, Shelf};

impl Memory {
    pub fn count(&self, shelf: Shelf) -> Word {
        self.load(shelf.0)
    }

    /// Puts items on a shelf that has room for them, the last on top.
    pub fn shelve(&self, shelf: Shelf, items: impl Iterator<Item = Word>) {
        let top = items.fold(shelf.0 + self.count(shelf), |top, item| {
            self.store(top + 1, item);
            top + 1
        });
        self.store(shelf.0, top - shelf.0);
    }

    /// Takes off all that is above the first `kept`, the lowest first.
    pub fn unshelve(&self, shelf: Shelf, kept: Word) -> impl Iterator<Item = Word> {
        let count = self.count(shelf);
        self.store(shelf.0, kept);
        self.read(shelf.0 + 1 + kept, (count - kept) as u64)
    }
}

impl Runtime<'_> {
    /// Carries out the WRITEs that the main process has put off. It must not be running on meanwhile.
    pub(super) fn write_shelved(&mut self) -> Result<(), Fault> {
        let Some(shelf) = self.executable.shelves.output.filter(|&shelf| self.memory.count(shelf) > 0) else {
            return Ok(());
        };
        let unwritten = &mut self.processes[0].extra().unwritten;
        unwritten.add_characters(OUTPUT, self.memory.unshelve(shelf, 0));
        self.files.write(unwritten)
    }
}
