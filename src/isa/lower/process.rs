//! FORALL and FORK.
//!
//! A child's statement becomes a code of its own. Its parent fills a *parcel* for it: the child's captures,
//! its first and last index, and, if it is a call, the arguments for each of those indices.

use super::Lower;
use super::layout::Held;
use super::loops::Counter;
use crate::depend::sharing::Surroundings;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::isa::symbols::MarkKind;
use crate::isa::{Access, Address, CodeId, Failure, Inst, Kinship, Operand, Platform, Reg, Role, Service};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The fuel that the host burns on creating a child, where an iteration of a loop burns 1.
const CREATION_FUEL: u64 = 256;

/// The values of a FORALL's index that one child runs through.
#[derive(Clone, Copy)]
struct Group {
    index: VariableId,
    first: Reg,
    /// Only with GROUPING.
    last: Option<Reg>,
    range: (Word, Word),
}

/// Where things lie in a parcel.
struct Parcel<'a> {
    /// At the start, followed by the group's first and last index.
    captures: Vec<Held>,
    /// For each argument of a call, its offset in a record of them, unless the child evaluates it.
    arguments: Vec<(VariableId, &'a Argument, Option<Word>)>,
    record_words: Word,
    /// How many of a record's words are values, which the message has to carry.
    record_values: Word,
}

impl Parcel<'_> {
    fn group_offset(&self) -> Word {
        self.captures.len() as Word
    }

    fn records_offset(&self) -> Word {
        self.group_offset() + 2
    }
}

