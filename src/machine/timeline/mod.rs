//! The record of a run: what each processor and each process has done, and when.
//!
//! Nothing here grows with the length of a run, apart from the [`Details`], which have a limit. Times are summed
//! into [`Grid`]s that get coarser as the run goes on, and the critical path is carried forward with the messages.
//!
//! A process runs ahead of the clock, so its work is known before its time. The `meter` turns that work into `debts`,
//! line by line. Its processor later tells how it has shared out its time, and the `books` pay the debts with that.

mod account;
mod books;
mod channels;
mod debts;
mod details;
mod grid;
mod groups;
mod hooks;
mod meter;
mod path;
mod recorder;
mod state;

pub use channels::{ChannelName, Channels, Singles, Variable};
pub use details::{Details, Interval, Life, Moment, Transfer};
pub use grid::Grid;
pub use groups::Group;
pub(super) use meter::Charge;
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
pub struct Recording {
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
    /// Their busy time, as [`Recording::profile`] has it.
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
    pub groups: Vec<Group>,
    /// The busiest first.
    pub links: Vec<LinkTraffic>,
    pub details: Details,
}

impl Timeline {
    pub fn of_all_processors(&self) -> Times {
        self.utilisation.processors.values().sum()
    }

    pub fn of_all_processes(&self) -> Times {
        self.lines.iter().map(|(_, times)| times).sum()
    }
}

/// A line of the source, by the number in its cues.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct LineId(u32);

impl LineId {
    /// Where the main program is until its first cue.
    const HEADING: LineId = LineId(0);

    fn index(self) -> usize {
        self.0 as usize
    }
}
