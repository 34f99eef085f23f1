//! A loop's body in the few [`Primitive`]s that every SIMD unit has, with its checks and masks spelled out.

use crate::ir::{BinaryOp, Relation, UnaryOp, Word, op};
use crate::isa::{Condition, Operand, Stream, VectorInst, VectorLoop, VectorOperand, VectorReg};
use rustc_hash::FxHashMap;

/// The position of the step that computes it.
pub type Value = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Splat(Operand),
    Count {
        first: Operand,
        step: Word,
    },
    Load(Stream),
    /// A value, and the mask of the lanes to store unless that is all of them.
    Store(Stream, Value, Option<Value>),
    /// A base, and each lane's offset from it.
    Gather(Operand, Value),
    /// A base, the offsets, the value and the mask.
    Scatter(Operand, Value, Value, Option<Value>),
    /// Leaves a value in this slot after the kernel's inputs, in case the strip must be resumed.
    Save(usize, Value),
    Apply(Primitive, Value, Value),
    Sqrt(Value),
    ShiftRight(Value, u8),
    /// Stops if any lane's top bit is set. The strip is then resumed at this position in the loop's body.
    Doubt(Value, usize),
}

/// A comparison gives all ones or all zeros in each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Primitive {
    RealAdd,
    RealSub,
    RealMul,
    RealDiv,
    RealLess,
    RealLessOrEqual,
    RealEqual,
    Add,
    Sub,
    /// Right only for operands that fit 32 bits.
    ShortMul,
    Greater,
    Equal,
    And,
    Or,
    Xor,
}

pub fn expand(region: &VectorLoop) -> Vec<Step> {
    let mut expansion = Expansion::default();
    // What comes after the last store can be done again.
    let mut resume = 0;
    for (position, &(inst, _)) in region.body.iter().enumerate() {
        let stores = matches!(inst, VectorInst::Store { .. } | VectorInst::Scatter { .. });
        if stores || matches!(inst, VectorInst::Gather { .. }) {
            expansion.settle_doubts(region, resume);
        }
        resume = if stores { position + 1 } else { resume };
        expansion.instruction(inst);
    }
    expansion.settle_doubts(region, resume);
    expansion.steps
}

#[derive(Default)]
struct Expansion {
    steps: Vec<Step>,
    registers: FxHashMap<VectorReg, Value>,
    /// What need not be computed again: any splat or count, and the rest until the next store.
    known: FxHashMap<Step, Value>,
    /// All ones in the lanes that are in the mask, unless all are.
    mask: Option<Value>,
    /// The lanes that have come into doubt since the last store, by their top bits.
    doubt: Option<Value>,
}

impl Expansion {
    fn instruction(&mut self, inst: VectorInst) {
        let (dst, value) = match inst {
            VectorInst::Load { dst, from } => (dst, self.step(Step::Load(from))),
            VectorInst::Count { dst, first, step } => (dst, self.step(Step::Count { first, step })),
            VectorInst::Unary { op, dst, a } => {
                let a = self.operand(a);
                (dst, self.unary(op, a))
            }
            VectorInst::Binary { op, dst, a, b } => {
                let (a, b) = (self.operand(a), self.operand(b));
                (dst, self.binary(op, a, b))
            }
            VectorInst::Merge { dst, a, b } => {
                let (a, b) = (self.operand(a), self.operand(b));
                (dst, self.mask.map_or(a, |mask| self.select(mask, a, b)))
            }
            VectorInst::Store { to, value } => {
                let value = self.operand(value);
                return self.store(Step::Store(to, value, self.mask));
            }
            VectorInst::Gather { dst, base, offsets } => {
                // The lanes outside the mask load the word at the base, which lowering has seen to exist.
                let offsets = self.operand(offsets);
                let offsets = self.masked(offsets);
                (dst, self.step(Step::Gather(base, offsets)))
            }
            VectorInst::Scatter { base, offsets, value } => {
                let (offsets, value) = (self.operand(offsets), self.operand(value));
                return self.store(Step::Scatter(base, offsets, value, self.mask));
            }
            VectorInst::Check { value, low, high, .. } => {
                let (value, [low, high]) = (self.operand(value), [low, high].map(|it| self.step(Step::Splat(it))));
                let [below, above] = [(low, value), (value, high)].map(|(a, b)| self.apply(Primitive::Greater, a, b));
                let outside = self.apply(Primitive::Or, below, above);
                return self.doubt(outside);
            }
            VectorInst::Mask(Condition { op, a, b, when }) => {
                let (a, b) = (self.operand(a), self.operand(b));
                let chosen = self.compare(op, a, b, when);
                return self.mask = Some(self.masked(chosen));
            }
            VectorInst::Unmask => return self.mask = None,
            VectorInst::Length(_) | VectorInst::Wait => unreachable!("only the model's strips have these"),
        };
        self.registers.insert(dst, value);
    }

