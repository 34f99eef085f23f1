//! Chooses among the ways in which a loop could run in parallel, by what each is expected to gain.

use super::alignment;
use super::balance::Slope;
use super::doacross::Doacross;
use super::finding::{self, Finding, Order};
use super::privatisation::{Last, Private};
use super::reduction::{Care, Total};
use super::survey::Survey;
use super::team::{Estimate, Load, Spread};
use super::wording::Notes;
use super::work::Estimator;
use super::{threading, wavefront};
use crate::depend::graph::Graph;
use crate::depend::pair::Direction;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::record::Parallelism;
use crate::transform::{Target, Transform};

/// The speed-up that repays a longer program, and the factor by which a more intricate way must beat a plainer one.
pub const WORTHWHILE: f64 = 1.25;

pub enum Shape {
    Doall,
    /// The inner loop of the two is dealt out, and each worker runs all of the outer.
    Columns,
    Coalesced,
    Aligned(Box<alignment::Alignment>),
    Wavefront {
        skew: Word,
    },
    Doacross(Doacross),
}

impl Shape {
    pub fn transform(&self) -> Transform {
        match self {
            Shape::Doall | Shape::Columns => Transform::Doall,
            Shape::Coalesced => Transform::Coalescing,
            Shape::Aligned(_) => Transform::Alignment,
            Shape::Wavefront { .. } => Transform::Wavefront,
            Shape::Doacross(_) => Transform::Doacross,
        }
    }

    pub fn has_two_loops(&self) -> bool {
        matches!(self, Shape::Columns | Shape::Coalesced | Shape::Wavefront { .. })
    }
}

/// A legal way to run a loop in parallel.
pub struct Way {
    pub shape: Shape,
    pub privates: Vec<Private>,
    pub totals: Vec<Total>,
}

pub struct Plan {
    pub way: Way,
    pub load: Load,
    pub estimate: Estimate,
    /// Those of a wavefront.
    pub bands: Word,
    pub schedule: Schedule,
    /// For threads, how the work of a triangular loop grows or shrinks.
    pub slope: Option<Slope>,
    /// Whether `--enable` asks for it.
    pub is_forced: bool,
    /// Whether the root loop leaves its bounds alone, and whether some proof of independence may rest on them.
    pub is_steady: bool,
    pub needs_bounds: bool,
}

pub struct Chooser<'g> {
    pub graph: &'g Graph<'g>,
    pub survey: &'g Survey,
    pub target: &'g Target,
    /// The steady loops around it.
    pub enclosing: &'g [For],
    pub notes: Notes<'g>,
}

