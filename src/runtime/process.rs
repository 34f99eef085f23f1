//! The life of a process: its creation, its waits for its children, and its end.

use super::allocator::{Block, Frames, KeptFrame};
use super::format::Unwritten;
use super::outcome::{Ending, Fault, Hoard, Stop, Wait, Whereabouts};
use super::request::Strand;
use super::{Action, Letter, Runtime, Served};
use crate::ir::Word;
use crate::isa::{self, CodeId, Kinship, Site};
use crate::limits;
use crate::source::Span;
use std::sync::Arc;

/// The calls that a run-time error shows.
const CALLS_SHOWN: usize = 200;

/// A place in the table of processes. It is used again once its process is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessId(pub(super) usize);

pub struct Process {
    pub number: u64,
    pub processor: u32,
    strand: Strand,
    pub frames: Frames,
    /// Whether its work counts towards the sequential time.
    pub is_counted: bool,
    /// What it waits for; with the lock's address, or the place for a message.
    pub waits: Option<(Wait, Word)>,
    parent: Option<Parent>,
    /// What must arrive before its parent sees that it has ended: its remote writes, and that news itself.
    pub unsettled: u32,
    extra: Option<Box<Extra>>,
}

struct Parent {
    id: ProcessId,
    /// Which of the parent's open FORALLs this is a child of; `None` for a FORK.
    forall: Option<u32>,
    parcel: Block,
    frames: Option<Arc<KeptFrame>>,
}

/// What most processes never need.
#[derive(Default)]
pub struct Extra {
    /// The live children of each open FORALL. One opens inside another if an argument calls a function.
    pub foralls: Vec<u32>,
    live_forks: u32,
    /// The FORK children that have ended, and that no JOIN has counted yet.
    ended_forks: u64,
    /// The channels for the next child to own.
    pub ports: Vec<(Word, u64)>,
    /// The token of the GOTO under way, and where it is.
    pub escape: (Word, Span),
    pub unwritten: Unwritten,
}

impl Process {
    pub fn extra(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    fn live_forks(&self) -> u32 {
        self.extra.as_ref().map_or(0, |extra| extra.live_forks)
    }
}

/// About how much memory a process takes outside the arena while it is set aside.
fn strand_bytes(strand: &Strand) -> u64 {
    400 + 8 * strand.weight
}

impl Runtime<'_> {
    pub(super) fn start_main(&mut self) {
        let main = self.create(isa::MAIN, 0, None, true);
        self.wake(main, 0);
    }

    fn create(&mut self, code: CodeId, processor: u32, parent: Option<Parent>, is_counted: bool) -> ProcessId {
        let mut strand =
            Strand { registers: vec![parent.as_ref().map_or(0, |parent| parent.parcel.address)], ..Strand::default() };
        strand.sites.reserve_exact(2);
        strand.push(Site { code, line: Site::BEFORE_FIRST }, self.executable);
        self.buffered += strand_bytes(&strand);
        self.placement.arrive(processor);
        self.created += 1;
        let (number, frames) = (self.created - 1, Frames::default());
        ProcessId(self.processes.insert(Process {
            number,
            processor,
            strand,
            frames,
            is_counted,
            waits: None,
            parent,
            unsettled: 1,
            extra: None,
        }))
    }

