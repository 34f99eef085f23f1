//! The stroke that stands for a link.

use super::layout::{Layout, Point};
use crate::machine::topology::Place;
use crate::report::html::Length;

/// A line whose middle lies `bend` pixels to its right.
#[derive(Clone, Copy)]
pub struct Curve {
    from: Point,
    to: Point,
    bend: f64,
}

impl Curve {
    pub fn straight(from: Point, to: Point) -> Curve {
        Curve { from, to, bend: 0.0 }
    }

    pub fn of(ends: [Place; 2], layout: &Layout) -> Curve {
        let [from, to] = layout.line(ends);
        Curve { from, to, bend: layout.bend(ends) }
    }

    /// A point so many pixels on from another, and so many to the right.
    fn step(self, (x, y): Point, on: f64, right: f64) -> Point {
        let (dx, dy) = (self.to.0 - self.from.0, self.to.1 - self.from.1);
        let length = dx.hypot(dy).max(1e-9);
        (x + (on * dx - right * dy) / length, y + (on * dy + right * dx) / length)
    }

    pub fn shifted(self, right: f64) -> Curve {
        Curve { from: self.step(self.from, 0.0, right), to: self.step(self.to, 0.0, right), ..self }
    }

    fn middle(self, right: f64) -> Point {
        self.step(((self.from.0 + self.to.0) / 2.0, (self.from.1 + self.to.1) / 2.0), 0.0, right)
    }

    pub fn path(self) -> String {
        match self.bend {
            0.0 => format!("M{}L{}", show(self.from), show(self.to)),
            bend => format!("M{}Q{} {}", show(self.from), show(self.middle(2.0 * bend)), show(self.to)),
        }
    }

    /// Half of one, on the side away from the opposite direction's line.
    pub fn arrowhead(self, size: f64) -> String {
        let tip = self.step(self.middle(self.bend), size, 0.0);
        format!("M{}L{}", show(tip), show(self.step(tip, -2.0 * size, size)))
    }
}

fn show((x, y): Point) -> String {
    format!("{} {}", Length(x), Length(y))
}
