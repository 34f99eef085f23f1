//! What a child is sure to touch: its accesses that no condition guards, followed into its calls.

use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::source::Span;

/// How many calls deep a child is followed, and how many statements of it at most.
const CALLS_FOLLOWED: usize = 3;
const STATEMENTS_FOLLOWED: usize = 200;

/// An access to a variable that is declared outside the routines that the child calls.
#[derive(Clone, Copy)]
pub struct Access {
    /// The variable as it is named at `span`, which may be a VAR parameter.
    pub name: VariableId,
    pub span: Span,
    pub target: Target,
    pub action: Action,
    pub is_in_call: bool,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub variable: VariableId,
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Read,
    Write,
    Receive,
}

/// In the order in which the child makes them.
pub fn accesses(program: &Program, work: &Work) -> Vec<Access> {
    let mut search = Search { program, bound: Vec::new(), depth: 0, budget: STATEMENTS_FOLLOWED, found: Vec::new() };
    match work {
        Work::Call(call) => search.enter(call),
        Work::Statements { body, .. } => search.statements(body),
    }
    search.found
}

struct Search<'a> {
    program: &'a Program,
    /// What the VAR parameters of the call being followed stand for.
    bound: Vec<(VariableId, Target)>,
    depth: usize,
    budget: usize,
    found: Vec<Access>,
}

impl<'a> Search<'a> {
    fn target(&self, place: &Place) -> Option<Target> {
        let variable = &self.program.variables[place.root];
        let is_outside = variable.kind == VariableKind::Own && (self.depth == 0 || variable.routine == RoutineId::MAIN);
        let bound = self.bound.iter().find(|(parameter, _)| *parameter == place.root).map(|(_, target)| *target);
        let target = bound.or(is_outside.then_some(Target { variable: place.root, is_whole: true }))?;
        let is_whole = target.is_whole && place.steps.is_empty();
        (!place.is_on_heap() && !place.is_in_buffer()).then_some(Target { is_whole, ..target })
    }

    fn add(&mut self, place: &Place, action: Action) {
        let (name, span, is_in_call) = (place.root, place.span, self.depth > 0);
        self.found.extend(self.target(place).map(|target| Access { name, span, target, action, is_in_call }));
    }

    fn enter(&mut self, call: &'a Call) {
        let Callee::Routine(id) = call.callee else { return };
        let routine = &self.program.routines[id];
        let bound = routine.signature.parameters.iter().zip(&call.arguments).filter_map(|pair| match pair {
            (&parameter, Argument::Reference(place)) => Some((parameter, self.target(place)?)),
            _ => None,
        });
        let bound = bound.collect();
        let outer = std::mem::replace(&mut self.bound, bound);
        self.depth += 1;
        self.statements(if self.depth <= CALLS_FOLLOWED { &routine.body } else { &[] });
        self.depth -= 1;
        self.bound = outer;
    }
}

impl<'a> Visitor<'a> for Search<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        let Some(budget) = self.budget.checked_sub(1) else { return };
        self.budget = budget;
        match &statement.kind {
            StmtKind::Assign { place, value } => {
                visit::walk_place(self, place);
                self.expression(value);
                self.add(place, Action::Write);
            }
            StmtKind::If { condition, .. } | StmtKind::While { condition, .. } => self.expression(condition),
            StmtKind::Case { selector, .. } => self.expression(selector),
            StmtKind::For(For { index, index_span, from, to, step, body, .. }) => {
                [from, to].into_iter().for_each(|bound| self.expression(bound));
                if from.constant.zip(to.constant).is_some_and(|(from, to)| to.cmp(&from) != 0.cmp(step)) {
                    self.add(&self.program.place(*index, *index_span), Action::Write);
                    self.statements(body);
                }
            }
            _ => visit::walk_statement(self, statement),
        }
        if statement.any(|inner| matches!(inner.kind, StmtKind::Goto(_))) {
            self.budget = 0;
        }
    }

    fn expression(&mut self, expression: &'a Expr) {
        match &expression.kind {
            ExprKind::AndThen(first, _) | ExprKind::OrElse(first, _) => self.expression(first),
            _ => visit::walk_expression(self, expression),
        }
    }

    fn place(&mut self, place: &'a Place, usage: Use) {
        visit::walk_place(self, place);
        if usage != Use::Reference {
            self.add(place, if usage == Use::Write { Action::Write } else { Action::Read });
        }
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        match (call.callee, &call.arguments[..]) {
            (Callee::Builtin(Builtin::Receive | Builtin::Ready), [Argument::Reference(channel)]) => {
                self.add(channel, Action::Receive)
            }
            _ => self.enter(call),
        }
    }

    /// A grandchild is another process.
    fn work(&mut self, _: &'a Work) {}
}
