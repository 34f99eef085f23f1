//! Every code has a page whose examples are true, and every diagnostic says where it is.

use crate::common::folder::{in_repository, with};
use crate::common::{Job, job, render};
use mpas::diagnostic::{Code, Diagnostic};
use mpas::report::explain;
use mpas::source::{Origin, Sources, Span};
use strum::IntoEnumIterator;

/// The failing example of a page, and the mended one.
fn examples(code: Code) -> [&'static str; 2] {
    let blocks: Vec<_> = explain::page(code)
        .split("```")
        .filter_map(|part| part.strip_prefix("pascal").or(part.strip_prefix("asm")))
        .collect();
    <[_; 2]>::try_from(blocks).unwrap_or_else(|_| panic!("{code} needs two examples")).map(str::trim_start)
}

/// The errors of a program, or else its warnings if they are wanted, or else how its run ends on both engines.
fn diagnose(job: &Job, wants_warnings: bool) -> (Vec<Code>, String) {
    let (sources, warnings) = job.warnings();
    let diagnostics = warnings.map_or_else(|errors| errors, |found| if wants_warnings { found } else { Vec::new() });
    if diagnostics.is_empty() {
        let outcome = job.modelled();
        if !outcome.races.is_empty() {
            return (outcome.races.iter().map(|race| race.code).collect(), render(&outcome.races, &sources));
        }
        return (outcome.diagnostic.iter().map(|error| error.code).collect(), outcome.report);
    }
    (diagnostics.iter().map(|diagnostic| diagnostic.code).collect(), render(&diagnostics, &sources))
}

#[test]
fn every_code_has_a_page_with_a_failing_and_a_mended_example() {
    // The tests of the memory system try the page about traces.
    for code in Code::iter().filter(|&code| code != Code::Trace) {
        let [failing, mended] = examples(code);
        let job = if explain::page(code).contains("```asm") { crate::common::assembly } else { job };
        let job = |source| match code {
            Code::Stopped => job(source).time_limit(100_000),
            Code::DataRace => job(source).finding_races(),
            _ => job(source),
        };
        assert_eq!(diagnose(&job(mended), true), (Vec::new(), String::new()), "{mended}");
        // Millions of processes take a gigabyte or so, and far too long without optimisation.
        if code == Code::ProcessLimit {
            assert!(job(failing).analyse().1.is_ok());
            continue;
        }
        let (codes, said) = diagnose(&job(failing), code.is_warning());
        assert!(!codes.is_empty() && codes.iter().all(|&found| found == code), "{code}\n{failing}\n{said}");
        // How many calls fit the stack changes with the size of a frame.
        let said: String = said.split_inclusive('\n').filter(|line| !line.contains("calls before that")).collect();
        insta::with_settings!({ omit_expression => true }, {
            insta::assert_snapshot!(code.to_string(), format!("{failing}\n{said}"));
        });
    }
}

#[test]
fn explain_takes_a_code_in_any_case_and_lists_them_all() {
    let explain = |arguments: &[&str]| {
        let said = in_repository(&[&["explain"], arguments].concat(), "");
        (said.status, said.out)
    };
    assert_eq!(explain(&["e0204"]), (0, explain::text(Code::TypeMismatch)));
    assert_eq!(explain(&["E9999"]), (2, String::new()));
    assert_eq!(explain(&[]).1.lines().count(), Code::iter().count());
}

#[test]
fn errors_end_with_one_pointer_to_their_page() {
    for code in [Code::ForeignHabit, Code::Deadlock] {
        let said = |format| with(examples(code)[0]).run(&["--format", format]).err;
        let text = said("text");
        assert!(text.ends_with(&format!("`mpas explain {code}`.\n")) && text.matches("explain").count() == 1, "{text}");
        assert!(!said("json").contains("explain"));
    }
}

#[test]
fn the_heading_gives_the_place_of_the_error_wherever_its_labels_are() {
    let mut sources = Sources::default();
    let far = format!("é{}\tü x\n", "\n".repeat(500));
    // Two options may have one name.
    let texts = [("unit", "{ ééé\u{2028}\u{C} }\nü x"), ("main", &far), ("main", "x\r\n\r\n"), ("empty", "")];
    let mut places = Vec::new();
    for (name, text) in texts {
        let source = sources.add(name, Origin::File, text.as_bytes());
        let offsets = [Some(0), source.text.find('x'), Some(source.text.len())];
        places.extend(offsets.into_iter().flatten().map(|at| source.start + at as u32).map(|at| Span::new(at, at)));
    }
    for &own in &places {
        for &other in &places {
            let error = Diagnostic::new(Code::Syntax, own, "wrong").label("own").related(other, "other");
            let text = render(&[error], &sources);
            let heading = text.lines().nth(1).unwrap();
            assert!(heading.ends_with(&format!("[ {} ]", sources.place(own))), "{}\n{text}", sources.place(own));
            assert!(text.contains("own") && text.contains("other") && text.lines().count() < 20, "{text}");
            let is_apart = sources.of(own).start != sources.of(other).start;
            assert!(!is_apart || text.contains(&sources.place(other)), "{}\n{text}", sources.place(other));
        }
    }
}
