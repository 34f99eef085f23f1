//! Programs that try to catch a rewrite out: with aliases, calls, conditions, bounds that change, empty
//! loops and the odd failure. Each prints every variable at its end, the indices too.

use super::{INDICES, pick};
use fastrand::Rng;

const OPENING: &str = "TYPE Row = ARRAY [-40..40] OF INTEGER;
VAR a, b, c: Row; u, v: ARRAY [-16..16] OF Row; x: ARRAY [-40..40] OF REAL;
    r: ARRAY [-40..40] OF RECORD p: INTEGER; CASE BOOLEAN OF TRUE: (q: INTEGER); FALSE: (w: INTEGER) END;
    i, j, m, n, s, h, who: INTEGER; k: -12..12; ok: BOOLEAN; e1, e2, e3: REAL; digits: ARRAY [-40..40] OF -9..9;
    p1, p2: ^Row; long: ARRAY [-5..400] OF INTEGER;
FUNCTION Peek(at: INTEGER): INTEGER; BEGIN Peek := b[at] + j END;
PROCEDURE Poke(at: INTEGER); BEGIN c[at + 1] := c[at + 1] + 1; u[at MOD 9, 2] := at END;
FUNCTION Clip(y, top: INTEGER): INTEGER; VAR z: INTEGER;
BEGIN IF y > top THEN z := top ELSE IF y > -top THEN Clip := y + 1; IF z <> 0 THEN Clip := z + Peek(top) END;
PROCEDURE Order(VAR y, z: INTEGER); VAR old: INTEGER; BEGIN IF y > z THEN BEGIN old := y; y := z; z := old END END;
PROCEDURE Maybe(VAR y: INTEGER; z: INTEGER); BEGIN z := z - 1; IF z > 2 THEN y := z END;
PROCEDURE Visit(reset: BOOLEAN);
VAR e, f, sum: INTEGER;
  PROCEDURE See(VAR z: INTEGER);
  BEGIN IF reset THEN z := sum MOD 19 - 9; sum := (sum * 31 + z MOD 9973 + 7) MOD 1000003 END;
BEGIN
  FOR e := -40 TO 40 DO BEGIN
    See(a[e]); See(b[e]); See(c[e]); See(r[e].p); See(r[e].q);
    FOR f := -16 TO 16 DO BEGIN See(u[f, e]); See(v[f, e]) END;
    See(p1^[e]); See(p2^[e]); sum := sum + digits[e] + 9;
    IF reset THEN x[e] := e / 3 ELSE WRITE(x[e]:24)
  END;
  FOR e := -5 TO 400 DO See(long[e]);
  WRITELN(sum, i, j, k, m, n, s, h, ok, e1, e2)
END;
PROCEDURE Work(VAR f, g: Row; VAR t: INTEGER);
LABEL 1, 2, 3;
VAR spare: INTEGER;
BEGIN
";

pub fn tangle(rng: &mut Rng) -> String {
    program(rng, false)
}

/// The same, but some run in a child process, and some of those on a multicomputer.
pub fn tangle_anywhere(rng: &mut Rng) -> String {
    program(rng, true)
}

fn program(rng: &mut Rng, may_fork: bool) -> String {
    let mut writer = Writer { is_wild: rng.bool(), rng, depth: 0, heads: Vec::new() };
    let count = writer.rng.usize(1..=3);
    let loops: Vec<String> = (1..=3)
        .map(|label| format!("{};\n{label}:", if label <= count { writer.outermost(label) } else { String::new() }))
        .collect();
    let arguments =
        pick(rng, &["a, b, s", "a, a, s", "u[1], u[2], m", "c, v[0], a[3]", "b, c, j", "u[1], u[1], n", "p1^, b, h"]);
    let calls = format!("Work({arguments}){}", pick(rng, &["", "", "; Work(c, a, h)"]));
    // Alone in a child, or beside a sibling that is sure to touch nothing, or where it may touch only its parameters.
    let (machine, calls) = match if may_fork { rng.u8(..12) } else { u8::MAX } {
        0 => ("", format!("FORK BEGIN {calls} END; JOIN")),
        1 => ("", format!("FORALL who := 1 TO 2 DO IF who = 1 THEN BEGIN {calls} END")),
        2 => ("ARCHITECTURE RING(2);", format!("FORK (@{}) Work({arguments}); JOIN", rng.u8(..2))),
        _ => ("", calls),
    };
    let (m, n, second) = (rng.i32(-2..=2), pick(rng, &[0, 1, 5, 9, 9, 11, 12]), pick(rng, &["NEW(p2)", "p2 := p1"]));
    let main = format!("NEW(p1); {second}; Visit(TRUE); m := {m}; n := {n}; ok := n > 4; {calls}; Visit(FALSE)");
    format!("PROGRAM T; {machine}\n{OPENING}{}\nEND;\nBEGIN {main} END.", loops.join("\n"))
}

