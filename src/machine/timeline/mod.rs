//! The record of a run: what each processor and each process has done, and when.
//!
//! Nothing here grows with the length of a run, apart from the [`Details`], which have a limit. Times are summed
//! into [`Grid`]s that get coarser as the run goes on, and the critical path is carried forward with the messages.

mod books;
mod channels;
mod debts;
mod details;
mod grid;
mod hooks;
mod path;
mod recorder;
mod state;

pub use channels::{Channel, ChannelName, Channels};
pub use details::{Details, Life, Spell, Transfer};
pub use grid::Grid;
pub use path::{CriticalPath, Visit};
pub(super) use recorder::Recorder;
pub use state::{State, Times};

use super::Time;
use super::network::LinkTraffic;
use super::topology::Node;
use crate::source::Span;
use std::collections::BTreeMap;
use std::ops::Range;
use strum::EnumCount;

/// Time by [`State`].
pub type StateGrid = Grid<{ State::COUNT }>;

/// What to record. The figures by line need an executable with [`cues`](crate::isa::cues).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    pub profile: Profile,
    /// The room for [`Details`].
    pub details: usize,
}

/// The layout of the text chart. What is left out is chosen to fit a screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// The first and the last.
    pub processors: Option<(Node, Node)>,
    pub step: Option<Time>,
}

/// How the processors have spent their time so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Utilisation {
    pub until: Time,
    /// Those that have been used. The rest of their time is idle.
    pub processors: BTreeMap<Node, Times>,
    /// Their busy time, as [`Wishes::profile`] has it.
    pub profile: Grid<1>,
}

impl Utilisation {
    /// Those of these processors that have been used.
    pub fn within(&self, numbers: Range<u64>) -> impl Iterator<Item = (&Node, &Times)> {
        let [start, end] = [numbers.start, numbers.end].map(|number| Node::try_from(number).unwrap_or(Node::MAX));
        self.processors.range(start..end)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub utilisation: Utilisation,
    /// With a row for each number, or each group of numbers.
    pub processors: StateGrid,
    pub processes: StateGrid,
    /// The time of all processes at each line, which is given by some place in it.
    pub lines: Vec<(Span, Times)>,
    pub critical_path: CriticalPath,
    pub channels: Channels,
    /// The main program's first, and each after its parent.
    pub broods: Vec<Brood>,
    /// The busiest first.
    pub links: Vec<LinkTraffic>,
    pub details: Details,
}

/// The processes that one line has created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Brood {
    pub span: Span,
    /// The brood of the first one's parent.
    pub parent: Option<usize>,
    pub count: u64,
    /// The most ancestors that any has.
    pub depth: u32,
    pub times: Times,
    /// The least and the most work that any has done.
    pub work: (Time, Time),
}

/// A line of the source, by the number in its cues. 0 is the program's heading.
type Place = u32;
