//! `mpas fmt`

use super::arguments::Format;
use super::console::Console;
use super::{Done, Failure, read_source};
use crate::compile::is_source;
use crate::source::Sources;
use crate::{format, limits};
use clap::Args;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Fmt {
    /// Files, folders to search for them, or `-` for standard input and output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing: list the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

/// Goes on after a file that fails, and ends as the worst did.
pub fn fmt(arguments: &Fmt, console: &mut Console) -> Done {
    let mut failures = Vec::new();
    for path in &arguments.paths {
        for file in sources_in(path) {
            let file = file.map_err(|error| console.refuse(format!("cannot search {}: {error}", path.display())));
            failures.extend(file.and_then(|file| format_file(&file, arguments.check, console)).err());
        }
    }
    failures.into_iter().max_by_key(|&failure| failure as u8).map_or(Ok(()), Err)
}

/// A file whatever its name, or the sources under a folder. Hidden folders and links found there are passed over.
fn sources_in(path: &Path) -> Vec<io::Result<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let mut entries = match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries,
        Err(error) => return vec![Err(error)],
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.retain(|entry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".")
            && entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file() && is_source(&entry.path()))
    });
    entries.iter().flat_map(|entry| sources_in(&entry.path())).collect()
}

fn format_file(path: &Path, only_checks: bool, console: &mut Console) -> Done {
    let is_piped = path == "-";
    let name = if is_piped { "<stdin>".to_owned() } else { path.display().to_string() };
    if crate::compile::assembly::is_assembly(path) {
        return Err(console.refuse(format!("{name} is assembly, and `mpas fmt` lays out Pascal")));
    }
    let old = if is_piped { read_input() } else { read_source(path) }.map_err(|message| console.refuse(message))?;
    console.sources = Sources::default();
    let new = format::file(&mut console.sources, &name, &old).map_err(|errors| console.errors(&errors))?;
    if only_checks && new != old {
        let line = 1 + old.iter().zip(&new).take_while(|(a, b)| a == b).filter(|(a, _)| **a == b'\n').count();
        console.print(&match console.format {
            Format::Json => format!("{}\n", serde_json::json!({ "file": name, "line": line })),
            _ => format!("{name}:{line}: not formatted\n"),
        })?;
        Err(Failure::Source)
    } else if is_piped && !only_checks {
        console.print(&new)
    } else if new != old {
        replace(path, &new).map_err(|error| console.refuse(format!("cannot write {name}: {error}")))
    } else {
        Ok(())
    }
}

fn read_input() -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match io::stdin().take(limits::SOURCE_BYTES + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 <= limits::SOURCE_BYTES => Ok(bytes),
        Ok(_) => {
            Err(format!("the input is larger than the limit of {} MiB for a source file", limits::SOURCE_BYTES >> 20))
        }
        Err(error) => Err(format!("cannot read the standard input: {error}")),
    }
}

/// Writes a new file beside the old and renames it, so that a crash leaves one or the other whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let old = fs::metadata(&target)?;
    if !old.is_file() || old.permissions().readonly() {
        return Err(io::Error::other(if old.is_file() { "it is read-only" } else { "it is not an ordinary file" }));
    }
    let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    new.write_all(bytes)?;
    // Only the superuser can give a file away, and that is who would otherwise take it from its owner.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(new.as_file(), None, Some(old.gid())).and(fchown(new.as_file(), Some(old.uid()), None));
    }
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}
