//! What each name stands for, scope by scope.

use super::builtin::Standard;
use super::{Checked, Checker, Reported};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub enum Symbol {
    Constant(Expr),
    Type(TypeId),
    Variable(VariableId),
    /// A field of the record in an enclosing WITH.
    Field {
        alias: VariableId,
        position: usize,
    },
    Routine(RoutineId),
    Standard(Standard),
    Label(LabelId),
    /// Its declaration was wrong or missing, and has been reported.
    Broken,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub symbol: Symbol,
    /// The declaration; a built-in has none.
    pub span: Option<Span>,
    spelling: Name,
}

#[derive(Default)]
pub struct Scopes {
    /// For each name in lower case, its bindings with their depths, the innermost last.
    bindings: FxHashMap<String, Vec<(usize, Binding)>>,
    /// The names bound in each open scope.
    open: Vec<Vec<String>>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.open.pop().unwrap_or_default() {
            self.bindings.get_mut(&name).and_then(Vec::pop);
        }
    }

    pub fn bind(&mut self, name: &str, span: Option<Span>, symbol: Symbol) {
        self.insert(name.to_ascii_lowercase(), Binding { symbol, span, spelling: name.into() });
    }

    fn insert(&mut self, key: String, binding: Binding) {
        self.bindings.entry(key.clone()).or_default().push((self.open.len(), binding));
        self.open.last_mut().expect("the scope of the built-ins stays open").push(key);
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(&name.to_ascii_lowercase())?.last().map(|(_, binding)| binding)
    }

    /// The binding of `name`, if the innermost scope made it.
    pub fn get_here(&self, name: &str) -> Option<&Binding> {
        let (depth, binding) = self.bindings.get(&name.to_ascii_lowercase())?.last()?;
        (*depth == self.open.len()).then_some(binding)
    }

    /// A copy of the innermost scope, for [`Scopes::restore`].
    pub fn innermost(&self) -> Vec<(String, Binding)> {
        let names = self.open.last().into_iter().flatten();
        names.filter_map(|name| Some((name.clone(), self.get(name)?.clone()))).collect()
    }

    pub fn restore(&mut self, bindings: &[(String, Binding)]) {
        bindings.iter().for_each(|(key, binding)| self.insert(key.clone(), binding.clone()));
    }

    fn visible(&self) -> impl Iterator<Item = &Name> {
        let innermost = self.bindings.values().filter_map(|bindings| bindings.last());
        innermost.filter(|(_, binding)| !matches!(binding.symbol, Symbol::Broken)).map(|(_, binding)| &binding.spelling)
    }
}

