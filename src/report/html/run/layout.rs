//! Where the processors and the switches of each topology stand in its picture.

use crate::machine::topology::{Place, Topology};
use crate::report::html::WIDTH;
use std::f64::consts::TAU;

pub type Point = (f64, f64);

const MOST_HEIGHT: f64 = 660.0;
const MARGIN: f64 = 60.0;
/// The most pixels between neighbours.
const PITCH: f64 = 110.0;
/// Of a fully connected machine with more processors, the links would be one blot.
const MOST_CHORDS: u32 = 32;
/// So would more planes than this, one behind another.
const MOST_PLANES: u32 = 4;
const GOLDEN_ANGLE: f64 = 0.381966 * TAU;

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    /// In rows of so many, to and fro.
    Snake(u32),
    /// It suits any topology: switches and a bus, if there are any, stand inside it.
    Circle,
    Star,
    /// With its side. Each further plane lies a little up and to the right.
    Lattice(u32),
    /// With its side. The planes lie side by side, and a link between two is a short slanting stroke.
    Planes(u32),
    Cubes,
    Bus,
    /// A row for each sender and a column for each receiver, with a link where they cross.
    Crosspoints,
    /// With the number of stages.
    Stages(u32),
    Tree,
}

pub struct Layout {
    pub figure: Figure,
    processors: u32,
    /// From the figure's own units, in which neighbours are about 1 apart, to pixels.
    scale: Point,
    origin: Point,
    pub height: f64,
}

impl Layout {
    pub fn of(topology: &Topology) -> Layout {
        let (size, processors) = (topology.size(), topology.processors());
        let figure = match topology.name() {
            "LINE" => Figure::Snake((2 * processors).isqrt().max(16)),
            "MESH3" | "TORUS3" if size > MOST_PLANES => Figure::Planes(size),
            "MESH2" | "TORUS" | "MESH3" | "TORUS3" => Figure::Lattice(size),
            "HYPERCUBE" => Figure::Cubes,
            "STAR" => Figure::Star,
            "BUS" => Figure::Bus,
            "CROSSBAR" => Figure::Crosspoints,
            "FULLCONNECT" if processors > MOST_CHORDS => Figure::Crosspoints,
            "OMEGA" => Figure::Stages(size),
            "TREE" | "FATTREE" => Figure::Tree,
            _ => Figure::Circle,
        };
        Layout::new(figure, processors)
    }

    fn new(figure: Figure, processors: u32) -> Layout {
        let mut layout = Layout { figure, processors, scale: (1.0, 1.0), origin: (0.0, 0.0), height: 0.0 };
        let (low, high) = layout.bounds();
        let extent = ((high.0 - low.0).max(1e-9), (high.1 - low.1).max(1e-9));
        let most =
            (((WIDTH - 2.0 * MARGIN) / extent.0).min(PITCH), ((MOST_HEIGHT - 2.0 * MARGIN) / extent.1).min(PITCH));
        layout.scale = match figure {
            Figure::Stages(_) => (((WIDTH - 2.0 * MARGIN) / extent.0).min(160.0), most.1.min(44.0)),
            Figure::Tree | Figure::Bus => (most.0, most.1.min(70.0)),
            Figure::Crosspoints => (most.0.min(most.1).min(44.0), most.0.min(most.1).min(44.0)),
            _ => (most.0.min(most.1), most.0.min(most.1)),
        };
        layout.origin = (WIDTH / 2.0 - (low.0 + high.0) / 2.0 * layout.scale.0, MARGIN - low.1 * layout.scale.1);
        Layout { height: 2.0 * MARGIN + extent.1 * layout.scale.1, ..layout }
    }

    /// Two opposite corners of the figure.
    fn bounds(&self) -> (Point, Point) {
        let last = f64::from(self.processors - 1);
        match self.figure {
            Figure::Crosspoints => ((-1.0, -1.0), (last, last)),
            Figure::Stages(stages) => ((0.0, 0.0), (f64::from(stages + 1), last)),
            Figure::Tree => ((0.0, -f64::from(self.processors.ilog2())), (last, 0.0)),
            _ => {
                (0..self.processors).map(|it| self.of_processor(it)).fold(Default::default(), |(low, high), (x, y)| {
                    ((x.min(low.0), y.min(low.1)), (x.max(high.0), y.max(high.1)))
                })
            }
        }
    }

    fn of_processor(&self, number: u32) -> Point {
        let on_circle = |position: u32, count: u32| {
            let (angle, radius) = (TAU * f64::from(position) / f64::from(count), (f64::from(count) / TAU).max(1.3));
            (radius * libm::sin(angle), -radius * libm::cos(angle))
        };
        match self.figure {
            Figure::Snake(width) => {
                let (row, column) = (number / width, number % width);
                ((if row % 2 == 0 { column } else { width - 1 - column }).into(), row.into())
            }
            Figure::Circle => on_circle(number, self.processors),
            Figure::Star if number == 0 => (0.0, 0.0),
            Figure::Star => on_circle(number - 1, self.processors - 1),
            Figure::Lattice(side) => {
                let depth = f64::from(number / side / side) / f64::from(side);
                let stretch = if self.processors > side * side { 1.6 } else { 1.0 };
                let (column, row) = (f64::from(number % side), f64::from(number / side % side));
                (stretch * (column + 0.85 * depth), stretch * (row - 0.62 * depth))
            }
            Figure::Planes(side) => {
                let (plane, across) = (number / side / side, (2 * side - 1).isqrt() + 1);
                let coordinate =
                    |plane: u32, within: u32| f64::from(plane) * (f64::from(side) + 1.0) + f64::from(within % side);
                (coordinate(plane % across, number), coordinate(plane / across, number / side))
            }
            Figure::Cubes => {
                let bits = (0..self.processors.ilog2()).filter(|bit| number >> bit & 1 == 1);
                bits.map(edge_of_cube).fold((0.0, 0.0), |sum, edge| (sum.0 + edge.0, sum.1 + edge.1))
            }
            Figure::Bus => (f64::from(number) / 2.0, f64::from(number % 2) * 2.0),
            Figure::Crosspoints => (number.into(), -1.0),
            Figure::Stages(stages) => ((stages + 1).into(), number.into()),
            Figure::Tree => (number.into(), 0.0),
        }
    }

