//! Straight-line code: how many of a block's assignments could run at once, and how to make that more.
//!
//! A block is analysed as the body of a loop that runs once, so its graph is that of any loop. No engine runs two
//! scalar statements at a time, so the rewrites reach the program only when `--enable` asks for them.

mod height;
pub mod renaming;
mod schedule;

use super::draft::Draft;
use super::explain::Wording;
use super::planner::{Planner, Setting};
use super::record::{Decision, Kind, Phrase, Transform};
use crate::depend::graph::Graph;
use crate::ir::*;
use crate::source::Span;
use height::Hindrance;
use schedule::{Schedule, position};

/// The analysis takes time in the square of a block's length or more, so a longer run is cut into several.
const LONGEST: usize = 50;

/// What the planner found in a run of assignments outside any loop.
#[derive(Clone, Debug)]
pub struct Block {
    pub at: Span,
    /// As written, and then after each transformation that changed it.
    pub stages: Vec<Stage>,
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub after: Option<Transform>,
    pub statements: Vec<Line>,
    pub dependences: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub source: Span,
    pub text: String,
    /// The earliest step in which it can end.
    pub step: u32,
}

/// A dependence between two of a stage's statements, by their positions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: Kind,
    pub variable: Name,
    pub is_certain: bool,
}

impl Stage {
    pub fn critical_path(&self) -> u32 {
        self.statements.iter().map(|it| it.step).max().unwrap_or(0)
    }

    fn new(graph: &Graph, code: &[Stmt], after: Option<Transform>) -> Stage {
        let (mut schedule, wording) = (Schedule::new(graph), Wording::new(graph));
        let mut statements = Vec::new();
        for (source, (place, value)) in code.iter().filter_map(|it| Some((it.span, it.as_assignment()?))) {
            schedule.add(value);
            let text =
                format!("{} := {}", print::place(wording.program, place), print::expression(wording.program, value));
            statements.push(Line { source, text, step: schedule.ends[statements.len()] });
        }
        let mut dependences = Vec::from_iter(schedule.direct().map(|it| Edge {
            from: position(it.from),
            to: position(it.to),
            kind: it.kind,
            variable: wording.access(it.source).into(),
            is_certain: it.doubt.is_none(),
        }));
        dependences.sort();
        dependences.dedup();
        Stage { after, statements, dependences }
    }
}

impl Planner<'_> {
    pub(super) fn straighten_on_request(&mut self, body: &mut Vec<Stmt>) {
        let target = self.target;
        let wanted = |transform| target.allows(transform) && target.choices.enables(transform);
        if wanted(Transform::Renaming) || wanted(Transform::TreeHeightReduction) {
            self.straighten(body, &wanted);
        }
    }

    /// Rewrites the blocks outside the loops of a sequence, with those of the two transformations that are `wanted`.
    pub(super) fn straighten(&mut self, body: &mut Vec<Stmt>, wanted: &dyn Fn(Transform) -> bool) -> Vec<Block> {
        let is_simple =
            |it: &Stmt| it.is_plain() && it.as_assignment().is_some_and(|it| !it.0.is_in_buffer() && it.1.is_pure());
        let (old, mut blocks) = (std::mem::take(body), Vec::new());
        for run in old.chunk_by(|a, b| is_simple(a) && is_simple(b)).flat_map(|run| run.chunks(LONGEST)) {
            if let Some((block, code)) = is_simple(&run[0]).then(|| self.block(run, wanted)).flatten() {
                blocks.extend(Some(block).filter(|it| run.len() > 1 || !it.decisions.is_empty()));
                body.extend(code);
                continue;
            }
            for mut statement in run.iter().cloned() {
                if !statement.is_loop() {
                    statement.bodies_mut().into_iter().for_each(|inner| blocks.extend(self.straighten(inner, wanted)));
                }
                body.push(statement);
            }
        }
        blocks
    }

    fn block(&mut self, code: &[Stmt], wanted: &dyn Fn(Transform) -> bool) -> Option<(Block, Vec<Stmt>)> {
        let (at, zero) = (code[0].span, Expr::integer(0, code[0].span));
        let once = For::over(&self.program.declare(self.routine, "once", TypeId::INTEGER, at), zero, code.to_vec());
        let (mut draft, mut block) = (Draft::new(once.at(at)), Block { at, stages: Vec::new(), decisions: Vec::new() });
        let mut decide = |transform, is_applied, why| block.decisions.push(Decision { transform, at, is_applied, why });
        block.stages.push(self.stage(&draft.statement, None)?);
        let transform = Transform::Renaming;
        if let Some(change) =
            self.look_at(&draft.statement, Setting::default(), renaming::rewrite).filter(|_| wanted(transform))
        {
            decide(transform, true, vec![change.why.join("; ").into()]);
            draft.apply(transform, change, self.program);
            block.stages.push(self.stage(&draft.statement, Some(transform))?);
        }
        let renamed = draft.statement.as_for()?;
        let (transform, mut code) = (Transform::TreeHeightReduction, renamed.body.clone());
        let temporaries = Vec::from_iter(renamed.assigned_variables().into_iter().filter(|&it| it > renamed.index));
        if wanted(transform) {
            let graph = Graph::new(self.program, self.facts, &[], &draft.statement)?;
            let lowered = height::lower(&graph, &renamed.body, &temporaries, self.target.choices.fast_math);
            let lines =
                |positions: Vec<usize>| Phrase::Statements(positions.into_iter().map(|it| code[it].span).collect());
            for (hindrance, why) in [
                (Hindrance::Rounding, " would round reals differently; --fast-math allows that"),
                (Hindrance::Overflow, " could change whether integers overflow"),
            ] {
                let hindered: Vec<usize> =
                    lowered.hindered.iter().filter(|it| it.1 == hindrance).map(|it| it.0).collect();
                if !hindered.is_empty() {
                    decide(transform, false, vec!["regrouping ".into(), lines(hindered), why.into()]);
                }
            }
            if !lowered.changed.is_empty() {
                decide(
                    transform,
                    true,
                    vec!["the terms of ".into(), lines(lowered.changed), " are paired as they become ready".into()],
                );
                code = lowered.code;
                block.stages.push(self.stage(&renamed.with_body(code.clone()).at(at), Some(transform))?);
            }
        }
        let locals =
            temporaries.into_iter().filter(|&it| code.iter().any(|statement| statement.mentions(it))).collect();
        Some((block, Stmt::block(locals, code, at)))
    }

    fn stage(&self, once: &Stmt, after: Option<Transform>) -> Option<Stage> {
        Some(Stage::new(&Graph::new(self.program, self.facts, &[], once)?, &once.as_for()?.body, after))
    }
}
