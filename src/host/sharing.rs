//! Serves the loops that the planner has given to threads: the requests of their owner, and the helpers themselves.
//!
//! Only the main program owns such loops, and they do not nest. A block that fails waits for those before it, so the
//! error that ends the run is that of the earliest block, as it would be on one thread.

use super::crew::{Block, Crew, Job};
use super::trial::Trial;
use super::{Pool, State};
use crate::ir::Word;
use crate::isa::{CodeId, Service, Stack};
use crate::runtime::ProcessId;
use crate::runtime::request::{Request, Server, Strand};
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::Thread;
use std::time::{Duration, Instant};

/// The reply to a claim when no block is left.
const NO_BLOCK: Word = -1;
/// A loop in which the owner has this much to do is sure to gain, and takes no part in the trial.
const LONG: Duration = Duration::from_micros(300);
/// Loops that are not shared are timed together until they come to this, since a look at the clock would slow them.
const BRIEF: Duration = Duration::from_micros(10);
/// What comes later than this after a short loop has nothing to do with it.
const AFTERMATH: Duration = Duration::from_millis(1);

/// What the owner keeps.
#[derive(Default)]
pub struct Owner {
    trial: Trial,
    /// For each loop, the owner's seconds for a unit of work when it was last shared.
    paces: FxHashMap<Span, f64>,
    serial: u32,
    open: Option<Job>,
    latest: Option<Latest>,
}

/// The loop that was last offered, or the last few if they were brief.
struct Latest {
    at: Span,
    work: f64,
    /// The owner's seconds, by its pace.
    expected: f64,
    is_short: bool,
    start: Instant,
    /// How long the owner waited for the helpers.
    waited: Duration,
}

impl Owner {
    pub fn is_sharing(&self) -> bool {
        self.open.is_some()
    }

    /// Gives a loop its work back if it is to be shared, and 0 if it is to run as one block.
    pub fn offer(&mut self, at: Span, work: Word) -> Word {
        let expected = self.paces.get(&at).map_or(f64::INFINITY, |pace| pace * work as f64);
        let is_short = expected < LONG.as_secs_f64();
        if let Some(latest) = self.latest.as_mut().filter(|it| it.is_short && is_short && !self.trial.is_sharing())
            && latest.expected < BRIEF.as_secs_f64()
        {
            (latest.work, latest.expected) = (latest.work + work as f64, latest.expected + expected);
            return 0;
        }
        let (start, waited) = (Instant::now(), Duration::ZERO);
        let before = self.latest.replace(Latest { at, work: work as f64, expected, is_short, start, waited });
        if let Some(it) = before.filter(|it| it.is_short) {
            self.trial.count(it.work, AFTERMATH.min((start - it.start).saturating_sub(it.waited)) + it.waited);
        }
        if is_short && !self.trial.is_sharing() { 0 } else { work }
    }

    /// Puts a loop out, unless it has too many blocks. `start` starts the helper for a seat.
    pub fn share(
        &mut self,
        crew: &Crew,
        helper: CodeId,
        operands: [Word; 4],
        start: impl Fn(usize) -> Option<Thread>,
    ) -> bool {
        let [parcel, first, last, _] = operands;
        let Some(blocks) = Block::try_from(last - first + 1).ok().filter(|&blocks| blocks < Block::MAX) else {
            return false;
        };
        self.serial = self.serial.checked_add(1).unwrap_or(1);
        crew.hire(blocks.into(), start);
        crew.open(*self.open.insert(Job { serial: self.serial, helper, parcel, first }), blocks);
        true
    }

    /// The owner's next block. After the last it waits for the helpers; there is no reply if the run stops first.
    pub fn claim(&mut self, crew: &Crew, is_stopped: impl Fn() -> bool) -> Option<Word> {
        let job = self.open.expect("a loop has been put out");
        if let Some(block) = crew.claim(Crew::OWNER, job.serial) {
            return Some(job.first + Word::from(block));
        }
        let (finished, must_wait) = (Instant::now(), !crew.is_done_before(Block::MAX));
        if must_wait && !crew.wait_for(Block::MAX, is_stopped) {
            return None;
        }
        if let Some(latest) = &mut self.latest {
            // If the owner itself has lost its core, that must not make a short loop look long for good.
            let pace = (finished - latest.start).as_secs_f64() / latest.work;
            self.paces.entry(latest.at).and_modify(|known| *known = pace.min(2.0 * *known)).or_insert(pace);
            latest.waited += if must_wait { finished.elapsed() } else { Duration::ZERO };
        }
        self.open = None;
        Some(NO_BLOCK)
    }
}

