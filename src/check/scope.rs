//! What each name stands for, scope by scope.

use super::{Checked, Checker, Reported};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Standard;
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;
use rustc_hash::FxHashMap;
use std::rc::Rc;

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
    Atomic(Atomic),
    Label(LabelId),
    /// Its declaration was wrong or missing, and has been reported.
    Broken,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub symbol: Symbol,
    /// The declaration; a built-in has none.
    pub span: Option<Span>,
    pub spelling: Name,
}

/// A record's fields by their names in lower case, with their positions.
pub type FieldNames = Rc<FxHashMap<String, usize>>;

/// The scope of a WITH. Its fields are looked up, not bound, so that opening one takes no time.
struct With {
    depth: usize,
    fields: FieldNames,
    alias: VariableId,
    span: Span,
}

#[derive(Default)]
pub struct Scopes {
    /// For each name in lower case, its bindings with their depths, the innermost last.
    bindings: FxHashMap<String, Vec<(usize, Binding)>>,
    /// The names bound in each open scope.
    open: Vec<Vec<String>>,
    withs: Vec<With>,
    /// Where each name was last declared in a scope that has been closed.
    closed: FxHashMap<String, Span>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn open_with(&mut self, fields: FieldNames, alias: VariableId, span: Span) {
        self.open();
        self.withs.push(With { depth: self.open.len(), fields, alias, span });
    }

    pub fn close(&mut self) {
        self.withs.pop_if(|with| with.depth == self.open.len());
        for name in self.open.pop().unwrap_or_default() {
            if let Some((_, Binding { span: Some(span), .. })) = self.bindings.get_mut(&name).and_then(Vec::pop) {
                self.closed.insert(name, span);
            }
        }
    }

    pub fn bind(&mut self, name: &str, span: Option<Span>, symbol: Symbol) {
        self.insert(name.to_ascii_lowercase(), Binding { symbol, span, spelling: name.into() });
    }

    fn insert(&mut self, key: String, binding: Binding) {
        self.bindings.entry(key.clone()).or_default().push((self.open.len(), binding));
        self.open.last_mut().expect("the scope of the built-ins stays open").push(key);
    }

    pub fn get(&self, name: &str) -> Option<Binding> {
        let key = name.to_ascii_lowercase();
        let bound = self.bindings.get(&key).and_then(|bindings| bindings.last());
        let mut nearer = self.withs.iter().rev().take_while(|with| bound.is_none_or(|(depth, _)| *depth < with.depth));
        let field = nearer.find_map(|with| {
            let symbol = Symbol::Field { alias: with.alias, position: *with.fields.get(&key)? };
            Some(Binding { symbol, span: Some(with.span), spelling: name.into() })
        });
        field.or_else(|| bound.map(|(_, binding)| binding.clone()))
    }

    /// The binding of `name`, if the innermost scope made it.
    pub fn get_here(&self, name: &str) -> Option<&Binding> {
        let (depth, binding) = self.bindings.get(&name.to_ascii_lowercase())?.last()?;
        (*depth == self.open.len()).then_some(binding)
    }

    /// A copy of the innermost scope, for [`Scopes::restore`].
    pub fn innermost(&self) -> Vec<(String, Binding)> {
        let names = self.open.last().into_iter().flatten();
        names.filter_map(|name| Some((name.clone(), self.get(name)?))).collect()
    }

    pub fn restore(&mut self, bindings: &[(String, Binding)]) {
        bindings.iter().for_each(|(key, binding)| self.insert(key.clone(), binding.clone()));
    }

    /// The names that mean something here.
    pub fn visible(&self) -> impl Iterator<Item = &str> {
        let innermost = self.bindings.values().filter_map(|bindings| bindings.last()).map(|(_, binding)| binding);
        let bound = innermost.filter(|binding| !matches!(binding.symbol, Symbol::Broken | Symbol::Label(_)));
        let fields = self.withs.iter().flat_map(|with| with.fields.keys().map(String::as_str));
        bound.map(|binding| &*binding.spelling).chain(fields)
    }

    /// A declaration of `name` that has gone out of scope.
    pub fn out_of_scope(&self, name: &str) -> Option<Span> {
        self.closed.get(&name.to_ascii_lowercase()).copied()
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
            self.explain_early_uses(name, &symbol);
            self.scopes.bind(name.text, Some(name.span), symbol);
        }
        self.note_declaration(name);
    }

    pub(super) fn lookup(&mut self, name: ast::Name) -> Checked<Symbol> {
        self.note_use(name);
        match self.scopes.get(name.text) {
            Some(Binding { symbol: Symbol::Broken, .. }) => Err(Reported),
            Some(binding) => Ok(binding.symbol),
            None => Err(self.unknown(name)),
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
            Symbol::Atomic(op) if op.gives_value() => "a built-in function",
            Symbol::Standard(_) | Symbol::Atomic(_) => "a built-in procedure",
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
