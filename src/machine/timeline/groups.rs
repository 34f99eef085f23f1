//! The processes, grouped by the line that has created them.

use super::account::Account;
use super::{LineId, Times};
use crate::machine::Time;
use crate::source::Span;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// The processes that one line has created.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub span: Span,
    /// The group of the first one's parent.
    pub parent: Option<usize>,
    pub count: u64,
    /// The most ancestors that any has.
    pub depth: u32,
    pub times: Times,
    pub least_work: Time,
    pub most_work: Time,
}

/// No line has created the main program.
#[derive(Default)]
pub struct Groups(IndexMap<Option<LineId>, Group, FxBuildHasher>);

impl Groups {
    /// The number of the group of a new child of `parent`, whose line is at `span`.
    pub fn number(&mut self, parent: Option<&Account>, span: Span) -> usize {
        let entry = self.0.entry(parent.map(|parent| parent.line));
        let (number, parent) = (entry.index(), parent.map(|parent| parent.group));
        entry.or_insert_with(|| Group { span, parent, least_work: Time::MAX, ..Group::default() });
        number
    }

    /// Counts a process, once all its time has been entered.
    pub fn add(&mut self, account: &Account) {
        let (group, work) = (&mut self.0[account.group], account.times.work());
        group.count += 1;
        group.depth = group.depth.max(account.depth);
        group.times += account.times;
        group.least_work = group.least_work.min(work);
        group.most_work = group.most_work.max(work);
    }

    pub fn finish(self) -> Vec<Group> {
        self.0.into_values().collect()
    }
}
