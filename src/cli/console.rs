//! Standard output and standard error, in the form that the user has asked for.

use super::arguments::{Format, Style};
use super::{Done, Failure, terminal};
use crate::diagnostic::Diagnostic;
use crate::isa::Executable;
use crate::limits;
use crate::machine::races::Races;
use crate::report;
use crate::source::{Origin, Sources};
use clap::ColorChoice;
use std::io::{self, ErrorKind, IsTerminal, Write};

pub struct Console {
    pub format: Format,
    pub is_quiet: bool,
    colour: ColorChoice,
    /// What the diagnostics point into.
    pub sources: Sources,
    /// Whether the diagnostics are what a script has asked for, and so go to standard output.
    pub diagnostics_are_output: bool,
}

impl Console {
    pub fn new(style: &Style) -> Console {
        Console {
            format: style.format,
            is_quiet: style.quiet,
            colour: style.color,
            sources: Sources::default(),
            diagnostics_are_output: false,
        }
    }

    /// The same, for diagnostics that point into other texts.
    pub fn about(&self, sources: Sources) -> Console {
        Console { sources, ..*self }
    }

    fn colours(&self, stream: impl IsTerminal) -> bool {
        match self.colour {
            ColorChoice::Auto => {
                stream.is_terminal()
                    && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                    && terminal::knows_colours()
            }
            choice => choice == ColorChoice::Always,
        }
    }

    pub fn colours_output(&self) -> bool {
        self.colours(io::stdout())
    }

    pub fn colours_remarks(&self) -> bool {
        self.colours(io::stderr())
    }

    pub fn shows_progress(&self) -> bool {
        !self.is_quiet && io::stderr().is_terminal() && !console::is_dumb()
    }

    /// Writes a command's result. A reader that has gone away has had all that it wanted.
    pub fn print(&self, text: &(impl AsRef<[u8]> + ?Sized)) -> Done {
        match io::stdout().write_all(text.as_ref()).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(self.refuse(format!("cannot write the output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn remark(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Says why a call cannot be carried out.
    pub fn refuse(&self, message: impl AsRef<str>) -> Failure {
        self.remark(&format!("error: {}\n", report::text::printable(message.as_ref())));
        Failure::Call
    }

    pub fn text(&self, diagnostic: &Diagnostic) -> String {
        match self.format {
            Format::Json => report::diagnostics::json(diagnostic, &self.sources),
            _ => report::diagnostics::text(diagnostic, &self.sources, self.colours(io::stderr())),
        }
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) {
        let text = self.text(diagnostic);
        if self.diagnostics_are_output { _ = self.print(&text) } else { self.remark(&text) }
    }

    pub fn warnings(&self, warnings: &[Diagnostic]) {
        warnings
            .iter()
            .take(if self.is_quiet { 0 } else { limits::DIAGNOSTICS })
            .for_each(|warning| self.diagnostic(warning));
    }

    /// They have been asked for, so `--quiet` does not hide them.
    pub fn races(&self, races: &Races, executable: &Executable) {
        let wording = report::races::Wording { executable, sources: &self.sources };
        self.remark(&match self.format {
            Format::Text | Format::Dot | Format::Csv => wording.text(races, self.colours(io::stderr())),
            Format::Json => wording.json(races),
        });
    }

    pub fn point_to_explanation(&self, errors: &[Diagnostic]) {
        if let (Some(line), Format::Text) = (report::diagnostics::pointer(errors), self.format) {
            self.remark(&line);
        }
    }

    /// Shows why a compilation failed.
    pub fn errors(&self, errors: &[Diagnostic]) -> Failure {
        errors.iter().take(limits::DIAGNOSTICS).for_each(|error| self.diagnostic(error));
        if errors.len() > limits::DIAGNOSTICS && self.format == Format::Text {
            self.remark(&format!("There are more errors than these {}.\n", limits::DIAGNOSTICS));
        }
        self.point_to_explanation(errors);
        self.blame(errors)
    }

    /// An error in an option is the call's fault, not the source's.
    pub fn blame(&self, errors: &[Diagnostic]) -> Failure {
        if errors.iter().any(|error| self.sources.of(error.span).origin == Origin::Option) {
            Failure::Call
        } else {
            Failure::Source
        }
    }
}
