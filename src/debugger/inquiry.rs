//! The commands that only look: STATUS, WHERE, WRITE, TIME and LIST.

use super::Reply;
use super::command::{Place, Range, Subject};
use super::compiled::SourceLine;
use super::names::{Location, Object, Viewpoint};
use super::run::{Clocks, Phase, Run};
use super::values::Shower;
use crate::diagnostic::count;
use crate::ir::{Type, Types, Word};
use crate::isa::Site;
use crate::machine::stepping::Turn;
use crate::runtime::glimpse::Glimpse;
use crate::runtime::outcome::{Ending, Wait};
use comfy_table::{CellAlignment, Table, presets};
use std::collections::BTreeSet;

/// The rows that are shown unless a range asks for more.
pub const ROWS: usize = 40;

/// The columns at `numbers` stand to the right.
pub fn table<const N: usize>(
    heading: [&str; N],
    numbers: &[usize],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(heading).add_rows(rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if numbers.contains(&position) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt() + "\n"
}

pub fn status(run: &Run, range: Option<Range>) -> Reply {
    let is_wanted = |it: &Glimpse| !it.has_ended && range.as_ref().is_none_or(|range| range.contains(&it.number));
    let mut processes: Vec<Glimpse> = run.runtime().glimpses().filter(is_wanted).collect();
    processes.sort_unstable_by_key(|process| process.number);
    let (compiled, shown) = (run.compiled, if range.is_some() { processes.len() } else { processes.len().min(ROWS) });
    let row = |&process: &Glimpse| {
        let routine = run.position(process).map(|mark| compiled.program.routines[mark.routine].name.to_string());
        let line = run.line_of(process).map(|line| compiled.name_line(line));
        let state = state(run, process);
        [
            process.number.to_string(),
            process.processor.to_string(),
            routine.unwrap_or_default(),
            line.unwrap_or_default(),
            state,
        ]
    };
    let text =
        table(["Process", "Processor", "Routine", "Line", "State"], &[0, 1, 3], processes[..shown].iter().map(row));
    match &processes[shown..] {
        _ if run.phase == Phase::Finished => Err("The program has ended, and so have all its processes.".to_owned()),
        _ if shown == 0 => Err(format!(
            "None of those is alive. There have been {} so far.",
            count(run.runtime().processes_created() as usize, "process")
        )),
        [] => Ok(text),
        rest => Ok(format!(
            "{text}... and {} more: STATUS {}:{} shows them.\n",
            rest.len(),
            rest[0].number,
            rest[rest.len() - 1].number
        )),
    }
}

fn state(run: &Run, process: Glimpse) -> String {
    let site = *process.strand.sites.last().expect("a process has a call in progress");
    let (sources, span) = (&run.compiled.sources, run.compiled.executable.span(site));
    match (process.waits_for, run.machine.turn_of(process.id)) {
        _ if run.phase == Phase::Unbegun => "not started".to_owned(),
        _ if matches!(&run.ending, Some(Ending::Failed(_, it)) if it.number == process.number) => {
            "stopped by the error".to_owned()
        }
        (None, _) if matches!(run.ending, Some(Ending::Deadlock(_))) => "spinning for ever".to_owned(),
        (Some(Wait::Channel), _) if sources.is_library(span) => "blocked on a channel of the library's".to_owned(),
        (Some(Wait::Channel), _) => {
            format!("blocked on {}", Vec::from_iter(sources.text(span).split_whitespace()).join(" "))
        }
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
pub fn calls(run: &Run, process: Option<u64>) -> Reply {
    let (compiled, process) = (run.compiled, run.process(process)?);
    let places: Vec<_> =
        run.frames(process).iter().map(|it| (it.mark.routine, compiled.line_of(it.mark.span))).collect();
    let mut text = String::new();
    for (position, calls) in places.chunk_by(|a, b| a == b).enumerate().take(ROWS + 1) {
        let ((routine, line), verb) = (calls[0], if position == 0 { "in" } else { "called from" });
        let times = if calls.len() > 1 { format!(" ({} times)", calls.len()) } else { String::new() };
        text += &match position {
            ROWS => format!("... and so on: {} in all\n", count(places.len(), "call")),
            _ => format!(
                "{verb} {}, line {}{times}\n",
                compiled.program.routines[routine].name,
                compiled.name_line(line)
            ),
        };
    }
    text.extend(process.parent.map(|parent| format!("created by process {}\n", run.runtime().number_of(parent))));
    Ok(text)
}

pub fn write(run: &Run, Subject { process, text }: Subject) -> Reply {
    let mut view = Viewpoint::new(run, run.process(process)?);
    let show = |view: &Viewpoint, object: &Object| {
        Shower { run, types: &view.types }.show(object, run.scalar(object))
            + &buffered(run, &view.types, object, view.process)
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

/// Under a relaxed consistency model: the writes of a process to an object that have yet to reach memory.
pub fn buffered(run: &Run, types: &Types, object: &Object, process: u64) -> String {
    let Location::Memory(start) = object.location else { return String::new() };
    let words = start..start + types.words(object.ty) as Word;
    let writes: Vec<_> = run.machine.buffered_writes(process).iter().filter(|it| words.contains(&it.address)).collect();
    match writes.last() {
        None => String::new(),
        Some(last) if types.is_scalar(object.ty) => {
            format!(
                "The {} that process {process} has written is still in its store buffer.\n",
                types.show_value(object.ty, last.value)
            )
        }
        Some(_) => format!("Process {process} still has {} to it in its store buffer.\n", count(writes.len(), "write")),
    }
}

pub fn time(run: &Run) -> String {
    let (all, before) = (run.clocks(), run.before);
    let lately = Clocks {
        parallel: all.parallel - before.parallel,
        sequential: all.sequential.saturating_sub(before.sequential),
    };
    let row = |name: &str, figure: fn(Clocks) -> String| [name.to_owned(), figure(all), figure(lately)];
    let rows = [
        row("Sequential time", |it| it.sequential.to_string()),
        row("Parallel time", |it| it.parallel.to_string()),
        row("Speed-up", |it| {
            if it.parallel == 0 { "-".to_owned() } else { format!("{:.2}", it.sequential as f64 / it.parallel as f64) }
        }),
        ["Processors used".to_owned(), run.runtime().processors_used().len().to_string(), String::new()],
    ];
    table(["", "In all", &format!("Since {}", before.parallel)], &[1, 2], rows)
}

/// `>` marks the line of the step process, and `B` a breakpoint.
pub fn list(run: &Run, Place { lines, unit }: Place<Option<Range>>, breakpoints: &BTreeSet<SourceLine>) -> Reply {
    let (compiled, source) = (run.compiled, run.compiled.source_named(unit)?);
    let (length, name) = (compiled.source(source).text.lines().count(), &compiled.source(source).name);
    let (first, last) =
        lines.map_or((1, length), |lines| ((*lines.start() as usize).max(1), (*lines.end() as usize).min(length)));
    if first > last {
        return Err(format!("{name} has only the lines 1 to {length}."));
    }
    let is_under_way = matches!(run.phase, Phase::Stopped | Phase::Failed);
    let here = run.process(None).ok().filter(|_| is_under_way).and_then(|process| run.line_of(process));
    let sign = |line| {
        [if breakpoints.contains(&line) { "B" } else { " " }, if here == Some(line) { ">" } else { " " }].concat()
    };
    Ok((first..=last)
        .map(|number| SourceLine { source, number })
        .map(|line| compiled.quote(line, &sign(line)))
        .collect())
}
