//! What holds for any text, however it is laid out.

use super::{corpus, formatted};
use crate::common::{job, seeds};
use fastrand::Rng;
use mpas::source::{Origin, Sources};
use mpas::syntax::token::Token;

/// The checked program, printed: what the compiler makes of a text.
fn meaning(text: &str) -> Option<String> {
    let checked = job(text).analyse().1.ok()?;
    Some(mpas::ir::print::program(&checked.program, &checked.machine.changed_directives()).to_ascii_lowercase())
}

fn ink(text: &str) -> String {
    String::from_iter(text.chars().filter(|c| !c.is_whitespace())).to_ascii_lowercase()
}

/// Lays a text out, and requires that only blanks and case change, and that a second time changes nothing.
fn settled(text: &str) -> String {
    let once = formatted(text).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    assert_eq!(ink(&once), ink(text.trim_end()), "{text}");
    let twice = formatted(&once).unwrap_or_else(|errors| panic!("{errors}\n{once}"));
    let change = once.lines().zip(twice.lines()).position(|(a, b)| a != b);
    assert!(once == twice, "line {change:?} changes again\n{text}\n=====\n{once}\n=====\n{twice}");
    once
}

/// The same tokens and comments, with `filler` before and after each.
fn mangled(text: &str, mut filler: impl FnMut() -> String) -> String {
    let mut sources = Sources::default();
    let source = sources.add("", Origin::File, text.as_bytes());
    let (mut mangled, mut read) = (String::new(), 0);
    for (token, span) in mpas::syntax::tokens(source) {
        let range = source.range(span);
        if range.start >= read && !range.is_empty() && token != Token::Align {
            let between = &source.text[read..range.start];
            mangled += if between.trim().is_empty() { " " } else { between };
            mangled = mangled + &filler() + &source.text[range.clone()];
            read = range.end;
        }
    }
    mangled
}

fn blanks(rng: &mut Rng) -> String {
    ["", "", "", "", " ", "\t", "      ", "\n", "\n\n\n", "\n     "][rng.usize(..10)].to_owned()
}

fn comment(rng: &mut Rng) -> String {
    let words = format!("c{} é{}", rng.u32(..), " more".repeat(rng.usize(..3).pow(4)));
    let comment = match rng.u8(..6) {
        0 => format!("// {words}\n"),
        1 => format!("(* {words} *)"),
        2 => format!("{{ {words}\n{}and a second line }}", blanks(rng)),
        3 => "{$R+}".to_owned(),
        _ => format!("{{ {words} }}"),
    };
    blanks(rng) + &comment + &blanks(rng)
}

#[test]
fn the_programs_and_the_library_are_formatted() {
    let files = ["programs", "stdlib"].into_iter().flat_map(corpus::files_under);
    let is_laid_out = |text: String| formatted(&text).is_ok_and(|new| new == text);
    let others: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|it| it == "mpas"))
        .filter(|path| !is_laid_out(std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(others.is_empty(), "run `mpas fmt programs stdlib`: {others:?}");
}

#[test]
fn every_text_in_the_repository_settles_and_means_the_same() {
    let texts = corpus::texts();
    assert!(texts.len() > 300, "only {} were found", texts.len());
    for text in texts {
        let new = settled(&text);
        assert!(new.trim_end() == text.trim_end() || meaning(&new) == meaning(&text), "{text}");
    }
}

#[test]
fn mangled_layouts_settle_and_mean_the_same() {
    let (texts, mut tried) = (corpus::texts(), 0);
    for seed in seeds(120) {
        let rng = &mut Rng::with_seed(seed);
        let text = &texts[rng.usize(..texts.len())];
        // From one line with nothing added, to a comment in every gap.
        let (comments, breaks) = ([0, 0, 2, 20, 100][rng.usize(..5)], [0, 5, 100][rng.usize(..3)]);
        let mangled = mangled(text, || match rng.u8(..100) {
            draw if draw < comments => comment(rng),
            _ if rng.u8(..100) < breaks => blanks(rng),
            _ => String::new(),
        });
        // A directive after a prompt ends with its line.
        if corpus::parses(&mangled) {
            let new = settled(&mangled);
            assert_eq!(meaning(&new), meaning(&mangled), "seed {seed}");
            let is_too_long = |line: &&str| line.chars().count() > 120 && !line.contains(['{', '}', '\'', '/', '*']);
            assert_eq!(new.lines().find(is_too_long).filter(|_| comments == 0), None, "seed {seed}");
            tried += 1;
        }
    }
    assert!(tried * 10 > seeds(120).end * 9);
}
