//! Unroll and jam: several iterations of a loop share one run of the vector loop inside it.
//!
//! In `FOR k ... FOR j ... c[j] := c[j] + a[k] * b[k, j]`, each k stores a row that the next loads again.
//! Jammed, the row stays in a register between them. It is legal where interchange would be.

use crate::depend::graph::Graph;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::source::Span;
use crate::transform::cost;
use crate::transform::fission::can_copy_head;
use crate::transform::interchange::{self, Refusal};

/// More copies would gain little, and their operands would not fit the registers.
const MOST_COPIES: u64 = 8;
const MOST_STATEMENTS: usize = 16;

/// A scalar loop around nothing but a vector loop.
pub struct Jam<'a> {
    outer: &'a For,
    inner: &'a For,
    span: Span,
    /// The outer index.
    index: Place,
    pub copies: Word,
}

impl<'a> Jam<'a> {
    pub fn new(program: &Program, statement: &'a Stmt) -> Option<Jam<'a>> {
        // The index comes to count groups of iterations, which a subrange might not hold.
        let outer = statement.as_for().filter(|it| program.variables[it.index].ty == TypeId::INTEGER)?;
        let [only] = &outer.body[..] else { return None };
        let inner = only.as_for().filter(|it| it.vector)?;
        let copies = outer.trips().constant.map_or(cost::USUAL_TRIPS, |trips| trips.max(0) as u64);
        let copies = copies.min(MOST_COPIES).min((MOST_STATEMENTS / inner.body.len()) as u64) as Word;
        let index = program.place(outer.index, outer.index_span);
        (copies > 1).then_some(Jam { outer, inner, span: statement.span, index, copies })
    }

    /// Elements that every outer iteration assigns, and that can so stay in a register.
    pub fn reused(&self) -> Option<&'a Place> {
        let mut targets = self.inner.body.iter().filter_map(|statement| Some(statement.as_assignment()?.0));
        targets.find(|place| place.varies_with(self.inner.index) && !place.varies_with(self.outer.index))
    }

    /// Judges by the graph of the two loops as they are.
    pub fn refusal<'g>(graph: &'g Graph<'g>) -> Option<Refusal<'g>> {
        let loops: Vec<LoopId> = graph.region.loops.keys().collect();
        let unsteady = loops.iter().find(|&&id| !can_copy_head(graph, id)).map(|&id| Refusal::Bounds(id));
        unsteady.or_else(|| interchange::refusal(&graph.region, &loops, &Vec::from_iter(&graph.dependences), 0))
    }

    /// The inner loop for a group of outer iterations, whose number is in the outer index.
    pub fn jammed(&self) -> Stmt {
        self.inner_loop(self.copies)
    }

    /// The inner loop with so many copies of its body. `{$INDEPENDENT}` spoke of one, so it is dropped.
    fn inner_loop(&self, copies: Word) -> Stmt {
        let step = self.outer.step;
        let copy = |number: Word| {
            let value =
                self.outer.from.clone().offset(number * step).plus(copies * step, Expr::load(self.index.clone()));
            let replace = move |place: &Place| place.is_same(&self.index).then(|| value.clone());
            self.inner.body.iter().map(move |statement| statement.replacing(&replace))
        };
        let hints = if copies == 1 { self.inner.hints } else { Hints::default() };
        For { vector: true, hints, ..self.inner.with_body((0..copies).flat_map(copy).collect()) }
            .at(self.outer.body[0].span)
    }

    /// The whole groups, then the iterations that are left over, then the index's last value.
    pub fn apply(&self) -> Vec<Stmt> {
        let (outer, span) = (self.outer, self.span);
        let (number, last) = (|value| Expr::integer(value, span), outer.iterations_before(outer.to.clone()));
        let groups = outer.trips().combined(BinaryOp::Div, number(self.copies));
        let whole = outer.counting(number(0), groups.clone().offset(-1), vec![self.jammed()]);
        let rest = outer.counting(number(0).plus(self.copies, groups), last, vec![self.inner_loop(1)]);
        let loops = [whole, rest].into_iter().filter(|it| it.runs().constant != Some(0)).map(|it| it.at(span));
        let code = loops.chain([Stmt::assignment(self.index.clone(), outer.to.clone(), span)]).collect();
        Stmt::choice(outer.runs(), code, Vec::new(), span)
    }
}
