//! The planner's verdict on each loop of a document, with the report of `mpas loops` behind it.

use super::texts::Texts;
use crate::compile::{Checked, Destination};
use crate::diagnostic::list;
use crate::ir::{Program, Stmt, StmtKind, visit};
use crate::report;
use crate::source::Span;
use crate::transform::Level;
use crate::transform::record::{Coverage, Nest};
use lsp_types::{Position, Range};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub struct Verdict {
    /// Its FOR, WHILE or REPEAT.
    pub word: Range,
    pub end_of_line: Position,
    pub label: String,
    /// That of its whole nest.
    pub report: Arc<str>,
}

/// In the order of the text.
pub fn verdicts(texts: &Texts, mut checked: Checked) -> Vec<Verdict> {
    let loops = loops(texts, &checked.program);
    checked.suppose_vector_unit(Destination::Model);
    let nests = checked.optimise(Destination::Model, Level::Full);
    let heads: HashMap<u32, &Nest> = nests.iter().map(|nest| (nest.head.start, nest)).collect();
    let (mut verdicts, mut outer) = (Vec::new(), None);
    for extent in loops {
        if let Some(&nest) = heads.get(&extent.start) {
            outer = Some((extent, nest, report(nest, texts)));
        }
        if let Some((_, nest, report)) = outer.as_ref().filter(|(outer, ..)| extent.end <= outer.end) {
            verdicts.push(Verdict {
                word: texts.range(texts.word_at(extent.start)),
                end_of_line: texts.position(texts.own().line_span(texts.sources.line(extent)).end),
                label: label(extent, nest),
                report: report.clone(),
            });
        }
    }
    verdicts
}

/// Each of the document's own loops, from its first word to the end of its last statement.
fn loops(texts: &Texts, program: &Program) -> Vec<Span> {
    let mut extents = Vec::new();
    for routine in program.routines.values() {
        visit::any_statement(&routine.body, |it| {
            let is_loop = matches!(it.kind, StmtKind::For(_) | StmtKind::While { .. } | StmtKind::Repeat { .. });
            extents.extend((is_loop && texts.is_own(it.span)).then(|| extent(it)));
            false
        });
    }
    extents.sort();
    extents
}

fn extent(statement: &Stmt) -> Span {
    let mut extent = statement.span;
    visit::any_statement(std::slice::from_ref(statement), |inner| {
        extent.end = extent.end.max(inner.span.end);
        false
    });
    extent
}

/// How much of a loop is vector code. The outermost of a nest also says by what means.
fn label(extent: Span, nest: &Nest) -> String {
    let word = |coverage| match coverage {
        Coverage::Full => "vector",
        Coverage::Partial => "partly vector",
        Coverage::None => "scalar",
    };
    if extent.start != nest.head.start {
        let inside = nest.verdicts.iter().filter(|it| (extent.start..extent.end).contains(&it.statement.start));
        return word(Coverage::of(inside)).to_owned();
    }
    match Vec::from_iter(nest.transforms().iter().map(ToString::to_string)) {
        means if means.is_empty() => word(nest.coverage()).to_owned(),
        means => format!("{}, by {}", word(nest.coverage()), list(&means, "and")),
    }
}

fn report(nest: &Nest, texts: &Texts) -> Arc<str> {
    let file = Path::new(&texts.name).file_name().unwrap_or_default().to_string_lossy();
    report::loops::nest(nest, &texts.sources).replacen(&texts.name, &file, 1).trim_end().into()
}
