//! Leaves out the library's routines and variables that a program does not reach.

use crate::depend::calls::routines_passed;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::{Call, Callee, Place, Program, RoutineId, Stmt};
use crate::source::{Sources, Span};
use crate::syntax::ast::{self, Declaration};
use bumpalo::Bump;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// The units with only those declarations that `program`, which was checked with all of them, needs.
pub fn reached<'a>(
    units: &[ast::Unit<'a>],
    program: &Program,
    sources: &Sources,
    arena: &'a Bump,
) -> Vec<ast::Unit<'a>> {
    let mut search =
        Search { program, inner: SecondaryMap::new(), declarations: FxHashSet::default(), pending: Vec::new() };
    for (id, routine) in program.routines.iter() {
        if let Some(parent) = routine.parent.filter(|&parent| parent != RoutineId::MAIN) {
            search.inner[parent].push(id);
        }
    }
    program.routines.iter().filter(|(_, it)| !sources.is_library(it.span)).for_each(|(id, _)| search.reach(id));
    while let Some(id) = search.pending.pop() {
        search.statements(&program.routines[id].body);
    }
    let prune = |unit: &ast::Unit<'a>| {
        if !sources.is_library(unit.name.span) {
            return *unit;
        }
        // A routine of the interface is known by its place there, and its body by its name.
        let declared = unit.interface.iter().chain(unit.implementation.declarations).flat_map(names);
        let needed: FxHashSet<String> = declared
            .filter(|name| search.declarations.contains(&name.span))
            .map(|name| name.text.to_ascii_lowercase())
            .collect();
        let is_needed = |name: &ast::Name| needed.contains(&name.text.to_ascii_lowercase());
        let [interface, declarations] =
            [unit.interface, unit.implementation.declarations].map(|all| keep(all, &is_needed, arena));
        ast::Unit { interface, implementation: ast::Block { declarations, ..unit.implementation }, ..*unit }
    };
    units.iter().map(prune).collect()
}

/// The routine or the variables that are declared.
fn names<'a>(declaration: &Declaration<'a>) -> Vec<ast::Name<'a>> {
    match declaration {
        Declaration::Routine(heading, _) => vec![heading.name],
        Declaration::Variables(groups) => groups.iter().flat_map(|group| group.names).copied().collect(),
        _ => Vec::new(),
    }
}

/// Variables that are declared together stay or go together.
fn keep<'a>(all: &[Declaration<'a>], is_needed: &dyn Fn(&ast::Name) -> bool, arena: &'a Bump) -> &'a [Declaration<'a>] {
    let kept = all.iter().filter_map(|&declaration| match declaration {
        Declaration::Routine(heading, _) => is_needed(&heading.name).then_some(declaration),
        Declaration::Variables(groups) => {
            let groups: Vec<_> = groups.iter().filter(|group| group.names.iter().any(is_needed)).copied().collect();
            Some(Declaration::Variables(arena.alloc_slice_copy(&groups)))
        }
        _ => Some(declaration),
    });
    arena.alloc_slice_copy(&kept.collect::<Vec<_>>())
}

struct Search<'a> {
    program: &'a Program,
    inner: SecondaryMap<RoutineId, Vec<RoutineId>>,
    /// Where the routines and variables found so far are declared.
    declarations: FxHashSet<Span>,
    pending: Vec<RoutineId>,
}

impl Search<'_> {
    /// A routine is kept whole, with the routines in it, and so with all that those reach.
    fn reach(&mut self, id: RoutineId) {
        if self.declarations.insert(self.program.routines[id].span) {
            self.pending.push(id);
            std::mem::take(&mut self.inner[id]).into_iter().for_each(|inner| self.reach(inner));
        }
    }
}

impl<'a> Visitor<'a> for Search<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.declarations.extend(statement.as_for().map(|it| self.program.variables[it.index].span));
        visit::walk_statement(self, statement);
    }

    fn place(&mut self, place: &'a Place, _: Use) {
        self.declarations.insert(self.program.variables[place.root].span);
        visit::walk_place(self, place);
    }

    fn call(&mut self, call: &'a Call) {
        if let Callee::Routine(id) = call.callee {
            self.reach(id);
        }
        routines_passed(call).for_each(|id| self.reach(id));
        visit::walk_call(self, call);
    }
}
