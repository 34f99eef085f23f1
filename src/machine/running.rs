//! The process that an engine is running: its work becomes time, and its requests take effect in their turn.

use super::agenda::{Agenda, Next, Step};
use super::memory::Ordered;
use super::post::Delivery;
use super::processor::FOREVER;
use super::timeline::Charge;
use super::topology::Node;
use super::variation::{Remainder, Speed};
use super::{Model, Time};
use crate::ir::Word;
use crate::isa::{Cue, Payload, Service};
use crate::limits;
use crate::runtime::outcome::Fault;
use crate::runtime::request::{Request, Runner, Server};
use crate::runtime::{self, ProcessId, Served};
use crate::source::Span;
use std::mem::replace;
use std::sync::atomic::Ordering::Relaxed;

/// How many cycles a process runs ahead while others wait, which bounds the delay before they get to
/// print or to fail. It changes no model time.
const RUN_AHEAD: u64 = 1 << 24;

/// How many cycles a secluded process gets ahead of the others with its sends and receives, which bounds
/// the values that wait to leave. It changes no model time.
const LEAD: u64 = 128;

#[derive(Clone, Copy)]
pub struct Running {
    pub process: ProcessId,
    pub processor: Node,
    speed: Speed,
    remainder: Remainder,
    is_counted: bool,
    /// How much of its work has been turned into time.
    charged: u64,
    /// The time up to which it has paid, and the time that its work has reached, unless it loses its processor.
    paid: Time,
    pub reached: Time,
    horizon: Time,
    /// If it is secluded, the time before which it need not wait for its turn to send or to receive.
    secluded_until: Time,
    /// Whether it has been set aside with what may be a poll.
    polls: bool,
    /// How many values it has streamed.
    pub streamed: u32,
}

impl Running {
    /// Its times are set once it has been served, by [`Model::look_ahead`].
    #[inline]
    fn new(process: ProcessId, processor: Node, speed: Speed, remainder: Remainder) -> Running {
        Running {
            process,
            processor,
            speed,
            remainder,
            is_counted: false,
            charged: 0,
            paid: 0,
            reached: 0,
            horizon: 0,
            secluded_until: 0,
            polls: false,
            streamed: 0,
        }
    }
}

impl Model<'_, '_> {
    #[inline]
    pub(super) fn running(&mut self) -> &mut Running {
        self.running.as_mut().expect("a process is running")
    }

    /// Goes on with the process whose time has come, for as long as nothing else is due.
    #[inline]
    pub(super) fn step(&mut self, number: Node, runner: &mut dyn Runner) {
        let (now, timing) = (self.now, &self.machine.timing);
        let processor = self.processor(number);
        let (process, speed) = (processor.reach(now, timing), processor.speed);
        let Agenda { step: Step { ref next, .. }, remainder, ref mut poller } = self.agendas[process.index()];
        let poller = std::mem::take(poller);
        self.running = Some(Running::new(process, number, speed, remainder));
        let reply = match *next {
            Next::Serve(request) => self.execute(&request),
            Next::Resume(reply) => Some(reply),
            Next::Fail(failure) => {
                let (fault, span) = self.failures.remove(failure);
                self.runtime.fail(process, fault, span);
                None
            }
        };
        if let Some(reply) = reply {
            self.resume(process, number, reply, runner);
        }
        if let Some(Running { polls: true, charged, reached, .. }) = self.running.take() {
            self.skip_trips(process, number, poller, charged, reached);
        }
        self.runtime.review(process);
        if !self.processor(number).is_expecting {
            self.reschedule(number);
        }
    }

    #[inline]
    fn resume(&mut self, process: ProcessId, processor: Node, reply: Word, runner: &mut dyn Runner) {
        self.allowance.processor.store(processor.into(), Relaxed);
        self.look_ahead();
        let mut strand = self.runtime.take_strand(process);
        match self.memory {
            None => runner.run(&mut strand, reply, self),
            Some(_) => runner.run(&mut strand, reply, &mut Ordered(self)),
        }
        self.runtime.put_strand(process, strand);
        self.agendas[process.index()].remainder = self.running().remainder;
    }

