//! The vector units' part of a run's statistics.

use super::Time;
use super::description::Timing;
use crate::isa::pipeline::record::Record;
use crate::runtime::request::Allowance;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorStatistics {
    pub record: Record,
    cycle: Time,
    megahertz: u64,
}

impl VectorStatistics {
    /// Takes the record that the engine has left, unless it is empty.
    pub(super) fn of(allowance: &Allowance, timing: &Timing) -> Option<Box<VectorStatistics>> {
        let (record, Timing { cycle, megahertz, .. }) = (std::mem::take(&mut *allowance.vector_record.lock()), *timing);
        (record != Record::default()).then(|| Box::new(VectorStatistics { record, cycle, megahertz }))
    }

    /// Amdahl's f: the part of the time of a purely scalar run that is vector code in this one.
    pub fn fraction(&self, sequential_time: Time) -> f64 {
        let usage = self.record.usage;
        let rest = (sequential_time / self.cycle).saturating_sub(usage.cycles);
        usage.as_scalar() as f64 / (usage.as_scalar() + rest).max(1) as f64
    }

    /// How many times as fast as scalar code the vector code has been.
    pub fn gain(&self) -> f64 {
        self.record.usage.as_scalar() as f64 / self.record.usage.cycles.max(1) as f64
    }

    /// The rate of the vector units' operations on reals, over the whole run.
    pub fn megaflops(&self, parallel_time: Time) -> f64 {
        self.record.usage.flops as f64 * self.megahertz as f64 * self.cycle as f64 / parallel_time.max(1) as f64
    }
}
