//! The shapes that are no grids, and have no switches on their routes.

use super::{Leg, Link, Node, Place, Route, Shape};

/// A link's number from two parts, and back.
pub fn link(high: u32, low: u32) -> Link {
    Link::from(high) << 32 | Link::from(low)
}

pub fn parts(link: Link) -> (u32, u32) {
    ((link >> 32) as u32, link as u32)
}

/// Shared memory: everything is at hand.
pub struct OneMemory;

impl Shape for OneMemory {
    fn leg(&self, _: Node, route: Route) -> Leg {
        Leg { first: 0, links: 0, end: route.to }
    }

    fn ends(&self, _: Link) -> [Place; 2] {
        unreachable!("it has no links")
    }

    fn degree(&self) -> u32 {
        0
    }

    fn diameter(&self) -> u32 {
        0
    }

    fn mean_distance(&self) -> f64 {
        0.0
    }
}

/// Two processors are neighbours if their numbers differ in one bit. A packet corrects the lowest first.
pub struct Hypercube {
    pub dimensions: u32,
}

impl Shape for Hypercube {
    fn leg(&self, at: Node, route: Route) -> Leg {
        let dimension = (at ^ route.to).trailing_zeros();
        Leg::single(link(dimension, at), at ^ 1 << dimension)
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        let (dimension, from) = parts(link);
        [from, from ^ 1 << dimension].map(Place::Processor)
    }

    fn degree(&self) -> u32 {
        self.dimensions
    }

    fn diameter(&self) -> u32 {
        self.dimensions
    }

    fn mean_distance(&self) -> f64 {
        let processors = f64::from(1 << self.dimensions);
        f64::from(self.dimensions) / 2.0 * processors / (processors - 1.0)
    }
}

/// Every processor reaches every other directly.
pub struct Complete {
    processors: u32,
    /// A crossbar's links are its crosspoints, with one way in and one way out for each processor.
    is_crossbar: bool,
}

impl Complete {
    pub fn wired(processors: u32) -> Complete {
        Complete { processors, is_crossbar: false }
    }

    pub fn crossbar(processors: u32) -> Complete {
        Complete { processors, is_crossbar: true }
    }
}

impl Shape for Complete {
    fn leg(&self, at: Node, route: Route) -> Leg {
        Leg::single(link(at, route.to), route.to)
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        <[Node; 2]>::from(parts(link)).map(Place::Processor)
    }

    fn degree(&self) -> u32 {
        if self.is_crossbar { 1 } else { self.processors - 1 }
    }

    fn diameter(&self) -> u32 {
        1
    }

    fn mean_distance(&self) -> f64 {
        1.0
    }

    fn bisection(&self, processors: u32) -> u64 {
        u64::from(processors / 2) * u64::from(if self.is_crossbar { 1 } else { processors.div_ceil(2) })
    }

    fn has_node_ports(&self) -> bool {
        self.is_crossbar
    }
}

/// One link for all, in every direction.
pub struct Bus;

impl Shape for Bus {
    fn leg(&self, _: Node, route: Route) -> Leg {
        Leg::single(0, route.to)
    }

    fn ends(&self, _: Link) -> [Place; 2] {
        [Place::Bus; 2]
    }

    fn bisection(&self, _: u32) -> u64 {
        1
    }

    fn degree(&self) -> u32 {
        1
    }

    fn diameter(&self) -> u32 {
        1
    }

    fn mean_distance(&self) -> f64 {
        1.0
    }
}

/// Processor 0 is joined to each of the others.
pub struct Star {
    pub processors: u32,
}

impl Shape for Star {
    fn leg(&self, at: Node, route: Route) -> Leg {
        if at == 0 { Leg::single(link(1, route.to), route.to) } else { Leg::single(link(0, at), 0) }
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        match parts(link) {
            (0, ray) => [ray, 0].map(Place::Processor),
            (_, ray) => [0, ray].map(Place::Processor),
        }
    }

    fn degree(&self) -> u32 {
        self.processors - 1
    }

    fn diameter(&self) -> u32 {
        2
    }

    fn mean_distance(&self) -> f64 {
        2.0 - 2.0 / f64::from(self.processors)
    }
}
