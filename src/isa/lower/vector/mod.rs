//! The loops that the planner has marked as vector code.
//!
//! What does not change in the loop is evaluated before it, and each subscript is checked at its two
//! ends. If one is out of range the scalar loop runs instead, and fails where it would have. On the
//! model the body is then strip-mined; for the host it stays one instruction.
//!
//! A temporary lives in a vector register.

mod body;
mod figures;
mod hints;
mod indexed;
mod region;
mod stream;
mod totals;

use super::Lower;
use crate::ir::*;
use crate::isa::pipeline::Resource;
use crate::isa::pipeline::forecast::{Forecast, StripLoop};
use crate::isa::symbols::MarkKind;
use crate::isa::{Inst, Label, Operand, Platform, Reg, VectorInst, VectorLoop, VectorUnit};
use region::Region;

/// On the host, a run of fewer iterations does not repay the call of a kernel.
const FEWEST_ON_HOST: Word = 8;
/// A kernel cannot be interrupted, so one that no array keeps short does this many iterations at a time.
const MOST_AT_A_TIME: Word = 1 << 22;
/// A kernel that has stopped in doubt is called again only if it had done this many.
const WORTH_RESUMING: Word = 64;

/// A register that moves on by a stride for each iteration.
type Cursor = (Reg, Operand);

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
        let (platform, fallback, start) = (self.context.target.platform, self.b.label(), self.b.len());
        // A count that overflows is left to the scalar loop too.
        let [low, high] = if for_loop.step > 0 { ends } else { [ends[1], ends[0]] };
        let gap = self.b.subtract(high, low);
        let (count, setting) = (self.b.add(gap, 1), self.b.len());
        let fewest = (platform == Platform::Host).then(|| self.b.copy(FEWEST_ON_HOST));
        self.freely(|this| this.b.branch(count, Relation::Less, fewest.map_or(1.into(), Operand::Reg), fallback));

        let mut region = Region::new(self.program, for_loop, ends, range, fallback);
        self.open_totals(&mut region, for_loop);
        for_loop.body.iter().for_each(|statement| self.vector_statement(&mut region, statement));
        self.keep_last_values(&mut region);
        region.close(self.b.span);
        let is_whole = self.does_it_all(&region, count);
        if let Some(dst) = fewest.filter(|_| is_whole) {
            self.b.replace(setting, Inst::Move { dst, value: 1.into() });
        }
        if let Platform::Model(unit) = platform {
            let first = region.body.iter().find(|(inst, _)| Resource::of(inst).is_some()).map(|&(_, span)| span);
            let spans = region.body.iter().map(|&(_, span)| span).collect();
            let unit = unit.expect("the planner has seen a vector unit");
            let (forecast, each) = self.strips(&mut region, for_loop, counter, [count, ends[1]], unit);
            // What follows is no part of a strip.
            self.mark(self.b.span, Some(self.b.span), MarkKind::Statement);
            self.close_totals(&region);
            self.executable.strip_loops.push(StripLoop {
                place: (first.unwrap_or(self.b.span), self.b.span),
                first_statement: for_loop.body.iter().map(|it| it.span).min().unwrap_or(self.b.span),
                forecast,
                spans,
                set_up: self.cycles_since(start) - each,
                scalar: 0.0,
                iterations: figures::iterations(for_loop, count.word(), range),
            });
            self.freely(|this| this.b.jump(finished));
        } else {
            let left = self.kernel(&mut region, for_loop, counter, count);
            self.close_totals(&region);
            self.b.branch(left, Relation::Equal, 0, finished);
        }
        self.b.place(fallback);
        if is_whole {
            self.b.doom();
        }
    }

    /// The textbook's strip-mined loop. Gives its strip, and the cycles that its lines take to issue.
    fn strips(
        &mut self,
        region: &mut Region,
        for_loop: &For,
        counter: Reg,
        [count, last]: [Operand; 2],
        unit: VectorUnit,
    ) -> (Forecast, u64) {
        let body = region.body.iter().map(|&(inst, _)| inst).collect();
        let mut cursors = self.cursors(region, counter);
        if region.body.iter().any(|(inst, _)| matches!(inst, VectorInst::Count { .. })) {
            cursors.push((counter, region.step.into()));
        }
        let left = self.b.copy(count);
        let top = self.b.here();
        self.mark_strip(for_loop, last, left);
        if region.is_contended {
            self.b.emit(Inst::Sync);
        }
        let length = self.b.binary(BinaryOp::Min, left, unit.length as Word);
        self.b.emit(Inst::Vector(VectorInst::Length(length)));
        for (inst, span) in region.body.drain(..) {
            self.at(span, |this| this.b.emit(Inst::Vector(inst)));
        }
        let issued = self.b.len();
        self.advance(&cursors, left, length);
        let beside = self.cycles_since(issued);
        self.b.emit(Inst::Vector(VectorInst::Wait));
        self.poll(1);
        self.b.branch(left, Relation::Greater, 0, top);
        (Forecast { body, beside }, self.cycles_since(self.b.line_of(top)))
    }

    /// Calls the host's kernel, and moves the counter on. Gives the number of iterations that are left.
    fn kernel(&mut self, region: &mut Region, for_loop: &For, counter: Reg, count: Operand) -> Reg {
        let is_bounded =
            region.streams.iter().any(|(_, stream)| matches!(stream.stride, Operand::Int(words) if words != 0));
        let resumes = !is_bounded || region.body.iter().any(|(inst, _)| inst.has_rare_doubts());
        let mut cursors = if resumes { self.cursors(region, counter) } else { Vec::new() };
        cursors.push((counter, region.step.into()));

        let mut inputs: Vec<Reg> =
            region.body.iter().flat_map(|(inst, _)| inst.scalars()).filter_map(Operand::reg).collect();
        inputs.sort_by_key(|reg| reg.number);
        inputs.dedup();
        let arguments = inputs.iter().map(|&reg| reg.into()).collect();
        let (left, body, hints) = (self.b.copy(count), std::mem::take(&mut region.body), self.hints(region, for_loop));
        let top = self.b.here();
        let count = if resumes { self.b.binary(BinaryOp::Min, left, MOST_AT_A_TIME) } else { count };
        let done = self.b.define(false, |done| {
            Inst::VectorLoop(Box::new(VectorLoop { done, count, inputs, arguments, body, hints }))
        });
        self.advance(&cursors, left, done.into());
        if resumes {
            let enough = self.b.label();
            self.b.branch(left, Relation::Less, FEWEST_ON_HOST, enough);
            self.poll(MOST_AT_A_TIME as u64);
            self.b.branch(done, Relation::GreaterOrEqual, WORTH_RESUMING, top);
            self.b.place(enough);
        }
        left
    }

    /// Makes the body start from registers that can move on. Streams of one base and stride share one.
    fn cursors(&mut self, region: &mut Region, counter: Reg) -> Vec<Cursor> {
        let mut cursors: Vec<(Operand, Cursor)> = Vec::new();
        for (inst, _) in &mut region.body {
            match inst {
                VectorInst::Load { from: stream, .. } | VectorInst::Store { to: stream, .. } => {
                    let (base, stride) = (stream.base, stream.stride);
                    let known = cursors.iter().find(|it| (it.0, it.1.1) == (base, stride)).map(|it| it.1.0);
                    stream.base =
                        known.unwrap_or_else(|| cursors.push_mut((base, (self.b.copy(base), stride))).1.0).into();
                }
                VectorInst::Count { first, .. } => *first = counter.into(),
                _ => {}
            }
        }
        cursors.into_iter().map(|(_, cursor)| cursor).collect()
    }

    fn advance(&mut self, cursors: &[Cursor], left: Reg, iterations: Operand) {
        for &(cursor, stride) in cursors {
            let distance = self.b.multiply(iterations, stride);
            self.b.increase(cursor, distance);
        }
        self.b.emit(Inst::Binary { op: BinaryOp::WrappingSub, dst: left, a: left.into(), b: iterations });
    }
}
