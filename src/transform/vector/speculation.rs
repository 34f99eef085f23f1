//! Evaluating a test in iterations that would not have come to it. That is harmless if it cannot fail.

use crate::ir::*;
use crate::transform::draft::Subject;

/// A subscript `base + offset` that changes as the loop runs.
pub struct Moving<'e> {
    pub base: &'e Place,
    offset: Word,
    array: TypeId,
}

/// The moving subscripts of a value, if nothing else in it might fail. What the loop leaves alone is taken to
/// have been evaluated once already.
pub fn subscripts<'e>(subject: &Subject, value: &'e Expr) -> Option<Vec<Moving<'e>>> {
    match &value.kind {
        _ if !subject.may_read_ahead => None,
        _ if subject.is_fixed(value) => Some(Vec::new()),
        ExprKind::Unary(op, a) if !op.can_fail() => subscripts(subject, a),
        ExprKind::Binary(op, a, b) if !op.can_fail() => {
            Some(subscripts(subject, a)?.into_iter().chain(subscripts(subject, b)?).collect())
        }
        ExprKind::Load(place) if !place.is_on_heap() => {
            let moving = place.steps.iter().filter_map(|step| match &step.selector {
                Selector::Index(subscript) if !subject.is_fixed(subscript) => Some((subscript.as_offset(), step.of)),
                _ => None,
            });
            let simple = |((base, offset), array): ((&'e Expr, Word), _)| match &base.kind {
                ExprKind::Load(base) if base.whole().is_some() && base.ty == TypeId::INTEGER => {
                    i32::try_from(offset).is_ok().then_some(Moving { base, offset, array })
                }
                _ => None,
            };
            moving.map(simple).collect()
        }
        _ => None,
    }
}

impl Moving<'_> {
    /// The test that the subscript has not left its array at the far end, when its base is `ahead` beyond `value`.
    /// `direction` is that in which the base moves.
    pub fn has_room(&self, program: &Program, value: Expr, ahead: Word, direction: Word) -> Expr {
        let (index, span) = (program.array(self.array).0, value.span);
        let [low, high] = match program.types[index] {
            Type::Bounds { low, high, .. } => [low, high].map(|bound| Expr::load(program.place(bound, span))),
            _ => <[Word; 2]>::from(program.types.range(index).expect("it is an ordinal"))
                .map(|it| Expr::integer(it, span)),
        };
        let (relation, end) =
            if direction > 0 { (Relation::LessOrEqual, high) } else { (Relation::GreaterOrEqual, low) };
        value.compared(relation, end.offset(-self.offset - ahead))
    }
}
