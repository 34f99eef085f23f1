//! A variable that the children of a FORALL race on.
//!
//! The FORALL is read as a FOR loop. A dependence that the loop would carry is a race, if it is proved,
//! no condition guards either end, and the children never synchronise.

use super::sure::{self, Action};
use crate::depend::Facts;
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{AccessId, LoopId, StatementId};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::source::Span;

const NOTE: &str = "the result depends on which child gets there first";

pub fn warnings<'a>(
    program: &'a Program,
    facts: &'a Facts,
    statements: &'a [&Stmt],
) -> impl Iterator<Item = Diagnostic> {
    let routines = facts.calls.reaches(|id| synchronises(&program.routines[id].body));
    statements.iter().filter_map(move |statement| {
        let StmtKind::Forall(forall) = &statement.kind else { return None };
        let (private, body) = match &forall.child.work {
            Work::Statements { private, body } => (private.clone(), body.clone()),
            // The arguments are the parent's job.
            Work::Call(call) => {
                let kind = StmtKind::Call(Call { arguments: Vec::new(), ..*call });
                (Vec::new(), vec![Stmt { kind, span: call.span }])
            }
        };
        let mut called =
            visit::calls(|v| v.statements(&body)).into_iter().flat_map(|call| facts.calls.targets(&call.callee));
        if !has_several_children(forall) || synchronises(&body) || called.any(|&id| routines[id]) {
            return None;
        }
        let block = Stmt { kind: StmtKind::Block { locals: private, body }, span: statement.span };
        in_statements(program, facts, forall, block).or_else(|| in_calls(program, facts, forall, statement.span))
    })
}

/// Whether the statements may wait for another process. A loop with an empty body waits on a variable.
fn synchronises(statements: &[Stmt]) -> bool {
    use Builtin::*;
    let waits = |call: &Call| {
        matches!(call.callee, Callee::Builtin(Send | Receive | Ready | Lock | Unlock | Duration | Atomic(_)))
    };
    let spins =
        |statement: &Stmt| statement.as_for().is_none() && statement.is_loop() && statement.bodies()[0].is_empty();
    visit::calls(|v| v.statements(statements)).into_iter().any(waits) || visit::any_statement(statements, spins)
}

fn in_statements(program: &Program, facts: &Facts, forall: &Forall, child: Stmt) -> Option<Diagnostic> {
    let (index, span) = (program.place(forall.index, program.variables[forall.index].span), child.span);
    let as_loop = For::new(&index, [forall.from.clone(), forall.to.clone()], vec![child]).at(span);
    let graph = Graph::new(program, facts, &[], &as_loop)?;
    let races = graph.dependences.iter().filter(|dependence| dependence.level == 0 && dependence.doubt.is_none());
    // A write and a read explain more than two writes do.
    let described = races.filter_map(|race| Some((race.kind, describe(&graph, race)?)));
    described.min_by_key(|(kind, _)| *kind).map(|(_, warning)| warning)
}

/// The graph knows only what a call may do. So here: a whole variable that every child's call is sure to write.
fn in_calls(program: &Program, facts: &Facts, forall: &Forall, head: Span) -> Option<Diagnostic> {
    // Only what the children share is among their effects.
    let shared = facts.summaries.gather(program, &facts.calls, |v| v.work(&forall.child.work));
    let is_race = |access: &sure::Access| {
        let is_shared = shared.contains_key(&Storage::Variable(access.target.variable));
        access.is_in_call && access.action == Action::Write && access.target.is_whole && is_shared
    };
    let write = sure::accesses(program, &forall.child.work).into_iter().find(is_race)?;
    let name = &program.variables[write.target.variable].name;
    let warning = Diagnostic::new(Code::Race, write.span, format!("the children of a FORALL race on `{name}`"));
    let warning = warning.label("every child writes it here").related(head, "the children are created here");
    Some(
        warning
            .note(NOTE)
            .help("guard it with LOCK and UNLOCK, or declare it in the routine, so that each call has its own"),
    )
}

/// Bounds that are not known are taken to give several, unless GROUPING may make them one.
fn has_several_children(forall: &Forall) -> bool {
    let size = forall.grouping.as_ref().map_or(Some(1), |size| size.constant);
    match forall.from.constant.zip(forall.to.constant) {
        Some((from, to)) => size.is_some_and(|size| to.saturating_sub(from) >= size),
        None => size == Some(1),
    }
}

fn describe(graph: &Graph, race: &Dependence) -> Option<Diagnostic> {
    let region = &graph.region;
    let always_runs = |id: StatementId| {
        let mut around = std::iter::successors(region.statements[id].parent, |up| region.statements[up.0].parent);
        around.all(|(up, _)| {
            matches!(
                region.statements[up].source.kind,
                StmtKind::For(_) | StmtKind::Block { .. } | StmtKind::With { .. }
            )
        })
    };
    // In `FOR i := first TO last`, each child may well have a range of its own.
    let has_known_range = |&id: &LoopId| {
        let it = &region.loops[id];
        [&it.from, &it.to].into_iter().all(|bound| bound.as_ref().is_some_and(|bound| bound.holds_at(0, 1)))
    };
    let place = |id: AccessId| {
        let access = &region.accesses[id];
        let is_placed = |place: &&Place| place.whole().is_some() || access.loops[1..].iter().all(has_known_range);
        access.place().filter(is_placed).filter(|_| always_runs(access.statement))
    };
    let jumps = region.statements.values().any(|statement| matches!(statement.source.kind, StmtKind::Goto(_)));
    let (source, sink) = (place(race.source)?, place(race.sink).filter(|_| !jumps)?);
    let (write, other) = if race.kind == Kind::Anti { (sink, source) } else { (source, sink) };
    let variable = &region.program.variables[write.root];
    let warning =
        Diagnostic::new(Code::Race, write.span, format!("the children of this FORALL race on `{}`", variable.name));
    let warning = match race.kind {
        Kind::Output if write.span == other.span => warning.label("several children write the same place here"),
        Kind::Output => {
            warning.label("one child writes here").related(other.span, "while another writes the same place here")
        }
        _ => warning.label("one child writes here").related(other.span, "while another reads the same place here"),
    };
    Some(warning.note(NOTE).help(if write.whole().is_some() {
        "guard it with LOCK and UNLOCK, or give each child its own: `DO VAR t: ...; BEGIN ... END`"
    } else {
        "let each child write only what no other touches, for example into a second array"
    }))
}
