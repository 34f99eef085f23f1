//! Random programs that use the whole language must run alike in every way.
//!
//! `MPAS_SEEDS=5000 cargo test random_programs::` tries more of them.

use crate::common::seeds;
use fastrand::Rng;
use mpas::report::statistics::Status;

#[test]
fn without_races_every_way_agrees() {
    let finishes = |&seed: &u64| crate::common::job(&generate(seed, false)).everywhere().status == Status::Ok;
    assert!(seeds(12).filter(finishes).count() >= seeds(12).count() / 2, "most programs should reach their end");
}

#[test]
fn with_races_the_engines_agree_and_ordering_every_access_changes_nothing() {
    let machines = ["SHARED(1)", "SHARED(3)", "SHARED(64)", "RING(4)"];
    for (seed, machine) in seeds(12).zip(machines.iter().cycle()) {
        let job = crate::common::job(&generate(seed, true)).set(&format!("ARCHITECTURE {machine}"));
        if seed % 3 == 0 { job.set("VECTOR(length = 2)") } else { job }.modelled_in_order();
    }
}

/// The interpreter takes no short path through the caches, so it is the JIT's oracle there too.
#[test]
fn with_caches_the_engines_agree() {
    let machines = [
        ["ARCHITECTURE SHARED(3)", "COHERENCE MOESI"],
        ["ARCHITECTURE RING(4)", "COHERENCE DIRECTORY"],
        ["ARCHITECTURE SHARED(64)", "COHERENCE DRAGON"],
        ["ARCHITECTURE MESH2(2)", "COHERENCE PAGES"],
        ["ARCHITECTURE RING(4)", "CONGESTION ON"],
    ];
    for (seed, [machine, more]) in seeds(12).step_by(2).zip(machines.iter().cycle()) {
        let has_races = seed % 4 == 0;
        let job = crate::common::job(&generate(seed, has_races));
        let cached = job.clone().set(machine).set(more).set("CACHE(size = 128, line = 16, ways = 2)");
        let outcome = if seed % 3 == 0 { cached.set("CACHE(level = 2, size = 512)") } else { cached }.modelled();
        // Even with one address space, only a channel's own processor may receive.
        let is_refused = outcome.diagnostic.is_some_and(|it| it.code == mpas::diagnostic::Code::RemoteReceive);
        if !has_races && more.starts_with("COHERENCE") && !is_refused {
            assert_eq!(outcome.output, job.run(crate::common::INTERPRETER).output, "{}", job.source());
        }
    }
}

const PRELUDE: &str = "\
TYPE vec = ARRAY [0..3] OF INTEGER; bits = SET OF 0..99;
  rec = RECORD n: INTEGER; x: REAL; v: vec; s: bits END; table = ARRAY [0..1] OF rec;
VAR heap: ARRAY [0..1] OF ^rec;
PROCEDURE Show(r: rec); VAR i: INTEGER;
BEGIN
  WRITE(r.n:1, ' ', r.x:1:3); FOR i := 0 TO 3 DO WRITE(' ', r.v[i]:1);
  FOR i := 0 TO 99 DO IF i IN r.s THEN WRITE(',', i:1); WRITELN
END;
FUNCTION Plain(fuel: INTEGER; n: INTEGER): INTEGER; BEGIN Plain := n + 1 END;
";

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Integer,
    Real,
    Vector,
    Set,
    Record,
    Table,
}

impl Type {
    const ALL: [Type; 6] = [Type::Integer, Type::Real, Type::Vector, Type::Set, Type::Record, Type::Table];
    const FIELDS: [(&str, Type); 4] = [("n", Type::Integer), ("x", Type::Real), ("v", Type::Vector), ("s", Type::Set)];

