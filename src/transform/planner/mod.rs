//! Decides what becomes of each loop, from the outside in.
//!
//! An innermost loop that calls, has no count or leaves early is first brought into shape. Then come the rewrites
//! that remove dependences, those that change the bounds, and those that make several loops of one. Each loop is then
//! divided by its graph, and what is left inside a scalar piece is planned in the same way, where the dependences
//! that the outer loop carries no longer count. What is still scalar may yet be vector code in strips. Last come
//! the rewrites for locality.

mod irregular;
mod regular;

use super::cost::{self, Work};
use super::division::{Division, Fate, Restraint};
use super::draft::Subject;
use super::explain::{self, Wording};
use super::log::Log;
use super::parallel::Survey;
use super::vector::interchange;
use super::vector::vectorise::Candidate;
use super::vector::versioning::Guard;
use super::{Nest, Target, Transform, only_if};
use crate::depend::Facts;
use crate::depend::graph::Graph;
use crate::depend::region::{LoopId, Region, StatementId};
use crate::ir::*;

/// A rewrite that makes the code longer must bring its time below this share of what it was.
const WORTHWHILE: f64 = 0.8;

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
    /// Whether a loop around the one being planned has been given other bounds.
    is_reshaped: bool,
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
        Planner { program, facts, target, survey, routine, log: Log::new(explains), is_reshaped: false }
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
                self.keep_in_registers(&mut code);
                self.log.close(self.program, &code, self.target);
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
        if let Some(ban) = explain::ban(self.target, &statement) {
            statement.bodies().into_iter().for_each(|body| self.log.leave_scalar(body, &ban, true));
        } else if let Some(code) = self.first_that_applies(&statement, setting) {
            return code;
        } else {
            let reason = explain::untested(self.target, &statement);
            for body in statement.bodies_mut() {
                self.log.leave_scalar(body, &reason, false);
                self.sequence(body, setting.enclosing);
            }
        }
        vec![statement]
    }

    /// The ways to take a loop, in the order in which they are tried. Most plan the loops that they make in turn.
    fn first_that_applies(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        if let Some(code) = self.prepare(statement, setting).or_else(|| self.irregular(statement, setting)) {
            return Some(code);
        }
        only_if(statement.as_for().is_some())?;
        self.parallelise(statement, setting)
            .or_else(|| self.flatten(statement, setting))
            .or_else(|| self.counted_loop(statement, setting))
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
            may_read_ahead: self.target.choices.may_read_ahead,
        };
        Restraint::of(&graph, self.target).is_none().then(|| rewrite(&subject)).flatten()
    }

    /// An estimate for a loop once it is divided, unless it is too large to analyse.
    pub fn time(&self, statement: &Stmt, setting: Setting) -> Option<f64> {
        analyse(self.program, self.facts, statement, setting).map(|graph| Division::new(&graph, self.target).time())
    }

    /// The same for one of its iterations.
    fn time_each(&self, statement: &Stmt, setting: Setting) -> Option<f64> {
        let graph = analyse(self.program, self.facts, statement, setting)?;
        Some(Division::new(&graph, self.target).time() / cost::expected_trips(&graph.region.loops[LoopId::ROOT]))
    }

    /// The same for one run of the body of a perfect nest.
    fn time_per_point(&self, statement: &Stmt, setting: Setting) -> Option<f64> {
        let graph = analyse(self.program, self.facts, statement, setting)?;
        let points: f64 = graph.region.loops.values().map(cost::expected_trips).product();
        Some(Division::new(&graph, self.target).time() / points)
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
                    enclosing.extend(is_steady.then(|| code.head()));
                    self.sequence(&mut code.body, &enclosing);
                    let code = code.at(statement.span);
                    planned.extend(self.mine_strips(&code, setting).unwrap_or_else(|| vec![code]));
                }
            }
        }
        Some(planned)
    }

    /// The work of a loop that a rewrite has made, if it can be vector code as it stands.
    pub fn vector_work(&self, statement: &Stmt, setting: Setting) -> Option<Work> {
        let graph = analyse(self.program, self.facts, statement, setting)?;
        let is_vector = Candidate::new(&graph, LoopId::ROOT, self.target).is_vector_as_written();
        is_vector.then(|| Work::of(&graph.region, &graph.region.statements[StatementId::ROOT].children, 0, self.target))
    }
}

pub fn analyse<'g>(
    program: &'g Program,
    facts: &'g Facts,
    statement: &'g Stmt,
    setting: Setting<'g>,
) -> Option<Graph<'g>> {
    let region = Region::new(program, facts, setting.enclosing, statement)?;
    Graph::waiving(region, |region, dependence| setting.guard.is_some_and(|guard| guard.waives(region, dependence)))
}

/// The pieces of a division as code, which no longer needs the graph.
fn parts(division: &Division) -> Vec<Part> {
    let (region, span) = (&division.graph.region, division.graph.region.root().span);
    // Beyond a barrier, another process may have changed the bounds.
    let is_steady = region.loops[LoopId::ROOT].is_steady && !matches!(division.restraint, Some(Restraint::Barrier(_)));
    let parts = division.pieces.iter().map(|piece| match piece.fate {
        Fate::Vector => Part::Vector(For { vector: true, ..division.alone(&piece.units) }.at(span)),
        Fate::Inner(_) => {
            let heads = interchange::heads(region, &region.statements[piece.units[0]].loops);
            Part::Inner { moved: division.alone(&piece.units).at(span), heads }
        }
        Fate::Scalar => Part::Scalar {
            code: division.head().with_body(division.cut.project(StatementId::ROOT, &piece.units)),
            is_steady,
        },
    });
    parts.collect()
}
