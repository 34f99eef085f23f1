//! A graph's order, dominators and loops.

use super::graph::{Block, ENTRY, Exit, Graph};
use crate::isa::{Inst, Label, Operand};
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use std::collections::BTreeSet;

pub type Labels = SmallVec<[Label; 2]>;

pub struct Shape {
    /// The blocks that can be reached, each before all that it dominates, and after all that jump forward to it.
    pub order: Vec<Label>,
    pub predecessors: SecondaryMap<Label, Labels>,
    nodes: SecondaryMap<Label, Node>,
    /// Each after those around it.
    pub loops: Vec<Loop>,
    /// Whether every cycle has one way in. Only a GOTO makes one that has more.
    pub is_reducible: bool,
}

#[derive(Clone, Copy, Default)]
struct Node {
    dominator: Option<Label>,
    /// Its position in the order, and how many blocks it dominates. They follow it there.
    position: u32,
    dominated: u32,
    innermost: Option<usize>,
}

pub struct Loop {
    pub header: Label,
    /// The one block outside that jumps to the header.
    pub preheader: Label,
    /// The blocks inside that do.
    pub latches: Labels,
    /// In order, with those of the loops inside.
    pub blocks: Vec<Label>,
    pub parent: Option<usize>,
    pub depth: usize,
    pub is_innermost: bool,
}

impl Loop {
    pub fn insts<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = &'a Inst> {
        self.blocks.iter().flat_map(|&block| graph.blocks[block].insts())
    }
}

impl Shape {
    /// Also puts the graph in the form that the passes rely on: only jumps lead to a join, and every loop has a
    /// preheader.
    pub fn of(graph: &mut Graph) -> Shape {
        split_edges(graph);
        loop {
            let mut shape = Shape::with_dominators(graph);
            if !shape.add_preheaders(graph) {
                shape.find_loops();
                return shape;
            }
        }
    }

    pub fn dominates(&self, a: Label, b: Label) -> bool {
        self.nodes[b].position.wrapping_sub(self.nodes[a].position) < self.nodes[a].dominated
    }

    pub fn dominator(&self, block: Label) -> Option<Label> {
        self.nodes[block].dominator
    }

    /// The position in `loops` of the innermost one that holds a block.
    pub fn innermost(&self, block: Label) -> Option<usize> {
        self.nodes[block].innermost
    }

    pub fn depth(&self, block: Label) -> usize {
        self.innermost(block).map_or(0, |at| self.loops[at].depth)
    }

    pub fn loop_headed_by(&self, block: Label) -> Option<&Loop> {
        self.innermost(block).map(|at| &self.loops[at]).filter(|it| it.header == block)
    }

    pub fn holds(&self, outer: &Loop, block: Label) -> bool {
        let mut around = std::iter::successors(self.innermost(block), |&at| self.loops[at].parent);
        around.any(|at| self.loops[at].header == outer.header)
    }

    /// Whether every iteration that is followed by another runs this block.
    pub fn always_runs(&self, it: &Loop, block: Label) -> bool {
        it.latches.iter().all(|&latch| self.dominates(block, latch))
    }