struct Writer<'a> {
    rng: &'a mut Rng,
    /// Whether it goes beyond assignments to elements, which are what most rewrites need.
    is_wild: bool,
    depth: usize,
    /// The ranges used so far. Loops that share one can be fused.
    heads: Vec<(usize, String)>,
}

impl Writer<'_> {
    fn is_odd(&mut self) -> bool {
        self.is_wild && self.rng.u8(..6) == 0
    }

    fn index(&mut self) -> &'static str {
        pick(self.rng, &INDICES[..self.depth.max(1)])
    }

    /// A statement that may jump to the label after it.
    fn outermost(&mut self, label: usize) -> String {
        match self.rng.u8(..10) {
            0 => self.open_loop(),
            1 => self.search(label),
            2 => self.pair_of_loops(),
            4 if self.rng.bool() => self.around_a_while(),
            3 if self.rng.bool() => self.unrolled_by_hand(),
            _ => self.counted_loop(),
        }
    }

    /// A WHILE or a REPEAT that counts, and is sure to end or to fail.
    fn open_loop(&mut self) -> String {
        self.depth = INDICES.len();
        let mut body: Vec<String> = (0..self.rng.usize(1..=2)).map(|_| self.idiom()).collect();
        self.depth = 0;
        let (start, step, condition, until) = pick(
            self.rng,
            &[
                ("i := 1", "i := i + 1", "i <= n", "i > n"),
                ("i := m", "i := i + 2", "n > i", "i >= n"),
                ("i := n", "i := i - 1", "i <> m", "i = 0"),
                ("i := 12", "i := i - 3", "(i >= m) AND (-9 < i)", "m > i"),
                ("i := -9; j := n", "i := i + 1; j := j - 1", "i < j", "j <= i"),
            ],
        );
        body.insert(self.rng.usize(..=body.len()), format!("{step}; long[i + 20] := 1"));
        match (body.join("; "), self.rng.u8(..3)) {
            (body, 0) => format!("{start}; REPEAT {body} UNTIL {until}"),
            (body, _) => format!("{start}; WHILE {condition} DO BEGIN {body} END"),
        }
    }

    /// A search that is long enough for strips, and may run off its array.
    fn search(&mut self, label: usize) -> String {
        let (at, last, d) =
            (self.rng.i32(20..=400), pick(self.rng, &["400", "399", "33 * n", "401", "170"]), self.offset());
        let found =
            pick(self.rng, &[&format!("long[i + {d}] = 77")[..], "long[i] > 50 + m", "long[i] > long[i - 1] XOR 64"])
                .to_owned();
        let work = pick(
            self.rng,
            &["", "", "long[i] := 1", "s := s + long[i]", "long[i + 1] := 77", "h := h + 2", "t := t + 1"],
        );
        let search = match self.rng.u8(..5) {
            0 => format!("i := 1; WHILE (i <= {last}) AND NOT ({found}) DO BEGIN {work}; i := i + 1 END"),
            1 => format!("i := 396; WHILE NOT ({found}) DO BEGIN {work}; i := i - {} END", self.rng.u8(1..=2)),
            2 => format!(
                "i := 1; ok := FALSE; WHILE NOT ok AND (i < {last}) DO IF {found} THEN ok := TRUE ELSE BEGIN {work}; i := i + 1 END"
            ),
            3 => format!("FOR i := {last} DOWNTO 1 DO BEGIN IF {found} THEN GOTO {label}; {work} END"),
            _ => format!("FOR i := 1 TO {last} DO BEGIN IF {found} THEN BEGIN WRITE(i); GOTO {label} END; {work} END"),
        };
        format!("long[{at}] := {}; {search}", pick(self.rng, &[77, 77, 0]))
    }

    fn around_a_while(&mut self) -> String {
        self.depth = 1;
        let (target, other, value, extra) =
            (self.element(), self.element(), self.value(), self.rng.bool().then(|| self.element()));
        self.depth = 0;
        let start = pick(self.rng, &["s := a[i]; h := 0", "s := i; h := m", "h := 0", "s := c[i]; h := 0; t := t + 1"]);
        let work = extra.map_or(format!("spare := {other}; s := s + spare"), |it| format!("{it} := s; s := s + 2"));
        let (range, goes_on) =
            (pick(self.rng, &["1 TO n", "12 DOWNTO m"]), pick(self.rng, &["s < 9", "100 DIV s > 5", "b[s] <> 3"]));
        format!(
            "FOR i := {range} DO BEGIN {start}; WHILE (h < n) AND ({goes_on}) DO BEGIN {work}; h := h + 1 END; {target} := h + {value} END"
        )
    }

    fn unrolled_by_hand(&mut self) -> String {
        let (range, sign) = pick(self.rng, &[("1 TO n", 1), ("m TO 9", 1), ("n DOWNTO 0", -1), ("n DOWNTO 0", 1)]);
        let (d, row, last) =
            (self.offset(), pick(self.rng, &["a", "b", "f"]), pick(self.rng, &["m", "m", "m", "i", "t"]));
        let copy = |k: i32| format!("a[3 * i + {0}] := {row}[{d} + 3 * i + {0}] + c[n] + {last}", sign * k);
        format!("FOR i := {range} DO BEGIN {}; {}; {} END", copy(0), copy(1), copy(pick(self.rng, &[2, 2, 2, 3])))
    }

    /// A perfect nest, for the rewrites that change its shape.
    fn pair_of_loops(&mut self) -> String {
        let outer = pick(self.rng, &["1 TO n", "m TO 9", "n DOWNTO 1", "0 TO 11"]);
        let inner =
            pick(self.rng, &["1 TO n", "10 DOWNTO m", "0 TO 11", "1 TO i - 1", "i + 1 TO n", "i TO 9", "m TO i + 2"]);
        let [d, e, f, g] = [(); 4].map(|()| self.offset());
        let value = format!("u[i + {d}, j + {e}] - u[i + {f}, j + {g}]");
        let body = match self.rng.u8(..5) {
            0 => format!("a[i] := a[i] - v[i, j] * {}[j] MOD 5", pick(self.rng, &["a", "b", "f"])),
            1 => format!("{0} := {value}; u[i, j] := {0} MOD 11", pick(self.rng, &["s", "spare"])),
            2 => {
                format!("IF v[i, j] > 0 THEN BEGIN {0} := {value}; u[i, j] := {0} END", pick(self.rng, &["s", "spare"]))
            }
            3 => format!("u[j, i] := u[j + {d}, i + {e}] + 1"),
            _ => format!("u[i, j] := {value}"),
        };
        format!("FOR i := {outer} DO FOR j := {inner} DO BEGIN {body} END")
    }

    fn counted_loop(&mut self) -> String {
        let earlier = self.heads.iter().rfind(|(depth, _)| *depth == self.depth).filter(|_| self.rng.bool());
        let range = earlier.map(|(_, range)| range.clone()).unwrap_or_else(|| {
            let (outer, is_odd) = (self.index(), self.is_odd());
            let low = pick(self.rng, &if is_odd { [outer, "m", "a[1] MOD 3"] } else { ["1", "0", "2"] });
            let high = pick(self.rng, &if is_odd { [outer, "s MOD 14", "9 DIV n"] } else { ["n", "9", "n - 1"] });
            if self.rng.u8(..4) > 0 { format!("{low} TO {high}") } else { format!("{high} DOWNTO {low}") }
        });
        self.heads.push((self.depth, range.clone()));
        self.depth += 1;
        let body: Vec<String> = (0..pick(self.rng, &[1, 1, 2, 3])).map(|_| self.statement()).collect();
        self.depth -= 1;
        let opening = pick(self.rng, &["", "", "", "", "", "", "h := 2; ", "h := m + 1; s := h - 2; "]);
        format!("{opening}FOR {} := {range} DO BEGIN\n{}\nEND", INDICES[self.depth], body.join(";\n"))
    }

    fn statement(&mut self) -> String {
        if self.depth < INDICES.len() && self.rng.usize(..1 + 2 * self.depth) < 2 - self.depth / 2 {
            return self.counted_loop();
        }
        if self.rng.u8(..5) < 2 {
            return self.idiom();
        }
        let (target, value, subscript) = (self.element(), self.value(), self.subscript());
        match if self.is_odd() { self.rng.u8(..9) } else { self.rng.u8(8..32) } {
            0 => format!("IF {value} > 0 THEN {}", self.statement()),
            1 => format!("{} := ({value}) MOD 3", pick(self.rng, &["s", "m", "t", "n"])),
            2 => format!("Poke({subscript})"),
            3 => format!("WRITE({value})"),
            4 => format!("WITH r[{subscript}] DO BEGIN {target} := p; q := {value} END"),
            5 => format!("VAR z: INTEGER; BEGIN z := z + ({value}) MOD 2; a[{subscript} + z] := z END"),
            6 => format!("u[{}] := {}", self.index(), pick(self.rng, &["a", "f", "u[2]"])),
            7 => format!("{target} := 100 DIV ({value} + 12)"),
            8 => format!("x[{subscript}] := x[{}] * 0.7 + ({value}) / 3", self.subscript()),
            9 => format!("x[{subscript}] := 1 / ({value} + 12)"),
            10 => format!("{target} := ({value}) * 500000000000000000"),
            _ => format!("{target} := {value}"),
        }
    }

    /// The shape that some rewrite looks for, with parts that may or may not make it illegal.
    fn idiom(&mut self) -> String {
        let (target, other, value, condition) = (self.element(), self.element(), self.value(), self.condition());
        let (i, d, e) = (INDICES[self.depth - 1], self.offset(), self.offset());
        let (row, s) = (pick(self.rng, &["a", "b", "f"]), pick(self.rng, &["s", "s", "h", "t"]));
        match self.rng.u8(..50) {
            0 => format!("{s} := {value}; {target} := {s} + {other}"),
            1 => format!("{s} := {value}; IF {condition} THEN {s} := {s} - {other}; {target} := {s}"),
            2 => format!("IF {condition} THEN {s} := {value} ELSE BEGIN {s} := 1; {other} := 2 END; {target} := {s}"),
            3 => format!("IF {condition} THEN BEGIN {} END ELSE BEGIN {} END", self.statement(), self.statement()),
            4 => format!(
                "IF {condition} THEN {target} := {}",
                pick(self.rng, &["9 DIV m", "a[50 * m]", "m * MAXINT * 2"])
            ),
            5 => format!("IF {other} <> 0 THEN x[{}] := ({value}) / {other}", self.subscript()),
            6 => format!("{row}[{s}] := {value}; {s} := {s} + {d}; {target} := c[{s} + {e}] + {s}"),
            7 => format!("{s} := 2 * {i} + {d}; {row}[{s}] := {row}[{s} + {e}] + {other}"),
            8 => format!("{row}[{i}] := {value}; {target} := {row}[{i}] + a[{i} + {d}]"),
            9 => format!("{row}[{i}] := {value}; a[{i} + {d}] := {row}[{i}] - {other}"),
            10 => format!(
                "{row}[{i}] := {row}[{}] + {other}",
                pick(self.rng, &["5", &format!("9 - {i}"), &format!("{i} + m")])
            ),
            11 => format!("{row}[{i} + {d}] := {row}[{i} - m] + 1"),
            12 => format!("{s} := {s} {} ({value})", pick(self.rng, &["XOR", "AND", "OR"])),
            13 => format!("IF {condition} THEN {s} := {s} - {d}"),
            14 => format!("{row}[c[{i}] + {d}] := u[{other}, {i}] + {i}"),
            15 => format!("IF {i} < 6 THEN {row}[{i} * {i}] := r[8 * {i}].q + b[{other}]"),
            16 => format!("IF {other} {} {s} THEN {s} := {other}", pick(self.rng, &["<", ">=", "<>"])),
            17 => format!("{row}[{i}] := {row}[{i} + {}] + {other}", pick(self.rng, &[-4, 4, -5, -8])),
            18 => format!("{target} := {s} + h + c[h]; h := {s} MOD 4; {s} := {}", pick(self.rng, &[i, &value])),
            19 => format!("{row}[{s}] := {i}; {s} := {s} + {d}; {row}[{s}] := {s} DIV 2; {s} := {e} + {s}"),
            20 => format!("{target} := TRUNC(x[{i}] * {other}) DIV 2 + {s}; {s} := c[{i}]"),
            21 => format!("{s} := {s} + {other}; IF {condition} THEN {target} := {}", pick(self.rng, &[s, "1"])),
            22 => {
                format!("IF {condition} THEN {s} := {s} - ({value}) * {}", pick(self.rng, &["1", "300000000000000000"]))
            }
            23 => format!("IF {condition} THEN BEGIN {s} := {s} + 1; {row}[{s}] := {other} END"),
            24 => format!("IF {condition} THEN BEGIN {target} := c[{s}]; {s} := {s} - 1; h := {i} END"),
            25 => {
                format!("IF {other} {} {s} THEN BEGIN h := {i}; {s} := {other} END", pick(self.rng, &["<", ">", ">="]))
            }
            26 => format!(
                "IF x[{i}] * {other} > e1 THEN BEGIN e1 := x[{i}] * {other}{}",
                pick(self.rng, &[" END", "; h := 1 END"])
            ),
            27 => format!("IF {row}[{i} + {d}] {} {row}[{s} + {d}] THEN {s} := {i}", pick(self.rng, &["<", ">="])),
            28 => format!("IF {condition} THEN {s} := {}", pick(self.rng, &[i, "7", &value])),
            29 => format!("IF {condition} THEN BEGIN spare := {value}; {target} := spare END"),
            30 => {
                format!("ok := ok {} ({row}[{i} + {}] > -8)", pick(self.rng, &["AND", "OR"]), pick(self.rng, &[d, 33]))
            }
            31 => format!(
                "{row}[{i}] := {row}[{i} + {}] {} {other}",
                pick(self.rng, &[-1, 1]),
                pick(self.rng, &["+", "XOR", "DIV 2 -"])
            ),
            32 => {
                format!("{row}[{d}] := {}{value}; {target} := a[{d}]", pick(self.rng, &["", &format!("{row}[{d}] + ")]))
            }
            33 => format!("{target} := Clip({value}, {}) + Peek({i})", pick(self.rng, &["3", "m", i])),
            34 => format!("Order({target}, {})", pick(self.rng, &[&other, s])),
            35 => format!("Maybe({}, {value})", pick(self.rng, &[&target, s, "a[9 * n]"])),
            36 => format!(
                "CASE {other} MOD 4 OF 0: {target} := 1; 1, 3..5: {s} := {i}; {} END",
                pick(self.rng, &["2:", "ELSE c[0] := 3", ""])
            ),
            37 => format!("{row}[{s}] := {other}; {s} := {s} + {}", pick(self.rng, &["m", "h", "m * 70000"])),
            38 => format!("{row}[2 * {i}] := c[2 * {i} + {d}] + m; {row}[2 * {i} + 1] := c[2 * {i} + {d} + 1] + m"),
            39 => format!("{row}[{i} * m] := {row}[{i} * m] + {other}"),
            40 => format!("u[m, {i}] := u[{}, {i} - 1] + {other}", pick(self.rng, &["n", "m + h", "1"])),
            41 => format!("p1^[{i}] := {}^[{i} + {d}] + {other}", pick(self.rng, &["p1", "p2"])),
            42 => format!("digits[{i}] := ({value}) {}", pick(self.rng, &["MOD 7", "DIV 2", "MOD n", "DIV m"])),
            43 => format!("{s} := MAX({s}, {other}); e2 := MIN(e2, x[{i}] * m); {target} := {other} SHL ({i} - 2)"),
            44 => format!("{row}[{i}] := {row}[{i}] + {row}[{}]", pick(self.rng, &["m", "n", "j", "n - 2"])),
            45 => format!("WITH r[{i}] DO BEGIN p := {other}; q := p + 1 END"),
            _ if self.depth == INDICES.len() => format!("{row}[{i}] := {row}[{i}] + {other}"),
            46 | 47 => {
                let (k, range) = (INDICES[self.depth], pick(self.rng, &["1 TO n", "0 TO 9", "n DOWNTO m"]));
                let inner = format!("e3 := x[{k}] - {s}; IF {k} <> {i} THEN e1 := e1 + e3 * e3");
                format!("{s} := {other}; e1 := 0; FOR {k} := {range} DO BEGIN {inner} END; {target} := TRUNC(e1) + {s}")
            }
            _ => {
                let (k, range) = (INDICES[self.depth], pick(self.rng, &["1 TO n", "0 TO 9", "n DOWNTO m"]));
                format!("{s} := {d}; FOR {k} := {range} DO {s} := {s} + v[{k}, {i}] * 2; {row}[{i} + {e}] := {s}")
            }
        }
    }

    fn condition(&mut self) -> String {
        let (a, b, relation) = (self.element(), self.element(), pick(self.rng, &["<", "<=", "=", "<>", ">", ">="]));
        match self.rng.u8(..6) {
            0 => format!("({a} <> 0) AND (7 / {a} {relation} x[{}])", self.subscript()),
            1 => format!("({a} {relation} 0) OR NOT ODD({b})"),
            2 => format!("m {relation} 0"),
            3 => format!("{} {relation} 4", self.index()),
            _ => format!("{a} {relation} {b}"),
        }
    }

    fn value(&mut self) -> String {
        let first = self.element();
        let second = match self.is_odd() {
            true if self.rng.bool() => pick(self.rng, &["s", "t", "j", "k"]).to_owned(),
            true => format!("Peek({})", self.index()),
            false if self.rng.bool() => self.element(),
            false => self.index().to_owned(),
        };
        format!("{first} {} {second}", pick(self.rng, &["+", "-", "XOR"]))
    }

    fn element(&mut self) -> String {
        let subscript = self.subscript();
        match self.rng.u8(..10) {
            0..3 => format!("{}[{subscript}]", pick(self.rng, &["a", "b", "c"])),
            3 => format!("{}[{subscript}]", pick(self.rng, &["f", "g"])),
            4 => format!("r[{subscript}].{}", pick(self.rng, &["p", "q", "w"])),
            _ => format!("{}[{} + {}, {subscript}]", pick(self.rng, &["u", "v"]), self.index(), self.offset()),
        }
    }

    fn offset(&mut self) -> i32 {
        pick(self.rng, &[0, 0, 0, 1, -1, 2, -3])
    }

    fn subscript(&mut self) -> String {
        let (index, other, offset) = (self.index(), self.index(), self.offset());
        match if self.is_odd() { self.rng.u8(..5) } else { self.rng.u8(4..20) } {
            0 => format!("{index} + m"),
            1 => format!("{index} * m"),
            2 => format!("b[{index}] MOD 5"),
            3 => format!("4 * {index}"),
            4 => format!("{offset}"),
            5 => format!("n - {index}"),
            6 => format!("{index} - {other}"),
            7 => format!("2 * {index} + {offset}"),
            _ => format!("{index} + {offset}"),
        }
    }
}
