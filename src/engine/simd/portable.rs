//! A kernel in Cranelift's 128-bit vectors, which every host has.

use super::{Primitive, Step, doubt_code, input_position, scratch_offset, slot_offset};
use crate::isa::{Operand, Reg, Stream};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64X2, I8, I64, I64X2};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
const FIXED: MemFlagsData = MemFlagsData::trusted().with_readonly().with_can_move();

struct Kernel<'a> {
    b: FunctionBuilder<'a>,
    inputs: &'a [Reg],
    input_values: Value,
    memory: Value,
    /// Where after the inputs there is a word that takes the lanes which a mask keeps from being stored.
    sink: i32,
    /// The iteration that the strip starts at.
    done: Value,
}

/// Defines the kernel, and gives the end of its scratch memory.
pub fn define(steps: &[Step], inputs: &[Reg], signature: Signature, id: FuncId, module: &mut JITModule) -> i32 {
    let (mut context, mut builder) = (module.make_context(), FunctionBuilderContext::new());
    context.func.signature = signature;
    let mut b = FunctionBuilder::new(&mut context.func, &mut builder);
    let [start, strip, exit] = [(); 3].map(|()| b.create_block());
    b.append_block_params_for_function_params(start);
    let (done, result) = (b.append_block_param(strip, I64), b.append_block_param(exit, I64));
    b.switch_to_block(start);
    let [input_values, count, memory] = b.block_params(start).try_into().expect("it takes three");
    let (end, zero) = (b.ins().band_imm_s(count, -2), b.ins().iconst(I64, 0));
    b.ins().brif(end, strip, &[zero.into()], exit, &[zero.into()]);
    b.switch_to_block(strip);

    let sink = scratch_offset(inputs, steps);
    let mut kernel = Kernel { b, inputs, input_values, memory, sink, done };
    let mut values = Vec::new();
    for &step in steps {
        let value = kernel.step(step, &values);
        values.push(value);
    }
    let mut b = kernel.b;
    let next = b.ins().iadd_imm_s(done, 2);
    let has_more = b.ins().icmp(IntCC::NotEqual, next, end);
    b.ins().brif(has_more, strip, &[next.into()], exit, &[end.into()]);
    b.switch_to_block(exit);
    b.ins().return_(&[result]);
    b.seal_all_blocks();
    b.finalize(module.target_config());
    module.define_function(id, &mut context).expect("the translation is valid");
    sink + 8
}

