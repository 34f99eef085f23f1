//! Words for the races of a run.

use super::diagnostics;
use super::text::quote;
use crate::diagnostic::{Code, Diagnostic};
use crate::isa::{Executable, Platform};
use crate::limits;
use crate::machine::races::{Manner, Race, Races, Side};
use crate::source::Sources;
use serde_json::{Value, json};

pub struct Wording<'a> {
    pub executable: &'a Executable,
    pub sources: &'a Sources,
}

impl Wording<'_> {
    pub fn text(&self, races: &Races, colour: bool) -> String {
        let shown = races.found.iter().take(limits::DIAGNOSTICS);
        let mut text: String = shown.map(|race| diagnostics::text(&self.warning(race), self.sources, colour)).collect();
        if races.found.len() > limits::DIAGNOSTICS {
            text +=
                &format!("There are more races than these {}: `--format json` lists them all.\n", limits::DIAGNOSTICS);
        }
        if !races.is_complete {
            text += "The search for races ran out of memory, and missed the rest of the run: try a smaller problem.\n";
        }
        text
    }

    /// A diagnostic's line for each race, with the variable and the two accesses as fields too.
    pub fn json(&self, races: &Races) -> String {
        let line = |race: &Race| {
            let mut object = diagnostics::object(&self.warning(race), self.sources);
            object["variable"] = race.part.map(|part| &*self.executable.names.slots[part.slot].name).into();
            object["element"] = self.element(race).into();
            object["accesses"] = [race.earlier, race.later].map(|side| self.side(side)).into();
            format!("{object}\n")
        };
        races.found.iter().map(line).collect()
    }

    fn side(&self, Side { span, manner, process, processor }: Side) -> Value {
        let source = self.sources.of(span);
        let position = source.position(span);
        json!({
            "kind": if manner.writes() { "write" } else { "read" },
            "atomic": manner.is_atomic(),
            "file": source.name,
            "line": position.line,
            "column": position.column,
            "process": process,
            "processor": processor,
        })
    }

    fn element(&self, race: &Race) -> Option<String> {
        race.part.map(|part| self.executable.names.show(part, &self.executable.types))
    }

    pub fn warning(&self, race: &Race) -> Diagnostic {
        let Race { earlier, later, .. } = *race;
        // What a parent hands a child by value has no name of its own.
        let what = self.element(race).unwrap_or_else(|| quote(later.span, self.sources, 60));
        let warning = Diagnostic::new(Code::DataRace, later.span, format!("data race on `{what}`"));
        let (first, second) = (format!("first {}", deed(earlier)), format!("then {}", deed(later)));
        let warning = match earlier.span == later.span {
            true => warning.label(format!("{first}, and {second}")),
            false => warning.related(earlier.span, first).label(second),
        };
        let help = match [earlier.manner, later.manner] {
            both if both.contains(&Manner::Dispose) => {
                "DISPOSE only once every other process is known to be done with it"
            }
            both if both.iter().any(|it| it.is_atomic()) => {
                "make both atomic: LoadAcquire reads, and StoreRelease writes"
            }
            _ if self.executable.target.is_multicomputer => {
                "give each its own variable, or pass a message between the two"
            }
            _ => "give each its own variable, hold one lock around both, or make one wait for the other",
        };
        let warning = warning.note("nothing orders the two, so with other timing they may come the other way round");
        let has_vectors = matches!(self.executable.target.platform, Platform::Model(Some(_)));
        match has_vectors && [earlier.manner, later.manner].contains(&Manner::Read) {
            true => warning.note("vector code may read what its loop would not have come to: `-O0` tells").help(help),
            false => warning.help(help),
        }
    }
}

fn deed(Side { manner, process, processor, .. }: Side) -> String {
    let verb = match manner {
        Manner::Read => "reads it",
        Manner::Write => "writes it",
        Manner::AtomicRead => "reads it atomically",
        Manner::AtomicWrite => "writes it atomically",
        Manner::Dispose => "disposes of it",
    };
    match process {
        0 => format!("the main program {verb}"),
        _ => format!("process {process} on processor {processor} {verb}"),
    }
}
