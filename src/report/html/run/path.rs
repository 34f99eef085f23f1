//! What the critical path is made of.

use super::{percent, quote, states};
use crate::machine::timeline::{State, Times};
use crate::report::html::{legend, table, thousands};
use crate::report::record::{Record, name_of};
use maud::{Markup, html};
use std::cmp::Reverse;

const LINES_SHOWN: usize = 8;

/// The path does not wait for a message, but travels with it.
fn name(state: State) -> &'static str {
    match state {
        State::Starting => "messages that start a process",
        State::Receiving => "values on their way",
        State::Joining => "news of a child's end",
        _ => name_of(state),
    }
}

pub fn section(record @ Record { run, timeline, .. }: &Record) -> Markup {
    let (mut lines, whole) = (timeline.critical_path.lines.clone(), run.parallel_time);
    lines.sort_by_key(|(_, times)| Reverse(times.total()));
    let all: Times = lines.iter().map(|(_, times)| times).sum();
    let share = |time: u64| percent(time as f64, whole as f64);
    let part = |(state, time)| (states::colour(state), html! { (name(state)) " " b { (share(time)) } });
    let row = |(span, times): &(_, Times)| {
        let (time, bar) = (times.total(), states::bar(times, lines[0].1.total(), name));
        [quote(record, *span), html! { (thousands(time)) }, html! { (share(time)) }, bar]
    };
    html! {
        p.note {
            "The chain of work, waits and messages that the end of the run has waited for. Its length is the parallel \
             time, " (thousands(all.total())) ", so only a change to one of these parts can make the run shorter."
        }
        div.wide { (states::bar(&all, whole, name)) }
        (legend(all.iter().map(part)))
        (table(&["Line", "Time", "Share", ""], 1, lines.iter().take(LINES_SHOWN).map(row)))
    }
}
