//! Standard input and output for a run that may be made again from its start.

use super::files::{Input, Output, Streams};
use std::io::{self, BufReader, Read, Seek, Write};
use tempfile::SpooledTempFile;

/// Input beyond this much is kept in a temporary file.
const BYTES_IN_MEMORY: usize = 16 << 20;

/// Each run reads the same input, to the same end, even from a terminal. What an earlier one has written is not written again.
pub struct Tape<'a> {
    /// Until it has ended.
    input: Option<Input<'a>>,
    read: SpooledTempFile,
    output: Output<'a>,
    written: u64,
}

impl<'a> Tape<'a> {
    pub fn new(input: Input<'a>, output: Output<'a>) -> Tape<'a> {
        Tape { input: Some(input), read: SpooledTempFile::new(BYTES_IN_MEMORY), output, written: 0 }
    }

    /// The streams of another run.
    pub fn rewind(&mut self) -> io::Result<Streams<'_>> {
        self.read.rewind()?;
        Ok(Streams {
            input: Box::new(BufReader::new(Reader { input: &mut self.input, read: &mut self.read })),
            output: Box::new(Writer { output: &mut self.output, repeated: self.written, written: &mut self.written }),
            bound: Default::default(),
        })
    }
}

struct Reader<'t, 'a> {
    input: &'t mut Option<Input<'a>>,
    read: &'t mut SpooledTempFile,
}

impl Read for Reader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let length @ 1.. = self.read.read(buffer)? {
            return Ok(length);
        }
        let length = self.input.as_mut().map_or(Ok(0), |input| input.read(buffer))?;
        self.input.take_if(|_| length == 0 && !buffer.is_empty());
        self.read.write_all(&buffer[..length]).map(|()| length)
    }
}

struct Writer<'t, 'a> {
    output: &'t mut Output<'a>,
    /// How much is still to come that has been written before.
    repeated: u64,
    written: &'t mut u64,
}

impl Write for Writer<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.repeated > 0 {
            let length = self.repeated.min(bytes.len() as u64);
            self.repeated -= length;
            return Ok(length as usize);
        }
        self.output.write(bytes).inspect(|&length| *self.written += length as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
