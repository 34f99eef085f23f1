//! How each [`Service`] is written, and what the runtime takes on trust of its operands.
//!
//! A new service gets an arm in [`Signature::of`], and a place in [`services`] if the model's code may ask for it.

use super::{Kind, reach, reason};
use crate::ir::{Atomic, TypeId, Word};
use crate::isa::{Failure, FileOp, Format, Kinship, MAIN, Payload, Reach, Service};
use crate::limits;
use strum::IntoEnumIterator;

pub struct Signature {
    pub mnemonic: String,
    pub result: Option<Kind>,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy)]
pub enum Parameter {
    Value(Kind),
    /// An integer from 0 to this.
    Amount(Word),
    /// A number of words that is known before the run.
    Constant,
    /// The address of so many words.
    Place(Size),
}

#[derive(Clone, Copy)]
pub enum Size {
    Words(u64),
    /// As many as the operand at this position says.
    Operand(usize),
}

const INTEGER: Parameter = Parameter::Value(Kind::Integer);
const ANY: Parameter = Parameter::Value(Kind::Any);
const WORD: Parameter = Parameter::Place(Size::Words(1));
/// No memory has room for more words than this, and no sum of such sizes overflows.
const WORDS: Parameter = Parameter::Amount(1 << 40);

impl Signature {
    pub fn of(service: Service) -> Signature {
        use Parameter::{Amount, Constant, Place, Value};
        let (name, integer) = (<&str>::from(service).to_owned(), Some(Kind::Integer));
        let sized_by = |position| Place(Size::Operand(position));
        let block = |payload: Payload| Place(Size::Words(payload.words()));
        let (mnemonic, result, parameters) = match service {
            Service::Fail(Failure::Range(_)) => ("FAIL.SET".into(), None, vec![INTEGER; 4]),
            Service::Fail(Failure::Goto) => ("FAIL.GOTO".into(), None, vec![]),
            Service::Fail(failure) => (name + reason(failure), None, vec![INTEGER]),

            Service::Load(from) => (name + reach(from), Some(Kind::Any), vec![WORD]),
            Service::Store(to) => (name + reach(to), None, vec![WORD, ANY]),
            Service::Copy { to, from } => {
                let both = [to, from].map(|it| if it == Reach::Local { ".L" } else { reach(it) }).concat();
                let suffix = if both == ".L.L" { "" } else { &both };
                (format!("COPY.S{suffix}"), None, vec![sized_by(2), sized_by(2), INTEGER])
            }
            Service::IsLocal => (name, integer, vec![WORD]),
            Service::Keep | Service::Parcel => (name, integer, vec![WORDS]),
            Service::New => (name, integer, vec![Constant]),
            Service::Dispose => (name, None, vec![INTEGER, Constant]),

            Service::Port => (name, None, vec![sized_by(1), INTEGER]),
            Service::Spawn { kinship, placed, .. } => {
                let mut parameters = vec![sized_by(1), INTEGER, Amount(2 * limits::VARIABLE_WORDS as Word)];
                parameters.extend(placed.then_some(INTEGER));
                let name = if kinship == Kinship::Fork { "FORK" } else { "FORALL" };
                (format!("{name}{}", if placed { ".AT" } else { "" }), None, parameters)
            }
            Service::Send(payload @ Payload::Block(_)) => ("SEND.B".into(), None, vec![WORD, block(payload)]),
            Service::Send(_) => (name, None, vec![WORD, ANY]),
            Service::Receive(payload @ Payload::Block(_)) => ("RECV.B".into(), None, vec![WORD, block(payload)]),
            Service::Receive(_) => ("RECV".into(), Some(Kind::Any), vec![WORD]),
            Service::Ready => (name, integer, vec![WORD]),
            Service::Lock | Service::Unlock => (name, None, vec![WORD]),
            Service::Atomic(op) | Service::Direct(op) => {
                let suffix = if let Service::Direct(_) = service { ".D" } else { "" };
                let parameters = op.has_variable().then_some(WORD).into_iter().chain(vec![ANY; op.values()]);
                (format!("{}{suffix}", op.mnemonic()), op.gives_value().then_some(Kind::Any), parameters.collect())
            }
            Service::Sleep => (name, None, vec![Amount(limits::DELAY)]),
            Service::Clock | Service::SeqTime => (name, Some(Kind::Real), vec![]),
            Service::Count(is_on) => (if is_on { "SEQON" } else { "SEQOFF" }.into(), None, vec![]),
            Service::Spin(is_on) => (if is_on { "SPIN" } else { "ENDSPIN" }.into(), None, vec![]),
            Service::Processor | Service::Process | Service::Escaping => (name, integer, vec![]),
            Service::Escape => (name, None, vec![INTEGER]),
            Service::Release | Service::Open | Service::Await | Service::Join | Service::End | Service::Write => {
                (name, None, vec![])
            }

            Service::Format(format) => {
                let rest = match format {
                    Format::Integer | Format::Boolean | Format::Char => vec![INTEGER; 2],
                    Format::Real => vec![Value(Kind::Real), INTEGER, INTEGER],
                    Format::String => vec![sized_by(3), INTEGER, INTEGER],
                    Format::Line => vec![],
                    Format::Component => vec![sized_by(2), INTEGER],
                };
                (format!("OUT.{format}"), None, [vec![WORD], rest].concat())
            }
            Service::File(op, payload) => {
                let suffix = match payload {
                    Payload::Block(_) => ".B",
                    Payload::Byte => ".C",
                    Payload::Scalar | Payload::Text => "",
                };
                let result = match op {
                    FileOp::ReadReal => Some(Kind::Real),
                    FileOp::Eof | FileOp::Eoln | FileOp::ReadInteger | FileOp::ReadChar => integer,
                    _ => None,
                };
                let mut parameters = vec![Place(Size::Words(1 + payload.words()))];
                parameters.extend((op == FileOp::ReadComponent).then_some(block(payload)));
                (format!("{op}{suffix}"), result, parameters)
            }

            // Only the engines themselves, or the host's code, ask for these.
            Service::Yield | Service::Grow | Service::Clear | Service::Strip | Service::Library | Service::Cue(_) => {
                (name, None, vec![])
            }
            Service::Offer | Service::Share { .. } | Service::Claim => (name, None, vec![]),
        };
        Signature { mnemonic, result, parameters }
    }
}

