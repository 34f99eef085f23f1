//! Each warning is given where the mistake is sure, and not where it only may be one.

use mpas::diagnostic::Code;

fn warnings(directive: &str, routines: &str, body: &str) -> Vec<Code> {
    let variables = "VAR i, j, g, n: INTEGER; a, b: ARRAY [0..9] OF INTEGER; l: SPINLOCK; c: CHANNEL OF INTEGER;";
    let (sources, checked) =
        crate::common::job(&format!("PROGRAM t; {directive} {variables} {routines} BEGIN {body} END.")).analyse();
    let checked = checked.unwrap_or_else(|errors| panic!("{}", crate::common::render(&errors, &sources)));
    checked.warnings.iter().map(|warning| warning.code).collect()
}

#[test]
fn races() {
    for body in [
        "FORALL i := 1 TO 9 DO g := g + a[i]",
        "FORALL i := 1 TO n DO BEGIN g := a[i]; b[i] := g END",
        "FORALL i := 1 TO 8 DO a[i] := a[i - 1] + a[i + 1]",
        "FORALL i := 0 TO 9 GROUPING 5 DO FOR j := 0 TO 9 DO a[j] := a[j] + i",
    ] {
        assert_eq!(warnings("", "", body), [Code::Race], "{body}");
    }
    for body in [
        "FORALL i := 1 TO 9 DO BEGIN LOCK(l); g := g + a[i]; UNLOCK(l) END",
        "FORALL i := 1 TO 9 DO BEGIN j := c; g := g + 1; c := 0 END",
        "FORALL i := 1 TO 9 DO IF a[i] = 7 THEN g := i",
        "FORALL i := 1 TO 9 DO FOR j := 1 TO 9 DO a[i] := a[i] + b[j]",
        "FORALL i := 1 TO 9 DO VAR t: INTEGER; BEGIN t := a[i]; a[i] := t * t END",
        "FORALL i := 1 TO 9 DO a[b[i]] := i",
        "FORALL i := 0 TO 4 DO a[2 * i] := a[2 * i + 1]",
        "FORALL i := 1 TO 1 DO g := g + 1",
        "FORALL i := 1 TO 9 GROUPING 9 DO g := g + 1",
    ] {
        assert_eq!(warnings("", "", body), [], "{body}");
    }
}

#[test]
fn races_in_calls() {
    let routines = "PROCEDURE Add(k: INTEGER); BEGIN g := g + k END;
        PROCEDURE Bump(VAR x: INTEGER); BEGIN x := x + 1 END;
        PROCEDURE Row(k: INTEGER); BEGIN FOR j := 0 TO 9 DO a[k] := a[k] + j END;
        PROCEDURE Guarded; BEGIN LOCK(l); Add(1); UNLOCK(l) END;
        FUNCTION Next: INTEGER; BEGIN n := n + 1; Next := n END;";
    for child in ["Add(i)", "Bump(g)", "Row(i)", "BEGIN a[i] := 0; Bump(n) END"] {
        assert_eq!(warnings("", routines, &format!("FORALL i := 1 TO 9 DO {child}")), [Code::Race], "{child}");
    }
    for child in ["Bump(a[i])", "Bump(a[Next])", "Guarded", "IF i = 1 THEN Add(i)", "VAR t: INTEGER; BEGIN Bump(t) END"]
    {
        assert_eq!(warnings("", routines, &format!("FORALL i := 1 TO 9 DO {child}")), [], "{child}");
    }
    assert_eq!(warnings("", routines, "FORALL i := 1 TO 1 DO Add(i)"), []);
}

#[test]
fn a_forgotten_port() {
    assert_eq!(warnings("ARCHITECTURE RING(4);", "", "c := 1; FORK (@1) WRITELN(c)"), [Code::SureRemoteAccess]);
    assert_eq!(warnings("ARCHITECTURE RING(4);", "", "c := 1; FORK (@1 PORT c) WRITELN(c)"), []);
}

#[test]
fn joins() {
    let routines = "PROCEDURE Wait; BEGIN JOIN END; PROCEDURE Start; BEGIN FORK a[0] := 1 END;";
    for body in ["JOIN", "FORALL i := 1 TO 2 DO a[i] := 0; JOIN", "FORK Wait", "FORALL i := 1 TO 1 DO Start; Wait"] {
        assert_eq!(warnings("", routines, body), [Code::LoneJoin], "{body}");
    }
    for body in ["", "FORK g := 1; JOIN", "Start; Wait", "FORK BEGIN Start; JOIN END"] {
        assert_eq!(warnings("", routines, body), [], "{body}");
    }
}

