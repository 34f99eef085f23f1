//! A corner of a nest's iteration space: a point for each iteration, and an arrow for each distance.

use super::arrow;
use crate::diagnostic::count;
use crate::ir::Word;
use crate::report::html::colour::{GREY, INK};
use crate::report::html::{Length, svg};
use crate::report::text::shortened;
use crate::transform::record::{Dependence, Kind, Loop, Nest};
use maud::{Markup, html};
use std::fmt::Write;

/// So many distances are drawn, along one loop or across two.
const MOST_DISTANCES: [usize; 2] = [6, 4];
/// A longer one does not fit.
const LONGEST: [Word; 2] = [10, 4];
const LEFT: f64 = 56.0;
const TOP: f64 = 52.0;
const WIDTH: f64 = 400.0;
const KEY_ROW: f64 = 20.0;
/// The room for one distance of a single loop.
const LINE: f64 = 68.0;
const DOT: f64 = 4.0;

/// All the dependences of one kind that lead so many iterations down and to the right.
struct Distance {
    kind: Kind,
    steps: [Word; 2],
    labels: Vec<String>,
}

/// Where any distance will do, the nearest stands for them all. Nothing, if only some iterations collide.
fn nearest(dependence: &Dependence) -> Option<Vec<Word>> {
    let step = |(distance, direction): (&Option<Word>, &char)| {
        distance.or(dependence.is_uniform.then_some(Word::from(*direction == '<') - Word::from(*direction == '>')))
    };
    dependence
        .distance
        .iter()
        .zip(&dependence.direction)
        .map(step)
        .collect::<Option<_>>()
        .filter(|_| dependence.is_certain)
}

/// The loops for the rows and the columns, with their depths: those that the first dependences move along.
fn axes<'a>(carried: &[(&'a Dependence, Vec<Word>)]) -> Option<Vec<(usize, &'a Loop)>> {
    let (deepest, steps) = carried.iter().rev().max_by_key(|(_, steps)| steps.len())?;
    let moves = |depth: usize| carried.iter().any(|(_, steps)| steps.get(depth).is_some_and(|&step| step != 0));
    let mut depths = Vec::from_iter((0..steps.len()).rev());
    depths.sort_by_key(|&depth| (steps[depth] == 0, !moves(depth)));
    depths.truncate(2);
    depths.sort();
    Some(depths.into_iter().map(|depth| (depth, &deepest.loops[depth])).collect())
}

pub fn draw(nest: &Nest) -> Markup {
    let carried = Vec::from_iter(nest.dependences.iter().filter(|it| it.direction.iter().any(|&it| it != '=')));
    let regular = Vec::from_iter(carried.iter().filter_map(|&it| Some((it, nearest(it)?))));
    let axes = axes(&regular).unwrap_or_default();
    let (mut distances, mut drawn) = (Vec::<Distance>::new(), 0);
    for (dependence, steps) in &regular {
        let along =
            |&(depth, axis): &(usize, &Loop)| steps.get(depth).filter(|_| dependence.loops[depth].head == axis.head);
        let Some(shown) = axes.iter().map(along).collect::<Option<Vec<&Word>>>() else { continue };
        let moves = |steps: &mut dyn Iterator<Item = &Word>| steps.filter(|&&step| step != 0).count();
        let stays_in_plane = moves(&mut shown.iter().copied()) == moves(&mut steps.iter());
        let steps = if let [down, across] = shown[..] { [*down, *across] } else { [0, *shown[0]] };
        let fits = stays_in_plane
            && steps != [0, 0]
            && steps.iter().all(|it| it.unsigned_abs() <= LONGEST[axes.len() - 1] as u64);
        let (kind, label) = (dependence.kind, arrow::label(dependence));
        match distances.iter().position(|it| (it.kind, it.steps) == (kind, steps)) {
            _ if !fits => continue,
            Some(known) if distances[known].labels.len() == 3 || distances[known].labels.contains(&label) => {}
            Some(known) => distances[known].labels.push(label),
            None if distances.len() == MOST_DISTANCES[axes.len() - 1] => continue,
            None => distances.push(Distance { kind, steps, labels: vec![label] }),
        }
        drawn += 1;
    }
    // Flows come first, and so get the straight arrows.
    distances.sort_by_key(|it| (it.kind != Kind::Flow, it.steps));
    let is_any = regular.iter().any(|(it, _)| it.distance.contains(&None));
    html! {
        @if carried.is_empty() { p.note { "No recorded dependence leads from one iteration to another." } }
        @if !distances.is_empty() {
            @if let [(_, down), (_, across)] = axes[..] { (plane(down, across, &distances)) } @else { (line(axes[0].1, &distances)) }
            @if is_any { p.note { "Where any distance will do, the arrows are the shortest." } }
        }
        @if drawn < carried.len() {
            p.note {
                "Not drawn: " (count(carried.len() - drawn, "dependence"))
                " for which there is no room, or no certain and fixed distance."
            }
        }
    }
}

