//! Wrong assembly gets an error with its place, and none can harm the host.

use crate::common::{INTERPRETER, JIT, assembly, render};
use mpas::diagnostic::Code;
use mpas::isa::assemble::example;
use mpas::isa::notation;

#[test]
fn each_mistake_is_named_and_helped() {
    let mistakes = [
        "LV V1,A[R1]",
        "loop ADDI R1,R1,#1",
        "N = 64",
        "ADDI R1,R1,#1 SUBI R2,R2,#1",
        "# a comment",
        "T: .string \"open",
        "T: .string \"\\q\"",
        "MOVI R1,#(1",
        "LDV V1,A",
        "LV.X V1,A",
        "SUMV F1,V1",
        "MOVV V1,V2",
        "MOVI VLR,#8",
        "PROGRAM p",
        ".spac 4",
        "ADDV V1,V2",
        "ADDVI V1,V2,#1,5",
        "ADDV V1,V2,F1",
        "ADDVS V1,V2,V3",
        "ADDI R1,R2,R3",
        "ADDI R1,R1,8",
        "FADD F1,F2,R1",
        "MOV F1,R1",
        "MOVI R1,#1.5",
        "LV F1,A",
        "LV V1,A(F1)",
        "LV V1,A(V2)",
        "LVI V1,A(R1)",
        "LVI V1,(R1+V2)",
        "LV V1,R1",
        "SV V1,A(R1)",
        "LV V1,A+R1",
        "LV V99999,A",
        "POP R1,V1",
        "LV V1,B",
        "MOVI R1,#Lmx",
        "loop: JMP lop",
        "JMP A",
        "x: x:",
        "V1: .space 4",
        ".equ Lmax, 8",
        ".equ N, N+1",
        "B: .space C\nC: .space 1",
        "B: .space 1.5",
        "B: .space",
        "B: .space 1000000000",
        "MOVI R1,#1/0",
        "MOVI R1,#99999999999999999999",
        "CALL f(#1)\n.routine f(R1,R2)",
        "CALL R1,f\n.routine f, real",
        "CALL g",
        "FORK A,#1,#1,f\n.routine f",
        ".routine f\nEND",
        "FORALL A,#1,#1,p\n.process p",
        "OPEN",
        "NEW R1,R2",
        "VECTOR(buses = 0)",
        "VECTOR(length = N)",
        "LD R1,A-1",
        "MOVI R1,#60\nSV A(R1),V1",
        "MOVI R1,#-1\nCOPY A,A,R1",
        "CVI.I V1,#0,#1\nLVI V2,A(V1)",
        "DIVV V1,V2,V3",
        "CALL R1(#1)",
    ];
    let mut said = String::new();
    for mistake in mistakes {
        let job = assembly(&format!("{mistake}\nA: .space 64"));
        let (sources, assembled) = job.assemble();
        let errors = assembled.map_or_else(|errors| errors, |_| Vec::from_iter(job.modelled_in_order().diagnostic));
        assert_eq!(errors.len(), 1, "{mistake}\n{}", render(&errors, &sources));
        let error: serde_json::Value =
            serde_json::from_str(&mpas::report::diagnostics::json(&errors[0], &sources)).unwrap();
        let [code, message] = ["code", "message"].map(|key| error[key].as_str().unwrap());
        said +=
            &format!("{}\n    {}:{} {code} {message}\n", mistake.replace('\n', " / "), error["line"], error["column"]);
        said.extend(error["notes"].as_array().unwrap().iter().map(|note| format!("    {}\n", note.as_str().unwrap())));
    }
    insta::assert_snapshot!(said);
}

#[test]
fn a_definition_must_have_a_use() {
    let code = |definition| {
        assembly(".equ N, 1\nMOVI R1,#M\nA: .space 1")
            .define("M=1")
            .define(definition)
            .assemble()
            .1
            .err()
            .map(|it| it[0].code)
    };
    assert_eq!(
        ["n=2", "K=2", "A=2", "N"].map(code),
        [None, Some(Code::UnknownSymbol), Some(Code::DuplicateSymbol), Some(Code::AssemblySyntax)]
    );
}

