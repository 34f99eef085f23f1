//! A lock that only one process can reach: a local variable, or a parameter that lacks its VAR.

use crate::depend::Facts;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use rustc_hash::FxHashSet;

/// The variables that a routine locks or uses an atomic instruction on, by itself or through `relayed` parameters.
fn synchronised<'a>(program: &'a Program, id: RoutineId, relayed: &FxHashSet<VariableId>) -> Vec<(&'a Place, Callee)> {
    let mut places = Vec::new();
    for call in visit::calls(|v| visit::Visitor::statements(v, &program.routines[id].body)) {
        for (position, argument) in call.arguments.iter().enumerate() {
            let synchronises = match call.callee {
                Callee::Builtin(Builtin::Lock | Builtin::Atomic(_)) => true,
                Callee::Routine(callee) => relayed.contains(&program.routines[callee].signature.parameters[position]),
                _ => false,
            };
            match argument {
                Argument::Reference(place) if synchronises && !place.is_on_heap() => places.push((place, call.callee)),
                _ => {}
            }
        }
    }
    places
}

pub fn warnings(program: &Program, facts: &Facts) -> Vec<Diagnostic> {
    let mut relayed = FxHashSet::default();
    facts.calls.solve(|id| {
        let before = relayed.len();
        let roots = synchronised(program, id, &relayed).into_iter().map(|(place, _)| place.root);
        relayed.extend(roots.filter(|&root| program.variables[root].kind == VariableKind::Reference));
        relayed.len() > before
    });
    // Only a process that is created during a call can reach that call's variables.
    let creates = facts.calls.reaches(|id| visit::any_statement(&program.routines[id].body, Stmt::is_creation));
    let mut warned = FxHashSet::default();
    let places = program.routines.keys().flat_map(|id| synchronised(program, id, &relayed));
    let warn = |(place, callee): (&Place, Callee)| {
        let Variable { name, kind, routine, span, .. } = &program.variables[place.root];
        let owner = &program.routines[*routine];
        let is_copy = owner.signature.parameters.contains(&place.root);
        // One routine may serve shared and private records alike, each with its lock beside its data.
        let may_hold_data = matches!(program.types[place.ty], Type::Record { .. })
            && matches!(callee, Callee::Routine(id) if !program.library.holds(program.routines[id].span));
        let is_private = *kind == VariableKind::Own && *routine != RoutineId::MAIN && !creates[*routine];
        if !is_private || (may_hold_data && !is_copy) || !warned.insert(place.root) {
            return None;
        }
        let (origin, help) = if is_copy {
            ("gets a copy of its own", "make it a VAR parameter")
        } else {
            ("has one of its own", "declare it outside the routine, where the processes share it")
        };
        let warning = Diagnostic::new(Code::PrivateLock, place.span, format!("no other process can reach `{name}`"));
        let origin = format!("each call of `{}` {origin}", owner.name);
        Some(warning.label("so this synchronises with nobody").related(*span, origin).help(help))
    };
    places.filter_map(warn).collect()
}
