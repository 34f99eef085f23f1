//! A kernel in AVX2: four lanes, and sixteen registers with scratch memory for what does not fit.
//!
//! It follows the System V convention on every system: `rdi` points to the inputs and the scratch memory
//! after them, `rsi` is the count, and `rdx` the arena. `rcx` is the iteration that the strip starts at.

use super::{Primitive, Step, Value, doubt_code, input_position};
use crate::ir::Word;
use crate::isa::{Operand, Reg, Stream};
use iced_x86::IcedError;
use iced_x86::code_asm::*;
use rustc_hash::FxHashMap;

type Assembled<T = ()> = Result<T, IcedError>;

const LANES: i32 = 4;
/// The last two vector registers, `rax` and `r11` are for what passes through.
const VECTORS: [AsmRegisterYmm; 14] =
    [ymm0, ymm1, ymm2, ymm3, ymm4, ymm5, ymm6, ymm7, ymm8, ymm9, ymm10, ymm11, ymm12, ymm13];
const POINTERS: [AsmRegister64; 8] = [r8, r9, r10, rbx, r12, r13, r14, r15];
/// From this position on, they belong to the caller.
const FIRST_SAVED: usize = 3;
/// Streams of one base share a pointer while their offsets differ only in these bits.
const NEAR: Word = (1 << 24) - 1;

/// A register, or an offset from `rdi`.
#[derive(Clone, Copy)]
enum Home<R> {
    Register(R),
    Scratch(i32),
}

#[derive(Clone, Copy)]
struct Cursor {
    /// With a stride of 1, where the stream starts; with any other, where this strip does.
    pointer: Home<AsmRegister64>,
    /// Where the stride is kept, in bytes, unless it is 1.
    stride: Option<i32>,
}

struct Kernel<'a> {
    a: CodeAssembler,
    inputs: &'a [Reg],
    /// The end of the scratch memory.
    top: i32,
    homes: Vec<Home<AsmRegisterYmm>>,
    cursors: FxHashMap<Stream, Cursor>,
}

/// The machine code, and the bytes of scratch memory that it needs.
pub fn assemble(steps: &[Step], inputs: &[Reg]) -> Assembled<(Vec<u8>, u32)> {
    let top = 8 * inputs.len() as i32;
    let mut k = Kernel { a: CodeAssembler::new(64)?, inputs, top, homes: Vec::new(), cursors: FxHashMap::default() };
    k.allocate(steps);
    let streams = k.plan_cursors(steps);
    let saved = &POINTERS[FIRST_SAVED..streams.len().clamp(FIRST_SAVED, POINTERS.len())];
    saved.iter().try_for_each(|&register| k.a.push(register))?;
    streams.iter().try_for_each(|&stream| k.start_cursor(stream))?;
    let increments = k.start_invariants(steps)?;

    let (mut strip, mut finished, mut exit) = (k.a.create_label(), k.a.create_label(), k.a.create_label());
    k.a.xor(ecx, ecx)?;
    k.a.and(rsi, -LANES)?;
    k.a.jz(finished)?;
    k.a.set_label(&mut strip)?;
    let mut doubts = Vec::new();
    for (value, &step) in steps.iter().enumerate() {
        k.step(value, step, &mut doubts)?;
    }
    k.advance(&streams, &increments)?;
    k.a.add(rcx, LANES)?;
    k.a.cmp(rcx, rsi)?;
    k.a.jne(strip)?;
    k.a.set_label(&mut finished)?;
    k.a.mov(rax, rsi)?;
    k.a.set_label(&mut exit)?;
    k.a.vzeroupper()?;
    saved.iter().rev().try_for_each(|&register| k.a.pop(register))?;
    k.a.ret()?;
    for (mut label, statement) in doubts {
        k.a.set_label(&mut label)?;
        k.a.mov(rax, doubt_code(statement))?;
        k.a.or(rax, rcx)?;
        k.a.jmp(exit)?;
    }
    Ok((k.a.assemble(0)?, (k.top - top) as u32))
}

