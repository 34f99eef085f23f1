//! Channels.
//!
//! A channel is one word of the program's memory. Its high half is one more than the processor that PORT
//! has moved it to, and its low half names a queue. It has a queue only while something is in it, on its
//! way to it or waiting on it, and the name counts only if that queue says that it is this channel's.

mod inspection;
mod stream;

pub use stream::{Stream, StreamId, Streaming};

use super::happening::Happening;
use super::lists::{List, Lists, Slot};
use super::outcome::{Fault, Hoard};
use super::process::State;
use super::remote::Stamp;
use super::{Action, FirstSent, Letter, Message, Moment, ProcessId, Runtime, Served, Values, footprint};
use crate::ir::Word;
use crate::isa::Payload;
use stream::History;

struct Value {
    first_word: Word,
    queue: u32,
    /// That of its valid ticket.
    serial: u32,
    from: u32,
    to: u32,
    flight: Flight,
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Copy)]
pub struct Flight {
    pub sent: Moment,
    /// Known only if the value is streamed.
    pub arrival: Moment,
}

/// What most values do without.
struct Rest {
    words: Values,
    earlier_writes: Option<Stamp>,
}

impl Value {
    #[inline]
    fn words(&self) -> &[Word] {
        self.rest.as_ref().map_or(std::slice::from_ref(&self.first_word), |rest| &rest.words)
    }
}

/// A value that has been sent, and has yet to leave its processor.
#[derive(Clone, Copy)]
pub struct Outgoing(pub Slot);

pub struct Receiver {
    pub process: ProcessId,
    pub payload: Payload,
    /// The place for a block.
    pub buffer: Word,
}

#[derive(Clone)]
struct Queue {
    /// [`FREE`] while it is nobody's.
    channel: Word,
    arrived: List,
    /// In the order of sending.
    in_flight: List,
    /// The longest waiting first.
    receivers: List,
    streamed: List,
    history: History,
}

impl Queue {
    fn of(channel: Word) -> Queue {
        let [arrived, in_flight, receivers, streamed] = [List::EMPTY; _];
        Queue { channel, arrived, in_flight, receivers, streamed, history: History::default() }
    }

    #[inline]
    fn is_idle(&self) -> bool {
        self.arrived.is_empty() && self.in_flight.is_empty() && self.receivers.is_empty()
    }
}

const FREE: Word = -1;

/// Names a value in flight. It is void once the value has been sent anew to its channel's new place.
pub struct Ticket {
    value: Slot,
    serial: u32,
}

#[derive(Default)]
pub struct Channels {
    queues: Vec<Queue>,
    free: Vec<u32>,
    /// The number of queues at which to look for abandoned ones.
    next_sweep: usize,
    values: Lists<Value>,
    receivers: Lists<Receiver>,
    /// That of the latest ticket.
    serial: u32,
}

impl Channels {
    #[inline]
    fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }
}

const QUEUE_MASK: Word = 0xFFFF_FFFF;

