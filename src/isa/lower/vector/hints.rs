//! What is known beforehand of the host's kernels: about the values that they load, and whether they will finish.

use super::region::Region;
use crate::ir::*;
use crate::isa::lower::Lower;
use crate::isa::{Hint, Operand, Stream, Target, VectorInst};

/// With so many streams, even one or two iterations repay the call of a kernel.
const MANY_STREAMS: usize = 5;

impl<'a> Lower<'a, '_> {
    /// Whether a kernel will run every iteration unless one fails, so that the scalar loop need not be compiled.
    /// It will if it only does plain arithmetic, on reals that lie side by side.
    pub(super) fn does_it_all(&self, region: &Region, count: Operand) -> bool {
        use {BinaryOp::*, UnaryOp::*, VectorInst::*};
        let Target { is_optimised, has_partial_strips, is_multicomputer, .. } = self.context.target;
        let is_plain = |inst: &VectorInst| match inst {
            Load { from: Stream { stride, .. }, .. } | Store { to: Stream { stride, .. }, .. } => *stride == 1.into(),
            Unary { op, .. } => matches!(op, RealNeg | RealAbs | RealSqr | Sqrt),
            Binary { op, .. } => matches!(op, RealAdd | RealSub | RealMul | RealDiv),
            _ => matches!(inst, Count { .. } | Last { .. }),
        };
        (is_optimised && has_partial_strips && !is_multicomputer)
            && (region.streams.len() >= MANY_STREAMS || count.word().is_some_and(|it| it >= super::FEWEST_ON_HOST))
            && region.body.iter().all(|(inst, _)| is_plain(inst))
            && !region.streams.is_empty()
    }

    pub(super) fn hints(&self, region: &Region, for_loop: &For) -> Vec<Hint> {
        let changes = |statement: &Stmt, place: &Place| {
            statement.as_assignment().is_some_and(|(target, _)| self.may_overlap(target, place))
        };
        let hint = |&(reg, place): &(_, &Place)| Hint {
            reg,
            range: if self.types().is_integer(place.ty) { self.ranges().of(place) } else { Interval::ANY },
            is_unchanged: !visit::any_statement(&for_loop.body, |it| changes(it, place)),
        };
        region.sources.iter().map(hint).collect()
    }
}
