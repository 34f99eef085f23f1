//! The user's files in a run that may be made again: a replay reads what was read before, and writes nothing twice.

use crate::limits;
use crate::runtime::files::{Disk, Input, Output};
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Every opening so far, in order.
#[derive(Default)]
struct Openings {
    /// The program may have rewritten a file since it read it.
    read: Vec<Arc<[u8]>>,
    created: Vec<Created>,
}

struct Created {
    path: PathBuf,
    /// Until it is created anew.
    file: Option<BufWriter<File>>,
    length: u64,
}

#[derive(Default)]
pub struct ReplayedDisk {
    openings: Arc<Mutex<Openings>>,
    /// How many of each kind this replay has made.
    read: usize,
    created: usize,
}

impl ReplayedDisk {
    pub fn rewound(&self) -> Box<dyn Disk> {
        Box::new(ReplayedDisk { openings: self.openings.clone(), read: 0, created: 0 })
    }
}

impl Disk for ReplayedDisk {
    fn open(&mut self, path: &Path) -> io::Result<Input<'static>> {
        let read = &mut self.openings.lock().read;
        if self.read == read.len() {
            let mut bytes = Vec::new();
            if File::open(path)?.take(limits::DEBUGGED_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64
                > limits::DEBUGGED_FILE_BYTES
            {
                return Err(io::Error::other(format!(
                    "the debugger reads at most {} MiB",
                    limits::DEBUGGED_FILE_BYTES >> 20
                )));
            }
            // A loop may well open the same few again and again.
            let same = read.iter().rev().take(8).find(|earlier| ***earlier == *bytes).cloned();
            read.push(same.unwrap_or_else(|| bytes.into()));
        }
        self.read += 1;
        Ok(Box::new(Cursor::new(read[self.read - 1].clone())))
    }

    fn create(&mut self, path: &Path) -> io::Result<Output<'static>> {
        let created = &mut self.openings.lock().created;
        if self.created == created.len() {
            created
                .iter_mut()
                .rfind(|earlier| earlier.path == path)
                .into_iter()
                .for_each(|earlier| earlier.file = None);
            created.push(Created { path: path.to_owned(), file: Some(BufWriter::new(File::create(path)?)), length: 0 });
        }
        self.created += 1;
        Ok(Box::new(Writer { openings: self.openings.clone(), opening: self.created - 1, position: 0 }))
    }
}

struct Writer {
    openings: Arc<Mutex<Openings>>,
    opening: usize,
    position: u64,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Created { file, length, .. } = &mut self.openings.lock().created[self.opening];
        let fresh = bytes.get((*length - self.position) as usize..).unwrap_or_default();
        file.as_mut().map_or(Ok(()), |file| file.write_all(fresh))?;
        self.position += bytes.len() as u64;
        *length = self.position.max(*length);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.openings.lock().created[self.opening].file.as_mut().map_or(Ok(()), Write::flush)
    }
}
