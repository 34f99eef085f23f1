//! The page of a sweep: plots along the number of processors and along each other setting, and the table.

use super::colour::GREY;
use super::plot::{self, Axis, Plot, Scale, Style};
use super::{Page, figures, table, thousands};
use crate::diagnostic::count;
use crate::report::sweep::{Findings, OF_PARTS, Table};
use crate::sweep::fit::{self, Fit};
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
    /// Those in which some point has finished.
    series: Vec<&'a Series>,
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
    let by_processors = findings.scaling.as_ref().and_then(|scaling| {
        let places = Vec::from_iter(points.iter().map(|point| point.processors.map_or(f64::NAN, |it| it as f64)));
        Family::new(findings, (Axis::new("Processors", scale(points, &places)), places), &scaling.series)
    });
    by_processors.iter().for_each(|family| page.section("By processors", family.scaling()));
    let others = swept.iter().filter(|&&name| findings.scaling.as_ref().is_none_or(|it| it.driver != name));
    let others = Vec::from_iter(others.map(|&name| (name, series::along(points, name))));
    let mut families =
        Vec::from_iter(others.iter().filter_map(|(name, all)| Family::new(findings, axis(points, name), all)));
    // A few names, such as ON and OFF, show better as the lines of another setting's plots.
    let has_numbers = |family: &Family| !matches!(family.axis.scale, Scale::Names(_));
    if by_processors.is_some() || families.iter().any(has_numbers) {
        families.retain(has_numbers);
    }
    families.iter().for_each(|family| page.section(&format!("By {}", family.axis.label), family.setting()));
    let Table { headings, labels, rows } = findings.cells();
    let all = html! {
        (table(&Vec::from_iter(headings.iter().map(String::as_str)), labels, rows.iter().take(MOST_ROWS)))
        @if rows.len() > MOST_ROWS { p.note { "These are the first " (MOST_ROWS) ". --format csv gives them all." } }
    };
    page.section("The points", all);
    page.finish()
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

/// The places of the points that have finished, in order and each once.
fn taken(points: &[Point], places: &[f64]) -> Vec<f64> {
    let finished = points.iter().zip(places).filter(|(point, place)| point.failure.is_none() && place.is_finite());
    let mut places = Vec::from_iter(finished.map(|(_, &place)| place));
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

/// Logarithmic for places that are spread more by factors than by steps.
fn scale(points: &[Point], places: &[f64]) -> Scale {
    let values = taken(points, places);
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
        return (Axis::new(name, scale(points, &places)), places);
    }
    let mut names = Vec::new();
    for value in points.iter().filter(|point| point.failure.is_none()).filter_map(|point| point.setting(name)) {
        number(&mut names, value);
    }
    let place = |value| names.iter().position(|&it| Some(it) == value).map_or(f64::NAN, |place| place as f64);
    let places = values().map(place).collect();
    (Axis::new(name, Scale::Names(names.into_iter().map(str::to_owned).collect())), places)
}

/// The place of a name in a list, which it joins if it is new.
fn number<'a>(known: &mut Vec<&'a str>, name: &'a str) -> usize {
    let place = known.iter().position(|&it| it == name).unwrap_or(known.len());
    known.extend((place == known.len()).then_some(name));
    place
}

impl<'a> Family<'a> {
    /// Nothing, unless points have finished at two places.
    fn new(findings: &'a Findings<'a>, (axis, places): (Axis, Vec<f64>), series: &'a [Series]) -> Option<Family<'a>> {
        let has_finished = |&member: &usize| findings.points[member].failure.is_none();
        let series = Vec::from_iter(series.iter().filter(|series| series.members.iter().any(has_finished)));
        (taken(findings.points, &places).len() > 1).then_some(Family { findings, axis, places, series })
    }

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

    fn scaling(&self) -> Markup {
        let ideal = || self.guide("ideal", GREY, |processors| processors);
        let y = |title| Axis::new(title, self.axis.scale.clone());
        let mut speedups = self.lines(speedup);
        // A few laws help the eye, and many only get in its way.
        let colours = Vec::from_iter(speedups.iter().filter_map(|line| line.colour));
        for (series, colour) in self.series.iter().zip(colours).filter(|_| self.series.len() <= 3) {
            if let Some(fit) = fit::fits(self.findings.points, series).pop().filter(Fit::is_good) {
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
