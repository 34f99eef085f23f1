//! What is said when the run stops, and which process is then the step process.

use super::identity::Pid;
use super::object::{Location, Object};
use super::run::{Halt, Moment, Phase, Run};
use super::session::Session;
use super::trace::{Hit, Trace, Verb};
use super::triggers::Reason;
use super::utilization;
use super::values::Printer;
use crate::ir::Types;
use crate::isa::symbols::MarkKind;
use crate::isa::{Names, Part, Slot};
use crate::report::ending::Wording;
use crate::report::{diagnostics, statistics};
use crate::run::Statistics;
use crate::runtime::outcome::{Ending, Stop, Wait};

impl Session<'_> {
    /// `arrival` is the word for having reached the goal.
    pub fn stop(&self, run: &mut Run, halt: Halt, arrival: &str) -> String {
        let now = run.machine.now();
        match halt {
            Halt::Process(spot, reason) => {
                let process = spot.process;
                (run.moment, run.watcher.step_process) = (Moment::Spot(spot), process);
                let heading = |what: &str| format!("{what} at time {now}: {}", standing(run, process));
                match reason {
                    Reason::Breakpoint => heading("Breakpoint"),
                    Reason::Arrival => heading(arrival),
                    Reason::CtrlC => heading("Ctrl-C"),
                    Reason::End => format!("Step at time {now}: process {process} has run its last line\n"),
                    Reason::Trace(hit) => traced(run, process, hit),
                }
            }
            Halt::Alarm(time) => {
                run.moment = Moment::Alarm(time);
                if run.process(run.step_process()).is_err() {
                    run.watcher.step_process = Pid::MAIN;
                }
                format!("Alarm at time {now}: the step process is {}", standing(run, run.step_process()))
            }
            Halt::Over(stop) => self.close(run, stop),
        }
    }

    /// The profile since the stop before, and the traces that have lapsed.
    pub fn news(&self, run: &mut Run) -> String {
        let since = run.before.parallel;
        let is_charted = self.settings.profile.is_some() && since < run.machine.now();
        let mut text = if is_charted { utilization::chart(run, since) } else { String::new() };
        for Trace { id, object, .. } in run.traces_mut().lapsed.drain(..) {
            text += &format!("Trace {id} is cleared: its `{}` is not there now.\n", object.name);
        }
        text
    }

    /// Winds up a run that can go no further.
    pub fn close(&self, run: &mut Run, stop: Option<Stop>) -> String {
        run.moment = Moment::End;
        run.watcher.drop_interpreter();
        let (sources, (ending, figures)) = (&run.compiled.sources, run.machine.close(stop));
        let wording = Wording { executable: &run.compiled.executable, sources, interruption: "" };
        let Some(error) = wording.ending(&ending) else {
            (run.phase, run.watcher.step_process) = (Phase::Finished, Pid::MAIN);
            return format!("The program has ended.\n{}", statistics::text(&Statistics::Model(figures), sources));
        };
        let (what, culprit) = match &ending {
            Ending::Failed(_, process) => ("Error", Pid(process.number)),
            Ending::Deadlock(processes) => {
                // One that waits for its children is not the cause.
                let is_stuck =
                    |wait| matches!(wait, None | Some(Wait::Channel | Wait::Lock(_) | Wait::Spin | Wait::Join(0)));
                let stuck = processes.iter().filter(|it| is_stuck(it.waits_for)).map(|it| Pid(it.number));
                ("Deadlock", stuck.min_by_key(|&it| (it != run.step_process(), it)).unwrap_or(Pid::MAIN))
            }
            _ => ("Limit", Pid::MAIN),
        };
        (run.phase, run.watcher.step_process, run.ending) = (Phase::Failed, culprit, Some(ending));
        let error = diagnostics::text(&error, sources, self.setup.has_colour);
        format!("{error}{what} at time {}: {}", run.machine.now(), standing(run, culprit))
    }
}

/// Who and where a process is, and then its line.
pub fn standing(run: &Run, pid: Pid) -> String {
    let Ok((process, Some(mark))) = run.process(pid).map(|process| (process, run.position(process))) else {
        return format!("process {pid}\n");
    };
    let (compiled, line) = (run.compiled, run.compiled.line_of(mark.span));
    let strip = if let MarkKind::Strip(_) = mark.kind { ", at a strip of the vector loop" } else { "" };
    let (place, quote) = (compiled.name_place(mark.routine, line), compiled.quote(line, ""));
    format!("process {pid} on processor {}, in {place}{strip}\n{quote}", process.processor)
}

fn traced(run: &Run, pid: Pid, hit: Hit) -> String {
    let (compiled, process) = (run.compiled, run.process(pid).expect("it has just run"));
    let Trace { object, types, .. } = run.traces().get(hit.trace).expect("it has just been hit");
    let object = &part_used(object, types, hit).unwrap_or_else(|| object.clone());
    let (now, Hit { trace, verb, .. }, processor) = (run.machine.now(), hit, process.processor);
    let mut text =
        format!("Trace {trace} at time {now}: process {pid} on processor {processor} {verb} {}", object.name);
    text += &run.position(process).map_or("\n".to_owned(), |mark| {
        let line = compiled.line_of(if compiled.sources.is_library(hit.span) { mark.span } else { hit.span });
        format!(", in {}\n{}", compiled.name_place(mark.routine, line), compiled.quote(line, ""))
    });
    let printer = Printer { run, types };
    text += &printer.show(object);
    if verb == Verb::Write
        && compiled.executable.target.has_remote_memory
        && let Location::Memory(address) = object.location
        && run.runtime().memory().home(address).is_some_and(|home| home != processor)
    {
        text += "The new value is on its way there.\n";
    }
    text + &printer.buffered(object, pid)
}

/// The element or the field, if only one word of an array or a record has been used.
fn part_used(whole: &Object, types: &Types, hit: Hit) -> Option<Object> {
    // The name of a slice cannot take another subscript.
    let offset = hit.offset.filter(|_| !whole.name.contains(".."))?;
    let (mut names, name, words) = (Names::default(), whole.name[..].into(), types.words(whole.ty));
    let slot = names.slots.push(Slot { name, span: hit.span, ty: Some(whole.ty), offset: 0, words });
    let (name, ty) = names.show_with_type(Part { slot, offset }, types);
    ty.filter(|&ty| types.words(ty) == 1).map(|ty| whole.part(name, ty, offset))
}
