//! Inlining: a small routine's statements take the place of its call, so that the loop is all assignments and IFs.
//! A WITH and a block with variables of its own are opened up in the same way.
//!
//! A VAR parameter gives way to its argument, and any other variable to a new one. A function's statements go before
//! the statement that calls it, so it must change nothing but its own variables.

use crate::depend::Facts;
use crate::depend::alias::Storage;
use crate::ir::edit::{self, Editor, Rename};
use crate::ir::*;
use crate::source::Span;
use std::collections::{BTreeMap, BTreeSet};

/// The most statements that one loop takes in. This also ends a recursion.
const MOST_STATEMENTS: usize = 60;

/// Why a body is left as it is, as a clause of the report.
pub type Refusal = String;

pub struct Inliner<'a> {
    program: &'a mut Program,
    facts: &'a Facts,
    routine: RoutineId,
    budget: usize,
    /// Whether FOR loops may come in too.
    pub takes_loops: bool,
    /// The new variables, to be declared around the loop.
    pub locals: Vec<VariableId>,
    originals: Vec<Name>,
    /// What has been opened up, and the statements that did the calling.
    pub opened: BTreeSet<String>,
    pub callers: Vec<Span>,
}

/// Whether a loop's body has anything to open up.
pub fn applies(body: &[Stmt]) -> bool {
    let opens = |it: &Stmt| matches!(it.kind, StmtKind::With { .. } | StmtKind::Block { .. });
    let calls = visit::calls(|v| visit::Visitor::statements(v, body));
    visit::any_statement(body, opens) || calls.iter().any(|call| matches!(call.callee, Callee::Routine(_)))
}

