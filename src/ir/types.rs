//! Types, and their layout in words.

use super::{Name, VariableId, Word, op};
use crate::limits;
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

impl TypeId {
    pub const INTEGER: TypeId = TypeId(0);
    pub const REAL: TypeId = TypeId(1);
    pub const BOOLEAN: TypeId = TypeId(2);
    pub const CHAR: TypeId = TypeId(3);
    pub const TEXT: TypeId = TypeId(4);
    pub const SPINLOCK: TypeId = TypeId(5);
    pub const NIL: TypeId = TypeId(6);
    pub const EMPTY_SET: TypeId = TypeId(7);

    pub fn is_number(self) -> bool {
        self == TypeId::INTEGER || self == TypeId::REAL
    }

    /// Whether it is INTEGER, REAL, BOOLEAN or CHAR.
    pub fn is_basic(self) -> bool {
        self.0 <= TypeId::CHAR.0
    }
}

pub const SET_WORDS: usize = limits::SET_ELEMENTS as usize / 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer,
    Real,
    Boolean,
    Char,
    Enumeration(Vec<Name>),
    Subrange {
        host: TypeId,
        low: Word,
        high: Word,
    },
    /// The index of a conformant array parameter, whose bounds come with each call.
    Bounds {
        host: TypeId,
        low: VariableId,
        high: VariableId,
    },
    Array {
        index: TypeId,
        element: TypeId,
    },
    Record(Record),
    Set(TypeId),
    /// The type of `[]`.
    EmptySet,
    Pointer(TypeId),
    Nil,
    /// A word that marks the file as open, then its buffer variable.
    File(TypeId),
    Text,
    Channel(TypeId),
    Spinlock,
    /// A procedure or function parameter.
    Routine(Signature),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<VariableId>,
    pub result: Option<TypeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Every field, those of variants too, which overlap.
    pub fields: Vec<Field>,
    pub shape: FieldList,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    pub offset: u64,
    /// Under `{$ALIGN}` the words in a cache line, and else 1.
    pub alignment: u64,
}

/// How a record's fields were declared. The numbers are positions in [`Record::fields`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldList {
    pub fixed: Vec<usize>,
    pub variants: Option<Variants>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variants {
    pub tag: Option<usize>,
    pub ty: TypeId,
    /// Each arm's labels, as inclusive ranges, and its fields.
    pub arms: Vec<(Vec<(Word, Word)>, FieldList)>,
}

#[derive(Clone, Debug)]
struct Entry {
    ty: Type,
    name: Option<Name>,
    words: u64,
    depth: usize,
    alignment: u64,
    /// A channel, lock or file inside it, which makes it more than a value.
    resource: Option<TypeId>,
    /// For a [flat view](Types::flat) and its index: the array that it is a view of.
    viewed: Option<TypeId>,
    is_padded_row: bool,
}

#[derive(Clone, Debug)]
pub struct Types(PrimaryMap<TypeId, Entry>);

impl Default for Types {
    fn default() -> Types {
        let mut types = Types(PrimaryMap::new());
        // In the order of the constants of `TypeId`.
        for (ty, name) in [
            (Type::Integer, "INTEGER"),
            (Type::Real, "REAL"),
            (Type::Boolean, "BOOLEAN"),
            (Type::Char, "CHAR"),
            (Type::Text, "TEXT"),
            (Type::Spinlock, "SPINLOCK"),
            (Type::Nil, "NIL"),
            (Type::EmptySet, "[]"),
        ] {
            let id = types.add(ty);
            types.christen(id, name.into());
        }
        types
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id].ty
    }
}

