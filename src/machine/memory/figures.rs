//! The memory system's statistics.

use super::names::Occupants;
use crate::ir::Word;
use crate::isa::cache::Cache;
use crate::isa::{Executable, Part, SlotId};
use crate::machine::Time;
use crate::machine::coherence::protocol::Protocol;
use crate::machine::coherence::tally::{self, Counts};
use crate::machine::coherence::{Cause, Coherent, Miss, Outcome};
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// So many falsely shared blocks are reported, each with at most so many of its words.
const MOST_BLOCKS: usize = 20;
const MOST_WORDS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub protocol: Protocol,
    /// Under PAGES, the last is the pages.
    pub levels: Vec<Cache>,
    pub reads: u64,
    pub writes: u64,
    pub total: Counts,
    /// Nothing is flushed at the end.
    pub words_left_dirty: u64,
    pub false_broadcasts: u64,
    /// How long a bus that processors share has been in use, and how long they have waited for it.
    pub bus_time: Time,
    pub bus_wait: Time,
    /// In order of place.
    pub places: Vec<(Span, Counts)>,
    /// With where each is declared. What is in no variable has no name.
    pub variables: Vec<(Option<(String, Span)>, Counts)>,
    /// The worst first.
    pub falsely_shared: Vec<FalselyShared>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FalselyShared {
    /// The false misses or broadcasts.
    pub count: u64,
    /// As `a[3].x`.
    pub words: Vec<String>,
}

/// Gathers the counts by place and by variable during a run.
#[derive(Default)]
pub struct Ledger {
    causes: FxHashMap<(Span, Option<SlotId>), Cause>,
    counts: Vec<Counts>,
    /// By block: its false misses, and the words that have had a part in them.
    false_misses: FxHashMap<u64, (u64, BTreeSet<Part>)>,
}

impl Ledger {
    pub fn cause(&mut self, span: Span, part: Option<Part>) -> Cause {
        *self.causes.entry((span, part.map(|part| part.slot))).or_insert_with(|| {
            self.counts.push(Counts::default());
            self.counts.len() as Cause - 1
        })
    }

    pub fn enter(&mut self, cause: Cause, word: u64, outcome: &Outcome, last: &Cache, names: &Occupants) {
        tally::count(&mut self.counts, cause, outcome, last);
        if let Some(&Miss::FalseSharing { written }) = outcome.misses.last() {
            let (count, parts) = self.false_misses.entry(word / last.words()).or_default();
            *count += 1;
            if parts.len() < MOST_WORDS {
                parts.extend([word, written].into_iter().filter_map(|word| names.at(word as Word)));
            }
        }
    }

    /// Fills in the figures that it has.
    pub fn close(self, figures: Figures, caches: &Coherent, names: &Occupants, executable: &Executable) -> Figures {
        let (mut places, mut variables) = (BTreeMap::new(), BTreeMap::new());
        for ((span, slot), cause) in self.causes {
            let counts = self.counts[cause as usize];
            if counts != Counts::default() {
                let slot = slot.map(|slot| &executable.names.slots[slot]);
                *places.entry(span).or_default() += counts;
                *variables.entry(slot.map(|slot| (slot.name.to_string(), slot.span))).or_default() += counts;
            }
        }
        let broadcasts = caches.false_broadcasts().map(|words| {
            let parts = words.clone().filter_map(|(word, _)| names.at(word as Word)).take(MOST_WORDS);
            (words.map(|(_, count)| count).sum::<u64>(), parts.collect::<BTreeSet<Part>>())
        });
        let mut blocks: Vec<_> = broadcasts.collect();
        let false_broadcasts = blocks.iter().map(|block| block.0).sum();
        blocks.extend(self.false_misses.into_values());
        // A word that is broadcast to nobody in particular shares its block with no other.
        blocks.retain(|(count, parts)| *count > 0 && parts.len() > 1);
        blocks.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let show = |part: Part| executable.names.show(part, &executable.types);
        let named = |(count, parts): (u64, BTreeSet<Part>)| FalselyShared {
            count,
            words: parts.into_iter().map(show).collect(),
        };
        Figures {
            total: self.counts.into_iter().sum(),
            words_left_dirty: caches.dirty_words(),
            false_broadcasts,
            places: places.into_iter().collect(),
            variables: variables.into_iter().collect(),
            falsely_shared: blocks.into_iter().take(MOST_BLOCKS).map(named).collect(),
            ..figures
        }
    }
}
