//! The style, by examples.

use super::formatted;

#[track_caller]
fn check(before: &str, after: &str) {
    let after = after.trim_start_matches('\n');
    let got = formatted(before).unwrap();
    assert!(got == after, "got:\n{got}");
    assert_eq!(formatted(after).unwrap(), after);
}

#[track_caller]
fn check_body(before: &str, after: &str) {
    check(&format!("PROGRAM t;\nBEGIN\n{before}\nEND."), &format!("PROGRAM t;\nBEGIN{after}\nEND.\n"));
}

#[test]
fn a_program_in_the_turbo_style() {
    check(
        "program Sum ( input,output ) ;\narchitecture  ring( 4 );uses Sync;\nconst\n\tn=-10;\n\n\n\ntype p=^ node;node=\nrecord\nnext:p;\nv:set of char end;
var a:array[1..n]of integer;\nmax,i:integer;\nprocedure Show(var x:real);forward;\nprocedure Show;begin writeln(x:6:2,sqrt(x))end;
begin\nfor i:=1 to n do\nbegin\nif a[i]>max\nthen max:=a[i]\nelse\nif not odd(i) then\nbegin\nq^.next:=nil;\nend\nend\nend.",
        "
PROGRAM Sum(input, output);
ARCHITECTURE ring(4);
USES Sync;
CONST
  n = -10;

TYPE p = ^node;
     node = RECORD
       next: p;
       v: SET OF CHAR
     END;
VAR a: ARRAY [1..n] OF INTEGER;
    max, i: INTEGER;
PROCEDURE Show(VAR x: REAL); FORWARD;
PROCEDURE Show; BEGIN WRITELN(x:6:2, SQRT(x)) END;
BEGIN
  FOR i := 1 TO n DO BEGIN
    IF a[i] > max THEN max := a[i]
    ELSE IF NOT ODD(i) THEN BEGIN
      q^.next := NIL;
    END
  END
END.
",
    );
}

#[test]
fn what_was_written_on_one_line_stays_there() {
    check_body(
        "a:=1;b:=2;\nIF a<b THEN BEGIN a:=b;b:=0 END ELSE c:=1;\nb:=0;WHILE a>0 DO\na:=a-1;b:=b+1;\nFOR i:=1 TO n DO FOR j:=1 TO n DO\nx:=1",
        "
  a := 1; b := 2;
  IF a < b THEN BEGIN a := b; b := 0 END ELSE c := 1;
  b := 0;
  WHILE a > 0 DO
    a := a - 1;
  b := b + 1;
  FOR i := 1 TO n DO
    FOR j := 1 TO n DO
      x := 1",
    );
}

#[test]
fn an_else_stands_under_the_if_that_it_belongs_to() {
    check_body(
        "IF a THEN\n  IF b THEN x:=1\nELSE x:=2;\nCASE k OF\n1,3..5:IF a THEN x:=1;\n2:;\nELSE x:=3;\nx:=4 END",
        "
  IF a THEN
    IF b THEN x := 1
    ELSE x := 2;
  CASE k OF
    1, 3..5: IF a THEN x := 1;
    2: ;
    ELSE
      x := 3;
      x := 4
  END",
    );
}

#[test]
fn long_lines_break_at_their_loosest_joints() {
    let terms = ["weight[i, j] * old[i - 1, j + 1]"; 5];
    check_body(
        &format!(
            "FOR i:=1 TO n DO next[i]:={};\nWRITELN({});\nIF ({}>0) THEN x:=1 ELSE x:=2",
            terms.join("+"),
            terms.join(","),
            terms[..4].join(">0)AND(")
        ),
        "
  FOR i := 1 TO n DO
    next[i] := weight[i, j] * old[i - 1, j + 1] + weight[i, j] * old[i - 1, j + 1] + weight[i, j] * old[i - 1, j + 1]
             + weight[i, j] * old[i - 1, j + 1] + weight[i, j] * old[i - 1, j + 1];
  WRITELN(weight[i, j] * old[i - 1, j + 1], weight[i, j] * old[i - 1, j + 1], weight[i, j] * old[i - 1, j + 1],
          weight[i, j] * old[i - 1, j + 1], weight[i, j] * old[i - 1, j + 1]);
  IF (weight[i, j] * old[i - 1, j + 1] > 0) AND (weight[i, j] * old[i - 1, j + 1] > 0)
     AND (weight[i, j] * old[i - 1, j + 1] > 0) AND (weight[i, j] * old[i - 1, j + 1] > 0) THEN
    x := 1
  ELSE x := 2",
    );
}

