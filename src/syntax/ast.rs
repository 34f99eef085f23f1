//! The program as written. Nodes live in an arena, so that dropping a deep tree needs no recursion.

use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// Whatever one text holds.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    Program(Program<'a>),
    Unit(Unit<'a>),
    /// The value of `--set`.
    Directive(Directive<'a>),
    /// The value of `-D`.
    Definition(Name<'a>, &'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    pub name: Name<'a>,
    pub files: &'a [Name<'a>],
    pub directives: &'a [Directive<'a>],
    pub uses: &'a [Name<'a>],
    pub block: Block<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    pub name: Name<'a>,
    pub uses: &'a [Name<'a>],
    /// Its routines are headings alone, as if declared FORWARD.
    pub interface: &'a [Declaration<'a>],
    pub implementation: Block<'a>,
}

/// `DELAY 30`, `ARCHITECTURE RING(8)`, or `VECTOR(length = 32)` with a comparison for each key.
#[derive(Clone, Copy, Debug)]
pub struct Directive<'a> {
    pub name: Name<'a>,
    pub values: &'a [&'a Expr<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub declarations: &'a [Declaration<'a>],
    pub body: &'a [&'a Stmt<'a>],
    pub end: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Declaration<'a> {
    Labels(&'a [Label]),
    Constants(&'a [(Name<'a>, &'a Expr<'a>)]),
    Types(&'a [(Name<'a>, &'a Type<'a>)]),
    Variables(&'a [Typed<'a>]),
    Routine(&'a Heading<'a>, Body<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    Block(&'a Block<'a>),
    /// A word in place of a block, which should be FORWARD.
    Word(Name<'a>),
    /// In a unit's interface.
    Absent,
}

#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub number: i64,
    pub span: Span,
}

/// `a, b: T`
#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    /// Whether `{$ALIGN}` stands before it.
    pub is_aligned: bool,
    pub names: &'a [Name<'a>],
    pub ty: &'a Type<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Heading<'a> {
    pub is_function: bool,
    pub name: Name<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub result: Option<&'a Type<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Parameter<'a> {
    Value(Typed<'a>),
    Reference(Typed<'a>),
    Routine(&'a Heading<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    /// What may be a type's name. Only the checker can tell, so the grammar takes any expression.
    Named(&'a Expr<'a>),
    Enumeration(&'a [&'a Expr<'a>]),
    Subrange(&'a Expr<'a>, &'a Expr<'a>),
    Array(&'a [&'a Type<'a>], &'a Type<'a>),
    Conformant(&'a [Bounds<'a>], &'a Type<'a>),
    Record(&'a Fields<'a>),
    Pointer(Name<'a>),
    /// `SET OF`, `FILE OF` or `CHANNEL OF`, none of which words is reserved.
    Of(Name<'a>, &'a Type<'a>),
}

/// `low..high: INTEGER` in a conformant array.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<'a> {
    pub low: &'a Expr<'a>,
    pub high: &'a Expr<'a>,
    pub ty: Name<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Fields<'a> {
    pub fixed: &'a [Typed<'a>],
    pub variants: Option<Variants<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variants<'a> {
    pub tag: Option<Name<'a>>,
    pub ty: Name<'a>,
    pub arms: &'a [(&'a [Range<'a>], &'a Fields<'a>)],
}

/// `a` or `a..b`, in a set or before a CASE arm.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    pub first: &'a Expr<'a>,
    pub last: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    /// For a statement that holds others, only its head.
    pub span: Span,
}

pub type Arm<'a> = (&'a [Range<'a>], &'a Stmt<'a>);

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Empty,
    Assign(&'a Expr<'a>, &'a Expr<'a>),
    /// A designator on its own, which should be a call.
    Call(&'a Expr<'a>),
    Block(&'a [Typed<'a>], &'a [&'a Stmt<'a>]),
    If(&'a Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Case(&'a Expr<'a>, &'a [Arm<'a>], Option<&'a [&'a Stmt<'a>]>),
    While(&'a Expr<'a>, &'a Stmt<'a>),
    Repeat(&'a [&'a Stmt<'a>], &'a Expr<'a>),
    For {
        hints: &'a [Hint<'a>],
        head: LoopHead<'a>,
        downward: bool,
        body: &'a Stmt<'a>,
    },
    With(&'a [&'a Expr<'a>], &'a Stmt<'a>),
    Labelled(Label, &'a Stmt<'a>),
    Goto(Label),
    Forall {
        hints: &'a [Hint<'a>],
        head: LoopHead<'a>,
        grouping: Option<&'a Expr<'a>>,
        placement: Placement<'a>,
        body: &'a Stmt<'a>,
    },
    Fork(Placement<'a>, &'a Stmt<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint<'a> {
    Independent,
    Scalar,
    /// With what follows the word, and the place of the whole.
    Schedule {
        words: &'a str,
        /// Where the words start.
        start: u32,
        span: Span,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct LoopHead<'a> {
    pub index: Name<'a>,
    pub from: &'a Expr<'a>,
    pub to: &'a Expr<'a>,
}

/// `(@e PORT c1; c2)`
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement<'a> {
    pub processor: Option<&'a Expr<'a>>,
    pub ports: &'a [&'a Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Integer(i64),
    Real(f64),
    /// What stands between the quotes, with each quote inside still doubled.
    String(&'a str),
    Nil,
    Name(Name<'a>),
    Call(Name<'a>, &'a [Argument<'a>]),
    Index(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    Field(&'a Expr<'a>, Name<'a>),
    Deref(&'a Expr<'a>),
    /// `c?`
    Ready(&'a Expr<'a>),
    Set(&'a [Range<'a>]),
    Parenthesised(&'a Expr<'a>),
    /// The operator is `+`, `-` or NOT.
    Unary(Operator, &'a Expr<'a>),
    Binary(Operator, &'a Expr<'a>, &'a Expr<'a>),
}

/// An argument, with the `:width:decimals` that WRITE allows.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub value: &'a Expr<'a>,
    pub width: Option<&'a Expr<'a>>,
    pub decimals: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Operator {
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "-")]
    Minus,
    #[strum(serialize = "*")]
    Times,
    #[strum(serialize = "/")]
    Slash,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Not,
    In,
    #[strum(serialize = "=")]
    Equal,
    #[strum(serialize = "<>")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
}
