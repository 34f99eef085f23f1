//! Where commands come from and replies go. The program shares both, unless INPUT or OUTPUT gives it a file.

use super::completion::Completion;
use crate::limits;
use crate::report::text::printable;
use crate::runtime::files::{Input, Output};
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Editor};
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, IsTerminal, Read, Write};
use std::sync::Arc;

const PROMPT: &str = "*";
/// Old editors end a file with it.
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
    Script(Script),
}

impl Terminal {
    /// Standard input and `screen`, which leads to standard output. If a person is at both, there is a line editor.
    pub fn standard(screen: Output<'static>) -> Terminal {
        let config = Config::builder().completion_type(CompletionType::List).build();
        match (io::stdin().is_terminal() && io::stdout().is_terminal()).then(|| Editor::with_config(config)) {
            Some(Ok(mut editor)) => {
                editor.set_helper(Some(Completion::default()));
                Terminal::new(Keyboard::Editor(Box::new(editor)), screen)
            }
            _ => Terminal::scripted(io::stdin(), screen),
        }
    }

    /// Each command is shown after the prompt, so that the replies read as a transcript.
    pub fn scripted(script: impl Read + Send + 'static, screen: impl Write + Send + 'static) -> Terminal {
        let input = Box::new(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(script)));
        Terminal::new(Keyboard::Script(Script { input, is_after_cr: false }), Box::new(screen))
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
            Keyboard::Script(script) => {
                // Whoever drives the debugger through a pipe may be waiting for the prompt.
                screen.write_all(PROMPT.as_bytes()).and_then(|()| screen.flush())?;
                let line = script.next_line()?;
                let line = line.map(|line| String::from_utf8_lossy(&line).trim_end_matches(CTRL_Z).trim().to_owned());
                let echo = printable(line.as_deref().unwrap_or_default().trim_start_matches(PROMPT));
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

/// Commands that nobody types.
struct Script {
    input: Input<'static>,
    /// Whether the last line ended in a CR, after which an LF is no line of its own.
    is_after_cr: bool,
}

impl Script {
    /// Without its end, which is an LF, a CR or both. Nothing beyond that is waited for.
    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        for byte in self.input.by_ref().bytes() {
            let byte = byte?;
            match (byte, std::mem::replace(&mut self.is_after_cr, byte == b'\r')) {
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
}

impl Shared {
    fn line_for_program(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.screen.flush()?;
        let editor = match &mut self.keyboard {
            Keyboard::Script(script) => return script.next_line(),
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

/// The program's input.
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
