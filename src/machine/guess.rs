//! The one guess that the model makes: a channel that has long had a single sender will get no other.
//!
//! Values then go through it with no events, and the receiver takes them before their time and moves its own clock
//! on. So each stage of a pipeline works through many values at a stretch. Whatever others can see still waits for
//! its turn, and by then a wrong guess has come to light. The run is then given up, and made again without guessing.

use super::agenda::Next;
use super::description::Description;
use super::post::Delivery;
use super::running::Running;
use super::topology::Route;
use super::{Model, Time};
use crate::ir::Word;
use crate::isa::{Executable, Payload, Service};
use crate::runtime::request::Request;
use crate::runtime::{Flight, Receiver, Stream, StreamId};

/// How many values a process streams before it waits for its turn, which bounds those that are held.
const STRETCH: u32 = 64;
/// How many cycles ahead of the clock a receiver may be run at once, which bounds the delay for all others.
const LEAD: u64 = 1 << 16;
/// Guessing gains little in a run that has done more cycles of work than this for each message, and may lose much.
const WORK_OF_MESSAGE: u64 = 1 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Guessing {
    /// Only where the model [`can_guess`], and the run can be made again.
    Allowed,
    Forbidden,
}

#[derive(Default)]
pub struct Guesses {
    are_allowed: bool,
    /// When the last value that has been streamed arrives; 0 if there are no streams.
    pub ahead_until: Time,
}

/// Whether the time of each message is known when it is sent, and nobody looks into a channel.
pub fn can_guess(executable: &Executable, machine: &Description) -> bool {
    executable.target.is_multicomputer
        && !machine.network.congestion
        && machine.network.pace(1).latency(1) > 0
        && !executable.asks(|it| matches!(it, Service::Ready))
}

impl Model<'_, '_> {
    pub(super) fn allow_guesses(&mut self) {
        if self.takes_shortcuts && self.races.is_none() && self.relaxed.is_none() {
            self.guesses.are_allowed = true;
            self.runtime.allow_streams();
        }
    }

    /// The stream that a secluded process's send may go into.
    #[inline]
    pub(super) fn stream_for(&mut self, channel: Word) -> Option<Stream> {
        let Running { process, processor, reached, .. } = *self.running();
        let pays = || self.work_done / WORK_OF_MESSAGE <= self.network.messages_sent * self.machine.timing.cycle;
        let stream = self.guesses.are_allowed.then(|| self.runtime.stream_from(process, processor, channel))??;
        (reached <= self.time_limit && pays()).then_some(stream)
    }

    #[inline]
    pub(super) fn stream(
        &mut self,
        stream: Stream,
        payload: Payload,
        request: &Request,
        overhead: Time,
    ) -> Option<Word> {
        let (running, values) = (*self.running(), payload.words());
        self.network.count(values);
        let arrival = running
            .reached
            .saturating_add(self.network.carry(Route { from: running.processor, to: stream.to }, values));
        self.guesses.ahead_until = self.guesses.ahead_until.max(arrival);
        let flight = Flight { sent: running.reached, arrival };
        match self.runtime.stream(running.process, stream, payload, request.operands[1], flight) {
            Ok(false) => {}
            Ok(true) => self.wake_ahead(stream, arrival),
            // Whether memory runs out depends on how far ahead the senders are.
            Err(_) => self.runtime.streaming.has_misguessed = true,
        }
        self.running().streamed += 1;
        if running.streamed == STRETCH {
            self.set_aside_for(Next::Resume(0), overhead);
            return None;
        }
        Some(0)
    }

    /// Wakes the receiver of a value that has just been streamed. If it can, it runs next: so values gather behind
    /// one another, where in order of time each would be passed on alone.
    fn wake_ahead(&mut self, Stream { id: stream, to }: Stream, arrival: Time) {
        let timing = &self.machine.timing;
        match self.runtime.give_early(stream, self.time_limit) {
            None => self.settle_at(arrival, stream),
            Some((process, reply)) => {
                self.set_to_resume(process, reply);
                match self.processor(to) {
                    processor if processor.is_expecting => processor.stop_expecting(arrival),
                    processor => _ = processor.arrive(process, arrival, timing),
                }
                if self.woken.is_none() && arrival < self.now + LEAD * timing.cycle {
                    self.woken = Some(to);
                } else {
                    self.reschedule(to);
                }
            }
        }
        let reached = self.running().reached;
        self.jump(reached, if self.woken.is_some() { self.now } else { arrival });
    }

    /// Serves a secluded process's receive from a stream, if its value is there.
    #[inline]
    pub(super) fn take_early(&mut self, payload: Payload, [channel, buffer, ..]: [Word; 4]) -> Option<Word> {
        let receiver = Receiver { process: self.running().process, payload, buffer };
        let (reply, arrival) = self.runtime.take_early(&receiver, channel, self.time_limit)?;
        if arrival > self.running().reached {
            self.jump(arrival, Time::MAX);
        }
        Some(reply)
    }

    pub(super) fn settle_at(&mut self, time: Time, stream: StreamId) {
        self.network.deliver_at(time.max(self.now), Delivery::Settle(stream), &mut self.events);
    }

    /// Comes before a request takes effect, while there are streams.
    #[cold]
    pub(super) fn holds_guess(&mut self, service: Service) -> bool {
        self.runtime.streaming.now = self.now;
        if matches!(service, Service::SeqTime | Service::Spawn { .. }) {
            self.require_nobody_ahead();
        }
        !self.runtime.streaming.has_misguessed
    }

    /// Comes before whatever could tell that some process is ahead of the clock.
    pub(super) fn require_nobody_ahead(&mut self) {
        if self.guesses.ahead_until > self.now {
            self.runtime.streaming.has_misguessed = true;
        } else if std::mem::take(&mut self.guesses.ahead_until) > 0 {
            self.runtime.close_streams();
        }
    }
}
