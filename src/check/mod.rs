//! Resolves names, checks types and builds the IR.
//!
//! A mistake is reported once, where it is found. The code that met it then returns [`Reported`], the
//! enclosing statement or declaration is dropped, and checking goes on with the next. A name whose
//! declaration was dropped is bound to [`Symbol::Broken`], so that its uses stay silent.

mod atomic;
mod builtin;
mod call;
mod compatible;
mod declaration;
mod directive;
mod expression;
mod io;
mod label;
mod operator;
mod process;
mod routine;
mod scope;
mod statement;
mod survey;
mod types;
mod unknown;

pub use directive::directives;
pub use survey::{Kind, Meaning, Survey, survey};

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;
use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Binding, FieldNames, Scopes, Symbol};
use std::collections::BTreeMap;

/// A parsed program with all that it depends on.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub program: &'a ast::Program<'a>,
    /// Each unit comes after those that it uses.
    pub units: &'a [ast::Unit<'a>],
    /// Values that replace those of the main program's CONSTs.
    pub definitions: &'a [(ast::Name<'a>, &'a ast::Expr<'a>)],
    /// Whether `{$INDEPENDENT}` and its kind are heeded.
    pub hints: bool,
}

/// Checks a program for a machine of `processors` processors, which `%PROCESSORS` stands for.
/// `{$ALIGN}` starts a field on a multiple of `line_words`, if the machine has caches.
pub fn check(input: Input, processors: Word, line_words: Option<u64>) -> Result<Program, Vec<Diagnostic>> {
    let mut checker = Checker::new(input, Some(processors));
    checker.line_words = line_words.unwrap_or(checker.line_words);
    checker.whole_program();
    checker.unused_definitions();
    if checker.diagnostics.is_empty() {
        Ok(checker.program)
    } else {
        checker.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        Err(checker.diagnostics)
    }
}

/// The names that every program starts with, in their usual spelling.
pub fn predeclared() -> Vec<String> {
    let (name, block) = (
        ast::Name { text: "", span: Span::default() },
        ast::Block { declarations: &[], body: &[], end: Span::default() },
    );
    let program = &ast::Program { name, files: &[], directives: &[], uses: &[], block };
    let checker = Checker::new(Input { program, units: &[], definitions: &[], hints: false }, Some(1));
    checker.scopes.visible().map(str::to_owned).collect()
}

/// The cache line of most hosts.
const USUAL_LINE_WORDS: u64 = 8;

/// Proof that the user has been told.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

struct Checker<'a> {
    input: Input<'a>,
    /// Unknown while the directives are worked out. That pass looks at constants and types only.
    processors: Option<Word>,
    line_words: u64,
    program: Program,
    diagnostics: Vec<Diagnostic>,
    scopes: Scopes,
    /// The routine whose text is being checked.
    routine: RoutineId,
    in_unit: bool,
    nesting: usize,
    /// Pointer types whose target may yet be declared.
    dangling: Vec<(TypeId, ast::Name<'a>)>,
    /// Pointer types whose target never was.
    broken_pointers: FxHashSet<TypeId>,
    field_names: FxHashMap<TypeId, FieldNames>,
    /// The names reported as not declared, each with the routine and the place of its use.
    unknown_names: Vec<(String, RoutineId, Span)>,
    /// The current routine's FORWARD declarations by their places, with the names that their parameters declare.
    forward: BTreeMap<Span, (RoutineId, Vec<(String, Binding)>)>,
    assigned_results: FxHashSet<RoutineId>,
    labels: label::Labels,
    /// The indices of the enclosing FOR loops, with their heads.
    loop_indices: Vec<(VariableId, Span)>,
    global_words: u64,
    /// Only in a survey.
    notes: Option<Box<survey::Notes>>,
}

