//! Lets registers whose values are never needed at the same time share a number.

use super::graph::{ByRegister, Graph};
use crate::isa::{Address, Label, Operand, Reg};
use cranelift_entity::SecondaryMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Renames the registers by linear scan, since their number is what a call weighs. Gives two more that are free.
pub fn share_registers(graph: &mut Graph, order: &[Label]) -> [Reg; 2] {
    let lives = lifetimes(graph, order);
    let mut names = ByRegister::<u32>::new(graph);
    let mut starts = ByRegister::<u32>::new(graph);
    let (mut live, mut free) = (BinaryHeap::<Reverse<(u32, u32, bool)>>::new(), [Vec::new(), Vec::new()]);
    graph.registers = 0;
    for (reg, life) in lives {
        while let Some(&Reverse((_, number, is_real))) = live.peek().filter(|first| first.0.0 <= life.start) {
            free[usize::from(is_real)].push(number);
            live.pop();
        }
        names[reg] = free[usize::from(reg.is_real)].pop().unwrap_or_else(|| graph.register(reg.is_real).number);
        starts[reg] = life.start;
        live.push(Reverse((life.end.max(life.start + 1), names[reg], reg.is_real)));
    }
    let rename = |reg: Reg| Reg { number: names[reg], ..reg };
    for block in graph.blocks.values_mut() {
        for line in &mut block.lines {
            // The engine adds them in order, so the part that changes least often comes first.
            if let Some(Address { base: Some(base), index: Some(index), .. }) = line.inst.address_mut()
                && starts[*base] > starts[*index]
            {
                std::mem::swap(base, index);
            }
            if let Some(dst) = line.inst.result_mut() {
                *dst = rename(*dst);
            }
        }
        block.substitute(|reg| rename(reg).into());
        block.parameters.iter_mut().for_each(|reg| *reg = rename(*reg));
    }
    [false, true].map(|is_real| graph.register(is_real))
}

/// For each register, in the order of their starts, the positions from where it is set to where it is last needed.
fn lifetimes(graph: &Graph, order: &[Label]) -> Vec<(Reg, Range<u32>)> {
    let (mut lives, mut slots) = (Vec::<(Reg, Range<u32>)>::new(), ByRegister::<Option<usize>>::new(graph));
    let mut touch = |reg: Reg, position: u32| {
        let slot = *slots[reg].get_or_insert(lives.len());
        match lives.get_mut(slot) {
            Some((_, life)) => life.end = position,
            None => lives.push((reg, position..position)),
        }
    };
    let (mut position, mut tops, mut cycles) = (0, SecondaryMap::<Label, Option<u32>>::new(), Vec::new());
    for &label in order {
        let block = &graph.blocks[label];
        block.parameters.iter().for_each(|&reg| touch(reg, position));
        position += 1;
        tops[label] = Some(position);
        for inst in block.insts() {
            inst.uses().chain(inst.dst()).for_each(|reg| touch(reg, position));
            position += 1;
        }
        block.exit.operands().into_iter().filter_map(Operand::reg).for_each(|reg| touch(reg, position));
        for &next in block.exit.targets() {
            match tops[next] {
                Some(top) => cycles.push(top..position),
                None => graph.blocks[next].parameters.iter().for_each(|&reg| touch(reg, position)),
            }
        }
        position += 1;
    }
    // What is live at the top of a cycle is so throughout, and the top's own parameters are set again at its foot.
    cycles.sort_by_key(|cycle| cycle.start);
    for (_, life) in &mut lives {
        for cycle in &cycles[cycles.partition_point(|cycle| cycle.start <= life.start)..] {
            if cycle.start > life.end + 1 {
                break;
            }
            life.end = life.end.max(cycle.end + 1);
        }
    }
    lives
}
