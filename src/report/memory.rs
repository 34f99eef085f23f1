//! The figures of the caches.

use crate::diagnostic::count;
use crate::machine::Time;
use crate::machine::coherence::Miss;
use crate::machine::coherence::protocol::{Protocol, Signals};
use crate::machine::coherence::tally::Counts;
use crate::machine::memory::Figures;
use crate::source::{Sources, Span};
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The text shows so many lines, variables and blocks.
const MOST_ROWS: usize = 8;

/// What the misses of a level are called.
fn title(figures: &Figures, level: usize) -> &'static str {
    let caches = figures.levels.len() - usize::from(figures.protocol == Protocol::Pages);
    match level {
        _ if level == caches => "Page faults",
        _ if caches == 1 => "Misses",
        _ => ["L1 misses", "L2 misses", "L3 misses"][level],
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part.min(whole) as f64 / whole.max(1) as f64)
}

/// The rows that go with the other statistics of a run which took `time`.
pub fn rows(figures: &Figures, time: Time) -> Vec<(&'static str, String)> {
    let (total, accesses) = (&figures.total, figures.reads + figures.writes);
    let (reads, writes) = (count(figures.reads as usize, "read"), count(figures.writes as usize, "write"));
    let mut rows = vec![("Accesses", format!("{accesses}: {reads}, {writes}"))];
    let mut arriving = accesses;
    for level in 0..figures.levels.len() {
        let kinds = total.misses[level].iter().zip(Miss::NAMES).filter(|(count, _)| **count > 0);
        let kinds: Vec<String> = kinds.map(|(count, name)| format!("{count} {name}")).collect();
        let misses = total.misses_at(level);
        let share = percent(misses, std::mem::replace(&mut arriving, misses));
        let text = if misses == 0 { "0".to_owned() } else { format!("{misses} ({share}): {}", kinds.join(", ")) };
        rows.push((title(figures, level), text));
    }
    let signals = Signals::NAMED.iter().zip(total.signals).map(|((_, name), count)| format!("{count} {name}"));
    rows.push(("Signals", format!("{} ({})", signals.collect::<Vec<_>>().join(", "), figures.protocol)));
    if figures.false_broadcasts > 0 {
        rows.push(("False broadcasts", figures.false_broadcasts.to_string()));
    }
    if figures.bus_wait > 0 {
        rows.push((
            "Bus",
            format!("busy for {}, and waited for {}", percent(figures.bus_time, time), figures.bus_wait),
        ));
    }
    rows.push(("Words read", total.words_read.to_string()));
    rows.push(("Words written", format!("{}, and {} left dirty", total.words_written, figures.words_left_dirty)));
    rows
}

/// Those with the most misses first.
fn ranked<T>(rows: impl IntoIterator<Item = (T, Counts)>) -> Vec<(T, Counts)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, counts)| Reverse((counts.misses_at(0), counts.all_signals())));
    rows
}

/// Each line has a place in it.
fn by_line(figures: &Figures, sources: &Sources) -> Vec<(Span, Counts)> {
    let mut lines = BTreeMap::new();
    for &(span, counts) in &figures.places {
        lines.entry((sources.of(span).start, sources.line(span))).or_insert((span, Counts::default())).1 += counts;
    }
    ranked(lines.into_values())
}

/// The tables by line and by variable, and the blocks that are falsely shared.
pub fn tables(figures: &Figures, sources: &Sources) -> String {
    let line = |span: Span| match sources.of(span) {
        source if source.start == 0 => sources.line(span).to_string(),
        source => format!("{}:{}", source.name, sources.line(span)),
    };
    let names = || figures.variables.iter().filter_map(|(variable, _)| variable.as_ref());
    let name = |variable: &Option<(String, Span)>| match variable {
        Some((name, span)) if names().filter(|other| other.0 == *name).count() > 1 => {
            format!("{name} (line {})", line(*span))
        }
        Some((name, _)) => name.clone(),
        None => "(arguments and temporaries)".to_owned(),
    };
    let variables = ranked(figures.variables.iter().map(|(variable, counts)| (variable, *counts)));
    let mut text = table(figures, "Line", &by_line(figures, sources), |&span| line(span));
    text += &table(figures, "Variable", &variables, |variable| name(variable));
    if !figures.falsely_shared.is_empty() {
        let what = if figures.false_broadcasts > 0 { "broadcasts" } else { "misses" };
        text += "\nFalse sharing:\n";
        for block in figures.falsely_shared.iter().take(MOST_ROWS) {
            text += &format!("  {} {what} in the block of {}\n", block.count, block.words.join(", "));
        }
        text += "To part variables or fields, put {$ALIGN} before each.\n";
        text += "To part the elements of an array, leave gaps, or make each a RECORD with such a field.\n";
    }
    text
}

