//! The program's input, output and files, which a replay must not touch again.

use super::{Debugging, exhibit, lines, replies, transcript};
use crate::common::folder::in_repository;
use std::fs;

const SUMS: &str = "PROGRAM Sums;
VAR n, x, sum, i: INTEGER;
BEGIN
  WRITE('How many? ');
  READLN(n);
  FOR i := 1 TO n DO BEGIN
    READLN(x);
    sum := sum + x;
    WRITELN(sum:1)
  END
END.";

#[test]
fn the_program_takes_lines_from_the_script_as_it_needs_them_and_only_once() {
    let script = "BREAK 9 | RUN | 2 | 10 | CONT | 20 | WRITE sum | BACK 4 | WRITE sum | CLEAR BREAK | CONT | RUN | 0";
    insta::assert_snapshot!(exhibit(SUMS, script));
}

#[test]
fn input_and_output_may_be_files() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in put.txt", "out.txt"].map(|name| folder.path().join(name));
    fs::write(&input, "3\r\n1\r\n2\r\n3").unwrap();
    let [from, to] = [&input, &output].map(|path| path.display());
    let script = format!("INPUT = \"{from}\"\nOUTPUT = {from}\noutput={to}\nRUN\nBACK 6\nCONT\n");
    let transcript = transcript(SUMS, &script);
    assert!(replies(&transcript)[1].starts_with("OUTPUT would overwrite"), "{transcript}");
    assert!(!transcript.contains("How many"), "{transcript}");
    assert_eq!(fs::read_to_string(output).unwrap(), "How many? 1\n3\n6\n");
}

#[test]
fn a_replay_reads_what_a_file_held_and_does_not_write_it_again() {
    let source = "PROGRAM t(f); VAR f: TEXT; n: INTEGER;
        BEGIN RESET(f); READ(f, n);
          REWRITE(f);
          WRITELN(f, n + 1:1);
          WRITELN(f, 'more')
        END.";
    let file = tempfile::NamedTempFile::new().unwrap();
    let debugging = Debugging { source, files: vec![("f".to_owned(), file.path().into())], ..Default::default() };
    for (script, left) in
        [("RUN | BACK 3", "2\nmore\n"), ("BREAK 5 | RUN | BACK 2", "2\n"), ("STEP 4 | BACK | CONT", "2\nmore\n")]
    {
        fs::write(&file, "1\n").unwrap();
        assert!(debugging.transcript(lines(script) + "WRITE n\n").contains("n = 1\n"));
        assert_eq!(fs::read_to_string(&file).unwrap(), left, "{script}");
    }
}

#[test]
fn the_command_takes_the_options_of_a_run_and_replies_on_standard_output() {
    let debug = |arguments: &[&str], script: &str| {
        let said = in_repository(&[&["debug"], arguments].concat(), script);
        (said.status, said.out)
    };
    let (status, out) = debug(&["programs/ring_sum.mpas", "-D", "p=3"], "run\n");
    assert!(status == 0 && out.starts_with("*run\n3\nThe program has ended.\n"), "{out}");
    assert_eq!(debug(&["Cargo.toml"], "").0, 1);
    for wrong in [
        &["programs/assembly/dot.s"][..],
        &["programs/sieve.mpas", "--native"],
        &["programs/sieve.mpas", "--file", "f=x"],
    ] {
        assert_eq!(debug(wrong, ""), (2, String::new()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_replaces_neither_the_script_nor_another_program() {
    let script = "OUTPUT = stdin\nOUTPUT = other.mpas\nRUN\n0\n";
    let folder = crate::common::folder::with(SUMS).file("other.mpas", SUMS).file("stdin", script);
    assert!(folder.mpas(&["debug", "t.mpas"]).out.contains("OUTPUT would overwrite other.mpas"));
    assert_eq!(["t.mpas", "other.mpas", "stdin"].map(|name| folder.read(name)), [SUMS, SUMS, script]);
}
