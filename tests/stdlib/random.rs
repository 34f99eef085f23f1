use super::{error_at, output};
use crate::common::{JIT, Job, job};
use mpas::diagnostic::Code;
use std::collections::BTreeMap;

fn drawing(statements: &str) -> Job {
    job(&format!(
        "PROGRAM t; USES Random; VAR s: RandomStream; i: INTEGER; a: ARRAY [4..6] OF INTEGER; BEGIN {statements} END."
    ))
}

fn numbers(statements: &str) -> Vec<f64> {
    output(drawing(statements).run(JIT)).split_whitespace().map(|it| it.parse().unwrap()).collect()
}

#[test]
fn the_generator_is_xoshiro128_star_star_on_every_engine() {
    let statements = "SeedStream(s, -7, MAXINT); WRITELN(s.s0, s.s1, s.s2, s.s3);
        FOR i := 1 TO 200 DO WRITELN(RandomInteger(s, 0, (1 SHL 32) - 1))";
    let said = output(drawing(statements).everywhere());
    let words: Vec<u32> = said.split_whitespace().map(|it| it.parse().unwrap()).collect();
    let mut s = [words[0], words[1], words[2], words[3]];
    let next = || {
        let (result, shifted) = (s[1].wrapping_mul(5).rotate_left(7).wrapping_mul(9), s[1] << 9);
        for (to, from) in [(2, 0), (3, 1), (1, 2), (0, 3)] {
            s[to] ^= s[from];
        }
        (s[2], s[3]) = (s[2] ^ shifted, s[3].rotate_left(11));
        result
    };
    assert_eq!(words[4..], Vec::from_iter(std::iter::repeat_with(next).take(200)));
}

/// Pearson's test that the values fall evenly into so many bins, allowing five standard deviations.
fn assert_even(values: impl IntoIterator<Item = f64>, bins: usize) {
    let mut counts = BTreeMap::<i64, f64>::new();
    values.into_iter().for_each(|value| *counts.entry(value.floor() as i64).or_default() += 1.0);
    let (mean, freedom) = (counts.values().sum::<f64>() / bins as f64, bins as f64 - 1.0);
    let chi_square: f64 = counts.values().map(|count| (count - mean).powi(2) / mean).sum();
    assert!(counts.len() == bins && chi_square < freedom + 5.0 * (2.0 * freedom).sqrt(), "{counts:?}");
}

fn sample(value: &str) -> Vec<f64> {
    numbers(&format!("SeedStream(s, 1, 0); FOR i := 1 TO 3000 DO WRITELN({value})"))
}

#[test]
fn every_range_is_drawn_from_evenly() {
    assert_even(sample("RandomInteger(s, -2, 3)"), 6);
    // A plain remainder would make the first third of these twice as likely.
    assert_even(sample("RandomInteger(s, 0, (3 SHL 30) - 1) SHR 30"), 3);
    assert_even(sample("RandomInteger(s, 0, (3 SHL 61) - 1) SHR 61"), 3);
    assert_even(sample("RandomInteger(s, 0, MAXINT) SHR 61"), 4);
    assert_even(sample("RandomInteger(s, -MAXINT - 1, MAXINT) SHR 61"), 8);
    assert_even(sample("16 * RandomReal(s)"), 16);
    assert_eq!(numbers("SeedStream(s, 0, 0); WRITELN(RandomInteger(s, MAXINT, MAXINT) - MAXINT)"), [0.0]);
    // The quartiles of the normal distribution.
    assert_even(sample("RandomNormal(s)").into_iter().map(|x| (x / 0.6745).clamp(-2.0, 1.0)), 4);
    let shuffles = "FOR i := 1 TO 3000 DO BEGIN a[4] := 1; a[5] := 2; a[6] := 3; Shuffle(s, a);
        WRITELN(100 * a[4] + 10 * a[5] + a[6]) END";
    assert_even(numbers(&format!("SeedStream(s, 1, 0); {shuffles}")), 6);
}

#[test]
fn neighbouring_seeds_and_streams_are_unrelated_from_their_first_draw() {
    for seeding in ["i, 0", "0, i", "i SHL 40, 5", "5, i SHL 40"] {
        let firsts = numbers(&format!(
            "FOR i := 0 TO 3000 DO BEGIN SeedStream(s, {seeding}); WRITELN(RandomInteger(s, 0, 7)) END"
        ));
        assert_even(firsts.chunks_exact(2).map(|pair| 8.0 * pair[0] + pair[1]), 64);
    }
}

#[test]
fn an_empty_range_is_an_error() {
    let job = drawing("SeedStream(s, 0, 0); i := RandomInteger(s, 1, 0)");
    assert_eq!(error_at(&job, "RandomInteger(s, 1, 0)").0, Code::LibraryCall);
}
