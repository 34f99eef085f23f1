//! Hands a value from one iteration to the next in a register, where the loop stores it and then loads it again.
//!
//! In `a[i] := a[i - 1] + x`, each iteration would otherwise wait for the last one's store.

use super::effects::Effects;
use super::graph::{ByRegister, Definition, Graph};
use super::invariants::{Varying, is_safe_early};
use super::shape::{Loop, Shape};
use crate::ir::{BinaryOp, Word};
use crate::isa::{Address, Inst, Label, Operand, Reg};

/// A register that goes up by the same amount in every iteration: a parameter of the header, times a factor.
#[derive(Clone, Copy)]
pub struct Induction {
    /// The parameter's value on entry.
    pub first: Operand,
    pub step: Word,
    factor: Word,
}

impl Induction {
    pub fn of(graph: &Graph, definitions: &ByRegister<Definition>, it: &Loop, reg: Reg) -> Option<Induction> {
        match definitions[reg] {
            Definition::Parameter(block, at) if block == it.header => {
                let step = |&latch: &Label| {
                    let next = definitions[graph.blocks[latch].arguments()[at].reg()?].inst(graph)?;
                    next.as_step().filter(|&(before, _)| before == reg).map(|(_, step)| step)
                };
                let step = it.latches.iter().map(step).reduce(|a, b| a.filter(|_| a == b))??;
                Some(Induction { first: graph.blocks[it.preheader].arguments()[at], step, factor: 1 })
            }
            line => match *line.inst(graph)? {
                Inst::Binary { op: BinaryOp::WrappingMul, a, b: Operand::Int(factor), .. } => {
                    let inner = Induction::of(graph, definitions, it, a.reg()?)?;
                    Some(Induction {
                        step: inner.step.wrapping_mul(factor),
                        factor: inner.factor.wrapping_mul(factor),
                        ..inner
                    })
                }
                _ => None,
            },
        }
    }
}

pub fn carry_stores(graph: &mut Graph, shape: &Shape, effects: &Effects) {
    let definitions = Definition::all(graph);
    for it in shape.loops.iter().filter(|it| it.is_innermost) {
        let varying = Varying::of(graph, it);
        for &block in &it.blocks {
            for at in 0..graph.blocks[block].lines.len() {
                let Inst::Load { dst, from, access } = graph.blocks[block].lines[at].inst else { continue };
                let [moving] = from.registers().filter(|&reg| varying.contains(reg)).collect::<Vec<_>>()[..] else {
                    continue;
                };
                if let Some(induction) = Induction::of(graph, &definitions, it, moving).filter(|it| it.step != 0)
                    && let Some(stored) =
                        stored_for_next(graph, shape, effects, it, &graph.blocks[block].lines[at].inst, induction.step)
                    && is_safe_early(graph, shape, it, block, at)
                {
                    let start = graph.binary(it.preheader, BinaryOp::WrappingMul, induction.first, induction.factor);
                    let from = from.substituted(|reg| if reg == moving { start } else { reg }.into());
                    let first = graph.define(it.preheader, dst.is_real, |dst| Inst::Load { dst, from, access });
                    let carried = graph.register(dst.is_real);
                    graph.blocks[it.header].parameters.push(carried);
                    graph.blocks[it.preheader].arguments_mut().push(first.into());
                    it.latches.iter().for_each(|&latch| graph.blocks[latch].arguments_mut().push(stored));
                    graph.blocks[block].lines[at].inst = Inst::Move { dst, value: carried.into() };
                }
            }
        }
    }
}

/// The value that every iteration stores where the next will load, if nothing else can write there.
fn stored_for_next(
    graph: &Graph,
    shape: &Shape,
    effects: &Effects,
    it: &Loop,
    load: &Inst,
    stride: Word,
) -> Option<Operand> {
    let Inst::Load { dst, from, access } = *load else { return None };
    let distance = |to: Address| to.distance_from(from);
    let mut stored = None;
    for &block in &it.blocks {
        for inst in graph.blocks[block].insts() {
            match *inst {
                Inst::Store { to, value, access } if distance(to) == Some(stride) => {
                    let is_sure = shape.always_runs(it, block) && access.is_plain() && value.is_real() == dst.is_real;
                    stored = Some(is_sure.then_some(value)?);
                }
                Inst::Store { to, .. } if distance(to).is_some_and(|distance| distance != 0) => {}
                _ if effects.writes(inst).overlaps(access.regions) => return None,
                _ => {}
            }
        }
    }
    stored.filter(|_| access.is_plain())
}
