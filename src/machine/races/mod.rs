//! `--races`: finds the accesses to one word, at least one of them a write, that nothing orders.
//!
//! It only watches, and so changes no output and no time. [`order`] knows what happens before what, and [`history`]
//! what has been done to each word.

mod clock;
mod findings;
mod history;
mod hooks;
mod order;

pub use findings::{Manner, Race, Races, Side};

use super::memory::Occupants;
use crate::ir::{Atomic, Word};
use crate::limits;
use crate::runtime::happening::Happening;
use crate::runtime::headroom::Growth;
use crate::runtime::{ProcessId, Runtime};
use crate::source::{Library, Span};
use clock::Clock;
use findings::Findings;
use history::History;
use order::Thread;
use std::collections::BTreeMap;
use std::ops::Range;

pub struct Detector<'a> {
    library: &'a Library,
    findings: Findings,
    /// Gone once it has grown too large.
    state: Option<State>,
    growth: Growth,
}

struct State {
    /// By their places in the runtime's table.
    threads: Vec<Option<Thread>>,
    history: History,
    /// What each value in a channel carries.
    values: Vec<Clock>,
    /// What comes with a lock, or with the value that a word holds.
    released: BTreeMap<Word, Clock>,
}

impl<'a> Detector<'a> {
    /// There is one only if the program has been compiled for it.
    pub fn new(runtime: &mut Runtime<'a>) -> Option<Box<Detector<'a>>> {
        let executable = Some(runtime.executable()).filter(|it| it.target.finds_races)?;
        runtime.watch();
        let threads = vec![Some(Thread::new(0, Clock::default()))];
        let state = State { threads, history: History::new(), values: Vec::new(), released: BTreeMap::new() };
        let growth = Growth::new(limits::RACE_BYTES);
        Some(Box::new(Detector {
            library: &executable.names.library,
            findings: Findings::new(),
            state: Some(state),
            growth,
        }))
    }

    pub fn finish(self) -> Races {
        Races { found: self.findings.races, is_complete: self.state.is_some() }
    }

    fn check_room(&mut self) {
        let (growth, findings) = (&mut self.growth, &self.findings);
        self.state.take_if(|state| !growth.allows((state.bytes() + findings.bytes()) as u64));
    }

    pub(super) fn happen(&mut self, happening: Happening, names: &Occupants) {
        self.check_room();
        let Some(state) = &mut self.state else { return };
        match happening {
            Happening::Created { parent, child, number, processor, parcel } => {
                let mut thread = state.thread(parent).create(number as u32);
                thread.own.push(parcel);
                *place(&mut state.threads, child.index()) = Some(thread);
                self.findings.processors.push(processor);
            }
            Happening::Ended { parent, child, forall } => {
                let clock = state.threads[child.index()].take().expect("it was created").end();
                state.thread(parent).hear_of_end(clock, forall);
            }
            Happening::Joined { process, forall } => state.thread(process).join(forall),
            Happening::Sent { process, value } => {
                *place(&mut state.values, value as usize) = state.thread(process).release()
            }
            Happening::Received { process, value } => {
                let clock = std::mem::take(&mut state.values[value as usize]);
                state.thread(process).acquire(&clock);
            }
            Happening::Locked { process, lock } => state.acquire(process, lock),
            Happening::Unlocked { process, lock } => state.release(process, lock),
            Happening::Disposed { process, words, span } => self.access(process, words, Manner::Dispose, span, names),
            Happening::CallsLibrary { process, span } => state.thread(process).library_call = Some(span),
        }
    }

    fn atomic(
        &mut self,
        process: ProcessId,
        op: Atomic,
        address: Word,
        has_stored: bool,
        span: Span,
        names: &Occupants,
    ) {
        let Some(state) = &mut self.state else { return };
        match op {
            _ if !op.has_variable() => return state.thread(process).fence(op),
            // Its value replaces the last, and what came with that.
            Atomic::StoreRelease => _ = state.released.remove(&address),
            _ => state.acquire(process, address),
        }
        self.record(process, address, if has_stored { Manner::AtomicWrite } else { Manner::AtomicRead }, span, names);
        if has_stored && let Some(state) = &mut self.state {
            state.release(process, address);
        }
        self.check_room();
    }

    /// Sees a plain access.
    fn access(&mut self, process: ProcessId, words: Range<Word>, manner: Manner, span: Span, names: &Occupants) {
        let Some(state) = &mut self.state else { return };
        if state.thread(process).is_alone_with(words.start) {
            return;
        }
        for address in words {
            self.check_room();
            if let Some(state) = &mut self.state {
                state.pass_between_fences(process, address, manner);
            }
            self.record(process, address, manner, span, names);
        }
    }

    fn record(&mut self, process: ProcessId, address: Word, manner: Manner, span: Span, names: &Occupants) {
        let Some(State { threads, history, .. }) = &mut self.state else { return };
        let thread = threads[process.index()].as_mut().expect("it is alive");
        let span = thread.library_call.filter(|_| self.library.holds(span)).unwrap_or(span);
        let mut judge = self.findings.judge(span, manner, thread.number(), address, names);
        history.access(address, judge.site, thread, &mut judge);
    }

    /// Sees words begin a new life, in which nothing that has been done to them matters.
    pub fn renew(&mut self, words: Range<Word>) {
        if let Some(state) = &mut self.state {
            state.history.forget(words.clone());
            state.released.extract_if(words, |_, _| true).for_each(drop);
        }
    }

    /// Sees a process get more room for its stack.
    pub fn grant(&mut self, process: ProcessId, words: Range<Word>) {
        let Some(own) = self.state.as_mut().map(|state| &mut state.thread(process).own) else { return };
        if !own.contains(&words) {
            own.push(words);
        }
    }
}

impl State {
    fn thread(&mut self, process: ProcessId) -> &mut Thread {
        self.threads[process.index()].as_mut().expect("it is alive")
    }

    fn bytes(&self) -> usize {
        let tables = size_of_val(&self.threads[..]) + size_of_val(&self.values[..]) + 48 * self.released.len();
        self.history.bytes() + clock::bytes() + tables
    }

    fn acquire(&mut self, process: ProcessId, address: Word) {
        if let Some(clock) = self.released.get(&address).cloned() {
            self.thread(process).acquire(&clock);
        }
    }

    fn release(&mut self, process: ProcessId, address: Word) {
        let clock = self.thread(process).release();
        self.released.entry(address).or_default().join(&clock);
    }

    /// A plain write after a fence, and a plain read of it before another, order what lies beyond the two.
    fn pass_between_fences(&mut self, process: ProcessId, address: Word, manner: Manner) {
        let thread = self.threads[process.index()].as_mut().expect("it is alive");
        match (manner, &thread.fenced) {
            (Manner::Read, _) => _ = self.released.get(&address).map(|clock| thread.unfenced.join(clock)),
            (_, Some(fenced)) => _ = self.released.insert(address, fenced.clone()),
            (_, None) => _ = self.released.remove(&address),
        }
    }
}

/// An element of a table that grows as needed.
fn place<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    table.resize_with(table.len().max(index + 1), T::default);
    &mut table[index]
}
