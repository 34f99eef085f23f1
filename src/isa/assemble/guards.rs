//! What the assembler puts round an instruction, none of which takes time.
//!
//! The engines and the runtime trust compiled code, and assembly may do anything. So each address and size is
//! checked before its use, and every loop polls. Here too the scalar unit is made to wait for the vector unit.

use super::parse::Statement;
use super::routine::Routine;
use super::{Parsed, mistakes};
use crate::diagnostic::{Code as Error, Diagnostic};
use crate::ir::{BinaryOp, Relation, Word};
use crate::isa::notation::{Form, Kind, Parameter, Signature, Size};
use crate::isa::*;
use crate::limits;

fn assembled(inst: Assembled) -> Inst {
    Inst::Vector(VectorInst::Assembled(inst))
}

impl Routine<'_, '_> {
    /// Emits an instruction. The textbook's are made of the compiler's.
    pub(super) fn emit(&mut self, Form { mut inst, is_textbook }: Form, statement: &Statement) -> Parsed<()> {
        if let Inst::Vector(inst) = &mut inst {
            self.program.require_vector_unit(statement.head.span)?;
            self.ready_unit();
            match inst {
                _ if !is_textbook => {}
                &mut VectorInst::Load { dst, from } => {
                    *inst = VectorInst::Assembled(Assembled::LoadChosen { dst, from })
                }
                VectorInst::Gather { offsets: VectorOperand::Vector(indices), .. }
                | VectorInst::Scatter { offsets: VectorOperand::Vector(indices), .. } => {
                    let dst = self.program.spare_vector;
                    self.b.emit(assembled(Assembled::Offsets { dst, indices: std::mem::replace(indices, dst) }));
                }
                _ => self.b.emit(Inst::Vector(VectorInst::Unmask)),
            }
        }
        match &mut inst {
            Inst::Check { failure: Failure::Index { array, .. }, .. }
            | Inst::Vector(VectorInst::Check { failure: Failure::Index { array, .. }, .. }) => *array = statement.span,
            Inst::Request { service: Service::Fail(Failure::Range(set)), .. } => *set = self.program.set_type,
            // With one memory nothing is remote, and there is no table of homes to look in.
            Inst::Load { access, .. } | Inst::Store { access, .. }
                if !self.program.executable.target.has_remote_memory =>
            {
                access.reach = Reach::Local
            }
            _ => {}
        }
        match self.in_order(inst, statement.is_free) {
            Inst::Call { callee: Callee::Indirect(number), dst, arguments } => {
                self.dispatch(number, dst, arguments, statement.is_free)
            }
            inst => self.guarded(inst, statement.is_free),
        }
    }

    fn error(&self, code: Error, message: &str) -> Diagnostic {
        Diagnostic::new(code, self.b.span, message)
    }

    pub(super) fn guarded(&mut self, mut inst: Inst, is_free: bool) -> Parsed<()> {
        let is_jump = matches!(inst, Inst::Jump(_) | Inst::Branch { .. } | Inst::Switch { .. });
        let is_pop = matches!(inst, Inst::Vector(VectorInst::Assembled(Assembled::Population { .. })));
        if is_jump || is_pop || matches!(inst, Inst::Call { .. } | Inst::Return(_) | Inst::Request { .. } | Inst::Sync)
        {
            self.wait();
        }
        if inst.targets().iter().any(|label| self.placed.contains(label)) {
            self.b.poll(0);
            self.is_unit_ready = false;
        }
        self.require_sound(&mut inst)?;
        if let Inst::Vector(_) = inst {
            self.ready_unit();
            self.is_in_flight = !is_pop;
        }
        let sets_length = inst.dst().filter(|&dst| self.length == dst.into());
        self.is_unit_ready &= sets_length.is_none() && !inst.may_suspend(self.program.executable.target);
        let most = self.program.symbols.most_elements.unwrap_or(0) as Word;
        if let (Some(_), &Inst::Move { value: Operand::Int(length), .. }) = (sets_length, &inst)
            && length > most
            && self.program.warnings.len() < limits::DIAGNOSTICS
        {
            self.program.warnings.push(mistakes::long_vector(self.b.span, length, most));
        }
        // A program that reads VL back goes by what it has become.
        if inst.uses().any(|register| self.length == register.into()) {
            self.program.warnings.retain(|warning| warning.code != Error::LongVector);
        }
        self.b.is_free = is_free;
        self.b.emit(inst);
        self.b.is_free = true;
        if let Some(dst) = sets_length {
            for (op, bound) in [(BinaryOp::Max, 0), (BinaryOp::Min, most)] {
                self.b.emit(Inst::Binary { op, dst, a: dst.into(), b: bound.into() });
            }
        }
        Ok(())
    }

