//! Rewrites loops, and records why.
//!
//! Each rewrite has a file, which says when it is legal by the dependence graph and carries it out. Those in `vector`
//! make vector code, those in `parallel` processes or threads, those in `locality` keep data in registers and caches, and
//! those in `block` shorten straight-line code. The `planner` chooses among them, by the estimates in `cost`; `log` keeps
//! its `record`, and `explain` puts what the graph says into words.

mod block;
mod catalogue;
mod choices;
mod cost;
mod division;
mod draft;
mod explain;
mod locality;
mod log;
mod parallel;
mod planner;
pub mod record;
mod sketch;
mod vector;

pub use block::{Block, Edge, Line, Stage};
pub use catalogue::Transform;
pub use choices::Choices;
pub use cost::USUAL_TRIPS;
pub use locality::memory::Memory;
pub use parallel::{Team, follow_schedules};
pub use record::Nest;

use crate::depend::Facts;
use crate::ir::{self, Program, Word};
use crate::isa::VectorUnit;
use planner::Planner;

/// What the loops are planned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub vectors: Vectors,
    pub memory: Memory,
    pub team: Team,
    pub level: Level,
    pub choices: Choices,
}

impl Target {
    /// Whether a transformation may be applied. Masks and gathers rewrite nothing, so `-O1` has those too.
    fn allows(&self, transform: Transform) -> bool {
        (self.level == Level::Full || matches!(transform, Transform::Masking | Transform::GatherScatter))
            && !self.choices.disables(transform)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    None,
    Model(VectorUnit),
    /// This computer's SIMD instructions.
    Host {
        lanes: u64,
    },
}

impl Vectors {
    fn is_host(self) -> bool {
        matches!(self, Vectors::Host { .. })
    }

    /// The iterations in a strip. On the model they fill a register; the host leaves the choice to each rewrite.
    fn strip_width(self, on_host: Word) -> Word {
        if let Vectors::Model(unit) = self { unit.length as Word } else { on_host }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// `-O0`
    AsWritten,
    /// `-O1`: vectors only where no rewrite is needed.
    VectorsOnly,
    Full,
}

/// `only_if(condition)?` gives up a rewrite that does not apply.
fn only_if(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Plans every loop of the program, and gives the record of each outermost one in the order of the source.
pub fn optimise(program: &mut Program, facts: &Facts, target: &Target) -> Vec<Nest> {
    plan(program, facts, target, true)
}

/// Makes the same changes as [`optimise`], but saves the time that explaining them takes.
pub fn rewrite(program: &mut Program, facts: &Facts, target: &Target) {
    plan(program, facts, target, false);
}

/// What is to be found in the program's straight-line code, and what its rewrites would make of it.
pub fn blocks(program: &Program, facts: &Facts, target: &Target) -> Vec<Block> {
    let (mut program, mut blocks) = (program.clone(), Vec::new());
    let mut survey = parallel::Survey::default();
    for routine in program.routines.keys() {
        let mut body = std::mem::take(&mut program.routines[routine].body);
        let mut planner = Planner::new(&mut program, facts, target, &mut survey, routine, true);
        blocks.extend(planner.straighten(&mut body, &|transform| target.allows(transform)));
    }
    blocks.sort_by_key(|block| block.at);
    blocks
}

fn plan(program: &mut Program, facts: &Facts, target: &Target, explains: bool) -> Vec<Nest> {
    let survey = (explains || target.team != Team::None).then(|| parallel::Survey::new(program, facts, target));
    let (mut nests, mut survey) = (Vec::new(), survey.unwrap_or_default());
    // Callers come first, so that it is known whether a routine runs inside a parallel loop.
    for &routine in facts.calls.groups.iter().rev().flatten() {
        let mut body = std::mem::take(&mut program.routines[routine].body);
        nests.extend(Planner::new(program, facts, target, &mut survey, routine, explains).plan(&mut body));
        program.routines[routine].body = body;
    }
    locality::padding::pad(program, target, &mut nests);
    debug_assert_eq!(ir::verify::program(program), Ok(()));
    nests.sort_by_key(|nest| nest.head.start);
    nests
}
