//! Where commands come from and replies go. The program shares both, unless INPUT or OUTPUT gives it a file.

use super::completion::Completion;
use crate::limits;
use crate::runtime::files::{Input, Output};
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Editor};
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, ErrorKind, IsTerminal, Read, Write};
use std::sync::Arc;

const PROMPT: &str = "*";
const CTRL_Z: char = '\u{1A}';
/// How much of an unfinished line of the program's is shown again, as the prompt for its input.
const PROMPT_BYTES: usize = 1000;

#[derive(Clone)]
pub struct Terminal(Arc<Mutex<Shared>>);

struct Shared {
    keyboard: Keyboard,
    screen: Output<'static>,
    /// What stands on the last line, if that has not been ended.
    unfinished: Vec<u8>,
    is_interrupted: bool,
}

enum Keyboard {
    Editor(Box<Editor<Completion, DefaultHistory>>),
    /// With whether its last line ended in a CR, after which an LF is no line of its own.
    Script(Input<'static>, bool),
}

impl Terminal {
    /// Standard input and output, with an editor if a person is there.
    pub fn standard() -> Terminal {
        let config = Config::builder().completion_type(CompletionType::List).build();
        let editor = (io::stdin().is_terminal() && io::stdout().is_terminal()).then(|| Editor::with_config(config));
        match editor {
            Some(Ok(mut editor)) => {
                editor.set_helper(Some(Completion::default()));
                Terminal::new(Keyboard::Editor(Box::new(editor)), Box::new(io::stdout()))
            }
            _ if io::stdout().is_terminal() => Terminal::scripted(io::stdin(), io::stdout()),
            _ => Terminal::scripted(io::stdin(), BufWriter::with_capacity(1 << 16, io::stdout())),
        }
    }

    /// Each command is shown after the prompt, so that the replies read as a transcript.
    pub fn scripted(script: impl Read + Send + 'static, screen: impl Write + Send + 'static) -> Terminal {
        let script = BufReader::new(encoding_rs_io::DecodeReaderBytes::new(script));
        Terminal::new(Keyboard::Script(Box::new(script), false), Box::new(screen))
    }

    fn new(keyboard: Keyboard, screen: Output<'static>) -> Terminal {
        Terminal(Arc::new(Mutex::new(Shared { keyboard, screen, unfinished: Vec::new(), is_interrupted: false })))
    }

    /// Starts on a line of its own.
    pub(super) fn say(&self, text: &str) -> io::Result<()> {
        let shared = &mut *self.0.lock();
        if !std::mem::take(&mut shared.unfinished).is_empty() {
            shared.screen.write_all(b"\n")?;
        }
        shared.screen.write_all(text.as_bytes()).and_then(|()| shared.screen.flush())
    }

    /// The next command, unless they have ended. `names` are the variables that it may name.
    pub(super) fn command(&self, names: impl FnOnce() -> Vec<String>) -> io::Result<Option<String>> {
        let Shared { keyboard, screen, .. } = &mut *self.0.lock();
        match keyboard {
            Keyboard::Editor(editor) => {
                editor.helper_mut().expect("it has been given one").names = names();
                match editor.readline(PROMPT) {
                    Ok(line) => editor.add_history_entry(&line).map(|_| Some(line)).map_err(io::Error::other),
                    Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
                    Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => Ok(Some(String::new())),
                    Err(ReadlineError::Eof) => Ok(None),
                    Err(error) => Err(io::Error::other(error)),
                }
            }
            Keyboard::Script(script, is_after_cr) => {
                // Whoever drives the debugger through a pipe may be waiting for the prompt.
                screen.write_all(PROMPT.as_bytes()).and_then(|()| screen.flush())?;
                let line = next_line(script, is_after_cr)?;
                let line = line.map(|line| String::from_utf8_lossy(&line).trim_end_matches(CTRL_Z).trim().to_owned());
                let echo =
                    line.as_deref().unwrap_or_default().trim_start_matches(PROMPT).replace(char::is_control, " ");
                writeln!(screen, "{echo}").and_then(|()| screen.flush()).map(|()| line)
            }
        }
    }

    /// Whether Ctrl-C has been pressed in place of the program's input, since this was last asked.
    pub(super) fn take_interruption(&self) -> bool {
        std::mem::take(&mut self.0.lock().is_interrupted)
    }

    /// The program takes a whole line whenever it needs more, and never looks ahead at the commands.
    pub(super) fn input(&self) -> Input<'static> {
        Box::new(BufReader::new(Lines { terminal: self.clone(), line: Cursor::default() }))
    }
}

/// Without its end, which is an LF, a CR or both.
fn next_line(script: &mut Input, is_after_cr: &mut bool) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    for byte in script.bytes() {
        let byte = byte?;
        match (byte, std::mem::replace(is_after_cr, byte == b'\r')) {
            (b'\n', true) => {}
            (b'\n' | b'\r', _) => return Ok(Some(line)),
            _ if line.len() as u64 == limits::LINE_BYTES => {
                return Err(io::Error::other(format!("a line is longer than {} MiB", limits::LINE_BYTES >> 20)));
            }
            _ => line.push(byte),
        }
    }
    Ok(Some(line).filter(|line| !line.is_empty()))
}

impl Shared {
    fn line_for_program(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.screen.flush()?;
        let editor = match &mut self.keyboard {
            Keyboard::Script(script, is_after_cr) => return next_line(script, is_after_cr),
            Keyboard::Editor(editor) => editor,
        };
        match editor.readline(&*String::from_utf8_lossy(&std::mem::take(&mut self.unfinished))) {
            Ok(line) => Ok(Some(line.into_bytes())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => {
                self.is_interrupted = matches!(error, ReadlineError::Interrupted);
                Err(io::Error::other(error))
            }
        }
    }
}

struct Lines {
    terminal: Terminal,
    line: Cursor<Vec<u8>>,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty()
            && let Some(line) = self.terminal.0.lock().line_for_program()?
        {
            self.line = Cursor::new([line, vec![b'\n']].concat());
        }
        self.line.read(buffer)
    }
}

/// The program's output.
impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Shared { screen, unfinished, .. } = &mut *self.0.lock();
        let last_line = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        if last_line.len() < bytes.len() {
            unfinished.clear();
        }
        unfinished.extend(last_line.iter().take(PROMPT_BYTES - unfinished.len()));
        screen.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().screen.flush()
    }
}
