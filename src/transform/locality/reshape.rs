//! Chooses among the rewrites that come before tiling: fusion, shifting, copying, collapsing and full unrolling.

use super::collapsing::Collapse;
use super::copying::{self, Transposition};
use super::fusion::Trial;
use super::nest::{self, NormalNest};
use super::reuse::{self, Sweep};
use super::shifting::{self, Shifted};
use super::{tile_size, unrolling, wording};
use crate::depend::graph::Graph;
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::transform::explain::Wording;
use crate::transform::planner::{Planner, Setting};
use crate::transform::vector::fission::can_copy_head;
use crate::transform::{Transform, Vectors, only_if};

/// The host's vector loops are long enough from this many elements on.
const LONG_ROW: u64 = 64;
/// Short loops are written out if that gives vector code, or no more statements than this.
const FEW_STATEMENTS: usize = 12;

impl Planner<'_> {
    /// What takes the place of two neighbours, if they can share a loop.
    pub(in crate::transform) fn fuse(
        &mut self,
        first: Option<&Stmt>,
        second: Option<&Stmt>,
        enclosing: &[For],
        at: Span,
    ) -> Option<Vec<Stmt>> {
        let (first, second) = first.zip(second).filter(|_| self.target.allows(Transform::Fusion))?;
        only_if([first, second].iter().all(|it| it.as_for().is_some() && it.is_plain()))?;
        let is_wanted = |trial: &Trial| {
            trial.is_vector || self.target.wants(Transform::Fusion, || shared_array(first, second).is_some())
        };
        let mut refusal = None;
        if let Some(trial) = Trial::innermost(self.program, first, second).filter(is_wanted) {
            let graph = Graph::new(self.program, self.facts, enclosing, &trial.fused)?;
            let objection = trial.refusal(&graph, self.target);
            let why = Wording::new(&graph).fusion(objection.as_ref());
            if objection.is_none() {
                self.log.decide(Transform::Fusion, at, true, why);
                drop(graph);
                return Some(trial.apply(self.program, second));
            }
            refusal = Some(why);
        }
        let code = self.fuse_outermost([first, second], enclosing, at);
        if let (Some(why), None) = (refusal, &code) {
            self.log.decide(Transform::Fusion, at, false, why);
        }
        code
    }

    /// Joins only the outermost loops of two nests, with the second as far behind the first as it must be.
    fn fuse_outermost(&mut self, pair: [&Stmt; 2], enclosing: &[For], at: Span) -> Option<Vec<Stmt>> {
        // Inside a loop, time skewing does more.
        let pays = enclosing.is_empty() && self.streams_twice(pair);
        let may_shift = self.target.wants(Transform::Shifting, || pays);
        only_if(may_shift || self.target.wants(Transform::Fusion, || pays))?;
        let original = pair.map(Stmt::clone);
        let indices = original.iter().flat_map(nest::indices).collect();
        let (nest, normal) = NormalNest::new(self, &original, &indices)?;
        let mut refusal = None;
        for shift in 0..=if may_shift { shifting::LONGEST } else { 0 } {
            let Some(shifted) = Shifted::new(self.program, &normal, shift) else { continue };
            let graph = nest.analyse(self.program, self.facts, enclosing, &shifted.trial.fused)?;
            let wording = Wording::new(&graph);
            if let Some(objection) = shifted.trial.refusal(&graph, self.target) {
                refusal = Some(wording.fusion(Some(&objection)));
                continue;
            }
            self.log.decide(Transform::Fusion, at, true, wording.outer_fusion(shared_array(pair[0], pair[1])));
            if shift > 0 {
                self.log.decide(Transform::Shifting, at, true, wording::shifted(shift));
            }
            drop(graph);
            return Some(nest.finish(shifted.apply(), &original));
        }
        if let Some(why) = refusal.filter(|_| may_shift) {
            self.log.decide(Transform::Shifting, at, false, [wording::no_shift(), why].concat());
        }
        None
    }

    /// Whether two nests each go once through an array, of which the cache keeps nothing from the one to the other.
    fn streams_twice(&self, pair: [&Stmt; 2]) -> bool {
        let streams = |statement: &&Stmt| {
            let sweeps = Sweep::all(self.program, statement);
            let Some((hot, cache)) = Sweep::hottest(&sweeps).zip(self.target.memory.caches.levels().take(2).last())
            else {
                return false;
            };
            hot.reused().chain(hot.column_walks()).next().is_none()
                && tile_size::is_crowded(cache, hot.footprint(&sweeps, &hot.trips, cache.line))
        };
        shared_array(pair[0], pair[1]).is_some() && pair.iter().all(streams)
    }

    /// The code for a nest, if it is better planned, for threads too, with its calls written out or an array copied.
    pub(in crate::transform) fn prepare(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        self.inline_sweeps(statement, setting).or_else(|| self.copy_columns(statement, setting))
    }

    fn copy_columns(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, target) = (Transform::Copying, self.target);
        let is_asked_for = target.choices.enables(transform);
        // There is one copy, so only one process may be here.
        let is_alone = !self.facts.creates[RoutineId::MAIN]
            && !self.survey.is_inside
            && !self.survey.is_busy(self.routine, statement.span);
        let is_deep = statement.as_for()?.body.iter().any(|it| it.bodies().into_iter().flatten().any(Stmt::is_loop));
        only_if(
            is_deep && is_alone && statement.is_plain() && target.wants(transform, || target.vectors != Vectors::None),
        )?;
        let reads = if is_asked_for { 2 } else { copying::FEWEST_READS };
        let copy = Transposition::new(self.program, statement, reads)?;
        let words = |variable: &VariableId| self.program.types.words(self.program.variables[*variable].ty);
        let globals: u64 =
            self.program.routines[RoutineId::MAIN].locals.iter().chain([&copy.place.root]).map(words).sum();
        let original = std::slice::from_ref(statement);
        only_if(globals <= limits::VARIABLE_WORDS / 4)?;
        let (mut nest, _) = NormalNest::new(self, original, &Default::default())?;
        {
            let graph = nest.analyse(self.program, self.facts, setting.enclosing, statement)?;
            only_if(is_asked_for || copy.frees_a_loop(&graph))?;
            if !copy.is_legal(&graph) {
                self.log.decide(transform, statement.span, false, wording::copied(self.program, &copy, false));
                return None;
            }
        }
        let [copying, reading] = copy.apply(self.program, &mut nest, statement, reads)?;
        self.log.decide(transform, statement.span, true, wording::copied(self.program, &copy, true));
        let code = [vec![copying], self.any_loop(reading, Setting { before: &[], ..setting })].concat();
        Some(nest.without_closing().finish(code, original))
    }

    /// The code for a nest, if it is better planned as a single loop.
    pub(in crate::transform) fn flatten(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        statement.as_for().filter(|it| it.holds_loop())?;
        let flat = self.collapse(statement, setting).or_else(|| self.unroll_in_full(statement, setting));
        flat.or_else(|| self.unroll_deeper(statement, setting))
    }

    fn collapse(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span) = (Transform::Collapsing, statement.span);
        let collapse = Collapse::new(self.program, statement).filter(|_| self.target.allows(transform))?;
        let is_asked_for = self.target.choices.enables(transform);
        let is_short = match self.target.vectors {
            Vectors::None => false,
            Vectors::Model(unit) => collapse.row < unit.length,
            Vectors::Host { .. } => collapse.row < LONG_ROW,
        };
        let original = std::slice::from_ref(statement);
        only_if(is_short || is_asked_for)?;
        let (mut nest, _) = NormalNest::new(self, original, &nest::indices(statement))?;
        {
            let graph = nest.analyse(self.program, self.facts, setting.enclosing, statement)?;
            if let Some(carried) = graph.dependences.iter().find(|it| it.is_carried()) {
                if is_asked_for {
                    self.log.decide(transform, span, false, Wording::new(&graph).no_collapse(carried));
                }
                return None;
            }
        }
        let single = collapse.apply(self.program, &mut nest)?;
        only_if(is_asked_for || self.is_vector(&single, setting.enclosing))?;
        self.log.decide(transform, span, true, wording::collapsed(self.program, &collapse, &single));
        let code = self.any_loop(single, Setting { enclosing: setting.enclosing, ..Setting::default() });
        Some(nest.finish(code, original))
    }

    fn unroll_in_full(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let flat = self.written_out(statement, setting, |this, flat| this.is_vector(flat, setting.enclosing))?;
        Some(self.any_loop(flat, setting))
    }

    /// Writes out the short loops two levels down. The loop around them is then innermost, and this one can go inside it.
    fn unroll_deeper(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (head, mut has_changed) = (statement.as_for()?, false);
        // Where it has nothing to keep for each iteration, interchange finds the way by itself.
        only_if(head.body.len() > 1 && head.body.iter().any(|it| it.as_assignment().is_some()))?;
        let mut write_out = |inner: &Stmt| {
            let is_nest = inner.as_for().is_some_and(|it| it.holds_loop() && !it.hints.scalar);
            let flat = is_nest.then(|| self.written_out(inner, setting, |_, _| false));
            flat.flatten().inspect(|_| has_changed = true).unwrap_or_else(|| inner.clone())
        };
        let body = head.body.iter().map(&mut write_out).collect();
        has_changed.then(|| self.any_loop(head.with_body(body).at(statement.span), setting))
    }

    /// A loop with the short loops in it written out, if that gives few statements, or `is_gain` otherwise.
    fn written_out(
        &mut self,
        statement: &Stmt,
        setting: Setting,
        is_gain: impl Fn(&Self, &Stmt) -> bool,
    ) -> Option<Stmt> {
        let (head, transform) = (statement.as_for()?, Transform::Unrolling);
        only_if(self.target.wants(transform, || !unrolling::is_short(head)) && statement.is_plain())?;
        let body = unrolling::in_full(self.program, &head.body, &|index| !self.facts.scratch.contains(index))?;
        let (is_small, flat) = (body.len() <= FEW_STATEMENTS, head.with_body(body).at(statement.span));
        let graph = Graph::new(self.program, self.facts, setting.enclosing, statement)?;
        only_if(graph.region.loops.keys().skip(1).all(|id| can_copy_head(&graph, id)))?;
        only_if(self.target.wants(transform, || is_small || is_gain(self, &flat)))?;
        self.log.decide(transform, statement.span, true, Wording::new(&graph).written_out());
        Some(flat)
    }
}

/// An array that both loops name.
fn shared_array(first: &Stmt, second: &Stmt) -> Option<VariableId> {
    let places = reuse::places(std::slice::from_ref(first));
    places.into_iter().filter(|it| !it.0.steps.is_empty()).map(|it| it.0.root).find(|&array| second.mentions(array))
}
