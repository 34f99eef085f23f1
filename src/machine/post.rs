//! Carries out what the runtime asks for: wakes processes, and sends their messages and hands them over.

use super::agenda::{Agenda, Next, Step};
use super::memory::Notice;
use super::network::Envelope;
use super::processor::FOREVER;
use super::topology::{Node, Route};
use super::{Model, Time};
use crate::ir::Word;
use crate::runtime::{Action, FirstSent, Letter, Message, Outgoing, ProcessId, StreamId};

pub enum Delivery {
    Letter(Letter),
    /// One that no process will ask for. It waits for a break, and then interrupts this processor.
    Unasked(Box<Letter>, Node),
    /// One that keeps this processor busy with receiving it, and is delivered after that.
    Interrupt(Box<Delivery>, Node),
    Alarm(ProcessId),
    /// A streamed value arrives that its receiver waits for.
    Settle(StreamId),
    /// One of the memory system's.
    Notice(Notice),
}

impl Model<'_, '_> {
    #[inline]
    pub(super) fn take_actions(&mut self) {
        while let Some(action) = self.runtime.actions.pop_front() {
            match action {
                Action::Wake { process, reply, was_spinning } => self.wake(process, reply, was_spinning),
                Action::Post(message) => self.post(message),
                Action::Settle { stream, at } => self.settle_at(at, stream),
            }
        }
    }

    #[inline]
    fn post(&mut self, Message { from, to, values, first_sent, letter }: Message) {
        let route = Route { from, to };
        // Values on one channel are of one size, so only writes could overtake one another.
        let envelope = Envelope { route, values, keeps_order: matches!(letter, Letter::Write(_)) };
        if let Some(first_sent) = first_sent {
            self.forward(envelope, Delivery::Letter(letter), first_sent);
        } else if self.machine.network.receive > 0 && !letter.is_for_channel() {
            self.send(envelope, Delivery::Unasked(Box::new(letter), to));
        } else {
            self.send(envelope, Delivery::Letter(letter));
        }
    }

    /// Takes a value to the new place of its channel.
    fn forward(&mut self, envelope: Envelope, delivery: Delivery, first_sent: FirstSent) {
        let (Envelope { route, values, .. }, network) = (envelope, &self.machine.network);
        if route.from == route.to {
            return self.network.deliver_at(self.now, delivery, &mut self.events);
        } else if !first_sent.was_message {
            self.network.count(values);
        }
        // If it competes with nothing, it can be as if it had gone there at once. The past cannot queue anew.
        if network.congestion || network.send > 0 {
            let departure = self.occupy(route.from, network.send);
            self.network.send(envelope, delivery, departure, &mut self.events);
        } else {
            let arrival = first_sent.at.saturating_add(self.network.carry(route, values));
            self.network.deliver_at(arrival.max(self.now), delivery, &mut self.events);
        }
    }

    /// Sends a message, once its processor has spent the time that sending takes.
    #[inline]
    pub(super) fn send(&mut self, envelope: Envelope, delivery: Delivery) {
        let departure = self.occupy(envelope.route.from, self.machine.network.send);
        self.network.count(envelope.values);
        self.network.send(envelope, delivery, departure, &mut self.events);
    }

    /// Sends a value off that its process has left behind. It has no overheads.
    #[inline]
    pub(super) fn depart(&mut self, value: Outgoing) {
        let Message { from, to, values, letter, .. } = self.runtime.message(value);
        self.note_act(from);
        if from == to {
            return self.deliver(Delivery::Letter(letter));
        }
        let envelope = Envelope { route: Route { from, to }, values, keeps_order: false };
        self.network.count(values);
        self.network.send(envelope, Delivery::Letter(letter), self.now, &mut self.events);
    }