    fn store(&mut self, step: Step) {
        self.steps.push(step);
        self.known.retain(|step, _| matches!(step, Step::Splat(_) | Step::Count { .. }));
    }

    /// Stops if any lane is in doubt, having saved what it takes to resume the strip at `position`.
    fn settle_doubts(&mut self, region: &VectorLoop, position: usize) {
        if let Some(lanes) = self.doubt.take() {
            let live = region.live(position).into_iter().enumerate();
            self.steps.extend(live.map(|(slot, reg)| Step::Save(slot, self.registers[&reg])));
            self.steps.push(Step::Doubt(lanes, position));
        }
    }

    fn operand(&mut self, operand: VectorOperand) -> Value {
        match operand {
            VectorOperand::Vector(reg) => self.registers[&reg],
            VectorOperand::Scalar(scalar) => self.step(Step::Splat(scalar)),
        }
    }

    /// Zero in the lanes outside the mask.
    fn masked(&mut self, value: Value) -> Value {
        self.mask.map_or(value, |mask| self.apply(Primitive::And, mask, value))
    }

    /// `a` in the lanes that are all ones, and `b` in the others.
    fn select(&mut self, lanes: Value, a: Value, b: Value) -> Value {
        let difference = self.apply(Primitive::Xor, a, b);
        let change = self.apply(Primitive::And, lanes, difference);
        self.apply(Primitive::Xor, b, change)
    }

    /// All ones in the lanes where a comparison gives `when`.
    fn compare(&mut self, op: BinaryOp, a: Value, b: Value, when: bool) -> Value {
        use {BinaryOp::*, Relation::*};
        let (primitive, a, b, holds) = match op {
            Compare(it @ (Equal | NotEqual)) => (Primitive::Equal, a, b, it == Equal),
            Compare(it @ (Greater | LessOrEqual)) => (Primitive::Greater, a, b, it == Greater),
            Compare(it @ (Less | GreaterOrEqual)) => (Primitive::Greater, b, a, it == Less),
            RealCompare(it @ (Equal | NotEqual)) => (Primitive::RealEqual, a, b, it == Equal),
            RealCompare(Less) => (Primitive::RealLess, a, b, true),
            RealCompare(Greater) => (Primitive::RealLess, b, a, true),
            RealCompare(LessOrEqual) => (Primitive::RealLessOrEqual, a, b, true),
            RealCompare(GreaterOrEqual) => (Primitive::RealLessOrEqual, b, a, true),
            _ => unreachable!("{op:?} is no comparison"),
        };
        let lanes = self.apply(primitive, a, b);
        if holds == when { lanes } else { self.with(Primitive::Xor, lanes, -1) }
    }

