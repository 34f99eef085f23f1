//! What WRITE shows and TRACE watches.

use super::identity::Call;
use crate::ir::{TypeId, Word};
use crate::isa::Reg;

/// A variable, a part of one, or a value.
#[derive(Clone)]
pub struct Object {
    /// With the values of its subscripts.
    pub name: String,
    pub ty: TypeId,
    pub location: Location,
    /// The call that it lasts as long as, or whose register it is in.
    pub owner: Option<Call>,
    /// Whether the main program knows it by this name from the start.
    pub is_global: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Memory(Word),
    Register(Reg),
    Value(Word),
}

impl Object {
    pub fn value(name: String, ty: TypeId, value: Word) -> Object {
        Object { name, ty, location: Location::Value(value), owner: None, is_global: false }
    }

    /// What lies so many words into it.
    pub fn part(&self, name: String, ty: TypeId, offset: u64) -> Object {
        let Location::Memory(address) = self.location else { unreachable!("only a scalar is not in memory") };
        Object { name, ty, location: Location::Memory(address + offset as Word), ..*self }
    }
}
