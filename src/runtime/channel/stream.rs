//! Streams: channels whose values the model hands over before their time.
//!
//! A streamed value knows when it arrives, and needs no event to bring it. It waits in a list of its own until its
//! receiver takes it, or until something else happens to the channel. That is right for as long as no other
//! value arrives before one that has been taken. If one does, the scheduler has *misguessed*, and must start again.

use super::{Channels, Flight, Queue, Receiver, Slot};
use crate::ir::Word;
use crate::isa::Payload;
use crate::runtime::outcome::Fault;
use crate::runtime::{Action, Moment, ProcessId, Runtime, Served};

/// How many values in a row one processor sends to a channel before it is taken for the only sender.
const STEADY: u32 = 32;
/// How many channels keep their queues while they are idle, and so remember who has sent to them.
const REMEMBERED: u32 = 1 << 15;

#[derive(Clone, Copy)]
pub struct StreamId(u32);

impl StreamId {
    /// No channel has queue 0, so settling this does nothing.
    pub const NONE: StreamId = StreamId(0);
}

#[derive(Clone, Copy)]
pub struct Stream {
    pub id: StreamId,
    /// The processor that it leads to.
    pub to: u32,
}

#[derive(Default)]
pub struct Streaming {
    /// The scheduler's time, which it keeps up to date.
    pub now: Moment,
    pub has_misguessed: bool,
    /// The queues with lower numbers than this stay with their channels.
    pub(super) remembered: u32,
    open: Vec<StreamId>,
}

/// Who has sent to a channel lately.
#[derive(Clone, Copy, Default)]
pub struct History {
    sender: u32,
    in_a_row: u32,
    /// When the last streamed value arrives, and the last of those that have left their list; or else 0.
    latest: Moment,
    settled: Moment,
}

impl History {
    #[inline]
    pub(super) fn note(&mut self, sender: u32) {
        self.in_a_row = if self.sender == sender { self.in_a_row.saturating_add(1) } else { 0 };
        self.sender = sender;
    }

    #[inline]
    pub(super) fn is_stream(&self) -> bool {
        self.latest > 0
    }
}

impl Runtime<'_> {
    pub fn allow_streams(&mut self) {
        self.streaming.remembered = REMEMBERED;
    }

    /// A channel as a stream, if a process's processor seems to be the only one that sends to it.
    #[inline]
    pub fn stream_from(&self, id: ProcessId, from: u32, channel: Word) -> Option<Stream> {
        let number = self.queue_of(channel).filter(|&number| number < self.streaming.remembered)?;
        let History { sender, in_a_row, .. } = self.channels.queues[number as usize].history;
        let to = (in_a_row >= STEADY && sender == from && self.is_lasting(channel))
            .then(|| self.channel_home(channel))??;
        (to != from && self.is_secluded(to) && self.earlier_writes(id).is_none())
            .then_some(Stream { id: StreamId(number), to })
    }

    /// Sends a value whose arrival is known. Gives whether a receiver is waiting for it.
    #[inline]
    pub fn stream(
        &mut self,
        id: ProcessId,
        Stream { id: stream, to }: Stream,
        payload: Payload,
        operand: Word,
        flight: Flight,
    ) -> Result<bool, Fault> {
        let slot = self.pack(id, payload, operand, stream.0, to, flight)?;
        let queue = &mut self.channels.queues[stream.0 as usize];
        if !queue.history.is_stream() {
            self.streaming.open.push(stream);
        }
        // The stream may have had another sender before.
        self.streaming.has_misguessed |= flight.arrival <= std::mem::replace(&mut queue.history.latest, flight.arrival);
        let is_awaited = queue.streamed.is_empty() && !queue.receivers.is_empty();
        self.channels.values.append(&mut queue.streamed, slot);
        Ok(is_awaited)
    }

    /// Gives such a value to its receiver, on the terms of [`Runtime::take_early`]. Gives that process, and its reply.
    pub fn give_early(&mut self, StreamId(number): StreamId, limit: Moment) -> Option<(ProcessId, Word)> {
        let is_unrivalled = self.channels.queues[number as usize].in_flight.is_empty();
        let (slot, _) = is_unrivalled.then(|| self.channels.unlink_streamed(number, limit))??;
        self.admit(number, slot)
    }

    /// Takes a streamed value that arrives no later than `limit`, unless another is known that might come first.
    /// Gives the reply and the time of its arrival.
    #[inline]
    pub fn take_early(&mut self, receiver: &Receiver, channel: Word, limit: Moment) -> Option<(Word, Moment)> {
        let number = self.queue_of(channel)?;
        let Queue { arrived, in_flight, streamed, .. } = self.channels.queues[number as usize];
        let first = streamed.first().filter(|_| arrived.is_empty() && in_flight.is_empty())?;
        if self.channels.values[first].to != self.processor_of(receiver.process) {
            return None;
        }
        let (slot, arrival) = self.channels.unlink_streamed(number, limit)?;
        Some((self.hand_over(slot, receiver), arrival))
    }

    /// A receive in its turn, from a stream in which nothing is known to have arrived.
    #[cold]
    pub(super) fn await_stream(&mut self, number: u32, receiver: Receiver) -> Served {
        if let Some((slot, _)) = self.channels.unlink_streamed(number, self.streaming.now) {
            return Served::Reply(self.hand_over(slot, &receiver));
        }
        let first = self.channels.queues[number as usize].streamed.first();
        let at = first.map(|first| self.channels.values[first].flight.arrival);
        self.actions.extend(at.map(|at| Action::Settle { stream: StreamId(number), at }));
        self.await_value(number, receiver)
    }

    /// Lets the values of a stream arrive whose time has come. Gives the receiver that one of them wakes, and its reply.
    #[inline]
    pub fn settle(&mut self, StreamId(number): StreamId) -> Option<(ProcessId, Word)> {
        let mut woken = None;
        while let Some((slot, _)) = self.channels.unlink_streamed(number, self.streaming.now) {
            woken = self.admit(number, slot).or(woken);
        }
        woken
    }

    /// An ordinary value arrives in a stream. It must come after all that has been taken.
    #[cold]
    pub(super) fn arrive_in_stream(&mut self, number: u32, slot: Slot) -> Option<(ProcessId, Word)> {
        let woken = self.settle(StreamId(number));
        self.streaming.has_misguessed |= self.streaming.now <= self.channels.queues[number as usize].history.settled;
        self.admit(number, slot).or(woken)
    }

    /// Makes ordinary channels of the streams, all of whose values must have arrived.
    pub fn close_streams(&mut self) {
        for stream in std::mem::take(&mut self.streaming.open) {
            let woken = self.settle(stream);
            debug_assert!(woken.is_none(), "it was woken when its value arrived");
            self.channels.queues[stream.0 as usize].history = History::default();
        }
    }
}

impl Channels {
    /// Takes the first value out of a stream, if it arrives by some time.
    #[inline]
    fn unlink_streamed(&mut self, number: u32, by: Moment) -> Option<(Slot, Moment)> {
        let queue = &mut self.queues[number as usize];
        let slot = queue.streamed.first()?;
        let arrival = Some(self.values[slot].flight.arrival).filter(|&arrival| arrival <= by)?;
        self.values.unlink(&mut queue.streamed, slot);
        queue.history.settled = arrival;
        Some((slot, arrival))
    }
}
