//! Which statements can be vector code: those that a vector unit can do, and that lie on no cycle.
//!
//! This is where the promise of [`For::vector`] is kept. A vector loop runs each statement in turn over a
//! strip of iterations, its loads before its store, and reads what does not vary just once, beforehand.
//! An IF becomes a mask over the statements in it, and a variable with a [`Role`] a vector register.

use super::fission::Units;
use super::{expansion, packing};
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{Access, LoopId, Origin, StatementId};
use crate::ir::*;
use crate::transform::{Target, Transform, Vectors, cost};

/// What keeps a statement scalar.
#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    /// The machine has no vector unit.
    NoUnit,
    /// It is, or holds, this statement, which is no assignment and cannot be masked.
    Statement(&'a Stmt),
    /// It assigns an array, a record or a set.
    Aggregate(&'a Place),
    /// It assigns the same place in every iteration.
    FixedTarget,
    Pointer(&'a Place),
    /// It takes a gather or a scatter, and those are disabled.
    Indexed(&'a Place),
    /// An operation that the vector unit lacks, or a call.
    Operation(&'a Expr),
    /// It lies on a cycle of dependences.
    Cycle,
    /// It reads one fixed place, which it also writes in some iteration.
    Overwritten(&'a Dependence<'a>),
    /// The index is no INTEGER.
    IndexType,
    /// The index is reached under another name.
    IndexShared,
    /// The loop runs only this many times.
    Short(u64),
}

/// A FOR loop, taken as if it were the innermost.
pub struct Candidate<'g> {
    graph: &'g Graph<'g>,
    id: LoopId,
    index: VariableId,
    pub depth: usize,
    target: &'g Target,
    lanes: Lanes<'g>,
}

/// Whether an expression is evaluated in every iteration, or only where some condition holds.
#[derive(Clone, Copy, PartialEq)]
enum Evaluated {
    Always,
    Masked,
}

impl<'g> Candidate<'g> {
    pub fn new(graph: &'g Graph<'g>, id: LoopId, target: &'g Target) -> Candidate<'g> {
        let (region, it) = (&graph.region, &graph.region.loops[id]);
        let head = it.head.expect("only a FOR loop is a candidate");
        let is_allowed = |&(variable, role): &(VariableId, Role)| {
            let rounds = matches!(role, Role::Total(op) | Role::Running(op) if op.rounds());
            target.allows(transform_for(head, variable, role)) && (!rounds || target.choices.fast_math)
        };
        let temporaries = expansion::roles(region, id).into_iter().filter(is_allowed).map(|it| it.0).collect();
        let (depth, lanes) =
            (region.statements[it.statement].loops.len(), Lanes::new(region.program, head, temporaries));
        Candidate { graph, id, index: head.index, depth, target, lanes }
    }

    /// Whether a dependence can join two statements within one run of this loop. If not, some other
    /// loop carries it, and it does not matter here.
    pub fn is_bound_by(&self, dependence: &Dependence) -> bool {
        dependence.directions.iter().enumerate().all(|(depth, direction)| depth == self.depth || direction.equal)
    }

    pub fn is_on_temporary(&self, dependence: &Dependence) -> bool {
        matches!(self.graph.region.accesses[dependence.source].storage, Storage::Variable(it) if self.lanes.temporaries.contains(&it))
    }

    /// Whether vector code must respect a dependence. A variable with a role carries none that matters.
    pub fn must_keep(&self, dependence: &Dependence) -> bool {
        self.is_bound_by(dependence) && !(dependence.is_carried() && self.is_on_temporary(dependence))
    }

    /// The order in which the units of a component can be vector code in one loop, if there is one.
    pub fn vector_order(&self, cut: &Units, units: &[StatementId]) -> Option<Vec<StatementId>> {
        let is_possible = units.iter().all(|&unit| self.obstacle(unit).is_none())
            && !cut.dependences(units).iter().any(|it| self.must_keep(it) && self.is_hoisted(it));
        let components = is_possible.then(|| cut.components(units, |it| self.must_keep(it)))?;
        (components.len() == units.len()).then(|| components.concat())
    }

    /// Whether the whole loop can be vector code, with its statements in their order.
    pub fn is_vector_as_written(&self) -> bool {
        let region = &self.graph.region;
        let body = &region.statements[region.loops[self.id].statement].children;
        let mut kept = self.graph.dependences.iter().filter(|it| self.must_keep(it));
        !body.is_empty()
            && body.iter().all(|&id| self.obstacle(id).is_none())
            && !kept.any(|it| is_blocking(it) || self.is_hoisted(it))
    }

    /// Whether a dependence involves a read that vector code would make once, before the loop. Its two
    /// statements cannot share a vector loop, in whatever order.
    pub fn is_hoisted(&self, dependence: &Dependence) -> bool {
        let region = &self.graph.region;
        // The hint speaks of different iterations, not of a value that one iteration writes and then reads.
        let is_between_iterations = dependence.is_carried() || dependence.kind != Kind::Flow;
        let has_hint = region.loops[self.id].head.is_some_and(|it| it.hints.independent);
        let is_waived = dependence.doubt.is_some() && has_hint && is_between_iterations;
        let is_fixed_read = |id| {
            let access = &region.accesses[id];
            !access.writes
                && !matches!(access.origin, Origin::Place(place, taken) if taken == place.steps.len() && self.lanes.moves(place))
        };
        !is_waived && (is_fixed_read(dependence.source) || is_fixed_read(dependence.sink))
    }

    /// What keeps a statement scalar even in a loop of its own.
    pub fn obstacle(&self, id: StatementId) -> Option<Obstacle<'g>> {
        let (region, it) = (&self.graph.region, &self.graph.region.loops[self.id]);
        let inside: Vec<StatementId> = region.subtree(id).collect();
        let own = || self.graph.among(&inside).into_iter().filter(|it| self.must_keep(it));
        if self.target.vectors == Vectors::None {
            Some(Obstacle::NoUnit)
        } else if !region.program.types.is_integer(region.program.variables[self.index].ty) {
            Some(Obstacle::IndexType)
        } else if let Err(obstacle) = self.statement(region.statements[id].source, Evaluated::Always) {
            Some(obstacle)
        } else if self.graph.involves(it.statement) {
            Some(Obstacle::IndexShared)
        } else if own().any(is_blocking) {
            Some(Obstacle::Cycle)
        } else if let Some(dependence) = own().find(|dependence| self.is_hoisted(dependence)) {
            Some(Obstacle::Overwritten(dependence))
        } else {
            let fewest = if self.target.choices.enables(Transform::StripMining) {
                2
            } else {
                cost::fewest_trips(self.target.vectors)
            };
            it.most_trips().filter(|&trips| trips < fewest).map(Obstacle::Short)
        }
    }

    fn statement(&self, statement: &'g Stmt, evaluated: Evaluated) -> Result<(), Obstacle<'g>> {
        match &statement.kind {
            StmtKind::Assign { place, .. } if !self.graph.region.program.types.is_scalar(place.ty) => {
                Err(Obstacle::Aggregate(place))
            }
            StmtKind::Assign { place, value } => {
                self.value(value, evaluated)?;
                if self.place(place, evaluated)? { Ok(()) } else { Err(Obstacle::FixedTarget) }
            }
            StmtKind::If { condition, then, otherwise } if self.target.allows(Transform::Masking) => {
                self.value(condition, evaluated)?;
                then.iter().chain(otherwise).try_for_each(|inner| self.statement(inner, Evaluated::Masked))
            }
            StmtKind::Case { selector, .. } if self.target.allows(Transform::Masking) => {
                self.value(selector, evaluated)?;
                statement.bodies().into_iter().flatten().try_for_each(|inner| self.statement(inner, Evaluated::Masked))
            }
            _ => Err(Obstacle::Statement(statement)),
        }
    }

    /// Whether a value varies with the index. Under a mask, even one that does not needs the vector unit.
    fn value(&self, value: &'g Expr, evaluated: Evaluated) -> Result<bool, Obstacle<'g>> {
        let (varies, is_possible) = match &value.kind {
            _ if value.constant.is_some() => return Ok(false),
            ExprKind::Load(place) if place.is_in_buffer() => return Err(Obstacle::Operation(value)),
            ExprKind::Call(_) => return Err(Obstacle::Operation(value)),
            ExprKind::Load(place) => (self.place(place, evaluated)?, true),
            ExprKind::Unary(_, a) | ExprKind::Narrow(a) => (self.value(a, evaluated)?, true),
            ExprKind::Binary(_, a, b) => (self.value(a, evaluated)? | self.value(b, evaluated)?, true),
            ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) => {
                (self.value(a, evaluated)? | self.value(b, Evaluated::Masked)?, self.target.allows(Transform::Masking))
            }
            _ => (self.lanes.varies(value) || !value.is_pure(), false),
        };
        let is_needed = varies || evaluated == Evaluated::Masked;
        if is_needed && !is_possible { Err(Obstacle::Operation(value)) } else { Ok(varies) }
    }

    /// Whether a place varies with the index.
    fn place(&self, place: &'g Place, evaluated: Evaluated) -> Result<bool, Obstacle<'g>> {
        let (varies, is_masked) = (self.lanes.moves(place), evaluated == Evaluated::Masked);
        let is_indexed = self.lanes.is_indexed(place, is_masked);
        place.subscripts().try_for_each(|subscript| self.value(subscript, evaluated).map(drop))?;
        // A pointer is followed once, before the loop.
        let followed = place.steps.iter().rposition(|step| matches!(step.selector, Selector::Target));
        let is_unsafe = |last| is_masked || self.lanes.moves(&Place { steps: place.steps[..last].to_vec(), ..*place });
        if followed.is_some_and(is_unsafe) || ((varies || is_masked) && place.is_in_buffer()) {
            Err(Obstacle::Pointer(place))
        } else if is_indexed && !self.target.allows(Transform::GatherScatter) {
            Err(Obstacle::Indexed(place))
        } else {
            Ok(varies)
        }
    }

    /// The places in a vector statement that take a gather or a scatter.
    pub fn indexed(&self, id: StatementId) -> impl Iterator<Item = &'g Place> {
        let region = &self.graph.region;
        let is_masked = move |access: &Access| access.statement != id;
        region
            .accesses_in(id)
            .filter_map(move |it| it.place().filter(|place| self.lanes.is_indexed(place, is_masked(it))))
    }
}

/// Whether a dependence forbids running its statements as vector code in their order: it runs up the page,
/// or it is a recurrence. A statement may read ahead, since it loads before it stores; and it may overwrite
/// itself, since it stores in order.
pub fn is_blocking(dependence: &Dependence) -> bool {
    let is_recurrence = dependence.from == dependence.to && dependence.is_carried() && dependence.kind == Kind::Flow;
    is_recurrence || dependence.from > dependence.to
}

/// The transformation that lets a variable with this role be vector code.
pub fn transform_for(head: &For, variable: VariableId, role: Role) -> Transform {
    match role {
        Role::Temporary { .. } => Transform::ScalarExpansion,
        Role::Total(_) => Transform::Reduction,
        Role::Running(_) if packing::is_packing(head, variable) => Transform::Packing,
        Role::Running(_) => Transform::Scan,
    }
}
