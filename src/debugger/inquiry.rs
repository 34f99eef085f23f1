//! The commands that only look: STATUS, WHERE, WRITE, TIME and LIST.

use super::Reply;
use super::command::{Place, Range, Subject};
use super::compiled::SourceLine;
use super::identity::Pid;
use super::names::Viewpoint;
use super::object::Object;
use super::run::{Clocks, Phase, Run};
use super::values::Printer;
use crate::diagnostic::count;
use crate::ir::Type;
use crate::isa::Site;
use crate::machine::stepping::Turn;
use crate::report::text::{grid, quote};
use crate::runtime::glimpse::Glimpse;
use crate::runtime::outcome::{Ending, Wait};
use std::collections::BTreeSet;

/// The rows that are shown unless a range asks for more.
pub const ROWS: usize = 40;
/// The most characters of a channel's name.
const QUOTED: usize = 60;

pub fn status(run: &Run, range: Option<Range>) -> Reply {
    let is_wanted = |it: &Glimpse| !it.has_ended && range.as_ref().is_none_or(|range| range.contains(&it.number));
    let mut processes: Vec<Glimpse> = run.runtime().glimpses().filter(is_wanted).collect();
    if run.phase == Phase::Finished {
        return Err("The program has ended, and so have all its processes.".to_owned());
    } else if processes.is_empty() {
        let created = count(run.runtime().processes_created() as usize, "process");
        return Err(format!("None of those is alive. There have been {created} so far."));
    }
    processes.sort_unstable_by_key(|process| process.number);
    let rest = processes.split_off(if range.is_some() { processes.len() } else { processes.len().min(ROWS) });
    let row = |process: Glimpse| {
        let (compiled, mark) = (run.compiled, run.position(process));
        let routine = mark.map(|mark| compiled.program.routines[mark.routine].name.to_string()).unwrap_or_default();
        let line = mark.map(|mark| compiled.name_line(compiled.line_of(mark.span))).unwrap_or_default();
        [process.number.to_string(), process.processor.to_string(), routine, line, state(run, process)]
    };
    let headings = ["Process", "Processor", "Routine", "Line", "State"].map(String::from);
    let rows = [headings].into_iter().chain(processes.into_iter().map(row));
    let mut text = grid(rows, |column| matches!(column, 0 | 1 | 3));
    if let (Some(next), Some(last)) = (rest.first(), rest.last()) {
        text += &format!("... and {} more: STATUS {}:{} shows them.\n", rest.len(), next.number, last.number);
    }
    Ok(text)
}

fn state(run: &Run, process: Glimpse) -> String {
    let site = *process.strand.sites.last().expect("a process has a call in progress");
    let (sources, span) = (&run.compiled.sources, run.compiled.executable.span(site));
    match (process.waits_for, run.machine.turn_of(process.id)) {
        _ if run.phase == Phase::NotStarted => "not started".to_owned(),
        _ if matches!(&run.ending, Some(Ending::Failed(_, it)) if it.number == process.number) => {
            "stopped by the error".to_owned()
        }
        (None, _) if matches!(run.ending, Some(Ending::Deadlock(_))) => "spinning for ever".to_owned(),
        (Some(Wait::Channel), _) if sources.is_library(span) => "blocked on a channel of the library's".to_owned(),
        (Some(Wait::Channel), _) => format!("blocked on {}", quote(span, sources, QUOTED)),
        (Some(Wait::Lock(holder)), _) => format!("spinning on a lock that process {holder} took"),
        (Some(Wait::Forall), _) => "blocked until its FORALL children end".to_owned(),
        (Some(Wait::Join(_)), _) => "blocked in JOIN".to_owned(),
        (Some(Wait::Children), _) => "blocked until its FORK children end".to_owned(),
        (_, Turn::Current) => "running".to_owned(),
        (_, Turn::Queued) => "ready".to_owned(),
        (_, Turn::Absent) if site.line == Site::BEFORE_FIRST => "on its way to its processor".to_owned(),
        (_, Turn::Absent) => "delayed by DURATION".to_owned(),
    }
}

