//! Builds one [`Code`] line by line: registers, labels, and the folding of constants.

use crate::ir::{BinaryOp, Relation, UnaryOp};
use crate::isa::*;

pub struct Builder {
    lines: Vec<Line>,
    labels: PrimaryMap<Label, u32>,
    registers: u32,
    /// The scratch registers of each kind, and how many of them the open statements hold.
    scratch: [Vec<Reg>; 2],
    in_use: [usize; 2],
    /// The first line since the last label. Lines from here on can only be reached in order.
    straight_from: usize,
    platform: Platform,
    /// What the next lines are put down to.
    pub span: Span,
    /// Whether the next lines are bookkeeping, which takes no model time.
    pub is_free: bool,
    /// Whether frames and parcels are taken and freed in order of time. Caches make their addresses matter, which
    /// must then not depend on how far each process has run ahead.
    pub allocates_in_turn: bool,
}

/// The scratch registers in use at some point.
#[derive(Clone, Copy)]
pub struct Mark([usize; 2]);

impl Builder {
    pub fn new(platform: Platform, span: Span) -> Builder {
        Builder {
            lines: Vec::new(),
            labels: PrimaryMap::new(),
            registers: 0,
            scratch: Default::default(),
            in_use: [0; 2],
            straight_from: 0,
            platform,
            span,
            is_free: false,
            allocates_in_turn: false,
        }
    }

    /// A register that is never reused.
    pub fn register(&mut self, is_real: bool) -> Reg {
        self.registers += 1;
        Reg { number: self.registers - 1, is_real }
    }

    /// A register that lasts until the enclosing [`Builder::release`].
    pub fn scratch(&mut self, is_real: bool) -> Reg {
        let kind = usize::from(is_real);
        if self.in_use[kind] == self.scratch[kind].len() {
            let reg = self.register(is_real);
            self.scratch[kind].push(reg);
        }
        self.in_use[kind] += 1;
        self.scratch[kind][self.in_use[kind] - 1]
    }

    pub fn mark(&self) -> Mark {
        Mark(self.in_use)
    }

