//! The user's choices among the transformations.

use super::Transform;
use crate::ir::Schedule;
use enumflags2::BitFlags;

/// What the user asks for: `--enable`, `--disable` and `--fast-math`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choices {
    pub enabled: BitFlags<Transform>,
    pub disabled: BitFlags<Transform>,
    /// Whether reals may be added in another order.
    pub fast_math: bool,
    /// Whether a loop may read elements that it would not have come to as written.
    pub may_read_ahead: bool,
    /// Whether loops become processes on the modelled machine, and their schedule if they have no hint.
    pub auto_parallel: bool,
    pub schedule: Option<Schedule>,
    /// How many threads a native run will have.
    pub threads: usize,
}

impl Default for Choices {
    fn default() -> Choices {
        Choices::NONE
    }
}

impl Choices {
    pub const NONE: Choices = Choices {
        enabled: BitFlags::EMPTY,
        disabled: BitFlags::EMPTY,
        fast_math: false,
        may_read_ahead: true,
        auto_parallel: false,
        schedule: None,
        threads: 1,
    };

    pub fn new(enabled: &[Transform], disabled: &[Transform]) -> Choices {
        let set = |transforms: &[Transform]| transforms.iter().copied().collect();
        Choices { enabled: set(enabled), disabled: set(disabled), ..Choices::NONE }
    }

    /// The same, with a transformation forbidden unless it has been asked for.
    pub fn without(self, transform: Transform) -> Choices {
        Choices { disabled: self.disabled | (!self.enabled & transform), ..self }
    }

    pub fn with_fast_math(self, fast_math: bool) -> Choices {
        Choices { fast_math, ..self }
    }

    /// Whether a transformation is to be applied wherever it is legal, even where it does not pay.
    pub(super) fn enables(self, transform: Transform) -> bool {
        self.enabled.contains(transform)
    }

    pub fn enables_any(self) -> bool {
        !self.enabled.is_empty()
    }

    /// Whether any of those that make a loop parallel is.
    pub fn enables_parallel(self) -> bool {
        Transform::PARALLEL.iter().any(|&it| self.enables(it))
    }

    pub(super) fn disables(self, transform: Transform) -> bool {
        self.disabled.contains(transform)
    }
}
