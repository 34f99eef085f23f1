//! What the memory of the machine in force makes cheap, and what dear.

use crate::isa::cache::Caches;

pub const WORD_BYTES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub caches: Caches,
}

impl Memory {
    /// Every word is as near as any other.
    pub const FLAT: Memory = Memory { caches: Caches::NONE };

    /// The cycles that misses add to an access that moves by `stride` words in each iteration, through data
    /// that is not in the cache. An unknown stride is taken to be long.
    pub fn miss_cost(&self, stride: Option<u64>) -> f64 {
        self.caches.first().map_or(0.0, |cache| {
            let bytes = stride.map_or(cache.line, |words| words.saturating_mul(WORD_BYTES).min(cache.line));
            cache.miss as f64 * bytes as f64 / cache.line as f64
        })
    }
}
