//! What the Tab key offers: commands, their keywords, the names in scope, and files.

use super::help;
use super::keyword::split;
use super::names::Viewpoint;
use super::run::Run;
use crate::ir::Type;
use crate::machine::topology::FAMILIES;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Completion {
    pub names: Vec<String>,
    files: FilenameCompleter,
}

/// What the step process sees, and the variables and fields that others may.
pub fn names(run: &Run) -> Vec<String> {
    let (program, types) = (&run.compiled.program, &run.compiled.program.types);
    let mut names = run.subject(None).map(|process| Viewpoint::new(run, process).names()).unwrap_or_default();
    let variables = program.variables.values().filter(|variable| !program.library.holds(variable.span));
    let fields = types.all().flat_map(|ty| if let Type::Record(it) = &types[ty] { &it.fields[..] } else { &[] });
    names.extend(variables.map(|it| &it.name).chain(fields.map(|it| &it.name)).map(|name| name.to_string()));
    names
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = line[..end].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        let (typed, (command, arguments)) = (line[before.len()..end].to_lowercase(), split(before));
        let words: Vec<&str> = match (&*command.to_uppercase(), arguments) {
            ("" | "HELP", "") => help::words().collect(),
            ("INPUT" | "OUTPUT", _) => return self.files.complete_path(line, end),
            ("WRITE" | "TRACE", _) => self.names.iter().map(String::as_str).collect(),
            ("CLEAR", "") => vec!["ALARM", "BREAK", "TRACE"],
            ("STEP", "") => vec!["PROCESS"],
            ("ALARM" | "PROFILE", "") => vec!["OFF"],
            ("CONGESTION" | "VARIATION" | "VECTOR" | "CACHE", "") => vec!["OFF", "ON"],
            ("ARCHITECTURE", "") => FAMILIES.iter().map(|family| family.name).collect(),
            _ => Vec::new(),
        };
        let fitting: BTreeSet<&str> =
            words.into_iter().filter(|word| word.to_lowercase().starts_with(&typed)).collect();
        let pair = |word: &str| Pair { display: word.into(), replacement: word.into() };
        Ok((before.len(), fitting.into_iter().map(pair).collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}
impl Validator for Completion {}
impl Helper for Completion {}
