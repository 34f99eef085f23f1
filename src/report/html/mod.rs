//! Pages of charts. Each is one file that needs nothing else: here is the frame that they share.
//!
//! All text goes through `maud`, which escapes it, so what the user wrote stays text.

pub mod colour;
pub mod listing;
pub mod loops;
pub mod plot;
pub mod run;
pub mod sweep;

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

/// The width of a chart that fills the page, in its own units.
pub const WIDTH: f64 = 1000.0;

/// Makes the browser refuse to fetch or to run anything, whatever a page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

pub struct Page {
    title: String,
    subtitle: String,
    introduction: Markup,
    sections: Vec<(String, Markup)>,
}

impl Page {
    /// The `introduction` stands before the first section.
    pub fn new(title: &str, subtitle: &str, introduction: Markup) -> Page {
        Page { title: title.to_owned(), subtitle: subtitle.to_owned(), introduction, sections: Vec::new() }
    }

    pub fn section(&mut self, heading: &str, body: Markup) {
        self.sections.push((heading.to_owned(), body));
    }

    pub fn finish(self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    header {
                        h1 { (self.title) }
                        p.note { (self.subtitle) }
                        @if self.sections.len() > 2 {
                            nav {
                                @for (number, (heading, _)) in (1..).zip(&self.sections) {
                                    a href={ "#section-" (number) } { (heading) }
                                }
                            }
                        }
                    }
                    (self.introduction)
                    @for (number, (heading, body)) in (1..).zip(&self.sections) {
                        section id={ "section-" (number) } { h2 { (heading) } (body) }
                    }
                    footer.note { "Made by mpas " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        page.into_string() + "\n"
    }
}

/// What stands in for a page until its run has ended.
pub fn placeholder(name: &str) -> String {
    let reason = "There is no record of this run. It has not started or has not ended, or was stopped while it \
                  waited for a file. The terminal says which.";
    Page::new(name, "", html! { p { (reason) } }).finish()
}

/// A chart, which shrinks with the window. It does without the stylesheet, so it can be a file of its own too.
pub fn svg(width: f64, height: f64, description: &str, content: Markup) -> Markup {
    let (width, height) = (Length(width), Length(height));
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="img" aria-label=(description) font-family="system-ui, sans-serif" font-size="13" fill=(colour::INK) {
            (content)
        }
    }
}

/// A coordinate, with no more digits than a screen can show.
#[derive(Clone, Copy)]
pub struct Length(pub f64);

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", (self.0 * 10.0).round() / 10.0)
    }
}

impl Render for Length {
    fn render_to(&self, buffer: &mut String) {
        maud::display(self).render_to(buffer)
    }
}

/// The headline figures, each above its name.
pub fn figures(figures: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } } }
}

/// Colours, and what they stand for.
pub fn legend(entries: impl IntoIterator<Item = (impl Render, impl Render)>) -> Markup {
    html! { ul.legend { @for (colour, meaning) in entries { li { i style={ "background:" (colour) } {} (meaning) } } } }
}

/// The first `labels` columns are set to the left, and the others to the right.
pub fn table<Row: IntoIterator<Item: Render>>(
    headings: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = Row>,
) -> Markup {
    html! {
        div.scroll {
            table {
                tr { @for (column, heading) in headings.iter().enumerate() { th.label[column < labels] { (heading) } } }
                @for row in rows {
                    tr { @for (column, cell) in row.into_iter().enumerate() { td.label[column < labels] { (cell) } } }
                }
            }
        }
    }
}

/// `1,234,567`
pub fn thousands(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
