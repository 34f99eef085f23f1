//! Rough times, in scalar instructions. They choose between legal plans, and give the report its estimate.

use super::Vectors;
use crate::depend::affine::Unknown;
use crate::depend::region::{Access, Loop, Part, Region, StatementId};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;

/// The iterations that a loop is taken to run when its bounds are not known.
pub const USUAL_TRIPS: u64 = 100;
/// A scalar loop's count and branch.
const LOOP_OVERHEAD: f64 = 2.0;
/// The modelled pipelines' start-up and the scalar instructions, for each strip.
const MODEL_START: f64 = 11.0;
/// What each vector instruction adds to that.
const MODEL_LATENCY: f64 = 2.0;
/// The streams that the modelled buses carry at one time.
const MODEL_BUSES: f64 = 3.0;
/// The scalar instructions that a reduction's strips add to an iteration, and the time for each level of its tree.
const STRIP_EXTRAS: f64 = 5.0;
const TREE_LEVEL: f64 = 45.0;
/// A stride costs the model little; this mostly breaks ties.
const MODEL_STRIDE: f64 = 0.125;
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

pub fn expected_trips(it: &Loop) -> f64 {
    known_trips(it).unwrap_or(USUAL_TRIPS).max(1) as f64
}

/// What some statements do in each iteration of one loop.
pub struct Work {
    operations: Operations,
    /// The accesses that move with the index.
    accesses: f64,
    /// Those of them that vector code makes, and those of these that do not move to the next word.
    streams: f64,
    pub strided: f64,
    /// Whether the last iteration is left to scalar code.
    has_temporaries: bool,
    trips: f64,
}

impl Work {
    /// The work of some statements, if the loop at `depth` around them were the innermost.
    pub fn of(region: &Region, statements: &[StatementId], depth: usize) -> Work {
        let it = &region.loops[region.statements[statements[0]].loops[depth]];
        let all = || statements.iter().flat_map(|&id| region.accesses_in(id));
        let moving: Vec<(&Access, bool)> =
            all().filter_map(|access| Some((access, is_strided(access, it.head?.index, depth)?))).collect();
        // Vector code keeps in a register what it has loaded or stored, and stores only the last value.
        let is_repeat = |position: usize, access: &Access| {
            moving[..position].iter().any(|(earlier, _)| {
                (earlier.writes || !access.writes)
                    && earlier.place().zip(access.place()).is_some_and(|(a, b)| a.is_same(b))
            })
        };
        let streams: Vec<bool> = moving
            .iter()
            .enumerate()
            .filter(|&(position, it)| !is_repeat(position, it.0))
            .map(|(_, it)| it.1)
            .collect();
        let mut operations = Operations::default();
        statements.iter().for_each(|&id| operations.statement(region.statements[id].source));
        Work {
            operations,
            accesses: moving.len() as f64,
            streams: streams.len() as f64,
            strided: streams.iter().filter(|&&is_strided| is_strided).count() as f64,
            has_temporaries: all().any(|access| access.writes && access.path.is_empty()),
            trips: expected_trips(it),
        }
    }

    /// The time for each iteration.
    pub fn scalar(&self, vectors: Vectors) -> f64 {
        let Operations { all, in_subscripts, in_functions, .. } = self.operations;
        let misses = if matches!(vectors, Vectors::Host { .. }) { HOST_STRIDE * self.strided } else { 0.0 };
        LOOP_OVERHEAD + all + in_subscripts + in_functions + self.accesses + misses
    }

    /// The speed-up of a reduction of so many iterations, if this is the work of one of its strips.
    pub fn reduction_gain(&self, iterations: f64, vectors: Vectors) -> f64 {
        // The loop as written has no partial results to load and store, and plainer subscripts.
        let scalar = self.scalar(vectors) - STRIP_EXTRAS;
        // The last three levels are scalar code, and together take as long as one of the others.
        scalar / (self.vector(vectors) + TREE_LEVEL * (self.trips.log2() - 2.0) / iterations)
    }

    pub fn vector(&self, vectors: Vectors) -> f64 {
        let Operations { all, products, .. } = self.operations;
        let last = if self.has_temporaries { self.scalar(vectors) / self.trips } else { 0.0 };
        match vectors {
            Vectors::None => self.scalar(vectors),
            Vectors::Model { length } => {
                // Chained, the adder, the multiplier and the buses all work at once.
                let per_element = (self.streams / MODEL_BUSES).ceil().max(products).max(all - products).max(1.0);
                let start = MODEL_START + MODEL_LATENCY * (self.streams + all);
                let strips = (self.trips / length as f64).ceil();
                per_element + MODEL_STRIDE * self.strided + start * strips / self.trips + last
            }
            Vectors::Host { lanes } => {
                let per_vector = LOOP_OVERHEAD + all + self.streams;
                per_vector / lanes as f64 + 2.0 * HOST_STRIDE * self.strided + HOST_START / self.trips + last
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

#[derive(Clone, Copy, Default)]
struct Operations {
    /// The arithmetic outside subscripts, and the part of it that the adder does not do.
    all: f64,
    products: f64,
    /// What scalar code spends on addresses, besides its loads and stores.
    in_subscripts: f64,
    /// What roots and transcendental functions take in scalar code, beyond one instruction.
    in_functions: f64,
}

impl<'a> Visitor<'a> for Operations {
    fn expression(&mut self, expression: &'a Expr) {
        use {BinaryOp::*, UnaryOp::*};
        if expression.constant.is_some() {
            return;
        }
        match expression.kind {
            ExprKind::Load(_) => {}
            ExprKind::Binary(Mul | Div | Mod | RealMul | RealDiv, ..) | ExprKind::Unary(Sqr | RealSqr | Sqrt, _) => {
                self.all += 1.0;
                self.products += 1.0;
            }
            _ => self.all += 1.0,
        }
        self.in_functions += match expression.kind {
            ExprKind::Unary(Sqrt, _) => 7.0,
            ExprKind::Unary(Sin | Cos | Arctan | Exp | Ln, _) => 19.0,
            _ => 0.0,
        };
        visit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &'a Place, _: visit::Use) {
        let mut inner = Operations::default();
        visit::walk_place(&mut inner, place);
        // Each subscript but the last is multiplied by the size of a row.
        self.in_subscripts += inner.all + inner.in_subscripts + place.subscripts().skip(1).count() as f64;
    }
}
