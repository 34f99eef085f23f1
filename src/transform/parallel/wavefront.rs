//! Wavefronts: two loops that both carry dependences are cut into tiles, which run diagonal by diagonal.
//!
//! If every dependence leads down or to the right, a tile needs only those above it and to its left, so the tiles
//! of a diagonal are independent. One that leads down and to the left is first turned by skewing: each row is
//! shifted against the one above it.

use super::axis::Axis;
use super::finding::Finding;
use super::gang::{Gang, number};
use super::schedule::share;
use crate::depend::graph::Dependence;
use crate::ir::BinaryOp::{Max, Min};
use crate::ir::*;

const GREATEST_SKEW: Word = 16;

/// The least shift from row to row after which no dependence leads to the left, or one that none can turn.
pub fn skew<'g>(finding: &Finding<'g>) -> Result<Word, &'g Dependence<'g>> {
    finding.carried.iter().try_fold(0, |skew: Word, &it| match (it.directions.get(1), it.distances.get(1)) {
        (Some(direction), _) if !direction.greater => Ok(skew),
        (_, Some(&Some(across))) if across >= -GREATEST_SKEW => {
            Ok(skew.max(num_integer::Integer::div_ceil(&-across, &it.distances[0].unwrap_or(1))))
        }
        _ => Err(it),
    })
}

pub struct Wavefront {
    skew: Word,
    height: Expr,
    width: Expr,
    /// The numbers of the last band of rows and of the last column of tiles. Each worker has one column.
    last_band: Expr,
    last_column: Expr,
    wave: Place,
}

impl Wavefront {
    /// Cuts the skewed rectangle into at most so many bands and columns.
    pub fn new(
        program: &mut Program,
        gang: &mut Gang,
        [outer, inner]: [&Axis; 2],
        skew: Word,
        [bands, columns]: [Expr; 2],
    ) -> Wavefront {
        let across = if skew == 0 { inner.gap() } else { inner.gap().plus(skew, outer.gap()) };
        let mut cut = |gap: Expr, parts, [size, count]: [&str; 2]| {
            let size = gang.settle(program, size, share(gap.clone(), parts));
            (gang.settle(program, count, gap.combined(BinaryOp::Div, size.clone())), size)
        };
        let (last_band, height) = cut(outer.gap(), bands, ["height", "last_band"]);
        let (last_column, width) = cut(across, columns, ["width", "last_column"]);
        let wave = gang.shared(program, "wave", TypeId::INTEGER);
        // The last wave is one tile.
        gang.is_final =
            Expr::load(wave.clone()).compared(Relation::Equal, last_band.clone().plus(1, last_column.clone()));
        Wavefront { skew, height, width, last_band, last_column, wave }
    }

    /// The two loops, over a worker's tile.
    pub fn nest(&self, program: &mut Program, gang: &mut Gang, [outer, inner]: [&Axis; 2], body: Vec<Stmt>) -> Stmt {
        let band = Expr::load(self.wave.clone()).plus(-1, gang.worker.clone());
        let [rows, columns] = [("top", outer, &self.height, band), ("left", inner, &self.width, gang.worker.clone())]
            .map(|(name, axis, size, position)| {
                let start = gang.own(program, name, TypeId::INTEGER);
                gang.opening.push(gang.assign(&start, axis.after(size.clone().times(position))));
                [Expr::load(start.clone()), Expr::load(start).plus(1, size.clone().offset(-1))]
            });
        let columns = columns.map(|end| if self.skew == 0 { end } else { end.plus(-self.skew, outer.skipped()) });
        let row = vec![inner.part_within(columns, body)];
        if self.height.constant == Some(1) { outer.part(rows, row) } else { outer.part_within(rows, row) }
    }

    /// The workers that have a tile in the wave.
    pub fn workers(&self) -> [Expr; 2] {
        let wave = Expr::load(self.wave.clone());
        [
            wave.clone().plus(-1, self.last_band.clone()).combined(Max, number(0)),
            wave.combined(Min, self.last_column.clone()),
        ]
    }

    pub fn waves(&self, gang: &Gang, round: Vec<Stmt>) -> Stmt {
        gang.counting(&self.wave, [number(0), self.last_band.clone().plus(1, self.last_column.clone())], round)
    }
}
