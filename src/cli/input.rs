//! Reads all of a file, or of standard input, up to a limit.

use crate::isa::{self, Executable, Inst, Service};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// With no `path`, from standard input. `what` says what the limit is for.
pub fn at_most(path: Option<&Path>, bytes: u64, what: &str) -> Result<Vec<u8>, String> {
    let mut all = Vec::new();
    let read = match path {
        Some(path) => File::open(path).and_then(|file| file.take(bytes + 1).read_to_end(&mut all)),
        None => io::stdin().take(bytes + 1).read_to_end(&mut all),
    };
    let name = path.map_or("the standard input".to_owned(), |path| path.display().to_string());
    match read.map_err(|error| format!("cannot read {name}: {error}"))? as u64 {
        length if length <= bytes => Ok(all),
        _ => Err(format!("{name} is larger than the limit of {} MiB for {what}", bytes >> 20)),
    }
}

/// A program's input, for several runs to read.
pub fn whole(path: Option<&Path>, most_bytes: u64) -> Result<Vec<u8>, String> {
    at_most(path, most_bytes, "input that every run reads")
}

/// Whether a program may read its standard input.
pub fn is_read_by(executable: &Executable) -> bool {
    executable.instructions().any(|inst| {
        matches!(inst, Inst::Request { service: Service::File(..), operands, .. }
            if operands[0].word().is_none_or(|file| file == isa::INPUT))
    })
}
