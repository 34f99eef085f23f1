//! Programs whose loops are nearly parallel: each has what some transformation looks for, with parts that may or may
//! not make it illegal. Only some of the scalars are printed, so that the others' last values can be dropped.

use fastrand::Rng;

const OPENING: &str = "PROGRAM T;
TYPE Row = ARRAY [-4..24] OF INTEGER;
VAR a, b, c, t: Row; u, v: ARRAY [-4..24] OF Row; x: ARRAY [-4..24] OF REAL; w: ARRAY [0..20] OF INTEGER;
    r, q: RECORD p: INTEGER; colour: (red, green) END;
    i, j, m, n, s, h, g: INTEGER; k: -4..21; y: REAL; found: BOOLEAN; done: CHANNEL OF BOOLEAN;
FUNCTION Steps(e: INTEGER): INTEGER; VAR count: INTEGER;
BEGIN e := ABS(e) MOD 9 + 1; WHILE e > 1 DO BEGIN e := e DIV 2; count := count + 1 END; Steps := count END;
FUNCTION Sees(e: INTEGER): INTEGER; BEGIN Sees := e + h END;
PROCEDURE Bump(VAR z: INTEGER); BEGIN z := z + 1 END;
PROCEDURE Visit(reset: BOOLEAN);
VAR e, f, sum: INTEGER;
  PROCEDURE See(VAR z: INTEGER);
  BEGIN IF reset THEN z := sum MOD 19 - 9; sum := (sum * 31 + z MOD 9973 + 7) MOD 1000003 END;
BEGIN
  FOR e := -4 TO 24 DO BEGIN
    See(a[e]); See(b[e]); See(c[e]); See(t[e]);
    FOR f := -4 TO 24 DO BEGIN See(u[f, e]); See(v[f, e]) END;
    IF reset THEN x[e] := (e MOD 3 - 1) * 0.0 - e MOD 2 ELSE WRITE(x[e]:24)
  END;
  WRITELN(sum)
END;
";

pub fn program(rng: &mut Rng) -> String {
    let loops: Vec<String> = (0..rng.usize(1..=3)).map(|_| Writer(rng).nest()).collect();
    let loops = loops.join(";\n");
    let shown: String = ["i", "j", "k", "s", "h", "g", "y", "found", "r.p"]
        .iter()
        .filter(|_| rng.bool())
        .map(|variable| format!("{variable}, "))
        .collect();
    let mut writer = Writer(rng);
    let heading = "PROCEDURE Work(VAR f: Row; depth: INTEGER);";
    let (routine, main) = match writer.0.u8(..8) {
        0 => (format!("{heading} BEGIN {loops} END;"), format!("Work({}, 0)", writer.pick(&["a", "t", "u[2]"]))),
        1 => (
            format!("{heading} VAR i, j, s: INTEGER; BEGIN {loops}; IF depth > 0 THEN Work(f, depth - 1) END;"),
            "Work(c, 2)".into(),
        ),
        2 => (format!("{heading} BEGIN {loops} END;"), "FORALL m := 1 TO 1 DO Work(c, m)".into()),
        3 => (format!("{heading} BEGIN {loops} END;"), "FORK done := TRUE; Work(b, 0); found := done AND found".into()),
        4 => (
            String::new(),
            format!("FOR g := 1 TO 2 DO BEGIN {} END", loops.replace("f[", "a[").replace("g := ", "h := ")),
        ),
        _ => (String::new(), loops.replace("f[", "b[")),
    };
    let (m, n) = (writer.pick(&["-2", "0", "1", "2"]), writer.pick(&["0", "1", "2", "7", "13", "13", "20"]));
    let s = writer.pick(&["0", "5", "5", "-7", "MAXINT - 40", "-MAXINT"]);
    format!(
        "{OPENING}{routine}\nBEGIN Visit(TRUE); m := {m}; n := {n}; s := {s}; y := -1;\n{main};\nVisit(FALSE); WRITELN({shown}0) END."
    )
}

struct Writer<'a>(&'a mut Rng);

