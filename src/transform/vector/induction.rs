//! Induction variables: a variable that steps by a fixed amount in each iteration is computed from the index.
//!
//! The variable keeps its first value while the loop runs, and takes all its steps afterwards. It moves
//! one way only, so that last sum overflows exactly if one of the steps would have.

use crate::depend::alias::Storage;
use crate::depend::region::StatementId;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};

/// With a larger step, the steps of a loop that can be run to its end might add up to more than an INTEGER.
const LARGEST_STEP: Word = 1 << 16;

/// `variable := variable + step`, directly in the loop.
struct Increment<'g> {
    statement: StatementId,
    variable: &'g Place,
    /// 1 or -1, and what is added or subtracted.
    sign: Word,
    amount: &'g Expr,
}

pub struct Inductions<'g>(Vec<Increment<'g>>);

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let mut change = Inductions::new(subject, true).removed(subject).filter(|_| subject.has_integer_index())?;
    change.after = change.after.iter().map(|it| subject.in_last_iteration(it)).collect();
    Some(change)
}

impl<'g> Inductions<'g> {
    /// A step that is no constant takes a test at run time, so it counts only if `may_test`.
    pub fn new(subject: &Subject<'g>, may_test: bool) -> Inductions<'g> {
        let is_small = |it: &Increment| match it.amount.constant {
            Some(amount) => (-LARGEST_STEP..=LARGEST_STEP).contains(&amount),
            None => may_test && it.amount.is_polynomial() && subject.is_fixed(it.amount),
        };
        let all: Vec<_> = subject.statements().filter_map(|(id, it)| increment(id, it)).filter(is_small).collect();
        let keeps: Vec<bool> = all.iter().map(|it| is_induction(subject, it, &all)).collect();
        Inductions(all.into_iter().zip(keeps).filter_map(|(it, keep)| keep.then_some(it)).collect())
    }

    /// What the increments of a variable add up to, of those before a statement or of all.
    fn steps(&self, variable: VariableId, before: Option<StatementId>) -> Option<Expr> {
        let mut own = self.0.iter().filter(|it| it.variable.root == variable).peekable();
        let zero = Expr::integer(0, own.peek()?.amount.span);
        let taken = own.filter(|it| before.is_none_or(|id| it.statement < id));
        Some(taken.fold(zero, |sum, it| sum.plus(it.sign, it.amount.clone())))
    }

    /// How far a variable moves in a whole iteration, if it is an induction variable.
    pub fn step(&self, variable: VariableId) -> Option<Expr> {
        self.steps(variable, None)
    }

    /// A variable's value just before a statement, or at the end of an iteration.
    fn value(&self, subject: &Subject, variable: &Place, before: Option<StatementId>) -> Option<Expr> {
        let (step, taken) = (self.step(variable.root)?, self.steps(variable.root, before)?);
        let (head, first) = (subject.head, Expr::load(variable.clone()));
        let after = |iterations: Expr| match step.constant {
            Some(step) => first.clone().plus(step, iterations),
            None => first.clone().plus(1, step.clone().combined(BinaryOp::Mul, iterations)),
        };
        Some(match taken.is_same(&step) {
            true => after(head.iterations_through(subject.index())),
            false => after(head.iterations_before(subject.index())).plus(1, taken),
        })
    }

    /// The loop without them.
    pub fn removed(&self, subject: &Subject) -> Option<Change> {
        let (mut change, program) = (Change::default(), subject.region.program);
        for (id, statement) in subject.statements() {
            let Some(&Increment { variable, amount, .. }) = self.0.iter().find(|it| it.statement == id) else {
                change.body.push(statement.replacing(&|place| self.value(subject, place, Some(id))));
                continue;
            };
            change.removed.push(statement.span);
            if amount.constant.is_none() {
                change.require(amount.clone().within(LARGEST_STEP));
            }
            if !change.after.iter().any(|it| it.as_assignment().is_some_and(|it| it.0.is_same(variable))) {
                change.after.push(Stmt::assignment(
                    variable.clone(),
                    self.value(subject, variable, None)?,
                    statement.span,
                ));
                let (name, index) = (subject.name(variable.root), subject.name(subject.head.index));
                let step = print::expression(program, &self.step(variable.root)?);
                change.why.push(format!("`{name}` steps by {step}, so it is computed from `{index}`"));
            }
        }
        change.if_any()
    }
}

fn increment(statement: StatementId, source: &Stmt) -> Option<Increment<'_>> {
    let Update { total, op, term, .. } = source.as_update().filter(|it| it.total.ty == TypeId::INTEGER)?;
    let sign = match op {
        BinaryOp::Add => 1,
        BinaryOp::Sub => -1,
        _ => return None,
    };
    total.whole().map(|_| Increment { statement, variable: total, sign, amount: term })
}

/// Whether only increments in one direction change a variable, and nothing knows it by another name.
fn is_induction(subject: &Subject, increment: &Increment, all: &[Increment]) -> bool {
    let direction = |it: &Increment| Some(it.sign * it.amount.constant?.signum());
    let steps_along = |id| {
        id == increment.statement
            || all
                .iter()
                .any(|it| it.statement == id && direction(it).is_some() && direction(it) == direction(increment))
    };
    let (region, storage) = (subject.region, Storage::named_by(increment.variable));
    let mut touching = region.accesses.values().filter(|it| region.may_overlap(it.storage, storage));
    touching.all(|it| it.storage == storage && (!it.writes || steps_along(it.statement)))
}
