//! The instruction set: a load/store machine with any number of registers and a memory of words.
//!
//! Every decision about a program's meaning is made on the way here, so an engine only has to do what
//! each instruction says. What an instruction cannot do alone, it asks for as a [`Service`].

mod cost;
pub mod liveness;
pub mod lower;
pub mod print;
mod service;
mod vector;

pub use service::{Failure, FileOp, Format, Kinship, Payload, Service};
pub use vector::{Condition, Stream, VectorInst, VectorLoop, VectorOperand, VectorReg, VectorUnit};

use crate::ir::{self, BinaryOp, Name, UnaryOp, Word};
use crate::source::Span;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

/// What a program is lowered for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub platform: Platform,
    /// Whether each processor has its own memory, so that an access may be remote.
    pub is_multicomputer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Model(Option<VectorUnit>),
    Host,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(u32);
entity_impl!(CodeId, "code");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "L");

pub struct Executable {
    pub target: Target,
    /// The main program is the first.
    pub codes: PrimaryMap<CodeId, Code>,
    /// The size of the memory, from address 0 on, that holds the global variables and the strings.
    pub static_words: u64,
    /// The name, address and size of each global variable that is kept in memory.
    pub globals: Vec<(Name, Word, u64)>,
    pub strings: Vec<StaticString>,
    /// The size of the largest type that a pointer is followed to.
    pub largest_object: u64,
    /// The name and address of each file in the program's header.
    pub external_files: Vec<(Name, Word)>,
    /// Whether the program looks at the characters of a text file one by one.
    pub reads_characters: bool,
    pub has_processes: bool,
    /// For showing values in run-time errors.
    pub types: ir::Types,
}

pub const MAIN: CodeId = CodeId(0);
/// The addresses of the standard files.
pub const INPUT: Word = 0;
pub const OUTPUT: Word = 2;

/// A string literal in memory: a word for each byte, and blanks to the end.
pub struct StaticString {
    pub address: Word,
    pub words: u64,
    pub text: Arc<[u8]>,
}

/// A routine, or the statement of a child process.
#[derive(Clone)]
pub struct Code {
    pub name: Name,
    pub role: Role,
    pub span: Span,
    pub parameters: Vec<Reg>,
    /// Whether it returns a REAL.
    pub returns_real: bool,
    pub registers: u32,
    pub lines: Vec<Line>,
    /// The line that each label is on.
    pub labels: PrimaryMap<Label, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Routine,
    /// The main program or a child: it takes the address of its parcel, and never returns.
    Process,
    /// It unpacks a routine that was passed as an argument, and calls it.
    Adapter,
    /// A routine that runs one block of a loop that threads share.
    Block,
}

impl Code {
    /// What one call in progress counts towards the limit on recursion, in words.
    pub fn weight(&self) -> u64 {
        u64::from(self.registers) + 8
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    pub inst: Inst,
    pub span: Span,
    /// The work that an engine counts for it: cycles on the model, and fuel on the host.
    pub work: u64,
}

/// A line of a code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub code: CodeId,
    pub line: u32,
}

impl Site {
    /// The line of a process that has not started.
    pub const BEFORE_FIRST: u32 = u32::MAX;

    pub fn to_word(self) -> Word {
        (self.code.index() as Word) << 32 | Word::from(self.line)
    }

    pub fn from_word(word: Word) -> Site {
        Site { code: CodeId((word >> 32) as u32), line: word as u32 }
    }
}

impl Executable {
    pub fn line(&self, site: Site) -> &Line {
        &self.codes[site.code].lines[site.line as usize]
    }

    pub fn span(&self, site: Site) -> Span {
        if site.line == Site::BEFORE_FIRST { self.codes[site.code].span } else { self.line(site).span }
    }
}

/// The registers of a code are numbered together, whichever kind of value they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub number: u32,
    pub is_real: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Int(Word),
    /// The bits of a REAL.
    Real(Word),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<Word> for Operand {
    fn from(value: Word) -> Operand {
        Operand::Int(value)
    }
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Operand::Real(_) | Operand::Reg(Reg { is_real: true, .. }))
    }
}

/// `offset(base, index)`: the sum of the three, in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub offset: Word,
}

impl Address {
    pub fn plus(self, words: Word) -> Address {
        Address { offset: self.offset.wrapping_add(words), ..self }
    }

