//! Warnings about programs that are legal, but sure to go wrong. Each says nothing unless it is sure.

mod join;
mod lock;
mod race;
mod remote;
mod sure;

use crate::depend::Facts;
use crate::diagnostic::Diagnostic;
use crate::ir::visit::{self, Visitor};
use crate::ir::{Child, Program, Stmt, StmtKind};
use crate::limits;

/// `memories` is how many separate memories the machine has.
pub fn warnings(program: &Program, memories: u32) -> Vec<Diagnostic> {
    let mut found = Statements(Vec::new());
    program.routines.values().for_each(|routine| found.statements(&routine.body));
    if found.0.is_empty() {
        return Vec::new();
    }
    let facts = Facts::new(program);
    let mut warnings = join::warnings(program, &facts, &found.0);
    warnings.extend(lock::warnings(program, &facts));
    let remote = if memories > 1 { remote::warnings(program, &found.0) } else { Vec::new() };
    // A child that fails at a shared variable never gets to race on it.
    if remote.is_empty() {
        warnings.extend(race::warnings(program, &facts, &found.0).take(limits::DIAGNOSTICS));
    }
    warnings.extend(remote);
    warnings.sort_by_key(|warning| warning.span);
    warnings.dedup_by_key(|warning| warning.span);
    warnings
}

fn child_of(statement: &Stmt) -> Option<&Child> {
    match &statement.kind {
        StmtKind::Forall(forall) => Some(&forall.child),
        StmtKind::Fork(child) => Some(child),
        _ => None,
    }
}

/// Every FORALL, FORK and JOIN.
struct Statements<'a>(Vec<&'a Stmt>);

impl<'a> Visitor<'a> for Statements<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        if statement.is_creation() || join::is_join(statement) {
            self.0.push(statement);
        }
        visit::walk_statement(self, statement);
    }
}
