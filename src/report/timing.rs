//! `--timing`: the textbook's table of the vector instructions, as plain data, as text and as a chart.

use super::loops::aligned;
use super::text::quote;
use crate::diagnostic::count;
use crate::isa::pipeline::record::{self, Timetable};
use crate::isa::pipeline::{Resource, Timing, Waits};
use crate::isa::print::Printer;
use crate::isa::{Executable, Inst};
use crate::source::Sources;
use ariadne::{Color, Fmt};
use serde::Serialize;

/// The chart has at most this many columns, each for a whole number of cycles.
const CHART_COLUMNS: u64 = 72;
const PLACES_LISTED: usize = 50;

/// All times are in cycles, from the start of the run.
#[derive(Serialize)]
pub struct Table {
    /// The first few strips from each place in the program.
    pub strips: Vec<Strip>,
    /// Totals for each place, also of the strips that are not shown.
    pub places: Vec<Place>,
    #[serde(skip)]
    has_caches: bool,
}

/// The instructions that were issued before the scalar unit next waited for them all.
#[derive(Serialize)]
pub struct Strip {
    pub processor: u64,
    pub rows: Vec<Row>,
    /// How many more it has.
    pub omitted: u64,
}

#[derive(Serialize)]
pub struct Row {
    pub file: String,
    pub line: usize,
    pub instruction: String,
    pub unit: Resource,
    /// Which one of its kind, from 1.
    pub unit_number: usize,
    pub length: u64,
    pub issue: u64,
    pub start: u64,
    pub chained: bool,
    pub latency: u64,
    pub first: u64,
    pub last: u64,
    pub waits: Vec<Wait>,
}

#[derive(Serialize)]
pub struct Wait {
    pub cause: Cause,
    /// `V1`, `VM`, `a bus`
    pub what: String,
    pub cycles: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Operand,
    Store,
    Unit,
    Banks,
    /// These two come after its start.
    OwnBanks,
    SlowOperand,
}

#[derive(Serialize)]
pub struct Place {
    pub file: String,
    /// That of its first instruction.
    pub line: usize,
    pub strips: u64,
    pub elements: u64,
    pub cycles: u64,
}

impl Table {
    pub fn new(timetable: &Timetable, executable: &Executable, sources: &Sources, is_assembly: bool) -> Table {
        let printer = Printer::new(executable, sources);
        let strip = |it| Strip::new(it, &printer, sources, is_assembly);
        let mut strips: Vec<Strip> = timetable.strips.iter().map(strip).collect();
        strips.sort_by_key(|strip| (strip.rows[0].issue, strip.processor));
        let places = timetable.places.iter().map(|(&(span, _), &record::Totals { strips, elements, cycles })| Place {
            file: sources.of(span).name.clone(),
            line: sources.line(span),
            strips,
            elements,
            cycles,
        });
        Table { strips, places: places.collect(), has_caches: executable.target.line_words.is_some() }
    }

    pub fn text(&self, colour: bool) -> String {
        if self.strips.is_empty() {
            return "No vector instruction has run. Those take `VECTOR ON`, and a loop that `mpas loops` calls vector.\n".to_owned();
        }
        let has_others = self.strips.iter().any(|strip| strip.processor != 0);
        let mut parts: Vec<String> = self.strips.iter().map(|strip| strip.text(has_others, colour)).collect();
        parts
            .push("In the charts, · is waiting, ░ the latency and █ the elements. A start in [ ] is chained.\n".into());
        parts.extend(self.has_caches.then(|| "A strip's cache misses come on top, after its last cycle.\n".to_owned()));
        let all: u64 = self.places.iter().map(|place| place.strips).sum();
        if all > self.strips.len() as u64 {
            let header = ["line", "strips", "elements", "cycles"].map(str::to_owned);
            let row = |it: &Place| [it.line as u64, it.strips, it.elements, it.cycles].map(|it| it.to_string());
            let rows = Vec::from_iter([header].into_iter().chain(self.places.iter().take(PLACES_LISTED).map(row)));
            let mut totals = format!("Those are {} of the {all} strips. In all:\n", self.strips.len());
            totals.extend(aligned(&rows).iter().map(|row| format!("  {row}\n")));
            let more = self.places.len().saturating_sub(PLACES_LISTED);
            totals.extend((more > 0).then(|| format!("  and {}\n", count(more, "other place"))));
            parts.push(totals);
        }
        parts.join("\n")
    }
}

