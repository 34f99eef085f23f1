//! Vector loops as the host's SIMD code.
//!
//! A loop is first written in a few [`Primitive`]s that every SIMD unit has, with its checks spelled out.
//! A back end then only has to place and encode those.
//!
//! A kernel never fails. Where a lane might, or needs more than the fast sequence can do, it stops before
//! that statement's store and says where; [`finish_strip`] then does the rest of the strip exactly.

mod portable;
mod x86;

use super::vector::Vectors;
use crate::ir::{BinaryOp, UnaryOp, Word, op};
use crate::isa::{Inst, Operand, Reg, Stream, VectorInst, VectorLoop, VectorOperand};
use crate::runtime::memory::Memory;
use crate::runtime::request::Request;
use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Simd {
    /// 512 bits, on x86-64
    Avx512,
    /// 256 bits, on x86-64
    Avx2,
    /// Cranelift's 128-bit vectors, on any host
    Portable,
}

impl Simd {
    /// Those that this computer has, the widest first.
    pub fn available() -> Vec<Simd> {
        let mut available = vec![Simd::Portable];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            available.insert(0, Simd::Avx2);
            if is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("bmi2") {
                available.insert(0, Simd::Avx512);
            }
        }
        available
    }

    pub fn best() -> Simd {
        Simd::available()[0]
    }

    /// What a loop is compiled to. Elements that lie apart are moved one by one, so wider vectors gain them nothing.
    fn for_loop(self, region: &VectorLoop) -> Simd {
        let is_strided = |(inst, _): &(VectorInst, _)| matches!(inst, VectorInst::Load { from: stream, .. } | VectorInst::Store { to: stream, .. } if stream.stride != Operand::Int(1));
        if self == Simd::Avx512 && region.body.iter().any(is_strided) { Simd::Avx2 } else { self }
    }

    pub fn lanes(self) -> u64 {
        match self {
            Simd::Avx512 => 8,
            Simd::Avx2 => 4,
            Simd::Portable => 2,
        }
    }
}

/// The position of the step that computes it.
type Value = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Splat(Operand),
    Count {
        first: Operand,
        step: Word,
    },
    Load(Stream),
    Store(Stream, Value),
    Apply(Primitive, Value, Value),
    Sqrt(Value),
    ShiftRight(Value, u8),
    /// Stops at the statement that starts at this position in the loop's body, if any lane's top bit is set.
    Doubt(Value, usize),
}

/// A comparison gives all ones or all zeros in each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Primitive {
    RealAdd,
    RealSub,
    RealMul,
    RealDiv,
    RealLess,
    RealEqual,
    Add,
    Sub,
    /// Right only for operands that fit 32 bits.
    ShortMul,
    Greater,
    And,
    Or,
    Xor,
}

/// A kernel in doubt returns the sign bit, its statement from this bit on, and its iteration below that.
const STATEMENT_SHIFT: u32 = 36;

fn doubt_code(statement: usize) -> Word {
    Word::MIN | (statement as Word) << STATEMENT_SHIFT
}

/// Defines `kernel(inputs, count, memory) -> done`, and gives the scratch bytes that it needs after its inputs.
pub fn compile(region: &VectorLoop, simd: Simd, module: &mut JITModule) -> (FuncId, u32) {
    let call_conv = if simd == Simd::Portable { module.isa().default_call_conv() } else { CallConv::SystemV };
    let word = AbiParam::new(types::I64);
    let signature = Signature { params: vec![word; 3], returns: vec![word], call_conv };
    let id = module.declare_anonymous_function(&signature).expect("it has no name to clash");
    let steps = Expansion::of(region);
    match simd {
        Simd::Avx2 | Simd::Avx512 => {
            let (bytes, scratch) =
                x86::assemble(&steps, &region.inputs, simd.for_loop(region)).expect("every instruction exists");
            module.define_function_bytes(id, 64, &bytes, &[]).expect("it is defined once");
            (id, scratch)
        }
        Simd::Portable => {
            portable::define(&steps, &region.inputs, signature, id, module);
            (id, 0)
        }
    }
}

