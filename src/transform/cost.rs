//! Rough times, in scalar instructions. They choose between legal plans, and give the report its estimate.

use super::sketch::{Motion, Strip};
use super::{Target, Vectors};
use crate::depend::affine::Unknown;
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{Access, Loop, Part, Region, StatementId};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::isa::pipeline::forecast::SCALAR_LOOP_CYCLES;

/// The iterations that a loop is taken to run when its bounds are not known.
pub const USUAL_TRIPS: u64 = 100;
/// A scalar loop's count and branch.
pub const LOOP_OVERHEAD: f64 = SCALAR_LOOP_CYCLES as f64;

/// A stride costs the model only its banks and its misses. This breaks ties in favour of the next word.
const MODEL_STRIDE: f64 = 0.125;

/// The checks before a host vector loop, and what each total adds to them.
const HOST_START: f64 = 30.0;
/// The host moves strided elements one by one, and gathered ones take their addresses that way too.
const HOST_STRIDED: f64 = 1.25;
const HOST_GATHERED: f64 = 2.5;
/// What a scatter takes beyond a gather.
const HOST_SCATTERED: f64 = 1.0;
/// The host does several scalar instructions in the time of one on a vector or a lane, unless it mistakes a branch.
const HOST_SCALARS_AT_ONCE: f64 = 3.0;
const HOST_BRANCH: f64 = 8.0;
/// An element from a cache line of its own: in an array that fits the second cache, and in one that does not.
const HOST_FAR: [f64; 2] = [1.5, 10.0];
const HOST_LINE_WORDS: u64 = 8;
const HOST_CACHED_WORDS: u64 = 1 << 16;
/// The instructions that the host could have done while it waits for one result, and for a store to be read back.
const HOST_WAIT: f64 = 9.0;
const HOST_READ_BACK: f64 = 24.0;

/// A shorter loop does not repay the start of vector code.
pub fn fewest_trips(vectors: Vectors) -> u64 {
    if vectors.is_host() { 8 } else { 4 }
}

pub fn known_trips(it: &Loop) -> Option<u64> {
    it.trips().map(|trips| trips.try_into().unwrap_or(u64::MAX))
}

/// A loop whose bounds vary is taken to run half as often as it might.
pub fn expected_trips(it: &Loop) -> f64 {
    let half = || it.most_trips().filter(|&most| most < 1 << 20).map(|most| most.div_ceil(2));
    known_trips(it).or_else(half).unwrap_or(USUAL_TRIPS).max(1) as f64
}

/// An access that moves with the index.
#[derive(Clone, Copy)]
struct Stream {
    /// In words, if that is known.
    stride: Option<u64>,
    is_gathered: bool,
    writes: bool,
    /// Whether its array is too large for the host's caches, or its rows compete for a few of their sets.
    is_large: bool,
}

/// What some statements do in each iteration of one loop.
pub struct Work {
    operations: Operations,
    /// The accesses to arrays, and the streams that vector code makes of them.
    accesses: f64,
    streams: Vec<Stream>,
    /// The streams that do not move to the next word.
    pub strided: f64,
    /// The variables that it folds terms into.
    totals: f64,
    trips: f64,
    /// How long an iteration waits for the one before it, on the host.
    chain: f64,
    /// Its vector instructions, on the model.
    strip: Strip,
}

impl Work {
    /// The work of some statements, if the loop at `depth` around them were the innermost.
    pub fn of(region: &Region, statements: &[StatementId], depth: usize, target: &Target) -> Work {
        let it = &region.loops[region.statements[statements[0]].loops[depth]];
        let all = || statements.iter().flat_map(|&id| region.accesses_in(id)).filter(|it| !it.path.is_empty());
        let moving: Vec<(&Access, Stream)> =
            all().filter_map(|access| Some((access, stream(region, access, it, depth)?))).collect();
        // Vector code keeps in a register what it has loaded or stored, and stores only the last value.
        let is_repeat = |position: usize, access: &Access| {
            moving[..position].iter().any(|(earlier, _)| {
                (earlier.writes || !access.writes)
                    && earlier.place().zip(access.place()).is_some_and(|(a, b)| a.is_same(b))
            })
        };
        let streams: Vec<Stream> = moving
            .iter()
            .enumerate()
            .filter(|&(position, it)| !is_repeat(position, it.0))
            .map(|(_, it)| it.1)
            .collect();
        let mut operations = Operations::default();
        statements.iter().for_each(|&id| operations.statement(region.statements[id].source));
        let inside = statements.iter().flat_map(|&id| region.subtree(id));
        let updates = inside.filter_map(|id| region.statements[id].source.as_update());
        let sketched = |head: &For| {
            let motion = |it: Stream| if it.is_gathered { Motion::Gathered } else { Motion::Stride(it.stride) };
            let places = Vec::from_iter(moving.iter().filter_map(|&(access, it)| Some((access.place()?, motion(it)))));
            Strip::of(&Vec::from_iter(statements.iter().map(|&id| region.statements[id].source)), head, &places, target)
        };
        Work {
            strip: it.head.filter(|_| matches!(target.vectors, Vectors::Model(_))).map(sketched).unwrap_or_default(),
            operations,
            accesses: all().count() as f64,
            strided: streams.iter().filter(|it| it.stride != Some(1)).count() as f64,
            streams,
            totals: updates.filter(|it| it.total.whole().is_some()).count() as f64,
            trips: expected_trips(it),
            chain: 0.0,
        }
    }