/// The name of an axis, and the label of each iteration on it.
fn scale(axis: &Loop) -> (String, impl Fn(Word) -> i128) {
    let (index, (first, step)) = (shortened(&axis.index, 16), axis.counts.unwrap_or((1, 1)));
    let name = if axis.counts.is_some() || index == "iteration" { index } else { format!("iteration of {index}") };
    (name, move |place| i128::from(first) + i128::from(place) * i128::from(step))
}

/// Points in rows and columns, under the labels of the columns.
struct Lattice {
    rows: Word,
    columns: Word,
    corner: (f64, f64),
    pitch: f64,
}

impl Lattice {
    fn at(&self, row: Word, column: Word) -> (f64, f64) {
        (self.corner.0 + column as f64 * self.pitch, self.corner.1 + row as f64 * self.pitch)
    }

    fn points(&self) -> impl Iterator<Item = (Word, Word)> {
        (0..self.rows).flat_map(|row| (0..self.columns).map(move |column| (row, column)))
    }

    fn dots(&self) -> Markup {
        html! { path fill=(INK) d=(String::from_iter(self.points().map(|(row, column)| dot(self.at(row, column))))) {} }
    }

    fn arrows(&self, &Distance { kind, steps, .. }: &Distance, bulge: f64) -> Markup {
        let ends = self.points().map(|from| [from, (from.0 + steps[0], from.1 + steps[1])]);
        let ends = ends.filter(|[_, to]| (0..self.rows).contains(&to.0) && (0..self.columns).contains(&to.1));
        arrows(kind, ends.map(|ends| ends.map(|(row, column)| self.at(row, column))), bulge)
    }

    fn heading(&self, axis: &Loop) -> Markup {
        let ((name, label), middle) = (scale(axis), (self.corner.0 + self.at(0, self.columns - 1).0) / 2.0);
        html! {
            g text-anchor="middle" {
                text x=(Length(middle)) y="14" font-weight="600" { (name) " →" }
                @for column in 0..self.columns { text x=(self.at(0, column).0) y="34" fill=(GREY) { (label(column)) } }
            }
        }
    }
}

impl Distance {
    fn key(&self, place: (f64, f64)) -> Markup {
        arrow::key(self.kind, true, &format!("{}: {}", self.kind, self.labels.join(", ")), place)
    }

    /// Whether a straight arrow would run through other points.
    fn skips_points(&self) -> bool {
        num_integer::gcd(self.steps[0], self.steps[1]) > 1
    }
}

/// How many iterations of a loop are drawn: a few more than the longest distance along it, if it has so many.
fn extent(axis: &Loop, along: usize, distances: &[Distance], least: Word) -> Word {
    let wanted = distances.iter().map(|it| it.steps[along].abs() + least / 2).fold(least, Word::max);
    axis.trips.map_or(wanted, |trips| trips.clamp(1, wanted))
}

