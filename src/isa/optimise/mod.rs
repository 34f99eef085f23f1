//! Scalar optimisation, from instructions to instructions. It is for the host only, so it moves no model time.
//!
//! A run prints what it would have, and fails at the same line with the same message and the same calls.

mod calls;
mod carry;
mod drift;
mod effects;
mod frames;
mod graph;
mod guards;
mod inline;
mod invariants;
mod linear;
mod parameters;
mod polls;
mod promote;
mod registers;
mod select;
mod shape;
mod shortcuts;
mod simplify;
mod ssa;
mod thread;
mod tidy;
mod unroll;

use super::{Code, CodeId, Executable, Frequency, Inst};
use calls::Calls;
use cranelift_entity::SecondaryMap;
use effects::Effects;
use graph::Graph;
use shape::Shape;
use shortcuts::Shortcuts;
use simplify::{Returning, Stage, simplify};
use tidy::tidy;

/// A code with more lines, or with loops deeper than this, is left as it is, so that compile time stays linear.
const MOST_LINES: usize = 6000;
const DEEPEST: usize = 16;

/// The codes that are being optimised, in SSA form.
type Graphs = SecondaryMap<CodeId, Option<Graph>>;

pub fn optimise(executable: &mut Executable) {
    let mut graphs: Graphs = executable.codes.iter().map(|(id, code)| (id, graph_of(code))).collect();
    let calls = Calls::new(executable, &mut graphs);
    let context = Context { effects: Effects::new(executable, &calls.groups), static_words: executable.static_words };
    let shortcuts = Shortcuts::new(executable, &calls);
    parameters::propagate_constants(executable, &calls, &mut graphs);

    // Callees come first, so that what is inlined is as small as it will get.
    for &id in calls.groups.iter().flatten() {
        let Some(mut graph) = graphs[id].take() else { continue };
        let blocks = graph.blocks.len();
        inline::inline_callees(&mut graph, id, &calls, &graphs);
        let shape = if graph.blocks.len() > blocks { ssa::repair(&mut graph) } else { Shape::of(&mut graph) };
        context.clean(&mut graph, &shape);
        if frames::dissolve(&mut graph) | inline::inline_itself(&mut graph, id) {
            let shape = ssa::repair(&mut graph);
            context.clean(&mut graph, &shape);
        }
        graphs[id] = Some(graph);
    }

    calls::drop_unreached(executable, &mut graphs);
    parameters::drop_unused(executable, &calls, &mut graphs);
    for (id, graph) in graphs.iter_mut() {
        if let Some(mut graph) = graph.take() {
            if !calls.of[id].is_shared {
                shortcuts.add(&mut graph, executable);
            }
            let shape = context.finish(&mut graph);
            linear::to_code(graph, &shape, &mut executable.codes[id]);
        } else {
            executable.codes[id].lines.iter_mut().for_each(|line| line.frequency = Frequency::Usual);
        }
    }
}

fn graph_of(code: &Code) -> Option<Graph> {
    let mut graph = (code.lines.len() <= MOST_LINES).then(|| linear::to_graph(code))?;
    let shape = ssa::repair(&mut graph);
    (shape.is_reducible && shape.loops.iter().all(|it| it.depth <= DEEPEST)).then_some(graph)
}

struct Context {
    effects: Effects,
    static_words: u64,
}

impl Context {
    /// Simplifies a graph in SSA form.
    fn clean(&self, graph: &mut Graph, shape: &Shape) -> (Shape, Returning) {
        let returning = simplify(graph, shape, &self.effects, Stage::Early, &Returning::default());
        (tidy(graph), returning)
    }

    /// The passes for a code that will not be inlined any more.
    fn finish(&self, graph: &mut Graph) -> Shape {
        let mut shape = ssa::repair(graph);
        invariants::hoist(graph, &shape);
        // Threading comes second, since a flag that was in memory may be what it needs.
        if promote::promote(graph, &shape, &self.effects, self.static_words) {
            shape = ssa::repair(graph);
        }
        if thread::thread_jumps(graph, &shape) {
            shape = ssa::repair(graph);
        }
        let mut returning;
        (shape, returning) = self.clean(graph, &shape);
        returning = simplify(graph, &shape, &self.effects, Stage::Last, &returning);
        shape = tidy(graph);

        // The checks that are left are those that ranges could not settle.
        if guards::hoist_checks(graph, &shape) {
            shape = ssa::repair(graph);
            returning = simplify(graph, &shape, &self.effects, Stage::Last, &Returning::default());
            shape = tidy(graph);
        }
        polls::drop_needless(graph, &shape, &returning);
        let makes_calls = graph.insts().any(|inst| matches!(inst, Inst::Call { .. }));
        let is_needless =
            |inst: &Inst| matches!(inst, Inst::Assume { .. }) || matches!(inst, Inst::Descend if !makes_calls);
        graph.blocks.values_mut().for_each(|block| block.lines.retain(|line| !is_needless(&line.inst)));
        while select::convert_branches(graph, &shape) {
            shape = tidy(graph);
        }
        invariants::hoist(graph, &shape);
        carry::carry_stores(graph, &shape, &self.effects);
        if unroll::unroll(graph, &shape) {
            ssa::repair(graph);
            shape = tidy(graph);
            simplify(graph, &shape, &self.effects, Stage::Last, &Returning::default());
        }
        tidy(graph)
    }
}
