//! What each link has carried, and how long packets have waited for it.

use super::ports::Map;
use super::sparse::Sparse;

use crate::machine::Time;
use crate::machine::description::Description;
use crate::machine::events::HalfUnits;
use crate::machine::topology::{Leg, Link, Place, Route};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Whether loads are in bytes, and not in packets.
    pub is_in_bytes: bool,
    pub links_used: u64,
    /// The time that packets have waited for ports, all together, if they had to.
    pub waiting_time: Option<Time>,
    /// The busiest links, the busiest first.
    pub links: Vec<LinkTraffic>,
    /// If nothing had to queue: the port with the most to do, and how long that would have taken it.
    pub bottleneck: Option<(Bottleneck, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkTraffic {
    pub ends: [Place; 2],
    pub load: u64,
    /// How long that load holds a port.
    pub busy_time: Time,
    pub waiting_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bottleneck {
    Link([Place; 2]),
    Sender(Place),
    Receiver(Place),
}

pub struct Meter {
    /// Each link's load less that of the link before it, so that a leg of any length is counted at once.
    differences: Sparse,
    waits: Sparse,
    /// Programs send the same messages again and again. The latest of each sender are only counted here.
    recent: Vec<Recent>,
}

#[derive(Clone, Copy, Default)]
struct Recent {
    route: Route,
    values: u64,
    latency: Time,
    /// How often it has been sent since its links were charged.
    repeats: u64,
}

/// How many messages are remembered: for each sender, and for all together.
const RECENT_OF_EACH: usize = 4;
const RECENT: usize = 1 << 14;

impl Meter {
    pub fn new(machine: &Description) -> Meter {
        let senders = if machine.topology.is_multicomputer() { machine.topology.processors() as usize } else { 0 };
        let recent = vec![Recent::default(); (RECENT_OF_EACH * senders).next_power_of_two().min(RECENT)];
        Meter { differences: Sparse::default(), waits: Sparse::default(), recent }
    }

    /// Counts a message, and gives the time that it would take alone.
    #[inline]
    pub fn carry(&mut self, route: Route, values: u64, machine: &Description) -> Time {
        // The multiplier is odd and large, so that the top bits tell a sender's neighbours apart.
        let way = route.to.wrapping_sub(route.from).wrapping_mul(0x9E37_79B9) >> (32 - RECENT_OF_EACH.ilog2());
        let place = (way as usize * self.recent.len() / RECENT_OF_EACH + route.from as usize) & (self.recent.len() - 1);
        let recent = &mut self.recent[place];
        if (recent.route, recent.values) != (route, values) {
            return self.carry_anew(place, route, values, machine);
        }
        recent.repeats += 1;
        recent.latency
    }

    fn carry_anew(&mut self, place: usize, route: Route, values: u64, machine: &Description) -> Time {
        self.charge_repeats(place, machine);
        let latency = machine.network.pace(values).latency(self.charge(route, machine.network.load(values), machine));
        self.recent[place] = Recent { route, values, latency, repeats: 0 };
        latency
    }

    fn charge_repeats(&mut self, place: usize, machine: &Description) {
        if let Recent { route, values, repeats: repeats @ 1.., .. } = self.recent[place] {
            self.charge(route, repeats * machine.network.load(values), machine);
            self.recent[place].repeats = 0;
        }
    }

    /// Adds a load to the links of a route, and gives their number.
    fn charge(&mut self, route: Route, load: u64, machine: &Description) -> u32 {
        let charge_leg = |Leg { first, links, .. }| {
            self.differences.shift(first + Link::from(links), first, load);
            links
        };
        machine.topology.legs(route).map(charge_leg).sum()
    }

    #[inline]
    pub fn wait(&mut self, link: Link, time: HalfUnits) {
        if time > 0 {
            let total = self.waits.entry(link);
            *total = total.saturating_add(time);
        }
    }

    /// The links that have been used, in runs of equal load.
    fn loads(&self) -> impl Iterator<Item = (Range<Link>, u64)> {
        let runs = self.differences.entries().scan((0, 0), |(start, load): &mut (Link, u64), (link, difference)| {
            let run = (*start..link, *load);
            (*start, *load) = (link, load.wrapping_add(difference));
            Some(run)
        });
        runs.filter(|&(_, load)| load > 0)
    }

    pub fn read(&mut self, machine: &Description, listed: usize) -> Traffic {
        (0..self.recent.len()).for_each(|place| self.charge_repeats(place, machine));
        let (network, shape) = (&machine.network, machine.topology.shape());
        let (mut busiest, mut links_used) = (BinaryHeap::new(), 0);
        for (links, load) in self.loads() {
            links_used += links.end - links.start;
            // The top of the heap is the first to go: the least loaded, and of those the last.
            for link in links {
                if busiest.len() == listed {
                    let Some(_) = busiest.peek().filter(|&&(Reverse(least), _)| least < load) else { break };
                    busiest.pop();
                }
                busiest.push((Reverse(load), link));
            }
        }
        let busy_time = |load| network.holding(load).div_ceil(2);
        let figures = |(Reverse(load), link)| {
            let waiting_time = self.waits.get(link).div_ceil(2);
            LinkTraffic { ends: shape.ends(link), load, busy_time: busy_time(load), waiting_time }
        };
        let links: Vec<LinkTraffic> = busiest.into_sorted_vec().into_iter().map(figures).collect();
        let waited = || self.waits.entries().map(|(_, time)| time).fold(0, u64::saturating_add).div_ceil(2);
        let bottleneck = links.first().filter(|_| !network.congestion).map(|link| {
            let node_port = Map::new(machine).has_node_ports.then(|| self.busiest_node_port(machine)).flatten();
            let (load, port) =
                node_port.filter(|port| port.0 > link.load).unwrap_or((link.load, Bottleneck::Link(link.ends)));
            (port, busy_time(load))
        });
        let waiting_time = (network.congestion && links_used > 0).then(waited);
        Traffic { is_in_bytes: network.wire.is_some() && links_used > 0, links_used, waiting_time, links, bottleneck }
    }

    fn busiest_node_port(&self, machine: &Description) -> Option<(u64, Bottleneck)> {
        let mut totals = FxHashMap::default();
        for (link, load) in self.loads().flat_map(|(links, load)| links.map(move |link| (link, load))) {
            let [from, to] = machine.topology.shape().ends(link);
            for (place, port) in [(from, Bottleneck::Sender(from)), (to, Bottleneck::Receiver(to))] {
                if matches!(place, Place::Processor(_)) {
                    *totals.entry(port).or_default() += load;
                }
            }
        }
        totals.into_iter().map(|(port, load)| (load, port)).min_by_key(|&(load, port)| (Reverse(load), port))
    }
}