/// WHERE
pub fn calls(run: &Run, process: Option<Pid>) -> Reply {
    let (compiled, process) = (run.compiled, run.subject(process)?);
    let places = Vec::from_iter(run.frames(process).iter().map(|it| (it.mark.routine, compiled.line_of(it.mark.span))));
    let (mut text, mut repeats) = (String::new(), places.chunk_by(|a, b| a == b));
    for calls in repeats.by_ref().take(ROWS) {
        let ((routine, line), verb) = (calls[0], if text.is_empty() { "in" } else { "called from" });
        let times = if calls.len() > 1 { format!(" ({} times)", calls.len()) } else { String::new() };
        text += &format!("{verb} {}{times}\n", compiled.name_place(routine, line));
    }
    text.extend(repeats.next().map(|_| format!("... and so on: {} in all\n", count(places.len(), "call"))));
    text.extend(process.parent.map(|parent| format!("created by process {}\n", run.runtime().number_of(parent))));
    Ok(text)
}

pub fn write(run: &Run, Subject { process, text }: Subject) -> Reply {
    let mut view = Viewpoint::new(run, run.subject(process)?);
    let show = |view: &Viewpoint, object: &Object| {
        let printer = Printer { run, types: &view.types };
        printer.show(object) + &printer.buffered(object, view.process)
    };
    if text.is_empty() {
        let locals = view.locals();
        let text: String =
            locals.into_iter().map(|local| local.map_or_else(|why| why + "\n", |it| show(&view, &it))).collect();
        return Some(text).filter(|text| !text.is_empty()).ok_or("Its routine has no variables of its own.".to_owned());
    }
    let object = view.evaluate(text)?;
    let target = matches!(view.types[object.ty], Type::Pointer(_)).then(|| view.target(&object).ok()).flatten();
    let index = view.hidden_index(text).map(|index| Object { name: format!("{} of its FORALL", index.name), ..index });
    Ok([object].iter().chain(&target).chain(&index).map(|object| show(&view, object)).collect())
}

pub fn time(run: &Run) -> String {
    let (all, before) = (run.clocks(), run.before);
    let lately = Clocks {
        parallel: all.parallel - before.parallel,
        sequential: all.sequential.saturating_sub(before.sequential),
    };
    let row = |name: &str, figure: fn(Clocks) -> String| [name.to_owned(), figure(all), figure(lately)];
    let rows = [
        [String::new(), "In all".to_owned(), format!("Since {}", before.parallel)],
        row("Sequential time", |it| it.sequential.to_string()),
        row("Parallel time", |it| it.parallel.to_string()),
        row("Speed-up", |it| {
            if it.parallel == 0 { "-".to_owned() } else { format!("{:.2}", it.sequential as f64 / it.parallel as f64) }
        }),
        ["Processors used".to_owned(), run.runtime().processors_used().len().to_string(), String::new()],
    ];
    grid(rows, |column| column > 0)
}

/// `>` marks the line of the step process, and `B` a breakpoint.
pub fn list(run: &Run, place: Place<Option<Range<usize>>>, breakpoints: &BTreeSet<SourceLine>) -> Reply {
    let source = run.compiled.source_named(place.unit)?;
    let numbers = run.compiled.existing_lines(source, place.lines.unwrap_or(1..=usize::MAX))?;
    let is_under_way = matches!(run.phase, Phase::Stopped | Phase::Failed);
    let here = run.subject(None).ok().filter(|_| is_under_way).and_then(|process| run.line_of(process));
    let quote = |line| {
        let signs = [if breakpoints.contains(&line) { "B" } else { " " }, if here == Some(line) { ">" } else { " " }];
        run.compiled.quote(line, &signs.concat())
    };
    Ok(numbers.map(|number| quote(SourceLine { source, number })).collect())
}
