//! The commands that set something for later, and DISPLAY, which lists it all.

use super::Reply;
use super::command::{Place, Subject};
use super::compiled::{Compiled, SourceLine};
use super::names::{Location, Viewpoint};
use super::run::{Phase, Run};
use super::session::{Next, Session};
use super::trace::Trace;
use crate::compile::holds_program;
use crate::diagnostic::{Diagnostic, count};
use crate::isa::symbols::MarkKind;
use crate::machine::Time;
use crate::report::diagnostics;
use crate::runtime::files::{Input, Output, STANDARD_INPUT, is_same_file};
use crate::source::{Origin, Sources};
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The first line from this one on at which a process can stop.
fn stop_at(compiled: &Compiled, Place { lines: number, unit }: Place<u64>) -> Reply<(SourceLine, SourceLine)> {
    let asked = SourceLine { source: compiled.source_named(unit)?, number: number as usize };
    let (source, mut stops) = (compiled.source(asked.source), compiled.stops.range(asked..));
    match stops.next().filter(|(line, _)| line.source == asked.source && number > 0) {
        Some((&line, _)) => Ok((asked, line)),
        None if (1..=source.text.lines().count()).contains(&asked.number) => {
            Err(format!("No statement starts on line {number} or after it."))
        }
        None => Err(format!("{} has only the lines 1 to {}.", source.name, source.text.lines().count())),
    }
}

pub fn clear_traces(which: Option<&str>, run: &mut Run) -> Reply {
    let is_meant = |trace: &mut Trace| {
        let Trace { number, process, object, .. } = trace;
        let names = [number.to_string(), object.name.clone(), format!("{process} {}", object.name)];
        let bare = |text: &str| text.replace(char::is_whitespace, "").to_lowercase();
        which.is_none_or(|which| names.iter().any(|name| bare(name) == bare(which)))
    };
    match run.watcher.orders.traces.live.extract_if(.., is_meant).count() {
        0 if which.is_some() => Err("There is no such trace. DISPLAY lists them.".to_owned()),
        cleared => Ok(format!("Cleared {}.\n", count(cleared, "trace"))),
    }
}

fn open(path: &Path) -> Reply<File> {
    let file = if path.is_dir() { Err(std::io::Error::other("it is a folder")) } else { File::open(path) };
    file.map_err(|error| format!("Cannot read {}: {error}.", path.display()))
}

