//! Walks that change the tree in place. They mirror those of [`visit`](super::visit).

use super::*;

pub trait Editor: Sized {
    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Stmt) {
        walk_statement(self, statement);
    }

    fn expression(&mut self, expression: &mut Expr) {
        walk_expression(self, expression);
    }

    fn place(&mut self, place: &mut Place) {
        walk_place(self, place);
    }

    /// The root of a place, the index of a loop, or a variable that a statement declares.
    fn variable(&mut self, _: &mut VariableId) {}
}

pub fn walk_statement(e: &mut impl Editor, statement: &mut Stmt) {
    match &mut statement.kind {
        StmtKind::Assign { place, value } => {
            e.expression(value);
            e.place(place);
        }
        StmtKind::Call(call) => walk_call(e, call),
        StmtKind::If { condition: value, .. }
        | StmtKind::Case { selector: value, .. }
        | StmtKind::While { condition: value, .. }
        | StmtKind::Repeat { until: value, .. } => e.expression(value),
        StmtKind::For(For { index, from, to, .. }) => {
            [from, to].into_iter().for_each(|bound| e.expression(bound));
            e.variable(index);
        }
        StmtKind::Block { locals, .. } => locals.iter_mut().for_each(|local| e.variable(local)),
        StmtKind::With { alias, record, .. } => {
            e.place(record);
            e.variable(alias);
        }
        StmtKind::Label(_) | StmtKind::Goto(_) => {}
        StmtKind::Forall(forall) => {
            let Forall { index, from, to, grouping, child, .. } = &mut **forall;
            [from, to].into_iter().chain(grouping).for_each(|bound| e.expression(bound));
            e.variable(index);
            walk_child(e, child);
        }
        StmtKind::Fork(child) => walk_child(e, child),
        StmtKind::Read { file, targets, .. } => [file].into_iter().chain(targets).for_each(|place| e.place(place)),
        StmtKind::Write { file, items, .. } => {
            e.place(file);
            for WriteItem { value, width, decimals } in items {
                [value].into_iter().chain(width).chain(decimals).for_each(|part| e.expression(part));
            }
        }
    }
    statement.bodies_mut().into_iter().for_each(|body| e.statements(body));
}

/// All of a child but its statements.
fn walk_child(e: &mut impl Editor, child: &mut Child) {
    child.processor.iter_mut().for_each(|processor| e.expression(processor));
    child.ports.iter_mut().for_each(|port| e.place(port));
    match &mut child.work {
        Work::Call(call) => walk_call(e, call),
        Work::Statements { private, .. } => private.iter_mut().for_each(|variable| e.variable(variable)),
    }
}

/// Edits the operands, and folds the expression if they have become constants.
pub fn walk_expression(e: &mut impl Editor, expression: &mut Expr) {
    if expression.constant.is_some() && !matches!(expression.kind, ExprKind::AndThen(..) | ExprKind::OrElse(..)) {
        return;
    }
    match &mut expression.kind {
        ExprKind::Literal(..) | ExprKind::Text(_) => {}
        ExprKind::Load(place) => e.place(place),
        ExprKind::Unary(_, a) | ExprKind::Narrow(a) => e.expression(a),
        ExprKind::Binary(_, a, b) | ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) | ExprKind::Aggregate(_, a, b) => {
            e.expression(a);
            e.expression(b);
        }
        ExprKind::Set(members) => {
            for (first, last) in members {
                [first].into_iter().chain(last).for_each(|end| e.expression(end));
            }
        }
        ExprKind::Call(call) => walk_call(e, call),
    }
    expression.constant = expression.kind.folded();
}

pub fn walk_place(e: &mut impl Editor, place: &mut Place) {
    e.variable(&mut place.root);
    for step in &mut place.steps {
        if let Selector::Index(subscript) = &mut step.selector {
            e.expression(subscript);
        }
    }
}

fn walk_call(e: &mut impl Editor, call: &mut Call) {
    for argument in &mut call.arguments {
        match argument {
            Argument::Value(value) => e.expression(value),
            Argument::Reference(place) => e.place(place),
            Argument::Routine(_) => {}
        }
    }
}

/// Gives what is to stand for a place. Where it gives nothing, the place's subscripts are looked into.
/// What is assigned, or passed by reference, is replaced only by another place.
pub struct Replace<'a>(pub &'a dyn Fn(&Place) -> Option<Expr>);

/// What [`Replace`] takes to put a value in place of a scalar variable.
pub fn value_for(variable: VariableId, value: &Expr) -> impl Fn(&Place) -> Option<Expr> {
    move |place| (place.root == variable).then(|| value.clone())
}

impl Editor for Replace<'_> {
    fn expression(&mut self, expression: &mut Expr) {
        let ExprKind::Load(place) = &mut expression.kind else { return walk_expression(self, expression) };
        match self.0(place) {
            Some(other) => *expression = other,
            None => walk_place(self, place),
        }
    }

    fn place(&mut self, place: &mut Place) {
        match self.0(place).map(|other| other.kind) {
            Some(ExprKind::Load(other)) => *place = other,
            _ => walk_place(self, place),
        }
    }
}

/// Gives the variable that is to stand for another, wherever that is named or declared.
pub struct Rename<'a>(pub &'a dyn Fn(VariableId) -> Option<VariableId>);

impl Editor for Rename<'_> {
    fn variable(&mut self, variable: &mut VariableId) {
        *variable = self.0(*variable).unwrap_or(*variable);
    }
}
