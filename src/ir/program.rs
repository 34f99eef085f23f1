//! A program and what it declares: variables, labels and routines.

use super::{Callee, Expr, Field, Place, Signature, Stmt, Type, TypeId, Types, Word};
use crate::source::{Library, Span};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::sync::Arc;

/// An identifier, spelled as it was declared.
pub type Name = Arc<str>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoutineId(u32);
entity_impl!(RoutineId, "routine");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LabelId(u32);
entity_impl!(LabelId, "label");

impl RoutineId {
    /// The main program. Its locals are the global variables, those of units too.
    pub const MAIN: RoutineId = RoutineId(0);
}

impl VariableId {
    pub const INPUT: VariableId = VariableId(0);
    pub const OUTPUT: VariableId = VariableId(1);
}

#[derive(Clone, Debug)]
pub struct Program {
    pub types: Types,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub routines: PrimaryMap<RoutineId, Routine>,
    pub labels: PrimaryMap<LabelId, Label>,
    /// The files in the program's header, other than `input` and `output`.
    pub external_files: Vec<VariableId>,
    pub library: Library,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: TypeId,
    pub kind: VariableKind,
    /// Whether it is to start a cache line.
    pub is_aligned: bool,
    /// The routine in whose declarations or statements it is declared.
    pub routine: RoutineId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// It has storage of its own: a declared variable, a value parameter or a function's result.
    Own,
    /// A VAR parameter: another name for the caller's variable.
    Reference,
    /// The hidden name of the record in a WITH statement.
    Alias,
    /// It never changes: a FORALL child's index, a conformant bound or a routine parameter.
    Fixed,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub number: Word,
    pub routine: RoutineId,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: Name,
    pub span: Span,
    /// The routine that this one is declared in; the main program has none.
    pub parent: Option<RoutineId>,
    pub signature: Signature,
    /// The variable that a function's name stands for on the left of `:=`.
    pub result: Option<VariableId>,
    pub constants: Vec<(Name, Expr)>,
    /// The types that got their names here, in order of declaration.
    pub types: Vec<TypeId>,
    pub locals: Vec<VariableId>,
    pub body: Vec<Stmt>,
    /// The closing END.
    pub end: Span,
}

impl Program {
    /// A new variable, for a rewrite to declare in a block of the routine.
    pub fn declare(&mut self, routine: RoutineId, name: &str, ty: TypeId, span: Span) -> Place {
        let root = self.variables.push(Variable {
            name: name.into(),
            ty,
            kind: VariableKind::Own,
            is_aligned: false,
            routine,
            span,
        });
        self.place(root, span)
    }

    /// The whole of a variable, as used at `span`.
    pub fn place(&self, root: VariableId, span: Span) -> Place {
        Place { root, steps: Vec::new(), ty: self.variables[root].ty, span }
    }

    /// The field that a [`super::Selector::Field`] picks from a record type.
    pub fn field(&self, record: TypeId, position: usize) -> &Field {
        match &self.types[record] {
            Type::Record(record) => &record.fields[position],
            other => unreachable!("a field of {other:?}"),
        }
    }

    /// The index and element types of an array type.
    pub fn array(&self, array: TypeId) -> (TypeId, TypeId) {
        match self.types[array] {
            Type::Array { index, element } => (index, element),
            ref other => unreachable!("an element of {other:?}"),
        }
    }

    /// The parameters and result of a declared routine or of a routine parameter.
    pub fn signature(&self, callee: Callee) -> Option<&Signature> {
        match callee {
            Callee::Routine(routine) => Some(&self.routines[routine].signature),
            Callee::Parameter(variable) => match &self.types[self.variables[variable].ty] {
                Type::Routine(signature) => Some(signature),
                _ => None,
            },
            Callee::Builtin(_) => None,
        }
    }
}