    /// Notes what the running process does once it has paid so much.
    #[inline]
    pub(super) fn set_aside(&mut self, step: Step, owes: Time) {
        let Running { process, processor, .. } = *self.running();
        self.agendas[process.index()].step = step;
        self.processor(processor).current().owes = owes;
    }

    /// The same, for the work that it has done.
    #[inline]
    pub(super) fn set_aside_for(&mut self, next: Next, overhead: Time) {
        let Running { paid, reached, .. } = *self.running();
        self.set_aside(Step { next, overhead }, reached - paid);
    }

    /// When the running process will have paid what it is known to owe, unless it loses its processor.
    #[inline]
    pub(super) fn reached(&mut self) -> Time {
        let processor = self.running().processor;
        self.processor(processor).free_at() + self.processor(processor).current().owes
    }

    /// The first time at which the running process would not be the next to act.
    #[inline]
    pub(super) fn horizon(&mut self, processor: Node) -> Time {
        let end_of_turn = self.processor(processor).end_of_turn().min(self.time_limit);
        if self.woken.is_some() { self.now } else { self.events.horizon(processor).min(end_of_turn + 1) }
    }

    /// Finds out how far the running process may go, now that it has been served.
    #[inline(always)]
    fn look_ahead(&mut self) {
        let Running { process, processor, .. } = *self.running();
        self.unpack(process, processor);
        let (paid, reached, horizon) = (self.processor(processor).free_at(), self.reached(), self.horizon(processor));
        let is_secluded = self.takes_shortcuts && self.runtime.is_secluded(processor);
        let lead = (paid.max(self.now) + LEAD * self.machine.timing.cycle).min(self.time_limit);
        let (secluded_until, is_counted) = (if is_secluded { lead } else { 0 }, self.runtime.is_counted(process));
        *self.running() = Running { paid, reached, horizon, secluded_until, is_counted, ..*self.running() };
        self.allow();
    }

    /// The running process has waited until `reached`, and an event has been set for `due`.
    #[inline]
    pub(super) fn jump(&mut self, reached: Time, due: Time) {
        let running = self.running();
        let was_in_turn = replace(&mut running.reached, reached) < running.horizon;
        running.horizon = running.horizon.min(due);
        if was_in_turn || self.machine.vector.is_some() {
            self.allow();
        }
    }

    /// Tells the engine.
    #[inline]
    fn allow(&mut self) {
        let Running { speed, remainder, charged, reached, horizon, is_counted, .. } = *self.running();
        let work_until = |time: Time| match time {
            limits::TIME.. => u64::MAX,
            _ => charged + speed.cycles_for(time.saturating_sub(reached), remainder),
        };
        let is_alone = horizon > self.time_limit && self.events.is_empty();
        let fuel = work_until(self.time_limit + 1).min(if is_alone { u64::MAX } else { charged + RUN_AHEAD });
        self.allowance.horizon.store(if self.polling.has_watchers() { 0 } else { work_until(horizon) }, Relaxed);
        self.allowance.fuel.store(fuel, Relaxed);
        if self.machine.vector.is_some() {
            self.allowance.origin.store(speed.cycles_for(reached, Default::default()).wrapping_sub(charged), Relaxed);
            self.allowance.is_counted.store(is_counted, Relaxed);
        }
    }

