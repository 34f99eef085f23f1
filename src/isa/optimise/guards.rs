//! Takes range checks out of FOR loops.
//!
//! A value that every iteration checks, and that moves in step with the index or not at all, is tested at its two
//! ends before the loop. If a test fails the loop is going to, so a copy of it as it was runs instead, and fails at
//! the right moment.

use super::carry::Induction;
use super::graph::{Block, ByRegister, Definition, Exit, Graph};
use super::invariants::Varying;
use super::shape::{Loop, Shape};
use super::simplify::wrapping;
use crate::ir::{BinaryOp, Relation};
use crate::isa::{Frequency, Inst, Label, Operand, Reg};

/// The most instructions that are copied.
const LARGEST_LOOP: usize = 300;
/// How far into a checked value's expression the index is looked for.
const DEPTH: u32 = 4;

struct Counted<'a> {
    it: &'a Loop,
    definitions: &'a ByRegister<Definition>,
    varying: Varying,
    index: Reg,
    /// The least and the greatest value that the index takes.
    ends: [Operand; 2],
}

/// Tells whether the graph needs repair.
pub fn hoist_checks(graph: &mut Graph, shape: &Shape) -> bool {
    let (definitions, blocks) = (Definition::all(graph), graph.blocks.len());
    for it in shape.loops.iter().filter(|it| it.is_innermost) {
        if let Some(counted) = Counted::new(graph, shape, &definitions, it) {
            counted.guard(graph, shape);
        }
    }
    graph.blocks.len() > blocks
}

impl<'a> Counted<'a> {
    /// For a FOR loop that nothing cuts short.
    fn new(graph: &Graph, shape: &Shape, definitions: &'a ByRegister<Definition>, it: &'a Loop) -> Option<Counted<'a>> {
        if it.insts(graph).count() > LARGEST_LOOP || shape.exits(graph, it).count() != 1 {
            return None;
        }
        let varying = Varying::of(graph, it);
        let (index, ends) = graph.blocks[it.header].insts().find_map(|inst| {
            let Inst::Assume { value: Operand::Reg(index), low, high } = *inst else { return None };
            let is_fixed = !varying.contains(low) && !varying.contains(high);
            let is_parameter = matches!(definitions[index], Definition::Parameter(..));
            match Induction::of(graph, definitions, it, index).filter(|_| is_fixed && is_parameter)? {
                Induction { first, step: 1, .. } => Some((index, [first, high])),
                Induction { first, step: -1, .. } => Some((index, [low, first])),
                _ => None,
            }
        })?;
        Some(Counted { it, definitions, varying, index, ends })
    }

    /// What a value gains when the index gains 1, if that is always the same.
    fn slope(&self, graph: &Graph, value: Operand, depth: u32) -> Option<i64> {
        if value == self.index.into() || !self.varying.contains(value) {
            return Some(self.varying.contains(value).into());
        }
        let Inst::Binary { op, a, b, .. } = *self.definitions[value.reg()?].inst(graph)? else { return None };
        let (op, depth) = (wrapping(op)?, depth.checked_sub(1)?);
        let (a, b) = (self.slope(graph, a, depth)?, self.slope(graph, b, depth)?);
        if op == BinaryOp::WrappingMul { (a == 0 && b == 0).then_some(0) } else { op.apply(a, b) }
    }

    /// Computes in `block` what a value that has a slope is, modulo 2^64, where the index is `end`.
    fn value_at(&self, graph: &mut Graph, block: Label, value: Operand, end: Operand) -> Operand {
        let inst = value.reg().filter(|&reg| self.varying.contains(reg)).map(|reg| self.definitions[reg].inst(graph));
        match inst {
            None => value,
            Some(Some(&Inst::Binary { op, a, b, .. })) => {
                let [a, b] = [a, b].map(|operand| self.value_at(graph, block, operand, end));
                graph.binary(block, wrapping(op).expect("it has a slope"), a, b).into()
            }
            Some(_) => end,
        }
    }

    fn guard(&self, graph: &mut Graph, shape: &Shape) {
        let mut checks = Vec::new();
        for &block in self.it.blocks.iter().filter(|&&block| shape.always_runs(self.it, block)) {
            for (at, inst) in graph.blocks[block].insts().enumerate() {
                if let Inst::Check { value, low, high, .. } = *inst
                    && !(self.varying.contains(low) || self.varying.contains(high))
                    && let Some(slope @ -1..=1) = self.slope(graph, value, DEPTH)
                {
                    checks.push((block, at, [value, low, high], slope));
                }
            }
        }
        if checks.is_empty() {
            return;
        }
        let (mut block, span) = (self.it.preheader, graph.blocks[self.it.preheader].span);
        let (entry, copy) = (graph.blocks[block].exit.clone(), graph.copy(&self.it.blocks)[0]);
        let doomed = Block::leading_to(copy, graph.blocks[block].arguments().to_vec(), span);
        let doomed = graph.blocks.push(Block { frequency: Frequency::Doomed, ..doomed });
        for (holder, at, [value, low, high], slope) in checks {
            let mut ends = self.ends.map(|end| self.value_at(graph, block, value, end));
            ends.rotate_left(usize::from(slope < 0));
            // If the ends are in order, nothing between them has wrapped round.
            for (a, b) in [(low, ends[0]), (ends[1], high), (ends[0], ends[1])] {
                let next = graph.blocks.push(Block { span, ..Block::default() });
                graph.blocks[block].exit = Exit::branch(a, Relation::LessOrEqual, b, [next, doomed]);
                block = next;
            }
            graph.blocks[holder].lines[at].inst = Inst::Assume { value, low, high };
        }
        graph.blocks[block].exit = entry;
    }
}