impl<'a> Inliner<'a> {
    pub fn new(program: &'a mut Program, facts: &'a Facts, routine: RoutineId) -> Inliner<'a> {
        let (locals, originals, opened, callers) = Default::default();
        Inliner {
            program,
            facts,
            routine,
            budget: MOST_STATEMENTS,
            takes_loops: false,
            locals,
            originals,
            opened,
            callers,
        }
    }

    pub fn sequence(&mut self, statements: &[Stmt]) -> Result<Vec<Stmt>, Refusal> {
        let mut out = Vec::new();
        for statement in statements {
            let mut statement = statement.clone();
            let mut hoist = Hoist { inliner: self, span: statement.span, out: &mut out, refusal: None };
            hoist.statement(&mut statement);
            hoist.refusal.map_or(Ok(()), Err)?;
            for body in statement.bodies_mut() {
                *body = self.sequence(body)?;
            }
            match statement.kind {
                StmtKind::Assign { .. } | StmtKind::If { .. } | StmtKind::Case { .. } => out.push(statement),
                StmtKind::For(_) if self.takes_loops => out.push(statement),
                StmtKind::Call(ref call) => out.extend(self.expand(call, statement.span)?.0),
                StmtKind::With { alias, record, body } => {
                    self.opened.insert(format!("`WITH {}`", print::place(self.program, &record)));
                    out.extend(self.bind(body, &[(alias, &record)])?);
                }
                StmtKind::Block { locals, body } => {
                    self.opened.insert("a block".to_owned());
                    out.extend(self.localise(body, &locals, None, statement.span)?.0);
                }
                ref other => return Err(format!("the loop would still hold {}", describe(other))),
            }
        }
        Ok(out)
    }

    /// The statements that a call comes to, and the variable that then has a function's result.
    fn expand(&mut self, call: &Call, span: Span) -> Result<(Vec<Stmt>, Option<Place>), Refusal> {
        let name = print::callee(self.program, call.callee);
        let Callee::Routine(id) = call.callee else { return Err(format!("`{name}` is no declared routine")) };
        let Routine { body, locals, result, signature, types, end, .. } = self.program.routines[id].clone();
        let is_library = self.program.library.holds(end);
        let size = 1 + body.iter().map(Stmt::size).sum::<usize>();
        if id == self.routine || self.facts.calls.callees[id].contains(&id) {
            return Err(format!("`{name}` is recursive"));
        } else if size > self.budget {
            return Err(format!("`{name}` would bring the loop more than {MOST_STATEMENTS} statements"));
        } else if !types.is_empty() {
            return Err(format!("`{name}` declares types of its own"));
        } else if is_library && visit::any_statement(&body, |it| matches!(it.kind, StmtKind::Case { .. })) {
            return Err(format!("`{name}` checks its arguments"));
        } else if result.is_some() && self.facts.summaries.of(id).values().any(|effect| effect.writes) {
            return Err(format!("`{name}` changes variables outside it"));
        }
        if let Some(hidden) = self.hidden_variable(id) {
            return Err(format!("`{name}` uses a `{hidden}` that has a namesake here"));
        }
        self.budget -= size;
        let (mut body, mut code, mut names) = (self.sequence(&body)?, Vec::new(), Vec::new());
        if is_library {
            Disown(call.span).statements(&mut body);
        }
        for (&parameter, argument) in signature.parameters.iter().zip(&call.arguments) {
            match argument {
                Argument::Value(value) => {
                    let copy = self.declare(parameter, span)?;
                    Rename(&|it| (it == parameter).then_some(copy.root)).statements(&mut body);
                    code.push(Stmt::assignment(copy, value.clone(), span));
                }
                Argument::Reference(place) if self.can_be_named(parameter, place) => names.push((parameter, place)),
                _ => return Err(format!("an argument of `{name}` cannot stand in for its parameter")),
            }
        }
        let (body, result) = self.localise(body, &locals, result, span)?;
        code.extend(self.bind(body, &names)?);
        // The report speaks of the calling statement. A run-time error still points into the routine.
        Relocate(span).statements(&mut code);
        self.opened.insert(format!("`{name}`"));
        self.callers.push(span);
        Ok((code, result))
    }

    /// A child process has copies of its indices, which no source text could tell from the variables that they copy.
    fn hidden_variable(&self, callee: RoutineId) -> Option<Name> {
        let (variables, mut hidden) = (&self.program.variables, None);
        let has_namesake = |&id: &VariableId| {
            let is_namesake = |(other, it): (_, &Variable)| {
                other != id && it.routine == self.routine && it.name == variables[id].name
            };
            variables[id].routine != callee && variables.iter().any(is_namesake)
        };
        visit::any_statement(&self.program.routines[callee].body, |it| {
            let roots = it.own_places().into_iter().filter_map(Place::whole);
            hidden = roots.filter(|_| self.facts.creates[self.routine]).find(has_namesake);
            hidden.is_some()
        });
        hidden.map(|it| variables[it].name.clone())
    }

    /// On a multicomputer, a process may write through a parameter to what it may not touch by name.
    fn can_be_named(&self, parameter: VariableId, argument: &Place) -> bool {
        let Variable { kind, routine, .. } = self.program.variables[argument.root];
        (kind == VariableKind::Reference || !self.facts.creates[routine])
            && !self.program.types.is_conformant(self.program.variables[parameter].ty)
    }

    fn declare(&mut self, like: VariableId, span: Span) -> Result<Place, Refusal> {
        let Variable { name, ty, .. } = self.program.variables[like].clone();
        if !ty.is_basic() {
            return Err(format!("`{name}` is no INTEGER, REAL, BOOLEAN or CHAR"));
        }
        let namesakes = self.originals.iter().filter(|it| **it == name).count();
        let own = if namesakes == 0 { name.to_string() } else { format!("{name}_{}", namesakes + 1) };
        let place = self.program.declare(self.routine, &own, ty, span);
        self.originals.push(name);
        self.locals.push(place.root);
        Ok(place)
    }

    /// Gives a body new variables in place of its own, which start at zero where that can matter.
    fn localise(
        &mut self,
        mut body: Vec<Stmt>,
        locals: &[VariableId],
        result: Option<VariableId>,
        span: Span,
    ) -> Result<(Vec<Stmt>, Option<Place>), Refusal> {
        let mut last = None;
        for &variable in locals.iter().chain(&result) {
            let new = self.declare(variable, span)?;
            Rename(&|it| (it == variable).then_some(new.root)).statements(&mut body);
            if !is_assigned_first(&body, new.root).is_some_and(|is_sure| is_sure || Some(variable) != result) {
                body.insert(0, Stmt::assignment(new.clone(), Expr::literal(0, new.ty, span), span));
            }
            last = result.map(|_| new);
        }
        Ok((body, last))
    }

    /// Writes places out for the names that stand for them.
    fn bind(&self, mut body: Vec<Stmt>, names: &[(VariableId, &Place)]) -> Result<Vec<Stmt>, Refusal> {
        // A subscript is checked when the name is bound, whether or not anything then uses it.
        let is_checked = |name| body.iter().any(|it| it.always_reaches(&|place| place.root == name));
        let unchecked = names.iter().find(|(name, place)| place.subscripts().count() > 0 && !is_checked(*name));
        if let Some((_, place)) = unchecked.or_else(|| names.iter().find(|it| it.1.is_on_heap() || it.1.is_in_buffer()))
        {
            return Err(format!("`{}` must be checked even where it is not used", print::place(self.program, place)));
        }
        Bind(names.iter().copied().collect()).statements(&mut body);
        let is_changed = |read: &Place| {
            let overlaps = |(written, _): (&Place, &Expr)| {
                self.facts.aliases.may_overlap(self.program, Storage::named_by(written), Storage::named_by(read))
            };
            visit::any_statement(&body, |it| it.as_assignment().is_some_and(overlaps))
        };
        match names.iter().find(|(_, place)| place.subscripts().flat_map(Expr::places).any(is_changed)) {
            Some((_, place)) => Err(format!("a subscript of `{}` may change", print::place(self.program, place))),
            None => Ok(body),
        }
    }
}

