//! The files that `--stats`, `--html` and `--trace` ask for.

use super::Done;
use super::console::Console;
use crate::compile::holds_program;
use crate::runtime::files::{STANDARD_INPUT, is_same_file};
use std::path::{Path, PathBuf};
use std::{fs, io};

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
    // What has gone into a pipe cannot be taken back.
    let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    save(path, console, |path| if is_pipe(path) { Ok(()) } else { fs::write(path, stand_in) })
}

pub fn write(path: &Option<PathBuf>, text: impl FnOnce() -> String, console: &Console) -> Done {
    save(path, console, |path| fs::write(path, text()))
}

pub fn save(path: &Option<PathBuf>, console: &Console, write: impl FnOnce(&Path) -> io::Result<()>) -> Done {
    let Some(path) = path else { return Ok(()) };
    write(path).map_err(|error| console.refuse(format!("cannot write {}: {error}", path.display())))
}
