//! Vector loops as the host's SIMD code.
//!
//! A loop is first written in the few primitives that every SIMD unit has, in `steps`. A back end then
//! only has to place and encode those.
//!
//! A kernel never fails. Where a lane might, or needs more than the fast sequence can do, it saves its
//! live vectors, stops before the next store and says where; [`finish_strip`] then does the rest of the
//! strip exactly.

mod portable;
mod steps;
mod x86;

use super::vector::Vectors;
use crate::ir::Word;
use crate::isa::Simd;
use crate::isa::{Inst, Operand, Reg, VectorInst, VectorLoop};
use crate::runtime::request::Request;
use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use steps::{Step, Steps};

/// A kernel in doubt returns the sign bit, and from these bits on, the position to resume at and the lanes of a
/// partial strip. Below them is its iteration.
const POSITION_SHIFT: u32 = 40;
const LANES_SHIFT: u32 = 36;

/// The words that a saved vector takes, whatever the lanes.
const SLOT_WORDS: usize = 8;

fn doubt_code(position: Option<usize>) -> Word {
    position.map_or(0, |position| Word::MIN | (position as Word) << POSITION_SHIFT)
}

/// The position to resume at, the strip's lanes if it is partial, and the iterations that are done.
fn read_doubt(code: Word) -> (usize, Option<Word>, Word) {
    let lanes = Some((code & ((1 << POSITION_SHIFT) - 1)) >> LANES_SHIFT).filter(|&it| it > 0);
    (((code & Word::MAX) >> POSITION_SHIFT) as usize, lanes, code & ((1 << LANES_SHIFT) - 1))
}

/// How many bytes after a kernel's first input a slot starts.
fn slot_offset(inputs: &[Reg], slot: usize) -> i32 {
    8 * (inputs.len() + slot * SLOT_WORDS) as i32
}

/// Where a back end's own scratch memory starts, after the inputs and the slots.
fn scratch_offset(inputs: &[Reg], steps: &Steps) -> i32 {
    let slots = steps.all.iter().map(|step| if let Step::Save(slot, _) = step { slot + 1 } else { 0 });
    slot_offset(inputs, slots.max().unwrap_or(0))
}

/// The words that a kernel in doubt leaves for [`finish_strip`]: its inputs, then its live vectors.
pub fn words_left(region: &VectorLoop, doubt: Word) -> usize {
    region.inputs.len() + region.live(read_doubt(doubt).0).len() * SLOT_WORDS
}

/// Defines `kernel(inputs, count, memory) -> done`, and gives the scratch bytes that it needs after its inputs.
pub fn compile(region: &VectorLoop, simd: Simd, module: &mut JITModule) -> (FuncId, u32) {
    let call_conv = if simd == Simd::Portable { module.isa().default_call_conv() } else { CallConv::SystemV };
    let word = AbiParam::new(types::I64);
    let signature = Signature { params: vec![word; 3], returns: vec![word], call_conv };
    let id = module.declare_anonymous_function(&signature).expect("it has no name to clash");
    let steps = Steps::new(region, simd);
    let end = match simd {
        Simd::Avx2 | Simd::Avx512 => {
            let (bytes, end) = x86::assemble(&steps, &region.inputs, simd).expect("every instruction exists");
            module.define_function_bytes(id, 64, &bytes, &[]).expect("it is defined once");
            end
        }
        Simd::Portable => portable::define(&steps, &region.inputs, signature, id, module),
    };
    (id, (end - slot_offset(&region.inputs, 0)) as u32)
}

/// Does what is left of the strip that a kernel was in doubt about. Gives the iterations that are then done.
pub fn finish_strip(
    region: &VectorLoop,
    words: &[Word],
    count: Word,
    doubt: Word,
    simd: Simd,
    vectors: &mut Vectors,
) -> Result<Word, Request> {
    let ((position, lanes, done), (inputs, slots)) = (read_doubt(doubt), words.split_at(region.inputs.len()));
    let value = |operand| match operand {
        Operand::Reg(reg) => inputs[input_position(&region.inputs, reg)],
        Operand::Int(value) | Operand::Real(value) => value,
    };
    let lanes = lanes.unwrap_or(simd.lanes() as Word).min(count - done);
    for (reg, slot) in region.live(position).into_iter().zip(slots.chunks(SLOT_WORDS)) {
        vectors.restore(reg, &slot[..lanes as usize]);
    }
    let length = (VectorInst::Length(lanes.into()), Default::default());
    for (inst, span) in [&length].into_iter().chain(region.resumed(position)) {
        let mut scalars = inst.scalars().map(value);
        scalars[0] = scalars[0].wrapping_add(match *inst {
            VectorInst::Load { .. } | VectorInst::Store { .. } => done * scalars[1],
            VectorInst::Count { step, .. } => done * step,
            _ => 0,
        });
        vectors.execute(inst, scalars, *span, 0).map_err(|operands| Request {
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
