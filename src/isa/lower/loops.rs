//! WHILE, REPEAT and FOR. Each tests at its foot, so that an iteration takes one branch.

use super::Lower;
use super::expression::ANY;
use super::place::Location;
use crate::depend::alias::Storage;
use crate::ir::visit::Visitor;
use crate::ir::*;
use crate::isa::symbols::MarkKind;
use crate::isa::{Failure, Inst, Label, Operand, Order};

/// The fuel that the host burns on an iteration of a loop that may be waiting for another process,
/// where any other burns 1. A spinning process so yields soon, and a working one seldom.
const SPIN_FUEL: u64 = 256;

/// The index of an open loop, where it can be read without a look at memory.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: Operand,
    pub range: (Word, Word),
}

impl<'a> Lower<'a, '_> {
    pub(super) fn while_loop(&mut self, condition: &'a Expr, body: &'a [Stmt]) {
        let done = self.b.label();
        self.branch_on(condition, false, done);
        if self.spins(body, condition) {
            self.spin(body, condition, true)
        } else {
            self.conditional_loop(body, condition, true)
        }
        self.b.place(done);
    }

    pub(super) fn repeat_loop(&mut self, body: &'a [Stmt], until: &'a Expr) {
        if self.spins(body, until) {
            self.repeat_spinning(body, until)
        } else {
            self.conditional_loop(body, until, false)
        }
    }

    pub(super) fn conditional_loop(&mut self, body: &'a [Stmt], condition: &'a Expr, again: bool) {
        let (top, first_line) = (self.b.here(), self.b.len());
        self.statements(body);
        self.mark(condition.span, None, MarkKind::Statement);
        let poll = self.b.len();
        self.poll(1);
        self.branch_on(condition, again, top);
        let sees_others = |inst: &Inst| match inst {
            Inst::Load { access, .. } => access.order == Order::Atomic,
            _ => matches!(inst, Inst::Call { .. } | Inst::Request { .. }),
        };
        if self.b.since(first_line).any(sees_others) {
            self.b.scale_work(poll, SPIN_FUEL);
        }
    }

    /// Evaluates a loop's bounds, and leaves for `done` if it does not run. Gives the index's range too.
    pub(super) fn loop_bounds(
        &mut self,
        index: VariableId,
        ends: [&'a Expr; 2],
        step: Word,
        done: Label,
    ) -> ([Operand; 2], (Word, Word)) {
        // The body may change a variable that a bound names.
        let [first, last] = ends.map(|end| match self.scalar(end) {
            Operand::Reg(reg) if !self.b.is_scratch(reg) => self.freely(|this| this.b.copy(reg).into()),
            value => value,
        });
        self.b.branch(first, if step > 0 { Relation::Greater } else { Relation::Less }, last, done);
        let (ty, ranges) = (self.program.variables[index].ty, ends.map(|end| self.range(end)));
        if self.types().host(ty) != ty {
            for ((value, end), known) in [first, last].into_iter().zip(ends).zip(ranges) {
                self.at(end.span, |this| this.check(value, known, this.bounds(ty), Failure::Range(ty)));
            }
        }
        let [lowest, highest] = if step > 0 { ranges } else { [ranges[1], ranges[0]] };
        ([first, last], if lowest.0 <= highest.1 { (lowest.0, highest.1) } else { ANY })
    }

    pub(super) fn for_loop(&mut self, for_loop: &'a For) {
        let For { index, step, ref body, .. } = *for_loop;
        let done = self.b.label();
        let ([first, last], range) = self.loop_bounds(index, [&for_loop.from, &for_loop.to], step, done);
        let home = self.variable(index);
        let counter = match home {
            Location::Register(reg) => reg,
            Location::Memory(_) => self.b.scratch(false),
        };
        self.b.emit(Inst::Move { dst: counter, value: first });
        let finished = self.b.label();
        if for_loop.vector {
            self.vector_loop(for_loop, counter, [first, last], range, finished);
        }
        if self.keeps_its_value(index, home, body) {
            self.counters.insert(index, Counter { value: counter.into(), range });
        }
        let end = self.freely(|this| this.b.add(last, step));
        let top = self.b.here();
        if self.context.target.is_optimised {
            let [low, high] = if step > 0 { [first, last] } else { [last, first] };
            self.b.emit(Inst::Assume { value: counter.into(), low, high });
        }
        if let Location::Memory(_) = home {
            self.at(for_loop.index_span, |this| this.put(home, counter.into()));
        }
        self.statements(body);
        self.mark(self.b.span, None, MarkKind::Count);
        self.b.increase(counter, step);
        self.poll(1);
        self.b.branch(counter, Relation::NotEqual, end, top);
        self.counters.remove(&index);
        if for_loop.vector {
            self.note_scalar_loop(self.b.line_of(top));
        }
        match home {
            Location::Memory(_) if for_loop.vector => {
                self.b.jump(done);
                self.b.place(finished);
                self.at(for_loop.index_span, |this| this.put(home, last));
            }
            Location::Memory(_) => {}
            Location::Register(dst) => {
                self.b.place(finished);
                self.freely(|this| this.b.emit(Inst::Move { dst, value: last }));
            }
        }
        self.b.place(done);
    }

    /// Takes the index of a loop in another code as it is handed over.
    pub(super) fn count_with(&mut self, index: VariableId, counter: Counter) {
        self.counters.insert(index, counter);
        if self.context.target.is_optimised {
            self.b.emit(Inst::Assume {
                value: counter.value,
                low: counter.range.0.into(),
                high: counter.range.1.into(),
            });
        }
    }

    /// Whether the index is sure to hold what the loop gave it. One in memory may be changed by a routine
    /// that the body calls, or by another process; the loop counts on regardless.
    fn keeps_its_value(&self, index: VariableId, home: Location, body: &'a [Stmt]) -> bool {
        let Location::Memory(memory) = home else { return true };
        let facts = self.context.facts;
        let effects = facts.summaries.gather(self.program, &facts.calls, |v| v.statements(body));
        let written =
            effects.iter().filter(|(_, effect)| effect.writes).flat_map(|(&named, _)| facts.aliases.resolve(named));
        memory.access.order == Order::Private
            && !{ written }.any(|storage| storage == Storage::Variable(index) || storage == Storage::Anything)
    }
}
