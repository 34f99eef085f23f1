//! What the page of a run shows.

use super::{DEADLOCK, HOSTILE, example, hostile_program, with};
use mpas::machine::topology::{Count, FAMILIES};
use std::path::Path;

/// Each processor sends to the one across the machine.
pub const ACROSS: &str = "PROGRAM t; VAR c: ARRAY [0..%PROCESSORS - 1] OF CHANNEL OF INTEGER; i: INTEGER;
PROCEDURE Node(me: INTEGER); BEGIN c[%PROCESSORS - 1 - me] := me; me := c[me] END;
BEGIN FORALL i := 0 TO %PROCESSORS - 1 DO (@i PORT c[i]) Node(i) END.";

/// From the first `start` to the end of the next `end`.
fn part<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = &text[text.find(start).unwrap_or_else(|| panic!("no {start}"))..];
    &rest[..rest.find(end).unwrap() + end.len()]
}

/// What stands between the tags.
fn words(markup: &str) -> Vec<&str> {
    markup.split('>').map(|piece| piece.split('<').next().unwrap().trim()).filter(|it| !it.is_empty()).collect()
}

#[test]
fn the_work_by_line_adds_up_to_the_sequential_time() {
    for (name, options) in [("philosophers.mpas", &[][..]), ("assembly/daxpy.s", &[]), ("ring_sum.mpas", &["-O0"])] {
        let file = Path::new(name).file_name().unwrap().to_str().unwrap();
        let folder = with("").file(file, example(name));
        folder.mpas(&[&["run", file, "--html", "t.html"], options].concat());
        let page = folder.read("t.html");
        let number = |text: &str| text.replace(',', "").parse::<u64>().unwrap();
        let first_cells = page.split("<tr id=\"line-").skip(1).map(|row| part(row, "<td", "</td>"));
        let work: u64 = first_cells.flat_map(words).map(number).sum();
        assert_eq!(work, number(words(part(&page, "<dt>Sequential time", "</dd>"))[1]), "{name}");
    }
}

#[test]
fn a_deadlock_is_shown_at_its_line() {
    let page = with(DEADLOCK).page(&[]);
    let rows = words(part(&page, "<tr id=\"line-4\"", "<tr id=\"line-5\"")).join("|");
    assert!(rows.contains("i := c + c|deadlock: no process can ever move again"), "{rows}");
}

#[test]
fn races_and_misses_are_shown_at_their_lines() {
    let page = with(hostile_program()).page(&["--races"]);
    let headings = words(part(&page, "<table class=\"listing\">", "</tr>"));
    assert!(headings.ends_with(&["Critical path", "Misses", "Races"]), "{headings:?}");
    assert!(part(&page, "<tr id=\"line-5\"", "<tr id=\"line-6\"").contains("data race on `n`"));
}

#[test]
fn channels_go_by_their_names_wherever_they_are() {
    let page = with(
        "PROGRAM t; TYPE pipe = CHANNEL OF INTEGER; box = RECORD n: INTEGER; post: pipe END;
        VAR global: ARRAY [1..3] OF pipe; made: ^box;
        PROCEDURE Put(VAR c: pipe; n: INTEGER); VAR i: INTEGER; BEGIN FOR i := 1 TO n DO c := i END;
        PROCEDURE Own; VAR local: pipe; i: INTEGER; BEGIN Put(local, 4); i := local END;
        BEGIN Put(global[2], 5); Put(global[3], 1); Own; NEW(made); Put(made^.post, 2) END.",
    )
    .page(&[]);
    let table = part(&page, "<th class=\"label\">Variable", "</table>");
    let rows = Vec::from_iter(table.split("<tr>").skip(1).map(|row| words(row)[..5].join(" ")));
    assert_eq!(rows, ["global global[2] 5 6 6", "local local 4 4 3", "made^ made^.post 2 2 2"]);
}

#[test]
fn every_topology_has_its_picture() {
    let folder = with(ACROSS);
    for family in FAMILIES.iter().filter(|family| family.name != "SHARED") {
        let sizes = if family.count == Count::TwoToTheN { [1, 3] } else { [2, 3] };
        for topology in sizes.map(|size| family.of_size(size).unwrap()) {
            let page = folder.page(&["--arch", &topology.to_string()]);
            let picture = part(&page, &format!("The links of {topology}"), "</svg>");
            assert!(picture.contains(&format!("<title>Processor {}:", topology.processors() - 1)), "{topology}");
            assert!(!page.contains("NaN") && !page.contains("inf\""), "{topology}");
        }
    }
}

#[test]
fn a_large_machine_has_a_small_page() {
    let page = with(ACROSS).page(&["--arch", "hypercube(12)"]);
    assert!(page.len() < 2 << 20, "{}", page.len());
    assert!(page.contains("Processors 4032 to 4095") && page.contains("4,096 values"));
}

#[test]
fn what_the_user_wrote_stays_text() {
    // Windows allows no `<` in a file's name.
    let name = if cfg!(windows) { "a&amp;b.mpas" } else { "<script>&amp;\".mpas" };
    let folder = with("").file(name, hostile_program());
    folder.mpas(&["run", name, "--races", "--html", "t.html", "--trace", "t.json"]);
    let page = folder.read("t.html");
    assert!(!page.contains("<script") && !page.contains("<img") && page.matches("</style>").count() == 1);
    let escaped = HOSTILE.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    assert!(part(&page, "<pre class=\"output\">", "</pre>").contains(&escaped));
    serde_json::from_str::<serde_json::Value>(&folder.read("t.json")).unwrap();
}

/// With `MPAS_REFRESH` set, it writes the chart anew.
#[test]
fn the_chart_in_the_book_is_that_of_its_program() {
    let page = with(example("ring_sum.mpas")).page(&[]);
    let chart = part(part(&page, "<h3>Processes</h3>", "</svg>"), "<svg", "</svg>").to_owned() + "\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/timeline.svg");
    if std::env::var_os("MPAS_REFRESH").is_some() {
        std::fs::write(&path, &chart).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap().trim_end() == chart.trim_end(), "refresh it with MPAS_REFRESH=1");
}
