//! Gives threads to loops that are already planned.
//!
//! A loop that has been cut into blocks has unknown bounds, and lies under a FORALL, so it can no longer be fused with
//! its neighbours or skewed in time. A sweep therefore waits until all that is done. A nest that accumulates, such as a
//! matrix product, is cut first: the planner may well move its parallel loop innermost.

use super::choice::{Shape, Way};
use super::privatisation::{Last, Private};
use super::reduction::Care;
use crate::depend::region::{LoopId, Region};
use crate::ir::*;
use crate::source::Span;
use crate::transform::planner::{Planner, Setting};

impl Way {
    /// Whether it is likely to be found again in what the planner makes of the loop.
    pub(super) fn can_wait(&self, program: &Program, statement: &Stmt) -> bool {
        let is_light =
            |it: &Private| it.last != Last::Latest && program.types.is_scalar(program.variables[it.variable].ty);
        // A jammed nest is no rectangle, so a table is cut into tiles first.
        let is_table = |it: &Stmt| it.as_for().is_some_and(|it| it.table_entry().is_some());
        let totals = Vec::from_iter(self.totals.iter().map(|it| it.variable));
        self.totals.iter().all(|it| it.care == Care::None)
            && self.privates.iter().all(is_light)
            && match self.shape {
                Shape::Doall | Shape::Columns | Shape::Coalesced => !accumulates(statement, &totals),
                Shape::Wavefront { .. } => totals.is_empty() && !statement.bodies()[0].iter().any(is_table),
                Shape::Aligned(_) | Shape::Doacross(_) => false,
            }
    }
}

impl Planner<'_> {
    pub(in crate::transform) fn leave_to_wait(&mut self, statement: &Stmt) {
        statement.each(|it| {
            self.survey.waiting.extend(it.is_loop().then_some(it.span));
        });
    }

    /// Gives threads to the loops of a routine that have waited.
    pub(in crate::transform) fn thread(&mut self, body: &mut Vec<Stmt>) {
        self.survey.is_planned = true;
        let is_repeated = self.survey.repeated.contains(&self.routine);
        if self.has_team()
            && self.target.team.is_threads()
            && !self.log.nests.is_empty()
            && !self.is_slight(body, is_repeated)
        {
            self.survey.liveness.revise(self.program, &self.facts.calls, self.routine, body);
            self.thread_sequence(body, &[], None);
        }
        self.survey.is_planned = false;
    }

    /// `nest` is the head of the outermost loop around the statements.
    fn thread_sequence(&mut self, body: &mut Vec<Stmt>, enclosing: &[For], nest: Option<Span>) {
        let is_repeated = self.survey.repeated.contains(&self.routine) || nest.is_some();
        for mut statement in std::mem::take(body) {
            let is_left = match &statement.kind {
                StmtKind::For(head) if head.hints.scalar || self.survey.settled.contains(&statement.span) => true,
                StmtKind::Forall(_) | StmtKind::Fork(_) => true,
                _ => statement.is_loop() && self.is_slight(std::slice::from_ref(&statement), is_repeated),
            };
            if is_left {
                body.push(statement);
            } else if let Some(code) = self.thread_loop(&statement, enclosing, nest, is_repeated) {
                body.extend(code);
            } else {
                let nest = nest.or(statement.is_loop().then_some(statement.span));
                let enclosing = [enclosing, self.steady_head(&statement).as_slice()].concat();
                let arms = if has_fallback(&statement) { 1 } else { usize::MAX };
                statement
                    .bodies_mut()
                    .into_iter()
                    .take(arms)
                    .for_each(|inner| self.thread_sequence(inner, &enclosing, nest));
                body.push(statement);
            }
        }
    }

    /// The head of a FOR whose bounds are sure to hold for the loops inside it.
    fn steady_head(&self, statement: &Stmt) -> Option<For> {
        let head = statement.as_for().filter(|it| it.holds_loop())?;
        let region = Region::new(self.program, self.facts, &[], statement)?;
        let is_steady =
            region.loops[LoopId::ROOT].is_steady && region.statements.values().all(|it| it.barrier.is_none());
        is_steady.then(|| head.head())
    }

    fn thread_loop(
        &mut self,
        statement: &Stmt,
        enclosing: &[For],
        nest: Option<Span>,
        is_repeated: bool,
    ) -> Option<Vec<Stmt>> {
        let head = statement.as_for()?;
        // A loop that was not parallel as written has not become so, while it still sweeps one array again and again.
        let is_again = |it: &Stmt| {
            it.as_assignment().is_some_and(|(place, _)| !place.steps.is_empty() && !place.varies_with(head.index))
        };
        if self.survey.refused.contains(&(statement.span, head.index)) && visit::any_statement(&head.body, is_again) {
            return None;
        }
        // The log writes in its last record.
        let (start, last) = (nest.unwrap_or(statement.span).start, self.log.nests.len() - 1);
        let own = self.log.nests.partition_point(|it| it.head.start <= start).saturating_sub(1);
        self.log.nests.swap(own, last);
        let setting = Setting { enclosing, ..Setting::default() };
        let verdict = self.consider(statement, setting, is_repeated);
        let plan = self.adopt(verdict, statement);
        self.log.nests.swap(own, last);
        Some(self.carry_out(statement, &plan?, &|_, _| {}))
    }
}

/// Whether it is a test of the planner's, with the loop as written after its ELSE. That seldom runs.
fn has_fallback(statement: &Stmt) -> bool {
    matches!(&statement.kind, StmtKind::If { otherwise, .. } if otherwise.iter().any(|it| it.is_loop() && it.span == statement.span))
}

/// Whether a loop assigns only elements, each once, so that it is not worth a look before its time.
pub fn is_plain_sweep(statement: &Stmt) -> bool {
    statement.as_for().is_some_and(|it| it.assigned_variables().is_empty()) && !accumulates(statement, &[])
}

/// Whether some FOR loop of a nest works on the same place in one iteration after another, other than on `totals`.
pub fn accumulates(nest: &Stmt, totals: &[VariableId]) -> bool {
    nest.any(|statement| {
        statement.as_for().is_some_and(|head| {
            visit::any_statement(&head.body, |it| match it.as_assignment() {
                Some((place, _)) if totals.contains(&place.root) => false,
                Some((place, _)) if place.steps.is_empty() => is_assigned_first(&head.body, place.root).is_none(),
                Some((place, _)) => !place.varies_with(head.index),
                None => false,
            })
        })
    })
}
