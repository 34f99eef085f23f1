//! Puts a graph in SSA form, after Cytron and others, with parameters only where a register is live.

use super::graph::{ByRegister, Graph};
use super::shape::{Labels, Shape};
use crate::isa::{Inst, Label, Operand, Reg};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// Where a register is set, and where it is read before that.
#[derive(Clone, Default)]
struct Occurrences {
    set_in: Labels,
    read_in: Labels,
}

/// Renames the registers so that each is set once, and drops the moves.
pub fn repair(graph: &mut Graph) -> Shape {
    let shape = Shape::of(graph);
    add_parameters(graph, &shape);
    rename(graph, &shape);
    shape
}

fn add_parameters(graph: &mut Graph, shape: &Shape) {
    let (mut all, mut crossing) = (ByRegister::<Occurrences>::new(graph), Vec::new());
    for &label in &shape.order {
        let mut note = |reg: Reg, is_set: bool| {
            let Occurrences { set_in, read_in } = &mut all[reg];
            if set_in.last() != Some(&label) && (is_set || read_in.last() != Some(&label)) {
                crossing.extend((!is_set && read_in.is_empty()).then_some(reg));
                if is_set { set_in } else { read_in }.push(label);
            }
        };
        let block = &graph.blocks[label];
        block.parameters.iter().for_each(|&reg| note(reg, true));
        for inst in block.insts() {
            inst.uses().for_each(|reg| note(reg, false));
            if let Some(reg) = inst.dst() {
                note(reg, true);
            }
        }
        block.exit.operands().into_iter().filter_map(Operand::reg).for_each(|reg| note(reg, false));
    }

    let frontiers = frontiers(shape);
    // The last register that each block was found to set, to need, and to join values of.
    let [mut sets, mut needs, mut joins] = [(); 3].map(|()| SecondaryMap::<Label, Option<Reg>>::new());
    for reg in crossing {
        let Occurrences { set_in, read_in } = &all[reg];
        if matches!(set_in[..], [only] if read_in.iter().all(|&it| it != only && shape.dominates(only, it))) {
            continue;
        }
        set_in.iter().for_each(|&block| sets[block] = Some(reg));
        let mut pending = read_in.to_vec();
        while let Some(block) = pending.pop() {
            if needs[block].replace(reg) != Some(reg) {
                pending.extend(shape.predecessors[block].iter().filter(|&&it| sets[it] != Some(reg)));
            }
        }
        pending.extend(set_in);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if needs[join] == Some(reg) && joins[join].replace(reg) != Some(reg) {
                    graph.blocks[join].parameters.push(reg);
                    shape.predecessors[join].iter().for_each(|&it| graph.blocks[it].arguments_mut().push(reg.into()));
                    pending.push(join);
                }
            }
        }
    }
}

/// For each block, the joins at which its dominance ends.
fn frontiers(shape: &Shape) -> SecondaryMap<Label, Labels> {
    let mut frontiers = SecondaryMap::<Label, Labels>::new();
    for &join in &shape.order {
        for &from in &shape.predecessors[join] {
            for block in std::iter::successors(Some(from), |&block| shape.dominator(block)) {
                if Some(block) == shape.dominator(join) || frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

/// What has been learnt in the blocks visited so far, in [`Shape::order`]. It holds in those that they dominate.
#[derive(Clone)]
pub struct Scoped<T>(SmallVec<[(Label, T); 1]>);

impl<T> Default for Scoped<T> {
    fn default() -> Scoped<T> {
        Scoped(SmallVec::new())
    }
}

impl<T: Copy> Scoped<T> {
    pub fn get(&mut self, shape: &Shape, here: Label) -> Option<T> {
        while self.0.last().is_some_and(|&(block, _)| !shape.dominates(block, here)) {
            self.0.pop();
        }
        self.0.last().map(|&(_, value)| value)
    }

    pub fn set(&mut self, here: Label, value: T) {
        match self.0.last_mut() {
            Some((block, old)) if *block == here => *old = value,
            _ => self.0.push((here, value)),
        }
    }
}

fn rename(graph: &mut Graph, shape: &Shape) {
    let mut values = ByRegister::<Scoped<Operand>>::new(graph);
    graph.registers = 0;
    for &label in &shape.order {
        let mut block = std::mem::take(&mut graph.blocks[label]);
        let mut define = |reg: &mut Reg, values: &mut ByRegister<Scoped<Operand>>| {
            let fresh = graph.register(reg.is_real);
            values[std::mem::replace(reg, fresh)].set(label, fresh.into());
        };
        // One that has not been set is read only on a path that no run takes.
        let value = |reg: Reg, values: &mut ByRegister<Scoped<Operand>>| {
            values[reg].get(shape, label).unwrap_or(Operand::constant(0, reg.is_real))
        };
        block.parameters.iter_mut().for_each(|reg| define(reg, &mut values));
        block.lines.retain_mut(|line| {
            line.inst.substitute(|reg| value(reg, &mut values));
            if let Inst::Move { dst, value } = line.inst
                && dst.is_real == value.is_real()
            {
                values[dst].set(label, value);
                return false;
            }
            if let Some(dst) = line.inst.result_mut() {
                define(dst, &mut values);
            }
            true
        });
        block.exit.substitute(|reg| value(reg, &mut values));
        graph.blocks[label] = block;
    }
}
