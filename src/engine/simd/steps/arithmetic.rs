//! The language's operations in primitives. A lane that might fail, or that is too large for the short
//! sequence here, comes into doubt.

use super::{Expansion, Primitive, Step, Value};
use crate::ir::{BinaryOp, Relation, UnaryOp, Word, op};

/// Around this REAL the last bits count in ones, so an integer can be added to them, or read from them.
const PIVOT: f64 = (3u64 << 51) as f64;
/// The integers for which that works have this many bits.
const EXACT_BITS: u8 = 52;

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
            UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Arctan | UnaryOp::Exp | UnaryOp::Ln => self.function(op, a),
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
                let negative = self.is_negative(a);
                let size = self.negated_where(negative, a);
                self.doubt(size);
                size
            }
            UnaryOp::Ord | UnaryOp::Chr => a,
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match op {
            BinaryOp::RealDiv if self.constant_in(b).is_none_or(|bits| op.apply(bits, bits).is_none()) => {
                let zero = self.with(Primitive::RealEqual, b, 0);
                self.doubt(zero);
            }
            BinaryOp::Add | BinaryOp::Sub => {
                // A sum overflows if its sign differs from those of both its terms. For r = a - b, a is the sum.
                let result = self.unchecked(op, a, b);
                let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
                let differences = [term, b].map(|term| self.apply(Primitive::Xor, sum, term));
                let overflows = self.apply(Primitive::And, differences[0], differences[1]);
                self.doubt(overflows);
            }
            BinaryOp::Mul => [a, b].into_iter().for_each(|factor| self.doubt_unless_fits(factor, 32)),
            BinaryOp::Div | BinaryOp::Mod => return self.divide(op, a, b),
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
            BinaryOp::Min | BinaryOp::Max => {
                let is_greater = self.apply(Primitive::Greater, a, b);
                return if op == BinaryOp::Max { self.select(is_greater, a, b) } else { self.select(is_greater, b, a) };
            }
            BinaryOp::Compare(_) | BinaryOp::RealCompare(_) => {
                let lanes = self.compare(op, a, b, true);
                return self.with(Primitive::And, lanes, 1);
            }
            BinaryOp::Div | BinaryOp::Mod | BinaryOp::Bits => unreachable!("{op:?} is no single step"),
        };
        self.apply(primitive, a, b)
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
        let lanes = self.apply(primitive, a, b);
        if holds == when { lanes } else { self.with(Primitive::Xor, lanes, -1) }
    }

    /// Doubts the lanes that do not fit a signed number of so many bits.
    pub(super) fn doubt_unless_fits(&mut self, a: Value, bits: u8) {
        let half: Word = 1 << (bits - 1);
        if !self.constant_in(a).is_some_and(|value| (-half..half).contains(&value)) {
            let (above_least, greatest) = (self.with(Primitive::Add, a, half), self.constant(half - 1));
            let below_greatest = self.apply(Primitive::Sub, greatest, a);
            let outside = self.apply(Primitive::Or, above_least, below_greatest);
            self.doubt(outside);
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
