//! A dependence graph that is too large for arrows, as a square: a row for each source, and a column for each sink.

use super::arrow::{self, KINDS};
use crate::report::html::colour::{GREY, PALE, RULE};
use crate::report::html::{Length, legend, svg};
use crate::source::{Sources, Span};
use crate::transform::record::Dependence;
use maud::{Markup, html};
use std::fmt::Write;

/// With more statements than this, neighbours share a row.
const MOST_ROWS: usize = 200;
const SIDE: f64 = 400.0;
const MARGIN: f64 = 56.0;
const TICKS: usize = 8;

pub fn draw(statements: &[(Span, &str)], dependences: &[Dependence], sources: &Sources) -> Markup {
    let together = statements.len().div_ceil(MOST_ROWS);
    let rows = statements.len().div_ceil(together);
    let row = |span| statements.partition_point(|it| it.0 < span) / together;
    // Where there are several kinds, the first shows: a flow is the hardest to remove.
    let mut cells = vec![KINDS.len(); rows * rows];
    for it in dependences {
        let cell = &mut cells[row(it.source.statement) * rows + row(it.sink.statement)];
        *cell = KINDS.iter().take(*cell).position(|&kind| kind == it.kind).unwrap_or(*cell);
    }
    let mut outlines = KINDS.map(|_| String::new());
    for (row, cells) in cells.chunks(rows).enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(PartialEq::eq) {
            if let Some(outline) = outlines.get_mut(run[0]) {
                _ = write!(outline, "M{column} {row}h{0}v1h-{0}", run.len());
            }
            column += run.len();
        }
    }
    let cell = SIDE / rows as f64;
    let content = html! {
        g transform={ "translate(" (MARGIN) " " (MARGIN) ") scale(" (cell) ")" } {
            rect width=(rows) height=(rows) fill=(PALE) {}
            path d={ "M0 0L" (rows) " " (rows) "H0z" } fill=(RULE) fill-opacity="0.6" {}
            @for (kind, outline) in KINDS.into_iter().zip(&outlines) { path d=(outline) fill=(arrow::colour(kind)) {} }
            @for (row, group) in statements.chunks(together).enumerate() {
                rect x=(-8.0 / cell) y=(row) width=(5.0 / cell) height="1" fill=(group[0].1) shape-rendering="crispEdges" {}
            }
        }
        @for row in (0..rows).step_by(rows.div_ceil(TICKS)) {
            @let (at, line) = (Length(MARGIN + (row as f64 + 0.5) * cell), sources.line(statements[row * together].0));
            text x=(at) y=(MARGIN - 6.0) text-anchor="middle" fill=(GREY) { (line) }
            text x=(MARGIN - 11.0) y=(at) dy="0.35em" text-anchor="end" fill=(GREY) { (line) }
        }
        g text-anchor="middle" font-weight="600" {
            text x=(MARGIN + SIDE / 2.0) y=(MARGIN - 28.0) { "To line" }
            text transform={ "translate(11 " (MARGIN + SIDE / 2.0) ") rotate(-90)" } { "From line" }
        }
    };
    html! {
        (svg(MARGIN + SIDE + 16.0, MARGIN + SIDE + 4.0, "The dependences, as a matrix", content))
        (legend(KINDS.map(|kind| (arrow::colour(kind), kind.to_string()))))
        p.note { "What lies on the diagonal or below it leads back, and may close a cycle." }
    }
}
