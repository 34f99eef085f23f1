//! From a code's lines to a graph, and back.

use super::graph::{Block, ByRegister, ENTRY, Exit, Graph};
use super::registers::share_registers;
use super::shape::{self, Labels, Loop, Shape};
use crate::isa::{Code, Frequency, Inst, Label, Line, Operand, Reg, Test};
use crate::source::Span;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::cmp::Reverse;

pub fn to_graph(code: &Code) -> Graph {
    let mut starts = vec![false; code.lines.len() + 1];
    for (number, line) in code.lines.iter().enumerate() {
        line.inst.targets().iter().for_each(|&label| starts[code.labels[label] as usize] = true);
        starts[number + 1] |= !line.inst.targets().is_empty() || !line.inst.falls_through();
    }
    starts[0] = true;
    let mut blocks = PrimaryMap::<Label, Block>::new();
    blocks.push(Block { parameters: code.parameters.clone(), ..Block::leading_to(Label(1), Vec::new(), code.span) });
    // The block of each line.
    let mut last = ENTRY;
    let mut label = |&starts: &bool| {
        last = if starts { blocks.push(Block::default()) } else { last };
        last
    };
    let labels: Vec<Label> = starts.iter().map(&mut label).collect();
    for (number, line) in code.lines.iter().enumerate() {
        let (block, next) = (&mut blocks[labels[number]], labels[number + 1]);
        let to = |label: &Label| labels[code.labels[*label] as usize];
        (block.span, block.frequency) = (line.span, line.frequency);
        block.exit = match &line.inst {
            Inst::Jump(target) => Exit::Jump(to(target), Vec::new()),
            Inst::Branch { target, .. } if to(target) == next => Exit::Jump(next, Vec::new()),
            &Inst::Branch { op, a, b, when, ref target } => {
                Exit::Branch(Test { op, a, b }, if when { [to(target), next] } else { [next, to(target)] })
            }
            Inst::Switch { value, targets } => Exit::Switch(*value, targets.iter().map(to).chain([next]).collect()),
            inst => {
                block.lines.push(line.clone());
                if inst.falls_through() { Exit::Jump(next, Vec::new()) } else { Exit::Leave }
            }
        };
    }
    Graph { blocks, registers: code.registers, inlined: code.inlined.clone() }
}

/// Gives `code` the lines of a graph in SSA form.
pub fn to_code(mut graph: Graph, shape: &Shape, code: &mut Code) {
    let frequencies = frequencies(&graph, shape);
    // What leaves a loop comes after it, and what is rare after what is not.
    let mut order = shape::reverse_postorder(&graph, |block| {
        let mut successors: Labels = graph.blocks[block].exit.targets().into();
        successors.sort_by_key(|&next| (shape.depth(next), Reverse(frequencies[next]), Reverse(next)));
        successors
    });
    let early = early_latches(&graph, shape);
    let spare = share_registers(&mut graph, &order);
    for &label in &order {
        if let Exit::Jump(next, _) = graph.blocks[label].exit {
            let (arguments, parameters) =
                (std::mem::take(graph.blocks[label].arguments_mut()), &graph.blocks[next].parameters);
            let moves = parameters.iter().copied().zip(arguments).collect();
            move_at_once(&mut graph.blocks[label], moves, spare);
        }
    }
    for (fork, latch) in early {
        let moves = std::mem::take(&mut graph.blocks[latch].lines);
        graph.blocks[fork].lines.extend(moves);
    }
    order.sort_by_key(|&block| frequencies[block] == Frequency::Doomed);

    // An empty block is passed by, unless it leads to another.
    let forward = |label: Label| match &graph.blocks[label] {
        Block { lines, exit: Exit::Jump(next, _), .. } if lines.is_empty() && label != ENTRY => Some(*next),
        _ => None,
    };
    let destinations: PrimaryMap<Label, Label> =
        graph.blocks.keys().map(|it| forward(it).filter(|&next| forward(next).is_none()).unwrap_or(it)).collect();
    order.retain(|&label| destinations[label] == label);

    code.lines.clear();
    code.labels = graph.blocks.keys().map(|_| 0).collect();
    code.parameters = std::mem::take(&mut graph.blocks[ENTRY].parameters);
    for (at, &label) in order.iter().enumerate() {
        let (mut block, first) = (std::mem::take(&mut graph.blocks[label]), code.lines.len());
        block.exit.targets_mut().iter_mut().for_each(|target| *target = destinations[*target]);
        code.labels[label] = first as u32;
        code.lines.extend(block.lines);
        write_exit(&mut code.lines, block.exit, block.span, order.get(at + 1).copied());
        code.lines[first..].iter_mut().for_each(|line| line.frequency = frequencies[label]);
    }
    (code.registers, code.inlined) = (graph.registers, graph.inlined);
}

