//! Forward substitution: in a subscript, a variable gives way to the expression that it was assigned.
//!
//! The dependence tests then see that `p` and `q` are `n + 1` and `n + 2`. The assignments stay where they
//! are, so the variables end as they would have, and whatever failed in them still does.

use crate::depend::alias::Storage;
use crate::depend::region::LoopId;
use crate::diagnostic::list;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Definitions in terms of one another could double in size at each step.
const MOST_VARIABLES: usize = 8;
/// How far before the loop definitions are looked for.
const MOST_BEFORE: usize = 20;

/// What some variables are known to equal.
#[derive(Default)]
struct Definitions(BTreeMap<VariableId, Expr>);

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let (region, mut definitions) = (subject.region, Definitions::default());
    let leading = subject.before.iter().rev().take(MOST_BEFORE).take_while(|it| it.is_plain());
    let leading: Vec<_> = leading.map_while(Stmt::as_assignment).collect();
    for &(place, value) in leading.iter().rev() {
        let definition = definitions.definition(place, value);
        let is_changed = |storage| region.may_overlap(storage, Storage::named_by(place));
        definitions.forget(is_changed);
        definitions.learn(definition, is_changed);
    }
    definitions.forget(|storage| region.assigns(LoopId::ROOT, storage));

    let (mut change, used) = (Change::default(), RefCell::new(BTreeMap::new()));
    for (id, statement) in subject.statements() {
        let definition = statement.as_assignment().and_then(|(place, value)| definitions.definition(place, value));
        let is_changed = |storage| region.changes(id, storage);
        definitions.forget(is_changed);
        let substitute = |place: &Place| {
            let value = definitions.0.get(&place.whole()?)?;
            used.borrow_mut().insert(place.root, value.clone());
            Some(value.clone())
        };
        change.body.push(statement.replacing(&|place| Some(Expr::load(place.replacing(&substitute)))));
        definitions.learn(definition, is_changed);
    }
    let clause = |(&variable, value)| {
        format!("`{}` becomes `{}`", subject.name(variable), print::expression(region.program, value))
    };
    let clauses: Vec<String> = used.borrow().iter().map(clause).collect();
    change.why.extend((!clauses.is_empty()).then(|| format!("in subscripts, {}", list(&clauses, "and"))));
    change.if_any()
}

impl Definitions {
    /// What an assignment tells, in terms of what is known before it.
    fn definition(&self, place: &Place, value: &Expr) -> Option<(VariableId, Expr)> {
        let variable = place.whole().filter(|_| place.ty == TypeId::INTEGER && value.is_polynomial())?;
        let value = value.replacing(&|place| self.0.get(&place.root).cloned());
        (value.places().len() <= MOST_VARIABLES).then_some((variable, value))
    }

    /// Keeps a definition, unless its own assignment has changed what it reads.
    fn learn(&mut self, definition: Option<(VariableId, Expr)>, is_changed: impl Fn(Storage) -> bool) {
        self.0.extend(definition.filter(|(_, value)| !reads(value, is_changed)));
    }

    fn forget(&mut self, is_changed: impl Fn(Storage) -> bool) {
        self.0.retain(|&variable, value| !is_changed(Storage::Variable(variable)) && !reads(value, &is_changed));
    }
}

fn reads(value: &Expr, is_changed: impl Fn(Storage) -> bool) -> bool {
    value.places().into_iter().map(Storage::named_by).any(is_changed)
}
