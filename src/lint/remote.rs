//! An access to a global variable that is sure to fail, from a child that is sure not to be on processor 0.

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::source::Span;

/// How many calls deep a child is followed, and how many statements of it at most.
const CALLS_FOLLOWED: usize = 3;
const STATEMENTS_FOLLOWED: usize = 200;

/// Looks at the children that the main program creates in its own statements.
pub fn warnings(program: &Program) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut pending: Vec<&Stmt> = program.routines[RoutineId::MAIN].body.iter().collect();
    while let Some(statement) = pending.pop() {
        let (child, forall) = match &statement.kind {
            StmtKind::Forall(forall) => (&forall.child, Some(&**forall)),
            StmtKind::Fork(child) => (&**child, None),
            _ => {
                pending.extend(statement.bodies().into_iter().flatten());
                continue;
            }
        };
        let mut search = Search { program, arguments: Vec::new(), depth: 0, budget: STATEMENTS_FOLLOWED, found: None };
        match &child.work {
            _ if !leaves_home(child, forall) => {}
            Work::Call(call) => search.enter(call),
            Work::Statements { body, .. } => search.statements(body),
        }
        warnings.extend(search.found.map(|found| describe(program, found, statement.span)));
    }
    warnings
}

/// Whether some child is sure to be on another processor than 0.
fn leaves_home(child: &Child, forall: Option<&Forall>) -> bool {
    let Some(processor) = &child.processor else {
        return forall.is_none_or(|forall| forall.from.constant <= forall.to.constant);
    };
    let Some(forall) = forall else { return processor.constant.is_some_and(|number| number != 0) };
    let Some((from, to)) = forall.from.constant.zip(forall.to.constant).filter(|(from, to)| from <= to) else {
        return false;
    };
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

/// Follows what a child is sure to do, up to its first remote access.
struct Search<'a> {
    program: &'a Program,
    /// The VAR parameters of the calls being followed that stand for a global variable.
    arguments: Vec<VariableId>,
    depth: usize,
    budget: usize,
    found: Option<(&'a Place, Use)>,
}

impl<'a> Search<'a> {
    fn is_global(&self, place: &Place) -> bool {
        !place.is_on_heap() && self.program.routines[RoutineId::MAIN].locals.contains(&place.root)
    }

    fn enter(&mut self, call: &'a Call) {
        let Callee::Routine(id) = call.callee else { return };
        let (routine, outer) = (&self.program.routines[id], self.arguments.clone());
        let is_remote = |argument: &Argument| matches!(argument, Argument::Reference(place) if self.is_global(place) || outer.contains(&place.root) && !place.is_on_heap());
        let parameters = routine.signature.parameters.iter().zip(&call.arguments);
        self.arguments =
            parameters.filter(|(_, argument)| is_remote(argument)).map(|(&parameter, _)| parameter).collect();
        self.depth += 1;
        self.statements(if self.depth <= CALLS_FOLLOWED { &routine.body } else { &[] });
        self.depth -= 1;
        self.arguments = outer;
    }
}

impl<'a> Visitor<'a> for Search<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        if self.budget == 0 || self.found.is_some() {
            return;
        }
        self.budget -= 1;
        match &statement.kind {
            StmtKind::If { condition: first, .. }
            | StmtKind::While { condition: first, .. }
            | StmtKind::Case { selector: first, .. } => self.expression(first),
            StmtKind::For(For { from, to, step, .. })
                if from.constant.zip(to.constant).is_none_or(|(from, to)| to.cmp(&from) == 0.cmp(step)) =>
            {
                [from, to].into_iter().for_each(|bound| self.expression(bound));
            }
            _ => visit::walk_statement(self, statement),
        }
        if visit::any_statement(std::slice::from_ref(statement), |inner| matches!(inner.kind, StmtKind::Goto(_))) {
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
        let is_buffer = place.steps.iter().any(|step| matches!(step.selector, Selector::Buffer));
        let fails = (usage != Use::Reference && self.is_global(place))
            || (usage == Use::Read && self.arguments.contains(&place.root));
        self.found = self.found.or((fails && !is_buffer).then_some((place, usage)));
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        self.enter(call);
    }

    /// A grandchild may be placed back on processor 0.
    fn work(&mut self, _: &'a Work) {}
}

fn describe(program: &Program, (place, usage): (&Place, Use), creation: Span) -> Diagnostic {
    let Variable { name, kind, .. } = &program.variables[place.root];
    let verb = if usage == Use::Write { "write" } else { "read" };
    Diagnostic::new(
        Code::SureRemoteAccess,
        place.span,
        format!("a child on another processor will fail to {verb} `{name}`"),
    )
    .label("this is in the memory of processor 0")
    .related(creation, "the child is created here")
    .help(match (kind, usage) {
        (VariableKind::Reference, _) => {
            "a remote VAR argument may be written, not read: work in a local variable, and assign it once at the end"
        }
        (_, Use::Write) => "hand the child a VAR argument to write to, or send the value through a channel",
        _ => "pass it to the child's procedure as a value argument, or send it through a channel",
    })
}
