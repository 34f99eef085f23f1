//! What does not change in a loop.

use super::graph::{ByRegister, Graph};
use super::shape::{Loop, Shape};
use crate::isa::{Inst, Label, Line, Operand};

/// The registers that a loop sets.
pub struct Varying(ByRegister<bool>);

impl Varying {
    pub fn of(graph: &Graph, it: &Loop) -> Varying {
        let mut varying = ByRegister::new(graph);
        it.blocks.iter().flat_map(|&block| graph.blocks[block].definitions()).for_each(|reg| varying[reg] = true);
        Varying(varying)
    }

    pub fn contains(&self, operand: impl Into<Operand>) -> bool {
        operand.into().reg().is_some_and(|reg| self.0[reg])
    }
}

/// Moves arithmetic that cannot fail out of loops. Other passes can then tell that an address is fixed, and a loop
/// that is entered halfway, which Cranelift may not know for one, loses nothing.
pub fn hoist(graph: &mut Graph, shape: &Shape) {
    for it in shape.loops.iter().rev() {
        let (mut varying, mut hoisted) = (Varying::of(graph, it), Vec::new());
        for &block in it.blocks.iter().filter(|&&block| shape.always_runs(it, block)) {
            let is_fixed = |line: &mut Line| match line.inst {
                Inst::Unary { dst, .. } | Inst::Binary { dst, .. } if !line.inst.has_effect() => {
                    varying.0[dst] = line.inst.uses().any(|reg| varying.contains(reg));
                    !varying.contains(dst)
                }
                _ => false,
            };
            hoisted.extend(graph.blocks[block].lines.extract_if(.., is_fixed));
        }
        graph.blocks[it.preheader].lines.extend(hoisted);
    }
}

/// Whether the address that a line has in the first iteration is valid already before the loop: the line is sure
/// to run, and nothing is checked on the way to it.
pub fn is_safe_early(graph: &Graph, shape: &Shape, it: &Loop, block: Label, at: usize) -> bool {
    let cannot_stop = |inst: &Inst| {
        !matches!(inst, Inst::Check { .. } | Inst::Follow { .. } | Inst::Call { .. } | Inst::Request { .. })
    };
    let earlier = it.blocks.iter().take_while(|&&other| other != block).flat_map(|&other| graph.blocks[other].insts());
    (it.is_innermost || block == it.header)
        && shape.always_runs(it, block)
        && shape.exits(graph, it).all(|exit| shape.dominates(block, exit))
        && earlier.chain(graph.blocks[block].insts().take(at)).all(cannot_stop)
}
