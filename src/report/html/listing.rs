//! The source, with figures and remarks beside its lines.

use super::thousands;
use crate::report::text::shortened;
use crate::source::Source;
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// A longer text is cut down to the lines with the most to show, and so many on each side of those.
const MOST_LINES: usize = 1500;
const CONTEXT: usize = 2;
/// A longer line is cut short.
const MOST_CHARACTERS: usize = 240;

/// A figure for each line that has one, drawn over a bar.
pub struct Column {
    pub heading: &'static str,
    pub colour: &'static str,
    pub by_line: BTreeMap<usize, u64>,
}

pub struct Listing<'a> {
    pub source: &'a Source,
    pub lines: RangeInclusive<usize>,
    /// One with no figures is left out.
    pub columns: Vec<Column>,
    /// Each stands under its line.
    pub remarks: BTreeMap<usize, Vec<Markup>>,
}

impl<'a> Listing<'a> {
    /// All of a text, with nothing beside it.
    pub fn of(source: &'a Source) -> Listing<'a> {
        Listing { source, lines: 1..=source.text.lines().count(), columns: Vec::new(), remarks: BTreeMap::new() }
    }

    /// The line numbered `n` gets the id `{anchor}{n}`, if there is an anchor.
    pub fn render(&self, anchor: Option<&str>) -> Markup {
        let with_most = |column: &'_ Column| column.by_line.values().copied().max().filter(|&most| most > 0);
        let columns: Vec<(&Column, u64)> = self.columns.iter().filter_map(|it| Some((it, with_most(it)?))).collect();
        let shown = self.shown();
        let gap = html! { tr { td colspan=(columns.len() + 1) {} td.note.label { "⋮" } } };
        html! {
            div.scroll {
                table.listing {
                    @if !columns.is_empty() {
                        tr { @for (column, _) in &columns { th { (column.heading) } } th {} th {} }
                    }
                    @for &line in &shown {
                        @if line > *self.lines.start() && !shown.contains(&(line - 1)) { (gap) }
                        tr id=[anchor.map(|anchor| format!("{anchor}{line}"))] {
                            @for &(column, most) in &columns { (column.cell(line, most)) }
                            td.number { (line) }
                            td.code { (shorten(self.source.line(line))) }
                        }
                        @for remark in self.remarks.get(&line).into_iter().flatten() {
                            tr { td colspan=(columns.len() + 1) {} td.remark { (remark) } }
                        }
                    }
                    @if shown.last().is_some_and(|last| last < self.lines.end()) { (gap) }
                }
            }
        }
    }

    fn shown(&self) -> BTreeSet<usize> {
        if self.lines.clone().count() <= MOST_LINES {
            return self.lines.clone().collect();
        }
        // By rank, so that the top of every column comes before the tail of any.
        let mut ranked: Vec<(usize, usize)> = self.remarks.keys().copied().enumerate().collect();
        for column in &self.columns {
            let mut lines: Vec<(&usize, &u64)> = column.by_line.iter().collect();
            lines.sort_by_key(|&(_, value)| Reverse(value));
            ranked.extend(lines.into_iter().map(|(&line, _)| line).enumerate());
        }
        if ranked.is_empty() {
            return self.lines.clone().take(MOST_LINES).collect();
        }
        ranked.sort();
        let mut shown = BTreeSet::new();
        for (_, line) in ranked {
            if shown.len() < MOST_LINES {
                shown.extend((line.saturating_sub(CONTEXT)..=line + CONTEXT).filter(|it| self.lines.contains(it)));
            }
        }
        shown
    }
}

impl Column {
    fn cell(&self, line: usize, most: u64) -> Markup {
        let Some(&value @ 1..) = self.by_line.get(&line) else { return html! { td {} } };
        let percent = (100.0 * value as f64 / most as f64).round();
        html! { td.bar style={ "--bar:" (self.colour) "55;--to:" (percent) "%" } { (thousands(value)) } }
    }
}

/// A line of the user's, as much of it as a page has room for.
pub fn shorten(line: &str) -> String {
    shortened(line, MOST_CHARACTERS)
}
