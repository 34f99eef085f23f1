//! Divides a loop by its dependence graph (Allen and Kennedy).
//!
//! The loop is cut into the graph's components, and each is given a [`Fate`]. Neighbours with one fate
//! share a loop again.

mod slower;

use super::cost::{self, Work};
use super::vector::fission::{self, Units};
use super::vector::interchange::{self, Motive, Outcome, Refusal};
use super::vector::vectorise::Candidate;
use super::{Level, Target, Transform, Vectors};
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;

/// The vectors that the host may have stored, and not yet written to its cache.
const HOST_STORES: Word = 4;

/// What the loop becomes for some of its statements.
#[derive(Clone, Copy)]
pub enum Fate {
    Vector,
    /// It moves inside the inner loops.
    Inner(Motive),
    Scalar,
}

/// Some units of a loop, which get a copy of it for themselves.
pub struct Piece {
    pub fate: Fate,
    pub units: Vec<StatementId>,
}

/// Why a loop is not taken apart.
#[derive(Clone, Copy)]
pub enum Restraint {
    /// `-O1`
    Level,
    Barrier(StatementId),
    /// Its head cannot be evaluated twice.
    Head,
    Disabled(Transform),
    /// Its scalar part would take about as long as all of it does.
    NoGain,
    /// The host's vectors would be no faster, as they gather or scatter lane by lane.
    Piecemeal,
    /// The modelled vector unit would take longer, by the cycles for each iteration.
    Slower {
        vector: f64,
        scalar: f64,
    },
}

/// How many of a loop's units are vector code in it, and how many stay as they are.
#[derive(Clone, Copy)]
pub struct Tally {
    pub vector: usize,
    pub scalar: usize,
}

impl Tally {
    fn is_mixed(self) -> bool {
        self.vector > 0 && self.scalar > 0
    }
}

pub struct Division<'g> {
    pub graph: &'g Graph<'g>,
    pub target: &'g Target,
    pub cut: Units<'g>,
    pub candidate: Candidate<'g>,
    pub restraint: Option<Restraint>,
    pub pieces: Vec<Piece>,
    /// The interchanges that were refused, each with a unit of its nest.
    pub refusals: Vec<(StatementId, Refusal<'g>)>,
}

