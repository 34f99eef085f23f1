//! What the planner and lowering are told: that follows from the machine, the destination and the user's wishes.

use super::Checked;
use crate::isa::cache::Caches;
use crate::isa::{Platform, Simd, Target};
use crate::machine::description::{Description, Timing};
use crate::transform::{self, Choices, Level, Memory, Team, Transform, Vectors};

/// Where a program is to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    Model,
    Host(Simd),
}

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
    fn need_every_access(&self, machine: &Description) -> bool {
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

impl Checked {
    pub(super) fn plan_for(&self, destination: Destination, level: Level) -> transform::Target {
        let vectors = match (destination, self.machine.vector) {
            (Destination::Host(simd), _) => Vectors::Host { lanes: simd.lanes() },
            (Destination::Model, Some(unit)) => Vectors::Model(unit),
            (Destination::Model, None) => Vectors::None,
        };
        let memory = match destination {
            Destination::Host(_) => Memory { caches: Caches::of_host() },
            Destination::Model => Memory { caches: self.machine.caches },
        };
        // An element that is kept in a register would hide the very traffic that coherent caches are there to show.
        let shows_sharing =
            destination == Destination::Model && memory.caches.first().is_some() && self.program.has_processes();
        let choices = if shows_sharing { self.choices.without(Transform::ScalarReplacement) } else { self.choices };
        // A read that the source does not make could be taken for a race.
        let choices = Choices { may_read_ahead: !(self.wishes.find_races && self.program.has_processes()), ..choices };
        transform::Target { vectors, memory, team: self.team(destination), level, choices }
    }

    fn team(&self, destination: Destination) -> Team {
        let (topology, Timing { cycle, create, channel, .. }) = (&self.machine.topology, self.machine.timing);
        match destination {
            Destination::Model if !self.choices.auto_parallel => Team::None,
            Destination::Host(_) if self.choices.threads == 1 => Team::None,
            _ if topology.is_multicomputer() => Team::Multicomputer,
            Destination::Model => {
                let (count, have_vectors) =
                    (topology.processors().into(), self.machine.vector.is_some() && !self.is_unit_supposed);
                Team::Processors { count, cycle, create, channel, have_vectors }
            }
            Destination::Host(_) => Team::Threads { count: self.choices.threads as u64 },
        }
    }

    pub(super) fn target(&self, destination: Destination, level: Level) -> Target {
        let platform =
            if destination == Destination::Model { Platform::Model(self.machine.vector) } else { Platform::Host };
        let (wishes, machine) = (&self.wishes, &self.machine);
        Target {
            is_optimised: platform == Platform::Host && level != Level::AsWritten,
            has_partial_strips: destination == Destination::Host(Simd::Avx512),
            // A parallel loop is taken to have no races, perhaps only on the word of an {$INDEPENDENT}.
            spares_private: wishes.find_races && !wishes.need_every_access(machine) && !self.choices.auto_parallel,
            ..wishes.target(machine, platform)
        }
    }
}
