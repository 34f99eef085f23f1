//! `--html`, `--trace` and `--profile`, as a user calls them.

mod browser;
mod files;
mod run;
mod trace;

use crate::common::folder::{Folder, example, with};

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

impl Folder {
    fn page(&self, options: &[&str]) -> String {
        self.run(&[&["--html", "t.html"], options].concat());
        self.read("t.html")
    }
}
