//! The dependence graphs for Graphviz, drawn as the textbooks draw them: an anti-dependence has a bar
//! across its arrow, and an output dependence a circle. One that had to be assumed is dashed.

use crate::source::{Sources, Span};
use crate::transform::record::{Dependence, Kind, Nest};
use std::collections::{BTreeMap, BTreeSet};

pub fn dot(nests: &[Nest], sources: &Sources) -> String {
    let clusters: String = nests.iter().map(|nest| cluster(nest, sources)).collect();
    format!("digraph loops {{\n  node [shape=box, fontname=monospace];\n{clusters}}}\n")
}

fn cluster(nest: &Nest, sources: &Sources) -> String {
    // An IF or an inner FOR has no verdict, but it may have dependences.
    let ends = nest.dependences.iter().flat_map(|it| [it.source.statement, it.sink.statement]);
    let mut colours: BTreeMap<Span, &str> = ends.map(|statement| (statement, "black")).collect();
    colours.extend(nest.verdicts.iter().map(|it| (it.statement, if it.is_vector { "darkgreen" } else { "red" })));
    let nodes = colours
        .iter()
        .map(|(&span, colour)| format!("    s{} [label={}, color={colour}];\n", span.start, label(span, sources)));
    let edges: BTreeSet<String> = nest.dependences.iter().map(edge).collect();
    let lines: String = nodes.chain(edges).collect();
    format!("  subgraph cluster_{} {{\n    label={};\n{lines}  }}\n", nest.head.start, label(nest.head, sources))
}

fn edge(it: &Dependence) -> String {
    let arrow = match it.kind {
        Kind::Flow => "normal",
        Kind::Anti => "normaltee",
        Kind::Output => "normalodot",
    };
    let part =
        |(distance, direction): (&Option<i64>, &char)| distance.map_or(direction.to_string(), |it| it.to_string());
    let vector: Vec<String> = it.distance.iter().zip(&it.direction).map(part).collect();
    let label = quoted(&format!("{} {} ({})", it.kind, it.variable, vector.join(", ")));
    let (from, to) = (it.source.statement.start, it.sink.statement.start);
    let style = if it.is_certain { "solid" } else { "dashed" };
    format!("    s{from} -> s{to} [label={label}, arrowhead={arrow}, style={style}];\n")
}

/// A statement's line number and text.
fn label(span: Span, sources: &Sources) -> String {
    let source = sources.of(span);
    let words: Vec<&str> = source.text[source.range(span)].split_whitespace().collect();
    quoted(&format!("{}: {}", sources.line(span), words.join(" ")))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
