//! The conditions on which a run stops.

use super::progress::{Goal, Spot};
use super::trace::{Hit, Traces};
use crate::isa::symbols::MarkId;
use cranelift_entity::SecondaryMap;

/// Why a process has stopped the run.
#[derive(Clone, Copy)]
pub enum Reason {
    Breakpoint,
    /// It has come to the goal, or to the spot that was sought.
    Arrival,
    /// It has come to its end before the goal.
    End,
    Trace(Hit),
    CtrlC,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum MarkRole {
    /// It is in the middle of a source line, or in the library.
    #[default]
    None,
    StartOfLine,
    Breakpoint,
}

/// What stops the run.
#[derive(Default)]
pub struct Triggers {
    pub marks: SecondaryMap<MarkId, MarkRole>,
    pub goal: Option<Goal>,
    pub sought: Option<Spot>,
    pub traces: Traces,
    /// Counts the *legs* of the run, from one stop to the next. Traces are set only between them.
    pub leg: u64,
    /// The one that has ended this leg.
    pub fired: Option<(Spot, Reason)>,
}
