//! The procedures and functions that a program can call without declaring them, other than those of [`super::op`].

use super::Atomic;

/// The built-in operations that do more than compute a value from values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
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
