//! Each loop's verdict as a hint at the end of its line, with the report of `mpas loops` behind it.

use super::hover::markdown;
use super::texts::Texts;
use super::wire::Wire;
use super::workspace::{Workspace, name_of};
use crate::compile::{Checked, Destination};
use crate::diagnostic::list;
use crate::ir::{Stmt, StmtKind, visit};
use crate::source::Span;
use crate::syntax::token::{Keyword, Token};
use crate::transform::Level;
use crate::transform::record::{Coverage, Nest};
use crate::{report, syntax};
use lsp_server::{ErrorCode, Request};
use lsp_types::request::{HoverRequest, InlayHintRequest, Request as _};
use lsp_types::*;
use std::collections::HashMap;
use std::path::Path;

/// The planner's record for one document.
struct Plan {
    texts: Texts,
    nests: Vec<Nest>,
    /// Each loop from its first word to the end of its last statement, with its nest. They are in order.
    loops: Vec<(Span, usize)>,
}

/// The plans for one revision of the workspace. A document with errors has none.
#[derive(Default)]
pub struct Plans {
    revision: u64,
    made: HashMap<String, Option<Plan>>,
}

/// The word at a position, if a loop starts with it.
fn loop_word(texts: &Texts, position: Position) -> Option<Span> {
    let offset = texts.offset(position);
    let (token, span) =
        syntax::tokens(texts.own()).into_iter().find(|(_, span)| span.start <= offset && offset < span.end)?;
    matches!(token, Token::Keyword(Keyword::For | Keyword::While | Keyword::Repeat)).then_some(span)
}

/// Whether a hover has to wait for the planner.
pub fn is_about_a_loop(workspace: &Workspace, hover: &Request) -> bool {
    let at = serde_json::from_value::<TextDocumentPositionParams>(hover.params.clone()).ok();
    at.and_then(|at| loop_word(&workspace.alone(&at.text_document.uri)?, at.position)).is_some()
}

impl Plans {
    pub fn answer(&mut self, wire: &Wire, workspace: &Workspace, requests: Vec<(u64, Request)>) {
        if std::mem::replace(&mut self.revision, workspace.revision) != workspace.revision {
            self.made.clear();
        }
        for (revision, request) in requests {
            let uri = serde_json::from_value(request.params["textDocument"]["uri"].clone());
            if uri.is_ok_and(|uri| workspace.document(&uri).is_some_and(|it| it.revision > revision)) {
                wire.refuse(request.id, ErrorCode::ContentModified, "the text has changed since");
            } else if request.method == HoverRequest::METHOD {
                wire.answer::<HoverRequest>(request, |it| {
                    let at = it.text_document_position_params;
                    Ok(self.plan(workspace, &at.text_document.uri).and_then(|plan| plan.hover(at.position)))
                });
            } else {
                wire.answer::<InlayHintRequest>(request, |it| {
                    Ok(Some(
                        self.plan(workspace, &it.text_document.uri).map_or(Vec::new(), |plan| plan.hints(it.range)),
                    ))
                });
            }
        }
    }

    fn plan(&mut self, workspace: &Workspace, uri: &Url) -> Option<&Plan> {
        let make = |name: &String| {
            let (texts, checked) = workspace.check(name, workspace.text(uri)?);
            Some(Plan::new(texts, checked.ok()?))
        };
        self.made.entry(name_of(uri)).or_insert_with_key(make).as_ref()
    }
}

fn extent(statement: &Stmt) -> Span {
    let mut extent = statement.span;
    visit::any_statement(std::slice::from_ref(statement), |inner| {
        extent.end = extent.end.max(inner.span.end);
        false
    });
    extent
}

impl Plan {
    fn new(texts: Texts, mut checked: Checked) -> Plan {
        let mut extents = Vec::new();
        for routine in checked.program.routines.values() {
            visit::any_statement(&routine.body, |it| {
                let is_loop = matches!(it.kind, StmtKind::For(_) | StmtKind::While { .. } | StmtKind::Repeat { .. });
                extents.extend((is_loop && texts.is_own(it.span)).then(|| extent(it)));
                false
            });
        }
        extents.sort();
        checked.suppose_vector_unit(Destination::Model);
        let nests = checked.optimise(Destination::Model, Level::Full);
        let heads: HashMap<u32, usize> = nests.iter().enumerate().map(|(at, nest)| (nest.head.start, at)).collect();
        let (mut loops, mut outer) = (Vec::new(), None);
        for extent in extents {
            let around = outer.filter(|&(outer, _): &(Span, usize)| extent.end <= outer.end);
            outer = heads.get(&extent.start).map(|&nest| (extent, nest)).or(around);
            loops.extend(outer.map(|(_, nest)| (extent, nest)));
        }
        Plan { texts, nests, loops }
    }

    /// How much of a loop is vector code. The outermost of a nest also says by what means.
    fn label(&self, extent: Span, nest: &Nest) -> String {
        let verdict = |coverage| match coverage {
            Coverage::Full => "vector",
            Coverage::Partial => "partly vector",
            Coverage::None => "scalar",
        };
        if extent.start != nest.head.start {
            let inside =
                nest.verdicts.iter().filter(|it| extent.start <= it.statement.start && it.statement.start < extent.end);
            return verdict(Coverage::of(inside)).to_owned();
        }
        match Vec::from_iter(nest.transforms().iter().map(ToString::to_string)) {
            means if means.is_empty() => verdict(nest.coverage()).to_owned(),
            means => format!("{}, by {}", verdict(nest.coverage()), list(&means, "and")),
        }
    }

    fn report(&self, nest: &Nest) -> MarkupContent {
        let (text, name) = (report::loops::nest(nest, &self.texts.sources), &self.texts.name);
        let file = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
        markdown("text", text.replacen(name, &file, 1).trim_end(), "")
    }

    fn hints(&self, range: Range) -> Vec<InlayHint> {
        let (mut hints, mut reports) = (Vec::new(), HashMap::new());
        for &(extent, at) in &self.loops {
            let position = self.texts.position(self.texts.own().line_span(self.texts.sources.line(extent)).end);
            if (range.start.line..=range.end.line).contains(&position.line) {
                let report = reports.entry(at).or_insert_with(|| self.report(&self.nests[at]));
                hints.push(InlayHint {
                    position,
                    label: self.label(extent, &self.nests[at]).into(),
                    tooltip: Some(report.clone().into()),
                    padding_left: Some(true),
                    padding_right: None,
                    kind: None,
                    text_edits: None,
                    data: None,
                });
            }
        }
        hints
    }

    fn hover(&self, position: Position) -> Option<Hover> {
        let word = loop_word(&self.texts, position)?;
        let &(_, nest) = self.loops.iter().find(|(extent, _)| extent.start == word.start)?;
        Some(Hover {
            contents: HoverContents::Markup(self.report(&self.nests[nest])),
            range: Some(self.texts.range(word)),
        })
    }
}