/// Every instruction comes up, on registers that hold addresses, sizes and rubbish.
#[test]
fn random_programs_end_alike_on_both_engines() {
    let seeds = std::env::var("MPAS_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    let mut all: Vec<String> = notation::forms().map(|(_, form)| example(form)).collect();
    all.sort();
    // Arithmetic has the most mnemonics, and can do the least harm.
    let is_arithmetic = |it: &&String| {
        !it.contains('A') || it.contains("V1,V2") || it.contains("V1,#") || it.contains("V1,F") || it.contains("V1,R")
    };
    let others: Vec<String> = all.iter().filter(|it| !is_arithmetic(it) || !it.contains('V')).cloned().collect();
    let values =
        ["0", "1", "2", "8", "63", "64", "-1", "131072", "4294967296", "9223372036854775807", "-9223372036854775808"];
    let mut ran = 0;
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut code = |lines: usize| {
            let line = |_| match rng.usize(..10) {
                0 | 1 => format!(
                    "MOVI R{},#{}\n",
                    rng.usize(1..4),
                    values[rng.usize(..values.len()).min(rng.usize(..values.len()))]
                ),
                2 => "FORK A,#1,#1,child\n".to_owned(),
                3 => format!("{}\n", all[rng.usize(..all.len())]),
                _ => {
                    format!("{}\n", others[rng.usize(..others.len())].replace(" A,", [" A,", " (R2),"][rng.usize(..2)]))
                }
            };
            (0..lines).map(line).collect::<String>()
        };
        let machine = [
            "SHARED(2)",
            "RING(3)",
            "SHARED(2)\nCACHE ON",
            "RING(3)\nCOHERENCE DIRECTORY",
            "SHARED(2)\nCONSISTENCY WO",
        ][seed as usize % 5];
        let (main, child, routine) = (code(8), code(4), code(3));
        let source = format!(
            "ARCHITECTURE {machine}\nVECTOR(length = 8, banks = 4)\nA: .space 64, 1\n{main}loop:\n.process child(R1)\n{child}loop:\n.routine name(R1)\n{routine}loop:"
        );
        let job = assembly(&source).time_limit(2000).input("1 2\n");
        let job = if seed % 3 == 0 { job.ordering_every_access() } else { job };
        if job.assemble().1.is_ok() {
            let [jit, interpreter] = [JIT, INTERPRETER].map(|way| job.run(way));
            assert_eq!(
                (jit.output, jit.report, jit.statistics),
                (interpreter.output, interpreter.report, interpreter.statistics),
                "{source}"
            );
            ran += 1;
        }
    }
    assert!(ran > seeds / 2, "{ran}");
}

#[test]
fn a_loop_must_take_time() {
    let code = |source| assembly(source).assemble().1.err().map(|it| it[0].code);
    for source in ["x: ~JMP x", "x: ~BZ R1,y\nADDI R1,R1,#1\ny: ~BZ R2,x", "x: CHECK R1,#0,#1\n~SWITCH R1,x"] {
        assert_eq!(code(source), Some(Code::Structure), "{source}");
    }
    for source in ["x: NOP\n~JMP x", "x: ~NOP\nJMP x", "~JMP y\nx: ~JMP z\ny: ~JMP x\nz:"] {
        assert_eq!(code(source), None, "{source}");
    }
}

#[test]
fn an_integer_among_reals_gets_a_warning() {
    let count =
        |code: &str| assembly(&format!("{code}\nA: .space 64\nB: .space 64")).assemble().1.ok().unwrap().warnings.len();
    assert_eq!(["ST A,R1\nLV V1,A", "SV A,V1\nLD R1,A+1\nLD R2,A", "FST A,F1\nLD R1,A(R2)"].map(count), [1; 3]);
    let sound =
        ["ST B,R1\nLV V1,A", "ST A,#0\nLV V1,A", "TRUNCV V1,V2\nSV A,V1\nLD R1,A", "ST A,R1\nLV V1,A\nIADDV V1,V1,V1"];
    assert_eq!(sound.map(count), [0; 4]);
}

#[test]
fn a_constant_length_that_is_cut_short_gets_a_warning() {
    let count = |code: &str| assembly(code).assemble().1.ok().unwrap().warnings.len();
    assert_eq!(["MOVI VL,#65", "VECTOR(length = 16)\nMOV VL,#17"].map(count), [1; 2]);
    assert_eq!(["MOVI VL,#64", "MOVI VS,#65", "MOVI R1,#65\nMOV VL,R1"].map(count), [0; 3]);
}

#[test]
fn a_long_vector_is_no_mistake_in_a_program_that_reads_the_length_back() {
    let warnings = |rest: &str| assembly(&format!("MOVI VL,#128\n{rest}")).warnings().1.unwrap().len();
    assert_eq!([warnings("ADDV V1,V1,V1"), warnings("ADDV V1,V1,V1\nADD R1,R1,VL")], [1, 0]);
}
