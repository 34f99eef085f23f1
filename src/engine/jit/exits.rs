//! The ways into and out of a compiled code: requests, saving a call, and taking it up again.
//!
//! A rare request leaves the function first, and is made by the trampoline. A call that returned into a hot
//! loop, even one never taken, would make Cranelift keep the loop's values out of registers.

use super::compiler::{Entry, Helper, value_type};
use super::context::Context;
use super::translator::{TRUSTED, Translator};
use super::{Point, UNWINDING};
use crate::isa::{Operand, Reg};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use cranelift_frontend::Switch;
use std::mem::offset_of;

impl Translator<'_, '_> {
    /// Sets the registers from the function's own parameters, and goes to the line to start at.
    pub fn enter(&mut self, parameters: &[Value]) {
        let code = self.code;
        match (self.entry, parameters) {
            (Entry::Call, _) => code.parameters.iter().zip(parameters).for_each(|(&reg, &value)| self.set(reg, value)),
            (Entry::Start, &[_, saved, _]) => self.restore(&code.parameters, saved),
            (Entry::At(point), &[_, saved, reply]) => self.go_on_from(point, saved, reply),
            (_, &[number, saved, reply]) => {
                let doors =
                    self.liveness.before.range(self.lines.clone()).map(|(&line, _)| Point { line, is_door: true });
                let stops =
                    self.liveness.after.range(self.lines.clone()).map(|(&line, _)| Point { line, is_door: false });
                let ways: Vec<_> = doors.chain(stops).map(|point| (point, self.b.create_block())).collect();
                let mut switch = Switch::new();
                ways[1..].iter().for_each(|&(point, block)| switch.set_entry(point.number().into(), block));
                switch.emit(&mut self.b, number, ways[0].1);
                for (point, block) in ways {
                    self.b.set_cold_block(block);
                    self.continue_in(block);
                    self.go_on_from(point, saved, reply);
                }
            }
            _ => unreachable!("the trampoline passes three"),
        }
    }

    fn go_on_from(&mut self, point: Point, saved: Value, reply: Value) {
        self.restore(self.liveness.at(point.line, point.is_door), saved);
        if let Some(dst) = self.code.lines[point.line as usize].inst.dst().filter(|_| !point.is_door) {
            self.set(dst, reply);
        }
        let next = self.block_at(point.next());
        self.b.ins().jump(next, &[]);
    }

    fn restore(&mut self, registers: &[Reg], saved: Value) {
        for (position, &reg) in (0..).zip(registers) {
            let value = self.b.ins().load(value_type(reg.is_real), TRUSTED, saved, 8 * position);
            self.set(reg, value);
        }
    }

    /// Returns from the function.
    pub fn leave(&mut self, work: Value, result: Value) {
        if self.entry == Entry::Call {
            self.b.ins().return_(&[work, result]);
        } else {
            self.put(offset_of!(Context, reply), result);
            let displaced = self.get(I64, offset_of!(Context, displaced));
            self.b.ins().set_pinned_reg(displaced);
            self.b.ins().return_(&[work]);
        }
    }

    /// Loads a field of the context.
    fn get(&mut self, kind: Type, offset: usize) -> Value {
        let context = self.context();
        self.b.ins().load(kind, TRUSTED, context, offset as i32)
    }

    fn put(&mut self, offset: usize, value: Value) {
        let context = self.context();
        self.b.ins().store(TRUSTED, value, context, offset as i32);
    }

    pub fn site_word(&mut self) -> Value {
        self.b.ins().iconst(I64, self.site.to_word())
    }

    fn is_cold(&self) -> bool {
        self.b.current_block().is_some_and(|block| self.b.func.layout.is_cold(block))
    }

    /// Puts `rare` in a cold block that runs if `condition` holds. It must end that block.
    pub fn off_the_path(&mut self, condition: Value, rare: impl FnOnce(&mut Self)) {
        let (cold, next, unbooked) = (self.b.create_block(), self.b.create_block(), self.unbooked);
        self.b.set_cold_block(cold);
        if self.is_cold() {
            self.b.set_cold_block(next);
        }
        self.b.ins().brif(condition, cold, &[], next, &[]);
        self.continue_in(cold);
        rare(self);
        self.continue_in(next);
        self.unbooked = unbooked;
    }

    pub fn put_operands(&mut self, operands: &[Value]) {
        for (offset, &operand) in (offset_of!(Context, operands)..).step_by(8).zip(operands) {
            self.put(offset, operand);
        }
    }

