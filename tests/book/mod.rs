//! The book and the README: their examples run and print what is shown, and their links lead somewhere.
//!
//! `book/src/architecture.md` says how an example is written. `MPAS_REFRESH=all`, or the name of one page, rewrites
//! the examples that have gone stale.

mod examples;
mod links;
mod page;
mod shell;
mod shown;

use page::Page;
use rayon::prelude::*;

#[test]
fn every_example_prints_what_is_shown() {
    let refresh = std::env::var("MPAS_REFRESH").unwrap_or_default();
    let complaints = Page::all().into_par_iter().flat_map_iter(|page| {
        let mut findings = examples::run(&page);
        if refresh == "all" || !refresh.is_empty() && page.path.ends_with(&refresh) {
            page.rewrite(findings.stale.drain(..));
        }
        let stale = findings.stale.iter().map(|(block, text)| {
            let difference = similar::TextDiff::from_lines(&block.text, text).unified_diff().to_string();
            page.complaint(block.range.start, format!("this is stale; MPAS_REFRESH=all mends it\n{difference}"))
        });
        stale.chain(findings.failures).collect::<Vec<_>>()
    });
    assert_none(complaints.collect());
}

#[test]
fn every_link_leads_somewhere() {
    assert_none(links::broken(&Page::all()));
}

fn assert_none(complaints: Vec<String>) {
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n"));
}