    /// Refuses an instruction that can never be right, and checks at run time what cannot be known before.
    fn require_sound(&mut self, inst: &mut Inst) -> Parsed<()> {
        match *inst {
            Inst::Load { from, .. } => self.touch(from, 1.into(), true),
            Inst::Store { to, .. } => self.touch(to, 1.into(), false),
            Inst::Copy { to, from, words } => {
                self.touch(to.into(), words, false);
                self.touch(from.into(), words, true);
                self.require_size(words, 0)?;
            }
            Inst::Clear { at, words } => self.touch(at, (words as Word).into(), false),
            Inst::Vector(
                VectorInst::Fold { total, .. } | VectorInst::Scan { total, .. } | VectorInst::Last { total, .. },
            ) => {
                self.touch(total.into(), 1.into(), false);
                self.has_totals = true;
            }
            Inst::Check { value, low, high, failure } => self.require_order(value, [low, high], failure),
            Inst::Return(_) if self.role == Role::Process => {
                return Err(self.error(Error::Structure, "only a routine can return").help("END ends a process"));
            }
            Inst::Return(ref mut value @ None) => *value = Some(Operand::constant(0, self.returns_real)),
            Inst::Request { service: Service::End, .. } if self.role != Role::Process => {
                return Err(self.error(Error::Structure, "a routine cannot end its process").help("RET returns"));
            }
            Inst::Request { service: Service::End, .. } => self.end(),
            Inst::Request { service, ref operands, .. } => self.require_operands(service, operands)?,
            _ => {}
        }
        Ok(())
    }

    /// The engines take it that a check's bounds are in order.
    fn require_order(&mut self, value: Operand, [low, high]: [Operand; 2], failure: Failure) {
        if low.word().zip(high.word()).is_none_or(|(low, high)| low > high) {
            let in_order = self.b.label();
            self.b.branch(low, Relation::LessOrEqual, high, in_order);
            self.b.request(Service::Fail(failure), &[value, low, high]);
            self.b.place(in_order);
        }
    }

    /// A constant number of words is also what an instruction costs, and what the heap is laid out by.
    fn require_size(&self, words: Operand, least: Word) -> Parsed<()> {
        let most = limits::VARIABLE_WORDS as Word;
        match words.word().filter(|words| !(least..=most).contains(words)) {
            Some(_) => Err(self.error(Error::AssemblyValue, &format!("the size must be from {least} to {most} words"))),
            None => Ok(()),
        }
    }

