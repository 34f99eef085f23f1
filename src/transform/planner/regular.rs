//! The rewrites of a plain FOR loop. Each is kept only if the estimates say that the loop then divides better.

use super::{Planner, Setting, analyse};
use crate::depend::region::Region;
use crate::ir::edit::Editor;
use crate::ir::*;
use crate::transform::catalogue::{REMOVALS, RESHAPINGS};
use crate::transform::division::{Division, Tally};
use crate::transform::draft::{Applied, Draft, Subject};
use crate::transform::explain::Wording;
use crate::transform::vector::peeling::Peeling;
use crate::transform::vector::strips::{self, Strips};
use crate::transform::vector::versioning::{self, Guard, Unalias};
use crate::transform::vector::{index_splitting, outer, replacement};
use crate::transform::{Transform, cost, explain, only_if};

/// How a loop would fare if it were divided as it stands.
#[derive(Clone, Copy)]
struct Outlook {
    time: f64,
    tally: Tally,
    is_nest: bool,
}

impl Planner<'_> {
    /// The code for a FOR loop, unless it is too large to analyse.
    pub(super) fn counted_loop(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        if let Some(code) = self.go_in_step(statement, setting).or_else(|| self.tell_apart(statement, setting)) {
            return Some(code);
        }
        let draft = self.remove_dependences(statement, setting);
        let (draft, span) = (self.reshape(draft, setting), statement.span);
        // These two change what the tests can see, so the report says what they then find.
        let unveils =
            |it: &Applied| matches!(it.transform, Transform::InductionVariables | Transform::ForwardSubstitution);
        let last = draft.applied.iter().rposition(unveils).filter(|_| self.log.explains);
        for (position, applied) in draft.applied.iter().enumerate() {
            let graph = (last == Some(position))
                .then(|| analyse(self.program, self.facts, &draft.statement, setting))
                .flatten();
            let why = [applied.why.clone()].into_iter().chain(graph.map(|it| Wording::new(&it).what_is_left()));
            self.log.decide(applied.transform, span, true, why.map(Into::into).collect());
            applied.removed.iter().for_each(|&removed| self.log.remove(removed, applied.transform));
        }
        let find =
            |it: &Subject| Some((Peeling::new(it), index_splitting::parts(it), Guard::new(it), outer::temporaries(it)));
        let is_promising = depth(&draft.statement) == 1 || assigns_variables(&draft.statement);
        let found = is_promising.then(|| self.look_at(&draft.statement, setting, find)).flatten();
        let (peeling, parts, guard, temporaries) = found.unwrap_or_default();
        let was_reshaped = self.is_reshaped;
        self.is_reshaped |=
            draft.applied.iter().any(|it| RESHAPINGS.iter().any(|(transform, _)| it.transform == *transform));
        let code = peeling
            .and_then(|peeling| self.peel(&draft.statement, peeling, setting))
            .or_else(|| self.split_range(&draft.statement, parts?, setting))
            .or_else(|| self.make_versions(&draft.statement, guard?, setting))
            .or_else(|| self.vectorise_outer(&draft.statement, &temporaries?, setting))
            .or_else(|| self.divide(&draft.statement, setting));
        self.is_reshaped = was_reshaped;
        Some(draft.finish(code?))
    }

    /// The time of a loop once its dependences are removed.
    fn best_time(&mut self, statement: &Stmt, setting: Setting) -> Option<f64> {
        let improved = self.remove_dependences(statement, setting).statement;
        self.time(&improved, setting)
    }

    /// Tries each removal on top of those before it, and keeps them as far as the last that pays.
    fn remove_dependences(&mut self, statement: &Stmt, setting: Setting) -> Draft {
        let mut draft = Draft::new(statement.clone());
        let follows_assignment = setting.before.last().is_some_and(|it| it.as_assignment().is_some());
        if depth(statement) > 1 && !assigns_variables(statement) && !follows_assignment {
            return draft;
        }
        let (mut best, mut so_far) = (draft.clone(), None);
        let target = self.target;
        let mut removals = REMOVALS.iter().copied().filter(|&(transform, _)| target.allows(transform));
        let mut next =
            |subject: &Subject| removals.find_map(|(transform, rewrite)| Some((transform, rewrite(subject)?)));
        while let Some((transform, change)) = self.look_at(&draft.statement, setting, &mut next) {
            // One that only makes subscripts plainer leaves the code no longer, so any gain will do.
            let is_free = change.variables.is_empty() && change.guard.is_none();
            draft.apply(transform, change, self.program);
            let outlook = |statement| {
                let graph = analyse(self.program, self.facts, statement, setting)?;
                let division = Division::new(&graph, target);
                Some(Outlook { time: division.time(), tally: division.tally(), is_nest: graph.region.loops.len() > 1 })
            };
            so_far = so_far.or_else(|| outlook(statement));
            let Some((before, after)) = so_far.zip(outlook(&draft.statement)) else { break };
            let has_vectors = after.tally.vector > 0 && after.tally.scalar <= before.tally.scalar;
            let is_for_vectors = after.is_nest || has_vectors || target.choices.enables(transform);
            let is_small_gain = is_free && !after.is_nest && after.time < before.time;
            if is_for_vectors && (self.pays(transform, Some(before.time), Some(after.time)) || is_small_gain) {
                (best, so_far) = (draft.clone(), Some(after));
            }
        }
        best
    }

    /// On the host, a loop that stays scalar still gains from having its recurrence in a register.
    pub(super) fn keep_in_registers(&mut self, code: &mut Vec<Stmt>) {
        let transform = Transform::ScalarReplacement;
        let is_wanted = self.target.vectors.is_host() && self.target.allows(transform);
        for mut statement in std::mem::take(code) {
            let is_left = statement.as_for().is_some_and(|it| it.vector || it.hints.scalar) || !is_wanted;
            let is_innermost = !is_left && statement.is_loop() && depth(&statement) == 1;
            if let Some(change) =
                is_innermost.then(|| self.look_at(&statement, Setting::default(), replacement::rewrite)).flatten()
            {
                self.log.decide(transform, statement.span, true, vec![change.why.join("; ").into()]);
                let mut draft = Draft::new(statement);
                draft.apply(transform, change, self.program);
                let replaced = vec![draft.statement.clone()];
                code.extend(draft.finish(replaced));
            } else {
                statement.bodies_mut().into_iter().filter(|_| !is_left).for_each(|body| self.keep_in_registers(body));
                code.push(statement);
            }
        }
    }

    fn reshape(&mut self, draft: Draft, setting: Setting) -> Draft {
        let (target, span) = (self.target, draft.statement.span);
        // What one has made, another would only undo.
        if self.is_reshaped || depth(&draft.statement) > 2 {
            return draft;
        }
        let mut reshapings = RESHAPINGS.iter().copied().filter(|&(transform, _)| target.allows(transform));
        let mut refusals = Vec::new();
        let mut next = |subject: &Subject| {
            reshapings.find_map(|(transform, rewrite)| {
                Some((
                    transform,
                    rewrite(subject).map_err(|why| refusals.extend(why.map(|why| (transform, why)))).ok()?,
                ))
            })
        };
        let mut chosen = None;
        while let Some((transform, change)) = self.look_at(&draft.statement, setting, &mut next) {
            let mut reshaped = draft.clone();
            reshaped.apply(transform, change, self.program);
            // Waves have as many iterations as the nest, though the guesses at their lengths may come to fewer.
            let time = if transform == Transform::Skewing { Self::time_per_point } else { Self::time };
            if self.pays(transform, time(self, &draft.statement, setting), time(self, &reshaped.statement, setting)) {
                chosen = Some(reshaped);
                break;
            }
        }
        for (transform, why) in refusals.into_iter().filter(|&(transform, _)| target.choices.enables(transform)) {
            self.log.decide(transform, span, false, vec![why.into()]);
        }
        chosen.unwrap_or(draft)
    }

    fn peel(&mut self, statement: &Stmt, peeling: Peeling, setting: Setting) -> Option<Vec<Stmt>> {
        // The peeled iterations come between the rest and what stood before the loop.
        let (rest, setting) = (peeling.rest.clone().at(statement.span), Setting { before: &[], ..setting });
        let after = self.best_time(&rest, setting);
        only_if(self.pays(Transform::Peeling, self.time(statement, setting), after))?;
        self.log.decide(Transform::Peeling, statement.span, true, explain::peeling(self.program, &peeling));
        let rest = self.any_loop(rest, setting);
        Some(peeling.apply(statement, rest))
    }

    fn split_range(&mut self, statement: &Stmt, parts: Vec<For>, setting: Setting) -> Option<Vec<Stmt>> {
        let why = explain::index_splitting(self.program, &parts);
        let parts: Vec<Stmt> = parts.into_iter().map(|part| part.at(statement.span)).collect();
        let after = parts.iter().map(|part| self.time(part, setting)).sum();
        only_if(self.pays(Transform::IndexSplitting, self.time(statement, setting), after))?;
        self.log.decide(Transform::IndexSplitting, statement.span, true, why);
        let code = parts.iter().map(|part| self.divide(part, setting)).collect::<Option<Vec<_>>>()?;
        Some(Stmt::choice(statement.as_for()?.runs(), code.concat(), Vec::new(), statement.span))
    }

    fn make_versions(&mut self, statement: &Stmt, guard: Guard, setting: Setting) -> Option<Vec<Stmt>> {
        let guarded = Setting { guard: Some(&guard), ..setting };
        only_if(self.pays(Transform::Versioning, self.time(statement, setting), self.time(statement, guarded)))?;
        let test = guard.test(statement.as_for()?);
        self.log.decide(Transform::Versioning, statement.span, true, explain::versioning(self.program, &test));
        Some(Stmt::choice(test, self.divide(statement, guarded)?, vec![statement.clone()], statement.span))
    }

    /// Versions for VAR parameters that some call makes the same.
    fn tell_apart(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let test = versioning::are_distinct(&Region::new(self.program, self.facts, setting.enclosing, statement)?)?;
        let mut distinct = self.look_at(statement, setting, |_| Some(statement.clone()))?;
        Unalias.statement(&mut distinct);
        let [before, after] = [statement, &distinct].map(|it| self.best_time(it, setting));
        only_if(self.pays(Transform::Versioning, before, after))?;
        self.log.decide(Transform::Versioning, statement.span, true, explain::versioning(self.program, &test));
        Some(Stmt::choice(test, self.any_loop(distinct, setting), vec![statement.clone()], statement.span))
    }

    fn vectorise_outer(&mut self, statement: &Stmt, temporaries: &[VariableId], setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span) = (Transform::OuterLoop, statement.span);
        let width = self.target.allows(transform).then_some(outer::width(self.target.vectors, statement.as_for()?))?;
        let strips = Strips::new(self.program, self.routine, statement, width, temporaries);
        let (lanes, enclosing) = (strips.lanes().at(span), [setting.enclosing, &[strips.outer()]].concat());
        let within = Setting { enclosing: &enclosing, ..Setting::default() };
        only_if(self.pays(transform, self.time_each(statement, setting), self.time_each(&lanes, within)))?;
        self.log.decide(
            transform,
            span,
            true,
            explain::outer_loop(self.program, statement.as_for()?, width, temporaries),
        );
        let (code, scratch) = (self.divide(&lanes, within)?, &self.facts.scratch);
        Some(strips.apply(code, |variable| !scratch.contains(variable)))
    }

    /// A loop that is left scalar as vector code after all, if its cycles span many iterations.
    pub(super) fn mine_strips(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (transform, span) = (Transform::StripMining, statement.span);
        only_if(self.target.allows(transform) && depth(statement) == 1)?;
        let width = self.look_at(statement, setting, strips::safe_width)?;
        if (width as u64) < cost::fewest_trips(self.target.vectors) && !self.target.choices.enables(transform) {
            self.log.decide(transform, span, false, explain::strip_mining(width, false));
            return None;
        }
        let strips = Strips::new(self.program, self.routine, statement, width, &[]);
        let each = self.vector_work(&strips.lanes().at(span), setting)?.over(width as f64).vector(self.target.vectors);
        let before = self.time_each(statement, setting)?;
        let pays = self.pays(transform, Some(before), Some(each));
        self.log.decide(transform, span, pays, explain::strip_mining(width, pays));
        pays.then(|| {
            self.log.strips(statement, statement.as_for().and_then(|it| it.trips().constant), before / each);
            let inner = strips.part().unwrap_or_else(|| strips.lanes());
            strips.apply(vec![For { vector: true, ..inner }.at(span)], |_| true)
        })
    }
}

/// How many loops lie one inside another here. With [`assigns_variables`], it spares analyses that could find nothing.
fn depth(statement: &Stmt) -> usize {
    usize::from(statement.is_loop()) + statement.bodies().into_iter().flatten().map(depth).max().unwrap_or(0)
}

fn assigns_variables(statement: &Stmt) -> bool {
    statement.as_for().is_some_and(|head| !head.assigned_variables().is_empty())
}
