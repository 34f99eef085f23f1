//! The directive VECTOR.

use super::Description;
use super::setting::{Parsed, key, number, on_or_off, switch};
use crate::ir::{Directive, Setting};
use crate::isa::VectorUnit;

const MAIN_KEYS: [&str; 4] = ["LENGTH", "CHAINING", "BUSES", "BANKS"];
const LATENCIES: [&str; 5] = ["MEMORY", "ADD", "MULTIPLY", "DIVIDE", "LOGIC"];
const COUNTS: [&str; 4] = ["ADDERS", "MULTIPLIERS", "DIVIDERS", "LOGIC_UNITS"];

/// The latencies and then the counts, in the order of their keys.
fn figures(unit: &mut VectorUnit) -> impl Iterator<Item = (&'static str, &mut u64)> {
    let VectorUnit { memory, add, multiply, divide, logic, adders, multipliers, dividers, logic_units, .. } = unit;
    LATENCIES.into_iter().chain(COUNTS).zip([
        memory,
        add,
        multiply,
        divide,
        logic,
        adders,
        multipliers,
        dividers,
        logic_units,
    ])
}

impl Description {
    pub(super) fn apply_vector(&mut self, directive: &Directive) -> Parsed<()> {
        let mut unit = self.vector.unwrap_or_default();
        if let [setting @ Setting { key: None, .. }] = &directive.settings[..] {
            self.vector = switch(setting)?.then_some(unit);
            return Ok(());
        }
        for setting in &directive.settings {
            match key(setting, &[&MAIN_KEYS[..], &LATENCIES, &COUNTS].concat())? {
                "LENGTH" => unit.length = number(setting, 1..=4096)?,
                "CHAINING" => unit.chaining = switch(setting)?,
                "BUSES" => unit.buses = number(setting, 1..=64)?,
                "BANKS" if matches!(switch(setting), Ok(false)) => unit.banks = None,
                "BANKS" => unit.banks = Some(number(setting, 1..=4096)?),
                key => {
                    let (_, figure) = figures(&mut unit).find(|it| it.0 == key).expect("the key is known");
                    *figure = number(setting, if COUNTS.contains(&key) { 1..=64 } else { 1..=1000 })?;
                }
            }
        }
        self.vector = Some(unit);
        Ok(())
    }

    pub(super) fn vector_directive(&self) -> String {
        let Some(mut unit @ VectorUnit { length, chaining, buses, banks, .. }) = self.vector else {
            return "VECTOR OFF".to_owned();
        };
        let (banks, chaining) = (banks.map_or("OFF".to_owned(), |banks| banks.to_string()), on_or_off(chaining));
        let rest: String =
            figures(&mut unit).map(|(key, value)| format!(", {} = {value}", key.to_lowercase())).collect();
        format!("VECTOR(length = {length}, chaining = {chaining}, buses = {buses}, banks = {banks}{rest})")
    }
}