    /// The same in a loop of so many iterations.
    pub fn over(self, trips: f64) -> Work {
        Work { trips, ..self }
    }

    /// The same, with these dependences between its statements. A recurrence keeps the host waiting.
    pub fn chained(self, region: &Region, dependences: &[&Dependence], depth: usize) -> Work {
        let is_recurrence = |it: &&&Dependence| {
            let is_next = it.distances.get(depth).is_some_and(|it| it.is_none_or(|distance| distance == 1));
            let is_own = it.directions.iter().enumerate().all(|(at, direction)| at == depth || direction.equal);
            it.kind == Kind::Flow && it.level == depth && it.from >= it.to && it.doubt.is_none() && is_next && is_own
        };
        let wait = |it: &&Dependence| {
            let (read, value) = (&region.accesses[it.sink], region.statements[it.to].source.as_assignment());
            let steps = value.zip(read.place()).and_then(|((_, value), place)| steps_from(place, value));
            HOST_WAIT * steps.unwrap_or(0.0) + if read.path.is_empty() { 0.0 } else { HOST_READ_BACK }
        };
        Work { chain: dependences.iter().filter(is_recurrence).map(wait).fold(0.0, f64::max), ..self }
    }

    /// What a modelled cache's misses add to each iteration, scalar or not.
    pub fn misses(&self, target: &Target) -> f64 {
        let is_modelled = !target.vectors.is_host();
        self.streams.iter().filter(|_| is_modelled).map(|it| target.memory.miss_cost(it.stride)).sum()
    }

    fn far_on_host(&self) -> f64 {
        let far = self.streams.iter().filter(|it| !it.is_gathered && it.stride.is_none_or(|it| it >= HOST_LINE_WORDS));
        far.map(|it| HOST_FAR[usize::from(it.is_large)]).sum()
    }

    /// The time for each iteration.
    pub fn scalar(&self, vectors: Vectors) -> f64 {
        let Operations { all, in_subscripts, in_functions, .. } = self.operations;
        let plain = LOOP_OVERHEAD + all + in_subscripts + in_functions + self.accesses;
        // Only the host pays for its checks.
        if let Vectors::Host { .. } = vectors {
            (plain + self.accesses + self.far_on_host()).max(self.chain)
        } else {
            plain
        }
    }

    /// Whether the host would lose more by moving elements one by one than it gains in the arithmetic.
    pub fn is_piecemeal(&self, vectors: Vectors) -> bool {
        let (scalar, vector) = (self.scalar(vectors) - self.far_on_host(), self.vector(vectors) - self.far_on_host());
        let scatters = self.streams.iter().filter(|it| it.is_gathered && it.writes).count() as f64;
        vectors.is_host()
            && self.streams.iter().any(|it| it.is_gathered)
            && HOST_SCALARS_AT_ONCE * (vector + HOST_SCATTERED * scatters)
                > scalar + HOST_BRANCH * self.operations.branches
    }

    pub fn vector(&self, vectors: Vectors) -> f64 {
        let (Operations { on_host, .. }, streams) = (self.operations, self.streams.len() as f64);
        let gathered = self.streams.iter().filter(|it| it.is_gathered).count() as f64;
        match vectors {
            Vectors::None => self.scalar(vectors),
            Vectors::Model(unit) => self.strip.time_each(unit, self.trips, self.totals) + MODEL_STRIDE * self.strided,
            Vectors::Host { lanes } => {
                let one_by_one = HOST_STRIDED * (self.strided - gathered) + HOST_GATHERED * gathered;
                let per_vector = LOOP_OVERHEAD + on_host + streams;
                per_vector / lanes as f64
                    + one_by_one
                    + self.far_on_host()
                    + HOST_START * (1.0 + self.totals) / self.trips
            }
        }
    }
}