fn causes(waits: Waits, resource: Resource) -> Vec<Wait> {
    let operand = waits.latest.map_or("VM".to_owned(), |reg| reg.to_string());
    let unit = match resource {
        Resource::Adder => "an adder".to_owned(),
        Resource::Logic => "a logic unit".to_owned(),
        _ => format!("a {resource}"),
    };
    let all = [
        (Cause::Operand, operand, waits.operand),
        (Cause::Store, "a store".to_owned(), waits.store),
        (Cause::Unit, unit, waits.resource),
        (Cause::Banks, "the banks".to_owned(), waits.banks),
        (Cause::OwnBanks, "its own banks".to_owned(), waits.stalls),
        (Cause::SlowOperand, "a slow operand".to_owned(), waits.starved),
    ];
    all.into_iter().filter(|it| it.2 > 0).map(|(cause, what, cycles)| Wait { cause, what, cycles }).collect()
}

impl Strip {
    /// Assembly is quoted as it is written.
    pub fn new(strip: &record::Strip, printer: &Printer, sources: &Sources, is_assembly: bool) -> Strip {
        let row = |&record::Row { inst, span, timing }: &record::Row| {
            let Timing { resource, number, length, issued, start, latency, first, last, is_chained, waits } = timing;
            let instruction = match is_assembly {
                true => quote(span, sources, 60),
                false => printer.instruction(&Inst::Vector(inst), span),
            };
            Row {
                file: sources.of(span).name.clone(),
                line: sources.line(span),
                instruction,
                unit: resource,
                unit_number: number + 1,
                length,
                issue: issued,
                start,
                chained: is_chained,
                latency,
                first,
                last,
                waits: causes(waits, resource),
            }
        };
        Strip { processor: strip.processor, rows: strip.rows.iter().map(row).collect(), omitted: strip.omitted }
    }

    fn text(&self, names_processor: bool, colour: bool) -> String {
        let (from, to) = (self.rows[0].issue, self.rows.iter().map(|row| row.last).max().unwrap_or(0));
        let place = if names_processor { format!(" on processor {}", self.processor) } else { String::new() };
        let title = format!("Cycles {from} to {to}{place}");
        let header = ["line", "instruction", "unit", "VL", "issue", "start", "latency", "first", "last", "waits for"];
        let cells = Vec::from_iter([header.map(str::to_owned)].into_iter().chain(self.rows.iter().map(Row::cells)));
        let mut lines = aligned(&cells);
        lines.extend((self.omitted > 0).then(|| format!("and {} more", self.omitted)));
        lines.push(String::new());
        lines.extend(self.chart(from, to, colour));
        let lines: String = lines.iter().map(|line| format!("{}\n", format!("  {line}").trim_end())).collect();
        format!("{}\n{lines}", title.fg(colour.then_some(Color::Cyan)))
    }

    fn chart(&self, from: u64, to: u64, colour: bool) -> Vec<String> {
        let scale = (to + 1 - from).div_ceil(CHART_COLUMNS);
        let column = |cycle: u64| ((cycle - from) / scale) as usize;
        let width = self.rows.iter().map(|row| row.instruction.chars().count()).max().unwrap_or(0);
        let bar = |row: &Row| {
            let [issue, start, first, end] =
                [column(row.issue), column(row.start + 1), column(row.first), column(row.last) + 1];
            let paint = if row.unit == Resource::Bus { Color::Blue } else { Color::Green };
            let (waiting, busy) = ("·".repeat(start - issue), "░".repeat(first - start) + &"█".repeat(end - first));
            format!("{:width$}  {:issue$}{waiting}{}", row.instruction, "", busy.fg(colour.then_some(paint)))
        };
        let (left, right) = (from.to_string(), to.to_string());
        let room = (column(to) + 1).saturating_sub(left.len()).max(right.len() + 1);
        let axis = format!("{:width$}  {left}{right:>room$}  ({} a column)", "", count(scale as usize, "cycle"));
        self.rows.iter().map(bar).chain([axis]).collect()
    }
}

impl Row {
    fn cells(&self) -> [String; 10] {
        let waits: Vec<String> = self.waits.iter().map(|it| format!("{} ({})", it.what, it.cycles)).collect();
        [
            self.line.to_string(),
            self.instruction.clone(),
            format!("{} {}", self.unit, self.unit_number),
            self.length.to_string(),
            self.issue.to_string(),
            if self.chained { format!("[{}]", self.start) } else { self.start.to_string() },
            self.latency.to_string(),
            self.first.to_string(),
            self.last.to_string(),
            waits.join(", "),
        ]
    }
}
