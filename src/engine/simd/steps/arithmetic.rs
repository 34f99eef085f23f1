//! The language's operations in primitives. A lane that might fail, or that is too large for the short
//! sequence here, comes into doubt.

use super::{Expansion, Phase, Primitive, Step, Value};
use crate::ir::{BinaryOp, Interval, Relation, UnaryOp, Word, op};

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
            UnaryOp::Elementary(function) => self.unless_idle(|this| this.function(function, a)),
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
                let size = if self.is_wide {
                    self.step(Step::Abs(a))
                } else {
                    let zero = self.constant(0);
                    let opposite = self.apply(Primitive::Sub, zero, a);
                    self.apply(Primitive::Max, a, opposite)
                };
                if self.range(a).holds(Word::MIN) {
                    self.doubt(size);
                    return size;
                }
                self.ranged(size, self.range(a).unary(op).values)
            }
            UnaryOp::Ord | UnaryOp::Chr => a,
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match op {
            BinaryOp::RealDiv if let Some(factor) = self.constant_in(b).and_then(op::exact_reciprocal) => {
                return self.with(Primitive::RealMul, a, factor);
            }
            BinaryOp::RealDiv if self.constant_in(b).is_none_or(|bits| op.apply(bits, bits).is_none()) => {
                let zero = self.with(Primitive::RealEqual, b, 0);
                self.doubt(zero);
            }
            BinaryOp::Add | BinaryOp::Sub => return self.sum(op, a, b),
            BinaryOp::Mul => return self.multiply(a, b),
            BinaryOp::Div | BinaryOp::Mod => {
                let is_shift = self.constant_in(b).is_some_and(|it| it > 0 && it.count_ones() == 1);
                let result =
                    if is_shift { self.divide(op, a, b) } else { self.unless_idle(|this| this.divide(op, a, b)) };
                // Outside the mask, the operands may be anything.
                return if self.mask.is_none() || is_shift { self.ranged_as(result, op, a, b) } else { result };
            }
            BinaryOp::Min | BinaryOp::Max | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Shr => {
                let result = self.unchecked(op, a, b);
                return self.ranged_as(result, op, a, b);
            }
            _ => {}
        }
        self.unchecked(op, a, b)
    }

    fn sum(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        for (term, other) in [(a, b), (b, a)] {
            if self.range(term).bits() < WORD_BITS || self.constant_in(term).is_some() {
                continue;
            } else if self.has_many_sums && self.mask.is_none() {
                self.doubt_unless_fits(term, TERM_BITS);
            } else if self.is_fixed(term) && self.range(other).bits() <= TERM_BITS {
                self.doubt_unless_fits(term, WORD_BITS - 2);
            }
        }
        let result = self.unchecked(op, a, b);
        if self.range(a).binary(op, self.range(b)).is_safe {
            return self.ranged_as(result, op, a, b);
        }
        // A sum overflows if its sign differs from those of both its terms. For r = a - b, a is the sum.
        let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
        let differences = [term, b].map(|term| self.apply(Primitive::Xor, sum, term));
        let overflows = self.apply(Primitive::And, differences[0], differences[1]);
        self.doubt(overflows);
        result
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
        let outside = (std::mem::take(&mut self.doubts), self.ranges.clone());
        let start = self.push(Step::Skip(mask));
        let value = compute(self);
        self.doubt_sizes();
        self.push(Step::Rejoin);
        let (inside, phases) = (self.doubts.lanes, &self.steps.phases);
        self.known.retain(|_, value| *value < start || phases[*value] == Phase::Before);
        ((self.doubts, self.ranges), self.mask) = (outside, Some(mask));
        if let Some(lanes) = inside {
            self.doubt(lanes);
        }
        // What a register has left over may be a subnormal number, on which arithmetic is very slow.
        let harmless = self.constant(op::from_real(1.0));
        self.select(mask, value, harmless)
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let is_power =
            |this: &Self, it| this.constant_in(it).is_some_and(|it| it.count_ones() == 1 && (1..1 << 14).contains(&it));
        let product = if let Some((power, other)) = [(a, b), (b, a)].into_iter().find(|it| is_power(self, it.0)) {
            self.doubt_unless_fits(other, TERM_BITS);
            match self.constant_in(power).map_or(0, Word::ilog2) {
                1 => self.apply(Primitive::Add, other, other),
                bits => self.with(Primitive::ShiftLeft, other, bits.into()),
            }
        } else {
            [a, b].into_iter().for_each(|factor| self.doubt_unless_fits(factor, 32));
            let product = self.apply(Primitive::ShortMul, a, b);
            // Outside the mask, the factors may have lost their high halves.
            if [a, b].iter().any(|&factor| self.range(factor).bits() > 32) {
                return product;
            }
            product
        };
        self.ranged(product, self.range(a).binary(BinaryOp::WrappingMul, self.range(b)).values)
    }

    pub(super) fn range(&self, value: Value) -> Interval {
        let known = || self.ranges.get(&value).copied().unwrap_or(Interval::ANY);
        self.constant_in(value).map_or_else(known, Interval::from)
    }

    /// Notes that a value lies in a range.
    pub(super) fn ranged(&mut self, value: Value, range: Interval) -> Value {
        self.ranges.insert(value, self.range(value).meet(range));
        value
    }

    fn ranged_as(&mut self, result: Value, op: BinaryOp, a: Value, b: Value) -> Value {
        self.ranged(result, self.range(a).binary(op, self.range(b)).values)
    }

    /// No SIMD unit divides integers. But the quotient of two exact reals never rounds up to the next whole number.
    fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let (divisor, is_natural) = (self.constant_in(b).filter(|&it| it > 0), self.range(a).low >= 0);
        if let Some(power) = divisor.filter(|it| it.count_ones() == 1) {
            if op == BinaryOp::Mod {
                return self.with(Primitive::And, a, power - 1);
            }
            if is_natural {
                return self.with(Primitive::ShiftRight, a, power.ilog2().into());
            }
            let negative = self.is_negative(a);
            let size = self.negated_where(negative, a);
            let quotient = self.with(Primitive::ShiftRight, size, power.ilog2().into());
            return self.negated_where(negative, quotient);
        }
        if let Some((factor, shift)) = divisor.and_then(|it| self.range(a).reciprocal(it))
            && [self.range(a), self.range(b), factor.into()].iter().all(|it| it.bits() <= 32)
        {
            let product = self.with(Primitive::ShortMul, a, factor);
            let quotient = self.with(Primitive::ShiftRight, product, shift);
            let multiple = self.apply(Primitive::ShortMul, quotient, b);
            return if op == BinaryOp::Div { quotient } else { self.apply(Primitive::Sub, a, multiple) };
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
        if is_natural {
            return remainder;
        }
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
        self.ranged(truth, Interval::BOOLEAN)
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
