//! The standard units are built in, and an editor can only show a file. So it gets copies, which go with the server.

use crate::source::Source;
use lsp_types::Url;
use std::path::Path;
use tempfile::TempDir;

#[derive(Default)]
pub struct Library(Option<TempDir>);

impl Library {
    pub fn copy(&mut self, unit: &Source) -> Option<Url> {
        if self.0.is_none() {
            self.0 = TempDir::with_prefix("mpas-stdlib-").ok();
        }
        let path = self.0.as_ref()?.path().join(Path::new(&unit.name).file_name()?);
        if !path.exists() {
            std::fs::write(&path, &unit.text).ok()?;
            let mut permissions = path.metadata().ok()?.permissions();
            permissions.set_readonly(true);
            std::fs::set_permissions(&path, permissions).ok()?;
        }
        Url::from_file_path(path).ok()
    }
}