impl Session<'_> {
    pub fn set_breakpoint(&mut self, place: Place<u64>, run: &Run) -> Reply {
        let (compiled, (asked, line)) = (run.compiled, stop_at(run.compiled, place)?);
        self.breakpoints.insert(line);
        let mut text = format!("Breakpoint at line {}", compiled.name_line(line));
        if asked != line {
            text += &format!(", since no statement starts on line {}", asked.number);
        }
        if compiled.stops[&line]
            .iter()
            .any(|&mark| matches!(compiled.executable.symbols.marks[mark].kind, MarkKind::Strip(_)))
        {
            text += ". It is in a vector loop, and stops before each strip; with -O0, in each iteration";
        }
        Ok(text + ".\n")
    }

    pub fn clear_breakpoints(&mut self, place: Option<Place<u64>>, run: &Run) -> Reply {
        let Some(place) = place else {
            return Ok(format!("Cleared {}.\n", count(std::mem::take(&mut self.breakpoints).len(), "breakpoint")));
        };
        let (asked, moved) = stop_at(run.compiled, place)?;
        match [asked, moved].into_iter().find(|line| self.breakpoints.remove(line)) {
            Some(line) => Ok(format!("Cleared the breakpoint at line {}.\n", run.compiled.name_line(line))),
            None => Err(format!("There is no breakpoint at line {}. DISPLAY lists them.", asked.number)),
        }
    }

    pub fn set_trace(&mut self, Subject { process, text }: Subject, run: &mut Run) -> Reply {
        let mut view = Viewpoint::new(run, run.process(process)?);
        let (object, Viewpoint { process, types, .. }) = (view.evaluate(text)?, view);
        let is_same = |it: &&Trace| {
            (it.object.location, it.object.owner, it.types.words(it.object.ty))
                == (object.location, object.owner, types.words(object.ty))
        };
        if let Location::Value(_) = object.location {
            return Err(format!("`{}` is only a value here, which nothing reads or writes.", object.name));
        } else if let Some(trace) = run.watcher.orders.traces.live.iter().find(is_same) {
            return Err(format!("That is trace {} already.", trace.number));
        }
        self.traces_made += 1;
        let trace = run.watcher.orders.traces.live.push_mut(Trace { number: self.traces_made, process, object, types });
        Ok(format!("Trace {} is on {} of process {process}.\n", trace.number, trace.object.name))
    }

    pub fn set_alarm(&mut self, time: Option<Time>, run: &Run) -> String {
        self.alarm = time;
        match time {
            None => "The alarm is off.\n".to_owned(),
            Some(time) if time <= run.machine.now() && run.phase != Phase::Unbegun => {
                format!("The alarm is set for time {time}. That has passed, so it rings after RUN or BACK.\n")
            }
            Some(time) => format!("The alarm is set for time {time}.\n"),
        }
    }

    pub fn set_input(&mut self, path: Option<PathBuf>) -> Reply {
        // To open a named pipe would use it up.
        path.as_deref().filter(|path| path.is_file() || path.is_dir() || !path.exists()).map(open).transpose()?;
        self.setup.input = path;
        Ok(format!("From the next RUN, the program reads {}.\n", name_of(&self.setup.input, "input")))
    }

    pub fn set_output(&mut self, path: Option<PathBuf>) -> Reply {
        path.iter().try_for_each(|path| self.spare_what_is_read(path))?;
        self.output = path;
        Ok(format!("From the next RUN, the program writes {}.\n", name_of(&self.output, "output")))
    }

    fn spare_what_is_read(&self, output: &Path) -> Reply<()> {
        let sources = self.compiled.sources.all().iter().filter(|source| source.origin == Origin::File);
        let data = self.setup.files.iter().map(|(_, path)| path).chain(&self.setup.input).map(PathBuf::as_path);
        let mut used = sources.map(|source| Path::new(&source.name)).chain(data).chain([Path::new(STANDARD_INPUT)]);
        match used.any(|used| is_same_file(used, output)) {
            true => Err(format!("OUTPUT would overwrite {}, which the run uses.", output.display())),
            false if holds_program(output) => {
                Err(format!("OUTPUT would overwrite {}, which is a program or a unit.", output.display()))
            }
            false => Ok(()),
        }
    }

    pub fn open_input(&self) -> Reply<Input<'static>> {
        let Some(path) = &self.setup.input else { return Ok(self.terminal.input()) };
        Ok(Box::new(BufReader::new(open(path)?)))
    }

    pub fn open_output(&self) -> Reply<Output<'static>> {
        let Some(path) = &self.output else { return Ok(Box::new(self.terminal.clone())) };
        self.spare_what_is_read(path)?;
        Ok(Box::new(BufWriter::new(
            File::create(path).map_err(|error| format!("Cannot write {}: {error}.", path.display()))?,
        )))
    }

    /// The program is compiled anew, as if the directive were a last `--set`.
    pub fn direct(&mut self, directive: &str, run: &Run) -> Reply<Next> {
        let mut options = self.setup.options.clone();
        options.directives.push(("command".to_owned(), directive.to_owned()));
        let draw = |found: &Diagnostic, sources: &Sources| diagnostics::text(found, sources, self.setup.has_colour);
        let compiled = Compiled::new(&self.setup, &options)
            .map_err(|(sources, errors)| draw(&errors[0], &sources) + "The machine stays as it was.")?;
        let last = compiled.sources.all().last().expect("the directive is one").start;
        let warnings = compiled.warnings.iter().filter(|warning| warning.span.start >= last);
        let mut text: String = warnings.map(|warning| draw(warning, &compiled.sources)).collect();
        text += &match &compiled.machine.directives_from(&self.compiled.machine)[..] {
            [] if compiled.machine == self.compiled.machine => "The machine is like that already.\n".to_owned(),
            [] => "That holds from the next RUN.\n".to_owned(),
            changes => format!("From the next RUN: {}.\n", changes.join("; ")),
        };
        (self.setup.options, self.compiled) = (options, Rc::new(compiled));
        Ok(if run.phase == Phase::Unbegun { Next::unbegun(text) } else { Next::Say(text) })
    }

    pub fn display(&self, run: &Run) -> String {
        let or_none = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let trace = |it: &Trace| format!("{} on {} of process {}", it.number, it.object.name, it.process);
        let rows = [
            ("Breakpoints", or_none(self.breakpoints.iter().map(|&line| run.compiled.name_line(line)).collect())),
            ("Traces", or_none(run.watcher.orders.traces.live.iter().map(trace).collect())),
            ("Alarm", self.alarm.map_or("off".to_owned(), |time| format!("at time {time}"))),
            ("Profile", self.describe_profile()),
            ("Step process", run.step_process().to_string()),
            ("Input", name_of(&self.setup.input, "input")),
            ("Output", name_of(&self.output, "output")),
        ];
        let mut text = crate::report::table(&rows);
        text.extend(run.compiled.machine.directives().iter().map(|directive| format!("{directive};\n")));
        if self.compiled.machine != run.compiled.machine {
            text += &format!(
                "From the next RUN: {}.\n",
                self.compiled.machine.directives_from(&run.compiled.machine).join("; ")
            );
        }
        text
    }
}

fn name_of(path: &Option<PathBuf>, stream: &str) -> String {
    path.as_ref().map_or(format!("the standard {stream}"), |path| path.display().to_string())
}
