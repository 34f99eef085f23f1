//! Chooses among the rewrites that make better use of registers: jamming, unrolling and scalar replacement.

use super::jam::{self, Finding, Jam, Motive};
use super::nest::NormalNest;
use super::reuse::Sweep;
use super::unrolling::{self, Groups};
use super::{bounds, replacement, threads, wording};
use crate::depend::graph::Graph;
use crate::ir::*;
use crate::transform::explain::Wording;
use crate::transform::planner::{Planner, Setting};
use crate::transform::{Transform, only_if};

impl Planner<'_> {
    /// Whether a loop is worth unrolling, and jamming if it holds others.
    pub(super) fn wants_unrolling(&self, statement: &Stmt) -> bool {
        match statement.as_for() {
            Some(head) if head.holds_loop() => self.jam_advice(head).is_some(),
            Some(head) => !head.body.is_empty() && self.target.wants(Transform::Unrolling, || false),
            None => false,
        }
    }

    /// How many copies a loop should be jammed in, why, and into which of the statements in it.
    fn jam_advice<'s>(&self, outer: &'s For) -> Option<(Word, Option<Motive<'s>>, Vec<&'s Stmt>)> {
        let mut wishes = Vec::new();
        for statement in outer.body.iter().filter(|it| it.has_loop()) {
            let sweeps = Sweep::within(self.program, vec![outer], statement);
            let Some(hot) = Sweep::hottest(&sweeps) else { continue };
            let advice = jam::advice(hot);
            if self.target.wants(Transform::UnrollAndJam, || advice.is_some()) {
                wishes.push((hot.loops.len(), advice, statement));
            }
        }
        // The deepest loops take the time. One that only clears a row is better left to take its turns.
        let deepest = wishes.iter().map(|it| it.0).max()?;
        wishes.retain(|it| it.0 == deepest);
        let advice = wishes.iter().filter_map(|it| it.1).min_by_key(|it| it.0);
        let copies = advice
            .map_or(jam::COPIES_ON_REQUEST, |it| it.0)
            .min(outer.known_trips().map_or(Word::MAX, |it| it as Word));
        (copies > 1).then(|| (copies, advice.map(|it| it.1), wishes.into_iter().map(|it| it.2).collect()))
    }

    /// Goes through code in normal form. `enclosing` has the loops around it, of which some may be `jammed`.
    pub(super) fn fill_registers(
        &mut self,
        nest: &mut NormalNest,
        code: &mut Vec<Stmt>,
        enclosing: &[For],
        jammed: Option<Finding>,
    ) {
        for mut statement in std::mem::take(code) {
            match self.unroll(nest, &statement, enclosing).or_else(|| self.hold_elements(&statement, enclosing, jammed))
            {
                Some(better) => code.extend(better),
                None => {
                    let enclosing = [enclosing, statement.as_for().map(For::head).as_slice()].concat();
                    statement
                        .bodies_mut()
                        .into_iter()
                        .for_each(|inner| self.fill_registers(nest, inner, &enclosing, jammed));
                    code.push(statement);
                }
            }
        }
    }

    pub(super) fn unroll(&mut self, nest: &mut NormalNest, statement: &Stmt, enclosing: &[For]) -> Option<Vec<Stmt>> {
        let head = statement.as_for().filter(|_| self.wants_unrolling(statement))?;
        if head.holds_loop() {
            self.jam(nest, statement, enclosing)
        } else {
            self.unroll_in_part(nest, statement, enclosing)
        }
    }

    fn unroll_in_part(&mut self, nest: &mut NormalNest, statement: &Stmt, enclosing: &[For]) -> Option<Vec<Stmt>> {
        let (head, span, transform) = (statement.as_for()?, statement.span, Transform::Unrolling);
        nest.analyse(self.program, self.facts, enclosing, statement)?;
        only_if(head.known_trips().is_none_or(|trips| trips >= unrolling::COPIES as u64))?;
        let number = nest.declare(self.program, head.index, "group", TypeId::INTEGER, span);
        let (mut groups, rest) = unrolling::in_part(head, &number);
        groups.vector = head.vector && self.is_vector(&groups.clone().at(span), enclosing);
        if groups.vector != head.vector {
            self.log.decide(transform, span, false, vec!["the unrolled loop would not be vector code".into()]);
            return None;
        }
        self.log.decide(transform, span, true, wording::unrolled(self.program, head, rest.is_some()));
        Some([groups].into_iter().chain(rest).map(|it| it.at(span)).collect())
    }

    fn jam(&mut self, nest: &mut NormalNest, statement: &Stmt, enclosing: &[For]) -> Option<Vec<Stmt>> {
        let (outer, span, transform) = (statement.as_for()?, statement.span, Transform::UnrollAndJam);
        let (copies, motive, shared) = self.jam_advice(outer)?;
        let [number, first] =
            ["group", "first"].map(|it| nest.declare(self.program, outer.index, it, TypeId::INTEGER, span));
        let jam = Jam::new(outer, span, &first, copies, |it| shared.iter().any(|own| std::ptr::eq(*own, it)))?;
        // To the dependence tests, `first` is the index of a loop over the iterations that a group can start at.
        let starts =
            For { index: first.root, to: bounds::offset(&outer.to, (1 - copies) * outer.step), ..outer.head() };
        let (enclosing, trial) = ([enclosing, &[starts]].concat(), jam.trial());
        let (findings, private, why) = {
            let graph = nest.analyse(self.program, self.facts, &enclosing, &trial)?;
            let private = jam.private(&graph.region, nest);
            if let Some(reversed) = jam.reversed(&graph, &private) {
                let as_written = Graph::new(self.program, self.facts, &[], statement).filter(|_| self.log.explains);
                let why = as_written.map_or_else(Vec::new, |it| Wording::new(&it).no_jam(&graph, reversed));
                self.log.decide(transform, span, false, why);
                return None;
            }
            (jam.findings(&graph, &private), private, Wording::new(&graph).jam(copies, motive))
        };
        let mut phases = jam.apply(self.program, nest, &private);
        let mut shared = phases.iter().zip(&findings).skip(1).step_by(2);
        if !shared.all(|(code, finding)| finding.is_clean || self.keeps_its_vectors(code, &enclosing)) {
            self.log.decide(transform, span, false, vec!["the jammed loop would not be vector code".into()]);
            return None;
        }
        self.log.decide(transform, span, true, why);
        for (number, (phase, finding)) in phases.iter_mut().zip(findings).enumerate() {
            // Only the shared loops have enough work for threads, or for registers.
            let is_shared = number % 2 == 1;
            let mut marks = std::iter::once(is_shared && finding.is_apart);
            phase.iter_mut().for_each(|statement| threads::mark(statement, &mut marks));
            if is_shared {
                self.fill_registers(nest, phase, &enclosing, Some(finding));
            }
        }
        let Groups { last, first: start, rest } = Groups::new(outer, copies, &number);
        let body = [vec![Stmt::assignment(first, start, span)], phases.concat()].concat();
        let hints = Hints { elements_apart: outer.hints.elements_apart, ..Hints::default() };
        Some([For { hints, ..For::over(&number, last, body) }].into_iter().chain(rest).map(|it| it.at(span)).collect())
    }

    pub(super) fn is_vector(&self, statement: &Stmt, enclosing: &[For]) -> bool {
        self.vector_work(statement, Setting { enclosing, ..Setting::default() }).is_some()
    }

    /// Whether the loops that are marked as vector code still can be.
    fn keeps_its_vectors(&self, code: &[Stmt], enclosing: &[For]) -> bool {
        code.iter().all(|statement| match statement.as_for() {
            Some(head) if head.vector => self.is_vector(statement, enclosing),
            head => {
                let enclosing = [enclosing, head.map(For::head).as_slice()].concat();
                statement.bodies().into_iter().all(|body| self.keeps_its_vectors(body, &enclosing))
            }
        })
    }

    pub(super) fn hold_elements(
        &mut self,
        statement: &Stmt,
        enclosing: &[For],
        jammed: Option<Finding>,
    ) -> Option<Vec<Stmt>> {
        let (transform, span) = (Transform::ScalarReplacement, statement.span);
        let is_asked_for = self.target.choices.enables(transform);
        let mut elements =
            replacement::candidates(statement.as_for().filter(|_| self.target.wants(transform, || true))?);
        // Few statements share an element that moves, unless they are jammed copies.
        elements.retain(|it| it.is_fixed || jammed.is_some() || is_asked_for);
        elements.retain(|it| it.is_loaded || !self.facts.may_be_write_only(self.program, it.place.root));
        let first = elements.first()?.place.clone();
        if !jammed.is_some_and(|it| it.is_clean) {
            let graph = Graph::new(self.program, self.facts, enclosing, statement)?;
            elements.retain(|it| it.is_alone(&graph));
            if elements.is_empty() {
                if is_asked_for {
                    self.log.decide(transform, span, false, Wording::new(&graph).not_held(&first));
                }
                return None;
            }
        }
        self.log.decide(transform, span, true, wording::held(self.program, &elements));
        Some(replacement::apply(self.program, self.routine, statement, &elements))
    }
}
