//! What a process can ask of the runtime. Each service lists its operands in brackets.

use super::{CodeId, Reach};
use crate::ir::{Atomic, BinaryOp, TypeId, UnaryOp};
use crate::source::Span;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Service {
    /// Lets the others catch up.
    Yield,
    /// The operands are the values at fault.
    Fail(Failure),

    /// `[address]`
    Load(Reach),
    /// `[address, value]`
    Store(Reach),
    /// `[to, from, words]`
    Copy {
        to: Reach,
        from: Reach,
    },
    /// `[address, words]`
    Clear,
    /// `[the machine's own key]`: a vector strip has ended, and the memory system is to see what it touched.
    Strip,
    /// `[address]`: whether it is on this processor.
    IsLocal,
    /// `[stack, words]`: the chunk after that of `stack`.
    Grow,
    /// `[words]`: a frame that FORK children keep alive.
    Keep,
    /// Leaves the latest frame that `Keep` gave.
    Release,
    /// `[words, a shelf to restock or 0]`
    New,
    /// `[pointer, words, a shelf to make room on or 0]`
    Dispose,

    /// `[words]`: memory in which to hand a child what it needs.
    Parcel,
    /// `[first channel, channels]`: for the next child to own.
    Port,
    /// Starts a FORALL.
    Open,
    /// `[parcel, its words, values in the message, processor]`; the last only if `placed`.
    Spawn {
        code: CodeId,
        kinship: Kinship,
        placed: bool,
    },
    /// Waits for the children of the FORALL.
    Await,
    /// `[work]`: the same, or 0 if the loop that has it had better not be shared.
    Offer,
    /// `[parcel, first block, last block]`: hands the blocks of a loop to other threads, which run `helper`.
    /// The reply is 0 if the caller is to run them all itself.
    Share {
        helper: CodeId,
    },
    /// The next block of that loop to run; or -1, once all have been run.
    Claim,
    Join,
    End,
    /// `[channel, value or its address]`
    Send(Payload),
    /// `[channel, address for a block]`
    Receive(Payload),
    /// `[channel]`
    Ready,
    /// `[lock]`
    Lock,
    /// `[lock]`
    Unlock,
    /// `[address, value, value]`, as many as it takes.
    Atomic(Atomic),
    /// The same on the host, of a word that nobody links. Compiled code does it by itself.
    Direct(Atomic),
    /// `[time]`
    Sleep,
    Clock,
    SeqTime,
    /// Whether this process's work counts towards the sequential time from here on.
    Count(bool),
    /// Whether it only waits for another process from here on, which is no work either.
    Spin(bool),
    Processor,
    Process,
    /// The next instruction calls the standard library, whose races are to be shown here.
    Library,
    /// Tells a recorded run something.
    Cue(Cue),

    /// `[token]`: starts a GOTO out of a routine, or with 0 ends it.
    Escape,
    /// The token of the GOTO under way, or 0.
    Escaping,

    /// `[file, value, width, decimals or a string's length]`: adds to the WRITE under way.
    Format(Format),
    /// Ends a WRITE, and lets all of it out at once.
    Write,
    /// `[file]`
    File(FileOp, Payload),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// `[a number that only this line of the source has]`: the work from here on is that line's.
    Line,
    /// `[three parts of an address, words]`: variables with channels among them come into being there.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    Forall,
    Fork,
}

/// What a channel or a file carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    Scalar,
    /// So many words, passed by their address.
    Block(u32),
    /// A file keeps each CHAR as one byte.
    Byte,
    /// Bytes, in lines.
    Text,
}

impl Payload {
    pub fn words(self) -> u64 {
        match self {
            Payload::Block(words) => words.into(),
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Format {
    Integer,
    /// With an exponent, if the decimals are negative.
    Real,
    Boolean,
    Char,
    String,
    Line,
    /// For a file that is no text: the words at an address, as many as the width says.
    Component,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
pub enum FileOp {
    Reset,
    Rewrite,
    Get,
    Put,
    Page,
    Eof,
    Eoln,
    /// Brings the buffer variable up to date. Input is not read until it is needed.
    Buffer,
    ReadInteger,
    ReadReal,
    ReadChar,
    ReadLine,
    /// `[file, address]`: READ from a file of components. It does not pass through the buffer variable.
    ReadComponent,
}

/// The run-time errors that instructions find by themselves. The types are for showing the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `array` is the name in the declaration.
    Index {
        ty: TypeId,
        array: Span,
    },
    Range(TypeId),
    /// A set has an element that its type lacks.
    Element(TypeId),
    Grouping,
    Duration,
    Pointer,
    NoArm(TypeId),
    Recursion,
    /// A GOTO out of a routine has reached the start of its process.
    Goto,
    // Only assembly can go wrong in these ways.
    /// `[first word, words]`
    Address,
    /// A size or a time is out of range.
    Operand,
    /// A call through a register finds no such routine.
    Adapter,
    /// The index of a gather or a scatter is no whole number.
    Fraction,
}

impl Service {
    /// Whether a program that has no other process may ask for it.
    pub fn is_solitary(self) -> bool {
        use Service::*;
        matches!(
            self,
            Fail(_) | Keep | Release | New | Dispose | End | Clock | Escape | Escaping | Format(_) | Write | File(..)
        )
    }

    /// Whether the memory system has to see it.
    pub fn touches_memory(self) -> bool {
        use Service::*;
        matches!(self, Load(_) | Store(_) | Copy { .. } | Clear | Strip | New | Lock | Unlock | Atomic(_))
    }

    /// Whether other processes can tell when it happens. If not, it is served on the spot.
    pub fn is_ordered(self) -> bool {
        use Service::*;
        !matches!(
            self,
            IsLocal
                | Grow
                | Keep
                | Release
                | Parcel
                | Port
                | Open
                | Processor
                | Process
                | Library
                | Cue(_)
                | Escape
                | Escaping
                | Format(_)
        )
    }
}
