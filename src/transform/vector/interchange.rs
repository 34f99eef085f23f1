//! Interchange: the outermost loop of a perfect nest moves inside the others.
//!
//! That takes a recurrence out of the innermost place, or puts a better stride or a longer vector there.
//! The planner offers the move to each loop in turn, from the outside in, so any of them can end innermost.

use super::expansion;
use super::fission::Units;
use super::vectorise::{Candidate, Obstacle};
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph};
use crate::depend::region::{LoopId, Region, StatementId};
use crate::ir::*;
use crate::transform::cost::Work;
use crate::transform::{Target, Transform};

/// A move must save more than the estimates' noise.
const WORTHWHILE: f64 = 0.95;

/// Why the outermost loop should move, or why it does not.
pub enum Outcome<'g> {
    Move(Motive),
    Refuse(Refusal<'g>),
    /// It is no perfect nest, or nobody would expect the move.
    Leave,
}

#[derive(Clone, Copy)]
pub enum Motive {
    /// More statements become vector code.
    Vectors,
    Stride,
    Length,
    /// `--enable`
    Request,
}

#[derive(Clone, Copy)]
pub enum Refusal<'g> {
    /// This dependence would run backwards.
    Reverses(&'g Dependence<'g>),
    /// This inner loop's bounds change from one outer iteration to the next.
    Bounds(LoopId),
    /// It would give vector code, but slower than the scalar code.
    Stride,
    /// The outer loop has a cycle too.
    Recurrence,
}

/// How the statements would fare with one of the loops innermost.
#[derive(Clone, Copy, Default)]
pub struct Prospect {
    pub time: f64,
    vectors: usize,
    cycles: usize,
    strided: f64,
}

/// The loops around the units, if each unit lies directly in the innermost of several.
pub fn perfect_nest<'g>(region: &'g Region, units: &[StatementId]) -> Option<&'g [LoopId]> {
    let loops = &region.statements[*units.first()?].loops;
    let is_leaf = |&unit: &StatementId| {
        region.statements[unit].loops == *loops
            && region.subtree(unit).all(|id| region.statements[id].as_loop.is_none())
    };
    (loops.len() > 1 && units.iter().all(is_leaf)).then_some(loops)
}

pub fn consider<'g>(graph: &'g Graph<'g>, cut: &Units<'g>, units: &[StatementId], target: &'g Target) -> Outcome<'g> {
    let nest = perfect_nest(&graph.region, units).filter(|_| target.allows(Transform::Interchange));
    let Some(loops) = nest else { return Outcome::Leave };
    let private = private_variables(&graph.region, loops[loops.len() - 1]);
    let mut dependences = cut.dependences(units);
    dependences.retain(|it| !private.contains(&graph.region.accesses[it.source].storage));
    let refusal = |depth| refusal(&graph.region, loops, &dependences, depth);
    let prospect = |depth: usize| prospect(graph, cut, units, &Candidate::new(graph, loops[depth], target), target);
    let others = (1..loops.len()).filter(|&depth| refusal(depth).is_none()).map(prospect);
    let staying = others.min_by(|a, b| a.time.total_cmp(&b.time)).expect("the innermost loop can stay so");
    let moving = prospect(0);
    let pays = (moving.vectors > 0 || moving.strided < staying.strided) && moving.time < WORTHWHILE * staying.time;
    // In a deeper nest, the refusals of the loops far outside would only be noise.
    let is_expected = loops.len() == 2;
    let is_asked_for = target.choices.enables(Transform::Interchange);
    match refusal(0) {
        None if pays && moving.vectors > staying.vectors => Outcome::Move(Motive::Vectors),
        None if pays && moving.strided < staying.strided => Outcome::Move(Motive::Stride),
        None if pays => Outcome::Move(Motive::Length),
        None if is_asked_for => Outcome::Move(Motive::Request),
        None if moving.vectors > staying.vectors => Outcome::Refuse(Refusal::Stride),
        None if is_expected && staying.cycles > 0 && moving.cycles > 0 => Outcome::Refuse(Refusal::Recurrence),
        Some(refusal) if pays || is_asked_for => Outcome::Refuse(refusal),
        Some(refusal @ Refusal::Reverses(it)) if is_expected && !it.distances.contains(&None) => {
            Outcome::Refuse(refusal)
        }
        _ => Outcome::Leave,
    }
}