    fn name(self) -> &'static str {
        ["INTEGER", "REAL", "vec", "bits", "rec", "table"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Parameter {
    Value(Type),
    Var(Type),
    Conformant,
    Function,
}

/// Every routine also takes `fuel`, which falls with each call and so ends the recursion.
#[derive(Clone)]
struct Routine {
    name: String,
    parameters: Vec<Parameter>,
    is_function: bool,
}

impl Routine {
    /// One with the signature of a [`Parameter::Function`].
    fn passable(name: String) -> Routine {
        Routine { name, parameters: vec![Parameter::Value(Type::Integer)], is_function: true }
    }
}

/// What can be named at some point.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(String, Type)>,
    /// Integers that are only to be read, such as the indices of loops.
    counters: Vec<String>,
    routines: Vec<Routine>,
    /// The labels ahead that a GOTO may reach.
    exits: Vec<usize>,
}

struct Generator {
    rng: Rng,
    has_races: bool,
    /// Whether operations that may fail are allowed.
    is_risky: bool,
    names: usize,
    /// Those that the current routine has to declare.
    labels: Vec<usize>,
}

fn generate(seed: u64, has_races: bool) -> String {
    let mut g =
        Generator { rng: Rng::with_seed(seed), has_races, is_risky: seed.is_multiple_of(3), names: 0, labels: vec![] };
    let mut scope = Scope { routines: vec![Routine::passable("Plain".into())], ..Scope::default() };
    let globals = g.declare(&mut scope, &Type::ALL);
    let shown: String = scope.variables.clone().iter().map(|(name, ty)| format!("{}; ", g.show(name, *ty))).collect();
    let mut start = "NEW(heap[0]); NEW(heap[1])".to_owned();
    // Zeros would hide a value that went astray.
    for ty in [Type::Integer; 12].into_iter().chain([Type::Real; 3]) {
        start += &format!("; {} := {}", g.place(&scope, ty, 0), g.rng.u8(1..));
    }
    let block = g.block(scope, 2, &start, &format!("{shown}Show(heap[0]^); Show(heap[1]^)"));
    format!("PROGRAM Seed{seed};\nCONST fuel = 3;\n{PRELUDE}{globals}{block}.")
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn takes_a_risk(&mut self) -> bool {
        self.is_risky && self.rng.u8(..40) == 0
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn label(&mut self) -> usize {
        self.names += 1;
        *self.labels.push_mut(self.names)
    }

    fn declare(&mut self, scope: &mut Scope, types: &[Type]) -> String {
        let mut text = "VAR".to_owned();
        for &ty in types {
            let name = self.name("v");
            text += &format!(" {name}: {};", ty.name());
            scope.variables.push((name, ty));
        }
        text + "\n"
    }

    /// The declarations and the body of a routine, or of the program.
    fn block(&mut self, mut scope: Scope, nesting: u32, first: &str, last: &str) -> String {
        let (outer_labels, outer_routines) = (std::mem::take(&mut self.labels), scope.routines.len());
        let end = self.label();
        // Few jump far, or little of a program would run.
        if self.rng.u8(..3) == 0 {
            scope.exits.push(end);
        }
        let types = [Type::Integer, Type::Integer, self.pick(&Type::ALL)];
        let locals = self.declare(&mut scope, &types);
        let routines: String =
            (0..self.rng.u32(nesting / 2..=nesting)).map(|_| self.routine(&mut scope, nesting - 1)).collect();
        let mut body = self.statements(&scope, 2 + nesting / 2);
        for routine in &scope.routines[outer_routines..] {
            let call = self.call_of(&scope, routine, 1);
            body += &if routine.is_function { format!(";\nWRITELN({call})") } else { format!(";\n{call}") };
        }
        let labels: Vec<_> = std::mem::replace(&mut self.labels, outer_labels).iter().map(usize::to_string).collect();
        let labels = labels.join(", ");
        format!(
            "LABEL {labels};\n{locals}{routines}BEGIN {first};\nIF fuel > 0 THEN BEGIN {body} END;\n{end}: {last}\nEND"
        )
    }

    fn routine(&mut self, outer: &mut Scope, nesting: u32) -> String {
        let mut routine = Routine::passable(self.name("R"));
        if self.rng.u8(..3) > 0 {
            let parameter = |g: &mut Self| {
                let (ty, integer) = (g.pick(&Type::ALL), Parameter::Var(Type::Integer));
                g.pick(&[Parameter::Value(ty), Parameter::Var(ty), integer, Parameter::Conformant, Parameter::Function])
            };
            routine.parameters = (0..self.rng.u8(..5)).map(|_| parameter(self)).collect();
            routine.is_function = self.rng.bool();
        }
        outer.routines.push(routine.clone());
        let (mut scope, mut heading) = (outer.clone(), String::new());
        for parameter in routine.parameters {
            let name = self.name("p");
            heading += &match parameter {
                Parameter::Value(ty) => format!("; {name}: {}", ty.name()),
                Parameter::Var(ty) => format!("; VAR {name}: {}", ty.name()),
                Parameter::Conformant => {
                    format!("; {}{name}: ARRAY [{name}l..{name}h: INTEGER] OF INTEGER", self.pick(&["", "VAR "]))
                }
                Parameter::Function => format!("; FUNCTION {name}(fuel: INTEGER; n: INTEGER): INTEGER"),
            };
            match parameter {
                Parameter::Value(ty) | Parameter::Var(ty) => scope.variables.push((name, ty)),
                Parameter::Conformant => scope.variables.push((format!("{name}[{name}h - 1]"), Type::Integer)),
                Parameter::Function => scope.routines.push(Routine::passable(name)),
            }
        }
        let (name, value) = (routine.name, self.pick(&scope.variables));
        let last = self.show(&value.0, value.1);
        if routine.is_function {
            let first = format!("{name} := {} MOD 1000", self.place(&scope, Type::Integer, 0));
            let block = self.block(scope, nesting, &first, &last);
            format!("FUNCTION {name}(fuel: INTEGER{heading}): INTEGER;\n{block};\n")
        } else {
            format!("PROCEDURE {name}(fuel: INTEGER{heading});\n{};\n", self.block(scope, nesting, "", &last))
        }
    }

    fn show(&mut self, place: &str, ty: Type) -> String {
        match ty {
            Type::Integer => format!("WRITELN({place}:1)"),
            Type::Real => format!("WRITELN({place}:1:3)"),
            Type::Vector => format!("WRITELN({place}[0], {place}[1], {place}[2], {place}[3])"),
            Type::Set => format!("WRITELN({place} = [], {place} <= [0..63], {} IN {place})", self.rng.u8(..100)),
            Type::Record => format!("Show({place})"),
            Type::Table => format!("Show({place}[{}])", self.rng.u8(..2)),
        }
    }

    fn below(&mut self, scope: &Scope, limit: u32, depth: u32) -> String {
        match depth {
            0 => self.rng.u32(..limit).to_string(),
            _ => format!("{} MOD {}", self.integer(scope, depth - 1), limit + u32::from(self.takes_a_risk())),
        }
    }

    fn place(&mut self, scope: &Scope, ty: Type, depth: u32) -> String {
        let field = Type::FIELDS.iter().find(|field| field.1 == ty);
        match (ty, self.rng.u8(..6), field) {
            (Type::Integer, 0, _) => {
                format!("{}[{}]", self.place(scope, Type::Vector, depth), self.below(scope, 4, depth))
            }
            (Type::Record, 0, _) => {
                format!("{}[{}]", self.place(scope, Type::Table, depth), self.below(scope, 2, depth))
            }
            (Type::Record, 1, _) => format!("heap[{}]^", self.below(scope, 2, depth)),
            (_, 1, Some((field, _))) => format!("{}.{field}", self.place(scope, Type::Record, depth)),
            _ => self.pick(&scope.variables.iter().filter(|variable| variable.1 == ty).collect::<Vec<_>>()).0.clone(),
        }
    }

    fn integer(&mut self, scope: &Scope, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.rng.u8(..4) {
                0 => self.rng.u8(1..).to_string(),
                1 if !scope.counters.is_empty() => self.pick(&scope.counters),
                _ => self.place(scope, Type::Integer, 0),
            };
        };
        let [a, b] = [below, self.rng.u32(..depth)].map(|depth| self.integer(scope, depth));
        if self.takes_a_risk() {
            return format!("({a} {} {b})", self.pick(&["DIV", "MOD", "SHL", "* (MAXINT DIV 300) *"]));
        }
        match self.rng.u8(..9) {
            0 => format!("({a} * {b} MOD 1009)"),
            1 => format!("({a} DIV (ABS({b}) + 1))"),
            2 => format!("ORD({})", self.condition(scope, below)),
            3 => format!("{}({})", self.pick(&["ROUND", "TRUNC"]), self.value(scope, Type::Real, below)),
            4 => self.place(scope, Type::Integer, depth),
            5 => self.call(scope, true, below).expect("Plain is a function"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "+", "XOR"])),
        }
    }

    fn value(&mut self, scope: &Scope, ty: Type, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match (ty, if depth == 0 { 3 } else { self.rng.u8(..4) }) {
            (Type::Integer, _) => format!("{} MOD 2001 - 1000", self.integer(scope, depth)),
            (Type::Real, 0) => format!("({} / 8)", self.integer(scope, below)),
            (Type::Real, 1 | 2) => {
                let [a, b] = [(); 2].map(|()| self.value(scope, ty, below));
                format!("(({a} {} {b}) / 2)", self.pick(&["+", "-"]))
            }
            (Type::Set, 0 | 1) => {
                let [a, b, c] = [(); 3].map(|()| self.below(scope, 100, below));
                format!("[{a}, {b}..{c}]")
            }
            (Type::Set, 2) => {
                let [a, b] = [(); 2].map(|()| self.value(scope, ty, below));
                format!("({a} {} {b})", self.pick(&["+", "-", "*"]))
            }
            _ => self.place(scope, ty, depth),
        }
    }

    fn condition(&mut self, scope: &Scope, depth: u32) -> String {
        match self.rng.u8(..6) {
            0 | 1 if depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.condition(scope, depth - 1));
                format!("({a}) {} ({b})", self.pick(&["AND", "OR", "AND NOT", "="]))
            }
            2 => format!("{} IN {}", self.below(scope, 100, depth), self.value(scope, Type::Set, depth)),
            _ => {
                let ty = self.pick(&[Type::Integer, Type::Integer, Type::Real, Type::Set]);
                let [a, b] = [(); 2].map(|()| self.value(scope, ty, depth));
                let relations = ["=", "<>", "<=", ">=", "<", ">"];
                format!("{a} {} {b}", self.pick(&relations[..if ty == Type::Set { 4 } else { 6 }]))
            }
        }
    }

    fn call(&mut self, scope: &Scope, is_function: bool, depth: u32) -> Option<String> {
        let candidates: Vec<_> = scope.routines.iter().filter(|routine| routine.is_function == is_function).collect();
        self.rng.choice(candidates).map(|routine| self.call_of(scope, routine, depth))
    }

    fn call_of(&mut self, scope: &Scope, routine: &Routine, depth: u32) -> String {
        let mut text = format!("{}(fuel - 1", routine.name);
        for &parameter in &routine.parameters {
            let argument = match parameter {
                Parameter::Value(ty) => self.value(scope, ty, depth),
                Parameter::Var(ty) => self.place(scope, ty, depth),
                Parameter::Conformant => self.place(scope, Type::Vector, depth),
                Parameter::Function => {
                    let fits = |routine: &&Routine| {
                        routine.is_function && routine.parameters == [Parameter::Value(Type::Integer)]
                    };
                    self.pick(&scope.routines.iter().filter(fits).collect::<Vec<_>>()).name.clone()
                }
            };
            text += &format!(", {argument}");
        }
        text + ")"
    }

    fn statements(&mut self, scope: &Scope, depth: u32) -> String {
        let count = self.rng.u32(1..=2 + depth);
        let statements: Vec<_> = (0..count).map(|_| self.statement(scope, depth)).collect();
        format!("BEGIN\n{}\nEND", statements.join(";\n"))
    }

    fn simple_statement(&mut self, scope: &Scope) -> String {
        let ty = if self.rng.bool() { Type::Integer } else { self.pick(&Type::ALL) };
        let pointer = format!("heap[{}]", self.rng.u8(..2));
        match self.rng.u8(..12) {
            0 if self.takes_a_risk() => format!("DISPOSE({pointer})"),
            0 => self.pick(&[format!("NEW({pointer})"), format!("{pointer} := heap[0]")]),
            1 if !scope.exits.is_empty() => {
                format!("IF {} THEN GOTO {}", self.condition(scope, 1), self.pick(&scope.exits))
            }
            2 => format!("WRITELN('=', {}:1)", self.integer(scope, 2)),
            3 | 4 if let Some(call) = self.call(scope, false, 1) => call,
            5 => format!("{} := {} MOD 1000", self.place(scope, Type::Integer, 0), self.call(scope, true, 1).unwrap()),
            _ => format!("{} := {}", self.place(scope, ty, 1), self.value(scope, ty, 2)),
        }
    }

    fn statement(&mut self, scope: &Scope, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.simple_statement(scope) };
        let (mut inner, k) = (scope.clone(), self.name("k"));
        match self.rng.u8(..14) {
            0 => {
                let [a, b] = [(); 2].map(|()| self.statements(scope, depth));
                format!("IF {} THEN {a} ELSE {b}", self.condition(scope, 2))
            }
            1 => {
                let [a, b, c] = [(); 3].map(|()| self.statement(scope, depth));
                let otherwise = if self.takes_a_risk() { "" } else { "OTHERWISE" };
                let labels = self.pick(&["1, 3, 5", "1", "3..1000"]);
                format!("CASE {} OF 0: {a}; {labels}: {b}; 2: {c}; {otherwise} END", self.below(scope, 7, 2))
            }
            2..=4 => {
                inner.counters.push(k.clone());
                let (n, body, label) = (self.below(scope, 4, 1), self.statements(&inner, depth), self.label());
                let repetition = self.pick(&[
                    format!("FOR {k} := 1 TO {n} DO {body}"),
                    format!("FOR {k} := {n} DOWNTO 1 DO {body}"),
                    format!("WHILE {k} < {n} DO BEGIN {k} := {k} + 1; {body} END"),
                    format!("REPEAT {body}; {k} := {k} + 1 UNTIL {k} >= {n}"),
                    format!("{body}; {k} := {k} + 1; IF {k} < 2 THEN GOTO {label}"),
                ]);
                format!("VAR {k}: INTEGER; BEGIN {label}: {repetition} END")
            }
            5 => {
                inner.variables.extend(Type::FIELDS.map(|(name, ty)| (name.to_owned(), ty)));
                format!("WITH {} DO {}", self.place(scope, Type::Record, 1), self.statements(&inner, depth))
            }
            6 => {
                let (ty, label) = (self.pick(&Type::ALL), self.label());
                inner.exits.push(label);
                let locals = self.declare(&mut inner, &[Type::Integer, ty]);
                format!("BEGIN {locals}{}; {label}: END", self.statements(&inner, depth))
            }
            7..=9 => self.processes(scope, depth),
            _ => self.simple_statement(scope),
        }
    }

    /// Unless races are wanted, channels and locks leave the children only one way to take turns.
    fn processes(&mut self, scope: &Scope, depth: u32) -> String {
        let mut inner = Scope { exits: Vec::new(), ..scope.clone() };
        let (k, c, grouping) = (self.name("k"), self.name("c"), self.pick(&["", "GROUPING 2"]));
        match self.rng.u8(..5) {
            0 => {
                let child = self.call(&inner, false, 1).unwrap_or_else(|| self.statements(&inner, depth));
                if self.has_races { format!("FORK {child}") } else { format!("BEGIN FORK {child}; JOIN END") }
            }
            1 => {
                let ty = self.pick(&Type::ALL);
                let (child, value) = (self.statements(&inner, depth), self.value(&inner, ty, 1));
                let (place, name) = (self.place(scope, ty, 0), ty.name());
                let receive =
                    if self.has_races { format!("{place} := {c}") } else { format!("t := {c}; JOIN; {place} := t") };
                format!(
                    "VAR {c}: CHANNEL OF {name}; t: {name}; BEGIN FORK BEGIN {child}; {c} := {value} END; {receive} END"
                )
            }
            2 => {
                let [vector, sum] = [Type::Vector, Type::Integer].map(|ty| self.place(scope, ty, 0));
                format!(
                    "VAR {k}, t: INTEGER; l: SPINLOCK; BEGIN FORALL {k} := 0 TO 3 {grouping} DO BEGIN \
                     {vector}[{k}] := {vector}[{k}] + {k}; LOCK(l); t := t + {vector}[{k}]; UNLOCK(l) END; \
                     {sum} := t MOD 1000 END"
                )
            }
            _ => {
                inner.counters.push(k.clone());
                let mut child = self.statement(&inner, depth);
                if !self.has_races {
                    child = format!("BEGIN IF {c}[{k}] THEN {child}; {c}[{k} - 1] := TRUE END");
                }
                // The baton goes from the last child to the first, so a group would wait for itself.
                let grouping = if self.has_races { grouping } else { "" };
                format!(
                    "VAR {k}: INTEGER; {c}: ARRAY [0..3] OF CHANNEL OF BOOLEAN; \
                     BEGIN {c}[3] := TRUE; FORALL {k} := 1 TO 3 {grouping} DO {child} END"
                )
            }
        }
    }
}
