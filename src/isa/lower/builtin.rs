//! Calls of the built-in routines. Most are one request, with their arguments as its operands.

use super::Lower;
use crate::ir::*;
use crate::isa::{self, FileOp, Inst, Operand, Payload, Service};

impl<'a> Lower<'a, '_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &'a [Argument],
        result: Option<TypeId>,
    ) -> Option<Operand> {
        let (value, place) = (|n: usize| value(&arguments[n]), |n: usize| place(&arguments[n]));
        let file = |op| Service::File(op, self.file_payload(place(0).ty));
        let service = match builtin {
            Builtin::Send => return self.send(place(0), value(1)),
            Builtin::New => return self.new_object(place(0)),
            Builtin::Dispose => return self.dispose(value(0)),
            Builtin::Duration => return self.sleep(value(0)),
            Builtin::Pack => return self.pack(place(0), value(1), place(2), true),
            Builtin::Unpack => return self.pack(place(1), value(2), place(0), false),
            Builtin::Overlap => return Some(self.overlap(place(0), place(1))),
            Builtin::Offer => return Some(self.offer(value(0), value(1))),
            Builtin::Atomic(op) => return self.atomic(op, arguments),
            Builtin::Receive => Service::Receive(Payload::Scalar),
            Builtin::Ready => Service::Ready,
            Builtin::Join => Service::Join,
            Builtin::Lock => Service::Lock,
            Builtin::Unlock => Service::Unlock,
            Builtin::Clock => Service::Clock,
            Builtin::SeqTime => Service::SeqTime,
            Builtin::SeqOn => Service::Count(true),
            Builtin::SeqOff => Service::Count(false),
            Builtin::Processor => Service::Processor,
            Builtin::Process => Service::Process,
            Builtin::Reset => file(FileOp::Reset),
            Builtin::Rewrite => file(FileOp::Rewrite),
            Builtin::Get => file(FileOp::Get),
            Builtin::Put => file(FileOp::Put),
            Builtin::Page => file(FileOp::Page),
            Builtin::Eof => file(FileOp::Eof),
            Builtin::Eoln => file(FileOp::Eoln),
        };
        self.executable.reads_characters |= builtin == Builtin::Get;
        let operands = arguments.iter().map(|argument| self.argument(argument)).collect();
        let dst = result.map(|ty| self.b.scratch(ty == TypeId::REAL));
        self.b.emit(Inst::Request { service, dst, operands });
        dst.map(Operand::Reg)
    }

    fn new_object(&mut self, pointer: &'a Place) -> Option<Operand> {
        let (location, words) = (self.locate(pointer), self.object_words(pointer.ty));
        let value = self.b.ask(false, Service::New, &[words]);
        self.name_object(pointer);
        self.put(location, value.into());
        None
    }

    fn dispose(&mut self, pointer: &'a Expr) -> Option<Operand> {
        let operands = [self.scalar(pointer), self.object_words(pointer.ty)];
        self.at(pointer.span, |this| this.b.request(Service::Dispose, &operands));
        None
    }

    fn sleep(&mut self, time: &'a Expr) -> Option<Operand> {
        let value = self.scalar(time);
        self.check(value, self.range(time), [0.into(), crate::limits::DELAY.into()], isa::Failure::Duration);
        self.b.request(Service::Sleep, &[value]);
        None
    }

    fn overlap(&mut self, a: &'a Place, b: &'a Place) -> Operand {
        let [a, b] = [a, b].map(|place| (self.address_of(place), self.words(place.ty)));
        let [ends_late, starts_early] = [(a, b), (b, a)].map(|((start, words), (other, _))| {
            let end = self.b.add(start, words);
            self.b.binary(BinaryOp::Compare(Relation::Greater), end, other)
        });
        self.b.binary(BinaryOp::And, ends_late, starts_early)
    }

    fn object_words(&mut self, pointer: TypeId) -> Operand {
        let Type::Pointer(target) = self.types()[pointer] else { unreachable!("the checker wants a pointer here") };
        self.executable.largest_object = self.executable.largest_object.max(self.types().words(target));
        self.words(target)
    }

    fn send(&mut self, channel: &'a Place, value: &'a Expr) -> Option<Operand> {
        let address = self.address_of(channel);
        let (payload, value) = if self.types().is_scalar(value.ty) {
            (Payload::Scalar, self.scalar(value))
        } else {
            (Payload::Block(self.types().words(value.ty) as u32), self.readable(value))
        };
        self.at(channel.span, |this| this.b.request(Service::Send(payload), &[address, value]));
        None
    }

    /// Copies between all of `packed` and the part of `whole` from `start` on.
    fn pack(&mut self, whole: &'a Place, start: &'a Expr, packed: &'a Place, packs: bool) -> Option<Operand> {
        let (array, first, small) = (self.memory(whole), self.scalar(start), self.memory(packed));
        let [low, high] = self.bounds(self.program.array(packed.ty).0);
        let gap = self.b.subtract(high, low);
        let last = self.b.binary(BinaryOp::Add, first, gap);
        for end in [first, last] {
            self.check_index(end, super::expression::ANY, whole.ty, whole.root, start.span);
        }
        let (part, words) = (self.element(array, whole.ty, first), self.words(packed.ty));
        let [to, from] = if packs { [small, part] } else { [part, small] };
        self.copy(to, from, words);
        None
    }
}

fn value(argument: &Argument) -> &Expr {
    let Argument::Value(value) = argument else { unreachable!("the checker wants a value here") };
    value
}

fn place(argument: &Argument) -> &Place {
    let Argument::Reference(place) = argument else { unreachable!("the checker wants a variable here") };
    place
}
