//! Random scalar programs that live near the edges: of arrays, of INTEGER and of objects' lives.
//!
//! They are made of what the scalar optimiser looks for, and about half of them fail.

use fastrand::Rng;

const PRELUDE: &str = "\
TYPE row = ARRAY [-2..9] OF INTEGER; pair = RECORD n: INTEGER; x: REAL END;
  link = ^node; node = RECORD key: INTEGER; left, right: link END;
VAR g, h, n, far: INTEGER; x: REAL; a, b: row; m: ARRAY [-2..9] OF row; z: ARRAY [-2..9] OF REAL;
  r: pair; p, q: link; c: CHAR;
";

const START: &str = "\
READ(n, far); NEW(p); NEW(q); p^.left := q; p^.right := p; q^.left := q; q^.right := p; p^.key := 3;
{$SCALAR} FOR i := -2 TO 9 DO BEGIN a[i] := i * i MOD 7; b[i] := 5 - i; z[i] := i / 3; m[i] := a END";

const END: &str = "\
WRITELN(g, h, u, v, r.n, p^.key, q^.key, x, r.x);
{$SCALAR} FOR i := -2 TO 9 DO WRITELN(a[i], b[i], m[i, 3], m[2, i], z[i])";

const EDGES: [&str; 7] =
    ["MAXINT", "(-MAXINT)", "(-MAXINT - 1)", "(MAXINT - 2)", "(MAXINT DIV 3)", "4294967295", "far"];

#[derive(Clone, Default)]
struct Scope {
    integers: Vec<&'static str>,
    rows: Vec<&'static str>,
    /// The indices of the open loops.
    indices: Vec<&'static str>,
    /// How many of the routines of each kind may be called.
    routines: usize,
}

struct Generator {
    rng: Rng,
    /// One in so many choices is one that may fail.
    caution: u32,
}

