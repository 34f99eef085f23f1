//! The rules of processes, channels, locks, the heap and files, written once.
//!
//! The runtime keeps no clock and starts no thread. A scheduler hands it requests one at a time, and it
//! answers with what became of each, and with [`Action`]s: whom to wake, and what to carry where.

mod allocator;
mod atomic;
mod channel;
mod closing;
pub mod files;
mod folding;
mod format;
pub mod glimpse;
pub mod happening;
pub mod headroom;
mod inspection;
pub mod interrupt;
mod letter;
mod lists;
mod lock;
pub mod memory;
pub mod outcome;
pub mod paths;
mod placement;
mod process;
mod remote;
pub mod request;
mod seclusion;
mod shelves;
pub mod tape;
mod text;

pub use channel::{Flight, Outgoing, Receiver, Stream, StreamId};
pub use letter::{FirstSent, Letter, Message};
pub use process::ProcessId;

use crate::ir::{Word, op};
use crate::isa::{Executable, Failure, Reach, Service, Shelf};
use crate::limits;
use crate::source::Span;
use allocator::{Allocator, Frames, NoFrame};
use channel::Channels;
use files::{FileFault, Files, Streams};
use happening::Happening;
use headroom::Growth;
use memory::Memory;
use outcome::{Fault, Hoard};
use placement::Placement;
use process::Process;
use remote::Writes;
use request::Request;
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::io::ErrorKind;

/// The scheduler's clock. The runtime hands it back, and only its streams compare two.
pub type Moment = u64;

type Values = SmallVec<[Word; 2]>;

/// What became of a request.
#[derive(Clone, Copy)]
pub enum Served {
    Reply(Word),
    /// The process leaves its processor, to be woken later or never.
    Blocked,
    /// The process waits for a lock, and on the model stays on its processor.
    Spinning,
    /// The input that it wants has not come yet. The same request is to be made again later.
    Starved,
}

pub enum Action {
    /// Let a process start, or go on with the reply to its request.
    Wake { process: ProcessId, reply: Word, was_spinning: bool },
    /// Carry a message to another processor, and then hand its letter to [`Runtime::deliver`].
    Post(Message),
    /// Call [`Runtime::settle`] at that time. Only a scheduler that allows streams is asked to.
    Settle { stream: StreamId, at: Moment },
}

pub struct Runtime<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    allocator: Allocator<'a>,
    placement: Placement,
    /// Only in a baseline.
    folding: Option<Box<folding::Folding>>,
    creators: seclusion::Creators,
    processes: Slab<Process>,
    /// The frames of the threads that help with loops.
    helpers: Vec<Frames>,
    /// How many processes there have been.
    created: u64,
    /// The processes that are in the middle of ending.
    ending: Vec<ProcessId>,
    channels: Channels,
    pub streaming: channel::Streaming,
    writes: Writes,
    /// The processes that wait for each lock that any does.
    locks: FxHashMap<Word, VecDeque<ProcessId>>,
    links: atomic::Links,
    files: Files<'a>,
    /// The bytes held outside the arena for messages and for processes that are set aside.
    buffered: u64,
    growth: Growth,
    /// For the scheduler to take after each request and each delivery.
    pub actions: VecDeque<Action>,
    /// Only while somebody watches.
    happenings: Option<Vec<Happening>>,
    is_finished: bool,
    /// Kept until the process has been set aside, and its calls can be looked at.
    failure: Option<(ProcessId, Fault, Span)>,
}

impl<'a> Runtime<'a> {
    /// A runtime whose first action wakes the main program.
    pub fn new(executable: &'a Executable, memory: &'a Memory, processors: u32, streams: Streams<'a>) -> Runtime<'a> {
        let mut runtime = Runtime {
            executable,
            memory,
            allocator: Allocator::new(memory),
            placement: Placement::new(processors),
            folding: None,
            creators: seclusion::Creators::new(executable),
            processes: Slab::new(),
            helpers: Vec::new(),
            created: 0,
            ending: Vec::new(),
            channels: Channels::default(),
            streaming: Default::default(),
            writes: Writes::default(),
            locks: FxHashMap::default(),
            links: Default::default(),
            files: Files::new(executable, memory, streams),
            buffered: 0,
            growth: Growth::new(limits::BUFFERED_BYTES),
            actions: VecDeque::new(),
            happenings: None,
            is_finished: false,
            failure: None,
        };
        runtime.start_main();
        runtime
    }

    /// Whether the main program has ended, or any process has failed, or the run is void.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_finished || self.failure.is_some() || self.streaming.has_misguessed
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn executable(&self) -> &'a Executable {
        self.executable
    }

