//! The page of a run.

mod channels;
mod curve;
mod family;
mod lanes;
mod layout;
mod network;
mod path;
mod sheet;
mod source;
mod states;
mod utilisation;

use super::listing::shorten;
use super::{Page, figures, thousands};
use crate::diagnostic::Diagnostic;
use crate::isa::MAIN;
use crate::report::record::Record;
use crate::report::{diagnostics, statistics};
use crate::source::Span;
use maud::{Markup, html};

/// The start of what the program has written.
#[derive(Default)]
pub struct Excerpt {
    pub bytes: Vec<u8>,
    pub is_cut: bool,
}

/// `error` says why the run, or its baseline, did not finish.
pub fn page(record: &Record, error: Option<&Diagnostic>, output: &Excerpt) -> String {
    let Record { sources, machine, run, .. } = *record;
    let introduction = html! {
        (headlines(record))
        @if let Some(error) = error { pre.alarm { (diagnostics::text(error, sources, false)) } }
    };
    let name = &sources.of(record.executable.codes[MAIN].span).name;
    let others = machine.changed_directives().into_iter().filter(|it| !it.starts_with("ARCHITECTURE"));
    let subtitle = Vec::from_iter([machine.topology.to_string()].into_iter().chain(others)).join("; ");
    let mut page = Page::new(name, &subtitle, introduction);
    if run.parallel_time > 0 {
        page.section("Timeline", lanes::section(record));
        page.section("Utilisation", utilisation::section(record));
        page.section("Critical path", path::section(record));
        let optional = [
            ("Network", network::section(record)),
            ("Channels", channels::section(record)),
            ("Process tree", family::section(record)),
        ];
        for (heading, body) in optional {
            if let Some(body) = body {
                page.section(heading, body);
            }
        }
    }
    page.section("Source", source::section(record, error));
    page.section("Statistics", html! { pre { (statistics::text_of_model(run, sources)) } });
    if !output.bytes.is_empty() {
        let text = String::from_utf8_lossy(&output.bytes);
        page.section("Output", html! { pre.output { "\n" (text) } @if output.is_cut { p.note { "There is more." } } });
    }
    page.finish()
}

fn headlines(Record { run, timeline, .. }: &Record) -> Markup {
    let busy = timeline.of_all_processors().busy();
    let mut all = vec![
        ("Sequential time", thousands(run.sequential_time)),
        ("Parallel time", thousands(run.parallel_time)),
        ("Speed-up", format!("{:.2}", statistics::speedup(run.sequential_time, run.parallel_time))),
        ("Processors used", thousands(run.processors_used)),
        ("Utilisation", percent(busy as f64 / run.processors_used as f64, run.parallel_time as f64)),
        ("Processes", thousands(run.processes)),
    ];
    all.extend((run.messages > 0).then(|| ("Messages", thousands(run.messages))));
    let over_baseline = run.baseline.map(|baseline| statistics::speedup(baseline.time, run.parallel_time));
    all.extend(over_baseline.map(|speedup| ("Baseline speed-up", format!("{speedup:.2}"))));
    figures(&all)
}

fn percent(part: f64, whole: f64) -> String {
    match 100.0 * part / whole.max(1.0) {
        0.0 => "0%".to_owned(),
        ..0.05 => "<0.1%".to_owned(),
        share @ (..9.95 | 99.5..99.95) => format!("{share:.1}%"),
        share => format!("{share:.0}%"),
    }
}

/// A line's number, which leads to the listing, and its text.
fn quote(Record { sources, .. }: &Record, span: Span) -> Markup {
    let (source, line) = (sources.of(span), sources.line(span));
    html! {
        a href={ "#" (source::anchor(source)) (line) } { @if source.start > 0 { (source.name) ":" } (line) }
        " " code { (shorten(source.line(line).trim())) }
    }
}