/// A program and its input.
pub fn generate(seed: u64) -> (String, String) {
    let mut g = Generator { rng: Rng::with_seed(seed), caution: [10, 25, 60, 400][seed as usize % 4] };
    let mut scope =
        Scope { integers: vec!["g", "h", "u", "v", "r.n", "t.n"], rows: vec!["a", "b"], ..Scope::default() };
    let mut routines = String::new();
    for number in 0..2 {
        routines += &g.routines(number, &scope);
        scope.routines += 1;
    }
    let body = g.statements(&scope, 3);
    let program = format!(
        "PROGRAM Seed{seed};\n{PRELUDE}{routines}VAR u, v, i, j, k: INTEGER; t: pair;\nBEGIN\n{START};\n{body};\n{END}\nEND."
    );
    let far = g.pick(&[i64::MAX, i64::MIN + 1, 1 << 62, 1 << 31, -9]);
    (program, format!("{} {far}\n{}", g.rng.u8(..9), "some words\n\n12 and more of them\n".repeat(40)))
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn dares(&mut self) -> bool {
        self.rng.u32(..self.caution) == 0
    }

    /// A function, a test, a recursion, and a procedure whose VAR parameters may be anything.
    fn routines(&mut self, number: usize, outer: &Scope) -> String {
        const LOCALS: &str = "VAR v, i, j, k: INTEGER; t: pair;";
        let mut inner = outer.clone();
        inner.integers.extend(["w", "w"]);
        inner.rows.extend(["s", "s"]);
        let (heading, low, high) = self.pick(&[("row", "-2", "9"), ("ARRAY [lo..hi: INTEGER] OF INTEGER", "lo", "hi")]);
        let (cut, sum) = (
            self.pick(&["", "", "", "", " + 1", " - 1"]),
            self.assignment(&Scope { indices: vec!["i"], ..inner.clone() }),
        );
        format!(
            "FUNCTION F{number}(u: INTEGER): INTEGER; {LOCALS}\nBEGIN {};\nF{number} := {} END;\n\
             FUNCTION Is{number}(u: INTEGER): BOOLEAN; {LOCALS}\nBEGIN IF {} THEN Is{number} := {} END;\n\
             FUNCTION Deep{number}(depth, u: INTEGER): INTEGER; {LOCALS}\n\
             BEGIN IF depth > 0 THEN Deep{number} := Deep{number}(depth - 1, {}) {}\nELSE Deep{number} := {} END;\n\
             PROCEDURE P{number}(VAR w: INTEGER; VAR s: {heading}; u: INTEGER); {LOCALS}\n\
             BEGIN {};\n{{$SCALAR}} FOR i := {low} + 2 TO {high} - 2{cut} DO {sum} END;\n",
            self.statement(outer, 1),
            self.small(outer, 2),
            self.condition(outer, 1),
            self.condition(outer, 0),
            self.small(outer, 1),
            self.pick(&["+ 1".to_owned(), "* 2".to_owned(), format!("- Deep{number}(depth - 2, u)")]),
            self.small(outer, 1),
            self.statement(&inner, 2),
        )
    }

    fn subscript(&mut self, scope: &Scope) -> String {
        match (self.rng.u8(..8), scope.indices.last()) {
            _ if self.dares() => self.integer(scope, 1),
            (0..=3, Some(index)) => format!("{index}{}", self.pick(&["", "", " - 1", " - 1", " + 1", " - 2"])),
            (4, Some(_)) => format!("{}{}", self.pick(&["", "n - n + ", "7 - "]), self.pick(&scope.indices)),
            (5, _) => format!("{} MOD 10", self.pick(&scope.integers)),
            (6, _) => self.pick(&["n", "n - 1", "n + 1"]).to_owned(),
            _ => self.rng.u8(..4).to_string(),
        }
    }

    fn pointer(&mut self) -> &'static str {
        self.pick(&["p", "q", "p", "q", "p^.left", "q^.right"])
    }

    fn place(&mut self, scope: &Scope) -> String {
        match self.rng.u8(..8) {
            0..=2 => format!("{}[{}]", self.pick(&scope.rows), self.subscript(scope)),
            3 => format!("m[{}, {}]", self.subscript(scope), self.subscript(scope)),
            4 => format!("{}^.key", self.pointer()),
            _ => self.pick(&scope.integers).to_owned(),
        }
    }

    fn integer(&mut self, scope: &Scope, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.rng.u8(..6) {
                _ if self.dares() => self.pick(&EDGES).to_owned(),
                0 => self.rng.u8(..10).to_string(),
                1 if !scope.indices.is_empty() => self.pick(&scope.indices).to_owned(),
                _ => self.place(scope),
            };
        };
        let [a, b] = [below, self.rng.u32(..depth)].map(|depth| self.integer(scope, depth));
        let constant = self.pick(&["1", "2", "3", "4", "5", "7", "9", "10", "64", "1000"]);
        match self.rng.u8(..14) {
            _ if self.dares() => format!("({a} {} {b})", self.pick(&["DIV", "MOD", "SHL"])),
            0..=2 => format!("({a} {} {constant})", self.pick(&["+", "-", "*", "DIV", "MOD", "MOD", "SHR", "AND"])),
            3 => format!("({constant} {} {a})", self.pick(&["+", "-", "*"])),
            4 => format!("{}({a})", self.pick(&["ABS", "SUCC", "PRED", "SQR"])),
            5 => format!("({a} MOD 4093 {} ({b} MOD 9 + 1))", self.pick(&["DIV", "MOD"])),
            6 => format!("ORD({})", self.condition(scope, below)),
            7 => format!("{}({a}, {b})", self.pick(&["MIN", "MAX"])),
            8 | 9 if scope.routines > 0 => format!("F{}({a})", self.rng.usize(..scope.routines)),
            10 if scope.routines > 0 => format!("Deep{}({b} MOD 4, {a})", self.rng.usize(..scope.routines)),
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "-", "*", "XOR", "OR"])),
        }
    }

    /// Mostly a value that is safe to go on with.
    fn small(&mut self, scope: &Scope, depth: u32) -> String {
        let value = self.integer(scope, depth);
        if depth == 0 || self.dares() {
            value
        } else {
            value + self.pick(&[" MOD 100", " MOD 16 - 5", " MOD 1009 - 500"])
        }
    }

    fn condition(&mut self, scope: &Scope, depth: u32) -> String {
        let relation = self.pick(&["=", "<>", "<", "<=", ">", ">="]);
        match self.rng.u8(..10) {
            0 | 1 if depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.condition(scope, depth - 1));
                format!("({a}) {} ({b})", self.pick(&["AND", "OR", "AND NOT"]))
            }
            2 | 3 if scope.routines > 0 => {
                format!("Is{}({})", self.rng.usize(..scope.routines), self.integer(scope, 0))
            }
            4 => format!("ODD({})", self.integer(scope, depth)),
            5 => format!("x {relation} z[{}]", self.subscript(scope)),
            _ => format!("{} {relation} {}", self.integer(scope, depth), self.integer(scope, 0)),
        }
    }

    fn assignment(&mut self, scope: &Scope) -> String {
        let (place, pointer, subscript) = (self.place(scope), self.pointer(), self.subscript(scope));
        let variable = self.pick(&scope.integers);
        match self.rng.u8(..12) {
            0 | 1 => format!("{variable} := {variable} {}", self.pick(&["+ 1", "- 1", "+ 8", "DIV 2", "+ n"])),
            2 => format!("{variable} := {}", self.integer(scope, 0)),
            3 => format!("z[{subscript}] := z[{}] / {} + x", self.subscript(scope), self.pick(&["2", "3", "(n - 9)"])),
            4 => format!("x := 0.5 * x + {}", self.pick(&["r.x", "t.x", "z[n]", "1"])),
            5 => self.pick(&["r := t", "t := r", "t.x := x", "b := a"]).to_owned(),
            6 => format!("{} := {pointer}", self.pick(&["p", "q"])),
            _ => {
                let depth = self.rng.u32(..3);
                format!("{place} := {}", self.small(scope, depth))
            }
        }
    }

    fn statements(&mut self, scope: &Scope, depth: u32) -> String {
        let statements: Vec<_> =
            (0..self.rng.u32(1 + depth..=2 + 2 * depth)).map(|_| self.statement(scope, depth)).collect();
        format!("BEGIN\n{}\nEND", statements.join(";\n"))
    }

    fn statement(&mut self, scope: &Scope, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.assignment(scope) };
        let (place, condition) = (self.place(scope), self.condition(scope, 1));
        match self.rng.u8(..16) {
            0 => format!("IF {condition} THEN {}", self.statements(scope, depth)),
            1 => format!("IF {condition} THEN {} ELSE {}", self.assignment(scope), self.statements(scope, depth)),
            2 => {
                let place = self.pick(&["u", "v", "g", place.as_str()]).to_owned();
                let [a, b] =
                    [(); 2].map(|()| self.pick(&["u + 1", "3 * v + 1", "v DIV 2", "v - far", "0", "p^.key", "2 - u"]));
                format!("IF {condition} THEN {place} := {a} ELSE {place} := {b}")
            }
            3..=7 if let Some(&index) = ["i", "j", "k"].get(scope.indices.len()) => {
                self.repetition(scope, index, depth)
            }
            8 | 9 if scope.routines > 0 => {
                let (number, row) = (self.rng.usize(..scope.routines), self.pick(&["a", "b", "m[3]", "m[n]"]));
                format!("P{number}({place}, {row}, {})", self.integer(scope, 0))
            }
            10 if self.dares() => format!("DISPOSE({})", self.pointer()),
            10 => {
                "VAR s: link; BEGIN NEW(s); g := g + s^.key; s^ := p^; DISPOSE(s); NEW(s); q^.left := s; s^ := q^ END"
                    .into()
            }
            11 => self
                .pick(&["BEGIN READ(c); WRITE(c) END", "IF EOLN THEN READLN", "WRITE(input^, '.')", "WRITE('-')"])
                .to_owned(),
            12 => {
                let [a, b] = [(); 2].map(|()| self.assignment(scope));
                format!("CASE {place} MOD 5 OF 0: {a}; 1: {b}; 2: u := 2; 3: ; 4: v := 7 END")
            }
            _ => self.assignment(scope),
        }
    }

    fn repetition(&mut self, scope: &Scope, index: &'static str, depth: u32) -> String {
        let mut inner = scope.clone();
        inner.indices.push(index);
        let body = self.statements(&inner, depth);
        let first = self.pick(&["0", "1", "n DIV 2", scope.indices.last().unwrap_or(&"2")]).to_owned();
        let last = if self.dares() { self.pick(&["n + 3", "9", "12"]) } else { self.pick(&["n", "8", "n - 1", "5"]) };
        let condition = self.condition(scope, 0);
        match self.rng.u8(..8) {
            0..=3 => format!("{{$SCALAR}} FOR {index} := {first} TO {last} DO {body}"),
            4 => format!("{{$SCALAR}} FOR {index} := {last} DOWNTO {first} DO {body}"),
            5 => format!(
                "BEGIN {index} := {first}; WHILE ({index} <= {last}) AND ({condition}) DO BEGIN {body}; {index} := {index} + 1 END END"
            ),
            6 => format!("BEGIN {index} := {last}; REPEAT {body}; {index} := {index} - 2 UNTIL {index} < {first} END"),
            _ => format!(
                "VAR done: BOOLEAN; BEGIN {index} := 0; WHILE NOT done AND ({index} < {last}) DO \
                 IF {condition} THEN done := TRUE ELSE BEGIN {body}; {index} := {index} + 1 END END"
            ),
        }
    }
}
