//! A relaxed model in a timed run, where a seed makes the choices. It changes what a read gives, and no time.

use super::{Chooser, Relaxed};
use crate::ir::Word;
use crate::isa::Service;
use crate::machine::description::Description;
use crate::machine::{Model, Time};
use crate::runtime::outcome::Fault;
use crate::runtime::request::Request;
use crate::runtime::{ProcessId, Runtime, Served};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A write waits for fewer cycles than one of these, so that short and long waits are both common.
const WAITS: [usize; 6] = [1, 32, 64, 128, 256, 512];

impl Chooser for Rng {
    fn choose(&mut self, options: usize) -> usize {
        self.u64(..options as u64) as usize
    }
}

pub struct Seeded {
    memory: Relaxed,
    chooser: Rng,
    cycle: Time,
    /// For each write that has been buffered, a time at which one of its process's reaches memory.
    departures: BinaryHeap<Reverse<(Time, u64)>>,
    /// The processes that have ended with writes in their buffers. Those can stay there until a parent acts on that.
    ended: Vec<u64>,
    /// The processes that have waited for a child, and have done nothing since but wait for more.
    joining: FxHashSet<u64>,
}

impl Model<'_, '_> {
    /// Has the runtime serve a request, by way of the consistency model.
    #[inline]
    pub(in crate::machine) fn serve_by_model(
        &mut self,
        process: ProcessId,
        request: &Request,
    ) -> Result<Served, Fault> {
        match &mut self.relaxed {
            None => self.runtime.serve(process, request, self.now),
            Some(relaxed) => relaxed.serve(&mut self.runtime, process, request, self.now),
        }
    }
}

impl Seeded {
    pub fn new(machine: &Description, runtime: &Runtime) -> Option<Box<Seeded>> {
        let (model, seed, cycle) = (machine.consistency, machine.variation.unwrap_or(0), machine.timing.cycle);
        let (memory, (departures, ended, joining)) = (Relaxed::new(model, runtime)?, Default::default());
        Some(Box::new(Seeded { memory, chooser: Rng::with_seed(seed), cycle, departures, ended, joining }))
    }

    fn serve(&mut self, runtime: &mut Runtime, id: ProcessId, request: &Request, now: Time) -> Result<Served, Fault> {
        self.advance(runtime, now);
        let process = runtime.number_of(id);
        // With caches, the memory system hands a lock over by itself, and nobody says that its taker has woken.
        self.memory.wake(process);
        if let Service::Join | Service::Await = request.service {
            self.joining.insert(process);
        } else if !self.joining.is_empty() && self.joining.remove(&process) {
            self.notice_ends(runtime, process);
        }
        match request.service {
            Service::End if self.memory.buffer(process).is_empty() => self.memory.retire(runtime, process),
            Service::End => self.ended.push(process),
            Service::Load(_) | Service::Store(_) | Service::Copy { .. } if request.is_bookkeeping() => {}
            service => {
                let served = self.memory.serve(runtime, id, request, now, &mut self.chooser)?;
                let writes = match service {
                    Service::Copy { .. } => self.memory.buffer(process).len(),
                    _ => self.memory.only_buffers(service).into(),
                };
                self.schedule(process, writes, now);
                return Ok(served);
            }
        }
        runtime.serve(id, request, now)
    }

    fn schedule(&mut self, process: u64, writes: usize, now: Time) {
        for _ in 0..writes {
            let longest = WAITS[self.chooser.choose(WAITS.len())];
            let cycles = self.chooser.choose(longest) as Time;
            self.departures.push(Reverse((now + cycles * self.cycle, process)));
        }
    }

    fn advance(&mut self, runtime: &mut Runtime, now: Time) {
        while let Some(&Reverse((_, process))) = self.departures.peek().filter(|first| first.0.0 <= now) {
            self.departures.pop();
            if let options @ 1.. = self.memory.free_to_leave(process).count() {
                let position = self.memory.free_to_leave(process).nth(self.chooser.choose(options));
                self.memory.commit(runtime, process, position.expect("it has been counted"));
            }
        }
    }

    fn notice_ends(&mut self, runtime: &mut Runtime, parent: u64) {
        self.ended.drain(..).for_each(|process| self.memory.retire(runtime, process));
        self.memory.spread_writes(Service::End);
        self.memory.acquire(parent);
    }

    /// A process starts, or goes on after a wait.
    pub fn wake(&mut self, runtime: &mut Runtime, id: ProcessId, now: Time) {
        self.advance(runtime, now);
        self.memory.wake(runtime.number_of(id));
    }

    pub fn has_empty_buffers(&self) -> bool {
        self.departures.is_empty()
    }

    /// Whether a process has no stale value left that this access could give it.
    pub fn reads_latest(&self, process: u64, service: Service, address: Word) -> bool {
        self.memory.alternatives(process, &Request { service, operands: [address, 0, 0, 0], span: Default::default() })
            == 1
    }

    pub fn buffer(&self, process: u64) -> &[super::Write] {
        self.memory.buffer(process)
    }

    /// Some words begin a new life.
    pub fn renew(&mut self, address: Word, words: u64) {
        self.memory.forget(address, words);
    }
}
