//! TRACE: which variables are watched, and whether an instruction uses one.

use super::compiled::value_of;
use super::identity::{Call, Pid};
use super::object::{Location, Object};
use crate::ir::{Types, Word};
use crate::isa::{Address, Format, Inst, Line, Payload, Service};
use crate::runtime::request::Element;
use crate::source::Span;
use smallvec::{SmallVec, smallvec};
use std::fmt;

/// Traces are numbered from 1, through the whole session.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct TraceId(u64);

impl TraceId {
    pub fn next(self) -> TraceId {
        TraceId(self.0 + 1)
    }
}

impl fmt::Display for TraceId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub struct Trace {
    pub id: TraceId,
    /// The one in which it was named.
    pub process: Pid,
    pub object: Object,
    /// The program's types, and the object's own if it is a slice or a conformant array.
    pub types: Types,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Verb {
    #[strum(serialize = "reads")]
    Read,
    #[strum(serialize = "has written")]
    Write,
    #[strum(serialize = "has read, in a vector strip,")]
    ReadInStrip,
    #[strum(serialize = "has written, in a vector strip,")]
    WriteInStrip,
    #[strum(serialize = "has sent to")]
    Send,
    #[strum(serialize = "has received from")]
    Receive,
    #[strum(serialize = "has locked")]
    Lock,
    #[strum(serialize = "has unlocked")]
    Unlock,
}

impl Verb {
    /// Whether the run stops after it, and not before.
    pub fn changes(self) -> bool {
        self != Verb::Read
    }

    fn at(self, address: Word, words: Word) -> Access {
        Access { verb: self, address, words }
    }
}

#[derive(Clone, Copy)]
struct Access {
    verb: Verb,
    address: Word,
    words: Word,
}

/// A use of a traced variable.
#[derive(Clone, Copy)]
pub struct Hit {
    pub trace: TraceId,
    pub verb: Verb,
    /// Which word of it, if only one.
    pub offset: Option<u64>,
    pub span: Span,
}

#[derive(Default)]
pub struct Traces {
    pub live: Vec<Trace>,
    /// Those whose variables have gone, until the user is told.
    pub lapsed: Vec<Trace>,
}

impl Trace {
    pub fn words(&self) -> u64 {
        self.types.words(self.object.ty)
    }

    fn hit(&self, Access { verb, address, words }: Access, span: Span) -> Option<Hit> {
        let Location::Memory(start) = self.object.location else { return None };
        let overlaps = address < start + self.words() as Word && start < address.wrapping_add(words);
        overlaps.then(|| Hit { trace: self.id, verb, offset: (words == 1).then_some((address - start) as u64), span })
    }
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    pub fn get(&self, id: TraceId) -> Option<&Trace> {
        self.live.iter().find(|trace| trace.id == id)
    }

    /// What an instruction that is about to run does to a traced variable. A change counts before a read.
    pub fn at(&self, line: &Line, registers: &[Word], call: Call) -> Option<Hit> {
        // What takes no time is the compiler's own.
        if line.work == 0 {
            return None;
        }
        let (accesses, span) = (accesses(&line.inst, registers), line.span);
        let hit = |trace: &Trace| match trace.object.location {
            Location::Register(reg) if trace.object.owner == Some(call) => {
                let verb = match line.inst.dst() == Some(reg) {
                    true => Verb::Write,
                    false => line.inst.uses().any(|used| used == reg).then_some(Verb::Read)?,
                };
                Some(Hit { trace: trace.id, verb, offset: None, span })
            }
            _ => accesses.iter().find_map(|&access| trace.hit(access, span)),
        };
        self.live.iter().filter_map(hit).min_by_key(|hit| !hit.verb.changes())
    }

    /// For each trace that a vector strip has touched: its first write, or else its first read.
    pub fn among(&self, elements: &[Element]) -> impl Iterator<Item = Hit> {
        self.live.iter().filter_map(|trace| {
            let verb = |element: &Element| if element.is_write { Verb::WriteInStrip } else { Verb::ReadInStrip };
            let chosen = elements.iter().filter(|element| element.is_chosen);
            chosen
                .filter_map(|it| trace.hit(verb(it).at(it.address, 1), it.span))
                .min_by_key(|it| it.verb == Verb::ReadInStrip)
        })
    }

    /// A call is over, and so are its variables. The main program's stay.
    pub fn end_with(&mut self, call: Call) {
        self.lapse(|owner| owner == call && call != Call::MAIN);
    }

    pub fn lapse(&mut self, is_gone: impl Fn(Call) -> bool) {
        self.lapsed.extend(self.live.extract_if(.., |trace| trace.object.owner.is_some_and(&is_gone)));
    }
}

/// What an instruction does to memory.
fn accesses(inst: &Inst, registers: &[Word]) -> SmallVec<[Access; 2]> {
    let value = |operand| value_of(operand, registers);
    let sum = |at: Address| at.registers().fold(at.offset, |sum, reg| sum.wrapping_add(value(reg.into())));
    let copy = |to, from, words| smallvec![Verb::Write.at(to, words), Verb::Read.at(from, words)];
    let block = |payload| if let Payload::Block(words) = payload { words.into() } else { 0 };
    match *inst {
        Inst::Load { from, .. } => smallvec![Verb::Read.at(sum(from), 1)],
        Inst::Store { to, .. } => smallvec![Verb::Write.at(sum(to), 1)],
        Inst::Copy { to, from, words } => copy(value(to), value(from), value(words)),
        Inst::Request { service, ref operands, .. } => {
            let [a, b, c, d] = std::array::from_fn(|n| operands.get(n).copied().map_or(0, value));
            let mut accesses: SmallVec<[_; 2]> = match service {
                Service::Copy { .. } => copy(a, b, c),
                Service::Store(_) => smallvec![Verb::Write.at(a, 1)],
                Service::Atomic(op) if op.has_variable() && op.may_write() => smallvec![Verb::Write.at(a, 1)],
                Service::Atomic(op) if op.has_variable() => smallvec![Verb::Read.at(a, 1)],
                Service::Ready => smallvec![Verb::Read.at(a, 1)],
                Service::Send(payload) => smallvec![Verb::Send.at(a, 1), Verb::Read.at(b, block(payload))],
                Service::Receive(payload) => smallvec![Verb::Receive.at(a, 1), Verb::Write.at(b, block(payload))],
                Service::Lock => smallvec![Verb::Lock.at(a, 1)],
                Service::Unlock => smallvec![Verb::Unlock.at(a, 1)],
                Service::Format(Format::String) => smallvec![Verb::Read.at(b, d)],
                Service::Format(Format::Component) => smallvec![Verb::Read.at(b, c)],
                _ => smallvec![],
            };
            accesses.retain(|access| access.words > 0);
            accesses
        }
        _ => smallvec![],
    }
}
