//! The standard library: the units of `stdlib/`, which are built into the binary.
//!
//! They are compiled with the program that uses them, like the user's own. Two things set them apart: what the
//! program does not reach is left out, and a diagnostic never ends in them, but at the user's own line.

mod blame;
mod prune;

pub use blame::{advice, blame_caller, blame_user};
pub use prune::reached;

use crate::source::{Origin, Sources};
use crate::syntax::ast::{Declaration, Name, Text};
use crate::syntax::{self, Goal};
use bumpalo::Bump;

macro_rules! units {
    ($($name:literal),*) => { &[$(Unit { name: $name, text: include_str!(concat!("../../stdlib/", $name, ".mpas")) }),*] };
}

/// None of them uses another, since a user's unit of that name would take its place.
pub const UNITS: &[Unit] = units!["Collectives", "Maths", "Random", "Sync"];

pub struct Unit {
    pub name: &'static str,
    pub text: &'static str,
}

pub fn unit(name: &str) -> Option<&'static Unit> {
    UNITS.iter().find(|unit| unit.name.eq_ignore_ascii_case(name))
}

/// The name of the unit whose interface declares a routine, a type or a constant of this name.
pub fn exporter_of(name: &str) -> Option<&'static str> {
    let is_it = |it: &Name| it.text.eq_ignore_ascii_case(name);
    let declares = |declaration: &Declaration| match declaration {
        Declaration::Constants(constants) => constants.iter().any(|it| is_it(&it.0)),
        Declaration::Types(types) => types.iter().any(|it| is_it(&it.0)),
        Declaration::Routine(heading, _) => is_it(&heading.name),
        _ => false,
    };
    let exports = |unit: &&Unit| {
        let (arena, mut sources) = (Bump::new(), Sources::default());
        let parsed = syntax::parse(&arena, sources.add(unit.name, Origin::File, unit.text.as_bytes()), Goal::File);
        matches!(parsed, Ok(Text::Unit(parsed)) if parsed.interface.iter().any(declares))
    };
    // Only a unit that has the word at all is parsed.
    let word = name.to_ascii_lowercase();
    UNITS.iter().filter(|unit| unit.text.to_ascii_lowercase().contains(&word)).find(exports).map(|unit| unit.name)
}
