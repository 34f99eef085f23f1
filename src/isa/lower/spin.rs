//! Loops that only wait for another process, such as `WHILE TestAndSet(closed) DO`.
//!
//! The first trip of one is work, as it would be with nobody to wait for. The others lie between SPIN and ENDSPIN,
//! which take no time, and keep them out of the sequential time.

use super::Lower;
use super::layout::{Home, Layout};
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::isa::Service;
use crate::isa::symbols::MarkKind;
use rustc_hash::FxHashSet;

/// One trip of a loop, from the top of its body to its test.
struct Trip<'l> {
    program: &'l Program,
    layout: &'l Layout<'l>,
    /// Whether this is a routine that the loop calls. Only a plain one is followed, with no loop or call of its own.
    is_callee: bool,
    /// The variables that the loop's test reads, and whether the statement at hand has a say in one.
    tested: FxHashSet<VariableId>,
    decides: bool,
    /// The variable whose new value is being worked out.
    target: Option<VariableId>,
    /// What it has surely assigned so far, and what it has read while that could still be from the trip before.
    assigned: FxHashSet<VariableId>,
    taken: FxHashSet<VariableId>,
    /// What grows from its own value, as a count of tries does. That gets the loop no further, until it is read.
    tallies: FxHashSet<VariableId>,
    /// Whether it looks at something that another process might change.
    looks: bool,
    /// Whether it leaves something behind for the next trip, or for another process.
    moves_on: bool,
}

impl<'l> Trip<'l> {
    fn new(program: &'l Program, layout: &'l Layout<'l>) -> Self {
        let (tested, assigned, taken, tallies) = Default::default();
        Trip {
            program,
            layout,
            is_callee: false,
            tested,
            decides: false,
            target: None,
            assigned,
            taken,
            tallies,
            looks: false,
            moves_on: false,
        }
    }

    fn is_register(&self, place: &Place) -> bool {
        place.steps.is_empty() && self.layout.homes[place.root] == Home::Register
    }

    /// Visits what has no say in when the loop ends, and so may use what the trip before has left.
    fn aside(&mut self, argument: &Argument) {
        let mut aside = Trip { is_callee: self.is_callee, ..Trip::new(self.program, self.layout) };
        visit::walk_argument(&mut aside, argument);
        self.moves_on |= aside.moves_on;
    }

    /// Whether an integer's new value comes from its old one and from nothing that the trip has fetched or worked out.
    fn is_tally(&self, variable: VariableId, value: &Expr) -> bool {
        let is_steady = |place: &Place| place.whole().is_some_and(|it| it == variable || !self.assigned.contains(&it));
        self.program.types.is_integer(value.ty) && value.places().into_iter().all(is_steady)
    }

    fn follow(&mut self, routine: RoutineId) {
        let mut callee = Trip { is_callee: true, decides: self.decides, ..Trip::new(self.program, self.layout) };
        callee.statements(&self.program.routines[routine].body);
        self.looks |= callee.looks;
        self.moves_on |= callee.moves_on;
    }
}

impl<'t> Visitor<'t> for Trip<'_> {
    fn statement(&mut self, statement: &'t Stmt) {
        let sets_tested =
            |it: &Stmt| matches!(&it.kind, StmtKind::Assign { place, .. } if self.tested.contains(&place.root));
        if !self.is_callee {
            self.decides = statement.any(sets_tested);
        }
        match &statement.kind {
            StmtKind::Assign { place, value } if self.is_register(place) => {
                self.target = self.is_tally(place.root, value).then_some(place.root);
                self.expression(value);
                self.target = None;
                self.moves_on |= self.taken.contains(&place.root);
                self.assigned.insert(place.root);
            }
            // It may step back and come forward again, as in Dekker's algorithm.
            StmtKind::Assign { place, value } if value.constant.is_some() => self.place(place, Use::Write),
            StmtKind::If { condition, then, otherwise } => {
                self.expression(condition);
                for branch in [then, otherwise] {
                    let before = self.assigned.clone();
                    self.statements(branch);
                    self.assigned = before;
                }
            }
            StmtKind::While { condition, body } | StmtKind::Repeat { body, until: condition }
                if body.is_empty() && !self.is_callee =>
            {
                self.decides = true;
                self.expression(condition)
            }
            StmtKind::Call(call) => self.call(call),
            _ => self.moves_on = true,
        }
    }

    fn place(&mut self, place: &'t Place, _: Use) {
        let (root, is_old) = (place.root, !self.assigned.contains(&place.root));
        self.looks |= !self.is_register(place);
        if self.target != Some(root) {
            self.moves_on |= self.tallies.contains(&root);
            self.taken.extend(is_old.then_some(root));
        } else if is_old {
            self.tallies.insert(root);
        }
        visit::walk_place(self, place);
    }

    fn call(&mut self, call: &'t Call) {
        let builtin = match call.callee {
            Callee::Builtin(builtin) => builtin,
            Callee::Routine(routine) if !self.is_callee => {
                visit::walk_call(self, call);
                return self.follow(routine);
            }
            _ => return self.moves_on = true,
        };
        match (builtin, &call.arguments[..]) {
            // How long it pauses, and which channel it asks next.
            (Builtin::Duration, [pause]) => self.aside(pause),
            (Builtin::Ready, [channel]) => {
                self.looks = true;
                self.aside(channel)
            }
            (Builtin::Atomic(Atomic::Swap), [variable, Argument::Value(key)]) => {
                let is_held = matches!(&key.kind, ExprKind::Load(place) if self.is_register(place));
                self.moves_on |= !self.decides || !(is_held || key.constant.is_some());
                visit::walk_argument(self, variable)
            }
            (Builtin::Atomic(Atomic::FetchAndAdd | Atomic::StoreRelease), _) => self.moves_on = true,
            // These change nothing until they succeed, so it is a wait if the loop's end hangs on that.
            (Builtin::Atomic(op), _) => {
                self.moves_on |= matches!(op, Atomic::CompareAndSwap | Atomic::StoreConditional) && !self.decides;
                visit::walk_call(self, call)
            }
            (Builtin::Lock | Builtin::Unlock | Builtin::Processor | Builtin::Process, _) => {
                visit::walk_call(self, call)
            }
            _ => self.moves_on = true,
        }
    }
}

impl<'a> Lower<'a, '_> {
    /// Whether the later trips of a loop are to be marked as spinning.
    pub(super) fn spins(&self, body: &[Stmt], condition: &Expr) -> bool {
        if !self.context.target.marks_spinning || !self.executable.has_processes || self.is_spinning {
            return false;
        }
        let mut trip = Trip::new(self.program, &self.context.layout);
        trip.tested.extend(condition.places().iter().map(|place| place.root));
        trip.statements(body);
        trip.decides = true;
        trip.expression(condition);
        trip.looks && !trip.moves_on
    }

    /// The trips after a first test has failed.
    pub(super) fn spin(&mut self, body: &'a [Stmt], condition: &'a Expr, again: bool) {
        self.b.request(Service::Spin(true), &[]);
        self.is_spinning = true;
        self.conditional_loop(body, condition, again);
        self.is_spinning = false;
        self.b.request(Service::Spin(false), &[]);
    }

    /// A REPEAT has its first trip written out before the loop.
    pub(super) fn repeat_spinning(&mut self, body: &'a [Stmt], until: &'a Expr) {
        let done = self.b.label();
        self.statements(body);
        self.mark(until.span, None, MarkKind::Statement);
        self.branch_on(until, true, done);
        self.spin(body, until, false);
        self.b.place(done);
    }
}
