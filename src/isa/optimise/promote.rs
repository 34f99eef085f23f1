//! Keeps a word of memory in a register through a loop: a global, a VAR parameter, an element at a fixed place.
//!
//! The stores stay, so memory is right at every moment. It is the wait for a load after a store that goes.

use super::effects::Effects;
use super::graph::Graph;
use super::invariants::{Varying, is_safe_early};
use super::shape::{Loop, Shape};
use crate::isa::{Access, Address, Inst, Reg};

/// More would only be spilled.
const MOST_WORDS: usize = 8;

#[derive(Clone, Copy)]
struct Cell {
    address: Address,
    access: Access,
    is_real: bool,
}

/// Tells whether the graph needs repair.
pub fn promote(graph: &mut Graph, shape: &Shape, effects: &Effects, static_words: u64) -> bool {
    let mut has_changed = false;
    for it in &shape.loops {
        let mut words = candidates(graph, shape, it, static_words);
        words.retain(|&word| it.insts(graph).all(|inst| word.is_followed_through(inst, effects)));
        for word in words.into_iter().take(MOST_WORDS) {
            let Cell { address: from, access, is_real } = word;
            let copy = graph.define(it.preheader, is_real, |dst| Inst::Load { dst, from, access });
            word.replace(graph, it, copy);
            has_changed = true;
        }
    }
    has_changed
}

/// The fixed words that the loop loads, and that may be loaded before it. Those of its inner loops come first.
fn candidates(graph: &Graph, shape: &Shape, it: &Loop, static_words: u64) -> Vec<Cell> {
    let (varying, mut words, mut blocks) = (Varying::of(graph, it), Vec::<Cell>::new(), it.blocks.clone());
    blocks.sort_by_key(|&block| std::cmp::Reverse(shape.depth(block)));
    for block in blocks {
        for (at, inst) in graph.blocks[block].insts().enumerate() {
            let Inst::Load { dst, from, access } = *inst else { continue };
            if !access.is_plain()
                || from.registers().any(|reg| varying.contains(reg))
                || words.iter().any(|it| it.is_at(from))
            {
                continue;
            }
            let is_global = from.registers().next().is_none() && (from.offset as u64) < static_words;
            if is_global || is_touched_before(graph, shape, it, from) || is_safe_early(graph, shape, it, block, at) {
                words.push(Cell { address: from, access, is_real: dst.is_real });
            }
        }
    }
    words
}

fn is_touched_before(graph: &Graph, shape: &Shape, it: &Loop, address: Address) -> bool {
    const NEAREST: usize = 6;
    let before = std::iter::successors(Some(it.preheader), |&block| shape.dominator(block)).take(NEAREST);
    before
        .flat_map(|block| graph.blocks[block].insts())
        .any(|inst| inst.address().and_then(|it| it.distance_from(address)) == Some(0))
}

impl Cell {
    fn is_at(self, address: Address) -> bool {
        address.distance_from(self.address) == Some(0)
    }

    /// Whether a copy can be kept right through an instruction.
    fn is_followed_through(self, inst: &Inst, effects: &Effects) -> bool {
        match *inst {
            Inst::Store { to, value, access } if let Some(distance) = to.distance_from(self.address) => {
                distance != 0 || (access.is_plain() && value.is_real() == self.is_real)
            }
            _ => !effects.writes(inst).overlaps(self.access.regions),
        }
    }

    fn replace(self, graph: &mut Graph, it: &Loop, copy: Reg) {
        for &block in &it.blocks {
            let lines = &mut graph.blocks[block].lines;
            for mut line in std::mem::take(lines) {
                match line.inst {
                    Inst::Load { dst, from, access } if self.is_at(from) && access.is_plain() => {
                        line.inst = Inst::Move { dst, value: copy.into() };
                    }
                    Inst::Store { to, value, .. } if self.is_at(to) => {
                        lines.push(line.with(Inst::Move { dst: copy, value }))
                    }
                    _ => {}
                }
                lines.push(line);
            }
        }
    }
}
