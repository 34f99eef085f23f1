//! A temporary folder with the program `t.mpas`, in which the `mpas` command is run.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub struct Folder(pub TempDir);

pub struct Said {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn with(source: &str) -> Folder {
    Folder(TempDir::new().unwrap()).file("t.mpas", source)
}

/// The text of a file in `programs/`.
pub fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(name)).unwrap()
}

impl Folder {
    pub fn file(self, name: &str, contents: &str) -> Folder {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Its standard input is the file `stdin`, if there is one.
    pub fn call(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
        command.args(arguments).current_dir(self.0.path());
        command.stdin(fs::File::open(self.0.path().join("stdin")).map_or(Stdio::null(), Stdio::from));
        command
    }
}

impl Said {
    pub fn by(mut command: Command) -> Said {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Said { status: output.status.code().unwrap(), out, err }
    }
}
