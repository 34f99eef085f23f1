//! The plots of a sweep's series along one axis.

use super::axes::taken;
use crate::report::html::colour::GREY;
use crate::report::html::plot::{self, Axis, Plot, Scale, Style};
use crate::report::sweep::{Findings, OF_PARTS};
use crate::sweep::Point;
use crate::sweep::fit::{self, Fit};
use crate::sweep::series::Series;
use indexmap::IndexSet;
use maud::{Markup, html};

/// More lines than these cannot be told apart.
const MOST_SERIES: usize = 12;
/// The points that make the curve of a law.
const CURVE: u32 = 48;

pub struct Plots<'a> {
    findings: &'a Findings<'a>,
    pub axis: Axis,
    /// Where each point of the sweep is on it.
    places: Vec<f64>,
    /// Those in which some point has finished.
    series: Vec<&'a Series>,
}

impl<'a> Plots<'a> {
    /// Nothing, unless points have finished at two places.
    pub fn new(
        findings: &'a Findings<'a>,
        (axis, places): (Axis, Vec<f64>),
        series: &'a [Series],
    ) -> Option<Plots<'a>> {
        let has_finished = |&member: &usize| findings.points[member].failure.is_none();
        let series = Vec::from_iter(series.iter().filter(|series| series.members.iter().any(has_finished)));
        (taken(findings.points, &places).len() > 1).then_some(Plots { findings, axis, places, series })
    }

    /// The first series, in order along the axis. A failed point leaves a gap.
    fn lines(&self, figure: impl Fn(&Point) -> Option<f64>) -> Vec<plot::Series> {
        // Where two settings tell the series apart, the first has the colours and the second the patterns.
        let (mut firsts, mut seconds) = (IndexSet::new(), IndexSet::new());
        let line = |series: &'a Series| {
            let point =
                |&member: &usize| (self.places[member], figure(&self.findings.points[member]).unwrap_or(f64::NAN));
            let mut points = Vec::from_iter(series.members.iter().map(point));
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let line = plot::Series::new(&series.name, Style::Points, points);
            let (first, second) = series.name.split_once(", ").unzip();
            let colour = plot::colour(firsts.insert_full(first.unwrap_or(&series.name)).0);
            plot::Series { pattern: second.map(|second| seconds.insert_full(second).0), ..line.coloured(colour) }
        };
        self.series.iter().copied().take(MOST_SERIES).map(line).collect()
    }

    fn plot(&self, y: Axis, lines: Vec<plot::Series>) -> Plot {
        Plot::new(self.axis.clone(), y, lines).sized(486.0, 340.0)
    }

    /// On a logarithmic axis, if a linear one would squeeze most of the figures against zero.
    fn plot_of(&self, title: &str, path: &str) -> Plot {
        let lines = self.lines(|point| point.figure(path));
        let values = || lines.iter().flat_map(|line| &line.points).map(|point| point.1);
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        let is_wide = low > 0.0 && high > low * if self.axis.scale == Scale::Log { 8.0 } else { 20.0 };
        self.plot(Axis::new(title, if is_wide { Scale::Log } else { Scale::Linear }), lines)
    }

    fn speedup_title(&self) -> &'static str {
        if self.findings.has("/baseline_time") { "Speed-up over the baseline" } else { "Speed-up" }
    }

    /// A curve from the first place on the axis to the last.
    fn guide(&self, name: &str, colour: &'static str, curve: impl Fn(f64) -> f64) -> plot::Series {
        let taken = taken(self.findings.points, &self.places);
        let (low, high) = (taken[0], taken[taken.len() - 1]);
        let places = (0..=CURVE).map(|step| low * (high / low).powf(f64::from(step) / f64::from(CURVE)));
        plot::Series::new(name, Style::Guide, places.map(|place| (place, curve(place)))).coloured(colour)
    }

    pub fn by_processors(&self) -> Markup {
        let ideal = || self.guide("ideal", GREY, |processors| processors);
        let y = |title| Axis::new(title, self.axis.scale.clone());
        let mut speedups = self.lines(Point::speedup);
        // A few laws help the eye, and many only get in its way.
        let colours = Vec::from_iter(speedups.iter().filter_map(|line| line.colour));
        for (series, colour) in self.series.iter().zip(colours).filter(|_| self.series.len() <= 3) {
            if let Some(fit) = fit::fits(self.findings.points, series).pop().filter(Fit::is_good) {
                let name = format!("{:?}, {} serial", fit.law, fit.percent());
                speedups.push(self.guide(&name, colour, |processors| fit.speedup(processors)));
            }
        }
        speedups.push(ideal());
        let efficiencies = self.lines(|point| Some(100.0 * point.speedup()? / point.processors? as f64));
        let mut plots = vec![
            self.plot(y(self.speedup_title()), speedups),
            self.plot(Axis::linear("Efficiency, in %").up_to(100.0), efficiencies),
            self.plot_of("Parallel time", "/parallel_time"),
        ];
        let differs = |point: &Point| {
            point.speedup().zip(point.figure("/speedup")).is_some_and(|(a, b)| (a / b - 1.0).abs() > 0.02)
        };
        if self.findings.points.iter().any(differs) {
            let mut ratios = self.lines(|point| point.figure("/speedup"));
            ratios.push(ideal());
            plots.push(self.plot(y("The simulator's speed-up"), ratios));
        }
        self.show(plots)
    }

    pub fn by_setting(&self) -> Markup {
        let speedups = self.plot(Axis::linear(self.speedup_title()), self.lines(Point::speedup));
        self.show(vec![self.plot_of("Parallel time", "/parallel_time"), speedups])
    }

    /// These, and then those of the machine's parts that change along the axis.
    fn show(&self, mut plots: Vec<Plot>) -> Markup {
        let changes = |line: &plot::Series| {
            let mut values = line.points.iter().map(|point| point.1).filter(|value| value.is_finite());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let others = OF_PARTS.iter().map(|measure| self.plot_of(measure.title, measure.path));
        plots.extend(others.filter(|plot| plot.series.iter().any(changes)));
        // Where every baseline has failed, there are no speed-ups.
        let has_figures =
            |line: &plot::Series| line.style == Style::Points && line.points.iter().any(|it| it.1.is_finite());
        plots.retain(|plot| plot.series.iter().any(has_figures));
        html! {
            @if self.series.len() > MOST_SERIES {
                p.note { "The plots show the first " (MOST_SERIES) " of " (self.series.len()) " series." }
            }
            div.beside { @for plot in plots { div { (plot) } } }
        }
    }
}
