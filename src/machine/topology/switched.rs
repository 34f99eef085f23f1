//! The shapes whose processors are joined by switches.

use super::direct::{link, parts};
use super::{Leg, Link, Node, Place, Route, Shape};
use crate::limits;

/// A packet at a switch is at this number plus the links that it has crossed.
const UNDER_WAY: Node = limits::PROCESSORS as Node;

fn links_crossed(at: Node) -> u32 {
    at.saturating_sub(UNDER_WAY)
}

/// The link after the first `crossed` of a route of `length`.
fn leg(link: Link, crossed: u32, length: u32, route: Route) -> Leg {
    Leg::single(link, if crossed + 1 == length { route.to } else { UNDER_WAY + crossed + 1 })
}

/// Stages of two-by-two switches, with a perfect shuffle before each. A link is a switch's output, and
/// each stage chooses it by the next bit of the goal, from the highest down.
pub struct Omega {
    pub stages: u32,
}

impl Shape for Omega {
    fn leg(&self, at: Node, route: Route) -> Leg {
        let stage = links_crossed(at);
        let left = self.stages - stage - 1;
        let line = (route.from % (1 << left)) << (stage + 1) | route.to >> left;
        leg(link(stage, line), stage, self.stages, route)
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        let (stage, line) = parts(link);
        let next = Place::Switch { level: stage + 2, number: line % (1 << (self.stages - 1)) };
        let end = if stage + 1 == self.stages { Place::Processor(line) } else { next };
        [Place::Switch { level: stage + 1, number: line / 2 }, end]
    }

    fn degree(&self) -> u32 {
        1
    }

    fn diameter(&self) -> u32 {
        self.stages
    }

    fn mean_distance(&self) -> f64 {
        self.stages.into()
    }
}

/// A binary tree of switches, with the processors as its leaves.
pub struct Tree {
    pub levels: u32,
    /// Whether a branch has a link for each leaf below it: its own going up, and its goal's going down.
    pub is_fat: bool,
}

impl Shape for Tree {
    fn leg(&self, at: Node, route: Route) -> Leg {
        let (crossed, length) = (links_crossed(at), 2 * ((route.from ^ route.to).ilog2() + 1));
        let is_down = 2 * crossed >= length;
        let (level, leaf) = if is_down { (length - 1 - crossed, route.to) } else { (crossed, route.from) };
        let number = if self.is_fat { leaf } else { leaf >> level };
        leg(link(2 * level + u32::from(is_down), number), crossed, length, route)
    }

    fn ends(&self, link: Link) -> [Place; 2] {
        let (branch, number) = parts(link);
        let (level, is_down) = (branch / 2, branch % 2 == 1);
        let number = if self.is_fat { number >> level } else { number };
        let child = if level == 0 { Place::Processor(number) } else { Place::Switch { level, number } };
        let parent = Place::Switch { level: level + 1, number: number / 2 };
        if is_down { [parent, child] } else { [child, parent] }
    }

    fn degree(&self) -> u32 {
        1
    }

    fn diameter(&self) -> u32 {
        2 * self.levels
    }

    fn bisection(&self, processors: u32) -> u64 {
        if self.is_fat { (processors / 2).into() } else { 1 }
    }

    fn mean_distance(&self) -> f64 {
        // 2^(h - 1) others are reached by going up h levels.
        let total: f64 = (1..=self.levels).map(|height| f64::from(2 * height) * f64::from(1 << (height - 1))).sum();
        total / f64::from((1 << self.levels) - 1)
    }
}
