//! Keeps a frame in registers, if its address is used only to reach words at fixed offsets.
//!
//! That is so of small records, and of variables that were in memory only for a routine that has been inlined.

use super::graph::Graph;
use crate::ir::{BinaryOp, Word};
use crate::isa::{Address, Inst, Operand, Reg};
use std::collections::BTreeMap;

const MOST_WORDS: usize = 24;

/// The registers of a frame's allocation.
struct Frame {
    /// The stack with room for it, from which its address is taken.
    reserved: Reg,
    address: Reg,
}

/// Tells whether the graph needs repair.
pub fn dissolve(graph: &mut Graph) -> bool {
    let reserved = graph.insts().filter(|inst| matches!(inst, Inst::Reserve { .. })).filter_map(Inst::dst);
    let frame = |reserved: Reg| {
        graph.insts().find_map(|inst| match *inst {
            Inst::Binary { op: BinaryOp::And, dst, a, .. } if a == reserved.into() => {
                Some(Frame { reserved, address: dst })
            }
            _ => None,
        })
    };
    let frames: Vec<Frame> = reserved.filter_map(frame).collect();
    let mut has_changed = false;
    for frame in frames {
        if let Some(kinds) = frame.words(graph) {
            let words = kinds.into_iter().map(|(offset, is_real)| (offset, graph.register(is_real))).collect();
            frame.replace(graph, &words);
            has_changed = true;
        }
    }
    has_changed
}

impl Frame {
    fn offset(&self, address: Address) -> Option<Word> {
        address.distance_from(Operand::Reg(self.address).into())
    }

    /// Whether each word that is used holds a REAL, unless the frame must stay in memory.
    fn words(&self, graph: &Graph) -> Option<BTreeMap<Word, bool>> {
        let mut kinds = BTreeMap::new();
        for inst in graph.insts().filter(|inst| inst.uses().any(|reg| reg == self.address)) {
            let (address, is_real) = match *inst {
                Inst::Load { dst, from, access } if access.is_plain() => (from, dst.is_real),
                Inst::Store { to, value, access } if access.is_plain() && value != self.address.into() => {
                    (to, value.is_real())
                }
                Inst::Clear { at, .. } if self.offset(at).is_some() => continue,
                _ => return None,
            };
            if *kinds.entry(self.offset(address)?).or_insert(is_real) != is_real {
                return None;
            }
        }
        let is_passed_on = graph.blocks.values().any(|block| block.exit.operands().contains(&self.address.into()));
        (kinds.len() <= MOST_WORDS && !is_passed_on).then_some(kinds)
    }

    fn replace(&self, graph: &mut Graph, words: &BTreeMap<Word, Reg>) {
        for block in graph.blocks.values_mut() {
            for line in std::mem::take(&mut block.lines) {
                let mut assign = |dst, value| block.lines.push(line.with(Inst::Move { dst, value }));
                match line.inst {
                    Inst::Load { dst, from, .. } if let Some(at) = self.offset(from) => assign(dst, words[&at].into()),
                    Inst::Store { to, value, .. } if let Some(at) = self.offset(to) => assign(words[&at], value),
                    Inst::Clear { at, words: count } if let Some(at) = self.offset(at) => {
                        let cleared = words.range(at..at + count as Word);
                        cleared.for_each(|(_, &reg)| assign(reg, Operand::constant(0, reg.is_real)));
                    }
                    // The callees get the stack as it came.
                    Inst::Reserve { dst, stack, .. } if dst == self.reserved => assign(dst, stack),
                    Inst::Binary { op: BinaryOp::WrappingAdd, dst, a, .. } if a == self.reserved.into() => {
                        assign(dst, a)
                    }
                    _ => block.lines.push(line),
                }
            }
        }
    }
}
