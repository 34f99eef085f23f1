//! Unroll and jam: several iterations of a loop share one run of the loops inside it.
//!
//! In `FOR k ... FOR j ... c[j] := c[j] + a[k] * b[k, j]`, each k stores a row that the next loads again. Jammed,
//! an element stays in a register between them. Jamming two loops so gives a *register tile*. In a scalar loop the
//! copies also overlap, where one alone would wait for its own last result.
//!
//! A group of iterations runs in *phases*. In an odd phase they share their loops, and in an even one they take
//! turns. Where an inner bound depends on the outer index, only the range common to the whole group is shared.

use super::bounds::{extreme, offset};
use super::nest::{NormalNest, only_loop};
use super::reuse::{self, Sweep};
use super::threads;
use super::unrolling::iteration;
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph};
use crate::depend::pair::Direction;
use crate::depend::region::{Region, StatementId};
use crate::ir::edit::{Editor, Rename};
use crate::ir::*;
use crate::source::Span;
use crate::transform::only_if;
use crate::transform::vector::interchange;
use cranelift_entity::EntityRef;
use std::collections::BTreeMap;

/// The most copies of a statement. The operands of more would not fit the registers.
const MOST_IN_VECTORS: usize = 16;
const MOST_IN_SCALARS: usize = 8;
/// The rows of a table of integers that are filled at a time, and the most statements for one entry. With more, the
/// registers run out.
const TABLE_ROWS: Word = 3;
const MOST_FOR_ENTRY: usize = 16;
/// For a loop that only `--enable` has jammed.
pub const COPIES_ON_REQUEST: Word = 4;
/// A shorter inner loop gains less than the groups' edges cost.
const FEWEST_TRIPS: u64 = 8;

/// Why a loop is worth jamming into a sweep.
#[derive(Clone, Copy)]
pub enum Motive<'a> {
    /// Every iteration goes through these elements.
    Reuse(&'a Place),
    /// Each iteration of the scalar inner loop waits for this result of the one before.
    Latency(&'a Place),
}

/// How many iterations of a sweep's outermost loop should share it, and why.
pub fn advice<'a>(sweep: &Sweep<'a>) -> Option<(Word, Motive<'a>)> {
    let (inner, depth) = (sweep.innermost(), sweep.loops.len());
    only_if((2..=3).contains(&depth) && sweep.trips[depth - 1] >= FEWEST_TRIPS && !sweep.is_repeated())?;
    if let Some(entry) = inner.table_entry().filter(|_| depth == 2 && !inner.vector) {
        return (sweep.trips[0] >= TABLE_ROWS as u64).then_some((TABLE_ROWS, Motive::Latency(entry)));
    }
    let reused = sweep.reused().max_by_key(|it| it.writes);
    // A sum that runs on through the outer loop as well cannot be shared out.
    let waiting = recurrence(inner);
    only_if(waiting.and_then(Place::whole).is_none_or(|sum| is_assigned_first(&sweep.loops[0].body, sum).is_some()))?;
    let motive = waiting.map(Motive::Latency).or(reused.map(|it| Motive::Reuse(it.place)))?;
    let mut statements = 0;
    let is_straight = !visit::any_statement(&inner.body, |it| {
        statements += 1;
        !inner.vector && it.as_assignment().is_none()
    });
    let most = match (inner.vector, depth) {
        (true, 2) if reused?.writes => 8,
        (true, _) => 4,
        (false, 2) => 8,
        (false, _) => reused.map(|_| 2)?,
    };
    let room = if inner.vector { MOST_IN_VECTORS } else { MOST_IN_SCALARS } / statements.max(1);
    let copies = most.min(room as u64).min(sweep.trips[0]);
    (is_straight && copies > 1).then_some((copies as Word, motive))
}

/// A REAL that a scalar loop computes from its own earlier results.
fn recurrence(inner: &For) -> Option<&Place> {
    let assignments = inner.body.iter().filter_map(Stmt::as_assignment).filter(|it| it.0.ty == TypeId::REAL);
    let waits = |(target, value): &(&Place, &Expr)| {
        let is_earlier =
            |read: &&Place| read.root == target.root && read.is_same(target) != target.varies_with(inner.index);
        value.places().iter().any(is_earlier)
    };
    assignments.filter(|_| !inner.vector).find(waits).map(|it| it.0)
}

