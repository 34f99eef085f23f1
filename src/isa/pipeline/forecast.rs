//! What a strip-mined loop will take, found by passing one strip through the pipeline before any run.

use super::record::{Row, Strip};
use super::{Footprint, Pipeline, Resource, Timing, VectorUnit};
use crate::ir::Word;
use crate::isa::{Operand, Stream, VectorInst, cost};
use crate::source::Span;

/// The scalar instructions that a strip cannot hide: two that set its length, and its branch.
pub const LOOP_OVERHEAD: u64 = 3;
/// What a scalar loop spends on each iteration's count and branch.
pub const SCALAR_LOOP_CYCLES: u64 = 2;
/// Strips of less than half this are too short for the textbook's formulas.
const STEADY_LENGTH: u64 = 18;
/// Addresses that start from different registers are taken to be at least this far apart.
const FAR: Word = 1 << 30;

/// The instructions of a strip.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    pub body: Vec<VectorInst>,
    /// The cycles of the scalar instructions that follow them, and run while the pipelines do.
    pub beside: u64,
}

impl Forecast {
    /// The cycles from a strip's first instruction to its last element. An unknown stride is taken to be 1, and
    /// a gather or a scatter to meet no busy bank.
    pub fn strip(&self, unit: VectorUnit, length: u64) -> u64 {
        self.issue_all(unit, length, |_| {})
    }

    /// The same, and tells the timing of each instruction in turn.
    fn issue_all(&self, unit: VectorUnit, length: u64, mut tell: impl FnMut(Option<Timing>)) -> u64 {
        let start = |base: Operand| match base {
            Operand::Reg(reg) => Word::from(reg.number + 1).wrapping_mul(FAR * unit.banks.unwrap_or(1) as Word),
            Operand::Int(address) | Operand::Real(address) => address,
        };
        let (mut pipeline, mut cycle, mut checked) = (Pipeline::new(unit), 0, [0, FAR - 1]);
        for inst in &self.body {
            let words = match *inst {
                VectorInst::Load { from: stream, .. } | VectorInst::Store { to: stream, .. } => {
                    let Stream { base, offset, stride } = stream;
                    let first = start(base).wrapping_add(offset);
                    Some(Footprint::Strided { first, stride: stride.word().unwrap_or(1), length })
                }
                VectorInst::Gather { base, .. } | VectorInst::Scatter { base, .. } => {
                    let [low, high] = checked.map(|subscript| start(base).saturating_add(subscript));
                    Some(Footprint::Scattered { low, high, stalls: 0 })
                }
                VectorInst::Check { low: Operand::Int(low), high: Operand::Int(high), .. } if low <= high => {
                    checked = [low, high];
                    None
                }
                _ => None,
            };
            cycle += cost::of_vector(inst);
            tell(pipeline.issue(inst, words, length, cycle));
        }
        pipeline.drain().max(cycle + self.beside)
    }

    /// The cycles for all the strips of a loop.
    pub fn total(&self, unit: VectorUnit, iterations: u64) -> f64 {
        let strips = |count: u64, length| match count.min(length) {
            0 => 0.0,
            _ => count as f64 * (LOOP_OVERHEAD + self.strip(unit, length)) as f64,
        };
        strips(iterations / unit.length, unit.length) + strips(1, iterations % unit.length)
    }

    /// The start-up and the cycles for each element: the line through the times of a strip of about `length`, and of
    /// half that. A short strip may be held up by another unit than a long one.
    fn line(&self, unit: VectorUnit, length: u64) -> (f64, f64) {
        let long = length.max(STEADY_LENGTH).min(unit.length).max(2);
        let [half, most, whole] = [long / 2, long * 3 / 4, long].map(|it| (it as f64, self.strip(unit, it) as f64));
        let slope = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (to.0 - from.0);
        // From some length on, a load may meet an earlier store. That step is no part of the slope.
        let (mean, least) = (slope(half, whole), slope(half, most).min(slope(most, whole)));
        let each = if mean > least + 0.2 { least } else { mean };
        (whole.1 - each * whole.0, each)
    }
}

