//! Whether anything but a message can still reach a process.
//!
//! Most programs create their processes, and then let them work. Once nobody can create another, a process
//! that has a processor to itself keeps it, and every channel stays where it is. Such a process is *secluded*:
//! its own work decides when it sends, whatever the others do.

use super::process::State;
use super::{ProcessId, Runtime};
use crate::ir::Word;
use crate::isa::{Callee, Code, CodeId, Executable, Inst, Role, Service, Site};
use cranelift_entity::{EntityRef, SecondaryMap};

/// A process with more calls in progress than this is not looked at, since that may happen at its every wait.
const DEEPEST: usize = 16;

pub struct Creators {
    /// For each code, the line from which on it creates no process.
    settled_from: SecondaryMap<CodeId, u32>,
    /// The processes that have not got that far, as far as anyone has looked.
    count: usize,
}

impl Creators {
    pub fn new(executable: &Executable) -> Creators {
        let codes = || executable.codes.iter().filter(|_| executable.has_processes);
        // Those that may call any routine, and then the callers of each code.
        let mut callers = vec![Vec::new(); executable.codes.len() + 1];
        let (mut creating, mut any_routine_creates) = (Vec::new(), false);
        for (id, line) in codes().flat_map(|(id, code)| code.lines.iter().map(move |line| (id, line))) {
            match line.inst {
                Inst::Call { callee: Callee::Direct(callee), .. } => callers[callee.index() + 1].push(id),
                Inst::Call { .. } => callers[0].push(id),
                Inst::Request { service: Service::Spawn { .. }, .. } => creating.push(id),
                _ => {}
            }
        }
        let mut creates = SecondaryMap::<CodeId, bool>::new();
        while let Some(id) = creating.pop() {
            creates[id] = true;
            creating.append(&mut callers[id.index() + 1]);
            if executable.codes[id].role != Role::Process {
                any_routine_creates = true;
                creating.append(&mut callers[0]);
            }
        }
        let may_create = |inst: &Inst| match *inst {
            Inst::Call { callee: Callee::Direct(callee), .. } => creates[callee],
            Inst::Call { .. } => any_routine_creates,
            _ => matches!(inst, Inst::Request { service: Service::Spawn { .. }, .. }),
        };
        let settled_from = codes().map(|(id, code)| (id, settled_from(code, may_create))).collect();
        Creators { settled_from, count: 0 }
    }

    /// Whether a process may go on to create another, once the requests at its sites have been served.
    fn may_create(&self, sites: &[Site]) -> bool {
        sites.iter().any(|site| site.line.wrapping_add(1) < self.settled_from[site.code])
    }

    /// Counts a new process, if it may create others, and gives whether it may.
    pub fn admit(&mut self, sites: &[Site]) -> bool {
        let is_creator = self.may_create(sites);
        self.count += usize::from(is_creator);
        is_creator
    }

    pub fn dismiss(&mut self, is_creator: &mut bool) {
        self.count -= usize::from(std::mem::take(is_creator));
    }
}

/// The first line from which on none creates a process, or jumps back to where one might.
fn settled_from(code: &Code, may_create: impl Fn(&Inst) -> bool) -> u32 {
    (1..).zip(&code.lines).fold(0, |settled, (next, line)| {
        let jumps_back = line.inst.targets().iter().any(|&label| code.labels[label] < settled);
        if jumps_back || may_create(&line.inst) { next } else { settled }
    })
}

impl Runtime<'_> {
    /// Looks whether a process that has been set aside to wait has created all that it ever will.
    #[inline]
    pub fn review(&mut self, id: ProcessId) {
        if let Some(process) = self.processes.get_mut(id.0).filter(|process| process.is_creator)
            && process.state != State::Active
            && process.sites().len() <= DEEPEST
            && !self.creators.may_create(process.sites())
        {
            self.creators.dismiss(&mut process.is_creator);
        }
    }

    /// Whether a channel is sure to be there still when a sender's time comes. One in the heap may be disposed of.
    #[inline]
    pub fn is_lasting(&self, channel: Word) -> bool {
        (channel as u64) < self.memory.heap.start
    }

    #[inline]
    pub fn is_secluded(&self, processor: u32) -> bool {
        // A main program that waits for all the others neither creates any nor wants its processor.
        let (count, main) = (self.creators.count, &self.processes[0]);
        (count == 0 || count == 1 && main.is_creator && main.awaits_everyone())
            && self.placement.has_processes(processor, 1 + u32::from(processor == 0 && main.awaits_everyone()))
    }
}
