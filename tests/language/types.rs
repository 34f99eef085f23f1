//! Constants, and every kind of type.

use super::*;

#[test]
fn constants_are_expressions_and_sections_repeat() {
    prints(
        "CONST n = 3; VAR a: ARRAY [1..n * 2] OF INTEGER;
         CONST m = -n + 1; x = n / 2; c = 'q'; s = 'it''s'; b = n > m; TYPE t = m..n; VAR v: t;
         BEGIN a[6] := m; v := a[6]; WRITE(v:1, x:4:1, c, s, b) END.",
        "-2 1.5qit's true",
    );
}

#[test]
fn every_variable_starts_at_zero() {
    prints(
        "PROCEDURE P; VAR i: INTEGER; x: REAL; b: BOOLEAN; p: ^CHAR; s: SET OF CHAR; a: ARRAY [1..2] OF INTEGER;
         BEGIN
           WRITE(i:1, x:4:1, b:6, p = NIL, s = [], a[2]:2, ';');
           i := 1; x := 1; b := TRUE; NEW(p); s := ['a']; a[2] := 1
         END;
         BEGIN P; P END.",
        &"0 0.0 false true true 0;".repeat(2),
    );
}

#[test]
fn enumerations() {
    prints(
        "TYPE day = (mon, tue, wed); VAR d: day; hours: ARRAY [day] OF INTEGER;
         BEGIN
           FOR d := wed DOWNTO mon DO hours[d] := 2 * ORD(d);
           d := SUCC(mon); WRITE(hours[d]:1, hours[wed]:2, PRED(d) = mon, d < wed)
         END.",
        "2 4 true true",
    );
    fails("VAR d: (mon, tue); BEGIN d := tue; d := SUCC(d) END.", Code::ValueRange);
}

#[test]
fn subranges_are_checked_wherever_a_value_enters() {
    for statement in ["s := i", "P(i)", "i := F", "FOR s := 1 TO i DO", "r.f := i", "s := 9; s := SUCC(s)"] {
        let source = format!(
            "TYPE digit = 1..9; VAR s: digit; i: INTEGER; r: RECORD f: digit END;
             PROCEDURE P(d: digit); BEGIN END; FUNCTION F: digit; BEGIN F := i END;
             BEGIN i := 10; {statement} END."
        );
        fails(&source, Code::ValueRange);
    }
}

#[test]
fn a_subrange_is_not_trusted_as_an_index() {
    fails("VAR i: 1..3; a: ARRAY [1..3] OF INTEGER; BEGIN a[i] := 1 END.", Code::IndexRange);
}

#[test]
fn arrays_take_any_ordinal_index() {
    prints(
        "VAR a: ARRAY [-2..-1, 'x'..'z', BOOLEAN] OF INTEGER; far: ARRAY [MAXINT - 1..MAXINT, 1..3] OF CHAR; i: INTEGER;
         BEGIN
           i := -1; a[i, 'y', TRUE] := 5; a[-2]['z'][FALSE] := 6; i := MAXINT; far[i, 3] := '!';
           WRITE(a[-1]['y', TRUE]:1, a[-2, 'z', FALSE]:1, a[-1, 'y', FALSE]:1, far[MAXINT, 3])
         END.",
        "560!",
    );
}

#[test]
fn each_index_is_checked_on_its_own() {
    for index in ["i, 1", "1, i", "1, i - 4", "1, -MAXINT + i"] {
        let source = format!("VAR a: ARRAY [1..3, 1..3] OF REAL; i: INTEGER; BEGIN i := 4; WRITE(a[{index}]) END.");
        fails(&source, Code::IndexRange);
    }
}

#[test]
fn assignment_copies_arrays_and_records() {
    prints(
        "TYPE r = RECORD x: REAL; v: ARRAY [1..2] OF INTEGER END; VAR a, b: ARRAY [1..2] OF r;
         BEGIN
           a[1].x := 1.5; a[1].v[2] := 7; a[2] := a[1]; b := a; b := b; a[2].v[2] := 8;
           WRITE(b[2].x:3:1, b[2].v[2]:2, a[2].v[2]:2)
         END.",
        "1.5 7 8",
    );
}

#[test]
fn variant_records() {
    prints(
        "TYPE kind = (dot, disc, box);
           shape = RECORD id: CHAR; CASE k: kind OF
             dot: (); disc: (r: REAL); box: (w: INTEGER; CASE square: BOOLEAN OF TRUE: (); FALSE: (h: INTEGER)) END;
         VAR s, t: shape; p: ^shape;
         BEGIN
           s.id := 's'; s.k := box; s.w := 2; s.square := FALSE; s.h := 3; t := s; WRITE(t.id, t.w * t.h:2);
           NEW(p, box, FALSE); p^.h := 4; WRITE(p^.h:2); DISPOSE(p, box, FALSE)
         END.",
        "s 6 4",
    );
}

#[test]
fn variants_share_their_words() {
    prints(
        "VAR u: RECORD CASE BOOLEAN OF TRUE: (x: REAL); FALSE: (i: INTEGER) END;
         BEGIN u.x := 1; WRITE(u.i SHR 52:1) END.",
        "1023",
    );
}

#[test]
fn a_forged_pointer_is_caught() {
    fails(
        "VAR u: RECORD CASE BOOLEAN OF TRUE: (p: ^REAL); FALSE: (i: INTEGER) END; BEGIN u.i := 12345; u.p^ := 1 END.",
        Code::Pointer,
    );
}

