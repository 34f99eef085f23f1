//! From a line at the prompt to a command.

use super::{Reply, help};
use crate::machine::Time;
use crate::machine::description::DIRECTIVES;
use std::ops::RangeInclusive;
use std::path::PathBuf;

pub type Range = RangeInclusive<u64>;

pub enum Command<'l> {
    Nothing,
    Move(Motion),
    StepProcess(u64),
    Break(Place<'l, u64>),
    /// All, if none is named.
    ClearBreak(Option<Place<'l, u64>>),
    Trace(Subject<'l>),
    ClearTrace(Option<&'l str>),
    Alarm(Option<Time>),
    Status(Option<Range>),
    Where(Option<u64>),
    Write(Subject<'l>),
    Time,
    Utilization(Option<Range>),
    Profile(Option<(Range, Time)>),
    List(Place<'l, Option<Range>>),
    Display,
    Input(Option<PathBuf>),
    Output(Option<PathBuf>),
    Directive(&'l str),
    Help(&'l str),
    Exit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Run,
    Continue,
    Step(u64),
    Back(u64),
}

/// Lines of the program, or of one of its units.
pub struct Place<'l, T> {
    pub lines: T,
    pub unit: Option<&'l str>,
}

/// A variable as a process sees it.
pub struct Subject<'l> {
    pub process: Option<u64>,
    pub text: &'l str,
}

/// The first word of a text, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// The rest of a text, if this is its first word.
fn after<'l>(keyword: &str, text: &'l str) -> Option<&'l str> {
    let (word, rest) = split(text);
    word.eq_ignore_ascii_case(keyword).then_some(rest)
}

pub fn parse(line: &str) -> Reply<Command<'_>> {
    // The manual prints each command after its prompt, and a habit of Pascal ends it with a semicolon.
    let line = line.trim().trim_start_matches('*').trim_end_matches(';').trim();
    if line.is_empty() || ["#", "//", "{"].iter().any(|comment| line.starts_with(comment)) {
        return Ok(Command::Nothing);
    }
    let (word, rest) = if line == "?" { ("HELP", "") } else { split(line) };
    let word = word.to_uppercase();
    if DIRECTIVES.contains(&&*word) {
        return Ok(Command::Directive(line));
    }
    let Some(name) = help::name_of(&word) else {
        let word = line.split_whitespace().next().unwrap_or(line);
        let shown: String = word.chars().take(40).flat_map(char::escape_debug).collect();
        return Err(match help::meant_by(word) {
            _ if word.parse::<f64>().is_ok_and(f64::is_finite) => format!(
                "There is no command `{shown}`. If that is input, give it after the RUN, CONT or STEP that reads it."
            ),
            Some(meant) => format!("There is no command `{shown}`. Did you mean {meant}?"),
            None => format!("There is no command `{shown}`. HELP lists them."),
        });
    };
    arguments(name, rest).ok_or_else(|| format!("{name} is used like this:\n{}", help::usage(name).trim_end()))
}

fn arguments<'l>(name: &str, text: &'l str) -> Option<Command<'l>> {
    let bare = |command| text.is_empty().then_some(command);
    let is_off = after("OFF", text) == Some("");
    let count = || optional(text, number).map(|count| count.unwrap_or(1)).filter(|&count| count > 0);
    Some(match name {
        "RUN" => bare(Command::Move(Motion::Run))?,
        "CONT" => bare(Command::Move(Motion::Continue))?,
        "STEP" if let Some(process) = after("PROCESS", text) => Command::StepProcess(number(process)?),
        "STEP" => Command::Move(Motion::Step(count()?)),
        "BACK" => Command::Move(Motion::Back(count()?)),
        "BREAK" => Command::Break(place(text, number)?),
        "CLEAR" if let Some(line) = after("BREAK", text) => {
            Command::ClearBreak(optional(line, |it| place(it, number))?)
        }
        "CLEAR" if let Some(trace) = after("TRACE", text) => Command::ClearTrace(optional(trace, Some)?),
        "CLEAR" => (after("ALARM", text)?.is_empty()).then_some(Command::Alarm(None))?,
        "TRACE" => Command::Trace(Some(subject(text)).filter(|it| !it.text.is_empty())?),
        "ALARM" if is_off => Command::Alarm(None),
        "ALARM" => Command::Alarm(Some(number(text)?)),
        "STATUS" => Command::Status(optional(text, range)?),
        "WHERE" => Command::Where(optional(text, number)?),
        "WRITE" => Command::Write(subject(text)),
        "TIME" => bare(Command::Time)?,
        "UTILIZATION" => Command::Utilization(optional(text, range)?),
        "PROFILE" if is_off => Command::Profile(None),
        "PROFILE" => {
            let (processors, step) = text.rsplit_once(char::is_whitespace)?;
            Command::Profile(Some((range(processors)?, number(step).filter(|&step| step > 0)?)))
        }
        "LIST" => Command::List(place(text, |lines| optional(lines, range))?),
        "DISPLAY" => bare(Command::Display)?,
        "INPUT" => Command::Input(file(text)),
        "OUTPUT" => Command::Output(file(text)),
        "HELP" => Command::Help(text),
        _ => bare(Command::Exit)?,
    })
}

fn optional<'l, T>(text: &'l str, parse: impl Fn(&'l str) -> Option<T>) -> Option<Option<T>> {
    if text.is_empty() { Some(None) } else { parse(text).map(Some) }
}

fn number(text: &str) -> Option<u64> {
    text.trim().parse().ok()
}

/// `3:7`, `3..7` or `3`.
fn range(text: &str) -> Option<Range> {
    let (first, last) = text.split_once(':').or(text.split_once("..")).unwrap_or((text, text));
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}

fn place<'l, T>(text: &'l str, parse: impl Fn(&'l str) -> Option<T>) -> Option<Place<'l, T>> {
    let (lines, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    Some(Place { lines: parse(lines.trim())?, unit: optional(unit, |unit| after("IN", unit))? })
}

fn subject(text: &str) -> Subject<'_> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match number(first) {
        Some(process) => Subject { process: Some(process), text: rest.trim() },
        None => Subject { process: None, text },
    }
}

fn file(text: &str) -> Option<PathBuf> {
    let name = text.strip_prefix('=').unwrap_or(text).trim();
    let bare = ['"', '\''].iter().find_map(|&quote| name.strip_prefix(quote)?.strip_suffix(quote));
    Some(bare.unwrap_or(name)).filter(|name| !name.is_empty()).map(PathBuf::from)
}
