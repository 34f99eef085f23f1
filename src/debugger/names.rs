//! What a name means to a process that stands still, and where its variable is.
//!
//! Pascal's scopes say which variable is meant. A code holds only what it uses of its surroundings, so the rest is
//! looked for in the calls before it, and then in those of the process's parent.

use super::Reply;
use super::run::{Frame, Run};
use super::watcher::Call;
use crate::diagnostic::nearest;
use crate::ir::{Name, RoutineId, Type, TypeId, Types, VariableId, VariableKind, Word};
use crate::isa::Reg;
use crate::isa::lower::{FrameId, Held, Home, bounds};
use crate::isa::symbols::MarkKind;
use crate::runtime::glimpse::Glimpse;
use crate::source::Span;
use std::iter::successors;

/// A variable, a part of one, or a value.
#[derive(Clone)]
pub struct Object {
    /// With the values of its subscripts.
    pub name: String,
    pub ty: TypeId,
    pub location: Location,
    /// The call that it lasts as long as, or whose register it is in.
    pub owner: Option<Call>,
    /// Whether the main program knows it by this name from the start.
    pub is_global: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Memory(Word),
    Register(Reg),
    Value(Word),
}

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
    pub process: u64,
    /// The program's, and those of the conformant arrays that have been met.
    pub types: Types,
    /// The innermost first: the process's own, and then those that it was created in.
    frames: Vec<Frame<'v>>,
}

impl Object {
    pub fn value(name: String, ty: TypeId, value: Word) -> Object {
        Object { name, ty, location: Location::Value(value), owner: None, is_global: false }
    }

    /// What lies so many words into it.
    pub fn part(&self, name: String, ty: TypeId, offset: u64) -> Object {
        let Location::Memory(address) = self.location else { unreachable!("only a scalar is not in memory") };
        Object { name, ty, location: Location::Memory(address + offset as Word), ..*self }
    }
}

