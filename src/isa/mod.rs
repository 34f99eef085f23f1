//! The instruction set: a load/store machine with any number of registers and a memory of words.
//!
//! Every decision about a program's meaning is made on the way here, so an engine only has to do what
//! each instruction says. What an instruction cannot do alone, it asks for as a [`Service`].
//! Here is the [`Executable`] that holds the instructions, and what it is made for.

mod access;
pub mod assemble;
mod assembled;
pub mod cache;
mod cost;
pub mod cues;
mod inspect;
mod inst;
pub mod liveness;
pub mod lower;
mod names;
pub mod notation;
pub mod optimise;
pub mod pipeline;
pub mod print;
mod service;
mod shelf;
mod simd;
pub mod symbols;
mod vector;

pub use access::{Access, Address, Order, Reach, Regions};
pub use assembled::{Assembled, Initial, Shown};
pub use inst::{Callee, Inst, Operand, Reg, Stack, Test};
pub use names::{Area, Names, Part, Slot, SlotId};
pub use pipeline::VectorUnit;
pub use service::{Cue, Failure, FileOp, Format, Kinship, Payload, Service};
pub use shelf::{Shelf, Shelves};
pub use simd::Simd;
pub use vector::{Condition, Hint, Stream, VectorInst, VectorLoop, VectorOperand, VectorReg};

use crate::ir::{self, Name, Word};
use crate::source::Span;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use std::sync::Arc;

/// What a program is lowered for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub platform: Platform,
    /// Whether each processor has its own memory, and what goes between them is a message.
    pub is_multicomputer: bool,
    /// Whether those memories are not made one, so that an access may be remote.
    pub has_remote_memory: bool,
    /// On a model with caches, the words in the longest line.
    pub line_words: Option<u64>,
    /// Whether the code goes on to [`optimise`], which has a use for hints.
    pub is_optimised: bool,
    /// Whether the host's vector loops can end in a partial strip, and so leave no remainder.
    pub has_partial_strips: bool,
    /// Whether each load, store, copy and clear is a request, contended or not, so that the machine sees them all.
    pub orders_every_access: bool,
    /// Whether the machine also looks for races among them.
    pub finds_races: bool,
    /// Whether that is all that it wants them for, so that a load or a store which cannot race need not ask.
    pub spares_private: bool,
    /// Whether the run keeps a timetable of its vector instructions.
    pub keeps_timetable: bool,
    /// Whether the start of each statement is marked, for the debugger.
    pub marks_statements: bool,
    /// Whether the loops that only wait are marked, for the sequential time.
    pub marks_spinning: bool,
}

impl Target {
    /// Whether an access is left out of the ordering of them all.
    pub fn spares(&self, access: Access) -> bool {
        self.spares_private && access.order == Order::Private
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Model(Option<VectorUnit>),
    Host,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(u32);
entity_impl!(CodeId, "code");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    pub names: Names,
    pub symbols: symbols::Symbols,
    pub strings: Vec<StaticString>,
    pub initial: Vec<Initial>,
    /// What `--dump` asks for, with its names.
    pub shown: Vec<(Name, Shown)>,
    /// The addresses of the standard input and output.
    pub input: Word,
    pub output: Word,
    /// The size of the largest type that a pointer is followed to.
    pub largest_object: u64,
    /// The name and address of each file in the program's header.
    pub external_files: Vec<(Name, Word)>,
    /// Whether the program looks at the characters of a text file one by one.
    pub reads_characters: bool,
    pub has_processes: bool,
    pub shelves: Shelves,
    /// The model's vector loops, for the report.
    pub strip_loops: Vec<pipeline::forecast::StripLoop>,
    /// For showing values in run-time errors.
    pub types: ir::Types,
}

pub const MAIN: CodeId = CodeId(0);
/// The addresses of the standard files in a compiled program.
pub const INPUT: Word = 0;
pub const OUTPUT: Word = 2;
/// The bits of a pointer that are an address. The others are a generation.
pub const POINTER_ADDRESS: Word = 0xFFFF_FFFF;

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
    pub inlined: PrimaryMap<InlinedId, Inlined>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InlinedId(u32);
entity_impl!(InlinedId, "inlined");

/// A call that has been replaced by the lines of the code that it called.
#[derive(Clone, Copy)]
pub struct Inlined {
    pub code: CodeId,
    pub call: Span,
    /// The inlined call that this one is made from.
    pub within: Option<InlinedId>,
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
    /// For each line, whether a run that starts at `first` may get there.
    pub fn reached_from(&self, first: u32) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.lines.len()], vec![first as usize]);
        while let Some(number) = pending.pop() {
            if is_reached.get_mut(number).is_some_and(|is_reached| !std::mem::replace(is_reached, true)) {
                let inst = &self.lines[number].inst;
                pending.extend(inst.targets().iter().map(|&label| self.labels[label] as usize));
                pending.extend(inst.falls_through().then_some(number + 1));
            }
        }
        is_reached
    }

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
    /// The innermost inlined call that it is a part of.
    pub within: Option<InlinedId>,
    pub frequency: Frequency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frequency {
    #[default]
    Usual,
    Rare,
    /// Only the interpreter, or a run that is about to fail, gets here. Once optimised, such lines come last in their code.
    Doomed,
}

