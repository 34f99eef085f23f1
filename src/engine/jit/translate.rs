//! From one code's instructions to Cranelift's IR.

use super::compiler::{Compiler, Convention, Entry, Helper, value_type};
use super::context::Context;
use crate::ir::{BinaryOp, Word};
use crate::isa::liveness::Liveness;
use crate::isa::{
    Assembled, Callee, Code, CodeId, Cue, Frequency, Inst, Label, Operand, Order, Reg, Service, Site, Target, Test,
    VectorInst, VectorLoop,
};
use crate::runtime::request::Allowance;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, Type};
use cranelift_codegen::ir::{
    Block, FuncRef, Function, InstBuilder, JumpTableData, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, Value,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;
use std::mem::offset_of;
use std::ops::Range;

pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();
/// For what stays the same throughout a call, and so may be loaded once.
pub const FIXED: MemFlagsData = TRUSTED.with_readonly().with_can_move();

pub struct Translator<'t, 'a> {
    pub b: FunctionBuilder<'t>,
    pub compiler: &'t mut Compiler<'a>,
    pub code: &'a Code,
    pub entry: Entry,
    /// The line being translated.
    pub site: Site,
    pub convention: Convention,
    /// The arena's first word. It is loaded again after each call, which is cheaper than keeping it.
    words: Variable,
    /// Where the limits are. Cranelift loads it before the first loop that needs it.
    allowance: Value,
    /// The weight that further calls may have before the native stack is emptied.
    room: Option<Value>,
    registers: FxHashMap<Reg, Variable>,
    /// The work so far is the variable plus `unbooked`, which is added to it only before a jump.
    pub work: Variable,
    pub unbooked: u64,
    /// The block of each line that can be reached other than from the line before.
    pub blocks: FxHashMap<u32, Block>,
    pub lines: Range<u32>,
    pub liveness: &'t Liveness,
    /// Holds registers on their way to being saved, or a SIMD loop's inputs.
    pub scratch: StackSlot,
    /// Saves the call and returns. It takes the site and the number of registers.
    pub unwind: Block,
    imported: FxHashMap<FuncId, FuncRef>,
}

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

    pub fn block_at(&mut self, line: u32) -> Block {
        *self.blocks.entry(line).or_insert_with(|| self.b.create_block())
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

    pub fn continue_in(&mut self, block: Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
    }

    // Registers.

    fn variable(&mut self, reg: Reg) -> Variable {
        *self.registers.entry(reg).or_insert_with(|| self.b.declare_var(value_type(reg.is_real)))
    }

    pub fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => {
                let variable = self.variable(reg);
                self.b.use_var(variable)
            }
            Operand::Int(value) => self.b.ins().iconst(I64, value),
            Operand::Real(bits) => self.b.ins().f64const(crate::ir::op::to_real(bits)),
        }
    }

    /// Sets a register. A REAL may come as its bits.
    pub fn set(&mut self, dst: Reg, value: Value) {
        let (variable, value) = (self.variable(dst), self.as_kind(value_type(dst.is_real), value));
        self.b.def_var(variable, value);
    }

    /// The same bits, as an integer or as a REAL.
    pub fn as_kind(&mut self, kind: Type, value: Value) -> Value {
        if self.b.func.dfg.value_type(value) == kind {
            value
        } else {
            self.b.ins().bitcast(kind, MemFlagsData::new(), value)
        }
    }

    fn define(&mut self, dst: Reg, compute: impl FnOnce(&mut Self) -> Value) {
        let value = compute(self);
        self.set(dst, value);
    }

    // Work.

    pub fn work_so_far(&mut self) -> Value {
        let booked = self.b.use_var(self.work);
        if self.unbooked == 0 { booked } else { self.b.ins().iadd_imm_s(booked, self.unbooked as i64) }
    }

    pub fn set_work(&mut self, work: Value) {
        self.b.def_var(self.work, work);
        self.unbooked = 0;
    }

    pub fn book(&mut self) {
        let work = self.work_so_far();
        self.set_work(work);
    }

    // The context.

    pub fn context(&mut self) -> Value {
        self.b.ins().get_pinned_reg(I64)
    }

    pub fn fixed(&mut self, offset: usize) -> Value {
        let context = self.context();
        self.b.ins().load(I64, FIXED, context, offset as i32)
    }

    fn load_words(&mut self) {
        let words = self.fixed(offset_of!(Context, words));
        self.b.def_var(self.words, words);
    }

    pub fn words(&mut self) -> Value {
        self.b.use_var(self.words)
    }

    /// Leaves with a request if the work has reached a limit in the allowance.
    pub fn ask_from(&mut self, limit: usize, operands: impl FnOnce(&mut Self) -> Vec<Value>) {
        self.book();
        let (work, allowance) = (self.work_so_far(), self.allowance);
        // Another thread may take the fuel away, so no earlier load of it will do.
        let limit = if limit == offset_of!(Allowance, fuel) {
            let address = self.b.ins().iadd_imm_s(allowance, limit as i64);
            self.b.ins().atomic_load(I64, TRUSTED, address)
        } else {
            self.b.ins().load(I64, TRUSTED, allowance, limit as i32)
        };
        let is_reached = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, work, limit);
        self.off_the_path(is_reached, |this| {
            let operands = operands(this);
            this.ask_and_leave(&operands);
        });
    }

    // Jumps and calls.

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

    fn import(&mut self, function: FuncId) -> FuncRef {
        *self
            .imported
            .entry(function)
            .or_insert_with(|| self.compiler.module.declare_func_in_func(function, self.b.func))
    }

    pub fn call_function(&mut self, function: FuncId, arguments: &[Value]) -> Vec<Value> {
        let function = self.import(function);
        let call = self.b.ins().call(function, arguments);
        self.b.inst_results(call).to_vec()
    }

    /// The context comes before the arguments, unless it is a function of a REAL.
    pub fn helper(&mut self, helper: Helper, arguments: &[Value]) -> Vec<Value> {
        let (function, context) = (self.compiler.helper(helper), helper.takes_context().then(|| self.context()));
        self.call_function(function, &Vec::from_iter(context.into_iter().chain(arguments.iter().copied())))
    }

    fn call(&mut self, callee: Callee, dst: Option<Reg>, operands: &[Operand]) {
        let work = self.convention.passes_work.then(|| self.work_so_far());
        let mut arguments = Vec::from_iter(work.into_iter().chain(self.room));
        arguments.extend(operands.iter().map(|&operand| self.operand(operand)));
        let results = match callee {
            Callee::Direct(code) => {
                let function = self.compiler.function(code, Entry::Call);
                self.call_function(function, &arguments)
            }
            Callee::Indirect(code) => {
                let signature = self
                    .convention
                    .signature(operands.iter().map(|operand| operand.is_real()), dst.is_some_and(|dst| dst.is_real));
                let (signature, table) = (self.b.import_signature(signature), self.compiler.adapter_table().addr());
                let code = self.operand(code.into());
                let bytes = self.b.ins().ishl_imm_u(code, 3);
                let entry = self.b.ins().iadd_imm_s(bytes, table as i64);
                let address = self.b.ins().load(I64, TRUSTED, entry, 0);
                let call = self.b.ins().call_indirect(signature, address, &arguments);
                self.b.inst_results(call).to_vec()
            }
        };
        self.save_if_unwinding(results[0]);
        if self.convention.passes_work {
            self.set_work(results[0]);
        }
        self.load_words();
        dst.into_iter().for_each(|dst| self.set(dst, results[1]));
    }

    fn vector_loop(&mut self, region: &VectorLoop) {
        let (kernel, scratch_bytes) = self.compiler.kernel(self.site);
        let inputs = self.spill(region.arguments.iter().copied(), scratch_bytes);
        let (count, words) = (self.operand(region.count), self.words());
        let done = self.call_function(kernel, &[inputs, count, words])[0];
        self.book();
        self.set(region.done, done);
        let (has_doubt, next) = (self.b.ins().icmp_imm_s(IntCC::SignedLessThan, done, 0), self.b.create_block());
        self.off_the_path(has_doubt, |this| {
            let site = this.site_word();
            let done = this.helper(Helper::FinishStrip, &[site, inputs, count, done])[0];
            this.fail_if_unwinding(done);
            this.set(region.done, done);
            this.b.ins().jump(next, &[]);
        });
        self.b.ins().jump(next, &[]);
        self.continue_in(next);
    }
}
