//! How many processors, and how many processes, are in each state over time.

use super::percent;
use super::sheet::{Sheet, peak};
use super::states::{Levels, keys, layers};
use crate::report::record::{Record, name_of};
use maud::{Markup, html};

pub fn section(Record { run, timeline, .. }: &Record) -> Markup {
    let (until, mut sheet) = (run.parallel_time, Sheet::new(run.parallel_time, 8));
    let mut all = timeline.of_all_processes();
    all += timeline.of_all_processors();
    sheet.legend(keys(all));
    let graphs = [(&timeline.processors, "Processors", run.processors_used), (&timeline.processes, "Processes", 1)];
    for (grid, title, least) in graphs {
        let grid = grid.coarsened(1, 512, until);
        let columns = Levels::from_iter(grid.levels(0, until));
        let full = (peak(&columns) - 1e-3).ceil().max(least as f64);
        sheet.graph(170.0, layers(grid.step(), &columns, full), title);
    }
    let (times, whole) = (timeline.of_all_processors(), run.processors_used as f64 * until as f64);
    html! {
        (sheet.finish("How many processors and processes are in each state over time"))
        p {
            "The time of the processors that were used: "
            @for (state, time) in times.iter() { (name_of(state)) " " b { (percent(time as f64, whole)) } ", " }
            "idle " b { (percent((whole - times.total() as f64).max(0.0), whole)) } "."
        }
    }
}
