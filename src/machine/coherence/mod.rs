//! The caches of all processors, and the one engine that runs every protocol over them.
//!
//! It takes accesses one at a time, and knows nothing of time, values or programs. A processor's levels are
//! inclusive. The last takes part in the protocol, and the others only hold parts of what it holds.

mod level;
mod outcome;
pub mod protocol;
mod sharing;
mod snoop;
pub mod tally;
pub mod trace;

pub use outcome::{Cause, Miss, Outcome};

use super::topology::Node;
use crate::isa::cache::{Cache, Caches};
use level::{Level, Past, Permit, Stamp};
use protocol::{BC, Event, INV, Protocol, State, Table};
use rustc_hash::FxHashMap;
use sharing::Watch;
use smallvec::SmallVec;
use snoop::Snoop;
use std::collections::hash_map::Entry;

/// The most levels: those of the caches, and one more for pages.
const LEVELS: usize = Caches::MOST_LEVELS + 1;

/// What is known of a block of the last level, outside the caches. On a network this is its directory entry.
#[derive(Default)]
struct Block {
    /// If one holds it in M, O or E, that is the first.
    holders: SmallVec<[Node; 4]>,
    dirtied_by: Cause,
    watch: Option<Box<Watch>>,
}

/// The levels of one processor.
struct Hierarchy(Box<[Level]>);

impl Hierarchy {
    fn last(&mut self) -> &mut Level {
        self.0.last_mut().expect("there is a level")
    }

    /// Visits the lines that hold parts of a block of the level at `depth`, in that level and the nearer ones.
    fn for_each_in(&mut self, depth: usize, block: u64, visit: impl FnMut(&mut Level, level::LineId) + Copy) {
        let shift = self.0[depth].shift;
        self.0[..=depth].iter_mut().for_each(|level| level.for_each_in(block, shift, visit));
    }

    /// Makes the next access to each part of a block of the last level take the long way.
    fn revoke(&mut self, block: u64) {
        self.for_each_in(self.0.len() - 1, block, |level, id| level.lines[id as usize].permit = Permit::Nothing);
    }
}

pub struct Coherent {
    table: Table,
    levels: Vec<Cache>,
    /// If not, each processor has a memory of its own, and no cache sees another.
    is_one_memory: bool,
    processors: Vec<Option<Hierarchy>>,
    /// By their memory and their number. One that no cache holds is here only if it is watched.
    blocks: FxHashMap<(Node, u64), Block>,
    /// A block of the last level has `1 << shift` words.
    shift: u32,
    stamp: Stamp,
    watched: u64,
    /// What the levels take.
    level_bytes: u64,
    outcome: Outcome,
}

impl Coherent {
    pub fn new(levels: Vec<Cache>, protocol: Protocol, is_one_memory: bool) -> Coherent {
        Coherent {
            table: protocol.table(),
            shift: levels.last().expect("there is a level").words().ilog2(),
            levels,
            is_one_memory,
            processors: Vec::new(),
            blocks: FxHashMap::default(),
            stamp: 0,
            watched: 0,
            level_bytes: 0,
            outcome: Outcome::default(),
        }
    }

    /// Does an access if it is a plain hit, which leads to nothing else. Gives whether it was.
    #[inline(always)]
    pub fn hits(&mut self, processor: Node, word: u64, is_write: bool) -> bool {
        let Some(Some(Hierarchy(levels))) = self.processors.get_mut(processor as usize) else { return false };
        let (first, needed) = (&mut levels[0], Permit::to(is_write));
        let Some(id) = first.find_again(word).filter(|&id| first.lines[id as usize].permit >= needed) else {
            return false;
        };
        first.touch(id);
        true
    }

