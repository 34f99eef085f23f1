//! A vector register that no instruction writes holds zeros. If an earlier result is never read, that was meant.

use crate::diagnostic::{Code, Diagnostic};
use crate::isa::notation::{Form, Slot};
use crate::isa::{Inst, VectorInst, VectorOperand};
use crate::limits;
use crate::source::Span;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Unwritten {
    /// By their numbers, with the first instruction that reads each, and that writes it.
    read: BTreeMap<u32, Span>,
    written: BTreeMap<u32, Span>,
    loads: bool,
}

impl Unwritten {
    pub fn note_instruction(&mut self, form: &mut Form, span: Span) {
        self.loads |= matches!(form.inst, Inst::Vector(VectorInst::Load { .. }));
        for slot in form.slots() {
            match slot {
                Slot::VectorResult(register) => _ = self.written.entry(register.0).or_insert(span),
                Slot::Vector(VectorOperand::Vector(register), _)
                | Slot::Indexed(_, VectorOperand::Vector(register)) => _ = self.read.entry(register.0).or_insert(span),
                _ => {}
            }
        }
    }

    /// A fragment that is only there to be timed loads nothing, and gets none.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let unread = self.written.iter().filter(|(number, _)| self.loads && !self.read.contains_key(number));
        let first_unread = unread.min_by_key(|(_, span)| span.start);
        let warning = move |(number, &span): (&u32, &Span)| {
            let (meant, &result) = first_unread.filter(|(_, result)| result.start < span.start)?;
            let message = format!("this reads V{number}, which nothing writes");
            let warning = Diagnostic::new(Code::UnwrittenRegister, span, message);
            Some(warning.related(result, format!("nothing reads this V{meant}")))
        };
        let unwritten = self.read.iter().filter(|(number, _)| !self.written.contains_key(number));
        unwritten.filter_map(warning).take(limits::DIAGNOSTICS)
    }
}
