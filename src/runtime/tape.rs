//! Input, output and files for a run that may be made again from its start.
//!
//! Each run reads what the first one read, even from a terminal, and nothing is written twice.

use super::files::{Disk, Input, Output, Streams};
use crate::limits;
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::SpooledTempFile;

/// Input beyond this much is kept in a temporary file.
const BYTES_IN_MEMORY: usize = 16 << 20;
/// A loop may open the same files again and again. Contents that equal one of so many before are kept once.
const RECENT_FILES: usize = 8;

/// The standard input and output.
pub struct Tape<'a> {
    input: Recorded<'a>,
    output: WriteOnce<'a>,
}

impl<'a> Tape<'a> {
    pub fn new(input: Input<'a>, output: Output<'a>) -> Tape<'a> {
        let input = Recorded { input: Some(input), record: SpooledTempFile::new(BYTES_IN_MEMORY) };
        Tape { input, output: WriteOnce::new(output) }
    }

    /// The streams of another run.
    pub fn rewind(&mut self) -> io::Result<Streams<'_>> {
        self.input.record.rewind()?;
        self.output.rewind();
        let (input, output) = (Box::new(BufReader::new(&mut self.input)), Box::new(&mut self.output));
        Ok(Streams { input, output, bound: Default::default() })
    }
}

/// Reads the record to its end, and then the input, which it adds to the record.
struct Recorded<'a> {
    /// Until it has ended.
    input: Option<Input<'a>>,
    record: SpooledTempFile,
}

impl Read for Recorded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let length @ 1.. = self.record.read(buffer)? {
            return Ok(length);
        }
        let length = self.input.as_mut().map_or(Ok(0), |input| input.read(buffer))?;
        self.input.take_if(|_| length == 0 && !buffer.is_empty());
        self.record.write_all(&buffer[..length]).map(|()| length)
    }
}

/// Drops as many bytes as earlier runs have written, and passes on the rest.
struct WriteOnce<'a> {
    output: Output<'a>,
    written: u64,
    to_drop: u64,
}

impl<'a> WriteOnce<'a> {
    fn new(output: Output<'a>) -> WriteOnce<'a> {
        WriteOnce { output, written: 0, to_drop: 0 }
    }

    fn rewind(&mut self) {
        self.to_drop = self.written;
    }
}

impl Write for WriteOnce<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.to_drop > 0 {
            let length = self.to_drop.min(bytes.len() as u64);
            self.to_drop -= length;
            return Ok(length as usize);
        }
        self.output.write(bytes).inspect(|&length| self.written += length as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// The user's files. A run's nth RESET or REWRITE gets what the first run's did.
#[derive(Default)]
pub struct TapedDisk {
    openings: Arc<Mutex<Openings>>,
    resets: usize,
    rewrites: usize,
}

#[derive(Default)]
struct Openings {
    /// The whole contents, since the program may go on to rewrite the file.
    resets: Vec<Arc<[u8]>>,
    rewrites: Vec<(PathBuf, Rewritten)>,
}

impl TapedDisk {
    /// The disk of another run.
    pub fn rewind(&self) -> Box<dyn Disk> {
        Box::new(TapedDisk { openings: self.openings.clone(), resets: 0, rewrites: 0 })
    }
}

impl Disk for TapedDisk {
    fn open(&mut self, path: &Path) -> io::Result<Input<'static>> {
        let resets = &mut self.openings.lock().resets;
        if self.resets == resets.len() {
            let (mut bytes, limit) = (Vec::new(), limits::DEBUGGED_FILE_BYTES);
            if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
                return Err(io::Error::other(format!("the debugger reads at most {} MiB", limit >> 20)));
            }
            let same = resets.iter().rev().take(RECENT_FILES).find(|earlier| earlier[..] == bytes).cloned();
            resets.push(same.unwrap_or_else(|| bytes.into()));
        }
        self.resets += 1;
        Ok(Box::new(Cursor::new(resets[self.resets - 1].clone())))
    }

    fn create(&mut self, path: &Path) -> io::Result<Output<'static>> {
        let rewrites = &mut self.openings.lock().rewrites;
        if self.rewrites == rewrites.len() {
            // Only the last opening of a path keeps the host's file open.
            if let Some((_, earlier)) = rewrites.iter().rfind(|(earlier, _)| earlier == path) {
                earlier.0.lock().output = Box::new(io::sink());
            }
            let file = WriteOnce::new(Box::new(BufWriter::new(File::create(path)?)));
            rewrites.push((path.to_owned(), Rewritten(Arc::new(Mutex::new(file)))));
        }
        let (_, file) = &rewrites[self.rewrites];
        self.rewrites += 1;
        file.0.lock().rewind();
        Ok(Box::new(file.clone()))
    }
}

/// A file being written, which outlives the run that opened it.
#[derive(Clone)]
struct Rewritten(Arc<Mutex<WriteOnce<'static>>>);

impl Write for Rewritten {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().flush()
    }
}
