//! The page of `mpas loops`. For each nest: before and after, its dependences, its iterations, and the timing of its strips.

mod arrow;
mod graph;
mod matrix;
mod space;
mod timing;

use super::colour::{GREEN, ORANGE, VERMILION};
use super::listing::{Listing, shorten};
use super::{Page, figures};
use crate::diagnostic::{count, list};
use crate::isa::pipeline::forecast::StripLoop;
use crate::isa::print::Printer;
use crate::isa::{Executable, Platform};
use crate::report::loops;
use crate::report::text::quote;
use crate::report::timing::Strip;
use crate::source::{Sources, Span};
use crate::transform::record::{Coverage, Nest};
use maud::{Markup, PreEscaped, html};

/// With more nests than this, each is folded up into one line until it is clicked.
const MOST_OPEN: usize = 8;
/// Once the page is so large, the remaining nests get only that line.
const MOST_BYTES: usize = 3 << 20;
const MOST_NESTS: usize = 3000;
/// The lines of a nest, and of its result, that are shown.
const MOST_LINES: usize = 400;
const MOST_CHARTS: usize = 3;

pub struct Report<'a> {
    pub nests: &'a [Nest],
    pub sources: &'a Sources,
    /// For the model, the program as it has been lowered.
    pub executable: Option<&'a Executable>,
    /// What the plan is for: "the default vector unit".
    pub target: &'a str,
}

fn verdict(coverage: Coverage) -> (&'static str, &'static str) {
    match coverage {
        Coverage::Full => ("vector", GREEN),
        Coverage::Partial => ("partly vector", ORANGE),
        Coverage::None => ("scalar", VERMILION),
    }
}

