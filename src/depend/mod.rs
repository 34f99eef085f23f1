//! What depends on what: between routines, between processes, and between the iterations of a loop.

pub mod affine;
pub mod alias;
pub mod barrier;
pub mod calls;
pub mod effects;
mod exact;
pub mod graph;
pub mod pair;
pub mod region;
pub mod sharing;

use crate::ir::Program;
use alias::Aliases;
use barrier::Barriers;
use calls::CallGraph;
use effects::Summaries;

/// What is known of the whole program. Rewriting its loops changes none of it.
pub struct Facts {
    pub calls: CallGraph,
    pub aliases: Aliases,
    pub summaries: Summaries,
    pub barriers: Barriers,
}

impl Facts {
    pub fn new(program: &Program) -> Facts {
        let calls = CallGraph::new(program);
        Facts {
            aliases: Aliases::new(program, &calls),
            summaries: Summaries::new(program, &calls),
            barriers: Barriers::new(program, &calls),
            calls,
        }
    }
}
