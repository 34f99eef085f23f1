//! Keeps the record while the planner works.

use super::cost::{self, Work};
use super::division::{Division, Fate};
use super::explain::{self, Wording};
use super::record::{Decision, Gain, Nest, Phrase, Reason, Transform, Verdict};
use super::vector::vectorise;
use super::{Target, Vectors};
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;
use crate::source::Span;
use clap::ValueEnum;
use std::collections::{BTreeMap, BTreeSet};

pub struct Log {
    /// Whether anyone will read the record. If not, its costly parts are left out.
    pub explains: bool,
    /// While a nest is being planned, the last is its own.
    pub nests: Vec<Nest>,
    /// The statements of that nest as it was written; none between nests.
    written: BTreeSet<Span>,
}

/// How far the record of a nest has got.
pub struct Mark {
    verdicts: usize,
    decisions: usize,
    gains: usize,
}

impl Log {
    pub fn new(explains: bool) -> Log {
        Log { explains, nests: Vec::new(), written: BTreeSet::new() }
    }

    pub fn is_in_nest(&self) -> bool {
        !self.written.is_empty()
    }

    pub fn open(&mut self, outermost: &Stmt) {
        self.nests.push(Nest { head: outermost.span, ..Nest::default() });
        self.written = spans(outermost, |_| true).into_iter().collect();
    }

    /// Ends the record of a nest, which has become `code`.
    pub fn close(&mut self, program: &Program, code: &[Stmt], target: &Target) {
        let (written, explains) = (std::mem::take(&mut self.written), self.explains);
        let nest = self.nest();
        // Rewrites add statements of their own, and copy some for a peeled iteration or a fallback.
        nest.verdicts.retain(|verdict| written.contains(&verdict.statement));
        nest.verdicts.sort_by_key(|verdict| (verdict.statement, !verdict.is_vector));
        nest.verdicts.dedup_by_key(|verdict| verdict.statement);
        nest.gains.sort_by_key(|gain| gain.at);
        // What was asked for, and has not even been tried, is refused with the dependence that stands in its way.
        let is_unanswered =
            |it: &&Transform| target.choices.enables(**it) && nest.decisions.iter().all(|made| made.transform != **it);
        let refusal = |&transform| {
            Some(Decision { transform, at: nest.head, is_applied: false, why: explain::forbidden(transform, nest)? })
        };
        let refusals: Vec<Decision> =
            Transform::value_variants().iter().filter(is_unanswered).filter_map(refusal).collect();
        nest.decisions.extend(refusals);
        nest.gains.dedup_by_key(|gain| (gain.at, gain.iterations, gain.speedup));
        nest.result = (explains && !(nest.gains.is_empty() && nest.transforms().is_empty()))
            .then(|| explain::sections(program, code));
    }

    pub fn nest(&mut self) -> &mut Nest {
        self.nests.last_mut().expect("a loop's record is opened before it is planned")
    }

    pub fn decide(&mut self, transform: Transform, at: Span, is_applied: bool, why: Vec<Phrase>) {
        let decisions = &mut self.nest().decisions;
        let is_repeat = |it: &Decision| (it.transform, it.at, it.is_applied) == (transform, at, is_applied);
        if !decisions.iter().any(is_repeat) {
            decisions.push(Decision { transform, at, is_applied, why });
        }
    }

    /// Records an applied transformation, or more about one that has been.
    fn add_to(&mut self, transform: Transform, at: Span, clause: String) {
        match self.nest().decisions.iter_mut().find(|it| (it.transform, it.at, it.is_applied) == (transform, at, true))
        {
            Some(known) if known.why.iter().any(|it| matches!(it, Phrase::Words(words) if words.contains(&clause))) => {
            }
            Some(known) => known.why.push(format!("; {clause}").into()),
            None => self.decide(transform, at, true, vec![clause.into()]),
        }
    }

