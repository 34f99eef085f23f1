//! Walks over the tree, in the order of evaluation, except that an assignment's subscripts come with its write.
//!
//! Override the methods for what you look for, and call the `walk_` function to go on inside it.

use super::*;

/// What a statement or expression does with a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Its address is taken: for a VAR parameter, a WITH, or a channel, lock or file operation.
    Reference,
}

pub trait Visitor<'a>: Sized {
    fn statement(&mut self, statement: &'a Stmt) {
        walk_statement(self, statement);
    }

    fn expression(&mut self, expression: &'a Expr) {
        walk_expression(self, expression);
    }

    /// The index of a FOR loop is not a [`Place`], so its assignment does not come here.
    fn place(&mut self, place: &'a Place, _: Use) {
        walk_place(self, place);
    }

    fn call(&mut self, call: &'a Call) {
        walk_call(self, call);
    }

    /// What a child process does. For a call, that includes the arguments, which are the parent's job.
    fn work(&mut self, work: &'a Work) {
        walk_work(self, work);
    }

    fn statements(&mut self, statements: &'a [Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }
}

pub fn walk_statement<'a>(v: &mut impl Visitor<'a>, statement: &'a Stmt) {
    match &statement.kind {
        StmtKind::Assign { place, value } => {
            v.expression(value);
            v.place(place, Use::Write);
        }
        StmtKind::Call(call) => v.call(call),
        StmtKind::If { condition, then, otherwise } => {
            v.expression(condition);
            v.statements(then);
            v.statements(otherwise);
        }
        StmtKind::Case { selector, arms, otherwise } => {
            v.expression(selector);
            arms.iter().map(|arm| &arm.body).chain(otherwise).for_each(|body| v.statements(body));
        }
        StmtKind::While { condition, body } => {
            v.expression(condition);
            v.statements(body);
        }
        StmtKind::Repeat { body, until } => {
            v.statements(body);
            v.expression(until);
        }
        StmtKind::For(For { from, to, body, .. }) => {
            v.expression(from);
            v.expression(to);
            v.statements(body);
        }
        StmtKind::Block { body, .. } => v.statements(body),
        StmtKind::With { record, body, .. } => {
            v.place(record, Use::Reference);
            v.statements(body);
        }
        StmtKind::Label(_) | StmtKind::Goto(_) => {}
        StmtKind::Forall(forall) => {
            [&forall.from, &forall.to].into_iter().chain(&forall.grouping).for_each(|e| v.expression(e));
            walk_child(v, &forall.child);
        }
        StmtKind::Fork(child) => walk_child(v, child),
        StmtKind::Read { file, targets, .. } => {
            v.place(file, Use::Reference);
            targets.iter().for_each(|target| v.place(target, Use::Write));
        }
        StmtKind::Write { file, items, .. } => {
            v.place(file, Use::Reference);
            for WriteItem { value, width, decimals } in items {
                [value].into_iter().chain(width).chain(decimals).for_each(|e| v.expression(e));
            }
        }
    }
}

pub fn walk_child<'a>(v: &mut impl Visitor<'a>, child: &'a Child) {
    child.processor.iter().for_each(|processor| v.expression(processor));
    child.ports.iter().for_each(|port| v.place(port, Use::Reference));
    v.work(&child.work);
}

pub fn walk_work<'a>(v: &mut impl Visitor<'a>, work: &'a Work) {
    match work {
        Work::Call(call) => v.call(call),
        Work::Statements { body, .. } => v.statements(body),
    }
}

pub fn walk_expression<'a>(v: &mut impl Visitor<'a>, expression: &'a Expr) {
    match &expression.kind {
        ExprKind::Literal(..) | ExprKind::Text(_) => {}
        ExprKind::Load(place) => v.place(place, Use::Read),
        ExprKind::Unary(_, a) | ExprKind::Narrow(a) => v.expression(a),
        ExprKind::Binary(_, a, b) | ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) | ExprKind::Aggregate(_, a, b) => {
            v.expression(a);
            v.expression(b);
        }
        ExprKind::Set(members) => {
            for (first, last) in members {
                [first].into_iter().chain(last).for_each(|e| v.expression(e));
            }
        }
        ExprKind::Call(call) => v.call(call),
    }
}

pub fn walk_place<'a>(v: &mut impl Visitor<'a>, place: &'a Place) {
    for step in &place.steps {
        if let Selector::Index(index) = &step.selector {
            v.expression(index);
        }
    }
}

pub fn walk_call<'a>(v: &mut impl Visitor<'a>, call: &'a Call) {
    call.arguments.iter().for_each(|argument| walk_argument(v, argument));
}

pub fn walk_argument<'a>(v: &mut impl Visitor<'a>, argument: &'a Argument) {
    match argument {
        Argument::Value(value) => v.expression(value),
        Argument::Reference(place) => v.place(place, Use::Reference),
        Argument::Routine(_) => {}
    }
}

/// Whether `test` holds for any of the statements or any statement inside them.
pub fn any_statement(statements: &[Stmt], test: impl FnMut(&Stmt) -> bool) -> bool {
    struct Search<F>(F, bool);
    impl<'a, F: FnMut(&Stmt) -> bool> Visitor<'a> for Search<F> {
        fn statement(&mut self, statement: &'a Stmt) {
            self.1 = self.1 || self.0(statement);
            if !self.1 {
                walk_statement(self, statement);
            }
        }

        fn expression(&mut self, _: &'a Expr) {}
    }
    let mut search = Search(test, false);
    search.statements(statements);
    search.1
}

/// Shows each of the statements, and each statement inside them, in the order of the source.
pub fn each_statement(statements: &[Stmt], mut visit: impl FnMut(&Stmt)) {
    any_statement(statements, |statement| {
        visit(statement);
        false
    });
}

impl Stmt {
    /// Whether `test` holds for it or for any statement inside it.
    pub fn any(&self, test: impl FnMut(&Stmt) -> bool) -> bool {
        any_statement(std::slice::from_ref(self), test)
    }

    /// Shows it, and then each statement inside it.
    pub fn each(&self, visit: impl FnMut(&Stmt)) {
        each_statement(std::slice::from_ref(self), visit);
    }
}

/// Every call in what `visit` shows to the visitor, with calls in arguments and subscripts.
pub fn calls<'a>(visit: impl FnOnce(&mut Calls<'a>)) -> Vec<&'a Call> {
    let mut calls = Calls(Vec::new());
    visit(&mut calls);
    calls.0
}

pub struct Calls<'a>(Vec<&'a Call>);

impl<'a> Visitor<'a> for Calls<'a> {
    fn call(&mut self, call: &'a Call) {
        walk_call(self, call);
        self.0.push(call);
    }
}
