//! A chart whose parts lie one under another, over one axis of time.

use crate::machine::Time;
use crate::report::html::colour::{GREY, INK, RULE};
use crate::report::html::plot::{Axis, Ruler};
use crate::report::html::{Length, WIDTH, svg};
use maud::{Markup, html};
use std::fmt::Write;

pub const RIGHT: f64 = WIDTH - 24.0;
/// About how wide a character is.
pub const CHARACTER: f64 = 7.2;
/// Heights are rounded to parts of a pixel, which keeps a chart small.
const PARTS: f64 = 2.0;

pub struct Sheet {
    until: Time,
    pub left: f64,
    /// How far down it has been filled.
    pub bottom: f64,
    parts: Vec<Markup>,
}

/// What stands beside a meaning in the legend.
pub enum Key {
    Area(&'static str),
    Line(f64),
}

/// Levels over time, which are drawn on top of one another.
pub struct Layers<'a, const N: usize> {
    pub step: Time,
    pub columns: &'a [[f64; N]],
    pub colours: [&'static str; N],
    /// The sum that fills the height.
    pub full: f64,
}

impl Sheet {
    /// Leaves room on the left for labels of so many characters.
    pub fn new(until: Time, label: usize) -> Sheet {
        Sheet { until, left: (16.0 + CHARACTER * label as f64).max(64.0), bottom: 4.0, parts: Vec::new() }
    }

    pub fn x(&self, time: Time) -> f64 {
        self.left + (RIGHT - self.left) * time as f64 / self.until as f64
    }

    pub fn draw(&mut self, part: Markup) {
        self.parts.push(part);
    }

