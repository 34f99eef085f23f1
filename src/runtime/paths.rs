//! Tells whether writing to one path would destroy what is read from another.

use std::path::Path;

/// Where there is such a name, it leads to a file that the shell has made the input.
pub const STANDARD_INPUT: &str = "/dev/stdin";

/// Whether two paths lead to one ordinary file, or will once it has been made.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    if a.exists() || b.exists() {
        // The comparison opens them, which a pipe would notice.
        return a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false);
    }
    let place = |path: &Path| Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    place(a).is_some_and(|a| Some(a) == place(b))
}
