//! A JOIN in a process that never forks.

use crate::depend::Facts;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::source::Span;
use cranelift_entity::SecondaryMap;

pub fn is_join(statement: &Stmt) -> bool {
    matches!(statement.kind, StmtKind::Call(Call { callee: Callee::Builtin(Builtin::Join), .. }))
}

/// What some code does in the process that runs it, with all that it calls.
#[derive(Clone, Copy, Default, PartialEq)]
struct Habits {
    join: Option<Span>,
    forks: bool,
    has_forall: bool,
}

struct Survey<'a> {
    facts: &'a Facts,
    routines: &'a SecondaryMap<RoutineId, Habits>,
    found: Habits,
}

impl<'a> Visitor<'a> for Survey<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.found.join = self.found.join.or(is_join(statement).then_some(statement.span));
        self.found.forks |= matches!(statement.kind, StmtKind::Fork(_));
        self.found.has_forall |= matches!(statement.kind, StmtKind::Forall(_));
        visit::walk_statement(self, statement);
    }

    /// Of a child's work, only a call's arguments are this process's.
    fn work(&mut self, work: &'a Work) {
        if let Work::Call(call) = work {
            visit::walk_call(self, call);
        }
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        for &target in self.facts.calls.targets(&call.callee) {
            let Habits { join, forks, has_forall } = self.routines[target];
            // A routine parameter may stand for another routine than this.
            self.found.join = self.found.join.or(join.filter(|_| call.callee == Callee::Routine(target)));
            self.found.forks |= forks;
            self.found.has_forall |= has_forall;
        }
    }
}

pub fn warnings(program: &Program, facts: &Facts, statements: &[&Stmt]) -> Vec<Diagnostic> {
    let mut routines = SecondaryMap::<RoutineId, Habits>::new();
    facts.calls.solve(|id| {
        let mut survey = Survey { facts, routines: &routines, found: routines[id] };
        survey.statements(&program.routines[id].body);
        let found = survey.found;
        std::mem::replace(&mut routines[id], found) != found
    });
    let children = statements.iter().filter_map(|statement| {
        let work = &super::child_of(statement)?.work;
        let mut survey = Survey { facts, routines: &routines, found: Habits::default() };
        visit::walk_work(&mut survey, work);
        Some((survey.found, Some(statement.span)))
    });
    let warn = |(habits, creation): (Habits, Option<Span>)| {
        let mut warning = Diagnostic::new(
            Code::LoneJoin,
            habits.join.filter(|_| !habits.forks)?,
            "this JOIN has no FORK, and will wait for ever",
        )
        .label("it waits for a FORK child of the process that runs it");
        if let Some(creation) = creation {
            warning = warning.related(creation, "that process is created here, and forks nothing");
        }
        Some(if habits.has_forall {
            warning.help("FORALL waits for its own children: remove the JOIN")
        } else {
            warning
        })
    };
    children.chain([(routines[RoutineId::MAIN], None)]).filter_map(warn).collect()
}
