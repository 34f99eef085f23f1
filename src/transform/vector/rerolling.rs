//! Rerolling: a loop that was unrolled by hand becomes one with a single statement and a shorter stride.
//!
//! `a[2 * i] := b[2 * i]; a[2 * i + 1] := b[2 * i + 1]` is `a[k] := b[k]` for twice as many k. Everything happens in
//! the same order, so this is always legal.

use crate::depend::affine::{Affine, Number, Symbol, Symbols};
use crate::ir::*;
use crate::transform::draft::{Attempt, Change, Subject};
use crate::transform::only_if;

pub fn rewrite(subject: &Subject) -> Attempt {
    let (head, copies) = (subject.head, subject.head.body.len() as Word);
    let first = head.body.first().filter(|_| copies > 1 && subject.has_plain_index()).ok_or(None)?;
    let mut statements = (0..).zip(&head.body);
    only_if(statements.all(|(position, it)| is_copy(subject, first, it, position).is_some())).ok_or(None)?;

    let (mut change, span) = (Change::default(), head.index_span);
    let count = change.variable(subject, "copy".into(), TypeId::INTEGER, span);
    let rerolled = |place: &Place| {
        let mut place = place.clone();
        for subscript in place.subscripts_mut() {
            let start = subscript.replacing(&edit::value_for(head.index, &head.from));
            *subscript = start.plus(pace(subject, subscript)?, Expr::load(count.clone()));
        }
        Some(Expr::load(place))
    };
    change.body = vec![first.replacing(&rerolled)];
    let last = Expr::integer(-1, span).plus(copies, head.trips());
    change.head = Some(For { index: count.root, ..head.counting(Expr::integer(0, span), last, Vec::new()) });
    change.after.push(subject.last_value(head));
    change.removed = head.body[1..].iter().map(|it| it.span).collect();
    change.why.push(format!("its {copies} statements are copies of one, which runs {copies} times as often"));
    Ok(change)
}

/// How far a subscript moves from one copy to the next.
fn pace(subject: &Subject, subscript: &Expr) -> Option<Word> {
    let (mut symbols, index) = (Symbols::default(), subject.head.index);
    let unknown = symbols.intern(Symbol::Variable(index));
    let mut is_affine = true;
    let form = Affine::of(subscript, &mut |symbol| {
        is_affine &= !matches!(symbol, Symbol::Term(term) if term.mentions(index));
        symbols.intern(symbol)
    });
    let (stride, copies) = (form.coefficient(unknown) as Word * subject.head.step, subject.head.body.len() as Word);
    (is_affine && subscript.is_polynomial() && stride % copies == 0).then_some(stride / copies)
}

/// Succeeds if a statement is the first, with each subscript moved on by so many paces.
fn is_copy(subject: &Subject, first: &Stmt, statement: &Stmt, position: Word) -> Option<()> {
    let shape = |it: &Stmt| {
        let plain = it.replacing(&|place| Some(Expr::load(place.without_subscripts())));
        plain
            .as_assignment()
            .map(|(place, value)| (place.clone(), value.clone()))
            .filter(|_| !plain.mentions(subject.head.index))
    };
    let (a, b) = (shape(first)?, shape(statement)?);
    only_if(a.0.is_same(&b.0) && a.1.is_same(&b.1))?;
    let arrays = |it| Stmt::own_places(it).into_iter().flat_map(Place::subscripts);
    arrays(first).zip(arrays(statement)).try_for_each(|(a, b)| {
        let (mut symbols, distance) = (Symbols::default(), Number::from(pace(subject, a)? * position));
        (symbols.form(a).offset(distance) == symbols.form(b) && b.is_polynomial()).then_some(())
    })
}
