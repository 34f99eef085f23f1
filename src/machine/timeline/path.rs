//! The critical path: the chain of work and messages that the end of the run has waited for.
//!
//! Each process carries the path that has led to where it is, which is as long as the time so far. One that has
//! waited for a value, a child or a lock drops its own, and takes over that of the process which ends the wait. Paths
//! share their beginnings, so they form a tree, in which dead branches are cut and unbranched stretches are summed up
//! from time to time.

use super::debts::Cost;
use super::{LineId, Times};
use crate::machine::Time;
use crate::machine::topology::Node;
use crate::source::Span;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A segment with more costs than this is not searched for one to add to.
const SEARCHED_COSTS: usize = 16;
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
pub struct SegmentId(u32);

/// A stretch of a path, with all that comes before it.
#[derive(Default)]
pub struct Segment {
    pub before: Option<SegmentId>,
    costs: SmallVec<[Cost; 3]>,
    visits: SmallVec<[Visit; 1]>,
    is_sampled: bool,
}

impl Segment {
    pub fn after(before: SegmentId) -> Segment {
        Segment { before: Some(before), ..Segment::default() }
    }

    #[inline]
    pub fn add(&mut self, cost: Cost) {
        let key = |cost: &Cost| (cost.line, cost.state);
        if let Some(same) = self.costs.iter_mut().take(SEARCHED_COSTS).find(|it| key(it) == key(&cost)) {
            return same.time += cost.time;
        }
        // A search of them all would be slow in a long program, so they are summed up only when there is no room.
        if self.costs.len() > SEARCHED_COSTS && self.costs.len() == self.costs.capacity() {
            self.costs.sort_unstable_by_key(key);
            self.costs.dedup_by(|later, first| (key(later) == key(first)).then(|| first.time += later.time).is_some());
            self.costs.reserve(self.costs.len());
        }
        self.costs.push(cost);
    }

    fn append(&mut self, next: Segment) {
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

/// Each segment comes after the one before it.
#[derive(Default)]
pub struct Paths {
    segments: Vec<Segment>,
    /// The number of segments at which to tidy them.
    limit: usize,
}

impl Paths {
    /// Ends a process's segment, so that others can go on from there too.
    pub fn close(&mut self, segment: &mut Segment, visit: Visit) -> SegmentId {
        let id = SegmentId(self.segments.len() as u32);
        segment.visits.push(visit);
        self.segments.push(std::mem::replace(segment, Segment::after(id)));
        id
    }

    pub fn is_crowded(&self) -> bool {
        self.segments.len() > self.limit
    }

    /// Keeps only what leads to these ends, and renumbers them. `effort` is the number of steps that it took to find
    /// them: the next tidying waits for as many new segments, so that each costs a constant time.
    pub fn tidy(&mut self, mut ends: Vec<&mut SegmentId>, effort: usize) {
        // How many go on from each segment. An end counts double, so that nothing is appended to it.
        let mut followers = vec![0u8; self.segments.len()];
        ends.iter().for_each(|end| followers[end.0 as usize] = 2);
        for (index, segment) in self.segments.iter().enumerate().rev() {
            if let Some(SegmentId(before)) = segment.before.filter(|_| followers[index] > 0) {
                followers[before as usize] = followers[before as usize].saturating_add(1);
            }
        }
        let mut new_ids = vec![SegmentId(0); self.segments.len()];
        let old = std::mem::replace(&mut self.segments, Vec::with_capacity(self.limit));
        for (index, segment) in old.into_iter().enumerate().filter(|&(index, _)| followers[index] > 0) {
            match segment.before.map(|before| before.0 as usize) {
                Some(before) if followers[before] == 1 => {
                    new_ids[index] = new_ids[before];
                    self.segments[new_ids[index].0 as usize].append(segment);
                }
                before => {
                    new_ids[index] = SegmentId(self.segments.len() as u32);
                    self.segments.push(Segment { before: before.map(|before| new_ids[before]), ..segment });
                }
            }
        }
        ends.iter_mut().for_each(|end| **end = new_ids[end.0 as usize]);
        self.limit = 2 * self.segments.len() + effort + 256;
    }

    pub fn finish(mut self, mut end: SegmentId, span_of: impl Fn(LineId) -> Span) -> CriticalPath {
        self.tidy(vec![&mut end], 0);
        let Segment { costs, visits, is_sampled, .. } = self.segments.swap_remove(0);
        let mut lines = BTreeMap::<Span, Times>::new();
        for Cost { line, state, time } in costs {
            lines.entry(span_of(line)).or_default().add(state, time);
        }
        CriticalPath { lines: lines.into_iter().collect(), visits: visits.into_vec(), is_sampled }
    }
}
