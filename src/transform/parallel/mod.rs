//! Turns FOR loops into processes or threads.
//!
//! `finding` says what stands between a loop's iterations, and `choice` picks a way round it, by the estimates of
//! `work` and `team`. `doall` then puts the loop under a FORALL, with what each transformation adds to the `gang`.
//! The result is plain source, in which the planner goes on to vectorise what each worker runs. For threads,
//! most loops wait until the planner has finished with them: see `threading`.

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
mod threading;
mod view;
mod wavefront;
mod wording;
mod work;

pub use forall::follow_schedules;
pub use survey::Survey;
pub use team::Team;

use super::planner::{self, Planner, Setting};
use super::record::{Decision, Parallelism, Speedup};
use super::{Choices, Level, Target, Transform};
use crate::depend::graph::Graph;
use crate::depend::region::Region;
use crate::ir::*;
use choice::{Chooser, Plan, Shape, Way};
use wording::Notes;
use work::Estimator;

/// What is to become of a loop, and why.
#[derive(Default)]
struct Verdict {
    plan: Option<Plan>,
    decisions: Vec<Decision>,
}

impl Planner<'_> {
    /// Records how much of a nest, as it was written, could run in parallel.
    pub(super) fn find_parallelism(&mut self, nest: &Stmt) {
        let choices = Choices::NONE.with_fast_math(self.target.choices.fast_math);
        let (target, mut found) = (&Target { level: Level::Full, choices, ..*self.target }, Parallelism::None);
        visit::any_statement(if self.log.explains { std::slice::from_ref(nest) } else { &[] }, |statement| {
            let own = self.with_chooser(statement, Setting::default(), target, |mut it| it.parallelism());
            found = found.max(own.unwrap_or_default());
            found == Parallelism::Doall
        });
        self.log.nest().parallelism = found;
        // The decisions will say more.
        if self.has_team() {
            self.log.nest().parallel.clear();
        }
    }

    /// The planned code for a loop whose iterations are shared among the team, if they can be and that pays.
    pub(super) fn parallelise(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let is_threads = self.target.team.is_threads();
        if !self.has_team() || self.survey.is_inside || (is_threads && self.is_left_to_wait(statement)) {
            return None;
        }
        let is_repeated = self.routine != RoutineId::MAIN || self.log.nest().head != statement.span;
        let verdict = self.consider(statement, setting, is_repeated, |_| true);
        if is_threads && verdict.plan.as_ref().is_some_and(|plan| plan.way.can_wait(self.program, statement)) {
            self.leave_to_wait(statement);
            return None;
        }
        let plan = self.adopt(verdict, statement)?;
        // The loops that are added are put down to the index.
        self.survey.settled.extend([statement.span, statement.as_for()?.index_span]);
        self.survey.is_inside = true;
        let code = self.carry_out(statement, &plan, &|planner, nest| planner.sequence(nest, setting.enclosing));
        self.survey.is_inside = false;
        Some(code)
    }

    fn has_team(&self) -> bool {
        self.target.team != Team::None && self.target.level == Level::Full
    }

    /// Whether there is no need to look at some statements: they hold too little work, and nobody wants to know more.
    fn is_slight(&self, statements: &[Stmt], is_repeated: bool) -> bool {
        let most = || Estimator::new(self.program, self.survey, self.target).generous().guess(statements);
        !self.log.explains
            && !self.target.choices.enables_parallel()
            && most() < self.target.team.least_work(is_repeated)
    }

    /// Analyses a FOR loop, unless it is too large.
    fn with_chooser<T>(
        &self,
        statement: &Stmt,
        setting: Setting,
        target: &Target,
        ask: impl FnOnce(Chooser) -> T,
    ) -> Option<T> {
        let is_known = statement.as_for()?.hints.elements_apart == Some(true);
        let has_temporaries = !is_known && !statement.as_for()?.assigned_variables().is_empty();
        let region = has_temporaries.then(|| Region::new(self.program, self.facts, &[], statement)).flatten();
        let view = region.and_then(|region| view::substituted(&region));
        let graph = &match is_known {
            true => Graph::of_scalars(Region::new(self.program, self.facts, setting.enclosing, statement)?),
            false => planner::analyse(self.program, self.facts, view.as_ref().unwrap_or(statement), setting),
        }?;
        let notes = Notes::new(graph, target, self.log.explains && target.team != Team::None);
        Some(ask(Chooser { graph, survey: self.survey, target, enclosing: setting.enclosing, notes }))
    }

    /// Chooses how a loop is to run in parallel, if at all.
    fn consider(
        &self,
        statement: &Stmt,
        setting: Setting,
        is_repeated: bool,
        is_possible: impl Fn(&Way) -> bool,
    ) -> Verdict {
        let Some(finding) = statement.as_for().map(|it| it.hints.elements_apart) else { return Verdict::default() };
        if finding == Some(false) || self.is_slight(std::slice::from_ref(statement), is_repeated) {
            return Verdict::default();
        }
        // What the locality rewrites have found speaks only of the loop itself.
        let is_possible = |way: &Way| is_possible(way) && (finding.is_none() || matches!(way.shape, Shape::Doall));
        let choose =
            |mut it: Chooser| Verdict { plan: it.choose(is_repeated, is_possible), decisions: it.notes.decisions };
        let verdict = match self.hindrance(statement) {
            None => self.with_chooser(statement, setting, self.target, choose).ok_or(wording::TOO_LARGE),
            Some(why) => Err(why),
        };
        verdict.unwrap_or_else(|why| {
            let refusal =
                Decision { transform: Transform::Doall, at: statement.span, is_applied: false, why: vec![why.into()] };
            // Once is enough for a nest.
            let is_new =
                self.log.nests.last().is_some_and(|nest| nest.decisions.iter().all(|it| it.why != refusal.why));
            Verdict { plan: None, decisions: Vec::from_iter(is_new.then_some(refusal)) }
        })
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

    /// Records a verdict, and gives its plan.
    fn adopt(&mut self, Verdict { plan, decisions }: Verdict, statement: &Stmt) -> Option<Plan> {
        for Decision { transform, at, is_applied, why } in decisions {
            // A loop may have become several: a main part, which comes first, and what was left over.
            if self.log.nest().speedups.iter().all(|it| it.at != at) {
                self.log.decide(transform, at, is_applied, why);
            }
        }
        let (plan, team, at) = (plan?, self.target.team, statement.span);
        self.survey.occupy(self.facts, statement);
        let nest = self.log.nest();
        nest.decisions.retain(|it| it.is_applied || (it.at, it.transform) != (at, plan.way.shape.transform()));
        if nest.speedups.iter().all(|it| it.at != at) {
            let (workers, speedup) = (plan.estimate.workers.min(team.size() as Word) as u64, plan.estimate.speedup);
            let iterations = plan.load.is_guessed.then_some(plan.load.trips as u64);
            nest.speedups.push(Speedup { at, workers, is_threads: team.is_threads(), iterations, speedup });
        }
        Some(plan)
    }
}