impl Pool<'_, '_> {
    /// Whether a thread that waits for blocks should give up. This takes no lock.
    pub(super) fn is_stopped(&self) -> bool {
        self.crew.is_dismissed() || self.interrupt.is_raised()
    }

    /// Whether the failure of a seat's block is the one that the loop as written would meet. That takes waiting.
    pub(super) fn fails_first(&self, seat: usize) -> bool {
        self.crew.wait_for(self.crew.current(seat), || self.is_stopped())
    }

    /// The life of a helping thread.
    pub(super) fn help(&self, seat: usize, owner: ProcessId) {
        let allowance = self.interrupt.allowance();
        [&allowance.fuel, &allowance.horizon].into_iter().for_each(|limit| limit.store(u64::MAX, Relaxed));
        // If the run has been stopped before this, the helper sees so when it claims a block.
        self.state.lock().allowances.push(allowance.clone());
        let (mut runner, mut strand) = (self.engine.runner(&allowance), Strand::default());
        let (mut serial, mut stack, mut has_worked) = (0, 0, false);
        while let Some(job) = self.crew.next_job(seat, serial) {
            let mut helper = Helper { pool: self, seat, owner, job, stack, has_worked, has_failed: false };
            strand.start(job.helper, job.parcel, self.executable);
            runner.run(&mut strand, 0, &mut helper);
            (serial, stack, has_worked) = (job.serial, helper.stack, helper.has_worked);
            if helper.has_failed {
                self.state.lock().failed_calls = strand.sites.split_off(1);
            }
        }
        self.state.lock().threads_used += u64::from(has_worked);
    }
}

/// Serves a helping thread through one job. Its blocks ask for nothing but frames, or to fail.
struct Helper<'a, 'p, 'r> {
    pool: &'a Pool<'p, 'r>,
    seat: usize,
    owner: ProcessId,
    job: Job,
    /// Its first chunk of frames, which serves for every job.
    stack: Word,
    has_worked: bool,
    has_failed: bool,
}

impl Server for Helper<'_, '_, '_> {
    fn serve(&mut self, request: &Request, _: u64) -> Option<Word> {
        let (pool, [stack, words, ..]) = (self.pool, request.operands);
        let served = match request.service {
            Service::Claim => {
                let block = pool.crew.claim(self.seat, self.job.serial).filter(|_| !pool.is_stopped());
                self.has_worked |= block.is_some();
                return block.map(|block| self.job.first + Word::from(block));
            }
            // It has all the fuel that there is, unless the run is over.
            Service::Yield | Service::End => return None,
            Service::Grow if stack == 0 && Stack::room(self.stack) >= words as u64 => return Some(self.stack),
            Service::Grow => pool.state.lock().runtime.grow_helper(self.seat, stack, words as u64),
            // They may break a link, and cannot fail.
            Service::Store(_) | Service::Copy { .. } => {
                return pool.state.lock().runtime.serve(self.owner, request, 0).ok().map(|_| 0);
            }
            _ => {
                pool.state.lock().runtime.serve(self.owner, request, 0).map(|_| unreachable!("a block has no barrier"))
            }
        };
        match served {
            Ok(chunk) => {
                self.stack = if stack == 0 { chunk } else { self.stack };
                return Some(chunk);
            }
            Err(fault) if pool.fails_first(self.seat) => {
                let state: &mut State = &mut pool.state.lock();
                self.has_failed = !state.runtime.is_over();
                state.runtime.fail(self.owner, fault, request.span);
                pool.stop(state);
            }
            Err(_) => {}
        }
        None
    }
}
