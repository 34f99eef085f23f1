//! What an instruction may do to memory.

use crate::isa::{Callee, CodeId, Executable, FileOp, Inst, Order, Reach, Regions, Service};
use cranelift_entity::SecondaryMap;

pub struct Effects {
    /// Whether a call may end the life of an object, or let another process do so.
    disposes: SecondaryMap<CodeId, bool>,
}

impl Effects {
    /// `groups` are the codes that call one another, each after those that it calls.
    pub fn new(executable: &Executable, groups: &[Vec<CodeId>]) -> Effects {
        let mut effects = Effects { disposes: SecondaryMap::new() };
        for group in groups {
            let mut lines = group.iter().flat_map(|&code| &executable.codes[code].lines);
            let disposes = lines.any(|line| effects.writes(&line.inst).overlaps(Regions::HEADERS));
            group.iter().for_each(|&code| effects.disposes[code] = disposes);
        }
        effects
    }

    /// What may have changed once it is done. For a call that is every variable: it costs more to keep a value
    /// through one than to load it again.
    pub fn writes(&self, inst: &Inst) -> Regions {
        match *inst {
            Inst::Load { access, .. } | Inst::Store { access, .. } if access.order != Order::Private => {
                // Having seen another process's write, this one may rely on what that one did before.
                Regions::HEADERS | if matches!(inst, Inst::Store { .. }) { access.regions } else { Regions::NONE }
            }
            Inst::Load { access, .. } | Inst::Store { access, .. } if access.reach != Reach::Local => Regions::ALL,
            Inst::Store { access, .. } => access.regions,
            Inst::Copy { .. } | Inst::Clear { .. } | Inst::VectorLoop(_) => Regions::DATA,
            Inst::Call { callee: Callee::Direct(code), .. } if !self.disposes[code] => Regions::DATA,
            Inst::Call { .. } | Inst::Vector(_) => Regions::ALL,
            Inst::Request { service, ref operands, .. } => match service {
                Service::Fail(_) | Service::Escape | Service::Escaping => Regions::NONE,
                Service::Format(_) | Service::Write => Regions::RUNTIME,
                // A file at a fixed address is not on the heap.
                Service::File(op, _) if op != FileOp::ReadComponent && operands[0].reg().is_none() => Regions::RUNTIME,
                Service::New => Regions::RUNTIME | Regions::HEAP,
                Service::Dispose => Regions::RUNTIME | Regions::HEADERS,
                _ => Regions::ALL,
            },
            _ => Regions::NONE,
        }
    }
}
