//! One level of one processor's caches: which blocks it holds, and why it lacks the others.
//!
//! There is a [`Line`] for each block that the cache has ever met, and for no other. A hit only notes its time.
//! Which line is the least recently used is worked out when one has to go, without a look at every way.

use super::protocol::State;
use crate::isa::cache::Cache;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

/// Lines are made for this many neighbouring blocks at once.
const GROUP: u64 = 8;
const GUESS_BITS: u32 = 7;

/// Counts the accesses that are no plain hits.
pub type Stamp = u64;

/// A position in [`Level::lines`].
pub type LineId = u32;

/// How the cache last lost a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Past {
    #[default]
    NeverHeld,
    Evicted,
    Invalidated,
}

/// What the processor may do to a line without anything else taking notice.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permit {
    #[default]
    Nothing,
    Read,
    Write,
}

impl Permit {
    pub fn to(is_write: bool) -> Permit {
        if is_write { Permit::Write } else { Permit::Read }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Line {
    pub block: u64,
    /// In every level but the last, S just means that the block is there.
    pub state: State,
    pub permit: Permit,
    pub past: Past,
    pub invalidated_at: Stamp,
    /// Its latest use, by [`Recent::clock`].
    used_at: u64,
    set: u32,
    /// Whether it is in its set's queue, as it may be for a while after an invalidation.
    is_queued: bool,
}

#[derive(Default)]
struct Set {
    held: u64,
    /// Each line, under a use that need not be its latest.
    queue: BinaryHeap<Reverse<(u64, LineId)>>,
}

impl Set {
    /// Takes the least recently used line out of the queue.
    fn victim(&mut self, lines: &mut [Line]) -> LineId {
        loop {
            let mut first = self.queue.peek_mut().expect("the set is full");
            let Reverse((used_at, id)) = *first;
            let line = &mut lines[id as usize];
            if line.state != State::I && line.used_at != used_at {
                *first = Reverse((line.used_at, id));
                continue;
            }
            PeekMut::pop(first);
            line.is_queued = false;
            if line.state != State::I {
                return id;
            }
        }
    }
}

/// What a fully associative cache of the same size would hold, which tells a conflict from a lack of capacity.
#[derive(Default)]
struct Recent {
    /// Counts the uses of lines.
    clock: u64,
    /// It holds the lines that have been used after this time, and has room for so many more.
    since: u64,
    room: u64,
    /// From `first` on: the latest use of each of those, and some earlier ones.
    uses: Vec<(u64, LineId)>,
    first: usize,
}

impl Recent {
    #[inline]
    fn note(&mut self, lines: &mut [Line], id: LineId) {
        if lines[id as usize].used_at <= self.since {
            self.make_room(lines);
        }
        if self.uses.len() == self.uses.capacity() {
            self.tidy(lines);
        }
        self.clock += 1;
        lines[id as usize].used_at = self.clock;
        self.uses.push((self.clock, id));
    }

    #[inline(never)]
    fn make_room(&mut self, lines: &[Line]) {
        if self.room > 0 {
            self.room -= 1;
        } else {
            let is_latest = |&(time, id): &(u64, LineId)| lines[id as usize].used_at == time;
            self.first += self.uses[self.first..].iter().position(is_latest).expect("it is full") + 1;
            self.since = self.uses[self.first - 1].0;
        }
    }

    #[cold]
    fn tidy(&mut self, lines: &[Line]) {
        self.uses.drain(..std::mem::take(&mut self.first));
        if 2 * self.uses.len() > self.uses.capacity() {
            self.uses.retain(|&(time, id)| lines[id as usize].used_at == time);
            self.uses.reserve(3 * self.uses.len());
        }
    }
}

pub struct Level {
    /// A block has `1 << shift` words.
    pub shift: u32,
    ways: u64,
    set_count: u64,
    pub lines: Vec<Line>,
    /// The first line of each group.
    groups: FxHashMap<u64, LineId>,
    /// The lines that have been looked for lately, by a hash of their blocks. It saves most searches of `groups`.
    guesses: [LineId; 1 << GUESS_BITS],
    sets: Vec<Set>,
    /// Where each set that has been used is in `sets`.
    set_places: FxHashMap<u64, u32>,
    recent: Recent,
}

impl Level {
    /// About how much of the host's memory each block takes that it has met.
    pub const LINE_BYTES: u64 = size_of::<Line>() as u64 + 8;

    pub fn new(cache: Cache) -> Level {
        Level {
            shift: cache.words().ilog2(),
            ways: cache.ways,
            set_count: cache.sets(),
            lines: Vec::new(),
            groups: FxHashMap::default(),
            guesses: [0; 1 << GUESS_BITS],
            sets: Vec::new(),
            set_places: FxHashMap::default(),
            recent: Recent { room: cache.size / cache.line, ..Recent::default() },
        }
    }

    /// About how much of the host's memory it takes, once it is in use.
    pub fn bytes(&self) -> u64 {
        if self.lines.is_empty() {
            0
        } else {
            size_of::<Level>() as u64 + 512 + self.lines.len() as u64 * Level::LINE_BYTES
        }
    }

    /// The line for a word, if it has been made.
    #[inline(never)]
    pub fn find(&self, word: u64) -> Option<LineId> {
        let block = word >> self.shift;
        self.groups.get(&(block / GROUP)).map(|first| first + (block % GROUP) as LineId)
    }

    /// The same, for a word that is likely to be wanted again.
    #[inline]
    pub fn find_again(&mut self, word: u64) -> Option<LineId> {
        let block = word >> self.shift;
        let place = (block.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - GUESS_BITS)) as usize;
        if self.lines.get(self.guesses[place] as usize)?.block != block {
            self.guesses[place] = self.find(word)?;
        }
        Some(self.guesses[place])
    }

    #[inline]
    pub fn find_or_make(&mut self, word: u64) -> LineId {
        self.find_again(word).unwrap_or_else(|| {
            let (block, first) = (word >> self.shift, self.lines.len() as LineId);
            let group = block / GROUP;
            self.groups.insert(group, first);
            self.lines.extend((0..GROUP).map(|n| Line { block: group * GROUP + n, ..Line::default() }));
            first + (block % GROUP) as LineId
        })
    }

    /// A use of a line that the cache holds.
    #[inline]
    pub fn touch(&mut self, id: LineId) {
        self.recent.note(&mut self.lines, id);
    }

    /// Whether a fully associative cache of the same size would hold a line.
    pub fn is_recent(&self, id: LineId) -> bool {
        self.lines[id as usize].used_at > self.recent.since
    }

    /// Takes a block in, as S. Gives the block that has had to go, with its state.
    pub fn fill(&mut self, id: LineId) -> Option<(u64, State)> {
        let line = &mut self.lines[id as usize];
        if line.past == Past::NeverHeld {
            line.set = *self.set_places.entry(line.block % self.set_count).or_insert_with(|| {
                self.sets.push(Set::default());
                self.sets.len() as u32 - 1
            });
        }
        let set = line.set as usize;
        let victim = (self.sets[set].held == self.ways).then(|| {
            let oldest = self.sets[set].victim(&mut self.lines);
            (self.lines[oldest as usize].block, self.drop(oldest, Past::Evicted))
        });
        self.touch(id);
        let (line, set) = (&mut self.lines[id as usize], &mut self.sets[set]);
        (line.state, set.held) = (State::S, set.held + 1);
        if !std::mem::replace(&mut line.is_queued, true) {
            set.queue.push(Reverse((line.used_at, id)));
        }
        victim
    }

    /// Gives up a line that it holds, and gives the state that it was in.
    pub fn drop(&mut self, id: LineId, past: Past) -> State {
        let line = &mut self.lines[id as usize];
        self.sets[line.set as usize].held -= 1;
        (line.past, line.permit) = (past, Permit::Nothing);
        std::mem::take(&mut line.state)
    }

    /// Calls `visit` for each line that it holds in a block of `1 << shift` words, which is no smaller than its own.
    pub fn for_each_in(&mut self, block: u64, shift: u32, mut visit: impl FnMut(&mut Level, LineId)) {
        let count = 1 << (shift - self.shift);
        for first in (0..count).step_by(GROUP as usize) {
            let Some(first) = self.find((block << shift) + (first << self.shift)) else { continue };
            for id in first..first + count.min(GROUP) as LineId {
                if self.lines[id as usize].state != State::I {
                    visit(self, id);
                }
            }
        }
    }
}