    pub fn memory(&self) -> &'a Memory {
        self.memory
    }

    pub fn processes_created(&self) -> u64 {
        self.created
    }

    pub fn processors_used(&self) -> &[u32] {
        self.placement.used()
    }

    /// Serves any request that has nothing to do with time. The scheduler serves the others itself.
    pub fn serve(&mut self, id: ProcessId, request: &Request, now: Moment) -> Result<Served, Fault> {
        if id.is_main()
            && matches!(request.service, Service::Format(_) | Service::Write | Service::File(..) | Service::End)
        {
            self.write_shelved()?;
        }
        let [a, b, c, _] = request.operands;
        let process = &mut self.processes[id.0];
        let here = process.processor;
        let mut reply = 0;
        match request.service {
            Service::Yield
            | Service::Sleep
            | Service::Clock
            | Service::SeqTime
            | Service::Strip
            | Service::Offer
            | Service::Share { .. }
            | Service::Claim => {
                unreachable!("the scheduler serves this")
            }
            Service::Fail(Failure::Goto) => return Err(Fault::Goto(process.extra().escape.1)),
            Service::Fail(failure) => return Err(Fault::Instruction(failure, request.operands)),

            Service::Load(reach) => reply = self.require_local(a, here, reach, false).map(|()| self.memory.load(a))?,
            Service::Store(reach) => self.write(id, a, reach, [b][..].into())?,
            Service::Copy { to, from } => {
                self.require_local(b, here, from, false)?;
                if self.is_local(a, here) {
                    self.memory.copy(a, b, c as u64);
                    self.break_links(id, a, c as u64);
                } else {
                    self.write(id, a, to, Values::from_vec(self.memory.read(b, c as u64).collect()))?;
                }
            }
            Service::Clear => self.memory.clear(a, b as u64),
            Service::IsLocal => reply = self.is_local(a, here).into(),
            Service::Grow => reply = self.allocator.grow(&mut process.frames, a, b as u64, here)?,
            Service::Keep => reply = self.allocator.keep(&mut process.frames, a as u64, here)?,
            Service::Release => self.allocator.release(&mut process.frames),
            Service::New => {
                reply = self.allocator.new_object(a as u64, here).map_err(|_| Fault::OutOfMemory(Hoard::Heap))?;
                if b != 0 {
                    self.allocator.restock(Shelf(b), a as u64);
                }
            }
            Service::Dispose => {
                let address = self.memory.follow(a).ok_or(Fault::Instruction(Failure::Pointer, request.operands))?;
                self.require_local(address, here, Reach::Variable, true)?;
                if c != 0 {
                    self.allocator.take_back(Shelf(c), b as u64);
                }
                self.allocator.dispose(address, b as u64);
                self.tell(|| Happening::Disposed { process: id, words: address..address + b, span: request.span });
            }

            Service::Parcel => {
                reply = self.allocator.block(a as u64, here).map_err(|_| Fault::OutOfMemory(Hoard::Frames))?.address
            }
            Service::Port => process.extra().ports.push((a, b as u64)),
            Service::Open => process.extra().foralls.push(0),
            Service::Spawn { code, kinship, placed } => self.spawn(id, code, kinship, placed, request.operands)?,
            Service::Await => return Ok(self.await_forall(id)),
            Service::Join => return Ok(self.join(id)),
            Service::End => return Ok(self.end(id)),
            Service::Send(payload) => {
                let value = self.send(id, a, payload, b, now)?;
                let Message { from, to, values, letter, .. } = self.message(value);
                self.post(from, to, values, letter);
            }
            Service::Receive(payload) => return self.receive(id, a, payload, b),
            Service::Ready => reply = self.is_ready(id, a)?.into(),
            Service::Lock | Service::Unlock if self.executable.target.has_remote_memory => {
                return Err(Fault::LockOnMulticomputer);
            }
            Service::Lock => return Ok(self.lock(id, a)),
            Service::Unlock => self.unlock(id, a),
            Service::Atomic(op) | Service::Direct(op) => reply = self.atomic(id, op, request.operands)?,
            Service::Count(is_on) => process.is_counted = is_on,
            Service::Spin(is_on) => process.is_spinning = is_on,
            Service::Library => self.tell(|| Happening::CallsLibrary { process: id, span: request.span }),
            Service::Cue(_) => {}
            Service::Processor => reply = self.folding.as_ref().map_or(here, |it| it.place_of(id)).into(),
            Service::Process => reply = process.number as Word,

            Service::Escape => process.extra().escape = (a, request.span),
            Service::Escaping => reply = process.extra().escape.0,

            Service::Format(format) => process.extra().unwritten.add(format, request.operands, self.memory)?,
            Service::Write => self.files.write(&mut process.extra().unwritten)?,
            Service::File(op, payload) => match self.files.operate(op, payload, a, b) {
                Err(Fault::File(FileFault::Host(None, error)))
                    if a == self.executable.input && error.kind() == ErrorKind::WouldBlock =>
                {
                    return Ok(Served::Starved);
                }
                result => reply = result?,
            },
        }
        Ok(Served::Reply(reply))
    }

    #[inline]
    fn buffer(&mut self, bytes: u64, hoard: Hoard) -> Result<(), Fault> {
        self.buffered += bytes;
        if self.growth.allows(self.buffered) { Ok(()) } else { Err(Fault::OutOfMemory(hoard)) }
    }
}

/// About how much memory a message takes on its way, with its packets.
fn footprint(values: usize) -> u64 {
    128 + 24 * values as u64
}

/// A time as CLOCK and SEQTIME give it.
pub fn clock_reading(time: Moment) -> Word {
    op::from_real(time as f64)
}

impl From<NoFrame> for Fault {
    fn from(reason: NoFrame) -> Fault {
        match reason {
            NoFrame::StackLimit => Fault::StackLimit,
            NoFrame::Exhausted => Fault::OutOfMemory(Hoard::Frames),
        }
    }
}
