//! How many cycles the vector unit takes over a strip.
//!
//! Instructions issue in order, one a cycle, and one that has to wait does not hold back the next. Started
//! in cycle s with latency L, an instruction gives its first element in s + L + 1, and one a cycle from then on.

use crate::ir::{BinaryOp, UnaryOp, Word};
use crate::isa::{Stream, VectorInst, VectorUnit};
use std::ops::RangeInclusive;

const MEMORY_LATENCY: u64 = 3;
/// The words that a gather or a scatter may touch, for all that is known when it issues.
const ANYWHERE: RangeInclusive<Word> = Word::MIN..=Word::MAX;

/// The functional units. There is one of each.
#[derive(Clone, Copy)]
enum Function {
    Add,
    Multiply,
    /// It also takes the roots and the transcendental functions.
    Divide,
}

impl Function {
    fn latency(self) -> u64 {
        [2, 4, 12][self as usize]
    }

    fn of(inst: &VectorInst) -> Function {
        use {BinaryOp::*, UnaryOp::*};
        match inst {
            VectorInst::Binary { op: Mul | RealMul, .. }
            | VectorInst::Fold { op: RealMul, .. }
            | VectorInst::Scan { op: RealMul, .. }
            | VectorInst::Unary { op: Sqr | RealSqr, .. } => Function::Multiply,
            VectorInst::Binary { op: Div | Mod | RealDiv, .. }
            | VectorInst::Unary { op: Sqrt | Sin | Cos | Arctan | Exp | Ln, .. } => Function::Divide,
            _ => Function::Add,
        }
    }
}

pub struct Pipeline {
    unit: VectorUnit,
    /// The cycle from which each bus and each functional unit is free.
    buses: Vec<u64>,
    functions: [u64; 3],
    /// The cycle from which each vector register, and the mask, can feed an instruction.
    ready: Vec<u64>,
    mask_ready: u64,
    /// The stores under way, with the cycles of their last elements.
    stores: Vec<(RangeInclusive<Word>, u64)>,
    /// The cycle of the very last element.
    drained: u64,
}

impl Pipeline {
    pub fn new(unit: VectorUnit) -> Pipeline {
        Pipeline {
            unit,
            buses: vec![0; unit.buses as usize],
            functions: [0; 3],
            ready: Vec::new(),
            mask_ready: 0,
            stores: Vec::new(),
            drained: 0,
        }
    }

    /// Takes an instruction that issues in `cycle`, and gives the cycle that the scalar unit is then in.
    pub fn issue(&mut self, inst: &VectorInst, [base, stride, _]: [Word; 3], length: u64, cycle: u64) -> u64 {
        let extent = |stream: Stream| {
            let first = base.wrapping_add(stream.offset);
            let last = first.wrapping_add(stride.wrapping_mul(length as Word - 1));
            first.min(last)..=first.max(last)
        };
        let last = match *inst {
            VectorInst::Length(_) | VectorInst::Check { .. } => return cycle,
            VectorInst::Unmask => {
                self.mask_ready = 0;
                return cycle;
            }
            VectorInst::Wait => return self.drain().max(cycle),
            VectorInst::Load { from, .. } => self.load(extent(from), cycle + 2, length),
            VectorInst::Gather { .. } => self.load(ANYWHERE, self.fed(inst).max(cycle + 2), length),
            VectorInst::Store { to, .. } => self.store(extent(to), self.fed(inst).max(cycle + 2), length),
            VectorInst::Scatter { .. } => self.store(ANYWHERE, self.fed(inst).max(cycle + 2), length),
            // A tree has a level for each halving. A scan goes up one, and then down it again.
            VectorInst::Fold { .. } | VectorInst::Scan { .. } => {
                let levels = Function::of(inst).latency() * u64::from(length.next_power_of_two().ilog2());
                let up = self.compute(inst, self.fed(inst).max(cycle + 1), length) + levels;
                if let VectorInst::Scan { .. } = inst { self.compute(inst, up, length) + levels } else { up }
            }
            _ => self.compute(inst, self.fed(inst).max(cycle + 1), length),
        };
        let ready = if self.unit.chaining { last + 1 - length } else { last + 1 };
        if let Some(dst) = inst.dst() {
            self.ready.resize(self.ready.len().max(dst.0 as usize + 1), 0);
            self.ready[dst.0 as usize] = ready;
        } else if let VectorInst::Mask(_) = inst {
            self.mask_ready = ready;
        }
        self.drained = self.drained.max(last);
        cycle
    }

