//! The vector units' part of the figures that close a run.

use super::rounded;
use crate::machine::Statistics;
use serde::Serialize;

#[derive(Serialize)]
pub struct Figures {
    instructions: u64,
    elements: u64,
    cycles: u64,
    /// Amdahl's f, and 1 / (1 - f), which is null if no time at all is scalar.
    fraction: f64,
    amdahl_bound: Option<f64>,
    /// Over a purely scalar run.
    speedup: f64,
    mflops: f64,
}

impl Figures {
    /// Nothing, if no vector instruction has run.
    pub fn of(statistics: &Statistics) -> Option<Figures> {
        let vector = statistics.vector.as_ref().filter(|it| it.record.usage.instructions > 0)?;
        let (usage, fraction) = (vector.record.usage, vector.fraction(statistics.sequential_time));
        Some(Figures {
            instructions: usage.instructions,
            elements: usage.elements,
            cycles: usage.cycles,
            fraction: rounded(fraction),
            amdahl_bound: (fraction < 1.0).then(|| rounded(1.0 / (1.0 - fraction))),
            speedup: rounded(1.0 / (1.0 - fraction + fraction / vector.gain())),
            mflops: rounded(vector.megaflops(statistics.parallel_time)),
        })
    }

    pub fn rows(&self) -> [(&'static str, String); 3] {
        let bound = self.amdahl_bound.map_or("no code is scalar".to_owned(), |it| format!("Amdahl's bound is {it:.2}"));
        [
            ("Vectorised", format!("{:.1}%", 100.0 * self.fraction)),
            ("Gain by vectors", format!("about {:.2} ({bound})", self.speedup)),
            ("Vector Mflop/s", format!("{:.1}", self.mflops)),
        ]
    }
}
