//! The checker drops a statement at its first mistake. A survey still wants the names in the rest of it.

use crate::check::Checker;
use crate::check::scope::Symbol;
use crate::ir::TypeId;
use crate::syntax::ast::{self, ExprKind, Operator, StmtKind};

/// The designators that are walked in one expression. Each walk goes through all those in its subscripts too.
const MOST_WALKS: usize = 64;

impl<'a> Checker<'a> {
    /// The statements inside it are checked whatever its head is like.
    pub(in crate::check) fn salvage(&mut self, statement: &ast::Stmt<'a>) {
        if self.notes.is_none() {
            return;
        }
        let values = match statement.kind {
            StmtKind::Assign(target, value) => vec![target, value],
            StmtKind::Call(value) | StmtKind::If(value, ..) | StmtKind::While(value, _) => vec![value],
            StmtKind::Case(selector, arms, _) => {
                let labels = arms.iter().flat_map(|arm| arm.0).flat_map(|it| [Some(it.first), it.last]);
                labels.flatten().chain([selector]).collect()
            }
            StmtKind::Repeat(_, until) => vec![until],
            StmtKind::For { head, .. } | StmtKind::Forall { head, .. } => vec![head.from, head.to],
            StmtKind::With(records, _) => records.to_vec(),
            _ => Vec::new(),
        };
        values.into_iter().for_each(|value| self.salvage_value(value));
    }

    /// That of a WITH whose record is wrong.
    pub(in crate::check) fn salvage_body(&mut self, body: &ast::Stmt<'a>) {
        if self.notes.is_some() {
            self.statements(&[body]);
        }
    }

    pub(in crate::check) fn salvage_value(&mut self, value: &ast::Expr<'a>) {
        if self.notes.is_none() {
            return;
        }
        let (mut unseen, mut walks) = (vec![value], 0);
        while let Some(value) = unseen.pop() {
            match value.kind {
                ExprKind::Name(name) => self.note_use(name),
                ExprKind::Call(name, arguments) => {
                    self.note_use(name);
                    unseen.extend(arguments.iter().flat_map(|it| [Some(it.value), it.width, it.decimals]).flatten());
                }
                ExprKind::Index(..) | ExprKind::Field(..) | ExprKind::Deref(_) => {
                    // One walk notes all the fields of a designator.
                    walks += 1;
                    if walks <= MOST_WALKS {
                        let _ = self.place(value);
                    }
                    let mut part = value;
                    while let ExprKind::Index(inner, _) | ExprKind::Field(inner, _) | ExprKind::Deref(inner) = part.kind
                    {
                        if let ExprKind::Index(_, indices) = part.kind {
                            unseen.extend(indices);
                        }
                        part = inner;
                    }
                    unseen.push(part);
                }
                ExprKind::Set(members) => {
                    unseen.extend(members.iter().flat_map(|it| [Some(it.first), it.last]).flatten())
                }
                ExprKind::Ready(a) | ExprKind::Parenthesised(a) | ExprKind::Unary(_, a) => unseen.push(a),
                ExprKind::Binary(_, a, b) => unseen.extend([a, b]),
                ExprKind::Integer(_) | ExprKind::Real(_) | ExprKind::String(_) | ExprKind::Nil => {}
            }
        }
    }

    /// A directive's keys and words are its own. Only the constants in it are the program's.
    pub(super) fn salvage_setting(&mut self, mut value: &ast::Expr<'a>) {
        while let ExprKind::Parenthesised(inner) | ExprKind::Binary(Operator::Equal, _, inner) = value.kind {
            value = inner;
        }
        let is_number = |name: ast::Name| match self.scopes.get(name.text).map(|it| it.symbol) {
            Some(Symbol::Constant(it)) => [TypeId::INTEGER, TypeId::REAL].contains(&it.ty),
            _ => false,
        };
        match value.kind {
            ExprKind::Name(name) if !is_number(name) => {}
            ExprKind::Call(_, [size]) => self.salvage_value(size.value),
            _ => self.salvage_value(value),
        }
    }
}
