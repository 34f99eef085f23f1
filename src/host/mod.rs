//! Schedules the runtime on real threads, for `--native`.
//!
//! Processes share a pool of threads. Each runs until it waits or its fuel ends, so every process that can
//! run eventually does, on one thread too. The runtime is behind one lock, which no thread holds while
//! its process computes. A time unit is a microsecond.
//!
//! The loops that the planner has made parallel do not go through that lock: see `sharing`.

mod crew;
mod sharing;
mod trial;

use crate::ir::Word;
use crate::isa::{Executable, Service, Site};
use crate::limits;
use crate::runtime::outcome::{Ending, Stop};
use crate::runtime::request::{Allowance, Engine, Interrupt, Request, Server};
use crate::runtime::{self, Action, Moment, ProcessId, Runtime, Served};
use crew::Crew;
use parking_lot::{Condvar, Mutex, MutexGuard};
use sharing::Owner;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{Builder, Scope, Thread};
use std::time::{Duration, Instant};

/// The fuel for one turn: about a millisecond of a tight loop.
const TURN: u64 = 1 << 20;
/// How long an idle thread waits before it looks whether the run has been interrupted.
const NAP: Duration = Duration::from_millis(20);

/// How long a process that waits for input leaves the runtime to the others, in microseconds.
const INPUT_PAUSE: Moment = 8_000;

/// Threads whose processes make requests faster than this only get in one another's way at the lock, so
/// all but one stand back for a while.
const CROWDED: Duration = Duration::from_micros(5);
/// The requests over which that pace is measured.
const SAMPLE: u32 = 100;
/// How long a thread stands back: twice as long each time in a row, from the first of these to the second.
const STAND_BACK: Range<Duration> = Duration::from_micros(500)..Duration::from_millis(16);

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub seconds: f64,
    pub threads_used: u64,
    pub processors_used: u64,
    pub processes: u64,
}

/// Runs a program to its end on at most `threads` threads, the caller's among them.
pub fn run(runtime: Runtime, engine: &dyn Engine, interrupt: &Interrupt, threads: usize) -> (Ending, Statistics) {
    let executable = runtime.executable();
    let state = State {
        runtime,
        ready: VecDeque::new(),
        sleepers: BTreeMap::new(),
        sleeps: 0,
        running: 0,
        threads_used: 0,
        allowances: Vec::new(),
        busy: Duration::ZERO,
        failed_calls: Vec::new(),
    };
    let pool = Pool {
        state: Mutex::new(state),
        has_news: Condvar::new(),
        has_ended: Condvar::new(),
        threads: if executable.has_processes { threads } else { 1 },
        crew: Crew::new(threads),
        owner: Mutex::default(),
        start: Instant::now(),
        executable,
        engine,
        interrupt,
    };
    pool.take_actions(&mut pool.state.lock());
    std::thread::scope(|scope| {
        for _ in 1..pool.threads {
            // If the host has no more threads to give, those that there are do all the work.
            let _ = new_thread().spawn_scoped(scope, || pool.work(scope));
        }
        pool.work(scope);
    });
    let State { mut runtime, threads_used, failed_calls, .. } = pool.state.into_inner();
    runtime.adopt_calls(&failed_calls);
    let threads_used = threads_used.min(threads as u64);
    let ending = runtime.close(interrupt.is_raised().then_some(Stop::Interrupt));
    let (processors_used, processes) = (runtime.processors_used().len() as u64, runtime.processes_created());
    (ending, Statistics { seconds: pool.start.elapsed().as_secs_f64(), threads_used, processors_used, processes })
}

fn new_thread() -> Builder {
    Builder::new().stack_size(limits::WORKER_STACK_BYTES)
}

struct Pool<'a, 'r> {
    state: Mutex<State<'r>>,
    /// Idle threads wait on the first, and those that stand back on the second.
    has_news: Condvar,
    has_ended: Condvar,
    threads: usize,
    /// The threads that help with loops. They are started when they are first needed.
    crew: Crew,
    owner: Mutex<Owner>,
    start: Instant,
    executable: &'r Executable,
    engine: &'a dyn Engine,
    interrupt: &'a Interrupt,
}

struct State<'r> {
    runtime: Runtime<'r>,
    /// With the reply that each goes on with.
    ready: VecDeque<(ProcessId, Word)>,
    /// By when they wake, and then by when they fell asleep. One that waits for input has its request to make again.
    sleepers: BTreeMap<(Moment, u64), (ProcessId, Option<Request>)>,
    sleeps: u64,
    running: usize,
    threads_used: u64,
    allowances: Vec<Arc<Allowance>>,
    /// The time that threads have spent running processes, as far as each has booked it.
    busy: Duration,
    /// The calls in progress of a helping thread whose failure has ended the run.
    failed_calls: Vec<Site>,
}

impl<'r> Pool<'_, 'r> {
    fn now(&self) -> Moment {
        self.start.elapsed().as_micros() as Moment
    }

    fn is_over(&self, state: &State) -> bool {
        state.runtime.is_over() || self.interrupt.is_raised()
    }

    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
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

    /// Tells every thread that the run is over.
    fn stop(&self, state: &State) {
        self.crew.dismiss();
        state.allowances.iter().for_each(|allowance| allowance.fuel.store(0, Relaxed));
        self.has_news.notify_all();
        self.has_ended.notify_all();
    }

    fn wake_sleepers(&self, state: &mut State) {
        while let Some(sleeper) = state.sleepers.first_entry().filter(|sleeper| sleeper.key().0 <= self.now()) {
            let (process, request) = sleeper.remove();
            match request.map_or(Ok(Served::Reply(0)), |request| state.runtime.serve(process, &request, 0)) {
                Ok(Served::Reply(reply)) => state.ready.push_back((process, reply)),
                Ok(_) => self.put_to_sleep(state, process, INPUT_PAUSE, request),
                Err(fault) => state.runtime.fail(process, fault, request.expect("only a request fails").span),
            }
        }
    }

    fn put_to_sleep(&self, state: &mut State, process: ProcessId, time: Moment, again: Option<Request>) {
        state.sleeps += 1;
        state.sleepers.insert((self.now() + time, state.sleeps), (process, again));
    }

    /// Messages take no time here.
    fn take_actions(&self, state: &mut State) {
        while let Some(action) = state.runtime.actions.pop_front() {
            match action {
                Action::Wake { process, reply, .. } => state.ready.push_back((process, reply)),
                Action::Post(message) => state.runtime.deliver(message.letter),
                Action::Settle { .. } => unreachable!("there are no streams"),
            }
        }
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