impl<'a> Lower<'a, '_> {
    pub(super) fn fork(&mut self, child: &'a Child) {
        let surroundings = self.context.sharing.of_fork(&self.surroundings);
        self.spawn(child, None, surroundings);
    }

    pub(super) fn forall(&mut self, forall: &'a Forall) {
        if let (true, Platform::Host, Work::Statements { body, .. }) =
            (forall.is_doall, self.context.target.platform, &forall.child.work)
        {
            return self.share(forall, body);
        }
        let done = self.b.label();
        let ([from, to], range) = self.loop_bounds(forall.index, [&forall.from, &forall.to], 1, done);
        let size = forall.grouping.as_ref().map(|size| {
            let value = self.scalar(size);
            self.at(size.span, |this| {
                this.check(value, this.range(size), [1.into(), Word::MAX.into()], Failure::Grouping)
            });
            value
        });
        let inner = self.context.sharing.of_forall(&self.surroundings, forall);
        let outer = std::mem::replace(&mut self.surroundings, inner.clone());
        self.escapes.is_barred = true;

        // The machine charges for each creation, and the counting is part of that.
        let was_free = std::mem::replace(&mut self.b.is_free, true);
        self.b.request(Service::Open, &[]);
        let first = self.b.copy(from);
        let top = self.b.here();
        let last = size.map(|size| {
            let (left, more) = (self.b.subtract(to, first), self.b.subtract(size, 1));
            let extra = self.b.define(false, |dst| Inst::Min { dst, a: left, b: more });
            self.b.define(false, |dst| Inst::Binary {
                op: BinaryOp::WrappingAdd,
                dst,
                a: first.into(),
                b: extra.into(),
            })
        });
        self.b.is_free = was_free;
        self.spawn(&forall.child, Some(Group { index: forall.index, first, last, range }), inner);
        self.freely(|this| {
            let (all_made, last) = (this.b.label(), last.unwrap_or(first));
            this.b.branch(last, Relation::Equal, to, all_made);
            this.b.emit(Inst::Binary { op: BinaryOp::WrappingAdd, dst: first, a: last.into(), b: 1.into() });
            // Natively, a parent that never yielded would have all its children alive at once.
            this.poll(CREATION_FUEL);
            this.b.jump(top);
            this.b.place(all_made);
        });
        self.b.request(Service::Await, &[]);
        self.b.place(done);
        self.escapes.is_barred = false;
        self.surroundings = outer;
    }

    /// Makes `index` stand for a register.
    fn count_in(&mut self, group: Group, index: Reg) {
        self.held.insert(Held::Variable(group.index), index);
        self.counters.insert(group.index, Counter { value: index.into(), range: group.range });
    }

    /// Lowers `body` for each index of a group, with the address of that index's record of arguments.
    fn for_each_index(
        &mut self,
        group: Option<Group>,
        records: Address,
        record_words: Word,
        body: impl FnOnce(&mut Self, Address),
    ) {
        let Some(group @ Group { first, last: Some(last), .. }) = group else {
            group.into_iter().for_each(|group| self.count_in(group, group.first));
            return body(self, records);
        };
        let (index, record, end) = self.freely(|this| {
            let records = this.b.sum(records);
            (this.b.copy(first), this.b.copy(records), this.b.add(last, 1))
        });
        self.count_in(group, index);
        let top = self.b.here();
        body(self, Operand::Reg(record).into());
        if record_words > 0 {
            self.freely(|this| this.b.increase(record, record_words));
        }
        self.b.increase(index, 1);
        self.poll(1);
        self.b.branch(index, Relation::NotEqual, end, top);
    }

    fn spawn(&mut self, child: &'a Child, group: Option<Group>, surroundings: Surroundings) {
        group.into_iter().for_each(|group| self.count_in(group, group.first));
        let processor = child.processor.as_ref().map(|number| self.scalar(number));
        let ports: Vec<[Operand; 2]> =
            child.ports.iter().map(|port| [self.address_of(port), self.words(port.ty)]).collect();
        let parcel = self.plan_parcel(child, group);
        let (address, words, values) = self.freely(|this| {
            let records = match group {
                Some(Group { first, last: Some(last), .. }) if parcel.record_words > 0 => {
                    let gap = this.b.subtract(last, first);
                    this.b.add(gap, 1)
                }
                _ => 1.into(),
            };
            let [words, values] =
                [parcel.record_words, parcel.record_values].map(|each| this.b.binary(BinaryOp::Mul, records, each));
            let header = this.apart(parcel.records_offset() as u64) as Word;
            let (words, values) = (this.b.binary(BinaryOp::Add, words, header), this.b.add(values, 1));
            let address = Operand::Reg(this.b.ask(false, Service::Parcel, &[words]));
            let captures = parcel.captures.iter().map(|held| this.held[held]);
            let header: Vec<Reg> = captures
                .chain(group.into_iter().flat_map(|group| [group.first].into_iter().chain(group.last)))
                .collect();
            (0..)
                .zip(header)
                .for_each(|(offset, reg)| this.b.store(Address::from(address).plus(offset), reg, Access::default()));
            (address, words, values)
        });
        if parcel.record_words > 0 {
            let records = Address::from(address).plus(parcel.records_offset());
            self.for_each_index(group, records, parcel.record_words, |this, record| this.fill_record(&parcel, record));
        }
        for port in ports {
            self.b.request(Service::Port, &port);
        }
        let code = self.child_code(child, &parcel, group, surroundings);
        let kinship = if group.is_some() { Kinship::Forall } else { Kinship::Fork };
        let operands: Vec<Operand> = [address, words, values].into_iter().chain(processor).collect();
        let span = child.processor.as_ref().map_or(self.b.span, |number| number.span);
        self.at(span, |this| this.b.request(Service::Spawn { code, kinship, placed: processor.is_some() }, &operands));
    }

    fn plan_parcel(&self, child: &'a Child, group: Option<Group>) -> Parcel<'a> {
        let mut parcel = Parcel { captures: Vec::new(), arguments: Vec::new(), record_words: 0, record_values: 0 };
        if let Work::Call(call) = &child.work {
            for (parameter, argument) in self.parameters(call) {
                // A big group would keep its parent busy with arguments that come out the same in the child.
                let is_left = group.is_some_and(|group| group.last.is_some()) && self.reads_nothing(argument);
                parcel.arguments.push((parameter, argument, (!is_left).then_some(parcel.record_words)));
                let value_words = match argument {
                    Argument::Value(value) => self.types().words(value.ty) as Word,
                    _ => 0,
                };
                if !is_left {
                    parcel.record_words += value_words.max(1)
                        + super::layout::bounds(self.types(), self.program.variables[parameter].ty).len() as Word;
                    parcel.record_values += value_words;
                }
            }
        }
        let needed = self.context.layout.mentions(|v| match &child.work {
            Work::Statements { body, .. } => v.statements(body),
            Work::Call(call) => {
                v.callee(call.callee);
                parcel
                    .arguments
                    .iter()
                    .filter(|(.., offset)| offset.is_none())
                    .for_each(|(_, argument, _)| visit::walk_argument(v, argument));
            }
        });
        parcel.captures = self.captures(needed, group.map(|group| group.index));
        parcel
    }

    /// What a child must be handed, of all that it needs. What the parent does not hold is declared in the child.
    pub(super) fn captures(&self, needed: BTreeSet<Held>, index: Option<VariableId>) -> Vec<Held> {
        let is_handed = |&held: &Held| {
            self.held.contains_key(&held) && Some(held) != index.map(Held::Variable) && self.exists(held)
        };
        needed.into_iter().filter(is_handed).collect()
    }

    /// The child's side of that. `counters` are the parent's.
    pub(super) fn unpack_captures(
        &mut self,
        parcel: Address,
        captures: &[Held],
        counters: &FxHashMap<VariableId, Counter>,
    ) {
        for (offset, &held) in (0..).zip(captures) {
            let dst = self.hold(held);
            self.b.emit(Inst::Load { dst, from: parcel.plus(offset), access: Access::default() });
            // The index of an enclosing loop keeps its range.
            if let Held::Variable(index) = held
                && let Some(&counter) = counters.get(&index)
            {
                self.count_with(index, Counter { value: dst.into(), ..counter });
            }
        }
    }

    /// Whether a frame has any words, and so an address.
    fn exists(&self, held: Held) -> bool {
        !matches!(held, Held::Frame(frame) if self.context.layout.frames[frame].words == 0)
    }

    /// Whether an argument depends only on what never changes.
    fn reads_nothing(&self, argument: &'a Argument) -> bool {
        struct Reads<'a>(&'a Program, bool);
        impl<'a> Visitor<'a> for Reads<'a> {
            fn place(&mut self, place: &'a Place, usage: Use) {
                let follows =
                    place.steps.iter().any(|step| matches!(step.selector, Selector::Target | Selector::Buffer));
                self.1 |= follows || (usage == Use::Read && self.0.variables[place.root].kind != VariableKind::Fixed);
                visit::walk_place(self, place);
            }

            fn call(&mut self, _: &'a Call) {
                self.1 = true;
            }
        }
        let mut reads = Reads(self.program, matches!(argument, Argument::Routine(_)));
        visit::walk_argument(&mut reads, argument);
        !reads.1
    }

    fn fill_record(&mut self, parcel: &Parcel<'a>, record: Address) {
        for &(parameter, argument, offset) in &parcel.arguments {
            let Some(mut at) = offset.map(|offset| record.plus(offset)) else { continue };
            let mut words = self.conformant_bounds(parameter, argument);
            match argument {
                Argument::Value(value) if !self.types().is_scalar(value.ty) => {
                    let from = self.readable(value).into();
                    let size = self.types().words(value.ty) as Word;
                    self.freely(|this| this.copy(at.into(), Address::into(from), size.into()));
                    at = at.plus(size);
                }
                _ => words.insert(0, self.argument(argument)),
            }
            self.freely(|this| {
                (0..).zip(words).for_each(|(offset, word)| this.b.store(at.plus(offset), word, Access::default()))
            });
        }
    }

    /// The child's side of [`Lower::fill_record`].
    fn unpack_record(&mut self, parcel: &Parcel<'a>, record: Address) -> Vec<Operand> {
        let mut operands = Vec::new();
        for &(parameter, argument, offset) in &parcel.arguments {
            let Some(at) = offset.map(|offset| record.plus(offset)) else {
                operands.push(self.argument(argument));
                operands.extend(self.conformant_bounds(parameter, argument));
                continue;
            };
            self.freely(|this| {
                let (first, words) = match argument {
                    Argument::Value(value) if !this.types().is_scalar(value.ty) => {
                        (this.b.sum(at), this.types().words(value.ty))
                    }
                    _ => {
                        let is_real = matches!(argument, Argument::Value(Expr { ty: TypeId::REAL, .. }));
                        (this.b.load(is_real, at, Access::default()).into(), 1)
                    }
                };
                operands.push(first);
                let bounds = super::layout::bounds(this.types(), this.program.variables[parameter].ty).len() as Word;
                operands.extend(
                    (0..bounds)
                        .map(|n| Operand::Reg(this.b.load(false, at.plus(words as Word + n), Access::default()))),
                );
            });
        }
        operands
    }

    fn child_code(
        &mut self,
        child: &'a Child,
        parcel: &Parcel<'a>,
        group: Option<Group>,
        surroundings: Surroundings,
    ) -> CodeId {
        let (span, outer) = (self.b.span, self.scope);
        let mut this = Lower::new(self.context, self.executable, self.routine, self.context.layout.child_frame(child));
        (this.surroundings, this.b.span, this.b.is_free) = (surroundings, span, true);
        let parameter = this.b.register(false);
        let start = Address::from(Operand::Reg(parameter));
        this.unpack_captures(start, &parcel.captures, &self.counters);
        let group = group.map(|group| {
            let mut load = |offset| {
                let dst = this.b.register(false);
                this.b.emit(Inst::Load {
                    dst,
                    from: start.plus(parcel.group_offset() + offset),
                    access: Access::default(),
                });
                dst
            };
            Group { first: load(0), last: group.last.map(|_| load(1)), ..group }
        });
        let private = if let Work::Statements { private, .. } = &child.work { &private[..] } else { &[] };
        this.zero_registers(private);
        this.b.is_free = false;
        this.for_each_index(group, start.plus(parcel.records_offset()), parcel.record_words, |this, record| {
            this.open_code(outer, group.iter().map(|group| group.index).chain(private.iter().copied()));
            match &child.work {
                Work::Statements { body, .. } => this.statements(body),
                Work::Call(call) => this.at(call.span, |this| {
                    this.mark(call.span, None, MarkKind::Statement);
                    let arguments = this.unpack_record(parcel, record);
                    this.invoke(call.callee, arguments, None);
                }),
            }
        });
        this.b.request(Service::End, &[]);
        this.land_escapes(None);
        let name = if group.is_some() { "FORALL" } else { "FORK" };
        let code = this.finish(name.into(), Role::Process, span, vec![parameter], false);
        self.executable.codes.push(code)
    }
}
