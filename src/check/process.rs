//! FORALL and FORK, and what is private to the children that they create.

use super::scope::Symbol;
use super::{Checked, Checker, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub(super) fn forall(
        &mut self,
        hints: &[ast::Hint],
        head: ast::LoopHead<'a>,
        grouping: Option<&ast::Expr<'a>>,
        placement: ast::Placement<'a>,
        body: &ast::Stmt<'a>,
    ) -> Checked<StmtKind> {
        let schedule = self.schedule(hints).and_then(|schedule| match schedule {
            Some((_, span)) if grouping.is_some() || placement.processor.is_some() || !placement.ports.is_empty() => {
                let error = Diagnostic::new(Code::DirectiveValue, span, "this FORALL cannot have a schedule");
                Err(self.report(
                    error.help(
                        "a schedule groups and places the children itself: drop it, or drop GROUPING, `@` and PORT",
                    ),
                ))
            }
            _ => Ok(schedule),
        });
        let bounds = self.loop_head(head);
        let grouping = grouping.map(|size| self.expression_of(size, TypeId::INTEGER)).transpose();
        self.scopes.open();
        let ty =
            bounds.as_ref().map(|(declared, ..)| self.program.variables[*declared].ty).map_err(|reported| *reported);
        let index = self.declare_variable(head.index, ty, VariableKind::Fixed);
        let child = self.child(placement, body);
        self.scopes.close();
        let (_, from, to) = bounds?;
        if let (Ok(Some((_, span))), false) = (schedule, self.types().is_integer(from.ty)) {
            return Err(self.error(
                Code::DirectiveValue,
                span,
                "only a FORALL that counts in integers can have a schedule",
            ));
        }
        let (index, grouping, schedule, child) = (index?, grouping?, schedule?.map(|(schedule, _)| schedule), child?);
        Ok(StmtKind::Forall(Box::new(Forall { index, from, to, grouping, schedule, is_doall: false, child })))
    }

    /// The last schedule among a loop's hints, with its place.
    pub(super) fn schedule(&mut self, hints: &[ast::Hint]) -> Checked<Option<(Schedule, Span)>> {
        let mut last = None;
        for hint in hints {
            let (&ast::Hint::Schedule { words, start, span }, true) = (hint, self.input.hints) else { continue };
            let schedule = Schedule::parse(words, |text| {
                let start = start + words.rfind(text)? as u32;
                self.note_use(ast::Name { text, span: Span::new(start, start + text.len() as u32) });
                match &self.scopes.get(text)?.symbol {
                    Symbol::Constant(value) => value.constant.filter(|_| value.ty == TypeId::INTEGER),
                    _ => None,
                }
            });
            last = Some((schedule.map_err(|message| self.error(Code::DirectiveValue, span, message))?, span));
        }
        Ok(last)
    }

    pub(super) fn child(&mut self, placement: ast::Placement<'a>, body: &ast::Stmt<'a>) -> Checked<Child> {
        let processor = placement.processor.map(|number| self.expression_of(number, TypeId::INTEGER)).transpose();
        let ports = all(placement.ports.iter().map(|port| self.port(port)));
        self.scopes.open();
        let private = self.private_indices(body);
        self.labels.enter_child();
        let statements = self.statements(&[body]);
        self.labels.leave_child();
        self.scopes.close();
        let work = match (body.kind, &statements[..]) {
            (ast::StmtKind::Call(_), [Stmt { kind: StmtKind::Call(call), .. }])
                if !matches!(call.callee, Callee::Builtin(_)) =>
            {
                Work::Call(call.clone())
            }
            _ => Work::Statements { private, body: statements },
        };
        Ok(Child { processor: processor?, ports: ports?, work })
    }

    fn port(&mut self, written: &ast::Expr<'a>) -> Checked<Place> {
        let place = self.place(written)?;
        let mut element = place.ty;
        while let Type::Array { element: inner, .. } = self.types()[element] {
            element = inner;
        }
        if matches!(self.types()[element], Type::Channel(_)) {
            return Ok(place);
        }
        let message = format!("PORT takes channels and arrays of them, but this is {}", self.types().show(place.ty));
        Err(self.report(self.with_declaration(Diagnostic::new(Code::TypeMismatch, place.span, message), place.root)))
    }

    /// Gives the child a variable of its own for the index of each FOR loop in its statement.
    fn private_indices(&mut self, body: &ast::Stmt<'a>) -> Vec<VariableId> {
        let mut private = Vec::new();
        for index in outer_indices(body, self.nesting) {
            if let Some(Symbol::Variable(shared)) = self.scopes.get(index).map(|binding| binding.symbol)
                && self.scopes.get_here(index).is_none()
                && let Variable { kind: VariableKind::Own, ty, name, span, .. } = self.program.variables[shared].clone()
            {
                private.extend(self.declare_variable(ast::Name { text: &name, span }, Ok(ty), VariableKind::Own));
            }
        }
        private
    }
}

/// The indices of the FOR loops in a statement, but for those that it declares itself.
fn outer_indices<'a>(statement: &ast::Stmt<'a>, nesting: usize) -> Vec<&'a str> {
    let inner: Vec<&ast::Stmt> = match statement.kind {
        // The checker is about to refuse it.
        _ if nesting > limits::NESTING => Vec::new(),
        ast::StmtKind::Block(_, body) | ast::StmtKind::Repeat(body, _) => body.to_vec(),
        ast::StmtKind::For { body, .. }
        | ast::StmtKind::While(_, body)
        | ast::StmtKind::With(_, body)
        | ast::StmtKind::Labelled(_, body) => vec![body],
        ast::StmtKind::If(_, then, otherwise) => [then].into_iter().chain(otherwise).collect(),
        ast::StmtKind::Case(_, arms, otherwise) => {
            arms.iter().map(|arm| arm.1).chain(otherwise.unwrap_or_default().iter().copied()).collect()
        }
        // A grandchild gets copies of its own.
        _ => Vec::new(),
    };
    let mut indices: Vec<&str> = inner.into_iter().flat_map(|it| outer_indices(it, nesting + 1)).collect();
    match statement.kind {
        ast::StmtKind::For { head, .. } => indices.push(head.index.text),
        ast::StmtKind::Block(locals, _) => {
            indices
                .retain(|index| !locals.iter().flat_map(|it| it.names).any(|it| it.text.eq_ignore_ascii_case(index)));
        }
        _ => {}
    }
    indices
}
