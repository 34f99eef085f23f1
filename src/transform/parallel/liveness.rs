//! Which variables may be read after a loop before they are assigned again. Only those need their last value.

use crate::depend::calls::CallGraph;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::source::Span;
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Liveness {
    /// The variables that there were when it last looked. Nothing is known of those that rewrites have added since.
    known: usize,
    /// What a call of each routine may read before it assigns it, and what may be read after such a call.
    exposed: SecondaryMap<RoutineId, FixedBitSet>,
    after_calls: SecondaryMap<RoutineId, FixedBitSet>,
    /// What may be read under another name, or by another process.
    escaping: FxHashSet<VariableId>,
    /// For each loop, by its head, whether what it assigns may be read after it. Inlining may make it assign more.
    after_loops: FxHashMap<(Span, VariableId), bool>,
    /// Where each array is named.
    mentions: FxHashMap<VariableId, Vec<Span>>,
}

impl Liveness {
    pub fn new(program: &Program, calls: &CallGraph) -> Liveness {
        let mut liveness = Liveness::default();
        calls.solve(|id| {
            let mut exposed = FixedBitSet::with_capacity(program.variables.len());
            Flow { liveness: &mut liveness, calls, records: false }.sequence(&program.routines[id].body, &mut exposed);
            std::mem::replace(&mut liveness.exposed[id], exposed) != liveness.exposed[id]
        });
        for group in calls.groups.iter().rev() {
            for &id in group {
                if calls.is_recursive(group) {
                    let outer = program.variables.iter().filter(|(_, variable)| variable.routine != id);
                    liveness.after_calls[id].extend(outer.map(|(variable, _)| variable.index()));
                }
                liveness.record(program, calls, id, &program.routines[id].body);
            }
        }
        liveness.known = program.variables.len();
        liveness
    }

    /// Looks at a routine again, now that it has been rewritten.
    pub fn revise(&mut self, program: &Program, calls: &CallGraph, routine: RoutineId, body: &[Stmt]) {
        self.record(program, calls, routine, body);
        self.known = program.variables.len();
    }

    fn record(&mut self, program: &Program, calls: &CallGraph, routine: RoutineId, body: &[Stmt]) {
        let mut live = self.after_calls[routine].clone();
        live.grow(program.variables.len());
        live.extend(program.routines[routine].result.map(VariableId::index));
        Flow { liveness: self, calls, records: true }.sequence(body, &mut live);
        for place in named(body) {
            if place.root.index() >= self.known && !program.types.is_scalar(program.variables[place.root].ty) {
                self.mentions.entry(place.root).or_default().push(place.span);
            }
        }
    }

    /// Whether what a loop leaves in a variable may be read.
    pub fn outlasts(&self, program: &Program, variable: VariableId, head: Span) -> bool {
        variable.index() >= self.known
            || program.variables[variable].kind != VariableKind::Own
            || self.escaping.contains(&variable)
            || self.after_loops.get(&(head, variable)) != Some(&false)
    }

    /// Whether an array is named only in this loop.
    pub fn is_confined(&self, program: &Program, array: VariableId, statement: &Stmt) -> bool {
        let places = named(std::slice::from_ref(statement));
        let here = places.iter().filter(|place| place.root == array).map(|place| &place.span);
        program.variables[array].kind == VariableKind::Own && self.mentions.get(&array).is_some_and(|all| here.eq(all))
    }
}

fn named(statements: &[Stmt]) -> Vec<&Place> {
    struct Named<'a>(Vec<&'a Place>);
    impl<'a> Visitor<'a> for Named<'a> {
        fn place(&mut self, place: &'a Place, _: Use) {
            visit::walk_place(self, place);
            self.0.push(place);
        }
    }
    let mut named = Named(Vec::new());
    named.statements(statements);
    named.0
}

