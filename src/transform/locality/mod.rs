//! The rewrites that keep data in registers and caches.
//!
//! Most come last, on loops that are already planned: from the outside in, the first loop that gains by it is
//! tiled, and the loops in a tile are jammed. Collapsing and full unrolling change what can be vector code, and so
//! come first. Padding waits for the whole program.

mod bookkeeping;
mod bounds;
mod calls;
mod collapsing;
mod conflict;
mod copying;
mod fusion;
mod jam;
pub mod memory;
mod nest;
pub mod padding;
mod registers;
mod replacement;
mod reshape;
mod reuse;
mod shifting;
mod threads;
mod tile_size;
mod tiling;
mod time_skewing;
mod unrolling;
mod wording;

use super::explain::Wording;
use super::planner::Planner;
use super::{Level, Target, Team, Transform, only_if};
use crate::depend::graph::Graph;
use crate::depend::region::MOST_LOOPS_DEEP;
use crate::ir::*;
use nest::NormalNest;
use reuse::Sweep;
use std::collections::BTreeSet;
use tile_size::Sizes;
use tiling::{Axis, Tiled};
use time_skewing::Skew;

impl Target {
    /// Whether to try a rewrite, given whether it would pay on a machine with caches.
    fn wants(&self, transform: Transform, pays: impl FnOnce() -> bool) -> bool {
        let has_caches = self.memory.caches.first().is_some() || self.vectors.is_host();
        self.allows(transform) && (self.choices.enables(transform) || (has_caches && pays()))
    }

    pub(super) fn jams_tables(&self) -> bool {
        self.vectors.is_host() && self.allows(Transform::UnrollAndJam)
    }
}

