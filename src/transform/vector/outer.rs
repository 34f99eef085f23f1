//! Outer-loop vectorisation: each element of a vector is one iteration of an outer loop, and runs the inner loops
//! in their own order. A sum of reals so keeps its digits.
//!
//! The outer loop is cut into strips, and its temporaries are expanded into arrays of one strip's length. Fission and
//! interchange can then move it innermost.

use super::expansion;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::Vectors;
use crate::transform::draft::Subject;

/// The arrays of a strip this wide stay in the first cache.
const HOST_WIDTH: Word = 256;

pub fn width(vectors: Vectors, head: &For) -> Word {
    let widest = vectors.strip_width(HOST_WIDTH);
    head.trips().constant.map_or(widest, |trips| trips.clamp(1, widest))
}

/// The temporaries that tie an outer loop's statements together, if there are any.
pub fn temporaries(subject: &Subject) -> Option<Vec<VariableId>> {
    let region = subject.region;
    // One that lives within an iteration of one innermost loop will have a vector register.
    let is_confined = |variable: VariableId| {
        let mut touching = region.accesses.values().filter(|it| it.place().is_some_and(|it| it.root == variable));
        let loops = touching
            .next()
            .map(|it| &it.loops)
            .filter(|loops| loops.len() > 1 && touching.all(|it| it.loops == **loops));
        let head = loops.and_then(|loops| region.loops[*loops.last()?].head);
        head.is_some_and(|it| is_assigned_first(&it.body, variable).is_some() && !it.holds_loop())
    };
    let can_be_expanded = |&(variable, role): &(VariableId, Role)| {
        expansion::is_private(region, variable, role)
            && region.program.variables[variable].ty.is_basic()
            && !region.is_index(variable)
    };
    let roles = expansion::roles(region, LoopId::ROOT).into_iter().filter(can_be_expanded);
    let variables: Vec<VariableId> = roles.map(|it| it.0).filter(|&it| !is_confined(it)).collect();
    (!subject.is_innermost() && subject.has_plain_index() && !variables.is_empty()).then_some(variables)
}