impl Types {
    pub fn add(&mut self, ty: Type) -> TypeId {
        let alignment = match &ty {
            Type::Array { element, .. } => self.alignment(*element),
            Type::Record(record) => {
                record.fields.iter().map(|field| field.alignment.max(self.alignment(field.ty))).max().unwrap_or(1)
            }
            _ => 1,
        };
        let words = match &ty {
            Type::Array { index, element } => self.length(*index).saturating_mul(self.words(*element)),
            Type::Record(record) => {
                let ends = record.fields.iter().map(|field| field.offset.saturating_add(self.words(field.ty)));
                // Even an empty record has an address of its own.
                ends.max().unwrap_or(1).checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
            }
            Type::Set(_) | Type::EmptySet => SET_WORDS as u64,
            Type::File(element) => self.words(*element).saturating_add(1),
            Type::Text => 2,
            _ => 1,
        };
        let resource = match &ty {
            Type::Array { element, .. } => self.resource(*element),
            Type::Record(record) => record.fields.iter().find_map(|field| self.resource(field.ty)),
            Type::File(_) | Type::Text | Type::Channel(_) | Type::Spinlock => Some(self.0.next_key()),
            _ => None,
        };
        let depth = match &ty {
            Type::Array { element, .. } | Type::File(element) | Type::Channel(element) => self.depth(*element),
            Type::Record(record) => record.fields.iter().map(|field| self.depth(field.ty)).max().unwrap_or(0),
            _ => 0,
        };
        self.0.push(Entry {
            ty,
            name: None,
            words,
            depth: depth + 1,
            alignment,
            resource,
            viewed: None,
            is_padded_row: false,
        })
    }

    /// Gives a type its name, unless it has one: `TYPE b = a` leaves it called `a`.
    pub fn christen(&mut self, id: TypeId, name: Name) {
        self.0[id].name.get_or_insert(name);
    }

    /// Completes a pointer type that was declared before its target.
    pub fn point(&mut self, pointer: TypeId, target: TypeId) {
        self.0[pointer].ty = Type::Pointer(target);
    }

    pub fn all(&self) -> impl Iterator<Item = TypeId> + use<> {
        self.0.keys()
    }

    /// An array of rows seen as one long row, which counts from 0. No variable has this type, but a step may.
    pub fn flat(&mut self, rows: TypeId) -> TypeId {
        if let Some(known) = self.all().filter(|&id| self.viewed(id) == Some(rows)).last() {
            return known;
        }
        let Type::Array { index, element: row } = self[rows] else { unreachable!("only an array has rows") };
        let Type::Array { index: along, element } = self[row] else { unreachable!("a row is an array") };
        let high = (self.length(index) * self.length(along) - 1) as Word;
        let index = self.add(Type::Subrange { host: TypeId::INTEGER, low: 0, high });
        let view = self.add(Type::Array { index, element });
        [index, view].into_iter().for_each(|id| self.0[id].viewed = Some(rows));
        view
    }

    /// The array that this is a flat view of, or the index of one.
    pub fn viewed(&self, id: TypeId) -> Option<TypeId> {
        self.0[id].viewed
    }

    /// Whether it is the element of arrays that are older than itself, and so must be declared before them.
    pub fn is_padded_row(&self, id: TypeId) -> bool {
        self.0[id].is_padded_row
    }

    /// Gives arrays a larger type of element. They may be parts only of other arrays.
    pub fn pad_rows(&mut self, arrays: impl Iterator<Item = TypeId>, new: TypeId) {
        self.0[new].is_padded_row = true;
        for array in arrays {
            if let Type::Array { element, .. } = &mut self.0[array].ty {
                *element = new;
            }
        }
        for id in self.all() {
            if let Type::Array { index, element } = self[id] {
                self.0[id].words = self.length(index).saturating_mul(self.words(element));
            }
        }
    }

    pub fn name(&self, id: TypeId) -> Option<&Name> {
        self.0[id].name.as_ref()
    }

    /// The size of a value. A conformant array's is known only at run time, and is not this.
    pub fn words(&self, id: TypeId) -> u64 {
        self.0[id].words
    }

    /// What its address and its size are multiples of, which is 1 unless a field in it has `{$ALIGN}`.
    pub fn alignment(&self, id: TypeId) -> u64 {
        self.0[id].alignment
    }

    /// How many types lie one inside another here, not counting what pointers point to.
    pub fn depth(&self, id: TypeId) -> usize {
        self.0[id].depth
    }

    /// A channel, lock or file that is, or is part of, this type. Such a type cannot be copied.
    pub fn resource(&self, id: TypeId) -> Option<TypeId> {
        self.0[id].resource
    }

    /// The type that a subrange is a part of; any other type is its own host.
    pub fn host(&self, id: TypeId) -> TypeId {
        match self[id] {
            Type::Subrange { host, .. } | Type::Bounds { host, .. } => host,
            _ => id,
        }
    }

    /// Whether it is INTEGER or a subrange of that.
    pub fn is_integer(&self, id: TypeId) -> bool {
        self.host(id) == TypeId::INTEGER
    }

