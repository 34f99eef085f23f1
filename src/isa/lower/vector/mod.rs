//! The loops that the planner has marked as vector code.
//!
//! What does not change in the loop is evaluated before it, and each subscript is checked at its two
//! ends. If one is out of range the scalar loop runs instead, and fails where it would have. On the
//! model the body is then strip-mined; for the host it stays one instruction.
//!
//! A temporary lives in a vector register. To leave it its last value, the scalar loop runs the last iteration.

mod body;
mod indexed;
mod region;
mod stream;

use super::Lower;
use crate::ir::*;
use crate::isa::{Inst, Label, Operand, Platform, Reg, VectorInst, VectorLoop, VectorUnit};
use region::Region;

impl<'a> Lower<'a, '_> {
    /// Runs iterations from `counter` on. It jumps to `finished` after the last, or else goes on to the
    /// scalar loop with `counter` at the next.
    pub(super) fn vector_loop(
        &mut self,
        for_loop: &'a For,
        counter: Reg,
        ends: [Operand; 2],
        range: (Word, Word),
        finished: Label,
    ) {
        let step = for_loop.step;
        let mut region = Region::new(self.program, for_loop, ends, range, self.b.label());
        self.vector_statements(&mut region, &for_loop.body);
        region.close(self.b.span);
        let leaves_last = !region.temporaries.is_empty();
        // A count that overflows is left to the scalar loop.
        let [low, high] = if step > 0 { ends } else { [ends[1], ends[0]] };
        let gap = self.b.subtract(high, low);
        let count = self.b.add(gap, Word::from(!leaves_last));
        self.freely(|this| this.b.branch(count, Relation::LessOrEqual, 0, region.fallback));
        let fallback = region.fallback;
        match self.context.target.platform {
            Platform::Model(unit) => {
                self.strips(region, counter, count, unit.expect("the planner has seen a vector unit"));
                if leaves_last {
                    self.b.emit(Inst::Move { dst: counter, value: ends[1] });
                } else {
                    self.freely(|this| this.b.jump(finished));
                }
            }
            Platform::Host => {
                let mut inputs: Vec<Reg> =
                    region.body.iter().flat_map(|(inst, _)| inst.scalars()).filter_map(Operand::reg).collect();
                inputs.sort_by_key(|reg| reg.number);
                inputs.dedup();
                let done = self.b.define(false, |done| {
                    Inst::VectorLoop(Box::new(VectorLoop { done, count, inputs, body: region.body }))
                });
                if !leaves_last {
                    self.b.branch(done, Relation::Equal, count, finished);
                }
                let advance = self.b.multiply(done, step);
                self.b.increase(counter, advance);
            }
        }
        self.b.place(fallback);
    }

    /// The textbook's strip-mined loop. Streams of one base and stride share the register that moves on.
    fn strips(&mut self, mut region: Region, counter: Reg, count: Operand, unit: VectorUnit) {
        let mut cursors: Vec<(Operand, Operand, Reg)> = Vec::new();
        let mut uses_index = false;
        for (inst, _) in &mut region.body {
            match inst {
                VectorInst::Load { from: stream, .. } | VectorInst::Store { to: stream, .. } => {
                    let known = cursors
                        .iter()
                        .find(|cursor| (cursor.0, cursor.1) == (stream.base, stream.stride))
                        .map(|cursor| cursor.2);
                    stream.base = known
                        .unwrap_or_else(|| cursors.push_mut((stream.base, stream.stride, self.b.copy(stream.base))).2)
                        .into();
                }
                VectorInst::Count { first, .. } => (*first, uses_index) = (counter.into(), true),
                _ => {}
            }
        }
        let left = self.b.copy(count);
        let top = self.b.here();
        if region.is_contended {
            self.b.emit(Inst::Sync);
        }
        let length = self.b.binary(BinaryOp::Min, left, unit.length as Word);
        self.b.emit(Inst::Vector(VectorInst::Length(length)));
        for (inst, span) in region.body {
            self.at(span, |this| this.b.emit(Inst::Vector(inst)));
        }
        let index = uses_index.then_some((counter.into(), region.step.into(), counter));
        for (_, stride, cursor) in cursors.into_iter().chain(index) {
            let distance = self.b.multiply(length, stride);
            self.b.increase(cursor, distance);
        }
        self.b.emit(Inst::Binary { op: BinaryOp::WrappingSub, dst: left, a: left.into(), b: length });
        self.b.emit(Inst::Vector(VectorInst::Wait));
        self.poll(1);
        self.b.branch(left, Relation::Greater, 0, top);
    }
}
