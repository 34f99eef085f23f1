//! A variable that the children of a FORALL race on.
//!
//! The FORALL is read as a FOR loop. A dependence that the loop would carry is a race, if it is proved,
//! no condition guards either end, and the children never synchronise.

use crate::depend::Facts;
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{AccessId, StatementId};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;

pub fn warnings<'a>(
    program: &'a Program,
    facts: &'a Facts,
    statements: &'a [&Stmt],
) -> impl Iterator<Item = Diagnostic> {
    let is_synchronisation = |call: &Call| {
        use Builtin::*;
        matches!(call.callee, Callee::Builtin(Send | Receive | Ready | Lock | Unlock | Duration))
    };
    let synchronises = facts
        .calls
        .reaches(|id| visit::calls(|v| v.statements(&program.routines[id].body)).into_iter().any(is_synchronisation));
    statements.iter().filter_map(move |statement| {
        let StmtKind::Forall(forall) = &statement.kind else { return None };
        let Work::Statements { private, body } = &forall.child.work else { return None };
        let may_wait = |call: &Call| is_synchronisation(call) || facts.calls.targets(&call.callee).iter().any(|&id| synchronises[id]);
        // A loop with an empty body waits on a variable, which may be how the children take turns.
        let spins = |statement: &Stmt| matches!(&statement.kind, StmtKind::While { body, .. } | StmtKind::Repeat { body, .. } if body.is_empty());
        if !has_several_children(forall) || visit::calls(|v| v.statements(body)).into_iter().any(may_wait) || visit::any_statement(body, spins) {
            return None;
        }
        let body = vec![Stmt { kind: StmtKind::Block { locals: private.clone(), body: body.clone() }, span: statement.span }];
        let (index, from, to) = (forall.index, forall.from.clone(), forall.to.clone());
        let (index_span, hints) = (program.variables[index].span, Hints::default());
let kind = StmtKind::For(For { index, index_span, from, to, step: 1, hints, vector: false, body });
        let as_loop = Stmt { kind, span: statement.span };
        let graph = Graph::new(program, facts, &[], &as_loop)?;
        let races = graph.dependences.iter().filter(|dependence| dependence.level == 0 && dependence.doubt.is_none());
        // A write and a read explain more than two writes do.
        races.filter_map(|race| Some((race.kind, describe(&graph, race)?))).min_by_key(|(kind, _)| *kind).map(|(_, warning)| warning)
    })
}

fn has_several_children(forall: &Forall) -> bool {
    match (&forall.grouping, forall.from.constant.zip(forall.to.constant)) {
        (None, _) => true,
        (Some(size), bounds) => {
            size.constant.zip(bounds).is_some_and(|(size, (from, to))| to.saturating_sub(from) >= size)
        }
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
    let place = |id: AccessId| region.accesses[id].place().filter(|_| always_runs(region.accesses[id].statement));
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
    Some(warning.note("the result depends on which child gets there first").help(if write.whole().is_some() {
        "guard it with LOCK and UNLOCK, or give each child its own: `DO VAR t: ...; BEGIN ... END`"
    } else {
        "let each child write only what no other touches, for example into a second array"
    }))
}