    pub fn mark(&mut self) -> Mark {
        let nest = self.nest();
        Mark { verdicts: nest.verdicts.len(), decisions: nest.decisions.len(), gains: nest.gains.len() }
    }

    /// Forgets a plan that was not kept. Its reasons for scalar code stay, since they go deeper than those to come.
    pub fn take_back(&mut self, mark: Mark) {
        let nest = self.nest();
        let later = nest.verdicts.split_off(mark.verdicts);
        nest.verdicts.extend(later.into_iter().filter(|verdict| !verdict.is_vector));
        nest.decisions.truncate(mark.decisions);
        nest.gains.truncate(mark.gains);
    }

    /// Counts each of these statements as vector code only if all the parts are that it has become.
    pub fn judge_as_wholes(&mut self, statements: &[Span]) {
        let verdicts = &mut self.nest().verdicts;
        let scalar: BTreeSet<Span> = verdicts.iter().filter(|it| !it.is_vector).map(|it| it.statement).collect();
        verdicts.retain(|it| !(it.is_vector && statements.contains(&it.statement) && scalar.contains(&it.statement)));
    }

    /// Tells the record of the nest before this one that the two have been fused.
    pub fn join_previous(&mut self) {
        if let [.., earlier, _] = &mut self.nests[..] {
            let (transform, why) =
                (Transform::Fusion, vec!["the next loop joins this one, and its result shows both".into()]);
            earlier.decisions.push(Decision { transform, at: earlier.head, is_applied: true, why });
            earlier.result = None;
        }
    }

    /// Records a statement that a rewrite has taken out of its loop.
    pub fn remove(&mut self, statement: Span, transform: Transform) {
        self.nest().verdicts.push(Verdict { statement, is_vector: true, reason: explain::removed(transform) });
    }

    /// Records a statement that counts the iterations of a loop that stays scalar.
    pub fn leave_step(&mut self, statement: Span) {
        self.nest().verdicts.push(Verdict { statement, is_vector: false, reason: explain::only_counts() });
    }

    /// Records how a loop is divided, and the fate of the statements directly in it.
    pub fn division(&mut self, division: &Division, vectors: Vectors) {
        let Division { graph, cut, pieces, .. } = division;
        let (region, wording, at) = (&graph.region, Wording::new(graph), graph.region.root().span);
        for (unit, refusal) in &division.refusals {
            let why = wording.no_interchange(&region.statements[*unit].loops, refusal);
            self.decide(Transform::Interchange, at, false, why);
        }
        if pieces.len() > 1 {
            self.decide(Transform::Fission, at, true, wording.fission(pieces));
        }
        let order: Vec<StatementId> = pieces.iter().flat_map(|piece| piece.units.clone()).collect();
        if let Some(why) = wording.reordering(cut, &order) {
            self.decide(Transform::Reordering, at, true, why);
        }
        for piece in pieces {
            match piece.fate {
                Fate::Vector => self.vector(division, &piece.units, vectors),
                Fate::Inner(motive) => {
                    let why = wording.interchange(&region.statements[piece.units[0]].loops, motive);
                    self.decide(Transform::Interchange, at, true, why);
                }
                Fate::Scalar => self.scalar(division, &piece.units),
            }
        }
    }

