//! Who could run a loop's iterations side by side, and how many of them a loop repays.

use super::gang::number;
use super::work::{VECTOR_START, apply, real, unary};
use crate::ir::BinaryOp::{Div, Max, Min, RealMul};
use crate::ir::*;

/// The processors or threads that loops are planned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Nobody has asked for parallel loops.
    None,
    /// The processors of a modelled machine with one memory, and the costs of its TIMING. A report may plan for a
    /// vector unit that they do not have, which must not change how many of them a loop gets.
    Processors { count: u64, cycle: u64, create: u64, channel: u64, have_vectors: bool },
    /// Those of a machine on which a child cannot read its parent's variables.
    Multicomputer,
    /// This computer's threads.
    Threads { count: u64 },
}

// Times are in scalar instructions.

const MOST_WORKERS: u64 = 1024;
/// What a modelled child does before its first iteration, and its parent with each of its results.
const CHILD_START: f64 = 8.0;
const GATHERING: f64 = 5.0;
/// The time for which a dynamic schedule holds its lock.
const LOCKED: f64 = 6.0;
/// The tests and addresses of a signal.
const SIGNALLING: f64 = 8.0;
/// Starting the other threads on a loop, and hearing that they have finished.
const FORK_JOIN: f64 = 2_500.0;
/// The least work in a thread's block; and in one of several, if the iterations are all alike.
const GRAIN: f64 = 6_000.0;
const EVEN_BLOCK: f64 = 50_000.0;
/// A loop that runs only once must repay its own compilation, and perhaps the start of the threads.
const SINGLE_GRAIN: f64 = 400_000.0;
/// The blocks for each thread, so that one that is late or has the harder part can be helped out.
const EVEN_BLOCKS: u64 = 4;
const UNEVEN_BLOCKS: u64 = 16;
/// The iterations in one of several blocks, if they share their loads.
const LONG_BLOCK: Word = 128;
/// The bands of a wavefront on threads. It starts and ends with only some of them busy.
const BANDS: u64 = 32;

/// How the work of a loop's iterations differs.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Even,
    /// With the index.
    Triangular,
    /// With the data.
    Irregular,
}

/// What there is to be shared out.
#[derive(Clone, Copy)]
pub struct Load {
    pub trips: f64,
    pub is_guessed: bool,
    /// The time of an iteration as written, and in a worker.
    pub written: f64,
    pub each: f64,
    pub spread: Spread,
    /// How many results each worker hands back.
    pub results: usize,
    pub is_vector: bool,
    /// Whether its iterations will share loads with their neighbours in a block, which therefore should be long.
    pub reuses: bool,
    /// Whether the loop may run more than once.
    pub is_repeated: bool,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    /// How many children or blocks there are, if the load is as guessed, and how many there can be.
    pub workers: Word,
    pub most: Word,
    pub speedup: f64,
}

impl Team {
    pub fn size(self) -> f64 {
        match self {
            Team::Processors { count, .. } | Team::Threads { count } => count.min(MOST_WORKERS) as f64,
            Team::None | Team::Multicomputer => 1.0,
        }
    }

    pub fn is_threads(self) -> bool {
        matches!(self, Team::Threads { .. })
    }

    /// The parent's time for each child. It deals with them one after another.
    fn creation(self, load: &Load) -> f64 {
        let Team::Processors { cycle, create, .. } = self else { return 0.0 };
        create as f64 / cycle as f64 + 1.0 + GATHERING * load.results as f64
    }

    /// The time from a send to the end of its receive.
    pub fn latency(self) -> f64 {
        let Team::Processors { cycle, channel, .. } = self else { return FORK_JOIN };
        SIGNALLING + 2.0 * channel as f64 / cycle as f64
    }

    /// The least work of a loop that threads could speed up.
    pub fn least_work(self, is_repeated: bool) -> f64 {
        if self.is_threads() { 2.0 * grain(is_repeated) } else { 0.0 }
    }

    /// The time of a FORALL of so many workers, each of which takes `each`.
    fn round(self, load: &Load, workers: f64, each: f64) -> f64 {
        let start = if self.is_threads() { FORK_JOIN } else { CHILD_START };
        let vector = if load.is_vector { VECTOR_START } else { 0.0 };
        self.creation(load) * workers + start + (workers / self.size()).ceil() * (each + vector)
    }

    fn most(self, load: &Load) -> f64 {
        let blocks = if load.spread == Spread::Even { EVEN_BLOCKS } else { UNEVEN_BLOCKS };
        (self.size() * if self.is_threads() { blocks as f64 } else { 1.0 }).min(MOST_WORKERS as f64)
    }

    /// For a loop whose iterations are independent. If `is_forced`, it has all the workers that it can use.
    pub fn doall(self, load: &Load, is_forced: bool) -> Estimate {
        let (work, most) = (load.trips * load.each, self.most(load));
        let best = if self.is_threads() {
            work / grain(load.is_repeated)
        } else {
            (work / self.creation(load)).sqrt().round()
        };
        let workers = if is_forced { most } else { best.floor().min(most) }.min(load.trips).max(1.0);
        let workers = if self.is_threads() { workers - workers % workers.min(self.size()) } else { workers };
        let size = (load.trips / workers).ceil();
        let time = self.round(load, (load.trips / size).ceil(), size * load.each);
        let most = if load.is_guessed || self.is_threads() { most } else { workers };
        Estimate { workers: workers as Word, most: most as Word, speedup: load.trips * load.written / time }
    }

