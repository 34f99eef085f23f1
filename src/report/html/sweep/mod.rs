//! The page of a sweep: plots along the number of processors and along each other setting, and the table.

mod axes;
mod plots;

use super::plot::Scale;
use super::{Page, figures, table, thousands};
use crate::diagnostic::count;
use crate::report::sweep::{Findings, Table};
use crate::sweep::series;
use crate::sweep::{self, PROCESSORS};
use maud::{Markup, html};
use plots::Plots;

const MOST_ROWS: usize = 2000;

pub fn page(file: &str, findings: &Findings) -> String {
    let points = findings.points;
    let swept = series::free_names(points);
    let fixed = Vec::from_iter(sweep::names(points).into_iter().filter(|it| !swept.contains(it) && *it != PROCESSORS));
    let subtitle = match series::label(&points[0], &fixed) {
        fixed if fixed.is_empty() => format!("A sweep of {}", count(points.len(), "point")),
        fixed => format!("A sweep of {}, all with {fixed}", count(points.len(), "point")),
    };
    let mut page = Page::new(file, &subtitle, introduction(findings, &swept));
    let scaling = findings.scaling.as_ref();
    let by_processors = scaling.and_then(|it| Plots::new(findings, axes::of_processors(points), &it.series));
    if let Some(plots) = &by_processors {
        page.section("By processors", html! { (plots.by_processors()) (fractions(findings)) });
    }
    let others = swept.iter().filter(|&&name| scaling.is_none_or(|it| it.driver != name));
    let others = Vec::from_iter(others.map(|&name| (name, series::along(points, name))));
    let mut by_settings = Vec::from_iter(
        others.iter().filter_map(|(name, all)| Plots::new(findings, axes::of_setting(points, name), all)),
    );
    // A few names, such as ON and OFF, show better as the lines of another setting's plots.
    let has_numbers = |plots: &Plots| !matches!(plots.axis.scale, Scale::Names(_));
    if by_processors.is_some() || by_settings.iter().any(has_numbers) {
        by_settings.retain(has_numbers);
    }
    by_settings.iter().for_each(|plots| page.section(&format!("By {}", plots.axis.label), plots.by_setting()));
    let Table { headings, labels, rows } = findings.cells();
    let all = html! {
        (table(&Vec::from_iter(headings.iter().map(String::as_str)), labels, rows.iter().take(MOST_ROWS)))
        @if rows.len() > MOST_ROWS { p.note { "These are the first " (MOST_ROWS) ". --format csv gives them all." } }
    };
    page.section("The points", all);
    page.finish()
}

fn introduction(findings: &Findings, swept: &[&str]) -> Markup {
    let scored = findings.points.iter().filter_map(|point| Some((point.speedup()?, point)));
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

fn fractions(findings: &Findings) -> Markup {
    let fitted = findings.fitted();
    let rows =
        fitted.iter().take(MOST_ROWS).map(|(name, words)| [if name.is_empty() { "All points" } else { name }, words]);
    html! {
        @if !fitted.is_empty() { h3 { (findings.fit_title()) } (table(&["Series", "Serial fraction"], 2, rows)) }
    }
}
