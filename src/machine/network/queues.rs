//! Congestion where packets wait in buffers: each port serves them in turn, first come first served.
//!
//! The queues are not kept. A port only knows when it is next free, which tells a packet when it will leave.

use super::pace::Pace;
use super::ports::{Map, Position};
use super::sparse::Sparse;
use super::traffic::Meter;
use crate::machine::description::{Description, Switching};
use crate::machine::events::{Events, HalfUnits, Tag};
use slab::Slab;

pub struct Queues<'a> {
    map: Map<'a>,
    /// Otherwise a receiving port is fed by one sender, at the pace at which it works, and can be left out.
    receivers_queue: bool,
    free_at: Sparse,
    /// Many thousands are on their way at once, so they are kept small for the host's cache.
    packets: Slab<Packet>,
    /// That of all packets; or else that of each letter, by its slot.
    common_pace: Option<Pace>,
    paces: Vec<Pace>,
}

struct Packet {
    position: Position,
    letter: u32,
    /// The last packet of a message brings it.
    is_last: bool,
}

impl<'a> Queues<'a> {
    pub fn new(machine: &'a Description) -> Queues<'a> {
        let (map, network) = (Map::new(machine), &machine.network);
        let receivers_queue = map.has_node_ports || network.switching == Switching::Store;
        let common_pace = (network.wire.is_none() && network.switching == Switching::Packet).then(|| network.pace(1));
        Queues {
            map,
            receivers_queue,
            free_at: Sparse::default(),
            packets: Slab::new(),
            common_pace,
            paces: Vec::new(),
        }
    }

    /// Gives the packet's slot.
    #[inline]
    pub fn add(&mut self, position: Position, pace: Pace, letter: usize, is_last: bool) -> usize {
        if self.common_pace.is_none() {
            self.paces.resize(self.paces.len().max(letter + 1), pace);
            self.paces[letter] = pace;
        }
        self.packets.insert(Packet { position, letter: letter as u32, is_last })
    }

    /// Takes each packet through its port that reaches one now.
    pub fn hop_all(&mut self, first: Tag, now: HalfUnits, meter: &mut Meter, events: &mut Events) {
        // The host fetches them into its cache much faster together than one by one.
        std::hint::black_box(events.upcoming_hops().filter(|tag| self.packets[tag.slot()].is_last).count());
        let mut next = Some(first);
        while let Some(tag) = next {
            self.hop(tag, now, meter, events);
            next = events.next_hop(now);
        }
    }

    #[inline]
    fn hop(&mut self, tag: Tag, now: HalfUnits, meter: &mut Meter, events: &mut Events) {
        let Packet { position, letter, is_last } = &mut self.packets[tag.slot()];
        let &Pace { hold, step, tail, .. } = self.common_pace.as_ref().unwrap_or_else(|| &self.paces[*letter as usize]);
        let free_at = self.free_at.entry(self.map.port(position));
        let start = now.max(*free_at);
        *free_at = start.saturating_add(hold);
        meter.wait(position.link(), start - now);
        let (next, goes_on) = match self.receivers_queue {
            true => (start.saturating_add(step), self.map.next_port(position)),
            false => (start.saturating_add(2 * step), self.map.next_link(position)),
        };
        if goes_on {
            return events.hop(next, tag);
        } else if *is_last {
            events.deliver(next.saturating_add(tail).div_ceil(2), Tag::new(tag.serial(), *letter as usize));
        }
        self.packets.remove(tag.slot());
    }
}