    pub fn registers(self) -> impl Iterator<Item = Reg> {
        self.base.into_iter().chain(self.index)
    }
}

impl From<Operand> for Address {
    fn from(operand: Operand) -> Address {
        match operand {
            Operand::Reg(base) => Address { base: Some(base), ..Address::default() },
            Operand::Int(offset) | Operand::Real(offset) => Address { offset, ..Address::default() },
        }
    }
}

/// How other processes bear on a load or a store. By default they do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub order: Order,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Nothing that runs beside it conflicts with it.
    #[default]
    Private,
    /// It must take effect in its turn in model time: past the horizon, it becomes a request.
    Timed,
    /// Another thread may be writing, so a load must really be done, and done once.
    Atomic,
}

/// Whether the word may be on another processor, in which case the access becomes a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Local,
    /// A remote access is an error.
    Variable,
    /// Through a VAR parameter: a remote read is an error, and a remote write is a message.
    Argument,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(CodeId),
    /// The register holds the number of a code.
    Indirect(Reg),
}

#[derive(Clone, Debug)]
pub enum Inst {
    Move {
        dst: Reg,
        value: Operand,
    },
    Unary {
        op: UnaryOp,
        dst: Reg,
        a: Operand,
    },
    Binary {
        op: BinaryOp,
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    /// The lesser of two counts, which have no sign.
    Min {
        dst: Reg,
        a: Operand,
        b: Operand,
    },
    Load {
        dst: Reg,
        from: Address,
        access: Access,
    },
    Store {
        to: Address,
        value: Operand,
        access: Access,
    },
    /// Copies private words. The two areas may overlap.
    Copy {
        to: Operand,
        from: Operand,
        words: Operand,
    },
    Clear {
        at: Address,
        words: u64,
    },

    /// Fails unless `low <= value <= high`.
    Check {
        value: Operand,
        low: Operand,
        high: Operand,
        failure: Failure,
    },
    /// The address that a pointer points to. Fails if it is NIL, disposed or forged.
    Follow {
        dst: Reg,
        pointer: Operand,
    },

    Jump(Label),
    /// Jumps if the comparison `op` gives `when`.
    Branch {
        op: BinaryOp,
        a: Operand,
        b: Operand,
        when: bool,
        target: Label,
    },
    /// Jumps to `targets[value]`, or goes on if there is none such.
    Switch {
        value: Operand,
        targets: Vec<Label>,
    },
    Call {
        callee: Callee,
        dst: Option<Reg>,
        arguments: Vec<Operand>,
    },
    Return(Option<Operand>),
    /// Opens every code that makes calls. Fails if those in progress are past the limit.
    Descend,
    /// A [`Stack`] with room for `words`: `stack` if it has it, and else the process's next chunk.
    Reserve {
        dst: Reg,
        stack: Operand,
        words: u64,
    },

    /// Yields if the work has reached the fuel. Every loop and every recursion has one.
    Poll,
    /// Yields if the work has reached the horizon, so that what follows happens in its turn.
    Sync,
    Request {
        service: Service,
        dst: Option<Reg>,
        operands: SmallVec<[Operand; 4]>,
    },

    /// One instruction of the model's vector unit.
    Vector(VectorInst),
    /// A whole vector loop, for the host's SIMD unit.
    VectorLoop(Box<VectorLoop>),
}

/// The free part of a chunk of frames, in one word: its size in the high half, and its address in the
/// low. It is passed to every routine, so returning from one frees its frame with no more ado.
pub struct Stack;

impl Stack {
    pub const ADDRESS_MASK: Word = 0xFFFF_FFFF;

    pub fn word(address: u64, words: u64) -> Word {
        (words << 32 | address) as Word
    }

    pub fn room(stack: Word) -> u64 {
        stack as u64 >> 32
    }

    pub fn end(stack: Word) -> u64 {
        (stack & Stack::ADDRESS_MASK) as u64 + Stack::room(stack)
    }

    /// What to add to a stack to take `words` from it.
    fn taking(words: u64) -> Word {
        words.wrapping_sub(words << 32) as Word
    }
}

impl Inst {
    /// The register that it sets.
    pub fn dst(&self) -> Option<Reg> {
        match *self {
            Inst::Move { dst, .. }
            | Inst::Unary { dst, .. }
            | Inst::Binary { dst, .. }
            | Inst::Min { dst, .. }
            | Inst::Load { dst, .. }
            | Inst::Follow { dst, .. }
            | Inst::Reserve { dst, .. } => Some(dst),
            Inst::Call { dst, .. } | Inst::Request { dst, .. } => dst,
            Inst::VectorLoop(ref region) => Some(region.done),
            _ => None,
        }
    }

