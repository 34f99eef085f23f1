//! Which variables a VAR parameter or a WITH may stand for.

use super::calls::CallGraph;
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;

/// Memory that no other `Storage` overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Storage {
    Variable(VariableId),
    /// All that NEW makes.
    Heap,
}

impl Storage {
    /// The variable that a place is named through, which may itself stand for others, or the heap.
    pub fn named_by(place: &Place) -> Storage {
        if place.is_on_heap() { Storage::Heap } else { Storage::Variable(place.root) }
    }
}

pub struct Aliases(SecondaryMap<VariableId, BTreeSet<Storage>>);

impl Aliases {
    pub fn new(program: &Program, calls: &CallGraph) -> Aliases {
        let mut bindings = Bindings { program, calls, bound: Vec::new() };
        program.routines.values().for_each(|routine| bindings.statements(&routine.body));
        let mut passed_to = SecondaryMap::<VariableId, Vec<VariableId>>::new();
        let mut pending = Vec::new();
        for (name, actual) in bindings.bound {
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
        Aliases(targets)
    }

    /// All the storage that `named` may be, over all calls.
    pub fn resolve(&self, named: Storage) -> impl Iterator<Item = Storage> {
        let (targets, heap) = match named {
            Storage::Variable(variable) => (Some(&self.0[variable]), None),
            Storage::Heap => (None, Some(Storage::Heap)),
        };
        targets.into_iter().flatten().copied().chain(heap)
    }
}

fn is_second_name(program: &Program, variable: VariableId) -> bool {
    matches!(program.variables[variable].kind, VariableKind::Reference | VariableKind::Alias)
}

/// Gathers each pair of a second name and what it is bound to.
struct Bindings<'a> {
    program: &'a Program,
    calls: &'a CallGraph,
    bound: Vec<(VariableId, Storage)>,
}

impl<'a> Visitor<'a> for Bindings<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        if let StmtKind::With { alias, record, .. } = &statement.kind {
            self.bound.push((*alias, Storage::named_by(record)));
        }
        visit::walk_statement(self, statement);
    }

    fn call(&mut self, call: &'a Call) {
        for &target in self.calls.targets(&call.callee) {
            for (&parameter, argument) in self.program.routines[target].signature.parameters.iter().zip(&call.arguments)
            {
                if let (true, Argument::Reference(place)) = (is_second_name(self.program, parameter), argument) {
                    self.bound.push((parameter, Storage::named_by(place)));
                }
            }
        }
        visit::walk_call(self, call);
    }
}
