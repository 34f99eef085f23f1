//! `mpas run --html`, `--trace` and `--profile`

use crate::cli::arguments::Format;
use crate::cli::console::Console;
use crate::cli::{Done, outputs};
use crate::diagnostic::Diagnostic;
use crate::isa::{Executable, cues};
use crate::limits;
use crate::machine::description::Description;
use crate::machine::timeline::{Profile, Recording};
use crate::report::html::placeholder;
use crate::report::html::run::{self as page, Excerpt};
use crate::report::record::Record;
use crate::report::{perfetto, profile};
use crate::run::Statistics;
use crate::runtime::files::Streams;
use crate::source::Sources;
use clap::value_parser;
use parking_lot::Mutex;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(next_help_heading = "Charts")]
#[group(skip)]
pub struct Charts {
    /// Write a page of charts here, however the run ends
    #[arg(long, value_name = "FILE", conflicts_with = "native")]
    pub html: Option<PathBuf>,
    /// Write a trace here that Perfetto opens, however the run ends
    #[arg(long, value_name = "FILE", conflicts_with = "native")]
    pub trace: Option<PathBuf>,
    /// Show each processor's utilisation over time, as text
    #[arg(long, conflicts_with = "native")]
    profile: bool,
    /// The processors in the profile [default: all that are used]
    #[arg(long, value_name = "P:Q", requires = "profile", value_parser = range)]
    profile_range: Option<(u32, u32)>,
    /// The time for each line of the profile [default: so that it fits a screen]
    #[arg(long, value_name = "TIME", requires = "profile", value_parser = value_parser!(u64).range(1..=limits::TIME))]
    profile_step: Option<u64>,
    #[arg(skip)]
    output: Arc<Mutex<Excerpt>>,
}

fn range(text: &str) -> Result<(u32, u32), String> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok()).filter(|(first, last)| first <= last);
    range.ok_or_else(|| "expected the first and the last processor, as in 0:15".to_owned())
}

impl Charts {
    pub fn reserve(&self, program: &Path, console: &Console) -> Done {
        outputs::reserve(&self.html, &placeholder(&program.display().to_string()), console)?;
        outputs::reserve(&self.trace, perfetto::EMPTY, console)
    }

    /// Makes the machine record what they need, if any is wanted.
    pub fn prepare(&self, executable: &mut Executable, machine: &mut Description, sources: &Sources) {
        let needs_lines = self.html.is_some() || self.trace.is_some();
        if needs_lines {
            cues::add(executable, sources);
        }
        let profile = Profile { processors: self.profile_range, step: self.profile_step };
        let details = self.trace.as_ref().map_or(0, |_| limits::TRACE_DETAILS);
        machine.record = (needs_lines || self.profile).then_some(Recording { profile, details });
    }

    /// Keeps the start of the output for the page.
    pub fn listen_to<'a>(&self, streams: Streams<'a>) -> Streams<'a> {
        match self.html {
            Some(_) => Streams { output: Box::new(Tee(streams.output, self.output.clone())), ..streams },
            None => streams,
        }
    }

    /// `error` says why the run, or its baseline, did not finish.
    pub fn show(
        &self,
        (executable, machine): (&Executable, &Description),
        figures: &Statistics,
        error: Option<&Diagnostic>,
        console: &Console,
    ) -> Done {
        let Statistics::Model(run @ crate::machine::Statistics { timeline: Some(timeline), .. }) = figures else {
            return Ok(());
        };
        match console.format {
            _ if !self.profile => {}
            Format::Json => console.remark(&profile::json(&timeline.utilisation)),
            _ => console.remark(&format!("\n{}", profile::chart(&timeline.utilisation, 0))),
        }
        if let Some(cut) = timeline.details.cut_at.filter(|_| self.trace.is_some() && console.format != Format::Json) {
            console.remark(&format!(
                "note: the trace ends at time {cut} of {}, since it holds about {} events at most.\n",
                run.parallel_time,
                limits::TRACE_DETAILS
            ));
        }
        let record = Record { executable, sources: &console.sources, machine, run, timeline };
        let page = outputs::write(&self.html, || page::page(&record, error, &self.output.lock()), console);
        page.and(outputs::save(&self.trace, console, |out| perfetto::write(record, out)))
    }
}

struct Tee<W>(W, Arc<Mutex<Excerpt>>);

impl<W: Write> Write for Tee<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (written, mut excerpt) = (self.0.write(bytes)?, self.1.lock());
        let kept = written.min(limits::OUTPUT_SHOWN - excerpt.bytes.len());
        excerpt.bytes.extend(&bytes[..kept]);
        excerpt.is_cut |= kept < written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
