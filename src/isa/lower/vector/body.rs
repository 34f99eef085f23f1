//! The statements and values of a vector loop, as vector instructions.
//!
//! An IF narrows the mask. Under a mask, nothing that can fail is done before the loop, even if it does
//! not vary: it may be meant for no iteration.

use super::region::Region;
use crate::depend::alias::Storage;
use crate::ir::*;
use crate::isa::lower::Lower;
use crate::isa::{Condition, VectorInst, VectorOperand};
use crate::source::Span;

impl<'a> Lower<'a, '_> {
    pub(super) fn vector_statements(&mut self, region: &mut Region<'a>, statements: &'a [Stmt]) {
        for statement in statements {
            match &statement.kind {
                StmtKind::Assign { place, value } => self.vector_assignment(region, place, value),
                StmtKind::If { condition, then, otherwise } => {
                    let condition = self.condition(region, condition);
                    for (condition, body) in [(condition, then), (opposite(condition), otherwise)] {
                        region.conditions.push(condition);
                        self.vector_statements(region, body);
                        region.conditions.pop();
                    }
                }
                _ => unreachable!("a vector loop only assigns and chooses"),
            }
        }
    }

    fn vector_assignment(&mut self, region: &mut Region<'a>, place: &'a Place, value: &'a Expr) {
        if let Some(temporary) = place.whole() {
            let mut value = self.vector(region, value);
            if let Some(&old) = region.temporaries.get(&temporary).filter(|_| region.is_masked()) {
                value = region.define(place.span, |dst| VectorInst::Merge { dst, a: value, b: old });
            }
            region.temporaries.insert(temporary, value);
        } else if region.lanes.is_indexed(place, region.is_masked()) {
            let ((base, offsets), value) = (self.offsets(region, place), self.vector(region, value));
            region.writes(|other| self.may_overlap(place, other));
            region.emit(place.span, VectorInst::Scatter { base, offsets, value });
        } else {
            let (to, value) = (self.stream(region, place), self.vector(region, value));
            region.store(place, to, value, |other| self.may_overlap(place, other));
        }
    }

    fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        self.context.facts.aliases.may_overlap(self.program, Storage::named_by(a), Storage::named_by(b))
    }

    pub(super) fn vector(&mut self, region: &mut Region<'a>, value: &'a Expr) -> VectorOperand {
        use VectorOperand::Scalar;
        if value.constant.is_some() || !(region.lanes.varies(value) || region.is_masked()) {
            return Scalar(self.scalar(value));
        }
        match &value.kind {
            ExprKind::Load(place) if region.lanes.is_indexed(place, region.is_masked()) => {
                let (base, offsets) = self.offsets(region, place);
                region.reads(|other| self.may_overlap(place, other));
                region.define(place.span, |dst| VectorInst::Gather { dst, base, offsets })
            }
            ExprKind::Load(place) if !region.lanes.varies(value) => Scalar(self.read_safely(region, place)),
            ExprKind::Load(place) => self.elements(region, place),
            ExprKind::Unary(UnaryOp::Ord | UnaryOp::Chr, a) => self.vector(region, a),
            &ExprKind::Unary(op, ref a) => match self.vector(region, a) {
                Scalar(a) if !op.can_fail() => Scalar(self.b.unary(op, a)),
                a => region.define(value.span, |dst| VectorInst::Unary { op, dst, a }),
            },
            &ExprKind::Binary(op, ref a, ref b) => {
                let (a, b) = (self.vector(region, a), self.vector(region, b));
                self.vector_binary(region, op, [a, b], value.span)
            }
            ExprKind::AndThen(a, b) => self.short_circuit(region, a, BinaryOp::And, b),
            ExprKind::OrElse(a, b) => self.short_circuit(region, a, BinaryOp::Or, b),
            _ => unreachable!("the planner leaves this scalar"),
        }
    }

    pub(super) fn vector_binary(
        &mut self,
        region: &mut Region,
        op: BinaryOp,
        [a, b]: [VectorOperand; 2],
        span: Span,
    ) -> VectorOperand {
        match (a, b) {
            (VectorOperand::Scalar(a), VectorOperand::Scalar(b)) if !op.can_fail() => {
                VectorOperand::Scalar(self.b.binary(op, a, b))
            }
            _ => region.define(span, |dst| VectorInst::Binary { op, dst, a, b }),
        }
    }

    /// The values of a variable that varies, or of a place that moves by a fixed stride.
    fn elements(&mut self, region: &mut Region<'a>, place: &'a Place) -> VectorOperand {
        if place.root == region.index {
            let (first, step) = (region.ends[0], region.step);
            region.define(place.span, |dst| VectorInst::Count { dst, first, step })
        } else if let Some(temporary) = place.whole() {
            region.temporaries[&temporary]
        } else if let Some(value) = region.holding(place) {
            value
        } else {
            let from = self.stream(region, place);
            region.reads(|other| self.may_overlap(place, other));
            region.load(place, from)
        }
    }

    /// The second operand is evaluated under the mask of the elements that the first leaves open.
    fn short_circuit(
        &mut self,
        region: &mut Region<'a>,
        first: &'a Expr,
        op: BinaryOp,
        second: &'a Expr,
    ) -> VectorOperand {
        let a = self.truth(region, first);
        region.conditions.push(if op == BinaryOp::And { is_true(a) } else { opposite(is_true(a)) });
        let b = self.truth(region, second);
        region.conditions.pop();
        region.define(second.span, |dst| VectorInst::Binary { op, dst, a, b })
    }

    /// A BOOLEAN as 0 or 1, whatever a variant record may have left in it.
    fn truth(&mut self, region: &mut Region<'a>, value: &'a Expr) -> VectorOperand {
        let Condition { op, a, b, .. } = self.condition(region, value);
        region.define(value.span, |dst| VectorInst::Binary { op, dst, a, b })
    }

    fn condition(&mut self, region: &mut Region<'a>, value: &'a Expr) -> Condition {
        match value.kind {
            ExprKind::Binary(op @ (BinaryOp::Compare(_) | BinaryOp::RealCompare(_)), ref a, ref b) => {
                Condition { op, a: self.vector(region, a), b: self.vector(region, b), when: true }
            }
            _ => is_true(self.vector(region, value)),
        }
    }
}

fn is_true(a: VectorOperand) -> Condition {
    Condition { op: BinaryOp::Compare(Relation::NotEqual), a, b: VectorOperand::Scalar(0.into()), when: true }
}

fn opposite(condition: Condition) -> Condition {
    match condition.op {
        BinaryOp::Compare(relation) => Condition { op: BinaryOp::Compare(relation.negated()), ..condition },
        // Reals have no negated relations, because of NaN.
        _ => Condition { when: !condition.when, ..condition },
    }
}