/// Does what is left of the strip that a kernel was in doubt about. Gives the iterations that are then done.
pub fn finish_strip(
    region: &VectorLoop,
    inputs: &[Word],
    count: Word,
    doubt: Word,
    simd: Simd,
    vectors: &mut Vectors,
    memory: &Memory,
) -> Result<Word, Request> {
    let (statement, done) = ((doubt & Word::MAX) >> STATEMENT_SHIFT, doubt & ((1 << STATEMENT_SHIFT) - 1));
    let value = |operand| match operand {
        Operand::Reg(reg) => inputs[input_position(&region.inputs, reg)],
        Operand::Int(value) | Operand::Real(value) => value,
    };
    let lanes = (simd.for_loop(region).lanes() as Word).min(count - done);
    let length = (VectorInst::Length(lanes.into()), Default::default());
    for (inst, span) in [&length].into_iter().chain(&region.body[statement as usize..]) {
        let mut scalars = inst.scalars().map(value);
        scalars[0] = scalars[0].wrapping_add(match *inst {
            VectorInst::Load { .. } | VectorInst::Store { .. } => done * scalars[1],
            VectorInst::Count { step, .. } => done * step,
            _ => 0,
        });
        vectors.execute(inst, scalars, memory, 0).map_err(|operands| Request {
            service: Inst::Vector(*inst).service().expect("it can fail"),
            operands,
            span: *span,
        })?;
    }
    Ok(done + lanes)
}

fn input_position(inputs: &[Reg], reg: Reg) -> usize {
    inputs.binary_search_by_key(&reg.number, |input| input.number).expect("it is an input")
}

/// Writes a loop's body in primitives.
#[derive(Default)]
struct Expansion {
    steps: Vec<Step>,
    /// What need not be computed again: any splat or count, and the rest until the next store.
    known: FxHashMap<Step, Value>,
    /// The lanes of the current statement that are in doubt, by their top bits.
    doubt: Option<Value>,
}

impl Expansion {
    fn of(region: &VectorLoop) -> Vec<Step> {
        let mut this = Expansion::default();
        let (mut registers, mut statement) = (FxHashMap::default(), 0);
        for (position, &(inst, _)) in region.body.iter().enumerate() {
            let mut operand = |operand| match operand {
                VectorOperand::Vector(reg) => registers[&reg],
                VectorOperand::Scalar(scalar) => this.step(Step::Splat(scalar)),
            };
            let (dst, value) = match inst {
                VectorInst::Load { dst, from } => (dst, this.step(Step::Load(from))),
                VectorInst::Count { dst, first, step } => (dst, this.step(Step::Count { first, step })),
                VectorInst::Unary { op, dst, a } => {
                    let a = operand(a);
                    (dst, this.unary(op, a))
                }
                VectorInst::Binary { op, dst, a, b } => {
                    let (a, b) = (operand(a), operand(b));
                    (dst, this.binary(op, a, b))
                }
                VectorInst::Store { to, value } => {
                    let value = operand(value);
                    this.steps.extend(this.doubt.take().map(|lanes| Step::Doubt(lanes, statement)));
                    this.steps.push(Step::Store(to, value));
                    this.known.retain(|step, _| matches!(step, Step::Splat(_) | Step::Count { .. }));
                    statement = position + 1;
                    continue;
                }
                VectorInst::Length(_) | VectorInst::Wait => unreachable!("only the model's strips have these"),
            };
            registers.insert(dst, value);
        }
        this.steps
    }

