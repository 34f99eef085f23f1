//! The results of a sweep: a table with remarks, CSV and JSON. The page of plots is made from the same findings.

mod data;
mod remarks;

use super::text::{grid, printable};
use crate::sweep::fit::{self, Fit};
use crate::sweep::series::{self, Scaling};
use crate::sweep::{self, PROCESSORS, Point};

/// In characters.
const SHORT_OUTPUT: usize = 40;

pub struct Findings<'a> {
    pub points: &'a [Point],
    pub scaling: Option<Scaling<'a>>,
    /// For each series of the scaling.
    pub fits: Vec<Vec<Fit>>,
    /// For each point that has finished, which of the different outputs is its own, counted from 1.
    outputs: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Count,
    Ratio,
    /// Shown as a percentage.
    Share,
}

/// A figure that a table has a column for.
pub struct Measure {
    pub title: &'static str,
    /// In a point's statistics.
    pub path: &'static str,
    pub unit: Unit,
}

const fn measure(title: &'static str, path: &'static str, unit: Unit) -> Measure {
    Measure { title, path, unit }
}

const ALWAYS: [Measure; 4] = [
    measure("Parallel time", "/parallel_time", Unit::Count),
    measure("Sequential time", "/sequential_time", Unit::Count),
    measure("Speed-up", "/speedup", Unit::Ratio),
    measure("Efficiency", "/efficiency", Unit::Share),
];

const BASELINE: [Measure; 3] = [
    measure("Baseline time", "/baseline_time", Unit::Count),
    measure("Baseline speed-up", "/baseline_speedup", Unit::Ratio),
    measure("Baseline efficiency", "/baseline_efficiency", Unit::Share),
];

/// Those of the parts that a machine may lack.
pub const OF_PARTS: [Measure; 5] = [
    measure("Messages", "/messages", Unit::Count),
    measure("Waiting at ports", "/network/waiting_time", Unit::Count),
    measure("Cache misses", "/memory/misses", Unit::Count),
    measure("Vector Mflop/s", "/vector/mflops", Unit::Ratio),
    measure("Races", "/races", Unit::Count),
];

impl Measure {
    fn cell(&self, point: &Point) -> String {
        match (point.figure(self.path), self.unit) {
            (None, _) => "-".to_owned(),
            (Some(_), Unit::Count) => point.statistics.pointer(self.path).map(ToString::to_string).unwrap_or_default(),
            (Some(ratio), Unit::Ratio) => format!("{ratio:.2}"),
            (Some(share), Unit::Share) => format!("{:.0}%", 100.0 * share),
        }
    }
}

/// The cells of the table, for text and for the page.
pub struct Table {
    pub headings: Vec<String>,
    /// How many of the columns are settings.
    pub labels: usize,
    pub rows: Vec<Vec<String>>,
}

impl<'a> Findings<'a> {
    pub fn new(points: &'a [Point]) -> Findings<'a> {
        let scaling = series::scaling(points);
        let fits = scaling.iter().flat_map(|it| &it.series).map(|series| fit::fits(points, series)).collect();
        Findings { points, scaling, fits, outputs: sweep::output_numbers(points) }
    }

    /// Whether any point has such a figure, other than 0.
    pub fn has(&self, path: &str) -> bool {
        self.points.iter().any(|point| point.figure(path).is_some_and(|figure| figure != 0.0))
    }

    /// Whether the table can quote what each point has printed, which is often its own measurement.
    fn are_outputs_short(&self) -> bool {
        self.points.iter().all(|point| point.failure.is_some() || point.output.as_line(SHORT_OUTPUT).is_some())
    }

    pub fn cells(&self) -> Table {
        let names = series::free_names(self.points);
        let optional = BASELINE.iter().chain(&OF_PARTS).filter(|measure| self.has(measure.path));
        let measures = Vec::from_iter(ALWAYS.iter().chain(optional));
        let (has_outputs, has_failures) =
            (self.outputs.contains(&Some(2)), self.points.iter().any(|it| it.failure.is_some()));
        let quotes = self.are_outputs_short();
        let has_idle = self.points.iter().any(Point::has_idle_processors);
        let row = |(point, output): (&Point, &Option<usize>)| {
            let or_dash = |text: Option<String>| text.unwrap_or("-".to_owned());
            let mut row = Vec::from_iter(names.iter().map(|name| or_dash(point.setting(name).map(printable))));
            row.push(or_dash(point.processors.map(|it| it.to_string()).or(point.setting(PROCESSORS).map(printable))));
            row.extend(has_idle.then(|| or_dash(point.figure("/processors_used").map(|used| used.to_string()))));
            row.extend(measures.iter().map(|measure| measure.cell(point)));
            let quote = point.output.as_line(SHORT_OUTPUT).filter(|_| quotes).map(|line| printable(&line));
            row.extend(has_outputs.then(|| or_dash(output.map(|number| quote.unwrap_or(format!("#{number}"))))));
            row.extend(has_failures.then(|| point.failure.as_ref().map_or("ok", |failure| failure.kind).to_owned()));
            row
        };
        let headings = (names.iter().copied().chain(["Processors"]).chain(has_idle.then_some("Used")))
            .chain(measures.iter().map(|measure| measure.title))
            .chain(has_outputs.then_some("Output"))
            .chain(has_failures.then_some("Status"));
        let rows = self.points.iter().zip(&self.outputs).map(row).collect();
        Table { headings: headings.map(printable).collect(), labels: names.len(), rows }
    }

    /// A heading of several words takes two lines, so that the table fits a terminal.
    pub fn table(&self) -> String {
        let Table { headings, rows, .. } = self.cells();
        let halves = headings.iter().map(|heading| heading.split_once(' ').unwrap_or(("", heading)));
        let (upper, lower) = halves.map(|(upper, lower)| (upper.to_owned(), lower.to_owned())).unzip();
        grid([upper, lower].into_iter().chain(rows), |column| column > 0)
    }
}