/// How an access moves from one iteration of a loop to the next; `None` if it stays where it is.
fn stream(region: &Region, access: &Access, it: &Loop, depth: usize) -> Option<Stream> {
    let (program, index) = (region.program, it.head?.index);
    let counts =
        |variable| access.loops.iter().any(|&id| region.loops[id].head.is_some_and(|head| head.index == variable));
    let is_assigned =
        |variable: &&Place| variable.root == index || (it.assigns_by_name(variable.root) && !counts(variable.root));
    let place = access.place().filter(|it| it.subscripts().flat_map(Expr::places).any(|it| is_assigned(&it)))?;
    let (mut stride, mut is_gathered) = (Some(0), false);
    for part in &access.path {
        let Part::Element { form, source: Some(subscript), .. } = part else { continue };
        // The path may start in a WITH's record, and may end at a pointer that the place goes on from.
        let has_it = |step: &&Step| matches!(&step.selector, Selector::Index(own) if std::ptr::eq(own, *subscript));
        if let Some(step) = place.steps.iter().find(has_it).filter(|_| subscript.places().iter().any(is_assigned)) {
            let coefficient = form.as_ref().map_or(0, |form| form.affine.coefficient(Unknown::Index(depth)));
            let element = program.array(step.of).1;
            let words =
                (coefficient != 0 && !program.types.is_conformant(element)).then(|| program.types.words(element));
            stride = stride.zip(words).map(|(sum, words): (i128, u64)| sum + coefficient * i128::from(words));
            is_gathered |=
                !subscript.is_polynomial() || subscript.places().iter().any(|it| it.root != index && is_assigned(it));
        }
    }
    let stride = stride.filter(|_| !is_gathered).map(|words| words.unsigned_abs() as u64);
    let is_small = matches!(access.storage, Storage::Variable(array) if {
        let ty = program.variables[array].ty;
        !program.types.is_conformant(ty) && program.types.words(ty) <= HOST_CACHED_WORDS
    });
    Some(Stream {
        stride,
        is_gathered,
        writes: access.writes,
        is_large: !is_small || stride.is_some_and(|words| words % 64 == 0),
    })
}

/// How many operations lie between a place and a value, each counted by how long it takes.
fn steps_from(place: &Place, value: &Expr) -> Option<f64> {
    match &value.kind {
        ExprKind::Load(it) => it.is_same(place).then_some(0.0),
        ExprKind::Unary(_, a) | ExprKind::Narrow(a) => Some(steps_from(place, a)? + 1.0),
        ExprKind::Binary(op, a, b) => {
            let own = match op {
                BinaryOp::RealDiv | BinaryOp::Div | BinaryOp::Mod => 4.0,
                _ if op.takes_real() => 1.0,
                _ => 0.4,
            };
            [a, b].into_iter().filter_map(|it| steps_from(place, it)).reduce(f64::max).map(|steps| steps + own)
        }
        _ => None,
    }
}

#[derive(Clone, Copy, Default)]
struct Operations {
    /// The arithmetic outside subscripts.
    all: f64,
    /// What scalar code spends on addresses, besides its loads and stores.
    in_subscripts: f64,
    /// What divisions, roots and transcendental functions take in scalar code, beyond one instruction.
    in_functions: f64,
    /// The host's SIMD instructions for all the arithmetic, with its checks.
    on_host: f64,
    /// The IFs and CASEs, and the TRUNCs and ROUNDs, which scalar code checks with branches.
    branches: f64,
}

impl<'a> Visitor<'a> for Operations {
    fn statement(&mut self, statement: &'a Stmt) {
        self.branches += f64::from(matches!(statement.kind, StmtKind::If { .. } | StmtKind::Case { .. }));
        visit::walk_statement(self, statement);
    }

    fn expression(&mut self, expression: &'a Expr) {
        use {BinaryOp::*, UnaryOp::*};
        let (extra, on_host) = match expression.kind {
            _ if expression.constant.is_some() => return,
            ExprKind::Load(_) => return visit::walk_expression(self, expression),
            ExprKind::Unary(UnaryOp::Elementary(_), _) => (19.0, 60.0),
            ExprKind::Unary(Sqrt, _) => (7.0, 20.0),
            ExprKind::Binary(Div | Mod, ..) => (0.0, 20.0),
            ExprKind::Binary(RealDiv, ..) => (0.0, 8.0),
            ExprKind::Binary(Mul, ..) | ExprKind::Unary(Sqr, _) => (0.0, 7.0),
            ExprKind::Binary(RealMul, ..) | ExprKind::Unary(RealSqr, _) => (0.0, 1.0),
            ExprKind::Binary(Add | Sub, ..) => (0.0, 4.0),
            _ => (0.0, 1.0),
        };
        self.all += 1.0;
        self.branches += f64::from(matches!(expression.kind, ExprKind::Unary(Trunc | Round, _)));
        self.in_functions += extra;
        self.on_host += on_host;
        visit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &'a Place, _: visit::Use) {
        let mut inner = Operations::default();
        visit::walk_place(&mut inner, place);
        // Each subscript but the last is multiplied by the size of a row. What a rewrite has added is no measure.
        let count = place.subscripts().count() as f64;
        self.in_subscripts += inner.all.min(2.0 * count) + inner.in_subscripts + (count - 1.0).max(0.0);
    }
}