#[test]
fn remote_accesses() {
    let routines = "PROCEDURE Peek; BEGIN WRITELN(g) END;
        PROCEDURE Bump(VAR x: INTEGER); BEGIN x := x + 1 END;
        PROCEDURE Give(VAR x: INTEGER; y: INTEGER); BEGIN x := y END;
        PROCEDURE Careful(me: INTEGER); BEGIN IF me = 0 THEN g := 1 END;";
    let on_a_ring = |body| warnings("ARCHITECTURE RING(4);", routines, body);
    for body in
        ["FORALL i := 0 TO 3 DO (@i) a[i] := 1", "FORK (@2) Peek", "FORK Peek", "FORALL i := 0 TO 3 DO (@i) Bump(a[i])"]
    {
        assert_eq!(on_a_ring(body), [Code::SureRemoteAccess], "{body}");
        assert_eq!(warnings("", routines, body), [], "{body}");
    }
    for body in [
        "FORK (@0) Peek",
        "FORK (@n) Peek",
        "FORALL i := 0 TO 3 DO (@i) Give(a[i], g)",
        "FORALL i := 0 TO 3 DO (@i) Careful(i)",
        "FORALL i := 0 TO 3 DO (@i) c := i",
        "FORALL i := n TO 0 DO Peek",
        "FORALL i := n TO g DO Peek",
        "FORALL i := 1 TO 0 DO Peek",
    ] {
        assert_eq!(on_a_ring(body), [], "{body}");
    }
}

#[test]
fn the_remote_access_that_is_named_is_the_one_that_fails() {
    let job = crate::common::job(
        "PROGRAM t; ARCHITECTURE RING(4); VAR i, first, second: INTEGER;
        BEGIN FORALL i := 1 TO 3 DO VAR a: ARRAY [0..2] OF INTEGER; BEGIN a[first] := second END END.",
    );
    assert_eq!(job.warnings().1.unwrap()[0].span, job.modelled().diagnostic.unwrap().span);
}

#[test]
fn private_locks() {
    let check = |routine: &str| {
        let routines = format!("TYPE P = ^TasLock; VAR t: TasLock; {routine};");
        warnings("USES Sync;", &routines, "FORALL i := 1 TO 9 DO Work(t)")
    };
    for routine in [
        "PROCEDURE Work(t: TasLock); BEGIN TasAcquire(t); TasRelease(t) END",
        "PROCEDURE Work(t: TasLock); PROCEDURE Take; BEGIN WHILE TestAndSet(t.closed) DO END; BEGIN Take END",
        "PROCEDURE Work(VAR t: TasLock); VAR own: SPINLOCK; BEGIN LOCK(own); UNLOCK(own) END",
        "PROCEDURE Work(VAR t: TasLock); VAR own: SenseBarrier; BEGIN SenseWait(own, 9) END",
    ] {
        assert_eq!(check(routine), [Code::PrivateLock], "{routine}");
    }
    for routine in [
        "PROCEDURE Work(VAR t: TasLock); BEGIN TasAcquire(t); TasRelease(t) END",
        "TYPE Sum = RECORD l: SPINLOCK; n: INTEGER END; PROCEDURE Add(VAR s: Sum); BEGIN LOCK(s.l); UNLOCK(s.l) END;
        PROCEDURE Work(t: TasLock); VAR mine: Sum; BEGIN Add(mine) END",
        "PROCEDURE Work(t: TasLock); BEGIN FORK TasAcquire(t); TasRelease(t) END",
        "PROCEDURE Work(t: TasLock); VAR q: P; BEGIN NEW(q); TasAcquire(q^) END",
        "VAR s: ArrayLock; PROCEDURE Work(t: TasLock); VAR mine: INTEGER; BEGIN ArrayAcquire(s, mine) END",
    ] {
        assert_eq!(check(routine), [], "{routine}");
    }
}

#[test]
fn empty_bodies() {
    for body in [
        "\nFOR i := 1 TO 9 DO;\n  g := i",
        "\nWHILE g < 0 DO ;\nBEGIN g := 1 END",
        "\nforall i := 1 to 9 do;\n  g := 1",
        "IF g = 0 THEN; g := 1",
        "IF g = 0 THEN g := 2 ELSE; g := 1",
    ] {
        assert_eq!(warnings("", "", body), [Code::EmptyBody], "{body}");
    }
    for body in [
        "\nFOR i := 1 TO 9 DO;\ng := i",
        "WHILE g < 0 DO; g := 1",
        "\nWHILE g < 0 DO { spin };\n  g := 1",
        "CASE g OF 1: ; ELSE; END",
        "REPEAT IF g = 0 THEN; UNTIL TRUE",
        "WRITELN('then; go')",
    ] {
        assert_eq!(warnings("", "", body), [], "{body}");
    }
}

#[test]
fn misspelt_hints() {
    assert_eq!(warnings("", "", "{$INDEPENDANT} FOR i := 1 TO 9 DO a[b[i]] := i"), [Code::NoEffect]);
    assert_eq!(warnings("", "", "{$independent} {$R+} {$MODE ISO} FOR i := 1 TO 9 DO a[b[i]] := i"), []);
}