impl Report<'_> {
    pub fn page(&self, file: &str) -> String {
        let having = |coverage| self.nests.iter().filter(|nest| nest.coverage() == coverage).count().to_string();
        let headlines = [
            ("Loop nests", self.nests.len().to_string()),
            ("Vector", having(Coverage::Full)),
            ("Partly vector", having(Coverage::Partial)),
            ("Scalar", having(Coverage::None)),
        ];
        let introduction = html! { style { (PreEscaped(include_str!("style.css"))) } (figures(&headlines)) };
        let mut page = Page::new(file, &format!("The plan for its loops, on {}", self.target), introduction);
        let (strips, mut all) = (self.strips(), String::new());
        for (number, nest) in self.nests.iter().enumerate().take(MOST_NESTS) {
            let has_room = all.len() < MOST_BYTES;
            all += &html! {
                details.nest open[self.nests.len() <= MOST_OPEN] {
                    summary { (self.summary(nest)) }
                    // A link to something inside opens it.
                    div id={ "nest-" (number) } {
                        @if has_room { (self.nest(nest, &strips)) } @else { p.note { "The text report has this one." } }
                    }
                }
            }
            .into_string();
        }
        let rest = self.nests.len().saturating_sub(MOST_NESTS);
        let nests = html! {
            @if self.nests.is_empty() { p { "This program has no loops." } }
            @if self.nests.len() > MOST_OPEN { p.note { "Click a nest to open it." } }
            (PreEscaped(all))
            @if rest > 0 { p.note { "The text report has " (count(rest, "more nest")) "." } }
        };
        page.section("The nests", nests);
        page.section("The source", self.source());
        page.finish()
    }

    fn source(&self) -> Markup {
        let mut listing = Listing::of(self.sources.of(Span::default()));
        for (number, nest) in self.nests.iter().enumerate().take(MOST_NESTS) {
            if self.sources.of(nest.head).start == listing.source.start {
                let link = html! { a href={ "#nest-" (number) } { (badge(nest)) " " (means(nest)) } };
                listing.remarks.entry(self.sources.line(nest.head)).or_default().push(link);
            }
        }
        html! { div.verdicts { (listing.render(None)) } }
    }

    fn summary(&self, nest: &Nest) -> Markup {
        let source = self.sources.of(nest.head);
        html! {
            span.number { @if source.start > 0 { (source.name) ":" } (self.sources.line(nest.head)) }
            (badge(nest))
            code { (quote(nest.head, self.sources, 44)) }
            @if let Some(first) = nest.verdicts.first().filter(|_| self.nests.len() > MOST_OPEN) {
                code.first { (quote(first.statement, self.sources, 36)) }
            }
            span.note { (means(nest)) }
        }
    }

    fn nest(&self, nest: &Nest, strips: &[(Span, Strip)]) -> Markup {
        let charts = nest.figures.iter().filter_map(|figures| {
            let strip = strips.get(strips.partition_point(|it| it.0 < figures.at)).filter(|it| it.0 == figures.at);
            Some((figures, &strip?.1))
        });
        let mut charts = Vec::from_iter(charts);
        charts.dedup_by_key(|(figures, _)| figures.at);
        let explanation = loops::explanation(nest, self.sources);
        html! {
            div.beside {
                div { h3 { "Before" } div.window { (self.before(nest)) } }
                div {
                    h3 { "After" }
                    @if let Some(code) = &nest.result {
                        pre.window { @for line in code.lines().take(MOST_LINES) { (shorten(line)) "\n" } }
                        (omitted(code.lines().count()))
                    } @else {
                        p.note { "None of it becomes vector code." }
                    }
                }
            }
            div.beside {
                div { h3 { "Dependences" } (graph::draw(nest, self.sources)) }
                div { h3 { "Iterations" } (space::draw(nest)) }
            }
            @for (figures, strip) in charts.iter().take(MOST_CHARTS) {
                h3 { "A strip of the vector loop at line " (self.sources.line(figures.at)) }
                (timing::draw(strip, figures))
            }
            @if !explanation.is_empty() { h3 { "Why" } pre { (explanation) } }
        }
    }

    /// Its lines, each with the colour of its verdict.
    fn before(&self, nest: &Nest) -> Markup {
        let lines = loops::listed(nest, self.sources);
        html! {
            table.before {
                @for line in lines.iter().take(MOST_LINES) {
                    @let mark = line.mark.map(verdict);
                    tr style=[mark.map(|(_, colour)| format!("--mark:{colour};background:{colour}22"))]
                        title=[mark.map(|(words, _)| words)] {
                        td.number { (line.number) }
                        td.code { (shorten(line.text)) }
                    }
                }
            }
            (omitted(lines.len()))
        }
    }

    /// The first strip of each vector loop, by its first statement and in order of that.
    fn strips(&self) -> Vec<(Span, Strip)> {
        let Some(executable @ Executable { target, .. }) = self.executable else { return Vec::new() };
        let Platform::Model(Some(unit)) = target.platform else { return Vec::new() };
        let printer = Printer::new(executable, self.sources);
        let strip =
            |it: &StripLoop| (it.first_statement, Strip::new(&it.first_strip(unit), &printer, self.sources, false));
        let mut strips = Vec::from_iter(executable.strip_loops.iter().map(strip));
        strips.retain(|(_, strip)| !strip.rows.is_empty());
        strips.sort_by_key(|&(at, _)| at);
        strips
    }
}

fn badge(nest: &Nest) -> Markup {
    let (words, colour) = verdict(nest.coverage());
    html! { span.badge style={ "background:" (colour) } { (words) @if !nest.speedups.is_empty() { ", parallel" } } }
}

fn means(nest: &Nest) -> String {
    let transforms = Vec::from_iter(nest.transforms().iter().map(ToString::to_string));
    if transforms.is_empty() { String::new() } else { format!("by {}", list(&transforms, "and")) }
}

fn omitted(lines: usize) -> Markup {
    html! { @if lines > MOST_LINES { p.note { "and " (count(lines - MOST_LINES, "more line")) } } }
}
