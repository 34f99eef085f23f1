//! Dependences as the textbooks draw them: an anti-dependence has a bar across its arrow, and an output dependence a circle.

use crate::report::html::Length;
use crate::report::html::colour::{BLUE, INK, PURPLE, VERMILION};
use crate::report::text::shortened;
use crate::transform::record::{Dependence, Kind};
use maud::{Markup, html};

pub const KINDS: [Kind; 3] = [Kind::Flow, Kind::Anti, Kind::Output];

pub fn colour(kind: Kind) -> &'static str {
    match kind {
        Kind::Flow => BLUE,
        Kind::Anti => VERMILION,
        Kind::Output => PURPLE,
    }
}

/// `a (0, 1)`, with a direction where the distance varies.
pub fn label(dependence: &Dependence) -> String {
    format!("{} ({})", shortened(&dependence.variable, 10), dependence.vector().join(","))
}

/// An arrow's line. One that had to be assumed is dashed.
pub fn shaft(kind: Kind, is_certain: bool, path: &str) -> Markup {
    html! {
        path d=(path) fill="none" stroke=(colour(kind)) stroke-width="1.6" stroke-dasharray=[(!is_certain).then_some("4 3")] {}
    }
}

/// The outline of a head whose tip is at a point, for a line that gets there at an angle.
pub fn head(kind: Kind, (x, y): (f64, f64), angle: f64) -> String {
    let (sin, cos) = angle.sin_cos();
    let at = |back: f64, aside: f64| {
        format!("{} {}", Length(x - back * cos - aside * sin), Length(y - back * sin + aside * cos))
    };
    let tip = format!("M{}L{}L{}z", at(0.0, 0.0), at(7.0, 2.6), at(7.0, -2.6));
    match kind {
        Kind::Flow => tip,
        Kind::Anti => format!("{tip}M{}L{}", at(12.0, 4.5), at(12.0, -4.5)),
        Kind::Output => format!("{tip}M{}A2 2 0 0 0 {}A2 2 0 0 0 {0}", at(11.0, 0.0), at(15.0, 0.0)),
    }
}

pub fn heads(kind: Kind, outlines: &str) -> Markup {
    html! { path d=(outlines) fill=(colour(kind)) stroke=(colour(kind)) stroke-width="1.6" stroke-linejoin="round" {} }
}

/// A sample of an arrow with its meaning, from a point on.
pub fn key(kind: Kind, is_certain: bool, meaning: &str, (x, y): (f64, f64)) -> Markup {
    html! {
        (shaft(kind, is_certain, &format!("M{x} {y}h30")))
        (heads(kind, &head(kind, (x + 32.0, y), 0.0)))
        text x=(x + 40.0) y=(y) dy="0.35em" fill=(INK) { (meaning) }
    }
}
