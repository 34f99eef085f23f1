//! The report on straight-line code: each block as written, and after each rewrite that changed it.

use super::dot::{arrow, cluster, graph, quoted, subgraph};
use super::text::Page;
use crate::diagnostic::count;
use crate::source::Sources;
use crate::transform::{Block, Nest, Stage};
use serde_json::json;

fn title(stage: &Stage) -> String {
    stage.after.map_or("As written".to_owned(), |transform| format!("After {transform}"))
}

pub fn text(blocks: &[Block], sources: &Sources, colour: bool) -> String {
    let mut page = Page::new(sources, colour);
    for block in blocks {
        let [before, after] = [0, block.stages.len() - 1].map(|stage| block.stages[stage].critical_path());
        let change = if after == before { String::new() } else { format!(", and {after} once it is rewritten") };
        let path = count(before as usize, "step");
        page.line(0, &format!("{}: a block whose critical path is {path}{change}", sources.place(block.at)));
        block.stages.iter().for_each(|it| stage(&mut page, it, sources));
        page.decisions(&block.decisions);
        page.line(0, "");
    }
    page.line(0, &format!("{} of straight-line code.", count(blocks.len(), "block")));
    if blocks.iter().any(|block| block.stages.len() > 1) {
        page.line(0, "Blocks run as written unless `--enable renaming,tree-height-reduction` is given.");
    }
    page.text
}

fn stage(page: &mut Page, stage: &Stage, sources: &Sources) {
    page.heading(&title(stage));
    let header = ["", "line", "statement", "step", "waits for"].map(str::to_owned);
    let row = |(position, statement): (usize, &crate::transform::Line)| {
        let arriving = stage.dependences.iter().filter(|it| it.to == position);
        let waits: Vec<String> = arriving
            .map(|it| {
                format!(
                    "S{} ({} {}{})",
                    it.from + 1,
                    it.kind,
                    it.variable,
                    if it.is_certain { "" } else { ", assumed" }
                )
            })
            .collect();
        let line = sources.line(statement.source).to_string();
        [format!("S{}", position + 1), line, statement.text.clone(), statement.step.to_string(), waits.join(", ")]
    };
    let rows: Vec<_> = [header].into_iter().chain(stage.statements.iter().enumerate().map(row)).collect();
    super::text::aligned(&rows).iter().for_each(|row| page.line(4, row));
}

/// The report on the nests, with the blocks beside them.
pub fn json(nests: &[Nest], blocks: &[Block], sources: &Sources) -> String {
    let stage = |stage: &Stage| {
        let statements = stage
            .statements
            .iter()
            .map(|it| json!({ "line": sources.line(it.source), "text": it.text, "step": it.step }));
        let dependences = stage.dependences.iter().map(|it| {
            json!({ "kind": it.kind.to_string(), "variable": *it.variable, "source": it.from, "sink": it.to, "certain": it.is_certain })
        });
        json!({
            "after": stage.after.map(|it| it.name()),
            "critical_path": stage.critical_path(),
            "statements": Vec::from_iter(statements),
            "dependences": Vec::from_iter(dependences),
        })
    };
    let blocks = blocks.iter().map(|it| {
        let stages = Vec::from_iter(it.stages.iter().map(stage));
        json!({ "file": sources.of(it.at).name, "line": sources.line(it.at), "stages": stages })
    });
    let mut report: serde_json::Value = serde_json::from_str(&super::json(nests, sources)).expect("it is JSON");
    report["blocks"] = blocks.collect();
    format!("{report}\n")
}

/// The graphs of the nests, and then one for each stage of each block.
pub fn dot(nests: &[Nest], blocks: &[Block], sources: &Sources) -> String {
    let draw = |block: &Block, (number, stage): (usize, &Stage)| {
        let name = format!("b{}_{number}", block.at.start);
        let nodes = stage
            .statements
            .iter()
            .enumerate()
            .map(|(at, it)| format!("    {name}_{at} [label={}];\n", quoted(&it.text)));
        let edges = stage
            .dependences
            .iter()
            .map(|it| arrow([it.from, it.to].map(|at| format!("{name}_{at}")), it.kind, &it.variable, it.is_certain));
        let label = format!("{}: {}, critical path {}", sources.line(block.at), title(stage), stage.critical_path());
        subgraph(&name, &quoted(&label), nodes.chain(edges).collect())
    };
    let stages = blocks.iter().flat_map(|block| block.stages.iter().enumerate().map(move |stage| draw(block, stage)));
    graph(nests.iter().map(|nest| cluster(nest, sources)).chain(stages).collect())
}
