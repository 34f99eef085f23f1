//! The page of a sweep: plots along the number of processors and along each other setting, and the table.

use super::colour::GREY;
use super::plot::{self, Axis, Plot, Scale, Style};
use super::{Page, figures, table, thousands};
use crate::diagnostic::count;
use crate::report::sweep::{Findings, OF_PARTS, Table};
use crate::sweep::series::{self, Series};
use crate::sweep::{self, Point};
use maud::{Markup, html};

/// More lines than these cannot be told apart.
const MOST_SERIES: usize = 12;
const MOST_ROWS: usize = 2000;
/// The points that make the curve of a law.
const CURVE: u32 = 48;

/// Series on one horizontal axis.
struct Family<'a> {
    findings: &'a Findings<'a>,
    axis: Axis,
    /// Where each point of the sweep is on it.
    places: Vec<f64>,
    series: &'a [Series],
}

pub fn page(file: &str, findings: &Findings) -> String {
    let points = findings.points;
    let swept = series::free_names(points);
    let fixed =
        Vec::from_iter(sweep::names(points).into_iter().filter(|it| !swept.contains(it) && *it != "processors"));
    let subtitle = match series::label(&points[0], &fixed) {
        fixed if fixed.is_empty() => format!("A sweep of {}", count(points.len(), "point")),
        fixed => format!("A sweep of {}, all with {fixed}", count(points.len(), "point")),
    };
    let mut page = Page::new(file, &subtitle, introduction(findings, &swept));
    if let Some(scaling) = &findings.scaling {
        let places = Vec::from_iter(points.iter().map(|point| point.processors.map_or(f64::NAN, |it| it as f64)));
        let family =
            Family { findings, axis: Axis::new("Processors", scale(&places)), places, series: &scaling.series };
        page.section("By processors", family.scaling());
    }
    for &name in swept.iter().filter(|&&name| findings.scaling.as_ref().is_none_or(|it| it.driver != name)) {
        let (series, (axis, places)) = (series::along(points, name), axis(points, name));
        // A few names, such as ON and OFF, show better as the lines of another setting's plots.
        if swept.len() == 1 || !matches!(axis.scale, Scale::Names(_)) || !has_numbers(findings, &swept) {
            page.section(&format!("By {name}"), Family { findings, axis, places, series: &series }.setting());
        }
    }
    let Table { headings, labels, rows } = findings.cells();
    let all = html! {
        (table(&Vec::from_iter(headings.iter().map(String::as_str)), labels, rows.iter().take(MOST_ROWS)))
        @if rows.len() > MOST_ROWS { p.note { "These are the first " (MOST_ROWS) ". --format csv gives them all." } }
    };
    page.section("The points", all);
    page.finish()
}

fn has_numbers(findings: &Findings, swept: &[&str]) -> bool {
    findings.scaling.is_some()
        || swept.iter().any(|name| !matches!(axis(findings.points, name).0.scale, Scale::Names(_)))
}

fn speedup(point: &Point) -> Option<f64> {
    Some(point.time_alone()? / point.figure("/parallel_time")?).filter(|speedup| speedup.is_finite())
}

fn introduction(findings: &Findings, swept: &[&str]) -> Markup {
    let scored = findings.points.iter().filter_map(|point| Some((speedup(point)?, point)));
    let best = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0));
    let failed = findings.points.iter().filter(|point| point.failure.is_some()).count();
    let mut headlines = Vec::new();
    if let Some((speedup, point)) = best {
        headlines.push(("Best speed-up", format!("{speedup:.2}")));
        headlines.extend((!swept.is_empty()).then(|| ("Where it is reached", series::label(point, swept))));
        headlines.extend(point.figure("/parallel_time").map(|time| ("Parallel time there", thousands(time as u64))));
    }
    headlines.extend((failed > 0).then(|| ("Points failed", failed.to_string())));
    let failures = findings.failures();
    html! {
        (figures(&headlines))
        @if !failures.is_empty() { pre.alarm { (failures.join("\n")) } }
        @for note in findings.notes() { p.note { "Note: " (note) "." } }
    }
}

