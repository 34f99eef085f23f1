//! Keeps the record while the planner works.

use super::Vectors;
use super::cost::{self, Work};
use super::division::{Division, Role};
use super::explain::{self, Wording};
use super::record::{Decision, Gain, Nest, Phrase, Reason, Transform, Verdict};
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;
use crate::source::Span;
use std::collections::BTreeSet;

pub struct Log {
    /// Whether anyone will read the record. If not, its costly parts are left out.
    pub explains: bool,
    /// While a nest is being planned, the last is its own.
    pub nests: Vec<Nest>,
    /// The statements of that nest as it was written; none between nests.
    written: BTreeSet<Span>,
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
    pub fn close(&mut self, program: &Program, code: &[Stmt]) {
        let (written, explains) = (std::mem::take(&mut self.written), self.explains);
        let nest = self.nest();
        // Rewrites add statements of their own, and copy some for a peeled iteration or a fallback.
        nest.verdicts.retain(|verdict| written.contains(&verdict.statement));
        nest.verdicts.sort_by_key(|verdict| (verdict.statement, !verdict.is_vector));
        nest.verdicts.dedup_by_key(|verdict| verdict.statement);
        nest.gains.sort_by_key(|gain| gain.at);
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

    /// Tells the record of the nest before this one that the two have been fused.
    pub fn join_previous(&mut self) {
        if let [.., earlier, _] = &mut self.nests[..] {
            let (transform, why) = (Transform::Fusion, vec!["the next loop joins this one".into()]);
            earlier.decisions.push(Decision { transform, at: earlier.head, is_applied: true, why });
        }
    }

    /// Records a statement that a rewrite has taken out of its loop.
    pub fn remove(&mut self, statement: Span, transform: Transform) {
        self.nest().verdicts.push(Verdict { statement, is_vector: true, reason: explain::removed(transform) });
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
            match piece.role {
                Role::Vector => self.vector(division, &piece.units, vectors),
                Role::Inner(motive) => {
                    let why = wording.interchange(&region.statements[piece.units[0]].loops, motive);
                    self.decide(Transform::Interchange, at, true, why);
                }
                Role::Scalar => self.scalar(division, &piece.units),
            }
        }
    }

    fn vector(&mut self, division: &Division, units: &[StatementId], vectors: Vectors) {
        let (region, wording) = (&division.graph.region, Wording::new(division.graph));
        let (at, source) = (region.root().span, |unit: StatementId| region.statements[unit].source);
        let mut temporaries = division.alone(units).assigned_variables();
        // Those that a rewrite has brought in are explained with that rewrite.
        temporaries.retain(|&variable| {
            !self.written.iter().any(|it| (it.start..it.end).contains(&region.program.variables[variable].span.start))
        });
        if !temporaries.is_empty() {
            self.decide(Transform::ScalarExpansion, at, true, wording.temporaries(&temporaries));
        }
        let masked: Vec<_> = units.iter().copied().filter(|&unit| source(unit).as_assignment().is_none()).collect();
        if !masked.is_empty() {
            self.decide(Transform::Masking, at, true, wording.masking(&masked));
        }
        let indexed: Vec<&Place> = units.iter().flat_map(|&unit| division.candidate.indexed(unit)).collect();
        if !indexed.is_empty() {
            self.decide(Transform::GatherScatter, at, true, wording.gathering(&indexed));
        }
        units.iter().for_each(|&unit| self.make_vector(source(unit), &wording.vector(unit)));
        let work = Work::of(region, units, 0);
        let first = units.iter().map(|&unit| source(unit).span).min().unwrap_or_default();
        let trips = cost::known_trips(&region.loops[LoopId::ROOT]);
        self.gain(
            first,
            trips.unwrap_or(cost::USUAL_TRIPS),
            trips.is_none(),
            work.scalar(vectors) / work.vector(vectors),
        );
    }

    /// Records that a scalar loop has become vector code in strips. `iterations` is a guess unless it is known.
    pub fn strips(&mut self, source: &Stmt, iterations: Word, speedup: f64) {
        let head = source.as_for().expect("only a FOR loop has strips");
        self.make_vector(source, &explain::in_strips());
        self.gain(head.body[0].span, iterations as u64, head.trips().constant.is_none(), speedup);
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
    visit::any_statement(std::slice::from_ref(statement), |it| {
        spans.extend(counts(it).then_some(it.span));
        false
    });
    spans
}
