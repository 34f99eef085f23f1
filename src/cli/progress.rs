//! A line on the terminal that shows how far a long run or sweep has got.
//!
//! The program shares that terminal. So the line goes before any output, and stays away while a line of
//! output is unfinished or the program waits for input.

use crate::runtime::interrupt::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A shorter run shows nothing.
const SHORT_RUN: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub struct ProgressLine(Arc<Mutex<Screen>>);

#[derive(Default)]
struct Screen {
    /// While the line is shown.
    bar: Option<ProgressBar>,
    is_within_line: bool,
    waits_for_input: bool,
}

impl Screen {
    fn hide(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl ProgressLine {
    /// Shows the line while `job` runs.
    pub fn during<T>(&self, progress: &Progress, job: impl FnOnce() -> T) -> T {
        self.every(REFRESH, |elapsed| self.show_run(elapsed, progress), job)
    }

    /// Calls `round` with the time so far, again and again while `job` runs, and takes the line away in the end.
    pub fn every<T>(&self, period: Duration, round: impl Fn(Duration) + Send, job: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (start, (_while_running, ending)) = (Instant::now(), mpsc::channel::<()>());
            scope.spawn(move || {
                while ending.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                    round(start.elapsed());
                }
                self.0.lock().hide();
            });
            job()
        })
    }

    fn show_run(&self, elapsed: Duration, progress: &Progress) {
        let figures =
            [("model time", &progress.time), ("processes", &progress.processes), ("messages", &progress.messages)];
        let known = figures.into_iter().map(|(name, count)| (name, count.load(Relaxed))).filter(|figure| figure.1 > 1);
        let figures: String = known.map(|(name, count)| format!(", {name} {count}")).collect();
        self.show(elapsed, "{wide_msg}", |bar| {
            bar.set_message(format!("Running for {} s{figures}. Ctrl-C stops it.", elapsed.as_secs()))
        });
    }

    pub fn show_points(&self, elapsed: Duration, done: usize, all: usize) {
        self.show(elapsed, "{bar:20} {wide_msg}", |bar| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
            bar.set_message(format!("{done} of {all} points in {} s. Ctrl-C keeps those.", elapsed.as_secs()));
        });
    }

    fn show(&self, elapsed: Duration, template: &str, update: impl FnOnce(&ProgressBar)) {
        let mut screen = self.0.lock();
        if elapsed >= SHORT_RUN && !screen.is_within_line && !screen.waits_for_input {
            let style = || ProgressStyle::with_template(template).expect("the template is right");
            update(screen.bar.get_or_insert_with(|| ProgressBar::new(1).with_style(style())));
        }
    }

    /// Keeps the line away while `job` reads from the terminal.
    pub fn without<T>(&self, job: impl FnOnce() -> T) -> T {
        let wait = |waits| {
            let mut screen = self.0.lock();
            screen.hide();
            screen.waits_for_input = waits;
        };
        wait(true);
        let result = job();
        wait(false);
        result
    }

    /// The same stream, for a program that shares the terminal with this line.
    pub fn beside<S>(&self, stream: S) -> Beside<S> {
        Beside { stream, line: self.clone() }
    }
}

pub struct Beside<S> {
    stream: S,
    line: ProgressLine,
}

impl<S: Write> Write for Beside<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut screen = self.line.0.lock();
        screen.hide();
        let written = self.stream.write(bytes)?;
        screen.is_within_line = bytes[..written].last().map_or(screen.is_within_line, |&last| last != b'\n');
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl<S: Read> Read for Beside<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (result, mut screen) = (self.stream.read(buffer), self.line.0.lock());
        screen.hide();
        screen.waits_for_input = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        // The user has ended the prompt's line.
        screen.is_within_line &= screen.waits_for_input;
        result
    }
}
