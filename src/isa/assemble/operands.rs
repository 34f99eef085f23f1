//! Fills the slots of an instruction from its operands as they are written.

use super::mistakes::{self, mismatch};
use super::parse::{Statement, Written};
use super::routine::Routine;
use super::{Parsed, lexer::Token};
use crate::diagnostic::{Code, Diagnostic, Remark};
use crate::ir::{UnaryOp, Word};
use crate::isa::notation::{self, Form, Kind, Register, Slot};
use crate::isa::*;
use crate::limits;

const ANY_WORD: std::ops::RangeInclusive<Word> = Word::MIN..=Word::MAX;

impl<'a> Routine<'_, 'a> {
    /// The instruction of a statement. The arithmetic that its addresses need is emitted, and takes no time.
    pub(super) fn instruction(&mut self, statement: &'a Statement<'a>) -> Parsed<Form> {
        if statement.head.text.eq_ignore_ascii_case("NOP") {
            return self.no_operation(statement);
        }
        let blank =
            notation::named(statement.head.text).ok_or_else(|| mistakes::unknown_instruction(statement.head))?;
        let (mut form, mut rest) = (blank.clone(), &statement.operands[..]);
        let slots = form.slots();
        let is_open = matches!(slots.last(), Some(Slot::Labels(_) | Slot::Call(..) | Slot::Returned(_)));
        if rest.len() + usize::from(is_open) < slots.len() || (!is_open && rest.len() > slots.len()) {
            return Err(mistakes::wrong_count(statement, blank, slots.len()));
        }
        let with_example = |error: Diagnostic| match error.remarks.last() {
            Some(Remark::Label(..)) if error.code == Code::Operands => mistakes::with_example(error, blank),
            _ => error,
        };
        let mut result = Kind::Any;
        for slot in slots {
            self.fill(slot, statement, &mut rest, &mut result).map_err(with_example)?;
        }
        require_its_shape(statement, blank, &form)?;
        for address in statement.operands.iter().filter(|it| !it.is_immediate && it.register().is_none()) {
            let area = self.program.symbols.area_in(&address.value);
            self.program.data.note_use(area, works_on_reals(&form.inst));
            if let Some(area) = area {
                self.program.mixing.note_use(area, &form.inst, statement.span);
            }
        }
        self.program.mixing.note_instruction(&mut form);
        self.program.unwritten.note_instruction(&mut form, statement.span);
        Ok(form)
    }

    /// NOP takes its cycle, to set a register that nothing reads.
    fn no_operation(&mut self, statement: &Statement) -> Parsed<Form> {
        if !statement.operands.is_empty() {
            return Err(mistakes::wrong_use(statement, ""));
        }
        Ok(Form { inst: Inst::Move { dst: self.b.scratch(false), value: 0.into() }, is_textbook: false })
    }

    fn fill(
        &mut self,
        slot: Slot,
        statement: &Statement,
        rest: &mut &'a [Written<'a>],
        result: &mut Kind,
    ) -> Parsed<()> {
        match (slot, *rest) {
            (Slot::Labels(labels), all) => *labels = all.iter().map(|it| self.label(it)).collect::<Parsed<_>>()?,
            (Slot::Returned(_), []) => {}
            (Slot::Returned(value), [written]) => *value = Some(self.value(written, Kind::of(self.returns_real))?),
            (Slot::Call(dst, callee, arguments), [results @ .., call]) if results.len() <= 1 => {
                *dst = results.first().map(|it| self.result(it, Kind::Any)).transpose()?;
                (*callee, *arguments) = self.call(call, results.first().zip(*dst))?;
            }
            (Slot::Returned(_), _) => return Err(mistakes::wrong_use(statement, "R1")),
            (Slot::Call(..), _) => return Err(mistakes::wrong_use(statement, "R1,name(R2,#3)")),
            (slot, _) => self.fill_one(slot, rest.split_off_first().expect("they have been counted"), result)?,
        }
        Ok(())
    }

    fn fill_one(&mut self, slot: Slot, written: &'a Written<'a>, result: &mut Kind) -> Parsed<()> {
        let most_words = limits::VARIABLE_WORDS as Word;
        match slot {
            Slot::Result(dst, kind) => {
                *dst = self.result(written, kind)?;
                *result = Kind::of(dst.is_real);
            }
            Slot::Value(value, kind) => {
                *value = self.value(written, if kind == Kind::Alike { *result } else { kind })?
            }
            Slot::Words(words) => *words = self.immediate(written, 0..=1 << 40)? as u64,
            Slot::Payload(words) => *words = self.immediate(written, 1..=most_words)? as u32,
            Slot::Step(step) => *step = self.immediate(written, ANY_WORD)?,
            Slot::Address(address) => *address = self.scalar_address(written)?,
            Slot::Place(place) => {
                let address = self.scalar_address(written)?;
                *place = self.b.sum(address);
            }
            Slot::Stream(stream) => {
                let address = self.address(written, written.inside.as_deref().unwrap_or_default())?;
                let stride = written.stride.as_ref().map_or(Ok(self.stride), |it| self.value(it, Kind::Integer))?;
                *stream = Stream { base: self.b.sum(Address { offset: 0, ..address }), offset: address.offset, stride };
            }
            Slot::Indexed(base, offsets) => match written.inside.as_deref() {
                Some([registers @ .., last])
                    if written.stride.is_none() && (last.is_immediate || last.register().is_some()) =>
                {
                    let address = self.address(written, registers)?;
                    (*base, *offsets) = (self.b.sum(address), self.vector_operand(last, Kind::Integer)?);
                }
                _ => return Err(mismatch(written, "an address with a vector of indices")),
            },
            Slot::VectorResult(dst) => {
                *dst = self.vector(written)?.ok_or_else(|| mismatch(written, "a vector register"))?
            }
            Slot::Vector(operand, kind) => *operand = self.vector_operand(written, kind)?,
            Slot::Fixed(register) if written.register() == Some(register) => {}
            Slot::Fixed(register) => return Err(mismatch(written, &format!("`{register}`"))),
            Slot::Label(label) => *label = self.label(written)?,
            Slot::Process(code) => *code = self.program.process(written)?,
            Slot::Labels(_) | Slot::Call(..) | Slot::Returned(_) => unreachable!("it takes all that are left"),
        }
        Ok(())
    }

    /// A scalar register of the right kind.
    pub(super) fn result(&mut self, written: &Written, kind: Kind) -> Parsed<Reg> {
        let reg = written.register().map(|register| self.scalar(register, written.span)).transpose()?.flatten();
        reg.filter(|reg| kind == Kind::Any || kind == Kind::of(reg.is_real)).ok_or_else(|| {
            let error = mismatch(written, describe(kind));
            if reg.is_some() { error.note("FLOAT, FTRUNC and FROUND convert between the two") } else { error }
        })
    }

    fn value(&mut self, written: &Written, kind: Kind) -> Parsed<Operand> {
        match written.register() {
            Some(_) => self.result(written, kind).map(Operand::Reg),
            None if written.is_immediate && kind == Kind::Integer => {
                self.immediate(written, ANY_WORD).map(Operand::Int)
            }
            None if written.is_immediate => self.program.symbols.constant(written, kind == Kind::Real),
            None => Err(lacks_hash(written, &format!("{} or a constant", describe(kind)))),
        }
    }

    fn immediate(&mut self, written: &Written, range: std::ops::RangeInclusive<Word>) -> Parsed<Word> {
        if written.is_immediate {
            self.program.symbols.integer(written, range)
        } else {
            Err(lacks_hash(written, "a constant"))
        }
    }

    fn vector(&mut self, written: &Written) -> Parsed<Option<VectorReg>> {
        let Some(register @ Register::Vector(number)) = written.register() else { return Ok(None) };
        require_known(register, number, limits::VECTOR_REGISTERS, written.span)?;
        Ok(Some(VectorReg(number)))
    }

    fn vector_operand(&mut self, written: &Written, kind: Kind) -> Parsed<VectorOperand> {
        Ok(match (self.vector(written)?, written.register()) {
            (Some(reg), _) => VectorOperand::Vector(reg),
            // The textbook's vectors are of reals, also where they are indices that an integer is added to.
            (_, Some(Register::Integer(_) | Register::Length | Register::Stride)) if kind == Kind::Real => {
                let integer = self.value(written, Kind::Integer)?;
                VectorOperand::Scalar(self.b.unary(UnaryOp::ToReal, integer))
            }
            (_, None) if !written.is_immediate && !is_number(written) => return Err(mismatch(written, "a register")),
            _ => VectorOperand::Scalar(self.value(written, kind)?),
        })
    }

    pub(super) fn scalar_address(&mut self, written: &Written) -> Parsed<Address> {
        match &written.stride {
            Some(stride) => Err(Diagnostic::new(Code::Operands, stride.span, "only LV and SV take a stride")),
            None => self.address(written, written.inside.as_deref().unwrap_or_default()),
        }
    }

    fn address(&mut self, written: &Written, registers: &[Written]) -> Parsed<Address> {
        if let Some(register @ Register::Integer(_)) = written.register() {
            return Err(mismatch(written, "an address").help(format!("the address in it is written `({register})`")));
        } else if written.is_immediate || written.register().is_some() {
            return Err(mismatch(written, "an address"));
        } else if let Some(indices) = registers.iter().find(|it| matches!(it.register(), Some(Register::Vector(_)))) {
            return Err(mismatch(indices, describe(Kind::Integer)).help("LVI and SVI take a vector of indices"));
        }
        let mut address = Address::from(Operand::Int(self.program.symbols.integer(written, ANY_WORD)?));
        for register in registers {
            let reg = self.result(register, Kind::Integer)?;
            address = self.b.displace(address, reg.into());
        }
        Ok(address)
    }

    /// `name(R1,#2)`, or `R3(R1,#2)` for the adapter whose number is in R3.
    fn call(&mut self, written: &Written, dst: Option<(&Written, Reg)>) -> Parsed<(Callee, Vec<Operand>)> {
        let name = written.word().filter(|it| it.token == Token::Name).ok_or_else(|| mismatch(written, "a routine"))?;
        let arguments = written.inside.as_deref().unwrap_or_default();
        if let Some(register @ Register::Integer(_)) = Register::named(name.text) {
            let callee = Callee::Indirect(self.scalar(register, name.span)?.expect("it is a scalar"));
            return Ok((callee, arguments.iter().map(|it| self.value(it, Kind::Any)).collect::<Parsed<_>>()?));
        }
        let (id, heading) = self.program.routine(name, arguments.len())?;
        let (kinds, result) = (heading.kinds.clone(), Kind::of(heading.returns_real));
        if let Some((dst, _)) = dst.filter(|(_, reg)| Kind::of(reg.is_real) != result) {
            return Err(mismatch(dst, describe(result)).help("a routine gives a real if its heading ends in `, real`"));
        }
        let arguments = arguments.iter().zip(kinds).map(|(it, kind)| self.value(it, kind));
        Ok((Callee::Direct(id), arguments.collect::<Parsed<_>>()?))
    }
}

