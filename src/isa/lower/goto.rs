//! GOTO.
//!
//! A GOTO out of a routine hands the runtime a token for its label, and returns. After each call that
//! may end that way, the caller asks for the token: if it is for one of its own labels it jumps there,
//! and else it returns too. The engines need know nothing of this.

use super::Lower;
use super::layout::Layout;
use crate::ir::*;
use crate::isa::{Failure, Label, Operand, Service};

/// The places in a code that a GOTO out of a routine passes through.
#[derive(Default)]
pub struct Escapes {
    /// For each number of open frames, where to release them and look for the label.
    landings: Vec<Option<Label>>,
    /// Whether a FORALL is creating its children, which a GOTO may not interrupt.
    pub is_barred: bool,
    /// Whether a WRITE is under way, whose text so far a GOTO must not leave behind.
    pub is_writing: bool,
}

impl<'a> Lower<'a, '_> {
    /// Makes the labels of a sequence known, since a GOTO may come before its label.
    pub(super) fn open_labels(&mut self, statements: &[Stmt]) {
        for statement in statements {
            if let StmtKind::Label(label) = statement.kind {
                self.labels.insert(label, (self.b.label(), self.open_frames.len()));
            }
        }
    }

    pub(super) fn place_label(&mut self, label: LabelId) {
        self.b.place(self.labels[&label].0);
        self.poll(1);
    }

    pub(super) fn goto(&mut self, label: LabelId) {
        let target = if self.program.labels[label].routine == self.routine {
            let (target, frames) = self.labels[&label];
            (frames..self.open_frames.len()).for_each(|_| self.b.request(Service::Release, &[]));
            target
        } else {
            let token = self.token(label);
            self.b.request(Service::Escape, &[token]);
            self.landing()
        };
        self.b.jump(target);
    }

    fn token(&mut self, label: LabelId) -> Operand {
        let frame = self.frame_base(Layout::routine_frame(self.program.labels[label].routine));
        self.freely(|this| this.b.sum(frame.plus(this.context.layout.landings[&label] as Word)))
    }

    fn landing(&mut self) -> Label {
        let (frames, landings) = (self.open_frames.len(), &mut self.escapes.landings);
        landings.resize(landings.len().max(frames + 1), None);
        *landings[frames].get_or_insert_with(|| self.b.label())
    }

    /// Follows a call that may have ended in a GOTO.
    pub(super) fn look_for_escape(&mut self) {
        self.freely(|this| {
            let token = this.b.ask(false, Service::Escaping, &[]);
            if this.escapes.is_barred {
                this.check(token.into(), super::expression::ANY, [0.into(), 0.into()], Failure::Goto);
            } else if this.escapes.is_writing {
                let (landing, returned) = (this.landing(), this.b.label());
                this.b.branch(token, Relation::Equal, 0, returned);
                this.b.request(Service::Write, &[]);
                this.b.jump(landing);
                this.b.place(returned);
            } else {
                let landing = this.landing();
                this.b.branch(token, Relation::NotEqual, 0, landing);
            }
        });
    }

    /// Ends a code with its landings. A GOTO that is not for it goes on to `exit`; a process has none.
    pub(super) fn land_escapes(&mut self, exit: Option<Label>) {
        let landings = std::mem::take(&mut self.escapes.landings);
        if landings.is_empty() {
            return;
        }
        self.b.is_free = true;
        for (frames, landing) in landings.into_iter().enumerate().rev() {
            landing.into_iter().for_each(|label| self.b.place(label));
            if frames > 0 {
                self.b.request(Service::Release, &[]);
            }
        }
        let token = self.b.ask(false, Service::Escaping, &[]);
        let mut own: Vec<LabelId> =
            self.labels.keys().copied().filter(|label| self.context.layout.landings.contains_key(label)).collect();
        own.sort();
        for label in own {
            let (its_token, other) = (self.token(label), self.b.label());
            self.b.branch(token, Relation::NotEqual, its_token, other);
            self.b.request(Service::Escape, &[0.into()]);
            self.b.jump(self.labels[&label].0);
            self.b.place(other);
        }
        match exit {
            Some(exit) => self.b.jump(exit),
            None => self.b.request(Service::Fail(Failure::Goto), &[]),
        }
    }
}
