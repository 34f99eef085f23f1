//! Stops a run at Ctrl-C, or when its real time is up.

use super::Failure;
use crate::runtime::interrupt::Interrupt;
use std::fmt;
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// How long an interrupted run has to stop by itself. It cannot while a write of its output blocks.
const GRACE: Duration = Duration::from_secs(2);
const REMINDER: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    CtrlC,
    Timeout(Duration),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::CtrlC => f.write_str("Ctrl-C"),
            Cause::Timeout(time) => write!(f, "the timeout of {} seconds", time.as_secs_f64()),
        }
    }
}

/// Runs `job`, and interrupts it if need be. Gives its result, with the cause if it was interrupted.
/// If it does not stop, `last_words` are said and the process exits.
pub fn watch<T>(
    timeout: Option<Duration>,
    last_words: impl FnOnce(Cause) + Send,
    job: impl FnOnce(&Interrupt) -> T,
) -> (T, Option<Cause>) {
    // `None` says that the job is done.
    let (sender, news) = mpsc::channel();
    let on_ctrl_c = sender.clone();
    // Without a handler Ctrl-C still ends the process, only with less to say.
    let _ = ctrlc::set_handler(move || _ = on_ctrl_c.send(Some(Cause::CtrlC)));
    let interrupt = &Interrupt::default();
    std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let timeout = timeout.unwrap_or(Duration::MAX);
            let cause = news.recv_timeout(timeout).unwrap_or(Some(Cause::Timeout(timeout)))?;
            let since = Instant::now();
            while since.elapsed() < GRACE {
                interrupt.raise();
                if news.recv_timeout(REMINDER) == Ok(None) {
                    return Some(cause);
                }
            }
            last_words(cause);
            std::process::exit(Failure::Run as i32)
        });
        let done = SayDone(sender);
        let result = job(interrupt);
        drop(done);
        (result, watchdog.join().expect("the watchdog does not panic"))
    })
}

/// Tells the watchdog that the job is over, even if it has panicked.
struct SayDone(mpsc::Sender<Option<Cause>>);

impl Drop for SayDone {
    fn drop(&mut self) {
        let _ = self.0.send(None);
    }
}
