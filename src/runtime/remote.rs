//! Writes to a remote VAR argument.
//!
//! They travel as messages, and a long one takes longer than a short one. Yet a program without races must
//! not be able to tell. So whatever a process sends or creates while its writes are on their way is not
//! handed over until they have arrived, and its parent does not see its end before then.

use super::outcome::{Fault, Hoard};
use super::{Letter, ProcessId, Runtime, Values, footprint};
use crate::ir::Word;
use crate::isa::{Reach, Service};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

/// A point among the remote writes of a process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    /// The process's number, which no other ever has.
    writer: u64,
    serial: u64,
}

pub struct Write {
    stamp: Stamp,
    pub address: Word,
    pub values: Values,
}

#[derive(Default)]
pub struct Writes {
    made: u64,
    in_flight: BTreeSet<Stamp>,
    /// For each writer, the letters that have got ahead of its writes, in order of arrival.
    held: FxHashMap<u64, VecDeque<(Stamp, Letter)>>,
}

impl Writes {
    #[inline]
    fn any_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }

    fn any_before(&self, stamp: Stamp) -> bool {
        self.in_flight.range(Stamp { serial: 0, ..stamp }..stamp).next().is_some()
    }
}

impl Letter {
    /// The same letter, to be opened only after the writes before a stamp.
    #[inline]
    pub(super) fn after(self, stamp: Option<Stamp>) -> Letter {
        match stamp {
            Some(stamp) => Letter::After(Box::new((stamp, self))),
            None => self,
        }
    }
}

impl Runtime<'_> {
    pub(super) fn is_local(&self, address: Word, here: u32) -> bool {
        self.memory.home(address).is_none_or(|home| home == here)
    }

    pub(super) fn require_local(&self, address: Word, here: u32, reach: Reach, is_write: bool) -> Result<(), Fault> {
        match self.memory.home(address) {
            Some(home) if home != here && reach != Reach::Local && self.executable.target.has_remote_memory => {
                Err(Fault::Remote { home, reach, is_write })
            }
            _ => Ok(()),
        }
    }

    /// Whether an access would be made on the spot, with no error and no message.
    pub fn can_reach(&self, id: ProcessId, service: Service, address: Word) -> bool {
        match service {
            Service::Load(reach) | Service::Store(reach) => {
                self.require_local(address, self.processor_of(id), reach, false).is_ok()
            }
            Service::Atomic(_) => !self.executable.target.has_remote_memory,
            _ => true,
        }
    }

    fn stamp(&self, id: ProcessId) -> Stamp {
        Stamp { writer: self.processes[id.0].number, serial: self.writes.made }
    }

    /// What a letter that the process sends now has to wait for, if anything.
    #[inline]
    pub(super) fn earlier_writes(&self, id: ProcessId) -> Option<Stamp> {
        let may_have = self.writes.any_in_flight() && self.processes[id.0].has_written_afar;
        may_have.then(|| self.stamp(id)).filter(|&stamp| self.writes.any_before(stamp))
    }

    /// A store that may be remote. Through a VAR parameter it becomes a message.
    pub(super) fn write(&mut self, id: ProcessId, address: Word, reach: Reach, values: Values) -> Result<(), Fault> {
        let here = self.processor_of(id);
        match self.require_local(address, here, reach, true) {
            Ok(()) => {
                self.memory.write(address, &values);
                self.break_links(id, address, values.len() as u64);
            }
            Err(Fault::Remote { home, reach: Reach::Argument, .. }) => {
                self.buffer(footprint(values.len()), Hoard::Messages)?;
                let stamp = self.stamp(id);
                self.writes.in_flight.insert(stamp);
                self.writes.made += 1;
                self.processes[id.0].has_written_afar = true;
                self.post(here, home, values.len() as u64, Letter::Write(Box::new(Write { stamp, address, values })));
            }
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    pub(super) fn land(&mut self, Write { stamp, address, values }: Write) {
        self.memory.write(address, &values);
        self.buffered -= footprint(values.len());
        let was_oldest = !self.writes.any_before(stamp);
        self.writes.in_flight.remove(&stamp);
        if was_oldest && let Some(held) = self.writes.held.remove(&stamp.writer) {
            held.into_iter().for_each(|(stamp, letter)| self.deliver_after(stamp, letter));
        }
    }

    pub(super) fn deliver_after(&mut self, stamp: Stamp, letter: Letter) {
        if self.writes.any_before(stamp) {
            self.writes.held.entry(stamp.writer).or_default().push_back((stamp, letter));
        } else {
            self.deliver(letter);
        }
    }
}
