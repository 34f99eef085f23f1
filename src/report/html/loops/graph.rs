//! The dependence graph of a nest. The statements stand in their order; the arrows that lead down are on their right,
//! and those that lead back, without which there is no cycle, on their left.

use super::arrow::{self, KINDS};
use super::{matrix, verdict};
use crate::report::html::colour::GREY;
use crate::report::html::{Length, svg};
use crate::report::text::quote;
use crate::source::{Sources, Span};
use crate::transform::record::{Coverage, Dependence, Kind, Nest};
use maud::{Markup, html};
use std::collections::BTreeMap;
use std::f64::consts::PI;

/// A larger graph is drawn as a matrix.
const MOST_STATEMENTS: usize = 14;
const MOST_EDGES: usize = 28;
const LONGEST_CYCLE: usize = 6;
const QUOTED: usize = 34;

/// In pixels: a character of a statement and of a label; between two ends of arrows, two lanes, and two statements.
const LETTER: f64 = 7.9;
const SMALL_LETTER: f64 = 6.6;
const PORT: f64 = 17.0;
const LANE: f64 = 11.0;
const GAP: f64 = 12.0;

/// All the dependences of one kind from one statement to another.
struct Edge {
    from: usize,
    to: usize,
    kind: Kind,
    is_certain: bool,
    labels: Vec<String>,
    /// How many others it has to pass on the outside.
    lane: usize,
}

impl Edge {
    fn leads_down(&self) -> bool {
        self.from < self.to
    }

    fn top(&self) -> usize {
        self.from.min(self.to)
    }

    fn bottom(&self) -> usize {
        self.from.max(self.to)
    }

    fn label(&self) -> String {
        match &self.labels[..] {
            [only] => only.clone(),
            [first, second] if first.len() + second.len() <= 12 => format!("{first} {second}"),
            labels => format!("{} +{}", labels[0], labels.len() - 1),
        }
    }
}

/// The statements in their order, with their colours. An IF or an inner FOR has no verdict, but may have dependences.
fn statements(nest: &Nest) -> Vec<(Span, &'static str)> {
    let ends = nest.dependences.iter().flat_map(|it| [it.source.statement, it.sink.statement]);
    let mut colours = BTreeMap::from_iter(ends.map(|statement| (statement, GREY)));
    let colour = |is_vector| verdict(if is_vector { Coverage::Full } else { Coverage::None }).1;
    colours.extend(nest.verdicts.iter().map(|it| (it.statement, colour(it.is_vector))));
    colours.into_iter().collect()
}

pub fn draw(nest: &Nest, sources: &Sources) -> Markup {
    let all = statements(nest);
    if nest.dependences.is_empty() {
        return html! { p.note { "The analysis has recorded none." } };
    } else if let Some(graph) = graph(&all, &nest.dependences, sources) {
        return graph;
    }
    let cycles = nest.verdicts.iter().map(|it| &it.reason.cycle).filter(|cycle| cycle.len() <= LONGEST_CYCLE);
    let cycle = cycles.rev().max_by_key(|cycle| cycle.len());
    let on_cycle = |it: &(Span, _)| cycle.is_some_and(|cycle| cycle.iter().any(|link| link.from == it.0));
    let few = Vec::from_iter(all.iter().copied().filter(on_cycle));
    html! {
        (matrix::draw(&all, &nest.dependences, sources))
        @if let Some(graph) = graph(&few, &nest.dependences, sources).filter(|_| !few.is_empty()) {
            p.note { "One of the cycles that keep statements scalar:" }
            (graph)
        }
    }
}

/// The shortest get the inner lanes. Nothing, if there are too many.
fn edges(statements: &[(Span, &str)], dependences: &[Dependence]) -> Option<Vec<Edge>> {
    let place = |span| statements.binary_search_by_key(&span, |it| it.0).ok();
    let mut edges = Vec::<Edge>::new();
    for it in dependences {
        let (Some(from), Some(to)) = (place(it.source.statement), place(it.sink.statement)) else { continue };
        match edges.iter().position(|edge| (edge.from, edge.to, edge.kind) == (from, to, it.kind)) {
            Some(known) => {
                let (edge, label) = (&mut edges[known], arrow::label(it));
                edge.is_certain |= it.is_certain;
                edge.labels.extend((edge.labels.len() < MOST_EDGES && !edge.labels.contains(&label)).then_some(label));
            }
            None if edges.len() == MOST_EDGES => return None,
            None => edges.push(Edge {
                from,
                to,
                kind: it.kind,
                is_certain: it.is_certain,
                labels: vec![arrow::label(it)],
                lane: 0,
            }),
        }
    }
    edges.sort_by_key(|edge| edge.bottom() - edge.top());
    for next in 0..edges.len() {
        let edge = &edges[next];
        // Two that only share a statement leave it at different heights.
        let overlaps = |other: &&Edge| {
            other.leads_down() == edge.leads_down() && other.top() < edge.bottom() && edge.top() < other.bottom()
        };
        edges[next].lane = edges[..next].iter().filter(overlaps).map(|other| other.lane + 1).max().unwrap_or(0);
    }
    Some(edges)
}

