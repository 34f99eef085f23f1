//! Rewrites loops so that they can run as vector code, and records why.
//!
//! Each rewrite has a file, which says when it is legal by the dependence graph and carries it out.
//! The planner chooses among them, by the estimates in `cost`; `explain` puts its reasons into words.

mod cost;
mod explain;
mod fission;
mod fusion;
mod interchange;
mod planner;
pub mod record;
mod vectorise;

pub use record::Nest;

use crate::depend::Facts;
use crate::ir::{self, Program};
use planner::Planner;

/// What the loops are planned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub vectors: Vectors,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    None,
    /// The modelled vector unit, whose registers hold `length` elements.
    Model {
        length: u64,
    },
    /// This computer's SIMD instructions.
    Host {
        lanes: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// `-O0`
    AsWritten,
    /// `-O1`: vectors only where no rewrite is needed.
    VectorsOnly,
    Full,
}

/// Plans every loop of the program, and gives the record of each outermost one in the order of the source.
pub fn optimise(program: &mut Program, facts: &Facts, target: &Target) -> Vec<Nest> {
    plan(program, facts, target, true)
}

/// Makes the same changes as [`optimise`], but saves the time that explaining them takes.
pub fn rewrite(program: &mut Program, facts: &Facts, target: &Target) {
    plan(program, facts, target, false);
}

fn plan(program: &mut Program, facts: &Facts, target: &Target, explains: bool) -> Vec<Nest> {
    let mut nests = Vec::new();
    for routine in program.routines.keys() {
        let mut body = std::mem::take(&mut program.routines[routine].body);
        nests.extend(Planner::new(program, facts, target, explains).routine(&mut body));
        program.routines[routine].body = body;
    }
    debug_assert_eq!(ir::verify::program(program), Ok(()));
    nests.sort_by_key(|nest| nest.head.start);
    nests
}