    /// The blocks from which a loop can be left.
    pub fn exits<'a>(&'a self, graph: &'a Graph, it: &'a Loop) -> impl Iterator<Item = Label> {
        let leaves = move |&block: &Label| graph.blocks[block].exit.targets().iter().any(|&to| !self.holds(it, to));
        it.blocks.iter().copied().filter(leaves)
    }

    /// After Cooper, Harvey and Kennedy.
    fn with_dominators(graph: &mut Graph) -> Shape {
        let forward = reverse_postorder(graph, |block| graph.blocks[block].exit.targets().into());
        let (predecessors, mut nodes) = (predecessors(graph, &forward), SecondaryMap::<Label, Node>::new());
        (0..).zip(&forward).for_each(|(position, &it)| nodes[it] = Node { position, dominated: 1, ..Node::default() });
        for (_, block) in graph.blocks.iter_mut().filter(|(label, _)| nodes[*label].dominated == 0) {
            *block = Block::default();
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &forward[1..] {
                let common = |mut a: Label, mut b: Label| {
                    while a != b {
                        let later = if nodes[a].position > nodes[b].position { &mut a } else { &mut b };
                        *later = nodes[*later].dominator.expect("the entry is first");
                    }
                    a
                };
                let known = predecessors[block].iter().filter(|&&it| it == ENTRY || nodes[it].dominator.is_some());
                let dominator = known.copied().reduce(common);
                changed |= std::mem::replace(&mut nodes[block].dominator, dominator) != dominator;
            }
        }
        let edges = forward.iter().flat_map(|&to| predecessors[to].iter().map(move |&from| (from, to)));
        let backward: Vec<_> = edges.filter(|&(from, to)| nodes[from].position >= nodes[to].position).collect();

        // Numbers the dominator tree in preorder, with each block's children in the forward order.
        for &block in forward[1..].iter().rev() {
            let Node { dominator, dominated, .. } = nodes[block];
            nodes[dominator.expect("it is reached")].dominated += dominated;
        }
        let (mut order, mut taken) = (forward.clone(), SecondaryMap::<Label, u32>::new());
        for &block in &forward[1..] {
            let parent = nodes[block].dominator.expect("it is reached");
            nodes[block].position = nodes[parent].position + 1 + taken[parent];
            taken[parent] += nodes[block].dominated;
            order[nodes[block].position as usize] = block;
        }
        let shape = Shape { order, predecessors, nodes, loops: Vec::new(), is_reducible: true };
        Shape { is_reducible: backward.into_iter().all(|(from, to)| shape.dominates(to, from)), ..shape }
    }

    /// The predecessors of a block that it dominates, and the others.
    fn latches_and_entries(&self, block: Label) -> (Labels, Labels) {
        self.predecessors[block].iter().copied().partition(|&from| self.dominates(block, from))
    }

    fn add_preheaders(&self, graph: &mut Graph) -> bool {
        let blocks = graph.blocks.len();
        for &header in self.order.iter().filter(|&&block| self.predecessors[block].len() > 2) {
            let (latches, entries) = self.latches_and_entries(header);
            if !latches.is_empty() && entries.len() > 1 {
                let kinds = graph.blocks[header].parameters.clone();
                let parameters: Vec<_> = kinds.iter().map(|reg| graph.register(reg.is_real)).collect();
                let arguments = parameters.iter().copied().map(Operand::Reg).collect();
                let block = Block::leading_to(header, arguments, graph.blocks[entries[0]].span);
                let preheader = graph.blocks.push(Block { parameters, ..block });
                entries.iter().for_each(|&entry| graph.blocks[entry].exit.targets_mut()[0] = preheader);
            }
        }
        graph.blocks.len() > blocks
    }

    fn find_loops(&mut self) {
        for header in self.order.clone() {
            if self.predecessors[header].len() < 2 {
                continue;
            }
            let (latches, entries) = self.latches_and_entries(header);
            if latches.is_empty() {
                continue;
            }
            let (this, parent) = (Some(self.loops.len()), self.innermost(header));
            let (mut blocks, mut pending) = (vec![header], latches.to_vec());
            self.nodes[header].innermost = this;
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut self.nodes[block].innermost, this) != this {
                    blocks.push(block);
                    pending.extend(&self.predecessors[block]);
                }
            }
            blocks.sort_by_key(|&block| self.nodes[block].position);
            if let Some(parent) = parent {
                self.loops[parent].is_innermost = false;
            }
            let depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            self.loops.push(Loop { header, preheader: entries[0], latches, blocks, parent, depth, is_innermost: true });
        }
    }
}

/// Of a block's successors, the earlier in what `successors` gives comes the later here.
pub fn reverse_postorder(graph: &Graph, successors: impl Fn(Label) -> Labels) -> Vec<Label> {
    let (mut order, mut is_seen) = (Vec::with_capacity(graph.blocks.len()), SecondaryMap::<Label, bool>::new());
    let mut path = vec![(ENTRY, successors(ENTRY).into_iter())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
            Some(next) => path.push((next, successors(next).into_iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Each once, among `blocks`.
pub fn predecessors(graph: &Graph, blocks: &[Label]) -> SecondaryMap<Label, Labels> {
    let mut predecessors = SecondaryMap::<Label, Labels>::with_capacity(graph.blocks.len());
    for &from in blocks {
        for &to in graph.blocks[from].exit.targets() {
            if predecessors[to].last() != Some(&from) {
                predecessors[to].push(from);
            }
        }
    }
    predecessors
}

/// Puts a block on each edge from a fork to a join.
fn split_edges(graph: &mut Graph) {
    // For each block, the last that leads to it, and whether another does.
    let mut ways_in = vec![(None, false); graph.blocks.len()];
    let edges = || graph.blocks.iter().flat_map(|(from, block)| block.exit.targets().iter().map(move |&to| (to, from)));
    for (to, from) in edges() {
        let (last, is_join) = &mut ways_in[to.index()];
        *is_join |= last.replace(from).is_some_and(|other| other != from);
    }
    let is_critical =
        |&(to, from): &(Label, Label)| ways_in[to.index()].1 && !matches!(graph.blocks[from].exit, Exit::Jump(..));
    for (join, fork) in BTreeSet::from_iter(edges().filter(is_critical)) {
        let middle = graph.blocks.push(Block::leading_to(join, Vec::new(), graph.blocks[fork].span));
        let targets = graph.blocks[fork].exit.targets_mut().iter_mut();
        targets.filter(|target| **target == join).for_each(|target| *target = middle);
    }
}
