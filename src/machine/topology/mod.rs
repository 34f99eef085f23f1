//! How processors are joined, and the route that a packet takes between two of them.
//!
//! A topology is a [`Shape`] and a row in [`FAMILIES`]. Nothing is stored for a link or a route.

mod direct;
mod grid;
mod switched;
#[cfg(test)]
mod tests;

use crate::ir::Word;
use crate::limits;
use direct::{Bus, Complete, Hypercube, OneMemory, Star};
use grid::Grid;
use std::fmt;
use std::sync::Arc;
use switched::{Omega, Tree};

/// A processor's number.
pub type Node = u32;

/// The number of one direction of a link. Each shape numbers its own, and may leave gaps.
pub type Link = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route {
    pub from: Node,
    pub to: Node,
}

/// A part of a route whose links have consecutive numbers.
#[derive(Clone, Copy)]
pub struct Leg {
    pub first: Link,
    pub links: u32,
    /// The processor at its end. At a switch, any number that is no processor's.
    pub end: Node,
}

impl Leg {
    fn single(link: Link, end: Node) -> Leg {
        Leg { first: link, links: 1, end }
    }
}

/// What is at the end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Processor(Node),
    Switch { level: u32, number: u32 },
    Bus,
}

pub trait Shape: Send + Sync {
    /// The next leg of a route, from its start or the end of its last leg, which is not yet the goal.
    fn leg(&self, at: Node, route: Route) -> Leg;
    /// Where a link comes from and goes to.
    fn ends(&self, link: Link) -> [Place; 2];
    /// The most links that any processor has.
    fn degree(&self) -> u32;
    fn diameter(&self) -> u32;
    /// Between two different processors.
    fn mean_distance(&self) -> f64;
    /// The fewest links whose loss parts half of the processors from the others.
    fn bisection(&self, processors: u32) -> u64 {
        // Enough for each of a half to talk to one of the others, unless the shape says otherwise.
        (processors / 2).into()
    }
    /// Whether a processor has one pair of ports for all its links, whatever NETWORK says.
    fn has_node_ports(&self) -> bool {
        false
    }
}

/// The topologies of one name.
pub struct Family {
    pub name: &'static str,
    pub count: Count,
    shape: fn(size: u32) -> Arc<dyn Shape>,
}

/// How many processors `NAME(n)` has.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    /// n to this power.
    Power(u32),
    TwoToTheN,
}

pub const FAMILIES: &[Family] = &[
    Family { name: "SHARED", count: Count::Power(1), shape: |_| Arc::new(OneMemory) },
    Family { name: "LINE", count: Count::Power(1), shape: |n| Arc::new(Grid::open(n, 1)) },
    Family { name: "RING", count: Count::Power(1), shape: |n| Arc::new(Grid::wrapped(n, 1)) },
    Family { name: "MESH2", count: Count::Power(2), shape: |n| Arc::new(Grid::open(n, 2)) },
    Family { name: "TORUS", count: Count::Power(2), shape: |n| Arc::new(Grid::wrapped(n, 2)) },
    Family { name: "MESH3", count: Count::Power(3), shape: |n| Arc::new(Grid::open(n, 3)) },
    Family { name: "TORUS3", count: Count::Power(3), shape: |n| Arc::new(Grid::wrapped(n, 3)) },
    Family { name: "HYPERCUBE", count: Count::TwoToTheN, shape: |n| Arc::new(Hypercube { dimensions: n }) },
    Family { name: "FULLCONNECT", count: Count::Power(1), shape: |n| Arc::new(Complete::wired(n)) },
    Family { name: "CROSSBAR", count: Count::Power(1), shape: |n| Arc::new(Complete::crossbar(n)) },
    Family { name: "BUS", count: Count::Power(1), shape: |_| Arc::new(Bus) },
    Family { name: "STAR", count: Count::Power(2), shape: |n| Arc::new(Star { processors: n * n }) },
    Family { name: "OMEGA", count: Count::TwoToTheN, shape: |n| Arc::new(Omega { stages: n }) },
    Family { name: "TREE", count: Count::TwoToTheN, shape: |n| Arc::new(Tree { levels: n, is_fat: false }) },
    Family { name: "FATTREE", count: Count::TwoToTheN, shape: |n| Arc::new(Tree { levels: n, is_fat: true }) },
];

impl Family {
    pub fn named(name: &str) -> Option<&'static Family> {
        FAMILIES.iter().find(|family| family.name == name)
    }

    /// `None` if that is no processors, or more than the limit.
    pub fn of_size(&self, size: Word) -> Option<Topology> {
        let size = u32::try_from(size).ok()?;
        let processors = match self.count {
            Count::Power(power) => size.checked_pow(power)?,
            Count::TwoToTheN => 2u32.checked_pow(size)?,
        };
        let is_allowed = (1..=limits::PROCESSORS).contains(&processors.into());
        is_allowed.then(|| Topology { name: self.name, size, processors, shape: (self.shape)(size) })
    }
}

#[derive(Clone)]
pub struct Topology {
    name: &'static str,
    size: u32,
    processors: u32,
    shape: Arc<dyn Shape>,
}

impl Default for Topology {
    fn default() -> Topology {
        Family::named("SHARED").and_then(|shared| shared.of_size(256)).expect("there is such a machine")
    }
}

impl Topology {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// As it is written after the name.
    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn processors(&self) -> u32 {
        self.processors
    }

    /// Whether each processor has a memory of its own.
    pub fn is_multicomputer(&self) -> bool {
        self.name != "SHARED"
    }

    pub fn shape(&self) -> &dyn Shape {
        &*self.shape
    }

    #[inline]
    pub fn legs(&self, route: Route) -> impl Iterator<Item = Leg> {
        let mut at = route.from;
        std::iter::from_fn(move || (at != route.to).then(|| self.shape.leg(at, route)).inspect(|leg| at = leg.end))
    }

    /// The number of links on a route.
    pub fn distance(&self, route: Route) -> u32 {
        self.legs(route).map(|leg| leg.links).sum()
    }

    pub fn bisection_width(&self) -> u64 {
        if self.processors > 1 && self.is_multicomputer() { self.shape.bisection(self.processors) } else { 0 }
    }

    /// The degree, the diameter and the mean distance. A lone processor has no links, whatever its shape.
    pub fn figures(&self) -> (u32, u32, f64) {
        match self.processors {
            1 => (0, 0, 0.0),
            _ => (self.shape.degree(), self.shape.diameter(), self.shape.mean_distance()),
        }
    }
}

impl PartialEq for Topology {
    fn eq(&self, other: &Topology) -> bool {
        (self.name, self.size) == (other.name, other.size)
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.name, self.size)
    }
}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Processor(number) => write!(f, "{number}"),
            Place::Switch { level, number } => write!(f, "switch {level}.{number}"),
            Place::Bus => write!(f, "bus"),
        }
    }
}
