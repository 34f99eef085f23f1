//! The loops that the planner has marked as vector code.
//!
//! What does not change in the loop is evaluated before it, and each subscript is checked at its two
//! ends. If one is out of range the scalar loop runs instead, and fails where it would have. On the
//! model the body is then strip-mined; for the host it stays one instruction.

use super::Lower;
use super::loops::Counter;
use super::place::{self, Location, in_memory};
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::isa::{
    Access, Inst, Label, Operand, Order, Platform, Reach, Reg, Service, Stream, VectorInst, VectorLoop, VectorOperand,
    VectorReg, VectorUnit,
};
use crate::source::Span;

/// A vector loop while its body is gathered.
struct Region {
    index: VariableId,
    step: Word,
    /// The first and last values of the index, and the range that it is known to keep to.
    ends: [Operand; 2],
    range: (Word, Word),
    /// The scalar loop.
    fallback: Label,
    body: Vec<(VectorInst, Span)>,
    registers: u32,
    is_contended: bool,
}

impl Region {
    fn define(&mut self, span: Span, inst: impl FnOnce(VectorReg) -> VectorInst) -> VectorOperand {
        self.registers += 1;
        self.body.push((inst(VectorReg(self.registers)), span));
        VectorOperand::Vector(VectorReg(self.registers))
    }

