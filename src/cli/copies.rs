//! Copies of the files that `--file` binds, for a run that must leave them as they are: a baseline, or a sweep's point.

use crate::runtime::files::FileFault;
use crate::runtime::outcome::{Ending, Fault};
use crate::runtime::paths::is_same_file;
use std::path::PathBuf;
use std::{fs, io};
use tempfile::TempDir;

pub struct Copies<'a> {
    originals: &'a [(String, PathBuf)],
    /// To bind in their place.
    pub files: Vec<(String, PathBuf)>,
    /// The copies last as long as this.
    _folder: Option<TempDir>,
}

impl<'a> Copies<'a> {
    pub fn of(originals: &'a [(String, PathBuf)]) -> Result<Copies<'a>, String> {
        let folder = (!originals.is_empty()).then(TempDir::new).transpose();
        let folder = folder.map_err(|error| format!("cannot make a folder for copies of the files: {error}"))?;
        let mut files = originals.to_vec();
        for (_, path) in &mut files {
            // Two names for one file get one copy. What is no file, such as a device, needs none.
            let first = originals.iter().position(|(_, other)| is_same_file(other, path));
            let Some((folder, first)) = folder.as_ref().zip(first) else { continue };
            let copy = folder.path().join(first.to_string());
            if path.exists() {
                // Unlike `fs::copy`, this leaves out the permissions: a second name may copy a read-only file again.
                fs::File::open(&*path)
                    .and_then(|mut file| io::copy(&mut file, &mut fs::File::create(&copy)?))
                    .map_err(|error| format!("cannot copy {}: {error}", path.display()))?;
            }
            *path = copy;
        }
        Ok(Copies { originals, files, _folder: folder })
    }

    /// An error speaks of the user's file.
    pub fn name_original(&self, mut ending: Ending) -> Ending {
        if let Ending::Failed(Fault::File(FileFault::Host(Some(path), _)), _) = &mut ending
            && let Some(place) = self.files.iter().position(|(_, copy)| copy == path)
        {
            *path = self.originals[place].1.clone();
        }
        ending
    }
}