/// Columns that would hold nothing but zeros are left out.
fn table<T>(figures: &Figures, heading: &str, rows: &[(T, Counts)], name: impl Fn(&T) -> String) -> String {
    let columns = |counts: &Counts| {
        let kinds = ["Cold", "Capacity", "Conflict", "True", "False"].into_iter().zip(counts.misses[0]);
        let further = (1..figures.levels.len()).map(|level| (title(figures, level), counts.misses_at(level)));
        let signals = Signals::NAMED.into_iter().map(|(_, name)| name).zip(counts.signals);
        let words = [("Read", counts.words_read), ("Written", counts.words_written)];
        let all = [(title(figures, 0), counts.misses_at(0))].into_iter().chain(kinds).chain(further).chain(signals);
        all.chain(words).collect::<Vec<_>>()
    };
    let totals = columns(&figures.total);
    let row = |first: String, cells: Vec<String>| {
        let used = cells.into_iter().zip(&totals).filter(|(_, total)| total.1 > 0).map(|(cell, _)| cell);
        [first].into_iter().chain(used).collect::<Vec<_>>()
    };
    let numbers = |counts: &Counts| columns(counts).iter().map(|(_, count)| count.to_string()).collect();
    let (shown, rest) = rows.split_at(rows.len().min(MOST_ROWS));
    let mut grid = vec![row(heading.to_owned(), totals.iter().map(|(title, _)| (*title).to_owned()).collect())];
    grid.extend(shown.iter().map(|(key, counts)| row(name(key), numbers(counts))));
    if !rest.is_empty() {
        grid.push(row(format!("{} more", rest.len()), numbers(&rest.iter().map(|row| row.1).sum())));
    }
    if rows.is_empty() { String::new() } else { format!("\n{}", super::text::grid(grid, |column| column > 0)) }
}

fn counts_json(counts: &Counts, levels: usize) -> Map<String, Value> {
    let level = |level: usize| {
        let kinds = Miss::NAMES.iter().map(|name| name.replace(' ', "_")).zip(counts.misses[level]);
        let all = [("misses".to_owned(), counts.misses_at(level))].into_iter().chain(kinds);
        all.map(|(name, count)| (name, Value::from(count))).collect::<Map<_, _>>()
    };
    let bus = Signals::NAMED.iter().zip(counts.signals).map(|((_, name), count)| ((*name).to_owned(), count.into()));
    let mut object = level(0);
    object.insert("bus".to_owned(), Value::Object(bus.collect()));
    object.insert("words_read".to_owned(), counts.words_read.into());
    object.insert("words_written".to_owned(), counts.words_written.into());
    object.extend((levels > 1).then(|| ("levels".to_owned(), (0..levels).map(level).collect())));
    object
}

pub fn totals_json(figures: &Figures) -> Value {
    let mut object = Value::Object(counts_json(&figures.total, figures.levels.len()));
    object["words_left_dirty"] = figures.words_left_dirty.into();
    object["protocol"] = figures.protocol.to_string().into();
    object["reads"] = figures.reads.into();
    object["writes"] = figures.writes.into();
    object["false_broadcasts"] = figures.false_broadcasts.into();
    object
}

pub fn json(figures: &Figures, sources: &Sources) -> Value {
    let with = |counts: &Counts, mut object: Value| {
        object.as_object_mut().expect("it is one").extend(counts_json(counts, figures.levels.len()));
        object
    };
    let file = |span: Span| &sources.of(span).name;
    let lines = by_line(figures, sources).into_iter();
    let lines = lines.map(|(span, counts)| with(&counts, json!({ "file": file(span), "line": sources.line(span) })));
    let variables = ranked(figures.variables.iter().cloned()).into_iter().map(|(variable, counts)| {
        let (name, span) = variable.unzip();
        with(&counts, json!({ "name": name, "file": span.map(file), "line": span.map(|span| sources.line(span)) }))
    });
    let blocks = figures.falsely_shared.iter().map(|block| json!({ "count": block.count, "variables": block.words }));
    let mut object = totals_json(figures);
    object["bus_time"] = figures.bus_time.into();
    object["bus_wait"] = figures.bus_wait.into();
    object["lines"] = lines.collect();
    object["variables"] = variables.collect();
    object["falsely_shared"] = blocks.collect();
    object
}
