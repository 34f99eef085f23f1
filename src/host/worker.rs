//! One thread of the pool: it takes ready processes in turn, runs each, and serves its requests.

use super::crew::Crew;
use super::{INPUT_PAUSE, Pool, State, new_thread};
use crate::ir::Word;
use crate::isa::Service;
use crate::runtime::request::{Allowance, Request, Server};
use crate::runtime::{self, Moment, ProcessId, Served};
use parking_lot::MutexGuard;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{Scope, Thread};
use std::time::{Duration, Instant};

/// The fuel for one turn: about a millisecond of a tight loop.
const TURN: u64 = 1 << 20;
/// How long an idle thread waits before it looks whether the run has been interrupted.
const NAP: Duration = Duration::from_millis(20);

/// Threads whose processes make requests faster than this only get in one another's way at the lock, so
/// all but one stand back for a while.
const CROWDED: Duration = Duration::from_micros(5);
/// The requests over which that pace is measured.
const SAMPLE: u32 = 100;
/// How long a thread stands back: twice as long each time in a row, from the first of these to the second.
const STAND_BACK: Range<Duration> = Duration::from_micros(500)..Duration::from_millis(16);

impl Pool<'_, '_> {
    pub(super) fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let start_helper = |seat, owner| {
            new_thread().spawn_scoped(scope, move || self.help(seat, owner)).ok().map(|helper| helper.thread().clone())
        };
        let allowance = self.interrupt.allowance();
        allowance.horizon.store(u64::MAX, Relaxed);
        let mut runner = self.engine.runner(&allowance);
        let mut worker = Worker {
            pool: self,
            allowance: &allowance,
            start_helper: &start_helper,
            process: None,
            state: None,
            busy_since: Instant::now(),
            pace: (Duration::ZERO, 0),
            last_pause: None,
        };
        let mut state = self.state.lock();
        state.allowances.push(allowance.clone());
        let mut has_worked = false;
        while !self.is_over(&state) {
            if let Some(pause) = worker.pause(&mut state).filter(|_| state.running > 0) {
                self.has_ended.wait_for(&mut state, pause);
                worker.busy_since = Instant::now();
                continue;
            }
            self.wake_sleepers(&mut state);
            let Some((process, reply)) = state.ready.pop_front() else {
                let alarm = state
                    .sleepers
                    .keys()
                    .next()
                    .map(|&(time, _)| Duration::from_micros(time.saturating_sub(self.now())));
                if (alarm.is_none() && state.running == 0) || self.is_over(&state) {
                    break;
                }
                worker.book_time(&mut state);
                if state.running == 0 {
                    state.runtime.flush();
                }
                self.has_news.wait_for(&mut state, alarm.map_or(NAP, |alarm| alarm.min(NAP)));
                worker.busy_since = Instant::now();
                continue;
            };
            if !state.ready.is_empty() {
                self.has_news.notify_one();
            }
            state.threads_used += u64::from(!std::mem::replace(&mut has_worked, true));
            state.running += 1;
            allowance.processor.store(state.runtime.processor_of(process).into(), Relaxed);
            allowance.fuel.store(TURN, Relaxed);
            let mut strand = state.runtime.take_strand(process);
            drop(state);
            worker.process = Some(process);
            runner.run(&mut strand, reply, &mut worker);
            state = worker.state.take().expect("a process is set aside with the lock held");
            state.runtime.put_strand(process, strand);
            state.running -= 1;
        }
        self.stop(&state);
    }
}

/// Serves the process that one thread is running.
struct Worker<'a, 'p, 'r> {
    pool: &'a Pool<'p, 'r>,
    allowance: &'a Allowance,
    start_helper: &'a dyn Fn(usize, ProcessId) -> Option<Thread>,
    process: Option<ProcessId>,
    /// Held from when a process is set aside until its strand is back, or another thread could take it up.
    /// A thread that has the pool to itself holds it from one request to the next, too.
    state: Option<MutexGuard<'a, State<'r>>>,
    busy_since: Instant,
    /// The time that it has been busy, and the requests that it has served, since its pace was last judged.
    pace: (Duration, u32),
    last_pause: Option<Duration>,
}

impl Worker<'_, '_, '_> {
    fn book_time(&mut self, state: &mut State) {
        let time = std::mem::replace(&mut self.busy_since, Instant::now()).elapsed();
        state.busy += time;
        self.pace.0 += time;
    }

    /// How long to stand back, if its processes have been crowding the lock.
    fn pause(&mut self, state: &mut State) -> Option<Duration> {
        if self.pace.1 < SAMPLE {
            return None;
        }
        self.book_time(state);
        let (time, requests) = std::mem::take(&mut self.pace);
        let longer = self.last_pause.map_or(STAND_BACK.start, |last| STAND_BACK.end.min(2 * last));
        self.last_pause = (time / requests < CROWDED).then_some(longer);
        self.last_pause
    }
}

impl Server for Worker<'_, '_, '_> {
    fn serve(&mut self, request: &Request, work: u64) -> Option<Word> {
        let (pool, process) = (self.pool, self.process.expect("a process is running"));
        let is_sharing = || pool.crew.has_helpers() && process.is_main() && pool.owner.lock().is_sharing();
        match request.service {
            Service::Offer => return Some(pool.owner.lock().offer(request.span, request.operands[0])),
            Service::Share { helper } => {
                // The helpers may need the runtime.
                self.state = None;
                let start = |seat| (self.start_helper)(seat, process);
                return Some(pool.owner.lock().share(&pool.crew, helper, request.operands, start).into());
            }
            Service::Claim if let Some(reply) = pool.owner.lock().claim(&pool.crew, || pool.is_stopped()) => {
                return Some(reply);
            }
            Service::Fail(_) if is_sharing() => _ = pool.fails_first(Crew::OWNER),
            _ => {}
        }
        let mut state = self.state.take().unwrap_or_else(|| pool.state.lock());
        self.pace.1 = self.pace.1.saturating_add(1);
        let served = match request.service {
            _ if pool.is_over(&state) => Ok(Served::Blocked),
            Service::Yield => {
                pool.wake_sleepers(&mut state);
                self.allowance.fuel.store(work + TURN, Relaxed);
                if state.ready.is_empty() {
                    Ok(Served::Reply(0))
                } else {
                    state.ready.push_back((process, 0));
                    Ok(Served::Blocked)
                }
            }
            Service::Clock => Ok(Served::Reply(runtime::clock_reading(pool.now()))),
            Service::SeqTime => Ok(Served::Reply(runtime::clock_reading(
                (state.busy + self.busy_since.elapsed()).as_micros() as Moment,
            ))),
            Service::Sleep => {
                pool.put_to_sleep(&mut state, process, request.operands[0] as Moment, None);
                Ok(Served::Blocked)
            }
            _ => state.runtime.serve(process, request, 0),
        };
        let waiting = state.ready.len();
        pool.take_actions(&mut state);
        match served {
            Ok(Served::Reply(reply)) => {
                // A process that is set aside leaves its thread to the next; one that goes on needs another.
                if state.ready.len() > waiting {
                    pool.has_news.notify_one();
                }
                let has_company =
                    pool.threads > 1 || (matches!(request.service, Service::Grow | Service::Yield) && is_sharing());
                self.state = (!has_company).then_some(state);
                return Some(reply);
            }
            Ok(Served::Blocked | Served::Spinning) => {}
            Ok(Served::Starved) => pool.put_to_sleep(&mut state, process, INPUT_PAUSE, Some(*request)),
            Err(fault) => state.runtime.fail(process, fault, request.span),
        }
        self.state = Some(state);
        None
    }
}