    fn step(&mut self, step: Step) -> Value {
        *self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn apply(&mut self, primitive: Primitive, a: Value, b: Value) -> Value {
        self.step(Step::Apply(primitive, a, b))
    }

    fn constant(&mut self, value: Word) -> Value {
        self.step(Step::Splat(value.into()))
    }

    fn with(&mut self, primitive: Primitive, a: Value, constant: Word) -> Value {
        let b = self.constant(constant);
        self.apply(primitive, a, b)
    }

    fn doubt(&mut self, lanes: Value) {
        let lanes = self.masked(lanes);
        self.doubt = Some(self.doubt.map_or(lanes, |earlier| self.apply(Primitive::Or, earlier, lanes)));
    }

    /// Doubts the lanes that do not fit a signed number of so many bits.
    fn doubt_unless_fits(&mut self, a: Value, bits: u8) {
        if matches!(self.steps[a], Step::Splat(Operand::Int(value)) if value.unsigned_abs() < 1 << (bits - 1)) {
            return;
        }
        let unsigned = self.with(Primitive::Add, a, 1 << (bits - 1));
        let excess = self.step(Step::ShiftRight(unsigned, bits));
        let lanes = self.with(Primitive::Greater, excess, 0);
        self.doubt(lanes);
    }

    fn known_constant(&self, value: Value) -> Word {
        match self.steps[value] {
            Step::Splat(Operand::Int(constant)) => constant,
            _ => unreachable!("on the host, the planner allows only a constant here"),
        }
    }

    /// `lanes` has all ones where the sign is to change.
    fn negated_where(&mut self, lanes: Value, a: Value) -> Value {
        let complement = self.apply(Primitive::Xor, a, lanes);
        self.apply(Primitive::Sub, complement, lanes)
    }

    /// Adding 2^52 to a smaller REAL rounds it, and leaves the whole number in the last bits.
    fn truncate(&mut self, a: Value) -> Value {
        let pivot = op::from_real((1u64 << 52) as f64);
        let (size, limit) = (self.with(Primitive::And, a, Word::MAX), self.constant(pivot));
        let too_large = self.compare(BinaryOp::RealCompare(Relation::Less), size, limit, false);
        self.doubt(too_large);
        let shifted = self.apply(Primitive::RealAdd, size, limit);
        let [nearest, rounded] = [Primitive::Sub, Primitive::RealSub].map(|it| self.apply(it, shifted, limit));
        // A comparison gives -1 where it holds.
        let rounded_up = self.apply(Primitive::RealLess, size, rounded);
        let whole = self.apply(Primitive::Add, nearest, rounded_up);
        let negative = self.with(Primitive::RealLess, a, 0);
        self.negated_where(negative, whole)
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        match op {
            UnaryOp::RealNeg => self.with(Primitive::Xor, a, Word::MIN),
            UnaryOp::RealAbs => self.with(Primitive::And, a, Word::MAX),
            UnaryOp::RealSqr => self.binary(BinaryOp::RealMul, a, a),
            UnaryOp::Sqrt => {
                let negative = self.with(Primitive::RealLess, a, 0);
                self.doubt(negative);
                self.step(Step::Sqrt(a))
            }
            UnaryOp::ToReal => {
                // Around 1.5 * 2^52 the last bits of a REAL count in ones, so an integer can be added to them.
                let pivot = op::from_real((3u64 << 51) as f64);
                self.doubt_unless_fits(a, 52);
                let shifted = self.with(Primitive::Add, a, pivot);
                self.with(Primitive::RealSub, shifted, pivot)
            }
            UnaryOp::Sqr => self.binary(BinaryOp::Mul, a, a),
            UnaryOp::Trunc => self.truncate(a),
            UnaryOp::Odd => self.with(Primitive::And, a, 1),
            UnaryOp::Not => {
                let zero = self.constant(0);
                self.binary(BinaryOp::Compare(Relation::Equal), a, zero)
            }
            UnaryOp::Complement => self.with(Primitive::Xor, a, -1),
            UnaryOp::Succ | UnaryOp::Pred => {
                let step = self.constant(if op == UnaryOp::Succ { 1 } else { -1 });
                self.binary(BinaryOp::Add, a, step)
            }
            UnaryOp::Neg => {
                let zero = self.constant(0);
                self.binary(BinaryOp::Sub, zero, a)
            }
            UnaryOp::Abs => {
                let zero = self.constant(0);
                let negative = self.apply(Primitive::Greater, zero, a);
                let complement = self.apply(Primitive::Xor, a, negative);
                self.binary(BinaryOp::Sub, complement, negative)
            }
            _ => unreachable!("the planner leaves {op:?} scalar on the host"),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let primitive = match op {
            BinaryOp::RealAdd => Primitive::RealAdd,
            BinaryOp::RealSub => Primitive::RealSub,
            BinaryOp::RealMul => Primitive::RealMul,
            BinaryOp::RealDiv => {
                if !matches!(self.steps[b], Step::Splat(Operand::Real(bits)) if op.apply(bits, bits).is_some()) {
                    let zero = self.with(Primitive::RealEqual, b, 0);
                    self.doubt(zero);
                }
                Primitive::RealDiv
            }
            BinaryOp::Add | BinaryOp::Sub => {
                // A sum overflows if its sign differs from those of both its terms. For r = a - b, a is the sum.
                let result = self.apply(if op == BinaryOp::Add { Primitive::Add } else { Primitive::Sub }, a, b);
                let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
                let differences = [term, b].map(|term| self.apply(Primitive::Xor, sum, term));
                let overflows = self.apply(Primitive::And, differences[0], differences[1]);
                self.doubt(overflows);
                return result;
            }
            BinaryOp::Mul => {
                [a, b].into_iter().for_each(|factor| self.doubt_unless_fits(factor, 32));
                Primitive::ShortMul
            }
            BinaryOp::Compare(_) | BinaryOp::RealCompare(_) => {
                let lanes = self.compare(op, a, b, true);
                return self.step(Step::ShiftRight(lanes, 63));
            }
            BinaryOp::Min | BinaryOp::Max | BinaryOp::RealMin | BinaryOp::RealMax => {
                let (low, high) = if matches!(op, BinaryOp::Min | BinaryOp::RealMin) { (b, a) } else { (a, b) };
                let less = if op.takes_real() { BinaryOp::RealCompare } else { BinaryOp::Compare }(Relation::Less);
                let is_beyond = self.compare(less, low, high, true);
                return self.select(is_beyond, b, a);
            }
            BinaryOp::Shr => return self.step(Step::ShiftRight(a, self.known_constant(b) as u8)),
            BinaryOp::Mod => return self.with(Primitive::And, a, self.known_constant(b) - 1),
            BinaryOp::Div => {
                let zero = self.constant(0);
                let negative = self.apply(Primitive::Greater, zero, a);
                let size = self.negated_where(negative, a);
                let quotient = self.step(Step::ShiftRight(size, self.known_constant(b).ilog2() as u8));
                return self.negated_where(negative, quotient);
            }
            BinaryOp::WrappingAdd => Primitive::Add,
            BinaryOp::WrappingSub => Primitive::Sub,
            // Only offsets within an array are multiplied so, and no array has 2^31 words.
            BinaryOp::WrappingMul => Primitive::ShortMul,
            BinaryOp::And => Primitive::And,
            BinaryOp::Or => Primitive::Or,
            BinaryOp::Xor => Primitive::Xor,
            _ => unreachable!("the planner leaves {op:?} scalar on the host"),
        };
        self.apply(primitive, a, b)
    }
}

impl Step {
    pub fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Step::Scatter(_, a, b, mask) => [Some(a), Some(b), mask],
            Step::Apply(_, a, b) => [Some(a), Some(b), None],
            Step::Store(_, a, mask) => [Some(a), mask, None],
            Step::Gather(_, a) | Step::Save(_, a) | Step::Sqrt(a) | Step::ShiftRight(a, _) | Step::Doubt(a, _) => {
                [Some(a), None, None]
            }
            Step::Splat(_) | Step::Count { .. } | Step::Load(_) => [None; 3],
        };
        operands.into_iter().flatten()
    }
}
