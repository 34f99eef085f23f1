//! Statements, other than loops, calls, processes and I/O.

use super::Lower;
use super::layout::{Held, Home};
use super::place::in_memory;
use crate::ir::*;
use crate::isa::{Failure, Inst, Label, Operand, Service};

/// A CASE becomes a table if its labels span no more than this, or are this dense.
const TABLE_SPAN: Word = 256;
const TABLE_SPARSENESS: Word = 4;

impl<'a> Lower<'a, '_> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt]) {
        self.open_labels(statements);
        let head = self.passed;
        for statement in statements {
            let (registers, temporaries) = (self.b.mark(), self.frame_top);
            self.mark_statement(statement);
            self.at(statement.span, |this| this.statement(statement));
            self.b.release(registers);
            self.frame_top = temporaries.max(self.frame_floor);
        }
        self.passed = head;
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Assign { place, value } => {
                let location = self.locate(place);
                if self.types().is_scalar(place.ty) {
                    let value = self.scalar(value);
                    self.at(place.span, |this| this.put(location, value));
                } else {
                    self.store_aggregate(in_memory(location), value);
                }
            }
            StmtKind::Call(call) => _ = self.call(call, None),
            StmtKind::If { condition, then, otherwise } => {
                let (skip, done) = (self.b.label(), self.b.label());
                let registers = self.b.mark();
                self.branch_on(condition, false, skip);
                self.b.release(registers);
                self.statements(then);
                if !otherwise.is_empty() {
                    self.b.jump(done);
                }
                self.b.place(skip);
                self.statements(otherwise);
                self.b.place(done);
            }
            StmtKind::Case { selector, arms, otherwise } => self.case(selector, arms, otherwise.as_deref()),
            StmtKind::While { condition, body } => self.while_loop(condition, body),
            StmtKind::Repeat { body, until } => self.repeat_loop(body, until),
            StmtKind::For(for_loop) => self.for_loop(for_loop),
            StmtKind::Block { locals, body } => self.block(locals, body),
            StmtKind::With { alias, record, body } => {
                let value = self.address_of(record);
                let dst = self.hold(Held::Variable(*alias));
                self.freely(|this| this.b.emit(Inst::Move { dst, value }));
                self.declaring(&[*alias], None, |this| this.statements(body));
            }
            StmtKind::Label(label) => self.place_label(*label),
            StmtKind::Goto(label) => self.goto(*label),
            StmtKind::Forall(forall) => self.forall(forall),
            StmtKind::Fork(child) => self.fork(child),
            StmtKind::Read { file, targets, line } => self.read_statement(file, targets, *line),
            StmtKind::Write { file, items, line } => self.write_statement(file, items, *line),
        }
    }

    fn block(&mut self, locals: &[VariableId], body: &'a [Stmt]) {
        let layout = &self.context.layout;
        let own_frame = layout.block_frame(locals);
        if let Some(frame) = own_frame {
            let dst = Some(self.hold(Held::Frame(frame)));
            let words = Operand::Int(self.apart(layout.frames[frame].words) as Word);
            self.b.emit(Inst::Request { service: Service::Keep, dst, operands: [words][..].into() });
            self.open_frames.push(frame);
        }
        self.freely(|this| this.zero_registers(locals));
        for &local in locals {
            if let Home::Frame(frame, offset) = layout.homes[local] {
                let words = self.types().words(self.program.variables[local].ty);
                let clear = Inst::Clear { at: self.frame_base(frame).plus(offset as Word), words };
                self.at(self.program.variables[local].span, |this| this.b.emit(clear));
                if own_frame.is_some() {
                    self.name_local(local);
                }
            }
        }
        self.declaring(locals, own_frame.map(Held::Frame), |this| this.statements(body));
        if own_frame.is_some() {
            self.open_frames.pop();
            self.b.request(Service::Release, &[]);
        }
    }

    fn case(&mut self, selector: &'a Expr, arms: &'a [CaseArm], otherwise: Option<&'a [Stmt]>) {
        let value = self.scalar(selector);
        let (no_arm, done) = (self.b.label(), self.b.label());
        let starts: Vec<Label> = arms.iter().map(|_| self.b.label()).collect();
        let labels = arms
            .iter()
            .zip(&starts)
            .flat_map(|(arm, &start)| arm.labels.iter().map(move |&(low, high)| (low, high, start)));
        let mut ranges: Vec<(Word, Word, Label)> = labels.collect();
        ranges.sort_by_key(|range| range.0);
        self.dispatch(value, &ranges, no_arm);
        self.b.place(no_arm);
        match otherwise {
            Some(body) => self.statements(body),
            None => self.at(selector.span, |this| this.b.request(Service::Fail(Failure::NoArm(selector.ty)), &[value])),
        }
        for (arm, start) in arms.iter().zip(starts) {
            self.b.jump(done);
            self.b.place(start);
            self.statements(&arm.body);
        }
        self.b.place(done);
    }

    /// Jumps to the label of the range that holds `value`. If none does, goes on to `no_arm`.
    fn dispatch(&mut self, value: Operand, ranges: &[(Word, Word, Label)], no_arm: Label) {
        let span = ranges.first().zip(ranges.last()).and_then(|(first, last)| last.1.checked_sub(first.0));
        if let Some(span) =
            span.filter(|&span| ranges.len() > 3 && span < TABLE_SPAN.max(TABLE_SPARSENESS * ranges.len() as Word))
        {
            let first = ranges[0].0;
            let mut targets = vec![no_arm; span as usize + 1];
            ranges
                .iter()
                .for_each(|&(low, high, start)| targets[(low - first) as usize..=(high - first) as usize].fill(start));
            let value = self.b.subtract(value, first);
            return self.b.emit(Inst::Switch { value, targets });
        }
        for &(low, high, start) in ranges {
            if low == high {
                self.b.branch(value, Relation::Equal, low, start);
            } else {
                self.b.branch(value, Relation::Less, low, no_arm);
                self.b.branch(value, Relation::LessOrEqual, high, start);
            }
        }
    }
}
