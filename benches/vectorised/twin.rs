//! Prints a checked program as C, for just the part of the language that the loop suite uses.
//!
//! The twin is what a C programmer would have written: global arrays, which cannot overlap, plain `for` loops
//! and no run-time checks. Each routine starts with a `#line` that gives its name as that of the file, so a
//! compiler's remarks say which routine they are about.

use mpas::ir::{
    Argument, BinaryOp, Call, Callee, CaseArm, Expr, ExprKind, For, Place, Program, Relation, RoutineId, Selector,
    Stmt, StmtKind, Type, TypeId, UnaryOp, VariableId, VariableKind, WriteItem, op,
};

const PRELUDE: &str = "\
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static inline long mod(long a, long b) { long r = a % b; return r < 0 ? r + b : r; }
static inline long sqr(long a) { return a * a; }
static inline double fsqr(double x) { return x * x; }
";

pub fn print(program: &Program) -> String {
    let mut twin = Twin { program, text: PRELUDE.to_owned(), depth: 0 };
    // The globals are not `static`, so that no compiler takes their values as known.
    let globals = program.routines[RoutineId::MAIN].locals.iter();
    for &global in globals.filter(|&&global| program.variables[global].ty != TypeId::TEXT) {
        twin.line(format!("{};", twin.declaration(global)));
    }
    let called_by_main = crate::suite::callees(program, RoutineId::MAIN);
    for routine in program.routines.keys().filter(|&routine| routine != RoutineId::MAIN) {
        let linkage = if called_by_main.contains(&routine) { "__attribute__((noinline))" } else { "static inline" };
        twin.routine(routine, linkage);
    }
    twin.line("#line 1 \"main\"");
    twin.block("int main(void)", |twin| twin.statements(&program.routines[RoutineId::MAIN].body));
    twin.text
}

struct Twin<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
}

