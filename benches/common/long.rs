//! Programs of any length, which do next to no work.

fn statements(numbers: std::ops::Range<usize>) -> String {
    let statement = |k: usize| match k % 5 {
        0 => format!("x := (y + {k}) MOD 97;\n"),
        1 => format!("IF x > {} THEN y := y + 1 ELSE z := (z * 3 + x) MOD 1001;\n", k % 90),
        2 => format!("a[x + 1] := b[z MOD 100 + 1] + {k}.5;\n"),
        3 => "FOR i := 1 TO 100 DO b[i] := a[i] * 0.5;\n".to_owned(),
        _ => "WRITELN(x, y);\n".to_owned(),
    };
    numbers.map(statement).collect()
}

/// A program of about so many lines: in procedures of 20, or all in the main program.
pub fn program(lines: usize, has_procedures: bool) -> String {
    let heading = "PROGRAM long(output); VAR a, b: ARRAY [1..100] OF REAL; i, x, y, z: INTEGER;";
    if !has_procedures {
        return format!("{heading}\nBEGIN\n{}END.\n", statements(0..lines));
    }
    let procedure = |p| format!("PROCEDURE p{p}; VAR i: INTEGER; BEGIN\n{}END;\n", statements(p..p + 17));
    let calls: String = (0..lines / 20).map(|p| format!("p{p};\n")).collect();
    format!("{heading}\n{}BEGIN\n{calls}END.\n", (0..lines / 20).map(procedure).collect::<String>())
}