    pub(super) fn spawn(
        &mut self,
        id: ProcessId,
        code: CodeId,
        kinship: Kinship,
        placed: bool,
        operands: [Word; 4],
    ) -> Result<(), Fault> {
        let ([address, words, values, wanted], processors) = (operands, self.placement.processors());
        let processor = match u32::try_from(wanted) {
            _ if !placed => self.placement.choose(),
            Ok(processor) if processor < processors => processor,
            _ => return Err(Fault::NoSuchProcessor { wanted, processors }),
        };
        if self.processes.len() >= limits::PROCESSES {
            return Err(Fault::TooManyProcesses);
        }
        self.buffer(0, Hoard::Processes)?;
        let parcel = Block::holding(address, words as u64);
        self.memory.set_home(address, parcel.words, processor);
        let process = &mut self.processes[id.0];
        let (here, is_counted, frames) = (process.processor, process.is_counted, process.frames.kept.clone());
        let extra = process.extra();
        let forall = (kinship == Kinship::Forall).then(|| extra.foralls.len() as u32 - 1);
        *forall.map_or(&mut extra.live_forks, |level| &mut extra.foralls[level as usize]) += 1;
        for (first, count) in std::mem::take(&mut extra.ports) {
            (first..first + count as Word).for_each(|channel| self.move_channel(channel, processor));
        }
        let child = self.create(code, processor, Some(Parent { id, forall, parcel, frames }), is_counted);
        self.post(here, processor, values as u64, Letter::Start(child));
        Ok(())
    }

    pub(super) fn wake(&mut self, process: ProcessId, reply: Word) {
        let was_spinning = matches!(self.processes[process.0].waits.take(), Some((Wait::Lock(_), _)));
        self.actions.push_back(Action::Wake { process, reply, was_spinning });
    }

    fn block(&mut self, id: ProcessId, wait: Wait) -> Served {
        self.processes[id.0].waits = Some((wait, 0));
        Served::Blocked
    }

    pub(super) fn await_forall(&mut self, id: ProcessId) -> Served {
        match self.processes[id.0].extra().foralls.pop_if(|live| *live == 0) {
            Some(_) => Served::Reply(0),
            None => self.block(id, Wait::Forall),
        }
    }

    pub(super) fn join(&mut self, id: ProcessId) -> Served {
        let extra = self.processes[id.0].extra();
        if extra.ended_forks == 0 {
            return self.block(id, Wait::Join(0));
        }
        extra.ended_forks -= 1;
        Served::Reply(0)
    }

    /// The process has reached its last statement. It ends only after its children.
    pub(super) fn end(&mut self, id: ProcessId) -> Served {
        if self.processes[id.0].live_forks() > 0 {
            return self.block(id, Wait::Children);
        }
        self.ending.push(id);
        // Its end may be all that its parent was waiting for to end, and so on up a chain of any length.
        if self.ending.len() == 1 {
            let mut next = 0;
            while let Some(&id) = self.ending.get(next) {
                self.retire(id);
                next += 1;
            }
            self.ending.clear();
        }
        Served::Blocked
    }

    fn retire(&mut self, id: ProcessId) {
        let process = &mut self.processes[id.0];
        let (here, frames) = (process.processor, std::mem::take(&mut process.frames));
        let parent = process.parent.as_ref().map(|parent| parent.id);
        process.waits = None;
        self.allocator.free_all(frames);
        self.placement.leave(here);
        match parent {
            Some(parent) => self.post(here, self.processes[parent.0].processor, 1, Letter::End(id)),
            None => self.is_finished = true,
        }
    }

    /// One of the process's remote writes, or the news of its end, has arrived. After the last, it is gone.
    pub(super) fn settle(&mut self, id: ProcessId) {
        self.processes[id.0].unsettled -= 1;
        if self.processes[id.0].unsettled > 0 {
            return;
        }
        let gone = self.processes.remove(id.0);
        self.buffered -= strand_bytes(&gone.strand);
        let Parent { id, forall, parcel, frames } = gone.parent.expect("the main program sends no news of its end");
        self.allocator.free(parcel);
        self.allocator.let_go(frames);
        let parent = &mut self.processes[id.0];
        let (wait, extra) = (parent.waits.map(|(wait, _)| wait), parent.extra());
        match forall {
            Some(level) => extra.foralls[level as usize] -= 1,
            None => (extra.live_forks, extra.ended_forks) = (extra.live_forks - 1, extra.ended_forks + 1),
        }
        // The parent tries its wait again.
        let served = match wait {
            Some(Wait::Forall) => self.await_forall(id),
            Some(Wait::Join(_)) => self.join(id),
            Some(Wait::Children) => self.end(id),
            _ => return,
        };
        if let Served::Reply(reply) = served {
            self.wake(id, reply);
        }
    }

