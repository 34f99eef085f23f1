//! Addresses, pointers and frames, in Cranelift's IR.

use super::compiler::Helper;
use super::context::Context;
use super::translator::{FIXED, TRUSTED, Translator};
use crate::ir::Word;
use crate::isa::{Access, Address, Inst, Operand, Order, Reach, Reg};
use crate::runtime::memory::GRANULE_BITS;
use crate::runtime::request::Allowance;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use std::mem::offset_of;

/// Up to this many words are copied or cleared in line.
const INLINE_WORDS: u64 = 8;

impl Translator<'_, '_> {
    /// Where a word is in the host's memory.
    pub fn pointer(&mut self, address: Address) -> (Value, i32) {
        let mut pointer = self.words();
        let bytes = address.offset.wrapping_mul(8);
        let offset = i32::try_from(bytes).ok().filter(|offset| offset.abs_diff(0) < 1 << 30);
        if offset.is_none() {
            pointer = self.b.ins().iadd_imm_s(pointer, bytes);
        }
        for reg in address.registers() {
            let words = self.operand(reg.into());
            let bytes = self.b.ins().ishl_imm_u(words, 3);
            pointer = self.b.ins().iadd(pointer, bytes);
        }
        (pointer, offset.unwrap_or(0))
    }

    fn sum(&mut self, address: Address) -> Value {
        let offset = self.operand(address.offset.into());
        address.registers().fold(offset, |sum, reg| {
            let words = self.operand(reg.into());
            self.b.ins().iadd(sum, words)
        })
    }

    /// Leaves with a request if an access is out of its turn, or remote.
    pub fn guard(&mut self, access: Access, address: Address, value: Option<Value>) {
        let operands = |this: &mut Self| [this.sum(address)].into_iter().chain(value).collect::<Vec<_>>();
        if access.order == Order::Timed {
            self.ask_from(offset_of!(Allowance, horizon), operands);
        }
        if access.reach != Reach::Local {
            let operands = operands(self);
            let granule = self.b.ins().ushr_imm_u(operands[0], i64::from(GRANULE_BITS));
            let (homes, bytes) = (self.fixed(offset_of!(Context, homes)), self.b.ins().ishl_imm_u(granule, 2));
            let entry = self.b.ins().iadd(homes, bytes);
            let home = self.b.ins().uload32(TRUSTED, entry, 0);
            let allowance = self.fixed(offset_of!(Context, allowance));
            let here = self.b.ins().load(I64, FIXED, allowance, offset_of!(Allowance, processor) as i32);
            let is_remote = self.b.ins().icmp(IntCC::NotEqual, home, here);
            self.ask_if(is_remote, &operands);
        }
    }

    /// Leaves an access to the machine, which orders them all.
    pub fn request_access(&mut self, inst: &Inst) {
        let (is_bookkeeping, zero) = (self.code.lines[self.site.line as usize].work == 0, self.operand(0.into()));
        let [a, b, c] = match *inst {
            Inst::Load { from, .. } => [self.sum(from), zero, zero],
            Inst::Store { to, value, .. } => [self.sum(to), self.operand(value), zero],
            Inst::Copy { to, from, words } => [to, from, words].map(|operand| self.operand(operand)),
            Inst::Clear { at, words } => [self.sum(at), self.operand((words as Word).into()), zero],
            _ => unreachable!("it is an access"),
        };
        if is_bookkeeping || matches!(inst, Inst::Copy { .. } | Inst::Clear { .. }) {
            let is_bookkeeping = self.operand(Word::from(is_bookkeeping).into());
            return self.request(inst.dst(), &[a, b, c, is_bookkeeping], true);
        }
        let is_store = self.operand(Word::from(inst.dst().is_none()).into());
        let arguments = [self.site_word(), self.work_so_far(), a, self.as_kind(I64, b), is_store];
        let status = self.helper(Helper::Access, &arguments)[0];
        self.take_reply(status, inst.dst());
    }

    /// As `Memory::follow`.
    pub fn follow(&mut self, pointer: Operand) -> Value {
        let (pointer, memory) = (self.operand(pointer), self.compiler.memory);
        let address = self.low_half(pointer);
        let position = self.b.ins().iadd_imm_s(address, -1 - memory.heap.start as Word);
        let (used, offset) = self.pointer(Operand::Int(memory.heap_used).into());
        let used = self.b.ins().load(I64, TRUSTED, used, offset);
        let is_elsewhere = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, position, used);
        self.ask_if(is_elsewhere, &[pointer]);
        let (words, bytes) = (self.words(), self.b.ins().ishl_imm_u(address, 3));
        let object = self.b.ins().iadd(words, bytes);
        let header = self.b.ins().load(I64, TRUSTED, object, -8);
        let is_stale = self.b.ins().icmp(IntCC::NotEqual, pointer, header);
        self.ask_if(is_stale, &[pointer]);
        address
    }

    pub fn copy(&mut self, to: Operand, from: Operand, words: Operand) {
        match words {
            Operand::Int(words) if words as u64 <= INLINE_WORDS => {
                let ((to, to_offset), (from, from_offset)) = (self.pointer(to.into()), self.pointer(from.into()));
                let offsets = || (0..words as i32).map(|word| 8 * word);
                let values: Vec<Value> =
                    offsets().map(|offset| self.b.ins().load(I64, TRUSTED, from, from_offset + offset)).collect();
                offsets()
                    .zip(values)
                    .for_each(|(offset, value)| _ = self.b.ins().store(TRUSTED, value, to, to_offset + offset));
            }
            _ => {
                let [to, from, words] = [to, from, words].map(|operand| self.operand(operand));
                self.helper(Helper::Copy, &[to, from, words]);
            }
        }
    }

    pub fn clear(&mut self, at: Address, words: u64) {
        if words <= INLINE_WORDS {
            let ((pointer, offset), zero) = (self.pointer(at), self.operand(0.into()));
            (0..words as i32).for_each(|word| _ = self.b.ins().store(TRUSTED, zero, pointer, offset + 8 * word));
        } else {
            let (at, words) = (self.sum(at), self.operand((words as Word).into()));
            self.helper(Helper::Clear, &[at, words]);
        }
    }

    pub fn reserve(&mut self, dst: Reg, stack: Operand, words: u64) {
        self.book();
        let (stack, words, next) = (self.operand(stack), self.operand((words as Word).into()), self.b.create_block());
        self.set(dst, stack);
        let room = self.b.ins().ushr_imm_u(stack, 32);
        let is_full = self.b.ins().icmp(IntCC::UnsignedLessThan, room, words);
        self.off_the_path(is_full, |this| {
            this.request(Some(dst), &[stack, words], true);
            this.b.ins().jump(next, &[]);
        });
        self.b.ins().jump(next, &[]);
        self.continue_in(next);
    }
}