pub const REACHES: [Reach; 3] = [Reach::Local, Reach::Variable, Reach::Argument];

/// Those that assembly may ask for.
pub fn services() -> Vec<Service> {
    use Service::*;
    let mut all = vec![IsLocal, Keep, Release, New, Dispose, Parcel, Port, Open, Await, Join, End, Ready, Lock, Unlock];
    all.extend([Sleep, Clock, SeqTime, Count(true), Count(false), Processor, Process, Escape, Escaping, Write]);
    all.extend([Spin(true), Spin(false)]);
    all.extend([Failure::Range(TypeId::INTEGER), Failure::NoArm(TypeId::INTEGER), Failure::Goto].map(Fail));
    all.extend(REACHES.into_iter().flat_map(|it| [Load(it), Store(it)]));
    all.extend(REACHES.into_iter().flat_map(|to| REACHES.map(|from| Copy { to, from })));
    for kinship in [Kinship::Forall, Kinship::Fork] {
        all.extend([false, true].map(|placed| Spawn { code: MAIN, kinship, placed }));
    }
    all.extend([Payload::Scalar, Payload::Block(1)].into_iter().flat_map(|it| [Send(it), Receive(it)]));
    all.extend(self::Atomic::iter().map(Service::Atomic));
    all.extend(self::Format::iter().map(Service::Format));
    all.extend(FileOp::iter().flat_map(|op| [Payload::Text, Payload::Byte, Payload::Block(1)].map(|it| File(op, it))));
    all
}
