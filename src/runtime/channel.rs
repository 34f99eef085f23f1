//! Channels.
//!
//! A channel is one word of the program's memory. Its high half is one more than the processor that PORT
//! has moved it to, and its low half names a queue. It has a queue only while something is in it, on its
//! way to it or waiting on it, and the name counts only if that queue says that it is this channel's.

use super::outcome::{Fault, Hoard};
use super::process::State;
use super::remote::Stamp;
use super::{Action, Letter, Message, Moment, ProcessId, Runtime, Served, Values, footprint};
use crate::ir::Word;
use crate::isa::Payload;
use std::collections::VecDeque;

struct Value {
    words: Values,
    from: u32,
    sent: Moment,
    earlier_writes: Option<Stamp>,
}

#[derive(Default)]
struct Queue {
    /// `None` while it is free.
    channel: Option<Word>,
    arrived: VecDeque<Value>,
    /// In the order of sending, with a gap for each that has arrived out of turn.
    in_flight: VecDeque<Option<Value>>,
    /// The serial number of the first in flight. It never goes back, even for another channel.
    first_serial: u64,
    /// The longest waiting first.
    receivers: VecDeque<(ProcessId, Payload)>,
}

/// Names a value in flight. It is void once the value has been sent anew to its channel's new place.
pub struct Ticket {
    queue: u32,
    serial: u64,
}

#[derive(Default)]
pub struct Channels {
    queues: Vec<Queue>,
    free: Vec<u32>,
    /// The number of queues at which to look for abandoned ones.
    next_sweep: usize,
}

const QUEUE_MASK: Word = 0xFFFF_FFFF;

