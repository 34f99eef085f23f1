//! READ, WRITE and files.

use super::*;

#[track_caller]
fn writes(items: &str, expected: &str) {
    prints(&format!("BEGIN WRITE({items}) END."), expected);
}

#[test]
fn default_widths() {
    writes("42, -7, TRUE, FALSE, 'c', 'text'", "         42         -7 truefalsectext");
    writes("1.5, -1e100", " 1.5000000000000000e+000-1.0000000000000000e+100");
}

#[test]
fn a_number_overflows_its_field_and_a_string_is_cut() {
    writes("12345:2, '|', 'abcd':2, '|', 'ab':4, '|', 'c':3, '|', TRUE:1, '|', 1.25:1:2", "12345|ab|  ab|  c|t|1.25");
}

#[test]
fn reals_with_a_width() {
    writes("1234.56:1, '|', 1234.56:12, '|', 9.99:9, '|', 0.0:10", " 1.2e+003| 1.2346e+003| 1.0e+001| 0.00e+000");
}

#[test]
fn reals_with_decimals() {
    writes("2.5:4:0, 0.125:6:2, 99.996:7:2, -0.04:6:1, 1e15:19:1", "   3  0.13 100.00  -0.0 1000000000000000.0");
}

#[test]
fn a_function_may_write_inside_a_write() {
    prints("FUNCTION F: INTEGER; BEGIN WRITE('f'); F := 2 END; BEGIN WRITELN('a', F:F, 'b') END.", "aff 2b\n");
}

#[test]
fn output_survives_an_error() {
    assert_eq!(program("VAR i: INTEGER; BEGIN WRITELN('a'); WRITE('b', 1 DIV i) END.").everywhere().output, "a\nb");
}

#[test]
fn page_ends_the_line_first() {
    prints("BEGIN WRITE('a'); PAGE; PAGE(output) END.", "a\n\x0C\x0C");
}

#[test]
fn numbers_are_read_across_blanks_and_lines() {
    let job = program(
        "VAR i, j: INTEGER; x, y: REAL; c: CHAR; a: ARRAY [1..3] OF INTEGER;
         BEGIN READ(i, a[i], x, y, c); READLN; READLN(j); WRITE(a[2]:1, x:6:1, y:4:1, c, j:21, EOF); READLN END.",
    );
    check(job.input(" 2\t+17\n\n-1.5E2 3; rest\n-9223372036854775808"), Ok("17-150.0 3.0; -9223372036854775808 true"));
}

#[test]
fn input_as_editors_save_it() {
    let job = program(
        "VAR c: CHAR;
         BEGIN WHILE NOT EOF DO BEGIN WHILE NOT EOLN DO BEGIN READ(c); WRITE(c) END; READLN; WRITE('|') END END.",
    );
    let utf16 = |bytes: fn(u16) -> [u8; 2]| "\u{FEFF}aé\r\n\r\nb".encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let texts = ["aé\n\nb\n", "aé\n\nb", "aé\r\n\r\nb\r\n", "aé\r\rb\r", "\u{FEFF}aé\n\nb\n", "aé\r\n\r\nb\r\n\x1A"];
    for input in texts.map(Vec::from).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        check(job.clone().input(input), Ok("aé||b|"));
    }
}

#[test]
fn the_end_of_a_line_reads_as_a_blank() {
    let job = program("VAR a, b: CHAR; BEGIN WRITE(input^); GET(input); READ(a, b); WRITE(a, b, input^) END.");
    check(job.input("xy\r\nz"), Ok("xy z"));
}

#[test]
fn bad_or_missing_input() {
    for input in ["", "1", "x", "- 1", "99999999999999999999 1", "1 .5", "1 3,14", "1 1e999"] {
        check(program("VAR i: INTEGER; x: REAL; BEGIN READ(i, x) END.").input(input), Err(Code::BadInput));
    }
    check(program("VAR i: 1..9; BEGIN READ(i) END.").input("10"), Err(Code::ValueRange));
}

#[test]
fn a_program_may_read_the_commas_between_its_numbers() {
    let job = program("VAR x, y: REAL; c: CHAR; BEGIN READ(x, c, y); WRITE(x + y:1:1) END.");
    check(job.input("3,14"), Ok("17.0"));
}