impl Checker<'_> {
    pub(super) fn declare(&mut self, name: ast::Name, symbol: Symbol) {
        if name.text.starts_with('%') {
            self.error(Code::Redeclared, name.span, "only built-in names start with `%`");
        }
        if let Some(&Binding { span: Some(first), .. }) = self.scopes.get_here(name.text) {
            let error = Diagnostic::new(Code::Redeclared, name.span, format!("`{}` is declared twice", name.text));
            let error = error.label("declared again here").related(first, "first declared here");
            let same_spelling = self.scopes.get(name.text).is_some_and(|first| &*first.spelling == name.text);
            self.report(if same_spelling {
                error
            } else {
                error.note("capital and small letters are the same in a name")
            });
            self.scopes.bind(name.text, Some(first), Symbol::Broken);
        } else {
            self.scopes.bind(name.text, Some(name.span), symbol);
        }
    }

    pub(super) fn lookup(&mut self, name: ast::Name) -> Checked<Symbol> {
        match self.scopes.get(name.text) {
            Some(Binding { symbol: Symbol::Broken, .. }) => Err(Reported),
            Some(binding) => Ok(binding.symbol.clone()),
            None if self.diagnostics.len() > crate::limits::DIAGNOSTICS => Err(Reported),
            None => {
                let error = Diagnostic::new(Code::UnknownName, name.span, format!("`{}` is not declared", name.text));
                let error = match foreign_name(&name.text.to_ascii_lowercase()) {
                    Some(help) => error.help(help),
                    None => error.suggest(name.text, self.scopes.visible()),
                };
                // Once in this scope is enough.
                self.scopes.bind(name.text, None, Symbol::Broken);
                Err(self.report(error))
            }
        }
    }

    /// Reports that `name` is declared, but not as `wanted`.
    pub(super) fn wrong_kind(&mut self, name: ast::Name, wanted: &str) -> Reported {
        let error = self.wrong_kind_error(name, wanted);
        self.report(error)
    }

    pub(super) fn wrong_kind_error(&self, name: ast::Name, wanted: &str) -> Diagnostic {
        let routine = |is_function| if is_function { "a function" } else { "a procedure" };
        let binding = self.scopes.get(name.text).expect("the name was just looked up");
        let kind = match &binding.symbol {
            Symbol::Constant(_) => "a constant",
            Symbol::Type(_) => "a type",
            Symbol::Variable(variable) => match self.program.signature(Callee::Parameter(*variable)) {
                Some(signature) => routine(signature.result.is_some()),
                None => "a variable",
            },
            Symbol::Field { .. } => "a field",
            Symbol::Routine(id) => routine(self.program.routines[*id].signature.result.is_some()),
            Symbol::Standard(standard) if standard.is_function() => "a built-in function",
            Symbol::Standard(_) => "a built-in procedure",
            Symbol::Label(_) | Symbol::Broken => unreachable!("neither is found by a name"),
        };
        let error =
            Diagnostic::new(Code::WrongKindOfName, name.span, format!("`{}` is {kind}, not {wanted}", name.text));
        match binding.span {
            Some(declared) => error.related(declared, "declared here"),
            None => error,
        }
    }

    /// Sets the declaration of a place's variable beside its misuse.
    pub(super) fn with_declaration(&self, error: Diagnostic, root: VariableId) -> Diagnostic {
        let variable = &self.program.variables[root];
        if variable.kind == VariableKind::Alias || root == VariableId::INPUT || root == VariableId::OUTPUT {
            return error;
        }
        error.related(
            variable.span,
            format!("`{}` is declared here as {}", variable.name, self.types().show(variable.ty)),
        )
    }
}

/// What to write for a name from C or Turbo Pascal.
fn foreign_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "string" | "ansistring" | "shortstring" => "a string has a fixed length here: `PACKED ARRAY [1..20] OF CHAR`",
        "int" | "long" | "longint" | "int64" | "smallint" | "shortint" | "cardinal" | "word" => {
            "write INTEGER, which has 64 bits"
        }
        "byte" => "write the subrange `0..255`",
        "float" | "double" | "single" | "extended" => "write REAL, which is an IEEE double",
        "bool" => "write BOOLEAN",
        "null" => "write NIL",
        "inc" | "dec" => "write it out: `i := i + 1`",
        "printf" | "print" | "println" | "puts" => "write WRITE or WRITELN",
        "scanf" => "write READ or READLN",
        "return" | "result" => "a function gives its result by assigning to its own name",
        "break" | "continue" | "exit" | "halt" => "leave through the loop's condition, or by a GOTO to a LABEL",
        "length" | "high" | "low" | "sizeof" => {
            "keep an array's bounds in CONSTs, or take them as a conformant parameter"
        }
        "pi" => "declare `CONST pi = 4 * ARCTAN(1);`",
        "pow" | "power" => "write SQR(x), or EXP(y * LN(x))",
        "malloc" | "getmem" => "write NEW(p)",
        "free" | "freemem" => "write DISPOSE(p)",
        "assign" | "close" => "name the file in the program's heading, and bind it with `--file name=path`",
        "self" | "myid" | "processors" | "seqon" | "seqoff" => "the built-in name starts with `%`",
        _ => return None,
    })
}