impl For {
    /// An INTEGER in a table that an innermost loop computes from its neighbour in the row, as in dynamic programming.
    pub(in crate::transform) fn table_entry(&self) -> Option<&Place> {
        let (places, mut statements) = (reuse::places(&self.body), 0);
        let is_plain = !visit::any_statement(&self.body, |it| {
            statements += 1;
            it.is_loop() || statements > MOST_FOR_ENTRY
        });
        let row = |place: &Place| Place { steps: place.steps[..place.steps.len().max(1) - 1].to_vec(), ..*place };
        let follows_neighbour = |entry: &&Place| {
            entry.ty == TypeId::INTEGER
                && entry.subscripts().count() > 1
                && entry.varies_with(self.index)
                && !row(entry).varies_with(self.index)
                && places.iter().any(|(read, _)| {
                    read.varies_with(self.index) && !read.is_same(entry) && row(read).is_same(&row(entry))
                })
        };
        places.iter().filter(|it| it.1 && is_plain).map(|it| it.0).find(follows_neighbour)
    }
}

/// The body of the outer loop, cut up as its phases need, but still in the order of the source.
enum Piece {
    Whole(Stmt, usize),
    Loop(For, Span, Vec<Piece>),
}

#[derive(Clone, Copy)]
pub struct Finding {
    /// Whether the iterations of the outermost shared loop touch different elements.
    pub is_apart: bool,
    /// Whether the copies reach an element that one of them assigns only by one spelling, and not from different
    /// iterations of a vector loop. That spares the tests of the much longer jammed loop.
    pub is_clean: bool,
}

pub struct Jam {
    /// The outer loop, over one group.
    group: For,
    span: Span,
    pub copies: Word,
    pieces: Vec<Piece>,
    phases: usize,
}

impl Jam {
    /// A group that starts at `first`, and shares those of the statements in `outer` that `is_shared` picks.
    pub fn new(outer: &For, span: Span, first: &Place, copies: Word, is_shared: impl Fn(&Stmt) -> bool) -> Option<Jam> {
        let from = Expr::load(first.clone());
        let group = For { to: offset(&from, (copies - 1) * outer.step), from, ..outer.head() };
        let mut jam = Jam { group, span, copies, pieces: Vec::new(), phases: 1 };
        for statement in &outer.body {
            if statement.as_for().is_some() && is_shared(statement) {
                jam.pieces.extend(jam.split(statement, jam.phases)?);
                jam.phases += 2;
            } else {
                jam.pieces.push(Piece::Whole(statement.clone(), jam.phases - 1));
            }
        }
        (jam.phases > 1).then_some(jam)
    }

    /// Whether the loops in a statement, or the conditions around them, depend on the outer index.
    fn is_ragged(&self, statement: &Stmt) -> bool {
        let is_ragged = |it: &Stmt| it.has_loop() && it.own_places().iter().any(|it| it.root == self.group.index);
        statement.any(is_ragged)
    }

