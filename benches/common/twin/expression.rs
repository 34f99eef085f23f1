//! Expressions in C.

use super::{Twin, unsupported};
use mpas::ir::{
    Argument, BinaryOp, Builtin, Call, Callee, Elementary, Expr, ExprKind, Place, Relation, Selector, TypeId, UnaryOp,
    op,
};

impl Twin<'_> {
    pub(super) fn call(&self, call: &Call) -> String {
        let routine = match call.callee {
            Callee::Routine(routine) => routine,
            Callee::Builtin(Builtin::Eof) => return "(peek() == EOF)".to_owned(),
            Callee::Builtin(Builtin::Eoln) => return "(peek() == '\\n')".to_owned(),
            _ => unsupported(call),
        };
        let argument = |argument: &Argument| match argument {
            Argument::Value(value) => self.value(value),
            Argument::Reference(place) => format!("&{}", self.place(place)),
            Argument::Routine(_) => unsupported(argument),
        };
        let arguments: Vec<_> = call.arguments.iter().map(argument).collect();
        format!("{}({})", self.program.routines[routine].name, arguments.join(", "))
    }

    pub(super) fn place(&self, place: &Place) -> String {
        place.steps.iter().fold(self.variable(place.root), |whole, step| match &step.selector {
            Selector::Index(index) => match self.program.types.range(self.program.array(step.of).0) {
                Some((0, _)) => format!("{whole}[{}]", self.value(index)),
                Some((low, _)) => format!("{whole}[{} - {low}]", self.value(index)),
                None => unsupported(place),
            },
            Selector::Target => format!("(*{whole})"),
            Selector::Field(position) => format!("{whole}.{}", self.program.field(step.of, *position).name),
            other => unsupported(other),
        })
    }

    pub(super) fn value(&self, value: &Expr) -> String {
        if let Some(word) = value.constant {
            return if value.ty == TypeId::REAL { format!("({:?})", op::to_real(word)) } else { format!("({word}L)") };
        }
        match &value.kind {
            ExprKind::Text(text) => format!("\"{}\"", text.escape_ascii()),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Unary(op, a) => unary(*op, &self.value(a)),
            ExprKind::Binary(op, a, b) => binary(*op, &self.value(a), &self.value(b)),
            ExprKind::AndThen(a, b) => format!("({} && {})", self.value(a), self.value(b)),
            ExprKind::OrElse(a, b) => format!("({} || {})", self.value(a), self.value(b)),
            ExprKind::Narrow(a) => self.value(a),
            ExprKind::Call(call) => self.call(call),
            other => unsupported(other),
        }
    }
}

fn unary(op: UnaryOp, a: &str) -> String {
    let prefix = match op {
        UnaryOp::Odd => return format!("({a} & 1)"),
        UnaryOp::Neg | UnaryOp::RealNeg => "-",
        UnaryOp::Not => "!",
        UnaryOp::Ord | UnaryOp::Chr | UnaryOp::Trunc => "(long)",
        UnaryOp::ToReal => "(double)",
        UnaryOp::Abs => "labs",
        UnaryOp::RealAbs => "fabs",
        UnaryOp::Sqr => "sqr",
        UnaryOp::RealSqr => "fsqr",
        UnaryOp::Sqrt => "sqrt",
        UnaryOp::Elementary(Elementary::Sin) => "sin",
        UnaryOp::Elementary(Elementary::Cos) => "cos",
        UnaryOp::Elementary(Elementary::Exp) => "exp",
        UnaryOp::Elementary(Elementary::Ln) => "log",
        _ => unsupported(&op),
    };
    format!("{prefix}({a})")
}

fn binary(op: BinaryOp, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let symbol = match op {
        Mod => return format!("mod({a}, {b})"),
        Min => return format!("min({a}, {b})"),
        Max => return format!("max({a}, {b})"),
        RealMin => return format!("real_min({a}, {b})"),
        RealMax => return format!("real_max({a}, {b})"),
        Shr => return format!("(long)((unsigned long){a} >> {b})"),
        Div => "/",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Compare(Relation::Equal) | RealCompare(Relation::Equal) => "==",
        Compare(Relation::NotEqual) | RealCompare(Relation::NotEqual) => "!=",
        Add | Sub | Mul | RealAdd | RealSub | RealMul | RealDiv | Compare(_) | RealCompare(_) => op.symbol(),
        _ => unsupported(&op),
    };
    format!("({a} {symbol} {b})")
}
