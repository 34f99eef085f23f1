//! From one code's instructions to Cranelift's IR.

use super::compiler::{Compiler, Convention, Entry, Helper, value_type};
use super::context::Context;
use super::translator::{FIXED, TRUSTED, Translator};
use crate::ir::{BinaryOp, Word};
use crate::isa::liveness::Liveness;
use crate::isa::{
    Assembled, CodeId, Cue, Frequency, Inst, Label, Operand, Order, Service, Site, Target, Test, VectorInst,
};
use crate::runtime::request::Allowance;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Function, InstBuilder, JumpTableData, StackSlotData, StackSlotKind, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::Module;
use rustc_hash::FxHashMap;
use std::mem::offset_of;
use std::ops::Range;

/// One version of one piece of a code.
pub struct Job<'t> {
    pub code: CodeId,
    pub entry: Entry,
    pub lines: Range<u32>,
    pub liveness: &'t Liveness,
}

pub fn translate(compiler: &mut Compiler, job: Job, function: &mut Function, builder: &mut FunctionBuilderContext) {
    let Job { code: id, entry, lines, liveness } = job;
    let (code, config) = (&compiler.executable.codes[id], compiler.module.target_config());
    let mut b = FunctionBuilder::new(function, builder);
    let start = b.create_block();
    b.append_block_params_for_function_params(start);
    b.switch_to_block(start);
    b.seal_block(start);
    let parameters = b.block_params(start).to_vec();
    let (convention, mut parameters) = (Convention::of(compiler.executable), parameters.into_iter());
    if entry != Entry::Call {
        let (context, displaced) = (parameters.next().expect("it is first"), b.ins().get_pinned_reg(I64));
        b.ins().store(TRUSTED, displaced, context, offset_of!(Context, displaced) as i32);
        b.ins().set_pinned_reg(context);
    }
    // The trampoline always passes both.
    let [work_so_far, room] = [convention.passes_work, convention.passes_room].map(|is_passed| {
        (is_passed || entry != Entry::Call).then(|| parameters.next()).flatten().filter(|_| is_passed)
    });
    let (work, work_so_far) = (b.declare_var(I64), work_so_far.unwrap_or_else(|| b.ins().iconst(I64, 0)));
    b.def_var(work, work_so_far);
    let unwind = b.create_block();
    (0..2).for_each(|_| _ = b.append_block_param(unwind, I64));
    let context = b.ins().get_pinned_reg(I64);
    let mut this = Translator {
        allowance: b.ins().load(I64, FIXED, context, offset_of!(Context, allowance) as i32),
        code,
        entry,
        site: Site { code: id, line: 0 },
        convention,
        words: b.declare_var(I64),
        room: room.map(|room| b.ins().iadd_imm_s(room, -(code.weight() as i64))),
        registers: FxHashMap::default(),
        work,
        unbooked: 0,
        blocks: FxHashMap::default(),
        lines,
        liveness,
        scratch: b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3)),
        unwind,
        imported: FxHashMap::default(),
        b,
        compiler,
    };
    this.load_words();
    this.enter(parameters.as_slice());
    this.body();
    this.leave_by_doors();
    this.finish_unwinding();
    this.b.seal_all_blocks();
    this.b.finalize(config);
}

