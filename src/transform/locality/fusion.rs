//! Fusion: two neighbouring loops with the same bounds become one.
//!
//! That saves a start-up, and the second finds in registers or in the cache what the first has touched.
//! Perfect nests fuse in the same way. It is legal unless the second would then get ahead of the first.

use super::nest::{self, only_loop};
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph};
use crate::depend::region::StatementId;
use crate::ir::edit::{Editor, Rename};
use crate::ir::*;
use crate::transform::vector::fission::can_copy_head;
use crate::transform::vector::vectorise::Candidate;
use crate::transform::{Target, only_if};
use cranelift_entity::EntityRef;

/// A longer body would run out of registers.
const MOST_STATEMENTS: usize = 12;

/// Two loops as one, before anything is known of its legality.
pub struct Trial {
    /// It has no hints, since neither loop's spoke of the other.
    pub fused: Stmt,
    /// Whether the innermost loop that the two share is vector code.
    pub is_vector: bool,
    /// How many of its statements, at any depth, come from the first.
    first: usize,
    /// The second's indices that the first's have taken the place of.
    dropped: Vec<VariableId>,
}

pub enum Refusal<'g> {
    /// The second loop would get ahead of the first.
    Reverses(&'g Dependence<'g>),
    /// One loop writes what the other reads once, before it starts.
    Hoisted(&'g Dependence<'g>),
    /// The first loop changes the bounds of the second, or an index has another name.
    Bounds,
}

impl Trial {
    /// Two perfect nests, joined all the way in.
    pub fn innermost(program: &Program, first: &Stmt, second: &Stmt) -> Option<Trial> {
        let [ours, theirs] =
            [first, second].map(|it| Vec::from_iter(std::iter::successors(it.as_for(), |it| only_loop(&it.body))));
        let (a, b) = (ours.last()?, theirs.last()?);
        let fits = ours.len() == theirs.len() && a.body.len() + b.body.len() <= MOST_STATEMENTS;
        only_if(fits && !a.body.iter().chain(&b.body).any(Stmt::has_loop))?;
        let renamed: Vec<_> =
            theirs.iter().zip(&ours).map(|(b, a)| (b.index, a.index)).filter(|it| it.0 != it.1).collect();
        let is_free = |&(old, new): &(VariableId, VariableId)| {
            program.variables[old].ty == program.variables[new].ty && !first.mentions(old) && !second.mentions(new)
        };
        only_if(renamed.iter().all(is_free))?;
        let mut second = second.clone();
        Rename(&|variable| renamed.iter().find(|it| it.0 == variable).map(|it| it.1)).statement(&mut second);
        Some(Trial { dropped: renamed.iter().map(|it| it.0).collect(), ..Trial::new(first, &second, ours.len())? })
    }

    /// Two nests with the same heads, joined so many loops deep.
    pub fn new(first: &Stmt, second: &Stmt, depth: usize) -> Option<Trial> {
        let fused = join(first, second, depth)?;
        let is_vector = std::iter::successors(fused.as_for(), |it| only_loop(&it.body)).nth(depth - 1)?.vector;

        Some(Trial { fused, is_vector, first: first.size(), dropped: Vec::new() })
    }

    /// Judges the fusion by the graph of [`Trial::fused`].
    pub fn refusal<'g>(&self, graph: &'g Graph<'g>, target: &'g Target) -> Option<Refusal<'g>> {
        let region = &graph.region;
        let is_touched = |&index: &VariableId| {
            let bounds = self.fused.own_places().into_iter().map(Storage::named_by);
            region
                .accesses
                .values()
                .map(|it| it.storage)
                .chain(bounds)
                .any(|it| region.may_overlap(it, Storage::Variable(index)))
        };
        if !region.loops.keys().all(|id| can_copy_head(graph, id)) || self.dropped.iter().any(is_touched) {
            return Some(Refusal::Bounds);
        }
        let is_first = |id: StatementId| id.index() < self.first;
        let crossing = || graph.dependences.iter().filter(|it| is_first(it.from) != is_first(it.to));
        crossing().find(|it| is_first(it.to)).map(Refusal::Reverses).or_else(|| {
            let candidate = Candidate::new(graph, region.loops.keys().next_back().filter(|_| self.is_vector)?, target);
            crossing().find(|it| candidate.is_hoisted(it)).map(Refusal::Hoisted)
        })
    }

    /// The dropped indices get their last values first, so that the next loop still finds this one as its neighbour.
    pub fn apply(self, program: &Program, second: &Stmt) -> Vec<Stmt> {
        let mut code = nest::last_values(program, std::slice::from_ref(second), &|index| self.dropped.contains(&index));
        code.push(self.fused);
        code
    }
}

fn join(first: &Stmt, second: &Stmt, depth: usize) -> Option<Stmt> {
    let (a, b) = (first.as_for()?, second.as_for()?);
    only_if(a.has_head_of(b) && a.vector == b.vector && !a.hints.scalar && !b.hints.scalar)?;
    let body = match depth {
        1 => [&a.body[..], &b.body[..]].concat(),
        _ => vec![join(a.body.first()?, b.body.first()?, depth - 1)?],
    };
    Some(For { hints: Hints::default(), ..a.around(body) }.at(first.span))
}
