//! The life of a process: its creation, its waits for its children, and its end.

use super::allocator::{Block, Frames, KeptFrame};
use super::format::Unwritten;
use super::happening::Happening;
use super::outcome::{Fault, Hoard};
use super::request::Strand;
use super::{Action, Letter, Runtime, Served};
use crate::ir::Word;
use crate::isa::{self, CodeId, Kinship, Role, Site};
use crate::limits;
use crate::source::Span;
use std::sync::Arc;

/// A place in the table of processes. It is used again once its process is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessId(pub(super) usize);

impl ProcessId {
    pub fn is_main(self) -> bool {
        self.0 == 0
    }

    /// For a table beside the runtime's.
    #[inline]
    pub fn index(self) -> usize {
        self.0
    }
}

pub struct Process {
    pub number: u64,
    pub processor: u32,
    strand: Strand,
    pub frames: Frames,
    /// Whether its work counts towards the sequential time.
    pub is_counted: bool,
    /// Whether it is in a loop that only waits, which never counts.
    pub is_spinning: bool,
    /// Whether the value that it last received came from another processor.
    pub has_taken_message: bool,
    /// Whether it has ever written to another processor's memory.
    pub has_written_afar: bool,
    /// Whether it may yet create a process.
    pub is_creator: bool,
    pub state: State,
    parent: Option<Parent>,
    extra: Option<Box<Extra>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// It runs, or will once its time has come.
    Active,
    Receiving,
    Locking {
        lock: Word,
    },
    /// For the children of a FORALL.
    Awaiting,
    Joining,
    /// It has reached its end, and has FORK children that have not.
    Ending,
    /// The news is on its way to its parent.
    Ended,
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

    pub fn strand(&self) -> &Strand {
        &self.strand
    }

    pub fn parent(&self) -> Option<ProcessId> {
        self.parent.as_ref().map(|parent| parent.id)
    }

    /// Where its calls stand, the innermost last, while it is not running.
    pub fn sites(&self) -> &[Site] {
        &self.strand.sites
    }

    /// Where its innermost call stands, while it is not running.
    pub fn site(&self) -> Site {
        *self.sites().last().expect("a process that is set aside has a call in progress")
    }

    /// Whether it stays blocked for as long as any child of its is alive.
    #[inline]
    pub fn awaits_everyone(&self) -> bool {
        let has_one_brood = |extra: &Extra| extra.live_forks == 0 && extra.foralls.len() == 1;
        self.state == State::Awaiting && self.extra.as_deref().is_some_and(has_one_brood)
    }

