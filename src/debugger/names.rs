//! What a name means to a process that stands still: by Pascal's scopes, and failing those by its callers'.

use super::Reply;
use super::identity::{Call, Pid};
use super::locate::Locator;
use super::object::Object;
use super::run::{Frame, Run};
use crate::diagnostic::nearest;
use crate::ir::{Name, RoutineId, Type, TypeId, Types, VariableId, VariableKind, Word};
use crate::isa::lower::bounds;
use crate::runtime::glimpse::Glimpse;
use crate::source::Span;
use rustc_hash::FxHashSet;
use std::iter::successors;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Variable(VariableId),
    /// Of the record in a WITH, by its position.
    Field(VariableId, usize),
    Constant(TypeId, Word),
    /// A constant string or set, which has no one place in memory. This is where it is written out.
    Literal(Span),
}

pub struct Viewpoint<'v> {
    pub run: &'v Run<'v>,
    pub process: Pid,
    /// The program's, and those of the conformant arrays that have been met.
    pub types: Types,
    /// The innermost first: the process's own, and then those that it was created in.
    frames: Vec<Frame<'v>>,
}

impl<'v> Viewpoint<'v> {
    pub fn new(run: &'v Run<'v>, process: Glimpse<'v>) -> Viewpoint<'v> {
        let (mut frames, mut child) = (run.frames(process), process);
        while let Some(parent) = child.parent.map(|id| run.runtime().glimpse(id)) {
            // The parent of a FORK child may have left the call since.
            let creator = run.watcher.creator(Pid::of(child), child.strand);
            let depth = creator.filter(|&call| run.watcher.is_in_progress(call)).map_or(0, |call| call.depth);
            frames.extend(run.frames(parent).into_iter().filter(|frame| frame.call.depth <= depth));
            child = parent;
        }
        Viewpoint { run, process: Pid::of(process), types: run.compiled.program.types.clone(), frames }
    }

    /// Its own calls; or, until it has started, the place where it was created.
    fn own_frames(&self) -> impl Iterator<Item = Frame<'v>> {
        let first = self.frames.first().map(|frame| frame.call.process);
        let own = self.frames.iter().copied().take_while(move |frame| Some(frame.call.process) == first);
        own.filter(|frame| !self.run.compiled.sources.is_library(frame.mark.span))
    }

    /// The names that a routine declares, in order.
    fn declared_in(&self, id: RoutineId) -> Vec<(&'v Name, Meaning)> {
        let program = &self.run.compiled.program;
        let routine = &program.routines[id];
        let with_bounds = |&it: &VariableId| [it].into_iter().chain(bounds(&program.types, program.variables[it].ty));
        let variables = routine.signature.parameters.iter().flat_map(with_bounds).chain(routine.result);
        let variables = variables.chain(routine.locals.iter().copied());
        let constants = routine.constants.iter().filter(|(_, value)| !program.library.holds(value.span));
        let constants = constants.map(|(name, it)| {
            (name, it.constant.map_or(Meaning::Literal(it.span), |value| Meaning::Constant(it.ty, value)))
        });
        constants.chain(variables.flat_map(|variable| self.names_of(variable))).collect()
    }

    /// A variable's own name, or for the record of a WITH those of its fields.
    fn names_of(&self, id: VariableId) -> Vec<(&'v Name, Meaning)> {
        let program = &self.run.compiled.program;
        let variable = &program.variables[id];
        match &program.types[variable.ty] {
            _ if program.library.holds(variable.span) => Vec::new(),
            Type::Record(record) if variable.kind == VariableKind::Alias => {
                record.fields.iter().enumerate().map(|(at, field)| (&field.name, Meaning::Field(id, at))).collect()
            }
            _ => vec![(&variable.name, Meaning::Variable(id))],
        }
    }

    /// The names that a call's own routine has where it stands, those that hide others first.
    fn local_to(&self, frame: Frame<'v>) -> Vec<(&'v Name, Meaning)> {
        let scopes = self.run.compiled.executable.symbols.outwards(frame.mark.scope);
        let inner = scopes.flat_map(|scope| scope.variables.iter().rev()).flat_map(|&variable| self.names_of(variable));
        inner.chain(self.declared_in(frame.mark.routine).into_iter().rev()).collect()
    }

    /// The same, and then those of the routines around it.
    fn visible_to(&self, frame: Frame<'v>) -> Vec<(&'v Name, Meaning)> {
        let routines = &self.run.compiled.program.routines;
        let around = successors(routines[frame.mark.routine].parent, |&routine| routines[routine].parent);
        [self.local_to(frame), around.flat_map(|it| self.declared_in(it).into_iter().rev()).collect()].concat()
    }