    pub fn processor_of(&self, id: ProcessId) -> u32 {
        self.processes[id.0].processor
    }

    pub fn is_counted(&self, id: ProcessId) -> bool {
        self.processes[id.0].is_counted
    }

    /// Takes a process's strand, to run it.
    pub fn take_strand(&mut self, id: ProcessId) -> Strand {
        let strand = std::mem::take(&mut self.processes[id.0].strand);
        self.buffered -= 8 * strand.weight;
        strand
    }

    /// Puts it back, unless the process is gone. This must come before anyone else's next request.
    pub fn put_strand(&mut self, id: ProcessId, strand: Strand) {
        let Some(process) = self.processes.get_mut(id.0) else { return };
        let (bytes, site) = (8 * strand.weight, strand.sites[strand.sites.len() - 1]);
        process.strand = strand;
        if let Err(fault) = self.buffer(bytes, Hoard::Processes) {
            self.fail(id, fault, self.executable.span(site));
        }
    }

    /// Ends the run with an error, unless another has come first.
    pub fn fail(&mut self, id: ProcessId, fault: Fault, span: Span) {
        self.failure.get_or_insert((id, fault, span));
    }

    fn whereabouts(&self, process: &Process, calls: usize) -> Whereabouts {
        let sites = &process.strand.sites;
        let waits_for = process.waits.map(|(wait, lock)| match wait {
            Wait::Lock(_) => Wait::Lock((self.memory.load(lock) as u64).wrapping_sub(1)),
            Wait::Join(_) => Wait::Join(process.live_forks()),
            other => other,
        });
        Whereabouts {
            number: process.number,
            processor: process.processor,
            span: self.executable.span(*sites.last().expect("no process is running")),
            waits_for,
            calls: sites.iter().rev().take(calls).copied().collect(),
            depth: sites.len(),
        }
    }

    /// Where every process stands that has not ended, in order of creation.
    fn everyone(&self) -> Vec<Whereabouts> {
        let has_ended = |process: &Process| {
            let is_at_end = |site: &Site| {
                site.line != Site::BEFORE_FIRST
                    && matches!(self.executable.line(*site).inst.service(), Some(isa::Service::End))
            };
            process.number > 0 && process.waits.is_none() && process.strand.sites.last().is_none_or(is_at_end)
        };
        let live = self.processes.iter().filter(|(_, process)| !has_ended(process));
        let mut everyone: Vec<_> = live.map(|(_, process)| self.whereabouts(process, 2)).collect();
        everyone.sort_by_key(|process| process.number);
        everyone
    }

    /// Closes the run, once no process is running: it has finished, failed, been stopped, or else is stuck.
    pub fn close(&mut self, stop: Option<Stop>) -> Ending {
        let failure = self.failure.take();
        if let Some((id, ..)) = failure {
            // As far as a WRITE got before it failed, it is written. Another error is on its way already.
            let _ = self.files.write(&mut self.processes[id.0].extra().unwritten);
        }
        let flushed = self.files.flush();
        let at = |id: ProcessId| self.whereabouts(&self.processes[id.0], CALLS_SHOWN);
        match (failure, stop, flushed) {
            (Some((id, fault, span)), ..) => Ending::Failed(fault, Box::new(Whereabouts { span, ..at(id) })),
            (_, _, Err(fault)) if self.is_finished => Ending::Failed(fault, Box::new(at(ProcessId(0)))),
            _ if self.is_finished => Ending::Finished,
            (_, Some(stop), _) => Ending::Stopped(stop, self.everyone()),
            _ => Ending::Deadlock(self.everyone()),
        }
    }

    /// Lets out what has been written so far.
    pub fn flush(&mut self) {
        // If that fails, so does the next write, or the closing.
        let _ = self.files.flush();
    }
}
