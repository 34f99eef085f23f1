//! READ and WRITE.

use super::Lower;
use super::aggregate::may_change;
use super::expression::ANY;
use super::place::{Location, Memory, in_memory};
use crate::ir::*;
use crate::isa::{Access, Failure, FileOp, Format, Operand, Payload, Service};

impl<'a> Lower<'a, '_> {
    pub(super) fn file_payload(&self, file: TypeId) -> Payload {
        match self.types()[file] {
            Type::File(component) if self.types().host(component) == TypeId::CHAR => Payload::Byte,
            Type::File(component) => Payload::Block(self.types().words(component) as u32),
            _ => Payload::Text,
        }
    }

    pub(super) fn read_statement(&mut self, place: &'a Place, targets: &'a [Place], line: bool) {
        let (file, payload) = (self.address_of(place), self.file_payload(place.ty));
        for target in targets {
            let location = self.locate(target);
            self.at(target.span, |this| match this.types()[place.ty] {
                Type::File(component) => {
                    let copy = this.temporary(payload.words());
                    let address = this.freely(|this| this.b.sum(copy));
                    this.b.request(Service::File(FileOp::ReadComponent, payload), &[file, address]);
                    this.take_component(copy.into(), component, location, target.ty);
                }
                _ => {
                    let op = match this.types().host(target.ty) {
                        TypeId::INTEGER => FileOp::ReadInteger,
                        TypeId::REAL => FileOp::ReadReal,
                        _ => FileOp::ReadChar,
                    };
                    this.executable.reads_characters |= op == FileOp::ReadChar;
                    let value = this.b.ask(op == FileOp::ReadReal, Service::File(op, payload), &[file]);
                    this.put_checked(location, value.into(), target.ty);
                }
            });
        }
        if line {
            self.b.request(Service::File(FileOp::ReadLine, payload), &[file]);
        }
    }

    fn take_component(&mut self, buffer: Memory, component: TypeId, location: Location, ty: TypeId) {
        if self.types().is_scalar(ty) {
            let value = self.fetch(Location::Memory(buffer), component);
            let value =
                if ty == TypeId::REAL && component != ty { self.b.unary(UnaryOp::ToReal, value) } else { value };
            return self.put_checked(location, value, ty);
        }
        if self.types().is_set(ty) {
            let set =
                std::array::from_fn(|word| self.b.load(false, buffer.address.plus(word as Word), buffer.access).into());
            self.check_elements(set, ty);
        }
        let words = self.words(ty);
        self.copy(in_memory(location), buffer, words);
    }

    /// Stores a value from outside the program, which may be anything.
    fn put_checked(&mut self, location: Location, value: Operand, ty: TypeId) {
        if self.types().is_ordinal(ty) {
            self.check(value, ANY, self.bounds(ty), Failure::Range(ty));
        }
        self.put(location, value);
    }

    pub(super) fn write_statement(&mut self, place: &'a Place, items: &'a [WriteItem], line: bool) {
        let (file, payload) = (self.address_of(place), self.file_payload(place.ty));
        for item in items {
            let registers = self.b.mark();
            self.at(item.value.span, |this| match payload {
                Payload::Block(words) => this.format_component(file, &item.value, words),
                _ => this.format(file, item),
            });
            self.b.release(registers);
            self.escapes.is_writing = true;
        }
        self.escapes.is_writing = false;
        if line {
            self.b.request(Service::Format(Format::Line), &[file]);
        }
        self.b.request(Service::Write, &[]);
    }

    /// It does not pass through the buffer variable, which other processes share.
    fn format_component(&mut self, file: Operand, value: &'a Expr, words: u32) {
        let address = if self.types().is_scalar(value.ty) {
            let (value, copy) = (self.scalar(value), self.temporary(1));
            self.b.store(copy, value, Access::default());
            self.freely(|this| this.b.sum(copy))
        } else {
            self.readable(value)
        };
        self.b.request(Service::Format(Format::Component), &[file, address, Word::from(words).into()]);
    }

    fn format(&mut self, file: Operand, WriteItem { value, width, decimals }: &'a WriteItem) {
        // The default widths are those of Free Pascal's ISO mode.
        let (format, default_width) = match self.types().host(value.ty) {
            TypeId::INTEGER => (Format::Integer, 11.into()),
            TypeId::REAL => (Format::Real, 24.into()),
            TypeId::BOOLEAN => (Format::Boolean, 5.into()),
            TypeId::CHAR => (Format::Char, 1.into()),
            _ if let ExprKind::Text(text) = &value.kind => (Format::String, (text.len() as Word).into()),
            _ => (Format::String, self.words(value.ty)),
        };
        let may_change = width.as_ref().is_some_and(|width| may_change(value, width));
        let value = match format {
            Format::String if may_change && !self.types().is_conformant(value.ty) => self.private_copy(value),
            Format::String => self.readable(value),
            _ => self.scalar(value),
        };
        let width = width.as_ref().map_or(default_width, |width| self.scalar(width));
        let last = match (format, decimals) {
            (_, Some(decimals)) => Some(self.scalar(decimals)),
            (Format::Real, None) => Some((-1).into()),
            (Format::String, None) => Some(default_width),
            _ => None,
        };
        let operands: Vec<Operand> = [file, value, width].into_iter().chain(last).collect();
        self.b.request(Service::Format(format), &operands);
    }
}
