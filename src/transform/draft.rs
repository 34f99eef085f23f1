//! A loop while the rewrites that remove dependences are tried on it.
//!
//! Such a rewrite gains nothing by itself. The planner keeps it only if the loop then divides better.

use super::Transform;
use super::vector::fission::can_copy_head;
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
    pub may_read_ahead: bool,
}

/// What a rewrite makes of it.
#[derive(Clone, Default)]
pub struct Change {
    /// Another index or other bounds.
    pub head: Option<For>,
    pub body: Vec<Stmt>,
    /// What must hold for the change to be right. If it does not, the loop runs as written.
    pub guard: Option<Expr>,
    /// What must come before the loop and after it, if that runs at all.
    pub before: Vec<Stmt>,
    pub after: Vec<Stmt>,
    /// New variables, numbered on from the program's.
    pub variables: Vec<Variable>,
    /// The statements that are no longer in the loop.
    pub removed: Vec<Span>,
    /// A clause of the report for each thing that was done.
    pub why: Vec<String>,
}

/// A change, or why there is none: `None` if the loop is not of the kind, and else a clause of the report.
pub type Attempt = Result<Change, Option<String>>;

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
        program.types.is_integer(program.variables[self.head.index].ty)
    }

    /// Whether the index can take any value, as it must to count something else. A subrange could not.
    pub fn has_plain_index(&self) -> bool {
        self.region.program.variables[self.head.index].ty == TypeId::INTEGER
    }

    /// The loops, if each but the last holds only the next, and each can be given other bounds.
    pub fn perfect_nest(&self) -> Option<Vec<&'g For>> {
        let region = self.region;
        let heads: Vec<&For> = region.loops.values().filter_map(|it| it.head).collect();
        let is_perfect = heads.windows(2).all(|pair| matches!(&pair[0].body[..], [only] if only.is_loop()));
        let is_plain =
            heads.iter().all(|it| region.program.variables[it.index].ty == TypeId::INTEGER && !it.body.is_empty());
        (is_perfect && is_plain && region.loops.keys().all(|id| can_copy_head(self.graph, id))).then_some(heads)
    }

    /// The same, if no bound depends on another loop.
    pub fn rectangular_nest(&self) -> Option<Vec<&'g For>> {
        self.perfect_nest().filter(|_| self.region.loops.values().all(|it| it.is_fixed_from(0)))
    }

    /// Whether a value is the same all through the loop.
    pub fn is_fixed(&self, value: &Expr) -> bool {
        let changes = |it: &Place| {
            [Storage::Variable(it.root), Storage::named_by(it)]
                .into_iter()
                .any(|it| self.region.assigns(LoopId::ROOT, it))
        };
        value.is_pure() && !value.places().into_iter().any(changes)
    }

    pub fn index(&self) -> Expr {
        Expr::load(self.region.program.place(self.head.index, self.head.index_span))
    }

    /// A statement with the index's last value in place of the index.
    pub fn in_last_iteration(&self, statement: &Stmt) -> Stmt {
        statement.replacing(&edit::value_for(self.head.index, &self.head.to))
    }

    /// Leaves in a loop's index what the loop as written would, if it ran.
    pub fn last_value(&self, head: &For) -> Stmt {
        Stmt::assignment(self.region.program.place(head.index, head.index_span), head.to.clone(), head.index_span)
    }

    pub fn name(&self, variable: VariableId) -> &'g str {
        &self.region.program.variables[variable].name
    }

    /// Whether a subscript is a polynomial, with one value all through an iteration.
    pub fn is_steady_subscript(&self, subscript: &Expr) -> bool {
        subscript.is_polynomial() && subscript.places().iter().all(|it| self.region.holds_still(it))
    }

    /// Whether a place is a number in an array, and the same one all through an iteration.
    pub fn is_steady_element(&self, place: &Place) -> bool {
        place.ty.is_number()
            && place.varies_with(self.head.index)
            && !place.is_on_heap()
            && place.subscripts().all(|it| self.is_steady_subscript(it))
    }
}

impl Change {
    /// A new variable that can hold a place's value, named after it.
    pub fn temporary(&mut self, subject: &Subject, like: &Place, prefix: &str) -> Place {
        self.variable(subject, format!("{prefix}_{}", subject.name(like.root)), like.ty, like.span)
    }

    pub fn variable(&mut self, subject: &Subject, name: String, ty: TypeId, span: Span) -> Place {
        let root = VariableId::new(subject.region.program.variables.len() + self.variables.len());
        let namesakes = self.variables.iter().filter(|it| it.name.starts_with(&name)).count();
        let name = if namesakes == 0 { name } else { format!("{name}{}", namesakes + 1) }.into();
        self.variables.push(Variable {
            name,
            ty,
            kind: VariableKind::Own,
            is_aligned: false,
            routine: subject.routine,
            span,
        });
        Place { root, steps: Vec::new(), ty, span }
    }

    pub fn require(&mut self, test: Expr) {
        if test.constant != Some(1) {
            self.guard = self.guard.take().into_iter().chain([test]).reduce(Expr::and_then);
        }
    }

    fn is_wrapped(&self) -> bool {
        self.guard.is_some() || !self.before.is_empty() || !self.after.is_empty()
    }

    /// The change, unless nothing was done.
    pub fn if_any(self) -> Option<Change> {
        (!self.why.is_empty()).then_some(self)
    }
}

#[derive(Clone)]
pub struct Draft {
    pub statement: Stmt,
    /// What each change needs around its loop, with the loop that it was made to.
    layers: Vec<(Stmt, Change)>,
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
        Draft { statement, layers: Vec::new(), locals: Vec::new(), applied: Vec::new() }
    }

    pub fn apply(&mut self, transform: Transform, mut change: Change, program: &mut Program) {
        let head = change.head.as_ref().or(self.statement.as_for()).expect("only a FOR loop is drafted");
        let statement = head.with_body(std::mem::take(&mut change.body)).at(self.statement.span);
        self.locals.extend(change.variables.drain(..).map(|variable| program.variables.push(variable)));
        self.applied.push(Applied { transform, why: change.why.join("; "), removed: change.removed.clone() });
        self.layers.push((std::mem::replace(&mut self.statement, statement), change));
    }

    /// What the loop has become, with what the rewrites need around it.
    pub fn finish(self, code: Vec<Stmt>) -> Vec<Stmt> {
        let span = self.statement.span;
        let wrap = |code: Vec<Stmt>, (position, (old, change)): (usize, &(Stmt, Change))| {
            if !change.is_wrapped() {
                return code;
            }
            let Change { guard, before, after, .. } = change.clone();
            // One test that the loop runs does for all the changes after it.
            let is_tested = self.layers[..position].iter().any(|(_, it)| it.is_wrapped());
            let runs = old.as_for().filter(|_| !is_tested).map(For::runs);
            let fallback = Vec::from_iter(guard.is_some().then(|| old.clone()));
            let code = [before, code, after].concat();
            match runs.into_iter().chain(guard).reduce(Expr::and_then) {
                Some(test) => Stmt::choice(test, code, fallback, span),
                None => code,
            }
        };
        Stmt::block(self.locals.clone(), self.layers.iter().enumerate().rev().fold(code, wrap), span)
    }
}