    /// The cycle from which an instruction's operands, the mask among them, can feed it.
    fn fed(&self, inst: &VectorInst) -> u64 {
        inst.sources().map(|reg| self.ready[reg.0 as usize]).fold(self.mask_ready, u64::max)
    }

    /// A load starts after the last element of any store that it overlaps.
    fn load(&mut self, words: RangeInclusive<Word>, earliest: u64, length: u64) -> u64 {
        let overlapping = self.stores.iter().filter(|(it, _)| it.start() <= words.end() && words.start() <= it.end());
        self.transfer(overlapping.map(|(_, last)| last + 1).fold(earliest, u64::max), length)
    }

    fn store(&mut self, words: RangeInclusive<Word>, earliest: u64, length: u64) -> u64 {
        let last = self.transfer(earliest, length);
        self.stores.push((words, last));
        last
    }

    /// A memory instruction holds a bus until the cycle of its last element, which it gives.
    fn transfer(&mut self, earliest: u64, length: u64) -> u64 {
        let bus = self.buses.iter_mut().min().expect("there is a bus");
        *bus = earliest.max(*bus) + MEMORY_LATENCY + length;
        *bus
    }

    /// A functional unit takes in one element a cycle. Gives the cycle of the last result.
    fn compute(&mut self, inst: &VectorInst, earliest: u64, length: u64) -> u64 {
        let function = Function::of(inst);
        let free = &mut self.functions[function as usize];
        *free = earliest.max(*free) + length;
        *free + function.latency()
    }

    /// Forgets the strip, since the next may be another process's, and gives the cycle in which it ends.
    fn drain(&mut self) -> u64 {
        self.buses.fill(0);
        self.functions.fill(0);
        self.stores.clear();
        std::mem::take(&mut self.drained)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{Operand, VectorOperand, VectorReg};

    /// The cycles for `inputs` loads, an addition and a store, on 64 elements.
    fn cycles(inputs: u32, chaining: bool, buses: u64) -> u64 {
        let stream =
            |array: u32| Stream { base: Operand::Int(0), offset: 100 * Word::from(array), stride: Operand::Int(1) };
        let vector = |number| VectorOperand::Vector(VectorReg(number));
        let loads = (0..inputs).map(|array| VectorInst::Load { dst: VectorReg(array), from: stream(array) });
        let add = VectorInst::Binary { op: BinaryOp::RealAdd, dst: VectorReg(2), a: vector(0), b: vector(inputs - 1) };
        let mut pipeline = Pipeline::new(VectorUnit { length: 64, chaining, buses, banks: None });
        let issued = loads.chain([add, VectorInst::Store { to: stream(2), value: vector(2) }]);
        let cycle = issued.fold(0, |cycle, inst| pipeline.issue(&inst, [0, 1, 0], 64, cycle + 1));
        pipeline.issue(&VectorInst::Wait, [0; 3], 64, cycle)
    }

    #[test]
    fn the_textbooks_timings_hold() {
        assert_eq!([cycles(1, false, 1), cycles(1, true, 1), cycles(1, true, 2)], [205, 137, 77]);
        assert_eq!([cycles(2, false, 1), cycles(2, false, 3)], [272, 206]);
        assert_eq!([cycles(2, true, 1), cycles(2, true, 2), cycles(2, true, 3)], [204, 137, 78]);
    }
}
