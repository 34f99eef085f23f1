//! Properties of the dependence tests, the rewrites and the printer, on seeded random programs.
//!
//! `SEEDS=100000 cargo test --release --test vectoriser` tries more of them.

mod nests;

use mpas::compile::{self, Options};
use mpas::depend::Facts;
use mpas::ir::{self, Program};
use mpas::source::Sources;
use mpas::transform::record::{Dependence, Kind};
use mpas::transform::{self, Level, Target, Vectors};
use nests::{Collision, Node};

const MODEL: Target = Target { vectors: Vectors::Model { length: 64 }, level: Level::Full };

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(quick, |count| count.parse().expect("SEEDS is a number"))
}

fn analyse(source: &str) -> (Program, Sources) {
    let mut sources = Sources::default();
    let find_unit = |name: &str| Ok((format!("{name}.mpas"), include_bytes!("printer/unit.mpas").to_vec()));
    match compile::analyse(&mut sources, "t.mpas", source.as_bytes(), &find_unit, &Options::default()) {
        Ok(checked) => (checked.program, sources),
        Err(errors) => panic!("{source}\n{}", mpas::report::diagnostics::text(&errors[0], &sources, false)),
    }
}

fn covers(reported: &Dependence, real: &Collision, sources: &Sources) -> bool {
    let kind = match real.writes {
        (true, false) => Kind::Flow,
        (false, _) => Kind::Anti,
        (true, true) => Kind::Output,
    };
    let fits = |((&direction, distance), &real): ((&char, &Option<i64>), &i64)| {
        ['*', ['>', '=', '<'][(real.signum() + 1) as usize]].contains(&direction)
            && distance.is_none_or(|it| it == real)
    };
    (reported.kind, &*reported.variable) == (kind, real.array)
        && (sources.line(reported.source.statement), sources.line(reported.sink.statement)) == real.lines
        && reported.direction.len() == real.distances.len()
        && reported.direction.iter().zip(&reported.distance).zip(&real.distances).all(fits)
}

#[test]
fn the_tests_agree_with_brute_force() {
    let (mut reported, mut spurious) = (0, 0);
    for seed in seeds(300) {
        let nest = Node::affine(&mut fastrand::Rng::with_seed(seed));
        let source = nest.program();
        let (mut program, sources) = analyse(&source);
        let facts = Facts::new(&program);
        let (found, real) = (&transform::optimise(&mut program, &facts, &MODEL)[0].dependences, nest.collisions());
        for collision in &real {
            assert!(found.iter().any(|it| covers(it, collision, &sources)), "missed {collision:?} in\n{source}");
        }
        reported += found.len();
        spurious += found.iter().filter(|it| !real.iter().any(|collision| covers(it, collision, &sources))).count();
    }
    println!("{spurious} of {reported} dependences are not there");
    assert!(spurious * 50 <= reported);
}

/// What is printed must compile, and print as the same text again.
fn reprint(source: &str) -> String {
    let printed = ir::print::program(&analyse(source).0, &[]);
    assert_eq!(ir::print::program(&analyse(&printed).0, &[]), printed);
    printed
}

#[test]
fn every_construct_prints_as_source() {
    insta::assert_snapshot!(reprint(include_str!("printer/everything.mpas")));
}

#[test]
fn rewritten_programs_print_as_source() {
    for seed in seeds(50) {
        let mut explained = analyse(&nests::tangle(&mut fastrand::Rng::with_seed(seed))).0;
        let (facts, mut unexplained) = (Facts::new(&explained), explained.clone());
        transform::optimise(&mut explained, &facts, &MODEL);
        transform::rewrite(&mut unexplained, &facts, &MODEL);
        let printed = ir::print::program(&explained, &[]);
        assert_eq!(printed, ir::print::program(&unexplained, &[]));
        reprint(&printed);
    }
}