    #[inline]
    pub(super) fn deliver(&mut self, delivery: Delivery) {
        if self.polling.has_watchers() {
            let channel = if let Delivery::Letter(Letter::Value(ticket)) = &delivery {
                self.runtime.channel_of(ticket)
            } else {
                None
            };
            self.disturb(channel);
        }
        self.runtime.streaming.now = self.now;
        // By far the commonest take the shortest way.
        let woken = match delivery {
            Delivery::Letter(Letter::Value(ticket)) => self.runtime.arrive(ticket),
            Delivery::Settle(stream) => self.runtime.settle(stream),
            _ => return self.deliver_any(delivery),
        };
        if let Some((process, reply)) = woken {
            self.wake(process, reply, false);
        }
    }

    fn deliver_any(&mut self, delivery: Delivery) {
        match delivery {
            Delivery::Letter(letter) => self.runtime.deliver(letter),
            Delivery::Unasked(letter, processor) => {
                let (now, timing) = (self.now, &self.machine.timing);
                let interrupt = Delivery::Interrupt(Box::new(Delivery::Letter(*letter)), processor);
                let time = self.processor(processor).next_break(now, timing);
                self.network.deliver_at(time, interrupt, &mut self.events);
            }
            Delivery::Interrupt(delivery, processor) => {
                let received = self.occupy(processor, self.machine.network.receive);
                self.network.deliver_at(received, *delivery, &mut self.events);
            }
            Delivery::Alarm(process) => {
                let now = self.now;
                let idle = self.processor(self.runtime.processor_of(process)).idle_time(now);
                self.sparing.add(&self.runtime, process, idle, now);
                self.wake(process, 0, false)
            }
            Delivery::Settle(_) => unreachable!("it takes the short way"),
            Delivery::Notice(notice) => self.receive_notice(notice),
        }
        self.record_happenings();
        self.take_actions();
    }

    /// If a process has just taken a value that came from another processor, it pays for receiving it.
    #[inline]
    pub(super) fn unpack(&mut self, process: ProcessId, processor: Node) {
        if self.machine.network.receive > 0 && self.runtime.has_taken_message(process) {
            self.occupy(processor, self.machine.network.receive);
        }
    }

    /// Keeps a processor busy with a message. Gives the time at which it has done.
    #[inline]
    fn occupy(&mut self, processor: Node, time: Time) -> Time {
        let (now, timing) = (self.now, &self.machine.timing);
        if time == 0 { now } else { self.processor(processor).occupy(time, now, timing) }
    }

    #[inline]
    pub(super) fn set_to_resume(&mut self, process: ProcessId, reply: Word) {
        if self.agendas.len() <= process.index() {
            self.agendas.resize(process.index() + 1, Agenda::new());
        }
        // One that expects a value may still owe for work, which may or may not count.
        let overhead = if self.runtime.is_counted(process) { 0 } else { FOREVER };
        self.agendas[process.index()].step = Step { next: Next::Resume(reply), overhead };
    }

    #[inline]
    pub(super) fn wake(&mut self, process: ProcessId, reply: Word, was_spinning: bool) {
        let (number, now, timing) = (self.runtime.processor_of(process), self.now, &self.machine.timing);
        self.record_wake(process);
        self.relaxed.iter_mut().for_each(|relaxed| relaxed.wake(&mut self.runtime, process, now));
        self.set_to_resume(process, reply);
        if self.processor(number).is_expecting && self.running.is_none() && self.woken.is_none() {
            self.woken = Some(number);
            return self.processor(number).stop_expecting(now);
        }
        let turn = match was_spinning {
            _ if self.processor(number).is_expecting => {
                self.processor(number).stop_expecting(now);
                self.processor(number).due(timing)
            }
            true => self.processor(number).stop_spinning(process, 0, now, timing),
            false => self.processor(number).arrive(process, now, timing),
        };
        let starts_now = turn == now && self.processor(number).current().process == process;
        match self.running {
            // That processor is scheduled when its process stops.
            Some(running) if running.processor == number => {}
            _ if starts_now && self.woken.is_none() => self.woken = Some(number),
            _ => self.schedule_by(turn, number),
        }
    }
}
