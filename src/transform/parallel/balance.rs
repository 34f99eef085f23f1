//! Blocks of equal work, for a loop whose iterations grow or shrink evenly, as the rows of a triangle do.
//!
//! Threads could even that out by taking many small blocks. But a block is tiled and jammed by itself, and the
//! smaller it is, the less it reuses what it has loaded.

use super::work::{apply, real, unary};
use crate::ir::BinaryOp::{Min, RealAdd, RealDiv, RealMul, RealSub};
use crate::ir::*;

/// Below this ratio between the work at the two ends, equal blocks are good enough.
const STEEP: f64 = 1.5;

/// The work of the iteration at `x`, from 0 to 1, is in proportion to `x + offset`.
#[derive(Clone, Copy)]
pub struct Slope {
    offset: f64,
}

impl Slope {
    pub fn new([first, last]: [f64; 2]) -> Option<Slope> {
        (first.max(last) > STEEP * first.min(last))
            .then(|| Slope { offset: (100.0 * first / (last - first)).round() / 100.0 })
    }

    /// How many of `span + 1` iterations come before a block. The last block has one at least.
    pub fn start(self, block: Expr, blocks: Expr, span: Expr) -> Expr {
        let [block, blocks, trips] = [block, blocks, span.clone().shifted(1)].map(|it| unary(UnaryOp::ToReal, it));
        // The work up to x is a part t of the whole where (x + offset)² = offset² + t (2 offset + 1).
        let (offset, part) = (self.offset, apply(RealDiv, block, blocks));
        let square = apply(RealAdd, apply(RealMul, part, real(2.0 * offset + 1.0)), real(offset * offset));
        let root = unary(UnaryOp::Sqrt, square);
        let x = if offset < 0.0 { apply(RealSub, real(-offset), root) } else { apply(RealSub, root, real(offset)) };
        unary(UnaryOp::Trunc, apply(RealMul, x, trips)).combined(Min, span)
    }
}
