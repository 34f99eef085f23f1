//! The dependence graphs for Graphviz, drawn as the textbooks draw them: an anti-dependence has a bar
//! across its arrow, and an output dependence a circle. One that had to be assumed is dashed.

use crate::report::text::quote;
use crate::source::{Sources, Span};
use crate::transform::record::{Dependence, Kind, Nest};
use std::collections::{BTreeMap, BTreeSet};

pub fn dot(nests: &[Nest], sources: &Sources) -> String {
    graph(nests.iter().map(|nest| cluster(nest, sources)).collect())
}

pub(super) fn graph(clusters: String) -> String {
    format!("digraph loops {{\n  node [shape=box, fontname=monospace];\n{clusters}}}\n")
}

pub(super) fn subgraph(name: &str, label: &str, lines: String) -> String {
    format!("  subgraph cluster_{name} {{\n    label={label};\n{lines}  }}\n")
}

pub(super) fn cluster(nest: &Nest, sources: &Sources) -> String {
    // An IF or an inner FOR has no verdict, but it may have dependences.
    let ends = nest.dependences.iter().flat_map(|it| [it.source.statement, it.sink.statement]);
    let mut colours: BTreeMap<Span, &str> = ends.map(|statement| (statement, "black")).collect();
    colours.extend(nest.verdicts.iter().map(|it| (it.statement, if it.is_vector { "darkgreen" } else { "red" })));
    let nodes = colours
        .iter()
        .map(|(&span, colour)| format!("    s{} [label={}, color={colour}];\n", span.start, label(span, sources)));
    let edges: BTreeSet<String> = nest.dependences.iter().map(edge).collect();
    subgraph(&nest.head.start.to_string(), &label(nest.head, sources), nodes.chain(edges).collect())
}

fn edge(it: &Dependence) -> String {
    let ends = [&it.source, &it.sink].map(|end| format!("s{}", end.statement.start));
    arrow(ends, it.kind, &format!("{} ({})", it.variable, it.vector().join(", ")), it.is_certain)
}

pub(super) fn arrow([from, to]: [String; 2], kind: Kind, subject: &str, is_certain: bool) -> String {
    let head = match kind {
        Kind::Flow => "normal",
        Kind::Anti => "normaltee",
        Kind::Output => "normalodot",
    };
    let (label, style) = (quoted(&format!("{kind} {subject}")), if is_certain { "solid" } else { "dashed" });
    format!("    {from} -> {to} [label={label}, arrowhead={head}, style={style}];\n")
}

/// A statement's line number and text.
fn label(span: Span, sources: &Sources) -> String {
    quoted(&format!("{}: {}", sources.line(span), quote(span, sources, 200)))
}

/// Graphviz reads `&lt;` and the like in any string.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
