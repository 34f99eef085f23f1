//! EXP, LN, SIN, COS and ARCTAN without branches.
//!
//! Scalar code calls the `libm` crate, and vector code must give its very digits. So the methods and the
//! coefficients are those that it has from Sun's fdlibm, and every rounding comes in the same place. The
//! rare arguments for which it goes another way come into doubt.

use super::{Expansion, Primitive, Step, Value};
use crate::ir::{Elementary, Word, op};
use std::cell::RefCell;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E};
use std::ops;

/// Constants in parts, of which all but the last have so few bits that a product with them is exact.
const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
const HALF_PI: [f64; 2] = [1.5707963267341256, 6.077100506506192e-11];
const HALF_PI_REST: [f64; 2] = [6.077100506303966e-11, 2.0222662487959506e-21];

const EXP: [f64; 5] =
    [0.16666666666666602, -0.0027777777777015593, 6.613756321437934e-5, -1.6533902205465252e-6, 4.1381367970572385e-8];
const LN_EVEN: [f64; 4] = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const LN_ODD: [f64; 3] = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];
const SIN: [f64; 6] = [
    -0.16666666666666632,
    0.00833333333332249,
    -0.0001984126982985795,
    2.7557313707070068e-6,
    -2.5050760253406863e-8,
    1.58969099521155e-10,
];
const COS: [f64; 6] = [
    0.0416666666666666,
    -0.001388888888887411,
    2.480158728947673e-5,
    -2.7557314351390663e-7,
    2.087572321298175e-9,
    -1.1359647557788195e-11,
];
const ARCTAN_EVEN: [f64; 6] = [
    0.3333333333333293,
    0.14285714272503466,
    0.09090887133436507,
    0.06661073137387531,
    0.049768779946159324,
    0.016285820115365782,
];
const ARCTAN_ODD: [f64; 5] =
    [-0.19999999999876483, -0.11111110405462356, -0.0769187620504483, -0.058335701337905735, -0.036531572744216916];
/// From each limit on, ARCTAN is reckoned from a known angle, which comes in two parts.
const ANGLES: [(f64, [f64; 2]); 4] = [
    (0.4375, [0.4636476090008061, 2.2698777452961687e-17]),
    (0.6875, [FRAC_PI_4, 3.061616997868383e-17]),
    (1.1875, [0.982793723247329, 1.3903311031230998e-17]),
    (2.4375, [FRAC_PI_2, 6.123233995736766e-17]),
];

const FRACTION_BITS: Word = 52;
const BIAS: Word = 1023;

/// The least REAL whose upper 32 bits are these.
fn from_high_word(bits: u64) -> f64 {
    f64::from_bits(bits << 32)
}

type Sequence = for<'e> fn(Lanes<'e>) -> Lanes<'e>;

const SEQUENCES: &[(Elementary, Sequence)] = &[
    (Elementary::Exp, exp),
    (Elementary::Ln, ln),
    (Elementary::Sin, |x| sine(x.abs(), 0).bits(Primitive::Xor, x.sign())),
    (Elementary::Cos, |x| sine(x.abs(), 1)),
    (Elementary::Arctan, |x| arctan(x.abs()).bits(Primitive::Xor, x.sign())),
];

impl Expansion {
    pub(super) fn function(&mut self, function: Elementary, a: Value) -> Value {
        let expansion = RefCell::new(std::mem::take(self));
        let x = Lanes { value: a, expansion: &expansion };
        let sequence = SEQUENCES.iter().find(|it| it.0 == function).map_or(all_in_doubt as Sequence, |it| it.1);
        let value = sequence(x).value;
        *self = expansion.into_inner();
        value
    }
}

/// A function that has no sequence here is left to scalar code.
fn all_in_doubt(x: Lanes) -> Lanes {
    x.bits(Primitive::Or, -1).is_doubted();
    x
}

