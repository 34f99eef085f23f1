//! Statements, one to a line.

use super::expression::applied;
use super::{Printer, join};
use crate::ir::*;

impl<'a> Printer<'a> {
    pub(super) fn sequence(&mut self, statements: &'a [Stmt]) {
        for (position, statement) in statements.iter().enumerate() {
            if position > 0 && !matches!(statements[position - 1].kind, StmtKind::Label(_)) {
                self.put(";");
            }
            self.line("");
            self.statement(statement);
        }
    }

    pub(super) fn compound(&mut self, statements: &'a [Stmt]) {
        self.put("BEGIN");
        self.indented(|this| this.sequence(statements));
        self.line("END");
    }

    /// What follows THEN, ELSE or DO. A lone statement needs no BEGIN and END if it passes `stands_alone`.
    fn body(&mut self, statements: &'a [Stmt], stands_alone: fn(&Stmt) -> bool) {
        match statements {
            [only] if stands_alone(only) && self.sections(only).is_none_or(|vector| vector.body.len() == 1) => {
                self.indented(|this| this.sequence(statements));
            }
            _ => {
                self.put(" ");
                self.compound(statements);
            }
        }
    }

    /// The statement as a vector loop, if it is to be printed in sections.
    fn sections(&self, statement: &'a Stmt) -> Option<&'a For> {
        // A diagonal is no section, and a tile's bounds are too long to repeat in every subscript.
        let head = statement.as_for().filter(|it| it.vector && self.section.is_some() && it.limits().len() <= 2)?;
        let is_diagonal = |place: &&Place| place.subscripts().filter(|it| it.mentions(head.index)).count() > 1;
        (!visit::any_statement(&head.body, |it| it.own_places().iter().any(is_diagonal))).then_some(head)
    }

    fn statement(&mut self, statement: &'a Stmt) {
        if let Some(vector) = self.sections(statement) {
            self.vector = Some(vector);
            for (position, assignment) in vector.body.iter().enumerate() {
                if position > 0 {
                    self.put(";");
                    self.line("");
                }
                self.statement(assignment);
            }
            self.vector = None;
            return;
        }
        match self.fold(statement) {
            Some((text, true)) => return self.put(&text),
            Some((text, false)) => {
                self.put(&format!("{text};"));
                self.line("");
            }
            None => {}
        }
        match &statement.kind {
            StmtKind::Assign { place, value } => {
                self.put(&format!("{} := {}", self.place(place), self.expression(value)));
            }
            StmtKind::Call(call) => self.put(&self.call(call)),
            StmtKind::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            StmtKind::Case { selector, arms, otherwise } => self.case(selector, arms, otherwise.as_deref()),
            StmtKind::While { condition, body } => {
                self.put(&format!("WHILE {} DO", self.expression(condition)));
                self.body(body, |_| true);
            }
            StmtKind::Repeat { body, until } => {
                self.put("REPEAT");
                self.indented(|this| this.sequence(body));
                self.line(&format!("UNTIL {}", self.expression(until)));
            }
            StmtKind::For(counted) => self.counted_loop(counted),
            StmtKind::Block { locals, body } => {
                // In sections, a vector register is shown as an array, and no declaration would fit that.
                let holds = |it: &Stmt, local| {
                    it.as_for().is_some_and(|it| it.vector && it.assigned_variables().contains(&local))
                };
                let is_shown =
                    |&local: &VariableId| self.section.is_none() || !visit::any_statement(body, |it| holds(it, local));
                let shown = Vec::from_iter(locals.iter().copied().filter(is_shown));
                if !shown.is_empty() {
                    self.put(&format!("VAR {};", self.variables(&shown).join("; ")));
                    self.line("");
                }
                self.compound(body);
            }
            StmtKind::With { record, body, .. } => {
                self.put(&format!("WITH {} DO", self.place(record)));
                self.body(body, |_| true);
            }
            StmtKind::Label(label) => self.put(&format!("{}:", self.label(*label))),
            StmtKind::Goto(label) => self.put(&format!("GOTO {}", self.label(*label))),
            StmtKind::Forall(forall) => {
                let Forall { index, from, to, grouping, schedule, child, .. } = &**forall;
                self.schedule(*schedule);
                let (index, from, to) = (self.variable(*index), self.expression(from), self.expression(to));
                let grouping = join(grouping.iter().map(|size| format!(" GROUPING {}", self.expression(size))), "");
                self.put(&format!("FORALL {index} := {from} TO {to}{grouping} DO"));
                self.child(child);
            }
            StmtKind::Fork(child) => {
                self.put("FORK");
                self.child(child);
            }
            StmtKind::Read { file, targets, line } => {
                let targets = targets.iter().map(|target| self.place(target)).collect();
                self.transfer("READ", *line, file, VariableId::INPUT, targets);
            }
            StmtKind::Write { file, items, line } => {
                let item = |WriteItem { value, width, decimals }: &WriteItem| {
                    join([value].into_iter().chain(width).chain(decimals).map(|part| self.expression(part)), ":")
                };
                self.transfer("WRITE", *line, file, VariableId::OUTPUT, items.iter().map(item).collect());
            }
        }
    }

    /// A reduction or a scan in sections, in the manner of Fortran: `s := s + SUM(a[1..n])`. Says too whether that
    /// is all of the statement; an IF may go on to use the extreme of the elements before each.
    fn fold(&self, statement: &Stmt) -> Option<(String, bool)> {
        use BinaryOp::*;
        let Update { total, op, term, .. } = statement.as_update()?;
        let (variable, term) = (total.whole()?, self.expression(term));
        let (prefix, is_whole) = match self.vector?.role(variable)? {
            Role::Total(_) => ("", true),
            Role::Running(_) if statement.as_assignment().is_some() => ("PREFIX_", true),
            Role::Running(_) => ("EARLIER_", false),
            Role::Temporary { .. } => return None,
        };
        let (name, symbol) = (self.variable(variable), op.symbol());
        let value = match op {
            Min | Max | RealMin | RealMax => format!("{symbol}({name}, {prefix}{symbol}VAL({term}))"),
            And | Or | Xor => format!("{name} {symbol} {prefix}{symbol}_ALL({term})"),
            _ => format!("{name} {symbol} {prefix}{}({term})", if op == RealMul { "PRODUCT" } else { "SUM" }),
        };
        Some((format!("{} := {value}", self.place(total)), is_whole))
    }

    fn conditional(&mut self, condition: &Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        // Array sections are masked in the manner of Fortran.
        let [opening, does, or] =
            if self.vector.is_some() { ["WHERE", "DO", "ELSEWHERE"] } else { ["IF", "THEN", "ELSE"] };
        self.put(&format!("{opening} {} {does}", self.expression(condition)));
        if otherwise.is_empty() {
            return self.body(then, |_| true);
        }
        // A statement that holds others may end in an IF, which would take our ELSE.
        self.body(then, |only| only.bodies().is_empty());
        self.line(or);
        match otherwise {
            [next @ Stmt { kind: StmtKind::If { .. }, .. }] if self.vector.is_none() => {
                self.put(" ");
                self.statement(next);
            }
            _ => self.body(otherwise, |_| true),
        }
    }

    fn case(&mut self, selector: &Expr, arms: &'a [CaseArm], otherwise: Option<&'a [Stmt]>) {
        self.put(&format!("CASE {} OF", self.expression(selector)));
        self.indented(|this| {
            for arm in arms {
                this.line(&format!("{}:", this.case_labels(selector.ty, &arm.labels)));
                this.body(&arm.body, |_| true);
                this.put(";");
            }
        });
        if let Some(otherwise) = otherwise {
            self.line("ELSE");
            self.indented(|this| this.sequence(otherwise));
        }
        self.line("END");
    }

    fn counted_loop(&mut self, counted: &'a For) {
        let Hints { independent, scalar, schedule, .. } = counted.hints;
        self.schedule(schedule);
        let remarks = [(counted.vector, "{ vector } "), (independent, "{$INDEPENDENT} "), (scalar, "{$SCALAR} ")];
        remarks.iter().filter(|(applies, _)| *applies).for_each(|(_, remark)| self.put(remark));
        let (from, to) = (self.expression(&counted.from), self.expression(&counted.to));
        let direction = if counted.step > 0 { "TO" } else { "DOWNTO" };
        self.put(&format!("FOR {} := {from} {direction} {to} DO", self.variable(counted.index)));
        self.body(&counted.body, |_| true);
    }

    fn schedule(&mut self, schedule: Option<Schedule>) {
        if let Some(schedule) = schedule {
            self.put(&format!("{{$SCHEDULE {schedule}}} "));
        }
    }

    fn child(&mut self, child: &'a Child) {
        let processor = child.processor.iter().map(|number| format!("@{}", self.expression(number)));
        let ports = join(child.ports.iter().map(|port| self.place(port)), "; ");
        let placement = join(processor.chain((!ports.is_empty()).then(|| format!("PORT {ports}"))), " ");
        if !placement.is_empty() {
            self.put(&format!(" ({placement})"));
        }
        match &child.work {
            Work::Call(call) => self.indented(|this| this.line(&this.call(call))),
            // Without BEGIN and END, the parent would evaluate a call's arguments.
            Work::Statements { private, body } => {
                // It is a FOR that makes its index private, and a rewrite may have done away with that.
                let counts =
                    |variable| visit::any_statement(body, |it| it.as_for().is_some_and(|it| it.index == variable));
                let uncounted = Vec::from_iter(private.iter().copied().filter(|&it| !counts(it)));
                if uncounted.is_empty() {
                    return self.body(body, |only| !matches!(only.kind, StmtKind::Call(_)));
                }
                self.indented(|this| {
                    this.line(&format!("VAR {};", this.variables(&uncounted).join("; ")));
                    this.line("");
                    this.compound(body);
                });
            }
        }
    }

    fn transfer(&mut self, verb: &str, line: bool, file: &Place, default: VariableId, mut arguments: Vec<String>) {
        if file.whole() != Some(default) {
            arguments.insert(0, self.place(file));
        }
        self.put(&applied(format!("{verb}{}", if line { "LN" } else { "" }), arguments));
    }

    pub(super) fn label(&self, label: LabelId) -> String {
        self.names.as_ref().map_or(self.program.labels[label].number, |names| names.labels[label]).to_string()
    }
}