fn private_variables(region: &Region, innermost: LoopId) -> Vec<Storage> {
    let is_private = |&(variable, role): &(VariableId, Role)| expansion::is_private(region, variable, role);
    expansion::roles(region, innermost).into_iter().filter(is_private).map(|it| Storage::Variable(it.0)).collect()
}

/// The dependences of a perfect nest that any other order of its iterations must keep, if its last one stays last.
pub fn binding<'g>(graph: &'g Graph<'g>) -> impl Iterator<Item = &'g Dependence<'g>> {
    let private = private_variables(&graph.region, graph.region.loops.keys().next_back().unwrap_or(LoopId::ROOT));
    graph.dependences.iter().filter(move |it| !private.contains(&graph.region.accesses[it.source].storage))
}

/// What forbids moving the loop at `depth` inside the rest.
pub fn refusal<'g>(
    region: &Region,
    loops: &[LoopId],
    dependences: &[&'g Dependence<'g>],
    depth: usize,
) -> Option<Refusal<'g>> {
    if let Some(&inner) = loops[depth + 1..].iter().find(|&&inner| !region.loops[inner].is_fixed_from(depth)) {
        return Some(Refusal::Bounds(inner));
    }
    let reversed = dependences.iter().filter(|it| reverses(it, depth));
    reversed.min_by_key(|it| (it.doubt.is_some(), it.kind)).map(|it| Refusal::Reverses(it))
}

/// Whether moving the loop at `depth` innermost could turn a dependence round. With that loop's `<` at
/// the end, the first direction that is not `=` must still be `<`.
pub fn reverses(dependence: &Dependence, depth: usize) -> bool {
    let deciding = dependence.directions.iter().skip(depth + 1).find(|it| it.greater || !it.equal);
    dependence.level == depth && deciding.is_some_and(|direction| direction.greater)
}

pub fn prospect(graph: &Graph, cut: &Units, units: &[StatementId], innermost: &Candidate, target: &Target) -> Prospect {
    let (mut prospect, vectors) = (Prospect::default(), target.vectors);
    for component in cut.components(units, |dependence| innermost.is_bound_by(dependence)) {
        let (region, depth) = (&graph.region, innermost.depth);
        let work = Work::of(region, &component, depth, target).chained(region, &cut.dependences(&component), depth);
        if innermost.vector_order(cut, &component).is_some() {
            prospect.vectors += component.len();
            prospect.time += work.vector(vectors);
        } else {
            let is_cycle = component.len() > 1 || matches!(innermost.obstacle(component[0]), Some(Obstacle::Cycle));
            prospect.cycles += usize::from(is_cycle);
            prospect.time += work.scalar(vectors);
        }
        prospect.time += work.misses(target);
        prospect.strided += work.strided;
    }
    prospect
}

/// The loops of a nest with nothing in them.
pub fn heads(region: &Region, loops: &[LoopId]) -> Vec<Stmt> {
    let sources = loops.iter().map(|&id| region.statements[region.loops[id].statement].source);
    sources.filter_map(|source| Some(source.as_for()?.with_body(Vec::new()).at(source.span))).collect()
}

/// The loops that move outwards. `{$INDEPENDENT}` spoke of their old place, so it is dropped.
pub fn outer_heads(heads: &[Stmt]) -> Vec<For> {
    heads[1..]
        .iter()
        .filter_map(Stmt::as_for)
        .map(|head| For { hints: Hints { independent: false, ..head.hints }, ..head.clone() })
        .collect()
}

/// The interchanged nest, around `inner`: the code of the loop that moved inside.
///
/// If one loop is empty, the order decides which indices are assigned and which bounds are evaluated.
/// So unless all are sure to run, a test chooses between this nest and the heads as written.
pub fn apply(heads: &[Stmt], inner: Vec<Stmt>) -> Vec<Stmt> {
    let around = |body, (head, source): (&For, &Stmt)| vec![head.with_body(body).at(source.span)];
    let moved = outer_heads(heads).iter().zip(&heads[1..]).rev().fold(inner, around);
    let written: Vec<&For> = heads.iter().filter_map(Stmt::as_for).collect();
    let mut tests: Vec<Expr> = written.iter().map(|head| head.runs()).filter(|test| test.constant != Some(1)).collect();
    tests.dedup_by(|a, b| a.is_same(b));
    let Some(condition) = tests.into_iter().reduce(Expr::and_then) else { return moved };
    Stmt::choice(condition, moved, written.into_iter().zip(heads).rev().fold(Vec::new(), around), heads[0].span)
}
