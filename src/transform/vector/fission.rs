//! Fission and reordering: one loop becomes several, each with some of its statements.
//!
//! Statements on a cycle of dependences must stay in one loop. The graph's strongly connected components
//! can each have their own, in any order in which every dependence runs forwards (Allen and Kennedy).

use crate::depend::graph::{Dependence, Graph};
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use petgraph::graph::{DiGraph, NodeIndex};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

/// A loop's body, cut into the *units* that fission moves whole.
///
/// An inner FOR is cut too, if each part can have a copy of its head. Anything else that holds
/// statements, such as an IF, is one unit.
pub struct Units<'g> {
    graph: &'g Graph<'g>,
    /// In the order of the source.
    pub all: Vec<StatementId>,
    unit_of: SecondaryMap<StatementId, Option<StatementId>>,
    /// Pairs of units that must keep their order although no dependence says so.
    ties: Vec<(StatementId, StatementId)>,
}

impl<'g> Units<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Units<'g> {
        let mut units = Units { graph, all: Vec::new(), unit_of: SecondaryMap::new(), ties: Vec::new() };
        let rivals = rivals(graph);
        units.cut(StatementId::ROOT, &rivals.iter().flatten().copied().collect());
        for heads in rivals {
            let holders: Vec<_> = heads.iter().filter_map(|&head| units.unit_of[head]).collect();
            units.ties.extend(holders.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]));
        }
        units
    }

    fn cut(&mut self, holder: StatementId, rivals: &BTreeSet<StatementId>) {
        let region = &self.graph.region;
        for &id in &region.statements[holder].children {
            let statement = &region.statements[id];
            let can_be_cut = statement.as_loop.is_some_and(|inner| can_copy_head(self.graph, inner));
            if can_be_cut && !statement.children.is_empty() && !rivals.contains(&id) {
                self.cut(id, rivals);
            } else {
                self.all.push(id);
                region.subtree(id).for_each(|inner| self.unit_of[inner] = Some(id));
            }
        }
    }

    /// Forbids reordering: each unit must then come before the next.
    pub fn keep_order(&mut self) {
        self.ties.extend(self.all.windows(2).map(|pair| (pair[0], pair[1])));
    }

    /// The unit that a statement is, or is in.
    pub fn of(&self, statement: StatementId) -> Option<StatementId> {
        self.unit_of[statement]
    }

    /// The dependences that start and end in these units, which are in the order of the source.
    pub fn dependences(&self, units: &[StatementId]) -> Vec<&'g Dependence<'g>> {
        let statements: Vec<_> = units.iter().flat_map(|&unit| self.graph.region.subtree(unit)).collect();
        self.graph.among(&statements)
    }

    /// The strongly connected components of some units, under the dependences that pass `counts`. They
    /// come in the order of the source, as far as those dependences allow.
    pub fn components(&self, units: &[StatementId], counts: impl Fn(&Dependence) -> bool) -> Vec<Vec<StatementId>> {
        let node = |statement| Some(units.binary_search(&self.unit_of[statement]?).ok()? as u32);
        let links = self.dependences(units).into_iter().filter(|it| counts(it)).map(|it| (it.from, it.to));
        let edges: BTreeSet<_> = links.chain(self.ties.clone()).filter_map(|(a, b)| node(a).zip(node(b))).collect();
        let mut digraph = DiGraph::<StatementId, ()>::new();
        units.iter().for_each(|&unit| _ = digraph.add_node(unit));
        edges.into_iter().for_each(|(from, to)| _ = digraph.add_edge(from.into(), to.into(), ()));
        let mut condensed = petgraph::algo::condensation(digraph, true);
        condensed.node_weights_mut().for_each(|component| component.sort());

        let nodes = || condensed.node_indices();
        let mut waiting: Vec<_> =
            nodes().map(|it| condensed.neighbors_directed(it, petgraph::Incoming).count()).collect();
        let ranked = |node: NodeIndex| Reverse((condensed[node][0], node));
        let mut ready: BinaryHeap<_> = nodes().filter(|node| waiting[node.index()] == 0).map(ranked).collect();
        let mut ordered = Vec::new();
        while let Some(Reverse((_, node))) = ready.pop() {
            ordered.push(condensed[node].clone());
            for next in condensed.neighbors(node) {
                waiting[next.index()] -= 1;
                ready.extend((waiting[next.index()] == 0).then(|| ranked(next)));
            }
        }
        ordered
    }

    /// What is left of the body of `holder` when only these units, in the order of the source, are kept.
    pub fn project(&self, holder: StatementId, kept: &[StatementId]) -> Vec<Stmt> {
        let statements = &self.graph.region.statements;
        let keep = |&id: &StatementId| match (self.unit_of[id], statements[id].source.as_for()) {
            (None, Some(inner)) => {
                let body = self.project(id, kept);
                (!body.is_empty()).then(|| inner.with_body(body).at(statements[id].source.span))
            }
            _ => kept.binary_search(&id).is_ok().then(|| statements[id].source.clone()),
        };
        statements[holder].children.iter().filter_map(keep).collect()
    }
}

/// Whether a loop's head can be evaluated again, or elsewhere in the nest, with the same outcome.
pub fn can_copy_head(graph: &Graph, id: LoopId) -> bool {
    let it = &graph.region.loops[id];
    it.is_steady && !graph.involves(it.statement) && it.head.is_some_and(|head| !head.hints.scalar)
}

/// The groups of inner loops that count in one variable, and may leave different values in it. The last
/// to run decides what the program sees afterwards.
fn rivals(graph: &Graph) -> Vec<Vec<StatementId>> {
    let region = &graph.region;
    let mut by_index = BTreeMap::<VariableId, Vec<(LoopId, &For)>>::new();
    for (id, head) in region.loops.iter().filter_map(|(id, it)| Some((id, it.head?))) {
        by_index.entry(head.index).or_default().push((id, head));
    }
    let agree = |loops: &[(LoopId, &For)]| {
        loops.len() == 1
            || loops.iter().all(|&(id, head)| head.has_head_of(loops[0].1) && region.loops[id].is_fixed_from(0))
    };
    let statements = |loops: &Vec<(LoopId, &For)>| loops.iter().map(|&(id, _)| region.loops[id].statement).collect();
    by_index.values().filter(|loops| !agree(loops)).map(statements).collect()
}