impl<'a> Checker<'a> {
    fn new(input: Input<'a>, processors: Option<Word>) -> Checker<'a> {
        let program = Program {
            types: Types::default(),
            variables: PrimaryMap::new(),
            routines: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            external_files: Vec::new(),
            library: Default::default(),
        };
        let mut checker = Checker {
            input,
            processors,
            line_words: USUAL_LINE_WORDS,
            program,
            diagnostics: Vec::new(),
            scopes: Scopes::default(),
            routine: RoutineId::MAIN,
            in_unit: false,
            nesting: 0,
            dangling: Vec::new(),
            broken_pointers: FxHashSet::default(),
            field_names: FxHashMap::default(),
            unknown_names: Vec::new(),
            forward: BTreeMap::new(),
            assigned_results: FxHashSet::default(),
            labels: label::Labels::default(),
            loop_indices: Vec::new(),
            global_words: 0,
            notes: None,
        };
        checker.new_routine(input.program.name, None);
        checker.declare_builtins();
        checker
    }

    /// Leaves the main program's scope open, for the directives to be read in.
    fn whole_program(&mut self) {
        let mut exports = FxHashMap::default();
        self.in_unit = true;
        for unit in self.input.units {
            self.import(unit.uses, &exports);
            self.declarations(unit.interface);
            exports.insert(unit.name.text.to_ascii_lowercase(), self.scopes.innermost());
            self.block(&unit.implementation);
            self.scopes.close();
            self.scopes.close();
        }
        self.in_unit = false;
        let program = self.input.program;
        self.import(program.uses, &exports);
        self.block(&program.block);
        if self.processors.is_some() {
            self.external_files(program.files);
        }
    }

    /// Opens a scope for what the units export, and inside it one for the importer's own names.
    fn import(&mut self, units: &[ast::Name], exports: &FxHashMap<String, Vec<(String, Binding)>>) {
        self.scopes.open();
        // A survey goes on without a unit that cannot be read.
        for names in units.iter().filter_map(|unit| exports.get(&unit.text.to_ascii_lowercase())) {
            self.scopes.restore(names);
        }
        self.scopes.open();
    }

    fn external_files(&mut self, names: &[ast::Name<'a>]) {
        let mut seen = FxHashSet::default();
        for &name in names {
            let key = name.text.to_ascii_lowercase();
            if !seen.insert(key.clone()) {
                self.report(Diagnostic::new(
                    Code::Redeclared,
                    name.span,
                    format!("`{}` is in the heading twice", name.text),
                ));
            } else if key != "input" && key != "output" {
                match self.lookup(name) {
                    Ok(Symbol::Variable(file)) if self.types().component(self.program.variables[file].ty).is_some() => {
                        self.program.external_files.push(file);
                    }
                    Ok(_) => drop(self.wrong_kind(name, "a file variable")),
                    Err(Reported) => {}
                }
            }
        }
    }

    fn types(&self) -> &Types {
        &self.program.types
    }

    /// From here on nothing is shown, so no time should go into wording it.
    fn has_said_enough(&self) -> bool {
        self.diagnostics.len() > limits::DIAGNOSTICS || self.notes.is_some()
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        let is_repeat = |earlier: &Diagnostic| {
            earlier.code == diagnostic.code && (earlier.span == diagnostic.span || earlier.code == Code::CompilerLimit)
        };
        if !self.has_said_enough() && !self.diagnostics.iter().any(is_repeat) {
            self.diagnostics.push(diagnostic);
        }
        Reported
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::new(code, span, message))
    }

    /// Every recursion of the checker passes through here, so no later pass meets a deeper tree.
    fn nested<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.diagnostics.len() > limits::DIAGNOSTICS {
            return Err(Reported);
        } else if self.nesting >= limits::NESTING {
            return Err(self.too_deep(span));
        }
        self.nesting += 1;
        let checked = check(self);
        self.nesting -= 1;
        checked
    }

    fn too_deep(&mut self, span: Span) -> Reported {
        let message = format!("this is nested more than {} levels deep", limits::NESTING);
        let error = Diagnostic::new(Code::CompilerLimit, Span::new(span.start, span.start), message);
        self.report(error.help("each operator of a long sum, and each ELSE IF, is a level: split it up"))
    }
}

/// Checks every item, so that each can report, and succeeds if all do.
fn all<T>(items: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.into_iter().collect::<Vec<_>>().into_iter().collect()
}
