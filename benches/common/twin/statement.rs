//! Statements in C.

use super::{Twin, unsupported};
use mpas::ir::{Argument, Builtin, Call, Callee, CaseArm, Expr, For, Place, Stmt, StmtKind, Type, TypeId, WriteItem};

impl Twin<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign { place, value } => self.assign(place, value),
            StmtKind::Call(Call { callee: Callee::Builtin(builtin), arguments, .. }) => {
                self.builtin(*builtin, arguments)
            }
            StmtKind::Call(call) => self.line(self.call(call) + ";"),
            StmtKind::If { condition, then, otherwise } => {
                self.block(format!("if ({})", self.value(condition)), |twin| twin.statements(then));
                if !otherwise.is_empty() {
                    self.block("else", |twin| twin.statements(otherwise));
                }
            }
            StmtKind::Case { selector, arms, otherwise } => self.case(selector, arms, otherwise.as_deref()),
            StmtKind::While { condition, body } => {
                self.block(format!("while ({})", self.value(condition)), |twin| twin.statements(body));
            }
            StmtKind::Repeat { body, until } => {
                self.block("do", |twin| twin.statements(body));
                self.line(format!("while (!{});", self.value(until)));
            }
            StmtKind::For(each) => self.for_loop(each),
            StmtKind::With { alias, record, body } => self.block("", |twin| {
                twin.line(format!("{} = &{};", twin.declaration(*alias), twin.place(record)));
                twin.statements(body);
            }),
            StmtKind::Read { targets, line, .. } => {
                targets.iter().for_each(|target| self.read(target));
                if *line {
                    self.line("readln();");
                }
            }
            StmtKind::Label(label) => self.line(format!("{label}:;")),
            StmtKind::Goto(label) => self.line(format!("goto {label};")),
            StmtKind::Write { items, line, .. } => {
                items.iter().for_each(|item| self.write(item));
                if *line {
                    self.line("putchar_unlocked('\\n');");
                }
            }
            other => unsupported(other),
        }
    }

    fn case(&mut self, selector: &Expr, arms: &[CaseArm], otherwise: Option<&[Stmt]>) {
        self.block(format!("switch ({})", self.value(selector)), |twin| {
            for arm in arms {
                for label in arm.labels.iter().flat_map(|&(low, high)| low..=high) {
                    twin.line(format!("case {label}:"));
                }
                twin.statements(&arm.body);
                twin.line("break;");
            }
            if let Some(body) = otherwise {
                twin.block("default:", |twin| twin.statements(body));
            }
        });
    }

    /// The last value is computed once, as in Pascal. The index ends one step further on, but no benchmark reads it.
    fn for_loop(&mut self, each: &For) {
        let (index, from, to) = (self.name(each.index), self.value(&each.from), self.value(&each.to));
        let (test, step) = if each.step > 0 { ("<=", "++") } else { (">=", "--") };
        let head = format!("for (long {index} = {from}, last = {to}; {index} {test} last; {index}{step})");
        self.block(head, |twin| twin.statements(&each.body));
    }

    fn assign(&mut self, place: &Place, value: &Expr) {
        let (target, value) = (self.place(place), self.value(value));
        self.line(match self.program.types[place.ty] {
            Type::Array { .. } => format!("memcpy({target}, {value}, sizeof {target});"),
            _ => format!("{target} = {value};"),
        });
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Argument]) {
        self.line(match (builtin, arguments) {
            (Builtin::New, [Argument::Reference(pointer)]) => {
                format!("{0} = malloc(sizeof *{0});", self.place(pointer))
            }
            (Builtin::Dispose, [Argument::Value(pointer)]) => format!("free({});", self.value(pointer)),
            _ => unsupported(&builtin),
        });
    }

    fn read(&mut self, target: &Place) {
        let place = self.place(target);
        self.line(match target.ty {
            TypeId::CHAR => format!("{place} = getchar_unlocked();"),
            TypeId::INTEGER => format!("if (scanf(\"%ld\", &{place}) != 1) exit(1);"),
            TypeId::REAL => format!("if (scanf(\"%lf\", &{place}) != 1) exit(1);"),
            _ => unsupported(target),
        });
    }

    fn write(&mut self, item: &WriteItem) {
        let number = |it: &Option<Expr>| it.as_ref().and_then(|it| it.constant).unwrap_or_else(|| unsupported(item));
        let value = self.value(&item.value);
        let format = match (&self.program.types[item.value.ty], &item.width) {
            (Type::Char, None) => return self.line(format!("putchar_unlocked({value});")),
            (Type::Integer, _) => format!("%{}ld", number(&item.width)),
            (Type::Real, _) => format!("%{}.{}f", number(&item.width), number(&item.decimals)),
            (Type::Array { .. }, None) => "%s".to_owned(),
            (Type::Array { .. }, _) => format!("%{}s", number(&item.width)),
            _ => unsupported(item),
        };
        self.line(format!("printf(\"{format}\", {value});"));
    }
}