/// Walks backwards, turning what is live after a statement into what is live before it.
struct Flow<'a> {
    liveness: &'a mut Liveness,
    calls: &'a CallGraph,
    records: bool,
}

impl Flow<'_> {
    fn sequence(&mut self, statements: &[Stmt], live: &mut FixedBitSet) {
        statements.iter().rev().for_each(|statement| self.statement(statement, live));
    }

    fn statement(&mut self, statement: &Stmt, live: &mut FixedBitSet) {
        match &statement.kind {
            StmtKind::Assign { place, .. } => place.whole().into_iter().for_each(|it| live.remove(it.index())),
            StmtKind::Goto(_) => live.insert_range(..),
            StmtKind::For(_) | StmtKind::While { .. } | StmtKind::Repeat { .. } => self.repetition(statement, live),
            StmtKind::Forall(_) | StmtKind::Fork(_) => {
                let mut wanted = FixedBitSet::with_capacity(live.len());
                Flow { liveness: self.liveness, calls: self.calls, records: false }.heads(statement, &mut wanted);
                statement.bodies().into_iter().for_each(|body| self.sequence(body, &mut wanted));
                if matches!(statement.kind, StmtKind::Fork(_)) {
                    self.liveness.escaping.extend(wanted.ones().map(VariableId::new));
                }
                live.union_with(&wanted);
            }
            _ => {
                let after = std::mem::take(live);
                let bodies = statement.bodies();
                for body in &bodies {
                    let mut before = after.clone();
                    self.sequence(body, &mut before);
                    live.union_with(&before);
                }
                if bodies.is_empty() {
                    *live = after;
                }
            }
        }
        statement.declares().into_iter().for_each(|variable| live.remove(variable.index()));
        self.heads(statement, live);
    }

    /// A loop may run any number of times, so what one iteration wants is live after another.
    fn repetition(&mut self, statement: &Stmt, live: &mut FixedBitSet) {
        let (body, index) = (statement.bodies()[0], statement.as_for().map(|head| head.index));
        if self.records {
            statement.each(|it| {
                let assigned = it.as_for().map(|head| head.index).or_else(|| Some(it.as_assignment()?.0.root));
                if let Some(variable) = assigned {
                    *self.liveness.after_loops.entry((statement.span, variable)).or_default() |=
                        live.contains(variable.index());
                }
            });
        }
        let mut wanted = FixedBitSet::with_capacity(live.len());
        Flow { liveness: self.liveness, calls: self.calls, records: false }.sequence(body, &mut wanted);
        if let Some(index) = index {
            wanted.remove(index.index());
        }
        live.union_with(&wanted);
        if index.is_none() {
            self.heads(statement, live);
        }
        if self.records {
            self.sequence(body, &mut live.clone());
        }
    }

    /// Adds what a statement reads, apart from the statements in it.
    fn heads(&mut self, statement: &Stmt, live: &mut FixedBitSet) {
        let mut reads = Reads { flow: self, live, called: Vec::new() };
        visit::walk_statement(&mut reads, statement);
        for routine in reads.called.into_iter().filter(|_| self.records) {
            self.liveness.after_calls[routine].union_with(live);
        }
    }
}

struct Reads<'r, 'f> {
    flow: &'r mut Flow<'f>,
    live: &'r mut FixedBitSet,
    called: Vec<RoutineId>,
}

impl<'a> Visitor<'a> for Reads<'_, '_> {
    fn statements(&mut self, _: &'a [Stmt]) {}

    fn place(&mut self, place: &'a Place, usage: Use) {
        visit::walk_place(self, place);
        if usage == Use::Reference {
            self.flow.liveness.escaping.insert(place.root);
        } else if usage == Use::Read || place.is_on_heap() {
            self.live.insert(place.root.index());
        }
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        for &routine in self.flow.calls.targets(&call.callee) {
            self.live.union_with(&self.flow.liveness.exposed[routine]);
            self.called.push(routine);
        }
    }
}