impl Line {
    pub fn new(inst: Inst, span: Span) -> Line {
        Line { inst, span, work: 0, within: None, frequency: Frequency::Usual }
    }

    /// Another instruction that is put down to the same place.
    pub fn with(&self, inst: Inst) -> Line {
        Line { inst, ..*self }
    }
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

/// Where a call stands, in the terms of the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub code: CodeId,
    pub span: Span,
}

impl Executable {
    /// Those of every routine.
    pub fn instructions(&self) -> impl Iterator<Item = &Inst> {
        self.codes.values().flat_map(|code| &code.lines).map(|line| &line.inst)
    }

    /// Whether there is a request for such a service anywhere.
    pub fn asks(&self, is_it: impl Fn(Service) -> bool) -> bool {
        self.instructions().any(|inst| matches!(*inst, Inst::Request { service, .. } if is_it(service)))
    }

    /// The address of the file that has this name in the program's heading.
    pub fn external_file(&self, name: &str) -> Result<Word, String> {
        let declared = &self.external_files;
        match declared.iter().find(|(declared, _)| declared.eq_ignore_ascii_case(name)) {
            Some(&(_, address)) => Ok(address),
            None if declared.is_empty() => Err(format!("the program's heading names no file to bind `{name}` to")),
            None => {
                let names: Vec<&str> = declared.iter().map(|(name, _)| &**name).collect();
                Err(format!(
                    "the program's heading has no file `{name}`, only {}",
                    crate::diagnostic::list(&names, "and")
                ))
            }
        }
    }

    /// After the static memory lies a word of the runtime's, and then room for standard files that have no variables.
    pub const SPARE_WORDS: u64 = 5;

    /// One with no code and no memory.
    pub fn empty(target: Target) -> Executable {
        Executable {
            target,
            codes: PrimaryMap::new(),
            static_words: 0,
            globals: Vec::new(),
            names: Names::default(),
            symbols: Default::default(),
            strings: Vec::new(),
            initial: Vec::new(),
            shown: Vec::new(),
            input: INPUT,
            output: OUTPUT,
            largest_object: 0,
            external_files: Vec::new(),
            reads_characters: false,
            has_processes: false,
            shelves: Shelves::default(),
            strip_loops: Vec::new(),
            types: ir::Types::default(),
        }
    }

    /// The address of that room.
    pub fn spare_words(&self) -> Word {
        self.static_words as Word + 1
    }

    pub fn line(&self, site: Site) -> &Line {
        &self.codes[site.code].lines[site.line as usize]
    }

    /// The calls in progress at a site, the innermost first: the inlined ones, and that of its own code.
    pub fn calls(&self, site: Site) -> impl Iterator<Item = Position> {
        let code = &self.codes[site.code];
        let innermost = (code.lines.get(site.line as usize).and_then(|line| line.within), self.span(site));
        let outwards =
            |&(within, _): &(Option<InlinedId>, Span)| Some((code.inlined[within?].within, code.inlined[within?].call));
        let position = move |(within, span): (Option<InlinedId>, Span)| Position {
            code: within.map_or(site.code, |it| code.inlined[it].code),
            span,
        };
        std::iter::successors(Some(innermost), outwards).map(position)
    }

    pub fn span(&self, site: Site) -> Span {
        if site.line == Site::BEFORE_FIRST { self.codes[site.code].span } else { self.line(site).span }
    }
}
