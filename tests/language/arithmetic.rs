//! Operators and the standard functions, at their edges.

use super::*;

/// The operands are variables, so that the engines do the work and not the folding of constants.
fn writing(items: &str) -> String {
    format!(
        "VAR zero, one, seven, most, least: INTEGER; nought, half: REAL;
         BEGIN one := 1; seven := 7; most := MAXINT; least := -most - 1; half := 0.5; WRITE({items}) END."
    )
}

/// `cases` are expressions of type INTEGER, with their values.
#[track_caller]
fn integers(cases: &[(&str, i64)]) {
    let items: Vec<_> = cases.iter().map(|(expression, _)| format!("{expression}:1, ' '")).collect();
    let expected: String = cases.iter().map(|(_, value)| format!("{value} ")).collect();
    let items = items.join(", ");
    prints(&writing(&items), &expected);
    let constants = "CONST zero = 0; one = 1; seven = 7; most = MAXINT; least = -most - 1; nought = 0.0; half = 0.5;";
    prints(&format!("{constants} BEGIN WRITE({items}) END."), &expected);
}

#[track_caller]
fn all_fail(expressions: &[&str], code: Code) {
    expressions.iter().for_each(|expression| fails(&writing(expression), code));
}

#[test]
fn precedence() {
    integers(&[("one + 2 * seven", 15), ("seven - 2 - one", 4), ("28 DIV seven * 2", 8), ("-seven MOD 3", -1)]);
    integers(&[("one + one SHL 3", 9), ("seven AND 3 + 8", 11), ("ORD(one + one < seven)", 1)]);
}

#[test]
fn div_goes_towards_zero() {
    integers(&[("seven DIV 2", 3), ("(-seven) DIV 2", -3), ("seven DIV (-2)", -3), ("(-15) DIV (-seven)", 2)]);
    integers(&[("least DIV 2", i64::MIN / 2), ("most DIV (-one)", -i64::MAX), ("least DIV most", -1)]);
}

#[test]
fn mod_is_never_negative() {
    integers(&[("seven MOD 3", 1), ("(-seven) MOD 3", 2), ("(-seven) MOD 4", 1), ("(-14) MOD seven", 0)]);
    integers(&[("least MOD most", i64::MAX - 1), ("least MOD seven", 6), ("(-one) MOD one", 0)]);
}

#[test]
fn integers_have_64_bits() {
    integers(&[("most", i64::MAX), ("least", i64::MIN), ("most + least", -1), ("ABS(-most)", i64::MAX)]);
    integers(&[("SQR(3037000499 * one)", 9223372030926249001), ("least * one", i64::MIN), ("-one - most", i64::MIN)]);
}

#[test]
fn bits() {
    integers(&[("seven AND 12", 4), ("seven OR 12", 15), ("seven XOR 12", 11), ("NOT seven", -8)]);
    integers(&[("one SHL 62", 1 << 62), ("one SHL 63", i64::MIN), ("seven SHR one", 3), ("(-one) SHR 63", 1)]);
}

#[test]
fn a_shift_out_of_the_word_gives_zero() {
    integers(&[("one SHL 64", 0), ("most SHR (57 + seven)", 0), ("one SHL (-one)", 0), ("seven SHR least", 0)]);
}

#[test]
fn round_takes_a_half_away_from_zero() {
    integers(&[("ROUND(half)", 1), ("ROUND(-half)", -1), ("ROUND(2 + half)", 3), ("ROUND(-3 - half)", -4)]);
    integers(&[("ROUND(0.49999999999999994 + nought)", 0), ("ROUND(4503599627370497.0 * one)", 4503599627370497)]);
}

#[test]
fn trunc_goes_towards_zero() {
    integers(&[("TRUNC(seven / 2)", 3), ("TRUNC(-seven / 2)", -3), ("TRUNC(least + nought)", i64::MIN)]);
}

#[test]
fn ordinal_functions() {
    integers(&[("SUCC(seven)", 8), ("PRED(zero)", -1), ("ORD(ODD(-seven))", 1), ("ORD(ODD(least))", 0)]);
    integers(&[("ORD(CHR(248 + seven))", 255), ("ORD(SUCC(one < zero))", 1), ("ORD(PRED(CHR(seven)))", 6)]);
}

#[test]
fn real_functions() {
    let items = "SQRT(2 * one):9:6, SIN(half):9:6, COS(half):9:6, 4 * ARCTAN(one):9:6, EXP(one):9:6, LN(half):10:6";
    prints(&writing(items), " 1.414214 0.479426 0.877583 3.141593 2.718282 -0.693147");
    prints(&writing("ABS(-half):4:1, SQR(half):5:2, seven / 2:4:1, SQRT(nought):4:1"), " 0.5 0.25 3.5 0.0");
}

#[test]
fn comparisons() {
    prints(&writing("least < most, one = 1.0, half >= one, FALSE < TRUE, 'a' > 'B'"), " true truefalse true true");
    prints(&writing("(one > 0) XOR (half > 0), nought = -nought"), "false true");
}

#[test]
fn and_and_or_stop_early() {
    prints(&writing("(zero <> 0) AND (one DIV zero > 0), (zero = 0) OR (one DIV zero > 0)"), "false true");
}

#[test]
fn operands_are_evaluated_from_left_to_right() {
    prints(
        "VAR n: INTEGER; a: ARRAY [0..9] OF INTEGER;
         FUNCTION Next: INTEGER; BEGIN n := n + 1; Next := n END;
         BEGIN WRITE(n + 10 * Next + 100 * n:1); a[n] := Next; WRITE(a[1]:2, Next - Next:3) END.",
        "110 2 -1",
    );
}

#[test]
fn overflow() {
    all_fail(&["most + one", "least - one", "most * 2", "least * (-one)", "-least", "ABS(least)"], Code::Overflow);
    all_fail(&["least DIV (-one)", "SQR(3037000500 * one)", "SUCC(most)", "PRED(least)"], Code::Overflow);
    all_fail(&["TRUNC(most + nought)", "ROUND(-1e19 * one)"], Code::Overflow);
}

#[test]
fn division_by_zero() {
    all_fail(&["one DIV zero", "one MOD zero", "one / zero", "half / (-nought)"], Code::DivisionByZero);
}

#[test]
fn outside_a_domain() {
    all_fail(&["SQRT(-half)", "LN(nought)", "LN(-half)", "seven MOD (-one)"], Code::Domain);
}

#[test]
fn beyond_the_end_of_a_type() {
    all_fail(&["CHR(256 * one)", "CHR(-one)", "SUCC(one > 0)", "PRED(CHR(zero))"], Code::ValueRange);
}

#[test]
fn a_value_that_is_never_used_still_fails() {
    fails("VAR i, j: INTEGER; BEGIN j := 1 DIV i END.", Code::DivisionByZero);
    fails("VAR i, j: INTEGER; BEGIN j := 0 * (1 DIV i) END.", Code::DivisionByZero);
}

#[test]
fn the_lesser_and_the_greater() {
    let source = "VAR i: INTEGER; x: REAL; BEGIN i := 3; x := -0.5;
        WRITE(MIN(i, -2):3, MAX(i, -2):2, MAX(i, x):4:1, MIN(i, x):5:1, MAX(0 * x, 0):5:1) END.";
    super::prints(source, " -2 3 3.0 -0.5 -0.0");
    super::prints("VAR max: INTEGER; BEGIN max := MIN(4, 7); WRITE(max:1) END.", "4");
}
