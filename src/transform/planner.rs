//! Decides what becomes of each loop, from the outside in.
//!
//! First come the rewrites that remove dependences, then those that make several loops of one. Each loop
//! is then divided by its graph, and what is left inside a scalar piece is planned in the same way, where
//! the dependences that the outer loop carries no longer count. What is still scalar may yet be vector code
//! in strips. Last, loops are fused and jammed.

use super::cost::{self, Work};
use super::division::{Division, Restraint, Role};
use super::draft::{Change, Draft, Subject};
use super::explain::{self, Wording};
use super::log::Log;
use super::parallel::Survey;
use super::peeling::Peeling;
use super::reduction::Reduction;
use super::strips::{self, Strips};
use super::vectorise::Candidate;
use super::versioning::Guard;
use super::{Nest, Target, Transform};
use super::{delay, expansion, index_splitting, induction, interchange, node_splitting, reduction, substitution};
use crate::depend::Facts;
use crate::depend::graph::Graph;
use crate::depend::region::{LoopId, Region, StatementId};
use crate::ir::*;

/// A rewrite that makes the code longer must bring its time below this share of what it was.
const WORTHWHILE: f64 = 0.8;

type Rewrite = fn(&Subject) -> Option<Change>;

/// The rewrites that remove dependences. Induction variables come first, since their first values can
/// then be substituted; the last three need the plain subscripts that those two leave.
const REMOVALS: [(Transform, Rewrite); 6] = [
    (Transform::InductionVariables, induction::rewrite),
    (Transform::ForwardSubstitution, substitution::rewrite),
    (Transform::ScalarExpansion, expansion::rewrite),
    (Transform::NodeSplitting, node_splitting::rewrite),
    (Transform::DelayedStore, delay::rewrite),
    (Transform::Renaming, super::block::renaming::rewrite),
];

/// Where a loop stands.
#[derive(Clone, Copy, Default)]
pub struct Setting<'s> {
    /// The heads of the steady loops around it.
    pub enclosing: &'s [For],
    /// The statements before it in its sequence.
    pub before: &'s [Stmt],
    /// What a test has just found.
    pub guard: Option<&'s Guard>,
}

/// A piece of a divided loop, with what is still to be planned in it.
enum Part {
    Vector(Stmt),
    /// A loop that has moved inside these others, and the heads of all as they were written.
    Inner {
        moved: Stmt,
        heads: Vec<Stmt>,
    },
    /// A scalar loop, and whether its inner loops can count on its bounds.
    Scalar {
        code: For,
        is_steady: bool,
    },
}

pub struct Planner<'a> {
    pub program: &'a mut Program,
    pub facts: &'a Facts,
    pub target: &'a Target,
    pub survey: &'a mut Survey,
    pub routine: RoutineId,
    pub log: Log,
}

