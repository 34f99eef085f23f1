//! Which accesses are contended: those that some process running beside them may conflict with.
//!
//! Only these need ordering in model time, or atomic loads on real threads. The rest run ahead.

use super::Facts;
use super::alias::Storage;
use super::effects::Effects;
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// What surrounds a piece of code when it runs.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// Whether it may be run by a child process, and so on a processor other than 0.
    pub in_child: bool,
    /// What the children of the enclosing FORALLs may race on.
    raced: FxHashSet<Storage>,
}

pub struct Sharing<'a> {
    program: &'a Program,
    facts: &'a Facts,
    /// What some FORK child touches. Such a child may be alive at any time.
    forked: FxHashSet<Storage>,
    routines: SecondaryMap<RoutineId, Surroundings>,
}

impl<'a> Sharing<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts) -> Sharing<'a> {
        let mut sharing = Sharing { program, facts, forked: FxHashSet::default(), routines: SecondaryMap::new() };
        // Callers first, so that outside recursion each routine is looked at once.
        for group in facts.calls.groups.iter().rev() {
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for &routine in group {
                    let here = sharing.routines[routine].clone();
                    let mut spread = Spread { sharing: &mut sharing, here, changed: false };
                    spread.statements(&program.routines[routine].body);
                    changed |= spread.changed && facts.calls.is_recursive(group);
                }
            }
        }
        sharing.spare_settled_globals();
        sharing
    }

    /// A global that gets its value before the first FORK, such as a table, is only read from then on.
    fn spare_settled_globals(&mut self) {
        let (program, calls) = (self.program, &self.facts.calls);
        let may_fork = calls.may_fork(program);
        let is_early = |statement: &&Stmt| {
            let forks = |call: &Call| calls.targets(&call.callee).iter().any(|&id| may_fork[id]);
            // A GOTO may come back to a label.
            let is_late = |inner: &Stmt| matches!(inner.kind, StmtKind::Fork(_) | StmtKind::Label(_));
            !statement.any(is_late) && !visit::calls(|v| v.statement(statement)).into_iter().any(forks)
        };
        let main = &program.routines[RoutineId::MAIN];
        let late = self.effects(|v| v.statements(&main.body[main.body.iter().take_while(is_early).count()..]));
        let written = late.into_iter().filter(|(_, effect)| effect.writes);
        let written: FxHashSet<Storage> = written.flat_map(|(named, _)| self.facts.aliases.resolve(named)).collect();
        if !written.contains(&Storage::Anything) {
            let settled =
                main.locals.iter().map(|&global| Storage::Variable(global)).filter(|global| !written.contains(global));
            settled.for_each(|global| _ = self.forked.remove(&global));
        }
    }

    pub fn of_routine(&self, routine: RoutineId) -> &Surroundings {
        &self.routines[routine]
    }

    /// The surroundings of a FORK's child.
    pub fn of_fork(&self, outer: &Surroundings) -> Surroundings {
        Surroundings { in_child: true, ..outer.clone() }
    }

    /// The surroundings of a FORALL's children, and of the parent while it creates them.
    pub fn of_forall(&self, outer: &Surroundings, forall: &'a Forall) -> Surroundings {
        if forall.is_doall {
            return self.of_fork(outer);
        }
        let effects = self.effects(|v| visit::walk_child(v, &forall.child));
        let mut names = FxHashMap::<Storage, usize>::default();
        let resolved =
            || effects.iter().flat_map(|(&named, effect)| self.facts.aliases.resolve(named).map(move |s| (s, effect)));
        resolved().for_each(|(storage, _)| *names.entry(storage).or_default() += 1);
        let mut inner = self.of_fork(outer);
        for (storage, effect) in resolved() {
            // If every access has the index at one position, each child keeps to a part of its own.
            let is_divided = names[&storage] == 1 && effect.pins.iter().any(|pin| pin.variable == forall.index);
            if effect.writes && !is_divided {
                inner.raced.insert(storage);
            }
        }
        inner
    }

    pub fn is_contended(&self, here: &Surroundings, named: Storage) -> bool {
        let mut candidates = self.facts.aliases.resolve(named).chain([Storage::Anything]);
        candidates.any(|storage| self.forked.contains(&storage) || here.raced.contains(&storage))
    }

    fn effects(&self, visit: impl FnOnce(&mut super::effects::Gather<'a>)) -> Effects {
        self.facts.summaries.gather(self.program, &self.facts.calls, visit)
    }
}

/// Carries surroundings from each call to the routines that it enters.
struct Spread<'s, 'a> {
    sharing: &'s mut Sharing<'a>,
    here: Surroundings,
    changed: bool,
}

impl<'a> Visitor<'a> for Spread<'_, 'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        let inner = match &statement.kind {
            StmtKind::Forall(forall) => self.sharing.of_forall(&self.here, forall),
            StmtKind::Fork(child) => {
                let Sharing { program, facts, .. } = *self.sharing;
                let touched = self.sharing.effects(|v| match &child.work {
                    Work::Call(call) => v.callee(call),
                    work => v.work(work),
                });
                let is_fixed = |variable: VariableId| program.variables[variable].kind == VariableKind::Fixed;
                let can_change = |storage: &Storage| !matches!(*storage, Storage::Variable(v) if is_fixed(v));
                self.sharing
                    .forked
                    .extend(touched.into_keys().flat_map(|named| facts.aliases.resolve(named)).filter(can_change));
                self.sharing.of_fork(&self.here)
            }
            _ => return visit::walk_statement(self, statement),
        };
        let outer = std::mem::replace(&mut self.here, inner);
        visit::walk_statement(self, statement);
        self.here = outer;
    }

    fn call(&mut self, call: &'a Call) {
        for &target in self.sharing.facts.calls.targets(&call.callee) {
            let there = &mut self.sharing.routines[target];
            let before = (there.in_child, there.raced.len());
            there.in_child |= self.here.in_child;
            there.raced.extend(&self.here.raced);
            self.changed |= before != (there.in_child, there.raced.len());
        }
        visit::walk_call(self, call);
    }
}