    /// Serves the running process's request, now. Gives the reply, unless it cannot go on.
    fn execute(&mut self, request: &Request) -> Option<Word> {
        let (Running { process, processor, .. }, machine) = (*self.running(), self.machine);
        if self.polling.has_watchers() {
            self.announce(request, processor);
        }
        if self.guesses.ahead_until > 0 && !self.holds_guess(request.service) {
            return None;
        }
        self.record_request(process, request);
        let served = match request.service {
            Service::Yield | Service::Clock | Service::SeqTime | Service::Sleep => {
                self.serve_with_clock(process, request)
            }
            service if self.memory.is_some() && service.touches_memory() => match self.access(process, request) {
                Ok(served) => served,
                Err(fault) => self.fail_now(fault, request)?,
            },
            // Taken apart on the spot, since a fault is large, and a copy of it would stall the host.
            _ => match self.serve_by_model(process, request) {
                Ok(Served::Starved) => self.await_input(process, request)?,
                Ok(served) => served,
                Err(fault) => self.fail_now(fault, request)?,
            },
        };
        self.record_served(process, request, served);
        let mut reply = None;
        match served {
            Served::Reply(value) => reply = Some(value),
            Served::Blocked => self.processor(processor).leave(&machine.timing),
            Served::Starved => {}
            Served::Spinning => self.set_aside(Step { next: Next::Resume(0), overhead: FOREVER }, FOREVER),
        }
        self.take_actions();
        if self.memory.is_some() { self.pay_for_memory(reply?) } else { reply }
    }

    #[inline(never)]
    fn serve_with_clock(&mut self, process: ProcessId, request: &Request) -> Served {
        match request.service {
            Service::Clock => Served::Reply(runtime::clock_reading(self.now)),
            Service::SeqTime => Served::Reply(runtime::clock_reading(self.sequential_time())),
            Service::Sleep => {
                let alarm = self.now + request.operands[0] as Time;
                self.sparing.note_sleep(&self.runtime, process, alarm);
                self.network.deliver_at(alarm, Delivery::Alarm(process), &mut self.events);
                Served::Blocked
            }
            _ => {
                self.show_progress();
                Served::Reply(0)
            }
        }
    }

    /// Input takes no model time, so the whole machine waits for it.
    #[cold]
    fn await_input(&mut self, process: ProcessId, request: &Request) -> Option<Served> {
        while !self.interrupt.is_raised() {
            match self.serve_by_model(process, request) {
                Ok(Served::Starved) => {}
                Ok(served) => return Some(served),
                Err(fault) => return self.fail_now(fault, request),
            }
        }
        Some(Served::Starved)
    }

    #[cold]
    fn fail_now(&mut self, fault: Fault, request: &Request) -> Option<Served> {
        let process = self.running().process;
        self.runtime.fail(process, fault, request.span);
        self.record_happenings();
        self.take_actions();
        None
    }

    /// Turns the running process's work up to a request into time. Gives the overhead of its step.
    #[inline(always)]
    fn charge(&mut self, request: &Request, work: u64) -> Time {
        let (timing, running) = (&self.machine.timing, self.running.as_mut().expect("a process is running"));
        let (cycles, remainder) = (work - replace(&mut running.charged, work), running.remainder);
        let computing = running.speed.time_for(cycles, &mut running.remainder);
        let (counted, overhead) = match request.service {
            Service::Send(_) | Service::Receive(_) => (computing + timing.channel, 0),
            Service::Spawn { .. } => (computing, timing.create + timing.cycle),
            _ => (computing, 0),
        };
        running.reached += counted + overhead;
        if let Some(recorder) = &mut self.recorder {
            std::hint::cold_path();
            let Running { process, speed, reached, is_counted, .. } = *running;
            let (channel, creation) = (counted - computing, overhead);
            let charge = Charge { cycles, speed, remainder, channel, creation, reached, is_counted };
            recorder.charge(process, request, charge);
        }
        if !running.is_counted {
            self.sparing.add(&self.runtime, running.process, counted, running.reached);
            return FOREVER;
        }
        self.work_done += counted;
        overhead
    }

    #[cold]
    #[inline(never)]
    fn charge_at_cue(&mut self, work: u64) {
        self.charge(&Request { service: Service::Cue(Cue::Line), operands: [0; 4], span: Span::default() }, work);
    }

    /// Others can tell when a run ends, so even a request that does not wait for its turn fails in it.
    #[cold]
    fn fail_in_turn(&mut self, fault: Fault, request: &Request, overhead: Time) -> Option<Word> {
        let failure = self.failures.insert((fault, request.span));
        self.set_aside_for(Next::Fail(failure), overhead);
        None
    }

