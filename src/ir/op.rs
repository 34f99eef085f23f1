//! The operations on words. [`UnaryOp::apply`] and [`BinaryOp::apply`] are their definition: the
//! constant folder, the interpreter and the vector unit call them, and compiled code must agree.

use super::Elementary;

/// Every scalar value: an ordinal, a pointer, or the bits of a REAL.
pub type Word = i64;

pub fn to_real(word: Word) -> f64 {
    f64::from_bits(word as u64)
}

pub fn from_real(real: f64) -> Word {
    real.to_bits() as Word
}

/// That of a power of two, by which multiplying rounds just as dividing does.
pub fn exact_reciprocal(divisor: Word) -> Option<Word> {
    let reciprocal = 1.0 / to_real(divisor);
    (divisor << 12 == 0 && reciprocal.is_normal()).then(|| from_real(reciprocal))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Relation::Equal => a == b,
            Relation::NotEqual => a != b,
            Relation::Less => a < b,
            Relation::LessOrEqual => a <= b,
            Relation::Greater => a > b,
            Relation::GreaterOrEqual => a >= b,
        }
    }

    /// The relation that holds between two ordinals exactly when this one does not.
    pub fn negated(self) -> Relation {
        match self {
            Relation::Equal => Relation::NotEqual,
            Relation::NotEqual => Relation::Equal,
            Relation::Less => Relation::GreaterOrEqual,
            Relation::LessOrEqual => Relation::Greater,
            Relation::Greater => Relation::LessOrEqual,
            Relation::GreaterOrEqual => Relation::Less,
        }
    }

    /// The relation of `b` to `a`, given that of `a` to `b`.
    pub fn mirrored(self) -> Relation {
        match self {
            Relation::Less => Relation::Greater,
            Relation::LessOrEqual => Relation::GreaterOrEqual,
            Relation::Greater => Relation::Less,
            Relation::GreaterOrEqual => Relation::LessOrEqual,
            Relation::Equal | Relation::NotEqual => self,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Relation::Equal => "=",
            Relation::NotEqual => "<>",
            Relation::Less => "<",
            Relation::LessOrEqual => "<=",
            Relation::Greater => ">",
            Relation::GreaterOrEqual => ">=",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    Sqr,
    Succ,
    Pred,
    Odd,
    /// NOT on a BOOLEAN.
    Not,
    /// NOT on an INTEGER.
    Complement,
    /// ORD and CHR change only the type.
    Ord,
    Chr,
    /// The conversion that Pascal makes where an INTEGER stands for a REAL.
    ToReal,
    Trunc,
    Round,
    RealNeg,
    RealAbs,
    RealSqr,
    Sqrt,
    Elementary(Elementary),
}

impl UnaryOp {
    /// The result, or `None` where the operation is a run-time error.
    #[inline]
    pub fn apply(self, a: Word) -> Option<Word> {
        let x = to_real(a);
        // 2^63 is the first REAL that is too large, and -2^63 the last that fits.
        let whole = |x: f64| (x >= Word::MIN as f64 && x < Word::MAX as f64).then_some(x as Word);
        Some(match self {
            UnaryOp::Neg => a.checked_neg()?,
            UnaryOp::Abs => a.checked_abs()?,
            UnaryOp::Sqr => a.checked_mul(a)?,
            UnaryOp::Succ => a.checked_add(1)?,
            UnaryOp::Pred => a.checked_sub(1)?,
            UnaryOp::Odd => a & 1,
            UnaryOp::Not => Word::from(a == 0),
            UnaryOp::Complement => !a,
            UnaryOp::Ord | UnaryOp::Chr => a,
            UnaryOp::ToReal => from_real(a as f64),
            UnaryOp::Trunc => whole(x)?,
            UnaryOp::Round => whole(libm::round(x))?,
            UnaryOp::RealNeg => from_real(-x),
            UnaryOp::RealAbs => from_real(x.abs()),
            UnaryOp::RealSqr => from_real(x * x),
            UnaryOp::Sqrt if x < 0.0 => return None,
            UnaryOp::Sqrt => from_real(x.sqrt()),
            UnaryOp::Elementary(it) if it.takes_only_positive() && x <= 0.0 => return None,
            UnaryOp::Elementary(it) => from_real(it.function()(x)),
        })
    }

    pub fn can_fail(self) -> bool {
        use UnaryOp::*;
        matches!(self, Neg | Abs | Sqr | Succ | Pred | Trunc | Round | Sqrt)
            || matches!(self, Elementary(it) if it.takes_only_positive())
    }

    pub fn takes_real(self) -> bool {
        matches!(self, UnaryOp::Trunc | UnaryOp::Round) || (self.gives_real() && self != UnaryOp::ToReal)
    }

    pub fn gives_real(self) -> bool {
        use UnaryOp::*;
        matches!(self, ToReal | RealNeg | RealAbs | RealSqr | Sqrt | Elementary(_))
    }

    /// How Pascal spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Neg | UnaryOp::RealNeg => "-",
            UnaryOp::Abs | UnaryOp::RealAbs => "ABS",
            UnaryOp::Sqr | UnaryOp::RealSqr => "SQR",
            UnaryOp::Succ => "SUCC",
            UnaryOp::Pred => "PRED",
            UnaryOp::Odd => "ODD",
            UnaryOp::Not | UnaryOp::Complement => "NOT",
            UnaryOp::Ord => "ORD",
            UnaryOp::Chr => "CHR",
            UnaryOp::ToReal => "",
            UnaryOp::Trunc => "TRUNC",
            UnaryOp::Round => "ROUND",
            UnaryOp::Sqrt => "SQRT",
            UnaryOp::Elementary(it) => it.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Compare(Relation),
    RealAdd,
    RealSub,
    RealMul,
    RealDiv,
    /// These two give the first operand, unless the second is beyond it.
    RealMin,
    RealMax,
    RealCompare(Relation),
    // Only lowering makes the rest: for addresses, loop counters and sets.
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    /// The word in which those of the bits `a..=b` that exist are set.
    Bits,
}

impl BinaryOp {
    /// The result, or `None` where the operation is a run-time error.
    #[inline(always)]
    pub fn apply(self, a: Word, b: Word) -> Option<Word> {
        let (x, y) = (to_real(a), to_real(b));
        Some(match self {
            BinaryOp::Add => a.checked_add(b)?,
            BinaryOp::Sub => a.checked_sub(b)?,
            BinaryOp::Mul => a.checked_mul(b)?,
            BinaryOp::Div => a.checked_div(b)?,
            BinaryOp::Mod if b <= 0 => return None,
            BinaryOp::Mod => a.rem_euclid(b),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Shl | BinaryOp::Shr if !(0..64).contains(&b) => 0,
            BinaryOp::Shl => a << b,
            BinaryOp::Shr => (a as u64 >> b) as Word,
            BinaryOp::Min => a.min(b),
            BinaryOp::Max => a.max(b),
            BinaryOp::Compare(relation) => relation.holds(a, b).into(),
            BinaryOp::RealAdd => from_real(x + y),
            BinaryOp::RealSub => from_real(x - y),
            BinaryOp::RealMul => from_real(x * y),
            BinaryOp::RealDiv if y == 0.0 => return None,
            BinaryOp::RealDiv => from_real(x / y),
            BinaryOp::RealMin => from_real(if y < x { y } else { x }),
            BinaryOp::RealMax => from_real(if y > x { y } else { x }),
            BinaryOp::RealCompare(relation) => relation.holds(x, y).into(),
            BinaryOp::WrappingAdd => a.wrapping_add(b),
            BinaryOp::WrappingSub => a.wrapping_sub(b),
            BinaryOp::WrappingMul => a.wrapping_mul(b),
            BinaryOp::Bits if a > b || a > 63 || b < 0 => 0,
            BinaryOp::Bits => ((u64::MAX << a.max(0)) & (u64::MAX >> (63 - b.min(63)))) as Word,
        })
    }

    pub fn can_fail(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Sub | Mul | Div | Mod | RealDiv)
    }

    pub fn takes_real(self) -> bool {
        self.gives_real() || matches!(self, BinaryOp::RealCompare(_))
    }

    pub fn gives_real(self) -> bool {
        use BinaryOp::*;
        matches!(self, RealAdd | RealSub | RealMul | RealDiv | RealMin | RealMax)
    }

    /// How Pascal spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add | BinaryOp::RealAdd | BinaryOp::WrappingAdd => "+",
            BinaryOp::Sub | BinaryOp::RealSub | BinaryOp::WrappingSub => "-",
            BinaryOp::Mul | BinaryOp::RealMul | BinaryOp::WrappingMul => "*",
            BinaryOp::RealDiv => "/",
            BinaryOp::Div => "DIV",
            BinaryOp::Mod => "MOD",
            BinaryOp::And => "AND",
            BinaryOp::Or => "OR",
            BinaryOp::Xor => "XOR",
            BinaryOp::Shl => "SHL",
            BinaryOp::Shr => "SHR",
            BinaryOp::Min | BinaryOp::RealMin => "MIN",
            BinaryOp::Max | BinaryOp::RealMax => "MAX",
            BinaryOp::Compare(relation) | BinaryOp::RealCompare(relation) => relation.symbol(),
            BinaryOp::Bits => "..",
        }
    }
}