    pub fn live_forks(&self) -> u32 {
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
        let mut strand = Strand::default();
        strand.start(code, parent.as_ref().map_or(0, |parent| parent.parcel.address), self.executable);
        self.buffered += strand_bytes(&strand);
        self.placement.arrive(processor);
        let is_creator = self.creators.admit(&strand.sites);
        self.created += 1;
        let (number, frames) = (self.created - 1, Frames::default());
        ProcessId(self.processes.insert(Process {
            number,
            processor,
            strand,
            frames,
            is_counted,
            is_spinning: false,
            has_taken_message: false,
            has_written_afar: false,
            is_creator,
            state: State::Active,
            parent,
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
        let ([address, words, values, wanted], processors) = (operands, self.apparent_placement().processors());
        let apparent = match u32::try_from(wanted) {
            _ if !placed => self.apparent_placement().choose(),
            Ok(processor) if processor < processors => processor,
            _ => return Err(Fault::NoSuchProcessor { wanted, processors }),
        };
        let processor = if self.folding.is_some() { 0 } else { apparent };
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
        self.folding.iter_mut().for_each(|folding| folding.arrive(child, apparent));
        let (number, parcel) = (self.created - 1, address..address + words);
        self.tell(|| Happening::Created { parent: id, child, number, processor, parcel });
        self.post(here, processor, values as u64, Letter::Start(child).after(self.earlier_writes(id)));
        Ok(())
    }

    pub(super) fn wake(&mut self, process: ProcessId, reply: Word) {
        let was_spinning =
            matches!(std::mem::replace(&mut self.processes[process.0].state, State::Active), State::Locking { .. })
                && self.folding.is_none();
        self.actions.push_back(Action::Wake { process, reply, was_spinning });
    }

    fn block(&mut self, id: ProcessId, state: State) -> Served {
        self.processes[id.0].state = state;
        Served::Blocked
    }

    pub(super) fn await_forall(&mut self, id: ProcessId) -> Served {
        let foralls = &mut self.processes[id.0].extra().foralls;
        if foralls.pop_if(|live| *live == 0).is_none() {
            return self.block(id, State::Awaiting);
        }
        let forall = Some(foralls.len() as u32);
        self.tell(|| Happening::Joined { process: id, forall });
        Served::Reply(0)
    }

    pub(super) fn join(&mut self, id: ProcessId) -> Served {
        let extra = self.processes[id.0].extra();
        if extra.ended_forks == 0 {
            return self.block(id, State::Joining);
        }
        extra.ended_forks -= 1;
        self.tell(|| Happening::Joined { process: id, forall: None });
        Served::Reply(0)
    }

    /// The process has reached its last statement. It ends only after its children.
    pub(super) fn end(&mut self, id: ProcessId) -> Served {
        if self.processes[id.0].live_forks() > 0 {
            return self.block(id, State::Ending);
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
        process.state = State::Ended;
        self.creators.dismiss(&mut process.is_creator);
        self.allocator.free_all(frames);
        self.placement.leave(here);
        self.folding.iter_mut().for_each(|folding| folding.leave(id));
        match parent {
            Some(parent) => {
                self.post(here, self.processor_of(parent), 1, Letter::End(id).after(self.earlier_writes(id)))
            }
            None => self.is_finished = true,
        }
    }

    /// The news of a process's end has reached its parent.
    pub(super) fn bury(&mut self, id: ProcessId) {
        let (child, gone) = (id, self.processes.remove(id.0));
        self.buffered -= strand_bytes(&gone.strand);
        let Parent { id, forall, parcel, frames } = gone.parent.expect("the main program sends no news of its end");
        self.tell(|| Happening::Ended { parent: id, child, forall });
        self.allocator.free(parcel);
        self.allocator.let_go(frames);
        let parent = &mut self.processes[id.0];
        let (state, extra) = (parent.state, parent.extra());
        match forall {
            Some(level) => extra.foralls[level as usize] -= 1,
            None => (extra.live_forks, extra.ended_forks) = (extra.live_forks - 1, extra.ended_forks + 1),
        }
        // The parent tries its wait again.
        let served = match state {
            State::Awaiting => self.await_forall(id),
            State::Joining => self.join(id),
            State::Ending => self.end(id),
            _ => return,
        };
        if let Served::Reply(reply) = served {
            self.wake(id, reply);
        }
    }

    #[inline]
    pub fn processor_of(&self, id: ProcessId) -> u32 {
        self.processes[id.0].processor
    }

    pub fn site_of(&self, id: ProcessId) -> Site {
        self.processes[id.0].site()
    }

    /// A chunk of frames for a thread that helps with the main program's loops.
    pub fn grow_helper(&mut self, helper: usize, stack: Word, words: u64) -> Result<Word, Fault> {
        self.helpers.resize_with(self.helpers.len().max(helper + 1), Frames::default);
        Ok(self.allocator.grow(&mut self.helpers[helper], stack, words, 0)?)
    }

    /// Makes the calls of a helper that has failed those of the main program, in place of its own block's.
    pub fn adopt_calls(&mut self, calls: &[Site]) {
        if !calls.is_empty() {
            let sites = &mut self.processes[0].strand.sites;
            let block = sites.iter().position(|site| self.executable.codes[site.code].role == Role::Block);
            sites.splice(block.unwrap_or(sites.len()).., calls.iter().copied());
        }
    }

    #[inline]
    pub fn is_counted(&self, id: ProcessId) -> bool {
        self.processes[id.0].is_counted && !self.is_spinning(id)
    }

    #[inline]
    pub fn is_spinning(&self, id: ProcessId) -> bool {
        self.processes[id.0].is_spinning
    }

    /// Takes a process's strand, to run it.
    #[inline]
    pub fn take_strand(&mut self, id: ProcessId) -> Strand {
        let strand = std::mem::take(&mut self.processes[id.0].strand);
        self.buffered -= 8 * strand.weight;
        strand
    }

    /// Puts it back, unless the process is gone. This must come before anyone else's next request.
    #[inline]
    pub fn put_strand(&mut self, id: ProcessId, strand: Strand) {
        let Some(process) = self.processes.get_mut(id.0) else { return };
        let bytes = 8 * strand.weight;
        process.strand = strand;
        if let Err(fault) = self.buffer(bytes, Hoard::Processes) {
            self.fail(id, fault, self.executable.span(self.processes[id.0].site()));
        }
    }
}
