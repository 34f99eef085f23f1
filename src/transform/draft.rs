//! A loop while the rewrites that remove dependences are tried on it.
//!
//! Such a rewrite gains nothing by itself. The planner keeps it only if the loop then divides better.

use super::Transform;
use crate::depend::alias::Storage;
use crate::depend::graph::Graph;
use crate::depend::region::{LoopId, Region, StatementId};
use crate::ir::*;
use crate::source::Span;
use cranelift_entity::EntityRef;

/// What a rewrite looks at: a [plain](Stmt::is_plain) FOR loop that may be taken apart.
#[derive(Clone, Copy)]
pub struct Subject<'g> {
    pub graph: &'g Graph<'g>,
    pub region: &'g Region<'g>,
    pub head: &'g For,
    /// The statements that run just before it.
    pub before: &'g [Stmt],
    pub routine: RoutineId,
    pub may_reorder_reals: bool,
}

/// What a rewrite makes of it.
#[derive(Default)]
pub struct Change {
    pub body: Vec<Stmt>,
    /// What must follow the loop, if that has run at all.
    pub after: Vec<Stmt>,
    /// New variables, numbered on from the program's.
    pub variables: Vec<Variable>,
    /// The statements that are no longer in the loop.
    pub removed: Vec<Span>,
    /// A clause of the report for each thing that was done.
    pub why: Vec<String>,
}

impl<'g> Subject<'g> {
    /// The statements directly in the loop.
    pub fn statements(&self) -> impl DoubleEndedIterator<Item = (StatementId, &'g Stmt)> + use<'g> {
        let statements = &self.region.statements;
        statements[StatementId::ROOT].children.iter().map(|&id| (id, statements[id].source))
    }

    pub fn is_innermost(&self) -> bool {
        self.region.loops.len() == 1
    }

    pub fn has_integer_index(&self) -> bool {
        let program = self.region.program;
        program.types.host(program.variables[self.head.index].ty) == TypeId::INTEGER
    }

    pub fn index(&self) -> Expr {
        Expr::load(self.region.program.place(self.head.index, self.head.index_span))
    }

    pub fn name(&self, variable: VariableId) -> &'g str {
        &self.region.program.variables[variable].name
    }

    /// Whether a place is a number in an array, and the same one all through an iteration.
    pub fn is_steady_element(&self, place: &Place) -> bool {
        let is_steady =
            |it: &&Place| it.root == self.head.index || !self.region.assigns(LoopId::ROOT, Storage::named_by(it));
        [TypeId::INTEGER, TypeId::REAL].contains(&place.ty)
            && place.varies_with(self.head.index)
            && !place.is_on_heap()
            && place.subscripts().all(|subscript| subscript.is_polynomial() && subscript.places().iter().all(is_steady))
    }
}

impl Change {
    /// A new variable that can hold a place's value, named after it.
    pub fn temporary(&mut self, subject: &Subject, like: &Place, prefix: &str) -> Place {
        let root = VariableId::new(subject.region.program.variables.len() + self.variables.len());
        let (name, ty, span) = (format!("{prefix}_{}", subject.name(like.root)), like.ty, like.span);
        let namesakes = self.variables.iter().filter(|it| it.name.starts_with(&name)).count();
        let name = if namesakes == 0 { name } else { format!("{name}{}", namesakes + 1) }.into();
        self.variables.push(Variable { name, ty, kind: VariableKind::Own, routine: subject.routine, span });
        Place { root, steps: Vec::new(), ty, span }
    }

    /// The change, unless nothing was done.
    pub fn if_any(self) -> Option<Change> {
        (!self.why.is_empty()).then_some(self)
    }
}

#[derive(Clone)]
pub struct Draft {
    pub statement: Stmt,
    after: Vec<Stmt>,
    locals: Vec<VariableId>,
    pub applied: Vec<Applied>,
}

#[derive(Clone)]
pub struct Applied {
    pub transform: Transform,
    pub why: String,
    pub removed: Vec<Span>,
}

impl Draft {
    pub fn new(statement: Stmt) -> Draft {
        Draft { statement, after: Vec::new(), locals: Vec::new(), applied: Vec::new() }
    }

    pub fn head(&self) -> &For {
        self.statement.as_for().expect("only a FOR loop is drafted")
    }

    pub fn apply(&mut self, transform: Transform, change: Change, program: &mut Program) {
        self.statement = self.head().with_body(change.body).at(self.statement.span);
        // A later rewrite's statements make good its own change, which an earlier one's may rely on.
        self.after.splice(..0, change.after);
        self.locals.extend(change.variables.into_iter().map(|variable| program.variables.push(variable)));
        self.applied.push(Applied { transform, why: change.why.join("; "), removed: change.removed });
    }

    /// What the loop has become, with what the rewrites need around it.
    pub fn finish(self, mut code: Vec<Stmt>) -> Vec<Stmt> {
        let span = self.statement.span;
        if !self.after.is_empty() {
            code.extend(Stmt::choice(self.head().runs(), self.after, Vec::new(), span));
        }
        Stmt::block(self.locals, code, span)
    }
}
