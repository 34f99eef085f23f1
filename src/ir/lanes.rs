//! How the values and addresses in a vector loop change from one iteration to the next.
//!
//! The planner, the verifier and lowering must agree on that, so they all ask here.

use super::*;
use std::collections::BTreeSet;

pub struct Lanes<'a> {
    program: &'a Program,
    head: &'a For,
    pub temporaries: BTreeSet<VariableId>,
}

impl<'a> Lanes<'a> {
    pub fn new(program: &'a Program, head: &'a For, temporaries: BTreeSet<VariableId>) -> Lanes<'a> {
        Lanes { program, head, temporaries }
    }

    /// Those of a loop that the planner has marked as vector code.
    pub fn of_vector(program: &'a Program, head: &'a For) -> Lanes<'a> {
        Lanes::new(program, head, head.assigned_variables())
    }

    pub fn varies(&self, value: &Expr) -> bool {
        value.places().iter().any(|place| self.has_elements(place.root))
    }

    /// Whether a place may be another in each iteration, or is a variable that has a value for each.
    pub fn moves(&self, place: &Place) -> bool {
        self.has_elements(place.root) || place.subscripts().any(|subscript| self.varies(subscript))
    }

    fn has_elements(&self, variable: VariableId) -> bool {
        variable == self.head.index || self.temporaries.contains(&variable)
    }

    /// Whether a place takes a gather or a scatter, with a check of each element's subscripts. Any other
    /// moves by a fixed stride, and is checked before the loop at its two ends.
    pub fn is_indexed(&self, place: &Place, is_masked: bool) -> bool {
        place.steps.iter().any(|step| match &step.selector {
            Selector::Index(subscript) => {
                !self.is_affine(subscript)
                    || (is_masked && (!subscript.is_polynomial() || self.overhangs(subscript, step.of)))
            }
            _ => false,
        })
    }

    pub fn is_affine(&self, subscript: &Expr) -> bool {
        match &subscript.kind {
            ExprKind::Unary(UnaryOp::Neg, a) => self.is_affine(a),
            ExprKind::Binary(BinaryOp::Mul, a, b) if self.varies(a) && self.varies(b) => false,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b) => {
                self.is_affine(a) && self.is_affine(b)
            }
            _ => subscript.as_variable() == Some(self.head.index) || !self.varies(subscript),
        }
    }

    /// Whether a subscript is known to be outside its array at one end, as in `IF i > 1 THEN a[i - 1] ...`.
    fn overhangs(&self, subscript: &Expr, array: TypeId) -> bool {
        let at = |end: &Expr| subscript.replacing(&edit::value_for(self.head.index, end)).constant;
        let mut ends = [&self.head.from, &self.head.to].into_iter().filter_map(at);
        self.program
            .types
            .range(self.program.array(array).0)
            .is_some_and(|(low, high)| ends.any(|it| it < low || it > high))
    }
}
