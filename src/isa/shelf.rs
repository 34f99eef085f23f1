//! Words through which the main process and the runtime deal in bulk, so that most NEWs, DISPOSEs and characters
//! of text need no request. They lie among the global variables, where no subscript or pointer can reach.

use crate::ir::Word;

/// A count at an address, followed by so many items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shelf(pub Word);

impl Shelf {
    pub const CAPACITY: Word = 256;
    pub const WORDS: u64 = 1 + Shelf::CAPACITY as u64;
}

#[derive(Clone, Debug, Default)]
pub struct Shelves {
    /// Free objects of each size in words, as the pointers that NEW will give for them.
    pub objects: Vec<(Word, Shelf)>,
    /// What comes next in the current line of input, with the first character on top.
    pub input: Option<Shelf>,
    /// Characters that have been written, each by a WRITE of its own, and that the runtime has yet to see.
    pub output: Option<Shelf>,
}
