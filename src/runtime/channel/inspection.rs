//! Looks into channels, and changes nothing.

use super::{Channels, FREE, Queue, Ticket, Value};
use crate::ir::Word;
use crate::runtime::Runtime;
use crate::runtime::glimpse::{Contents, InFlight};
use std::hash::{Hash, Hasher};

impl Runtime<'_> {
    /// The channel that a value is on its way to, unless its ticket is void.
    pub fn channel_of(&self, ticket: &Ticket) -> Option<Word> {
        let value = self.channels.values.get(ticket.value).filter(|value| value.serial == ticket.serial)?;
        Some(self.channels.queues[value.queue as usize].channel)
    }

    pub fn contents_of(&self, channel: Word) -> Contents<'_> {
        let Channels { queues, values, receivers, .. } = &self.channels;
        let Some(queue) = self.queue_of(channel).map(|queue| &queues[queue as usize]) else {
            return Contents::default();
        };
        Contents {
            arrived: values.iter(queue.arrived).map(Value::words).collect(),
            in_flight: values
                .iter(queue.in_flight)
                .map(|it| InFlight { words: it.words(), from: it.from, sent: it.flight.sent })
                .collect(),
            receivers: receivers.iter(queue.receivers).map(|receiver| self.number_of(receiver.process)).collect(),
        }
    }

    /// Hashes what is in the channels, what is on its way to them, and who waits on them.
    pub fn hash_channels(&self, state: &mut impl Hasher) {
        let Channels { queues, values, receivers, .. } = &self.channels;
        let mut open: Vec<&Queue> = queues.iter().filter(|queue| queue.channel != FREE).collect();
        open.sort_by_key(|queue| queue.channel);
        for queue in open {
            let mut in_flight: Vec<&Value> = values.iter(queue.in_flight).collect();
            in_flight.sort_by_key(|value| value.from);
            (queue.channel, values.iter(queue.arrived).count(), in_flight.len()).hash(state);
            values.iter(queue.arrived).for_each(|value| value.words().hash(state));
            in_flight.iter().for_each(|value| (value.from, value.words()).hash(state));
            receivers.iter(queue.receivers).for_each(|receiver| self.number_of(receiver.process).hash(state));
        }
    }
}
