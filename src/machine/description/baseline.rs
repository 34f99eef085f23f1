//! The machine that speed-up is measured against.

use super::{Description, Timing};
use crate::machine::topology::Family;

impl Description {
    /// One of this machine's processors, with its caches and without its vector unit. A sequential program
    /// would not switch between processes, so that is free.
    pub fn baseline(&self) -> Description {
        Description {
            topology: Family::named("SHARED").and_then(|shared| shared.of_size(1)).expect("there is such a machine"),
            timing: Timing { switch: 0, ..self.timing },
            caches: self.caches,
            stands_for: Some(self.topology.processors()),
            ..Description::default()
        }
    }
}
