//! Tells false sharing from true, by the words of a block that caches have contended for.
//!
//! A miss that follows an invalidation is *false* if nobody has written its word since. A broadcast is false if no
//! other processor ever goes on to touch its word, or if it is overwritten before a second processor first does. With
//! blocks of one word, neither would have been needed.

use super::level::Stamp;
use crate::machine::topology::Node;

#[derive(Clone, Copy, Default)]
struct WordUse {
    written_at: Stamp,
    /// The processor that has touched it last, and its broadcasts since another did.
    user: Option<Node>,
    unheard: u64,
    /// Once a second processor has touched it: the broadcasts that were out of date by then.
    overwritten: Option<u64>,
}

pub struct Watch {
    words: Box<[WordUse]>,
    /// How many caches have lost the block to a write, and not yet come back for it.
    pub losers: u32,
    pub is_broadcast: bool,
    /// The position of the word that has been written last.
    pub last_written: u64,
}

impl Watch {
    pub fn new(words: u64) -> Watch {
        Watch {
            words: vec![WordUse::default(); words as usize].into(),
            losers: 0,
            is_broadcast: false,
            last_written: 0,
        }
    }

    pub fn bytes(words: u64) -> u64 {
        words * size_of::<WordUse>() as u64 + 128
    }

    pub fn is_written_since(&self, position: u64, stamp: Stamp) -> bool {
        self.words[position as usize].written_at >= stamp
    }

    pub fn write(&mut self, position: u64, stamp: Stamp) {
        (self.words[position as usize].written_at, self.last_written) = (stamp, position);
    }

    pub fn touch(&mut self, position: u64, processor: Node, broadcasts: bool) {
        let word = &mut self.words[position as usize];
        if word.user.replace(processor).is_some_and(|user| user != processor) {
            let heard = std::mem::take(&mut word.unheard);
            word.overwritten.get_or_insert(heard.saturating_sub(1));
        }
        word.unheard += u64::from(broadcasts);
        self.is_broadcast |= broadcasts;
    }

    /// The positions of the words that have been touched, with the false broadcasts of each.
    pub fn false_broadcasts(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        let touched = (0..).zip(&self.words).filter(|(_, word)| word.user.is_some());
        touched.map(|(position, word)| (position, word.unheard + word.overwritten.unwrap_or(0)))
    }
}
