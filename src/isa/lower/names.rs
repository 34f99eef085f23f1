//! Fills the table of [`Names`].

use super::Lower;
use super::layout::{FrameId, Layout};
use crate::ir::{Expr, ExprKind, Name, Place, Program, Selector, Type, TypeId, VariableId};
use crate::isa::{Names, Platform, Slot};
use crate::source::Span;

fn declared(program: &Program, variable: VariableId, offset: u64) -> Slot {
    let variable = &program.variables[variable];
    let (name, words) = (variable.name.clone(), program.types.words(variable.ty));
    Slot { name, span: variable.span, ty: Some(variable.ty), offset, words }
}

fn of_frame<'a>(program: &'a Program, layout: &'a Layout, frame: FrameId) -> impl Iterator<Item = Slot> + 'a {
    layout.frames[frame].variables.iter().map(|&(variable, offset)| declared(program, variable, offset))
}

pub fn of_globals(program: &Program, layout: &Layout) -> Names {
    let mut names = Names { library: program.library.clone(), ..Names::default() };
    names.globals = names.area(of_frame(program, layout, FrameId::STATIC));
    names
}

impl Lower<'_, '_> {
    /// Notes that the instruction at `span` which takes so many words makes these variables.
    fn name(&mut self, span: Span, words: u64, slots: impl IntoIterator<Item = Slot>) {
        if self.context.target.platform != Platform::Host {
            let area = self.executable.names.area(slots);
            self.executable.names.made.insert((span, words), area);
        }
    }

    fn name_one(&mut self, name: Name, span: Span, ty: TypeId) {
        let words = self.types().words(ty);
        self.name(self.b.span, words, [Slot { name, span, ty: Some(ty), offset: 0, words }]);
    }

    /// For the CLEAR of the code's frame.
    pub(super) fn name_frame(&mut self) {
        let layout = &self.context.layout;
        self.name(self.b.span, layout.frames[self.frame].words, of_frame(self.program, layout, self.frame));
    }

    /// For the CLEAR of a variable in a block that has a frame of its own.
    pub(super) fn name_local(&mut self, local: VariableId) {
        let slot = declared(self.program, local, 0);
        self.name(slot.span, slot.words, [slot]);
    }

    /// For the COPY of an argument.
    pub(super) fn name_copy(&mut self, value: &Expr) {
        let name = match &value.kind {
            ExprKind::Load(place) if place.steps.is_empty() => self.program.variables[place.root].name.to_string(),
            _ => "argument".to_owned(),
        };
        self.at(value.span, |this| this.name_one(format!("copied {name}").into(), value.span, value.ty));
    }

    /// What NEW makes is called after the variable or the field that first points to it.
    pub(super) fn name_object(&mut self, pointer: &Place) {
        let field = pointer.steps.iter().rev().find_map(|step| match step.selector {
            Selector::Field(position) => Some(&self.program.field(step.of, position).name),
            _ => None,
        });
        let name = field.unwrap_or(&self.program.variables[pointer.root].name);
        if let Type::Pointer(target) = self.types()[pointer.ty] {
            self.name_one(format!("{name}^").into(), pointer.span, target);
        }
    }
}