impl Planner<'_> {
    /// Improves the code that an outermost loop has become.
    pub(super) fn localise(&mut self, code: &mut Vec<Stmt>) {
        if self.target.level == Level::Full {
            self.localise_each(code, &nest::read_after_loops(code));
        }
    }

    fn localise_each(&mut self, code: &mut Vec<Stmt>, read_later: &BTreeSet<VariableId>) {
        for mut statement in std::mem::take(code) {
            if statement.as_for().is_some_and(|it| it.hints.scalar) {
                code.push(statement);
            } else if let Some(better) =
                self.improve(&statement, read_later).or_else(|| self.hold_elements(&statement, &[], None))
            {
                code.extend(better);
            } else {
                self.localise_inside(&mut statement, read_later);
                code.push(statement);
            }
        }
    }

    fn localise_inside(&mut self, statement: &mut Stmt, read_later: &BTreeSet<VariableId>) {
        let before = (statement.as_for().is_some() && self.threads(statement) > 1).then(|| statement.clone());
        let was_inside = self.survey.is_inside;
        self.survey.is_inside |= statement.is_creation();
        statement.bodies_mut().into_iter().for_each(|inner| self.localise_each(inner, read_later));
        self.survey.is_inside = was_inside;
        // A loop around rewritten ones is as hard to test as they are.
        if let Some(before) = before.filter(|_| threads::is_marked(statement))
            && let StmtKind::For(head) = &mut statement.kind
        {
            let graph = Graph::new(self.program, self.facts, &[], &before);
            head.hints.elements_apart = Some(graph.is_some_and(|graph| threads::findings(&graph)[0]));
        }
    }

    /// What a loop becomes, if it is itself tiled, jammed or unrolled.
    fn improve(&mut self, statement: &Stmt, read_later: &BTreeSet<VariableId>) -> Option<Vec<Stmt>> {
        statement.as_for()?;
        let sweeps = Sweep::all(self.program, statement);
        let is_promising = sweeps.iter().all(|it| it.loops.len() <= MOST_LOOPS_DEEP)
            && (self.tile_sizes(&sweeps).is_some() || self.wants_unrolling(statement));
        let original = std::slice::from_ref(statement);
        only_if(is_promising)?;
        let (mut nest, mut normal) = NormalNest::new(self, original, read_later)?;
        let mut root = normal.pop()?;
        if self.threads(statement) > 1 {
            let findings = threads::findings(&nest.analyse(self.program, self.facts, &[], &root)?);
            threads::mark(&mut root, &mut findings.into_iter());
        }
        let (saving, timeless) = bookkeeping::without_memory(self.program, &mut nest, &root).unzip();
        let code = match self.tile(&mut nest, timeless.as_ref().unwrap_or(&root), saving.is_some()) {
            Some(Tiled { heads, tile }) => {
                let mut code = vec![tile];
                self.fill_registers(&mut nest, &mut code, &heads, None);
                let tiles = heads.iter().rev().fold(code, |inner, head| vec![head.with_body(inner).at(root.span)]);
                [saving.unwrap_or_default(), tiles].concat()
            }
            None => self.unroll(&mut nest, &root, &[])?,
        };
        Some(nest.finish(code, original))
    }

    /// The threads that could share a loop.
    fn threads(&self, statement: &Stmt) -> u64 {
        match self.target.team {
            Team::Threads { count } if !self.survey.is_inside && !self.survey.is_busy(self.routine, statement.span) => {
                count
            }
            _ => 1,
        }
    }

    fn tile_sizes<'s>(&self, sweeps: &[Sweep<'s>]) -> Option<Sizes<'s>> {
        let hot = Sweep::hottest(sweeps).filter(|it| it.loops.len() > 1)?;
        let kinds = [Transform::Tiling, Transform::TimeSkewing].into_iter().filter(|&it| self.target.allows(it));
        let is_asked_for = kinds.map(|it| self.target.choices.enables(it)).reduce(|a, b| a | b)?;
        Sizes::needed(&self.target.memory, hot, sweeps).or_else(|| is_asked_for.then(|| Sizes::on_request(hot)))
    }

    fn tile(&mut self, nest: &mut NormalNest, root: &Stmt, alternates: bool) -> Option<Tiled> {
        let sweeps = Sweep::all(self.program, root);
        let (hot, sizes, target) = (Sweep::hottest(&sweeps)?, self.tile_sizes(&sweeps)?, self.target);
        let graph = nest.analyse(self.program, self.facts, &[], root)?;
        let (wording, wants) = (Wording::new(&graph), |transform| target.wants(transform, || sizes.motive.is_some()));
        let books = bookkeeping::repeatable(&graph.region);
        only_if(!alternates || !books.is_empty())?;
        let (mut axes, mut refusal) = (Vec::new(), None);
        for (depth, side) in sizes.sides.iter().enumerate().filter_map(|(depth, side)| Some((depth, (*side)?))) {
            let axis = Axis::new(&graph.region, nest, hot, depth, side, &books);
            let Some(mut axis) = axis else {
                refusal = refusal.or(Some(wording.no_axis(hot.loops[depth].index)));
                continue;
            };
            let (lags, may_lean) = (axis.lags(&graph, nest, &books), wants(Transform::TimeSkewing));
            match Skew::least(axis.sections.len(), &lags, may_lean) {
                Ok(skew) => {
                    axis.is_free = lags.iter().all(|it| it.is_level);
                    axis.skew = skew;
                    axes.push(axis);
                }
                Err(lag) => refusal = refusal.or(Some(wording.no_tiles(&axis, lag.dependence))),
            }
        }
        // Tiles that cannot be cut to size would gain nothing.
        let [asks_tiles, asks_skew] = [Transform::Tiling, Transform::TimeSkewing].map(|it| target.choices.enables(it));
        if let Some(why) = refusal.filter(|_| axes.is_empty() || !(asks_tiles || asks_skew)) {
            let leans = !asks_tiles && (asks_skew || hot.is_repeated());
            self.log.decide(if leans { Transform::TimeSkewing } else { Transform::Tiling }, root.span, false, why);
            return None;
        }
        let threads = self.threads(root);
        let height = time_skewing::height(&axes, root.as_for()?.known_trips(), threads);
        let transform = if height.is_some() { Transform::TimeSkewing } else { Transform::Tiling };
        only_if(wants(transform))?;
        self.log.decide(transform, root.span, true, wording.tiles(&axes, height, sizes.motive.as_ref()));
        drop(graph);
        let mut tiled = tiling::apply(self.program, nest, root, &axes, height);
        if threads > 1 {
            let index = root.as_for()?.index;
            threads::share(&mut tiled, &axes, height, || {
                nest.declare(self.program, index, "wave", TypeId::INTEGER, root.span)
            });
        }
        Some(tiled)
    }
}
