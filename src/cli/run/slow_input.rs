//! Input that may be slow in coming, from a keyboard or a pipe.
//!
//! A thread of its own does the reading. While nothing has come, the run is told so in place of being
//! blocked, and so can go on with other processes, or be stopped and say where it stood.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_millis(2);
const CHUNK_BYTES: usize = 1 << 16;

type Chunk = io::Result<Vec<u8>>;

pub struct SlowInput {
    /// Until the first read, so that a program that reads nothing takes nothing.
    unstarted: Option<(Box<dyn Read + Send>, SyncSender<Chunk>)>,
    chunks: Receiver<Chunk>,
    chunk: Cursor<Vec<u8>>,
}

impl SlowInput {
    pub fn new(source: impl Read + Send + 'static) -> SlowInput {
        let (sender, chunks) = mpsc::sync_channel(0);
        SlowInput { unstarted: Some((Box::new(source), sender)), chunks, chunk: Cursor::default() }
    }
}

impl Read for SlowInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((mut source, sender)) = self.unstarted.take() {
            std::thread::Builder::new().spawn(move || {
                let mut bytes = vec![0; CHUNK_BYTES];
                let mut next = || source.read(&mut bytes).map(|length| bytes[..length].to_vec());
                let chunks = std::iter::repeat_with(&mut next);
                chunks
                    .take_while(|chunk| !chunk.as_ref().is_ok_and(Vec::is_empty))
                    .try_for_each(|chunk| sender.send(chunk))
            })?;
        }
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::WouldBlock.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.chunk.read(buffer)
    }
}