/// The top and the height of each statement, and the heights at which each edge leaves and arrives.
fn heights(statements: usize, edges: &[Edge]) -> (Vec<(f64, f64)>, Vec<[f64; 2]>) {
    let (mut boxes, mut ends, mut top) = (Vec::new(), vec![[0.0; 2]; edges.len()], GAP);
    for statement in 0..statements {
        // From above, the inner lane first; then the loops; then to below, the outer lane first. So few lines cross.
        let sides = [false, true].map(|leads_down| {
            let mut ports = Vec::new();
            for (number, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.leads_down() == leads_down) {
                for (end, (here, there)) in [(edge.from, edge.to), (edge.to, edge.from)].into_iter().enumerate() {
                    let lane = if there < here { edge.lane as isize } else { -(edge.lane as isize) };
                    ports.extend((here == statement).then_some((there.cmp(&here), lane, number, end)));
                }
            }
            ports.sort();
            ports
        });
        let height = (sides[0].len().max(sides[1].len()) as f64 * PORT).max(28.0);
        for ports in sides {
            let first = top + (height - (ports.len() as f64 - 1.0) * PORT) / 2.0;
            (0..).zip(ports).for_each(|(place, (.., edge, end))| ends[edge][end] = first + f64::from(place) * PORT);
        }
        boxes.push((top, height));
        top += height + GAP;
    }
    (boxes, ends)
}

fn graph(statements: &[(Span, &str)], dependences: &[Dependence], sources: &Sources) -> Option<Markup> {
    let edges = edges(statements, dependences).filter(|_| statements.len() <= MOST_STATEMENTS)?;
    let (boxes, ends) = heights(statements.len(), &edges);
    let text = |&(span, _): &(Span, _)| format!("{}: {}", sources.line(span), quote(span, sources, QUOTED));
    let texts = Vec::from_iter(statements.iter().map(text));
    // On each side the labels come first, and the lanes lie beyond them.
    let [(left_labels, left), (right_labels, right)] = [false, true].map(|leads_down| {
        let side = || edges.iter().filter(|edge| edge.leads_down() == leads_down);
        let labels = side().map(|edge| edge.label().chars().count() as f64 * SMALL_LETTER + 12.0).fold(0.0, f64::max);
        (labels, labels + side().map(|edge| edge.lane as f64 * LANE + 8.0).fold(2.0, f64::max))
    });
    let width = texts.iter().map(|text| text.chars().count()).max()? as f64 * LETTER + 16.0;
    let bottom = boxes.last().map(|(top, height)| top + height + 2.0 * GAP)?;
    let mut keys =
        Vec::from_iter(KINDS.into_iter().filter(|&kind| edges.iter().any(|it| it.kind == kind)).map(|it| (it, true)));
    keys.extend(edges.iter().find(|edge| !edge.is_certain).map(|edge| (edge.kind, false)));
    let content = html! {
        @for ((&(_, colour), &(top, height)), text) in statements.iter().zip(&boxes).zip(&texts) {
            rect x=(Length(left)) y=(top) width=(Length(width)) height=(height) rx="5" fill=(colour) fill-opacity="0.13" stroke=(colour) {}
            text x=(Length(left + 8.0)) y=(top + height / 2.0) dy="0.35em" font-family="monospace" { (text) }
        }
        @for (edge, &[start, end]) in edges.iter().zip(&ends) {
            @let (x, out, labels) = if edge.leads_down() { (left + width, 1.0, right_labels) } else { (left, -1.0, left_labels) };
            @let (far, turn) = (x + out * (labels + edge.lane as f64 * LANE), 6f64.copysign(end - start));
            @let path = format!(
                "M{0} {start}H{1}q{2} 0 {2} {turn}V{3}q0 {turn} {4} {turn}H{5}",
                Length(x), Length(far), 6.0 * out, end - turn, -6.0 * out, Length(x + 3.0 * out),
            );
            g {
                title { (edge.kind) ": " (edge.labels.join("; ")) }
                (arrow::shaft(edge.kind, edge.is_certain, &path))
                (arrow::heads(edge.kind, &arrow::head(edge.kind, (x + out, end), if out > 0.0 { PI } else { 0.0 })))
                text x=(Length(x + 6.0 * out)) y=(start - 4.0) font-size="11" font-family="monospace" fill=(arrow::colour(edge.kind))
                    text-anchor=(if out > 0.0 { "start" } else { "end" }) { (edge.label()) }
            }
        }
        @for (place, &(kind, is_certain)) in (0..).zip(&keys) {
            @let meaning = if is_certain { kind.to_string() } else { "assumed".to_owned() };
            (arrow::key(kind, is_certain, &meaning, (2.0 + 100.0 * f64::from(place), bottom)))
        }
    };
    let all = (left + width + right).max(100.0 * keys.len() as f64 + 10.0);
    Some(svg(all, bottom + GAP, "The dependence graph", content))
}