#[test]
fn an_empty_record() {
    prints(
        "TYPE e = RECORD END; VAR a, b: e; p, q: ^e; v: ARRAY [1..3] OF e; PROCEDURE Take(x: e); BEGIN END;
         BEGIN a := b; NEW(p); NEW(q); p^ := a; v[2] := p^; Take(a); WRITE(p = q); DISPOSE(p) END.",
        "false",
    );
}

#[test]
fn a_linked_list() {
    prints(
        "TYPE list = ^node; node = RECORD value: INTEGER; next: list END; VAR head, p: list; i: INTEGER;
         BEGIN
           FOR i := 1 TO 3 DO BEGIN NEW(p); p^.value := i; p^.next := head; head := p END;
           WHILE head <> NIL DO BEGIN p := head; WRITE(p^.value:1); head := p^.next; DISPOSE(p) END;
           NEW(p); WRITE(p^.value:2, p^.next = NIL)
         END.",
        "321 0 true",
    );
}

#[test]
fn nil_and_disposed_pointers() {
    for statements in [
        "p^ := 1",
        "DISPOSE(p)",
        "NEW(p); q := p; DISPOSE(p); WRITE(q^)",
        "NEW(p); q := p; DISPOSE(p); NEW(p); WRITE(q^)",
        "NEW(p); q := p; DISPOSE(p); DISPOSE(q)",
    ] {
        fails(&format!("VAR p, q: ^INTEGER; BEGIN {statements} END."), Code::Pointer);
    }
}

#[test]
fn set_operations() {
    prints(
        "TYPE bytes = SET OF 0..255; VAR a, b: bytes; i: INTEGER;
         PROCEDURE Show(s: bytes); VAR i: INTEGER;
         BEGIN FOR i := -70 TO 330 DO IF i IN s THEN WRITE(i:1, ' '); WRITE('|') END;
         BEGIN
           i := 63; a := [0, i..i + 2, 255]; b := [64, 128, i * 9..i];
           Show(a + b); Show(a * b); Show(a - b); Show([]);
           WRITE(a = b, a <> b, a * b <= a, a >= b, [] <= b)
         END.",
        "0 63 64 65 128 255 |64 |0 63 65 255 ||false true truefalse true",
    );
}

#[test]
fn sets_of_characters_and_enumerations() {
    prints(
        "VAR s: PACKED SET OF CHAR; c: CHAR; lights: SET OF (red, amber, green);
         BEGIN
           s := ['a'..'f'] - ['b', 'e']; FOR c := 'a' TO 'z' DO IF c IN s THEN WRITE(c);
           lights := [red..green] - [amber]; WRITE(green IN lights, amber IN lights)
         END.",
        "acdf truefalse",
    );
}

#[test]
fn a_set_that_is_written_out_may_hold_any_ordinal() {
    prints("VAR i: INTEGER; BEGIN i := 2000; WRITE(i IN [-1, 1900..2100], -i IN [1..i]) END.", " truefalse");
}

#[test]
fn elements_must_fit_their_set() {
    for value in ["[i]", "[1..i]", "[i * 100]", "[-i..1]", "s + [0]"] {
        fails(&format!("VAR s: SET OF 1..9; i: INTEGER; BEGIN i := 10; s := {value} END."), Code::ValueRange);
    }
}

#[test]
fn strings_are_assigned_and_compared() {
    prints(
        "VAR s, t: PACKED ARRAY [1..4] OF CHAR;
         BEGIN
           s := 'pear'; t := s; t[4] := 'k';
           WRITE(s, t, s > t, s = 'pear', 'peal' <= t, s <> s, s >= s, 'abc' < 'abd')
         END.",
        "pearpeak true truefalsefalse true true",
    );
}

#[test]
fn a_char_is_a_byte_of_utf8() {
    prints("VAR s: PACKED ARRAY [1..3] OF CHAR; BEGIN s := 'é!'; WRITE(s, ORD(s[1]):4, s > 'zzz') END.", "é! 195 true");
}

#[test]
fn pack_and_unpack() {
    let source = |statements: &str| {
        format!(
            "VAR a: ARRAY [0..5] OF CHAR; z: PACKED ARRAY [1..3] OF CHAR; i: INTEGER;
             BEGIN FOR i := 0 TO 5 DO a[i] := CHR(ORD('a') + i); {statements} END."
        )
    };
    prints(&source("PACK(a, 3, z); UNPACK(z, a, 1); WRITE(z, ' '); FOR i := 0 TO 5 DO WRITE(a[i])"), "def adefef");
    fails(&source("i := 4; PACK(a, i, z)"), Code::IndexRange);
    fails(&source("i := -1; UNPACK(z, a, i)"), Code::IndexRange);
}

#[test]
fn strings_are_read_before_what_follows_them_is_evaluated() {
    let source = "VAR s: ARRAY [1..2] OF ARRAY [1..3] OF CHAR;
        FUNCTION Change(n: INTEGER): INTEGER; BEGIN s[1] := 'xyz'; Change := n END;
        BEGIN s[1] := 'abc'; s[2] := 'mmm'; WRITE(s[1]:Change(3)); s[1] := 'abc'; WRITE(s[1] < s[Change(2)]) END.";
    super::prints(source, "abc true");
}
