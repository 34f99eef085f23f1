//! Loops that the dependence tests cannot take as they are: those that call, that have no count, that leave early,
//! or that hold a WHILE. Each is brought into shape and planned on trial, and kept only if that has given vector code.

use super::{Planner, Setting};
use crate::depend::alias::Storage;
use crate::diagnostic::list;
use crate::ir::*;
use crate::source::Span;
use crate::transform::vector::inlining::{self, Inliner};
use crate::transform::vector::search::{self, Strip, Usual};
use crate::transform::vector::strips::Strips;
use crate::transform::vector::{counting, lockstep};
use crate::transform::{Transform, explain, only_if};

/// On the host, a strip of a search must be this long to repay the call of its kernel.
const HOST_SEARCH_WIDTH: Word = 128;

impl Planner<'_> {
    pub(super) fn irregular(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        if visit::any_statement(statement.bodies()[0], Stmt::is_loop)
            || (statement.as_for().is_some() && statement.is_plain())
        {
            return None;
        }
        self.inline(statement, setting)
            .or_else(|| self.count(statement, setting))
            .or_else(|| self.search(statement, setting))
    }

    /// Plans a loop that `transform` has made. If that is of no use, only the reasons for it stay in the record.
    fn on_trial(&mut self, transform: Transform, why: String, statement: Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (mark, at) = (self.log.mark(), statement.span);
        self.log.decide(transform, at, true, vec![why.into()]);
        let code = self.any_loop(statement, setting);
        // Natively, the rows of a table are jammed later, which a call would prevent.
        let may_jam = transform == Transform::Inlining && self.target.jams_tables();
        let is_gain = |it: &Stmt| {
            it.as_for().is_some_and(|it| it.vector || (may_jam && it.table_entry().is_some()))
                || matches!(it.kind, StmtKind::Forall(_))
        };
        if visit::any_statement(&code, is_gain) || self.target.choices.enables(transform) {
            return Some(code);
        }
        self.log.take_back(mark);
        self.log.decide(transform, at, false, vec!["the loop would still be scalar".into()]);
        None
    }

    fn inline(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, body, mut flat) = (Transform::Inlining, statement.bodies()[0], statement.clone());
        only_if(self.target.allows(transform) && inlining::applies(body))?;
        let mut inliner = Inliner::new(self.program, self.facts, self.routine);
        let (result, Inliner { locals, opened, callers, .. }) = (inliner.sequence(body), inliner);
        *flat.bodies_mut()[0] =
            result.map_err(|why| self.log.decide(transform, statement.span, false, vec![why.into()])).ok()?;
        let opened = Vec::from_iter(opened);
        let why = format!(
            "{} {} written out in the loop",
            list(&opened, "and"),
            if opened.len() == 1 { "is" } else { "are" }
        );
        let code = self.on_trial(transform, why, flat, setting)?;
        self.log.judge_as_wholes(&callers);
        Some(Stmt::block(locals, code, statement.span))
    }

    /// A loop from 1 to `to` with a new index.
    fn numbered(&mut self, name: &str, to: Word, body: Vec<Stmt>, span: Span) -> For {
        let index = self.program.declare(self.routine, name, TypeId::INTEGER, span);
        For::new(&index, [1, to].map(|it| Expr::integer(it, span)), body)
    }

    fn count(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span) = (Transform::Counting, statement.span);
        let (body, condition) = counting::parts(statement).filter(|_| self.target.allows(transform))?;
        let endless = self.numbered("trip", Word::MAX, body.to_vec(), span).at(span);
        let change = self.look_at(&endless, setting, |subject| counting::rewrite(subject, &condition))?;
        let (head, guard) = (change.head?, change.guard?);
        let Some(mut code) =
            self.on_trial(transform, change.why.concat(), head.with_body(change.body).at(span), setting)
        else {
            change.removed.into_iter().for_each(|step| self.log.leave_step(step));
            return None;
        };
        change.removed.into_iter().for_each(|removed| self.log.remove(removed, transform));
        code.push(Stmt::assignment(self.program.place(head.index, span), head.to.clone(), span));
        code.extend(change.after);
        let is_all = matches!(statement.kind, StmtKind::While { .. }) && counting::is_exact(&condition);
        Some(Stmt::choice(
            guard,
            Stmt::block(vec![head.index], code, span),
            Vec::from_iter((!is_all).then(|| statement.clone())),
            span,
        ))
    }

    pub(super) fn go_in_step(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span, head) = (Transform::OuterLoop, statement.span, statement.as_for()?);
        let (once, position) = lockstep::with_one_round(statement).filter(|_| self.target.allows(transform))?;
        let temporaries = self.look_at(&once, setting, |subject| lockstep::temporaries(subject, position))?;
        let (body, condition) = counting::parts(&head.body[position])?;
        let endless = self.numbered("trip", Word::MAX, body.to_vec(), span).at(span);
        // A loop that only counts is vector code by itself.
        self.look_at(&endless, Setting::default(), |subject| {
            (counting::is_sure_to_end(subject, &condition) && counting::rewrite(subject, &condition).is_none())
                .then_some(())
        })?;

        let width = self.target.vectors.strip_width(lockstep::HOST_WIDTH);
        let strips = Strips::new(self.program, self.routine, &once, width, &temporaries);
        let busy = self.program.declare(self.routine, "busy", TypeId::BOOLEAN, span);
        let enclosing = [setting.enclosing, &[strips.outer()]].concat();
        let within = Setting { enclosing: &enclosing, ..Setting::default() };
        let parts = lockstep::parts(&strips.lanes(), position, &busy);
        let work = self.vector_work(&parts[1].clone().at(span), within)?;
        // About half the lanes are taken to be idle.
        let (scalar, vector) =
            (work.scalar(self.target.vectors), 2.0 * work.over(width as f64).vector(self.target.vectors));
        only_if(self.pays(transform, Some(scalar), Some(vector)))?;
        self.log.decide(transform, span, true, explain::lockstep(self.program, head, width));
        let [before, round, after] =
            parts.map(|it| if it.body.is_empty() { Some(Vec::new()) } else { self.divide(&it.at(span), within) });
        let code = [before?, vec![lockstep::until_idle(round?, &busy)], after?].concat();
        let code = strips.apply(code, |variable| !self.facts.scratch.contains(variable));
        Some(Stmt::block(vec![busy.root], code, span))
    }

    fn search(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span, index) = (Transform::Search, statement.span, statement.as_for().map(|it| it.index));
        let width = self.target.vectors.strip_width(HOST_SEARCH_WIDTH);
        only_if(
            self.target.allows(transform) && index.is_none_or(|it| self.program.variables[it].ty == TypeId::INTEGER),
        )?;
        let counter =
            self.program.declare(self.routine, if index.is_some() { "next" } else { "taken" }, TypeId::INTEGER, span);
        let usual = Usual::new(statement, &counter)?;
        let stops = self.program.declare(self.routine, "stops", TypeId::BOOLEAN, span);
        let trial = self.numbered("lane", width, usual.trial(&stops, span), span);
        let strip = self.look_at(&trial.clone().at(span), setting, |subject| {
            // The strips do not assign the index, so nothing may see it under another name.
            let sees = |index| {
                subject
                    .region
                    .accesses
                    .values()
                    .any(|it| subject.region.may_overlap(it.storage, Storage::Variable(index)))
            };
            Strip::new(subject, &usual).filter(|_| !index.is_some_and(sees))
        })?;
        let whole = trial.with_body(strip.loops.iter().flat_map(|it| it.body.clone()).collect()).at(span);
        let work = self.vector_work(&whole, setting)?;
        self.log.decide(transform, span, true, explain::search(search::SCALAR_START, width));
        self.log.strips(statement, None, work.scalar(self.target.vectors) / work.vector(self.target.vectors));
        Some(Stmt::block(vec![counter.root, stops.root, trial.index], strip.apply(statement, &counter, &stops), span))
    }
}
