//! Clears up after the other passes: dead code, needless parameters and needless blocks.

use super::graph::{ByRegister, Definition, ENTRY, Exit, Graph};
use super::shape::{self, Labels, Shape};
use crate::isa::{Callee, CodeId, Inst, Label, Operand, Reg};
use cranelift_entity::SecondaryMap;

type Predecessors = SecondaryMap<Label, Labels>;

/// For a graph in SSA form.
pub fn tidy(graph: &mut Graph) -> Shape {
    let order = shape::reverse_postorder(graph, |block| graph.blocks[block].exit.targets().into());
    let predecessors = shape::predecessors(graph, &order);
    let mut is_reached = SecondaryMap::<Label, bool>::new();
    order.iter().for_each(|&block| is_reached[block] = true);
    graph.blocks.iter_mut().filter(|(label, _)| !is_reached[*label]).for_each(|(_, block)| *block = Default::default());

    replace_fixed_parameters(graph, &order, &predecessors);
    let is_used = used_registers(graph, &predecessors, |_, _| true);
    for &label in &order {
        graph.blocks[label]
            .lines
            .retain(|line| line.inst.has_effect() || line.inst.dst().is_some_and(|dst| is_used[dst]));
        if label != ENTRY && graph.blocks[label].parameters.iter().any(|&reg| !is_used[reg]) {
            let keeps: Vec<bool> = graph.blocks[label].parameters.iter().map(|&reg| is_used[reg]).collect();
            keep(&mut graph.blocks[label].parameters, &keeps);
            predecessors[label].iter().for_each(|&from| keep(graph.blocks[from].arguments_mut(), &keeps));
        }
    }
    join_blocks(graph, &order, predecessors);
    Shape::of(graph)
}

pub fn keep<T>(items: &mut Vec<T>, keeps: &[bool]) {
    let mut keeps = keeps.iter();
    items.retain(|_| keeps.next() == Some(&true));
}

/// Where a parameter gets only one value, apart from its own, that value is used instead. So is that of a move.
fn replace_fixed_parameters(graph: &mut Graph, order: &[Label], predecessors: &Predecessors) {
    let mut values = ByRegister::<Option<Operand>>::new(graph);
    let resolve = |values: &ByRegister<Option<Operand>>, operand: Operand| {
        std::iter::successors(Some(operand), |it| values[it.reg()?]).last().expect("it starts with one")
    };
    for inst in graph.insts() {
        if let Inst::Move { dst, value } = *inst {
            values[dst] = (dst.is_real == value.is_real()).then_some(value);
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &label in &order[1..] {
            for (at, &reg) in graph.blocks[label].parameters.iter().enumerate() {
                let arguments = predecessors[label].iter().map(|&from| graph.blocks[from].arguments()[at]);
                let mut others = arguments.map(|it| resolve(&values, it)).filter(|&it| it != reg.into());
                if values[reg].is_none()
                    && let Some(first) = others.next()
                    && others.all(|it| it == first)
                {
                    (values[reg], changed) = (Some(first), true);
                }
            }
        }
    }
    order.iter().for_each(|&label| graph.blocks[label].substitute(|reg| resolve(&values, reg.into())));
}

/// The registers on which something that the code does depends. `takes` tells which arguments a callee looks at.
pub fn used_registers(
    graph: &Graph,
    predecessors: &Predecessors,
    takes: impl Fn(CodeId, usize) -> bool,
) -> ByRegister<bool> {
    let mut pending: Vec<Reg> = Vec::new();
    for block in graph.blocks.values() {
        for inst in block.insts().filter(|inst| inst.has_effect()) {
            match inst {
                Inst::Call { callee: Callee::Direct(code), arguments, .. } => {
                    pending.extend((0..).zip(arguments).filter(|it| takes(*code, it.0)).filter_map(|it| it.1.reg()));
                }
                _ => pending.extend(inst.uses()),
            }
        }
        if !matches!(block.exit, Exit::Jump(..)) {
            pending.extend(block.exit.operands().into_iter().filter_map(Operand::reg));
        }
    }
    let (definitions, mut is_used) = (Definition::all(graph), ByRegister::<bool>::new(graph));
    while let Some(reg) = pending.pop() {
        match definitions[reg] {
            _ if std::mem::replace(&mut is_used[reg], true) => {}
            Definition::Parameter(block, at) => {
                pending.extend(predecessors[block].iter().filter_map(|&from| graph.blocks[from].arguments()[at].reg()));
            }
            line => pending.extend(line.inst(graph).filter(|inst| !inst.has_effect()).into_iter().flat_map(Inst::uses)),
        }
    }
    is_used
}

/// Drops branches whose arms do the same, and makes one block of those that can only run in a row.
fn join_blocks(graph: &mut Graph, order: &[Label], predecessors: Predecessors) {
    let mut ways_in: SecondaryMap<Label, usize> = predecessors.iter().map(|(label, all)| (label, all.len())).collect();
    for &label in order.iter().rev() {
        if let Exit::Branch(_, arms) = graph.blocks[label].exit
            && let [yes, no] = arms.map(|arm| &graph.blocks[arm])
            && let Exit::Jump(join, _) = yes.exit
            && (yes.lines.is_empty() && no.lines.is_empty() && yes.exit == no.exit)
            && (arms[0] != arms[1] && arms.iter().all(|&arm| ways_in[arm] == 1))
        {
            graph.blocks[label].exit = yes.exit.clone();
            arms.into_iter().for_each(|arm| graph.blocks[arm] = Default::default());
            ways_in[join] -= 1;
        }
        while let Exit::Jump(next, _) = graph.blocks[label].exit
            && ways_in[next] == 1
        {
            let next = std::mem::take(&mut graph.blocks[next]);
            if graph.blocks[label].lines.is_empty() && label != ENTRY {
                graph.blocks[label].frequency = next.frequency.max(graph.blocks[label].frequency);
            }
            graph.append(label, next);
        }
    }
}
