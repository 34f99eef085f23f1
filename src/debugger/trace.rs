//! TRACE: which variables are watched, and whether an instruction uses one.

use super::names::{Location, Object};
use super::watcher::Call;
use crate::ir::{Types, Word};
use crate::isa::{Address, Format, Inst, Line, Operand, Payload, Service};
use crate::runtime::request::Element;
use crate::source::Span;
use smallvec::{SmallVec, smallvec};

pub struct Trace {
    pub number: u64,
    /// The one in which it was named.
    pub process: u64,
    pub object: Object,
    /// They hold the object's, which may be made for a conformant array.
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
}

/// A use of a traced variable.
#[derive(Clone, Copy)]
pub struct Hit {
    pub trace: u64,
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
    /// Its use by an access to so many words.
    fn hit(&self, verb: Verb, address: Word, words: Word, span: Span) -> Option<Hit> {
        let Location::Memory(start) = self.object.location else { return None };
        let overlaps =
            address < start + self.types.words(self.object.ty) as Word && start < address.wrapping_add(words);
        overlaps.then(|| Hit {
            trace: self.number,
            verb,
            offset: (words == 1).then_some((address - start) as u64),
            span,
        })
    }
}

impl Traces {
    pub fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    pub fn get(&self, number: u64) -> Option<&Trace> {
        self.live.iter().find(|trace| trace.number == number)
    }

    /// What a line that is about to run does to a traced variable. A change counts before a read.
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
                Some(Hit { trace: trace.number, verb, offset: None, span })
            }
            _ => accesses.iter().find_map(|&(verb, address, words)| trace.hit(verb, address, words, span)),
        };
        self.live.iter().filter_map(hit).min_by_key(|hit| !hit.verb.changes())
    }

    /// For each trace that a vector strip has touched: its first write, or else its first read.
    pub fn among(&self, elements: &[Element]) -> impl Iterator<Item = Hit> {
        self.live.iter().filter_map(|trace| {
            let verb = |element: &Element| if element.is_write { Verb::WriteInStrip } else { Verb::ReadInStrip };
            let chosen = elements.iter().filter(|element| element.is_chosen);
            chosen
                .filter_map(|it| trace.hit(verb(it), it.address, 1, it.span))
                .min_by_key(|it| it.verb == Verb::ReadInStrip)
        })
    }

    /// A call is over, and so are its variables. The main program's stay.
    pub fn end_with(&mut self, call: Call) {
        self.lapse(|owner| owner == call && call != Call::default());
    }

    pub fn lapse(&mut self, is_gone: impl Fn(Call) -> bool) {
        self.lapsed.extend(self.live.extract_if(.., |trace| trace.object.owner.is_some_and(&is_gone)));
    }
}

/// What an instruction does to memory: where, and to how many words.
fn accesses(inst: &Inst, registers: &[Word]) -> SmallVec<[(Verb, Word, Word); 2]> {
    let value =
        |operand: Operand| operand.reg().map_or(operand.word().unwrap_or(0), |reg| registers[reg.number as usize]);
    let sum = |at: Address| at.registers().fold(at.offset, |sum, reg| sum.wrapping_add(value(reg.into())));
    let copy = |to, from, words| smallvec![(Verb::Write, to, words), (Verb::Read, from, words)];
    let block = |payload| if let Payload::Block(words) = payload { words.into() } else { 0 };
    match *inst {
        Inst::Load { from, .. } => smallvec![(Verb::Read, sum(from), 1)],
        Inst::Store { to, .. } => smallvec![(Verb::Write, sum(to), 1)],
        Inst::Copy { to, from, words } => copy(value(to), value(from), value(words)),
        Inst::Request { service, ref operands, .. } => {
            let [a, b, c, d] = std::array::from_fn(|n| operands.get(n).copied().map_or(0, value));
            let mut accesses: SmallVec<[_; 2]> = match service {
                Service::Copy { .. } => copy(a, b, c),
                Service::Store(_) => smallvec![(Verb::Write, a, 1)],
                Service::Atomic(op) if op.has_variable() && op.may_write() => smallvec![(Verb::Write, a, 1)],
                Service::Atomic(op) if op.has_variable() => smallvec![(Verb::Read, a, 1)],
                Service::Ready => smallvec![(Verb::Read, a, 1)],
                Service::Send(payload) => smallvec![(Verb::Send, a, 1), (Verb::Read, b, block(payload))],
                Service::Receive(payload) => smallvec![(Verb::Receive, a, 1), (Verb::Write, b, block(payload))],
                Service::Lock => smallvec![(Verb::Lock, a, 1)],
                Service::Unlock => smallvec![(Verb::Unlock, a, 1)],
                Service::Format(Format::String) => smallvec![(Verb::Read, b, d)],
                Service::Format(Format::Component) => smallvec![(Verb::Read, b, c)],
                _ => smallvec![],
            };
            accesses.retain(|(.., words)| *words > 0);
            accesses
        }
        _ => smallvec![],
    }
}
