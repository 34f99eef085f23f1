//! What every name in a text stands for, for an editor.
//!
//! A survey is the checker's usual walk, with notes taken wherever a name is declared or looked up. It reports
//! nothing and never gives up. A compilation has no [`Notes`], and pays one test for each name.

mod describe;
mod salvage;

pub use describe::Kind;

use super::scope::Symbol;
use super::{Checker, Input};
use crate::ir::{Name, Program, Type, TypeId, Word};
use crate::source::Span;
use crate::syntax::ast;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Survey {
    program: Program,
    /// Each name as it is written, declarations too, in the program and its units.
    pub mentions: BTreeMap<Span, Meaning>,
    /// What could stand in place of the probe: the names in scope there, or the fields.
    pub candidates: Vec<Meaning>,
    /// The names in scope in the main program.
    pub outermost: Vec<Meaning>,
}

#[derive(Clone)]
pub struct Meaning {
    /// As its declaration spells it.
    pub name: Name,
    /// The first declaration. A built-in has none.
    pub declared: Option<Span>,
    thing: Thing,
}

#[derive(Clone)]
enum Thing {
    Symbol(Symbol),
    Field(TypeId),
    Unit,
}

#[derive(Default)]
pub(super) struct Notes {
    /// Where the name starts whose alternatives are wanted.
    probe: Option<u32>,
    mentions: BTreeMap<Span, Meaning>,
    candidates: Vec<Meaning>,
    /// Where the fields of each record are declared.
    fields: FxHashMap<TypeId, Vec<Span>>,
}

pub fn survey(input: Input, processors: Word, probe: Option<u32>) -> Survey {
    let mut checker = Checker::new(input, Some(processors));
    checker.notes = Some(Box::new(Notes { probe, ..Notes::default() }));
    checker.whole_program();
    let values = input.program.directives.iter().flat_map(|directive| directive.values);
    values.for_each(|value| checker.salvage_setting(value));
    let outermost = checker.in_scope();
    let Notes { mut mentions, candidates, .. } = *checker.notes.expect("set above");
    for unit in input.units {
        let meaning = Meaning { name: unit.name.text.into(), declared: Some(unit.name.span), thing: Thing::Unit };
        let uses = input.units.iter().flat_map(|user| user.uses).chain(input.program.uses).chain([&unit.name]);
        let uses = uses.filter(|name| name.text.eq_ignore_ascii_case(unit.name.text));
        mentions.extend(uses.map(|name| (name.span, meaning.clone())));
    }
    Survey { program: checker.program, mentions, candidates, outermost }
}

impl Survey {
    /// The name that `offset` is in, or just after.
    pub fn mention_at(&self, offset: u32) -> Option<(Span, &Meaning)> {
        let (&span, meaning) = self.mentions.range(..=Span::new(offset, u32::MAX)).next_back()?;
        (offset <= span.end).then_some((span, meaning))
    }
}

impl<'a> Checker<'a> {
    fn meaning(&self, name: &str) -> Option<Meaning> {
        let binding = self.scopes.get(name)?;
        match binding.symbol {
            Symbol::Field { alias, position } => self.field_meaning(self.program.variables[alias].ty, position),
            Symbol::Broken if binding.span.is_none() => None,
            symbol => {
                // A FORALL's own index, and a parameter in a repeated heading, are declared by a use of another.
                let first = binding.span.and_then(|span| self.notes.as_ref()?.mentions.get(&span)?.declared);
                Some(Meaning { name: binding.spelling, declared: first.or(binding.span), thing: Thing::Symbol(symbol) })
            }
        }
    }

    fn field_meaning(&self, record: TypeId, position: usize) -> Option<Meaning> {
        let (field, declared) =
            (self.program.field(record, position), self.notes.as_ref()?.fields.get(&record)?[position]);
        Some(Meaning { name: field.name.clone(), declared: Some(declared), thing: Thing::Field(field.ty) })
    }

    fn in_scope(&self) -> Vec<Meaning> {
        self.scopes.visible().filter_map(|name| self.meaning(name)).collect()
    }

    fn is_probe(&self, name: ast::Name) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.probe == Some(name.span.start))
    }

    fn note(&mut self, name: ast::Name, meaning: Option<Meaning>, candidates: Option<Vec<Meaning>>) {
        let Some(notes) = &mut self.notes else { return };
        // What the repair of a syntax error has put in has no text.
        if let Some(meaning) = meaning.filter(|_| !name.text.is_empty()) {
            notes.mentions.entry(name.span).or_insert(meaning);
        }
        if let Some(candidates) = candidates {
            notes.candidates = candidates;
        }
    }

    pub(super) fn note_declaration(&mut self, name: ast::Name) {
        if self.notes.is_some() {
            self.note(name, self.meaning(name.text), None);
        }
    }

    pub(super) fn note_use(&mut self, name: ast::Name) {
        if self.notes.is_some() {
            self.note(name, self.meaning(name.text), self.is_probe(name).then(|| self.in_scope()));
        }
    }

    /// A new record type, with the place of each field by its name in lower case.
    pub(super) fn note_record(&mut self, record: TypeId, declared: &FxHashMap<String, Span>) {
        let (Some(notes), Type::Record(it)) = (&mut self.notes, &self.program.types[record]) else { return };
        let spans = Vec::from_iter(it.fields.iter().map(|field| declared[&field.name.to_ascii_lowercase()]));
        for (field, &span) in it.fields.iter().zip(&spans).filter(|(field, _)| !field.name.is_empty()) {
            let meaning = Meaning { name: field.name.clone(), declared: Some(span), thing: Thing::Field(field.ty) };
            notes.mentions.insert(span, meaning);
        }
        notes.fields.insert(record, spans);
    }

    /// A name after a `.`, whatever the type before that.
    pub(super) fn note_field(&mut self, ty: TypeId, name: ast::Name) {
        let Some(fields) = self.notes.as_ref().and_then(|_| self.field_names.get(&ty)) else { return };
        let meaning = fields.get(&name.text.to_ascii_lowercase()).and_then(|&at| self.field_meaning(ty, at));
        let all = || (0..fields.len()).filter_map(|at| self.field_meaning(ty, at)).collect();
        self.note(name, meaning, self.is_probe(name).then(all));
    }

    /// The heading of a routine that has been announced, whose names are those of the first.
    pub(super) fn note_repeated(&mut self, heading: &ast::Heading<'a>, parameters: &[(String, super::Binding)]) {
        if self.notes.is_none() {
            return;
        }
        self.note_declaration(heading.name);
        self.scopes.open();
        self.scopes.restore(parameters);
        for parameter in heading.parameters {
            match *parameter {
                ast::Parameter::Routine(inner) => self.note_declaration(inner.name),
                ast::Parameter::Value(group) | ast::Parameter::Reference(group) => {
                    group.names.iter().for_each(|&name| self.note_declaration(name));
                    let mut ty = group.ty;
                    while let ast::TypeKind::Conformant(dimensions, element) = ty.kind {
                        dimensions.iter().flat_map(|it| [it.low, it.high]).for_each(|bound| self.salvage_value(bound));
                        ty = element;
                    }
                }
            }
        }
        self.scopes.close();
    }
}
