//! Files: the standard two, those that the user has bound to the host's, and temporary ones.
//!
//! A file variable is a word that is set once the file has been opened, followed by its buffer variable.
//! The file itself is found by the variable's address.

use super::format::Unwritten;
use super::memory::Memory;
use super::outcome::{Fault, Hoard};
use super::text::TextReader;
use crate::ir::Word;
use crate::isa::{Executable, FileOp, Payload, Shelf};
use crate::limits;
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Input<'a> = Box<dyn BufRead + Send + 'a>;
pub type Output<'a> = Box<dyn Write + Send + 'a>;

/// All of the outside world that a program can reach.
pub struct Streams<'a> {
    /// It may answer `WouldBlock` while nothing has come.
    pub input: Input<'a>,
    pub output: Output<'a>,
    /// The host's file for the file variable at each address.
    pub bound: FxHashMap<Word, PathBuf>,
}

/// The addresses of the files in the program's heading that are given by their names, each with its path.
pub fn bind(files: &[(String, PathBuf)], executable: &Executable) -> Result<FxHashMap<Word, PathBuf>, String> {
    files.iter().map(|(name, path)| Ok((executable.external_file(name)?, path.clone()))).collect()
}

/// Opens the files that the user has bound.
pub trait Disk: Send {
    fn open(&mut self, path: &Path) -> io::Result<Input<'static>>;
    fn create(&mut self, path: &Path) -> io::Result<Output<'static>>;
}

struct HostDisk;

impl Disk for HostDisk {
    fn open(&mut self, path: &Path) -> io::Result<Input<'static>> {
        Ok(Box::new(BufReader::new(std::fs::File::open(path)?)))
    }

    fn create(&mut self, path: &Path) -> io::Result<Output<'static>> {
        Ok(Box::new(BufWriter::new(std::fs::File::create(path)?)))
    }
}

#[derive(Debug)]
pub enum FileFault {
    /// With what was to be read.
    EndOfFile(&'static str),
    NotANumber {
        wanted: &'static str,
        found: String,
        line: u64,
    },
    TooLarge {
        wanted: &'static str,
        found: String,
        line: u64,
    },
    DecimalComma {
        found: String,
        line: u64,
    },
    LongLine,
    NotReading,
    NotWriting,
    /// RESET of a file that has no contents; with its name, if it is in the program's header.
    NeverWritten(Option<String>),
    Width(Word),
    Host(Option<PathBuf>, io::Error),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> FileFault {
        FileFault::Host(None, error)
    }
}

impl From<FileFault> for Fault {
    fn from(fault: FileFault) -> Fault {
        Fault::File(fault)
    }
}

enum Mode<'a> {
    Text(TextReader<'a>),
    /// With the next component, once it has been fetched.
    Components(Input<'a>, Vec<u8>),
    Host(Output<'a>),
    Memory(Vec<u8>),
}

struct File<'a> {
    mode: Mode<'a>,
    /// What a temporary file holds, while it is being read.
    contents: Arc<[u8]>,
    /// Whether the buffer variable has been brought up to date since the file last moved on.
    is_buffered: bool,
    /// Whether the line being written has anything in it.
    is_mid_line: bool,
}

impl<'a> File<'a> {
    fn new(mode: Mode<'a>) -> File<'a> {
        File { mode, contents: Arc::default(), is_buffered: false, is_mid_line: false }
    }

    fn temporary_bytes(&self) -> u64 {
        (if let Mode::Memory(bytes) = &self.mode { bytes.len() } else { self.contents.len() }) as u64
    }

    fn text(&mut self) -> Result<&mut TextReader<'a>, FileFault> {
        if let Mode::Text(reader) = &mut self.mode { Ok(reader) } else { Err(FileFault::NotReading) }
    }

    /// The next component as it is stored, which is nothing at the end of the file.
    fn component(&mut self, payload: Payload) -> Result<&[u8], FileFault> {
        let size = if let Payload::Block(words) = payload { 8 * words as usize } else { 1 };
        match &mut self.mode {
            Mode::Text(reader) => Ok(match reader.upcoming()? {
                [b'\n', ..] => b" ",
                rest => &rest[..rest.len().min(1)],
            }),
            Mode::Components(input, next) => {
                if next.is_empty() && ![0, size].contains(&input.take(size as u64).read_to_end(next)?) {
                    return Err(FileFault::EndOfFile("the rest of a component"));
                }
                Ok(next)
            }
            _ => Err(FileFault::NotReading),
        }
    }

    /// Copies the next component to memory, if there is one.
    fn fetch(&mut self, payload: Payload, memory: &Memory, to: Word) -> Result<(), FileFault> {
        let component = self.component(payload)?;
        match (payload, component) {
            (Payload::Block(words), _) => {
                let values = component.as_chunks().0.iter().map(|&bytes| Word::from_le_bytes(bytes));
                (to..to + Word::from(words)).zip(values).for_each(|(at, value)| memory.store(at, value));
            }
            (_, [byte, ..]) => memory.store(to, (*byte).into()),
            (_, []) => {}
        }
        Ok(())
    }

    /// GET. Gives the first byte of what it passes.
    fn advance(&mut self, payload: Payload) -> Result<u8, FileFault> {
        let wanted = if payload == Payload::Text { "a CHAR" } else { "another component" };
        let &first = self.component(payload)?.first().ok_or(FileFault::EndOfFile(wanted))?;
        match &mut self.mode {
            Mode::Components(_, next) => next.clear(),
            _ => _ = self.text()?.next()?,
        }
        Ok(first)
    }
}

pub struct Files<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    open: FxHashMap<Word, File<'a>>,
    bound: FxHashMap<Word, PathBuf>,
    pub disk: Box<dyn Disk>,
    temporary_bytes: u64,
    /// How many characters of input were last put on the shelf.
    shelved: Word,
    /// Whether anything has been written since the last flush.
    has_written: bool,
}

impl<'a> Files<'a> {
    pub fn new(
        executable: &'a Executable,
        memory: &'a Memory,
        Streams { input, output, bound }: Streams<'a>,
    ) -> Files<'a> {
        let mut files = Files {
            executable,
            memory,
            open: FxHashMap::default(),
            bound,
            disk: Box::new(HostDisk),
            temporary_bytes: 0,
            shelved: 0,
            has_written: false,
        };
        files.insert(executable.input, File::new(Mode::Text(TextReader::new(input, true))));
        files.insert(executable.output, File::new(Mode::Host(output)));
        files
    }