    pub fn legend(&mut self, entries: impl IntoIterator<Item = (Key, &'static str)>) {
        let mut x = self.left;
        for (key, meaning) in entries {
            let width = 34.0 + 0.95 * CHARACTER * meaning.len() as f64;
            if x + width > WIDTH {
                (x, self.bottom) = (self.left, self.bottom + 20.0);
            }
            let y = self.bottom;
            self.draw(html! {
                @match key {
                    Key::Area(colour) => { rect x=(Length(x)) y=(y) width="14" height="14" rx="2" fill=(colour) {} }
                    Key::Line(width) => {
                        path d={ "M" (Length(x)) " " (y + 7.0) "h14" } stroke=(INK) stroke-width=(width) {}
                    }
                }
                text x=(Length(x + 19.0)) y=(y + 12.0) { (meaning) }
            });
            x += width;
        }
        self.bottom += 26.0;
    }

    /// To the left of what is drawn at that height.
    pub fn label(&mut self, y: f64, text: &str) {
        self.draw(html! { text x=(Length(self.left - 8.0)) y=(Length(y + 4.5)) text-anchor="end" { (text) } });
    }

    /// Up the left edge, beside what has been drawn since `top`.
    pub fn title(&mut self, top: f64, text: &str) {
        let middle = Length((top + self.bottom) / 2.0);
        self.draw(html! {
            text transform={ "translate(13 " (middle) ")rotate(-90)" } text-anchor="middle" fill=(GREY) { (text) }
        });
    }

    /// Adds a band of that height, whose `tip` shows under the pointer.
    pub fn band<const N: usize>(&mut self, height: f64, layers: Layers<N>, background: &str, tip: &str) {
        let Layers { step, columns, colours, full } = layers;
        let (top, end) = (self.bottom, self.until as f64 / step as f64);
        let (mut sums, mut floors) = (vec![0.0; columns.len()], vec![0; columns.len()]);
        let outlines = Vec::from_iter((0..N).map(|layer| {
            sums.iter_mut().zip(columns).for_each(|(sum, column)| *sum += column[layer]);
            let ceilings =
                Vec::from_iter(sums.iter().map(|sum| ((sum / full).min(1.0) * height * PARTS).round() as u32));
            let outline = outline(&floors, &ceilings, end);
            floors = ceilings;
            outline
        }));
        self.bottom += height;
        let (width, scale) = (RIGHT - self.left, (RIGHT - self.left) / end);
        let transform =
            format!("matrix({scale:.5} 0 0 {} {} {})", -1.0 / PARTS, Length(self.left), Length(self.bottom));
        self.draw(html! {
            g {
                @if !tip.is_empty() { title { (tip) } }
                rect x=(Length(self.left)) y=(Length(top)) width=(Length(width)) height=(Length(height))
                    fill=(background) {}
                g transform=(transform) {
                    @for (outline, colour) in outlines.iter().zip(colours).filter(|it| !it.0.is_empty()) {
                        path d=(outline) fill=(colour) {}
                    }
                }
            }
        });
    }

    /// Adds a band with a scale, which reaches at least to `layers.full`.
    pub fn graph<const N: usize>(&mut self, height: f64, layers: Layers<N>, title: &str) {
        let (axis, top) = (Axis::linear(""), self.bottom + 20.0);
        let ruler = Ruler::upright(&axis, [layers.full].into_iter(), top + height, top);
        let reached = ruler.pixel(layers.full).map_or(height, |pixel| top + height - pixel);
        for tick in &ruler.ticks {
            self.label(tick.pixel, &tick.label);
            self.draw(html! { path d={ "M" (Length(self.left - 4.0)) " " (tick.pixel) "H" (RIGHT) } stroke=(RULE) {} });
        }
        self.bottom = top;
        self.band(height, Layers { full: layers.full * height / reached, ..layers }, "none", "");
        self.title(top, title);
    }

    pub fn finish(self, description: &str) -> Markup {
        let (axis, y) = (Axis::linear(""), self.bottom + 3.0);
        let ruler = Ruler::level(&axis, [self.until as f64].into_iter(), self.left, RIGHT);
        let content = html! {
            rect width="100%" height="100%" fill="#fff" {}
            @for part in &self.parts { (part) }
            path d={ "M" (Length(self.left)) " " (Length(y)) "H" (RIGHT)
                @for tick in &ruler.ticks { "M" (tick.pixel) " " (Length(y)) "v5" } } stroke=(GREY) {}
            g text-anchor="middle" {
                @for tick in &ruler.ticks { text x=(tick.pixel) y=(Length(y + 19.0)) { (tick.label) } }
                text x=(Length((self.left + RIGHT) / 2.0)) y=(Length(y + 37.0)) fill=(GREY) { "Time" }
            }
        };
        svg(WIDTH, y + 44.0, description, content)
    }
}

/// The edge of what lies between two rows of steps, in columns. The last column stops at `end`.
fn outline(floors: &[u32], ceilings: &[u32], end: f64) -> String {
    let (mut path, mut next) = (String::new(), 0);
    let x = |column: usize| (100.0 * end.min(column as f64)).round() / 100.0;
    while let Some(first) = (next..floors.len()).find(|&it| floors[it] < ceilings[it]) {
        next = (first..floors.len()).find(|&it| floors[it] == ceilings[it]).unwrap_or(floors.len());
        _ = write!(path, "M{first} {}V{}", floors[first], ceilings[first]);
        for column in (first + 1..next).filter(|&it| ceilings[it] != ceilings[it - 1]) {
            _ = write!(path, "H{column}V{}", ceilings[column]);
        }
        _ = write!(path, "H{}V{}", x(next), floors[next - 1]);
        for column in (first + 1..next).rev().filter(|&it| floors[it] != floors[it - 1]) {
            _ = write!(path, "H{column}V{}", floors[column - 1]);
        }
        path.push('z');
    }
    path
}

/// The highest sum in any column.
pub fn peak<const N: usize>(columns: &[[f64; N]]) -> f64 {
    columns.iter().map(|column| column.iter().sum()).fold(0.0, f64::max)
}
