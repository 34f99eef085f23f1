//! Sorts the instructions of a code by whether the user could tell that they have run.

use crate::isa::symbols::{MarkId, MarkKind, Symbols};
use crate::isa::{Code, Inst, Line, Service, VectorInst};
use rustc_hash::FxHashSet;

/// What an instruction is to the probe.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It has no effect that could be looked at, or else waits for its turn anyway.
    Hidden,
    /// A vector strip cannot be broken into.
    InStrip,
    /// It must not run ahead of the clock.
    Visible,
    /// The test of a FOR loop, and what follows it: there the index may be past its last value.
    Counting,
    Mark(MarkId),
    Call,
    Return,
    Spawn,
    End,
}

pub fn kinds_of(code: &Code, symbols: &Symbols) -> Vec<Kind> {
    let marks = code.lines.iter().filter_map(|line| MarkId::of(&line.inst));
    let scopes: FxHashSet<_> = marks.map(|mark| symbols.marks[mark].scope).collect();
    let named: FxHashSet<_> = scopes.iter().flat_map(|&scope| symbols.held(scope)).map(|&(_, reg)| reg).collect();
    let (mut is_in_strip, mut is_counting) = (false, false);
    let kind = |Line { inst, .. }: &Line| match inst {
        _ if let Some(mark) = MarkId::of(inst) => {
            let kind = &symbols.marks[mark].kind;
            (is_in_strip, is_counting) = (matches!(kind, MarkKind::Strip(_)), matches!(kind, MarkKind::Count));
            Kind::Mark(mark)
        }
        _ if is_in_strip => {
            is_in_strip = !matches!(inst, Inst::Vector(VectorInst::Wait));
            Kind::InStrip
        }
        Inst::Branch { .. } | Inst::Move { .. } | Inst::Poll if is_counting => Kind::Counting,
        Inst::Call { .. } => Kind::Call,
        Inst::Return(_) => Kind::Return,
        Inst::Request { service: Service::Spawn { .. }, .. } => Kind::Spawn,
        Inst::Request { service: Service::End, .. } => Kind::End,
        Inst::Request { service: Service::Format(_), .. } => Kind::Hidden,
        Inst::Request { service, .. } if service.is_ordered() => Kind::Hidden,
        // Memory is handed out in order of time, so that a replay has every variable at the same address.
        Inst::Request { .. } | Inst::Reserve { .. } => Kind::Visible,
        Inst::Store { .. } | Inst::Copy { .. } | Inst::Clear { .. } => Kind::Visible,
        Inst::Jump(_) | Inst::Branch { .. } | Inst::Switch { .. } => Kind::Visible,
        _ if inst.dst().is_some_and(|dst| named.contains(&dst)) => Kind::Visible,
        _ => Kind::Hidden,
    };
    code.lines.iter().map(kind).collect()
}