#[test]
fn comments_keep_their_places_and_their_columns() {
    check_body(
        "a:=1;      { one }\nlong:=2;   { two, }\n           { carried on }\n      { A block\n          of text. }\nb:=3; {$SCALAR} FOR i:=1 TO n DO{spin};
IF a THEN // why\nBEGIN\nc:=f((*first*)1,2{last})\n{ the end }\nEND",
        "
  a := 1;      { one }
  long := 2;   { two, }
               { carried on }
  { A block
      of text. }
  b := 3; {$SCALAR} FOR i := 1 TO n DO {spin};
  IF a THEN // why
  BEGIN
    c := f((*first*) 1, 2 {last})
    { the end }
  END",
    );
}

#[test]
fn a_comment_stands_where_an_empty_body_would() {
    check_body(
        "IF a THEN\n{ nothing }\nELSE x:=1 // one\n;WHILE b DO\n{ spin }\n;x:=2",
        "
  IF a THEN
    { nothing }
  ELSE x := 1 // one
  ;
  WHILE b DO
    { spin }
    ;
  x := 2",
    );
    check_body(
        "CASE c OF\n1:\n{ one }\nEND;\nCASE c OF 1: x\nOTHERWISE\n{ ignore }\nEND;\nIF a THEN x ELSE\n{ later }",
        "
  CASE c OF
    1:
      { one }
  END;
  CASE c OF
    1: x
    OTHERWISE
      { ignore }
  END;
  IF a THEN x ELSE
    { later }",
    );
}

#[test]
fn a_bracket_after_a_comment_stands_under_its_statement() {
    check_body(
        "s:=[\na, { first }\nb  { last }\n];P(1, // one\n2  // two\n)",
        "
  s := [
    a, { first }
    b  { last }
  ];
  P(1, // one
    2  // two
  )",
    );
}

#[test]
fn processes_labels_and_the_old_spellings() {
    check_body(
        "forall i:=1 to n grouping 2 do(@i port c[i];d)\nbegin\nx:=c[i]\nend;\nfork(@ 1)\nP(c ?);\nforall i:=1 to n do\n(@i)Q(-i);\n9:a(. 1 .):=p @ . x;goto 9",
        "
  FORALL i := 1 TO n GROUPING 2 DO (@i PORT c[i]; d) BEGIN
    x := c[i]
  END;
  FORK (@1)
    P(c?);
  FORALL i := 1 TO n DO
    (@i) Q(-i);
  9: a(.1.) := p@.x; GOTO 9",
    );
}

#[test]
fn prompts_words_that_are_not_reserved_and_a_postscript() {
    check(
        "program t; *delay 2*3\n  *congestion on\nvar set,fork:integer;c:channel of char;begin fork:=set end.  anything ' {\n  at all\n\n",
        "
PROGRAM t;
*DELAY 2 * 3
*CONGESTION on
VAR set, fork: INTEGER; c: CHANNEL OF CHAR;
BEGIN
  fork := set
END.  anything ' {
  at all
",
    );
}

#[test]
fn a_unit_with_a_variant_record() {
    check(
        "unit U;interface type t=record\ncase k:boolean of\ntrue:(a:char;\nb:real);\nfalse:() end;\nr= {why}\npacked record\nx:t end;function F:char;implementation function F;begin F:='a' end;end.",
        "
UNIT U;
INTERFACE
TYPE t = RECORD
       CASE k: BOOLEAN OF
         TRUE: (a: CHAR;
                b: REAL);
         FALSE: ()
     END;
     r = {why}
       PACKED RECORD
         x: t
       END;
FUNCTION F: CHAR;
IMPLEMENTATION

FUNCTION F; BEGIN F := 'a' END;

END.
",
    );
}
