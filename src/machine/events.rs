//! What is due to happen, in order: by time, then the network, then processors by their numbers.

use super::Time;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// An event, packed so that its order is that of a number: the time in half units, since a packet takes
/// half a delay at each port; then its kind; then what breaks ties within the kind; then its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event(u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A packet reaches a processor on its way.
    Hop,
    /// A message arrives, or a sleeper wakes.
    Delivery,
    /// A process has paid for its work.
    Processor,
}

impl Event {
    /// Ties go to the lower `order`, of which the lowest 34 bits count. `subject` has 28.
    pub fn new(half_units: u64, kind: Kind, order: u64, subject: usize) -> Event {
        let rest = (kind as u64) << 62 | (order & ((1 << 34) - 1)) << 28 | subject as u64;
        Event(u128::from(half_units) << 64 | u128::from(rest))
    }

    pub fn of_processor(time: Time, processor: u32) -> Event {
        Event::new(time.saturating_mul(2), Kind::Processor, 0, processor as usize)
    }

    pub fn half_units(self) -> u64 {
        (self.0 >> 64) as u64
    }

    pub fn time(self) -> Time {
        self.half_units().div_ceil(2)
    }

    pub fn kind(self) -> Kind {
        [Kind::Hop, Kind::Delivery, Kind::Processor][(self.0 as u64 >> 62) as usize]
    }

    pub fn subject(self) -> usize {
        self.0 as usize & ((1 << 28) - 1)
    }
}

#[derive(Default)]
pub struct Events(BinaryHeap<Reverse<Event>>);

impl Events {
    pub fn push(&mut self, event: Event) {
        self.0.push(Reverse(event));
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop().map(|first| first.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first time at which a processor is no longer sure to come before every event.
    pub fn horizon(&self, processor: u32) -> Time {
        let Some(&Reverse(first)) = self.0.peek() else { return Time::MAX };
        let time = first.time();
        time + Time::from(Event::of_processor(time, processor) <= first)
    }
}