    /// A new `ARRAY [low..high] OF element`.
    pub fn add_array(&mut self, (low, high): (Word, Word), element: TypeId) -> TypeId {
        let index = self.add(Type::Subrange { host: TypeId::INTEGER, low, high });
        self.add(Type::Array { index, element })
    }

    /// The first and last values of an ordinal type, where they are known before the run.
    pub fn range(&self, id: TypeId) -> Option<(Word, Word)> {
        match &self[id] {
            Type::Integer => Some((Word::MIN, Word::MAX)),
            Type::Boolean => Some((0, 1)),
            Type::Char => Some((0, 255)),
            Type::Enumeration(names) => Some((0, names.len() as Word - 1)),
            Type::Subrange { low, high, .. } => Some((*low, *high)),
            _ => None,
        }
    }

    fn length(&self, index: TypeId) -> u64 {
        self.range(index).map_or(1, |(low, high)| high.abs_diff(low).saturating_add(1))
    }

    pub fn is_ordinal(&self, id: TypeId) -> bool {
        self.range(self.host(id)).is_some()
    }

    /// Whether a value fits one register.
    pub fn is_scalar(&self, id: TypeId) -> bool {
        self.is_ordinal(id) || matches!(self[id], Type::Real | Type::Pointer(_) | Type::Nil)
    }

    /// Whether any record has variants, whose fields lie on top of one another.
    pub fn has_variants(&self) -> bool {
        self.0.values().any(|entry| matches!(&entry.ty, Type::Record(record) if record.shape.variants.is_some()))
    }

    pub fn is_set(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Set(_) | Type::EmptySet)
    }

    pub fn is_conformant(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Array { index, .. } if matches!(self[index], Type::Bounds { .. }))
    }

    /// Whether this is an array of CHAR, which can be written, compared and given a literal.
    pub fn is_string(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Array { element: TypeId::CHAR, index } if self.host(index) == TypeId::INTEGER)
    }

    /// What a file holds.
    pub fn component(&self, id: TypeId) -> Option<TypeId> {
        match self[id] {
            Type::File(element) => Some(element),
            Type::Text => Some(TypeId::CHAR),
            _ => None,
        }
    }

    /// A scalar value as a program would write it.
    pub fn show_value(&self, id: TypeId, value: Word) -> String {
        let host = self.host(id);
        let exists = self.range(host).is_some_and(|(low, high)| (low..=high).contains(&value));
        match &self[host] {
            Type::Real => format!("{:?}", op::to_real(value)),
            Type::Boolean if exists => ["FALSE", "TRUE"][value as usize].to_owned(),
            Type::Char if value == Word::from(b'\'') => "''''".to_owned(),
            Type::Char if (32..127).contains(&value) => format!("'{}'", value as u8 as char),
            Type::Char => format!("CHR({value})"),
            Type::Enumeration(names) if exists => names[value as usize].to_string(),
            Type::Pointer(_) | Type::Nil if value == 0 => "NIL".to_owned(),
            _ => value.to_string(),
        }
    }

    /// A type as a message names it: by its name if it has one, and else in brief.
    pub fn show(&self, id: TypeId) -> String {
        match self.name(id) {
            Some(name) => name.to_string(),
            None => self.show_structure(id),
        }
    }

    pub fn show_structure(&self, id: TypeId) -> String {
        match &self[id] {
            Type::Enumeration(names) => format!("({})", names.join(", ")),
            Type::Subrange { host, low, high } => {
                format!("{}..{}", self.show_value(*host, *low), self.show_value(*host, *high))
            }
            Type::Bounds { host, .. } => format!("any range of {}", self.show(*host)),
            Type::Array { index, element } => format!("ARRAY [{}] OF {}", self.show(*index), self.show(*element)),
            Type::Record(_) => "RECORD".to_owned(),
            Type::Set(element) => format!("SET OF {}", self.show(*element)),
            Type::Pointer(target) => format!("^{}", self.show(*target)),
            Type::File(element) => format!("FILE OF {}", self.show(*element)),
            Type::Channel(element) => format!("CHANNEL OF {}", self.show(*element)),
            Type::Routine(Signature { result: None, .. }) => "PROCEDURE".to_owned(),
            Type::Routine(_) => "FUNCTION".to_owned(),
            _ => self.show(id),
        }
    }
}
