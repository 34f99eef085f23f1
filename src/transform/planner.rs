//! Decides what becomes of each loop, from the outside in.
//!
//! A loop is cut into the components of its dependence graph, and each is given a [`Role`]. Neighbours
//! with one role share a loop again. What is left inside a scalar loop is then planned in the same way,
//! where the dependences that the outer loop carries no longer count. Last, neighbouring loops are fused.

use super::cost::{self, Work};
use super::explain::{self, Wording};
use super::fission::{self, Units};
use super::interchange::{self, Motive, Outcome};
use super::record::{Decision, Gain, Nest, Phrase, Reason, Transform, Verdict};
use super::vectorise::Candidate;
use super::{Level, Target, Vectors, fusion};
use crate::depend::Facts;
use crate::depend::graph::Graph;
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;
use crate::source::Span;

/// What the loop becomes for some of its statements.
#[derive(Clone, Copy)]
enum Role {
    Vector,
    /// It moves inside the inner loops.
    Inner(Motive),
    Scalar,
}

/// Some units of a loop, which get a copy of it for themselves.
struct Piece {
    role: Role,
    units: Vec<StatementId>,
}

/// Why a loop is not taken apart.
#[derive(Clone, Copy)]
pub enum Restraint {
    /// `-O1`
    Level,
    Barrier(StatementId),
    /// Its head cannot be evaluated twice.
    Head,
}

pub struct Planner<'a> {
    program: &'a Program,
    facts: &'a Facts,
    target: &'a Target,
    /// Whether anyone will read the record. If not, its costly parts are left out.
    explains: bool,
    /// The records so far. While we are in a loop, the last is that of its nest.
    nests: Vec<Nest>,
    in_nest: bool,
}

