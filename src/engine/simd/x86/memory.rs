//! A kernel's loads and stores: whole vectors where the elements are neighbours, and else lane by lane.

use super::{Assembled, Home, Kernel, NEAR, SPARE, Strip, Value, Vector, anchor, normal, ymm, zmm};
use crate::isa::{Operand, Stream};
use iced_x86::code_asm::*;

/// The order of lanes for `vpermpd` that turns a vector round.
const REVERSED: i32 = 0b00_01_10_11;

impl Kernel<'_> {
    /// A strip's first element. With a stride, it is at `rax`, and the stride is left in `r11`.
    fn first_element(&mut self, stream: Stream, strip: Strip) -> Assembled<AsmMemoryOperand> {
        let (cursor, displacement) = (self.cursors[&anchor(stream)], 8 * (normal(stream).offset & NEAR) as i32);
        let pointer = match cursor.pointer {
            Home::Register(pointer) => pointer,
            Home::Scratch(at) => self.a.mov(rax, ptr(rdi + at)).map(|()| rax)?,
        };
        match cursor.stride {
            None => Ok(pointer + rcx * 8 + (displacement + 8 * strip.ahead)),
            Some(at) => {
                self.a.lea(rax, ptr(pointer + displacement))?;
                self.a.mov(r11, ptr(rdi + at)).map(|()| ptr(rax))
            }
        }
    }

    pub(super) fn load(&mut self, dst: Vector, stream: Stream, strip: Strip) -> Assembled {
        let first = self.first_element(stream, strip)?;
        match stream.stride {
            _ if strip.is_partial => self.a.vmovupd(zmm(dst).k1().z(), first),
            Operand::Int(1) => emit!(self, |v| vmovupd(v(dst), first)),
            Operand::Int(-1) => self.a.vpermpd(ymm(dst), first - 24, REVERSED),
            _ => {
                self.a.vmovsd(xmm0, first)?;
                self.a.vmovhpd_3(xmm0, xmm0, ptr(rax + r11))?;
                self.a.lea(rax, ptr(rax + r11 * 2))?;
                self.a.vmovsd(xmm1, first)?;
                self.a.vmovhpd_3(xmm1, xmm1, ptr(rax + r11))?;
                self.a.vinsertf128(ymm(dst), ymm0, xmm1, 1)
            }
        }
    }

    pub(super) fn store(&mut self, stream: Stream, value: Vector, strip: Strip) -> Assembled {
        let first = self.first_element(stream, strip)?;
        match stream.stride {
            _ if strip.is_partial => self.a.vmovupd(first.k1(), zmm(value)),
            Operand::Int(1) => emit!(self, |v| vmovupd(first, v(value))),
            Operand::Int(-1) => {
                self.a.vpermpd(ymm1, ymm(value), REVERSED)?;
                self.a.vmovupd(first - 24, ymm1)
            }
            _ => (0..2).try_for_each(|half| {
                self.a.vextractf128(xmm1, ymm(value), half)?;
                self.a.vmovlpd(first, xmm1)?;
                self.a.vmovhpd(ptr(rax + r11), xmm1)?;
                self.a.lea(rax, ptr(rax + r11 * 2))
            }),
        }
    }

    /// The lanes outside the mask are not even written back, since they may be another thread's.
    pub(super) fn masked_store(&mut self, stream: Stream, value: Vector, mask: Vector, strip: Strip) -> Assembled {
        let first = self.first_element(stream, strip)?;
        if self.is_wide {
            self.a.vpmovq2m(k2, zmm(mask))?;
            if strip.is_partial {
                self.a.kandb(k2, k2, k1)?;
            }
            return self.a.vmovupd(first.k2(), zmm(value));
        }
        if stream.stride == Operand::Int(1) {
            return self.a.vmaskmovpd(first, ymm(mask), ymm(value));
        }
        let (masks, values) = (self.set_out(mask)?, self.set_out(value)?);
        (0..self.lanes).try_for_each(|lane| {
            self.store_lane(first, values, Some(masks), lane)?;
            self.a.add(rax, r11)
        })
    }

    /// Puts a vector in scratch memory, where its lanes can be taken one by one.
    fn set_out(&mut self, vector: Vector) -> Assembled<i32> {
        let at = self.scratch(self.lanes);
        self.a.vmovupd(ptr(rdi + at), ymm(vector)).map(|()| at)
    }

    fn store_lane(&mut self, to: AsmMemoryOperand, values: i32, masks: Option<i32>, lane: i32) -> Assembled {
        let mut next = self.a.create_label();
        if let Some(masks) = masks {
            self.a.cmp(qword_ptr(rdi + masks + 8 * lane), 0)?;
            self.a.je(next)?;
        }
        self.a.vmovsd(xmm1, ptr(rdi + values + 8 * lane))?;
        self.a.vmovsd(to, xmm1)?;
        self.a.set_label(&mut next)?;
        // An instruction can have only one label, and the next may want its own.
        self.a.zero_bytes()
    }

    /// Points `rax` at a base, and sets out the offsets from it.
    fn start_indexing(&mut self, base: Operand, offsets: Vector) -> Assembled<i32> {
        self.scalar(rax, base)?;
        self.a.lea(rax, ptr(rdx + rax * 8))?;
        self.set_out(offsets)
    }

    fn indexed(&mut self, offsets: i32, lane: i32) -> Assembled<AsmMemoryOperand> {
        self.a.mov(r11, ptr(rdi + offsets + 8 * lane)).map(|()| ptr(rax + r11 * 8))
    }

    pub(super) fn gather(&mut self, dst: Vector, base: Operand, offsets: Vector) -> Assembled {
        let offsets = self.start_indexing(base, offsets)?;
        for (half, lane) in [(xmm0, 0), (xmm1, 2)] {
            let low = self.indexed(offsets, lane)?;
            self.a.vmovsd(half, low)?;
            let high = self.indexed(offsets, lane + 1)?;
            self.a.vmovhpd_3(half, half, high)?;
        }
        self.a.vinsertf128(ymm(dst), ymm0, xmm1, 1)
    }

    pub(super) fn scatter(&mut self, base: Operand, offsets: Vector, value: Vector, mask: Option<Value>) -> Assembled {
        let (offsets, values) = (self.start_indexing(base, offsets)?, self.set_out(value)?);
        let masks = mask.map(|mask| self.fetch(mask, SPARE[0]).and_then(|mask| self.set_out(mask))).transpose()?;
        (0..self.lanes).try_for_each(|lane| {
            let to = self.indexed(offsets, lane)?;
            self.store_lane(to, values, masks, lane)
        })
    }
}
