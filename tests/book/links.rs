//! Finds links that lead nowhere, and pages that the book's summary lacks.

use super::page::{Page, repository};
use pulldown_cmark::{Event, Tag, TagEnd};
use std::path::{Component, Path, PathBuf};

const BOOK: &str = "book/src";

pub fn broken(pages: &[Page]) -> Vec<String> {
    let mut complaints = Vec::new();
    let mut listed = Vec::new();
    for page in pages {
        for (event, range) in page.events() {
            let fault = match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains(':') => {
                    let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                    let target = if file.is_empty() { page.path.clone() } else { beside(&page.path, file) };
                    let fault = fault(page, &target, anchor, pages);
                    listed.extend(page.path.ends_with("SUMMARY.md").then_some(target));
                    fault.map(|fault| format!("the link to {dest_url} {fault}"))
                }
                Event::Code(code) => missing_file(&code).map(|path| format!("there is no {path}")),
                _ => None,
            };
            complaints.extend(fault.map(|fault| page.complaint(range.start, fault)));
        }
    }
    let chapters = pages.iter().filter(|page| page.path.starts_with(BOOK) && !page.path.ends_with("SUMMARY.md"));
    let unlisted = chapters.filter(|page| !listed.contains(&page.path));
    complaints.extend(unlisted.map(|page| page.complaint(0, "SUMMARY.md lacks this page".to_owned())));
    complaints
}

fn fault(from: &Page, target: &Path, anchor: &str, pages: &[Page]) -> Option<&'static str> {
    let has_anchor = || pages.iter().any(|page| page.path == target && anchors(page).iter().any(|it| it == anchor));
    if !repository().join(target).exists() {
        Some("names no file")
    } else if from.path.starts_with(BOOK) && !target.starts_with(BOOK) {
        Some("leaves the book")
    } else {
        (!anchor.is_empty() && !has_anchor()).then_some("names no heading")
    }
}

fn beside(page: &Path, relative: &str) -> PathBuf {
    let mut path = page.parent().unwrap().to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            other => path.push(other),
        }
    }
    path
}

/// Those that mdBook and GitHub both make of the headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for (event, _) in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let kept = heading.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
                anchors.push(kept.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// A path into the repository that some text in code type starts with, if nothing is there.
fn missing_file(code: &str) -> Option<&str> {
    let path = code.split(' ').next()?;
    let is_path =
        ["programs/", "stdlib/", "src/", "tests/", "benches/", "book/src/"].iter().any(|it| path.starts_with(it));
    (is_path && !path.contains('*') && !repository().join(path).exists()).then_some(path)
}

#[test]
fn a_broken_link_is_found() {
    let text =
        "# The `--races` option\n[a](#the---races-option) [b](#races) [c](none.md) [d](../../README.md) `src/none.rs`";
    let complaints = broken(&[Page { path: "book/src/races.md".into(), text: text.to_owned() }]);
    let expected = ["#races names no heading", "none.md names no file", "leaves the book", "src/none.rs", "this page"];
    assert_eq!(complaints.len(), expected.len(), "{complaints:?}");
    assert!(complaints.iter().zip(expected).all(|(complaint, end)| complaint.ends_with(end)), "{complaints:?}");
}
