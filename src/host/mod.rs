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
mod worker;

use crate::ir::Word;
use crate::isa::{Executable, Site};
use crate::limits;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::outcome::{Ending, Stop};
use crate::runtime::request::{Allowance, Engine, Request};
use crate::runtime::{Action, Moment, ProcessId, Runtime, Served};
use crew::Crew;
use parking_lot::{Condvar, Mutex};
use sharing::Owner;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::Builder;
use std::time::{Duration, Instant};

/// How long a process that waits for input leaves the runtime to the others, in microseconds.
const INPUT_PAUSE: Moment = 8_000;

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
