//! Rough times, in scalar instructions. They choose between legal plans, and give the report its estimate.

use super::Vectors;
use crate::depend::affine::Unknown;
use crate::depend::region::{Access, Loop, Part, Region, StatementId};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;

/// The iterations that a loop is taken to run when its bounds are not known.
pub const USUAL_TRIPS: u64 = 100;
/// A scalar loop's count and branch, or one statement's share of them.
const LOOP_OVERHEAD: f64 = 2.0;
/// The modelled pipelines' start-up, for each strip.
const MODEL_START: f64 = 15.0;
/// The streams that the modelled buses carry at one time.
const MODEL_BUSES: f64 = 3.0;
/// A stride costs the model little; this mostly breaks ties.
const MODEL_STRIDE: f64 = 0.25;
/// The checks before a host vector loop.
const HOST_START: f64 = 30.0;
/// On the host, each strided element is moved on its own, from a cache line of its own.
const HOST_STRIDE: f64 = 3.0;

/// A shorter loop does not repay the start of vector code.
pub fn fewest_trips(vectors: Vectors) -> u64 {
    if matches!(vectors, Vectors::Host { .. }) { 8 } else { 4 }
}

pub fn known_trips(it: &Loop) -> Option<u64> {
    it.trips().map(|trips| trips.try_into().unwrap_or(u64::MAX))
}

/// What a statement does in each iteration of one loop.
pub struct Work {
    operations: f64,
    /// Its accesses that move with the index, and those of them that do not move to the next word.
    streams: f64,
    pub strided: f64,
    trips: f64,
}

impl Work {
    /// The work of a statement, if the loop at `depth` around it were the innermost.
    pub fn of(region: &Region, statement: StatementId, depth: usize) -> Work {
        let it = &region.loops[region.statements[statement].loops[depth]];
        let accesses = region.subtree(statement).flat_map(|id| &region.statements[id].accesses);
        let strides: Vec<bool> =
            accesses.filter_map(|&id| is_strided(&region.accesses[id], it.head?.index, depth)).collect();
        let mut operations = Operations(0);
        operations.statement(region.statements[statement].source);
        Work {
            operations: operations.0.into(),
            streams: strides.len() as f64,
            strided: strides.iter().filter(|&&is_strided| is_strided).count() as f64,
            trips: known_trips(it).unwrap_or(USUAL_TRIPS).max(1) as f64,
        }
    }

    /// The time for each iteration. A stream takes one instruction for its address and one for its element.
    pub fn scalar(&self, vectors: Vectors) -> f64 {
        let misses = if matches!(vectors, Vectors::Host { .. }) { HOST_STRIDE * self.strided } else { 0.0 };
        LOOP_OVERHEAD + self.operations + 2.0 * self.streams + misses
    }

    pub fn vector(&self, vectors: Vectors) -> f64 {
        match vectors {
            Vectors::None => self.scalar(vectors),
            Vectors::Model { length } => {
                // Chained, the adder, the multiplier and the buses all work at once.
                let per_element = (self.streams / MODEL_BUSES).max(self.operations / 2.0).max(1.0);
                let strips = (self.trips / length as f64).ceil();
                per_element + MODEL_STRIDE * self.strided + MODEL_START * strips / self.trips
            }
            Vectors::Host { lanes } => {
                let per_vector = LOOP_OVERHEAD + self.operations + self.streams;
                per_vector / lanes as f64 + 2.0 * HOST_STRIDE * self.strided + HOST_START / self.trips
            }
        }
    }
}

/// Whether an access skips over words from one iteration to the next; `None` if it stays where it is.
fn is_strided(access: &Access, index: VariableId, depth: usize) -> Option<bool> {
    let place = access.place().filter(|place| place.varies_with(index))?;
    let steps_by_one = matches!(access.path.last(), Some(Part::Element { form: Some(form), .. })
        if form.affine.coefficient(Unknown::Index(depth)).abs() == 1);
    Some(!steps_by_one || place.subscripts().filter(|subscript| subscript.mentions(index)).count() > 1)
}

/// Counts the arithmetic outside subscripts.
struct Operations(u32);

impl<'a> Visitor<'a> for Operations {
    fn expression(&mut self, expression: &'a Expr) {
        if expression.constant.is_none() && !matches!(expression.kind, ExprKind::Load(_)) {
            self.0 += 1;
            visit::walk_expression(self, expression);
        }
    }

    fn place(&mut self, _: &'a Place, _: visit::Use) {}
}
