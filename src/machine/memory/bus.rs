//! The bus of a shared-memory machine. It carries one transaction at a time, first come first served.

use crate::isa::cache::Cache;
use crate::machine::Time;
use crate::machine::coherence::Outcome;
use crate::machine::coherence::protocol::{BC, BR};
use crate::machine::topology::Node;

#[derive(Default)]
pub struct Bus {
    free_at: Time,
    last_user: Node,
    pub busy: Time,
    pub waited: Time,
}

/// The cycles for which an access's own signals hold the bus, and those for all that it leads to. A transaction
/// takes one for its address and one for each word, but no more than the miss that it is a part of.
pub fn cycles(outcome: &Outcome, last: &Cache) -> [u64; 2] {
    let transaction = |words: u64| (1 + words).min(last.miss);
    let has_word = outcome.signals.has(BC) || outcome.is_written_through;
    // A block that a cache supplies goes to memory in the same transaction.
    let has_block = outcome.signals.has(BR) || outcome.written_back.is_some();
    let own = match outcome.signals.is_empty() {
        true => 0,
        false => transaction(u64::from(has_block) * last.words() + u64::from(has_word)),
    };
    [own, own + if let Some((_, Some(_))) = outcome.evicted { transaction(last.words()) } else { 0 }]
}

impl Bus {
    /// Holds the bus for a processor that asks `now`, and will be ready after `lead`. Gives how much longer it
    /// has to wait, and whether that is for another processor.
    pub fn take(&mut self, processor: Node, now: Time, lead: Time, duration: Time) -> (Time, bool) {
        let wait = self.free_at.saturating_sub(now + lead);
        let is_contended = std::mem::replace(&mut self.last_user, processor) != processor;
        self.free_at = self.free_at.max(now) + duration;
        self.busy += duration;
        self.waited = self.waited.saturating_add(wait);
        (wait, is_contended)
    }
}
