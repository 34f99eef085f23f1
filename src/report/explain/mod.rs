//! The pages of `mpas explain`.
//!
//! They are one Markdown text, in which `## E0101: title` starts a page. A test runs their examples.

use crate::diagnostic::Code;
use strum::IntoEnumIterator;

const PAGES: &str = include_str!("pages.md");

/// A code's page as Markdown, from its heading on.
pub fn page(code: Code) -> &'static str {
    let heading = format!("{code}: ");
    PAGES.split("\n## ").find(|page| page.starts_with(&heading)).expect("every code has a page")
}

/// A page for a terminal: its examples are indented, not fenced.
pub fn text(code: Code) -> String {
    let (mut text, mut in_example) = (String::new(), false);
    for line in page(code).trim_end().lines() {
        if line.starts_with("```") {
            in_example = !in_example;
        } else {
            text.extend([if in_example { "    " } else { "" }, line, "\n"]);
        }
    }
    text
}

/// Every page's heading.
pub fn list() -> String {
    Code::iter().flat_map(|code| page(code).lines().next()).flat_map(|heading| [heading, "\n"]).collect()
}