impl<'g> Chooser<'g> {
    fn finding(&self, order: Order) -> Option<Finding<'g>> {
        Finding::new(self.graph, self.survey, self.target, order)
    }

    fn estimator(&self) -> Estimator<'g> {
        Estimator::new(self.graph.region.program, self.survey, self.target)
    }

    /// The legal ways, the plainest first.
    fn ways(&mut self) -> Vec<Way> {
        if let Some(obstacle) = finding::obstacle(&self.graph.region, self.survey) {
            self.notes.obstacle(obstacle);
            return Vec::new();
        }
        let way = |shape, it: &Finding| Way { shape, privates: it.privates.clone(), totals: it.totals.clone() };
        let Some(chunks) = self.finding(Order::Chunks) else { return Vec::new() };
        // What the locality rewrites have found speaks only of the loop itself.
        if chunks.head.hints.elements_apart.is_some() {
            self.notes.no_doall(&chunks);
            return Vec::from_iter(chunks.carried.is_empty().then(|| way(Shape::Doall, &chunks)));
        }
        let tiles = self.finding(Order::Tiles);
        let mut ways = Vec::new();
        match tiles.as_ref().map(|tiles| (tiles, tiles.carried.first())) {
            Some((tiles, None)) => ways.push(way(Shape::Coalesced, tiles)),
            Some((_, Some(dependence))) => self.notes.no_coalescing(dependence),
            None => self.notes.no_rectangle(Transform::Coalescing),
        }
        if chunks.carried.is_empty() {
            ways.insert(0, way(Shape::Doall, &chunks));
            return ways;
        }
        self.notes.no_doall(&chunks);
        // These change the order of whole iterations, which shows if one fails and another never ends.
        match tiles.filter(|tiles| !tiles.has_open_loop()) {
            Some(tiles) if tiles.carried.iter().all(|it| it.directions.get(1) == Some(&Direction::EQUAL)) => {
                ways.push(way(Shape::Columns, &tiles));
            }
            Some(tiles) => match wavefront::skew(&tiles) {
                Ok(_) if tiles.totals.iter().any(|it| it.care == Care::Watched) => {}
                Ok(skew) => ways.push(way(Shape::Wavefront { skew }, &tiles)),
                Err(dependence) => self.notes.no_wavefront(dependence),
            },
            None => self.notes.no_rectangle(Transform::Wavefront),
        }
        // The rest add to the statements, and take the dependences within an iteration, too.
        if self.survey.is_planned {
            return ways;
        }
        match alignment::find(&chunks) {
            Ok(alignment) => ways.extend(self.aligned(alignment)),
            Err(refusal) => self.notes.no_alignment(&refusal),
        }
        if let Some(signalled) = self.finding(Order::Signalled) {
            let (doacross, times) = (Doacross::new(&signalled), self.times());
            if doacross.delay(&times, 0.0) < times.iter().sum() {
                ways.push(way(Shape::Doacross(doacross), &signalled));
            } else {
                self.notes.no_overlap(&signalled);
            }
        }
        ways
    }

    /// The aligned loop is analysed afresh, since its temporaries now lie under conditions.
    fn aligned(&self, alignment: alignment::Alignment) -> Option<Way> {
        let region = &self.graph.region;
        let graph = Graph::new(region.program, region.facts, self.enclosing, &alignment.aligned)?;
        let finding =
            Finding::new(&graph, self.survey, self.target, Order::Chunks).filter(|it| it.carried.is_empty())?;
        let Finding { privates, totals, .. } = finding;
        Some(Way { shape: Shape::Aligned(Box::new(alignment)), privates, totals })
    }

    /// The time of each statement directly in the loop.
    fn times(&self) -> Vec<f64> {
        let body = self.graph.region.root().bodies()[0];
        body.iter().map(|it| self.estimator().guess(std::slice::from_ref(it)).max(1.0)).collect()
    }

    /// How the loop could run, whether or not that would pay.
    pub fn parallelism(&mut self) -> Parallelism {
        let kind = |way: Way| match way.shape {
            Shape::Aligned(_) | Shape::Wavefront { .. } | Shape::Doacross(_) => Parallelism::Doacross,
            _ => Parallelism::Doall,
        };
        self.ways().into_iter().map(kind).max().unwrap_or_default()
    }

    /// The best way, if one pays or is asked for.
    pub fn choose(&mut self, is_repeated: bool) -> Option<Plan> {
        let has_parallel_inside = self.graph.parallel_loops().any(|id| id != LoopId::ROOT);
        let mut best: Option<Plan> = None;
        for way in self.ways() {
            let (transform, is_threads) = (way.shape.transform(), self.target.team.is_threads());
            let is_doall = !matches!(transform, Transform::Wavefront | Transform::Doacross);
            if !self.target.allows(transform) || (is_doall && !self.target.allows(Transform::Doall)) {
                continue;
            }
            let plan = self.plan(way, is_repeated);
            // An inner loop that is parallel as it stands gains more from processes, and more plainly.
            let is_second_best = match transform {
                Transform::Doacross => has_parallel_inside || is_threads,
                Transform::Wavefront => has_parallel_inside && !is_threads,
                _ => false,
            };
            let pays = plan.estimate.speedup >= WORTHWHILE;
            if !plan.is_forced && (is_second_best || !pays) {
                if !is_second_best && transform != Transform::Coalescing {
                    self.notes.no_gain(&plan);
                }
                continue;
            }
            let rank = |plan: &Plan| (plan.is_forced, plan.is_forced && plan.way.shape.transform() != Transform::Doall);
            let is_better =
                |best: &Plan| (rank(&plan), plan.estimate.speedup) > (rank(best), WORTHWHILE * best.estimate.speedup);
            if best.as_ref().is_none_or(is_better) {
                best = Some(plan);
            }
        }
        best.inspect(|plan| self.notes.applied(plan))
    }

    fn plan(&self, way: Way, is_repeated: bool) -> Plan {
        let (region, team, choices) = (&self.graph.region, self.target.team, self.target.choices);
        let is_forced = choices.enables(way.shape.transform())
            || (matches!(way.shape, Shape::Doall)
                && [(Transform::Privatisation, way.privates.len()), (Transform::ParallelReduction, way.totals.len())]
                    .iter()
                    .any(|&(transform, uses)| uses > 0 && choices.enables(transform)));
        let head = region.root().as_for().expect("the root is a FOR");
        let inner = finding::inner_loop(self.graph).unwrap_or(head);
        let mut load = self.load(&way, is_repeated, inner);
        let (estimate, bands) = match &way.shape {
            Shape::Wavefront { skew } => {
                let (bands, estimate) = team.wavefront(&load, self.trips(inner), *skew);
                (estimate, bands)
            }
            Shape::Doacross(doacross) => {
                load.each += team.latency() * doacross.signals.len() as f64;
                (team.doacross(&load, doacross.delay(&self.times(), team.latency()), is_forced), 0)
            }
            _ => (team.doall(&load, is_forced), 0),
        };
        let hinted = if matches!(way.shape, Shape::Columns) { inner } else { head }.hints.schedule.or(choices.schedule);
        let schedule = match (&way.shape, hinted) {
            (Shape::Doacross(_), _) => Schedule::Cyclic(1),
            _ if way.totals.iter().any(|it| it.care == Care::InOrder) => Schedule::Block,
            // The threads' own way of taking blocks stands in for the other schedules.
            (_, Some(hinted)) if !team.is_threads() => hinted,
            _ => team.schedule(&load, estimate.workers),
        };
        let (is_steady, needs_bounds) = (region.loops[LoopId::ROOT].is_steady, !self.graph.independences.is_empty());
        let is_triangle = team.is_threads() && matches!(way.shape, Shape::Doall) && load.spread == Spread::Triangular;
        // An empty block ends just before its start, so there must be a value there.
        let has_room = head.step < 0 || head.from.constant.is_some_and(|it| it > Word::MIN);
        let slope = (is_triangle && has_room).then(|| Slope::new(self.estimator().ends(head))).flatten();
        Plan { way, load, estimate, bands, schedule, slope, is_forced, is_steady, needs_bounds }
    }

    /// Threads count the work when the loop runs, so for them it is enough that it may be large.
    fn trips(&self, head: &For) -> f64 {
        let estimator = self.estimator();
        if self.target.team.is_threads() { estimator.for_threads(true) } else { estimator }.guess_trips(head)
    }

    fn load(&self, way: &Way, is_repeated: bool, inner: &For) -> Load {
        let region = &self.graph.region;
        let (root, head) = (std::slice::from_ref(region.root()), region.root().as_for().expect("the root is a FOR"));
        let mut estimator =
            if self.target.team.is_threads() { self.estimator().for_threads(is_repeated) } else { self.estimator() };
        let written = estimator.guess(root);
        estimator.watched = way.totals.iter().filter(|it| it.care == Care::Watched).map(|it| it.variable).collect();
        let (work, dealt) = match &way.shape {
            Shape::Aligned(alignment) => {
                (estimator.guess(root) + self.trips(head) * alignment.aligned.bodies()[0].len() as f64, vec![head])
            }
            Shape::Columns => (estimator.guess(root), vec![inner]),
            Shape::Coalesced => (estimator.guess(root), vec![head, inner]),
            _ => (estimator.guess(root), vec![head]),
        };
        let trips: f64 = dealt.iter().map(|it| self.trips(it)).product();
        let is_irregular = region.statements.values().any(|it| it.barrier.is_some())
            || region
                .loops
                .values()
                .skip(1)
                .filter_map(|it| it.head)
                .any(|it| !it.from.is_polynomial() || !it.to.is_polynomial())
            || visit::calls(|v| visit::Visitor::statements(v, &head.body))
                .iter()
                .any(|it| !matches!(it.callee, Callee::Builtin(_)));
        let is_triangular = region
            .loops
            .values()
            .filter_map(|it| it.head)
            .any(|it| dealt.iter().any(|outer| it.bounds_mention(outer.index)) && it.trips().constant.is_none());
        let has_hint = head.hints.schedule.or(self.target.choices.schedule).is_some_and(|it| it != Schedule::Block);
        let spread = if is_irregular || (has_hint && self.target.team.is_threads()) {
            Spread::Irregular
        } else if is_triangular {
            Spread::Triangular
        } else {
            Spread::Even
        };
        Load {
            trips,
            is_guessed: dealt.iter().any(|it| it.trips().constant.is_none()),
            written: written / trips,
            each: (work / trips).max(0.01),
            spread,
            results: way.totals.len() + way.privates.iter().filter(|it| it.last == Last::Latest).count(),
            is_vector: dealt.last().is_some_and(|it| estimator.is_vector(it)),
            reuses: spread != Spread::Irregular
                && !self.survey.is_planned
                && threading::accumulates(region.root(), &[]),
            is_repeated,
        }
    }
}