    /// Leaves with the line's request if `condition` holds.
    pub fn ask_if(&mut self, condition: Value, operands: &[Value]) {
        self.off_the_path(condition, |this| this.ask_and_leave(operands));
    }

    pub fn ask_and_leave(&mut self, operands: &[Value]) {
        self.put_operands(operands);
        self.note_work();
        self.save();
    }

    fn note_work(&mut self) {
        let work = self.work_so_far();
        self.put(offset_of!(Context, left_at), work);
    }

    /// Writes the blocks of the lines that are jumped to, and lie in other pieces.
    pub fn leave_by_doors(&mut self) {
        let mut doors: Vec<_> = self
            .blocks
            .iter()
            .filter(|(line, _)| !self.lines.contains(line))
            .map(|(&line, &block)| (line, block))
            .collect();
        doors.sort();
        for (line, block) in doors {
            self.b.set_cold_block(block);
            self.continue_in(block);
            (self.site.line, self.unbooked) = (line, 0);
            let yes = self.operand(1.into());
            self.put(offset_of!(Context, is_door), yes);
            self.note_work();
            self.save_registers(&self.liveness.before[&line]);
        }
    }

    /// Makes a request that is likely to be served on the spot, unless it never is.
    pub fn request(&mut self, dst: Option<Reg>, operands: &[Value], has_reply: bool) {
        if !has_reply {
            return self.ask_and_leave(operands);
        }
        let mut arguments = vec![self.site_word(), self.work_so_far()];
        arguments.extend(operands.iter().map(|&operand| self.as_kind(I64, operand)));
        arguments.resize(6, self.operand(0.into()));
        let status = if self.is_cold() {
            let server = self.compiler.rare_server();
            self.call_function(server, &arguments);
            self.get(I64, offset_of!(Context, status))
        } else {
            self.helper(Helper::Serve, &arguments)[0]
        };
        self.take_reply(status, dst);
    }

    pub fn take_reply(&mut self, status: Value, dst: Option<Reg>) {
        self.save_if_unwinding(status);
        if let Some(dst) = dst {
            let reply = self.get(value_type(dst.is_real), offset_of!(Context, reply));
            self.set(dst, reply);
        }
    }

    fn is_unwinding(&mut self, status: Value) -> Value {
        self.b.ins().icmp_imm_s(IntCC::Equal, status, UNWINDING)
    }

    pub fn save_if_unwinding(&mut self, status: Value) {
        let is_unwinding = self.is_unwinding(status);
        self.off_the_path(is_unwinding, Self::save);
    }

    /// For a helper that has left its failure in the context.
    pub fn fail_if_unwinding(&mut self, status: Value) {
        let is_unwinding = self.is_unwinding(status);
        self.ask_if(is_unwinding, &[]);
    }

    /// Stores values in the scratch slot, with `spare` bytes after them, and gives its address.
    pub fn spill(&mut self, values: impl ExactSizeIterator<Item = Operand>, spare: u32) -> Value {
        let size = &mut self.b.func.sized_stack_slots[self.scratch].size;
        *size = (*size).max(8 * values.len() as u32 + spare);
        let address = self.b.ins().stack_addr(I64, self.scratch, 0);
        for (position, operand) in (0..).zip(values) {
            let value = self.operand(operand);
            self.b.ins().store(TRUSTED, value, address, 8 * position);
        }
        address
    }

    /// Saves this call and returns. One that cannot go on has no live registers, and saves just its place.
    fn save(&mut self) {
        self.save_registers(self.liveness.after.get(&self.site.line).map_or(&[], Vec::as_slice));
    }

    fn save_registers(&mut self, live: &[Reg]) {
        if !live.is_empty() {
            self.spill(live.iter().map(|&reg| reg.into()), 0);
        }
        let (site, count) = (self.site_word(), self.b.ins().iconst(I64, live.len() as i64));
        self.b.ins().jump(self.unwind, &[site.into(), count.into()]);
    }

    /// Writes the block that [`Translator::save`] ends in.
    pub fn finish_unwinding(&mut self) {
        self.b.set_cold_block(self.unwind);
        self.b.switch_to_block(self.unwind);
        let [site, count] = self.b.block_params(self.unwind).try_into().expect("it takes two");
        let registers = self.b.ins().stack_addr(I64, self.scratch, 0);
        self.helper(Helper::Save, &[site, registers, count]);
        let status = self.operand(UNWINDING.into());
        let nothing = self.operand(if self.code.returns_real { Operand::Real(0) } else { Operand::Int(0) });
        self.leave(status, nothing);
    }
}
