//! The language's operations in primitives. A lane that might fail, or that is too large for the short
//! sequence here, comes into doubt.

use super::{Expansion, Phase, Primitive, Step, Value};
use crate::ir::{BinaryOp, Relation, UnaryOp, Word, op};

/// Around this REAL the last bits count in ones, so an integer can be added to them, or read from them.
const PIVOT: f64 = (3u64 << 51) as f64;
/// The integers for which that works have this many bits.
const EXACT_BITS: u8 = 52;
const WORD_BITS: u8 = 64;
/// Terms of this size leave room for the sums of many.
const TERM_BITS: u8 = 48;

impl Expansion {
    pub(super) fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        match op {
            UnaryOp::RealNeg => self.with(Primitive::Xor, a, Word::MIN),
            UnaryOp::RealAbs => self.with(Primitive::And, a, Word::MAX),
            UnaryOp::RealSqr => self.binary(BinaryOp::RealMul, a, a),
            UnaryOp::Sqrt => {
                let negative = self.with(Primitive::RealLess, a, 0);
                self.doubt(negative);
                self.step(Step::Sqrt(a))
            }
            UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Arctan | UnaryOp::Exp | UnaryOp::Ln => {
                self.unless_idle(|this| this.function(op, a))
            }
            UnaryOp::ToReal => {
                self.doubt_unless_fits(a, EXACT_BITS);
                self.real(a)
            }
            UnaryOp::Trunc => {
                let (size, limit) = (self.unary(UnaryOp::RealAbs, a), self.constant(op::from_real(PIVOT / 3.0)));
                let too_large = self.compare(BinaryOp::RealCompare(Relation::Less), size, limit, false);
                self.doubt(too_large);
                let whole = self.step(Step::Truncate(a));
                self.integer(whole)
            }
            UnaryOp::Round => {
                // A whole half would carry the REAL just below one half up to 1.
                let sign = self.with(Primitive::And, a, Word::MIN);
                let outwards = self.with(Primitive::Or, sign, op::from_real(0.5f64.next_down()));
                let moved = self.apply(Primitive::RealAdd, a, outwards);
                self.unary(UnaryOp::Trunc, moved)
            }
            UnaryOp::Sqr => self.binary(BinaryOp::Mul, a, a),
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
                // Only the least integer stays negative.
                let zero = self.constant(0);
                let opposite = self.apply(Primitive::Sub, zero, a);
                let size = self.apply(Primitive::Max, a, opposite);
                if self.size(a) == WORD_BITS {
                    self.doubt(size);
                }
                self.sized(size, self.size(a) + 1)
            }
            UnaryOp::Ord | UnaryOp::Chr => a,
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        if matches!(op, BinaryOp::Add | BinaryOp::Sub) && self.has_many_sums && self.mask.is_none() {
            let unknown: Vec<Value> = [a, b].into_iter().filter(|&it| self.size(it) == WORD_BITS).collect();
            unknown.into_iter().for_each(|term| self.doubt_unless_fits(term, TERM_BITS));
        }
        match op {
            BinaryOp::RealDiv if self.constant_in(b).is_none_or(|bits| op.apply(bits, bits).is_none()) => {
                let zero = self.with(Primitive::RealEqual, b, 0);
                self.doubt(zero);
            }
            BinaryOp::Add | BinaryOp::Sub if self.size(a).max(self.size(b)) < WORD_BITS => {
                let result = self.unchecked(op, a, b);
                return self.sized(result, self.size(a).max(self.size(b)) + 1);
            }
            BinaryOp::Add | BinaryOp::Sub => {
                // A sum overflows if its sign differs from those of both its terms. For r = a - b, a is the sum.
                let result = self.unchecked(op, a, b);
                let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
                let differences = [term, b].map(|term| self.apply(Primitive::Xor, sum, term));
                let overflows = self.apply(Primitive::And, differences[0], differences[1]);
                self.doubt(overflows);
            }
            BinaryOp::Mul => return self.multiply(a, b),
            BinaryOp::Div | BinaryOp::Mod => {
                let is_shift = self.constant_in(b).is_some_and(|it| it.count_ones() == 1);
                let result =
                    if is_shift { self.divide(op, a, b) } else { self.unless_idle(|this| this.divide(op, a, b)) };
                // Outside the mask, a divisor may be anything.
                let is_sure = self.mask.is_none() || is_shift;
                let size = if op == BinaryOp::Mod { self.size(b) } else { self.size(a) + 1 };
                return self.sized(result, if is_sure { size } else { WORD_BITS });
            }
            _ => {}
        }
        self.unchecked(op, a, b)
    }

    pub(super) fn unchecked(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let primitive = match op {
            BinaryOp::RealAdd => Primitive::RealAdd,
            BinaryOp::RealSub => Primitive::RealSub,
            BinaryOp::RealMul => Primitive::RealMul,
            BinaryOp::RealDiv => Primitive::RealDiv,
            BinaryOp::RealMin => Primitive::RealMin,
            BinaryOp::RealMax => Primitive::RealMax,
            BinaryOp::Add | BinaryOp::WrappingAdd => Primitive::Add,
            BinaryOp::Sub | BinaryOp::WrappingSub => Primitive::Sub,
            // Only offsets within an array wrap, and no array has 2^31 words.
            BinaryOp::Mul | BinaryOp::WrappingMul => Primitive::ShortMul,
            BinaryOp::And => Primitive::And,
            BinaryOp::Or => Primitive::Or,
            BinaryOp::Xor => Primitive::Xor,
            BinaryOp::Shl => Primitive::ShiftLeft,
            BinaryOp::Shr => Primitive::ShiftRight,
            BinaryOp::Min => Primitive::Min,
            BinaryOp::Max => Primitive::Max,
            BinaryOp::Compare(_) | BinaryOp::RealCompare(_) => {
                let lanes = self.compare(op, a, b, true);
                return self.truth(lanes);
            }
            BinaryOp::Div | BinaryOp::Mod | BinaryOp::Bits => unreachable!("{op:?} is no single step"),
        };
        if let (Some(&a), Some(&b), Primitive::And | Primitive::Or) =
            (self.truths.get(&a), self.truths.get(&b), primitive)
        {
            let lanes = self.apply(primitive, a, b);
            return self.truth(lanes);
        }
        self.apply(primitive, a, b)
    }

    /// Computes something slow only in the strips that have a lane in the mask.
    fn unless_idle(&mut self, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        let Some(mask) = self.mask.take() else { return compute(self) };
        let outside = (self.doubt.take(), std::mem::take(&mut self.must_fit), self.sizes.clone());
        let start = self.push(Step::Skip(mask));
        let value = compute(self);
        self.doubt_sizes();
        self.push(Step::Rejoin);
        let (inside, phases) = (self.doubt, &self.steps.phases);
        self.known.retain(|_, value| *value < start || phases[*value] == Phase::Before);
        ((self.doubt, self.must_fit, self.sizes), self.mask) = (outside, Some(mask));
        inside.into_iter().for_each(|lanes| self.doubt(lanes));
        // What a register has left over may be a subnormal number, on which arithmetic is very slow.
        let harmless = self.constant(op::from_real(1.0));
        self.select(mask, value, harmless)
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let is_power =
            |this: &Self, it| this.constant_in(it).is_some_and(|it| it.count_ones() == 1 && (1..1 << 14).contains(&it));
        let product = if let Some((power, other)) = [(a, b), (b, a)].into_iter().find(|it| is_power(self, it.0)) {
            self.doubt_unless_fits(other, TERM_BITS);
            self.with(Primitive::ShiftLeft, other, self.constant_in(power).map_or(0, Word::ilog2).into())
        } else {
            [a, b].into_iter().for_each(|factor| self.doubt_unless_fits(factor, 32));
            self.apply(Primitive::ShortMul, a, b)
        };
        self.sized(product, self.size(a) + self.size(b))
    }

    pub(super) fn size(&self, value: Value) -> u8 {
        let of_constant = |it: Word| WORD_BITS + 1 - (it ^ (it >> 63)).leading_zeros() as u8;
        self.constant_in(value).map(of_constant).or_else(|| self.sizes.get(&value).copied()).unwrap_or(WORD_BITS)
    }

    /// Notes that a value fits so many bits.
    pub(super) fn sized(&mut self, value: Value, bits: u8) -> Value {
        self.sizes.insert(value, bits.min(self.size(value)));
        value
    }

    /// No SIMD unit divides integers. But the quotient of two exact reals never rounds up to the next whole number.
    fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let divisor = self.constant_in(b).filter(|&it| it > 0);
        if let Some(power) = divisor.filter(|it| it.count_ones() == 1) {
            if op == BinaryOp::Mod {
                return self.with(Primitive::And, a, power - 1);
            }
            let negative = self.is_negative(a);
            let size = self.negated_where(negative, a);
            let quotient = self.with(Primitive::ShiftRight, size, power.ilog2().into());
            return self.negated_where(negative, quotient);
        }
        if divisor.is_none() {
            let (zero, relation) =
                (self.constant(0), if op == BinaryOp::Mod { Relation::Greater } else { Relation::NotEqual });
            let fails = self.compare(BinaryOp::Compare(relation), b, zero, false);
            self.doubt(fails);
        }
        let [x, y] = [a, b].map(|operand| self.unary(UnaryOp::ToReal, operand));
        let quotient = self.apply(Primitive::RealDiv, x, y);
        let quotient = self.step(Step::Truncate(quotient));
        if op == BinaryOp::Div {
            // The least exact integer divided by -1 is one beyond the greatest, which the pivot still takes.
            return self.integer(quotient);
        }
        let multiple = self.apply(Primitive::RealMul, quotient, y);
        let multiple = self.integer(multiple);
        let remainder = self.apply(Primitive::Sub, a, multiple);
        let negative = self.is_negative(remainder);
        let lift = self.apply(Primitive::And, negative, b);
        self.apply(Primitive::Add, remainder, lift)
    }

    /// All ones in the lanes where a comparison gives `when`.
    pub(super) fn compare(&mut self, op: BinaryOp, a: Value, b: Value, when: bool) -> Value {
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
        let (lanes, holds) = match self.truths.get(&a) {
            Some(&lanes) if primitive == Primitive::Equal && self.constant_in(b) == Some(0) => (lanes, !holds),
            _ => (self.apply(primitive, a, b), holds),
        };
        if holds == when { lanes } else { self.with(Primitive::Xor, lanes, -1) }
    }

    /// 1 in the lanes that are all ones.
    fn truth(&mut self, lanes: Value) -> Value {
        let truth = self.with(Primitive::And, lanes, 1);
        self.truths.insert(truth, lanes);
        self.sized(truth, 2)
    }

    /// Doubts the lanes that do not fit a signed number of so many bits.
    pub(super) fn doubt_unless_fits(&mut self, a: Value, bits: u8) {
        if self.size(a) > bits {
            let positive = self.with(Primitive::Add, a, 1 << (bits - 1));
            let mut joined = self.masked(positive);
            if let Some(at) = self.must_fit.iter().position(|it| it.0 == bits) {
                let (_, others) = self.must_fit.remove(at);
                joined = self.apply(Primitive::Or, others, joined);
            }
            self.must_fit.push((bits, joined));
            self.sized(a, if self.mask.is_none() { bits } else { WORD_BITS });
        }
    }

    /// Any bit beyond those that are allowed is the top one, or carries into it.
    pub(super) fn doubt_sizes(&mut self) {
        for (bits, joined) in std::mem::take(&mut self.must_fit) {
            let carried = self.with(Primitive::Add, joined, Word::MAX - ((1 << bits) - 1));
            let beyond = self.apply(Primitive::Or, joined, carried);
            self.doubt_anyway(beyond);
        }
    }

    fn is_negative(&mut self, a: Value) -> Value {
        let zero = self.constant(0);
        self.apply(Primitive::Greater, zero, a)
    }

    /// `lanes` has all ones where the sign is to change.
    fn negated_where(&mut self, lanes: Value, a: Value) -> Value {
        let complement = self.apply(Primitive::Xor, a, lanes);
        self.apply(Primitive::Sub, complement, lanes)
    }

    /// A small integer as a REAL.
    pub(super) fn real(&mut self, a: Value) -> Value {
        let shifted = self.with(Primitive::Add, a, op::from_real(PIVOT));
        self.with(Primitive::RealSub, shifted, op::from_real(PIVOT))
    }

    /// The integer nearest to a small REAL.
    pub(super) fn integer(&mut self, x: Value) -> Value {
        let shifted = self.with(Primitive::RealAdd, x, op::from_real(PIVOT));
        self.with(Primitive::Sub, shifted, op::from_real(PIVOT))
    }
}
