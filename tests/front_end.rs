//! The front end takes files as people save them, and no text makes it panic or overflow its stack.

use mpas::compile::{self, Checked, Destination, Options};
use mpas::diagnostic::{Code, Diagnostic};
use mpas::isa::Simd;
use mpas::limits;
use mpas::source::Sources;
use mpas::transform::Level;
use std::fs;
use std::path::Path;

/// Analyses a text, and draws whatever is said of it.
fn analyse(text: &[u8]) -> Result<Checked, Vec<Diagnostic>> {
    let find_unit = |_: &str| Ok(Some(("unit.mpas".to_owned(), include_bytes!("printer/unit.mpas").to_vec())));
    let mut sources = Sources::default();
    let checked = compile::analyse(&mut sources, "test.mpas", text, &find_unit, &Options::default());
    crate::common::render(checked.as_ref().map_or_else(|errors| errors, |checked| &checked.warnings), &sources);
    checked
}

/// Compiles a text for the model and for the host, and gives the codes of its errors.
fn errors(text: &[u8]) -> Vec<Code> {
    for destination in [Destination::Model, Destination::Host(Simd::Portable)] {
        match analyse(text) {
            Ok(mut checked) => drop(checked.build(destination, Level::Full)),
            Err(errors) => {
                assert!(!errors.is_empty(), "rejected in silence");
                return errors.iter().map(|error| error.code).collect();
            }
        }
    }
    Vec::new()
}

#[test]
fn a_program_is_read_however_it_was_saved() {
    let plain = "PROGRAM p; { größe, размер, 大小 }\nBEGIN // one\n  WRITELN('é')\nEND.\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{plain}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; _] = [
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        format!("\u{FEFF}{plain}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        plain.replace(' ', "\t").into(),
        plain.replace(' ', "\u{A0}").into(),
        format!("{plain}\u{1A}").into(),
        format!("{plain}It's the output: {{ é \0").into(),
        // Windows-1252, and Shift JIS, in which the second byte of a letter may be that of `{` or `\`.
        b"PROGRAM p; { gr\xF6\xDF} (* \x96\x7B\x95\x5C*)\nBEGIN // \xE9\nWRITELN('\xC3\xA9') END.".into(),
    ];
    for text in saved {
        let checked = analyse(&text).unwrap_or_else(|errors| panic!("{}\n{errors:?}", text.escape_ascii()));
        assert!(mpas::ir::print::program(&checked.program, &[]).contains("'é'"), "{}", text.escape_ascii());
    }
}

#[test]
fn text_that_cannot_be_read_is_one_error_that_blames_its_encoding() {
    let unmarked: Vec<u8> = "PROGRAM p; BEGIN END.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let old_code_page = b"PROGRAM p; BEGIN WRITELN('gr\xF6\xDFe') END.";
    for text in [&unmarked[..], old_code_page, "PROGRAM p; BEGIN WRITELN(‘a’) END.".as_bytes()] {
        assert_eq!(errors(text), [Code::Encoding], "{}", text.escape_ascii());
    }
}

#[test]
fn a_comment_may_hold_one_of_the_other_kind() {
    for comment in ["{ a (* b *) c }", "(* a { b } c *)", "{ a *)", "(* a }"] {
        assert_eq!(errors(format!("PROGRAM p; BEGIN {comment} END.").as_bytes()), [], "{comment}");
    }
}

#[test]
fn a_field_of_a_with_hides_what_is_outside_it_but_not_what_is_inside() {
    let source = "PROGRAM p; VAR x, y: INTEGER; r: RECORD x, y: INTEGER END; s: RECORD y: INTEGER END;
        BEGIN WITH r, s DO BEGIN x := 1; y := 2; VAR y: INTEGER; BEGIN y := 3 END END; y := 4;
        WRITE(x:1, y:1, r.x:1, r.y:1, s.y:1) END.";
    assert_eq!(crate::common::job(source).modelled().output, "04102");
}

/// Words, numbers, and single characters with the blanks after them.
fn pieces(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() || b.is_ascii_whitespace()).collect()
}

fn mutate(text: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    const EXTREMES: [&str; 8] = ["0 ", "MAXINT ", "(-MAXINT - 1) ", "1e308 ", "'' ", "[] ", "NIL ", "%PROCESSORS "];
    let mut pieces = pieces(text);
    let (at, other, byte) = (random.usize(..pieces.len()), random.usize(..pieces.len()), [random.u8(..)]);
    // A name for a name, or a value for a number, gets past the parser, and so tests what comes after it.
    let mut one_that = |starts: fn(&u8) -> bool| {
        let found: Vec<usize> = (0..pieces.len()).filter(|&at| starts(&pieces[at][0])).collect();
        random.choice(found).unwrap_or(at)
    };
    let [name, another, number] =
        [u8::is_ascii_lowercase, u8::is_ascii_lowercase, u8::is_ascii_digit].map(&mut one_that);
    match random.u8(..12) {
        0 => drop(pieces.remove(at)),
        1 => pieces.insert(at, pieces[other]),
        2 => pieces.swap(at, other),
        3 => pieces[at] = &byte,
        4 => drop(pieces.drain(at.min(other) + 1..=at.max(other))),
        5..=7 => pieces[name] = pieces[another],
        8 => pieces[number] = pieces[name],
        _ => pieces[number] = random.choice(EXTREMES).unwrap().as_bytes(),
    }
    pieces.concat()
}

