//! How processors are joined, and the route that a packet takes between two of them.

use crate::ir::Word;
use std::fmt;
use strum::{Display, EnumIter, EnumString};

/// A processor's number.
pub type Node = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Kind {
    Shared,
    Line,
    Ring,
    Mesh2,
    Torus,
    Mesh3,
    Hypercube,
    FullConnect,
}

/// Every multicomputer here is a grid: a processor has one coordinate on each axis, and a packet
/// corrects them one by one, the lowest first. They differ in how the points of an axis are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axis {
    /// No distance at all: one memory.
    None,
    Open,
    Wrapped,
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    kind: Kind,
    size: u32,
    axis: Axis,
    axes: u32,
    side: u32,
}

impl Topology {
    /// `None` if that is no processors, or more than the limit.
    pub fn new(kind: Kind, size: Word) -> Option<Topology> {
        let size = u32::try_from(size).ok()?;
        let (axis, axes, side) = match kind {
            Kind::Shared => (Axis::None, 1, size),
            Kind::Line => (Axis::Open, 1, size),
            Kind::Ring => (Axis::Wrapped, 1, size),
            Kind::Mesh2 => (Axis::Open, 2, size),
            Kind::Torus => (Axis::Wrapped, 2, size),
            Kind::Mesh3 => (Axis::Open, 3, size),
            Kind::Hypercube => (Axis::Open, size, 2),
            Kind::FullConnect => (Axis::Complete, 1, size),
        };
        let processors = u64::from(side).checked_pow(axes)?;
        (1..=crate::limits::PROCESSORS).contains(&processors).then_some(Topology { kind, size, axis, axes, side })
    }

    pub fn processors(&self) -> u32 {
        self.side.pow(self.axes)
    }

    /// Whether each processor has a memory of its own.
    pub fn is_multicomputer(&self) -> bool {
        self.kind != Kind::Shared
    }

    /// The coordinates of both processors on each axis, with the axis's weight in their numbers.
    fn coordinates(&self, mut from: Node, mut to: Node) -> impl Iterator<Item = (u32, u32, u32)> {
        let (side, mut weight) = (self.side, 1);
        std::iter::from_fn(move || {
            let axis = (from != to).then_some((from % side, to % side, weight))?;
            (from, to, weight) = (from / side, to / side, weight * side);
            Some(axis)
        })
    }

    /// The links between two points of an axis that lie `gap` apart.
    fn span(&self, gap: u32) -> u32 {
        match self.axis {
            Axis::None => 0,
            Axis::Open => gap,
            Axis::Wrapped => gap.min(self.side - gap),
            Axis::Complete => gap.min(1),
        }
    }

    /// The number of links on the route.
    pub fn distance(&self, from: Node, to: Node) -> u32 {
        if self.kind == Kind::Hypercube {
            return (from ^ to).count_ones();
        }
        self.coordinates(from, to).map(|(a, b, _)| self.span(a.abs_diff(b))).sum()
    }

    /// The next processor on the route; `to` itself if the packet is there.
    pub fn next(&self, from: Node, to: Node) -> Node {
        let Some((a, b, weight)) = self.coordinates(from, to).find(|(a, b, _)| a != b) else {
            return to;
        };
        // Where both ways round a ring are equally long, the packet does not wrap.
        let wraps = self.axis == Axis::Wrapped && 2 * a.abs_diff(b) > self.side;
        let step = match self.axis {
            Axis::None | Axis::Complete => b,
            _ if (a < b) != wraps => (a + 1) % self.side,
            _ => (a + self.side - 1) % self.side,
        };
        from - a * weight + step * weight
    }

    /// The most links that any processor has.
    pub fn degree(&self) -> u32 {
        let on_one_axis = match self.axis {
            Axis::None => 0,
            Axis::Open | Axis::Wrapped => (self.side - 1).min(2),
            Axis::Complete => self.side - 1,
        };
        self.axes * on_one_axis
    }

    pub fn diameter(&self) -> u32 {
        self.axes * self.span(self.side - 1).max(self.span(self.side / 2))
    }

    /// The mean distance between two different processors.
    pub fn mean_distance(&self) -> f64 {
        let (side, processors) = (f64::from(self.side), f64::from(self.processors()));
        // On one axis, 2 (side - gap) ordered pairs lie `gap` apart.
        let total: f64 = (1..self.side).map(|gap| 2.0 * f64::from(self.side - gap) * f64::from(self.span(gap))).sum();
        let with_self = f64::from(self.axes) * total / (side * side);
        if processors > 1.0 { with_self * processors / (processors - 1.0) } else { 0.0 }
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.kind, self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::IntoEnumIterator;

    fn route(kind: Kind, size: Word, from: Node, to: Node) -> Vec<Node> {
        let topology = Topology::new(kind, size).unwrap();
        std::iter::successors(Some(from), |&at| (at != to).then(|| topology.next(at, to))).collect()
    }

    #[test]
    fn routes_follow_the_manual() {
        assert_eq!(route(Kind::Line, 5, 3, 0), [3, 2, 1, 0]);
        assert_eq!(route(Kind::Ring, 8, 1, 6), [1, 0, 7, 6]);
        assert_eq!(route(Kind::Ring, 8, 1, 5), [1, 2, 3, 4, 5]);
        assert_eq!(route(Kind::Ring, 8, 5, 1), [5, 4, 3, 2, 1]);
        assert_eq!(route(Kind::Mesh2, 3, 0, 8), [0, 1, 2, 5, 8]);
        assert_eq!(route(Kind::Torus, 4, 0, 15), [0, 3, 15]);
        assert_eq!(route(Kind::Mesh3, 2, 7, 0), [7, 6, 4, 0]);
        assert_eq!(route(Kind::Hypercube, 4, 0b0101, 0b1000), [0b0101, 0b0100, 0b0000, 0b1000]);
        assert_eq!(route(Kind::FullConnect, 9, 2, 7), [2, 7]);
    }

    #[test]
    fn figures_agree_with_walking_every_route() {
        for kind in Kind::iter().filter(|&kind| kind != Kind::Shared) {
            for size in 1..=5 {
                let topology = Topology::new(kind, size).unwrap();
                let nodes = || 0..topology.processors();
                let links = |from, to| route(kind, size, from, to).len() as u32 - 1;
                let pairs: Vec<_> = nodes().flat_map(|from| nodes().map(move |to| (from, to))).collect();
                assert!(pairs.iter().all(|&(from, to)| topology.distance(from, to) == links(from, to)), "{topology}");
                let lengths = || pairs.iter().map(|&(from, to)| links(from, to));
                assert_eq!(Some(topology.diameter()), lengths().max(), "{topology}");
                let neighbours = |from| nodes().filter(|&to| links(from, to) == 1).count() as u32;
                assert_eq!(Some(topology.degree()), nodes().map(neighbours).max(), "{topology}");
                let mean = f64::from(lengths().sum::<u32>()) / lengths().filter(|&n| n > 0).count().max(1) as f64;
                assert!((topology.mean_distance() - mean).abs() < 1e-9, "{topology}");
            }
        }
    }
}
