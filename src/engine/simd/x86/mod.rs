//! A kernel in AVX2 or AVX-512, with scratch memory for what does not fit the registers.
//!
//! It follows the System V convention on every system: `rdi` points to the inputs and the scratch memory
//! after them, `rsi` is the count, and `rdx` the arena. `rcx` is the iteration that the strip starts at.
//! `rax`, `r11` and two vector registers are for what passes through.

use super::{Primitive, Simd, Step, Value, doubt_code, input_position, scratch_offset, slot_offset};
use crate::ir::Word;
use crate::isa::{Operand, Reg, Stream};
use iced_x86::code_asm::*;
use iced_x86::{IcedError, Register};
use rustc_hash::FxHashMap;

type Assembled<T = ()> = Result<T, IcedError>;

/// The number of a vector register.
type Vector = u32;

const SPARE: [Vector; 2] = [0, 1];
const POINTERS: [AsmRegister64; 8] = [r8, r9, r10, rbx, r12, r13, r14, r15];
/// From this position on, they belong to the caller.
const FIRST_SAVED: usize = 3;
/// Streams of one base share a pointer while their offsets differ only in these bits.
const NEAR: Word = (1 << 24) - 1;
/// A body of up to this many steps is laid out twice in a row, since its loop's own instructions would weigh.
const SHORT_BODY: usize = 24;

/// Emits an instruction at the kernel's width. In its operands, `v(n)` is vector register `n`.
macro_rules! emit {
    ($kernel:expr, |$v:ident| $mnemonic:ident($($operand:expr),*)) => {
        if $kernel.is_wide {
            let $v = zmm;
            $kernel.a.$mnemonic($($operand),*)
        } else {
            let $v = ymm;
            $kernel.a.$mnemonic($($operand),*)
        }
    };
}

// After the macro, which it uses.
mod memory;

fn ymm(number: Vector) -> AsmRegisterYmm {
    get_ymm(Register::YMM0 + number).expect("there is such a register")
}

fn zmm(number: Vector) -> AsmRegisterZmm {
    get_zmm(Register::ZMM0 + number).expect("there is such a register")
}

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

/// Which strip is being laid out.
#[derive(Clone, Copy)]
struct Strip {
    /// How many iterations after `rcx` it starts.
    ahead: i32,
    /// Whether only the lanes in `k1` count. AVX-512 ends a loop with such a strip.
    is_partial: bool,
}

struct Kernel<'a> {
    a: CodeAssembler,
    steps: &'a [Step],
    inputs: &'a [Reg],
    /// AVX-512, which is used only where every stride is 1.
    is_wide: bool,
    lanes: i32,
    /// The end of the scratch memory.
    top: i32,
    homes: Vec<Home<Vector>>,
    /// In order of first use.
    streams: Vec<Stream>,
    cursors: FxHashMap<Stream, Cursor>,
    /// Each count, with where its increment is kept.
    counts: Vec<(Value, i32)>,
    /// Each way out in doubt, with what it adds to `rcx` for the result.
    doubts: Vec<(CodeLabel, Word)>,
}

/// The machine code, and the end of its scratch memory.
pub fn assemble(steps: &[Step], inputs: &[Reg], simd: Simd) -> Assembled<(Vec<u8>, i32)> {
    let mut k = Kernel {
        a: CodeAssembler::new(64)?,
        steps,
        inputs,
        is_wide: simd == Simd::Avx512,
        lanes: simd.lanes() as i32,
        top: scratch_offset(inputs, steps),
        homes: Vec::new(),
        streams: Vec::new(),
        cursors: FxHashMap::default(),
        counts: Vec::new(),
        doubts: Vec::new(),
    };
    k.allocate();
    k.plan_cursors();
    let saved = &POINTERS[FIRST_SAVED..k.streams.len().clamp(FIRST_SAVED, POINTERS.len())];
    saved.iter().try_for_each(|&register| k.a.push(register))?;
    k.streams.clone().into_iter().try_for_each(|stream| k.start_cursor(stream))?;
    k.start_invariants()?;
    k.loops()?;
    let mut exit = k.a.create_label();
    k.a.set_label(&mut exit)?;
    k.a.vzeroupper()?;
    saved.iter().rev().try_for_each(|&register| k.a.pop(register))?;
    k.a.ret()?;
    for (mut label, code) in std::mem::take(&mut k.doubts) {
        k.a.set_label(&mut label)?;
        k.a.mov(rax, code)?;
        k.a.add(rax, rcx)?;
        k.a.jmp(exit)?;
    }
    Ok((k.a.assemble(0)?, k.top))
}