/// The empty latches whose moves can be made before the branch that leads to them, each after that branch's block.
/// Then an iteration ends in one branch, and not in a branch and a jump.
fn early_latches(graph: &Graph, shape: &Shape) -> Vec<(Label, Label)> {
    let mut read_in = ByRegister::<Labels>::new(graph);
    for &label in &shape.order {
        let block = &graph.blocks[label];
        let in_exit = block.exit.operands().into_iter().filter_map(Operand::reg);
        block.insts().flat_map(Inst::uses).chain(in_exit).for_each(|reg| read_in[reg].push(label));
    }
    let early = |it: &Loop| {
        let ([latch], parameters) = (&it.latches[..], &graph.blocks[it.header].parameters) else { return None };
        let [fork] = shape.predecessors[*latch][..] else { return None };
        let Exit::Branch(test, arms) = graph.blocks[fork].exit else { return None };
        let is_spent =
            |&reg: &Reg| ![test.a, test.b].contains(&reg.into()) && read_in[reg].iter().all(|&at| shape.holds(it, at));
        let leaves = arms.iter().any(|&arm| !shape.holds(it, arm));
        (graph.blocks[*latch].lines.is_empty() && leaves && parameters.iter().all(is_spent)).then_some((fork, *latch))
    };
    shape.loops.iter().filter_map(early).collect()
}

pub fn frequencies(graph: &Graph, shape: &Shape) -> SecondaryMap<Label, Frequency> {
    let mut frequencies = SecondaryMap::<Label, Frequency>::new();
    for &block in &shape.order {
        let entries = shape.predecessors[block].iter().filter(|&&from| !shape.dominates(block, from));
        let inherited = entries.map(|&from| frequencies[from]).min().unwrap_or_default();
        frequencies[block] = inherited.max(graph.blocks[block].frequency);
    }
    frequencies
}

fn write_exit(lines: &mut Vec<Line>, exit: Exit, span: Span, next: Option<Label>) {
    let otherwise = match exit {
        Exit::Leave => return,
        Exit::Jump(target, _) => target,
        Exit::Branch(Test { op, a, b }, [yes, no]) => {
            let when = Some(yes) != next;
            let [target, otherwise] = if when { [yes, no] } else { [no, yes] };
            lines.push(Line::new(Inst::Branch { op, a, b, when, target }, span));
            otherwise
        }
        Exit::Switch(value, mut targets) => {
            let otherwise = targets.pop().expect("there is a last");
            lines.push(Line::new(Inst::Switch { value, targets }, span));
            otherwise
        }
    };
    lines.extend((Some(otherwise) != next).then(|| Line::new(Inst::Jump(otherwise), span)));
}

/// Orders moves so that none spoils what another needs. `spare` has a register of each kind, to break cycles with.
fn move_at_once(block: &mut Block, mut moves: Vec<(Reg, Operand)>, spare: [Reg; 2]) {
    moves.retain(|&(dst, value)| value != dst.into());
    while let Some(&(first, _)) = moves.first() {
        if let Some(free) = moves.iter().position(|&(dst, _)| moves.iter().all(|other| other.1 != dst.into())) {
            let (dst, value) = moves.remove(free);
            block.push(Inst::Move { dst, value });
        } else {
            let kept = spare[usize::from(first.is_real)];
            block.push(Inst::Move { dst: kept, value: first.into() });
            moves.iter_mut().filter(|it| it.1 == first.into()).for_each(|it| it.1 = kept.into());
        }
    }
}
