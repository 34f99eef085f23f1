//! What instructions and data mean.

use super::{cycles, numbers, state};
use crate::common::{Job, assembly, job};
use mpas::transform::Level;
use serde_json::json;

fn with_four(code: &str) -> Job {
    assembly(&format!("VECTOR(length = 4)\nA: .word 1, 2, 3, 4\nB: .word 9, 2, 7, 4\nC: .space 12\n{code}"))
}

#[test]
fn letter_case_blanks_and_the_marks_of_a_page_do_not_matter() {
    let plain = state(with_four("MOVI VL,#3\nLV V1,A+1(R1)\nSV C(R1),V1"));
    for code in [
        "movi vl , #lmax – 1\r\n\tlv v1, a + 1 (r1) ; é\r\nSv c(R1),v1",
        "(1) MOVI VL,#3\n(2/0) x: y:\nLV V1,A+1(R1)\nSV C(R1),V1",
    ] {
        assert_eq!(state(with_four(code)), plain, "{code}");
    }
    assert_eq!(numbers(&plain["C"])[..4], [2.0, 3.0, 4.0, 0.0]);
}

#[test]
fn areas_lie_end_to_end_and_everything_starts_as_it_should() {
    let found = state(with_four("MOVI R1,#A\nMOVI R2,#C\nMOV R3,VL\nMOV R4,VS\nMOV R5,R9\nFLD F1,A+4\nLD R6,C"));
    let registers = ["R1", "R2", "R3", "R4", "R5", "R6"].map(|name| found[name].as_i64().unwrap());
    assert_eq!(registers, [0, 8, 4, 1, 0, 0]);
    assert_eq!(state(assembly("A: .space 4\nLD R1,A\nLD R2,A+2"))["A"], json!([0, 0, 0, 0]));
}

#[test]
fn data_are_of_the_kind_that_they_are_used_as() {
    let source = "I: .word 1, -2\nX: .word 1, 2\nY: .word 1, 2.5\nK: .int 3\nZ: .real 3\nS: .space 3, 10, -2
        T: .string \"a;\\n\", 4\nLD R1,I\nLD R2,S\nFLD F1,X+1\nMOVI VL,#1\nLV V1,K";
    let found = state(assembly(source));
    let expected = json!([[1, -2], [1.0, 2.0], [1.0, 2.5], [3], [3.0], [10, 8, 6], [97, 59, 10, 32], 2.0]);
    assert_eq!(json!(["I", "X", "Y", "K", "Z", "S", "T", "F1"].map(|name| &found[name])), expected);
}

#[test]
fn constants_are_expressions_that_an_option_or_a_directive_may_use() {
    let source =
        "VECTOR(length = n DIV 2)\nMOVI R1,#M\nMOVI R2,#-9223372036854775808\nMOVI R3,#0x10+'a'\nMOVI F1,#N/8.0
        .equ M, (N + 1) * Lmax / 2\nN: .equ 8";
    let found = state(assembly(source));
    assert_eq!(json!(["R1", "R2", "R3", "F1"].map(|name| &found[name])), json!([18, i64::MIN, 113, 1.0]));
    assert_eq!(state(assembly(source).define("n=2*10"))["R1"], 105);
    assert_eq!(state(assembly(source).set("VECTOR(length = 2)"))["R1"], 9);
}

#[test]
fn the_length_is_clamped_and_the_elements_beyond_it_are_kept() {
    let found = state(with_four("MOVI VL,#99\nMOV R1,VL\nLV V1,A\nMOVI VL,#2\nADDV V1,V1,V1\nSUBI VL,VL,#5\nLV V1,B"));
    assert_eq!([&found["R1"], &found["VL"]], [4, 0]);
    assert_eq!(numbers(&found["V1"]), [2.0, 4.0, 3.0, 4.0]);
}

