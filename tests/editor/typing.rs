//! What holds of the language server for any text.

use super::client::{Client, edited, position, within};
use super::corpus;
use crate::common::{job, seeds};
use fastrand::Rng;
use mpas::source::{Sources, Span};
use mpas::syntax::token::{Keyword, Token};
use serde_json::json;

const METHODS: [&str; 8] =
    ["hover", "definition", "references", "rename", "completion", "documentSymbol", "formatting", "inlayHint"];

fn programs() -> Vec<String> {
    corpus::texts().into_iter().filter(|text| text.len() < 4000 && job(text).analyse().1.is_ok()).collect()
}

/// The names after a program's directives that the checker has to resolve, and whether each is declared there.
fn names(text: &str) -> Vec<(Span, bool)> {
    let mut sources = Sources::default();
    let survey = mpas::compile::survey(&mut sources, "", text.as_bytes(), &|_| Ok(None), None).unwrap();
    let tokens = mpas::syntax::tokens(&sources.all()[0]);
    let body = tokens.windows(2).skip_while(|pair| !matches!(pair[0].0, Token::Keyword(word) if word.ends_header()));
    let names = body.filter_map(|pair| {
        let Token::Name(name) = pair[0].0 else { return None };
        let is_word = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(name));
        match survey.mentions.get(&pair[0].1) {
            Some(meaning) => {
                assert!(meaning.name.eq_ignore_ascii_case(name), "{name} in {text}");
                Some((pair[0].1, meaning.declared.is_some_and(|it| it >= pair[0].1 && sources.of(it).start == 0)))
            }
            None if is_word(&["FORWARD"])
                || pair[1].0 == Keyword::Of.into() && is_word(&["SET", "FILE", "CHANNEL"]) =>
            {
                None
            }
            None => panic!("`{name}` at {:?} has no meaning in {text}", pair[0].1),
        }
    });
    names.collect()
}

#[test]
fn every_name_has_a_meaning_is_offered_where_it_stands_and_can_be_renamed() {
    let (programs, mut client) = (programs(), Client::new());
    programs.iter().for_each(|text| drop(names(text)));
    for seed in seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        let text = &programs[rng.usize(..programs.len())];
        let Some((span, is_new)) = rng.choice(names(text)) else { continue };
        let (name, place) = (&text[span.start as usize..span.end as usize], position(text, span.start as usize));
        client.write("t.mpas", text);
        let offered = client.at("completion", "t.mpas", &place);
        let is_offered =
            offered.as_array().unwrap().iter().any(|it| it["label"].as_str().unwrap().eq_ignore_ascii_case(name));
        // A heading that is repeated declares its names again.
        assert!(
            is_offered || is_new || text.to_ascii_uppercase().contains("FORWARD"),
            "seed {seed}: {name} at {place} in {text}"
        );

        match client.try_at("rename", "t.mpas", &place, "fresh_name") {
            Ok(edit) => {
                let edits = &edit["changes"][client.uri("t.mpas")];
                assert!(
                    edits.as_array().unwrap().iter().all(|it| within(text, &it["range"]).eq_ignore_ascii_case(name))
                );
                assert!(job(&edited(text, edits)).analyse().1.is_ok(), "seed {seed}");
            }
            Err(error) => assert!(
                error.message.contains("file of yours") || text.contains("$SCHEDULE"),
                "seed {seed}: {name}: {error:?} {text}"
            ),
        }
    }
}

/// At places among the first `reach` bytes. If those are all, then outside the text too.
fn ask_everything(client: &mut Client, text: &str, reach: usize, rng: &mut Rng) {
    client.write("t.mpas", text);
    client.diagnostics("t.mpas");
    for method in METHODS {
        let place = match rng.u8(..8) {
            0 if reach >= text.len() => {
                json!({ "line": rng.u32(..) >> rng.u8(..32), "character": rng.u32(..) >> rng.u8(..32) })
            }
            _ => position(text, text.floor_char_boundary(rng.usize(..=reach))),
        };
        let answer = client.try_at(method, "t.mpas", &place, "x");
        assert!(answer.is_ok() || method == "rename", "{method} at {place}: {answer:?} in {text}");
    }
}

#[test]
fn a_damaged_text_gets_an_answer_to_everything() {
    let (texts, mut client) = (corpus::texts(), Client::new());
    let scraps = Vec::from_iter(
        "BEGIN END ; . ( ] ' { } 😀 \r \0 UNIT USES RECORD CASE OF := ^ % {$ALIGN} FORALL PROCEDURE * é".split(' '),
    );
    for seed in seeds(40) {
        let rng = &mut Rng::with_seed(seed);
        let mut text = texts[rng.usize(..texts.len())].clone();
        for _ in 0..rng.usize(..5) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + [0, 1, 5, 40, 100_000][rng.usize(..5)]);
            text.replace_range(
                start..end,
                &if rng.bool() { format!(" {} ", scraps[rng.usize(..scraps.len())]) } else { String::new() },
            );
        }
        ask_everything(&mut client, &text, text.len(), rng);
    }
}

#[test]
fn so_does_an_extreme_one() {
    let (mut client, rng) = (Client::new(), &mut Rng::with_seed(1));
    let nest = |start: &str, open: &str, close: &str, end: &str| {
        format!("PROGRAM t; {start}{}{}{end}", open.repeat(2_100), close.repeat(2_100))
    };
    for text in [
        String::new(),
        "UNIT".to_owned(),
        "UNIT t; INTERFACE USES t; IMPLEMENTATION END.".to_owned(),
        nest("", "PROCEDURE p;", "BEGIN END;", "BEGIN END."),
        nest("VAR x: CHAR; BEGIN x := ", "x[", "1]", " END."),
        nest("BEGIN ", "WITH x DO ", "", " END."),
    ] {
        // To close a text that is cut off deep inside takes seconds without optimisation.
        ask_everything(&mut client, &text, 100, rng);
    }
    // A child's statement is searched for loops before it is checked.
    client.write("t.mpas", &format!("PROGRAM t; BEGIN FORK BEGIN {} END END.", "1:".repeat(100_000)));
    assert!(client.diagnostics("t.mpas").iter().any(|it| it["code"] == "E0107" || it["code"] == "E0213"));
}