/// The stream whose cursor this one shares.
fn anchor(stream: Stream) -> Stream {
    match stream.base {
        Operand::Int(base) => Stream { base: 0.into(), offset: base.wrapping_add(stream.offset) & !NEAR, ..stream },
        _ => Stream { offset: stream.offset & !NEAR, ..stream },
    }
}

fn displacement(stream: Stream) -> i32 {
    let base = if let Operand::Int(base) = stream.base { base } else { 0 };
    8 * (base.wrapping_add(stream.offset) & NEAR) as i32
}

impl Kernel<'_> {
    fn scratch(&mut self, bytes: i32) -> i32 {
        self.top += bytes;
        self.top - bytes
    }

    /// Gives each value a home. What changes from strip to strip comes first, and what lasts gets the rest.
    fn allocate(&mut self, steps: &[Step]) {
        let lasts = |value: Value| matches!(steps[value], Step::Splat(_) | Step::Count { .. });
        let mut last_use = vec![0; steps.len()];
        steps.iter().enumerate().for_each(|(user, step)| step.operands().for_each(|value| last_use[value] = user));
        let (mut free, mut fresh) = (Vec::new(), VECTORS.into_iter());
        for (value, step) in steps.iter().enumerate() {
            let mut dying: Vec<Value> =
                step.operands().filter(|&operand| last_use[operand] == value && !lasts(operand)).collect();
            dying.dedup();
            free.extend(dying.into_iter().map(|operand| self.homes[operand]));
            let home = if lasts(value) || matches!(step, Step::Store(..) | Step::Doubt(..)) {
                Home::Scratch(0)
            } else if let Some(at) = free.iter().rposition(|home| matches!(home, Home::Register(_))) {
                free.remove(at)
            } else {
                fresh
                    .next()
                    .map(Home::Register)
                    .or_else(|| free.pop())
                    .unwrap_or_else(|| Home::Scratch(self.scratch(32)))
            };
            self.homes.push(home);
        }
        for value in (0..steps.len()).filter(|&value| lasts(value)) {
            self.homes[value] = fresh.next().map_or_else(|| Home::Scratch(self.scratch(32)), Home::Register);
        }
    }

    /// The streams that need a cursor, in order of first use.
    fn plan_cursors(&mut self, steps: &[Step]) -> Vec<Stream> {
        let mut streams = Vec::new();
        for step in steps {
            if let Step::Load(stream) | Step::Store(stream, _) = *step
                && !self.cursors.contains_key(&anchor(stream))
            {
                let pointer = POINTERS
                    .get(streams.len())
                    .map_or_else(|| Home::Scratch(self.scratch(8)), |&register| Home::Register(register));
                let stride = (stream.stride != Operand::Int(1)).then(|| self.scratch(8));
                self.cursors.insert(anchor(stream), Cursor { pointer, stride });
                streams.push(anchor(stream));
            }
        }
        streams
    }

    fn scalar(&mut self, to: AsmRegister64, operand: Operand) -> Assembled {
        match operand {
            Operand::Reg(reg) => self.a.mov(to, ptr(rdi + 8 * input_position(self.inputs, reg))),
            Operand::Int(value) | Operand::Real(value) => self.a.mov(to, value),
        }
    }

    fn start_cursor(&mut self, stream: Stream) -> Assembled {
        let cursor = self.cursors[&stream];
        self.scalar(rax, stream.base)?;
        if stream.offset != 0 {
            self.a.mov(r11, stream.offset)?;
            self.a.add(rax, r11)?;
        }
        match cursor.pointer {
            Home::Register(pointer) => self.a.lea(pointer, ptr(rdx + rax * 8))?,
            Home::Scratch(at) => {
                self.a.lea(rax, ptr(rdx + rax * 8))?;
                self.a.mov(ptr(rdi + at), rax)?;
            }
        }
        if let Some(at) = cursor.stride {
            self.scalar(rax, stream.stride)?;
            self.a.shl(rax, 3)?;
            self.a.mov(ptr(rdi + at), rax)?;
        }
        Ok(())
    }

    fn splat(&mut self, to: AsmRegisterYmm, scalar: Operand) -> Assembled {
        if let Operand::Reg(reg) = scalar {
            return self.a.vpbroadcastq(to, ptr(rdi + 8 * input_position(self.inputs, reg)));
        }
        self.scalar(rax, scalar)?;
        self.a.vmovq(xmm15, rax)?;
        self.a.vpbroadcastq(to, xmm15)
    }

    /// Sets the splats and the counts. Gives each count with where its increment is kept.
    fn start_invariants(&mut self, steps: &[Step]) -> Assembled<Vec<(Value, i32)>> {
        let mut increments = Vec::new();
        for (value, &step) in steps.iter().enumerate() {
            match step {
                Step::Splat(scalar) => self.define(value, |k, dst| k.splat(dst, scalar))?,
                Step::Count { first, step } => {
                    let at = self.scratch(32);
                    (0..LANES).try_for_each(|lane| self.a.mov(qword_ptr(rdi + at + 8 * lane), lane * step as i32))?;
                    self.define(value, |k, dst| {
                        k.splat(dst, first).and_then(|()| k.a.vpaddq(dst, dst, ptr(rdi + at)))
                    })?;
                    self.splat(ymm14, (step * Word::from(LANES)).into())?;
                    self.a.vmovupd(ptr(rdi + at), ymm14)?;
                    increments.push((value, at));
                }
                _ => {}
            }
        }
        Ok(increments)
    }

    fn advance(&mut self, streams: &[Stream], increments: &[(Value, i32)]) -> Assembled {
        for stream in streams {
            let Cursor { pointer, stride: Some(stride) } = self.cursors[stream] else { continue };
            self.a.imul_3(rax, ptr(rdi + stride), LANES)?;
            match pointer {
                Home::Register(pointer) => self.a.add(pointer, rax)?,
                Home::Scratch(at) => self.a.add(ptr(rdi + at), rax)?,
            }
        }
        increments.iter().try_for_each(|&(count, increment)| {
            let now = self.fetch(count, ymm14)?;
            self.define(count, |k, dst| k.a.vpaddq(dst, now, ptr(rdi + increment)))
        })
    }

    /// A register with the value: its own, or `spare`.
    fn fetch(&mut self, value: Value, spare: AsmRegisterYmm) -> Assembled<AsmRegisterYmm> {
        match self.homes[value] {
            Home::Register(register) => Ok(register),
            Home::Scratch(at) => self.a.vmovupd(spare, ptr(rdi + at)).map(|()| spare),
        }
    }

    fn define(&mut self, value: Value, compute: impl FnOnce(&mut Self, AsmRegisterYmm) -> Assembled) -> Assembled {
        match self.homes[value] {
            Home::Register(register) => compute(self, register),
            Home::Scratch(at) => compute(self, ymm14).and_then(|()| self.a.vmovupd(ptr(rdi + at), ymm14)),
        }
    }

    /// The strip's first element. With a stride, that is left in `r11`.
    fn first_element(&mut self, stream: Stream) -> Assembled<AsmMemoryOperand> {
        let cursor = self.cursors[&anchor(stream)];
        let pointer = match cursor.pointer {
            Home::Register(pointer) => pointer,
            Home::Scratch(at) => self.a.mov(rax, ptr(rdi + at)).map(|()| rax)?,
        };
        match cursor.stride {
            None => Ok(pointer + rcx * 8 + displacement(stream)),
            Some(at) => {
                self.a.lea(rax, ptr(pointer + displacement(stream)))?;
                self.a.mov(r11, ptr(rdi + at)).map(|()| ptr(rax))
            }
        }
    }

    fn load(&mut self, dst: AsmRegisterYmm, stream: Stream) -> Assembled {
        let first = self.first_element(stream)?;
        match stream.stride {
            Operand::Int(1) => self.a.vmovupd(dst, first),
            Operand::Int(-1) => self.a.vpermpd(dst, first - 24, REVERSED),
            _ => {
                self.a.vmovsd(xmm14, first)?;
                self.a.vmovhpd_3(xmm14, xmm14, ptr(rax + r11))?;
                self.a.lea(rax, ptr(rax + r11 * 2))?;
                self.a.vmovsd(xmm15, first)?;
                self.a.vmovhpd_3(xmm15, xmm15, ptr(rax + r11))?;
                self.a.vinsertf128(dst, ymm14, xmm15, 1)
            }
        }
    }

    fn store(&mut self, stream: Stream, value: AsmRegisterYmm) -> Assembled {
        let first = self.first_element(stream)?;
        match stream.stride {
            Operand::Int(1) => self.a.vmovupd(first, value),
            Operand::Int(-1) => self.a.vpermpd(ymm15, value, REVERSED).and_then(|()| self.a.vmovupd(first - 24, ymm15)),
            _ => (0..2).try_for_each(|half| {
                self.a.vextractf128(xmm15, value, half)?;
                self.a.vmovlpd(first, xmm15)?;
                self.a.vmovhpd(ptr(rax + r11), xmm15)?;
                self.a.lea(rax, ptr(rax + r11 * 2))
            }),
        }
    }

    fn step(&mut self, value: Value, step: Step, doubts: &mut Vec<(CodeLabel, usize)>) -> Assembled {
        let operands: Vec<_> = step
            .operands()
            .zip([ymm14, ymm15])
            .map(|(operand, spare)| self.fetch(operand, spare))
            .collect::<Assembled<_>>()?;
        match step {
            Step::Splat(_) | Step::Count { .. } => Ok(()),
            Step::Load(stream) => self.define(value, |k, dst| k.load(dst, stream)),
            Step::Store(stream, _) => self.store(stream, operands[0]),
            Step::Sqrt(_) => self.define(value, |k, dst| k.a.vsqrtpd(dst, operands[0])),
            Step::ShiftRight(_, bits) => self.define(value, |k, dst| k.a.vpsrlq(dst, operands[0], i32::from(bits))),
            Step::Apply(primitive, ..) => {
                self.define(value, |k, dst| apply(&mut k.a, primitive, dst, operands[0], operands[1]))
            }
            Step::Doubt(_, statement) => {
                let label = doubts.push_mut((self.a.create_label(), statement)).0;
                self.a.vtestpd(operands[0], operands[0])?;
                self.a.jnz(label)
            }
        }
    }
}

/// The order of lanes for `vpermpd` that turns a vector round.
const REVERSED: i32 = 0b00_01_10_11;

fn apply(
    a: &mut CodeAssembler,
    primitive: Primitive,
    dst: AsmRegisterYmm,
    x: AsmRegisterYmm,
    y: AsmRegisterYmm,
) -> Assembled {
    match primitive {
        Primitive::RealAdd => a.vaddpd(dst, x, y),
        Primitive::RealSub => a.vsubpd(dst, x, y),
        Primitive::RealMul => a.vmulpd(dst, x, y),
        Primitive::RealDiv => a.vdivpd(dst, x, y),
        Primitive::RealLess => a.vcmpltpd(dst, x, y),
        Primitive::RealEqual => a.vcmpeqpd(dst, x, y),
        Primitive::Add => a.vpaddq(dst, x, y),
        Primitive::Sub => a.vpsubq(dst, x, y),
        Primitive::ShortMul => a.vpmuldq(dst, x, y),
        Primitive::Greater => a.vpcmpgtq(dst, x, y),
        Primitive::And => a.vpand(dst, x, y),
        Primitive::Or => a.vpor(dst, x, y),
        Primitive::Xor => a.vpxor(dst, x, y),
    }
}
