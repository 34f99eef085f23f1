//! The planner's own FORALLs, on the host. They create no processes.
//!
//! The child's statement becomes a routine that runs one *block*. The parent puts what that needs in a parcel, and
//! calls it for each block that it claims. Other threads do the same, from a small code of their own.

use super::Lower;
use super::builder::Builder;
use super::layout::Held;
use super::loops::Counter;
use crate::ir::visit::Visitor;
use crate::ir::*;
use crate::isa::{self, Access, Address, CodeId, Inst, Operand, Platform, Role, Service};

/// The stack that a helping thread starts with, so that few calls have to ask for more.
const HELPER_STACK_WORDS: u64 = 1 << 12;

impl<'a> Lower<'a, '_> {
    pub(super) fn offer(&mut self, work: &'a Expr, least: &'a Expr) -> Operand {
        let (work, least, done) = (self.scalar(work), self.scalar(least), self.b.label());
        let reply = self.b.copy(work);
        self.b.branch(work, Relation::Less, least, done);
        self.b.emit(Inst::Request { service: Service::Offer, dst: Some(reply), operands: [work][..].into() });
        self.b.place(done);
        reply.into()
    }

    pub(super) fn share(&mut self, forall: &'a Forall, body: &'a [Stmt]) {
        let (next, done) = (self.b.label(), self.b.label());
        let ([first, last], range) = self.loop_bounds(forall.index, [&forall.from, &forall.to], 1, done);
        let needed = self.context.layout.mentions(|v| v.statements(body));
        let captures = self.captures(needed, Some(forall.index));
        let parcel = self.temporary(captures.len() as u64);
        for (offset, held) in (0..).zip(&captures) {
            self.b.store(parcel.plus(offset), self.held[held], Access::default());
        }
        let (parcel, code) = (self.b.sum(parcel), self.block_code(forall, body, &captures, range));
        let service = Service::Share { helper: self.helper_code(code) };

        // A single block, or blocks that the threads cannot take, are run here without another request.
        let (block, is_shared, run) = (self.b.copy(first), self.b.copy(0), self.b.label());
        self.b.branch(first, Relation::Equal, last, run);
        self.b.emit(Inst::Request { service, dst: Some(is_shared), operands: [parcel, first, last][..].into() });
        self.b.branch(is_shared, Relation::Equal, 0, run);
        self.b.place(next);
        self.b.emit(Inst::Request { service: Service::Claim, dst: Some(block), operands: Default::default() });
        self.b.branch(block, Relation::Less, 0, done);
        self.b.place(run);
        let arguments = vec![self.stack.into(), parcel, block.into()];
        self.b.emit(Inst::Call { callee: isa::Callee::Direct(code), dst: None, arguments });
        self.b.branch(is_shared, Relation::NotEqual, 0, next);
        self.b.increase(block, 1);
        self.b.branch(block, Relation::LessOrEqual, last, run);
        self.b.place(done);
    }

    /// A routine that takes the stack, the parcel and the number of a block.
    fn block_code(&mut self, forall: &'a Forall, body: &'a [Stmt], captures: &[Held], range: (Word, Word)) -> CodeId {
        let (span, frame) = (self.b.span, self.context.layout.child_frame(&forall.child));
        let mut this = Lower::new(self.context, self.executable, self.routine, frame);
        (this.surroundings, this.b.span) = (self.surroundings.clone(), span);
        let parameters = vec![this.b.register(false), this.b.register(false), this.hold(Held::Variable(forall.index))];
        this.count_with(forall.index, Counter { value: parameters[2].into(), range });
        this.unpack_captures(Address::from(Operand::Reg(parameters[1])), captures, &self.counters);
        this.statements(body);
        this.b.emit(Inst::Return(None));
        let code = this.finish(self.program.routines[self.routine].name.clone(), Role::Block, span, parameters, false);
        self.executable.codes.push(code)
    }

    /// What another thread runs: it calls `block` for as long as it can claim one.
    fn helper_code(&mut self, block: CodeId) -> CodeId {
        let mut b = Builder::new(Platform::Host, self.b.span);
        let ([parcel, stack, number], done) = ([(); 3].map(|()| b.register(false)), b.label());
        b.emit(Inst::Descend);
        b.emit(Inst::Reserve { dst: stack, stack: 0.into(), words: HELPER_STACK_WORDS });
        let next = b.here();
        b.emit(Inst::Request { service: Service::Claim, dst: Some(number), operands: Default::default() });
        b.branch(number, Relation::Less, 0, done);
        let arguments = [stack, parcel, number].map(Operand::Reg).to_vec();
        b.emit(Inst::Call { callee: isa::Callee::Direct(block), dst: None, arguments });
        b.jump(next);
        b.place(done);
        b.request(Service::End, &[]);
        self.executable.codes.push(b.finish("HELPER".into(), Role::Process, self.b.span, vec![parcel], false))
    }
}
