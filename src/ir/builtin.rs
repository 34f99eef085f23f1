//! The procedures and functions that a program can call without declaring them.

use super::{Atomic, Elementary, TypeId};
use strum::IntoEnumIterator;

/// Any of them but the [`Atomic`] instructions. The checker declares these names, and the printer keeps clear of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Standard {
    #[strum(transparent)]
    Plain(Plain),
    #[strum(transparent)]
    Elementary(Elementary),
    #[strum(transparent)]
    Builtin(Builtin),
}

impl Standard {
    pub fn all() -> impl Iterator<Item = Standard> {
        let builtins = NAMED.iter().map(|it| Standard::Builtin(it.0));
        Plain::iter().map(Standard::Plain).chain(Elementary::iter().map(Standard::Elementary)).chain(builtins)
    }

    pub fn is_function(self) -> bool {
        match self {
            Standard::Plain(it) => !matches!(it, Plain::Read | Plain::ReadLn | Plain::Write | Plain::WriteLn),
            Standard::Elementary(_) => true,
            Standard::Builtin(it) => it.result().is_some(),
        }
    }
}

/// Those that leave no call in the tree: they become operations or statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Plain {
    Abs,
    Sqr,
    Sqrt,
    Trunc,
    Round,
    Odd,
    Ord,
    Chr,
    Succ,
    Pred,
    Min,
    Max,
    Read,
    ReadLn,
    Write,
    WriteLn,
}

/// The built-in operations that do more than compute a value from values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Builtin {
    /// `c := x`
    Send,
    /// `c` in an expression.
    Receive,
    /// `c?`
    Ready,
    Join,
    Lock,
    Unlock,
    #[strum(transparent)]
    Atomic(Atomic),
    Duration,
    Clock,
    SeqTime,
    #[strum(serialize = "%SEQON")]
    SeqOn,
    #[strum(serialize = "%SEQOFF")]
    SeqOff,
    #[strum(serialize = "%SELF")]
    Processor,
    #[strum(serialize = "%MYID")]
    Process,
    New,
    Dispose,
    Reset,
    Rewrite,
    Get,
    Put,
    Page,
    Eof,
    Eoln,
    Pack,
    Unpack,
    Overlap,
    /// The planner's own, before a loop for threads. It gives its first argument, an estimate of the loop's work. But
    /// if that is at least the second, and sharing such loops has not been paying, the host may give 0.
    #[strum(serialize = "an offer to the threads")]
    Offer,
}

/// Those that a program calls by name, each with the type of its result.
const NAMED: &[(Builtin, Option<TypeId>)] = &[
    (Builtin::Overlap, Some(TypeId::BOOLEAN)),
    (Builtin::Eof, Some(TypeId::BOOLEAN)),
    (Builtin::Eoln, Some(TypeId::BOOLEAN)),
    (Builtin::Clock, Some(TypeId::REAL)),
    (Builtin::SeqTime, Some(TypeId::REAL)),
    (Builtin::Processor, Some(TypeId::INTEGER)),
    (Builtin::Process, Some(TypeId::INTEGER)),
    (Builtin::Reset, None),
    (Builtin::Rewrite, None),
    (Builtin::Get, None),
    (Builtin::Put, None),
    (Builtin::Page, None),
    (Builtin::New, None),
    (Builtin::Dispose, None),
    (Builtin::Pack, None),
    (Builtin::Unpack, None),
    (Builtin::Join, None),
    (Builtin::Lock, None),
    (Builtin::Unlock, None),
    (Builtin::Duration, None),
    (Builtin::SeqOn, None),
    (Builtin::SeqOff, None),
];

impl Builtin {
    /// The type of a standard function's result.
    pub fn result(self) -> Option<TypeId> {
        NAMED.iter().find(|it| it.0 == self)?.1
    }
}