/// With x = k ln 2 + r, it is 2^k times a rational function of r.
fn exp(x: Lanes) -> Lanes {
    let vanishes = x.below(-746.0);
    x.abs().below(708.0).bits(Primitive::Or, vanishes).is_required();
    let k = (x.abs() * LOG2_E + 0.5).with(|it, a| it.step(Step::Truncate(a)));
    let k = x.abs().below(from_high_word(0x3fd62e43)).choose(0.0, k).bits(Primitive::Or, x.sign());
    let (high, low) = (x - k * LN_2[0], k * LN_2[1]);
    let r = high - low;
    let c = r - r * r * (r * r).polynomial(&EXP);
    let near_one = r * c / (x.like(2.0) - c) - low + high + 1.0;
    let power = k.with(Expansion::integer).bits(Primitive::Add, BIAS).bits(Primitive::ShiftLeft, FRACTION_BITS);
    let is_tiny = x.abs().below(from_high_word(0x3e300001));
    vanishes.choose(0.0, is_tiny.choose(x + 1.0, near_one * power))
}

/// With x = 2^k (1 + f), it is k ln 2 and a series in f / (2 + f).
fn ln(x: Lanes) -> Lanes {
    x.like(f64::MIN_POSITIVE).below(x).bits(Primitive::And, x.below(f64::INFINITY)).is_required();
    // 1 + f lies within a factor of the root of 2 from 1.
    let least = op::from_real(from_high_word(0x3fe6a09e));
    let moved = x.bits(Primitive::Add, op::from_real(1.0) - least);
    let k = moved.exponent().bits(Primitive::Sub, BIAS).with(Expansion::real);
    let f = moved.bits(Primitive::And, (1 << FRACTION_BITS) - 1).bits(Primitive::Add, least) - 1.0;
    let (half_square, s) = (f * 0.5 * f, f / (f + 2.0));
    let (square, fourth) = (s * s, s * s * (s * s));
    let series = square * fourth.polynomial(&LN_EVEN) + fourth * fourth.polynomial(&LN_ODD);
    s * (half_square + series) + k * LN_2[1] - half_square + f + k * LN_2[0]
}

/// The sine of an angle that is not negative, and so many quarter turns more.
fn sine(x: Lanes, quarters: Word) -> Lanes {
    let turns = (x * FRAC_2_PI).with(Expansion::integer);
    let (angle, tail) = reduced(x, turns.with(Expansion::real));
    let (square, cube) = (angle * angle, angle * angle * angle);
    let fourth = square * square;

    let series = square.polynomial(&SIN[1..4]) + square * fourth * square.polynomial(&SIN[4..]);
    let mut sine = angle - (square * (tail * 0.5 - cube * series) - tail - cube * SIN[0]);
    if quarters == 0 {
        sine = x.below(FRAC_PI_4).choose(angle + cube * (square * series + SIN[0]), sine);
    }
    let series = square * square.polynomial(&COS[..3]) + fourth * fourth * square.polynomial(&COS[3..]);
    let (one, half_square) = (x.like(1.0), square * 0.5);
    let rough = one - half_square;
    let cosine = rough + (one - rough - half_square + (square * series - angle * tail));

    let quadrant = turns.bits(Primitive::Add, quarters);
    let is_even = quadrant.bits(Primitive::And, 1).bits(Primitive::Equal, 0);
    is_even.choose(sine, cosine).bits(Primitive::Xor, quadrant.bits(Primitive::ShiftLeft, 62).sign())
}

/// What is left of an angle after so many quarter turns, and the error in that.
fn reduced<'e>(x: Lanes<'e>, turns: Lanes<'e>) -> (Lanes<'e>, Lanes<'e>) {
    let lost_bits = |left: Lanes<'e>| x.exponent().bits(Primitive::Sub, left.abs().exponent());
    let (rough, excess) = (x - turns * HALF_PI[0], turns * HALF_PI[1]);
    // Near a multiple of a quarter turn most bits cancel, and it takes more digits of pi.
    let cancels = lost_bits(rough - excess).bits(Primitive::Greater, 16);
    let finer = rough - turns * HALF_PI_REST[0];
    let finer_excess = turns * HALF_PI_REST[1] - (rough - finer - turns * HALF_PI_REST[0]);
    let (rest, excess) = (cancels.choose(finer, rough), cancels.choose(finer_excess, excess));
    let angle = rest - excess;
    // For the first few turns `libm` has short cuts, whose limits are not quite these.
    let is_borderline = cancels.bits(Primitive::Or, x.like(FRAC_PI_4 - 1e-5).below(angle.abs()));
    x.below(7.1).bits(Primitive::And, is_borderline).is_doubted();
    lost_bits(angle).bits(Primitive::Greater, 49).is_doubted();
    x.below(from_high_word(0x413921fb)).is_required();
    (angle, rest - angle - excess)
}