impl<'a> Planner<'a> {
    pub fn new(
        program: &'a mut Program,
        facts: &'a Facts,
        target: &'a Target,
        survey: &'a mut Survey,
        routine: RoutineId,
        explains: bool,
    ) -> Planner<'a> {
        Planner { program, facts, target, survey, routine, log: Log::new(explains) }
    }

    pub fn plan(mut self, body: &mut Vec<Stmt>) -> Vec<Nest> {
        self.sequence(body, &[]);
        self.straighten_on_request(body);
        self.thread(body);
        self.log.nests
    }

    /// Plans the loops in a sequence. `enclosing` has the heads of the steady loops around it.
    pub fn sequence(&mut self, body: &mut Vec<Stmt>, enclosing: &[For]) {
        for mut statement in std::mem::take(body) {
            if !statement.is_loop() {
                statement.bodies_mut().into_iter().for_each(|inner| self.sequence(inner, enclosing));
                body.push(statement);
                continue;
            }
            let (head, is_outermost) = (statement.span, !self.log.is_in_nest());
            if is_outermost {
                self.open_nest(&statement);
            }
            let mut code = self.any_loop(statement, Setting { enclosing, before: body, guard: None });
            if let Some(fused) = self.fuse(body.last(), code.first(), enclosing, head) {
                body.pop();
                code.splice(..1, fused);
                if is_outermost {
                    self.log.join_previous();
                }
            }
            if is_outermost {
                self.localise(&mut code);
                self.log.close(self.program, &code);
            }
            body.extend(code);
        }
    }

    fn open_nest(&mut self, statement: &Stmt) {
        self.log.open(statement);
        if self.log.explains
            && let Some(graph) = Graph::new(self.program, self.facts, &[], statement)
        {
            Wording::new(&graph).describe(self.log.nest());
        }
        self.find_parallelism(statement);
    }

    /// The code that takes a loop's place.
    pub fn any_loop(&mut self, mut statement: Stmt, setting: Setting) -> Vec<Stmt> {
        let ban = explain::ban(self.target, &statement);
        if ban.is_none()
            && statement.as_for().is_some()
            && let Some(code) = self
                .parallelise(&statement, setting)
                .or_else(|| self.flatten(&statement, setting))
                .or_else(|| self.counted_loop(&statement, setting))
        {
            return code;
        }
        let reason = ban.clone().unwrap_or_else(|| explain::untested(&statement));
        for body in statement.bodies_mut() {
            self.log.leave_scalar(body, &reason, ban.is_some());
            if ban.is_none() {
                self.sequence(body, setting.enclosing);
            }
        }
        vec![statement]
    }

    /// The code for a FOR loop, unless it is too large to analyse.
    fn counted_loop(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (draft, span) = (self.remove_dependences(statement, setting), statement.span);
        for applied in &draft.applied {
            self.log.decide(applied.transform, span, true, vec![applied.why.clone().into()]);
            applied.removed.iter().for_each(|&removed| self.log.remove(removed, applied.transform));
        }
        let find = |it: &Subject| Some((Peeling::new(it), index_splitting::parts(it), Guard::new(it)));
        let (peeling, parts, guard) = self.look_at(&draft.statement, setting, find).unwrap_or_default();
        let code = peeling
            .and_then(|peeling| self.peel(&draft.statement, peeling, setting))
            .or_else(|| self.split_range(&draft.statement, parts?, setting))
            .or_else(|| self.make_versions(&draft.statement, guard?, setting))
            .or_else(|| self.divide(&draft.statement, setting))?;
        Some(draft.finish(code))
    }

    /// Tries each removal on top of those before it, and keeps them as far as the last that pays.
    fn remove_dependences(&mut self, statement: &Stmt, setting: Setting) -> Draft {
        let mut draft = Draft::new(statement.clone());
        let (mut best, mut best_time) = (draft.clone(), None);
        let target = self.target;
        let mut removals = REMOVALS.into_iter().filter(|&(transform, _)| target.allows(transform));
        let mut next =
            |subject: &Subject| removals.find_map(|(transform, rewrite)| Some((transform, rewrite(subject)?)));
        while let Some((transform, change)) = self.look_at(&draft.statement, setting, &mut next) {
            draft.apply(transform, change, self.program);
            let time = self.time(&draft.statement, setting);
            best_time = best_time.or_else(|| self.time(statement, setting));
            if self.pays(transform, best_time, time) {
                (best, best_time) = (draft.clone(), time);
            }
        }
        best
    }

    fn peel(&mut self, statement: &Stmt, peeling: Peeling, setting: Setting) -> Option<Vec<Stmt>> {
        // The peeled iterations come between the rest and what stood before the loop.
        let (rest, setting) = (peeling.rest.clone().at(statement.span), Setting { before: &[], ..setting });
        let improved = self.remove_dependences(&rest, setting).statement;
        self.pays(Transform::Peeling, self.time(statement, setting), self.time(&improved, setting)).then_some(())?;
        self.log.decide(Transform::Peeling, statement.span, true, explain::peeling(self.program, &peeling));
        let rest = self.any_loop(rest, setting);
        Some(peeling.apply(statement, rest))
    }

    fn split_range(&mut self, statement: &Stmt, parts: Vec<For>, setting: Setting) -> Option<Vec<Stmt>> {
        let why = explain::index_splitting(self.program, &parts);
        let parts: Vec<Stmt> = parts.into_iter().map(|part| part.at(statement.span)).collect();
        let after = parts.iter().map(|part| self.time(part, setting)).sum();
        self.pays(Transform::IndexSplitting, self.time(statement, setting), after).then_some(())?;
        self.log.decide(Transform::IndexSplitting, statement.span, true, why);
        parts.iter().map(|part| self.divide(part, setting)).collect::<Option<Vec<_>>>().map(|code| code.concat())
    }

    fn make_versions(&mut self, statement: &Stmt, guard: Guard, setting: Setting) -> Option<Vec<Stmt>> {
        let guarded = Setting { guard: Some(&guard), ..setting };
        self.pays(Transform::Versioning, self.time(statement, setting), self.time(statement, guarded)).then_some(())?;
        let test = guard.test(self.program, statement.as_for()?);
        self.log.decide(Transform::Versioning, statement.span, true, explain::versioning(self.program, &test));
        Some(Stmt::choice(test, self.divide(statement, guarded)?, vec![statement.clone()], statement.span))
    }

    /// What a rewrite makes of a loop, if the loop may be rewritten at all.
    pub fn look_at<T>(
        &self,
        statement: &Stmt,
        setting: Setting,
        rewrite: impl FnOnce(&Subject) -> Option<T>,
    ) -> Option<T> {
        let head = statement.as_for().filter(|_| statement.is_plain())?;
        let graph = analyse(self.program, self.facts, statement, setting)?;
        let subject = Subject {
            graph: &graph,
            region: &graph.region,
            head,
            before: setting.before,
            routine: self.routine,
            may_reorder_reals: self.target.choices.fast_math,
        };
        Restraint::of(&graph, self.target).is_none().then(|| rewrite(&subject)).flatten()
    }

    /// An estimate for a loop once it is divided, unless it is too large to analyse.
    pub fn time(&self, statement: &Stmt, setting: Setting) -> Option<f64> {
        analyse(self.program, self.facts, statement, setting).map(|graph| Division::new(&graph, self.target).time())
    }

    /// Whether to apply a transformation, given the times before and after it.
    pub fn pays(&self, transform: Transform, before: Option<f64>, after: Option<f64>) -> bool {
        let is_wanted =
            |(before, after): (f64, f64)| after < WORTHWHILE * before || self.target.choices.enables(transform);
        self.target.allows(transform) && before.zip(after).is_some_and(is_wanted)
    }

    /// Divides a loop, and plans what is inside its pieces.
    fn divide(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let parts = {
            let graph = analyse(self.program, self.facts, statement, setting)?;
            let division = Division::new(&graph, self.target);
            self.log.division(&division, self.target.vectors);
            parts(&division)
        };
        let mut planned = Vec::new();
        for part in parts {
            let mut enclosing = setting.enclosing.to_vec();
            match part {
                Part::Vector(code) => planned.push(code),
                Part::Inner { moved, heads } => {
                    enclosing.extend(interchange::outer_heads(&heads));
                    let inner = self.any_loop(moved, Setting { enclosing: &enclosing, ..Setting::default() });
                    planned.extend(interchange::apply(&heads, inner));
                }
                Part::Scalar { mut code, is_steady } => {
                    enclosing.extend(is_steady.then(|| code.with_body(Vec::new())));
                    self.sequence(&mut code.body, &enclosing);
                    let code = code.at(statement.span);
                    planned.extend(self.mine_strips(&code, setting).unwrap_or_else(|| vec![code]));
                }
            }
        }
        Some(planned)
    }

    /// A loop that is left scalar as vector code after all, if its cycles are reductions, or span many iterations.
    fn mine_strips(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        match self.look_at(statement, setting, |it| Some((reduction::find(it), strips::safe_width(it))))? {
            (Some(reductions), _) if self.target.allows(Transform::Reduction) => {
                self.reduce(statement, &reductions, setting)
            }
            (_, Some(width)) if self.target.allows(Transform::StripMining) => {
                self.limit_width(statement, width, setting)
            }
            _ => None,
        }
    }

    fn reduce(&mut self, statement: &Stmt, reductions: &[Reduction], setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, vectors) = (Transform::Reduction, self.target.vectors);
        let trips = statement.as_for()?.trips().constant;
        let mut strips = Strips::new(self.program, self.routine, statement, reduction::width(vectors, trips));
        let [before, after] = reduction::prepare(self.program, &mut strips, reductions);
        let work = self.vector_work(&strips.whole(), setting)?;
        let break_even = reduction::FEWEST_STRIPS * strips.width;
        let iterations = trips.unwrap_or(break_even);
        let gain = work.reduction_gain(iterations as f64, vectors);
        let is_asked_for = self.target.choices.enables(transform);
        if !is_asked_for && (iterations < break_even || gain < 1.0) {
            self.log.decide(transform, statement.span, false, explain::no_reduction(iterations, break_even));
            return None;
        }
        self.log.decide(transform, statement.span, true, explain::reduction(self.program, &strips));
        self.log.strips(statement, iterations, gain);
        Some(strips.apply(before, after, if is_asked_for { 1 } else { break_even }))
    }

    fn limit_width(&mut self, statement: &Stmt, width: Word, setting: Setting) -> Option<Vec<Stmt>> {
        let strips = Strips::new(self.program, self.routine, statement, width);
        let each = self.vector_work(&strips.whole(), setting)?.vector(self.target.vectors);
        let iterations = statement.as_for()?.trips().constant.unwrap_or(cost::USUAL_TRIPS as Word);
        let (before, after) = (self.time(statement, setting)?, each * iterations as f64);
        let pays = self.pays(Transform::StripMining, Some(before), Some(after));
        self.log.decide(Transform::StripMining, statement.span, pays, explain::strip_mining(width, pays));
        pays.then(|| {
            self.log.strips(statement, iterations, before / after);
            strips.apply(Vec::new(), Vec::new(), 1)
        })
    }

    /// The work of a loop that a rewrite has made, if it can be vector code as it stands.
    pub fn vector_work(&self, statement: &Stmt, setting: Setting) -> Option<Work> {
        let graph = analyse(self.program, self.facts, statement, setting)?;
        let is_vector = Candidate::new(&graph, LoopId::ROOT, self.target).is_vector_as_written();
        is_vector.then(|| Work::of(&graph.region, &graph.region.statements[StatementId::ROOT].children, 0))
    }
}