    /// For one whose iterations start at least `delay` apart.
    pub fn doacross(self, load: &Load, delay: f64, is_forced: bool) -> Estimate {
        let best = (load.each / delay).ceil().min((load.trips * load.each / self.creation(load)).sqrt().round());
        let workers = if is_forced { best.max(2.0) } else { best }.min(self.size()).min(load.trips).max(1.0);
        let time =
            self.round(load, workers, (load.trips * delay + load.each).max((load.trips / workers).ceil() * load.each));
        Estimate { workers: workers as Word, most: workers as Word, speedup: load.trips * load.written / time }
    }

    /// For a wavefront over `load.trips` rows of `length`: the best number of bands, with the columns as workers.
    pub fn wavefront(self, load: &Load, length: f64, skew: Word) -> (Word, Estimate) {
        let across = length + skew as f64 * (load.trips - 1.0);
        let estimate = |bands: f64, columns: f64| {
            let (height, width) = ((load.trips / bands).ceil(), (across / columns).ceil());
            let (bands, columns) = ((load.trips / height).ceil(), (across / width).ceil());
            let tile = height * (CHILD_START + width.min(length) * load.each / length);
            // In a skewed nest, the tiles beside the parallelogram are empty.
            let busy = bands.min(columns).min(((length + skew as f64 * height) / width).ceil());
            let time = (bands + columns - 1.0)
                * (self.round(load, busy, tile) + self.creation(load) * (bands.min(columns) - busy));
            let workers = columns as Word;
            (bands as Word, Estimate { workers, most: workers, speedup: load.trips * load.written / time })
        };
        let powers =
            |most: f64| (1..).map(|n| f64::powi(2.0, n)).take_while(move |&it| it < most).chain([most.max(1.0)]);
        let most_columns = (self.size() * (across / length).round()).min(MOST_WORKERS as f64);
        let most_bands = if self.is_threads() {
            load.trips.min(BANDS as f64 * self.size()).min((load.trips * load.each / self.band()).floor())
        } else {
            load.trips
        };
        let tilings =
            powers(most_bands).flat_map(|bands| powers(most_columns).map(move |columns| estimate(bands, columns)));
        tilings.max_by(|a, b| a.1.speedup.total_cmp(&b.1.speedup)).expect("there is one tile at least")
    }

    /// The schedule of a loop that has no hint.
    pub fn schedule(self, load: &Load, workers: Word) -> Schedule {
        // A chunk must last while all the other workers have their turns at the lock.
        let chunk = (2.0 * LOCKED * workers as f64 / load.each).ceil();
        match load.spread {
            // Threads take their blocks as they become free.
            _ if self.is_threads() || (!load.is_guessed && load.trips <= workers as f64) => Schedule::Block,
            Spread::Even => Schedule::Block,
            Spread::Irregular if load.trips >= 2.0 * chunk * workers as f64 => Schedule::Chunk(chunk as Word),
            Spread::Triangular | Spread::Irregular => Schedule::Cyclic(1),
        }
    }

    /// What [`Team::doall`] gives, for the parent to work out: from the iterations, if they go to processes.
    pub fn processes_for(self, load: &Load, trips: Expr, most: Word) -> Expr {
        let ratio = real((10.0 * load.each / self.creation(load)).ceil().min(1e12) / 10.0);
        let root = unary(UnaryOp::Sqrt, apply(RealMul, unary(UnaryOp::ToReal, trips), ratio));
        unary(UnaryOp::Trunc, root).offset(1).combined(Min, number(most))
    }

    /// The same for threads, from the work. Each thread gets one block before any gets several.
    pub fn blocks_for(self, load: &Load, work: Expr, trips: Expr, most: Word) -> Expr {
        let count = |size: f64, most: Word| {
            work.clone().combined(Div, number(size as Word)).combined(Min, number(most)).combined(Max, number(1))
        };
        let (threads, grain) = (most.min(self.size() as Word), grain(load.is_repeated));
        let each = count(load.spread.block().max(grain) * threads as f64, most / threads);
        let long = trips.combined(Div, number(LONG_BLOCK * threads)).combined(Max, number(1));
        count(grain, threads).times(if load.reuses { each.combined(Min, long) } else { each })
    }

    /// The least work in a band of a wavefront on threads, which is a round for all of them.
    fn band(self) -> f64 {
        self.size() * 2.0 * GRAIN
    }

    /// The bands that so much work is good for.
    pub fn bands_for(self, work: Expr) -> Expr {
        work.combined(Div, number(self.band() as Word)).combined(Max, number(1))
    }
}

impl Spread {
    fn block(self) -> f64 {
        if self == Spread::Even { EVEN_BLOCK } else { GRAIN }
    }
}

fn grain(is_repeated: bool) -> f64 {
    if is_repeated { GRAIN } else { SINGLE_GRAIN }
}
