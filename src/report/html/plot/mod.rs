//! A plot of lines, with its axes and its legend.

mod axis;

pub use axis::{Axis, Ruler, Scale};

use super::colour::{GREY, RULE, SERIES};
use super::svg;
use maud::{Markup, Render, html};
use std::fmt::Write;

const FONT: f64 = 14.0;
const LEGEND_ROW: f64 = 22.0;
/// The sample of a line in the legend, long enough to show its dashes on both sides of its marker.
const SAMPLE_LINE: f64 = 44.0;
/// The same with the space after it.
const SAMPLE: f64 = SAMPLE_LINE + 8.0;
/// The outlines of markers, from their centres.
const MARKERS: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.6-3.6h7.2v7.2h-7.2z",
    "m0-5l4.8 8.6h-9.6z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l4.8-8.6h-9.6z",
];
const DASHES: [Option<&str>; 4] = [None, Some("5 3"), Some("2 3"), Some("9 3 2 3")];
/// Markers would hide a line of more points than this.
const MOST_MARKERS: usize = 40;

pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// In pixels, without the legend.
    pub size: (f64, f64),
}

pub struct Series {
    /// One without a name, or with nothing to show, is left out of the legend.
    pub name: String,
    /// From left to right. One that is not finite, or has no logarithm on such an axis, leaves a gap.
    pub points: Vec<(f64, f64)>,
    pub style: Style,
    /// By default it follows from the series' place in the plot.
    pub colour: Option<&'static str>,
    /// Which marker and which dashes its points have. By default each series has its own marker, and no dashes.
    pub pattern: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Measurements, joined by straight lines.
    Points,
    /// A dashed line to compare with. The axes make no room for it.
    Guide,
}

impl Series {
    pub fn new(name: impl Into<String>, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        Series { name: name.into(), points: points.into_iter().collect(), style, colour: None, pattern: None }
    }

    pub fn coloured(self, colour: &'static str) -> Series {
        Series { colour: Some(colour), ..self }
    }

    fn colour(&self, place: usize) -> &'static str {
        self.colour.unwrap_or(colour(place))
    }

    fn dashes(&self) -> Option<&'static str> {
        if self.style == Style::Guide { Some("6 5") } else { DASHES[self.pattern? % DASHES.len()] }
    }

    fn stroke_width(&self) -> f64 {
        if self.style == Style::Points { 2.25 } else { 1.5 }
    }

    /// Whether any of it is inside the plot. A guide has no markers, so it needs two points there.
    fn shows(&self, x: &Ruler, y: &Ruler) -> bool {
        let inside = self.points.iter().filter(|point| x.holds(point.0) && y.holds(point.1));
        inside.count() > usize::from(self.style == Style::Guide)
    }

    fn path(&self, x: &Ruler, y: &Ruler) -> String {
        let pixels = Vec::from_iter(self.points.iter().map(|point| x.pixel(point.0).zip(y.pixel(point.1))));
        let mut path = String::new();
        for stretch in pixels.split(Option::is_none) {
            for (number, (across, down)) in stretch.iter().flatten().enumerate() {
                _ = write!(path, "{}{across} {down}", if number == 0 { 'M' } else { 'L' });
            }
        }
        path
    }

    fn stroke(&self, place: usize, path: &str) -> Markup {
        html! {
            path d=(path) fill="none" stroke=(self.colour(place)) stroke-width=(self.stroke_width())
                stroke-dasharray=[self.dashes()] stroke-linejoin="round" {}
        }
    }

    fn marker(&self, place: usize, (across, down): (f64, f64), hint: Option<String>) -> Markup {
        html! {
            path d={ "M" (across) " " (down) (MARKERS[self.pattern.unwrap_or(place) % MARKERS.len()]) } fill=(self.colour(place)) {
                @if let Some(hint) = hint { title { (hint) } }
            }
        }
    }
}

/// That of the series in a place. The last of the set is too pale for a line.
pub fn colour(place: usize) -> &'static str {
    SERIES[place % (SERIES.len() - 1)]
}

/// About how wide a text is.
fn width_of(text: &str) -> f64 {
    (text.chars().map(|it| if it.is_uppercase() { 0.7 } else { 0.57 }).sum::<f64>() * FONT).ceil()
}

impl Plot {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Plot {
        Plot { x, y, series, size: (640.0, 400.0) }
    }

    pub fn sized(self, width: f64, height: f64) -> Plot {
        Plot { size: (width, height), ..self }
    }

