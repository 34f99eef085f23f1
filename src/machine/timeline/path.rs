//! The critical path: the chain of work and messages that the end of the run has waited for.
//!
//! Each process carries the path that has led to where it is, which is as long as the time so far. One that has
//! waited for a value or a child drops its own, and takes over the sender's. Paths share their beginnings, so they
//! form a tree, in which dead branches are cut and unbranched stretches are summed up from time to time.

use super::debts::Debt;
use super::{Place, Times};
use crate::machine::Time;
use crate::machine::topology::Node;
use crate::source::Span;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::mem::take;

/// A path with more visits than this is thinned out.
const MOST_VISITS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CriticalPath {
    /// What it is made of, by line. On it, `Starting`, `Receiving` and `Joining` are messages on their way.
    pub lines: Vec<(Span, Times)>,
    /// In order of time. Of a long path, only a sample.
    pub visits: Vec<Visit>,
    pub is_sampled: bool,
}

/// A time for which the path stays with one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    pub process: u64,
    pub processor: Node,
    pub from: Time,
    pub to: Time,
}

#[derive(Clone, Copy)]
pub struct LegId(u32);

/// A stretch of a path, with all that comes before it.
#[derive(Default)]
pub struct Leg {
    pub before: Option<LegId>,
    costs: SmallVec<[Debt; 3]>,
    visits: SmallVec<[Visit; 1]>,
    is_sampled: bool,
}

impl Leg {
    pub fn after(before: LegId) -> Leg {
        Leg { before: Some(before), ..Leg::default() }
    }

    #[inline]
    pub fn add(&mut self, cost: Debt) {
        let key = |cost: &Debt| (cost.place, cost.state);
        if let Some(same) = self.costs.iter_mut().take(16).find(|it| key(it) == key(&cost)) {
            return same.time += cost.time;
        }
        // A search of them all would be slow in a long program, so they are summed up only when there is no room.
        if self.costs.len() > 16 && self.costs.len() == self.costs.capacity() {
            self.costs.sort_unstable_by_key(key);
            self.costs.dedup_by(|later, first| (key(later) == key(first)).then(|| first.time += later.time).is_some());
            self.costs.reserve(self.costs.len());
        }
        self.costs.push(cost);
    }

    fn append(&mut self, next: Leg) {
        next.costs.into_iter().for_each(|cost| self.add(cost));
        self.is_sampled |= next.is_sampled;
        for visit in next.visits {
            match self.visits.last_mut() {
                Some(last) if (last.process, last.to) == (visit.process, visit.from) => last.to = visit.to,
                _ => self.visits.push(visit),
            }
        }
        if self.visits.len() > MOST_VISITS {
            let step = self.visits[self.visits.len() - 1].to / (MOST_VISITS as Time / 2) + 1;
            self.visits.dedup_by_key(|visit| visit.to / step);
            self.is_sampled = true;
        }
    }
}

/// Each leg comes after the one before it.
#[derive(Default)]
pub struct Paths {
    legs: Vec<Leg>,
    /// The number of legs at which to tidy them.
    limit: usize,
}

impl Paths {
    /// Ends a process's leg, so that others can go on from there too.
    pub fn close(&mut self, leg: &mut Leg, visit: Visit) -> LegId {
        let id = LegId(self.legs.len() as u32);
        leg.visits.push(visit);
        self.legs.push(std::mem::replace(leg, Leg::after(id)));
        id
    }

    pub fn is_crowded(&self) -> bool {
        self.legs.len() > self.limit
    }

    /// Keeps what leads to these ends, which get new names. Finding them has taken so many steps.
    pub fn tidy(&mut self, mut ends: Vec<&mut LegId>, effort: usize) {
        // How many go on from each leg. An end counts double, so that nothing is appended to it.
        let mut followers = vec![0u8; self.legs.len()];
        ends.iter().for_each(|end| followers[end.0 as usize] = 2);
        for (index, leg) in self.legs.iter().enumerate().rev() {
            if let Some(LegId(before)) = leg.before.filter(|_| followers[index] > 0) {
                followers[before as usize] = followers[before as usize].saturating_add(1);
            }
        }
        let mut names = vec![LegId(0); self.legs.len()];
        let old = std::mem::replace(&mut self.legs, Vec::with_capacity(self.limit));
        for (index, leg) in old.into_iter().enumerate().filter(|&(index, _)| followers[index] > 0) {
            match leg.before.map(|before| before.0 as usize) {
                Some(before) if followers[before] == 1 => {
                    names[index] = names[before];
                    self.legs[names[index].0 as usize].append(leg);
                }
                before => {
                    names[index] = LegId(self.legs.len() as u32);
                    self.legs.push(Leg { before: before.map(|before| names[before]), ..leg });
                }
            }
        }
        ends.iter_mut().for_each(|end| **end = names[end.0 as usize]);
        self.limit = 2 * self.legs.len() + effort + 256;
    }

    pub fn finish(mut self, mut end: LegId, span_of: impl Fn(Place) -> Span) -> CriticalPath {
        self.tidy(vec![&mut end], 0);
        let (Leg { costs, visits, is_sampled, .. }, mut lines) = (take(&mut self.legs[0]), BTreeMap::new());
        for Debt { place, state, time } in costs {
            Times::add(lines.entry(span_of(place)).or_default(), state, time);
        }
        CriticalPath { lines: lines.into_iter().collect(), visits: visits.into_vec(), is_sampled }
    }
}
