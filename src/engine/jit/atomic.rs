//! The atomic instructions as the host's own. Cranelift's are all sequentially consistent.

use super::translator::{TRUSTED, Translator};
use crate::ir::Atomic;
use crate::isa::{Operand, Reg};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder};

impl Translator<'_, '_> {
    pub fn atomic(&mut self, op: Atomic, dst: Option<Reg>, operands: &[Operand]) {
        let Some(&address) = operands.first() else {
            self.b.ins().fence();
            return;
        };
        let (pointer, offset) = self.pointer(address.into());
        let pointer = self.b.ins().iadd_imm_s(pointer, i64::from(offset));
        let [x, y] = [1, 2].map(|position| {
            let value = self.operand(operands.get(position).copied().unwrap_or(Operand::Int(1)));
            self.as_kind(I64, value)
        });
        let result = match op {
            Atomic::LoadAcquire => self.b.ins().atomic_load(I64, TRUSTED, pointer),
            // An exchange is quicker than a store and a fence.
            Atomic::TestAndSet | Atomic::Swap | Atomic::StoreRelease => {
                self.b.ins().atomic_rmw(I64, TRUSTED, AtomicRmwOp::Xchg, pointer, x)
            }
            Atomic::FetchAndAdd => self.b.ins().atomic_rmw(I64, TRUSTED, AtomicRmwOp::Add, pointer, x),
            Atomic::CompareAndSwap => {
                let old = self.b.ins().atomic_cas(TRUSTED, pointer, x, y);
                let has_stored = self.b.ins().icmp(IntCC::Equal, old, x);
                self.b.ins().uextend(I64, has_stored)
            }
            _ => unreachable!("the runtime keeps the links"),
        };
        dst.into_iter().for_each(|dst| self.set(dst, result));
    }
}
