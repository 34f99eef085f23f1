//! Shows the other caches what a processor has put on the bus.

use super::level::{Past, Stamp};
use super::protocol::{BC, BR, BW, Event, INV, State, Table};
use super::{Block, Cause, Hierarchy, Outcome, hierarchy};
use crate::machine::topology::Node;

pub struct Snoop<'s> {
    pub table: &'s Table,
    pub processors: &'s mut [Option<Hierarchy>],
    pub outcome: &'s mut Outcome,
    pub stamp: Stamp,
}

impl Snoop<'_> {
    pub fn all(&mut self, entry: &mut Block, processor: Node, block: u64) {
        let signals = self.outcome.signals;
        // With BR and INV together, INV wins. A read changes no copy in S, so only the first need see it.
        if signals.has(BR) && !signals.has(INV) {
            self.one(entry.holders[0], Event::SeesRead, block, entry.dirtied_by);
        }
        if signals.has(INV) || signals.has(BC) {
            let (before, dirtied_by) = (entry.holders.len(), entry.dirtied_by);
            entry
                .holders
                .retain(|&mut it| it == processor || self.one(it, Event::SeesWrite, block, dirtied_by) != State::I);
            entry.watch.as_mut().expect("it is contended").losers += (before - entry.holders.len()) as u32;
        }
    }

    /// Gives the holder's next state.
    fn one(&mut self, holder: Node, event: Event, block: u64, dirtied_by: Cause) -> State {
        let other = hierarchy(self.processors, holder);
        let (depth, last) = (other.0.len() - 1, other.last());
        let id = last.find(block << last.shift).expect("it holds the block") as usize;
        let state = last.lines[id].state;
        let (next, signals) = self.table.step(event, state, true);
        if state.is_dirty() && self.outcome.signals.has(BR) {
            self.outcome.supplier = Some(holder);
        }
        if signals.has(BW) {
            self.outcome.written_back = Some(dirtied_by);
        }
        if next == State::I {
            let stamp = self.stamp;
            other.for_each_in(depth, block, |level, id| {
                level.drop(id, Past::Invalidated);
                level.lines[id as usize].invalidated_at = stamp;
            });
        } else if next != state || event == Event::SeesWrite {
            last.lines[id].state = next;
            other.revoke(block);
        } else {
            return next;
        }
        self.outcome.reached.push(holder);
        next
    }
}
