//! What processors and processes do over time, each in a lane of its own.

use super::percent;
use super::sheet::{Key, Layers, Sheet, peak};
use super::states::{Levels, keys, layers};
use crate::machine::Time;
use crate::machine::timeline::{StateGrid, Transfer};
use crate::report::html::colour::{INK, PALE, PURPLE};
use crate::report::html::{Length, thousands};
use crate::report::record::Record;
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

/// Once lanes are for groups, there are no more than this. All lanes together have no more than so many columns.
const MOST_GROUPS: usize = 70;
const MOST_CELLS: usize = 24_000;
/// More arrows would hide the lanes.
const MOST_ARROWS: usize = 500;
const MOST_VISITS: usize = 200;

struct Lane {
    /// The first and the last of those that it is for.
    numbers: (u64, u64),
    /// How many fill its height; by default, the most that there are at one time.
    full: Option<f64>,
    tip: String,
}

/// A chart of lanes, with the middle of each by its first number.
struct Lanes {
    sheet: Sheet,
    middles: BTreeMap<u64, f64>,
    are_single: bool,
}

impl Lanes {
    /// `lane` describes the lane of some numbers, unless none of them is in use.
    fn new(
        grid: &StateGrid,
        until: Time,
        (title, background): (&str, &str),
        keys: impl Iterator<Item = (Key, &'static str)>,
        lane: impl Fn(Range<u64>) -> Option<Lane>,
    ) -> Lanes {
        let rows = if grid.numbers(0).count() > 1 { MOST_GROUPS } else { grid.rows() };
        let grid = grid.coarsened(rows, MOST_CELLS / rows.min(grid.rows()), until);
        let lanes = Vec::from_iter((0..grid.rows()).filter_map(|row| Some((row, lane(grid.numbers(row))?))));
        let pitch = (480.0 / lanes.len() as f64).floor().clamp(5.0, 28.0);
        let gap = (pitch / 6.0).floor().max(1.0);
        let labelled = ((15.0 / pitch).ceil() as usize).next_power_of_two();
        let are_single = lanes.iter().all(|(_, lane)| lane.numbers.0 == lane.numbers.1);
        let label = |&Lane { numbers: (first, last), .. }: &Lane| match labelled == 1 && first < last {
            true => format!("{first}–{last}"),
            false => first.to_string(),
        };
        let mut sheet = Sheet::new(until, lanes.iter().map(|it| label(&it.1).chars().count() + 3).max().unwrap_or(0));
        sheet.legend(keys);
        let (top, mut middles) = (sheet.bottom, BTreeMap::new());
        for (position, (row, lane)) in lanes.iter().enumerate() {
            let (columns, middle) = (Levels::from_iter(grid.levels(*row, until)), sheet.bottom + (pitch - gap) / 2.0);
            let full = lane.full.unwrap_or_else(|| peak(&columns).max(1.0));
            sheet.band(pitch - gap, layers(grid.step(), &columns, full), background, &lane.tip);
            if position % labelled == 0 {
                sheet.label(middle, &label(lane));
            }
            sheet.bottom += gap;
            middles.insert(lane.numbers.0, middle);
        }
        sheet.title(top, title);
        Lanes { sheet, middles, are_single }
    }

    /// Where something happens, as a path has it.
    fn point(&self, number: u64, time: Time) -> String {
        let (_, &y) = self.middles.range(..=number).next_back().expect("whatever is in use has a lane");
        format!("{} {}", Length(self.sheet.x(time)), Length(y))
    }
}

pub fn section(record: &Record) -> Markup {
    html! {
        h3 { "Processors" }
        (processors(record))
        h3 { "Processes" }
        (processes(record))
    }
}

fn processors(Record { run, timeline, .. }: &Record) -> Markup {
    let lane = |numbers| {
        let used = Vec::from_iter(timeline.utilisation.within(numbers));
        let (first, last) = (*used.first()?.0, *used.last()?.0);
        let busy = used.iter().map(|it| it.1.busy() as f64).sum::<f64>() / used.len() as f64;
        let who = if first == last { format!("Processor {first}") } else { format!("Processors {first} to {last}") };
        let tip = format!("{who}: {} busy", percent(busy, run.parallel_time as f64));
        Some(Lane { numbers: (first.into(), last.into()), full: Some(used.len() as f64), tip })
    };
    let path = &timeline.critical_path;
    // A line through samples of a path that leaps about would show leaps that it does not make.
    let shows_path = run.processes > 1 && !path.is_sampled && path.visits.len() <= MOST_VISITS;
    let extra = [(Key::Area(PALE), "idle")].into_iter().chain(shows_path.then_some((Key::Line(2.0), "critical path")));
    let keys = keys(timeline.of_all_processors()).chain(extra);
    let mut lanes = Lanes::new(&timeline.processors, run.parallel_time, ("Processor", PALE), keys, lane);
    if shows_path {
        let ends = path.visits.iter().flat_map(|it| [it.from, it.to].map(|time| (it.processor.into(), time)));
        let line = Vec::from_iter(ends.map(|(number, time)| lanes.point(number, time))).join(" ");
        let width = if path.visits.len() > 40 { 1 } else { 2 };
        lanes.sheet.draw(html! {
            g fill="none" stroke-linejoin="round" {
                polyline points=(line) stroke="#fff" stroke-width=(2 * width) {}
                polyline points=(line) stroke=(INK) stroke-width=(width) {}
            }
        });
    }
    html! {
        @if !lanes.are_single {
            p.note { "Each lane is for several processors. The height of a colour is the share of them that do that." }
        }
        (lanes.sheet.finish("What each processor does over time"))
    }
}

fn processes(Record { run, timeline, .. }: &Record) -> Markup {
    let lane = |Range { start: first, end }: Range<u64>| {
        let last = end.min(run.processes) - 1;
        let tip = match timeline.details.lives.get(first as usize).filter(|_| first == last) {
            Some(life) => format!("Process {first}, on processor {}: work {}", life.processor, thousands(life.work)),
            None => format!("Processes {first} to {last}"),
        };
        Some(Lane { numbers: (first, last), full: None, tip })
    };
    let (transfers, sent) = (&timeline.details.transfers, timeline.channels.variables.iter().map(|it| it.sent).sum());
    let has_arrows = (1..=MOST_ARROWS as u64).contains(&sent) && timeline.processes.numbers(0).count() == 1;
    let keys = keys(timeline.of_all_processes())
        .chain(has_arrows.then_some((Key::Line(1.0), "a value, from send to receive")));
    let mut lanes = Lanes::new(&timeline.processes, run.parallel_time, ("Process", "#fff"), keys, lane);
    let sends = timeline.channels.sends.coarsened(1, 256, run.parallel_time);
    let step = sends.step();
    if has_arrows {
        let arrows = arrows(transfers, &lanes);
        lanes.sheet.draw(arrows);
    } else if sent > 0 {
        let columns = Vec::from_iter(sends.levels(0, run.parallel_time).map(|[rate]| [(rate * step as f64).round()]));
        lanes.sheet.graph(
            90.0,
            Layers { step, columns: &columns, colours: [PURPLE], full: peak(&columns) },
            "Values sent",
        );
    }
    html! {
        p.note {
            @if !lanes.are_single { "Each lane is for several processes, in the order of their creation. " }
            @if sent > 0 && !has_arrows {
                "The " (thousands(sent)) " values sent to channels are too many to draw, so they are counted for each "
                (thousands(step)) " time units."
            }
        }
        (lanes.sheet.finish("The state of each process over time"))
    }
}

fn arrows(transfers: &[Transfer], lanes: &Lanes) -> Markup {
    let (mut shafts, mut heads) = (String::new(), String::new());
    for &Transfer { sent, received, .. } in transfers {
        let Some(received) = received else { continue };
        let (from, to) = (lanes.point(sent.process, sent.time), lanes.point(received.process, received.time));
        _ = write!(shafts, "M{from}L{to}");
        _ = write!(heads, "M{to}h0");
    }
    let (width, head) = if transfers.len() > 100 { (0.45, 3.0) } else { (1.0, 5.0) };
    html! {
        g stroke=(INK) stroke-linecap="round" {
            path d=(shafts) stroke-width=(width) {}
            path d=(heads) stroke-width=(head) {}
        }
    }
}
