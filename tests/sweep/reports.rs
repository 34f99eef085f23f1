//! The fits, the notes, the table and CSV.

use super::{KNOWN, column, figure, shipped, with};

#[test]
fn amdahl_finds_a_known_fraction() {
    let points = with(KNOWN).points("--processors 1..16:x2 -D serial=0,1,9");
    for (series, fraction) in points.chunks(5).zip([0.0, 0.1, 0.5]) {
        assert!((figure(&series[0], "/amdahl/serial_fraction") - fraction).abs() < 0.001, "{}", series[0]);
        assert!(figure(&series[0], "/amdahl/misfit") < 0.01 && series[0]["gustafson"].is_null());
    }
}

#[test]
fn gustafson_finds_one_where_the_problem_grows() {
    let points = with(KNOWN).points("--processors 1..16:x2 -D 'parallel=3 * %PROCESSORS'");
    assert!((figure(&points[0], "/gustafson/serial_fraction") - 0.25).abs() < 0.001, "{}", points[0]);
    assert!(figure(&points[0], "/gustafson/misfit") < 0.01 && figure(&points[0], "/amdahl/misfit") > 0.05);
}

#[test]
fn the_table_and_its_remarks() {
    let said = with(KNOWN).sweep("--processors 1,4,8,16 --arch ring,mesh2 --delay 20000");
    insta::assert_snapshot!(said.out);
}

#[test]
fn outputs_that_differ_are_pointed_out() {
    let folder = shipped("ring_sum");
    assert_eq!(column(&folder.points("-D p=4,5 --delay 1,2"), "/output"), "1 2 1 2");
    assert!(folder.sweep("-D p=4,5").out.ends_with(" 10\n\nnote: the points print 2 different outputs\n"));
    let long = with("PROGRAM t; CONST n = 1; BEGIN WRITELN('n is'); WRITELN(n) END.").sweep("-D n=4,5").out;
    assert!(long.contains("#2\n") && long.contains("line 2 has `4` in #1, and `5` in #2"), "{long}");
    assert!(!folder.sweep("--delay 1,2").out.contains("utput"));
}

#[test]
fn the_users_text_stays_text() {
    let folder = with("PROGRAM t; CONST status = 1; s = 'ab'; BEGIN WRITELN(s, 1 DIV status) END.");
    let folder = folder.file("=t.mpas", "PROGRAM t; BEGIN JOIN END.");
    let said = folder.sweep(r#"-D status=-1,+1+1,=cmd -D "s='<script>,\"x'" --format csv --html p.html"#);
    let rows: Vec<_> = csv::Reader::from_reader(said.out.as_bytes()).into_records().map(Result::unwrap).collect();
    assert!(said.out.starts_with("const.status,s,processors,status,"), "{}", said.out);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[0])), ["-1", "'+1+1", "'=cmd"]);
    assert_eq!(&rows[0][1], "'<script>,\"x'");
    assert!(folder.read("p.html").contains("&lt;script&gt;") && !folder.read("p.html").contains("<script"));
    assert!(!folder.typed("sweep =t.mpas --format csv").out.contains(",="));
}

#[test]
fn a_speed_up_above_p_or_below_1_has_no_serial_fraction() {
    let source = "PROGRAM t; VECTOR ON; CONST n = 4096 DIV %PROCESSORS; VAR p: INTEGER;
        PROCEDURE Part; VAR a: ARRAY [1..n] OF REAL; i: INTEGER; BEGIN FOR i := 1 TO n DO a[i] := 2 * a[i] + 1 END;
        BEGIN FORALL p := 0 TO %PROCESSORS - 1 DO (@p) Part END.";
    let said = with(source).sweep("--processors 1,2,4");
    assert!(said.out.contains("none, since the speed-up is above the number of processors"), "{}", said.out);
    let said = with(super::KNOWN).sweep("--processors 2,4,8 --arch ring --delay 9000000");
    assert!(said.out.contains("none, since on the whole more processors only"), "{}", said.out);
}