impl Twin<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.depth), line.as_ref());
    }

    fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    /// The underscore keeps it apart from C's own names.
    fn name(&self, variable: VariableId) -> String {
        format!("{}_", self.program.variables[variable].name)
    }

    fn is_pointer(&self, variable: VariableId) -> bool {
        self.program.variables[variable].kind == VariableKind::Reference
    }

    fn variable(&self, variable: VariableId) -> String {
        if self.is_pointer(variable) { format!("(*{})", self.name(variable)) } else { self.name(variable) }
    }

    /// A declaration in C has the form of a use.
    fn declaration(&self, variable: VariableId) -> String {
        self.typed(self.program.variables[variable].ty, &self.variable(variable))
    }

    fn typed(&self, ty: TypeId, declarator: &str) -> String {
        let types = &self.program.types;
        match types[ty] {
            Type::Integer | Type::Boolean => format!("long {declarator}"),
            Type::Real => format!("double {declarator}"),
            Type::Array { element: TypeId::CHAR, .. } => format!("const char *{declarator}"),
            Type::Array { index, element } => match types.range(index) {
                Some((0, high)) => self.typed(element, &format!("{declarator}[{}]", high + 1)),
                _ => unsupported(&types.show(ty)),
            },
            Type::Record(ref record) => {
                let fields: String = record.fields.iter().map(|it| self.typed(it.ty, &it.name) + "; ").collect();
                format!("struct {{ {fields}}} {declarator}")
            }
            _ => unsupported(&types.show(ty)),
        }
    }

    fn routine(&mut self, id: RoutineId, linkage: &str) {
        let routine = &self.program.routines[id];
        let parameters: Vec<_> = routine.signature.parameters.iter().map(|&it| self.declaration(it)).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let head = format!("{}({parameters})", routine.name);
        let head = routine.signature.result.map_or(format!("void {head}"), |ty| self.typed(ty, &head));
        self.line(format!("#line 1 \"{}\"", routine.name));
        self.block(format!("{linkage} {head}"), |twin| {
            for &local in routine.locals.iter().chain(&routine.result) {
                twin.line(format!("{} = 0;", twin.declaration(local)));
            }
            twin.statements(&routine.body);
            if let Some(result) = routine.result {
                twin.line(format!("return {};", twin.name(result)));
            }
        });
    }

    fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign { place, value } => self.line(format!("{} = {};", self.place(place), self.value(value))),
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
            StmtKind::Label(label) => self.line(format!("{label}:;")),
            StmtKind::Goto(label) => self.line(format!("goto {label};")),
            StmtKind::Write { items, line, .. } => {
                items.iter().for_each(|item| self.write(item));
                if *line {
                    self.line("putchar('\\n');");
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

    /// The last value is computed once, as in Pascal. The index ends one step further on, but no kernel reads it.
    fn for_loop(&mut self, each: &For) {
        let (index, from, to) = (self.name(each.index), self.value(&each.from), self.value(&each.to));
        let (test, step) = if each.step > 0 { ("<=", "++") } else { (">=", "--") };
        let head = format!("for (long {index} = {from}, last = {to}; {index} {test} last; {index}{step})");
        self.block(head, |twin| twin.statements(&each.body));
    }

    fn write(&mut self, item: &WriteItem) {
        let number = |it: &Option<Expr>| it.as_ref().and_then(|it| it.constant).unwrap_or_else(|| unsupported(item));
        let format = match self.program.types[item.value.ty] {
            Type::Real => format!("%{}.{}f", number(&item.width), number(&item.decimals)),
            Type::Array { .. } => format!("%{}s", number(&item.width)),
            _ => unsupported(item),
        };
        self.line(format!("printf(\"{format}\", {});", self.value(&item.value)));
    }

    fn call(&self, call: &Call) -> String {
        let Callee::Routine(routine) = call.callee else { unsupported(call) };
        let argument = |argument: &Argument| match argument {
            Argument::Value(value) => self.value(value),
            Argument::Reference(place) => format!("&{}", self.place(place)),
            Argument::Routine(_) => unsupported(argument),
        };
        let arguments: Vec<_> = call.arguments.iter().map(argument).collect();
        format!("{}({})", self.program.routines[routine].name, arguments.join(", "))
    }

    fn place(&self, place: &Place) -> String {
        place.steps.iter().fold(self.variable(place.root), |whole, step| match &step.selector {
            Selector::Index(index) => format!("{whole}[{}]", self.value(index)),
            Selector::Field(position) => format!("{whole}.{}", self.program.field(step.of, *position).name),
            other => unsupported(other),
        })
    }

    fn value(&self, value: &Expr) -> String {
        if let Some(word) = value.constant {
            return if value.ty == TypeId::REAL { format!("{:?}", op::to_real(word)) } else { format!("{word}L") };
        }
        match &value.kind {
            ExprKind::Text(text) => format!("\"{}\"", text.escape_ascii()),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Unary(op, a) => unary(*op, &self.value(a)),
            ExprKind::Binary(op, a, b) => binary(*op, &self.value(a), &self.value(b)),
            ExprKind::AndThen(a, b) => format!("({} && {})", self.value(a), self.value(b)),
            ExprKind::OrElse(a, b) => format!("({} || {})", self.value(a), self.value(b)),
            ExprKind::Call(call) => self.call(call),
            other => unsupported(other),
        }
    }
}

fn unary(op: UnaryOp, a: &str) -> String {
    let prefix = match op {
        UnaryOp::Odd => return format!("({a} & 1)"),
        UnaryOp::Neg | UnaryOp::RealNeg => "-",
        UnaryOp::Not => "!",
        UnaryOp::Ord | UnaryOp::Trunc => "(long)",
        UnaryOp::ToReal => "(double)",
        UnaryOp::Abs => "labs",
        UnaryOp::RealAbs => "fabs",
        UnaryOp::Sqr => "sqr",
        UnaryOp::RealSqr => "fsqr",
        UnaryOp::Sqrt => "sqrt",
        UnaryOp::Sin => "sin",
        UnaryOp::Cos => "cos",
        UnaryOp::Exp => "exp",
        _ => unsupported(&op),
    };
    format!("{prefix}({a})")
}

fn binary(op: BinaryOp, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let symbol = match op {
        Mod => return format!("mod({a}, {b})"),
        Shr => return format!("(long)((unsigned long){a} >> {b})"),
        Div => "/",
        Xor => "^",
        Compare(Relation::Equal) | RealCompare(Relation::Equal) => "==",
        Compare(Relation::NotEqual) | RealCompare(Relation::NotEqual) => "!=",
        Add | Sub | Mul | RealAdd | RealSub | RealMul | RealDiv | Compare(_) | RealCompare(_) => op.symbol(),
        _ => unsupported(&op),
    };
    format!("({a} {symbol} {b})")
}

fn unsupported(what: &dyn std::fmt::Debug) -> ! {
    panic!("the twins have no C for {what:?}")
}
