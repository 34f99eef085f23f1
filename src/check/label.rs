//! Labels, and where a GOTO may jump: within or out of a sequence of statements, never into one.

use super::scope::Symbol;
use super::{Checked, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;
use rustc_hash::FxHashMap;

/// As ISO 7185 and Turbo Pascal have it.
const LAST_LABEL: Word = 9999;

#[derive(Default)]
pub struct Labels {
    /// The sequences of the routine body being checked, numbered as they open: each one's parent.
    parents: Vec<Option<usize>>,
    current: Option<usize>,
    /// The outermost sequence of each enclosing child process.
    children: Vec<usize>,
    /// Where each label stands.
    placed: FxHashMap<LabelId, (usize, Span)>,
    gotos: FxHashMap<RoutineId, Vec<Goto>>,
}

struct Goto {
    label: LabelId,
    span: Span,
    /// The sequence that it is in, unless it is in a routine inside the label's.
    sequence: Option<usize>,
    child: Option<usize>,
}

impl Labels {
    pub fn open_sequence(&mut self) {
        self.parents.push(self.current);
        self.current = Some(self.parents.len() - 1);
    }

    pub fn close_sequence(&mut self) {
        self.current = self.current.and_then(|sequence| self.parents[sequence]);
    }

    pub fn enter_child(&mut self) {
        self.children.push(self.parents.len());
    }

    pub fn leave_child(&mut self) {
        self.children.pop();
    }
}

/// Labels share the table of names, under their numbers.
fn as_name(label: ast::Label, number: &str) -> ast::Name<'_> {
    ast::Name { text: number, span: label.span }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_label(&mut self, label: ast::Label) {
        if label.number > LAST_LABEL {
            self.error(Code::Goto, label.span, format!("a label is a number from 0 to {LAST_LABEL}"));
        }
        let id = self.program.labels.push(Label { number: label.number, routine: self.routine });
        self.declare(as_name(label, &label.number.to_string()), Symbol::Label(id));
    }

    fn label(&mut self, label: ast::Label) -> Checked<LabelId> {
        let number = label.number.to_string();
        if self.scopes.get(&number).is_none() {
            self.scopes.bind(&number, None, Symbol::Broken);
            let error = Diagnostic::new(Code::Goto, label.span, format!("the label {number} is not declared"));
            return Err(self.report(error.help(format!("write `LABEL {number};` among the declarations"))));
        }
        match self.lookup(as_name(label, &number))? {
            Symbol::Label(id) => Ok(id),
            _ => unreachable!("only labels are named by numbers"),
        }
    }

    pub(super) fn place_label(&mut self, label: ast::Label) -> Checked<LabelId> {
        let id = self.label(label)?;
        if self.program.labels[id].routine != self.routine {
            return Err(self.error(Code::Goto, label.span, "a label must stand in the routine that declares it"));
        }
        let sequence = self.labels.current.expect("a statement is in a sequence");
        if let Some((_, first)) = self.labels.placed.insert(id, (sequence, label.span)) {
            let error =
                Diagnostic::new(Code::Goto, label.span, format!("the label {} stands on two statements", label.number));
            return Err(self.report(error.related(first, "the first")));
        }
        Ok(id)
    }

    pub(super) fn goto(&mut self, written: ast::Label) -> Checked<LabelId> {
        let label = self.label(written)?;
        let owner = self.program.labels[label].routine;
        let sequence = self.labels.current.filter(|_| owner == self.routine);
        let goto = Goto { label, span: written.span, sequence, child: self.labels.children.last().copied() };
        self.labels.gotos.entry(owner).or_default().push(goto);
        Ok(label)
    }

    /// Checks the current routine's statements, and then every GOTO to its labels.
    pub(super) fn routine_body(&mut self, written: &[&ast::Stmt<'a>]) -> Vec<Stmt> {
        let (outermost, errors) = (self.labels.parents.len(), self.diagnostics.len());
        let body = self.statements(written);
        let is_whole = self.diagnostics.len() == errors;
        for goto in self.labels.gotos.remove(&self.routine).unwrap_or_default() {
            let error = |message: &str| Diagnostic::new(Code::Goto, goto.span, message);
            let Some(&(sequence, place)) = self.labels.placed.get(&goto.label) else {
                // The label may have been in a statement that was dropped.
                if is_whole {
                    self.report(error("no statement has this label"));
                }
                continue;
            };
            let mut enclosing =
                std::iter::successors(goto.sequence.or(Some(outermost)), |&inner| self.labels.parents[inner]);
            if !enclosing.any(|enclosing| enclosing == sequence) {
                self.report(error("a GOTO cannot jump into a statement").related(place, "the label is inside one"));
            } else if goto.child.is_some_and(|child| goto.sequence.is_none() || sequence < child) {
                self.report(error("a GOTO cannot leave its process").related(place, "the label is in the parent"));
            }
        }
        body
    }
}
