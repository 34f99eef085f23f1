//! What a run is to observe, and the target that follows from that and the machine.

use crate::isa::{Platform, Target};
use crate::machine::description::Description;

/// What the user asks of the run, in either language.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// Even if nothing needs that.
    pub order_every_access: bool,
    /// `--timing`
    pub keeps_timetable: bool,
    pub find_races: bool,
    /// For the debugger.
    pub marks_statements: bool,
    /// The names of `--dump`, which is for assembly; none, for everything.
    pub shown: Option<Vec<String>>,
}

impl Wishes {
    /// Whether the model has to see every access to memory for any other reason than to find races.
    pub(super) fn need_every_access(&self, machine: &Description) -> bool {
        self.order_every_access || machine.caches.first().is_some() || machine.is_relaxed()
    }

    /// For code that takes no shortcuts.
    pub(super) fn target(&self, machine: &Description, platform: Platform) -> Target {
        let is_modelled = platform != Platform::Host;
        Target {
            platform,
            is_multicomputer: machine.topology.is_multicomputer(),
            has_remote_memory: machine.has_remote_memory(),
            line_words: machine.line_words().filter(|_| is_modelled),
            orders_every_access: is_modelled && (self.need_every_access(machine) || self.find_races),
            finds_races: is_modelled && self.find_races,
            keeps_timetable: self.keeps_timetable,
            marks_statements: self.marks_statements,
            marks_spinning: is_modelled,
            is_optimised: false,
            has_partial_strips: false,
            spares_private: false,
        }
    }
}
