//! The variables whose values never outlast an iteration, so that no loop need leave its last value in them.
//!
//! Such a variable is read only where straight-line code has just assigned it, or in a loop that leaves it alone.
//! That takes one walk, and holds for loops that rewrites make later. The paralleliser asks about one loop at a time,
//! which takes a full analysis of liveness.

use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;

pub struct Scratch {
    may_outlast: SecondaryMap<VariableId, bool>,
}

impl Scratch {
    pub fn new(program: &Program) -> Scratch {
        let mut walk = Walk { may_outlast: SecondaryMap::with_default(true), fresh: Vec::new() };
        for (id, variable) in program.variables.iter() {
            walk.may_outlast[id] =
                variable.kind != VariableKind::Own || program.routines[variable.routine].result == Some(id);
        }
        for routine in program.routines.values() {
            walk.fresh.clear();
            walk.statements(&routine.body);
        }
        Scratch { may_outlast: walk.may_outlast }
    }

    /// Whether nothing ever reads what a loop that assigns the variable has left in it.
    pub fn contains(&self, variable: VariableId) -> bool {
        !self.may_outlast[variable]
    }
}

/// With more than this, the oldest are forgotten, so that the walk takes linear time.
const MOST_FRESH: usize = 64;

struct Walk {
    may_outlast: SecondaryMap<VariableId, bool>,
    /// The variables that are sure to have been assigned last by a statement outside any finished loop.
    fresh: Vec<VariableId>,
}

impl Walk {
    fn assign(&mut self, variable: VariableId) {
        self.fresh.retain(|&other| other != variable);
        self.fresh.push(variable);
        self.fresh.drain(..self.fresh.len().saturating_sub(MOST_FRESH));
    }

    /// Walks bodies of which one runs, and keeps what is fresh after each.
    fn alternatives(&mut self, bodies: Vec<&[Stmt]>) {
        let (before, mut after) = (self.fresh.clone(), None::<Vec<VariableId>>);
        for body in bodies {
            self.fresh.clone_from(&before);
            self.statements(body);
            after.get_or_insert_with(|| self.fresh.clone()).retain(|variable| self.fresh.contains(variable));
        }
        self.fresh = after.unwrap_or_default();
    }

    /// Forgets what a loop or a child may assign: that may come from another iteration.
    fn forget_assigned(&mut self, statement: &Stmt) {
        let calls = visit::calls(|v| v.statement(statement));
        let is_opaque = calls.iter().any(|call| !matches!(call.callee, Callee::Builtin(_)))
            || statement.any(|inner| {
                let assigned = inner.assigned_variable();
                self.fresh.retain(|&variable| Some(variable) != assigned);
                matches!(inner.kind, StmtKind::Read { .. })
            });
        if is_opaque {
            self.fresh.clear();
        }
    }
}

impl<'a> Visitor<'a> for Walk {
    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::If { condition: value, .. } | StmtKind::Case { selector: value, .. } => {
                self.expression(value);
                self.alternatives(statement.bodies());
            }
            StmtKind::For(counted) => {
                [&counted.from, &counted.to].into_iter().for_each(|bound| self.expression(bound));
                self.forget_assigned(statement);
                let outside = self.fresh.clone();
                self.assign(counted.index);
                self.statements(&counted.body);
                self.fresh.retain(|variable| outside.contains(variable));
            }
            StmtKind::While { .. } | StmtKind::Repeat { .. } | StmtKind::Forall(_) | StmtKind::Fork(_) => {
                self.forget_assigned(statement);
                let outside = self.fresh.clone();
                visit::walk_statement(self, statement);
                self.fresh.retain(|variable| outside.contains(variable));
            }
            StmtKind::Block { locals, body } => {
                locals.iter().for_each(|&local| self.assign(local));
                self.statements(body);
            }
            StmtKind::Label(_) => self.fresh.clear(),
            _ => visit::walk_statement(self, statement),
        }
    }

    fn place(&mut self, place: &'a Place, usage: Use) {
        visit::walk_place(self, place);
        match (usage, place.whole()) {
            (Use::Write, Some(variable)) => self.assign(variable),
            (Use::Reference, _) => self.may_outlast[place.root] = true,
            _ => self.may_outlast[place.root] |= !self.fresh.contains(&place.root),
        }
    }

    /// The routine may have a loop that assigns a variable from outside it.
    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        if !matches!(call.callee, Callee::Builtin(_)) {
            self.fresh.clear();
        }
    }
}
