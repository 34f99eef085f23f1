//! Words for a run that did not finish: its error, its deadlock, or where it stood when it was stopped.

mod assembly;
mod fault;
mod standstill;

use super::statistics::Status;
use super::text;
use crate::diagnostic::{Code, Diagnostic, count, list};
use crate::isa::{Executable, Failure, Position, Role};
use crate::runtime::outcome::{Ending, Fault, Stop, Whereabouts};
use crate::source::{Sources, Span};
use crate::stdlib;

/// How many calls and processes are named before the rest are only counted.
const CALLS_NAMED: usize = 8;
const PROCESSES_NAMED: usize = 6;

pub struct Wording<'a> {
    pub executable: &'a Executable,
    pub sources: &'a Sources,
    /// Why the run was interrupted, if it was: "the timeout of 5 seconds".
    pub interruption: &'a str,
}

pub fn status(ending: &Ending) -> Status {
    match ending {
        Ending::Finished => Status::Ok,
        Ending::Deadlock(_) => Status::Deadlock,
        Ending::Stopped(..) => Status::Limit,
        Ending::Failed(Fault::StackLimit | Fault::TooManyProcesses | Fault::OutOfMemory(_), _) => Status::Limit,
        Ending::Failed(Fault::Instruction(Failure::Recursion, _), _) => Status::Limit,
        Ending::Failed(..) => Status::Error,
    }
}

impl Wording<'_> {
    pub fn ending(&self, ending: &Ending) -> Option<Diagnostic> {
        let diagnostic = match ending {
            Ending::Finished => return None,
            Ending::Failed(fault, process) => {
                let mut lines =
                    Vec::from_iter(self.executable.has_processes.then(|| format!("in {}", who(&[process]))));
                lines.extend(self.call_stack(process));
                let mut diagnostic = self.fault(fault, process);
                if let Some((call, _)) = self.library_call(process) {
                    diagnostic = stdlib::blame_caller(diagnostic, call.span, self.sources);
                }
                if lines.is_empty() { diagnostic } else { diagnostic.note(lines.join("\n")) }
            }
            Ending::Deadlock(processes) => {
                self.standstill(Code::Deadlock, "deadlock: no process can ever move again", processes)
            }
            Ending::Stopped(Stop::TimeLimit(time), processes) => {
                self.standstill(Code::Stopped, &format!("the run was stopped at the time limit of {time}"), processes)
            }
            Ending::Stopped(Stop::Interrupt, processes) => {
                self.standstill(Code::Stopped, &format!("the run was stopped by {}", self.interruption), processes)
            }
        };
        Some(stdlib::blame_user(diagnostic, self.sources))
    }

    /// If a process stands in the standard library: the user's call that took it there, and the calls before that.
    fn library_call<'p>(&self, process: &'p Whereabouts) -> Option<(&'p Position, &'p [Position])> {
        let inside = process.calls.iter().take_while(|call| self.sources.is_library(call.span)).count();
        process.calls[inside..].split_first().filter(|_| inside > 0)
    }

    fn quote(&self, span: Span) -> String {
        format!("`{}`", text::quote(span, self.sources, 60))
    }

    /// The calls in progress, with those that repeat counted.
    fn call_stack(&self, process: &Whereabouts) -> Option<String> {
        let codes = &self.executable.codes;
        let calls: Vec<_> = process.calls.iter().filter(|site| codes[site.code].role != Role::Adapter).collect();
        let runs: Vec<_> = calls.get(1..).filter(|callers| !callers.is_empty())?.chunk_by(|a, b| a == b).collect();
        let mut lines = vec![format!("in {}", codes[calls[0].code].name)];
        let mut named = 1;
        for run in runs.iter().take(CALLS_NAMED) {
            let is_cut = process.depth > process.calls.len() && named + run.len() == calls.len();
            let times = if run.len() > 1 && !is_cut { format!(" ({} times)", run.len()) } else { String::new() };
            lines.push(format!(
                "called from {} at {}{times}",
                codes[run[0].code].name,
                self.sources.place(run[0].span)
            ));
            named += if is_cut { 1 } else { run.len() };
        }
        let unnamed = process.depth - (process.calls.len() - calls.len()) - named;
        lines.extend((unnamed > 0).then(|| format!("and {} before that", count(unnamed, "call"))));
        Some(lines.join("\n"))
    }
}

fn who(processes: &[&Whereabouts]) -> String {
    let name = |process: &&Whereabouts| match process.number {
        0 => "the main program (process 0) on processor 0".to_owned(),
        number => format!("process {number} on processor {}", process.processor),
    };
    let mut names: Vec<String> = processes.iter().take(PROCESSES_NAMED).map(name).collect();
    names.extend((processes.len() > PROCESSES_NAMED).then(|| format!("{} more", processes.len() - PROCESSES_NAMED)));
    list(&names, "and")
}