/// The nearest of a few known angles, and a series for the rest.
fn arctan(x: Lanes) -> Lanes {
    x.below(from_high_word(0x44100000)).is_required();
    let one = x.like(1.0);
    let tangents = [(x * 2.0 - 1.0, x + 2.0), (x - 1.0, x + 1.0), (x - 1.5, x * 1.5 + 1.0), (x.like(-1.0), x)];
    let mut parts = [x, one, x.like(0.0), x.like(0.0)];
    for ((limit, [angle, tail]), (above, below)) in ANGLES.into_iter().zip(tangents) {
        let next = [above, below, x.like(angle), x.like(tail)];
        parts = std::array::from_fn(|part| x.below(limit).choose(parts[part], next[part]));
    }
    let [above, below, angle, tail] = parts;
    let t = above / below;
    let (square, fourth) = (t * t, t * t * (t * t));
    let series = square * fourth.polynomial(&ARCTAN_EVEN) + fourth * fourth.polynomial(&ARCTAN_ODD);
    angle - (t * series - tail - t)
}

/// A value on which arithmetic adds steps, so that the formulas can be written as formulas.
#[derive(Clone, Copy)]
struct Lanes<'e> {
    value: Value,
    expansion: &'e RefCell<Expansion>,
}

/// Lanes, or a constant for all of them.
trait Term<'e> {
    fn beside(self, other: Lanes<'e>) -> Value;
}

impl<'e> Term<'e> for Lanes<'e> {
    fn beside(self, _: Lanes<'e>) -> Value {
        self.value
    }
}

impl<'e> Term<'e> for Word {
    fn beside(self, other: Lanes<'e>) -> Value {
        other.expansion.borrow_mut().constant(self)
    }
}

impl<'e> Term<'e> for f64 {
    fn beside(self, other: Lanes<'e>) -> Value {
        op::from_real(self).beside(other)
    }
}

impl<'e> Lanes<'e> {
    fn with(self, build: impl FnOnce(&mut Expansion, Value) -> Value) -> Lanes<'e> {
        Lanes { value: build(&mut self.expansion.borrow_mut(), self.value), ..self }
    }

    fn like(self, constant: f64) -> Lanes<'e> {
        Lanes { value: constant.beside(self), ..self }
    }

    fn bits(self, primitive: Primitive, other: impl Term<'e>) -> Lanes<'e> {
        let b = other.beside(self);
        self.with(|it, a| it.apply(primitive, a, b))
    }

    fn abs(self) -> Lanes<'e> {
        self.bits(Primitive::And, Word::MAX)
    }

    fn sign(self) -> Lanes<'e> {
        self.bits(Primitive::And, Word::MIN)
    }

    fn exponent(self) -> Lanes<'e> {
        self.bits(Primitive::ShiftRight, FRACTION_BITS)
    }

    fn below(self, other: impl Term<'e>) -> Lanes<'e> {
        self.bits(Primitive::RealLess, other)
    }

    fn choose(self, then: impl Term<'e>, otherwise: impl Term<'e>) -> Lanes<'e> {
        let (a, b) = (then.beside(self), otherwise.beside(self));
        self.with(|it, lanes| it.select(lanes, a, b))
    }

    /// By Horner's rule, from the constant term up.
    fn polynomial(self, coefficients: &[f64]) -> Lanes<'e> {
        let (&highest, lower) = coefficients.split_last().expect("it has a term");
        lower.iter().rfold(self.like(highest), |sum, &coefficient| self * sum + coefficient)
    }

    fn is_doubted(self) {
        self.expansion.borrow_mut().doubt(self.value);
    }

    fn is_required(self) {
        self.bits(Primitive::Xor, -1).is_doubted();
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $primitive:ident),*) => {$(
        impl<'e, T: Term<'e>> ops::$operator<T> for Lanes<'e> {
            type Output = Lanes<'e>;

            fn $method(self, other: T) -> Lanes<'e> {
                self.bits(Primitive::$primitive, other)
            }
        }
    )*};
}

operators!(Add add RealAdd, Sub sub RealSub, Mul mul RealMul, Div div RealDiv);
