//! Coalescing: two parallel loops are dealt out as one range, for when the outer has too few iterations.
//!
//! A chunk of that range is the end of one row, some whole rows and the start of another. It runs as the same two
//! loops, so no iteration pays for a DIV and a MOD, and the inner loop can still be vector code.

use super::axis::Axis;
use super::gang::{Gang, number};
use crate::ir::*;

pub struct Coalescing {
    /// The iterations of the inner loop.
    row: Expr,
    pub range: [Expr; 2],
}

impl Coalescing {
    pub fn new(program: &mut Program, gang: &mut Gang, outer: &Axis, inner: &Axis) -> Coalescing {
        let row = gang.settle(program, "row", inner.gap().shifted(1));
        let last = gang.settle(program, "pairs", outer.gap().shifted(1).times(row.clone())).offset(-1);
        Coalescing { row, range: [number(0), last] }
    }

    pub fn nest(&self, outer: &Axis, inner: &Axis, ends: [Expr; 2], body: Vec<Stmt>) -> Stmt {
        let rows = ends.clone().map(|end| outer.after(end.combined(BinaryOp::Div, self.row.clone())));
        let columns = ends.map(|end| inner.after(end.plus(-1, self.row.clone().times(outer.skipped()))));
        outer.part_within(rows, vec![inner.part_within(columns, body)])
    }
}