impl Runtime<'_> {
    #[inline]
    fn queue_of(&self, channel: Word) -> Option<u32> {
        let queue = (self.memory.load(channel) & QUEUE_MASK) as u32;
        (self.channels.queues.get(queue as usize)?.channel == channel).then_some(queue)
    }

    #[inline]
    fn open_queue(&mut self, channel: Word) -> u32 {
        self.queue_of(channel).unwrap_or_else(|| {
            let queue = self.channels.free.pop().unwrap_or_else(|| self.add_queue());
            self.channels.queues[queue as usize].channel = channel;
            self.memory.store(channel, self.memory.load(channel) & !QUEUE_MASK | Word::from(queue));
            queue
        })
    }

    #[cold]
    fn add_queue(&mut self) -> u32 {
        if self.channels.queues.len() >= self.channels.next_sweep {
            self.sweep();
        }
        let Channels { queues, free, .. } = &mut self.channels;
        free.pop().unwrap_or_else(|| {
            // A queue is kept from an earlier life of a word if that left values in it, so a new life,
            // whose word is zero, must not find one: queue 0 is never used.
            queues.resize(queues.len().max(1) + 1, Queue::of(FREE));
            queues.len() as u32 - 1
        })
    }

    /// Frees the values that were left in channels whose variables have gone.
    fn sweep(&mut self) {
        for number in 1..self.channels.queues.len() as u32 {
            let Queue { channel, history, .. } = self.channels.queues[number as usize];
            if channel != FREE && self.queue_of(channel) != Some(number) && !history.is_stream() {
                let Channels { queues, values, .. } = &mut self.channels;
                while let Some(left) = values.unlink_first(&mut queues[number as usize].arrived) {
                    self.buffered -= footprint(values.remove(left).words().len());
                }
                self.close_if_idle(number);
            }
        }
        let Channels { queues, free, next_sweep, .. } = &mut self.channels;
        // So the next sweep comes only after as many queues again have been opened.
        *next_sweep = 2 * (queues.len() - free.len());
    }

    #[inline]
    fn close_if_idle(&mut self, number: u32) {
        let queue = &mut self.channels.queues[number as usize];
        if queue.is_idle() {
            (queue.channel, queue.history) = (FREE, History::default());
            self.channels.free.push(number);
        }
    }

    /// The processor that a channel is on; `None` where there is one memory.
    #[inline]
    pub fn channel_home(&self, channel: Word) -> Option<u32> {
        let declared = self.memory.home(channel)?;
        let moved = ((self.memory.load(channel) >> 32) as u32).checked_sub(1);
        Some(moved.filter(|&moved| moved < self.placement.processors()).unwrap_or(declared))
    }

    #[inline]
    fn require_own(&self, id: ProcessId, channel: Word) -> Result<(), Fault> {
        match self.channel_home(channel) {
            Some(home) if home != self.processor_of(id) => Err(Fault::RemoteReceive { home }),
            _ => Ok(()),
        }
    }

    /// The first half of a send, which no other process can see. Its [`Runtime::message`] is to leave at `sent`.
    #[inline]
    pub fn send(
        &mut self,
        id: ProcessId,
        channel: Word,
        payload: Payload,
        operand: Word,
        sent: Moment,
    ) -> Result<Outgoing, Fault> {
        let from = self.processor_of(id);
        let (number, to) = (self.open_queue(channel), self.channel_home(channel).unwrap_or(from));
        let slot = self.pack(id, payload, operand, number, to, Flight { sent, arrival: 0 })?;
        let queue = &mut self.channels.queues[number as usize];
        queue.history.note(from);
        self.channels.values.append(&mut queue.in_flight, slot);
        self.tell(|| Happening::Sent { process: id, value: slot });
        Ok(Outgoing(slot))
    }

    /// Makes a value that is in no list yet.
    #[inline(always)]
    fn pack(
        &mut self,
        id: ProcessId,
        payload: Payload,
        operand: Word,
        queue: u32,
        to: u32,
        flight: Flight,
    ) -> Result<Slot, Fault> {
        self.buffer(footprint(payload.words() as usize), Hoard::Messages)?;
        let is_plain = payload == Payload::Scalar && self.earlier_writes(id).is_none();
        let rest = (!is_plain).then(|| self.rest_of_value(id, payload, operand));
        let (serial, from) = (self.channels.next_serial(), self.processor_of(id));
        Ok(self.channels.values.insert(Value { first_word: operand, queue, serial, from, to, flight, rest }))
    }

    fn rest_of_value(&self, id: ProcessId, payload: Payload, operand: Word) -> Box<Rest> {
        let words = match payload {
            Payload::Block(words) => self.memory.read(operand, words.into()).collect(),
            _ => Values::from_slice(&[operand]),
        };
        Box::new(Rest { words, earlier_writes: self.earlier_writes(id) })
    }

    #[inline(always)]
    pub fn message(&self, Outgoing(slot): Outgoing) -> Message {
        let value @ &Value { from, to, serial, .. } = &self.channels.values[slot];
        let earlier_writes = value.rest.as_ref().and_then(|rest| rest.earlier_writes);
        let letter = Letter::Value(Ticket { value: slot, serial }).after(earlier_writes);
        Message { from, to, values: value.words().len() as u64, first_sent: None, letter }
    }

    /// Gives a value to the receiver that has waited longest, who is to be woken with this reply; or else queues it.
    #[inline]
    pub fn arrive(&mut self, Ticket { value: slot, serial }: Ticket) -> Option<(ProcessId, Word)> {
        let Channels { queues, values, .. } = &mut self.channels;
        let number = values.get(slot).filter(|value| value.serial == serial)?.queue;
        let queue = &mut queues[number as usize];
        values.unlink(&mut queue.in_flight, slot);
        if queue.history.is_stream() { self.arrive_in_stream(number, slot) } else { self.admit(number, slot) }
    }

    #[inline]
    fn admit(&mut self, number: u32, slot: Slot) -> Option<(ProcessId, Word)> {
        let Channels { queues, values, receivers, .. } = &mut self.channels;
        let queue = &mut queues[number as usize];
        let Some(receiver) = receivers.unlink_first(&mut queue.receivers) else {
            values.append(&mut queue.arrived, slot);
            return None;
        };
        let receiver = receivers.remove(receiver);
        Some((receiver.process, self.hand_over(slot, &receiver)))
    }

    #[inline]
    fn hand_over(&mut self, slot: Slot, receiver: &Receiver) -> Word {
        self.tell(|| Happening::Received { process: receiver.process, value: slot });
        let value = &self.channels.values[slot];
        let (words, queue, process) = (value.words(), value.queue, &mut self.processes[receiver.process.0]);
        self.buffered -= footprint(words.len());
        (process.state, process.has_taken_message) = (State::Active, value.from != value.to);
        if let Payload::Block(length) = receiver.payload {
            // The sizes differ only if a variant record has laid one channel over another.
            self.memory.write(receiver.buffer, &words[..words.len().min(length as usize)]);
        }
        let reply = self.channels.values.remove(slot).first_word;
        if queue >= self.streaming.remembered {
            self.close_if_idle(queue);
        }
        reply
    }

    /// Whether a process has taken a value from another processor since this was last asked.
    pub fn has_taken_message(&mut self, id: ProcessId) -> bool {
        std::mem::take(&mut self.processes[id.0].has_taken_message)
    }

    #[inline]
    pub fn receive(&mut self, id: ProcessId, channel: Word, payload: Payload, buffer: Word) -> Result<Served, Fault> {
        self.require_own(id, channel)?;
        let (number, receiver) = (self.open_queue(channel), Receiver { process: id, payload, buffer });
        let queue = &mut self.channels.queues[number as usize];
        Ok(match self.channels.values.unlink_first(&mut queue.arrived) {
            Some(value) => Served::Reply(self.hand_over(value, &receiver)),
            None if queue.streamed.is_empty() => self.await_value(number, receiver),
            None => self.await_stream(number, receiver),
        })
    }

    #[inline]
    fn await_value(&mut self, number: u32, receiver: Receiver) -> Served {
        self.processes[receiver.process.0].state = State::Receiving;
        let Channels { queues, receivers, .. } = &mut self.channels;
        let slot = receivers.insert(receiver);
        receivers.append(&mut queues[number as usize].receivers, slot);
        Served::Blocked
    }

    pub fn is_ready(&self, id: ProcessId, channel: Word) -> Result<bool, Fault> {
        self.require_own(id, channel)?;
        Ok(self.queue_of(channel).is_some_and(|queue| !self.channels.queues[queue as usize].arrived.is_empty()))
    }

    /// PORT. What is in the channel, or on its way there, is sent again to its new place.
    pub(super) fn move_channel(&mut self, channel: Word, to: u32) {
        if self.channel_home(channel).is_none_or(|home| home == to) {
            return;
        }
        self.memory.store(channel, self.memory.load(channel) & QUEUE_MASK | Word::from(to + 1) << 32);
        let Some(number) = self.queue_of(channel) else { return };
        let queue = &mut self.channels.queues[number as usize];
        let lists = [&mut queue.arrived, &mut queue.in_flight].map(|list| std::mem::replace(list, List::EMPTY));
        if let Some(stranded) = queue.receivers.first().map(|first| self.channels.receivers[first].process) {
            let span = self.executable.span(self.processes[stranded.0].site());
            self.fail(stranded, Fault::RemoteReceive { home: to }, span);
        }
        for mut list in lists {
            while let Some(slot) = self.channels.values.unlink_first(&mut list) {
                let serial = self.channels.next_serial();
                self.channels.values.append(&mut self.channels.queues[number as usize].in_flight, slot);
                let value = &mut self.channels.values[slot];
                let first_sent = Some(FirstSent { at: value.flight.sent, was_message: value.from != value.to });
                (value.serial, value.to) = (serial, to);
                self.actions.push_back(Action::Post(Message { first_sent, ..self.message(Outgoing(slot)) }));
            }
        }
    }
}
