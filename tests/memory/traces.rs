//! The reading of traces.

use mpas::diagnostic::Code;
use mpas::machine::coherence::trace::Trace;
use mpas::report::explain;
use mpas::source::{Origin, Sources};

/// Each access as `processor kind address`, or the place and the words of the error.
fn read(text: &str) -> Result<Vec<String>, String> {
    let mut sources = Sources::default();
    let trace = Trace::read(sources.add("t", Origin::File, text.as_bytes()));
    let entries = trace.map_err(|error| format!("{} {}", sources.place(error.span), error.message))?.entries;
    Ok(entries
        .iter()
        .map(|it| format!("{} {} {}", it.processor, if it.is_write { 'w' } else { 'r' }, it.address))
        .collect())
}

#[test]
fn a_trace_may_be_typed_in_many_ways() {
    let text = "\u{FEFF}# heading\r\n0 r 1f\r\n\r\n  P12\tW\t0X10 # why\n3,r,0xFFFFFFFFFFFFFFFF";
    assert_eq!(read(text).unwrap(), ["0 r 31", "12 w 16", "3 r 18446744073709551615"]);
    assert_eq!(read("r 10\nWrite 8\nP1: R A").unwrap(), ["0 r 16", "0 w 8", "1 r 10"]);
    assert_eq!(read("r A0\nr B0").unwrap(), ["0 r 160", "0 r 176"]);
    assert_eq!(read(""), Ok(Vec::new()));
}

#[test]
fn a_mistake_has_its_place() {
    let mistakes = [
        ("0 r 0\n-1 r 0", "t:2:1 expected the number of a processor"),
        ("0 x 0", "t:1:3 expected `r` or `w`"),
        (" 0 r", "t:1:2 this line lacks an address"),
        ("0 r 1g", "t:1:5 expected an address of at most 16 hexadecimal digits"),
        ("0 r 10000000000000000", "t:1:5 expected an address of at most 16 hexadecimal digits"),
        ("0 r X", "t:1:5 `X` looks like a name, and a trace has addresses"),
        ("1 r A\n2 w B", "t:1:5 `A` looks like a name, and a trace has addresses"),
        ("1 r A1\n2 w A2", "t:1:5 `A1` looks like a name, and a trace has addresses"),
        ("0 r 0 é", "t:1:7 expected the end of the line"),
    ];
    mistakes.into_iter().for_each(|(text, error)| assert_eq!(read(text).unwrap_err(), error));
    let crowd: String = (0..2000).map(|processor| format!("{processor} r 0\n")).collect();
    assert_eq!(read(&crowd).unwrap_err(), "t:1025:1 a trace can have at most 1024 processors");
}

#[test]
fn the_examples_of_the_errors_page_are_true() {
    let examples = explain::page(Code::Trace).split("```").filter_map(|part| part.strip_prefix("trace"));
    assert_eq!(Vec::from_iter(examples.map(|text| read(text).is_ok())), [false, true]);
}
