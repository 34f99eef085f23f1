//! The procedures and functions that a program can call without declaring them.
//!
//! A new one is a [`Builtin`] and its row in [`NAMED`]. Rust then asks for its instructions, in `isa/lower/builtin.rs`,
//! and for what it means to a loop, in `depend/`.

use super::{Atomic, Elementary, TypeId, VariableId};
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

/// The arguments of a built-in.
#[derive(Clone, Copy)]
pub enum Takes {
    Values(&'static [TypeId]),
    TwoVariables,
    Spinlock,
    /// With the file that is meant if none is named.
    File(Option<VariableId>),
    Text(VariableId),
    /// And after it, perhaps, the tags of variants.
    Pointer,
    TwoArraysAndSubscript,
}

const NOTHING: Takes = Takes::Values(&[]);

/// Those that a program calls by name, each with its arguments and the type of its result.
const NAMED: &[(Builtin, Takes, Option<TypeId>)] = &[
    (Builtin::Overlap, Takes::TwoVariables, Some(TypeId::BOOLEAN)),
    (Builtin::Eof, Takes::File(Some(VariableId::INPUT)), Some(TypeId::BOOLEAN)),
    (Builtin::Eoln, Takes::Text(VariableId::INPUT), Some(TypeId::BOOLEAN)),
    (Builtin::Clock, NOTHING, Some(TypeId::REAL)),
    (Builtin::SeqTime, NOTHING, Some(TypeId::REAL)),
    (Builtin::Processor, NOTHING, Some(TypeId::INTEGER)),
    (Builtin::Process, NOTHING, Some(TypeId::INTEGER)),
    (Builtin::Reset, Takes::File(None), None),
    (Builtin::Rewrite, Takes::File(None), None),
    (Builtin::Get, Takes::File(None), None),
    (Builtin::Put, Takes::File(None), None),
    (Builtin::Page, Takes::Text(VariableId::OUTPUT), None),
    (Builtin::New, Takes::Pointer, None),
    (Builtin::Dispose, Takes::Pointer, None),
    (Builtin::Pack, Takes::TwoArraysAndSubscript, None),
    (Builtin::Unpack, Takes::TwoArraysAndSubscript, None),
    (Builtin::Join, NOTHING, None),
    (Builtin::Lock, Takes::Spinlock, None),
    (Builtin::Unlock, Takes::Spinlock, None),
    (Builtin::Duration, Takes::Values(&[TypeId::INTEGER]), None),
    (Builtin::SeqOn, NOTHING, None),
    (Builtin::SeqOff, NOTHING, None),
];

impl Builtin {
    /// `None` unless it is called by name.
    pub fn takes(self) -> Option<Takes> {
        NAMED.iter().find(|it| it.0 == self).map(|it| it.1)
    }

    /// The type of a standard function's result.
    pub fn result(self) -> Option<TypeId> {
        NAMED.iter().find(|it| it.0 == self)?.2
    }
}