/// One loop: its iterations once for each distance, so that no arrows cross.
fn line(axis: &Loop, distances: &[Distance]) -> Markup {
    let columns = extent(axis, 1, distances, 8);
    let pitch = (WIDTH / columns as f64).min(64.0).floor();
    let lattice = |place: usize| Lattice { rows: 1, columns, corner: (16.0, TOP + 16.0 + LINE * place as f64), pitch };
    let content = html! {
        (lattice(0).heading(axis))
        @for (place, distance) in distances.iter().enumerate() {
            (lattice(place).arrows(distance, if distance.skips_points() { 40.0 } else { 0.0 }))
            (lattice(place).dots())
            (distance.key((12.0, lattice(place).corner.1 + KEY_ROW)))
        }
    };
    svg(LEFT + WIDTH, TOP - 22.0 + LINE * distances.len() as f64 + KEY_ROW, "The iteration space", content)
}

/// Two loops, the outer one downwards.
fn plane(down: &Loop, across: &Loop, distances: &[Distance]) -> Markup {
    let (rows, columns) = (extent(down, 0, distances, 4), extent(across, 1, distances, 6));
    let lattice =
        Lattice { rows, columns, corner: (LEFT + 12.0, TOP + 8.0), pitch: (WIDTH / columns as f64).min(64.0).floor() };
    let bulge = |place: usize| {
        let fellows = distances[..place].iter().filter(|it| it.steps == distances[place].steps).count();
        [0.0, 22.0, -22.0, 40.0][fellows + usize::from(distances[place].skips_points())]
    };
    let ((name, label), bottom) = (scale(down), lattice.at(rows - 1, 0).1 + 32.0);
    let middle = Length((lattice.corner.1 + lattice.at(rows - 1, 0).1) / 2.0);
    let content = html! {
        (lattice.heading(across))
        g text-anchor="middle" {
            @if name.chars().count() <= 2 {
                text x="10" y=(middle) font-weight="600" { (name) tspan x="10" dy="1.2em" { "↓" } }
            } @else {
                text transform={ "translate(12 " (middle) ") rotate(-90)" } font-weight="600" { "← " (name) }
            }
            @for row in 0..rows { text x="36" y=(lattice.at(row, 0).1) dy="0.35em" fill=(GREY) { (label(row)) } }
        }
        @for (place, distance) in distances.iter().enumerate() {
            (lattice.arrows(distance, bulge(place)))
            (distance.key((2.0, bottom + KEY_ROW * place as f64)))
        }
        (lattice.dots())
    };
    svg(LEFT + WIDTH + 10.0, bottom + KEY_ROW * distances.len() as f64, "The iteration space", content)
}

fn dot((x, y): (f64, f64)) -> String {
    format!("M{} {y}a{DOT} {DOT} 0 0 0 {1} 0a{DOT} {DOT} 0 0 0 -{1} 0", x - DOT, 2.0 * DOT)
}

/// Each bends to its left by half of `bulge`, and stops short of the point that it leads to.
fn arrows(kind: Kind, ends: impl Iterator<Item = [(f64, f64); 2]>, bulge: f64) -> Markup {
    let (mut shafts, mut heads) = (String::new(), String::new());
    for [from, to] in ends {
        let (sin, cos) = (to.1 - from.1).atan2(to.0 - from.0).sin_cos();
        let bend = ((from.0 + to.0) / 2.0 + bulge * sin, (from.1 + to.1) / 2.0 - bulge * cos);
        let angle = (to.1 - bend.1).atan2(to.0 - bend.0);
        let tip = (to.0 - (DOT + 2.0) * angle.cos(), to.1 - (DOT + 2.0) * angle.sin());
        _ = write!(
            shafts,
            "M{} {}Q{} {} {} {}",
            from.0,
            from.1,
            Length(bend.0),
            Length(bend.1),
            Length(tip.0),
            Length(tip.1)
        );
        heads += &arrow::head(kind, tip, angle);
    }
    html! { (arrow::shaft(kind, true, &shafts)) (arrow::heads(kind, &heads)) }
}
