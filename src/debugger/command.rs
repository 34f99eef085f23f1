//! From a line at the prompt to a command.

use super::identity::Pid;
use super::keyword::{Keyword, split};
use super::{Reply, help};
use crate::machine::Time;
use crate::machine::description::is_directive;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

pub type Range<T = u64> = RangeInclusive<T>;

pub enum Command<'l> {
    Nothing,
    Move(Motion),
    StepProcess(Pid),
    Break(Place<'l, usize>),
    /// All, if none is named.
    ClearBreak(Option<Place<'l, usize>>),
    Trace(Subject<'l>),
    ClearTrace(Option<&'l str>),
    Alarm(Option<Time>),
    Status(Option<Range>),
    Where(Option<Pid>),
    Write(Subject<'l>),
    Time,
    Utilization(Option<Range>),
    Profile(Option<(Range, Time)>),
    List(Place<'l, Option<Range<usize>>>),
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
    pub process: Option<Pid>,
    pub text: &'l str,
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
    if is_directive(word) {
        return Ok(Command::Directive(line));
    }
    let keyword = word.parse().map_err(|_| help::unknown(line.split_whitespace().next().unwrap_or(line)))?;
    arguments(keyword, rest).ok_or_else(|| format!("{keyword} is used like this:\n{}", help::usage(keyword).trim_end()))
}

fn arguments(keyword: Keyword, text: &str) -> Option<Command<'_>> {
    let bare = |command| text.is_empty().then_some(command);
    let is_off = after("OFF", text) == Some("");
    let count = || optional(text, number).map(|count| count.unwrap_or(1)).filter(|&count| count > 0);
    Some(match keyword {
        Keyword::Run => bare(Command::Move(Motion::Run))?,
        Keyword::Cont => bare(Command::Move(Motion::Continue))?,
        Keyword::Step if let Some(process) = after("PROCESS", text) => Command::StepProcess(pid(process)?),
        Keyword::Step => Command::Move(Motion::Step(count()?)),
        Keyword::Back => Command::Move(Motion::Back(count()?)),
        Keyword::Break => Command::Break(place(text, number)?),
        Keyword::Clear if let Some(line) = after("BREAK", text) => {
            Command::ClearBreak(optional(line, |it| place(it, number))?)
        }
        Keyword::Clear if let Some(trace) = after("TRACE", text) => Command::ClearTrace(optional(trace, Some)?),
        Keyword::Clear => (after("ALARM", text)?.is_empty()).then_some(Command::Alarm(None))?,
        Keyword::Trace => Command::Trace(Some(subject(text)).filter(|it| !it.text.is_empty())?),
        Keyword::Alarm if is_off => Command::Alarm(None),
        Keyword::Alarm => Command::Alarm(Some(number(text)?)),
        Keyword::Status => Command::Status(optional(text, range)?),
        Keyword::Where => Command::Where(optional(text, pid)?),
        Keyword::Write => Command::Write(subject(text)),
        Keyword::Time => bare(Command::Time)?,
        Keyword::Utilization => Command::Utilization(optional(text, range)?),
        Keyword::Profile if is_off => Command::Profile(None),
        Keyword::Profile => {
            let (processors, step) = text.rsplit_once(char::is_whitespace)?;
            Command::Profile(Some((range(processors)?, number(step).filter(|&step| step > 0)?)))
        }
        Keyword::List => Command::List(place(text, |lines| optional(lines, range))?),
        Keyword::Display => bare(Command::Display)?,
        Keyword::Input => Command::Input(file(text)),
        Keyword::Output => Command::Output(file(text)),
        Keyword::Help => Command::Help(text),
        Keyword::Exit => bare(Command::Exit)?,
    })
}

/// Gives `Some(None)` for an empty text, and `None` for one that does not parse.
fn optional<'l, T>(text: &'l str, parse: impl Fn(&'l str) -> Option<T>) -> Option<Option<T>> {
    if text.is_empty() { Some(None) } else { parse(text).map(Some) }
}

fn number<T: FromStr>(text: &str) -> Option<T> {
    text.trim().parse().ok()
}

fn pid(text: &str) -> Option<Pid> {
    number(text).map(Pid)
}

/// `3:7`, `3..7` or `3`.
fn range<T: FromStr + PartialOrd>(text: &str) -> Option<Range<T>> {
    let (first, last) = text.split_once(':').or(text.split_once("..")).unwrap_or((text, text));
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}

fn place<'l, T>(text: &'l str, parse: impl Fn(&'l str) -> Option<T>) -> Option<Place<'l, T>> {
    let (lines, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    Some(Place { lines: parse(lines.trim())?, unit: optional(unit, |unit| after("IN", unit))? })
}

fn subject(text: &str) -> Subject<'_> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match pid(first) {
        Some(process) => Subject { process: Some(process), text: rest.trim() },
        None => Subject { process: None, text },
    }
}

fn file(text: &str) -> Option<PathBuf> {
    let name = text.strip_prefix('=').unwrap_or(text).trim();
    let bare = ['"', '\''].iter().find_map(|&quote| name.strip_prefix(quote)?.strip_suffix(quote));
    Some(bare.unwrap_or(name)).filter(|name| !name.is_empty()).map(PathBuf::from)
}
