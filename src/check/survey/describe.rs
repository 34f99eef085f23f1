//! A name's meaning, written as its declaration would be.

use super::{Meaning, Survey, Thing};
use crate::check::scope::Symbol;
use crate::ir::{self, Signature, Type, TypeId, Variable, VariableKind};

/// The most fields that are shown of a record.
const MOST_FIELDS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Constant,
    Type,
    Variable,
    Field,
    Routine,
    Label,
    Unit,
    /// Its declaration has a mistake in it.
    Unknown,
}

impl Survey {
    pub fn kind(&self, meaning: &Meaning) -> Kind {
        match &meaning.thing {
            Thing::Symbol(Symbol::Constant(_)) => Kind::Constant,
            Thing::Symbol(Symbol::Type(_)) => Kind::Type,
            Thing::Symbol(Symbol::Variable(id)) => match self.program.types[self.program.variables[*id].ty] {
                Type::Routine(_) => Kind::Routine,
                _ => Kind::Variable,
            },
            Thing::Symbol(Symbol::Routine(_) | Symbol::Standard(_) | Symbol::Atomic(_)) => Kind::Routine,
            Thing::Symbol(Symbol::Label(_)) => Kind::Label,
            Thing::Symbol(Symbol::Broken) => Kind::Unknown,
            Thing::Symbol(Symbol::Field { .. }) | Thing::Field(_) => Kind::Field,
            Thing::Unit => Kind::Unit,
        }
    }

    /// On one line.
    pub fn declaration(&self, meaning: &Meaning) -> String {
        let (name, program) = (&meaning.name, &self.program);
        match &meaning.thing {
            Thing::Symbol(Symbol::Constant(value)) => {
                let shown = match value.constant {
                    Some(word) => program.types.show_value(value.ty, word),
                    None => ir::print::expression(program, value),
                };
                format!("CONST {name}: {} = {shown}", program.types.show(value.ty))
            }
            Thing::Symbol(Symbol::Type(_)) if meaning.declared.is_none() => format!("TYPE {name}"),
            Thing::Symbol(Symbol::Type(ty)) => format!("TYPE {name} = {}", program.types.show_structure(*ty)),
            Thing::Symbol(Symbol::Variable(id)) => {
                let variable = &program.variables[*id];
                let routine = &program.routines[variable.routine];
                match routine.signature.parameters.contains(id) {
                    true => format!("{}   {{ a parameter of {} }}", self.parameters(&[variable]), routine.name),
                    false => format!("VAR {name}: {}", self.written(variable.ty)),
                }
            }
            Thing::Symbol(Symbol::Routine(id)) => self.heading(name, &program.routines[*id].signature),
            Thing::Symbol(Symbol::Label(_)) => format!("LABEL {name}"),
            Thing::Field(ty) => format!("{name}: {}", self.written(*ty)),
            Thing::Unit => format!("UNIT {name}"),
            Thing::Symbol(_) => name.to_string(),
        }
    }

    /// The same with a record's fields, and with what the name of a variable's type stands for.
    pub fn full_declaration(&self, meaning: &Meaning) -> String {
        let (line, types) = (self.declaration(meaning), &self.program.types);
        let ty = match meaning.thing {
            Thing::Symbol(Symbol::Type(ty)) => return line + &self.fields(ty),
            Thing::Symbol(Symbol::Variable(id)) => self.program.variables[id].ty,
            Thing::Field(ty) => ty,
            _ => return line,
        };
        match types.name(ty).filter(|_| !ty.is_basic()) {
            Some(name) => format!("{line}\nTYPE {name} = {}{}", types.show_structure(ty), self.fields(ty)),
            None => line + &self.fields(ty),
        }
    }

    /// What follows the word RECORD.
    fn fields(&self, ty: TypeId) -> String {
        let Type::Record(record) = &self.program.types[ty] else { return String::new() };
        let shown =
            record.fields.iter().take(MOST_FIELDS).map(|it| format!("\n  {}: {};", it.name, self.written(it.ty)));
        String::from_iter(shown) + if record.fields.len() > MOST_FIELDS { "\n  ...\nEND" } else { "\nEND" }
    }

    fn written(&self, ty: TypeId) -> String {
        let (types, variables) = (&self.program.types, &self.program.variables);
        if let Type::Array { index, element } = types[ty]
            && let Type::Bounds { host, low, high } = types[index]
        {
            let (low, high, host) = (&variables[low].name, &variables[high].name, types.show(host));
            return format!("ARRAY [{low}..{high}: {host}] OF {}", self.written(element));
        }
        types.show(ty)
    }

    fn heading(&self, name: &str, signature: &Signature) -> String {
        let parameters = Vec::from_iter(signature.parameters.iter().map(|&id| &self.program.variables[id]));
        let groups = parameters.chunk_by(|a, b| (a.ty, a.kind) == (b.ty, b.kind) && a.kind != VariableKind::Fixed);
        let groups = Vec::from_iter(groups.map(|group| self.parameters(group)));
        let list = if groups.is_empty() { String::new() } else { format!("({})", groups.join("; ")) };
        match signature.result {
            Some(ty) => format!("FUNCTION {name}{list}: {}", self.written(ty)),
            None => format!("PROCEDURE {name}{list}"),
        }
    }

    /// Parameters of one type and kind.
    fn parameters(&self, group: &[&Variable]) -> String {
        let names = Vec::from_iter(group.iter().map(|it| &*it.name)).join(", ");
        match (&self.program.types[group[0].ty], group[0].kind) {
            (Type::Routine(signature), _) => self.heading(&names, signature),
            (_, VariableKind::Reference) => format!("VAR {names}: {}", self.written(group[0].ty)),
            _ => format!("{names}: {}", self.written(group[0].ty)),
        }
    }
}
