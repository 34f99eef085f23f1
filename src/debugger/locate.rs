//! Where a variable is, for a process that stands still.
//!
//! A code holds only what it uses of its surroundings. The rest is looked for in the calls before it, and then in
//! those of the process's parent.

use super::identity::Call;
use super::object::{Location, Object};
use super::run::{Frame, Run};
use crate::ir::{RoutineId, Type, TypeId, Types, VariableId, Word};
use crate::isa::Reg;
use crate::isa::lower::{FrameId, Held, Home};
use crate::isa::symbols::MarkKind;

pub struct Locator<'l> {
    pub run: &'l Run<'l>,
    /// From the call that knows the variable outwards.
    pub frames: &'l [Frame<'l>],
}

impl Locator<'_> {
    /// A conformant array gets a type of its own, which is added to `types`.
    pub fn variable(&self, id: VariableId, types: &mut Types) -> Option<Object> {
        let (program, (location, owner)) = (&self.run.compiled.program, self.locate(id)?);
        let (variable, is_global) = (&program.variables[id], program.routines[RoutineId::MAIN].locals.contains(&id));
        let ty = self.with_bounds(variable.ty, types)?;
        Some(Object { name: variable.name.to_string(), ty, location, owner, is_global })
    }

    /// Gives the call that it lasts as long as, too.
    fn locate(&self, id: VariableId) -> Option<(Location, Option<Call>)> {
        let executable = &self.run.compiled.executable;
        Some(match executable.symbols.homes[id] {
            _ if let Some(value) = index_in_strip(self.frames.first()?, id) => (Location::Value(value), None),
            Home::Frame(FrameId::STATIC, offset) => (Location::Memory(offset as Word), None),
            Home::Frame(wanted, offset) => {
                let mut holders = self.holders(Held::Frame(wanted)).map(|(frame, reg)| (frame.get(reg), frame.call));
                let (base, innermost) = holders.next()?;
                // The others that have the same frame have only been handed it, and end sooner.
                let outermost = holders.rfind(|&(other, _)| other == base).map_or(innermost, |(_, call)| call);
                (Location::Memory(base + offset as Word), Some(outermost))
            }
            Home::Indirect => {
                let (frame, reg) = self.holders(Held::Variable(id)).next()?;
                let is_static = (frame.get(reg) as u64) < executable.static_words;
                (Location::Memory(frame.get(reg)), (!is_static).then_some(frame.call))
            }
            Home::Register => {
                let (frame, reg) = self.holders(Held::Variable(id)).next()?;
                (Location::Register(reg), Some(frame.call))
            }
        })
    }

    /// The calls that have something in a register, the innermost first.
    fn holders(&self, wanted: Held) -> impl DoubleEndedIterator<Item = (&Frame<'_>, Reg)> {
        let symbols = &self.run.compiled.executable.symbols;
        self.frames.iter().filter_map(move |frame| {
            symbols.held(frame.mark.scope).find(|&&(held, _)| held == wanted).map(|&(_, reg)| (frame, reg))
        })
    }

    /// A conformant array's type with the bounds that it has now, or any other as it is.
    fn with_bounds(&self, ty: TypeId, types: &mut Types) -> Option<TypeId> {
        let Type::Array { index, element } = types[ty] else { return Some(ty) };
        let Type::Bounds { host, low, high } = types[index] else { return Some(ty) };
        let [low, high] = [low, high].map(|bound| self.run.read(&self.variable(bound, types)?));
        let index = types.add(Type::Subrange { host, low: low?, high: high? });
        let element = self.with_bounds(element, types)?;
        Some(types.add(Type::Array { index, element }))
    }
}

/// The first value that a variable has in the strip, if it is the index of the vector loop that the call is in.
fn index_in_strip(frame: &Frame, variable: VariableId) -> Option<Word> {
    let MarkKind::Strip(strip) = &frame.mark.kind else { return None };
    let after_first = frame.get(strip.left).max(1) - 1;
    (strip.index == variable).then(|| frame.get(strip.last) - after_first * strip.step)
}
