//! The textbook's timing chart of one strip: a bar for each vector instruction, along the cycles.

use crate::diagnostic::count;
use crate::isa::pipeline::Resource;
use crate::isa::pipeline::forecast::Figures;
use crate::report::html::colour::{BLUE, GREEN, GREY, RULE};
use crate::report::html::plot::{Axis, Ruler};
use crate::report::html::{Length, WIDTH, legend, svg};
use crate::report::text::shortened;
use crate::report::timing::{Row, Strip};
use maud::{Markup, html};

const MOST_ROWS: usize = 24;
const QUOTED: usize = 28;
const ROW: f64 = 21.0;
const LETTER: f64 = 7.9;
/// The room for the name of a unit, and for the last cycle of a bar.
const UNIT: f64 = 96.0;
const END: f64 = 44.0;

fn colour(row: &Row) -> &'static str {
    if row.unit == Resource::Bus { BLUE } else { GREEN }
}

fn hint(row: &Row) -> String {
    let waits: String = row.waits.iter().map(|it| format!("\nwaits {} for {}", it.cycles, it.what)).collect();
    let chained = if row.chained { ", chained" } else { "" };
    format!(
        "line {}: issued {}, starts {}{chained}, elements {} to {}{waits}",
        row.line, row.issue, row.start, row.first, row.last
    )
}

pub fn draw(strip: &Strip, figures: &Figures) -> Markup {
    let rows = &strip.rows[..strip.rows.len().min(MOST_ROWS)];
    let text =
        rows.iter().map(|row| row.instruction.chars().count().min(QUOTED)).max().unwrap_or(0) as f64 * LETTER + 14.0;
    let axis = Axis::linear("Cycle");
    let ruler = Ruler::level(&axis, rows.iter().map(|row| row.last as f64), text + UNIT, WIDTH - END);
    // A cycle reaches from the tick before it to its own.
    let x = |cycle: u64| ruler.pixel(cycle as f64).unwrap_or_default();
    let bottom = ROW * rows.len() as f64 + 4.0;
    let content = html! {
        @for tick in &ruler.ticks {
            path d={ "M" (tick.pixel) " 0V" (bottom) } stroke=(RULE) stroke-width="0.6" {}
            text x=(tick.pixel) y=(bottom + 15.0) text-anchor="middle" fill=(GREY) { (tick.label) }
        }
        text x=(Length(text)) y=(bottom + 15.0) font-weight="600" { (axis.label) }
        @for (place, row) in (0..).zip(rows) {
            @let bar = |from: u64, to: u64| format!("M{} 4V18H{}V4z", x(from), x(to));
            g transform={ "translate(0 " (ROW * f64::from(place)) ")" } {
                title { (hint(row)) }
                text y="15" font-family="monospace" { (shortened(&row.instruction, QUOTED)) }
                text x=(Length(text)) y="15" fill=(GREY) { (row.unit) " " (row.unit_number) }
                path d={ "M" (x(row.issue.saturating_sub(1))) " 11H" (x(row.start)) } stroke=(GREY) stroke-dasharray="2 2" {}
                path d=(bar(row.start, row.first - 1)) fill=(colour(row)) fill-opacity="0.35" {}
                path d=(bar(row.first - 1, row.last)) fill=(colour(row)) {}
                @if x(row.last) - x(row.first) > 40.0 {
                    text x=(Length(x(row.first - 1) + 4.0)) y="15" font-size="11" fill="white" { (row.first) }
                }
                text x=(Length(x(row.last) + 4.0)) y="15" font-size="11" { (row.last) }
            }
        }
    };
    let (pale, cycles) = (format!("{BLUE}59"), strip.rows.iter().map(|row| row.last).max().unwrap_or(0));
    html! {
        (svg(WIDTH, bottom + 22.0, "The timing of a strip", content))
        (legend([(BLUE, "elements to or from memory"), (GREEN, "elements worked out"), (&*pale, "latency; the dots before it are waiting")]))
        p.note {
            "A strip of " (count(rows[0].length as usize, "element")) " takes " (cycles) " cycles"
            @if rows.len() < strip.rows.len() { "; these are the first " (rows.len()) " of its " (strip.rows.len()) " instructions" }
            ". The whole loop is " (format!("{:.1}", figures.speedup)) " times as fast as scalar code."
        }
    }
}
