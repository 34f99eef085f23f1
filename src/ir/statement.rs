//! Statements, and what the planner promises to lowering about a loop.

use super::{Call, Expr, LabelId, Place, Schedule, VariableId, Word};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// For a statement that holds others, only its head: `FOR i := 1 TO n`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// The place's subscripts are evaluated first, then the value.
    Assign {
        place: Place,
        value: Expr,
    },
    Call(Call),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Case {
        selector: Expr,
        arms: Vec<CaseArm>,
        otherwise: Option<Vec<Stmt>>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Repeat {
        body: Vec<Stmt>,
        until: Expr,
    },
    For(For),
    /// `VAR ... BEGIN ... END`: the variables start at zero on each entry.
    Block {
        locals: Vec<VariableId>,
        body: Vec<Stmt>,
    },
    With {
        alias: VariableId,
        record: Place,
        body: Vec<Stmt>,
    },
    Label(LabelId),
    Goto(LabelId),
    Forall(Box<Forall>),
    Fork(Box<Child>),
    Read {
        file: Place,
        targets: Vec<Place>,
        line: bool,
    },
    Write {
        file: Place,
        items: Vec<WriteItem>,
        line: bool,
    },
}

#[derive(Clone, Debug)]
pub struct CaseArm {
    /// Inclusive ranges; a single label is a range of one.
    pub labels: Vec<(Word, Word)>,
    pub body: Vec<Stmt>,
}

/// The bounds are evaluated once. If the loop runs at all, both must fit the index's type, and the
/// index is assigned before each iteration and keeps its last value; if not, it is left alone.
#[derive(Clone, Debug)]
pub struct For {
    pub index: VariableId,
    pub index_span: Span,
    pub from: Expr,
    pub to: Expr,
    /// 1 for TO and -1 for DOWNTO.
    pub step: Word,
    pub hints: Hints,
    /// Set by the planner, as a promise to lowering: the body is assignments, IFs and CASEs that a vector unit
    /// can do, and running each in turn over any number of consecutive iterations, reads before writes,
    /// gives the same result as running the iterations in turn. A whole variable that it assigns has a
    /// [`super::Role`], and a value for each iteration.
    pub vector: bool,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// `{$INDEPENDENT}`: assume no dependence that cannot be proved.
    pub independent: bool,
    /// `{$SCALAR}`: leave the loop as written.
    pub scalar: bool,
    /// Set by the planner: a test has found that no variable which the loop assigns has a second name in it.
    pub unaliased: bool,
    /// Set by the planner in a nest that it has tiled or jammed: whether no two iterations share an element that
    /// either assigns. Finding that out afresh would take long.
    pub elements_apart: Option<bool>,
    /// `{$SCHEDULE name}`: how to deal out its iterations, if it is made parallel.
    pub schedule: Option<Schedule>,
}

#[derive(Clone, Debug)]
pub struct Forall {
    /// Each child's own copy of the declared index.
    pub index: VariableId,
    pub from: Expr,
    pub to: Expr,
    pub grouping: Option<Expr>,
    /// `{$SCHEDULE name}`, until the loop is rewritten to follow it.
    pub schedule: Option<Schedule>,
    /// Set by the planner, as a promise to lowering: the main program runs it, and its children are statements that
    /// neither race, nor wait, nor have children. So any thread may run them, in any order, as part of the parent.
    pub is_doall: bool,
    pub child: Child,
}

/// A process to be created. The parent evaluates `processor`, then `ports`, then a call's arguments.
#[derive(Clone, Debug)]
pub struct Child {
    pub processor: Option<Expr>,
    pub ports: Vec<Place>,
    pub work: Work,
}

#[derive(Clone, Debug)]
pub enum Work {
    /// A call of a declared procedure.
    Call(Call),
    /// Any other statement, with the child's private copies of the indices of its FOR loops.
    Statements { private: Vec<VariableId>, body: Vec<Stmt> },
}

#[derive(Clone, Debug)]
pub struct WriteItem {
    pub value: Expr,
    pub width: Option<Expr>,
    pub decimals: Option<Expr>,
}
