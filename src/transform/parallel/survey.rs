//! What the paralleliser knows of the whole program.

use super::Team;
use crate::depend::Facts;
use crate::ir::Program;

pub struct Survey;

impl Survey {
    pub fn new(_: &Program, _: &Facts, _: Team) -> Survey {
        Survey
    }
}
