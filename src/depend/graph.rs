//! The dependence graph of a loop: which of its accesses must stay before which.

use super::Facts;
use super::alias::Storage;
use super::pair::{Direction, Directions, Distances, Doubt, Finding, Pair, Proof, Test};
use super::region::{AccessId, LoopId, Origin, Region, StatementId};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

/// A loop with more pairs of accesses than this is not tested as a whole.
const MOST_PAIRS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// A write, and then a read.
    Flow,
    /// A read, and then a write.
    Anti,
    /// Two writes.
    Output,
}

pub struct Dependence<'a> {
    pub kind: Kind,
    pub source: AccessId,
    pub sink: AccessId,
    /// The statements that make those accesses.
    pub from: StatementId,
    pub to: StatementId,
    /// The depth of the loop that carries it; the number of loops around both if it stays in one iteration.
    pub level: usize,
    pub directions: Directions,
    pub distances: Distances,
    pub test: Test,
    /// Why it had to be assumed, if it was not proved.
    pub doubt: Option<Doubt<'a>>,
}

impl Dependence<'_> {
    /// Whether it runs from one iteration to a later one.
    pub fn is_carried(&self) -> bool {
        self.level < self.directions.len()
    }
}

/// Two accesses to one variable, one of them a write, that never meet.
pub struct Independence {
    pub first: AccessId,
    pub second: AccessId,
    pub proof: Proof,
}

pub struct Graph<'a> {
    pub region: Region<'a>,
    /// By the statement that they start from.
    outgoing: SecondaryMap<StatementId, Vec<usize>>,
    is_involved: SecondaryMap<StatementId, bool>,
    pub dependences: Vec<Dependence<'a>>,
    pub independences: Vec<Independence>,
}

impl<'a> Graph<'a> {
    /// Analyses a loop, unless it is too large. The loops of `enclosing` lie around it, and are steady.
    pub fn new(program: &'a Program, facts: &'a Facts, enclosing: &'a [For], root: &'a Stmt) -> Option<Graph<'a>> {
        Graph::of(Region::new(program, facts, enclosing, root)?)
    }

    pub fn of(region: Region<'a>) -> Option<Graph<'a>> {
        Graph::waiving(region, |_, _| false)
    }

    /// The same, without the dependences that a test at run time has ruled out.
    pub fn waiving(region: Region<'a>, waives: impl Fn(&Region, &Dependence) -> bool) -> Option<Graph<'a>> {
        let pairs = suspects(&region)?;
        Some(Graph::of_pairs(region, pairs, waives))
    }

    /// Only the dependences between scalar variables, for a caller that knows about the rest.
    pub fn of_scalars(region: Region<'a>) -> Option<Graph<'a>> {
        let mut pairs = suspects(&region)?;
        pairs.retain(|&(a, b)| [a, b].iter().all(|&id| region.accesses[id].is_scalar_variable(region.program)));
        Some(Graph::of_pairs(region, pairs, |_, _| false))
    }

    fn of_pairs(
        region: Region<'a>,
        pairs: Vec<(AccessId, AccessId)>,
        waives: impl Fn(&Region, &Dependence) -> bool,
    ) -> Graph<'a> {
        let (outgoing, is_involved) = (SecondaryMap::new(), SecondaryMap::new());
        let mut graph = Graph { region, outgoing, is_involved, dependences: Vec::new(), independences: Vec::new() };
        pairs.into_iter().for_each(|(first, second)| graph.examine(first, second));
        graph.dependences.retain(|dependence| !waives(&graph.region, dependence));
        for (position, dependence) in graph.dependences.iter().enumerate() {
            graph.outgoing[dependence.from].push(position);
            graph.is_involved[dependence.from] = true;
            graph.is_involved[dependence.to] = true;
        }
        graph
    }

    pub fn outgoing(&self, from: StatementId) -> impl Iterator<Item = &Dependence<'a>> {
        self.outgoing[from].iter().map(|&position| &self.dependences[position])
    }

    /// The dependences that start and end among the statements, which are in the order of the source.
    pub fn among(&self, statements: &[StatementId]) -> Vec<&Dependence<'a>> {
        statements
            .iter()
            .flat_map(|&id| self.outgoing(id))
            .filter(|it| statements.binary_search(&it.to).is_ok())
            .collect()
    }

    /// Whether any dependence starts or ends at the statement.
    pub fn involves(&self, statement: StatementId) -> bool {
        self.is_involved[statement]
    }

    /// The first statement in a loop that nothing may be moved across.
    pub fn barrier_in(&self, id: LoopId) -> Option<StatementId> {
        let mut inside = self.region.subtree(self.region.loops[id].statement).skip(1);
        inside.find(|&statement| self.region.statements[statement].barrier.is_some())
    }

    /// The FOR loops whose iterations could all run at once, given their own copies of the inner indices.
    pub fn parallel_loops(&self) -> impl Iterator<Item = LoopId> {
        let mut carries = SecondaryMap::<LoopId, bool>::new();
        for dependence in self.dependences.iter().filter(|dependence| dependence.is_carried()) {
            carries[self.region.accesses[dependence.source].loops[dependence.level]] = true;
        }
        let is_in_order = |id: LoopId| {
            let mut inside = self.region.subtree(self.region.loops[id].statement);
            inside.any(|it| matches!(self.region.statements[it].barrier, Some((kind, _)) if kind.is_observable()))
        };
        self.region
            .loops
            .keys()
            .filter(move |&id| self.region.loops[id].head.is_some() && !carries[id] && !is_in_order(id))
    }

    /// The two accesses of a dependence, for further questions.
    pub fn pair(&self, dependence: &Dependence) -> Pair<'_, 'a> {
        let accesses = &self.region.accesses;
        Pair::new(&self.region, &accesses[dependence.source], &accesses[dependence.sink], dependence.level)
    }

    /// Finds the dependences between two accesses, of which `first` comes no later in an iteration.
    fn examine(&mut self, first: AccessId, second: AccessId) {
        let (region, a, b) = (&self.region, &self.region.accesses[first], &self.region.accesses[second]);
        if a.renewed.max(b.renewed) >= region.levels {
            return;
        }
        let anywhere = Pair::new(region, a, b, 0);
        let common = anywhere.common;
        let distances = match anywhere.test(&Directions::from_elem(Direction::ANY, common)) {
            Ok(finding) => finding.distances,
            Err(Proof::Evident) => return,
            Err(proof) => return self.independences.push(Independence { first, second, proof }),
        };
        for level in a.renewed.max(b.renewed)..region.levels.min(common + 1) {
            // A known distance says which of the two comes first, and spares the other test.
            let distance = distances.get(level).copied().flatten();
            let (forwards, backwards) = if level < common {
                (distance.is_none_or(|it| it > 0), distance.is_none_or(|it| it < 0) && first != second)
            } else {
                (first != second && !region.are_alternatives(a.statement, b.statement), false)
            };
            self.dependences.extend(forwards.then(|| dependence(region, first, second, level)).flatten());
            self.dependences.extend(backwards.then(|| dependence(region, second, first, level)).flatten());
            if distance.is_some_and(|it| it != 0) {
                break;
            }
        }
    }
}

