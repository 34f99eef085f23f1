//! What `mpas explore` has found, with a schedule that leads to each outcome.

use super::diagnostics;
use super::ending::Wording;
use super::text::{grid, printable, quote, shortened};
use crate::diagnostic::{Diagnostic, count};
use crate::explore::{Deed, Exploration, Run, Shortfall, Step, Value};
use crate::ir::{Type, TypeId, op};
use crate::isa::{Executable, MAIN, POINTER_ADDRESS};
use crate::limits;
use crate::machine::consistency::Consistency;
use serde_json::json;

/// Of a longer schedule, so many steps are shown at each end.
const STEPS_SHOWN: usize = 30;
/// The outputs that are shown as text, and the lines of each.
const OUTPUTS_SHOWN: usize = 200;
const LINES_SHOWN: usize = 40;

pub struct Findings<'a> {
    pub exploration: &'a Exploration,
    pub model: Consistency,
    pub wording: Wording<'a>,
}

impl Findings<'_> {
    pub fn text(&self, colour: bool) -> String {
        let Exploration { outputs, runs, failures, .. } = self.exploration;
        let mut parts = Vec::new();
        for (number, output) in outputs.iter().enumerate().take(OUTPUTS_SHOWN.max(runs.len())) {
            let schedule = runs.get(number).map(|run| self.schedule(run)).unwrap_or_default();
            parts.push(format!("Output {} of {}:\n{}{schedule}", number + 1, outputs.len(), quoted(output)));
        }
        if parts.len() < outputs.len() {
            parts.push(format!("`--format json` lists the other {}.\n", count(outputs.len() - parts.len(), "output")));
        }
        for run in failures {
            let error = diagnostics::text(&self.diagnostic(run), self.wording.sources, colour);
            parts.push(format!("{}\n{}", error.trim_end(), self.schedule(run)));
        }
        parts.push(self.summary());
        parts.join("\n")
    }

    pub fn json(&self) -> String {
        let Exploration { outputs, runs, failures, states, replays, shortfall } = self.exploration;
        let sources = self.wording.sources;
        let step = |step: &Step| {
            let (file, line) = (&sources.of(step.span).name, sources.line(step.span));
            json!({ "process": step.process, "file": file, "line": line, "subject": self.subject(step), "action": self.deed(step) })
        };
        let run = |run: &Run| {
            let steps: Vec<_> = run.schedule.iter().map(step).collect();
            let error = self.wording.ending(&run.ending).map(|error| diagnostics::object(&error, sources));
            let (status, output) = (super::ending::status(&run.ending), String::from_utf8_lossy(&run.output));
            json!({ "status": status, "output": output, "diagnostic": error, "steps": steps })
        };
        let object = json!({
            "outputs": outputs.iter().map(|output| String::from_utf8_lossy(output)).collect::<Vec<_>>(),
            "deadlock": self.exploration.can_deadlock(),
            "complete": shortfall.is_none(),
            "error": self.exploration.can_fail(),
            "stopped": shortfall.map(|it| self.shortfall(it)),
            "consistency": self.model.to_string(),
            "states": states,
            "replays": replays,
            "schedules": runs.iter().chain(failures).map(run).collect::<Vec<_>>(),
        });
        format!("{object}\n")
    }

    fn diagnostic(&self, run: &Run) -> Diagnostic {
        self.wording.ending(&run.ending).expect("it has failed")
    }

    fn summary(&self) -> String {
        let Exploration { outputs, states, replays, shortfall, .. } = self.exploration;
        let dangers = match (self.exploration.can_deadlock(), self.exploration.can_fail()) {
            (false, false) => "no deadlock and no run-time error",
            (true, false) => "a possible deadlock",
            (false, true) => "a possible run-time error",
            (true, true) => "a possible deadlock and a possible run-time error",
        };
        let found = format!("{}, with {dangers}", count(outputs.len(), "possible output"));
        let effort = match (*states, *replays) {
            (0, 1) => "one run, with no choice in it".to_owned(),
            (states, runs) => format!("{} in {}", count(states, "state"), count(runs as usize, "run")),
        };
        match shortfall {
            None => format!("Under {}: {found}.\nThe search is complete: {effort}.\n", self.model),
            Some(reason) => format!(
                "Under {}, so far: {found}.\nThe search is NOT complete, and there may be more: {}.\nIt saw {effort}.\n",
                self.model,
                self.shortfall(*reason)
            ),
        }
    }

    fn shortfall(&self, reason: Shortfall) -> String {
        let (sources, advice) =
            (self.wording.sources, "Use fewer processes or rounds, count nothing in a loop that waits");
        match reason {
            Shortfall::States => format!("it reached its limit of states. {advice}, or raise --max-states"),
            Shortfall::Interrupt => {
                format!("it was stopped by {}. {advice}, or raise --timeout", self.wording.interruption)
            }
            Shortfall::Memory => {
                format!("it ran out of memory, of which it takes at most {} MiB", limits::EXPLORE_BYTES >> 20)
            }
            Shortfall::Clock(span) => {
                format!("the program reads the time at {}, which could be any", sources.place(span))
            }
            Shortfall::Copy(span) => {
                format!("the copy at {} can mix old and new words in too many ways", sources.place(span))
            }
        }
    }

    /// The name and the type of the word that a step concerns, if it is in a global variable.
    fn word(&self, step: &Step) -> Option<(String, Option<TypeId>)> {
        let Executable { names, types, .. } = self.wording.executable;
        Some(names.show_with_type(names.part(names.globals, step.address? as u64)?, types))
    }

    /// The word that a step concerns, or else its source, on one line and not too long.
    fn subject(&self, step: &Step) -> String {
        self.word(step).map_or_else(|| quote(step.span, self.wording.sources, 36), |(name, _)| name)
    }

    fn deed(&self, step: &Step) -> String {
        let types = &self.wording.executable.types;
        let ty =
            self.word(step).and_then(|(_, ty)| ty).map(|ty| if let Type::Channel(of) = types[ty] { of } else { ty });
        described(&step.deed, |value| match (*value, ty) {
            (Value::Ordinal(word), Some(ty)) if types.is_ordinal(ty) => types.show_value(ty, word),
            (Value::Ordinal(word), Some(ty)) if matches!(types[ty], Type::Pointer(_)) => {
                if word == 0 {
                    "NIL".to_owned()
                } else {
                    format!("^{:x}", word & POINTER_ADDRESS)
                }
            }
            (Value::Real(real), _) => format!("{real:?}"),
            // A copy moves words of any type.
            (Value::Ordinal(word), Some(TypeId::REAL)) => format!("{:?}", op::to_real(word)),
            (Value::Ordinal(word), _) => word.to_string(),
            (Value::Block, _) => "a value".to_owned(),
        })
    }

    fn schedule(&self, run: &Run) -> String {
        let (sources, steps) = (self.wording.sources, &run.schedule);
        let main = sources.of(self.wording.executable.codes[MAIN].span);
        let row = |step: &Step| {
            let (file, line) = (sources.of(step.span), sources.line(step.span));
            let name = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
            let place = if file.start == main.start { line.to_string() } else { format!("{name}:{line}") };
            [step.process.to_string(), place, self.subject(step), self.deed(step)]
        };
        let mut rows = vec![["Process", "Line", "What", ""].map(str::to_owned)];
        match steps.len().saturating_sub(2 * STEPS_SHOWN) {
            _ if steps.is_empty() => return String::new(),
            0 | 1 => rows.extend(steps.iter().map(row)),
            left_out => {
                rows.extend(steps[..STEPS_SHOWN].iter().map(row));
                rows.push(["...".to_owned(), String::new(), format!("{left_out} more steps"), String::new()]);
                rows.extend(steps[STEPS_SHOWN + left_out..].iter().map(row));
            }
        }
        grid(rows, |column| column < 2).lines().map(|line| format!("  {line}\n")).collect()
    }
}

