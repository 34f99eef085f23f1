//! Makes random programs that are full of races for channels and variables.

use fastrand::Rng;

const PROCESSES: u32 = 4;

fn statement(rng: &mut Rng, is_shared: bool) -> String {
    let other = format!("(me + {}) MOD {PROCESSES}", rng.u32(..PROCESSES));
    match rng.u32(..34) {
        0..=4 => format!("inbox[{other}] := x + me"),
        5..=7 => format!("BEGIN inbox[{other}] := x; x := (3 * x + inbox[me]) MOD 1009 END"),
        8 | 9 => format!("BEGIN r[2] := x; rows[{other}] := r; r := rows[me]; x := (5 * x + r[2] + me) MOD 1009 END"),
        10 => "IF inbox[me]? THEN x := (7 * x + inbox[me]) MOD 1009".to_owned(),
        11..=13 => format!("FOR k := 1 TO x MOD {} DO", [3, 10, 200][rng.usize(..3)]),
        14 => format!("DURATION(x MOD {})", rng.u32(1..60)),
        15 => "x := (x + TRUNC(CLOCK)) MOD 1009".to_owned(),
        16 => "x := (x + TRUNC(SEQTIME)) MOD 1009".to_owned(),
        17 => "WRITELN(me, x)".to_owned(),
        18 => "result := x".to_owned(),
        19 => "x := (x + Leftovers(x) + Leftovers(me)) MOD 1009".to_owned(),
        20 if is_shared => "BEGIN common := (common + x) MOD 1009; x := common END".to_owned(),
        21 if rng.u8(..4) == 0 => format!("IF ODD(x) THEN FORK (@{other} MOD %PROCESSORS) FOR k := 1 TO 30 DO"),
        22 if rng.u8(..4) == 0 => "x := 1000 DIV (x MOD 23)".to_owned(),
        23 if rng.bool() => ["%SEQOFF", "%SEQON"][rng.usize(..2)].to_owned(),
        24 | 25 => format!("BEGIN inbox[{other}] := x; WHILE NOT inbox[me]? DO; x := (x + inbox[me]) MOD 1009 END"),
        26..=28 if is_shared => {
            let (flag, change) = [
                ("flags[me]", format!("flags[{other}] := round")),
                ("flags[0]", "flags := zeros; flags[0] := 12".to_owned()),
            ][rng.usize(..2)]
            .clone();
            format!("BEGIN {change}; REPEAT UNTIL {flag} >= round END")
        }
        29..=32 if is_shared => {
            "BEGIN LOCK(guard); common := (3 * common + me) MOD 1009; UNLOCK(guard); x := common END".to_owned()
        }
        _ => "x := x + 1".to_owned(),
    }
}

pub fn program(rng: &mut Rng) -> String {
    let architecture =
        ["SHARED(9)", "SHARED(5)", "SHARED(2)", "RING(5)", "LINE(5)", "MESH2(3)", "HYPERCUBE(2)", "BUS(3)", "TREE(3)"]
            [rng.usize(..9)];
    let is_shared = architecture.starts_with("SHARED");
    let body: Vec<String> = (0..rng.usize(2..9)).map(|_| statement(rng, is_shared)).collect();
    let child = "(@(i + 1) MOD %PROCESSORS PORT inbox[i]; rows[i]) Node(i, total[i])";
    let creation = match rng.u8(..3) {
        0 => format!("FORALL i := 0 TO {PROCESSES} - 1 DO {child}"),
        1 => format!("FOR i := 0 TO {PROCESSES} - 1 DO FORK {child}; FOR i := 1 TO {PROCESSES} DO JOIN"),
        _ => format!("FORALL j := 0 TO 1 DO (@0) FORALL i := 2 * j TO 2 * j + 1 DO {child}"),
    };
    format!(
        "PROGRAM t; ARCHITECTURE {architecture}; DELAY {delay}; CONGESTION {congestion}; VARIATION {variation};
        TIMING(cycle = {cycle}, slice = {slice}, switch = {switch}, channel = {channel});
        TYPE row = ARRAY [1..7] OF INTEGER;
        VAR inbox: ARRAY [0..{PROCESSES}] OF CHANNEL OF INTEGER; rows: ARRAY [0..{PROCESSES}] OF CHANNEL OF row;
            total, flags, zeros: ARRAY [0..{PROCESSES}] OF INTEGER; i, j, phase, common: INTEGER; guard: SPINLOCK;
        {{ A value stays behind in a frame that the next call takes over. }}
        FUNCTION Leftovers(x: INTEGER): INTEGER; VAR c: CHANNEL OF INTEGER;
        BEGIN c := x; Leftovers := c; c := 0 END;
        PROCEDURE Node(me: INTEGER; VAR result: INTEGER); VAR x, k, round: INTEGER; r: row;
        BEGIN x := me; FOR round := 1 TO 12 DO BEGIN {body} END; result := x END;
        BEGIN {phases} BEGIN {creation} END; FOR i := 0 TO {PROCESSES} DO WRITELN(total[i]) END.",
        delay = [0, 1, 10, 37][rng.usize(..4)],
        congestion = ["ON", "OFF"][rng.usize(..2)],
        variation = ["3", "OFF", "OFF"][rng.usize(..3)],
        cycle = rng.u8(1..5),
        slice = rng.u8(5..60),
        switch = rng.u8(..3),
        channel = rng.u8(..4),
        body = body.join("; "),
        phases = if rng.bool() { "FOR phase := 1 TO 2 DO" } else { "" },
    )
}
