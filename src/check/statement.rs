//! The sequential statements.

use super::scope::Symbol;
use super::{Checked, Checker, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;
use std::collections::BTreeMap;

/// The labels seen so far in a CASE: for the first value of each range, its last and its place.
pub type Taken = BTreeMap<Word, (Word, Span)>;

impl<'a> Checker<'a> {
    /// Checks a sequence, leaving out the statements that are wrong.
    pub(super) fn statements(&mut self, written: &[&ast::Stmt<'a>]) -> Vec<Stmt> {
        let mut out = Vec::new();
        self.labels.open_sequence();
        for statement in written {
            let _ = self.statement(statement, &mut out);
        }
        self.labels.close_sequence();
        out
    }

    /// One statement as written may be none or several in the IR, which has no BEGIN ... END.
    fn statement(&mut self, written: &ast::Stmt<'a>, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = written.span;
        self.nested(span, |this| {
            let kind = match written.kind {
                ast::StmtKind::Empty => return Ok(()),
                ast::StmtKind::Call(call) => return this.procedure_call(call, out),
                ast::StmtKind::Block([], body) => {
                    out.extend(this.statements(body));
                    return Ok(());
                }
                ast::StmtKind::Labelled(label, statement) => {
                    out.extend(this.place_label(label).map(|label| Stmt { kind: StmtKind::Label(label), span }));
                    return this.statement(statement, out);
                }
                ast::StmtKind::Assign(target, value) => this.assignment(target, value, span)?,
                ast::StmtKind::Block(groups, body) => {
                    this.scopes.open();
                    let block = StmtKind::Block { locals: this.declare_variables(groups), body: this.statements(body) };
                    this.scopes.close();
                    block
                }
                ast::StmtKind::If(condition, then, otherwise) => {
                    let condition = this.expression_of(condition, TypeId::BOOLEAN);
                    let (then, otherwise) = (this.statements(&[then]), this.statements(otherwise.as_slice()));
                    StmtKind::If { condition: condition?, then, otherwise }
                }
                ast::StmtKind::While(condition, body) => {
                    let condition = this.expression_of(condition, TypeId::BOOLEAN);
                    StmtKind::While { body: this.statements(&[body]), condition: condition? }
                }
                ast::StmtKind::Repeat(body, until) => {
                    StmtKind::Repeat { body: this.statements(body), until: this.expression_of(until, TypeId::BOOLEAN)? }
                }
                ast::StmtKind::Case(selector, arms, otherwise) => this.case(selector, arms, otherwise)?,
                ast::StmtKind::For { hints, head, downward, body } => {
                    this.for_loop(hints, head, downward, body, span)?
                }
                ast::StmtKind::With(records, body) => this.with(records, body, span)?,
                ast::StmtKind::Goto(label) => StmtKind::Goto(this.goto(label)?),
                ast::StmtKind::Forall { hints, head, grouping, placement, body } => {
                    this.forall(hints, head, grouping, placement, body)?
                }
                ast::StmtKind::Fork(placement, body) => StmtKind::Fork(Box::new(this.child(placement, body)?)),
            };
            out.push(Stmt { kind, span });
            Ok(())
        })
        .inspect_err(|_| self.salvage(written))
    }

    fn assignment(&mut self, target: &ast::Expr<'a>, value: &ast::Expr<'a>, span: Span) -> Checked<StmtKind> {
        let place = match self.result_variable(target) {
            Some(result) => Ok(self.program.place(result, target.span)),
            None => self.target(target),
        };
        let (value, place) = (self.expression(value)?, place?);
        let ty = match self.types()[place.ty] {
            Type::Channel(element) => element,
            _ => place.ty,
        };
        self.require_copyable(ty, place.span, "assigned")?;
        let value =
            self.converted(value, ty).map_err(|error| self.report(self.with_declaration(*error, place.root)))?;
        Ok(if ty == place.ty { StmtKind::Assign { place, value } } else { send(place, value, span).kind })
    }

    /// The result of the function that `target` names, if we are inside that function.
    fn result_variable(&mut self, target: &ast::Expr) -> Option<VariableId> {
        let ast::ExprKind::Name(name) = target.kind else { return None };
        let Symbol::Routine(function) = self.scopes.get(name.text)?.symbol else { return None };
        let routines = &self.program.routines;
        std::iter::successors(Some(self.routine), |&id| routines[id].parent).find(|&id| id == function)?;
        self.assigned_results.insert(function);
        self.note_use(name);
        self.program.routines[function].result
    }

    fn case(
        &mut self,
        selector: &ast::Expr<'a>,
        arms: &[ast::Arm<'a>],
        otherwise: Option<&[&ast::Stmt<'a>]>,
    ) -> Checked<StmtKind> {
        let selector = self.expression(selector).and_then(|value| self.require_ordinal(&value).map(|()| value));
        let ty = selector.as_ref().map(|selector| self.types().host(selector.ty)).map_err(|reported| *reported);
        let mut taken = Taken::new();
        let arms = all(arms.iter().map(|&(labels, body)| {
            let labels = ty.and_then(|ty| self.case_labels(labels, ty, &mut taken));
            Ok(CaseArm { body: self.statements(&[body]), labels: labels? })
        }));
        let otherwise = otherwise.map(|body| self.statements(body));
        Ok(StmtKind::Case { selector: selector?, arms: arms?, otherwise })
    }

    pub(super) fn case_labels(
        &mut self,
        labels: &[ast::Range<'a>],
        ty: TypeId,
        taken: &mut Taken,
    ) -> Checked<Vec<(Word, Word)>> {
        all(labels.iter().map(|label| {
            let last = label.last.unwrap_or(label.first);
            let span = label.first.span.to(last.span);
            let [low, high] = [label.first, last].map(|written| {
                let value = self.constant(written)?;
                match self.coerce(value, ty, |error| error)?.constant {
                    Some(value) => Ok(value),
                    None => Err(self.error(
                        Code::CaseLabel,
                        written.span,
                        format!("this is no value of {}", self.types().show(ty)),
                    )),
                }
            });
            let (low, high) = (low?, high?);
            if low > high {
                return Err(self.error(Code::CaseLabel, span, "this range is empty"));
            }
            if let Some((&first, &(_, earlier))) =
                taken.range(..=high).next_back().filter(|(_, (last, _))| *last >= low)
            {
                let message = format!("{} is the label of two arms", self.types().show_value(ty, first.max(low)));
                return Err(
                    self.report(Diagnostic::new(Code::CaseLabel, span, message).related(earlier, "first used here"))
                );
            }
            taken.insert(low, (high, span));
            Ok((low, high))
        }))
    }

    /// The declared index of a FOR or FORALL, and its bounds.
    pub(super) fn loop_head(&mut self, head: ast::LoopHead<'a>) -> Checked<(VariableId, Expr, Expr)> {
        let index = match self.lookup(head.index)? {
            Symbol::Variable(index) => index,
            _ => return Err(self.wrong_kind(head.index, "a variable")),
        };
        let ty = self.program.variables[index].ty;
        if !self.types().is_ordinal(ty) {
            let error = Diagnostic::new(
                Code::LoopIndex,
                head.index.span,
                format!("a loop cannot count in {}", self.types().show(ty)),
            );
            return Err(self.report(self.with_declaration(error, index).note(super::compatible::ORDINALS)));
        }
        let [from, to] = [head.from, head.to].map(|bound| self.expression_of(bound, self.types().host(ty)));
        Ok((index, from?, to?))
    }

    fn for_loop(
        &mut self,
        hints: &[ast::Hint],
        head: ast::LoopHead<'a>,
        downward: bool,
        body: &ast::Stmt<'a>,
        span: Span,
    ) -> Checked<StmtKind> {
        let checked = self.loop_head(head).and_then(|(index, from, to)| {
            self.require_changeable(index, head.index.span)?;
            if self.program.variables[index].kind == VariableKind::Reference {
                let error = Diagnostic::new(Code::LoopIndex, head.index.span, "a VAR parameter cannot count a loop");
                return Err(self.report(self.with_declaration(error, index).help("declare a local variable for it")));
            }
            Ok((index, from, to))
        });
        let (schedule, enclosing) = (self.schedule(hints), self.loop_indices.len());
        if enclosing >= limits::LOOP_NESTING {
            return Err(self.error(
                Code::CompilerLimit,
                span,
                format!("this loop is inside {enclosing} other FOR loops, which is the limit"),
            ));
        }
        self.loop_indices.extend(checked.as_ref().map(|(index, ..)| (*index, span)));
        let body = self.statements(&[body]);
        self.loop_indices.truncate(enclosing);
        let (index, from, to) = checked?;
        let has = |hint| self.input.hints && hints.contains(&hint);
        let schedule = schedule?.map(|(schedule, _)| schedule);
        let hints = Hints {
            independent: has(ast::Hint::Independent),
            scalar: has(ast::Hint::Scalar),
            schedule,
            ..Hints::default()
        };
        let (index_span, step) = (head.index.span, if downward { -1 } else { 1 });
        Ok(StmtKind::For(For { index, index_span, from, to, step, hints, vector: false, body }))
    }

    fn with(&mut self, records: &[&ast::Expr<'a>], body: &ast::Stmt<'a>, span: Span) -> Checked<StmtKind> {
        let record = self
            .place_of(records[0], "a record", |ty| matches!(ty, Type::Record(_)))
            .inspect_err(|_| self.salvage_body(body))?;
        let name = self.program.variables[record.root].name.clone();
        let alias = self.new_variable(ast::Name { text: &name, span: record.span }, record.ty, VariableKind::Alias);
        self.scopes.open_with(self.field_names[&record.ty].clone(), alias, record.span);
        let body = match &records[1..] {
            [] => Ok(self.statements(&[body])),
            rest => self.nested(span, |this| this.with(rest, body, span)).map(|kind| vec![Stmt { kind, span }]),
        };
        self.scopes.close();
        Ok(StmtKind::With { alias, record, body: body? })
    }
}

pub(super) fn send(channel: Place, value: Expr, span: Span) -> Stmt {
    let arguments = vec![Argument::Reference(channel), Argument::Value(value)];
    Stmt { kind: StmtKind::Call(Call { callee: Callee::Builtin(Builtin::Send), arguments, span }), span }
}
