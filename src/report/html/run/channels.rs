//! How full the channels are.

use super::sheet::{Layers, RIGHT, Sheet, peak};
use crate::machine::timeline::{Channels, Singles, Variable};
use crate::report::html::colour::{GREY, PALE, PURPLE};
use crate::report::html::{Length, table, thousands};
use crate::report::record::Record;
use maud::{Markup, html};
use std::cmp::Reverse;

const VARIABLES_LISTED: usize = 32;
const LONGEST_LABEL: usize = 24;

pub fn section(record: &Record) -> Option<Markup> {
    let Channels { variables, singles, .. } = &record.timeline.channels;
    let mut listed = Vec::from_iter(variables);
    listed.sort_by_key(|it| Reverse(it.sent));
    let row = |&&Variable { sent, received, delay, fullest, most_values }: &&Variable| {
        let mean =
            if received == 0 { String::new() } else { thousands((delay as f64 / received as f64).round() as u64) };
        let left = thousands(sent - received);
        [record.variable(fullest), record.channel(fullest), thousands(most_values), thousands(sent), left, mean]
    };
    let headings = ["Variable", "Fullest channel", "Most values", "Sent", "Never received", "Mean time to receive"];
    (!variables.is_empty()).then(|| {
        html! {
            p.note {
                "The values that have been sent and not yet received, whether they have arrived or not. "
                @if singles.is_none() { "The channels of one variable are taken together." }
            }
            (depths(record))
            (table(&headings, 2, listed.iter().take(VARIABLES_LISTED).map(row)))
            @if listed.len() > VARIABLES_LISTED { p.note { "The other variables have had fewer values." } }
        }
    })
}

fn depths(record @ Record { run, timeline, .. }: &Record) -> Markup {
    let (Channels { variables, by_variable, singles, .. }, until) = (&timeline.channels, run.parallel_time);
    let (mut rows, grid): (Vec<_>, _) = match singles {
        Some(Singles { names, depths }) => {
            (names.iter().map(|&name| (name, record.channel(name))).enumerate().collect(), depths)
        }
        None => {
            let names = variables.iter().map(|it| (it.fullest, record.variable(it.fullest)));
            (names.take(by_variable.rows()).enumerate().collect(), by_variable)
        }
    };
    let grid = grid.coarsened(grid.rows(), if rows.len() > 16 { 512 } else { 1024 }, until);
    let label = |name: &str| name.chars().take(LONGEST_LABEL).collect::<String>();
    let mut sheet = Sheet::new(until, rows.iter().map(|(_, (_, name))| label(name).len()).max().unwrap_or(0));
    rows.sort_by_key(|&(_, (name, _))| name);
    let levels = Vec::from_iter(rows.iter().map(|&(row, _)| Vec::from_iter(grid.levels(row, until))));
    let full = (levels.iter().map(|it| peak(it)).fold(0.0, f64::max) - 1e-3).ceil().max(1.0);
    let height = (360.0 / rows.len() as f64).floor().clamp(13.0, 70.0);
    let scale = format!("The height of a lane is {}", crate::diagnostic::count(full as usize, "value"));
    sheet.draw(html! { text x=(Length(RIGHT)) y="14" text-anchor="end" fill=(GREY) { (scale) } });
    sheet.bottom += 18.0;
    for ((_, (_, name)), columns) in rows.iter().zip(&levels) {
        sheet.label(sheet.bottom + height / 2.0, &label(name));
        sheet.band(height, Layers { step: grid.step(), columns, colours: [PURPLE], full }, PALE, name);
        sheet.bottom += 3.0;
    }
    sheet.finish("The depth of each channel over time")
}