    /// The same, for the instructions whose result may be put elsewhere.
    fn dst_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Inst::Unary { dst, .. } | Inst::Binary { dst, .. } | Inst::Load { dst, .. } => Some(dst),
            Inst::Call { dst, .. } | Inst::Request { dst, .. } => dst.as_mut(),
            _ => None,
        }
    }

    /// The registers that it reads.
    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        let of = |address: Address| address.registers().map(Operand::Reg);
        let operands: SmallVec<[Operand; 4]> = match *self {
            Inst::Move { value: a, .. }
            | Inst::Unary { a, .. }
            | Inst::Follow { pointer: a, .. }
            | Inst::Switch { value: a, .. }
            | Inst::Return(Some(a))
            | Inst::Reserve { stack: a, .. } => smallvec![a],
            Inst::Binary { a, b, .. } | Inst::Min { a, b, .. } | Inst::Branch { a, b, .. } => smallvec![a, b],
            Inst::Copy { to: a, from: b, words: c } | Inst::Check { value: a, low: b, high: c, .. } => {
                smallvec![a, b, c]
            }
            Inst::Load { from: at, .. } | Inst::Clear { at, .. } => of(at).collect(),
            Inst::Store { to, value, .. } => of(to).chain([value]).collect(),
            Inst::Call { callee: Callee::Indirect(code), ref arguments, .. } => {
                arguments.iter().copied().chain([code.into()]).collect()
            }
            Inst::Call { ref arguments, .. } => arguments[..].into(),
            Inst::Request { ref operands, .. } => operands.clone(),
            Inst::Vector(ref inst) => inst.scalars()[..].into(),
            Inst::VectorLoop(ref region) => region.inputs.iter().map(|&reg| reg.into()).chain([region.count]).collect(),
            Inst::Jump(_) | Inst::Return(None) | Inst::Descend | Inst::Poll | Inst::Sync => smallvec![],
        };
        operands.into_iter().filter_map(Operand::reg)
    }

    /// The labels that it may jump to.
    pub fn targets(&self) -> &[Label] {
        match self {
            Inst::Jump(target) | Inst::Branch { target, .. } => std::slice::from_ref(target),
            Inst::Switch { targets, .. } => targets,
            _ => &[],
        }
    }

    /// Whether the next line may run after it.
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Inst::Jump(_) | Inst::Return(_) | Inst::Request { service: Service::End | Service::Fail(_), .. }
        )
    }

    /// What it asks for when it cannot complete alone. Its own inputs are the operands, in order, with
    /// an address summed up; the reply goes to its `dst`, and the process goes on at the next line.
    #[inline]
    pub fn service(&self) -> Option<Service> {
        Some(match *self {
            Inst::Request { service, .. } => service,
            Inst::Unary { op, .. } | Inst::Vector(VectorInst::Unary { op, .. }) => Service::Fail(Failure::Unary(op)),
            Inst::Binary { op, .. } | Inst::Vector(VectorInst::Binary { op, .. } | VectorInst::Fold { op, .. }) => {
                Service::Fail(Failure::Binary(op))
            }
            Inst::Check { failure, .. } | Inst::Vector(VectorInst::Check { failure, .. }) => Service::Fail(failure),
            Inst::Follow { .. } => Service::Fail(Failure::Pointer),
            Inst::Descend => Service::Fail(Failure::Recursion),
            Inst::Load { access, .. } => Service::Load(access.reach),
            Inst::Store { access, .. } => Service::Store(access.reach),
            Inst::Reserve { .. } => Service::Grow,
            Inst::Poll | Inst::Sync => Service::Yield,
            _ => return None,
        })
    }

    /// Whether a process may be set aside here, and go on later.
    pub fn may_suspend(&self) -> bool {
        match self {
            Inst::Call { .. } | Inst::Descend | Inst::Poll | Inst::Sync => true,
            Inst::Load { access, .. } | Inst::Store { access, .. } => {
                access.order == Order::Timed || access.reach != Reach::Local
            }
            Inst::Request { service, .. } => service.is_ordered() && self.falls_through(),
            _ => false,
        }
    }
}