impl<'a> Planner<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts, target: &'a Target, explains: bool) -> Planner<'a> {
        Planner { program, facts, target, explains, nests: Vec::new(), in_nest: false }
    }

    pub fn routine(mut self, body: &mut Vec<Stmt>) -> Vec<Nest> {
        self.sequence(body, &[]);
        self.nests
    }

    fn nest(&mut self) -> &mut Nest {
        self.nests.last_mut().expect("a loop's record is opened before it is planned")
    }

    /// Plans the loops in a sequence. `enclosing` has the heads of the steady loops around it.
    fn sequence(&mut self, body: &mut Vec<Stmt>, enclosing: &[For]) {
        for mut statement in std::mem::take(body) {
            if !statement.is_loop() {
                statement.bodies_mut().into_iter().for_each(|inner| self.sequence(inner, enclosing));
                body.push(statement);
                continue;
            }
            let (head, is_outermost) = (statement.span, !std::mem::replace(&mut self.in_nest, true));
            self.nests.extend(is_outermost.then(|| Nest { head, ..Nest::default() }));
            let code = self.any_loop(statement, enclosing, is_outermost && self.explains);
            self.in_nest = !is_outermost;
            let start = self.append(body, code, enclosing, head);
            if is_outermost && self.explains {
                let (program, nest) = (self.program, self.nest());
                nest.verdicts.sort_by_key(|verdict| verdict.statement);
                nest.gains.sort_by_key(|gain| gain.at);
                nest.result = (!nest.gains.is_empty()).then(|| explain::sections(program, &body[start..]));
            }
        }
    }

    /// Adds a loop's code to a sequence, fused with what is there if it can be, and says where it starts.
    fn append(&mut self, body: &mut Vec<Stmt>, mut code: Vec<Stmt>, enclosing: &[For], at: Span) -> usize {
        if let (Level::Full, Some(first), Some(second)) = (self.target.level, body.last(), code.first())
            && let Some(trial) = fusion::Trial::new(first, second)
            && let Some(graph) = Graph::new(self.program, self.facts, enclosing, &trial.fused)
        {
            let (wording, refusal) = (Wording::new(&graph), trial.refusal(&graph, self.target.vectors));
            self.decide(Transform::Fusion, at, refusal.is_none(), wording.fusion(refusal.as_ref()));
            if let (None, Some(fused)) = (refusal, fusion::apply(first, second)) {
                // Two outermost loops have a record each, and both should tell of it.
                if let (false, [.., earlier, _]) = (self.in_nest, &mut self.nests[..]) {
                    let (transform, why) = (Transform::Fusion, vec!["the next loop joins this one".into()]);
                    earlier.decisions.push(Decision { transform, at: earlier.head, is_applied: true, why });
                }
                body.pop();
                code[0] = fused;
            }
        }
        let start = body.len();
        body.extend(code);
        start
    }

    /// The code that takes a loop's place. If `describes`, the loop's analysis goes into the record first.
    fn any_loop(&mut self, mut statement: Stmt, enclosing: &[For], describes: bool) -> Vec<Stmt> {
        let ban = explain::ban(self.target, &statement);
        let is_candidate = ban.is_none() && statement.as_for().is_some();
        if (is_candidate || describes)
            && let Some(graph) = Graph::new(self.program, self.facts, enclosing, &statement)
        {
            if describes {
                Wording::new(&graph).describe(self.nest());
            }
            if is_candidate {
                return self.counted_loop(&graph, enclosing);
            }
        }
        let reason = ban.clone().unwrap_or_else(|| explain::untested(&statement));
        for body in statement.bodies_mut() {
            self.leave_scalar(body, &reason, ban.is_some());
            if ban.is_none() {
                self.sequence(body, enclosing);
            }
        }
        vec![statement]
    }

    fn counted_loop<'g>(&mut self, graph: &'g Graph<'g>, enclosing: &[For]) -> Vec<Stmt> {
        let (region, cut, wording) = (&graph.region, Units::new(graph), Wording::new(graph));
        let root = region.statements[StatementId::ROOT].source;
        let head = root.as_for().expect("the root of this graph is a FOR");
        let candidate = Candidate::new(graph, LoopId::ROOT, self.target.vectors);
        let restraint = self.restraint(graph);
        let pieces = match restraint {
            None => self.divide(graph, &cut, &candidate),
            Some(_) => vec![Piece { role: whole_role(graph, &cut, &candidate), units: cut.all.clone() }],
        };
        if pieces.len() > 1 {
            let parts: Vec<_> = pieces.iter().map(|piece| (piece.role.purpose(), &piece.units[..])).collect();
            self.decide(Transform::Fission, root.span, true, wording.fission(&parts));
        }
        let order: Vec<StatementId> = pieces.iter().flat_map(|piece| piece.units.clone()).collect();
        if let Some(why) = wording.reordering(&cut, &order) {
            self.decide(Transform::Reordering, root.span, true, why);
        }

        let mut code = Vec::new();
        for Piece { role, units } in pieces {
            let alone = || head.with_body(units.iter().map(|&id| region.statements[id].source.clone()).collect());
            match role {
                Role::Vector => {
                    self.record_vector(graph, &units);
                    code.push(For { vector: true, ..alone() }.at(root.span));
                }
                Role::Inner(motive) => {
                    let loops = &region.statements[units[0]].loops;
                    self.decide(Transform::Interchange, root.span, true, wording.interchange(loops, motive));
                    let around = [enclosing, &interchange::outer_heads(region, loops)].concat();
                    let inner = self.any_loop(alone().at(root.span), &around, false);
                    code.extend(interchange::apply(region, loops, inner));
                }
                Role::Scalar => {
                    self.record_scalar(graph, &cut, &units, restraint);
                    let mut around = enclosing.to_vec();
                    // Beyond a barrier, another process may have changed the bounds.
                    if region.loops[LoopId::ROOT].is_steady && !matches!(restraint, Some(Restraint::Barrier(_))) {
                        around.push(head.with_body(Vec::new()));
                    }
                    let mut body = cut.project(StatementId::ROOT, &units);
                    self.sequence(&mut body, &around);
                    code.push(head.with_body(body).at(root.span));
                }
            }
        }
        code
    }

    fn restraint(&self, graph: &Graph) -> Option<Restraint> {
        if let Some(barrier) = graph.barrier_in(LoopId::ROOT) {
            Some(Restraint::Barrier(barrier))
        } else if !fission::can_copy_head(graph, LoopId::ROOT) {
            Some(Restraint::Head)
        } else {
            (self.target.level != Level::Full).then_some(Restraint::Level)
        }
    }

    /// Cuts a loop into as few pieces as give each component its best role.
    fn divide<'g>(&mut self, graph: &'g Graph<'g>, cut: &Units<'g>, candidate: &Candidate<'g>) -> Vec<Piece> {
        let (vectors, at) = (self.target.vectors, graph.region.statements[StatementId::ROOT].source.span);
        let mut pieces: Vec<Piece> = Vec::new();
        for units in cut.components(&cut.all, |_| true) {
            let role = match interchange::consider(graph, cut, &units, vectors) {
                Outcome::Move(motive) => Role::Inner(motive),
                Outcome::Refuse(refusal) => {
                    let why = Wording::new(graph).no_interchange(&graph.region.statements[units[0]].loops, &refusal);
                    self.decide(Transform::Interchange, at, false, why);
                    Role::Scalar
                }
                Outcome::Leave if matches!(units[..], [only] if is_vector(graph, candidate, only)) => Role::Vector,
                Outcome::Leave => Role::Scalar,
            };
            match pieces.last_mut() {
                Some(last) if last.can_take(role, &units, graph, candidate) => last.take(units),
                _ => pieces.push(Piece { role, units }),
            }
        }
        // A loop with no statements still assigns its index.
        pieces.extend(pieces.is_empty().then(|| Piece { role: Role::Scalar, units: Vec::new() }));
        pieces
    }

    fn decide(&mut self, transform: Transform, at: Span, is_applied: bool, why: Vec<Phrase>) {
        let decisions = &mut self.nest().decisions;
        let is_repeat = |it: &Decision| (it.transform, it.at, it.is_applied) == (transform, at, is_applied);
        if !decisions.iter().any(is_repeat) {
            decisions.push(Decision { transform, at, is_applied, why });
        }
    }

    fn record_vector(&mut self, graph: &Graph, units: &[StatementId]) {
        let (region, vectors, wording) = (&graph.region, self.target.vectors, Wording::new(graph));
        let span = |unit: StatementId| region.statements[unit].source.span;
        let verdict = |&unit| Verdict { statement: span(unit), is_vector: true, reason: wording.vector(unit) };
        self.nest().verdicts.extend(units.iter().map(verdict));
        let time = |way: fn(&Work, Vectors) -> f64| {
            units.iter().map(|&id| way(&Work::of(region, id, 0), vectors)).sum::<f64>()
        };
        let trips = cost::known_trips(&region.loops[LoopId::ROOT]);
        self.nest().gains.push(Gain {
            at: units.iter().copied().map(span).min().unwrap_or_default(),
            iterations: trips.unwrap_or(cost::USUAL_TRIPS),
            is_guessed: trips.is_none(),
            speedup: time(Work::scalar) / time(Work::vector),
        });
    }

    fn record_scalar<'g>(
        &mut self,
        graph: &'g Graph<'g>,
        cut: &Units<'g>,
        units: &[StatementId],
        restraint: Option<Restraint>,
    ) {
        let (wording, candidate) = (Wording::new(graph), Candidate::new(graph, LoopId::ROOT, self.target.vectors));
        for &unit in units {
            let statement = &graph.region.statements[unit];
            if self.explains && statement.loops.len() == 1 && statement.as_loop.is_none() {
                let reason = wording.scalar(cut, &candidate, unit, restraint);
                self.leave_scalar(std::slice::from_ref(statement.source), &reason, false);
            }
        }
    }

    /// Gives one reason to the plain statements here. Those in inner loops get theirs when those loops
    /// are planned, unless they never will be.
    fn leave_scalar(&mut self, statements: &[Stmt], reason: &Reason, with_inner_loops: bool) {
        for statement in statements.iter().filter(|statement| with_inner_loops || !statement.is_loop()) {
            let bodies = statement.bodies();
            if bodies.is_empty() && !matches!(statement.kind, StmtKind::Label(_)) {
                self.nest().verdicts.push(Verdict {
                    statement: statement.span,
                    is_vector: false,
                    reason: reason.clone(),
                });
            }
            bodies.into_iter().for_each(|body| self.leave_scalar(body, reason, with_inner_loops));
        }
    }
}