    fn vector(&mut self, division: &Division, units: &[StatementId], vectors: Vectors) {
        let (region, wording) = (&division.graph.region, Wording::new(division.graph));
        let (at, source) = (region.root().span, |unit: StatementId| region.statements[unit].source);
        let (head, mut by_transform) = (division.alone(units), BTreeMap::<Transform, Vec<_>>::new());
        for (variable, role) in head.assigned_variables().into_iter().filter_map(|it| Some((it, head.role(it)?))) {
            // A temporary that a rewrite has brought in is explained with that rewrite.
            let declared = region.program.variables[variable].span.start;
            let is_new = self.written.iter().any(|it| (it.start..it.end).contains(&declared));
            if !is_new || !matches!(role, Role::Temporary { .. }) {
                by_transform.entry(vectorise::transform_for(&head, variable, role)).or_default().push((variable, role));
            }
        }
        for (transform, variables) in by_transform {
            self.add_to(transform, at, wording.roles(transform, &variables));
        }
        let is_masked =
            |it: &Stmt| it.bodies().iter().map(|arm| arm.len()).sum::<usize>() > usize::from(it.as_update().is_some());
        let masked: Vec<_> = units.iter().copied().filter(|&unit| is_masked(source(unit))).collect();
        if !masked.is_empty() {
            self.decide(Transform::Masking, at, true, wording.masking(&masked));
        }
        let indexed: Vec<&Place> = units.iter().flat_map(|&unit| division.candidate.indexed(unit)).collect();
        if !indexed.is_empty() {
            self.decide(Transform::GatherScatter, at, true, wording.gathering(&indexed));
        }
        units.iter().for_each(|&unit| self.make_vector(source(unit), &wording.vector(unit)));
        let work = Work::of(region, units, 0, division.target);
        let first = units.iter().map(|&unit| source(unit).span).min().unwrap_or_default();
        let trips = cost::known_trips(&region.loops[LoopId::ROOT]);
        self.gain(
            first,
            cost::expected_trips(&region.loops[LoopId::ROOT]) as u64,
            trips.is_none(),
            work.scalar(vectors) / work.vector(vectors),
        );
    }

    /// Records that a scalar loop has become vector code in strips.
    pub fn strips(&mut self, source: &Stmt, iterations: Option<Word>, speedup: f64) {
        self.make_vector(source, &explain::in_strips());
        let first = source.bodies()[0].first().unwrap_or(source).span;
        self.gain(first, iterations.map_or(cost::USUAL_TRIPS, |it| it as u64), iterations.is_none(), speedup);
    }

    /// Gives one reason to all the plain statements in a statement.
    fn make_vector(&mut self, source: &Stmt, reason: &Reason) {
        let verdict = |statement| Verdict { statement, is_vector: true, reason: reason.clone() };
        self.nest().verdicts.extend(spans(source, |it| it.bodies().is_empty()).into_iter().map(verdict));
    }

    fn gain(&mut self, at: Span, iterations: u64, is_guessed: bool, speedup: f64) {
        self.nest().gains.push(Gain { at, iterations, is_guessed, speedup });
    }

    fn scalar(&mut self, division: &Division, units: &[StatementId]) {
        for &unit in units {
            let statement = &division.graph.region.statements[unit];
            if self.explains && statement.loops.len() == 1 && statement.as_loop.is_none() {
                let reason = Wording::new(division.graph).scalar(division, unit);
                self.leave_scalar(std::slice::from_ref(statement.source), &reason, false);
            }
        }
    }

    /// Gives one reason to the plain statements here. Those in inner loops get theirs when those loops
    /// are planned, unless they never will be.
    pub fn leave_scalar(&mut self, statements: &[Stmt], reason: &Reason, with_inner_loops: bool) {
        for statement in statements.iter().filter(|statement| with_inner_loops || !statement.is_loop()) {
            let bodies = statement.bodies();
            if bodies.is_empty() && !matches!(statement.kind, StmtKind::Label(_)) {
                let verdict = Verdict { statement: statement.span, is_vector: false, reason: reason.clone() };
                self.nest().verdicts.push(verdict);
            }
            bodies.into_iter().for_each(|body| self.leave_scalar(body, reason, with_inner_loops));
        }
    }
}

/// Where a statement and those in it are, if they pass `counts`.
fn spans(statement: &Stmt, counts: impl Fn(&Stmt) -> bool) -> Vec<Span> {
    let mut spans = Vec::new();
    statement.each(|it| {
        spans.extend(counts(it).then_some(it.span));
    });
    spans
}