    pub fn pixel(&self, (x, y): Point) -> Point {
        (self.origin.0 + x * self.scale.0, self.origin.1 + y * self.scale.1)
    }

    pub fn point(&self, place: Place) -> Point {
        self.pixel(match (place, self.figure) {
            (Place::Processor(number), _) => self.of_processor(number),
            (Place::Switch { level, number }, Figure::Stages(_)) => (level.into(), f64::from(2 * number) + 0.5),
            (Place::Switch { level, number }, Figure::Circle) => {
                // A ring for each level, on which no count is needed to spread the switches evenly.
                let (angle, radius) =
                    (GOLDEN_ANGLE * f64::from(number), -self.of_processor(0).1 / f64::from(level + 1));
                (radius * libm::sin(angle), -radius * libm::cos(angle))
            }
            (Place::Bus, Figure::Circle) => (0.0, 0.0),
            (Place::Switch { level, number }, _) => {
                ((f64::from(number) + 0.5) * f64::from(1 << level) - 0.5, -f64::from(level))
            }
            (Place::Bus, _) => (0.0, 1.0),
        })
    }

    /// Where a processor stands a second time, as a sender.
    pub fn entrance(&self, number: u32) -> Option<Point> {
        match self.figure {
            Figure::Crosspoints => Some(self.pixel((-1.0, number.into()))),
            Figure::Stages(_) => Some(self.pixel((0.0, number.into()))),
            _ => None,
        }
    }

    /// The ends of a link's line.
    pub fn line(&self, ends: [Place; 2]) -> [Point; 2] {
        match (ends, self.figure) {
            ([Place::Bus, _], Figure::Bus) => {
                [-0.3, f64::from(self.processors) / 2.0 - 0.2].map(|x| self.pixel((x, 1.0)))
            }
            ([Place::Processor(from), Place::Processor(to)], Figure::Crosspoints) => {
                [self.pixel((to.into(), from.into())); 2]
            }
            ([Place::Processor(a), Place::Processor(b)], Figure::Planes(side)) if a.abs_diff(b) >= side * side => {
                // From the one whose next plane has the other.
                let (x, y) = self.of_processor(if a.abs_diff(b) == side * side { a.min(b) } else { a.max(b) });
                [(x, y), (x + 0.5, y - 0.5)].map(|point| self.pixel(point))
            }
            _ => ends.map(|end| self.point(end)),
        }
    }

    /// How many pixels a link has to bend, to get past the processors between its ends.
    pub fn bend(&self, ends: [Place; 2]) -> f64 {
        let [Place::Processor(a), Place::Processor(b)] = ends else { return 0.0 };
        let (gap, depth) = (a.abs_diff(b), (0.4 * self.pitch()).min(32.0));
        let depth = match self.figure {
            Figure::Lattice(side) if ![1, side, side * side].contains(&gap) => depth,
            Figure::Planes(side) if ![1, side].contains(&gap) && gap < side * side => depth,
            Figure::Cubes if gap >= 8 => (depth * f64::from(gap.ilog2().div_ceil(2))).min(50.0),
            _ => 0.0,
        };
        // Both directions bend to the same side of the picture.
        if a < b { -depth } else { depth }
    }

    /// The room for a processor, in pixels.
    pub fn pitch(&self) -> f64 {
        match self.figure {
            Figure::Lattice(side) if self.processors > side * side => 1.6 * self.scale.0 / f64::from(side),
            Figure::Cubes if self.processors > 4 => 0.8 * self.scale.0,
            Figure::Stages(_) => self.scale.1,
            Figure::Planes(_) => self.scale.0.min(19.0),
            _ => self.scale.0,
        }
    }
}

/// The first three dimensions make a cube. Each further one sets a copy beside or under all that.
fn edge_of_cube(dimension: u32) -> Point {
    let length = |doublings: u32| 2.7 * 2.06f64.powi(doublings as i32);
    match dimension {
        0 => (1.3, 0.0),
        1 => (0.0, 1.3),
        2 => (0.62, -0.45),
        _ if dimension % 2 == 1 => (length((dimension - 3) / 2), 0.0),
        _ => (0.0, 0.92 * length((dimension - 4) / 2)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::topology::{FAMILIES, Route};

    /// A new topology gets the circle.
    #[test]
    fn the_circle_has_room_for_the_links_of_every_topology() {
        for topology in FAMILIES.iter().filter(|it| it.name != "SHARED").flat_map(|family| family.of_size(4)) {
            let layout = Layout::new(Figure::Circle, topology.processors());
            let legs = (1..topology.processors()).flat_map(|to| topology.legs(Route { from: 0, to }));
            for (x, y) in legs.flat_map(|leg| layout.line(topology.shape().ends(leg.first))) {
                assert!((0.0..WIDTH).contains(&x) && (0.0..layout.height).contains(&y), "{topology}: {x}, {y}");
            }
        }
    }
}