impl Translator<'_, '_> {
    fn body(&mut self) {
        let code = self.code;
        let reached = if let Entry::At(point) = self.entry { Some(code.reached_from(point.next())) } else { None };
        let lines = self.lines.clone().zip(&code.lines[self.lines.start as usize..]);
        let lines = lines.filter(|&(number, _)| reached.as_ref().is_none_or(|reached| reached[number as usize]));
        // A block is sealed as soon as the last jump to it is made, which keeps the SSA form cheap to build.
        let mut last_jumps = FxHashMap::default();
        for (number, line) in lines.clone() {
            last_jumps.extend(line.inst.targets().iter().map(|&label| (code.labels[label], number)));
        }
        let mut is_reached = matches!(self.entry, Entry::Call | Entry::Start);
        for (number, line) in lines {
            let last_jump = last_jumps.get(&number).copied();
            if last_jump.is_some() || self.blocks.contains_key(&number) {
                let block = self.block_at(number);
                if is_reached {
                    self.book();
                    self.b.ins().jump(block, &[]);
                }
                self.b.switch_to_block(block);
                if last_jump.is_none_or(|last| last < number) {
                    self.b.seal_block(block);
                }
                (is_reached, self.unbooked) = (true, 0);
            }
            if is_reached {
                if line.frequency == Frequency::Rare {
                    self.b.set_cold_block(self.b.current_block().expect("it is reached"));
                }
                self.site.line = number;
                self.unbooked += if self.convention.passes_work { line.work } else { 0 };
                self.instruction(&line.inst);
                is_reached = line.inst.falls_through();
            }
            if let Inst::Jump(label) | Inst::Branch { target: label, .. } = line.inst
                && (self.lines.start..=number).contains(&code.labels[label])
                && last_jumps[&code.labels[label]] == number
            {
                self.b.seal_block(self.blocks[&code.labels[label]]);
            }
        }
        if is_reached {
            let next_piece = self.block_at(self.lines.end);
            self.book();
            self.b.ins().jump(next_piece, &[]);
        }
    }

    fn target(&mut self, label: Label) -> Block {
        self.block_at(self.code.labels[label])
    }