#[test]
fn a_comparison_sets_the_mask_afresh_and_the_rest_heed_it() {
    let found = state(with_four(
        "MOVI F1,#5.0\nLV V1,B\nLV V2,B\nSGTVS V1,F1\nLV V2,A\nADDVI V3,V2,#0.5\nSV C,V3\nPOP R1,VM
         SLEVS V1,F1\nMULVS V3,V1,R1\nSGTVI.AND V1,#3\nSV C+4,V1",
    ));
    assert_eq!(numbers(&found["V2"]), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(numbers(&found["V3"]), [1.5, 4.0, 3.5, 8.0]);
    assert_eq!(numbers(&found["C"])[..8], [1.5, 0.0, 3.5, 0.0, 0.0, 0.0, 0.0, 4.0]);
    assert_eq!(found["VM"], json!([0, 0, 0, 1]));
    // What is masked off neither fails nor needs to exist.
    cycles(&with_four("LV V1,A\nSLTVI V1,#2\nLV V2,C+11\nSUBVI V3,V1,#2\nDIVV V4,V1,V3"));
}

#[test]
fn indices_can_be_computed_like_any_other_vector() {
    let found = state(with_four("MOVI R1,#1\nCVI V4,R1\nMULV V5,V4,V4\nLVI V1,A(V5)\nADDVI V2,V1,#1\nSVI C(V5),V2"));
    assert_eq!(numbers(&found["C"])[..10], [2.0, 3.0, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    let found = state(with_four("CVI.I V1,#3,#-1\nIMULVI V2,V1,#2\nLVI.I V3,A(V2)"));
    assert_eq!(numbers(&found["V3"]), [7.0, 9.0, 3.0, 1.0]);
}

#[test]
fn the_textbooks_scalar_loop_takes_seven_cycles_an_iteration() {
    let code = "MOVI R2,#4\ntop: FLD F1,A(R1)\nFLD F2,B(R1)\nFADD F3,F2,F1\nFST C(R1),F3\nADDI R1,R1,#1\nSUBI R2,R2,#1\nBNZ R2,top";
    assert_eq!(cycles(&with_four(code)), 1 + 7 * 4);
    assert_eq!(numbers(&state(with_four(code))["C"])[..4], [10.0, 4.0, 10.0, 8.0]);
}

#[test]
fn each_process_has_vector_registers_of_its_own() {
    let source = "ARCHITECTURE SHARED(2)\nVECTOR(length = 2)\nA: .space 8\ncount: .int 0
        CVI V1,#7\nOPEN
next:   PARCEL R2,#1\nST (R2),R1\nFORALL (R2),#1,#1,child\nADDI R1,R1,#2\nBLT R1,#6,next
        AWAIT\nSV A+6,V1
.process child(R1)
        LD R2,(R1)\nMOVI R3,#20
again:  ADDVS V1,V1,R2\nSLEEP #1\nSUBI R3,R3,#1\nBNZ R3,again
        SV A(R2),V1\nF&A R4,count,#1";
    let found = state(assembly(source));
    assert_eq!(numbers(&found["A"]), [0, 0, 40, 40, 80, 80, 0, 7].map(f64::from));
    assert_eq!(found["count"], json!([3]));
}

#[test]
fn the_textbooks_locks_keep_a_count_that_a_race_loses() {
    let count = |lock: &str, unlock: &str| {
        let source = format!(
            "L: .word 0\nturn: .word 0\ncount: .word 0\nMOVI R1,#4\nOPEN
next:   PARCEL R2,#1\nFORALL (R2),#1,#1,child\nSUBI R1,R1,#1\nBNZ R1,next\nAWAIT
.process child\nMOVI R9,#10
again:  {lock}\nLD R3,count\nADDI R3,R3,#1\nST count,R3\n{unlock}\nSUBI R9,R9,#1\nBNZ R9,again"
        );
        state(assembly(&source))["count"][0].as_i64().unwrap()
    };
    assert!(count("", "") < 40);
    for lock in [
        "T&S R1,L\nBNZ R1,again",
        "MOVI R1,#1\nSWAP R1,L\nBNZ R1,again",
        "LL R1,L\nBNZ R1,again\nMOVI R2,#1\nSC L,R2\nBZ R2,again",
        "MOVI R2,#1\nspin: C&S R0,R2,L\nBNZ R2,spin",
    ] {
        assert_eq!(count(lock, "ST L,R0"), 40, "{lock}");
    }
    assert_eq!(count("F&I R1,L\nspin: LD R2,turn\nBNE R1,R2,spin", "ADDI R2,R2,#1\nST turn,R2"), 40);
}

#[test]
fn a_loop_without_end_can_be_stopped() {
    for code in ["x: JMP x", "x: ADDV V1,V1,V1\nSWITCH #0,x", "CALL f()\n.routine f\nCALL f()"] {
        let outcome = assembly(code).time_limit(1000).modelled();
        assert_eq!((outcome.statistics.parallel_time, outcome.report.contains("time limit")), (1000, true), "{code}");
    }
}

/// `tests/common` runs every program again from its listing. This one has what is hard to print.
#[test]
fn a_listing_keeps_awkward_names_strings_and_constants() {
    let source = "PROGRAM v1; VECTOR(length = 4); CONST big = 1e308;
        VAR r1, vl, lmax, l1, delay: ARRAY [1..9] OF REAL; i: INTEGER;
        FUNCTION f1(x: REAL): REAL; BEGIN f1 := x + big * 10 END;
        PROCEDURE r2(FUNCTION f(x: REAL): REAL); BEGIN WRITELN(f(-0.0), '\"é\\;', '') END;
        BEGIN FOR i := 1 TO 9 DO BEGIN r1[i] := i; vl[i] := 2; lmax[i] := r1[i] * vl[i]; l1[i] := -lmax[i]; delay[i] := 1 END;
          r2(f1); WRITELN(l1[9]:1:1, -MAXINT - 1) END.";
    let expected = job(source).modelled().output;
    assert!(expected.ends_with("\"é\\;\n-18.0-9223372036854775808\n"), "{expected}");
    // Its strips follow the length of the registers.
    let listing = job(source).as_assembly(Level::Full);
    for length in [1, 7, 64] {
        assert_eq!(listing.clone().set(&format!("VECTOR(length = {length})")).modelled().output, expected);
    }
}

#[test]
fn nop_takes_a_cycle() {
    assert_eq!(super::cycles(&assembly("NOP\nnop\nHALT\nNOP")), 2);
}

#[test]
fn a_zero_among_reals_is_shown_as_one() {
    let state = super::state(assembly("A: .real 0, 1\nB: .int 0, 1"));
    assert_eq!([state["A"].to_string(), state["B"].to_string()], ["[0.0,1.0]", "[0,1]"]);
}
