//! The addresses of places, and who else may be touching them.

use super::Lower;
use super::layout::{FrameId, Held, Home};
use crate::depend::alias::Storage;
use crate::ir::*;
use crate::isa::{Access, Address, Failure, FileOp, Inst, Operand, Order, Platform, Reach, Reg, Regions, Service};
use crate::source::Span;
use cranelift_entity::EntityRef;

/// Words in memory, and the care that an access to them needs.
#[derive(Clone, Copy)]
pub struct Memory {
    pub address: Address,
    pub access: Access,
}

impl From<Address> for Memory {
    fn from(address: Address) -> Memory {
        Memory { address, access: Access::default() }
    }
}

#[derive(Clone, Copy)]
pub enum Location {
    Register(Reg),
    Memory(Memory),
}

impl<'a> Lower<'a, '_> {
    pub(super) fn frame_base(&self, frame: FrameId) -> Address {
        if frame == FrameId::STATIC { Address::default() } else { Operand::Reg(self.held[&Held::Frame(frame)]).into() }
    }

    pub(super) fn variable(&self, variable: VariableId) -> Location {
        let address = match self.context.layout.homes[variable] {
            Home::Register => return Location::Register(self.held[&Held::Variable(variable)]),
            Home::Indirect => Operand::Reg(self.held[&Held::Variable(variable)]).into(),
            Home::Frame(frame, offset) => self.frame_base(frame).plus(offset as Word),
        };
        Location::Memory(Memory { address, access: self.access(Storage::Variable(variable)) })
    }

    pub(super) fn access(&self, storage: Storage) -> Access {
        let order = match self.context.target.platform {
            _ if !self.context.sharing.is_contended(&self.surroundings, storage) => Order::Private,
            Platform::Model(_) => Order::Timed,
            Platform::Host => Order::Atomic,
        };
        let reach = if self.context.target.has_remote_memory { self.reach(storage) } else { Reach::Local };
        let region = |storage| match storage {
            Storage::Variable(id) if self.types().resource(self.program.variables[id].ty).is_some() => Regions::RUNTIME,
            Storage::Variable(id) => Regions::of_variable(id.index()),
            Storage::Heap => Regions::HEAP,
            Storage::Anything => Regions::DATA,
        };
        let regions = self.context.facts.aliases.resolve(storage).map(region).reduce(|all, one| all | one);
        Access { order, reach, regions: regions.unwrap_or_default() }
    }

    fn reach(&self, storage: Storage) -> Reach {
        // The main process is on processor 0, and so is every variable that it can name.
        let may_be_on_heap = self.context.facts.aliases.resolve(storage).any(|storage| storage == Storage::Heap);
        let Storage::Variable(id) = storage else { return Reach::Variable };
        let variable = &self.program.variables[id];
        let is_own = match self.context.layout.homes[id] {
            Home::Frame(frame, _) => frame == self.frame || self.open_frames.contains(&frame),
            _ => variable.kind == VariableKind::Own && self.frame == super::Layout::routine_frame(variable.routine),
        };
        match variable.kind {
            _ if is_own || !(self.surroundings.in_child || may_be_on_heap) => Reach::Local,
            VariableKind::Reference => Reach::Argument,
            VariableKind::Alias => self.reach(self.context.layout.with_records[&id]),
            _ => Reach::Variable,
        }
    }

    pub(super) fn locate(&mut self, place: &'a Place) -> Location {
        let mut location = self.variable(place.root);
        for step in &place.steps {
            location = Location::Memory(self.at(place.span, |this| this.select(location, step, place.root)));
        }
        location
    }

    /// A place that is known to be in memory: it is no scalar variable, or its address is taken.
    pub(super) fn memory(&mut self, place: &'a Place) -> Memory {
        in_memory(self.locate(place))
    }

    pub(super) fn address_of(&mut self, place: &'a Place) -> Operand {
        let address = self.memory(place).address;
        self.b.sum(address)
    }

    pub(super) fn select(&mut self, location: Location, step: &'a Step, root: VariableId) -> Memory {
        match &step.selector {
            Selector::Index(index) => {
                let value = self.scalar(index);
                self.check_index(value, self.range(index), step.of, root, step.span);
                self.element(in_memory(location), step.of, value)
            }
            Selector::Field(position) => {
                let record = in_memory(location);
                Memory { address: record.address.plus(self.program.field(step.of, *position).offset as Word), ..record }
            }
            Selector::Target => {
                let pointer = self.fetch(location, step.of);
                let access = self.access(Storage::Heap);
                if let Type::Pointer(target) = self.types()[step.of] {
                    self.executable.largest_object = self.executable.largest_object.max(self.types().words(target));
                }
                // Another process may be about to dispose of it.
                if access.order == Order::Timed || self.context.target.orders_every_access {
                    self.b.emit(Inst::Sync);
                }
                let address = Operand::Reg(self.b.define(false, |dst| Inst::Follow { dst, pointer })).into();
                Memory { address, access }
            }
            Selector::Buffer => {
                let file = in_memory(location);
                let address = self.b.sum(file.address);
                self.executable.reads_characters |= step.of == TypeId::TEXT;
                self.b.request(Service::File(FileOp::Buffer, self.file_payload(step.of)), &[address]);
                // A file can be used from any processor.
                Memory { address: file.address.plus(1), access: Access { reach: Reach::Local, ..file.access } }
            }
        }
    }

    /// The element of an array at an index that has been checked.
    pub(super) fn element(&mut self, array: Memory, ty: TypeId, index: Operand) -> Memory {
        let (index_type, element) = self.program.array(ty);
        let (words, [low, _]) = (self.words(element), self.bounds(index_type));
        let skipped = self.b.multiply(low, words);
        let back = self.b.subtract(0, skipped);
        let start = self.b.displace(array.address, back);
        let distance = self.b.multiply(index, words);
        Memory { address: self.b.displace(start, distance), ..array }
    }

    pub(super) fn check_index(
        &mut self,
        value: Operand,
        known: (Word, Word),
        array: TypeId,
        root: VariableId,
        span: Span,
    ) {
        let ty = self.program.array(array).0;
        let failure = Failure::Index { ty, array: self.program.variables[root].span };
        self.at(span, |this| this.check(value, known, this.bounds(ty), failure));
    }

    /// Checks a value that is `known` to lie in a range, unless that settles it.
    pub(super) fn check(&mut self, value: Operand, known: (Word, Word), [low, high]: [Operand; 2], failure: Failure) {
        if !is_within(known, [low, high]) {
            self.b.emit(Inst::Check { value, low, high, failure });
        }
    }

    /// The first and last values of an ordinal type.
    pub(super) fn bounds(&self, ty: TypeId) -> [Operand; 2] {
        match self.types()[ty] {
            Type::Bounds { low, high, .. } => [low, high].map(|bound| self.held[&Held::Variable(bound)].into()),
            _ => <[Word; 2]>::from(self.types().range(ty).expect("an ordinal type")).map(Operand::Int),
        }
    }

    pub(super) fn words(&mut self, ty: TypeId) -> Operand {
        if !self.types().is_conformant(ty) {
            return (self.types().words(ty) as Word).into();
        }
        let (index, element) = self.program.array(ty);
        let [low, high] = self.bounds(index);
        let gap = self.b.subtract(high, low);
        let (length, words) = (self.b.add(gap, 1), self.words(element));
        self.b.multiply(length, words)
    }

    /// The value of a scalar place.
    pub(super) fn read(&mut self, place: &'a Place) -> Operand {
        if let Some(counter) = place.whole().and_then(|variable| self.counters.get(&variable)) {
            return counter.value;
        }
        let location = self.locate(place);
        self.at(place.span, |this| this.fetch(location, place.ty))
    }

    pub(super) fn fetch(&mut self, location: Location, ty: TypeId) -> Operand {
        match location {
            Location::Register(reg) => reg.into(),
            Location::Memory(Memory { address, access }) => self.b.load(ty == TypeId::REAL, address, access).into(),
        }
    }

    /// Stores a scalar. This is the last use of `value`.
    pub(super) fn put(&mut self, location: Location, value: Operand) {
        match location {
            Location::Register(reg) => self.b.assign(reg, value),
            Location::Memory(Memory { address, access }) if self.may_break_link(access) => {
                let address = self.b.sum(address);
                self.b.request(Service::Store(access.reach), &[address, value]);
            }
            Location::Memory(Memory { address, access }) => self.b.store(address, value, access),
        }
    }

    /// Copies words. If other processes bear on either side, the whole copy is one request.
    pub(super) fn copy(&mut self, to: Memory, from: Memory, words: Operand) {
        let operands = [self.b.sum(to.address), self.b.sum(from.address), words];
        let is_free = |side: &Memory| side.access.order != Order::Timed && side.access.reach == Reach::Local;
        if [to, from].iter().all(is_free) && !self.may_break_link(to.access) {
            self.b.emit(Inst::Copy { to: operands[0], from: operands[1], words });
        } else {
            self.b.request(Service::Copy { to: to.access.reach, from: from.access.reach }, &operands);
        }
    }
}

pub fn in_memory(location: Location) -> Memory {
    match location {
        Location::Memory(memory) => memory,
        Location::Register(_) => unreachable!("the layout keeps this in memory"),
    }
}

pub fn is_within((least, most): (Word, Word), bounds: [Operand; 2]) -> bool {
    matches!(bounds, [Operand::Int(low), Operand::Int(high)] if low <= least && most <= high)
}
