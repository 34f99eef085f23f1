//! What is kept while a code is translated: its blocks, its registers, the work so far and the context.

use super::compiler::{Compiler, Convention, Entry, value_type};
use super::context::Context;
use crate::isa::liveness::Liveness;
use crate::isa::{Code, Operand, Reg, Site};
use crate::runtime::request::Allowance;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I64, Type};
use cranelift_codegen::ir::{Block, FuncRef, InstBuilder, MemFlagsData, StackSlot, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_module::FuncId;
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
    pub words: Variable,
    /// Where the limits are. Cranelift loads it before the first loop that needs it.
    pub allowance: Value,
    /// The weight that further calls may have before the native stack is emptied.
    pub room: Option<Value>,
    pub registers: FxHashMap<Reg, Variable>,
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
    pub imported: FxHashMap<FuncId, FuncRef>,
}

impl Translator<'_, '_> {
    pub fn block_at(&mut self, line: u32) -> Block {
        *self.blocks.entry(line).or_insert_with(|| self.b.create_block())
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

    pub fn define(&mut self, dst: Reg, compute: impl FnOnce(&mut Self) -> Value) {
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

    pub fn load_words(&mut self) {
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
}