/// `MPAS_MUTATIONS=20000` makes a longer search.
#[test]
fn no_mutation_of_a_valid_program_makes_the_compiler_panic() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths: Vec<_> = fs::read_dir(root.join("programs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mpas"));
    paths.sort();
    let examples: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let dense: [&[u8]; 2] = [include_bytes!("printer/everything.mpas"), include_bytes!("standard.mpas")];
    assert!(dense.iter().all(|text| errors(text).is_empty()));
    for seed in 0..std::env::var("MPAS_MUTATIONS").map_or(1000, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text =
            dense.get(random.usize(..3)).map_or_else(|| random.choice(&examples).unwrap().clone(), |t| t.to_vec());
        for _ in 0..random.u8(1..=2) {
            text = mutate(&text, &mut random);
        }
        let compiled = std::panic::catch_unwind(|| errors(&text));
        assert!(compiled.is_ok(), "seed {seed}:\n{}", String::from_utf8_lossy(&text));
    }
}

/// A program for each kind of nesting, `n` levels deep.
fn nests(n: usize) -> Vec<String> {
    let around = |open: &str, core: &str, close: &str| [&open.repeat(n), core, &close.repeat(n)].concat();
    let declarations = [
        format!("VAR v: {};", around("ARRAY [1..1] OF ", "REAL", "")),
        format!("VAR v: ARRAY [{}] OF REAL;", around("1..1, ", "1..1", "")),
        format!("VAR v: {};", around("RECORD f: ", "REAL", " END")),
        format!("VAR v: RECORD {} END;", around("CASE BOOLEAN OF TRUE: (", "", ")")),
        format!("TYPE t0 = REAL; {}", (0..n).map(|k| format!("t{} = RECORD f: t{k} END;", k + 1)).collect::<String>()),
        around("PROCEDURE q; ", "", "BEGIN END; "),
        format!("{}; BEGIN END;", around("PROCEDURE q(", "", ")")),
    ];
    let statements = [
        format!("x := {}", around("(", "x", ")")),
        format!("x := {}", around("x + ", "x", "")),
        format!("x := {}", around("NOT ", "x", "")),
        format!("x := {}", around("ABS(", "x", ")")),
        format!("x := {}", around("f(", "x", ")")),
        // A subscript is two levels: the element and its value.
        format!("x := {}x{}", "a[".repeat(n / 2), "]".repeat(n / 2)),
        format!("p := p{}", "^".repeat(n)),
        format!("IF {} THEN", around("(x > 0) AND ", "TRUE", "")),
        around("BEGIN ", "x := 1", " END"),
        around("IF x = 0 THEN x := 1 ELSE ", "", ""),
        around("WHILE x = 0 DO ", "x := 1", ""),
        around("CASE x OF 0: ", "", " END"),
        around("FORK ", "x := 1", ""),
        format!("WITH {} DO g := 1", around("r, ", "r", "")),
    ];
    let heading = "PROGRAM deep; TYPE ring = ^ring; VAR x: INTEGER; p: ring; r: RECORD g: REAL END;
        a: ARRAY [0..1] OF INTEGER; FUNCTION f(k: INTEGER): INTEGER; BEGIN f := k END;";
    let declarations = declarations.iter().map(|declaration| format!("{heading}\n{declaration}\nBEGIN END."));
    declarations.chain(statements.iter().map(|statement| format!("{heading}\nBEGIN {statement} END."))).collect()
}

fn on_the_compilers_stack(test: fn()) {
    std::thread::Builder::new().stack_size(limits::THREAD_STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_just_below_the_limit_compiles() {
    on_the_compilers_stack(|| {
        for (kind, source) in nests(limits::NESTING - 10).iter().enumerate() {
            assert_eq!(errors(source.as_bytes()), [], "kind {kind}");
        }
    });
}

#[test]
fn nesting_far_past_the_limit_is_one_error() {
    on_the_compilers_stack(|| {
        for (kind, source) in nests(10 * limits::NESTING).iter().enumerate() {
            assert_eq!(errors(source.as_bytes()), [Code::CompilerLimit], "kind {kind}");
        }
    });
}
