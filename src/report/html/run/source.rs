//! The source, with its time, its misses and its races by line.

use crate::diagnostic::{Diagnostic, Remark};
use crate::isa::MAIN;
use crate::limits;
use crate::machine::timeline::{State, Times};
use crate::report::html::colour;
use crate::report::html::listing::{Column, Listing, shorten};
use crate::report::races;
use crate::report::record::Record;
use crate::source::{Origin, Source, Span};
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The program, and those of its units that have the most to show.
const TEXTS_SHOWN: usize = 6;

/// What the ids of a text's lines begin with.
pub fn anchor(source: &Source) -> String {
    if source.start == 0 { "line-".to_owned() } else { format!("unit-{}-line-", source.start) }
}

struct Figures {
    heading: &'static str,
    colour: &'static str,
    by_place: Vec<(Span, u64)>,
}

fn is_wait(state: State) -> bool {
    matches!(state, State::Receiving | State::Spinning | State::Stalled)
}

fn figures(Record { run, timeline, .. }: &Record) -> [Figures; 6] {
    let of = |lines: &[(Span, Times)], counts: fn(State) -> bool| {
        Vec::from_iter(lines.iter().map(|(span, times)| (*span, times.sum_of(counts))))
    };
    let places = run.memory.iter().flat_map(|memory| &memory.places);
    let races = run.races.iter().flat_map(|races| &races.found);
    let has_company = run.processes > 1;
    [
        ("Work", colour::BLUE, of(&timeline.lines, State::is_work)),
        ("Waiting", colour::PURPLE, of(&timeline.lines, is_wait)),
        ("Other", colour::GREY, of(&timeline.lines, |state| !state.is_work() && !is_wait(state))),
        (
            "Critical path",
            colour::ORANGE,
            if has_company { of(&timeline.critical_path.lines, |_| true) } else { vec![] },
        ),
        ("Misses", colour::SKY, places.map(|(span, counts)| (*span, counts.misses_at(0))).collect()),
        ("Races", colour::VERMILION, races.flat_map(|race| [(race.earlier.span, 1), (race.later.span, 1)]).collect()),
    ]
    .map(|(heading, colour, by_place)| Figures { heading, colour, by_place })
}

/// The words that a diagnostic has for each place.
fn remarks(diagnostic: &Diagnostic) -> Vec<(Span, Markup)> {
    let label = |remark: &Remark| match remark {
        Remark::Label(span, words) => Some((*span, words.clone())),
        _ => None,
    };
    let mut labels = Vec::from_iter(diagnostic.remarks.iter().filter_map(label));
    if labels.iter().all(|label| label.0 != diagnostic.span) {
        labels.push((diagnostic.span, String::new()));
    }
    let show =
        |words: &str| html! { b { (shorten(&diagnostic.message)) } @if !words.is_empty() { ": " (shorten(words)) } };
    labels.iter().map(|(span, words)| (*span, show(words))).collect()
}

pub fn section(record @ Record { executable, sources, run, .. }: &Record, error: Option<&Diagnostic>) -> Markup {
    let (figures, wording) = (figures(record), races::Wording { executable, sources });
    let races = run.races.iter().flat_map(|races| &races.found).take(limits::DIAGNOSTICS);
    let diagnostics = Vec::from_iter(error.cloned().into_iter().chain(races.map(|race| wording.warning(race))));
    let remarks = Vec::from_iter(diagnostics.iter().flat_map(remarks));

    let mut weights = BTreeMap::from([(sources.of(executable.codes[MAIN].span).start, u64::MAX)]);
    for &(span, value) in figures.iter().flat_map(|it| &it.by_place).filter(|it| it.1 > 0) {
        let weight = weights.entry(sources.of(span).start).or_default();
        *weight = value.saturating_add(*weight);
    }
    let mut starts = Vec::from_iter(weights.keys().copied());
    starts.sort_by_key(|start| Reverse(weights[start]));

    let listing = |source: &Source| {
        let (mut listing, line) =
            (Listing::of(source), |span| (sources.of(span).start == source.start).then(|| sources.line(span)));
        for &Figures { heading, colour, ref by_place } in &figures {
            let mut by_line = BTreeMap::new();
            for (line, value) in by_place.iter().filter_map(|&(span, value)| Some((line(span)?, value))) {
                by_line.entry(line).and_modify(|sum| *sum = value.saturating_add(*sum)).or_insert(value);
            }
            listing.columns.push(Column { heading, colour, by_line });
        }
        for (line, remark) in remarks.iter().filter_map(|(span, remark)| Some((line(*span)?, remark))) {
            listing.remarks.entry(line).or_default().push(remark.clone());
        }
        listing.render(Some(&anchor(source)))
    };
    html! {
        p.note {
            "The time of all processes together. Work adds up to the sequential time. Waiting is for a value, a \
             lock or shared memory. Other is the rest: creating, sleeping, and waiting for children or for a turn."
        }
        @for source in starts.iter().take(TEXTS_SHOWN).map(|&start| sources.of(Span::new(start, start))) {
            @if let Origin::Library(_) = source.origin {
                details { summary { (source.name) } (listing(source)) }
            } @else {
                @if starts.len() > 1 { h3 { (source.name) } }
                (listing(source))
            }
        }
    }
}