impl<'g> Division<'g> {
    /// Divides the FOR loop that is the root of a graph.
    pub fn new(graph: &'g Graph<'g>, target: &'g Target) -> Division<'g> {
        Division::freely(graph, target).unless_slower()
    }

    fn freely(graph: &'g Graph<'g>, target: &'g Target) -> Division<'g> {
        let (mut cut, restraint) = (Units::new(graph), Restraint::of(graph, target));
        let keeps_order = !target.allows(Transform::Reordering);
        if keeps_order {
            cut.keep_order();
        }
        let (candidate, pieces, refusals) = (Candidate::new(graph, LoopId::ROOT, target), Vec::new(), Vec::new());
        let mut division = Division { graph, target, cut, candidate, restraint, pieces, refusals };
        if division.is_piecemeal() {
            division.restraint = restraint.or(Some(Restraint::Piecemeal));
            division.pieces = vec![Piece { fate: Fate::Scalar, units: division.cut.all.clone() }];
            return division;
        } else if restraint.is_none() {
            division.divide();
            let is_split = division.pieces.len() > 1 && !target.allows(Transform::Fission);
            if !is_split && division.pays() {
                division.restraint = keeps_order.then_some(Restraint::Disabled(Transform::Reordering));
                return division;
            }
            division.restraint =
                Some(if is_split { Restraint::Disabled(Transform::Fission) } else { Restraint::NoGain });
        }
        let fate = if division.candidate.is_vector_as_written() { Fate::Vector } else { Fate::Scalar };
        division.pieces = vec![Piece { fate, units: division.cut.all.clone() }];
        division
    }

    fn is_piecemeal(&self) -> bool {
        let (region, Target { vectors, choices, .. }) = (&self.graph.region, *self.target);
        vectors.is_host()
            && region.loops.len() == 1
            && !choices.enables(Transform::GatherScatter)
            && self.candidate.is_vector_as_written()
            && Work::of(region, &self.cut.all, 0, self.target).is_piecemeal(vectors)
    }

    /// The host does a loop's other work while it waits for a recurrence, so taking that out may gain nothing.
    fn pays(&self) -> bool {
        let (region, vectors) = (&self.graph.region, self.target.vectors);
        let is_in_question = vectors.is_host() && region.loops.len() == 1 && self.tally().is_mixed();
        let whole = || {
            let work = Work::of(region, &self.cut.all, 0, self.target).chained(
                region,
                &self.cut.dependences(&self.cut.all),
                0,
            );
            work.scalar(vectors) * cost::expected_trips(&region.loops[LoopId::ROOT])
        };
        !is_in_question || self.target.choices.enables(Transform::Fission) || self.time() < whole()
    }

    /// Cuts the loop into as few pieces as give each component its best fate.
    fn divide(&mut self) {
        for units in self.cut.components(&self.cut.all, |_| true) {
            let next = match interchange::consider(self.graph, &self.cut, &units, self.target) {
                Outcome::Move(motive) => Piece { fate: Fate::Inner(motive), units },
                Outcome::Refuse(refusal) => {
                    self.refusals.push((units[0], refusal));
                    Piece { fate: Fate::Scalar, units }
                }
                Outcome::Leave => {
                    let is_direct = units.iter().all(|&unit| self.graph.region.statements[unit].loops.len() == 1);
                    match is_direct.then(|| self.candidate.vector_order(&self.cut, &units)).flatten() {
                        Some(units) => Piece { fate: Fate::Vector, units },
                        None => Piece { fate: Fate::Scalar, units },
                    }
                }
            };
            match self.pieces.last_mut() {
                Some(last) if last.can_take(&next, self.graph, &self.candidate, self.target) => last.take(next.units),
                _ => self.pieces.push(next),
            }
        }
        // A loop with no statements still assigns its index.
        if self.pieces.is_empty() {
            self.pieces.push(Piece { fate: Fate::Scalar, units: Vec::new() });
        }
    }

    pub fn head(&self) -> &'g For {
        self.graph.region.root().as_for().expect("the root of this graph is a FOR")
    }

    /// The loop directly around some units.
    pub fn alone(&self, units: &[StatementId]) -> For {
        self.head().with_body(units.iter().map(|&unit| self.graph.region.statements[unit].source.clone()).collect())
    }

    pub fn tally(&self) -> Tally {
        let count = |is_scalar| {
            self.pieces
                .iter()
                .filter(move |it| matches!(it.fate, Fate::Scalar) == is_scalar)
                .map(|it| it.units.len())
                .sum()
        };
        Tally { vector: count(false), scalar: count(true) }
    }

    /// An estimate for the whole loop, once it is divided so.
    pub fn time(&self) -> f64 {
        let (region, vectors) = (&self.graph.region, self.target.vectors);
        let loops = |unit: StatementId| &region.statements[unit].loops;
        let time = |fate: Fate, units: &[StatementId]| {
            let (around, work) = (loops(units[0]), Work::of(region, units, 0, self.target));
            let each = match (fate, around.len() - 1) {
                (Fate::Vector, _) => work.vector(vectors) + work.misses(self.target),
                (Fate::Inner(_), _) => {
                    interchange::prospect(self.graph, &self.cut, units, &self.candidate, self.target).time
                }
                (Fate::Scalar, 0) => {
                    work.misses(self.target) + work.chained(region, &self.cut.dependences(units), 0).scalar(vectors)
                }
                (Fate::Scalar, depth) => {
                    let innermost = Candidate::new(self.graph, around[depth], self.target);
                    interchange::prospect(self.graph, &self.cut, units, &innermost, self.target).time
                }
            };
            each * around.iter().map(|&id| cost::expected_trips(&region.loops[id])).product::<f64>()
        };
        let runs = |piece: &Piece| {
            piece.units.chunk_by(|&a, &b| loops(a) == loops(b)).map(|units| time(piece.fate, units)).sum::<f64>()
        };
        self.pieces.iter().map(runs).sum()
    }
}

impl Restraint {
    pub fn of(graph: &Graph, target: &Target) -> Option<Restraint> {
        if let Some(barrier) = graph.barrier_in(LoopId::ROOT) {
            Some(Restraint::Barrier(barrier))
        } else if !fission::can_copy_head(graph, LoopId::ROOT) {
            Some(Restraint::Head)
        } else {
            (target.level != Level::Full).then_some(Restraint::Level)
        }
    }
}

impl Piece {
    /// Whether the next component can share this piece's loop, and lose nothing by it.
    fn can_take(&self, next: &Piece, graph: &Graph, candidate: &Candidate, target: &Target) -> bool {
        let region = &graph.region;
        // The host cannot hand a load the parts of two recent stores, and waits until those have reached its cache.
        let stalls = |it: &Dependence| {
            let is_near =
                |lanes| it.distances[0].is_some_and(|distance| (1..HOST_STORES * lanes as Word).contains(&distance));
            it.kind == Kind::Flow && matches!(target.vectors, Vectors::Host { lanes } if is_near(lanes))
        };
        let parts = |it: &Dependence| candidate.is_hoisted(it) || (stalls(it) && target.allows(Transform::Fission));
        let reaches = |to: StatementId| next.units.iter().any(|&unit| region.subtree(unit).any(|id| id == to));
        let mut arriving = self.units.iter().flat_map(|&unit| region.subtree(unit)).flat_map(|id| graph.outgoing(id));
        match (self.fate, next.fate) {
            _ if target.choices.enables(Transform::Fission) && region.loops.len() == 1 => false,
            (Fate::Scalar, Fate::Scalar) => true,
            (Fate::Vector, Fate::Vector) => !arriving.any(|it| reaches(it.to) && parts(it)),
            (Fate::Inner(_), Fate::Inner(_)) => {
                region.statements[self.units[0]].loops == region.statements[next.units[0]].loops
                    && !arriving.any(|it| interchange::reverses(it, 0) && reaches(it.to))
            }
            _ => false,
        }
    }

    /// A vector loop runs its statements in the order of their dependences; the others keep the source's.
    fn take(&mut self, units: Vec<StatementId>) {
        self.units.extend(units);
        if !matches!(self.fate, Fate::Vector) {
            self.units.sort();
        }
    }
}
