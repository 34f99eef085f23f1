//! The addresses of a gather or a scatter. Each element's subscripts are checked, under the mask.

use super::region::Region;
use crate::ir::*;
use crate::isa::lower::Lower;
use crate::isa::lower::place::{Location, in_memory};
use crate::isa::{Failure, Operand, Platform, VectorInst, VectorOperand};

impl<'a> Lower<'a, '_> {
    /// A base, and how many words after it a place is in each iteration.
    pub(super) fn offsets(&mut self, region: &mut Region<'a>, place: &'a Place) -> (Operand, VectorOperand) {
        let (mut location, mut offsets) = (self.variable(place.root), None);
        self.leave_if_remote(region, location);
        for step in &place.steps {
            location = Location::Memory(match &step.selector {
                Selector::Index(subscript) if region.lanes.varies(subscript) || region.is_masked() => {
                    let (origin, own) = self.offset(region, subscript, step, place.root);
                    let sum =
                        |earlier| self.vector_binary(region, BinaryOp::WrappingAdd, [earlier, own], subscript.span);
                    offsets = Some(offsets.map_or(own, sum));
                    self.element(in_memory(location), step.of, origin)
                }
                _ => self.at(place.span, |this| this.select(location, step, place.root)),
            });
        }
        if place.is_on_heap() {
            self.leave_if_remote(region, location);
        }
        (self.b.sum(in_memory(location).address), offsets.expect("an indexed place has such a subscript"))
    }

    /// Checks a subscript. Gives an element to count from, and how many words after that the subscript leads.
    fn offset(
        &mut self,
        region: &mut Region<'a>,
        subscript: &'a Expr,
        &Step { of: array, span, .. }: &Step,
        root: VariableId,
    ) -> (Operand, VectorOperand) {
        let (ty, element) = self.program.array(array);
        let (mut value, [low, high], words) = (self.vector(region, subscript), self.bounds(ty), self.words(element));
        let failure = Failure::Index { ty, array: self.program.variables[root].span };
        region.emit(span, VectorInst::Check { value, low, high, failure });
        // The host multiplies only 32 bits, which a subscript need not fit, but its distance from the lowest does.
        let is_short = self.context.target.platform == Platform::Host && words != Operand::Int(1);
        let origin = if is_short { low } else { 0.into() };
        for (op, operand, identity) in [(BinaryOp::WrappingSub, origin, 0), (BinaryOp::WrappingMul, words, 1)] {
            if operand != Operand::Int(identity) {
                value = self.vector_binary(region, op, [value, VectorOperand::Scalar(operand)], span);
            }
        }
        (origin, value)
    }
}
