//! Programs that try to catch a rewrite out: with aliases, calls, conditions, bounds that change, empty
//! loops and the odd failure. Each prints every variable at its end, the indices too.

use super::{INDICES, pick};
use fastrand::Rng;

const OPENING: &str = "PROGRAM T;
TYPE Row = ARRAY [-40..40] OF INTEGER;
VAR a, b, c: Row; u, v: ARRAY [-16..16] OF Row; x: ARRAY [-40..40] OF REAL;
    r: ARRAY [-40..40] OF RECORD p: INTEGER; CASE BOOLEAN OF TRUE: (q: INTEGER); FALSE: (w: INTEGER) END;
    i, j, m, n, s, h: INTEGER; k: -12..12;
FUNCTION Peek(at: INTEGER): INTEGER; BEGIN Peek := b[at] + j END;
PROCEDURE Poke(at: INTEGER); BEGIN c[at + 1] := c[at + 1] + 1; u[at MOD 9, 2] := at END;
PROCEDURE Visit(reset: BOOLEAN);
VAR e, f, sum: INTEGER;
  PROCEDURE See(VAR z: INTEGER);
  BEGIN IF reset THEN z := sum MOD 19 - 9; sum := (sum * 31 + z MOD 9973 + 7) MOD 1000003 END;
BEGIN
  FOR e := -40 TO 40 DO BEGIN
    See(a[e]); See(b[e]); See(c[e]); See(r[e].p); See(r[e].q);
    FOR f := -16 TO 16 DO BEGIN See(u[f, e]); See(v[f, e]) END;
    IF reset THEN x[e] := e / 3 ELSE WRITE(x[e]:24)
  END;
  WRITELN(sum, i, j, k, m, n, s, h)
END;
PROCEDURE Work(VAR f, g: Row; VAR t: INTEGER);
BEGIN
";

pub fn tangle(rng: &mut Rng) -> String {
    let mut writer = Writer { is_wild: rng.bool(), rng, depth: 0, heads: Vec::new() };
    let loops: Vec<String> = (0..writer.rng.usize(1..=3)).map(|_| writer.counted_loop()).collect();
    let arguments = pick(rng, &["a, b, s", "a, a, s", "u[1], u[2], m", "c, v[0], a[3]", "b, c, j", "u[1], u[1], n"]);
    let (m, n) = (rng.i32(-2..=2), pick(rng, &[0, 1, 5, 9, 9, 11]));
    let main = format!("Visit(TRUE); m := {m}; n := {n}; Work({arguments}); Visit(FALSE)");
    format!("{OPENING}{}\nEND;\nBEGIN {main} END.", loops.join(";\n"))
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
        if self.rng.u8(..3) == 0 {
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
        match self.rng.u8(..23) {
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
            _ if self.depth == INDICES.len() => format!("{row}[{i}] := {row}[{i}] + {other}"),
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
