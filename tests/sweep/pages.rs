//! What the pages of `sweep` and `loops` show.

use super::{KNOWN, with};

/// The page for a loop's body, with the arrays `a` and `b` and the matrix `m`.
fn loops_page(nest: &str) -> String {
    let folder = with(format!(
        "PROGRAM t; VECTOR(buses = 1); VAR a, b: ARRAY [0..300] OF REAL; m: ARRAY [0..70, 0..70] OF REAL; i, j: INTEGER;
        BEGIN\n{nest}\nEND."
    ));
    assert_eq!(folder.typed("loops t.mpas --html p.html").out, folder.typed("loops t.mpas").out);
    folder.read("p.html")
}

/// The chart that has this description.
fn chart<'a>(page: &'a str, description: &str) -> &'a str {
    let (_, rest) =
        page.split_once(&format!("aria-label=\"{description}\"")).unwrap_or_else(|| panic!("no {description}"));
    rest.split_once("</svg>").unwrap().0
}

#[test]
fn a_sweep_has_plots_along_each_setting() {
    let folder = with(KNOWN);
    let points = folder.points("--processors 1,2,4,16 --arch ring,mesh2 --delay 10,9000 --html p.html");
    let page = folder.read("p.html");
    for point in points.iter().filter(|point| point["status"] == "ok") {
        let (settings, time) = (&point["settings"], &point["parallel_time"]);
        assert!(page.contains(&format!("Processors: {}\nParallel time: {time}<", point["processors"])), "{point}");
        let is_plotted = page.contains(&format!("delay: {}\nParallel time: {time}<", settings["delay"]));
        assert!(is_plotted && page.contains("no mesh2 has 2 processors"), "{point}");
    }
}

#[test]
fn failed_points_take_no_room_in_the_plots() {
    // It gains nothing from more processors, so the ideal line lies above the plot.
    let source = "PROGRAM t; CONST k = 1; VAR i: INTEGER; BEGIN i := k * (64 - %PROCESSORS); i := 1 DIV i END.";
    let folder = with(source);
    folder.sweep("--processors 2,3,4,64 -D k=0,1 --html p.html");
    let page = folder.read("p.html");
    let plot = page.split("<svg").filter(|it| it.contains(">Processors</text>") || it.contains(">k = 1</text>"));
    let plot = String::from_iter(plot.map(|it| it.split("</div>").next().unwrap()));
    assert!(plot.contains(">k = 1</text>") && plot.contains(">4</text>"), "{plot}");
    assert!(!plot.contains("k = 0") && !plot.contains(">ideal<") && !plot.contains(">64</text>"), "{plot}");
    assert!(!page.contains("By k"));
    folder.sweep("--processors 2,3,4 --delay 1,2 -D k=0 --html p.html");
    let page = folder.read("p.html");
    assert!(!page.contains("<svg") && page.contains("division by zero") && page.contains("The points"));
}

#[test]
fn the_page_of_a_run_has_its_baseline() {
    let folder = with(KNOWN);
    let speedup = super::figure(&folder.statistics(&["--baseline", "--html", "p.html"]), "/baseline_speedup");
    assert!(folder.read("p.html").contains(&format!("<dt>Baseline speed-up</dt><dd>{speedup:.2}<")));
}

#[test]
fn the_iteration_space_has_an_arrow_for_each_pair_of_iterations() {
    let page = loops_page("FOR i := 1 TO 3 DO FOR j := 1 TO 4 DO m[i, j] := m[i - 1, j + 1] + m[i, j + 2]");
    // Of the flow (1, -1) there are 2 times 3, and of the anti-dependence (0, 2) 3 times 2.
    assert_eq!(chart(&page, "The iteration space").matches('Q').count(), 12);
    assert!(["flow: m (1,-1)", "anti: m (0,2)"].iter().all(|it| chart(&page, "The dependence graph").contains(it)));
    let irregular = loops_page("FOR i := 1 TO 100 DO a[3 * i] := a[2 * i - 1]");
    assert!(irregular.contains("Not drawn") && !irregular.contains("The iteration space"));
}

#[test]
fn the_timing_chart_is_the_textbooks() {
    // One bus, with chaining: 9 + 2N cycles.
    let page = loops_page("FOR i := 1 TO 64 DO a[i] := a[i] + 1");
    assert!(page.contains("A strip of 64 elements takes 137 cycles"), "{page}");
    assert_eq!(chart(&page, "The timing of a strip").matches("<title>").count(), 3);
}

#[test]
fn a_long_loop_becomes_a_matrix_and_text_stays_text() {
    let body =
        Vec::from_iter((0..200).map(|k| format!("m[{}, i] := {{<b>}} m[{}, i - 1]", k % 70, (k + 1) % 70))).join(";\n");
    let page = loops_page(&format!("FOR i := 1 TO 64 DO BEGIN {body} END"));
    assert!(chart(&page, "The dependences, as a matrix").len() < 200_000 && page.len() < 400_000, "{}", page.len());
    assert!(page.contains("{&lt;b&gt;}") && !page.contains("<b>"));
}
