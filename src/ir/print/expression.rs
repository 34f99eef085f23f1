//! Expressions, places and calls, with the fewest parentheses that keep their meaning.

use super::names::{self, Entity};
use super::{Printer, join};
use crate::ir::*;

/// How tightly a text holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Comparison,
    Sum,
    Term,
    Factor,
}

impl Printer<'_> {
    pub(super) fn expression(&self, expression: &Expr) -> String {
        self.operand(expression, Precedence::Comparison)
    }

    pub(super) fn operand(&self, expression: &Expr, needed: Precedence) -> String {
        let (text, precedence) = self.spell(expression);
        if precedence < needed { format!("({text})") } else { text }
    }

    fn spell(&self, expression: &Expr) -> (String, Precedence) {
        use Precedence::*;
        let factor = match &expression.kind {
            ExprKind::Literal(value, name) => {
                let constant = name.as_ref().and_then(|name| names::constant(self.program, name, expression));
                let text = constant.and_then(|it| self.name(it)).unwrap_or_else(|| self.value(expression.ty, *value));
                let precedence = if text.starts_with('-') { Sum } else { Factor };
                return (text, precedence);
            }
            ExprKind::Text(bytes) => match bytes[..] {
                [letter] => self.value(TypeId::CHAR, letter.into()),
                _ => format!("'{}'", String::from_utf8_lossy(bytes).replace('\'', "''")),
            },
            ExprKind::Load(place) => match self.section_of(expression).filter(|_| place.steps.is_empty()) {
                Some(section) => format!("({section})"),
                None => self.place(place),
            },
            // The checker puts these two back where they are needed.
            ExprKind::Narrow(a) | ExprKind::Unary(UnaryOp::ToReal, a) => return self.spell(a),
            ExprKind::Unary(UnaryOp::Neg | UnaryOp::RealNeg, a) => return (format!("-{}", self.operand(a, Term)), Sum),
            ExprKind::Unary(UnaryOp::Not | UnaryOp::Complement, a) => format!("NOT {}", self.operand(a, Factor)),
            ExprKind::Unary(op, a) => format!("{}({})", op.symbol(), self.expression(a)),
            ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max | BinaryOp::RealMin | BinaryOp::RealMax), a, b) => {
                format!("{}({}, {})", op.symbol(), self.expression(a), self.expression(b))
            }
            ExprKind::Binary(op, a, b) => return self.infix(a, op.symbol(), b),
            ExprKind::AndThen(a, b) => return self.infix(a, "AND", b),
            ExprKind::OrElse(a, b) => return self.infix(a, "OR", b),
            ExprKind::Aggregate(op, a, b) => {
                let symbol = match op {
                    AggregateOp::Union => "+",
                    AggregateOp::Intersection => "*",
                    AggregateOp::Difference => "-",
                    AggregateOp::In => "IN",
                    AggregateOp::CompareSets(relation) | AggregateOp::CompareStrings(relation) => relation.symbol(),
                };
                return self.infix(a, symbol, b);
            }
            ExprKind::Set(members) => {
                let member = |(first, last): &(Expr, Option<Expr>)| {
                    join([first].into_iter().chain(last).map(|end| self.expression(end)), "..")
                };
                format!("[{}]", join(members.iter().map(member), ", "))
            }
            ExprKind::Call(Call { callee: Callee::Builtin(Builtin::Offer), arguments, .. })
                if let [Argument::Value(work), _] = &arguments[..] =>
            {
                return self.spell(work);
            }
            ExprKind::Call(call) => self.call(call),
        };
        (factor, Factor)
    }

    fn infix(&self, a: &Expr, symbol: &str, b: &Expr) -> (String, Precedence) {
        use Precedence::*;
        // Operators group to the left, and comparisons not at all.
        let (left, own, right) = match symbol {
            "*" | "/" | "DIV" | "MOD" | "AND" | "SHL" | "SHR" => (Term, Term, Factor),
            "+" | "-" | "OR" | "XOR" => (Sum, Sum, Term),
            _ => (Sum, Comparison, Sum),
        };
        (format!("{} {symbol} {}", self.operand(a, left), self.operand(b, right)), own)
    }

    /// A scalar. Folding can give values that no literal has, and those are written as sums or products.
    pub(super) fn value(&self, ty: TypeId, value: Word) -> String {
        let (host, real) = (self.program.types.host(ty), op::to_real(value));
        match host {
            TypeId::INTEGER if value == Word::MAX => "MAXINT".to_owned(),
            TypeId::INTEGER if value == Word::MIN => "-MAXINT - 1".to_owned(),
            TypeId::REAL if real.is_nan() => "(1e308 * 10 * 0)".to_owned(),
            TypeId::REAL if real.is_infinite() => format!("({:e} * 10)", 1e308_f64.copysign(real)),
            _ => self.name(Entity::Enumerator(host, value)).unwrap_or_else(|| self.program.types.show_value(ty, value)),
        }
    }

    pub(super) fn case_labels(&self, ty: TypeId, labels: &[(Word, Word)]) -> String {
        let label = |&(low, high): &(Word, Word)| {
            if low == high { self.value(ty, low) } else { format!("{}..{}", self.value(ty, low), self.value(ty, high)) }
        };
        join(labels.iter().map(label), ", ")
    }

    /// The values of an expression that moves by a fixed stride in the vector loop being printed in sections.
    fn section_of(&self, expression: &Expr) -> Option<String> {
        let is_affine = |vector: &For| Lanes::of_vector(self.program, vector).is_affine(expression);
        let vector = self.vector.filter(|vector| expression.mentions(vector.index) && is_affine(vector))?;
        Some(self.section?(vector, expression))
    }

    pub(super) fn place(&self, place: &Place) -> String {
        // The record of a WITH has no name: its fields stand alone.
        let is_alias = self.program.variables[place.root].kind == VariableKind::Alias;
        let mut text = if is_alias { String::new() } else { self.variable(place.root) };
        let has_elements = |vector: &&For| {
            vector.assigned_variables().contains(&place.root)
                && !matches!(vector.role(place.root), Some(Role::Total(_)))
        };
        if let Some(vector) = self.vector.filter(has_elements) {
            let index = Expr::load(self.program.place(vector.index, place.span));
            text.extend(self.section_of(&index).map(|section| format!("[{section}]")));
        }
        for step in &place.steps {
            match &step.selector {
                Selector::Index(subscript) => {
                    let (section, rows) = (self.section_of(subscript), self.program.types.viewed(step.of));
                    if section.is_some() && rows.is_some() {
                        text = format!("FLAT({text})");
                    }
                    text = text.strip_suffix(']').map_or_else(|| format!("{text}["), |open| format!("{open}, "));
                    text += &section.unwrap_or_else(|| match rows {
                        Some(rows) => self.row_and_column(rows, subscript),
                        None => self.expression(subscript),
                    });
                    text.push(']');
                }
                Selector::Field(position) => {
                    text.extend((!text.is_empty()).then_some('.'));
                    text += &self.field(&self.program.field(step.of, *position).name);
                }
                Selector::Target | Selector::Buffer => text.push('^'),
            }
        }
        text
    }

    /// The two subscripts that a position in a flat view of an array stands for.
    fn row_and_column(&self, rows: TypeId, position: &Expr) -> String {
        let (down, row) = self.program.array(rows);
        let [down, along] =
            [down, self.program.array(row).0].map(|it| self.program.types.range(it).expect("it is fixed"));
        let part =
            |op, low| position.clone().combined(op, Expr::integer(along.1 - along.0 + 1, position.span)).offset(low);
        [part(BinaryOp::Div, down.0), part(BinaryOp::Mod, along.0)].map(|it| self.expression(&it)).join(", ")
    }

    pub(super) fn callee(&self, callee: Callee) -> String {
        match callee {
            Callee::Routine(routine) => self.name(Entity::Routine(routine)).unwrap_or_default(),
            Callee::Parameter(variable) => self.variable(variable),
            Callee::Builtin(builtin) => builtin.to_string(),
        }
    }

    pub(super) fn call(&self, call: &Call) -> String {
        let argument = |argument: &Argument| match argument {
            Argument::Value(value) => self.expression(value),
            Argument::Reference(place) => self.place(place),
            Argument::Routine(callee) => self.callee(*callee),
        };
        let arguments: Vec<String> = call.arguments.iter().map(argument).collect();
        match (call.callee, &arguments[..]) {
            (Callee::Builtin(Builtin::Send), [channel, value]) => format!("{channel} := {value}"),
            (Callee::Builtin(Builtin::Receive), [channel]) => channel.clone(),
            (Callee::Builtin(Builtin::Ready), [channel]) => format!("{channel}?"),
            (callee, _) => applied(self.callee(callee), arguments),
        }
    }
}

pub(super) fn applied(name: String, arguments: Vec<String>) -> String {
    if arguments.is_empty() { name } else { format!("{name}({})", arguments.join(", ")) }
}
