//! Writes out a very short inner loop several times over, each with its own test.
//!
//! A processor takes only about one branch a cycle, and foresees where a loop ends from the last so many that it
//! has taken. So fewer taken branches help most where a loop's length keeps changing, as in the rows of a sparse matrix.

use super::graph::Graph;
use super::shape::Shape;
use crate::isa::{Frequency, Inst};

const MOST_LINES: usize = 8;
const TIMES: usize = 4;

/// Tells whether the graph needs repair.
pub fn unroll(graph: &mut Graph, shape: &Shape) -> bool {
    let (frequencies, blocks) = (super::linear::frequencies(graph, shape), graph.blocks.len());
    for it in shape.loops.iter().filter(|it| it.blocks.len() == 2 && frequencies[it.header] == Frequency::Usual) {
        let Some(outer) = it.parent else { continue };
        // One that stands by a vector loop runs only what that leaves.
        if it.insts(graph).count() > MOST_LINES
            || it.insts(graph).any(|inst| matches!(inst, Inst::Poll | Inst::Call { .. } | Inst::Request { .. }))
            || shape.loops[outer].insts(graph).any(|inst| matches!(inst, Inst::VectorLoop(_)))
        {
            continue;
        }
        let copies: Vec<_> = (1..TIMES).map(|_| graph.copy(&it.blocks)).collect();
        let all = || [&it.blocks].into_iter().chain(&copies);
        for (this, next) in all().zip(all().cycle().skip(1)) {
            graph.blocks[this[1]].exit.targets_mut()[0] = next[0];
        }
    }
    graph.blocks.len() > blocks
}