/// Logarithmic for values that are spread more by factors than by steps.
fn scale(values: &[f64]) -> Scale {
    let mut values = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
    values.sort_by(f64::total_cmp);
    values.dedup();
    match values[..] {
        [low, _, .., high] if low > 0.0 && high >= 8.0 * low => {
            let middle = (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0;
            if middle < 0.4 * (low + high) { Scale::Log } else { Scale::Linear }
        }
        _ => Scale::Linear,
    }
}

/// The axis of a setting, and each point's place on it.
fn axis(points: &[Point], name: &str) -> (Axis, Vec<f64>) {
    let values = || points.iter().map(|point| point.setting(name));
    let parse =
        |value: Option<&str>| value.map_or(Some(f64::NAN), |it| it.parse().ok().filter(|it: &f64| it.is_finite()));
    if let Some(places) = values().map(parse).collect::<Option<Vec<f64>>>() {
        return (Axis::new(name, scale(&places)), places);
    }
    let mut names = Vec::new();
    let places = values().map(|value| value.map_or(f64::NAN, |value| number(&mut names, value) as f64)).collect();
    (Axis::new(name, Scale::Names(names.into_iter().map(str::to_owned).collect())), places)
}

/// The place of a name in a list, which it joins if it is new.
fn number<'a>(known: &mut Vec<&'a str>, name: &'a str) -> usize {
    let place = known.iter().position(|&it| it == name).unwrap_or(known.len());
    known.extend((place == known.len()).then_some(name));
    place
}

impl<'a> Family<'a> {
    /// The first series, in order along the axis. A failed point leaves a gap.
    fn lines(&self, figure: impl Fn(&Point) -> Option<f64>) -> Vec<plot::Series> {
        // Where two settings tell the series apart, the first has the colours and the second the patterns.
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        let line = |series: &'a Series| {
            let point =
                |&member: &usize| (self.places[member], figure(&self.findings.points[member]).unwrap_or(f64::NAN));
            let mut points = Vec::from_iter(series.members.iter().map(point));
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let line = plot::Series::new(&series.name, Style::Points, points);
            let (first, second) = series.name.split_once(", ").unzip();
            let colour = plot::colour(number(&mut firsts, first.unwrap_or(&series.name)));
            plot::Series { pattern: second.map(|second| number(&mut seconds, second)), ..line.coloured(colour) }
        };
        self.series.iter().take(MOST_SERIES).map(line).collect()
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
        let places = || self.places.iter().copied();
        let (low, high) = (places().fold(f64::MAX, f64::min), places().fold(1.0, f64::max));
        let places = (0..=CURVE).map(|step| low * (high / low).powf(f64::from(step) / f64::from(CURVE)));
        plot::Series::new(name, Style::Guide, places.map(|place| (place, curve(place)))).coloured(colour)
    }

    fn scaling(&self) -> Markup {
        let ideal = || self.guide("ideal", GREY, |processors| processors);
        let y = |title| Axis::new(title, self.axis.scale.clone());
        let mut speedups = self.lines(speedup);
        // A few laws help the eye, and many only get in its way.
        let colours = Vec::from_iter(speedups.iter().filter_map(|line| line.colour));
        for (fits, colour) in self.findings.fits.iter().zip(colours).filter(|_| self.series.len() <= 3) {
            if let Some(fit) = fits.last().filter(|fit| fit.is_good()) {
                let name = format!("{:?}, {} serial", fit.law, fit.percent());
                speedups.push(self.guide(&name, colour, |processors| fit.speedup(processors)));
            }
        }
        speedups.push(ideal());
        let efficiencies = self.lines(|point| Some(100.0 * speedup(point)? / point.processors? as f64));
        let mut plots = vec![
            self.plot(y(self.speedup_title()), speedups),
            self.plot(Axis::linear("Efficiency, in %").up_to(100.0), efficiencies),
            self.plot_of("Parallel time", "/parallel_time"),
        ];
        let differs = |point: &Point| {
            speedup(point).zip(point.figure("/speedup")).is_some_and(|(a, b)| (a / b - 1.0).abs() > 0.02)
        };
        if self.findings.points.iter().any(differs) {
            let mut ratios = self.lines(|point| point.figure("/speedup"));
            ratios.push(ideal());
            plots.push(self.plot(y("The simulator's speed-up"), ratios));
        }
        let fitted = self.findings.fitted();
        let rows = fitted
            .iter()
            .take(MOST_ROWS)
            .map(|(name, words)| [if name.is_empty() { "All points" } else { name }, words]);
        html! {
            (self.show(plots))
            @if !fitted.is_empty() { h3 { (self.findings.fit_title()) } (table(&["Series", "Serial fraction"], 2, rows)) }
        }
    }

    fn setting(&self) -> Markup {
        let speedups = self.plot(Axis::linear(self.speedup_title()), self.lines(speedup));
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
        html! {
            @if self.series.len() > MOST_SERIES {
                p.note { "The plots show the first " (MOST_SERIES) " of " (self.series.len()) " series." }
            }
            div.beside { @for plot in plots { div { (plot) } } }
        }
    }
}