impl<'v> Viewpoint<'v> {
    pub fn new(run: &'v Run<'v>, process: Glimpse<'v>) -> Viewpoint<'v> {
        let (mut frames, mut child) = (run.frames(process), process);
        while let Some(parent) = child.parent.map(|id| run.runtime().glimpse(id)) {
            let creator = run.watcher.creator(child.number, child.strand.registers[0]);
            // The parent of a FORK child may have left the call since.
            let is_open = |call: Call| run.watcher.call(call.process, call.depth) == Some(call);
            let depth = creator.map_or(0, |call| if is_open(call) { call.depth } else { 0 });
            frames.extend(run.frames(parent).into_iter().filter(|frame| frame.call.depth <= depth));
            child = parent;
        }
        Viewpoint { run, process: process.number, types: run.compiled.program.types.clone(), frames }
    }

    /// Its own calls; or, until it has started, the place where it was created.
    fn own_frames(&self) -> impl Iterator<Item = Frame<'v>> {
        let (first, library) =
            (self.frames.first().map(|frame| frame.call.process), &self.run.compiled.program.library);
        let own = self.frames.iter().copied().take_while(move |frame| Some(frame.call.process) == first);
        own.filter(|frame| !library.holds(frame.mark.span))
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
        let mut seen = rustc_hash::FxHashSet::default();
        let distinct = self.own_frames().filter(move |frame| seen.insert(frame.mark.scope));
        let known =
            distinct.flat_map(|it| self.visible_to(it).into_iter().map(move |(name, what)| (name, what, it.call)));
        let types = &self.run.compiled.program.types;
        let enumerated = types.all().flat_map(move |ty| {
            let names = if let Type::Enumeration(names) = &types[ty] { &names[..] } else { &[] };
            (0..).zip(names).map(move |(value, name)| (name, Meaning::Constant(ty, value), Call::default()))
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

    /// The process's index in its FORALL, if it has this name, but a routine that it has called means another by it.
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
        let (mut names, mut seen) = (self.local_to(frame), rustc_hash::FxHashSet::default());
        names.retain(|(name, meaning)| matches!(meaning, Meaning::Variable(_)) && seen.insert(name.to_lowercase()));
        names.into_iter().rev().map(|(name, meaning)| self.object(name, meaning, frame.call)).collect()
    }

    fn object(&mut self, name: &Name, meaning: Meaning, seen_from: Call) -> Reply<Object> {
        let program = &self.run.compiled.program;
        let first = self.frames.iter().position(|frame| frame.call == seen_from).unwrap_or(0);
        let gone = || format!("`{name}` is gone: the process that declared it has left its scope.");
        match meaning {
            Meaning::Constant(ty, value) => Ok(Object::value(name.to_string(), ty, value)),
            Meaning::Literal(span) => Err(format!("{name} = {}", self.run.compiled.sources.text(span))),
            Meaning::Variable(variable) => self.variable(variable, first).ok_or_else(gone),
            Meaning::Field(alias, position) => {
                let field = program.field(program.variables[alias].ty, position);
                Ok(self.variable(alias, first).ok_or_else(gone)?.part(name.to_string(), field.ty, field.offset))
            }
        }
    }

    /// Where a variable is for the call at a position among the frames.
    fn variable(&mut self, id: VariableId, first: usize) -> Option<Object> {
        let (program, executable) = (&self.run.compiled.program, &self.run.compiled.executable);
        let holder = |wanted: Held| {
            let holds =
                |frame: &Frame<'v>| executable.symbols.held(frame.mark.scope).find(|it| it.0 == wanted).map(|it| it.1);
            self.frames[first..].iter().find_map(|frame| Some((*frame, holds(frame)?)))
        };
        let (location, owner) = match executable.symbols.homes[id] {
            _ if let Some(value) = self.frames[first].index_of_strip(id) => (Location::Value(value), None),
            Home::Frame(FrameId::STATIC, offset) => (Location::Memory(offset as Word), None),
            Home::Frame(frame, offset) => {
                let (holder, reg) = holder(Held::Frame(frame))?;
                let address = holder.get(reg.into());
                // A routine that has only been handed the frame ends before it does.
                let shares = |it: &&Frame| {
                    executable
                        .symbols
                        .held(it.mark.scope)
                        .any(|held| held.0 == Held::Frame(frame) && it.get(held.1.into()) == address)
                };
                (Location::Memory(address + offset as Word), self.frames.iter().rfind(shares).map(|it| it.call))
            }
            Home::Indirect => {
                let (holder, reg) = holder(Held::Variable(id))?;
                let address = holder.get(reg.into());
                (Location::Memory(address), Some(holder.call).filter(|_| address as u64 >= executable.static_words))
            }
            Home::Register => {
                holder(Held::Variable(id)).map(|(holder, reg)| (Location::Register(reg), Some(holder.call)))?
            }
        };
        let (variable, is_global) = (&program.variables[id], program.routines[RoutineId::MAIN].locals.contains(&id));
        Some(Object {
            name: variable.name.to_string(),
            ty: self.concrete(variable.ty, first)?,
            location,
            owner,
            is_global,
        })
    }

    /// A conformant array's type with the bounds that it has now.
    fn concrete(&mut self, ty: TypeId, first: usize) -> Option<TypeId> {
        let Type::Array { index, element } = self.types[ty] else { return Some(ty) };
        let Type::Bounds { host, low, high } = self.types[index] else { return Some(ty) };
        let [low, high] = [low, high].map(|bound| self.variable(bound, first).and_then(|it| self.run.scalar(&it)));
        let index = self.types.add(Type::Subrange { host, low: low?, high: high? });
        let element = self.concrete(element, first)?;
        Some(self.types.add(Type::Array { index, element }))
    }
}

impl Frame<'_> {
    /// The first value that a variable has in the strip, if it is the index of the vector loop that this call is in.
    fn index_of_strip(&self, variable: VariableId) -> Option<Word> {
        let MarkKind::Strip(strip) = &self.mark.kind else { return None };
        let after_first = self.get(strip.left.into()).max(1) - 1;
        (strip.index == variable).then(|| self.get(strip.last) - after_first * strip.step)
    }
}