fn quoted(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let mut lines: Vec<String> =
        text.lines().take(LINES_SHOWN).map(|line| format!("  | {}\n", printable(line))).collect();
    match text.lines().count() - lines.len() {
        _ if lines.is_empty() => lines.push("  (nothing)\n".to_owned()),
        0 => {}
        more => lines.push(format!("  and {} more\n", count(more, "line"))),
    }
    lines.concat()
}

fn described(deed: &Deed, shown: impl Fn(&Value) -> String) -> String {
    match deed {
        Deed::Reads(value) => format!("reads {}", shown(value)),
        Deed::ReadsOwn(value) => format!("reads {} from its buffer", shown(value)),
        Deed::ReadsStale { value, current } => format!("reads a stale {}; memory has {}", shown(value), shown(current)),
        Deed::Writes(value) => format!("writes {}", shown(value)),
        Deed::Buffers(value) => format!("puts {} in its buffer", shown(value)),
        Deed::Commits(value) => format!("its {} reaches memory", shown(value)),
        Deed::Copies => "copies".to_owned(),
        Deed::Updates { old, new } => format!("reads {} and writes {}", shown(old), shown(new)),
        Deed::Tries(Some(value)) => format!("stores {}", shown(value)),
        Deed::Tries(None) => "stores nothing".to_owned(),
        Deed::Fences => "passes the fence".to_owned(),
        Deed::Locks => "takes the lock".to_owned(),
        Deed::Unlocks => "opens the lock".to_owned(),
        Deed::Sends(value) => format!("sends {}", shown(value)),
        Deed::Reaches => "its message arrives".to_owned(),
        Deed::Waits => "waits".to_owned(),
        Deed::Receives(value) => format!("receives {}", shown(value)),
        Deed::Polls(true) => "finds a value".to_owned(),
        Deed::Polls(false) => "finds no value".to_owned(),
        Deed::Starts(child) => format!("starts process {child}"),
        Deed::Prints(text) if text.is_empty() => "writes to a file".to_owned(),
        Deed::Prints(text) => format!("prints {:?}", shortened(&String::from_utf8_lossy(text), 40)),
        Deed::Inputs => "uses the file".to_owned(),
    }
}
