//! What vector instructions do. Both engines run them through here.

mod meter;
mod registers;
mod transfer;

use crate::ir::{Word, op};
use crate::isa::pipeline::record::{Record, Row};
use crate::isa::pipeline::{Pipeline, Resource};
use crate::isa::{Assembled, Executable, Platform, Shown, VectorInst, VectorOperand, VectorReg};
use crate::runtime::memory::Memory;
use crate::runtime::request::{Allowance, Element};
use crate::source::Span;
use meter::Meter;
use registers::{Extent, NOTHING, Registers};
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;

/// The vector units. Compiled code is never set aside in the middle of a strip, so there one serves all processes.
pub struct Vectors<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    allowance: &'a Allowance,
    own: Unit,
    /// In assembly each process has its own. These are the number of the one above, and the others.
    owner: Word,
    parked: FxHashMap<Word, Unit>,
    record: Record,
    /// The cycles that an element of each compiled loop spares, by the loop's place.
    spared: FxHashMap<(Span, Span), u64>,
    /// Whether a strip keeps a list of the words that it touches.
    pub lists_elements: bool,
}

#[derive(Default)]
struct Unit {
    registers: Registers,
    /// Only the model times them.
    pipeline: Option<Pipeline>,
    meter: Meter,
    /// The words that the strip has read and written, if every access is ordered.
    touched: Vec<Element>,
}

impl Unit {
    fn new(platform: Platform) -> Unit {
        let pipeline = if let Platform::Model(unit) = platform { unit.map(Pipeline::new) } else { None };
        Unit { pipeline, ..Unit::default() }
    }
}

/// The operands of the element that failed.
pub type Failing = [Word; 4];

