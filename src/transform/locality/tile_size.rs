//! Whether a nest needs tiles, and how large they should be.
//!
//! Data is reused from one iteration of the outermost loop to the next only if all that an iteration touches fits
//! the cache. So the inner loops are cut until it does.

use super::memory::{Memory, WORD_BYTES};
use super::reuse::Sweep;
use crate::ir::Place;
use crate::isa::cache::Cache;
use crate::transform::only_if;

/// A tile is to fill this share of a cache. No cache keeps exactly what was used last.
const FILL: f64 = 0.5;
/// Data is left alone until it takes this share. Tiles cost something too.
const CROWDED: f64 = 0.9;
/// The innermost loop is kept this many times as long as the others, to spread the cost of starting it.
const INNERMOST_BIAS: u64 = 16;
/// The first-level cache is tiled for only if that leaves the loops around the innermost this long.
const SHORTEST_SIDE: u64 = 32;
/// The rows that a column walk crosses at a time. Each is on a page of its own, and few pages are near at hand.
const MOST_ROWS: u64 = 64;
/// The 8 rows of a register tile of four by four, and the 4 that it moves on to.
const JAMMED_ROWS: u64 = 12;
/// The most iterations in a tile that `--enable` asks for.
const LARGEST_ON_REQUEST: u64 = 32;

pub struct Sizes<'a> {
    /// For each loop of the hottest sweep, the iterations in a tile, if the loop is cut.
    pub sides: Vec<Option<u64>>,
    pub motive: Option<Motive<'a>>,
}

/// The data that does not stay in a cache without tiles.
pub struct Motive<'a> {
    pub reused: &'a Place,
    pub level: usize,
    pub cache: Cache,
    /// The bytes between two uses, without tiles and with them.
    pub before: u64,
    pub after: u64,
}

pub fn is_crowded(cache: Cache, bytes: u64) -> bool {
    bytes as f64 > CROWDED * cache.size as f64
}

impl<'a> Sizes<'a> {
    /// The tiles that pay, if any do.
    pub fn needed(memory: &Memory, hot: &Sweep<'a>, sweeps: &[Sweep<'a>]) -> Option<Sizes<'a>> {
        only_if(hot.loops.len() > 1 && hot.trips[0] > 1)?;
        // The third level is shared with other processors, and little faster than memory that is read in order.
        let mut levels = (1..).zip(memory.caches.levels().take(2));
        let Some(reused) = hot.reused().max_by_key(|it| it.place.steps.len()) else {
            let (walk, (level, cache)) = (hot.column_walks().next()?, levels.next()?);
            return Sizes::fitted(hot, sweeps, walk.place, level, cache, MOST_ROWS);
        };
        // The few rows that a register tile goes through at a time must stay in the first level.
        let has_register_tile = hot.loops.len() > 2 && !hot.is_repeated();
        let longest =
            if has_register_tile { (memory.caches.first()?.size / WORD_BYTES / JAMMED_ROWS).max(2) } else { u64::MAX };
        let last = memory.caches.levels().take(2).count();
        levels.find_map(|(level, cache)| {
            let sizes = Sizes::fitted(hot, sweeps, reused.place, level, cache, longest)?;
            let is_roomy = sizes.sides.iter().rev().skip(1).all(Option::is_none)
                && sizes.sides.last()?.is_none_or(|side| side >= SHORTEST_SIDE * INNERMOST_BIAS);
            (is_roomy || level == last).then_some(sizes)
        })
    }

    fn fitted(
        hot: &Sweep<'a>,
        sweeps: &[Sweep<'a>],
        reused: &'a Place,
        level: usize,
        cache: Cache,
        longest: u64,
    ) -> Option<Sizes<'a>> {
        let (mut sides, innermost) = (hot.trips.clone(), hot.loops.len() - 1);
        sides[0] = 1;
        let before = hot.footprint(sweeps, &sides, cache.line);
        only_if(is_crowded(cache, before))?;
        sides[innermost] = sides[innermost].min(longest);
        while hot.footprint(sweeps, &sides, cache.line) as f64 > FILL * cache.size as f64 {
            let weight =
                |&depth: &usize| sides[depth].saturating_mul(if depth == innermost { 1 } else { INNERMOST_BIAS });
            let Some(depth) = (1..sides.len()).filter(|&depth| sides[depth] > 2).max_by_key(weight) else { break };
            sides[depth] -= sides[depth].div_ceil(8);
        }
        // Tiles of one size leave no sliver at the end, and those of whole lines share none.
        let even = |depth: usize| {
            let side = hot.trips[depth].div_ceil(hot.trips[depth].div_ceil(sides[depth]));
            let grain = if depth == innermost { cache.line / WORD_BYTES } else { 4 };
            if side >= 2 * grain { side.next_multiple_of(grain) } else { side }
        };
        let sides: Vec<u64> = (0..sides.len()).map(|depth| if depth == 0 { 1 } else { even(depth) }).collect();
        let after = hot.footprint(sweeps, &sides, cache.line);
        let sides: Vec<_> =
            (0..).zip(sides).map(|(at, side)| (at > 0 && side < hot.trips[at]).then_some(side)).collect();
        (after < before).then_some(Sizes { sides, motive: Some(Motive { reused, level, cache, before, after }) })
    }

    /// Tiles for a nest that needs none: each inner loop is cut at least once.
    pub fn on_request(hot: &Sweep) -> Sizes<'a> {
        let side = |(depth, &trips): (usize, &u64)| (depth > 0).then(|| trips.div_ceil(3).clamp(2, LARGEST_ON_REQUEST));
        Sizes { sides: hot.trips.iter().enumerate().map(side).collect(), motive: None }
    }
}