    fn varies(&self, expression: &Expr) -> bool {
        struct Search(VariableId, bool);
        impl<'a> Visitor<'a> for Search {
            fn place(&mut self, place: &'a Place, _: Use) {
                self.1 |= place.root == self.0;
                visit::walk_place(self, place);
            }
        }
        let mut search = Search(self.index, false);
        search.expression(expression);
        search.1
    }
}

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
        let For { index, step, .. } = *for_loop;
        let mut region = Region {
            index,
            step,
            ends,
            range,
            fallback: self.b.label(),
            body: Vec::new(),
            registers: 0,
            is_contended: false,
        };
        for statement in &for_loop.body {
            let StmtKind::Assign { place, value } = &statement.kind else { unreachable!("a vector loop only assigns") };
            region.registers = 0;
            let (to, value) = (self.stream(&mut region, place), self.vector(&mut region, value));
            region.body.push((VectorInst::Store { to, value }, place.span));
        }
        // A count that overflows is left to the scalar loop.
        let [low, high] = if step > 0 { ends } else { [ends[1], ends[0]] };
        let gap = self.b.subtract(high, low);
        let count = self.b.add(gap, 1);
        self.freely(|this| this.b.branch(count, Relation::LessOrEqual, 0, region.fallback));
        let fallback = region.fallback;
        match self.context.target.platform {
            Platform::Model(unit) => {
                self.strips(region, counter, count, unit.expect("the planner has seen a vector unit"));
                self.freely(|this| this.b.jump(finished));
            }
            Platform::Host => {
                let mut inputs: Vec<Reg> =
                    region.body.iter().flat_map(|(inst, _)| inst.scalars()).filter_map(Operand::reg).collect();
                inputs.sort_by_key(|reg| reg.number);
                inputs.dedup();
                let done = self.b.define(false, |done| {
                    Inst::VectorLoop(Box::new(VectorLoop { done, count, inputs, body: region.body }))
                });
                self.b.branch(done, Relation::Equal, count, finished);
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
        let length = self.b.define(false, |dst| Inst::Min { dst, a: left.into(), b: (unit.length as Word).into() });
        self.b.emit(Inst::Vector(VectorInst::Length(length.into())));
        for (inst, span) in region.body {
            self.at(span, |this| this.b.emit(Inst::Vector(inst)));
        }
        let index = uses_index.then_some((counter.into(), region.step.into(), counter));
        for (_, stride, cursor) in cursors.into_iter().chain(index) {
            let distance = self.b.multiply(length, stride);
            self.b.increase(cursor, distance);
        }
        self.b.emit(Inst::Binary { op: BinaryOp::WrappingSub, dst: left, a: left.into(), b: length.into() });
        self.b.emit(Inst::Vector(VectorInst::Wait));
        self.poll(1);
        self.b.branch(left, Relation::Greater, 0, top);
    }

    fn vector(&mut self, region: &mut Region, value: &'a Expr) -> VectorOperand {
        if !region.varies(value) {
            return VectorOperand::Scalar(self.scalar(value));
        }
        match &value.kind {
            ExprKind::Load(place) if place.root == region.index => {
                let (first, step) = (region.ends[0], region.step);
                region.define(value.span, |dst| VectorInst::Count { dst, first, step })
            }
            ExprKind::Load(place) => {
                let from = self.stream(region, place);
                region.define(value.span, |dst| VectorInst::Load { dst, from })
            }
            ExprKind::Unary(UnaryOp::Ord | UnaryOp::Chr, a) => self.vector(region, a),
            &ExprKind::Unary(op, ref a) => {
                let a = self.vector(region, a);
                region.define(value.span, |dst| VectorInst::Unary { op, dst, a })
            }
            &ExprKind::Binary(op, ref a, ref b) => {
                let (a, b) = (self.vector(region, a), self.vector(region, b));
                region.define(value.span, |dst| VectorInst::Binary { op, dst, a, b })
            }
            _ => unreachable!("the planner leaves this scalar"),
        }
    }

    /// The words that a place goes through as the index goes from its first value to its last.
    fn stream(&mut self, region: &mut Region, place: &'a Place) -> Stream {
        let (mut location, mut stride) = (self.variable(place.root), Operand::Int(0));
        for step in &place.steps {
            location = Location::Memory(match &step.selector {
                Selector::Index(subscript) if region.varies(subscript) => {
                    let first = self.checked_ends(region, subscript, step.of);
                    let (slope, words) = (self.slope(region, subscript), self.words(self.program.array(step.of).1));
                    let change = self.b.multiply(slope, words);
                    stride = self.b.add(stride, change);
                    self.element(in_memory(location), step.of, first)
                }
                _ => self.at(place.span, |this| this.select(location, step, place.root)),
            });
        }
        let place::Memory { address, access: Access { order, reach } } = in_memory(location);
        region.is_contended |= order == Order::Timed;
        if reach != Reach::Local {
            self.freely(|this| {
                let address = this.b.sum(address);
                let is_local = this.b.ask(false, Service::IsLocal, &[address]);
                this.b.branch(is_local, Relation::Equal, 0, region.fallback);
            });
        }
        let base = self.b.sum(crate::isa::Address { offset: 0, ..address });
        Stream { base, offset: address.offset, stride: self.b.multiply(stride, region.step) }
    }

    /// Evaluates an affine subscript in the first and last iterations, and so bounds it in all. Leaves
    /// for the scalar loop if it is out of range, and else gives the first.
    fn checked_ends(&mut self, region: &Region, subscript: &'a Expr, array: TypeId) -> Operand {
        let [low, high] = self.bounds(self.program.array(array).0);
        let at_end = |this: &mut Self, value| {
            this.counters.insert(region.index, Counter { value, range: region.range });
            let (subscript, range) = (this.scalar(subscript), this.range(subscript));
            this.counters.remove(&region.index);
            (subscript, range)
        };
        let (first, range) = at_end(self, region.ends[0]);
        if !place::is_within(range, [low, high]) {
            self.freely(|this| {
                let (last, _) = at_end(this, region.ends[1]);
                for end in [first, last] {
                    this.b.branch(end, Relation::Less, low, region.fallback);
                    this.b.branch(end, Relation::Greater, high, region.fallback);
                }
            });
        }
        first
    }

    /// How much an affine subscript grows when the index grows by 1.
    fn slope(&mut self, region: &Region, subscript: &'a Expr) -> Operand {
        match &subscript.kind {
            _ if !region.varies(subscript) => 0.into(),
            ExprKind::Load(_) => 1.into(),
            ExprKind::Unary(UnaryOp::Neg, a) => {
                let slope = self.slope(region, a);
                self.b.subtract(0, slope)
            }
            ExprKind::Binary(BinaryOp::Mul, a, b) => {
                let (varying, factor) = if region.varies(a) { (a, b) } else { (b, a) };
                let (slope, factor) = (self.slope(region, varying), self.scalar(factor));
                self.b.multiply(slope, factor)
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.slope(region, a), self.slope(region, b));
                if *op == BinaryOp::Add { self.b.add(a, b) } else { self.b.subtract(a, b) }
            }
            _ => unreachable!("the subscript is affine"),
        }
    }
}
