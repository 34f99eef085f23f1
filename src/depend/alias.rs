//! Which variables a VAR parameter or a WITH may stand for.

use super::calls::CallGraph;
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// A part of memory, as the analyses tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Storage {
    Variable(VariableId),
    /// All that NEW makes.
    Heap,
    /// Stands in for more variables than are worth listing. It may be any storage at all.
    Anything,
}

impl Storage {
    pub fn variable(self) -> Option<VariableId> {
        if let Storage::Variable(variable) = self { Some(variable) } else { None }
    }

    /// The variable that a place is named through, which may itself stand for others, or the heap.
    pub fn named_by(place: &Place) -> Storage {
        if place.is_on_heap() { Storage::Heap } else { Storage::Variable(place.root) }
    }
}

pub struct Aliases {
    targets: SecondaryMap<VariableId, BTreeSet<Storage>>,
    /// What each second name is bound to at each site: a call, or a WITH.
    bound: SecondaryMap<VariableId, BTreeMap<Site, Storage>>,
    /// Whether a nested routine is passed as an argument. It carries its surroundings along, so a name
    /// in a routine's effects may then belong to another call than the one in progress.
    pub has_closures: bool,
    has_variants: bool,
}

/// The number of a call or a WITH.
type Site = usize;

impl Aliases {
    pub fn new(program: &Program, calls: &CallGraph) -> Aliases {
        let mut bindings = Bindings { program, calls, site: 0, bound: Vec::new() };
        program.routines.values().for_each(|routine| bindings.statements(&routine.body));
        let mut passed_to = SecondaryMap::<VariableId, Vec<VariableId>>::new();
        let mut pending = Vec::new();
        let mut bound = SecondaryMap::<VariableId, BTreeMap<Site, Storage>>::new();
        for (site, name, actual) in bindings.bound {
            bound[name].insert(site, actual);
            match actual {
                Storage::Variable(source) if is_second_name(program, source) => passed_to[source].push(name),
                _ => pending.push((name, actual)),
            }
        }
        let mut targets = SecondaryMap::<VariableId, BTreeSet<Storage>>::new();
        for variable in program.variables.keys().filter(|&variable| !is_second_name(program, variable)) {
            targets[variable].insert(Storage::Variable(variable));
        }
        while let Some((name, storage)) = pending.pop() {
            if targets[name].insert(storage) {
                pending.extend(passed_to[name].iter().map(|&next| (next, storage)));
            }
        }
        let has_closures = calls.passed.iter().any(|&id| program.routines[id].parent != Some(RoutineId::MAIN));
        Aliases { targets, bound, has_closures, has_variants: program.types.has_variants() }
    }

    /// All the storage that `named` may be, over all calls.
    pub fn resolve(&self, named: Storage) -> impl Iterator<Item = Storage> {
        let (targets, itself) = match named {
            Storage::Variable(variable) => (Some(&self.targets[variable]), None),
            _ => (None, Some(named)),
        };
        targets.into_iter().flatten().copied().chain(itself)
    }

    /// Whether two names may stand for overlapping storage at one moment. After `Step(a, b); Step(b, a)`
    /// either parameter may be either array, but no one call makes them the same.
    pub fn may_overlap(&self, program: &Program, a: Storage, b: Storage) -> bool {
        if a == Storage::Anything || b == Storage::Anything {
            return true;
        }
        let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
        while let Some((a, b)) = pending.pop() {
            if a == b {
                return true;
            }
            if !self.resolve(a).any(|x| self.resolve(b).any(|y| x == y)) || !seen.insert((a, b)) {
                continue;
            }
            let (Storage::Variable(x), Storage::Variable(y)) = (a, b) else { return true };
            let (first, second) = (&program.variables[x], &program.variables[y]);
            match (first.kind, second.kind) {
                _ if self.has_closures => return true,
                (VariableKind::Alias, _) => pending.extend(self.bound[x].values().map(|&record| (record, b))),
                (_, VariableKind::Alias) => pending.push((b, a)),
                (VariableKind::Reference, VariableKind::Reference) if first.routine == second.routine => {
                    let beside = |(site, &actual)| Some((actual, *self.bound[y].get(site)?));
                    pending.extend(self.bound[x].iter().filter_map(beside));
                }
                _ => return true,
            }
        }
        false
    }

    /// Whether two names coincide exactly if they overlap at all. No type contains itself, so two
    /// variables of one type do, unless variants lay them over one another askew.
    pub fn are_aligned(&self, program: &Program, a: VariableId, b: VariableId) -> bool {
        !self.has_variants && program.variables[a].ty == program.variables[b].ty
    }
}

pub fn is_second_name(program: &Program, variable: VariableId) -> bool {
    matches!(program.variables[variable].kind, VariableKind::Reference | VariableKind::Alias)
}

/// Gathers each pair of a second name and what it is bound to.
struct Bindings<'a> {
    program: &'a Program,
    calls: &'a CallGraph,
    site: Site,
    bound: Vec<(Site, VariableId, Storage)>,
}

impl<'a> Visitor<'a> for Bindings<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        if let StmtKind::With { alias, record, .. } = &statement.kind {
            self.site += 1;
            self.bound.push((self.site, *alias, Storage::named_by(record)));
        }
        visit::walk_statement(self, statement);
    }

    fn call(&mut self, call: &'a Call) {
        self.site += 1;
        for &target in self.calls.targets(&call.callee) {
            for (&parameter, argument) in self.program.routines[target].signature.parameters.iter().zip(&call.arguments)
            {
                if let (true, Argument::Reference(place)) = (is_second_name(self.program, parameter), argument) {
                    self.bound.push((self.site, parameter, Storage::named_by(place)));
                }
            }
        }
        visit::walk_call(self, call);
    }
}
