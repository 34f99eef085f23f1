//! The operations on words, in Cranelift's IR. Each must agree with its `apply`, failures included.

use super::compiler::Helper;
use super::translator::Translator;
use crate::ir::{BinaryOp, Relation, UnaryOp, Word};
use crate::isa::{Operand, POINTER_ADDRESS, Test};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

impl Translator<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Value {
        let a = self.operand(a);
        let checked = match op {
            UnaryOp::Neg | UnaryOp::Abs => {
                let overflows = self.b.ins().icmp_imm_s(IntCC::Equal, a, Word::MIN);
                (if op == UnaryOp::Neg { self.b.ins().ineg(a) } else { self.b.ins().iabs(a) }, overflows)
            }
            UnaryOp::Sqr => self.b.ins().smul_overflow(a, a),
            UnaryOp::Succ | UnaryOp::Pred => {
                let step = self.b.ins().iconst(I64, if op == UnaryOp::Succ { 1 } else { -1 });
                self.b.ins().sadd_overflow(a, step)
            }
            UnaryOp::Odd => return self.b.ins().band_imm_u(a, 1),
            UnaryOp::Not => {
                let is_false = self.b.ins().icmp_imm_s(IntCC::Equal, a, 0);
                return self.b.ins().uextend(I64, is_false);
            }
            UnaryOp::Complement => return self.b.ins().bnot(a),
            UnaryOp::Ord | UnaryOp::Chr => return a,
            UnaryOp::ToReal => return self.b.ins().fcvt_from_sint(F64, a),
            UnaryOp::Trunc | UnaryOp::Round => return self.whole(a, op == UnaryOp::Round),
            UnaryOp::RealNeg => return self.b.ins().fneg(a),
            UnaryOp::RealAbs => return self.b.ins().fabs(a),
            UnaryOp::RealSqr => return self.b.ins().fmul(a, a),
            UnaryOp::Sqrt => {
                self.fail_if_real(a, FloatCC::LessThan, 0.0, &[a]);
                return self.b.ins().sqrt(a);
            }
            UnaryOp::Elementary(function) => {
                if function.takes_only_positive() {
                    self.fail_if_real(a, FloatCC::LessThanOrEqual, 0.0, &[a]);
                }
                return self.helper(Helper::Elementary(function), &[a])[0];
            }
        };
        self.ask_if(checked.1, &[a]);
        checked.0
    }

    fn fail_if_real(&mut self, x: Value, condition: FloatCC, limit: f64, operands: &[Value]) {
        let limit = self.b.ins().f64const(limit);
        let fails = self.b.ins().fcmp(condition, x, limit);
        self.ask_if(fails, operands);
    }

    fn whole(&mut self, mut x: Value, rounds: bool) -> Value {
        self.fail_if_real(x, FloatCC::LessThan, Word::MIN as f64, &[x]);
        self.fail_if_real(x, FloatCC::UnorderedOrGreaterThanOrEqual, Word::MAX as f64, &[x]);
        if rounds {
            // A whole half would carry the REAL just below one half up to 1.
            let almost_half = self.b.ins().f64const(0.5f64.next_down());
            let outwards = self.b.ins().fcopysign(almost_half, x);
            x = self.b.ins().fadd(x, outwards);
        }
        self.b.ins().fcvt_to_sint(I64, x)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Value {
        if let BinaryOp::Compare(_) | BinaryOp::RealCompare(_) = op {
            let holds = self.compare(Test { op, a: left, b: right }, true);
            return self.b.ins().uextend(I64, holds);
        }
        let (a, b) = (self.operand(left), self.operand(right));
        let is_positive = matches!(right, Operand::Int(1..));
        let checked = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul
                if let Some(checked) = self.with_constant(op, left, right) =>
            {
                checked
            }
            BinaryOp::Add => self.b.ins().sadd_overflow(a, b),
            BinaryOp::Sub => self.b.ins().ssub_overflow(a, b),
            BinaryOp::Mul => self.b.ins().smul_overflow(a, b),
            BinaryOp::Div => {
                if !is_positive {
                    let is_zero = self.b.ins().icmp_imm_s(IntCC::Equal, b, 0);
                    let (not_least, not_minus_one) = (self.b.ins().bxor_imm_s(a, Word::MIN), self.b.ins().bnot(b));
                    let either = self.b.ins().bor(not_least, not_minus_one);
                    let overflows = self.b.ins().icmp_imm_s(IntCC::Equal, either, 0);
                    [is_zero, overflows].into_iter().for_each(|fails| self.ask_if(fails, &[a, b]));
                }
                return self.b.ins().sdiv(a, b);
            }
            BinaryOp::Mod if matches!(right, Operand::Int(n @ 1..) if n.count_ones() == 1) => {
                let mask = self.b.ins().iadd_imm_s(b, -1);
                return self.b.ins().band(a, mask);
            }
            BinaryOp::Mod => {
                if !is_positive {
                    let fails = self.b.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, b, 0);
                    self.ask_if(fails, &[a, b]);
                }
                return self.modulo(a, b);
            }
            BinaryOp::And if right == POINTER_ADDRESS.into() => return self.low_half(a),
            BinaryOp::And => return self.b.ins().band(a, b),
            BinaryOp::Or => return self.b.ins().bor(a, b),
            BinaryOp::Xor => return self.b.ins().bxor(a, b),
            BinaryOp::Shl | BinaryOp::Shr => {
                let shifted = if op == BinaryOp::Shl { self.b.ins().ishl(a, b) } else { self.b.ins().ushr(a, b) };
                let (is_short, zero) =
                    (self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, b, 64), self.operand(0.into()));
                return self.b.ins().select(is_short, shifted, zero);
            }
            BinaryOp::Min => return self.b.ins().smin(a, b),
            BinaryOp::Max => return self.b.ins().smax(a, b),
            BinaryOp::RealMin | BinaryOp::RealMax => {
                let (low, high) = if op == BinaryOp::RealMin { (b, a) } else { (a, b) };
                let is_beyond = self.b.ins().fcmp(FloatCC::LessThan, low, high);
                return self.b.ins().select(is_beyond, b, a);
            }
            BinaryOp::RealAdd => return self.b.ins().fadd(a, b),
            BinaryOp::RealSub => return self.b.ins().fsub(a, b),
            BinaryOp::RealMul => return self.b.ins().fmul(a, b),
            BinaryOp::RealDiv => {
                if !matches!(right, Operand::Real(bits) if op.apply(bits, bits).is_some()) {
                    self.fail_if_real(b, FloatCC::Equal, 0.0, &[a, b]);
                }
                return self.b.ins().fdiv(a, b);
            }
            BinaryOp::WrappingAdd => return self.b.ins().iadd(a, b),
            BinaryOp::WrappingSub => return self.b.ins().isub(a, b),
            BinaryOp::WrappingMul if let Operand::Int(factor) = right => return self.times(a, factor),
            BinaryOp::WrappingMul => return self.b.ins().imul(a, b),
            BinaryOp::Bits => {
                let [zero, ones, top] = [0, -1, 63].map(|value| self.operand(value.into()));
                let (low, high) = (self.b.ins().smax(a, zero), self.b.ins().smin(b, top));
                let unused = self.b.ins().isub(top, high);
                let (from_low, to_high) = (self.b.ins().ishl(ones, low), self.b.ins().ushr(ones, unused));
                let (bits, is_empty) =
                    (self.b.ins().band(from_low, to_high), self.b.ins().icmp(IntCC::SignedGreaterThan, low, high));
                return self.b.ins().select(is_empty, zero, bits);
            }
            BinaryOp::Compare(_) | BinaryOp::RealCompare(_) => unreachable!("taken above"),
        };
        self.ask_if(checked.1, &[a, b]);
        checked.0
    }

    /// The result, and whether it overflows, if one operand is a constant. Then a comparison tells, which Cranelift
    /// joins to its branch, as it does not the processor's flag.
    fn with_constant(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Option<(Value, Value)> {
        let (a, constant) = match (left, right) {
            (a, Operand::Int(constant)) => (a, constant),
            (Operand::Int(constant), a) if op != BinaryOp::Sub => (a, constant),
            _ => return None,
        };
        let a = self.operand(a);
        if op == BinaryOp::Mul {
            let [least, most] = [Word::MIN, Word::MAX].map(|end| end / constant.max(1));
            return (constant > 0).then(|| {
                let position = self.b.ins().iadd_imm_s(a, least.wrapping_neg());
                let overflows = self.b.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, position, most.wrapping_sub(least));
                (self.times(a, constant), overflows)
            });
        }
        let step = if op == BinaryOp::Add { constant } else { constant.checked_neg()? };
        let (beyond, limit) =
            if step < 0 { (IntCC::SignedLessThan, Word::MIN) } else { (IntCC::SignedGreaterThan, Word::MAX) };
        Some((self.b.ins().iadd_imm_s(a, step), self.b.ins().icmp_imm_s(beyond, a, limit - step)))
    }

    /// For a positive `b`. Few programs take the MOD of a negative number, so a branch is quicker than arithmetic.
    fn modulo(&mut self, a: Value, b: Value) -> Value {
        let (is_negative, done) = (self.b.ins().icmp_imm_s(IntCC::SignedLessThan, a, 0), self.b.create_block());
        let result = self.b.append_block_param(done, I64);
        self.off_the_path(is_negative, |this| {
            // Counting down from -1 is counting up from 0, backwards.
            let complement = this.b.ins().bnot(a);
            let remainder = this.b.ins().urem(complement, b);
            let below = this.b.ins().bnot(remainder);
            let remainder = this.b.ins().iadd(below, b);
            this.b.ins().jump(done, &[remainder.into()]);
        });
        let remainder = self.b.ins().urem(a, b);
        self.b.ins().jump(done, &[remainder.into()]);
        self.continue_in(done);
        result
    }

    /// Both kinds of processor add a number to its shifted self in one short step.
    fn times(&mut self, a: Value, factor: Word) -> Value {
        if !matches!(factor, 3 | 5 | 9) {
            return self.b.ins().imul_imm_s(a, factor);
        }
        let shifted = self.b.ins().ishl_imm_u(a, i64::from(factor.ilog2()));
        self.b.ins().iadd(a, shifted)
    }

    pub fn low_half(&mut self, a: Value) -> Value {
        let half = self.b.ins().ireduce(I32, a);
        self.b.ins().uextend(I64, half)
    }

    /// Whether a test gives `when`.
    pub fn compare(&mut self, Test { op, a, b }: Test, when: bool) -> Value {
        let (BinaryOp::Compare(relation) | BinaryOp::RealCompare(relation)) = op else {
            unreachable!("it is a comparison")
        };
        let (a, b) = (self.operand(a), self.operand(b));
        let (on_integers, on_reals) = match relation {
            Relation::Equal => (IntCC::Equal, FloatCC::Equal),
            Relation::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
            Relation::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Relation::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Relation::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Relation::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        };
        let (on_integers, on_reals) =
            if when { (on_integers, on_reals) } else { (on_integers.complement(), on_reals.complement()) };
        if op.takes_real() { self.b.ins().fcmp(on_reals, a, b) } else { self.b.ins().icmp(on_integers, a, b) }
    }
}