    fn require_operands(&mut self, service: Service, operands: &[Operand]) -> Parsed<()> {
        let is_on_text = matches!(service, Service::Format(_) | Service::File(_, Payload::Text));
        let executable = &mut self.program.executable;
        executable.reads_characters |= matches!(service, Service::File(FileOp::ReadChar | FileOp::Get, _))
            || matches!(service, Service::File(FileOp::Buffer, Payload::Text));
        // The standard files need not lie among the areas.
        let is_standard = is_on_text && [executable.input, executable.output].map(Operand::Int).contains(&operands[0]);
        let parameters = Signature::of(service).parameters.into_iter().zip(operands).skip(is_standard.into());
        for (parameter, &value) in parameters {
            match (parameter, value) {
                (Parameter::Value(_), _) => {}
                (Parameter::Amount(most), _) => {
                    self.b.emit(Inst::Check { value, low: 0.into(), high: most.into(), failure: Failure::Operand })
                }
                (Parameter::Constant, Operand::Int(words)) => {
                    self.require_size(value, 1)?;
                    let largest = &mut self.program.executable.largest_object;
                    *largest = (*largest).max(words as u64);
                }
                (Parameter::Constant, _) => return Err(self.error(Error::Operands, "the size must be a constant")),
                (Parameter::Place(Size::Words(words)), _) => self.touch(value.into(), (words as Word).into(), false),
                (Parameter::Place(Size::Operand(position)), _) => {
                    self.require_size(operands[position], 0)?;
                    self.touch(value.into(), operands[position], false)
                }
            }
        }
        Ok(())
    }

    /// Checks that some words exist. To read what the vector unit is storing is to use its result.
    fn touch(&mut self, at: Address, words: Operand, reads: bool) {
        if reads && self.has_totals {
            self.wait();
        }
        let awaits_stores = reads && self.is_in_flight;
        let end = words.word().filter(|&words| words >= 0 && at.offset >= 0).and_then(|it| at.offset.checked_add(it));
        if awaits_stores {
            self.ready_unit();
        } else if at.registers().next().is_none() && end.is_some_and(|end| end <= self.program.data.end) {
            return;
        }
        self.b.emit(assembled(Assembled::Touch { at, words, awaits_stores }));
    }

    /// Another code, or another process, may have used the vector unit.
    fn ready_unit(&mut self) {
        if !std::mem::replace(&mut self.is_unit_ready, true) {
            if let Some(process) = self.process {
                self.b.emit(assembled(Assembled::Claim(process.into())));
            }
            self.b.emit(Inst::Vector(VectorInst::Length(self.length)));
        }
    }

    fn wait(&mut self) {
        if self.is_in_flight {
            self.ready_unit();
            self.b.emit(Inst::Vector(VectorInst::Wait));
            (self.is_in_flight, self.has_totals, self.is_unit_ready) = (false, false, false);
        }
    }

    /// The main program shows its registers, and any other process gives up its vector registers.
    fn end(&mut self) {
        if self.id != MAIN {
            return self.process.into_iter().for_each(|it| self.b.emit(assembled(Assembled::Release(it.into()))));
        }
        for (position, register) in self.program.shown_registers.clone() {
            let scalar = self.scalar_to_show(register);
            self.ready_unit();
            self.b.emit(assembled(Assembled::Show { position, value: scalar }));
        }
    }

    /// A call through a register goes to the adapter that has that number, if the arguments suit it.
    fn dispatch(&mut self, number: Reg, dst: Option<Reg>, arguments: Vec<Operand>, is_free: bool) -> Parsed<()> {
        let kinds: Vec<Kind> = arguments.iter().map(|it| Kind::of(it.is_real())).collect();
        let suited = self.program.headings.iter().filter_map(|(id, heading)| {
            let is_suited = heading.kinds == kinds && dst.is_none_or(|dst| dst.is_real == heading.returns_real);
            Some((heading.number.filter(|_| is_suited)?, id))
        });
        let (suited, done): (Vec<_>, _) = (suited.collect(), self.b.label());
        if self.program.lines + self.b.len() + suited.len() * (3 + arguments.len()) > limits::ASSEMBLED_LINES {
            return Err(
                self.error(Error::CompilerLimit, "there are too many adapters for so many calls through a register")
            );
        }
        self.wait();
        for (its_number, code) in suited {
            let other = self.b.label();
            self.b.branch(number, Relation::NotEqual, its_number, other);
            self.guarded(Inst::Call { callee: Callee::Direct(code), dst, arguments: arguments.clone() }, is_free)?;
            self.b.jump(done);
            self.b.place(other);
        }
        self.b.request(Service::Fail(Failure::Adapter), &[number.into()]);
        self.b.place(done);
        Ok(())
    }
}