#[test]
fn a_temporary_text() {
    prints(
        "VAR f: TEXT; i, pass: INTEGER; x: REAL;
         BEGIN
           REWRITE(f); WRITELN(f, 'old'); REWRITE(f); WRITELN(f, 12, ' skipped'); WRITE(f, 0.25);
           FOR pass := 1 TO 2 DO BEGIN RESET(f); READLN(f, i); READ(f, x); WRITE(i * x:4:1, EOLN(f), EOF(f)) END
         END.",
        &" 3.0 truefalse".repeat(2),
    );
}

#[test]
fn a_temporary_text_gives_back_every_byte() {
    prints(
        "VAR f: TEXT; c: CHAR;
         BEGIN
           REWRITE(f); WRITE(f, CHR(255), CHR(254), CHR(13), CHR(26));
           RESET(f); WHILE NOT EOLN(f) DO BEGIN READ(f, c); WRITE(ORD(c):4) END
         END.",
        " 255 254  13  26",
    );
}

#[test]
fn a_file_of_records() {
    prints(
        "TYPE r = RECORD n: INTEGER; s: SET OF CHAR END; VAR f: FILE OF r; v: r;
         BEGIN
           REWRITE(f); WRITE(EOF(f)); v.n := 1; v.s := ['z']; WRITE(f, v); f^.n := 2; f^.s := []; PUT(f);
           RESET(f); WRITE(f^.n:2); READ(f, v); WRITE('z' IN v.s, f^.n:2, EOF(f)); GET(f); WRITE(EOF(f))
         END.",
        " true 1 true 2false true",
    );
}

#[test]
fn a_file_of_empty_records_still_has_a_length() {
    prints(
        "TYPE e = RECORD END; VAR f: FILE OF e; v: e;
         BEGIN REWRITE(f); WRITE(f, v, v); RESET(f); WHILE NOT EOF(f) DO BEGIN READ(f, v); WRITE('e') END END.",
        "ee",
    );
}

#[test]
fn components_are_converted_as_in_an_assignment() {
    prints(
        "VAR f: FILE OF INTEGER; g: FILE OF REAL; h: FILE OF CHAR; x: REAL; c: CHAR;
         BEGIN
           REWRITE(f); WRITE(f, 3); RESET(f); READ(f, x); REWRITE(g); WRITE(g, x, 4); RESET(g); GET(g);
           REWRITE(h); WRITE(h, CHR(13), CHR(10)); RESET(h); READ(h, c); WRITE(x:3:1, g^:4:1, ORD(c):3, ORD(h^):3)
         END.",
        "3.0 4.0 13 10",
    );
    fails(
        "VAR f: FILE OF INTEGER; d: 0..9; BEGIN REWRITE(f); WRITE(f, 10); RESET(f); READ(f, d) END.",
        Code::ValueRange,
    );
    fails("VAR f: FILE OF 0..9; i: INTEGER; BEGIN i := 10; REWRITE(f); WRITE(f, i) END.", Code::ValueRange);
}

#[test]
fn files_in_arrays_on_the_heap_and_as_parameters() {
    prints(
        "VAR a: ARRAY [1..2] OF TEXT; p: ^TEXT; i: INTEGER;
         PROCEDURE Fill(VAR f: TEXT; n: INTEGER); BEGIN REWRITE(f); WRITE(f, n:2) END;
         BEGIN
           NEW(p); Fill(a[1], 2); Fill(a[2], 7); Fill(p^, 8); RESET(a[1]); RESET(a[2]); RESET(p^);
           READ(a[1], i); READ(a[i], i); Fill(output, i); READ(p^, i); Fill(output, i)
         END.",
        " 7 8",
    );
}

#[test]
fn a_local_file_does_not_outlive_its_call() {
    fails(
        "PROCEDURE P(again: BOOLEAN); VAR f: TEXT; BEGIN IF again THEN RESET(f) ELSE REWRITE(f) END;
         BEGIN P(FALSE); P(TRUE) END.",
        Code::File,
    );
}

#[test]
fn a_file_in_the_wrong_state() {
    for statements in ["WRITE(f, 1)", "RESET(f)", "REWRITE(f); READ(f, i)", "REWRITE(f); RESET(f); WRITE(f, 1)"] {
        for ty in ["TEXT", "FILE OF INTEGER"] {
            fails(&format!("VAR f: {ty}; i: INTEGER; BEGIN {statements} END."), Code::File);
        }
    }
    fails("VAR f: FILE OF REAL; x: REAL; BEGIN REWRITE(f); RESET(f); READ(f, x) END.", Code::BadInput);
}