/// The pairs of accesses that may touch the same storage, with at least one write in each.
fn suspects(region: &Region) -> Option<Vec<(AccessId, AccessId)>> {
    let mut by_storage = BTreeMap::<Storage, Vec<AccessId>>::new();
    region.accesses.iter().for_each(|(id, access)| by_storage.entry(access.storage).or_default().push(id));
    let mut pairs = Vec::new();
    for (&storage, own) in &by_storage {
        let writes: Vec<AccessId> = own.iter().copied().filter(|&id| region.accesses[id].writes).collect();
        let overlapping =
            by_storage.iter().filter(|(other, _)| !writes.is_empty() && region.may_overlap(storage, **other));
        for &other in overlapping.flat_map(|(_, accesses)| accesses) {
            // Two loops may count in one variable: neither looks at what the other left there.
            let is_head = |id: AccessId| matches!(region.accesses[id].origin, Origin::Head);
            let is_new = |&write: &AccessId| !region.accesses[other].writes || write <= other;
            let partners = writes.iter().copied().filter(is_new).filter(|&write| !(is_head(write) && is_head(other)));
            pairs.extend(partners.map(|write| (write.min(other), write.max(other))));
            if pairs.len() > MOST_PAIRS {
                return None;
            }
        }
    }
    pairs.sort_unstable();
    Some(pairs)
}

/// The dependence from one access to another at one level, if there is one.
fn dependence<'a>(region: &Region<'a>, source: AccessId, sink: AccessId, level: usize) -> Option<Dependence<'a>> {
    let (a, b) = (&region.accesses[source], &region.accesses[sink]);
    let pair = Pair::new(region, a, b, level);
    let mut asked = Directions::from_elem(Direction::EQUAL, level);
    asked.push(Direction::LESS);
    asked.resize(pair.common, Direction::ANY);
    let Finding { mut distances, doubt, point } = pair.test(&asked).ok()?;
    let is_waived = || region.loops[a.loops[level]].head.is_some_and(|head| head.hints.independent);
    if doubt.is_some() && level < pair.common && is_waived() {
        return None;
    }
    let mut directions = asked.clone();
    for depth in level..pair.common.min(region.levels) {
        distances[depth] = distances[depth].or_else(|| pair.only_distance(&asked, depth, point.as_ref()?));
        if let Some(distance) = distances[depth] {
            directions[depth] = Direction::of_distance(distance.into());
        } else if depth > level && !pair.equations.is_empty() {
            let [less, equal, greater] = [Direction::LESS, Direction::EQUAL, Direction::GREATER].map(|direction| {
                let mut narrower = asked.clone();
                narrower[depth] = direction;
                pair.test(&narrower).is_ok()
            });
            directions[depth] = (less || equal || greater).then_some(Direction { less, equal, greater })?;
        }
    }
    let kind = match (a.writes, b.writes) {
        (true, true) => Kind::Output,
        (true, false) => Kind::Flow,
        (false, _) => Kind::Anti,
    };
    let (from, to) = (a.statement, b.statement);
    Some(Dependence { kind, source, sink, from, to, level, directions, distances, test: pair.test, doubt })
}
