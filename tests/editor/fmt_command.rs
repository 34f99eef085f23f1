//! `mpas fmt`: its files, streams and exit statuses.

use crate::common::folder::{Folder, Said};
use std::fs;

const UNTIDY: &str = "program t;\nbegin writeln('é😀') end.\n";
const TIDY: &str = "PROGRAM t;\nBEGIN\n  WRITELN('é😀')\nEND.\n";

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        files.iter().fold(Folder::empty(), |folder, (name, bytes)| folder.file(name, bytes))
    }

    /// The exit status, standard output and standard error.
    fn fmt(&self, arguments: &[&str], input: &str) -> (i32, String, String) {
        let said = Said::fed(self.call(&["fmt"]).args(arguments), input);
        (said.status, said.out.replace('\\', "/"), said.err)
    }
}

#[test]
fn a_folder_is_searched_and_one_bad_file_stops_no_other() {
    let (untidy, broken) = (UNTIDY.as_bytes(), b"program t; begin x := end.");
    let folder = Folder::with(&[
        ("a/bad.mpas", broken),
        ("a/deep/b.PAS", untidy),
        ("a/good.mpas", TIDY.as_bytes()),
        ("a/notes.txt", untidy),
        ("a/.git/c.mpas", untidy),
    ]);
    let (status, out, err) = folder.fmt(&["--check", "a"], "");
    assert_eq!((status, &*out), (1, "a/deep/b.PAS:1: not formatted\n"));
    assert!(err.contains("bad.mpas:1:"), "{err}");
    assert_eq!(folder.bytes("a/deep/b.PAS"), untidy);

    assert_eq!(folder.fmt(&["a"], "").0, 1);
    assert_eq!(folder.bytes("a/deep/b.PAS"), TIDY.as_bytes());
    assert_eq!(["a/bad.mpas", "a/notes.txt", "a/.git/c.mpas"].map(|it| folder.bytes(it)), [broken, untidy, untidy]);
    assert_eq!(fs::read_dir(folder.0.path().join("a/deep")).unwrap().count(), 1);
    assert_eq!(folder.fmt(&["--check", "a/deep", "a/good.mpas"], ""), (0, String::new(), String::new()));
    assert_eq!(folder.fmt(&["missing.mpas", "a/notes.txt"], "").0, 2);
    assert_eq!(folder.bytes("a/notes.txt"), TIDY.as_bytes());
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.fmt(&["-"], UNTIDY), (0, TIDY.to_owned(), String::new()));
    assert_eq!(folder.fmt(&["-"], TIDY).1, TIDY);
    assert_eq!(folder.fmt(&["--check", "-"], TIDY), (0, String::new(), String::new()));
    let listed = folder.fmt(&["--check", "-", "--format", "json"], &TIDY.replace("  ", " "));
    assert_eq!((listed.0, &*listed.1), (1, "{\"file\":\"<stdin>\",\"line\":3}\n"));
    let (status, out, _) = folder.fmt(&["-"], "BEGIN");
    assert_eq!((status, &*out), (1, ""));
}

#[test]
fn the_encoding_and_the_line_ends_are_kept() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| format!("\u{FEFF}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for saved in savings {
        let folder = Folder::with(&[("t.mpas", &saved(UNTIDY)), ("u.mpas", &saved(&TIDY.replace("END", "end")))]);
        assert_eq!(folder.fmt(&["--check", "u.mpas"], "").1, "u.mpas:4: not formatted\n");
        assert_eq!(folder.fmt(&["t.mpas"], "").0, 0);
        assert_eq!(folder.bytes("t.mpas"), saved(TIDY));
    }
}

#[test]
fn a_file_in_an_old_code_page_is_left_alone() {
    let latin = b"program t;\n{ caf\xE9 }\nbegin end.";
    let folder = Folder::with(&[("t.mpas", latin)]);
    let (status, _, err) = folder.fmt(&["t.mpas"], "");
    assert!(status == 1 && err.contains("t.mpas:2:6") && err.contains("not UTF-8"), "{err}");
    assert_eq!(folder.bytes("t.mpas"), latin);
}

#[test]
#[cfg(unix)]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real/t.mpas", UNTIDY.as_bytes()), ("locked.mpas", UNTIDY.as_bytes())]);
    let path = |name| folder.0.path().join(name);
    symlink("real/t.mpas", path("link.mpas")).unwrap();
    symlink("..", path("real/round")).unwrap();
    fs::set_permissions(path("real/t.mpas"), fs::Permissions::from_mode(0o754)).unwrap();
    fs::set_permissions(path("locked.mpas"), fs::Permissions::from_mode(0o444)).unwrap();
    fs::hard_link(path("real/t.mpas"), path("backup")).unwrap();
    assert_eq!(folder.fmt(&["link.mpas", "real"], "").0, 0);
    assert_eq!(folder.bytes("backup"), UNTIDY.as_bytes());
    assert!(path("link.mpas").is_symlink());
    assert_eq!(folder.bytes("real/t.mpas"), TIDY.as_bytes());
    assert_eq!(fs::metadata(path("real/t.mpas")).unwrap().permissions().mode() & 0o777, 0o754);
    assert_eq!(folder.fmt(&["locked.mpas"], "").0, 2);
    assert_eq!(folder.bytes("locked.mpas"), UNTIDY.as_bytes());
    // Others may write it, but not we, unless we are the superuser.
    fs::set_permissions(path("locked.mpas"), fs::Permissions::from_mode(0o464)).unwrap();
    let may_write = fs::OpenOptions::new().write(true).open(path("locked.mpas")).is_ok();
    assert_eq!(folder.fmt(&["locked.mpas"], "").0, if may_write { 0 } else { 2 });
}

#[test]
fn any_depth_is_laid_out_or_refused() {
    let nest = |open: &str, close: &str, n| format!("PROGRAM t; BEGIN {}x{} END.", open.repeat(n), close.repeat(n));
    let folder = Folder::with(&[]);
    for (text, status) in [
        (nest("BEGIN ", "\nEND", 1_990), 0),
        (nest("BEGIN ", " END", 20_000), 1),
        (nest("IF a THEN b ELSE ", "", 5_000), 0),
        (nest("f(", ")", 20_000), 0),
        (format!("PROGRAM t; VAR x: {}CHAR{}; BEGIN END.", "RECORD a: ".repeat(5_000), " END".repeat(5_000)), 1),
    ] {
        let (got, out, err) = folder.fmt(&["-"], &text);
        assert!(got == status && (status == 0) != err.contains("levels deep"), "{}: {err}", &text[..40]);
        assert!(out.len() < 40 * text.len());
    }
}