    /// Gives the range of a loop that all the group has in common to a phase, and the rest to the two beside it.
    fn split(&self, statement: &Stmt, phase: usize) -> Option<Vec<Piece>> {
        if !self.is_ragged(statement) {
            return Some(vec![Piece::Whole(statement.clone(), phase)]);
        }
        let (head, span) = (statement.as_for()?, statement.span);
        let (mut common, mut edges) = (head.clone(), [None, None]);
        for (side, sign) in
            [-head.step, head.step].into_iter().enumerate().filter(|it| head.end(it.1).mentions(self.group.index))
        {
            let moving = head.limits().into_iter().filter(|it| it.0 == -sign && it.1.mentions(self.group.index));
            let [(_, limit)] = moving.collect::<Vec<_>>()[..] else { return None };
            let edge = extreme(limit, -sign, &[&self.group]);
            let end = if side == 0 { &mut common.from } else { &mut common.to };
            *end = extreme(end, -sign, &[&self.group]);
            edges[side] = Some(edge);
        }
        let [before, after] = [0, 1].map(|side| {
            let (mut part, sign) = (head.clone(), if side == 0 { head.step } else { -head.step });
            part.clip(sign, offset(edges[side].as_ref()?, -sign));
            // The common range may be empty, and the two parts must not overlap then.
            edges[0].iter().filter(|_| side == 1).for_each(|start| part.clip(sign, start.clone()));
            Some(Piece::Whole(part.at(span), phase - 1 + 2 * side))
        });
        let ragged = head.body.iter().rposition(|it| self.is_ragged(it));
        let mut inner = Vec::new();
        for (position, statement) in head.body.iter().enumerate() {
            match ragged.map(|it| position.cmp(&it) as isize) {
                Some(0) => inner.extend(self.split(statement, phase)?),
                side => inner.push(Piece::Whole(statement.clone(), phase.strict_add_signed(side.unwrap_or(0)))),
            }
        }
        let common = Piece::Loop(common.around(Vec::new()), span, inner);
        Some([before, Some(common), after].into_iter().flatten().collect())
    }

    /// One group as it runs in the source, whose graph says whether it may run in phases.
    pub fn trial(&self) -> Stmt {
        self.group.with_body(project(&self.pieces, &|_| true)).at(self.span)
    }

    /// The phase of each statement of the trial.
    fn phases(pieces: &[Piece], phases: &mut Vec<usize>) {
        for piece in pieces {
            match piece {
                Piece::Whole(statement, phase) => phases.extend(std::iter::repeat_n(phase, statement.size())),
                Piece::Loop(.., inner) => {
                    phases.push(0);
                    Jam::phases(inner, phases);
                }
            }
        }
    }

    /// The variables of which each iteration can have its own, judged by the trial's region.
    pub fn private(&self, region: &Region, nest: &NormalNest) -> Vec<VariableId> {
        let Some(trial) = region.root().as_for() else { return Vec::new() };
        // An inner loop with the same bounds for all the copies assigns in all of them or in none.
        let same = only_loop(&trial.body).filter(|it| !it.bounds_mention(trial.index));
        let is_private = |&variable: &VariableId| {
            let storage = Storage::Variable(variable);
            region.program.types.is_scalar(region.program.variables[variable].ty)
                && is_assigned_first(&trial.body, variable).is_some_and(|always| {
                    always || nest.is_dead(variable) || same.is_some_and(|it| it.renews(variable))
                })
                && region.accesses.values().all(|it| it.storage == storage || !region.may_overlap(it.storage, storage))
        };
        trial.assigned_variables().into_iter().filter(is_private).collect()
    }