impl Kernel<'_> {
    /// Every value is kept as integers; the casts cost nothing. A step without a value gives any.
    fn step(&mut self, step: Step, values: &[Value]) -> Value {
        match step {
            Step::Splat(scalar) => {
                let scalar = self.scalar(scalar);
                self.b.ins().splat(I64X2, scalar)
            }
            Step::Count { first, step } => {
                let (first, distance) = (self.scalar(first), self.b.ins().imul_imm_s(self.done, step));
                let low = self.b.ins().iadd(first, distance);
                let high = self.b.ins().iadd_imm_s(low, step);
                self.pair(low, high)
            }
            Step::Load(stream) => match self.addresses(stream) {
                (both, None) => self.b.ins().load(I64X2, UNALIGNED, both, 0),
                (low, Some(high)) => self.load_lanes([low, high]),
            },
            Step::Gather(base, offsets) => {
                let addresses = self.indexed(base, values[offsets]);
                self.load_lanes(addresses)
            }
            Step::Scatter(base, offsets, value, mask) => {
                let addresses = self.indexed(base, values[offsets]);
                self.store_lanes(addresses, values[value], mask.map(|mask| values[mask]));
                values[value]
            }
            Step::Store(stream, value, mask) => {
                self.store(stream, values[value], mask.map(|mask| values[mask]));
                values[value]
            }
            Step::Save(slot, value) => {
                self.b.ins().store(UNALIGNED, values[value], self.input_values, slot_offset(self.inputs, slot));
                values[value]
            }
            Step::Apply(primitive, a, b) => self.apply(primitive, values[a], values[b]),
            Step::Sqrt(a) => {
                let x = self.cast(F64X2, values[a]);
                let root = self.b.ins().sqrt(x);
                self.cast(I64X2, root)
            }
            Step::ShiftRight(a, bits) => {
                let bits = self.b.ins().iconst(I64, i64::from(bits));
                self.b.ins().ushr(values[a], bits)
            }
            Step::Doubt(lanes, position) => {
                let (any, stop, next) =
                    (self.b.ins().vhigh_bits(I8, values[lanes]), self.b.create_block(), self.b.create_block());
                self.b.set_cold_block(stop);
                self.b.ins().brif(any, stop, &[], next, &[]);
                self.b.switch_to_block(stop);
                let code = self.b.ins().bor_imm_s(self.done, doubt_code(position));
                self.b.ins().return_(&[code]);
                self.b.switch_to_block(next);
                values[lanes]
            }
        }
    }

    fn store(&mut self, stream: Stream, value: Value, mask: Option<Value>) {
        let (low, high) = self.addresses(stream);
        if high.is_none() && mask.is_none() {
            self.b.ins().store(UNALIGNED, value, low, 0);
            return;
        }
        let high = high.unwrap_or_else(|| self.b.ins().iadd_imm_s(low, 8));
        self.store_lanes([low, high], value, mask);
    }

    fn indexed(&mut self, base: Operand, offsets: Value) -> [Value; 2] {
        let base = self.scalar(base);
        [0u8, 1].map(|lane| {
            let offset = self.b.ins().extractlane(offsets, lane);
            let word = self.b.ins().iadd(base, offset);
            let bytes = self.b.ins().ishl_imm_u(word, 3);
            self.b.ins().iadd(self.memory, bytes)
        })
    }

    fn load_lanes(&mut self, addresses: [Value; 2]) -> Value {
        let [low, high] = addresses.map(|address| self.b.ins().load(I64, UNALIGNED, address, 0));
        self.pair(low, high)
    }

    fn store_lanes(&mut self, addresses: [Value; 2], value: Value, mask: Option<Value>) {
        for (lane, mut address) in (0u8..).zip(addresses) {
            if let Some(mask) = mask {
                let is_chosen = self.b.ins().extractlane(mask, lane);
                let sink = self.b.ins().iadd_imm_s(self.input_values, i64::from(self.sink));
                address = self.b.ins().select(is_chosen, address, sink);
            }
            let element = self.b.ins().extractlane(value, lane);
            self.b.ins().store(UNALIGNED, element, address, 0);
        }
    }

    fn scalar(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => {
                self.b.ins().load(I64, FIXED, self.input_values, 8 * input_position(self.inputs, reg) as i32)
            }
            Operand::Int(value) | Operand::Real(value) => self.b.ins().iconst(I64, value),
        }
    }

    fn pair(&mut self, low: Value, high: Value) -> Value {
        let vector = self.b.ins().splat(I64X2, low);
        self.b.ins().insertlane(vector, high, 1)
    }

    /// Where the strip's first element is, and its second unless it follows at once.
    fn addresses(&mut self, stream: Stream) -> (Value, Option<Value>) {
        let (base, stride) = (self.scalar(stream.base), self.scalar(stream.stride));
        let first = self.b.ins().iadd_imm_s(base, stream.offset);
        let [first, stride] = [first, stride].map(|words| self.b.ins().ishl_imm_u(words, 3));
        let (start, distance) = (self.b.ins().iadd(self.memory, first), self.b.ins().imul(self.done, stride));
        let address = self.b.ins().iadd(start, distance);
        (address, (stream.stride != Operand::Int(1)).then(|| self.b.ins().iadd(address, stride)))
    }

    fn cast(&mut self, ty: Type, value: Value) -> Value {
        if self.b.func.dfg.value_type(value) == ty {
            return value;
        }
        self.b.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn apply(&mut self, primitive: Primitive, a: Value, b: Value) -> Value {
        let (x, y) = (self.cast(F64X2, a), self.cast(F64X2, b));
        let ins = self.b.ins();
        let result = match primitive {
            Primitive::RealAdd => ins.fadd(x, y),
            Primitive::RealSub => ins.fsub(x, y),
            Primitive::RealMul => ins.fmul(x, y),
            Primitive::RealDiv => ins.fdiv(x, y),
            Primitive::RealLess => ins.fcmp(FloatCC::LessThan, x, y),
            Primitive::RealLessOrEqual => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Primitive::RealEqual => ins.fcmp(FloatCC::Equal, x, y),
            Primitive::Add => ins.iadd(a, b),
            Primitive::Sub => ins.isub(a, b),
            Primitive::ShortMul => ins.imul(a, b),
            Primitive::Greater => ins.icmp(IntCC::SignedGreaterThan, a, b),
            Primitive::Equal => ins.icmp(IntCC::Equal, a, b),
            Primitive::And => ins.band(a, b),
            Primitive::Or => ins.bor(a, b),
            Primitive::Xor => ins.bxor(a, b),
        };
        self.cast(I64X2, result)
    }
}