    /// Whether a secluded process is past its turn, but not by much.
    #[inline]
    fn is_ahead(&mut self) -> bool {
        let Running { reached, horizon, secluded_until, .. } = *self.running();
        (horizon..secluded_until).contains(&reached)
    }

    /// A secluded process knows when it gets to a send. It leaves the value to depart then, and runs on.
    #[inline(never)]
    fn send_secluded(&mut self, payload: Payload, request: &Request, overhead: Time) -> Option<Word> {
        let (Running { process, processor, reached, .. }, [channel, value, ..]) = (*self.running(), request.operands);
        if let Some(stream) = self.stream_for(channel) {
            return self.stream(stream, payload, request, overhead);
        } else if !self.is_ahead() || !self.runtime.is_lasting(channel) {
            return self.serve_in_turn(request, overhead);
        }
        match self.runtime.send(process, channel, payload, value, reached) {
            Ok(value) => self.events.depart(reached, processor, value),
            Err(fault) => return self.fail_in_turn(fault, request, overhead),
        }
        Some(0)
    }

    #[inline(never)]
    fn receive_secluded(&mut self, payload: Payload, request: &Request, overhead: Time) -> Option<Word> {
        let (process, [channel, buffer, ..]) = (self.running().process, request.operands);
        if self.guesses.ahead_until > 0
            && let Some(reply) = self.take_early(payload, request.operands)
        {
            return Some(reply);
        } else if !self.is_ahead() {
            return self.serve_in_turn(request, overhead);
        }
        let served = self.runtime.receive(process, channel, payload, buffer);
        self.go_on_ahead(served, request, overhead)
    }

    /// Follows a request that has been served out of turn.
    #[inline]
    fn go_on_ahead(&mut self, served: Result<Served, Fault>, request: &Request, overhead: Time) -> Option<Word> {
        match served {
            Ok(Served::Reply(reply)) => Some(reply),
            Ok(_) => {
                let processor = self.running().processor;
                self.take_actions();
                self.set_aside_for(Next::Resume(0), overhead);
                self.processor(processor).is_expecting = true;
                None
            }
            Err(fault) => self.fail_in_turn(fault, request, overhead),
        }
    }

    #[inline(always)]
    fn serve_in_turn(&mut self, request: &Request, overhead: Time) -> Option<Word> {
        let (Running { processor, paid, reached, horizon, .. }, timing) = (*self.running(), &self.machine.timing);
        self.running().polls = self.polling.may_be_poll(request);
        if reached >= horizon || self.running().polls {
            self.set_aside_for(Next::Serve(*request), overhead);
            return None;
        }
        self.now = reached;
        self.processor(processor).current().owes = reached - paid;
        self.processor(processor).advance(reached, timing);
        if self.interrupt.is_raised() {
            self.set_aside(Step { next: Next::Serve(*request), overhead }, 0);
            return None;
        }
        self.execute(request).inspect(|_| self.look_ahead())
    }
}

impl Server for Model<'_, '_> {
    fn cue(&mut self, line: Word, work: u64) {
        let cycles = work - self.running().charged;
        if self.recorder.as_mut().is_some_and(|recorder| recorder.cue(line, cycles)) {
            self.charge_at_cue(work);
        }
    }

    fn serve(&mut self, request: &Request, work: u64) -> Option<Word> {
        let overhead = self.charge(request, work);
        match request.service {
            Service::Send(payload) if self.running().secluded_until > 0 => {
                self.send_secluded(payload, request, overhead)
            }
            // Nobody else can take from its channels, so it gets the same value as it would in its turn.
            Service::Receive(payload)
                if self.running().secluded_until > 0 && self.runtime.executable().target.is_multicomputer =>
            {
                self.receive_secluded(payload, request, overhead)
            }
            service if service.is_ordered() => self.serve_in_turn(request, overhead),
            _ => {
                let process = self.running().process;
                let served = self.runtime.serve(process, request, self.now);
                self.go_on_ahead(served, request, overhead)
            }
        }
    }
}
