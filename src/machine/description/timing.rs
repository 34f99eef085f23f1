//! The directive TIMING.

use super::setting::{Parsed, key, number};
use crate::ir::{Directive, Word};
use crate::machine::Time;

const DEAREST: Word = 1_000_000;

/// Costs, in time units.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Timing {
    /// One scalar instruction.
    pub cycle: Time,
    pub create: Time,
    /// A change from one process to another.
    pub switch: Time,
    /// A process's turn on its processor.
    pub slice: Time,
    /// What a send or a receive costs beyond its instruction.
    pub channel: Time,
    /// The clock rate. It only turns cycles into seconds.
    pub megahertz: u64,
}

impl Default for Timing {
    fn default() -> Timing {
        Timing { cycle: 4, create: 5, switch: 5, slice: 50, channel: 3, megahertz: 100 }
    }
}

impl Timing {
    pub(super) fn apply(&mut self, directive: &Directive) -> Parsed<()> {
        for setting in &directive.settings {
            match key(setting, &["CYCLE", "CREATE", "SWITCH", "SLICE", "CHANNEL", "MEGAHERTZ"])? {
                "CYCLE" => self.cycle = number(setting, 1..=DEAREST)?,
                "CREATE" => self.create = number(setting, 0..=DEAREST)?,
                "SWITCH" => self.switch = number(setting, 0..=DEAREST)?,
                "SLICE" => self.slice = number(setting, 1..=DEAREST)?,
                "CHANNEL" => self.channel = number(setting, 0..=DEAREST)?,
                _ => self.megahertz = number(setting, 1..=DEAREST)?,
            }
        }
        Ok(())
    }

    pub(super) fn directive(&self) -> String {
        let Timing { cycle, create, switch, slice, channel, megahertz } = self;
        format!(
            "TIMING(cycle = {cycle}, create = {create}, switch = {switch}, slice = {slice}, channel = {channel}, \
             megahertz = {megahertz})"
        )
    }
}