    pub fn release(&mut self, mark: Mark) {
        self.in_use = mark.0;
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label] = self.lines.len() as u32;
        self.straight_from = self.lines.len();
    }

    /// A new label on the next line.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub fn emit(&mut self, inst: Inst) {
        if self.allocates_in_turn
            && matches!(inst.service(), Some(Service::Grow | Service::Keep | Service::Release | Service::Parcel))
        {
            self.emit(Inst::Sync);
        }
        let work = if self.is_free || self.platform == Platform::Host { 0 } else { cost::cycles(&inst) };
        self.lines.push(Line { work, ..Line::new(inst, self.span) });
    }

    /// The host has no cycles to count, so there a poll itself burns `fuel`.
    pub fn poll(&mut self, fuel: u64) {
        let work = if self.platform == Platform::Host { fuel } else { 0 };
        self.lines.push(Line { work, ..Line::new(Inst::Poll, self.span) });
    }

    /// Tells the optimiser that what only this point leads to need not be compiled beforehand.
    pub fn doom(&mut self) {
        let next = self.label();
        self.lines.push(Line { frequency: Frequency::Doomed, ..Line::new(Inst::Jump(next), self.span) });
        self.place(next);
    }

    pub fn replace(&mut self, line: usize, inst: Inst) {
        self.lines[line].inst = inst;
    }

    pub fn scale_work(&mut self, line: usize, factor: u64) {
        self.lines[line].work *= factor;
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn since(&self, line: usize) -> impl Iterator<Item = &Inst> {
        self.lines[line..].iter().map(|line| &line.inst)
    }

    pub fn lines_since(&self, line: usize) -> &[Line] {
        &self.lines[line..]
    }

    /// Where a label has been placed.
    pub fn line_of(&self, label: Label) -> usize {
        self.labels[label] as usize
    }

    /// Emits an instruction that sets a new scratch register.
    pub fn define(&mut self, is_real: bool, inst: impl FnOnce(Reg) -> Inst) -> Reg {
        let dst = self.scratch(is_real);
        self.emit(inst(dst));
        dst
    }

    /// A scratch register with the value, which later assignments leave alone.
    pub fn copy(&mut self, value: impl Into<Operand>) -> Reg {
        let value = value.into();
        self.define(value.is_real(), |dst| Inst::Move { dst, value })
    }

    pub fn is_scratch(&self, reg: Reg) -> bool {
        self.scratch[usize::from(reg.is_real)].binary_search_by_key(&reg.number, |reg| reg.number).is_ok()
    }

    /// Sets `to`, and is the last use of `value`: if the line before has just computed it, that line
    /// puts it in `to` instead.
    pub fn assign(&mut self, to: Reg, value: Operand) {
        let is_fresh = value.reg().is_some_and(|reg| self.is_scratch(reg));
        let last = self.lines[self.straight_from..].last_mut().map(|line| &mut line.inst);
        let may_move = |inst: &&mut Inst| {
            use Inst::*;
            matches!(inst, Unary { .. } | Binary { .. } | Load { .. } | Call { .. } | Request { .. })
        };
        match last.filter(may_move).and_then(Inst::result_mut) {
            Some(dst) if is_fresh && Operand::Reg(*dst) == value => *dst = to,
            _ => self.emit(Inst::Move { dst: to, value }),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Operand {
        match op {
            UnaryOp::Ord | UnaryOp::Chr => a,
            _ => self.define(op.gives_real(), |dst| Inst::Unary { op, dst, a }).into(),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        use BinaryOp::{And, Or, WrappingAdd, WrappingMul, WrappingSub};
        let (a, b) = (a.into(), b.into());
        match (op, a, b) {
            (_, Operand::Int(a), Operand::Int(b)) if let Some(value) = op.apply(a, b) => value.into(),
            (WrappingAdd | WrappingSub | Or, same, Operand::Int(0))
            | (WrappingAdd | Or, Operand::Int(0), same)
            | (WrappingMul, same, Operand::Int(1))
            | (WrappingMul, Operand::Int(1), same)
            | (And, same, Operand::Int(-1)) => same,
            (WrappingMul | And, _, Operand::Int(0)) | (WrappingMul | And, Operand::Int(0), _) => 0.into(),
            _ => self.define(op.gives_real(), |dst| Inst::Binary { op, dst, a, b }).into(),
        }
    }

    // Arithmetic on addresses and counters, which cannot fail.

    pub fn add(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.binary(BinaryOp::WrappingAdd, a, b)
    }

    pub fn subtract(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.binary(BinaryOp::WrappingSub, a, b)
    }

    pub fn multiply(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.binary(BinaryOp::WrappingMul, a, b)
    }

    pub fn increase(&mut self, counter: Reg, by: impl Into<Operand>) {
        self.emit(Inst::Binary { op: BinaryOp::WrappingAdd, dst: counter, a: counter.into(), b: by.into() });
    }

    /// An address with `words` added.
    pub fn displace(&mut self, address: Address, words: Operand) -> Address {
        match (address, words) {
            (_, Operand::Int(words) | Operand::Real(words)) => address.plus(words),
            (Address { base: Some(base), index: Some(index), .. }, Operand::Reg(reg)) => {
                Address { base: self.add(base, index).reg(), index: Some(reg), ..address }
            }
            (Address { base, index, .. }, Operand::Reg(reg)) => {
                Address { base: base.or(index), index: Some(reg), ..address }
            }
        }
    }

    /// An address as a value.
    pub fn sum(&mut self, address: Address) -> Operand {
        let registers = address.registers().fold(Operand::Int(0), |sum, reg| self.add(sum, reg));
        self.add(registers, address.offset)
    }

    pub fn load(&mut self, is_real: bool, from: Address, access: Access) -> Reg {
        self.define(is_real, |dst| Inst::Load { dst, from, access })
    }

    pub fn store(&mut self, to: Address, value: impl Into<Operand>, access: Access) {
        self.emit(Inst::Store { to, value: value.into(), access });
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Inst::Jump(target));
    }

    /// Jumps if the relation holds between two ordinals.
    pub fn branch(&mut self, a: impl Into<Operand>, relation: Relation, b: impl Into<Operand>, target: Label) {
        match (a.into(), b.into()) {
            (Operand::Int(a), Operand::Int(b)) if relation.holds(a, b) => self.jump(target),
            (Operand::Int(_), Operand::Int(_)) => {}
            (a, b) => self.emit(Inst::Branch { op: BinaryOp::Compare(relation), a, b, when: true, target }),
        }
    }

    pub fn request(&mut self, service: Service, operands: &[Operand]) {
        self.emit(Inst::Request { service, dst: None, operands: operands.into() });
    }

    /// A request with a reply.
    pub fn ask(&mut self, is_real: bool, service: Service, operands: &[Operand]) -> Reg {
        self.define(is_real, |dst| Inst::Request { service, dst: Some(dst), operands: operands.into() })
    }

    /// Moves the lines from `line` on to the front. They hold no label: they are the prologue, which
    /// can be written only once the size of the frame is known.
    pub fn move_to_front(&mut self, line: usize) {
        let moved = self.lines.len() - line;
        self.lines.rotate_right(moved);
        self.labels.values_mut().for_each(|line| *line += moved as u32);
    }

    pub fn finish(self, name: Name, role: Role, span: Span, parameters: Vec<Reg>, returns_real: bool) -> Code {
        let Builder { registers, lines, labels, .. } = self;
        let mut code =
            Code { name, role, span, parameters, returns_real, registers, lines, labels, inlined: PrimaryMap::new() };
        drop_unreachable(&mut code);
        code
    }
}

/// Drops the lines that nothing leads to, such as the scalar version of a loop that never needs it.
fn drop_unreachable(code: &mut Code) {
    let is_reached = code.reached_from(0);
    let kept: Vec<u32> =
        (0..).zip(&is_reached).filter(|(_, is_reached)| **is_reached).map(|(number, _)| number).collect();
    code.labels.values_mut().for_each(|line| *line = kept.partition_point(|number| number < line) as u32);
    let mut is_reached = is_reached.into_iter();
    code.lines.retain(|_| is_reached.next() == Some(true));
}