    /// The named series with their places, and where each stands under the plot: in one row, or else in columns.
    fn legend(&self, x: &Ruler, y: &Ruler) -> Vec<(usize, f64, f64)> {
        let (left, is_listed) = (x.start(), |it: &Series| !it.name.is_empty() && it.shows(x, y));
        let named = Vec::from_iter((0..self.series.len()).filter(|&place| is_listed(&self.series[place])));
        let widths = Vec::from_iter(named.iter().map(|&place| SAMPLE + width_of(&self.series[place].name) + FONT));
        let (all, widest) = (widths.iter().sum::<f64>(), widths.iter().copied().fold(1.0, f64::max));
        let columns = ((self.size.0 / widest) as usize).max(1);
        let (rows, mut across) = (named.len().div_ceil(columns), left.min(self.size.0 - all));
        let first_row = self.size.1 + LEGEND_ROW / 2.0;
        let place = |(number, &place): (usize, &usize)| match all <= self.size.0 {
            true => {
                let next = across + widths[number];
                (place, std::mem::replace(&mut across, next), first_row)
            }
            false => {
                let margin = (self.size.0 - widest * named.len().div_ceil(rows) as f64).clamp(0.0, left);
                (place, margin + widest * (number / rows) as f64, first_row + LEGEND_ROW * (number % rows) as f64)
            }
        };
        named.iter().enumerate().map(place).collect()
    }

    fn markers(&self, x: &Ruler, y: &Ruler) -> Markup {
        html! {
            @for (place, series) in self.series.iter().enumerate() {
                @if series.style == Style::Points && series.points.len() <= MOST_MARKERS {
                    @for &(at, value) in &series.points {
                        @if let Some(pixel) = x.pixel(at).zip(y.pixel(value)) {
                            @let hint = format!("{}\n{}\n{}", series.name, self.x.reading(at), self.y.reading(value));
                            (series.marker(place, pixel, Some(hint.trim().to_owned())))
                        }
                    }
                }
            }
        }
    }
}

impl Render for Plot {
    fn render(&self) -> Markup {
        let points = self.series.iter().filter(|it| it.style != Style::Guide).flat_map(|it| &it.points);
        let measured = || points.clone().filter(|point| point.0.is_finite() && point.1.is_finite());
        let (width, top, bottom) = (self.size.0, FONT, self.size.1 - 3.5 * FONT);
        let y = Ruler::upright(&self.y, measured().map(|point| point.1), bottom, top);
        let left = 2.5 * FONT + y.ticks.iter().map(|tick| width_of(&tick.label)).fold(2.0 * FONT, f64::max);
        let right = width - 2.0 * FONT;
        let x = Ruler::level(&self.x, measured().map(|point| point.0), left, right);
        let legend = self.legend(&x, &y);
        let height = legend.iter().map(|&(_, _, down)| down + LEGEND_ROW * 0.75).fold(self.size.1, f64::max);
        let grid = x.ticks.iter().map(|tick| format!("M{} {top}V{bottom}", tick.pixel));
        let grid: String = grid.chain(y.ticks.iter().map(|tick| format!("M{left} {}H{right}", tick.pixel))).collect();
        // A little more than the frame, so that a line along its edge keeps its width.
        let window = [left - 2.0, top - 2.0, right - left + 4.0, bottom - top + 4.0];
        let content = html! {
            g font-size=(FONT) {
                path d=(grid) stroke=(RULE) stroke-width="0.6" {}
                path d={ "M" (left) " " (top) "V" (bottom) "H" (right) } fill="none" stroke=(GREY) {}
                g text-anchor="middle" {
                    @for tick in &x.ticks { text x=(tick.pixel) y=(bottom + 1.4 * FONT) { (tick.label) } }
                    text x=((left + right) / 2.0) y=(bottom + 3.0 * FONT) font-weight="600" { (self.x.label) }
                    text transform={ "translate(" (FONT) " " ((top + bottom) / 2.0) ") rotate(-90)" } font-weight="600" {
                        (self.y.label)
                    }
                }
                g text-anchor="end" {
                    @for tick in &y.ticks { text x=(left - FONT / 2.0) y=(tick.pixel) dy="0.35em" { (tick.label) } }
                }
                svg x=(window[0]) y=(window[1]) width=(window[2]) height=(window[3])
                    viewBox=(window.map(|it| it.to_string()).join(" ")) {
                    @for (place, series) in self.series.iter().enumerate() { (series.stroke(place, &series.path(&x, &y))) }
                }
                (self.markers(&x, &y))
                @for (place, across, down) in legend {
                    @let series = &self.series[place];
                    (series.stroke(place, &format!("M{across} {down}h{SAMPLE_LINE}")))
                    @if series.style == Style::Points { (series.marker(place, (across + SAMPLE_LINE / 2.0, down), None)) }
                    text x=(across + SAMPLE) y=(down) dy="0.35em" { (series.name) }
                }
            }
        };
        svg(width, height, &format!("{} against {}", self.y.label, self.x.label), content)
    }
}