    /// Does any access.
    pub fn access(&mut self, processor: Node, word: u64, is_write: bool, cause: Cause) -> &Outcome {
        self.stamp += 1;
        let mut reached = std::mem::take(&mut self.outcome.reached);
        reached.clear();
        self.outcome = Outcome { reached, ..Outcome::default() };
        let (block, position) = (word >> self.shift, word & ((1 << self.shift) - 1));
        let [first, last] = self.bring_in(processor, word);

        let is_miss = self.outcome.misses.len() == self.levels.len();
        let (key, processors) = (self.key(processor, block), &mut self.processors);
        let own = hierarchy(processors, processor).last().lines[last as usize];
        // Only a nearer level has lacked it.
        if own.permit >= Permit::to(is_write) {
            hierarchy(processors, processor).0[0].lines[first as usize].permit = own.permit;
            return &self.outcome;
        }
        let entry = self.blocks.entry(key).or_default();
        let (state, is_shared) =
            (if is_miss { State::I } else { own.state }, entry.holders.len() > usize::from(!is_miss));
        let (next, signals) = self.table.step(if is_write { Event::Write } else { Event::Read }, state, is_shared);
        let tells_others = signals.has(INV) || signals.has(BC);
        (self.outcome.signals, self.outcome.is_written_through) = (signals, tells_others && self.table.writes_through);

        if is_shared && !signals.is_empty() {
            if tells_others && entry.watch.is_none() {
                entry.watch = Some(Box::new(Watch::new(1 << self.shift)));
                self.watched += 1;
                hierarchy(processors, processor).revoke(block);
            }
            Snoop { table: &self.table, processors, outcome: &mut self.outcome, stamp: self.stamp }
                .all(entry, processor, block);
        }
        entry.holders.extend(is_miss.then_some(processor));
        if next.is_dirty() && !state.is_dirty() {
            entry.dirtied_by = cause;
            let place = entry.holders.iter().position(|&holder| holder == processor).expect("it holds the block");
            entry.holders.swap(0, place);
        }
        let mut permit = if next == State::M { Permit::Write } else { Permit::Read };
        if let Some(watch) = &mut entry.watch {
            watch.losers -= u32::from(is_miss && own.past == Past::Invalidated);
            watch.touch(position, processor, signals.has(BC));
            if is_write {
                watch.write(position, self.stamp);
            }
            // A watch must see each write while a loser may come back, and each access after a broadcast.
            permit = match watch.losers {
                _ if watch.is_broadcast => Permit::Nothing,
                0 => permit,
                _ => Permit::Read,
            };
        }
        let own = hierarchy(processors, processor);
        let line = &mut own.last().lines[last as usize];
        (line.state, line.permit) = (next, permit);
        own.0[0].lines[first as usize].permit = permit;
        &self.outcome
    }

    fn key(&self, processor: Node, block: u64) -> (Node, u64) {
        (if self.is_one_memory { 0 } else { processor }, block)
    }