/// A stream with a constant base has it in its offset.
fn normal(stream: Stream) -> Stream {
    match stream.base {
        Operand::Int(base) => Stream { base: 0.into(), offset: base.wrapping_add(stream.offset), ..stream },
        _ => stream,
    }
}

/// The stream whose cursor this one shares.
fn anchor(stream: Stream) -> Stream {
    Stream { offset: normal(stream).offset & !NEAR, ..normal(stream) }
}

impl Kernel<'_> {
    /// Pairs of strips if the body is short, then single ones, then a partial one. Leaves the count done in `rax`.
    fn loops(&mut self) -> Assembled {
        self.a.xor(ecx, ecx)?;
        let in_pairs = self.steps.len() <= SHORT_BODY;
        let (mut top, mut rest, mut tail, mut finished) = [(); 4].map(|()| self.a.create_label()).into();
        let stride = if in_pairs { 2 * self.lanes } else { self.lanes };
        // While `rsi` is lowered like this, `rcx` is at most `rsi` exactly if there is room for another round.
        self.a.sub(rsi, stride)?;
        self.a.jl(rest)?;
        self.a.set_label(&mut top)?;
        (0..stride)
            .step_by(self.lanes as usize)
            .try_for_each(|ahead| self.strip(Strip { ahead, is_partial: false }))?;
        self.a.add(rcx, stride)?;
        self.a.cmp(rcx, rsi)?;
        self.a.jle(top)?;
        self.a.set_label(&mut rest)?;
        self.a.add(rsi, stride)?;
        if in_pairs {
            self.a.test(esi, self.lanes)?;
            self.a.jz(tail)?;
            self.strip(Strip { ahead: 0, is_partial: false })?;
            self.a.add(rcx, self.lanes)?;
            self.a.set_label(&mut tail)?;
        }
        if !self.is_wide {
            return self.a.mov(rax, rcx);
        }
        self.a.mov(eax, esi)?;
        self.a.and(eax, self.lanes - 1)?;
        self.a.jz(finished)?;
        self.a.mov(r11d, -1)?;
        self.a.bzhi(eax, r11d, eax)?;
        self.a.kmovb(k1, eax)?;
        self.strip(Strip { ahead: 0, is_partial: true })?;
        self.a.set_label(&mut finished)?;
        self.a.mov(rax, rsi)
    }

    fn strip(&mut self, strip: Strip) -> Assembled {
        self.steps.iter().enumerate().try_for_each(|(value, &step)| self.step(value, step, strip))?;
        for stream in &self.streams {
            let Cursor { pointer, stride: Some(stride) } = self.cursors[stream] else { continue };
            self.a.imul_3(rax, ptr(rdi + stride), self.lanes)?;
            match pointer {
                Home::Register(pointer) => self.a.add(pointer, rax)?,
                Home::Scratch(at) => self.a.add(ptr(rdi + at), rax)?,
            }
        }
        self.counts.clone().into_iter().try_for_each(|(count, increment)| {
            let now = self.fetch(count, SPARE[0])?;
            self.define(count, |k, dst| emit!(k, |v| vpaddq(v(dst), v(now), ptr(rdi + increment))))
        })
    }

    fn scratch(&mut self, words: i32) -> i32 {
        self.top += 8 * words;
        self.top - 8 * words
    }

    /// Gives each value a home. What changes from strip to strip comes first, and what lasts gets the rest.
    fn allocate(&mut self) {
        let steps = self.steps;
        let lasts = |value: Value| matches!(steps[value], Step::Splat(_) | Step::Count { .. });
        let mut last_use = vec![0; steps.len()];
        steps.iter().enumerate().for_each(|(user, step)| step.operands().for_each(|value| last_use[value] = user));
        let (mut free, mut fresh) = (Vec::new(), SPARE.len() as Vector..if self.is_wide { 32 } else { 16 });
        for (value, step) in steps.iter().enumerate() {
            let mut dying: Vec<Value> =
                step.operands().filter(|&operand| last_use[operand] == value && !lasts(operand)).collect();
            dying.sort_unstable();
            dying.dedup();
            free.extend(dying.into_iter().map(|operand| self.homes[operand]));
            let home = if lasts(value)
                || matches!(step, Step::Store(..) | Step::Scatter(..) | Step::Save(..) | Step::Doubt(..))
            {
                Home::Scratch(0)
            } else if let Some(at) = free.iter().rposition(|home| matches!(home, Home::Register(_))) {
                free.remove(at)
            } else {
                fresh
                    .next()
                    .map(Home::Register)
                    .or_else(|| free.pop())
                    .unwrap_or_else(|| Home::Scratch(self.scratch(self.lanes)))
            };
            self.homes.push(home);
        }
        for value in (0..steps.len()).filter(|&value| lasts(value)) {
            self.homes[value] = fresh.next().map_or_else(|| Home::Scratch(self.scratch(self.lanes)), Home::Register);
        }
    }

    fn plan_cursors(&mut self) {
        for step in self.steps {
            if let Step::Load(stream) | Step::Store(stream, ..) = *step
                && !self.cursors.contains_key(&anchor(stream))
            {
                let register = POINTERS.get(self.streams.len());
                let pointer =
                    register.map_or_else(|| Home::Scratch(self.scratch(1)), |&register| Home::Register(register));
                let stride = (stream.stride != Operand::Int(1)).then(|| self.scratch(1));
                self.cursors.insert(anchor(stream), Cursor { pointer, stride });
                self.streams.push(anchor(stream));
            }
        }
    }

    fn input(&self, reg: Reg) -> AsmMemoryOperand {
        ptr(rdi + 8 * input_position(self.inputs, reg))
    }

    fn scalar(&mut self, to: AsmRegister64, operand: Operand) -> Assembled {
        match operand {
            Operand::Reg(reg) => self.a.mov(to, self.input(reg)),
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

    fn splat(&mut self, to: Vector, scalar: Operand) -> Assembled {
        if let Operand::Reg(reg) = scalar {
            let input = self.input(reg);
            return emit!(self, |v| vpbroadcastq(v(to), input));
        }
        self.scalar(rax, scalar)?;
        self.a.vmovq(xmm1, rax)?;
        emit!(self, |v| vpbroadcastq(v(to), xmm1))
    }

    /// Sets the splats and the counts.
    fn start_invariants(&mut self) -> Assembled {
        for (value, &step) in self.steps.iter().enumerate() {
            match step {
                Step::Splat(scalar) => self.define(value, |k, dst| k.splat(dst, scalar))?,
                Step::Count { first, step } => {
                    let at = self.scratch(self.lanes);
                    (0..self.lanes)
                        .try_for_each(|lane| self.a.mov(qword_ptr(rdi + at + 8 * lane), lane * step as i32))?;
                    self.define(value, |k, dst| {
                        k.splat(dst, first)?;
                        emit!(k, |v| vpaddq(v(dst), v(dst), ptr(rdi + at)))
                    })?;
                    self.splat(SPARE[0], (step * Word::from(self.lanes)).into())?;
                    emit!(self, |v| vmovupd(ptr(rdi + at), v(SPARE[0])))?;
                    self.counts.push((value, at));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A register with the value: its own, or `spare`.
    fn fetch(&mut self, value: Value, spare: Vector) -> Assembled<Vector> {
        match self.homes[value] {
            Home::Register(register) => Ok(register),
            Home::Scratch(at) => emit!(self, |v| vmovupd(v(spare), ptr(rdi + at))).map(|()| spare),
        }
    }

    fn define(&mut self, value: Value, compute: impl FnOnce(&mut Self, Vector) -> Assembled) -> Assembled {
        match self.homes[value] {
            Home::Register(register) => compute(self, register),
            Home::Scratch(at) => {
                compute(self, SPARE[0])?;
                emit!(self, |v| vmovupd(ptr(rdi + at), v(SPARE[0])))
            }
        }
    }

    fn step(&mut self, value: Value, step: Step, strip: Strip) -> Assembled {
        let mut operands = SPARE;
        for (operand, register) in step.operands().zip(&mut operands) {
            *register = self.fetch(operand, *register)?;
        }
        let [x, y] = operands;
        match step {
            Step::Splat(_) | Step::Count { .. } => Ok(()),
            Step::Load(stream) => self.define(value, |k, dst| k.load(dst, stream, strip)),
            Step::Store(stream, _, None) => self.store(stream, x, strip),
            Step::Store(stream, _, Some(_)) => self.masked_store(stream, x, y, strip),
            Step::Gather(base, _) => self.define(value, |k, dst| k.gather(dst, base, x)),
            Step::Scatter(base, _, _, mask) => self.scatter(base, x, y, mask),
            Step::Save(slot, _) => emit!(self, |v| vmovupd(ptr(rdi + slot_offset(self.inputs, slot)), v(x))),
            Step::Sqrt(_) => self.define(value, |k, dst| emit!(k, |v| vsqrtpd(v(dst), v(x)))),
            Step::ShiftRight(_, bits) => {
                self.define(value, |k, dst| emit!(k, |v| vpsrlq(v(dst), v(x), i32::from(bits))))
            }
            Step::Apply(primitive, ..) => self.define(value, |k, dst| k.apply(primitive, dst, x, y)),
            Step::Doubt(_, position) => {
                if self.is_wide {
                    self.a.vpmovq2m(k2, zmm(x))?;
                    self.a.ktestb(k2, if strip.is_partial { k1 } else { k2 })?;
                } else {
                    self.a.vtestpd(ymm(x), ymm(x))?;
                }
                let label = self.a.create_label();
                self.doubts.push((label, doubt_code(position) + Word::from(strip.ahead)));
                self.a.jnz(label)
            }
        }
    }

    fn apply(&mut self, primitive: Primitive, dst: Vector, x: Vector, y: Vector) -> Assembled {
        match primitive {
            Primitive::RealAdd => emit!(self, |v| vaddpd(v(dst), v(x), v(y))),
            Primitive::RealSub => emit!(self, |v| vsubpd(v(dst), v(x), v(y))),
            Primitive::RealMul => emit!(self, |v| vmulpd(v(dst), v(x), v(y))),
            Primitive::RealDiv => emit!(self, |v| vdivpd(v(dst), v(x), v(y))),
            Primitive::Add => emit!(self, |v| vpaddq(v(dst), v(x), v(y))),
            Primitive::Sub => emit!(self, |v| vpsubq(v(dst), v(x), v(y))),
            Primitive::ShortMul => emit!(self, |v| vpmuldq(v(dst), v(x), v(y))),
            Primitive::And => emit!(self, |v| vandpd(v(dst), v(x), v(y))),
            Primitive::Or => emit!(self, |v| vorpd(v(dst), v(x), v(y))),
            Primitive::Xor => emit!(self, |v| vxorpd(v(dst), v(x), v(y))),
            // AVX-512 compares into a mask, which is then spread over the lanes.
            _ if self.is_wide => {
                match primitive {
                    Primitive::RealLess => self.a.vcmpltpd(k2, zmm(x), zmm(y))?,
                    Primitive::RealEqual => self.a.vcmpeqpd(k2, zmm(x), zmm(y))?,
                    Primitive::RealLessOrEqual => self.a.vcmplepd(k2, zmm(x), zmm(y))?,
                    Primitive::Equal => self.a.vpcmpeqq(k2, zmm(x), zmm(y))?,
                    _ => self.a.vpcmpgtq(k2, zmm(x), zmm(y))?,
                }
                self.a.vpmovm2q(zmm(dst), k2)
            }
            Primitive::RealLess => self.a.vcmpltpd(ymm(dst), ymm(x), ymm(y)),
            Primitive::RealEqual => self.a.vcmpeqpd(ymm(dst), ymm(x), ymm(y)),
            Primitive::RealLessOrEqual => self.a.vcmplepd(ymm(dst), ymm(x), ymm(y)),
            Primitive::Equal => self.a.vpcmpeqq(ymm(dst), ymm(x), ymm(y)),
            Primitive::Greater => self.a.vpcmpgtq(ymm(dst), ymm(x), ymm(y)),
        }
    }
}
