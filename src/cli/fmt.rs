//! `mpas fmt`

use super::arguments::Format;
use super::console::Console;
use super::load::read_source;
use super::{Done, Failure};
use crate::compile::is_source;
use crate::format;
use crate::source::{Origin, Sources};
use clap::Args;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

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
    let mut worst = None;
    for file in arguments.paths.iter().flat_map(|path| sources_in(path)) {
        let file = file.map_err(|error| console.refuse(format!("cannot search for sources: {error}")));
        worst = worst.max(file.and_then(|file| format_file(&file, arguments.check, console)).err());
    }
    worst.map_or(Ok(()), Err)
}

/// A file whatever its name, or the sources under a folder. Hidden names and links found there are passed over.
fn sources_in(path: &Path) -> Vec<walkdir::Result<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_wanted = |entry: &DirEntry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".")
            && (entry.file_type().is_dir() || entry.file_type().is_file() && is_source(entry.path()))
    };
    let entries = WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_wanted);
    let files = entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()));
    files.map(|file| file.map(DirEntry::into_path)).collect()
}

fn format_file(path: &Path, only_checks: bool, console: &mut Console) -> Done {
    let is_piped = path == "-";
    let name = if is_piped { "<stdin>".to_owned() } else { path.display().to_string() };
    if crate::compile::assembly::is_assembly(path) {
        return Err(console.refuse(format!("{name} is assembly, and `mpas fmt` lays out Pascal")));
    }
    let old = read_source((!is_piped).then_some(path)).map_err(|message| console.refuse(message))?;
    console.sources = Sources::default();
    let new = format::file(&mut console.sources, &name, &old).map_err(|errors| console.errors(&errors))?;
    if only_checks && new != old {
        let line = first_difference(&old, &new);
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

/// The line in which two files first differ, whatever their encoding and their line ends.
fn first_difference(old: &[u8], new: &[u8]) -> usize {
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    1 + Sources::default().add("", Origin::File, &old[..same]).text.matches('\n').count()
}

/// Writes a new file beside the old and renames it, so that a crash leaves one or the other whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let old = fs::metadata(&target)?;
    if !old.is_file() || old.permissions().readonly() {
        return Err(io::Error::other(if old.is_file() { "it is read-only" } else { "it is not an ordinary file" }));
    }
    // A rename asks only for leave to write the folder, and so would replace another user's file.
    fs::OpenOptions::new().write(true).open(&target)?;
    let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))
        .map_err(|error| io::Error::other(format!("its folder takes no new file ({})", error.kind())))?;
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
