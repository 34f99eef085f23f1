//! The checked program: a typed tree with its loops intact.
//!
//! Names are resolved and every implicit conversion is written out, but nothing is decided about
//! addresses, registers or machines. Loop transformations rewrite this tree, and lowering reads it.

mod atomic;
mod builtin;
mod counted;
mod directive;
pub mod edit;
mod elementary;
mod expression;
pub mod interval;
mod lanes;
pub mod op;
pub mod print;
mod program;
mod query;
mod rewrite;
mod role;
mod schedule;
mod statement;
mod types;
pub mod verify;
pub mod visit;

pub use atomic::Atomic;
pub use builtin::{Builtin, Plain, Standard, Takes};
pub use directive::{Directive, Setting, Value};
pub use elementary::Elementary;
pub use expression::{AggregateOp, Argument, Call, Callee, Expr, ExprKind, Place, Selector, Step};
pub use interval::Interval;
pub use lanes::Lanes;
pub use op::{BinaryOp, Relation, UnaryOp, Word};
pub use program::{Label, LabelId, Name, Program, Routine, RoutineId, Variable, VariableId, VariableKind};
pub use role::{Role, Update, is_assigned_first};
pub use schedule::Schedule;
pub use statement::{CaseArm, Child, For, Forall, Hints, Stmt, StmtKind, Work, WriteItem};
pub use types::{Field, FieldList, Record, SET_WORDS, Signature, Type, TypeId, Types, Variants};
