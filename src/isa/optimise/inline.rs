//! Puts the bodies of small routines where they are called. Each line remembers the calls that it came through,
//! so a run-time error lists them as before.

use super::Graphs;
use super::calls::Calls;
use super::graph::{ENTRY, Exit, Graph};
use super::shape::Shape;
use crate::isa::{Callee, CodeId, Inlined, InlinedId, Inst, Label, Line, Reg};
use cranelift_entity::EntityRef;

/// The largest callee, in instructions, for a call that runs once and for one that runs often.
const TRIVIAL: usize = 3;
const SMALL: usize = 50;
/// The same where it is the only call, so that nothing is compiled twice.
const ONLY_CALL: usize = 150;
/// What a routine may grow to by inlining others, and itself.
const LARGEST_CALLER: usize = 1000;
const LARGEST_RECURSION: usize = 150;

fn size(graph: &Graph) -> usize {
    let weight = |inst: &Inst| match inst {
        Inst::VectorLoop(region) => 20 + 4 * region.body.len(),
        _ => 1,
    };
    let branches = graph.blocks.values().filter(|block| block.exit.targets().len() > 1).count();
    graph.insts().map(weight).sum::<usize>() + branches
}

/// Each direct call, with its place. Inlining one moves only those that come earlier in the list.
fn sites(graph: &Graph) -> Vec<(Label, usize, CodeId)> {
    let lines =
        graph.blocks.iter().flat_map(|(label, block)| block.lines.iter().enumerate().rev().map(move |it| (label, it)));
    let site = |(label, (at, line)): (Label, (usize, &Line))| match line.inst {
        Inst::Call { callee: Callee::Direct(code), .. } => Some((label, at, code)),
        _ => None,
    };
    lines.filter_map(site).collect()
}

pub fn inline_callees(graph: &mut Graph, id: CodeId, calls: &Calls, graphs: &Graphs) {
    let sites = sites(graph);
    if sites.is_empty() {
        return;
    }
    let (shape, mut total) = (Shape::of(graph), size(graph));
    for (label, at, callee) in sites {
        let Some(body) =
            graphs[callee].as_ref().filter(|_| !calls.of[callee].is_recursive && !calls.of[callee].is_block)
        else {
            continue;
        };
        let limit = match calls.of[callee].sites {
            _ if shape.depth(label) == 0 && !calls.of[id].is_repeated => TRIVIAL,
            1 => ONLY_CALL,
            _ => SMALL,
        };
        let size = size(body);
        if size <= limit && total + size <= LARGEST_CALLER {
            total += size;
            splice(graph, label, at, callee, body);
        }
    }
}

/// Unfolds a recursion once. That halves its calls, and the last of them, which are most, often do next to nothing.
/// One with loops spends its time in those, and they would run short of registers.
pub fn inline_itself(graph: &mut Graph, id: CodeId) -> bool {
    let mut sites = sites(graph);
    sites.retain(|site| site.2 == id);
    if sites.is_empty() || (sites.len() + 1) * size(graph) > LARGEST_RECURSION || !Shape::of(graph).loops.is_empty() {
        return false;
    }
    let mut body = graph.clone();
    // The poll that opens a recursion is needed only once.
    let opening = &mut body.blocks[ENTRY].lines;
    if let Some(poll) = opening.iter().position(|line| matches!(line.inst, Inst::Poll)) {
        opening.remove(poll);
    }
    sites.into_iter().for_each(|(label, at, _)| splice(graph, label, at, id, &body));
    true
}

fn splice(graph: &mut Graph, label: Label, at: usize, code: CodeId, body: &Graph) {
    let (call, after) = graph.split_at(label, at);
    let Inst::Call { arguments, dst, .. } = call.inst else { unreachable!("it is a call") };
    let (first_block, first_register) = (graph.blocks.len(), graph.registers);
    let this = graph.inlined.push(Inlined { code, call: call.span, within: call.within });
    let within =
        |inner: Option<InlinedId>| Some(inner.map_or(this, |it| InlinedId::new(this.index() + 1 + it.index())));
    body.inlined.values().for_each(|it| _ = graph.inlined.push(Inlined { within: within(it.within), ..*it }));

    let rename = |reg: Reg| Reg { number: first_register + reg.number, ..reg };
    for mut block in body.blocks.values().cloned() {
        block.lines.retain(|line| !matches!(line.inst, Inst::Descend));
        block.substitute(|reg| rename(reg).into());
        block.parameters.iter_mut().for_each(|reg| *reg = rename(*reg));
        block.exit.targets_mut().iter_mut().for_each(|target| *target = Label::new(first_block + target.index()));
        for line in &mut block.lines {
            if let Some(dst) = line.inst.result_mut() {
                *dst = rename(*dst);
            }
            line.within = within(line.within);
        }
        if let Some(&Inst::Return(value)) = block.lines.last().map(|line| &line.inst) {
            block.lines.pop();
            block.exit = Exit::Jump(after, dst.and(value).into_iter().collect());
        }
        graph.blocks.push(block);
    }
    graph.registers += body.registers;
    graph.blocks[label].exit = Exit::Jump(Label::new(first_block), arguments);
}
