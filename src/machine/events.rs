//! What is due to happen, in order: by time, then the network, then processors by their numbers.

use super::Time;
use super::calendar::{Calendar, Key, NEVER};
use super::topology::Node;
use crate::limits;
use crate::runtime::Outgoing;

/// Model time in half units, since a packet takes half a delay at each port.
pub type HalfUnits = u64;

/// Past every limit of time. What would come later is put here.
const TOO_LATE: Time = limits::TIME + 1;

pub enum Event {
    /// A packet reaches a port on its way.
    Hop(Tag, HalfUnits),
    /// A message arrives, or a sleeper wakes.
    Delivery(Tag),
    /// A secluded process has got to a send that it has run past.
    Departure(Outgoing),
    /// A process may have paid for its work.
    Processor(Node),
}

/// Names something that is on its way. Of two that are due together, the one that was sent first goes first.
#[derive(Clone, Copy)]
pub struct Tag(Key);

impl Tag {
    const SLOT_BITS: u32 = 28;

    /// Only the low bits of `serial` count: what is on its way at one time was not sent so far apart.
    pub fn new(serial: u64, slot: usize) -> Tag {
        Tag(serial << Tag::SLOT_BITS | slot as Key)
    }

    pub fn serial(self) -> u64 {
        self.0 >> Tag::SLOT_BITS
    }

    /// Where its sender keeps it.
    pub fn slot(self) -> usize {
        (self.0 % (1 << Tag::SLOT_BITS)) as usize
    }
}

/// What happens on a processor: its [`TURN`], or else the departure of a value, which comes first.
#[inline]
fn key(processor: Node, what: u32) -> Key {
    Key::from(processor) << 32 | Key::from(what)
}

const TURN: u32 = u32::MAX;

#[derive(Default)]
pub struct Events {
    hops: Calendar,
    deliveries: Calendar,
    processors: Calendar,
}

impl Events {
    #[inline]
    pub fn hop(&mut self, time: HalfUnits, packet: Tag) {
        self.hops.push(time.min(2 * TOO_LATE), packet.0);
    }

    #[inline]
    pub fn deliver(&mut self, time: Time, letter: Tag) {
        self.deliveries.push(time.min(TOO_LATE), letter.0);
    }

    /// Gives the time that the event has got.
    #[inline(always)]
    pub fn schedule(&mut self, time: Time, processor: Node) -> Time {
        self.processors.push(time.min(TOO_LATE), key(processor, TURN));
        time.min(TOO_LATE)
    }

    #[inline]
    pub fn depart(&mut self, time: Time, processor: Node, value: Outgoing) {
        self.processors.push(time, key(processor, value.0));
    }

    pub fn is_empty(&self) -> bool {
        self.first_of_network() == NEVER && self.processors.first() == NEVER
    }

    #[inline]
    fn first_of_network(&self) -> Time {
        let hop = self.hops.first();
        self.deliveries.first().min(if hop == NEVER { NEVER } else { hop.div_ceil(2) })
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Time, Event)> {
        let (hop, delivery, processor) = (self.hops.first(), self.deliveries.first(), self.processors.first());
        if hop != NEVER && hop.div_ceil(2) <= delivery.min(processor) {
            Some((hop.div_ceil(2), Event::Hop(Tag(self.hops.pop()), hop)))
        } else if processor < delivery {
            let key = self.processors.pop();
            let event = match key as u32 {
                TURN => Event::Processor((key >> 32) as Node),
                slot => Event::Departure(Outgoing(slot)),
            };
            Some((processor, event))
        } else {
            (delivery != NEVER).then(|| (delivery, Event::Delivery(Tag(self.deliveries.pop()))))
        }
    }

    /// Takes another hop, if it is due at this very time.
    #[inline]
    pub fn next_hop(&mut self, now: HalfUnits) -> Option<Tag> {
        (self.hops.first() == now).then(|| Tag(self.hops.pop()))
    }

    pub fn upcoming_hops(&self) -> impl Iterator<Item = Tag> {
        self.hops.upcoming().iter().copied().map(Tag)
    }

    /// The first time at which a processor is no longer sure to come before every event; or [`NEVER`].
    #[inline]
    pub fn horizon(&self, processor: Node) -> Time {
        let wins_tie = self.processors.first_key().is_some_and(|first| key(processor, TURN) <= first);
        self.first_of_network().min(self.processors.first() + Time::from(wins_tie))
    }
}
