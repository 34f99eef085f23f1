//! Turns FOR loops into processes or threads.
//!
//! `finding` says what stands between a loop's iterations, and `choice` picks a way round it, by the estimates of
//! `work` and `team`. `doall` then puts the loop under a FORALL, with what each transformation adds to the `gang`.
//! The result is plain source, in which the planner goes on to vectorise what each worker runs.

mod alignment;
mod axis;
mod choice;
mod coalescing;
mod doacross;
mod doall;
mod finding;
mod forall;
mod gang;
mod liveness;
mod privatisation;
mod reduction;
mod schedule;
mod scratch;
mod survey;
mod team;
mod wavefront;
mod wording;
mod work;

pub use forall::follow_schedules;
pub use survey::Survey;
pub use team::Team;

use super::planner::{self, Planner, Setting};
use super::record::{Parallelism, Speedup};
use super::{Choices, Level, Target, Transform};
use crate::ir::*;
use crate::source::Span;
use choice::{Chooser, Plan, Shape, Way};
use privatisation::Last;
use reduction::Care;
use wording::Notes;
use work::Estimator;

impl Planner<'_> {
    /// Records how much of a nest, as it was written, could run in parallel.
    pub(super) fn find_parallelism(&mut self, nest: &Stmt) {
        let choices = Choices::NONE.with_fast_math(self.target.choices.fast_math);
        let (target, mut found) = (&Target { level: Level::Full, choices, ..*self.target }, Parallelism::None);
        visit::any_statement(if self.log.explains { std::slice::from_ref(nest) } else { &[] }, |statement| {
            let graph = statement
                .as_for()
                .and_then(|_| planner::analyse(self.program, self.facts, statement, Setting::default()));
            if let Some(graph) = &graph {
                let notes = Notes::new(graph, target, false);
                found = found.max(Chooser { graph, survey: self.survey, target, enclosing: &[], notes }.parallelism());
            }
            found == Parallelism::Doall
        });
        self.log.nest().parallelism = found;
        // The decisions will say more.
        if self.target.team != Team::None && self.target.level == Level::Full {
            self.log.nest().parallel.clear();
        }
    }

    /// The planned code for a loop whose iterations are shared among the team, if they can be and that pays.
    pub(super) fn parallelise(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        // Threads get a plain sweep only in the end, when it has been fused and tiled with its neighbours.
        let is_sweep =
            || statement.is_plain() && statement.as_for().is_some_and(|it| it.assigned_variables().is_empty());
        if self.target.team.is_threads() && is_sweep() {
            return None;
        }
        let is_repeated = self.routine != RoutineId::MAIN || self.log.nest().head != statement.span;
        let plan = self.consider(statement, setting, is_repeated, |_| true)?;
        // The loops that are added are put down to the index.
        self.survey.settled.extend([statement.span, statement.as_for()?.index_span]);
        self.survey.is_inside = true;
        let code = self.carry_out(statement, &plan, &|planner, nest| planner.sequence(nest, setting.enclosing));
        self.survey.is_inside = false;
        Some(code)
    }

    /// Gives threads to the loops of a routine that were left to be planned first.
    pub(super) fn thread(&mut self, body: &mut Vec<Stmt>) {
        if self.target.team.is_threads() && !self.log.nests.is_empty() {
            self.survey.liveness.revise(self.program, &self.facts.calls, self.routine, body);
            self.thread_sequence(body, &[], None);
        }
    }

    /// `nest` is the head of the outermost loop around the statements.
    fn thread_sequence(&mut self, body: &mut Vec<Stmt>, enclosing: &[For], nest: Option<Span>) {
        for mut statement in std::mem::take(body) {
            let is_left = match &statement.kind {
                StmtKind::For(head) => head.hints.scalar || self.survey.settled.contains(&statement.span),
                kind => matches!(kind, StmtKind::Forall(_) | StmtKind::Fork(_)),
            };
            if is_left {
                body.push(statement);
            } else if let Some(code) = self.thread_loop(&statement, enclosing, nest) {
                body.extend(code);
            } else {
                let nest = nest.or(statement.is_loop().then_some(statement.span));
                let enclosing = [enclosing, self.steady_head(&statement).as_slice()].concat();
                statement.bodies_mut().into_iter().for_each(|inner| self.thread_sequence(inner, &enclosing, nest));
                body.push(statement);
            }
        }
    }

    /// The head of a FOR whose bounds are sure to hold for the loops inside it.
    fn steady_head(&self, statement: &Stmt) -> Option<For> {
        let head = statement.as_for().filter(|it| it.body.iter().any(|it| !it.bodies().is_empty()))?;
        let region = crate::depend::region::Region::new(self.program, self.facts, &[], statement)?;
        let is_steady =
            region.loops.values().next()?.is_steady && region.statements.values().all(|it| it.barrier.is_none());
        is_steady.then(|| head.with_body(Vec::new()))
    }

    fn thread_loop(&mut self, statement: &Stmt, enclosing: &[For], nest: Option<Span>) -> Option<Vec<Stmt>> {
        let has_vectors =
            visit::any_statement(std::slice::from_ref(statement), |it| it.as_for().is_some_and(|it| it.vector));
        // Nothing can be added to a loop that is vector code already.
        let leaves_body = |way: &Way| {
            !matches!(way.shape, Shape::Aligned(_) | Shape::Doacross(_))
                && way.totals.iter().all(|it| it.care != Care::Watched)
                && way.privates.iter().all(|it| it.last != Last::Latest || is_index(statement, it.variable))
        };
        // The log writes in its last record.
        let (start, last) = (nest.unwrap_or(statement.span).start, self.log.nests.len() - 1);
        let own = self.log.nests.partition_point(|it| it.head.start <= start).saturating_sub(1);
        self.log.nests.swap(own, last);
        let is_repeated = self.routine != RoutineId::MAIN || nest.is_some();
        let plan = self.consider(statement, Setting { enclosing, ..Setting::default() }, is_repeated, |way| {
            !has_vectors || leaves_body(way)
        });
        self.log.nests.swap(own, last);
        Some(self.carry_out(statement, &plan?, &|_, _| {}))
    }

    /// Chooses how a loop is to run in parallel, if at all, and records why.
    fn consider(
        &mut self,
        statement: &Stmt,
        setting: Setting,
        is_repeated: bool,
        is_possible: impl Fn(&Way) -> bool,
    ) -> Option<Plan> {
        let (target, span, explains) = (self.target, statement.span, self.log.explains);
        if target.team == Team::None
            || target.level != Level::Full
            || self.survey.is_inside
            || statement.as_for().is_none()
        {
            return None;
        }
        let is_asked_for = Transform::PARALLEL.iter().any(|&it| target.choices.enables(it));
        let most =
            || Estimator::new(self.program, self.survey, target).generous().guess(std::slice::from_ref(statement));
        if !explains && !is_asked_for && most() < target.team.least_work(is_repeated) {
            return None;
        }
        let graph = self.hindrance(statement).map_or_else(
            || planner::analyse(self.program, self.facts, statement, setting).ok_or(wording::TOO_LARGE),
            Err,
        );
        let (plan, decisions) = match &graph {
            Ok(graph) => {
                let notes = Notes::new(graph, target, explains);
                let mut chooser = Chooser { graph, survey: self.survey, target, enclosing: setting.enclosing, notes };
                (chooser.choose(is_repeated, is_possible), chooser.notes.decisions)
            }
            Err(why) => {
                // Once is enough for a nest.
                let why = vec![(*why).into()];
                if !self.log.nest().decisions.iter().any(|it| it.why == why) {
                    self.log.decide(Transform::Doall, span, false, why);
                }
                return None;
            }
        };
        decisions.into_iter().for_each(|it| self.log.decide(it.transform, it.at, it.is_applied, it.why));
        let plan = plan?;
        self.survey.occupy(self.facts, statement);
        let workers = (plan.estimate.workers as u64).min(target.team.size() as u64);
        let (is_threads, speedup) = (target.team.is_threads(), plan.estimate.speedup);
        let iterations = plan.load.is_guessed.then_some(plan.load.trips as u64);
        self.log.nest().speedups.push(Speedup { at: span, workers, is_threads, iterations, speedup });
        Some(plan)
    }

    /// What keeps a loop sequential because of where it stands.
    fn hindrance(&self, statement: &Stmt) -> Option<&'static str> {
        let mut reached = Default::default();
        survey::reach(self.facts, statement, &mut reached);
        let hindrances = [
            (self.target.team == Team::Multicomputer, wording::MULTICOMPUTER),
            (self.survey.is_busy(self.routine, statement.span), wording::BUSY),
            (self.survey.counts_processes, wording::NUMBERED),
            (reached.contains(&self.routine), wording::RECURSIVE),
        ];
        hindrances.into_iter().find(|it| it.0).map(|it| it.1)
    }
}

fn is_index(nest: &Stmt, variable: VariableId) -> bool {
    nest.as_for().is_some_and(|head| !head.assigned_variables().contains(&variable))
}
