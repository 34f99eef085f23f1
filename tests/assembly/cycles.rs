//! The pipeline, to the cycle.

use super::cycles;
use crate::common::{JIT, assembly, job};
use mpas::transform::{Choices, Transform};

const AREAS: &str = "A: .space 512\nB: .space 512\nC: .space 512\nD: .space 512\n";
const INCREMENT: &str = "LV V1,A(R1)\nADDVI V2,V1,#1\nSV A(R1),V2";
const SUM: &str = "LV V1,A(R1)\nLV V2,B(R1)\nADDV V3,V1,V2\nSV C(R1),V3";

/// The textbook's table: the code, the machine, the start-up and the cycles for each element.
const TABLE: [(&str, &str, u64, u64); 10] = [
    (INCREMENT, "chaining = OFF, buses = 1", 13, 3),
    (INCREMENT, "chaining = OFF", 13, 3),
    (INCREMENT, "buses = 1", 9, 2),
    (INCREMENT, "buses = 2", 13, 1),
    (INCREMENT, "buses = 2, banks = 8", 17, 1),
    (SUM, "chaining = OFF, buses = 1", 16, 4),
    (SUM, "chaining = OFF", 14, 3),
    (SUM, "buses = 1", 12, 3),
    (SUM, "buses = 2", 9, 2),
    (SUM, "buses = 3", 14, 1),
];

/// With registers of `n` elements.
fn time(code: &str, settings: &str, n: u64) -> u64 {
    cycles(&assembly(&format!("VECTOR(length = {n}, {settings})\n{AREAS}{code}")))
}

const USUAL: &str = "buses = 3";

#[test]
fn the_textbooks_table_holds_at_any_length_from_9() {
    for (code, settings, start_up, each) in TABLE {
        for n in [9, 10, 33, 64, 128] {
            assert_eq!(time(code, settings, n), start_up + each * n, "{settings}, {n}\n{code}");
        }
    }
    assert_eq!(cycles(&assembly(&format!("{AREAS}{SUM}"))), 78);
    // With 8 elements the load never comes back to the store's first bank.
    assert_eq!(time(INCREMENT, "banks = 8", 8), 13 + 8);
}

#[test]
fn a_strip_mined_loop_pays_its_start_up_for_each_strip() {
    for (code, settings, start_up, each) in TABLE {
        let code = format!(
            "MOVI VS,#1\nMOVI R2,#N\nnext: MOV VL,R2\n{code}\nADDI R1,R1,#Lmax\nSUBI R2,R2,#Lmax\nBGTZ R2,next"
        );
        for (n, length) in [(64, 64), (500, 64), (137, 128)] {
            let job = assembly(&format!("VECTOR(length = {length}, {settings})\n{AREAS}{code}"));
            // The two additions hide behind the vector unit, and the MOV and the branch do not.
            let expected = 2 + u64::div_ceil(n, length) * (start_up + 2) + n * each;
            assert_eq!(cycles(&job.define(&format!("N={n}"))), expected, "{settings}, {n}\n{code}");
        }
    }
}

#[test]
fn a_compiled_loop_follows_the_same_formula_in_every_processor() {
    let source = "PROGRAM p; CONST n = 1; VAR k: INTEGER;
        PROCEDURE Add; VAR a, b, c: ARRAY [1..640] OF REAL; i: INTEGER; t: REAL;
        BEGIN t := CLOCK; FOR i := 1 TO n DO c[i] := a[i] + b[i]; WRITELN(CLOCK - t:1:0) END;
        BEGIN FORALL k := 1 TO 3 DO (@k) Add END.";
    for (_, settings, start_up, each) in &TABLE[5..] {
        for architecture in ["SHARED(4)", "RING(4)", "HYPERCUBE(2)"] {
            let time = |n: u64| {
                let job = job(source).set(&format!("ARCHITECTURE {architecture}")).set(&format!("VECTOR({settings})"));
                let output = job.define(&format!("n={n}")).modelled().output;
                let times: Vec<u64> = output.lines().map(|line| line.parse().unwrap()).collect();
                assert_eq!(times, [times[0]; 3]);
                times[0] / 4
            };
            // Its overhead is a MIN, a MOV and the branch.
            assert_eq!(time(600) - time(100), 8 * (start_up + 3) + 500 * each, "{settings} {architecture}");
        }
    }
}

#[test]
fn each_unit_has_its_latency_and_takes_one_instruction_at_a_time() {
    for (mnemonic, latency, key, count) in [
        ("SUBVI", 2, "add", "adders"),
        ("MULVI", 4, "multiply", "multipliers"),
        ("DIVVI", 12, "divide", "dividers"),
        ("IANDVI", 2, "logic", "logic_units"),
    ] {
        let one = format!("{mnemonic} V1,V0,#2\n");
        assert_eq!(time(&one, USUAL, 20), 2 + latency + 20);
        assert_eq!(time(&one, &format!("{key} = 7"), 20), 2 + 7 + 20);
        assert_eq!(time(&one.repeat(2), USUAL, 20), 2 + 20 + latency + 20);
        assert_eq!(time(&one.repeat(2), &format!("{count} = 2"), 20), 3 + latency + 20);
    }
    assert_eq!(time("LV V1,A", "memory = 10", 20), 3 + 10 + 20);
}

#[test]
fn an_instruction_that_waits_does_not_hold_back_the_next() {
    // The second division waits for the divider until 22, and the addition starts at 4.
    assert_eq!(time("DIVVI V1,V0,#2\nDIVVI V2,V0,#2\nADDV V3,V0,V0\nSV A,V3", USUAL, 20), 22 + 12 + 20);
    // Registers are renamed, so the second load need not wait for the first one's readers.
    assert_eq!(time("LV V1,A\nSV B,V1\nLV V1,C", "chaining = OFF", 20), 27 + 3 + 20);
}

