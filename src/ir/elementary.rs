//! The elementary functions of one REAL.
//!
//! This is all that the checker, the engines and the assembler know of each. Every engine takes its digits from `libm`,
//! so that all hosts agree to the last one.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Elementary {
    Sin,
    Cos,
    Arctan,
    Exp,
    Ln,
}

/// A function of `libm` in a form that compiled code can call.
macro_rules! callable {
    ($name:ident) => {{
        extern "C" fn $name(x: f64) -> f64 {
            libm::$name(x)
        }
        $name
    }};
}

impl Elementary {
    #[inline]
    pub fn function(self) -> extern "C" fn(f64) -> f64 {
        match self {
            Elementary::Sin => callable!(sin),
            Elementary::Cos => callable!(cos),
            Elementary::Arctan => callable!(atan),
            Elementary::Exp => callable!(exp),
            Elementary::Ln => callable!(log),
        }
    }

    /// Whether an argument of 0 or less is a run-time error.
    pub fn takes_only_positive(self) -> bool {
        self == Elementary::Ln
    }
}
