//! Where a load or a store goes, and what else bears on it.

use super::{Operand, Reg};
use crate::ir::Word;

/// `offset(base, index)`: the sum of the three, in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub offset: Word,
}

impl Address {
    pub fn plus(self, words: Word) -> Address {
        Address { offset: self.offset.wrapping_add(words), ..self }
    }

    pub fn registers(self) -> impl Iterator<Item = Reg> {
        self.base.into_iter().chain(self.index)
    }

    /// How far it lies beyond another that has the same registers.
    pub fn distance_from(self, other: Address) -> Option<Word> {
        self.registers().eq(other.registers()).then(|| self.offset.wrapping_sub(other.offset))
    }

    /// With a value in the place of each register.
    pub fn substituted(self, value: impl FnMut(Reg) -> Operand) -> Address {
        let add = |sum: Address, part: Operand| match part {
            Operand::Reg(reg) => Address { base: sum.index, index: Some(reg), ..sum },
            Operand::Int(words) | Operand::Real(words) => sum.plus(words),
        };
        self.registers().map(value).fold(Operand::Int(self.offset).into(), add)
    }
}

impl From<Operand> for Address {
    fn from(operand: Operand) -> Address {
        match operand {
            Operand::Reg(base) => Address { base: Some(base), ..Address::default() },
            Operand::Int(offset) | Operand::Real(offset) => Address { offset, ..Address::default() },
        }
    }
}

/// How other processes bear on a load or a store. By default they do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub order: Order,
    pub reach: Reach,
    pub regions: Regions,
}

impl Access {
    /// Whether no other process bears on it.
    pub fn is_plain(self) -> bool {
        self.order == Order::Private && self.reach == Reach::Local
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Nothing that runs beside it conflicts with it.
    #[default]
    Private,
    /// It must take effect in its turn in model time: past the horizon, it becomes a request.
    Timed,
    /// Another thread may be writing, so a load must really be done, and done once.
    Atomic,
}

/// Whether the word may be on another processor, in which case the access becomes a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Local,
    /// A remote access is an error.
    Variable,
    /// Through a VAR parameter: a remote read is an error, and a remote write is a message.
    Argument,
}

/// A set of parts of memory. Two accesses whose sets do not overlap never touch the same word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Regions(u64);

impl Regions {
    pub const NONE: Regions = Regions(0);
    pub const ALL: Regions = Regions(u64::MAX);
    /// The words before the heap's objects, which tell a live one from a dead one.
    pub const HEADERS: Regions = Regions(1);
    /// All that a program can write by itself.
    pub const DATA: Regions = Regions(!Regions::HEADERS.0);
    /// The variables that hold files, channels or locks, which the runtime writes too.
    pub const RUNTIME: Regions = Regions(2);
    pub const HEAP: Regions = Regions(4);

    /// There are only so many, so some variables share one.
    pub fn of_variable(number: usize) -> Regions {
        Regions(8 << (number % 61))
    }

    pub fn overlaps(self, other: Regions) -> bool {
        self.0 & other.0 != 0
    }
}

impl Default for Regions {
    fn default() -> Regions {
        Regions::DATA
    }
}

impl std::ops::BitOr for Regions {
    type Output = Regions;

    fn bitor(self, other: Regions) -> Regions {
        Regions(self.0 | other.0)
    }
}
