//! Runs the `mpas` command, mostly in a temporary folder with the program `t.mpas`.

use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub const MPAS: &str = env!("CARGO_BIN_EXE_mpas");
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Folder(pub TempDir);

pub struct Said {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn with(source: impl AsRef<[u8]>) -> Folder {
    Folder::empty().file("t.mpas", source)
}

/// The text of a file in `programs/`.
pub fn example(name: &str) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join("programs").join(name)).unwrap()
}

fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_remove("NO_COLOR").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Calls `mpas` at the top of the repository, with this on its standard input.
pub fn in_repository(arguments: &[&str], input: &str) -> Said {
    Said::fed(command(MPAS, Path::new(REPOSITORY)).args(arguments), input)
}

impl Folder {
    pub fn empty() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Its standard input is the file `stdin`, if there is one.
    pub fn command(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = command(program, self.0.path());
        command.args(arguments).stdin(fs::File::open(self.path("stdin")).map_or(Stdio::null(), Stdio::from));
        command
    }

    pub fn call(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        self.command(MPAS, arguments)
    }

    pub fn mpas(&self, arguments: &[&str]) -> Said {
        Said::by(&mut self.call(arguments))
    }

    pub fn run(&self, options: &[&str]) -> Said {
        self.mpas(&[&["run", "t.mpas"], options].concat())
    }

    pub fn statistics(&self, options: &[&str]) -> Value {
        self.run(&[options, &["--stats", "s.json"]].concat());
        serde_json::from_str(&self.read("s.json")).unwrap()
    }
}

impl Said {
    pub fn by(command: &mut Command) -> Said {
        Said::at_end(command.spawn().unwrap())
    }

    pub fn fed(command: &mut Command, input: &str) -> Said {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // A call that is refused reads nothing.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Said::at_end(child)
    }

    pub fn at_end(child: std::process::Child) -> Said {
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Said { status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {err}")), out, err }
    }

    pub fn parts(self) -> (i32, String, String) {
        (self.status, self.out, self.err)
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, status, "{}", self.err);
        assert!(words.iter().all(|word| self.err.contains(word)), "{}", self.err);
    }
}
