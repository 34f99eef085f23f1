//! `--html`, `--trace` and `--profile`, as a user calls them.

mod browser;
mod files;
mod run;
mod trace;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// Text that would end an element, or start one, wherever a page took it for markup.
const HOSTILE: &str = "</style></title></svg></pre><script>alert(1)</script><img src=x onerror=alert(2)>&amp;\"]]>";

const DEADLOCK: &str = "PROGRAM t; ARCHITECTURE RING(4); VAR c: CHANNEL OF INTEGER; i: INTEGER;
BEGIN
  FORK (@2) c := 1;
  i := c + c
END.";

/// With a race, a channel, a loop and an error, so that every part of a page quotes it.
fn hostile_program() -> String {
    format!(
        "PROGRAM t; CACHE ON; VAR i, n: INTEGER; c: ARRAY [CHAR] OF CHANNEL OF INTEGER; a: ARRAY [1..9] OF INTEGER;
BEGIN
  WRITELN('{HOSTILE}'); c['<'] := 1;
  FOR i := 2 TO 9 DO a[i] := a[i - 1] + 1; {{ {HOSTILE} }}
  FORALL i := 1 TO 2 DO n := n + i; {{ {HOSTILE} }}
  n := c['>'] {{ {HOSTILE} }}
END."
    )
}

/// A folder in which `mpas` is run.
struct Folder(TempDir);

struct Said {
    status: i32,
    out: String,
    err: String,
}

fn with(source: &str) -> Folder {
    Folder(TempDir::new().unwrap()).file("t.mpas", source)
}

fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(name)).unwrap()
}

impl Folder {
    fn file(self, name: &str, contents: &str) -> Folder {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn mpas(&self, arguments: &[&str]) -> Said {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
        let output = command.current_dir(self.0.path()).args(arguments).stdin(Stdio::null()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{err}");
        Said { status: output.status.code().unwrap(), out, err }
    }

    fn run(&self, options: &[&str]) -> Said {
        self.mpas(&[&["run", "t.mpas", "--engine", "interpreter"], options].concat())
    }

    fn page(&self, options: &[&str]) -> String {
        self.run(&[&["--html", "t.html"], options].concat());
        self.read("t.html")
    }
}
