//! Lines, rings, meshes and tori. A processor has a coordinate on each axis, and a packet corrects them
//! one by one, the lowest first.

use super::{Leg, Link, Node, Place, Route, Shape};
use num_integer::Integer;

pub struct Grid {
    side: u32,
    axes: u32,
    is_wrapped: bool,
}

/// A row of links in one direction along one axis. They are numbered as a packet meets them.
struct Track {
    /// The processor whose coordinate on this axis is 0.
    origin: Node,
    axis: u32,
    is_backward: bool,
}

impl Track {
    const BITS: u32 = 25;

    fn link(&self, position: u32) -> Link {
        (Link::from(self.origin) << 3 | Link::from(self.axis << 1 | u32::from(self.is_backward))) << Track::BITS
            | Link::from(position)
    }

    fn of(link: Link) -> (Track, u32) {
        let (track, position) = link.div_rem(&(1 << Track::BITS));
        (
            Track { origin: (track >> 3) as Node, axis: track as u32 >> 1 & 3, is_backward: track & 1 == 1 },
            position as u32,
        )
    }
}

impl Grid {
    pub fn open(side: u32, axes: u32) -> Grid {
        Grid { side, axes, is_wrapped: false }
    }

    pub fn wrapped(side: u32, axes: u32) -> Grid {
        Grid { side, axes, is_wrapped: true }
    }

    /// A number's higher coordinates, and its lowest. A ring is spared the division.
    fn split(&self, number: Node) -> (Node, u32) {
        if number < self.side { (0, number) } else { number.div_rem(&self.side) }
    }

    /// Turns a coordinate into a position on a track, or back.
    fn along(&self, track: &Track, coordinate: u32) -> u32 {
        if track.is_backward { self.side - 1 - coordinate } else { coordinate }
    }

    /// The links between two points of an axis that lie `gap` apart.
    fn span(&self, gap: u32) -> u32 {
        if self.is_wrapped { gap.min(self.side - gap) } else { gap }
    }
}

impl Shape for Grid {
    fn leg(&self, at: Node, route: Route) -> Leg {
        let (mut here, mut goal, mut axis, mut weight) = (self.split(at), self.split(route.to), 0, 1);
        while here.1 == goal.1 {
            (here, goal, axis, weight) = (self.split(here.0), self.split(goal.0), axis + 1, weight * self.side);
        }
        let (here, goal) = (here.1, goal.1);
        // Where both ways round a ring are equally long, the packet does not wrap.
        let wraps = self.is_wrapped && 2 * here.abs_diff(goal) > self.side;
        let track = Track { origin: at - here * weight, axis, is_backward: (goal < here) != wraps };
        let start = self.along(&track, here);
        // The link that wraps is its track's last, and so ends a leg.
        let (links, end) = if wraps { (self.side - start, self.along(&track, 0)) } else { (here.abs_diff(goal), goal) };
        Leg { first: track.link(start), links, end: track.origin + end * weight }
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        let (track, position) = Track::of(link);
        let processor = |position| track.origin + self.along(&track, position) * self.side.pow(track.axis);
        [position, self.split(position + 1).1].map(processor).map(Place::Processor)
    }

    fn degree(&self) -> u32 {
        self.axes * (self.side - 1).min(2)
    }

    fn diameter(&self) -> u32 {
        self.axes * self.span(self.side - 1).max(self.span(self.side / 2))
    }

    fn bisection(&self, processors: u32) -> u64 {
        // An odd side leaves a layer in the middle, which has to be halved in its turn.
        let cut = if self.side.is_even() { processors / self.side } else { (processors - 1) / (self.side - 1) };
        u64::from(cut) * if self.is_wrapped && self.side > 2 { 2 } else { 1 }
    }

    fn mean_distance(&self) -> f64 {
        let (side, processors) = (f64::from(self.side), f64::from(self.side.pow(self.axes)));
        // On one axis, 2 (side - gap) ordered pairs lie `gap` apart.
        let total: f64 = (1..self.side).map(|gap| 2.0 * f64::from(self.side - gap) * f64::from(self.span(gap))).sum();
        f64::from(self.axes) * total / (side * side) * processors / (processors - 1.0)
    }
}
