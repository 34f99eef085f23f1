//! What the paralleliser knows of the whole program.

use super::liveness::Liveness;
use super::work::Estimator;
use crate::depend::Facts;
use crate::depend::alias::Storage;
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::source::Span;
use crate::transform::Target;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// What a call of a recursive routine is taken to cost, in calls of its body.
const RECURSIVE_CALLS: f64 = 50.0;

#[derive(Default)]
pub struct Survey {
    pub liveness: Liveness,
    /// The work of one call of each routine.
    pub costs: SecondaryMap<RoutineId, f64>,
    /// Whether it may reach a WHILE, a REPEAT or a recursion.
    pub is_unbounded: SecondaryMap<RoutineId, bool>,
    /// The routines that are called in a loop or a recursion.
    pub repeated: FxHashSet<RoutineId>,
    /// Whether a call of each routine may ask which process or processor it is on.
    pub asks_identity: SecondaryMap<RoutineId, bool>,
    /// Whether the program ever looks at `%MYID`, which more processes would change.
    pub counts_processes: bool,
    /// What FORK children touch.
    pub forked: FxHashSet<Storage>,
    /// The routines that children run, and the heads of the loops in children's statements.
    busy_routines: FxHashSet<RoutineId>,
    busy_loops: FxHashSet<Span>,
    /// Whether the planner is inside a loop that has just been made parallel, and the heads of all those.
    pub is_inside: bool,
    pub settled: FxHashSet<Span>,
    /// The heads of the loops that are to get threads once they have been planned.
    pub waiting: FxHashSet<Span>,
    /// The heads and indices of the loops that had no way to run in parallel as they were written.
    pub refused: FxHashSet<(Span, VariableId)>,
    /// Whether the loops in view have been planned, so that it is known which are vector code.
    pub is_planned: bool,
}

impl Survey {
    pub fn new(program: &Program, facts: &Facts, target: &Target) -> Survey {
        let calls = |id: RoutineId| visit::calls(|v| v.statements(&program.routines[id].body));
        let asks_number = |id| calls(id).iter().any(|call| call.callee == Callee::Builtin(Builtin::Process));
        let mut survey = Survey {
            liveness: Liveness::new(program, &facts.calls),
            asks_identity: facts.calls.reaches(|id| calls(id).into_iter().any(is_about_identity)),
            counts_processes: program.routines.keys().any(asks_number),
            ..Survey::default()
        };
        let recursive = facts.calls.groups.iter().filter(|group| facts.calls.is_recursive(group)).flatten();
        let recursive: FxHashSet<RoutineId> = recursive.copied().collect();
        let is_open = |it: &Stmt| it.is_loop() && it.as_for().is_none();
        survey.is_unbounded = facts
            .calls
            .reaches(|id| recursive.contains(&id) || visit::any_statement(&program.routines[id].body, is_open));
        for (id, routine) in program.routines.iter() {
            note_repeated(facts, &routine.body, recursive.contains(&id), &mut survey.repeated);
        }
        for group in &facts.calls.groups {
            for &id in group.iter().filter(|&&id| id != RoutineId::MAIN) {
                let once = Estimator::new(program, &survey, target).guess(&program.routines[id].body);
                survey.costs[id] = once * if facts.calls.is_recursive(group) { RECURSIVE_CALLS } else { 1.0 };
            }
        }
        for routine in program.routines.values() {
            visit::each_statement(&routine.body, |statement| {
                if statement.is_creation() {
                    survey.occupy(facts, statement);
                    statement.each(|inner| {
                        survey.busy_loops.extend(inner.is_loop().then_some(inner.span));
                    });
                }
                if matches!(statement.kind, StmtKind::Fork(_)) {
                    let touched = facts.summaries.gather(program, &facts.calls, |v| v.statement(statement));
                    survey.forked.extend(touched.into_keys().flat_map(|named| facts.aliases.resolve(named)));
                }
            });
        }
        survey
    }

    /// Notes that all that a statement calls will be run by children.
    pub fn occupy(&mut self, facts: &Facts, statement: &Stmt) {
        reach(facts, statement, &mut self.busy_routines);
    }

    /// Whether a loop may be run by a child, so that the processors are shared out already.
    pub fn is_busy(&self, routine: RoutineId, head: Span) -> bool {
        self.busy_routines.contains(&routine) || self.busy_loops.contains(&head)
    }
}

fn note_repeated(facts: &Facts, statements: &[Stmt], are_repeated: bool, repeated: &mut FxHashSet<RoutineId>) {
    for statement in statements {
        if are_repeated || statement.is_loop() {
            reach(facts, statement, repeated);
        } else {
            statement.bodies().into_iter().for_each(|body| note_repeated(facts, body, false, repeated));
        }
    }
}

pub fn is_about_identity(call: &Call) -> bool {
    matches!(call.callee, Callee::Builtin(Builtin::Process | Builtin::Processor))
}

/// Adds the routines that a statement may call, directly or through others that are not there yet.
pub fn reach(facts: &Facts, statement: &Stmt, reached: &mut FxHashSet<RoutineId>) {
    let calls = visit::calls(|v| v.statement(statement));
    let mut pending: Vec<RoutineId> =
        calls.iter().flat_map(|call| facts.calls.targets(&call.callee)).copied().collect();
    while let Some(routine) = pending.pop() {
        if reached.insert(routine) {
            pending.extend(&facts.calls.callees[routine]);
        }
    }
}
