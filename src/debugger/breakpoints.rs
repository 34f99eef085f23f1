//! The commands that say where to stop: BREAK, TRACE, ALARM and CLEAR.

use super::Reply;
use super::command::{Place, Subject};
use super::compiled::{Compiled, SourceLine};
use super::names::Viewpoint;
use super::object::Location;
use super::run::Run;
use super::session::Settings;
use super::trace::Trace;
use crate::diagnostic::count;
use crate::isa::symbols::MarkKind;
use crate::machine::Time;

impl Settings {
    pub fn set_breakpoint(&mut self, place: Place<usize>, compiled: &Compiled) -> Reply {
        let asked = line_at(place, compiled)?;
        let line = first_stop_from(asked, compiled)?;
        self.breakpoints.insert(line);
        let mut text = format!("Breakpoint at line {}", compiled.name_line(line));
        if asked != line {
            text += &format!(", since no statement starts on line {}", asked.number);
        }
        let marks = &compiled.executable.symbols.marks;
        if compiled.stops[&line].iter().any(|&mark| matches!(marks[mark].kind, MarkKind::Strip(_))) {
            text += ". It is in a vector loop, and stops before each strip; with -O0, in each iteration";
        }
        Ok(text + ".\n")
    }

    pub fn clear_breakpoints(&mut self, place: Option<Place<usize>>, compiled: &Compiled) -> Reply {
        let Some(place) = place else {
            return Ok(format!("Cleared {}.\n", count(std::mem::take(&mut self.breakpoints).len(), "breakpoint")));
        };
        let asked = line_at(place, compiled)?;
        match [asked].into_iter().chain(first_stop_from(asked, compiled)).find(|line| self.breakpoints.remove(line)) {
            Some(line) => Ok(format!("Cleared the breakpoint at line {}.\n", compiled.name_line(line))),
            None => Err(format!("There is no breakpoint at line {}. DISPLAY lists them.", asked.number)),
        }
    }

    pub fn set_trace(&mut self, Subject { process, text }: Subject, run: &mut Run) -> Reply {
        let mut view = Viewpoint::new(run, run.subject(process)?);
        let (object, Viewpoint { process, types, .. }) = (view.evaluate(text)?, view);
        let is_same = |it: &&Trace| {
            (it.object.location, it.object.owner, it.words()) == (object.location, object.owner, types.words(object.ty))
        };
        if let Location::Value(_) = object.location {
            return Err(format!("`{}` is only a value here, which nothing reads or writes.", object.name));
        } else if let Some(trace) = run.traces().live.iter().find(is_same) {
            return Err(format!("That is trace {} already.", trace.id));
        }
        self.last_trace = self.last_trace.next();
        let trace = run.traces_mut().live.push_mut(Trace { id: self.last_trace, process, object, types });
        Ok(format!("Trace {} is on {} of process {process}.\n", trace.id, trace.object.name))
    }

    pub fn set_alarm(&mut self, time: Option<Time>, run: &Run) -> String {
        self.alarm = time;
        match time {
            None => "The alarm is off.\n".to_owned(),
            Some(time) if run.has_passed(time) => {
                format!("The alarm is set for time {time}. That has passed, so it rings after RUN or BACK.\n")
            }
            Some(time) => format!("The alarm is set for time {time}.\n"),
        }
    }
}

pub fn clear_traces(which: Option<&str>, run: &mut Run) -> Reply {
    let is_meant = |Trace { id, process, object, .. }: &mut Trace| {
        let names = [id.to_string(), object.name.clone(), format!("{process} {}", object.name)];
        let bare = |text: &str| text.replace(char::is_whitespace, "").to_lowercase();
        which.is_none_or(|which| names.iter().any(|name| bare(name) == bare(which)))
    };
    match run.traces_mut().live.extract_if(.., is_meant).count() {
        0 if which.is_some() => Err("There is no such trace. DISPLAY lists them.".to_owned()),
        cleared => Ok(format!("Cleared {}.\n", count(cleared, "trace"))),
    }
}

fn line_at(Place { lines: number, unit }: Place<usize>, compiled: &Compiled) -> Reply<SourceLine> {
    let source = compiled.source_named(unit)?;
    compiled.existing_lines(source, number..=number).map(|_| SourceLine { source, number })
}

fn first_stop_from(line: SourceLine, compiled: &Compiled) -> Reply<SourceLine> {
    let stop = compiled.stops.range(line..).next().map(|(&stop, _)| stop).filter(|stop| stop.source == line.source);
    stop.ok_or_else(|| format!("No statement starts on line {} or after it.", line.number))
}
