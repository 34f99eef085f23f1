//! The passes up to the checker, for an editor: they go on past every mistake.

use super::UnitFinder;
use super::reader::Reader;
use crate::check::{self, Input, Survey};
use crate::machine::description::Description;
use crate::source::Sources;
use bumpalo::Bump;

/// What the names of a program and its units stand for. `probe` is a text's name, and the offset in it of a name
/// whose alternatives are wanted.
pub fn survey(
    sources: &mut Sources,
    name: &str,
    text: &[u8],
    find_unit: UnitFinder,
    probe: Option<(&str, u32)>,
) -> Option<Survey> {
    let arena = Bump::new();
    let mut reader = Reader::new(&arena, sources, find_unit);
    reader.is_lenient = true;
    let program = reader.program(name, text).ok()?;
    let input = Input { program: &program, units: &reader.units, definitions: &[], hints: true };
    let machine = check::directives(input, program.directives).and_then(|directives| Description::new(&directives));
    let processors = machine.unwrap_or_default().0.topology.processors();
    let probe = probe.and_then(|(name, offset)| Some(reader.sources.named(name)?.start + offset));
    Some(check::survey(input, processors.into(), probe))
}
