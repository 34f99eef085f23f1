//! The files that `--stats`, `--html` and `--trace` ask for.

use super::Done;
use super::console::Console;
use crate::compile::holds_program;
use crate::runtime::paths::{STANDARD_INPUT, is_same_file};
use same_file::Handle;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

type Output = BufWriter<Box<dyn Write>>;

/// No output, given with its option, may take the place of a program, of a file in `uses`, or of another output.
pub fn check<'a>(
    outputs: &[(&str, &'a Option<PathBuf>)],
    uses: impl IntoIterator<Item = &'a PathBuf>,
    console: &Console,
) -> Done {
    let mut used = Vec::from_iter(uses.into_iter().map(PathBuf::as_path));
    used.push(Path::new(STANDARD_INPUT));
    for &(option, path) in outputs {
        let Some(path) = path.as_deref() else { continue };
        let refuse = |why| Err(console.refuse(format!("{option} would overwrite {}, which {why}", path.display())));
        if used.iter().any(|other| is_same_file(other, path)) {
            return refuse("the command uses");
        } else if holds_program(path) {
            return refuse("is a program or a unit");
        }
        used.push(path);
    }
    Ok(())
}

/// Writes a stand-in, so that a bad path shows before a long run, and no earlier run's results stay.
pub fn reserve(path: &Option<PathBuf>, stand_in: &str, console: &Console) -> Done {
    // What has gone into a pipe or a standard stream cannot be taken back.
    let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    let path = path.clone().filter(|path| !is_pipe(path) && standard_stream(path).is_none());
    write(&path, || stand_in.to_owned(), console)
}

pub fn write(path: &Option<PathBuf>, text: impl FnOnce() -> String, console: &Console) -> Done {
    save(path, console, |out| out.write_all(text().as_bytes()))
}

pub fn save(path: &Option<PathBuf>, console: &Console, write: impl FnOnce(&mut Output) -> io::Result<()>) -> Done {
    let Some(path) = path else { return Ok(()) };
    let save = || {
        let mut out = BufWriter::new(match standard_stream(path) {
            Some(stream) => stream,
            None => Box::new(File::create(path)?),
        });
        write(&mut out)?;
        out.flush()
    };
    save().map_err(|error| console.refuse(format!("cannot write {}: {error}", path.display())))
}

/// The stream that the shell has sent to this file, as in `--stats /dev/stdout > all`. To create the file anew would
/// lose what the program has printed.
fn standard_stream(path: &Path) -> Option<Box<dyn Write>> {
    let file = path.is_file().then(|| Handle::from_path(path))?.ok()?;
    if Handle::stdout().is_ok_and(|it| it == file) {
        Some(Box::new(io::stdout()))
    } else if Handle::stderr().is_ok_and(|it| it == file) {
        Some(Box::new(io::stderr()))
    } else {
        None
    }
}