impl Runtime<'_> {
    fn queue_of(&self, channel: Word) -> Option<u32> {
        let queue = (self.memory.load(channel) & QUEUE_MASK) as u32;
        (self.channels.queues.get(queue as usize)?.channel == Some(channel)).then_some(queue)
    }

    fn open_queue(&mut self, channel: Word) -> u32 {
        // A queue is kept from an earlier life of this word if that left values in it, so a new life,
        // whose word is zero, must not find one: queue 0 is never used.
        self.queue_of(channel).unwrap_or_else(|| {
            if self.channels.free.is_empty() && self.channels.queues.len() >= self.channels.next_sweep {
                self.sweep();
            }
            let Channels { queues, free, .. } = &mut self.channels;
            let queue = free.pop().unwrap_or_else(|| {
                queues.resize_with(queues.len().max(1) + 1, Queue::default);
                queues.len() as u32 - 1
            });
            queues[queue as usize].channel = Some(channel);
            self.memory.store(channel, self.memory.load(channel) & !QUEUE_MASK | Word::from(queue));
            queue
        })
    }

    /// Frees the values that were left in channels whose variables have gone.
    fn sweep(&mut self) {
        for number in 1..self.channels.queues.len() as u32 {
            let channel = self.channels.queues[number as usize].channel;
            if channel.is_some_and(|channel| self.queue_of(channel) != Some(number)) {
                let left = self.channels.queues[number as usize].arrived.drain(..);
                self.buffered -= left.map(|value| footprint(&value.words)).sum::<u64>();
                self.close_if_idle(number);
            }
        }
        let Channels { queues, free, next_sweep } = &mut self.channels;
        // So the next sweep comes only after as many queues again have been opened.
        *next_sweep = 2 * (queues.len() - free.len());
    }

    fn close_if_idle(&mut self, number: u32) {
        let queue = &mut self.channels.queues[number as usize];
        if queue.arrived.is_empty() && queue.in_flight.is_empty() && queue.receivers.is_empty() {
            queue.channel = None;
            self.channels.free.push(number);
        }
    }

    /// The processor that a channel is on; `None` where there is one memory.
    fn channel_home(&self, channel: Word) -> Option<u32> {
        let declared = self.memory.home(channel)?;
        let moved = ((self.memory.load(channel) >> 32) as u32).checked_sub(1);
        Some(moved.filter(|&moved| moved < self.placement.processors()).unwrap_or(declared))
    }

    fn require_own(&self, id: ProcessId, channel: Word) -> Result<(), Fault> {
        match self.channel_home(channel) {
            Some(home) if home != self.processor_of(id) => Err(Fault::RemoteReceive { home }),
            _ => Ok(()),
        }
    }

    pub(super) fn send(
        &mut self,
        id: ProcessId,
        channel: Word,
        payload: Payload,
        value: Word,
        now: Moment,
    ) -> Result<(), Fault> {
        let words: Values = match payload {
            Payload::Block(words) => Values::from_vec(self.memory.read(value, words.into()).collect()),
            _ => Values::from_buf_and_len([value, 0], 1),
        };
        self.buffer(footprint(&words), Hoard::Messages)?;
        let from = self.processor_of(id);
        let (queue, to) = (self.open_queue(channel), self.channel_home(channel).unwrap_or(from));
        let value = Value { words, from, sent: now, earlier_writes: self.earlier_writes(id) };
        if to == from && value.earlier_writes.is_none() {
            self.enqueue(queue, value);
        } else {
            self.launch(queue, value, to, None);
        }
        Ok(())
    }

    fn launch(&mut self, number: u32, value: Value, to: u32, first_sent: Option<Moment>) {
        let queue = &mut self.channels.queues[number as usize];
        let letter = Letter::Value(Ticket { queue: number, serial: queue.first_serial + queue.in_flight.len() as u64 });
        let (from, values, letter) = (value.from, value.words.len() as u64, letter.after(value.earlier_writes));
        queue.in_flight.push_back(Some(value));
        match first_sent {
            Some(_) => self.actions.push_back(Action::Post(Message { from, to, values, first_sent, letter })),
            None => self.post(from, to, values, letter),
        }
    }

    pub(super) fn arrive(&mut self, ticket: Ticket) {
        let queue = &mut self.channels.queues[ticket.queue as usize];
        let Some(position) = ticket.serial.checked_sub(queue.first_serial) else { return };
        let value = queue.in_flight[position as usize].take().expect("a ticket is used once");
        while queue.in_flight.pop_front_if(|value| value.is_none()).is_some() {
            queue.first_serial += 1;
        }
        self.enqueue(ticket.queue, value);
    }

    /// Gives a value to the receiver that has waited longest, or else queues it.
    fn enqueue(&mut self, number: u32, value: Value) {
        let queue = &mut self.channels.queues[number as usize];
        let Some((receiver, payload)) = queue.receivers.pop_front() else {
            return queue.arrived.push_back(value);
        };
        let State::Receiving { buffer } = self.processes[receiver.0].state else { unreachable!("it is in the queue") };
        let reply = self.hand_over(number, value, payload, buffer);
        self.wake(receiver, reply);
    }

    fn hand_over(&mut self, queue: u32, value: Value, payload: Payload, address: Word) -> Word {
        self.buffered -= footprint(&value.words);
        self.close_if_idle(queue);
        if let Payload::Block(words) = payload {
            // The sizes differ only if a variant record has laid one channel over another.
            self.memory.write(address, &value.words[..value.words.len().min(words as usize)]);
        }
        value.words[0]
    }

    pub(super) fn receive(
        &mut self,
        id: ProcessId,
        channel: Word,
        payload: Payload,
        address: Word,
    ) -> Result<Served, Fault> {
        self.require_own(id, channel)?;
        let number = self.open_queue(channel);
        let queue = &mut self.channels.queues[number as usize];
        if let Some(value) = queue.arrived.pop_front() {
            return Ok(Served::Reply(self.hand_over(number, value, payload, address)));
        }
        queue.receivers.push_back((id, payload));
        self.processes[id.0].state = State::Receiving { buffer: address };
        Ok(Served::Blocked)
    }

    pub(super) fn is_ready(&self, id: ProcessId, channel: Word) -> Result<bool, Fault> {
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
        if let Some(&(stranded, _)) = self.channels.queues[number as usize].receivers.front() {
            let span = self.executable.span(self.processes[stranded.0].site());
            self.fail(stranded, Fault::RemoteReceive { home: to }, span);
        }
        let queue = &mut self.channels.queues[number as usize];
        queue.first_serial += queue.in_flight.len() as u64;
        let values: Vec<Value> = queue.arrived.drain(..).chain(queue.in_flight.drain(..).flatten()).collect();
        for value in values {
            let sent = value.sent;
            self.launch(number, value, to, Some(sent));
        }
    }
}
