//! When each statement of a block could end, with a processor for every operation.
//!
//! An operation takes one step, and starts when its operands are ready. A statement takes at least one step after
//! every statement that it depends on. The latest end is the *critical path*.

use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::StatementId;
use crate::ir::*;
use cranelift_entity::EntityRef;

pub struct Schedule<'g> {
    graph: &'g Graph<'g>,
    /// The dependences that end at each statement.
    incoming: Vec<Vec<&'g Dependence<'g>>>,
    /// For each statement so far.
    pub ends: Vec<u32>,
}

/// A statement's position in its block. The region's first statement is the loop that stands for the block.
pub fn position(id: StatementId) -> usize {
    id.index() - 1
}

impl Dependence<'_> {
    /// Whether its two accesses are sure to be to one place, and are spelled alike.
    pub(super) fn is_certain_in(&self, graph: &Graph) -> bool {
        let [source, sink] = [self.source, self.sink].map(|id| graph.region.accesses[id].place());
        self.doubt.is_none() && source.zip(sink).is_some_and(|(a, b)| a.is_same(b))
    }
}

impl<'g> Schedule<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Schedule<'g> {
        let mut incoming = vec![Vec::new(); graph.region.statements.len() - 1];
        graph.dependences.iter().filter(|it| it.from != it.to).for_each(|it| incoming[position(it.to)].push(it));
        Schedule { graph, incoming, ends: Vec::new() }
    }

    /// The dependences between statements, without those that a write in between has made second-hand.
    pub fn direct(&self) -> impl Iterator<Item = &'g Dependence<'g>> {
        self.incoming.iter().flat_map(|arriving| {
            let hides = |write: &Dependence, it: &Dependence| {
                write.sink == it.sink
                    && write.kind != Kind::Anti
                    && write.from > it.from
                    && write.is_certain_in(self.graph)
            };
            arriving.iter().copied().filter(move |it| !arriving.iter().any(|write| hides(write, it)))
        })
    }

    /// The statements whose results the latest read of a place may find, each with its dependence.
    pub fn sources(&self, read: &Place) -> impl Iterator<Item = (&'g Dependence<'g>, usize)> {
        let region = &self.graph.region;
        let so_far = region.accesses.values().rev().filter(|it| it.statement.index() <= self.ends.len() + 1);
        let latest = so_far.filter(|it| !it.writes).find(|it| it.place().is_some_and(|it| it.is_same(read)));
        let arriving = latest.into_iter().flat_map(|it| &self.incoming[position(it.statement)]);
        let flows = arriving.filter(move |it| it.kind == Kind::Flow && region.is_at(it.sink, read));
        flows.map(|&it| (it, position(it.from)))
    }

    /// The step after which a value is ready.
    pub fn ready(&self, value: &Expr) -> u32 {
        match &value.kind {
            _ if value.constant.is_some() => 0,
            ExprKind::Narrow(a) | ExprKind::Unary(UnaryOp::ToReal | UnaryOp::Ord | UnaryOp::Chr, a) => self.ready(a),
            ExprKind::Unary(_, a) => self.ready(a) + 1,
            ExprKind::Binary(_, a, b) | ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) => {
                self.ready(a).max(self.ready(b)) + 1
            }
            _ => {
                value.places().into_iter().flat_map(|it| self.sources(it)).map(|it| self.ends[it.1]).max().unwrap_or(0)
            }
        }
    }

    /// Schedules the next statement, which now has this value. Its flows are those of what the value still reads.
    pub fn add(&mut self, value: &Expr) {
        let at = self.ends.len();
        let target = self.graph.region.statements[StatementId::new(at + 1)].source.as_assignment().map(|it| it.0);
        let reads =
            value.places().into_iter().chain(target.into_iter().flat_map(Place::subscripts).flat_map(Expr::places));
        let others = self.incoming[at].iter().filter(|it| it.kind != Kind::Flow).map(|it| position(it.from));
        let earlier = reads.flat_map(|it| self.sources(it)).map(|it| it.1).chain(others);
        self.ends.push(self.ready(value).max(earlier.map(|it| self.ends[it]).max().unwrap_or(0) + 1));
    }
}
