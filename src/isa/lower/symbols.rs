//! Fills the table of [`Symbols`](crate::isa::symbols::Symbols), and marks the statements in the code.

use super::Lower;
use super::layout::Held;
use crate::ir::visit;
use crate::ir::{For, Stmt, StmtKind, VariableId};
use crate::isa::symbols::{Mark, MarkKind, Scope, ScopeId, Strip};
use crate::isa::{Operand, Reg};
use crate::source::Span;

impl Lower<'_, '_> {
    /// Starts the scope of the whole code. A child's lies inside its parent's.
    pub(super) fn open_code(&mut self, outer: Option<ScopeId>, variables: impl IntoIterator<Item = VariableId>) {
        if self.context.target.marks_statements {
            let (variables, held) =
                (Vec::from_iter(variables), self.held.iter().map(|(&it, &reg)| (it, reg)).collect());
            self.scope = Some(self.executable.symbols.scopes.push(Scope { outer, opens_code: true, variables, held }));
        }
    }

    /// Lowers the inside of a block or a WITH, which may have a frame of its own.
    pub(super) fn declaring(&mut self, variables: &[VariableId], frame: Option<Held>, lower: impl FnOnce(&mut Self)) {
        let outer = self.scope;
        if outer.is_some() {
            let own = variables.iter().copied().map(Held::Variable).chain(frame);
            let held = own.filter_map(|held| Some((held, *self.held.get(&held)?))).collect();
            let scope = Scope { outer, opens_code: false, variables: variables.to_vec(), held };
            self.scope = Some(self.executable.symbols.scopes.push(scope));
        }
        lower(self);
        self.scope = outer;
    }

    pub(super) fn mark(&mut self, span: Span, follows: Option<Span>, kind: MarkKind) {
        if let Some(scope) = self.scope {
            let mark = self.executable.symbols.marks.push(Mark { span, follows, routine: self.routine, scope, kind });
            self.at(span, |this| this.freely(|this| this.b.emit(mark.inst())));
        }
    }

    pub(super) fn mark_statement(&mut self, statement: &Stmt) {
        match statement.kind {
            StmtKind::Block { .. } => {}
            StmtKind::Label(_) => self.passed = None,
            _ => {
                let follows = self.passed.replace(statement.span);
                self.mark(statement.span, follows, MarkKind::Statement)
            }
        }
    }

    pub(super) fn mark_strip(&mut self, &For { index, step, ref body, .. }: &For, last: Operand, left: Reg) {
        if self.scope.is_some() {
            let mut statements = Vec::new();
            visit::any_statement(body, |statement| {
                statements.push(statement.span);
                false
            });
            self.mark(self.b.span, None, MarkKind::Strip(Box::new(Strip { statements, index, last, left, step })));
        }
    }
}
