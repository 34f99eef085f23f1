//! Which variables lie where, so that a report can name the word at an address.

use crate::ir::{Name, Type, TypeId, Types, Word};
use crate::source::{Library, Span};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SlotId(u32);
entity_impl!(SlotId, "slot");

/// A variable in memory: a declared one, the copy for a value parameter, or what one NEW makes.
pub struct Slot {
    pub name: Name,
    /// Where it is declared or made.
    pub span: Span,
    /// Assembly has no types.
    pub ty: Option<TypeId>,
    /// From the start of its area.
    pub offset: u64,
    pub words: u64,
}

/// Variables that come into being together, such as those of a frame, in order of address.
#[derive(Clone, Copy, Default)]
pub struct Area {
    first: u32,
    end: u32,
}

/// A word of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    pub slot: SlotId,
    pub offset: u64,
}

/// It is empty for the host.
#[derive(Default)]
pub struct Names {
    pub slots: PrimaryMap<SlotId, Slot>,
    /// The area at address 0.
    pub globals: Area,
    /// The area that a CLEAR, a COPY or a NEW makes, by its span and its number of words.
    pub made: FxHashMap<(Span, u64), Area>,
    pub library: Library,
}

impl Names {
    pub fn area(&mut self, slots: impl IntoIterator<Item = Slot>) -> Area {
        let first = self.slots.len() as u32;
        self.slots.extend(slots);
        Area { first, end: self.slots.len() as u32 }
    }

    pub fn slots_of(&self, area: Area) -> &[Slot] {
        &self.slots.values().as_slice()[area.first as usize..area.end as usize]
    }

    /// What lies `offset` words into an area.
    pub fn part(&self, area: Area, offset: u64) -> Option<Part> {
        let slots = self.slots_of(area);
        let position = slots.partition_point(|slot| slot.offset <= offset).checked_sub(1)?;
        let offset = offset - slots[position].offset;
        (offset < slots[position].words).then_some(Part { slot: SlotId(area.first + position as u32), offset })
    }

    /// As a program would write it: `a[3, 4].x`.
    pub fn show(&self, part: Part, types: &Types) -> String {
        self.show_with_type(part, types).0
    }

    pub fn show_with_type(&self, Part { slot, mut offset }: Part, types: &Types) -> (String, Option<TypeId>) {
        let Slot { name, ty, words, .. } = &self.slots[slot];
        let Some(mut ty) = *ty else {
            return (if *words == 1 { name.to_string() } else { format!("{name}+{offset}") }, None);
        };
        let mut text = name.to_string();
        loop {
            match &types[ty] {
                &Type::Array { index, element } => {
                    let (low, words) = (types.range(index).map_or(0, |range| range.0), types.words(element));
                    let subscript = types.show_value(index, low.wrapping_add((offset / words) as Word));
                    text = match text.strip_suffix(']') {
                        Some(open) => format!("{open}, {subscript}]"),
                        None => format!("{text}[{subscript}]"),
                    };
                    (ty, offset) = (element, offset % words);
                }
                Type::Record(record) => {
                    let mut fields = record.fields.iter();
                    let Some(field) = fields.find(|it| offset.wrapping_sub(it.offset) < types.words(it.ty)) else {
                        return (text, None);
                    };
                    text = format!("{text}.{}", field.name);
                    (ty, offset) = (field.ty, offset - field.offset);
                }
                _ => return (text, Some(ty)),
            }
        }
    }
}
