//! The exercise sheet's table for a trace of accesses. It may be long, so it is made row by row.

use crate::isa::cache::Cache;
use crate::machine::coherence::Miss;
use crate::machine::coherence::protocol::{BR, BW, Signals};
use crate::machine::coherence::trace::{Entry, Replay, Trace};
use crate::machine::memory::Figures;
use serde_json::json;

/// What a step has led to, in words.
struct Row {
    /// The address of its block, and the block's set, in the last level.
    block: u64,
    set: u64,
    /// The kind of miss in the last level, if none had the block.
    miss: Option<&'static str>,
    /// The level that had it.
    level: usize,
    states: Vec<String>,
    signals: Vec<&'static str>,
    /// Where the block came from: memory, or a processor's cache.
    source: Option<String>,
    /// The address of the block that made room, and whether it was written back.
    evicted: Option<(u64, bool)>,
}

impl Row {
    fn new(entry: Entry, replay: &Replay) -> Row {
        let outcome = replay.outcome();
        let write_backs = outcome.write_backs().flat_map(|_| Signals::names(BW));
        let source = outcome.supplier.map_or("memory".to_owned(), |it| format!("P{}", replay.processors[it as usize]));
        let is_miss = outcome.signals.has(BR);
        Row {
            block: entry.address - entry.address % replay.last.line,
            set: entry.address / replay.last.line % replay.last.sets(),
            miss: outcome.misses.last().filter(|_| is_miss).map(|miss| Miss::NAMES[miss.number()]),
            level: outcome.misses.len() + 1,
            states: replay.states(entry.address).map(|it| it.map_or("-".to_owned(), |it| it.to_string())).collect(),
            signals: outcome.signals.names().chain(write_backs).collect(),
            source: is_miss.then_some(source),
            evicted: outcome.evicted.map(|(word, dirtier)| (8 * word, dirtier.is_some())),
        }
    }
}

pub struct Table {
    /// The width of each column.
    widths: Vec<usize>,
    headings: Vec<String>,
}

impl Table {
    pub fn new(trace: &Trace, last: Cache) -> Table {
        let address = format!("{:X}", trace.entries.iter().map(|entry| entry.address).max().unwrap_or(0)).len();
        let line = trace.entries.last().map_or(0, |entry| entry.line).to_string().len();
        let processor = trace.processors.last().map_or(1, |last| last.to_string().len());
        let set = (last.sets() - 1).to_string().len();
        let first =
            [("Line", line), ("Access", processor + address + 4), ("Block", address), ("Set", set), ("Result", 18)];
        let states = trace.processors.iter().map(|number| (format!("P{number}"), 1));
        let last = [("Signals", 12), ("Data from", processor + 1), ("Evicts", 0)];
        let owned = |(heading, width): (&str, usize)| (heading.to_owned(), width);
        let columns = first.into_iter().map(owned).chain(states).chain(last.into_iter().map(owned));
        let (widths, headings) = columns.map(|(heading, width)| (width.max(heading.len()), heading)).unzip();
        Table { widths, headings }
    }

    fn line(&self, cells: impl IntoIterator<Item = String>) -> String {
        let cells = cells.into_iter().zip(&self.widths).map(|(cell, width)| format!("{cell:<width$}  "));
        format!("{}\n", cells.collect::<String>().trim_end())
    }

    pub fn heading(&self) -> String {
        self.line(self.headings.clone())
    }

    /// For the step that has just been taken.
    pub fn row(&self, entry: Entry, replay: &Replay) -> String {
        let Row { block, set, miss, level, states, signals, source, evicted } = Row::new(entry, replay);
        let result = match miss {
            Some(kind) => format!("{kind} miss"),
            None if level == 1 => "hit".to_owned(),
            None => format!("hit in level {level}"),
        };
        let access = format!("P{} {} {:X}", entry.processor, if entry.is_write { 'w' } else { 'r' }, entry.address);
        let evicted = evicted.map(|(block, is_dirty)| format!("{block:X}{}", if is_dirty { ", dirty" } else { "" }));
        let first = [entry.line.to_string(), access, format!("{block:X}"), set.to_string(), result];
        let last = [signals.join(" "), source.unwrap_or_default(), evicted.unwrap_or_default()];
        self.line(first.into_iter().chain(states).chain(last))
    }
}

pub fn json_row(entry: Entry, replay: &Replay) -> String {
    let Row { block, set, miss, level, states, signals, source, evicted } = Row::new(entry, replay);
    let row = json!({
        "line": entry.line,
        "processor": entry.processor,
        "operation": if entry.is_write { "w" } else { "r" },
        "address": entry.address,
        "block": block,
        "set": set,
        "hit": miss.is_none(),
        "level": miss.is_none().then_some(level),
        "miss": miss.map(|kind| kind.replace(' ', "_")),
        "states": states,
        "signals": signals,
        "source": source,
        "evicted": evicted.map(|(block, is_dirty)| json!({ "block": block, "dirty": is_dirty })),
    });
    row.to_string()
}

pub fn totals(figures: &Figures) -> String {
    super::text::table(&super::memory::rows(figures, 0))
}
