//! The debugger, driven by scripts.

mod commands;
mod invariance;
mod streams;
mod variables;

use crate::common::Job;
use mpas::compile::Options;
use mpas::debugger::{self, Setup, Terminal};
use mpas::transform::{Choices, Level};
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
struct Screen(Arc<Mutex<Vec<u8>>>);

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Debugging<'a> {
    source: &'a str,
    directives: &'a [&'a str],
    choices: Choices,
    unit: Option<&'a str>,
    files: Vec<(String, PathBuf)>,
    ctrl_c: AtomicBool,
}

impl Debugging<'_> {
    fn transcript(&self, script: impl AsRef<[u8]>) -> String {
        self.transcript_of(Cursor::new(script.as_ref().to_vec()))
    }

    fn transcript_of(&self, script: impl io::Read + Send + 'static) -> String {
        let directives = self.directives.iter().map(|it| ("--set".to_owned(), it.to_string())).collect();
        let setup = Setup {
            path: Path::new("test.mpas"),
            text: self.source.as_bytes(),
            find_unit: &|name| {
                Ok(self.unit.filter(|text| text.contains(name)).map(|text| (format!("{name}.mpas"), text.into())))
            },
            options: Options { directives, ..Options::default() },
            choices: self.choices,
            level: Level::Full,
            input: None,
            files: &self.files,
            has_colour: false,
            ctrl_c: &self.ctrl_c,
        };
        let screen = Screen::default();
        debugger::debug(setup, Terminal::scripted(script, screen.clone())).unwrap();
        String::from_utf8_lossy(&screen.0.lock().unwrap()).into_owned()
    }

    /// The same program, for `mpas run`.
    fn job(&self) -> Job {
        self.directives.iter().fold(crate::common::job(self.source).choose(self.choices), |job, it| job.set(it))
    }
}

fn transcript(source: &str, script: &str) -> String {
    Debugging { source, ..Default::default() }.transcript(script)
}

/// The reply to each command.
fn replies(transcript: &str) -> Vec<&str> {
    let commands = transcript.strip_prefix('*').unwrap().split("\n*");
    commands.map(|command| command.split_once('\n').map_or("", |(_, reply)| reply)).collect()
}

/// A program above its transcript, for a snapshot that can be read alone. Commands are separated by `|`.
fn exhibit(source: &str, script: &str) -> String {
    let numbered: String = (1..).zip(source.lines()).map(|(number, line)| format!("{number:>3}  {line}\n")).collect();
    format!("{numbered}\n{}", transcript(source, &lines(script)))
}

fn lines(script: &str) -> String {
    script.split(['|', '\n']).map(str::trim).filter(|it| !it.is_empty()).map(|it| format!("{it}\n")).collect()
}
