//! Prints a checked program as C, for just the part of the language that the benchmarks use.
//!
//! The twin is what a C programmer would have written: global arrays, which cannot overlap, plain `for` loops,
//! a byte for a CHAR or an array's BOOLEAN, and no run-time checks. Each routine starts with a `#line` that gives its
//! name as that of the file, so a compiler's remarks say which routine they are about.

mod expression;
mod statement;

use mpas::ir::visit::{self, Use, Visitor};
use mpas::ir::{Callee, Place, Program, RoutineId, Type, TypeId, Variable, VariableId, VariableKind};
use std::collections::HashSet;

const PRELUDE: &str = "\
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static inline long mod(long a, long b) { long r = a % b; return r < 0 ? r + b : r; }
static inline long sqr(long a) { return a * a; }
static inline double fsqr(double x) { return x * x; }
static inline long min(long a, long b) { return b < a ? b : a; }
static inline long max(long a, long b) { return b > a ? b : a; }
static inline double real_min(double x, double y) { return y < x ? y : x; }
static inline double real_max(double x, double y) { return y > x ? y : x; }
static inline int peek(void) { return ungetc(getchar_unlocked(), stdin); }
static inline void readln(void) { for (int c = 0; c != '\\n' && c != EOF;) c = getchar_unlocked(); }
";

/// How much a compiler may know of the program.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Each routine that the main program calls is compiled by itself, and the globals' values are unknown.
    Kernels,
    /// Everything is `static`, and a scalar that only the main program uses is a local of `main`.
    Whole,
}

pub fn print(program: &Program, scope: Scope) -> String {
    let mut twin = Twin { program, text: PRELUDE.to_owned(), depth: 0, records: HashSet::new() };
    program.variables.values().for_each(|variable| twin.define_records(variable.ty));

    let (main, shared) = (&program.routines[RoutineId::MAIN], used_by_routines(program));
    let is_local = |global: &VariableId| {
        scope == Scope::Whole && !shared.contains(global) && program.types.is_scalar(program.variables[*global].ty)
    };
    let globals = main.locals.iter().copied().filter(|&global| program.variables[global].ty != TypeId::TEXT);
    let (locals, globals): (Vec<_>, Vec<_>) = globals.partition(is_local);
    for global in globals {
        let storage = if scope == Scope::Whole { "static _Alignas(64) " } else { "" };
        twin.line(format!("{storage}{};", twin.declaration(global)));
    }

    let kernels = if scope == Scope::Kernels { callees(program, RoutineId::MAIN) } else { Vec::new() };
    for routine in program.routines.keys().filter(|&routine| routine != RoutineId::MAIN) {
        twin.routine(routine, if kernels.contains(&routine) { "__attribute__((noinline))" } else { "static inline" });
    }
    twin.line("#line 1 \"main\"");
    twin.block("int main(void)", |twin| {
        twin.declare(&locals);
        twin.statements(&main.body);
    });
    twin.text
}

/// The declared routines that a routine calls itself.
pub fn callees(program: &Program, routine: RoutineId) -> Vec<RoutineId> {
    let calls = visit::calls(|visitor| visitor.statements(&program.routines[routine].body));
    calls
        .iter()
        .filter_map(|call| if let Callee::Routine(callee) = call.callee { Some(callee) } else { None })
        .collect()
}

/// The variables that are named anywhere outside the main program's statements.
fn used_by_routines(program: &Program) -> HashSet<VariableId> {
    struct Roots(HashSet<VariableId>);
    impl Visitor<'_> for Roots {
        fn place(&mut self, place: &Place, _: Use) {
            self.0.insert(place.root);
            visit::walk_place(self, place);
        }
    }
    let mut roots = Roots(HashSet::new());
    program.routines.values().skip(1).for_each(|routine| roots.statements(&routine.body));
    roots.0
}

struct Twin<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
    /// The record types that have their `struct`.
    records: HashSet<TypeId>,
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
        match &self.program.variables[variable] {
            Variable { kind: VariableKind::Alias, .. } => variable.to_string(),
            Variable { name, .. } => format!("{name}_"),
        }
    }

    fn is_pointer(&self, variable: VariableId) -> bool {
        matches!(self.program.variables[variable].kind, VariableKind::Reference | VariableKind::Alias)
    }

    fn variable(&self, variable: VariableId) -> String {
        if self.is_pointer(variable) { format!("(*{})", self.name(variable)) } else { self.name(variable) }
    }

    /// A declaration in C has the form of a use.
    fn declaration(&self, variable: VariableId) -> String {
        self.typed(self.program.variables[variable].ty, &self.variable(variable))
    }

    fn declare(&mut self, locals: &[VariableId]) {
        locals.iter().for_each(|&local| self.line(format!("{} = {{0}};", self.declaration(local))));
    }

    fn typed(&self, ty: TypeId, declarator: &str) -> String {
        let types = &self.program.types;
        match types[types.host(ty)] {
            Type::Integer | Type::Boolean => format!("long {declarator}"),
            Type::Enumeration(_) => format!("int {declarator}"),
            Type::Char => format!("unsigned char {declarator}"),
            Type::Real => format!("double {declarator}"),
            Type::Pointer(target) => self.typed(target, &format!("(*{declarator})")),
            Type::Record(_) => format!("struct {ty} {declarator}"),
            Type::Array { index, element } => match types.range(index) {
                Some((low, high)) if element == TypeId::BOOLEAN => format!("_Bool {declarator}[{}]", high - low + 1),
                Some((low, high)) => self.typed(element, &format!("{declarator}[{}]", high - low + 1)),
                None if element == TypeId::CHAR => format!("const char *{declarator}"),
                None => unsupported(&types.show(ty)),
            },
            _ => unsupported(&types.show(ty)),
        }
    }

    /// Defines the records that a type is made of or points to, each after those of its fields.
    fn define_records(&mut self, ty: TypeId) {
        match &self.program.types[ty] {
            Type::Array { element: part, .. } | Type::Pointer(part) => self.define_records(*part),
            Type::Record(record) if self.records.insert(ty) => {
                record.fields.iter().for_each(|field| self.define_records(field.ty));
                let fields: String = record.fields.iter().map(|it| self.typed(it.ty, &it.name) + "; ").collect();
                self.line(format!("struct {ty} {{ {fields}}};"));
            }
            _ => {}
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
            twin.declare(&routine.locals);
            twin.declare(routine.result.as_slice());
            twin.statements(&routine.body);
            if let Some(result) = routine.result {
                twin.line(format!("return {};", twin.name(result)));
            }
        });
    }
}

fn unsupported(what: &dyn std::fmt::Debug) -> ! {
    panic!("the twins have no C for {what:?}")
}
