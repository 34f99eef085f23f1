//! What a debugger may see of a run that stands still.

use super::files::Disk;
use super::outcome::Wait;
use super::process::State;
use super::request::Strand;
use super::{Moment, ProcessId, Runtime};
use crate::ir::Word;

#[derive(Clone, Copy)]
pub struct Glimpse<'r> {
    pub id: ProcessId,
    /// Its `%MYID`.
    pub number: u64,
    pub processor: u32,
    pub parent: Option<ProcessId>,
    pub strand: &'r Strand,
    pub waits_for: Option<Wait>,
    /// Its parent may not have heard yet. The main program stays for good.
    pub has_ended: bool,
}

/// What a channel holds, what is on its way there, and the numbers of those that wait for it; each in its order.
#[derive(Default)]
pub struct Contents<'r> {
    pub arrived: Vec<&'r [Word]>,
    pub in_flight: Vec<InFlight<'r>>,
    pub receivers: Vec<u64>,
}

pub struct InFlight<'r> {
    pub words: &'r [Word],
    pub from: u32,
    pub sent: Moment,
}

impl Runtime<'_> {
    pub fn glimpse(&self, id: ProcessId) -> Glimpse<'_> {
        let process = &self.processes[id.0];
        Glimpse {
            id,
            number: process.number,
            processor: process.processor,
            parent: process.parent(),
            strand: process.strand(),
            waits_for: self.wait_of(process),
            has_ended: process.state == State::Ended,
        }
    }

    /// Of every process, in no order.
    pub fn glimpses(&self) -> impl Iterator<Item = Glimpse<'_>> {
        self.processes.iter().map(|(index, _)| self.glimpse(ProcessId(index)))
    }

    /// Has the user's files opened in another way.
    pub fn use_disk(&mut self, disk: Box<dyn Disk>) {
        self.files.disk = disk;
    }
}