    fn step(&mut self, step: Step) -> Value {
        *self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn apply(&mut self, primitive: Primitive, a: Value, b: Value) -> Value {
        self.step(Step::Apply(primitive, a, b))
    }

    fn constant(&mut self, value: Word) -> Value {
        self.step(Step::Splat(value.into()))
    }

    fn with(&mut self, primitive: Primitive, a: Value, constant: Word) -> Value {
        let b = self.constant(constant);
        self.apply(primitive, a, b)
    }

    fn doubt(&mut self, lanes: Value) {
        self.doubt = Some(self.doubt.map_or(lanes, |earlier| self.apply(Primitive::Or, earlier, lanes)));
    }

    /// Doubts the lanes that do not fit a signed number of so many bits.
    fn doubt_unless_fits(&mut self, a: Value, bits: u8) {
        if matches!(self.steps[a], Step::Splat(Operand::Int(value)) if value.unsigned_abs() < 1 << (bits - 1)) {
            return;
        }
        let unsigned = self.with(Primitive::Add, a, 1 << (bits - 1));
        let excess = self.step(Step::ShiftRight(unsigned, bits));
        let lanes = self.with(Primitive::Greater, excess, 0);
        self.doubt(lanes);
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        match op {
            UnaryOp::RealNeg => self.with(Primitive::Xor, a, Word::MIN),
            UnaryOp::RealAbs => self.with(Primitive::And, a, Word::MAX),
            UnaryOp::RealSqr => self.binary(BinaryOp::RealMul, a, a),
            UnaryOp::Sqrt => {
                let negative = self.with(Primitive::RealLess, a, 0);
                self.doubt(negative);
                self.step(Step::Sqrt(a))
            }
            UnaryOp::ToReal => {
                // Around 1.5 * 2^52 the last bits of a REAL count in ones, so an integer can be added to them.
                let pivot = op::from_real((3u64 << 51) as f64);
                self.doubt_unless_fits(a, 52);
                let shifted = self.with(Primitive::Add, a, pivot);
                self.with(Primitive::RealSub, shifted, pivot)
            }
            UnaryOp::Sqr => self.binary(BinaryOp::Mul, a, a),
            UnaryOp::Complement => self.with(Primitive::Xor, a, -1),
            UnaryOp::Succ | UnaryOp::Pred => {
                let step = self.constant(if op == UnaryOp::Succ { 1 } else { -1 });
                self.binary(BinaryOp::Add, a, step)
            }
            UnaryOp::Neg => {
                let zero = self.constant(0);
                self.binary(BinaryOp::Sub, zero, a)
            }
            UnaryOp::Abs => {
                let zero = self.constant(0);
                let negative = self.apply(Primitive::Greater, zero, a);
                let complement = self.apply(Primitive::Xor, a, negative);
                self.binary(BinaryOp::Sub, complement, negative)
            }
            _ => unreachable!("the planner leaves {op:?} scalar on the host"),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let primitive = match op {
            BinaryOp::RealAdd => Primitive::RealAdd,
            BinaryOp::RealSub => Primitive::RealSub,
            BinaryOp::RealMul => Primitive::RealMul,
            BinaryOp::RealDiv => {
                if !matches!(self.steps[b], Step::Splat(Operand::Real(bits)) if op.apply(bits, bits).is_some()) {
                    let zero = self.with(Primitive::RealEqual, b, 0);
                    self.doubt(zero);
                }
                Primitive::RealDiv
            }
            BinaryOp::Add | BinaryOp::Sub => {
                // A sum overflows if its sign differs from those of both its terms. For r = a - b, a is the sum.
                let result = self.apply(if op == BinaryOp::Add { Primitive::Add } else { Primitive::Sub }, a, b);
                let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
                let differences = [term, b].map(|term| self.apply(Primitive::Xor, sum, term));
                let overflows = self.apply(Primitive::And, differences[0], differences[1]);
                self.doubt(overflows);
                return result;
            }
            BinaryOp::Mul => {
                [a, b].into_iter().for_each(|factor| self.doubt_unless_fits(factor, 32));
                Primitive::ShortMul
            }
            BinaryOp::And => Primitive::And,
            BinaryOp::Or => Primitive::Or,
            BinaryOp::Xor => Primitive::Xor,
            _ => unreachable!("the planner leaves {op:?} scalar on the host"),
        };
        self.apply(primitive, a, b)
    }
}

impl Step {
    fn operands(self) -> impl Iterator<Item = Value> {
        let operands = match self {
            Step::Apply(_, a, b) => [Some(a), Some(b)],
            Step::Store(_, a) | Step::Sqrt(a) | Step::ShiftRight(a, _) | Step::Doubt(a, _) => [Some(a), None],
            Step::Splat(_) | Step::Count { .. } | Step::Load(_) => [None, None],
        };
        operands.into_iter().flatten()
    }
}
