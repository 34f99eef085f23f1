//! Fusion: two neighbouring vector loops with the same head become one.
//!
//! That saves a start-up, and the second finds in registers or in the cache what the first has touched.
//! Perfect nests around vector loops fuse in the same way.

use crate::depend::graph::{Dependence, Graph};
use crate::depend::region::{MOST_LOOPS_DEEP, StatementId};
use crate::ir::*;
use crate::transform::Target;
use crate::transform::fission::can_copy_head;
use crate::transform::vectorise::Candidate;

/// A longer body would run out of vector registers.
const MOST_STATEMENTS: usize = 12;

/// Two loops as one, before anything is known of its legality.
pub struct Trial {
    /// It has no hints, since neither loop's spoke of the other.
    pub fused: Stmt,
    /// How many statements come from the first.
    first: usize,
}

pub enum Refusal<'g> {
    /// The second loop would get ahead of the first.
    Reverses(&'g Dependence<'g>),
    /// One loop writes what the other reads once, before it starts.
    Hoisted(&'g Dependence<'g>),
    /// The first loop changes the bounds of the second.
    Bounds,
}

impl Trial {
    pub fn new(first: &Stmt, second: &Stmt) -> Option<Trial> {
        let fused = join(first, second, MOST_LOOPS_DEEP, |_| Hints::default())?;
        let innermost = std::iter::successors(first.as_for(), |outer| outer.body.first()?.as_for()).last()?;
        Some(Trial { fused, first: innermost.body.len() })
    }

    /// Judges the fusion by the graph of [`Trial::fused`].
    pub fn refusal<'g>(&self, graph: &'g Graph<'g>, target: &'g Target) -> Option<Refusal<'g>> {
        let region = &graph.region;
        let innermost = region.loops.keys().next_back()?;
        if !region.loops.keys().all(|id| can_copy_head(graph, id)) {
            return Some(Refusal::Bounds);
        }
        let boundary: StatementId = region.statements[region.loops[innermost].statement].children[self.first];
        let crossing = || graph.dependences.iter().filter(|it| (it.from < boundary) != (it.to < boundary));
        let candidate = Candidate::new(graph, innermost, target);
        let reversed = crossing().find(|it| it.from >= boundary).map(Refusal::Reverses);
        reversed.or_else(|| crossing().find(|it| candidate.is_hoisted(it)).map(Refusal::Hoisted))
    }
}

/// The two loops as one, if they are conformable.
pub fn apply(first: &Stmt, second: &Stmt) -> Option<Stmt> {
    join(first, second, MOST_LOOPS_DEEP, |hints| hints)
}

fn join(first: &Stmt, second: &Stmt, depth: usize, hints: fn(Hints) -> Hints) -> Option<Stmt> {
    let (a, b) = (first.as_for()?, second.as_for()?);
    let body = match (&a.body[..], &b.body[..]) {
        _ if !a.has_head_of(b) || (a.hints, a.vector) != (b.hints, b.vector) => return None,
        (x, y) if a.vector && x.len() + y.len() <= MOST_STATEMENTS => [x, y].concat(),
        ([x], [y]) => vec![join(x, y, depth.checked_sub(1)?, hints)?],
        _ => return None,
    };
    Some(For { vector: a.vector, hints: hints(a.hints), ..a.with_body(body) }.at(first.span))
}
