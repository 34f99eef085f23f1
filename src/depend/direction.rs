//! Direction vectors and distance vectors.

use super::affine::Number;
use super::region::MOST_LOOPS_DEEP;
use crate::ir::Word;
use smallvec::SmallVec;
use std::cmp::Ordering;

/// How the source's iteration of one loop may lie against the sink's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Direction {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Direction {
    pub const LESS: Direction = Direction { less: true, equal: false, greater: false };
    pub const EQUAL: Direction = Direction { less: false, equal: true, greater: false };
    pub const GREATER: Direction = Direction { less: false, equal: false, greater: true };
    pub const ANY: Direction = Direction { less: true, equal: true, greater: true };

    pub fn of_distance(distance: Number) -> Direction {
        match distance.cmp(&0) {
            Ordering::Greater => Direction::LESS,
            Ordering::Equal => Direction::EQUAL,
            Ordering::Less => Direction::GREATER,
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Direction::LESS => '<',
            Direction::EQUAL => '=',
            Direction::GREATER => '>',
            _ => '*',
        }
    }
}

/// One for each loop around both accesses.
pub type Directions = SmallVec<[Direction; MOST_LOOPS_DEEP]>;
/// The sink's iteration less the source's, where that is always the same.
pub type Distances = SmallVec<[Option<Word>; 3]>;
