//! `mpas sweep` and `mpas run --baseline`, through the command line.

mod baseline;
mod failures;
mod files;
mod pages;
mod points;
mod reports;

use crate::common::folder::{Folder, Said, example, with};
use serde_json::Value;

/// It does `serial` units of work on one processor, and then shares `parallel` units among all.
const KNOWN: &str = "PROGRAM known; ARCHITECTURE SHARED(4);
    CONST serial = 1; parallel = 9; share = 64000 * parallel DIV %PROCESSORS;
    VAR i: INTEGER;
    PROCEDURE Work(steps: INTEGER); VAR k: INTEGER; BEGIN FOR k := 1 TO steps DO END;
    BEGIN Work(64000 * serial); FORALL i := 0 TO %PROCESSORS - 1 DO (@i) Work(share); WRITELN('done') END.";

fn shipped(name: &str) -> Folder {
    with(example(&format!("{name}.mpas")))
}

impl Folder {
    /// `line` is what follows `mpas` in a shell.
    fn typed(&self, line: &str) -> Said {
        Said::by(&mut self.call(&shlex::split(line).unwrap()))
    }

    fn sweep(&self, options: &str) -> Said {
        self.typed(&format!("sweep t.mpas {options}"))
    }

    #[track_caller]
    fn points(&self, options: &str) -> Vec<Value> {
        let said = self.sweep(&format!("{options} --format json"));
        serde_json::from_str(&said.out).unwrap_or_else(|_| panic!("{}", said.err))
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
