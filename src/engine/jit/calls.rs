//! Calls from compiled code: of routines, of Rust's helpers and of SIMD kernels.

use super::compiler::{Entry, Helper};
use super::translator::{TRUSTED, Translator};
use crate::isa::{Callee, Operand, Reg, VectorLoop};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{FuncRef, InstBuilder, Value};
use cranelift_module::{FuncId, Module};

impl Translator<'_, '_> {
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

    pub fn call(&mut self, callee: Callee, dst: Option<Reg>, operands: &[Operand]) {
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

    pub fn vector_loop(&mut self, region: &VectorLoop) {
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