pub fn require_known(register: Register, number: u32, limit: u32, span: crate::source::Span) -> Parsed<()> {
    let message = || format!("the {} registers are numbered from 0 to {}", &register.to_string()[..1], limit - 1);
    if number < limit { Ok(()) } else { Err(Diagnostic::new(Code::Operands, span, message())) }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Integer => "an integer register",
        Kind::Real => "a real register",
        Kind::Any | Kind::Alike => "a scalar register",
    }
}

fn is_number(written: &Written) -> bool {
    written.is_plain() && written.name().is_none()
}

fn lacks_hash(written: &Written, wanted: &str) -> Diagnostic {
    let error = mismatch(written, wanted);
    if written.is_plain() && written.register().is_none() { error.help("a constant has `#` before it") } else { error }
}

/// Whether the areas that it names hold reals.
fn works_on_reals(inst: &Inst) -> bool {
    match *inst {
        Inst::Load { dst, .. } => dst.is_real,
        Inst::Store { value, .. } => value.is_real(),
        Inst::Vector(VectorInst::Fold { op, .. } | VectorInst::Scan { op, .. }) => op.takes_real(),
        Inst::Vector(_) => true,
        _ => false,
    }
}

/// The last letters of a mnemonic say which operands are vectors, registers or constants. A constant may stand for
/// a scalar register.
fn require_its_shape(statement: &Statement, blank: &Form, form: &Form) -> Parsed<()> {
    let fits = |blank: Operand, found: Operand| blank.reg().is_some() || found.reg().is_none();
    let both_fit = |blanks: [VectorOperand; 2], found: [VectorOperand; 2]| {
        blanks.into_iter().zip(found).all(|pair| match pair {
            (VectorOperand::Scalar(blank), VectorOperand::Scalar(found)) => fits(blank, found),
            (blank, found) => std::mem::discriminant(&blank) == std::mem::discriminant(&found),
        })
    };
    let pair = |inst| match inst {
        VectorInst::Binary { a, b, .. } | VectorInst::Merge { a, b, .. } | VectorInst::Mask(Condition { a, b, .. }) => {
            Some([a, b])
        }
        _ => None,
    };
    let is_right = match (&blank.inst, &form.inst) {
        (&Inst::Move { value: blank, .. }, &Inst::Move { value: found, .. })
        | (&Inst::Binary { b: blank, .. }, &Inst::Binary { b: found, .. }) => fits(blank, found),
        (_, Inst::Vector(VectorInst::Gather { offsets, .. } | VectorInst::Scatter { offsets, .. })) => {
            !form.is_textbook || matches!(offsets, VectorOperand::Vector(_))
        }
        (&Inst::Vector(blank), &Inst::Vector(found)) => {
            pair(blank).zip(pair(found)).is_none_or(|it| both_fit(it.0, it.1))
        }
        _ => true,
    };
    if is_right {
        return Ok(());
    }
    let message = format!("`{}` does not take these operands", statement.head.text);
    let error = mistakes::with_example(Diagnostic::new(Code::Operands, statement.span, message), blank);
    Err(match form.mnemonic() {
        other if other == blank.mnemonic() => error,
        other => error.note(format!("with these, the instruction is `{other}`")),
    })
}
