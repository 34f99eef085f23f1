//! `mpas sweep` and `mpas run --baseline`, through the command line.

mod baseline;
#[path = "../common/mod.rs"]
mod common;
mod failures;
mod files;
mod pages;
mod points;
mod reports;

use serde_json::Value;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// It does `serial` units of work on one processor, and then shares `parallel` units among all.
const KNOWN: &str = "PROGRAM known; ARCHITECTURE SHARED(4);
    CONST serial = 1; parallel = 9; share = 64000 * parallel DIV %PROCESSORS;
    VAR i: INTEGER;
    PROCEDURE Work(steps: INTEGER); VAR k: INTEGER; BEGIN FOR k := 1 TO steps DO END;
    BEGIN Work(64000 * serial); FORALL i := 0 TO %PROCESSORS - 1 DO (@i) Work(share); WRITELN('done') END.";

/// A folder with the program `t.mpas`, in which `mpas` is run.
struct Folder(TempDir);

struct Said {
    status: i32,
    out: String,
    err: String,
}

fn with(source: &str) -> Folder {
    Folder(TempDir::new().unwrap()).file("t.mpas", source)
}

fn shipped(name: &str) -> Folder {
    with(&std::fs::read_to_string(format!("{}/programs/{name}.mpas", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

impl Folder {
    fn file(self, name: &str, contents: &str) -> Folder {
        std::fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Its standard input is the file `stdin`, if there is one.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command.stdin(std::fs::File::open(self.0.path().join("stdin")).map_or(Stdio::null(), Stdio::from));
        command
    }

    fn mpas(&self, line: &str) -> Said {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Said { status: output.status.code().unwrap(), out, err }
    }

    fn sweep(&self, options: &str) -> Said {
        self.mpas(&format!("sweep t.mpas {options}"))
    }

    #[track_caller]
    fn points(&self, options: &str) -> Vec<Value> {
        let said = self.sweep(&format!("{options} --format json"));
        serde_json::from_str(&said.out).unwrap_or_else(|_| panic!("{}", said.err))
    }

    fn statistics(&self, options: &str) -> Value {
        self.mpas(&format!("run t.mpas {options} --stats s.json"));
        serde_json::from_str(&self.read("s.json")).unwrap()
    }
}

/// One figure of each point, with blanks between them.
fn column(points: &[Value], path: &str) -> String {
    let cell = |point: &Value| point.pointer(path).map_or("-".to_owned(), |it| it.to_string().replace('"', ""));
    Vec::from_iter(points.iter().map(cell)).join(" ")
}

fn figure(point: &Value, path: &str) -> f64 {
    point.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in {point}"))
}
