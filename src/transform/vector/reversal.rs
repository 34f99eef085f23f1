//! Reversal: the innermost loop of a perfect nest runs the other way. It is legal if that loop carries no dependence.
//!
//! A dependence (1, -1) then becomes (1, 1), which no longer forbids an interchange.

use crate::ir::*;
use crate::transform::draft::{Attempt, Change, Subject};
use crate::transform::explain::Wording;

pub fn rewrite(subject: &Subject) -> Attempt {
    let heads = subject.rectangular_nest().filter(|heads| heads.len() <= 2).ok_or(None)?;
    let (inner, depth) = (heads[heads.len() - 1], heads.len() - 1);
    let name = subject.name(inner.index);
    if let Some(carried) = subject.graph.dependences.iter().find(|it| it.level == depth && it.is_carried()) {
        return Err(Some(Wording::new(subject.graph).illegal(&format!("running {name} the other way"), carried)));
    }
    let reversed = For { from: inner.to.clone(), to: inner.from.clone(), step: -inner.step, ..inner.clone() };
    let why = vec![format!("the {name} loop carries no dependence, so it runs the other way")];
    let change = Change {
        after: Stmt::choice(inner.runs(), vec![subject.last_value(inner)], Vec::new(), inner.index_span),
        why,
        ..Change::default()
    };
    Ok(match depth {
        0 => Change { body: reversed.body.clone(), head: Some(reversed), ..change },
        _ => Change { body: vec![reversed.at(subject.head.body[0].span)], ..change },
    })
}