    /// Every name that the process can be asked about, with the call that knows it. A caller's come after its own.
    fn everything(&self) -> impl Iterator<Item = (&'v Name, Meaning, Call)> {
        let mut seen = FxHashSet::default();
        let distinct = self.own_frames().filter(move |frame| seen.insert(frame.mark.scope));
        let known =
            distinct.flat_map(|it| self.visible_to(it).into_iter().map(move |(name, what)| (name, what, it.call)));
        let types = &self.run.compiled.program.types;
        let enumerated = types.all().flat_map(move |ty| {
            let names = if let Type::Enumeration(names) = &types[ty] { &names[..] } else { &[] };
            (0..).zip(names).map(move |(value, name)| (name, Meaning::Constant(ty, value), Call::MAIN))
        });
        known.chain(enumerated)
    }

    pub fn names(&self) -> Vec<String> {
        self.everything().map(|(name, ..)| name.to_string()).collect()
    }

    pub fn find(&mut self, wanted: &str) -> Reply<Object> {
        let found = self.everything().find(|(name, ..)| name.eq_ignore_ascii_case(wanted));
        if let Some((name, meaning, call)) = found {
            return self.object(name, meaning, call);
        } else if let Some(value) = ["FALSE", "TRUE"].iter().position(|name| name.eq_ignore_ascii_case(wanted)) {
            return Ok(Object::value(wanted.to_uppercase(), TypeId::BOOLEAN, value as Word));
        }
        let program = &self.run.compiled.program;
        if ["INPUT", "OUTPUT"].iter().any(|name| name.eq_ignore_ascii_case(wanted)) {
            return Err("The standard files have no value to show. DISPLAY says where they lead.".to_owned());
        }
        let elsewhere = program.variables.values().find(|variable| variable.name.eq_ignore_ascii_case(wanted));
        let hint = match (elsewhere.filter(|it| !program.library.holds(it.span)), nearest(wanted, self.names())) {
            (Some(it), _) => {
                format!(" There is one in {}; STATUS shows who is there.", program.routines[it.routine].name)
            }
            (None, Some(meant)) => format!(" Did you mean `{meant}`?"),
            (None, None) => String::new(),
        };
        Err(format!("Process {} has no variable `{wanted}` where it stands.{hint}", self.process))
    }

    /// The process's FORALL index, if it has this name but is hidden by another variable in a routine that was called.
    pub fn hidden_index(&mut self, wanted: &str) -> Option<Object> {
        let (variables, outermost) = (&self.run.compiled.program.variables, self.own_frames().last()?);
        let (name, index) = self.local_to(outermost).into_iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        let is_index = matches!(index, Meaning::Variable(it) if variables[it].kind == VariableKind::Fixed);
        let is_hidden = self.everything().find(|it| it.0.eq_ignore_ascii_case(wanted))?.1 != index;
        (is_index && is_hidden).then(|| self.object(name, index, outermost.call).ok())?
    }

    /// The variables of the routine that it is in, in order of declaration.
    pub fn locals(&mut self) -> Vec<Reply<Object>> {
        let Some(frame) = self.own_frames().next() else { return Vec::new() };
        let (mut names, mut seen) = (self.local_to(frame), FxHashSet::default());
        names.retain(|(name, meaning)| matches!(meaning, Meaning::Variable(_)) && seen.insert(name.to_lowercase()));
        names.into_iter().rev().map(|(name, meaning)| self.object(name, meaning, frame.call)).collect()
    }

    fn object(&mut self, name: &Name, meaning: Meaning, seen_from: Call) -> Reply<Object> {
        let compiled = self.run.compiled;
        let first = self.frames.iter().position(|frame| frame.call == seen_from).unwrap_or(0);
        let mut variable = |id| {
            let object = Locator { run: self.run, frames: &self.frames[first..] }.variable(id, &mut self.types);
            object.ok_or_else(|| format!("`{name}` is gone: the process that declared it has left its scope."))
        };
        match meaning {
            Meaning::Constant(ty, value) => Ok(Object::value(name.to_string(), ty, value)),
            // There is no object to select from or to trace, so the command ends with this reply.
            Meaning::Literal(span) => Err(format!("{name} = {}", compiled.sources.text(span))),
            Meaning::Variable(id) => variable(id),
            Meaning::Field(alias, position) => {
                let field = compiled.program.field(compiled.program.variables[alias].ty, position);
                Ok(variable(alias)?.part(name.to_string(), field.ty, field.offset))
            }
        }
    }
}
