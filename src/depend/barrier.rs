//! The statements that nothing may be moved across, whatever variables they touch.

use super::calls::CallGraph;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Barrier {
    /// A WHILE or REPEAT. If it never ends, what follows it must never run, and never fail.
    OpenLoop,
    /// A GOTO, or a label.
    Jump,
    /// NEW or DISPOSE.
    Allocation,
    /// It creates, waits for or talks to a process, or looks at the clock.
    Synchronisation,
    InputOutput,
}

impl Barrier {
    /// Whether the order of two iterations that both reach it can be seen from outside.
    pub fn is_observable(self) -> bool {
        self != Barrier::OpenLoop
    }
}

/// The strongest barrier that a call of each routine may reach.
pub struct Barriers(SecondaryMap<RoutineId, Option<Barrier>>);

impl Barriers {
    pub fn new(program: &Program, calls: &CallGraph) -> Barriers {
        let mut barriers = Barriers(SecondaryMap::new());
        calls.solve(|id| {
            let mut found = barriers.0[id];
            visit::each_statement(&program.routines[id].body, |statement| {
                found = found.max(barriers.of(calls, statement).map(|(barrier, _)| barrier));
            });
            std::mem::replace(&mut barriers.0[id], found) != found
        });
        barriers
    }

    /// What makes the statement itself a barrier, leaving aside the statements in it, and the routine
    /// in which that lies if it lies in one.
    pub fn of(&self, calls: &CallGraph, statement: &Stmt) -> Option<(Barrier, Option<Callee>)> {
        let own = match statement.kind {
            StmtKind::Read { .. } | StmtKind::Write { .. } => Some(Barrier::InputOutput),
            StmtKind::Forall(_) | StmtKind::Fork(_) => Some(Barrier::Synchronisation),
            StmtKind::Goto(_) | StmtKind::Label(_) => Some(Barrier::Jump),
            StmtKind::While { .. } | StmtKind::Repeat { .. } => Some(Barrier::OpenLoop),
            _ => None,
        };
        let mut search = Search { barriers: self, calls, found: own.map(|barrier| (barrier, None)) };
        search.statement(statement);
        search.found
    }
}

fn of_builtin(builtin: Builtin) -> Option<Barrier> {
    use Builtin::*;
    match builtin {
        Offer | Processor | Process | Pack | Unpack | Overlap => None,
        Reset | Rewrite | Get | Put | Page | Eof | Eoln => Some(Barrier::InputOutput),
        New | Dispose => Some(Barrier::Allocation),
        Send | Receive | Ready | Join | Lock | Unlock | Atomic(_) => Some(Barrier::Synchronisation),
        Duration | Clock | SeqTime | SeqOn | SeqOff => Some(Barrier::Synchronisation),
    }
}

struct Search<'a> {
    barriers: &'a Barriers,
    calls: &'a CallGraph,
    found: Option<(Barrier, Option<Callee>)>,
}

impl Search<'_> {
    fn meet(&mut self, barrier: Option<Barrier>, routine: Option<Callee>) {
        if barrier > self.found.map(|(known, _)| known) {
            self.found = barrier.map(|barrier| (barrier, routine));
        }
    }
}

impl<'a> Visitor<'a> for Search<'_> {
    fn statements(&mut self, _: &'a [Stmt]) {}

    fn place(&mut self, place: &'a Place, _: Use) {
        visit::walk_place(self, place);
        self.meet(place.is_in_buffer().then_some(Barrier::InputOutput), None);
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        if let Callee::Builtin(builtin) = call.callee {
            self.meet(of_builtin(builtin), None);
        }
        for &routine in self.calls.targets(&call.callee) {
            self.meet(self.barriers.0[routine], Some(call.callee));
        }
    }
}
