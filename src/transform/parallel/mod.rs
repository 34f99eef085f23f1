//! Turns FOR loops into processes or threads.
//!
//! `finding` says what stands between a loop's iterations, and `choice` picks a way round it, by the estimates of
//! `work` and `team`. `doall` then puts the loop under a FORALL, with what each transformation adds to the `gang`.
//! The result is plain source, in which the planner goes on to vectorise what each worker runs. For threads,
//! most loops wait until the planner has finished with them: see `threading`.

mod alignment;
mod axis;
mod balance;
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
mod splitting;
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

use super::planner::{Planner, Setting};
use super::record::{Decision, Parallelism, Speedup};
use super::{Choices, Level, Target, Transform, only_if};
use crate::depend::graph::Graph;
use crate::depend::region::Region;
use crate::ir::*;
use choice::{Chooser, Plan, Shape};
use wording::Notes;
use work::Estimator;

/// What is to become of a loop, and why.
#[derive(Default)]
struct Verdict {
    plan: Option<Plan>,
    decisions: Vec<Decision>,
}

impl Verdict {
    fn is_doall(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| matches!(plan.way.shape, Shape::Doall | Shape::Coalesced))
    }
}

impl Planner<'_> {
    /// Records how much of a nest, as it was written, could run in parallel.
    pub(super) fn find_parallelism(&mut self, nest: &Stmt) {
        let choices = Choices::NONE.with_fast_math(self.target.choices.fast_math);
        let (target, mut found) = (&Target { level: Level::Full, choices, ..*self.target }, Parallelism::None);
        visit::any_statement(if self.log.explains { std::slice::from_ref(nest) } else { &[] }, |statement| {
            let of = |it: &Stmt| {
                self.with_chooser(it, Setting::default(), target, |mut it| it.parallelism()).unwrap_or_default()
            };
            found = found.max(of(statement));
            let parts = splitting::point(statement)
                .filter(|_| found == Parallelism::None)
                .and_then(|it| self.parts_around(&it, statement));
            if parts.is_some_and(|[before, _, after]| [before, after].iter().all(|it| of(&it.1) == Parallelism::Doall))
            {
                found = Parallelism::Doacross;
            }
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
        if !self.has_team() || self.survey.is_inside || self.survey.waiting.contains(&statement.span) {
            return None;
        }
        let (is_threads, point) = (self.target.team.is_threads(), splitting::point(statement));
        if is_threads
            && point.is_none()
            && !self.target.choices.enables_parallel()
            && threading::is_plain_sweep(statement)
        {
            return None;
        }
        let is_repeated = self.survey.repeated.contains(&self.routine) || self.log.nest().head != statement.span;
        let verdict = self.consider(statement, setting, is_repeated);
        if !verdict.is_doall()
            && let Some(code) = point.and_then(|point| self.split_at(&point, statement, setting, is_repeated))
        {
            return Some(code);
        }
        if is_threads && verdict.plan.as_ref().is_some_and(|plan| plan.way.can_wait(self.program, statement)) {
            self.leave_to_wait(statement);
            return None;
        }
        if verdict.plan.is_none() {
            self.survey.refused.insert((statement.span, statement.as_for()?.index));
        }
        let plan = self.adopt(verdict, statement)?;
        Some(self.cut(statement, Some(&plan), setting))
    }

    /// Carries out a plan, and plans the loops in what it makes. With none, it plans the loop to be sequential.
    fn cut(&mut self, statement: &Stmt, plan: Option<&Plan>, setting: Setting) -> Vec<Stmt> {
        // The loops that are added are put down to the index.
        self.survey.settled.extend([statement.span].into_iter().chain(statement.as_for().map(|it| it.index_span)));
        self.survey.is_inside = true;
        let code = match plan {
            Some(plan) => self.carry_out(statement, plan, &|planner, nest| planner.sequence(nest, setting.enclosing)),
            None => self.any_loop(statement.clone(), Setting { before: &[], ..setting }),
        };
        self.survey.is_inside = false;
        code
    }

    fn parts_around(&self, point: &Expr, statement: &Stmt) -> Option<[(Expr, Stmt); 3]> {
        splitting::parts(&Region::new(self.program, self.facts, &[], statement)?, point)
    }

    /// A loop in three parts, if that makes the first or the last a doall.
    fn split_at(&mut self, point: &Expr, statement: &Stmt, setting: Setting, is_repeated: bool) -> Option<Vec<Stmt>> {
        let is_worth_trying = self.target.allows(Transform::IndexSplitting)
            && !self.is_slight(std::slice::from_ref(statement), is_repeated);
        let parts = is_worth_trying.then(|| self.parts_around(point, statement)).flatten()?;
        let consider = |part| Some(self.consider(part, setting, is_repeated)).filter(Verdict::is_doall);
        let verdicts = [consider(&parts[0].1), None, consider(&parts[2].1)];
        only_if(verdicts.iter().any(Option::is_some))?;
        let why = wording::split(self.program, statement.as_for()?, point);
        self.log.decide(Transform::IndexSplitting, statement.span, true, vec![why.into()]);
        let code = parts.into_iter().zip(verdicts).filter(|((test, _), _)| test.constant != Some(0)).flat_map(
            |((test, part), verdict)| {
                let plan = self.adopt(verdict.unwrap_or_default(), &part);
                Stmt::choice(test, self.cut(&part, plan.as_ref(), setting), Vec::new(), statement.span)
            },
        );
        Some(code.collect())
    }

    fn has_team(&self) -> bool {
        self.target.team != Team::None && self.target.level == Level::Full
    }

    /// Whether there is no need to look at some statements: they hold too little work, and nobody wants to know more.
    fn is_slight(&self, statements: &[Stmt], is_repeated: bool) -> bool {
        let most = || Estimator::new(self.program, self.survey, self.target).for_threads(is_repeated).guess(statements);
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
        let (head, lay_out) = (statement.as_for()?, |it| Region::new(self.program, self.facts, setting.enclosing, it));
        let written = lay_out(statement)?;
        let has_obstacle = finding::obstacle(&written, self.survey).is_some();
        let is_known = head.hints.elements_apart == Some(true);
        let has_temporaries = target.allows(Transform::Privatisation) && !head.assigned_variables().is_empty();
        let view = (has_temporaries && !has_obstacle && !is_known).then(|| view::substituted(&written)).flatten();
        let mut region = view.as_ref().map_or(Some(written), lay_out)?;
        // Code that has been tiled and jammed is costly to analyse, so no more is asked of it than is needed.
        if has_obstacle {
            region.levels = 0;
        } else if self.survey.is_planned {
            region.levels = if let [Stmt { kind: StmtKind::For(_), .. }] = head.body[..] { 2 } else { 1 };
        }
        let graph = &if is_known { Graph::of_scalars(region) } else { Graph::of(region) }?;
        let notes = Notes::new(graph, target, self.log.explains && target.team != Team::None);
        Some(ask(Chooser { graph, survey: self.survey, target, enclosing: setting.enclosing, notes }))
    }

    /// Chooses how a loop is to run in parallel, if at all.
    fn consider(&self, statement: &Stmt, setting: Setting, is_repeated: bool) -> Verdict {
        if statement.as_for().is_none_or(|it| it.hints.elements_apart == Some(false))
            || self.is_slight(std::slice::from_ref(statement), is_repeated)
        {
            return Verdict::default();
        }
        let choose = |mut it: Chooser| Verdict { plan: it.choose(is_repeated), decisions: it.notes.decisions };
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