/// A vector loop as it has been lowered for the model.
#[derive(Clone, Debug)]
pub struct StripLoop {
    /// Its first instruction that takes time and the loop itself, by which a timetable knows it.
    pub place: (Span, Span),
    pub first_statement: Span,
    pub forecast: Forecast,
    /// Where each of its instructions comes from.
    pub spans: Vec<Span>,
    /// The cycles before the first strip and after the last.
    pub set_up: u64,
    /// Those of an iteration of the scalar loop, if each branch in it goes either way as often.
    pub scalar: f64,
    /// How many iterations it has, if that is known, and else how many it may have.
    pub iterations: Result<u64, u64>,
}

/// The textbook's measures of a vector loop. Times are in cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    pub at: Span,
    pub set_up: u64,
    pub start_up: f64,
    pub overhead: u64,
    pub per_element: f64,
    pub scalar: f64,
    /// The operations on reals in an iteration, and R∞, their rate in Mflop/s with no start-up at all.
    pub flops: u64,
    pub peak_rate: f64,
    /// N½, the length at which it reaches half of that.
    pub half_length: u64,
    /// The length from which on it is faster than scalar code, if it ever is.
    pub break_even: Option<u64>,
    pub iterations: u64,
    pub is_guessed: bool,
    /// For so many iterations.
    pub cycles: f64,
    pub speedup: f64,
}

impl StripLoop {
    /// As a timetable would have it, if it began in cycle 1.
    pub fn first_strip(&self, unit: VectorUnit) -> Strip {
        let (length, mut timings) = (self.iterations.unwrap_or_else(|most| most).min(unit.length), Vec::new());
        self.forecast.issue_all(unit, length, |timing| timings.push(timing));
        let rows = self.forecast.body.iter().zip(&self.spans).zip(timings);
        let rows = rows.filter_map(|((&inst, &span), timing)| Some(Row { inst, span, timing: timing? }));
        Strip { processor: 0, rows: rows.collect(), omitted: 0 }
    }

    /// The cycles of a scalar iteration for which a strip has no instruction: the arithmetic of subscripts, and the
    /// loads that vector code makes once.
    pub fn spared(&self) -> u64 {
        let (mut is_masked, mut matched) = (false, SCALAR_LOOP_CYCLES as f64);
        for inst in &self.forecast.body {
            // As in `scalar`, half the elements are taken to be chosen.
            let share = if is_masked && inst.heeds_mask() { 0.5 } else { 1.0 };
            matched += Resource::of(inst).map_or(0.0, |_| share * inst.scalar_cycles() as f64);
            is_masked = matches!(inst, VectorInst::Mask(_)) || (is_masked && !matches!(inst, VectorInst::Unmask));
        }
        (self.scalar - matched) as u64
    }

    /// A loop whose length is not known is taken to have `usual` iterations.
    pub fn figures(&self, unit: VectorUnit, megahertz: u64, usual: u64) -> Figures {
        let iterations = self.iterations.unwrap_or_else(|most| most.min(usual)).max(1);
        let (start_up, per_element) = self.forecast.line(unit, iterations);
        let (fixed, gain) = (start_up + LOOP_OVERHEAD as f64, self.scalar - per_element);
        let cycles = self.set_up as f64 + self.forecast.total(unit, iterations);
        let flops = self.forecast.body.iter().map(VectorInst::flops).sum();
        // Even a loop that does nothing takes an element a cycle.
        let each = per_element.max(1.0);
        Figures {
            at: self.first_statement,
            set_up: self.set_up,
            start_up,
            overhead: LOOP_OVERHEAD,
            per_element,
            scalar: self.scalar,
            flops,
            peak_rate: (flops * megahertz) as f64 / each,
            half_length: (fixed / each).ceil() as u64,
            // A loop that loses on a whole strip loses on any number of them.
            break_even: (gain * unit.length as f64 >= fixed).then(|| (fixed / gain).ceil() as u64),
            iterations,
            is_guessed: self.iterations.is_err(),
            cycles,
            speedup: self.scalar * iterations as f64 / cycles,
        }
    }
}