#[test]
fn a_load_waits_for_a_store_only_if_they_share_a_word() {
    assert_eq!(time("SV A,V1\nLV V2,A+19", USUAL, 20), 26 + 1 + 3 + 20);
    assert_eq!(time("SV A,V1\nLV V2,A+20", USUAL, 20), 4 + 3 + 20);
    assert_eq!(time("SV A:#2,V1\nLV V2,A+1:#2", USUAL, 20), 4 + 3 + 20);
    assert_eq!(time("SV A:#2,V1\nLV V2,A+1:#3", USUAL, 20), 26 + 1 + 3 + 20);
}

#[test]
fn the_scalar_unit_waits_at_a_branch_and_for_a_result() {
    let then = |code: &str| time(&format!("SV A,V1\n{code}"), USUAL, 20);
    assert_eq!(then("ADDI R1,R1,#1\nFLD F1,B\nFST A,F1"), 26);
    assert_eq!(then("BNZ R1,out\nout:"), 27);
    assert_eq!(then("POP R1,VM"), 27);
    assert_eq!(then("FLD F1,A+3"), 27);
}

#[test]
fn a_stride_that_reaches_too_few_banks_stalls() {
    for (stride, reached) in [(1, 8), (2, 4), (3, 8), (4, 2), (8, 1), (0, 1), (-4, 2)] {
        let expected = if reached >= 3 { 6 + 16 } else { 7 + 15 / reached * 3 + 15 % reached };
        assert_eq!(time(&format!("LV V1,B:#{stride}"), "banks = 8", 16), expected, "{stride}");
    }
    // No element of the sum precedes its operand's, of which the last comes at 52.
    assert_eq!(time("LV V1,A:#8\nADDV V2,V1,V1", "banks = 8", 16), 52 + 3);
}

#[test]
fn streams_share_the_banks_only_if_they_have_one_stride() {
    // Started a cycle after the first, a stream from bank 4 keeps three banks ahead of it.
    assert_eq!(time("LV V1,A\nLV V2,B+4", "banks = 8", 32), 4 + 3 + 32);
    assert_eq!(time("LV V1,A\nLV V2,B", "banks = 8", 32), 6 + 3 + 32);
    assert_eq!(time("LV V1,A:#2\nLV V2,B+1:#2", "banks = 8", 32), 4 + 3 + 32);
    assert_eq!(time("LV V1,A\nLV V2,B+4:#3", "banks = 8", 32), 38 + 3 + 32);
    // Eight banks, each busy for three cycles, have room for two streams and no third.
    assert!(time(SUM, "banks = 8", 64) > 2 * 64 && time(SUM, "banks = 16", 64) < 2 * 64);
}

/// A matrix of 4 by 4 in 4 banks, with rows of 4 words and then of 5.
#[test]
fn the_textbooks_padding_frees_the_columns_and_costs_the_diagonals() {
    let stalls = |stride: u64| time(&format!("MOVI VS,#{stride}\nLV V1,A"), "banks = 4", 4) - (1 + 6 + 4);
    let walks = |row: u64| [1, row, row + 1, row - 1].map(stalls);
    assert_eq!(walks(4), [0, 6, 0, 0]);
    assert_eq!(walks(5), [0, 0, 1, 6]);
}

#[test]
fn the_planner_pads_a_matrix_whose_columns_must_be_its_vectors() {
    let source = "PROGRAM p; VECTOR(banks = 8); VAR a: ARRAY [1..64, 1..64] OF REAL; i, j: INTEGER;
        BEGIN FOR j := 2 TO 64 DO FOR i := 1 TO 64 DO a[i, j] := a[i, j - 1] + 1 END.";
    let without = |transforms: &[Transform]| Choices::new(&[], transforms);
    for latency in [3, 7] {
        let job = job(source).set(&format!("VECTOR(memory = {latency})"));
        assert_eq!(job.planned(JIT).0[0].transforms(), [Transform::Padding]);
        let stalled = job.clone().choose(without(&[Transform::Padding, Transform::Skewing]));
        assert!(cycles(&stalled) > 2 * cycles(&job), "{latency}");
    }
}

#[test]
fn a_diagonal_that_is_free_of_stalls_is_not_padded_into_them() {
    let transforms = |n: u64| {
        let source = format!(
            "PROGRAM p; VECTOR(banks = 8); VAR a: ARRAY [1..{n}, 1..{n}] OF REAL; i: INTEGER;
             BEGIN FOR i := 1 TO {n} DO a[i, i] := 1 END."
        );
        job(&source).planned(JIT).0[0].transforms()
    };
    assert_eq!([transforms(64), transforms(63)], [vec![], vec![Transform::Padding]]);
}

#[test]
fn a_mask_changes_no_time() {
    let under = |limit| time(&format!("SGTVI V0,#{limit}\n{INCREMENT}\nCVM"), "adders = 2", 64);
    assert_eq!([under(-1), under(1)], [1 + 77; 2]);
}

#[test]
fn a_gather_stalls_by_the_banks_of_its_own_addresses() {
    let gather = |step, banks| time(&format!("CVI V1,#{step}\nLVI V2,A(V1)"), &format!("banks = {banks}"), 16);
    assert_eq!([gather(8, "OFF"), gather(1, "8"), gather(8, "8")], [5 + 3 + 16, 5 + 3 + 16, 5 + 3 + 16 + 30]);
    let after_scatter = |area| time(&format!("CVI V1,#2\nSVI A(V1),V0\nLV V2,{area}"), USUAL, 16);
    assert_eq!([after_scatter("B"), after_scatter("A")], [24, 25 + 3 + 16]);
}