    fn instruction(&mut self, inst: &Inst) {
        let target @ Target { orders_every_access, .. } = self.compiler.executable.target;
        match *inst {
            Inst::Load { access, .. } | Inst::Store { access, .. } if orders_every_access && !target.spares(access) => {
                self.request_access(inst)
            }
            Inst::Copy { .. } | Inst::Clear { .. } if orders_every_access => self.request_access(inst),
            Inst::Move { dst, value } => self.define(dst, |this| this.operand(value)),
            Inst::Unary { op, dst, a } => self.define(dst, |this| this.unary(op, a)),
            Inst::Binary { op, dst, a, b } => self.define(dst, |this| this.binary(op, a, b)),
            Inst::Min { dst, a, b } => self.define(dst, |this| {
                let (a, b) = (this.operand(a), this.operand(b));
                this.b.ins().umin(a, b)
            }),
            Inst::Divide { op, dst, a, b } => self.define(dst, |this| {
                let (a, b) = (this.operand(a), this.operand(b));
                if op == BinaryOp::Div { this.b.ins().udiv(a, b) } else { this.b.ins().urem(a, b) }
            }),
            Inst::Select { dst, test, yes, no } => self.define(dst, |this| {
                let (holds, yes, no) = (this.compare(test, true), this.operand(yes), this.operand(no));
                this.b.ins().select(holds, yes, no)
            }),
            Inst::Assume { .. } => {}
            Inst::Load { dst, from, access } => self.define(dst, |this| {
                this.guard(access, from, None);
                let (pointer, offset) = this.pointer(from);
                if access.order == Order::Atomic {
                    let pointer = this.b.ins().iadd_imm_s(pointer, i64::from(offset));
                    return this.b.ins().atomic_load(I64, TRUSTED, pointer);
                }
                this.b.ins().load(value_type(dst.is_real), TRUSTED, pointer, offset)
            }),
            Inst::Store { to, value, access } => {
                let value = self.operand(value);
                self.guard(access, to, Some(value));
                let (pointer, offset) = self.pointer(to);
                self.b.ins().store(TRUSTED, value, pointer, offset);
            }
            Inst::Copy { to, from, words } => self.copy(to, from, words),
            Inst::Clear { at, words } => self.clear(at, words),
            Inst::Check { value, low, high, .. } => {
                // Below `low`, the difference wraps round to a large unsigned number.
                let (back, [value, low, high]) = (low.word(), [value, low, high].map(|operand| self.operand(operand)));
                // A sum needs no copy of the value, as a difference does.
                let position = match back {
                    Some(back) => self.b.ins().iadd_imm_s(value, back.wrapping_neg()),
                    None => self.b.ins().isub(value, low),
                };
                let last = self.b.ins().isub(high, low);
                let is_outside = self.b.ins().icmp(IntCC::UnsignedGreaterThan, position, last);
                self.ask_if(is_outside, &[value, low, high]);
            }
            Inst::Follow { dst, pointer } => self.define(dst, |this| this.follow(pointer)),
            Inst::Jump(label) => {
                let target = self.target(label);
                self.book();
                self.b.ins().jump(target, &[]);
            }
            Inst::Branch { op, a, b, when, target } => {
                self.book();
                // Cranelift lays out the second of a branch's blocks first.
                let (jumps, target, next) =
                    (self.compare(Test { op, a, b }, when), self.target(target), self.b.create_block());
                self.b.ins().brif(jumps, target, &[], next, &[]);
                self.continue_in(next);
            }
            Inst::Switch { value, ref targets } => self.switch(value, targets),
            Inst::Call { callee, dst, ref arguments } => self.call(callee, dst, arguments),
            Inst::Return(value) => {
                let value = self.operand(value.unwrap_or(Operand::Int(0)));
                let work = self.work_so_far();
                self.leave(work, value);
            }
            Inst::Descend => {
                let is_deep = match self.room {
                    Some(room) => self.b.ins().icmp_imm_s(IntCC::SignedLessThan, room, 0),
                    None => {
                        let (top, floor) =
                            (self.b.ins().get_stack_pointer(I64), self.fixed(offset_of!(Context, floor)));
                        self.b.ins().icmp(IntCC::UnsignedLessThan, top, floor)
                    }
                };
                self.ask_if(is_deep, &[]);
            }
            Inst::Reserve { dst, stack, words } => self.reserve(dst, stack, words),
            Inst::Poll => self.ask_from(offset_of!(Allowance, fuel), |_| Vec::new()),
            Inst::Sync => self.ask_from(offset_of!(Allowance, horizon), |_| Vec::new()),
            Inst::Request { service: Service::Direct(op), dst, ref operands } => self.atomic(op, dst, operands),
            Inst::Request { service: Service::Cue(Cue::Line), ref operands, .. } => {
                let arguments = [self.operand(operands[0]), self.work_so_far()];
                self.helper(Helper::Cue, &arguments);
            }
            Inst::Request { dst, ref operands, .. } => {
                let operands: Vec<Value> = operands.iter().map(|&operand| self.operand(operand)).collect();
                self.request(dst, &operands, inst.falls_through());
            }
            Inst::Vector(VectorInst::Assembled(Assembled::Population { dst })) => {
                self.define(dst, |this| this.helper(Helper::Population, &[])[0])
            }
            Inst::Vector(ref inst) => {
                let scalars = inst.scalars().map(|scalar| self.operand(scalar));
                self.put_operands(&scalars);
                let (site, work) = (self.site_word(), self.work_so_far());
                let work = self.helper(Helper::Vector, &[site, work])[0];
                self.fail_if_unwinding(work);
                self.set_work(work);
                if orders_every_access && let VectorInst::Wait = inst {
                    let status = self.helper(Helper::EndStrip, &[site, work])[0];
                    self.save_if_unwinding(status);
                }
            }
            Inst::VectorLoop(ref region) => self.vector_loop(region),
        }
    }

    fn switch(&mut self, value: Operand, targets: &[Label]) {
        self.book();
        let (value, next) = (self.operand(value), self.b.create_block());
        let count = self.operand((targets.len() as Word).into());
        let clamped = self.b.ins().umin(value, count);
        let index = self.b.ins().ireduce(I32, clamped);
        let blocks: Vec<Block> = targets.iter().map(|&label| self.target(label)).chain([next]).collect();
        let calls: Vec<_> = blocks.into_iter().map(|block| self.b.func.dfg.block_call(block, &[])).collect();
        let table = self.b.create_jump_table(JumpTableData::new(calls[targets.len()], &calls[..targets.len()]));
        self.b.ins().br_table(index, table);
        self.continue_in(next);
    }
}
