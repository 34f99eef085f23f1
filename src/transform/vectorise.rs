//! Which statements can be vector code: those that a vector unit can do, and that lie on no cycle.
//!
//! This is where the promise of [`For::vector`] is kept. A vector loop runs each statement in turn over a
//! strip of iterations, its loads before its store, and reads what does not vary just once, beforehand.

use super::{Vectors, cost};
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;

/// What keeps a statement scalar.
#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    /// It is no assignment, or it holds other statements.
    Statement,
    /// It assigns an array, a record or a set.
    Aggregate(&'a Place),
    /// It assigns the same place in every iteration.
    FixedTarget,
    Pointer(&'a Place),
    /// A subscript that is not affine in the index.
    Subscript(&'a Expr),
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
    vectors: Vectors,
}

impl<'g> Candidate<'g> {
    pub fn new(graph: &'g Graph<'g>, id: LoopId, vectors: Vectors) -> Candidate<'g> {
        let it = &graph.region.loops[id];
        let index = it.head.expect("only a FOR loop is a candidate").index;
        Candidate { graph, id, index, depth: graph.region.statements[it.statement].loops.len(), vectors }
    }

    /// Whether a dependence can join two statements within one run of this loop. If not, some other
    /// loop carries it, and it does not matter here.
    pub fn is_bound_by(&self, dependence: &Dependence) -> bool {
        dependence.directions.iter().enumerate().all(|(depth, direction)| depth == self.depth || direction.equal)
    }

    /// Whether a dependence involves a read that vector code would make once, before the loop. Its two
    /// statements cannot share a vector loop, in whatever order.
    pub fn is_hoisted(&self, dependence: &Dependence) -> bool {
        let region = &self.graph.region;
        let is_waived = dependence.doubt.is_some() && region.loops[self.id].head.is_some_and(|it| it.hints.independent);
        let is_fixed_read = |id| {
            let access = &region.accesses[id];
            !access.writes && access.place().is_none_or(|place| !place.varies_with(self.index))
        };
        !is_waived && (is_fixed_read(dependence.source) || is_fixed_read(dependence.sink))
    }

    /// What keeps a statement scalar even in a loop of its own.
    pub fn obstacle(&self, id: StatementId) -> Option<Obstacle<'g>> {
        let (region, it) = (&self.graph.region, &self.graph.region.loops[self.id]);
        let own = || self.graph.outgoing(id).filter(|it| it.to == id && self.is_bound_by(it));
        if region.program.types.host(region.program.variables[self.index].ty) != TypeId::INTEGER {
            Some(Obstacle::IndexType)
        } else if let Err(obstacle) = self.assignment(region.statements[id].source) {
            Some(obstacle)
        } else if self.graph.involves(it.statement) {
            Some(Obstacle::IndexShared)
        } else if own().any(is_recurrence) {
            Some(Obstacle::Cycle)
        } else if let Some(dependence) = own().find(|dependence| self.is_hoisted(dependence)) {
            Some(Obstacle::Overwritten(dependence))
        } else {
            cost::known_trips(it).filter(|&trips| trips < cost::fewest_trips(self.vectors)).map(Obstacle::Short)
        }
    }

    fn assignment(&self, statement: &'g Stmt) -> Result<(), Obstacle<'g>> {
        let StmtKind::Assign { place, value } = &statement.kind else { return Err(Obstacle::Statement) };
        if !self.graph.region.program.types.is_scalar(place.ty) {
            return Err(Obstacle::Aggregate(place));
        }
        self.value(value)?;
        if self.place(place)? { Ok(()) } else { Err(Obstacle::FixedTarget) }
    }

    /// Whether a value varies with the index.
    fn value(&self, value: &'g Expr) -> Result<bool, Obstacle<'g>> {
        let (varies, is_possible) = match &value.kind {
            ExprKind::Load(place) if place.is_in_buffer() => return Err(Obstacle::Operation(value)),
            ExprKind::Call(_) => return Err(Obstacle::Operation(value)),
            ExprKind::Load(place) => (self.place(place)? || place.root == self.index, true),
            ExprKind::Unary(op, a) => (self.value(a)?, has_unary(self.vectors, *op)),
            ExprKind::Binary(op, a, b) => (self.value(a)? | self.value(b)?, has_binary(self.vectors, *op)),
            _ => (value.mentions(self.index) || !value.is_pure(), false),
        };
        if varies && !is_possible { Err(Obstacle::Operation(value)) } else { Ok(varies) }
    }

    /// Whether a place varies with the index.
    fn place(&self, place: &'g Place) -> Result<bool, Obstacle<'g>> {
        let mut varies = false;
        for subscript in place.subscripts() {
            varies |= self.subscript(subscript).ok_or(Obstacle::Subscript(subscript))?;
        }
        let is_indirect = place.is_on_heap() || place.is_in_buffer();
        if varies && is_indirect { Err(Obstacle::Pointer(place)) } else { Ok(varies) }
    }

    /// Whether a subscript varies with the index, if it does so by a fixed stride or not at all.
    fn subscript(&self, subscript: &Expr) -> Option<bool> {
        match &subscript.kind {
            ExprKind::Load(place) if place.whole() == Some(self.index) => Some(true),
            ExprKind::Unary(UnaryOp::Neg, a) => self.subscript(a),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                let (a, b) = (self.subscript(a)?, self.subscript(b)?);
                (*op != BinaryOp::Mul || !(a && b)).then_some(a || b)
            }
            _ => (subscript.is_pure() && !subscript.mentions(self.index)).then_some(false),
        }
    }
}

/// Whether a dependence of a statement on itself forbids vector code. An anti-dependence does not,
/// since a strip is loaded before it is stored.
pub fn is_recurrence(dependence: &Dependence) -> bool {
    dependence.is_carried() && dependence.kind != Kind::Anti
}

fn has_unary(vectors: Vectors, op: UnaryOp) -> bool {
    use UnaryOp::*;
    !matches!(vectors, Vectors::Host { .. })
        || matches!(op, RealNeg | RealAbs | RealSqr | Sqrt | ToReal | Neg | Abs | Sqr | Succ | Pred | Ord | Complement)
}

fn has_binary(vectors: Vectors, op: BinaryOp) -> bool {
    use BinaryOp::*;
    !matches!(vectors, Vectors::Host { .. })
        || matches!(op, RealAdd | RealSub | RealMul | RealDiv | Add | Sub | Mul | And | Or | Xor)
}