pub fn analyse<'g>(
    program: &'g Program,
    facts: &'g Facts,
    statement: &'g Stmt,
    setting: Setting<'g>,
) -> Option<Graph<'g>> {
    let mut region = Region::new(program, facts, setting.enclosing, statement)?;
    setting.guard.into_iter().for_each(|guard| guard.assume(&mut region));
    Graph::of(region)
}

/// The pieces of a division as code, which no longer needs the graph.
fn parts(division: &Division) -> Vec<Part> {
    let (region, span) = (&division.graph.region, division.graph.region.root().span);
    // Beyond a barrier, another process may have changed the bounds.
    let is_steady = region.loops[LoopId::ROOT].is_steady && !matches!(division.restraint, Some(Restraint::Barrier(_)));
    let parts = division.pieces.iter().map(|piece| match piece.role {
        Role::Vector => Part::Vector(For { vector: true, ..division.alone(&piece.units) }.at(span)),
        Role::Inner(_) => {
            let heads = interchange::heads(region, &region.statements[piece.units[0]].loops);
            Part::Inner { moved: division.alone(&piece.units).at(span), heads }
        }
        Role::Scalar => Part::Scalar {
            code: division.head().with_body(division.cut.project(StatementId::ROOT, &piece.units)),
            is_steady,
        },
    });
    parts.collect()
}
