//! Which operation an operator stands for, given the types of its operands.

use super::{Checked, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast::{self, Operator};

impl<'a> Checker<'a> {
    pub(super) fn unary(&mut self, operator: Operator, operand: &ast::Expr<'a>, span: Span) -> Checked<Expr> {
        let operand = self.expression(operand)?;
        let ty = self.types().host(operand.ty);
        let op = match (operator, ty) {
            (Operator::Plus, TypeId::INTEGER | TypeId::REAL) => return Ok(operand),
            (Operator::Minus, TypeId::INTEGER) => UnaryOp::Neg,
            (Operator::Minus, TypeId::REAL) => UnaryOp::RealNeg,
            (Operator::Not, TypeId::INTEGER) => UnaryOp::Complement,
            (Operator::Not, TypeId::BOOLEAN) => UnaryOp::Not,
            _ => {
                let message = format!("`{operator}` does not work on {}", self.show_type_of(&operand));
                return Err(self.error(Code::BadOperands, span, message));
            }
        };
        Ok(Expr::unary(op, operand, ty, span))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &ast::Expr<'a>,
        right: &ast::Expr<'a>,
        span: Span,
    ) -> Checked<Expr> {
        let (a, b) = (self.expression(left), self.expression(right));
        let (a, b) = self.harmonise(operator, a?, b?);
        let (x, y) = (self.types().host(a.ty), self.types().host(b.ty));
        let Some((operation, ty)) = self.operation(operator, x, y) else {
            return Err(self.report(self.bad_operands(operator, &a, &b, span)));
        };
        let (a, b) = (Box::new(a), Box::new(b));
        let kind = match operation {
            Operation::Scalar(BinaryOp::And) if ty == TypeId::BOOLEAN => ExprKind::AndThen(a, b),
            Operation::Scalar(BinaryOp::Or) if ty == TypeId::BOOLEAN => ExprKind::OrElse(a, b),
            Operation::Scalar(op) => ExprKind::Binary(op, a, b),
            Operation::Aggregate(op) => ExprKind::Aggregate(op, a, b),
        };
        Ok(Expr::new(kind, ty, span))
    }

    /// Makes a REAL of an INTEGER that meets one, and pads a literal to the string that it meets.
    fn harmonise(&self, operator: Operator, a: Expr, b: Expr) -> (Expr, Expr) {
        let is_real = operator == Operator::Slash || a.ty == TypeId::REAL || b.ty == TypeId::REAL;
        let takes_reals = relation(operator).is_some()
            || matches!(operator, Operator::Plus | Operator::Minus | Operator::Times | Operator::Slash);
        let is_number = |value: &Expr| self.types().host(value.ty).is_number();
        if is_real && takes_reals && is_number(&a) && is_number(&b) {
            return (to_real(a), to_real(b));
        }
        match (relation(operator), self.padded(&a, b.ty), self.padded(&b, a.ty)) {
            (Some(_), Some(a), _) => (a, b),
            (Some(_), _, Some(b)) => (a, b),
            _ => (a, b),
        }
    }

    /// The operation, and the type of its result, for operands of the host types `x` and `y`.
    fn operation(&mut self, operator: Operator, x: TypeId, y: TypeId) -> Option<(Operation, TypeId)> {
        use Operator::*;
        let types = self.types();
        if let Some(relation) = relation(operator) {
            return Some((self.comparison(relation, x, y)?, TypeId::BOOLEAN));
        }
        if operator == In {
            let fits = matches!(types[y], Type::Set(element) if types.host(element) == x) || y == TypeId::EMPTY_SET;
            return (fits && types.is_ordinal(x)).then_some((Operation::Aggregate(AggregateOp::In), TypeId::BOOLEAN));
        }
        if self.sets_agree(x, y) {
            let op = match operator {
                Plus => AggregateOp::Union,
                Minus => AggregateOp::Difference,
                Times => AggregateOp::Intersection,
                _ => return None,
            };
            let ty = match (&types[x], &types[y]) {
                (&Type::Set(element), _) | (_, &Type::Set(element)) => {
                    let host = types.host(element);
                    self.program.types.add(Type::Set(host))
                }
                _ => x,
            };
            return Some((Operation::Aggregate(op), ty));
        }
        let op = match (operator, x) {
            _ if x != y => return None,
            (Plus, TypeId::INTEGER) => BinaryOp::Add,
            (Minus, TypeId::INTEGER) => BinaryOp::Sub,
            (Times, TypeId::INTEGER) => BinaryOp::Mul,
            (Div, TypeId::INTEGER) => BinaryOp::Div,
            (Mod, TypeId::INTEGER) => BinaryOp::Mod,
            (Shl, TypeId::INTEGER) => BinaryOp::Shl,
            (Shr, TypeId::INTEGER) => BinaryOp::Shr,
            (And, TypeId::INTEGER | TypeId::BOOLEAN) => BinaryOp::And,
            (Or, TypeId::INTEGER | TypeId::BOOLEAN) => BinaryOp::Or,
            (Xor, TypeId::INTEGER | TypeId::BOOLEAN) => BinaryOp::Xor,
            (Plus, TypeId::REAL) => BinaryOp::RealAdd,
            (Minus, TypeId::REAL) => BinaryOp::RealSub,
            (Times, TypeId::REAL) => BinaryOp::RealMul,
            (Slash, TypeId::REAL) => BinaryOp::RealDiv,
            _ => return None,
        };
        Some((Operation::Scalar(op), x))
    }

    fn comparison(&self, relation: Relation, x: TypeId, y: TypeId) -> Option<Operation> {
        let types = self.types();
        let is_pointer = |ty| matches!(types[ty], Type::Pointer(_) | Type::Nil);
        let is_string = |ty| types.is_string(ty) && !types.is_conformant(ty);
        let pointers_agree =
            is_pointer(x) && is_pointer(y) && (self.same(x, y) || x == TypeId::NIL || y == TypeId::NIL);
        if x == TypeId::REAL && y == TypeId::REAL {
            Some(Operation::Scalar(BinaryOp::RealCompare(relation)))
        } else if (x == y && types.is_ordinal(x))
            || (pointers_agree && matches!(relation, Relation::Equal | Relation::NotEqual))
        {
            Some(Operation::Scalar(BinaryOp::Compare(relation)))
        } else if self.sets_agree(x, y) && !matches!(relation, Relation::Less | Relation::Greater) {
            Some(Operation::Aggregate(AggregateOp::CompareSets(relation)))
        } else if is_string(x) && is_string(y) && types.words(x) == types.words(y) {
            Some(Operation::Aggregate(AggregateOp::CompareStrings(relation)))
        } else {
            None
        }
    }

    fn bad_operands(&self, operator: Operator, a: &Expr, b: &Expr, span: Span) -> Diagnostic {
        let types = self.types();
        let (x, y) = (self.show_type_of(a), self.show_type_of(b));
        let error = Diagnostic::new(Code::BadOperands, span, format!("`{operator}` does not work on {x} and {y}"));
        let error = error.related(a.span, x).related(b.span, y);
        let either = |test: &dyn Fn(TypeId) -> bool| test(a.ty) || test(b.ty);
        match operator {
            Operator::And | Operator::Or => {
                error.help("AND and OR bind more tightly than comparisons: write `(a < b) AND (c < d)`")
            }
            Operator::Div | Operator::Mod if either(&|ty| ty == TypeId::REAL) => {
                error.help("`/` divides reals; TRUNC or ROUND makes an INTEGER of one")
            }
            Operator::Plus if either(&|ty| types.is_string(ty)) => {
                error.note("strings cannot be joined; WRITE takes several")
            }
            Operator::Plus | Operator::Minus if either(&|ty| types.host(ty) == TypeId::CHAR) => {
                error.help("compute with ORD(c), and turn the result back with CHR")
            }
            _ => error,
        }
    }
}

enum Operation {
    Scalar(BinaryOp),
    Aggregate(AggregateOp),
}

fn relation(operator: Operator) -> Option<Relation> {
    Some(match operator {
        Operator::Equal => Relation::Equal,
        Operator::NotEqual => Relation::NotEqual,
        Operator::Less => Relation::Less,
        Operator::LessOrEqual => Relation::LessOrEqual,
        Operator::Greater => Relation::Greater,
        Operator::GreaterOrEqual => Relation::GreaterOrEqual,
        _ => return None,
    })
}

fn to_real(number: Expr) -> Expr {
    let span = number.span;
    if number.ty == TypeId::REAL { number } else { Expr::unary(UnaryOp::ToReal, number, TypeId::REAL, span) }
}
