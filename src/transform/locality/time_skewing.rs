//! Time skewing: tiles that lean, so that one can run through many steps of a stencil while it is in the cache.
//!
//! A step needs its neighbours' results from the step before, and at a tile's far edge those belong to a tile
//! that has not run yet. So the tile moves back a little at each step, by its *slope*, and each sweep within a
//! step may lag behind the one before it, by its *shift*. The tile then needs only what has been computed.

use super::tiling::{Axis, Lag};
use crate::ir::Word;

/// A steeper tile would leave its data behind as fast as it used it.
const STEEPEST: Word = 8;
/// In one band a tile moves by up to this many times its own side. What it moves over must still be in some cache.
const SIDES_PER_BAND: Word = 4;
const LOWEST_BAND: Word = 2;
const HIGHEST_BAND: Word = 256;

pub struct Skew {
    pub slope: Word,
    /// One for each section of the axis.
    pub shifts: Vec<Word>,
}

impl Skew {
    pub fn none(sections: usize) -> Skew {
        Skew { slope: 0, shifts: vec![0; sections] }
    }

    /// The least skew under which no dependence leads back, or a dependence that still does under the steepest.
    pub fn least<'l, 'g>(sections: usize, lags: &'l [Lag<'g>], may_lean: bool) -> Result<Skew, &'l Lag<'g>> {
        let steepest = if may_lean { STEEPEST } else { 0 };
        (0..steepest)
            .find_map(|slope| Skew::with(slope, sections, lags).ok())
            .map_or_else(|| Skew::with(steepest, sections, lags), Ok)
    }

    /// The shifts are longest paths in the graph of the lags (Bellman and Ford). There are none if a cycle gains.
    fn with<'l, 'g>(slope: Word, sections: usize, lags: &'l [Lag<'g>]) -> Result<Skew, &'l Lag<'g>> {
        let mut skew = Skew { slope, ..Skew::none(sections) };
        for round in 0.. {
            let mut unmet = None;
            for lag in lags {
                let steps = Word::from(lag.dependence.level == 0);
                let needed = skew.shifts[lag.from] + lag.distance.ok_or(lag)? - slope * steps;
                if skew.shifts[lag.to] < needed {
                    skew.shifts[lag.to] = needed;
                    unmet = unmet.filter(|it: &&Lag| it.distance >= lag.distance).or(Some(lag));
                }
            }
            match unmet {
                Some(lag) if round == sections => return Err(lag),
                Some(_) => {}
                None => break,
            }
        }
        Ok(skew)
    }
}

/// The steps that a tile runs through at a time, if any axis leans.
pub fn height(axes: &[Axis], steps: Option<u64>, threads: u64) -> Option<Word> {
    // The further a tile moves, the longer the next band must wait to start beside this one.
    let sides = if threads > 1 { 1 } else { SIDES_PER_BAND };
    let leaning = axes.iter().filter(|axis| axis.skew.slope > 0);
    let most = leaning.map(|axis| sides * axis.side / axis.skew.slope).min()?.clamp(LOWEST_BAND, HIGHEST_BAND) as u64;
    // Bands of one height leave no sliver at the end, and each thread should have as many as another.
    Some(
        steps.filter(|&it| it > 0).map_or(most, |steps| steps.div_ceil(steps.div_ceil(most).next_multiple_of(threads)))
            as Word,
    )
}