impl<'a> Vectors<'a> {
    pub fn new(executable: &'a Executable, memory: &'a Memory, allowance: &'a Allowance) -> Vectors<'a> {
        let own = Unit::new(executable.target.platform);
        Vectors {
            executable,
            memory,
            allowance,
            own,
            owner: 0,
            parked: FxHashMap::default(),
            record: Record::default(),
            spared: executable.strip_loops.iter().map(|it| (it.place, it.spared())).filter(|it| it.1 > 0).collect(),
            lists_elements: executable.target.orders_every_access,
        }
    }

    /// Runs an instruction that was issued at `work`, and gives the work after it. `scalars` are the
    /// values of [`VectorInst::scalars`].
    pub fn execute(&mut self, inst: &VectorInst, scalars: [Word; 3], span: Span, work: u64) -> Result<u64, Failing> {
        let length = self.own.registers.length as u64;
        let mut words = None;
        match Resource::of(inst) {
            Some(Resource::Bus) if length == 0 => {}
            Some(Resource::Bus) => words = Some(self.transfer(inst, scalars, span)?),
            _ => self.compute(inst, scalars)?,
        }
        let Unit { registers, pipeline: Some(pipeline), meter, .. } = &mut self.own else { return Ok(work) };
        let Allowance { origin, processor, is_counted, .. } = self.allowance;
        let cycle = origin.load(Relaxed).wrapping_add(work);
        let resumes = match *inst {
            VectorInst::Wait => {
                let end = pipeline.drain().max(cycle);
                meter.credit(&self.spared, span);
                meter.close(&mut self.record, end, span, processor.load(Relaxed), is_counted.load(Relaxed));
                end
            }
            VectorInst::Assembled(Assembled::Touch { at, awaits_stores: true, .. }) if scalars[2] > 0 => {
                pipeline.stored(at.offset.wrapping_add(scalars[0]).wrapping_add(scalars[1]), scalars[2] as u64)
            }
            _ => {
                if let Some(timing) = pipeline.issue(inst, words, length, cycle) {
                    let row = Row { inst: *inst, span, timing };
                    let is_masked = inst.heeds_mask() && !matches!(inst, VectorInst::Mask(_));
                    meter.count(&row, if is_masked { registers.population() as u64 } else { length });
                    if self.executable.target.keeps_timetable {
                        meter.tabulate(row);
                    }
                }
                cycle
            }
        };
        Ok(work + resumes.saturating_sub(cycle))
    }

    fn compute(&mut self, inst: &VectorInst, [x, y, z]: [Word; 3]) -> Result<(), Failing> {
        let (registers, memory) = (&mut self.own.registers, self.memory);
        match *inst {
            VectorInst::Length(_) => registers.length = x as usize,
            VectorInst::Unary { op, dst, a } => registers.unary(op, dst, (a, x))?,
            VectorInst::Binary { op, dst, a, b } => registers.binary(op, dst, [(a, x), (b, y)])?,
            VectorInst::Count { dst, step, .. } => registers.set((dst, Extent::All), [NOTHING; 2], |_, out| {
                (0..).zip(out).for_each(|(element, out)| *out = x.wrapping_add(step.wrapping_mul(element)));
                Ok(())
            })?,
            VectorInst::Mask(condition) => registers.narrow(condition, [x, y]),
            VectorInst::Unmask => registers.unmask(),
            VectorInst::Merge { dst, a, b } => registers.set((dst, Extent::All), [(a, x), (b, y)], |it, out| {
                out.copy_from_slice(it.b);
                it.each(out, |a, _| Some(a))
            })?,
            VectorInst::Check { value, .. } => {
                let it = registers.elements([(value, x), NOTHING]);
                if let Some(outside) = it.chosen().map(|element| it.a[element]).find(|it| !(y..=z).contains(it)) {
                    return Err([outside, y, z, 0]);
                }
            }
            VectorInst::Fold { op, value, .. } => {
                memory.store(x, registers.elements([(value, y), NOTHING]).fold(op, memory.load(x))?)
            }
            VectorInst::Scan { op, dst, value, .. } => {
                registers.set((dst, Extent::All), [(value, y), NOTHING], |it, out| {
                    let mut total = memory.load(x);
                    for (element, before) in out.iter_mut().enumerate() {
                        *before = total;
                        // The instruction that adds the term to this result is the one to fail.
                        total = op.apply(total, it.a[element]).filter(|_| it.is_chosen(element)).unwrap_or(total);
                    }
                    memory.store(x, total);
                    Ok(())
                })?
            }
            VectorInst::Last { value, .. } => {
                let it = registers.elements([(value, y), NOTHING]);
                if let Some(last) = it.chosen().next_back() {
                    memory.store(x, it.a[last]);
                }
            }
            VectorInst::Assembled(inst) => self.assembled(inst, [x, y, z])?,
            VectorInst::Wait => {}
            VectorInst::Load { .. } | VectorInst::Store { .. } => unreachable!("it uses a bus"),
            VectorInst::Gather { .. } | VectorInst::Scatter { .. } => unreachable!("it uses a bus"),
        }
        Ok(())
    }

    fn assembled(&mut self, inst: Assembled, [x, y, z]: [Word; 3]) -> Result<(), Failing> {
        let size = self.own.pipeline.as_ref().map_or(0, |pipeline| pipeline.unit().length as usize);
        let registers = &mut self.own.registers;
        match inst {
            Assembled::Indices { dst, .. } => registers.indices(dst, x, size),
            Assembled::Offsets { dst, indices } => {
                let whole = |index, _| Some(op::to_real(index) as Word).filter(|&it| it as f64 == op::to_real(index));
                let sources = [(VectorOperand::Vector(indices), 0), NOTHING];
                registers.set((dst, Extent::Chosen), sources, |it, out| it.each(out, whole))?
            }
            Assembled::Touch { at, .. } => {
                let first = at.offset.wrapping_add(x).wrapping_add(y);
                self.memory.holds(first, z as u64).then_some(()).ok_or([first, z, 0, 0])?
            }
            Assembled::Claim(_) if x != self.owner => {
                let own = self.parked.remove(&x).unwrap_or_else(|| Unit::new(self.executable.target.platform));
                self.parked.insert(std::mem::replace(&mut self.owner, x), std::mem::replace(&mut self.own, own));
            }
            Assembled::Release(_) if x != self.owner => _ = self.parked.remove(&x),
            // The main program's is as good as any to have at hand.
            Assembled::Release(_) => {
                (self.owner, self.own) =
                    (0, self.parked.remove(&0).unwrap_or_else(|| Unit::new(self.executable.target.platform)))
            }
            Assembled::Show { position, .. } => {
                let values = match self.executable.shown[position as usize].1 {
                    Shown::Vector(reg) => registers.vector(reg, 0).clone(),
                    Shown::Mask => registers.mask(),
                    _ => vec![x],
                };
                self.record.shown.insert(position, values);
            }
            Assembled::Claim(_) | Assembled::Population { .. } => {}
            Assembled::LoadChosen { .. } => unreachable!("it uses a bus"),
        }
        Ok(())
    }

    /// The result of POP.
    pub fn population(&self) -> Word {
        self.own.registers.population() as Word
    }

    /// The words that the strip has read and written, for the memory system.
    pub fn take_touched(&mut self) -> Vec<Element> {
        std::mem::take(&mut self.own.touched)
    }

    /// Sets a register to what other code has computed.
    pub fn restore(&mut self, reg: VectorReg, elements: &[Word]) {
        self.own.registers.vector(reg, elements.len())[..elements.len()].copy_from_slice(elements);
    }
}

/// The run is over, and the scheduler gets the record.
impl Drop for Vectors<'_> {
    fn drop(&mut self) {
        for (position, (_, shown)) in (0..).zip(&self.executable.shown) {
            if let &Shown::Words { address, words, .. } = shown {
                self.record.shown.insert(position, self.memory.read(address, words).collect());
            }
        }
        *self.allowance.vector_record.lock() = std::mem::take(&mut self.record);
    }
}