    fn insert(&mut self, address: Word, file: File<'a>) {
        self.memory.store(address, 1);
        self.temporary_bytes += file.temporary_bytes();
        self.temporary_bytes -= self.open.insert(address, file).map_or(0, |old| old.temporary_bytes());
    }

    /// A file whose variable has gone leaves its entry behind, but a new variable there starts at zero.
    fn get(&mut self, address: Word) -> Option<&mut File<'a>> {
        self.open.get_mut(&address).filter(|_| self.memory.load(address) != 0)
    }

    pub fn write(&mut self, unwritten: &mut Unwritten) -> Result<(), Fault> {
        unwritten.drain(|address, text| self.append(address, text))
    }

    fn append(&mut self, address: Word, bytes: &[u8]) -> Result<(), Fault> {
        self.has_written = true;
        let file = self.get(address).ok_or(FileFault::NotWriting)?;
        file.is_mid_line = bytes.last().map_or(file.is_mid_line, |last| !matches!(last, b'\n' | b'\x0C'));
        match &mut file.mode {
            Mode::Host(output) => output.write_all(bytes).map_err(|error| self.host_fault(address, error)),
            Mode::Memory(contents) => {
                contents.try_reserve(bytes.len()).map_err(|_| Fault::OutOfMemory(Hoard::Files))?;
                contents.extend(bytes);
                self.temporary_bytes += bytes.len() as u64;
                if self.temporary_bytes > limits::BUFFERED_BYTES {
                    Err(Fault::OutOfMemory(Hoard::Files))
                } else {
                    Ok(())
                }
            }
            _ => Err(FileFault::NotWriting.into()),
        }
    }

    fn host_fault(&self, address: Word, error: io::Error) -> Fault {
        FileFault::Host(self.bound.get(&address).cloned(), error).into()
    }

    fn flush_one(&mut self, address: Word) -> Result<(), Fault> {
        match self.open.get_mut(&address).map(|file| &mut file.mode) {
            Some(Mode::Host(output)) => output.flush().map_err(|error| self.host_fault(address, error)),
            _ => Ok(()),
        }
    }

    pub fn flush(&mut self) -> Result<(), Fault> {
        self.has_written = false;
        let addresses: Vec<Word> = self.bound.keys().copied().chain([self.executable.output]).collect();
        // One file's failure must not lose another's contents.
        addresses.into_iter().map(|address| self.flush_one(address)).fold(Ok(()), Result::and)
    }

    pub fn operate(&mut self, op: FileOp, payload: Payload, address: Word, to: Word) -> Result<Word, Fault> {
        let (memory, Some(shelf)) =
            (self.memory, self.executable.shelves.input.filter(|_| address == self.executable.input))
        else {
            return self.perform(op, payload, address, to);
        };
        let taken = std::mem::take(&mut self.shelved) - memory.count(shelf);
        _ = memory.unshelve(shelf, 0);
        if let Some(file) = self.get(address).filter(|_| taken > 0) {
            file.is_buffered = false;
            file.text()?.pass(taken as usize);
        }
        let reply = self.perform(op, payload, address, to)?;
        if let (FileOp::ReadChar | FileOp::Eof | FileOp::Eoln, Some(file)) = (op, self.get(address)) {
            let next = file.text()?.rest_of_line(Shelf::CAPACITY as usize);
            memory.shelve(shelf, next.iter().rev().map(|&byte| byte.into()));
            self.shelved = memory.count(shelf);
        }
        Ok(reply)
    }

    fn perform(&mut self, op: FileOp, payload: Payload, address: Word, to: Word) -> Result<Word, Fault> {
        match op {
            FileOp::Reset if address == self.executable.output => return Err(FileFault::NotReading.into()),
            FileOp::Rewrite if address == self.executable.input => return Err(FileFault::NotWriting.into()),
            FileOp::Reset | FileOp::Rewrite
                if address == self.executable.input || address == self.executable.output => {}
            FileOp::Reset => self.reset(address, payload)?,
            FileOp::Rewrite => self.rewrite(address)?,
            FileOp::Page => {
                let is_mid_line = self.get(address).is_some_and(|file| file.is_mid_line);
                self.append(address, if is_mid_line { b"\n\x0C" } else { b"\x0C" })?;
            }
            FileOp::Put => {
                let words = self.memory.read(address + 1, payload.words());
                let bytes: Vec<u8> = match payload {
                    Payload::Block(_) => words.flat_map(Word::to_le_bytes).collect(),
                    _ => words.map(|character| character as u8).collect(),
                };
                self.append(address, &bytes)?;
            }
            _ => {
                // Show the prompt before waiting for the answer.
                if address == self.executable.input
                    && self.has_written
                    && self.get(address).is_some_and(|file| file.text().is_ok_and(|text| text.is_drained()))
                {
                    self.flush()?;
                }
                return self.read(op, payload, address, to).map_err(|fault| match fault {
                    FileFault::Host(None, error) => self.host_fault(address, error),
                    fault => fault.into(),
                });
            }
        }
        Ok(0)
    }

    fn read(&mut self, op: FileOp, payload: Payload, address: Word, to: Word) -> Result<Word, FileFault> {
        let (memory, reads_characters) = (self.memory, self.executable.reads_characters);
        let file = self.get(address).ok_or(FileFault::NotReading)?;
        let is_writing = matches!(file.mode, Mode::Host(_) | Mode::Memory(_));
        file.is_buffered &= matches!(op, FileOp::Buffer | FileOp::Eof | FileOp::Eoln);
        Ok(match op {
            FileOp::Eof => (is_writing || file.component(payload)?.is_empty()).into(),
            FileOp::Eoln => file.text()?.peek()?.is_none_or(|byte| byte == b'\n').into(),
            FileOp::Buffer if is_writing || file.is_buffered => 0,
            FileOp::Buffer => {
                file.fetch(payload, memory, address + 1)?;
                file.is_buffered = true;
                0
            }
            FileOp::Get | FileOp::ReadChar => file.advance(payload)?.into(),
            FileOp::ReadComponent => file.fetch(payload, memory, to).and_then(|()| file.advance(payload))?.into(),
            FileOp::ReadInteger => file.text()?.integer()?,
            FileOp::ReadReal => {
                let real = file.text()?.real()?;
                if !reads_characters {
                    file.text()?.refuse_decimal_comma()?;
                }
                real
            }
            _ => file.text()?.skip_line().map(|()| 0)?,
        })
    }

    fn reset(&mut self, address: Word, payload: Payload) -> Result<(), Fault> {
        self.flush_one(address)?;
        let (input, contents): (Input, _) = if let Some(path) = self.bound.get(&address) {
            (self.disk.open(path).map_err(|error| self.host_fault(address, error))?, Arc::default())
        } else {
            let external = self.executable.external_files.iter().find(|(_, at)| *at == address);
            let file =
                self.get(address).ok_or_else(|| FileFault::NeverWritten(external.map(|(name, _)| name.to_string())))?;
            let contents = if let Mode::Memory(bytes) = &file.mode { bytes[..].into() } else { file.contents.clone() };
            (Box::new(Cursor::new(contents.clone())), contents)
        };
        let mode = if payload == Payload::Text {
            Mode::Text(TextReader::new(input, self.bound.contains_key(&address)))
        } else {
            Mode::Components(input, Vec::new())
        };
        self.insert(address, File { contents, ..File::new(mode) });
        Ok(())
    }

    fn rewrite(&mut self, address: Word) -> Result<(), Fault> {
        self.flush_one(address)?;
        let mode = match self.bound.get(&address).map(|path| self.disk.create(path)) {
            Some(file) => Mode::Host(file.map_err(|error| self.host_fault(address, error))?),
            None => Mode::Memory(Vec::new()),
        };
        self.insert(address, File::new(mode));
        Ok(())
    }
}