impl Role {
    fn purpose(self) -> &'static str {
        match self {
            Role::Vector => "in vectors",
            Role::Inner(_) => "to be moved inwards",
            Role::Scalar => "in sequence",
        }
    }
}

impl Piece {
    /// Whether the next component can share this piece's loop, and lose nothing by it.
    fn can_take(&self, role: Role, units: &[StatementId], graph: &Graph, candidate: &Candidate) -> bool {
        let statements = &graph.region.statements;
        let mut arriving =
            self.units.iter().flat_map(|&unit| graph.region.subtree(unit)).flat_map(|id| graph.outgoing(id));
        let reaches = |to: StatementId| units.iter().any(|&unit| graph.region.subtree(unit).any(|id| id == to));
        match (self.role, role) {
            (Role::Scalar, Role::Scalar) => true,
            (Role::Vector, Role::Vector) => !arriving.any(|it| it.to == units[0] && candidate.is_hoisted(it)),
            (Role::Inner(_), Role::Inner(_)) => {
                statements[self.units[0]].loops == statements[units[0]].loops
                    && !arriving.any(|it| interchange::reverses(it, 0) && reaches(it.to))
            }
            _ => false,
        }
    }

    /// A vector loop runs its statements in the order of their dependences; the others keep the source's.
    fn take(&mut self, units: Vec<StatementId>) {
        self.units.extend(units);
        if !matches!(self.role, Role::Vector) {
            self.units.sort();
        }
    }
}

fn is_vector(graph: &Graph, candidate: &Candidate, unit: StatementId) -> bool {
    graph.region.statements[unit].loops.len() == 1 && candidate.obstacle(unit).is_none()
}

/// The role of a loop that must stay whole, with its statements in their order.
fn whole_role(graph: &Graph, cut: &Units, candidate: &Candidate) -> Role {
    let can_be = !cut.all.is_empty()
        && cut.all.iter().all(|&unit| is_vector(graph, candidate, unit))
        && graph.dependences.iter().all(|it| it.from <= it.to && !candidate.is_hoisted(it));
    if can_be { Role::Vector } else { Role::Scalar }
}