    /// Makes every level hold a word, and notes the misses. Gives its lines in the first level and the last.
    fn bring_in(&mut self, processor: Node, word: u64) -> [level::LineId; 2] {
        self.processors.resize_with(self.processors.len().max(processor as usize + 1), || None);
        let (count, key) = (self.levels.len(), self.key(processor, word >> self.shift));
        let own = self.processors[processor as usize]
            .get_or_insert_with(|| Hierarchy(self.levels.iter().copied().map(Level::new).collect()));
        let mut ids = [0; LEVELS];
        for (depth, level) in own.0.iter_mut().enumerate() {
            let before = level.bytes();
            ids[depth] = level.find_or_make(word);
            self.level_bytes += level.bytes() - before;
            let line = &level.lines[ids[depth] as usize];
            if self.outcome.misses.len() < depth {
                continue;
            } else if line.state != State::I {
                level.touch(ids[depth]);
                continue;
            }
            self.outcome.misses.push(match line.past {
                Past::NeverHeld => Miss::Cold,
                Past::Evicted if level.is_recent(ids[depth]) => Miss::Conflict,
                Past::Evicted => Miss::Capacity,
                Past::Invalidated => {
                    let watch = self.blocks[&key].watch.as_ref().expect("an invalidated block is watched");
                    let start = key.1 << self.shift;
                    match watch.is_written_since(word - start, line.invalidated_at) {
                        true => Miss::TrueSharing,
                        false => Miss::FalseSharing { written: start + watch.last_written },
                    }
                }
            });
        }
        // The furthest first, since what it gives up makes room in the nearer ones.
        for depth in (0..self.outcome.misses.len()).rev() {
            let Some((block, state)) = own.0[depth].fill(ids[depth]) else { continue };
            if depth > 0 {
                own.for_each_in(depth, block, |level, id| _ = level.drop(id, Past::Evicted));
            }
            if depth == count - 1 {
                let Entry::Occupied(mut place) = self.blocks.entry((key.0, block)) else { unreachable!("it was held") };
                let entry = place.get_mut();
                self.outcome.evicted = Some((block << self.shift, state.is_dirty().then_some(entry.dirtied_by)));
                let holder = entry.holders.iter().position(|&holder| holder == processor).expect("it was a holder");
                entry.holders.swap_remove(holder);
                if entry.holders.is_empty() && entry.watch.is_none() {
                    place.remove();
                }
            }
        }
        [ids[0], ids[count - 1]]
    }

    /// Notes that words hold new variables, so that no miss on them is put down to false sharing with the old.
    pub fn renew(&mut self, first: u64, words: u64) {
        if self.watched == 0 || words == 0 {
            return;
        }
        for block in first >> self.shift..=(first + words - 1) >> self.shift {
            if let Some(Block { watch: Some(watch), .. }) = self.blocks.get_mut(&(0, block)) {
                let start = block << self.shift;
                let renewed = first.max(start)..(first + words).min(start + (1 << self.shift));
                renewed.for_each(|word| watch.write(word - start, self.stamp));
            }
        }
    }

    /// The state of a word's block in a processor's last level. It is I only if it has been invalidated.
    pub fn state(&self, processor: Node, word: u64) -> Option<State> {
        let level = self.processors.get(processor as usize)?.as_ref()?.0.last()?;
        let line = level.lines[level.find(word)? as usize];
        (line.state != State::I || line.past == Past::Invalidated).then_some(line.state)
    }

    /// The words in blocks that have yet to be written back.
    pub fn dirty_words(&self) -> u64 {
        let is_dirty = |&(&(_, number), block): &(&(Node, u64), &Block)| {
            block
                .holders
                .first()
                .and_then(|&owner| self.state(owner, number << self.shift))
                .is_some_and(State::is_dirty)
        };
        (self.blocks.iter().filter(is_dirty).count() as u64) << self.shift
    }

    /// For each block in which several processors' broadcasts may have been in vain, the words that have been
    /// used, each with its number of false broadcasts.
    pub fn false_broadcasts(&self) -> impl Iterator<Item = impl Iterator<Item = (u64, u64)> + Clone> {
        self.blocks.iter().filter_map(move |(&(_, number), block)| {
            let watch = block.watch.as_ref().filter(|watch| watch.is_broadcast)?;
            Some(watch.false_broadcasts().map(move |(position, count)| ((number << self.shift) + position, count)))
        })
    }

    /// About how much of the host's memory it takes.
    pub fn bytes(&self) -> u64 {
        self.level_bytes + self.watched * Watch::bytes(1 << self.shift) + self.blocks.len() as u64 * 160
    }

    /// What that comes to at least, once a processor has been through so many different words.
    pub fn least_bytes(&self, words: u64) -> u64 {
        self.levels.iter().map(|level| (words >> level.words().ilog2()).saturating_mul(Level::LINE_BYTES)).sum()
    }
}

fn hierarchy(processors: &mut [Option<Hierarchy>], processor: Node) -> &mut Hierarchy {
    processors[processor as usize].as_mut().expect("it has made an access")
}