fn describe(statement: &StmtKind) -> &'static str {
    match statement {
        StmtKind::Read { .. } | StmtKind::Write { .. } => "input or output",
        StmtKind::Label(_) | StmtKind::Goto(_) => "a GOTO or a label",
        StmtKind::Forall(_) | StmtKind::Fork(_) => "a process",
        _ => "another loop",
    }
}

/// Puts the functions that a statement calls before it, and their results in place of the calls.
struct Hoist<'h, 'a> {
    inliner: &'h mut Inliner<'a>,
    span: Span,
    out: &'h mut Vec<Stmt>,
    refusal: Option<Refusal>,
}

impl Editor for Hoist<'_, '_> {
    fn statements(&mut self, _: &mut Vec<Stmt>) {}

    fn expression(&mut self, expression: &mut Expr) {
        if let ExprKind::AndThen(_, second) | ExprKind::OrElse(_, second) = &expression.kind
            && !second.is_pure()
        {
            self.refusal = Some("an AND or an OR may stop before it comes to a call".to_owned());
            return;
        }
        edit::walk_expression(self, expression);
        let ExprKind::Call(call) = &expression.kind else { return };
        match self.inliner.expand(call, self.span) {
            Ok((code, result)) => {
                self.out.extend(code);
                *expression = Expr::load(result.expect("it is a function"));
            }
            Err(refusal) => _ = self.refusal.get_or_insert(refusal),
        }
    }
}

struct Bind<'a>(BTreeMap<VariableId, &'a Place>);

impl Editor for Bind<'_> {
    fn place(&mut self, place: &mut Place) {
        edit::walk_place(self, place);
        if let Some(actual) = self.0.get(&place.root) {
            place.root = actual.root;
            place.steps.splice(..0, actual.steps.iter().cloned());
        }
    }
}

/// An error in the standard library points at its call, which would otherwise be forgotten.
struct Disown(Span);

impl Editor for Disown {
    fn expression(&mut self, expression: &mut Expr) {
        expression.span = self.0;
        edit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &mut Place) {
        place.span = self.0;
        edit::walk_place(self, place);
    }
}

struct Relocate(Span);

impl Editor for Relocate {
    fn statement(&mut self, statement: &mut Stmt) {
        statement.span = self.0;
        edit::walk_statement(self, statement);
    }
}
