//! An access to a global variable that is sure to fail, from a child that is sure not to be on processor 0.

use super::sure::{self, Access, Action};
use crate::diagnostic::{Code, Diagnostic, remote_help as help};
use crate::ir::*;
use crate::source::Span;
use rustc_hash::FxHashSet;

/// Looks at the children that the main program creates in its own statements. `statements` are all the
/// program's FORALLs and FORKs.
pub fn warnings(program: &Program, statements: &[&Stmt]) -> Vec<Diagnostic> {
    let main = &program.routines[RoutineId::MAIN];
    let globals: FxHashSet<VariableId> = main.locals.iter().copied().collect();
    let ports = statements.iter().filter_map(|statement| super::child_of(statement)).flat_map(|child| &child.ports);
    let ported: FxHashSet<VariableId> = ports.map(|port| port.root).collect();
    // A PORT through a VAR parameter may move any channel.
    let knows_ports = ported.iter().all(|&root| program.variables[root].kind == VariableKind::Own);
    let fails = |access: &Access| match access.action {
        _ if !globals.contains(&access.target.variable) => false,
        Action::Read => true,
        Action::Write => access.name == access.target.variable,
        Action::Receive => knows_ports && !ported.contains(&access.target.variable),
    };
    let mut warnings = Vec::new();
    let mut pending: Vec<&Stmt> = main.body.iter().collect();
    while let Some(statement) = pending.pop() {
        let forall = if let StmtKind::Forall(forall) = &statement.kind { Some(&**forall) } else { None };
        match super::child_of(statement) {
            Some(child) if leaves_home(child, forall) => {
                let first = sure::accesses(program, &child.work).into_iter().find(fails);
                warnings.extend(first.map(|access| describe(program, access, statement.span)));
            }
            Some(_) => {}
            None => pending.extend(statement.bodies().into_iter().flatten()),
        }
    }
    warnings
}

/// Whether some child is sure to be on another processor than 0.
fn leaves_home(child: &Child, forall: Option<&Forall>) -> bool {
    let Some(forall) = forall else {
        return child.processor.as_ref().is_none_or(|processor| processor.constant.is_some_and(|number| number != 0));
    };
    let Some((from, to)) = forall.from.constant.zip(forall.to.constant).filter(|(from, to)| from <= to) else {
        return false;
    };
    let Some(processor) = &child.processor else { return true };
    let last = if forall.grouping.is_some() { from } else { to };
    [from, last].into_iter().any(|value| evaluate(processor, forall.index, value).is_some_and(|number| number != 0))
}

fn evaluate(expression: &Expr, index: VariableId, value: Word) -> Option<Word> {
    expression.constant.or_else(|| match &expression.kind {
        ExprKind::Load(place) if place.whole() == Some(index) => Some(value),
        ExprKind::Binary(op, a, b) => op.apply(evaluate(a, index, value)?, evaluate(b, index, value)?),
        _ => None,
    })
}

fn describe(program: &Program, access: Access, creation: Span) -> Diagnostic {
    let Variable { name, kind, .. } = &program.variables[access.name];
    let (verb, advice) = match (access.action, kind) {
        (Action::Receive, _) => ("receive from", help::RECEIVE),
        (Action::Write, _) => ("write", help::WRITE),
        (Action::Read, VariableKind::Reference) => ("read", help::READ_ARGUMENT),
        (Action::Read, _) => ("read", help::READ),
    };
    let message = format!("a child on another processor will fail to {verb} `{name}`");
    let warning = Diagnostic::new(Code::SureRemoteAccess, access.span, message);
    warning.label("this is in the memory of processor 0").related(creation, "the child is created here").help(advice)
}
