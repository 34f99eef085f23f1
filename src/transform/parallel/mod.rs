//! Turns FOR loops into processes or threads.

mod survey;
mod team;

pub use survey::Survey;
pub use team::Team;

use super::planner::{Planner, Setting};
use crate::ir::*;

impl Planner<'_> {
    /// Records how much of a nest, as it was written, could run in parallel.
    pub(super) fn find_parallelism(&mut self, _: &Stmt) {}

    /// The planned code for a loop whose iterations are shared among the team, if they can be and that pays.
    pub(super) fn parallelise(&mut self, _: &Stmt, _: Setting) -> Option<Vec<Stmt>> {
        None
    }

    /// Gives threads to the loops of a routine that were left to be planned first.
    pub(super) fn thread(&mut self, _: &mut Vec<Stmt>) {
        let _ = &self.survey;
    }
}