    /// A dependence of the trial that the phases would turn round.
    pub fn reversed<'g>(&self, graph: &'g Graph<'g>, private: &[VariableId]) -> Option<&'g Dependence<'g>> {
        let (region, mut phases) = (&graph.region, vec![0]);
        Jam::phases(&self.pieces, &mut phases);
        // Neighbours with no loop between them are copied together, and so keep their order.
        let are_together = |a: StatementId, b: StatementId| {
            let [a, b] = [a, b].map(|id| &region.statements[id]);
            a.loops == b.loops
                && a.loops.last().and_then(|&id| region.loops[id].head).is_some_and(|it| !it.holds_loop())
        };
        let is_reversed = |it: &&Dependence| {
            let (from, to) = (phases[it.from.index()], phases[it.to.index()]);
            let is_private =
                matches!(region.accesses[it.source].storage, Storage::Variable(own) if private.contains(&own));
            let overtakes =
                it.from > it.to && it.directions[1..].iter().all(|it| it.equal) && !are_together(it.from, it.to);
            match it.level {
                0 if is_private => false,
                0 if from == to && from % 2 == 1 => overtakes || interchange::reverses(it, 0),
                _ => from > to,
            }
        };
        graph.dependences.iter().filter(is_reversed).min_by_key(|it| (it.doubt.is_some(), it.kind))
    }

    /// What the trial's graph says of each phase, if its loops are shared.
    pub fn findings(&self, graph: &Graph, private: &[VariableId]) -> Vec<Finding> {
        let (mut phases, mut findings) = (vec![0], vec![Finding { is_apart: true, is_clean: true }; self.phases]);
        Jam::phases(&self.pieces, &mut phases);
        for it in graph.dependences.iter().filter(|it| phases[it.from.index()] == phases[it.to.index()]) {
            let (finding, [source, sink]) =
                (&mut findings[phases[it.from.index()]], [it.source, it.sink].map(|id| &graph.region.accesses[id]));
            let innermost = source.loops.last().and_then(|&id| graph.region.loops[id].head);
            finding.is_apart &= it.directions.get(1) == Some(&Direction::EQUAL) || !threads::is_on_elements(graph, it);
            finding.is_clean &= source.place().zip(sink.place()).zip(innermost).is_some_and(|((a, b), innermost)| {
                let stays = if a.varies_with(innermost.index) {
                    it.directions.last() == Some(&Direction::EQUAL)
                } else {
                    !innermost.vector
                };
                let has_one_spelling = a.is_same(b) && (it.level > 0 || !a.varies_with(self.group.index));
                private.contains(&a.root) && a.root == b.root
                    || (!a.steps.is_empty()
                        && it.doubt.is_none()
                        && source.loops == sink.loops
                        && has_one_spelling
                        && stays)
            });
        }
        findings
    }

    /// The code of each phase. The last iteration keeps the private variables, so that they end as they should.
    pub fn apply(&self, program: &mut Program, nest: &mut NormalNest, private: &[VariableId]) -> Vec<Vec<Stmt>> {
        let mut own = |copy: Word| {
            let declare = |&it: &VariableId| {
                (it, nest.declare(program, it, &copy.to_string(), program.variables[it].ty, self.span).root)
            };
            private.iter().filter(|_| copy < self.copies).map(declare).collect()
        };
        let names: Vec<BTreeMap<VariableId, VariableId>> = (1..=self.copies).map(&mut own).collect();
        let copies = |code: &[Stmt]| {
            let copy = |(number, names): (Word, &BTreeMap<_, _>)| {
                let mut copy = iteration(code, self.group.index, &offset(&self.group.from, number * self.group.step));
                Rename(&|variable| names.get(&variable).copied()).statements(&mut copy);
                copy
            };
            (0..).zip(&names).flat_map(copy).collect()
        };
        let phase = |phase: usize| {
            let code = project(&self.pieces, &|own| own == phase);
            let has_private = reuse::places(&code).iter().any(|it| private.contains(&it.0.root));
            match phase % 2 {
                1 => share(&code, &copies),
                _ if has_private || !code.iter().any(Stmt::has_loop) => copies(&code),
                _ => vec![self.group.with_body(code).at(self.span)],
            }
        };
        (0..self.phases).map(phase).collect()
    }
}

/// The statements of some phases, in their loops.
fn project(pieces: &[Piece], is_wanted: &dyn Fn(usize) -> bool) -> Vec<Stmt> {
    let keep = |piece: &Piece| match piece {
        Piece::Whole(statement, phase) => is_wanted(*phase).then(|| statement.clone()),
        Piece::Loop(head, span, inner) => Some(project(inner, is_wanted))
            .filter(|it| !it.is_empty() || inner.is_empty())
            .map(|it| head.around(it).at(*span)),
    };
    pieces.iter().filter_map(keep).collect()
}

/// Keeps the loops, and copies what is between them. `{$INDEPENDENT}` spoke of one copy, so it is dropped.
fn share(code: &[Stmt], copies: &dyn Fn(&[Stmt]) -> Vec<Stmt>) -> Vec<Stmt> {
    let runs = code.chunk_by(|a, b| !a.has_loop() && !b.has_loop());
    let shared = runs.flat_map(|run| {
        if !run[0].has_loop() {
            return copies(run);
        }
        let mut holder = run[0].clone();
        holder.bodies_mut().into_iter().for_each(|body| *body = share(body, copies));
        if let StmtKind::For(head) = &mut holder.kind {
            head.hints.independent = false;
        }
        vec![holder]
    });
    shared.collect()
}
