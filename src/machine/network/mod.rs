//! When a message arrives: by a formula, or port by port, waiting for others.

mod pace;
mod ports;
mod queues;
mod sparse;
#[cfg(test)]
mod tests;
mod traffic;
mod wormhole;

pub use traffic::{Bottleneck, LinkTraffic, Traffic};

use super::Time;
use super::description::{Description, Switching};
use super::events::{Events, HalfUnits, Tag};
use super::topology::Route;
use pace::Pace;
use ports::Map;
use queues::Queues;
use rustc_hash::FxHashMap;
use slab::Slab;
use traffic::Meter;
use wormhole::Worms;

/// Carries letters of type `L`.
pub struct Network<'a, L> {
    machine: &'a Description,
    letters: Slab<L>,
    congestion: Option<Congestion<'a>>,
    /// When the latest long ordered message on a route arrives, while there is one on its way.
    long_messages: FxHashMap<Route, Time>,
    meter: Meter,
    /// Counts what is sent, to break ties.
    serial: u64,
    pub messages_sent: u64,
    pub packets_sent: u64,
}

enum Congestion<'a> {
    Queues(Queues<'a>),
    Worms(Worms<'a>),
}

/// A message, but for what it says.
#[derive(Clone, Copy)]
pub struct Envelope {
    /// Between two different processors.
    pub route: Route,
    pub values: u64,
    /// Whether it must not overtake a longer one of its kind on the same route.
    pub keeps_order: bool,
}

impl<'a, L> Network<'a, L> {
    pub fn new(machine: &'a Description) -> Network<'a, L> {
        let congestion = machine.network.congestion.then(|| match machine.network.switching {
            Switching::Packet | Switching::Store => Congestion::Queues(Queues::new(machine)),
            Switching::Wormhole => Congestion::Worms(Worms::new(Map::new(machine))),
        });
        let ((letters, long_messages), meter) = (Default::default(), Meter::new(machine));
        Network { machine, letters, congestion, long_messages, meter, serial: 0, messages_sent: 0, packets_sent: 0 }
    }

    /// The time that a lone message takes.
    fn latency(&self, route: Route, values: u64) -> Time {
        self.machine.network.pace(values).latency(self.machine.topology.distance(route))
    }

    #[inline]
    fn tag(&mut self, slot: usize) -> Tag {
        self.serial += 1;
        Tag::new(self.serial, slot)
    }

    /// Has a letter delivered at a given time, with no regard for links.
    #[inline]
    pub fn deliver_at(&mut self, time: Time, letter: L, events: &mut Events) {
        let slot = self.letters.insert(letter);
        events.deliver(time, self.tag(slot));
    }

    /// Counts a new message.
    #[inline]
    pub fn count(&mut self, values: u64) {
        self.messages_sent += 1;
        self.packets_sent += self.machine.network.packets(values);
    }

    /// Adds a message to the traffic of its links, and gives the time that it takes alone.
    #[inline]
    pub fn carry(&mut self, route: Route, values: u64) -> Time {
        self.meter.carry(route, values, self.machine)
    }

    /// Sends a message that leaves its processor at `departure`, which is now or later.
    #[inline]
    pub fn send(&mut self, envelope: Envelope, letter: L, departure: Time, events: &mut Events) {
        let (Envelope { route, values, keeps_order }, network) = (envelope, &self.machine.network);
        let mut arrival = departure.saturating_add(self.carry(route, values));
        if self.congestion.is_some()
            && let pace @ Pace { hold: 1.., .. } = network.pace(values)
        {
            return self.inject(route, pace, letter, departure.saturating_mul(2).saturating_add(pace.lead), events);
        } else if keeps_order && (values > 1 || !self.long_messages.is_empty()) {
            arrival = self.behind_long_messages(route, departure, arrival);
        }
        self.deliver_at(arrival, letter, events);
    }

    fn behind_long_messages(&mut self, route: Route, departure: Time, arrival: Time) -> Time {
        let arrival = arrival.max(self.long_messages.remove(&route).unwrap_or(0));
        if arrival > departure.saturating_add(self.latency(route, 1)) {
            self.long_messages.insert(route, arrival);
        }
        arrival
    }

    /// Brings each piece of a message to its first port.
    fn inject(&mut self, route: Route, pace: Pace, letter: L, time: HalfUnits, events: &mut Events) {
        let (letter, start) = (self.letters.insert(letter), Map::new(self.machine).start(route));
        for left in (0..pace.pieces).rev() {
            let slot = match self.congestion.as_mut().expect("only congestion has pieces") {
                Congestion::Queues(queues) => queues.add(start, pace, letter, left == 0),
                Congestion::Worms(worms) => worms.add(start, pace, letter),
            };
            events.hop(time, self.tag(slot));
        }
    }

    /// Moves a piece on from the port that it has reached, and perhaps others that reach one at this time.
    pub fn hop(&mut self, first: Tag, now: HalfUnits, events: &mut Events) {
        match self.congestion.as_mut().expect("only congestion has hops") {
            Congestion::Queues(queues) => queues.hop_all(first, now, &mut self.meter, events),
            Congestion::Worms(worms) => worms.hop(first, now, &mut self.meter, events),
        }
    }

    /// The letter of a delivery that is due.
    #[inline]
    pub fn take(&mut self, letter: Tag) -> L {
        self.letters.remove(letter.slot())
    }

    /// All that is on its way.
    pub fn letters(&self) -> impl Iterator<Item = &L> {
        self.letters.iter().map(|(_, letter)| letter)
    }

    /// With so many of the busiest links.
    pub fn traffic(&mut self, listed: usize) -> Traffic {
        self.meter.read(self.machine, listed)
    }
}