impl Writer<'_> {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.0.usize(..choices.len())].to_owned()
    }

    fn head(&mut self, index: &str, outer: &str) -> String {
        let low = self.pick(&["1", "1", "1", "0", "m", outer]);
        let high = self.pick(&["n", "n", "12", "20", "3", "n - 1", outer]);
        let hint = if self.0.u8(..4) == 0 {
            format!("{{$SCHEDULE {}}} ", self.pick(&super::SCHEDULES))
        } else {
            String::new()
        };
        let range = if self.0.u8(..4) > 0 { format!("{low} TO {high}") } else { format!("{high} DOWNTO {low}") };
        format!("{hint}FOR {index} := {range} DO")
    }

    fn nest(&mut self) -> String {
        let outer = self.head("i", "a[2] MOD 5");
        if self.0.u8(..3) == 0 {
            let end = self.pick(&["9", "9", "i"]);
            let (inner, body) =
                (self.head("j", &end), Vec::from_iter((0..self.0.usize(1..=2)).map(|_| self.in_grid())));
            return format!("{outer} {inner} BEGIN {} END", body.join("; "));
        }
        let body: Vec<String> = (0..self.0.usize(1..=3)).map(|_| self.in_row()).collect();
        format!("{outer} BEGIN\n{}\nEND", body.join(";\n"))
    }

    fn near(&mut self, index: &str) -> String {
        format!("{index}{}", self.pick(&["", "", "", " - 1", " - 1", " + 1", " - 2", " + 3"]))
    }

    fn value(&mut self) -> String {
        let (i, array) = (self.near("i"), self.pick(&["a", "b", "c", "f"]));
        match self.0.u8(..12) {
            0 => format!("Steps({array}[i])"),
            1 => self.pick(&["Sees(i)", "h", "j", "60 DIV (c[i] + 9)", "c[i] * 900000000000000000"]),
            2..6 => format!("{array}[{i}] + i"),
            _ => "u[i, 2] - i".to_owned(),
        }
    }

    fn in_grid(&mut self) -> String {
        let [p, q, r, s] = ["i", "j", "i", "j"].map(|index| self.near(index));
        match self.0.u8(..10) {
            0 => format!("h := u[{p}, {q}] + j; v[i, j] := h MOD 50"),
            1 => self.pick(&[
                "s := s + u[i, j]",
                "g := MAX(v[i, j], g)",
                "IF u[i, j] > 3 THEN h := j",
                "y := MAX(y, x[j])",
            ]),
            2 => format!("b[j] := (b[{q}] + u[i, j]) MOD 70"),
            3 => format!("v[i, j] := u[{p}, {q}] + i"),
            4 => format!("u[i, j] := (u[{}, j] + u[i, j] + 1) MOD 90", self.pick(&["m", "n", "3", "h"])),
            _ => format!("u[i, j] := (u[{p}, {q}] + 2 * u[{r}, {s}] + j) MOD 90"),
        }
    }

    fn in_row(&mut self) -> String {
        let (value, row, i) = (self.value(), self.pick(&["a", "b", "c", "f"]), self.near("i"));
        let (inner, j, t) = (self.head("j", "i"), self.near("j"), self.pick(&["t", "w"]));
        match self.0.u8(..24) {
            0 => format!("h := {value}; v[i, 0] := h + 1"),
            1 => format!("IF a[i] > 2 THEN BEGIN h := {value}; v[i, 1] := h END"),
            2 => format!("IF {value} > 6 THEN found := TRUE"),
            3 => format!("s := s {} ({value})", self.pick(&["+", "+", "-", "XOR", "AND", "OR"])),
            4 => format!("IF {value} > 0 THEN s := s {}", self.pick(&["+ 1", "- 2", "+ 60"])),
            5 => format!("IF u[i, 3] {} g THEN g := u[i, 3]", self.pick(&["<", ">", ">="])),
            6 => self.pick(&["IF x[i] > y THEN y := x[i]", "y := MAX(y, ABS(x[i]))", "y := y + x[i] / 3"]),
            7 => format!("h := 0; {inner} h := h + u[i, {j}]; v[i, 2] := h"),
            8 => format!("{inner} BEGIN h := u[{i}, j]; v[i, j] := h END"),
            9 => format!("{inner} {t}[j] := u[i, j]; {inner} v[i, j] := {t}[{}]", self.pick(&["j", "j", "j + 1", "1"])),
            10 => format!(
                "{t}[0] := i; FOR j := 1 TO n DO {t}[j] := {t}[j - 1] + u[i, j]; FOR j := {} TO n DO v[i, j] := {t}[j]",
                self.pick(&["0", "1"])
            ),
            11 => format!(
                "FOR j := {} TO 20 DO w[j] := 0; FOR k := 1 TO n DO w[ABS(u[i, k]) MOD 21] := k; v[i, 3] := w[i MOD 7]",
                self.pick(&["0", "0", "1"])
            ),
            12 => format!(
                "FOR j := 20 DOWNTO 0 DO IF j > i THEN t[j] := j {}; v[i, 4] := t[{}]",
                self.pick(&["", "ELSE t[j] := i"]),
                self.pick(&["3", "21"])
            ),
            13 => "r := q; r.p := r.p + i; v[i, 5] := r.p".to_owned(),
            14 => format!("t := u[i]; t[1] := {value}; v[i] := t"),
            15 => format!("h := i; Bump({}); v[i, 6] := h", self.pick(&["h", "v[i, 7]", "c[i]", "s"])),
            16 => format!("h := ABS({value}) MOD 5; REPEAT h := h - 1; v[i, 8] := v[i, 8] + h UNTIL h < 0"),
            17 => format!("FOR k := i TO {} DO s := s + u[i, k]", self.pick(&["n", "9", "i + 2"])),
            18 => format!("{row}[{}] := {value}", self.pick(&["i + m", "n - i", "ABS(c[i]) MOD 9"])),
            19 => format!(
                "h := {i}; {}; {row}[h] := {row}[{}] + i",
                self.pick(&["g := h + 1", "IF a[i] > 0 THEN h := 2", "Bump(h)", "h := h - m"]),
                self.pick(&["h", "i"])
            ),
            _ => format!("{row}[{i}] := ({value}) MOD 80"),
        }
    }
}
