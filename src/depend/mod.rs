//! What depends on what: between routines, between processes, and between the iterations of a loop.

pub mod affine;
pub mod alias;
pub mod barrier;
pub mod calls;
mod direction;
pub mod effects;
mod exact;
pub mod graph;
pub mod pair;
pub mod ranges;
pub mod region;
pub mod scratch;
pub mod sharing;

use crate::ir::{Program, RoutineId, Stmt, VariableId, visit};
use alias::Aliases;
use barrier::Barriers;
use calls::CallGraph;
use cranelift_entity::SecondaryMap;
use effects::Summaries;
use scratch::Scratch;

/// What is known of the whole program. Rewriting its loops changes none of it.
pub struct Facts {
    pub calls: CallGraph,
    pub aliases: Aliases,
    pub summaries: Summaries,
    /// Whether a call of each routine may create a process. If not, no other process can see its variables.
    pub creates: SecondaryMap<RoutineId, bool>,
    pub barriers: Barriers,
    pub scratch: Scratch,
    solver: exact::Solver,
}

impl Facts {
    /// Whether a name may stand for a variable on another processor, which can be assigned, but fails when it is read.
    pub fn may_be_write_only(&self, program: &Program, name: VariableId) -> bool {
        self.creates[RoutineId::MAIN] && alias::is_second_name(program, name)
    }

    pub fn new(program: &Program) -> Facts {
        let calls = CallGraph::new(program);
        let creates = calls.reaches(|id| visit::any_statement(&program.routines[id].body, Stmt::is_creation));
        Facts {
            aliases: Aliases::new(program, &calls),
            summaries: Summaries::new(program, &calls),
            barriers: Barriers::new(program, &calls),
            scratch: Scratch::new(program),
            solver: Default::default(),
            creates,
            calls,
        }
    }
}
