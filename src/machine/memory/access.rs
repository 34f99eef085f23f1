//! Where every access to memory takes effect, in its turn, if the target orders them all.

use super::MemorySystem;
use super::cached::Origin;
use super::locks::Spinner;
use crate::ir::{Atomic, Word};
use crate::isa::{POINTER_ADDRESS, Service, Stack};
use crate::machine::Model;
use crate::machine::topology::Node;
use crate::runtime::outcome::{Fault, Hoard};
use crate::runtime::request::{Element, Request, Server};
use crate::runtime::{ProcessId, Served};
use crate::source::Span;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// An atomic instruction that may write.
    Update,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub processor: Node,
    pub address: Word,
    pub words: u64,
    pub kind: Kind,
    pub span: Span,
    /// Whether it is the compiler's own, such as the filling of a parcel, and takes no model time.
    pub is_bookkeeping: bool,
    /// Whether it is a vector instruction's.
    is_element: bool,
}

/// The model, as an engine sees it while every access is ordered.
pub struct Ordered<'m, 'a, 'r>(pub(in crate::machine) &'m mut Model<'a, 'r>);

impl Server for Ordered<'_, '_, '_> {
    fn serve(&mut self, request: &Request, work: u64) -> Option<Word> {
        // What happens must not pile up while no memory is touched.
        self.0.detector();
        let reply = self.0.serve(request, work)?;
        let (address, words) = match request.service {
            Service::Grow => (reply & Stack::ADDRESS_MASK, Stack::room(reply)),
            Service::Keep | Service::Parcel => (reply, request.operands[0] as u64),
            _ => return Some(reply),
        };
        self.0.memory().names.forget(address, words);
        self.0.renew(address, words);
        if let (Service::Grow, Some(running), Some(races)) = (request.service, self.0.running, &mut self.0.races) {
            races.grant(running.process, address..address + words as Word);
        }
        Some(reply)
    }

    /// The short path, for a hit while nothing else is due. The work is turned into time later.
    fn try_access(&mut self, address: Word, stored: Option<Word>, work: u64) -> Option<Word> {
        let Model { memory, allowance, runtime, running, .. } = &mut *self.0;
        let (MemorySystem { cached, has_short_path, .. }, running) = (&mut **memory.as_mut()?, running.as_ref()?);
        let cached = cached.as_mut().filter(|_| *has_short_path && work < allowance.horizon.load(Relaxed))?;
        if cached.is_remote(running.processor, address) || !cached.hits(running.processor, address, stored.is_some()) {
            return None;
        }
        let Some(value) = stored else { return Some(runtime.memory().load(address)) };
        runtime.memory().store(address, value);
        runtime.break_links(running.process, address, 1);
        Some(value)
    }

    fn cue(&mut self, line: Word, work: u64) {
        self.0.cue(line, work)
    }

    fn end_strip(&mut self, elements: Vec<Element>, span: Span, work: u64) -> Option<Word> {
        let key = self.0.memory().strips.insert(elements) as Word;
        self.0.serve(&Request { service: Service::Strip, operands: [key, 0, 0, 0], span }, work)
    }
}

impl<'r> Model<'_, 'r> {
    pub(super) fn memory(&mut self) -> &mut MemorySystem<'r> {
        self.memory.as_mut().expect("every access is ordered")
    }

    /// Serves a request of the running process for which [`Service::touches_memory`] holds.
    pub(in crate::machine) fn access(&mut self, process: ProcessId, request: &Request) -> Result<Served, Fault> {
        let (&Request { service, operands: [a, b, c, _], span }, is_bookkeeping) = (request, request.is_bookkeeping());
        let processor = self.runtime.processor_of(process);
        let at = |address, kind| Access { processor, address, words: 1, kind, span, is_bookkeeping, is_element: false };
        let has_caches = self.memory().cached.is_some();
        if let Service::Strip = service {
            for element @ Element { address, is_write, span, .. } in self.memory().strips.remove(a as usize) {
                self.watch_element(process, element);
                self.observe(Access {
                    span,
                    is_element: true,
                    ..at(address, if is_write { Kind::Write } else { Kind::Read })
                });
            }
            return self.unless_full(Served::Reply(0));
        }
        if let (Service::Copy { .. }, false, Some(cached)) = (service, is_bookkeeping, &self.memory().cached)
            && cached.is_too_much(processor, [a, b], c as u64)
        {
            return Err(Fault::OutOfMemory(Hoard::Caches));
        }
        let served = self.serve_by_model(process, request)?;
        match (service, &served) {
            (Service::Load(_), _) => self.observe(at(a, Kind::Read)),
            (Service::Store(_), _) => self.observe(at(a, Kind::Write)),
            (Service::Copy { .. }, _) => {
                if self.memory().names.make(span, a, c as u64) {
                    self.renew(a, c as u64);
                }
                self.observe(Access { words: c as u64, ..at(b, Kind::Read) });
                self.observe(Access { words: c as u64, ..at(a, Kind::Write) });
            }
            (Service::Clear, _) => {
                self.memory().names.make(span, a, b as u64);
                self.renew(a, b as u64);
                self.observe(Access { words: b as u64, ..at(a, Kind::Write) });
            }
            (Service::New, &Served::Reply(pointer)) => {
                self.memory().names.make(span, pointer & POINTER_ADDRESS, a as u64);
                self.renew(pointer & POINTER_ADDRESS, a as u64);
                self.observe(Access {
                    words: a as u64,
                    is_bookkeeping: true,
                    ..at(pointer & POINTER_ADDRESS, Kind::Write)
                });
            }
            // One that has lost its link gives up without using the bus.
            (Service::Atomic(Atomic::StoreConditional), Served::Reply(0)) => {}
            (Service::Atomic(op), _) if op.has_variable() => {
                self.observe(at(a, if op.may_write() { Kind::Update } else { Kind::Read }))
            }
            (Service::Lock, _) if has_caches => {
                self.after_lock(Spinner { process, processor, span }, a, matches!(served, Served::Reply(_)))
            }
            (Service::Unlock, _) if has_caches => self.after_unlock(Spinner { process, processor, span }, a),
            _ => {}
        }
        self.watch(process, request, &served);
        self.unless_full(served)
    }

    fn unless_full(&mut self, served: Served) -> Result<Served, Fault> {
        let is_full = self.memory().cached.as_ref().is_some_and(|cached| cached.is_full);
        if is_full { Err(Fault::OutOfMemory(Hoard::Caches)) } else { Ok(served) }
    }

    /// Runs an access that has just taken effect through the caches.
    fn observe(&mut self, access: Access) {
        let Access { processor, address, words, kind, span, .. } = access;
        let interrupt = self.interrupt;
        let (origin, MemorySystem { cached, names, .. }) = (Origin { processor, span, now: self.now }, self.memory());
        let Some(cached) = cached.as_mut().filter(|cached| !cached.is_remote(processor, address)) else { return };
        if !access.is_bookkeeping {
            cached.bill_hits(if access.is_element { 0 } else { words });
            for word in address..address + words as Word {
                cached.access(origin, word, kind != Kind::Read, names);
                // A copy may take many seconds, and need not be finished once the run is to end.
                if cached.is_full || interrupt.is_raised() {
                    break;
                }
            }
        } else if kind != Kind::Read {
            cached.renew(address, words);
        }
    }

    /// Sees words begin a new life, in which nothing that has been done to them matters.
    fn renew(&mut self, address: Word, words: u64) {
        if let Some((races, _)) = self.detector() {
            races.renew(address..address + words as Word);
        }
        if let Some(relaxed) = &mut self.relaxed {
            relaxed.renew(address, words);
        }
    }
}
