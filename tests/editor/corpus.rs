//! Every Pascal text in the repository: files, and what the book and the tests quote.

use mpas::source::{Origin, Sources};
use mpas::syntax::{self, Goal};
use std::fs;
use std::path::{Path, PathBuf};

pub fn files_under(folder: &str) -> Vec<PathBuf> {
    let (mut unseen, mut files) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)], Vec::new());
    while let Some(path) = unseen.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => unseen.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(path),
        }
    }
    files.sort();
    files
}

pub fn parses(text: &str) -> bool {
    syntax::parse(&Default::default(), Sources::default().add("", Origin::File, text.as_bytes()), Goal::File).is_ok()
}

/// Those that have no syntax error.
pub fn texts() -> Vec<String> {
    let mut texts = Vec::new();
    for path in ["programs", "stdlib", "tests", "book/src", "src/report/explain"].into_iter().flat_map(files_under) {
        let Ok(text) = fs::read_to_string(&path) else { continue };
        match path.extension().and_then(|it| it.to_str()) {
            Some("mpas") => texts.push(text),
            Some("md") => texts.extend(quoted(&text)),
            Some("rs") => texts.extend(quoted(&text.replace("\\\n", "").replace("\\n", "\n"))),
            _ => {}
        }
    }
    texts.retain(|text| parses(text));
    texts
}

fn quoted(text: &str) -> Vec<String> {
    let starts = ["PROGRAM ", "program ", "UNIT "].into_iter().flat_map(|word| text.match_indices(word));
    let whole = |(start, _)| {
        let rest: &str = &text[start..];
        let end = ["END.", "end."].into_iter().filter_map(|word| rest.find(word)).min()?;
        Some(rest[..end + "END.".len()].to_owned())
    };
    starts.filter_map(whole).collect()
}
