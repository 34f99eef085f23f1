//! Draws a diagnostic on the source, or gives it as a line of JSON.

use super::text::printable;
use crate::diagnostic::{Diagnostic, Remark};
use crate::source::{Position, Source, Sources, Span};
use ariadne::{Color, Config, Label, Report, ReportKind};
use std::fmt;
use std::ops::Range;

/// A line longer than this is named, not drawn.
const LONGEST_LINE: usize = 1000;

pub fn text(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let (kind, main_colour) = if diagnostic.code.is_warning() {
        (ReportKind::Warning, Color::Yellow)
    } else {
        (ReportKind::Error, Color::Red)
    };
    let config = Config::default().with_color(colour);
    let mut report = Report::build(kind, locate(sources, diagnostic.span))
        .with_config(config)
        .with_code(diagnostic.code)
        .with_message(&diagnostic.message);

    let mut labels: Vec<(Span, &str)> = Vec::new();
    for remark in &diagnostic.remarks {
        match remark {
            Remark::Label(span, text) => labels.push((*span, text)),
            Remark::Note(text) => report.add_note(text),
            Remark::Help(text) => report.add_help(text),
        }
    }
    let within = |span: Span| diagnostic.span.start <= span.start && span.end <= diagnostic.span.end;
    if !labels.iter().any(|&(span, _)| within(span)) {
        labels.push((diagnostic.span, "here"));
    }
    if labels.iter().any(|&(span, _)| sources.of(span).line(sources.line(span)).len() > LONGEST_LINE) {
        return brief(diagnostic, sources);
    }
    // ariadne heads the first text that it draws with the diagnostic's own place.
    labels.sort_by_key(|&(span, _)| (sources.of(span).start != sources.of(diagnostic.span).start, span));
    let mut texts = vec![drawable(sources, diagnostic.span)];
    for (span, text) in labels {
        let colour = if within(span) { main_colour } else { Color::Blue };
        report.add_label(Label::new(locate(sources, span)).with_message(text).with_color(colour));
        if texts.last().is_none_or(|(id, _)| *id != TextId::of(sources.of(span))) {
            texts.push(drawable(sources, span));
        }
    }
    let mut drawn = Vec::new();
    report.finish().write(ariadne::sources(texts), &mut drawn).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&drawn).lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

fn brief(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let mut text = format!("[{}] {}: {}\n", diagnostic.code, sources.place(diagnostic.span), diagnostic.message);
    for remark in &diagnostic.remarks {
        text += &match remark {
            Remark::Label(span, label) => format!("    {}: {label}\n", sources.place(*span)),
            Remark::Note(words) | Remark::Help(words) => format!("    {words}\n"),
        };
    }
    text
}

/// A text as ariadne knows it. The name is not enough, since an option can be given twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TextId {
    name: String,
    start: u32,
}

impl TextId {
    fn of(source: &Source) -> TextId {
        TextId { name: printable(&source.name), start: source.start }
    }
}

impl fmt::Display for TextId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A span cut to its first line, and counted in characters: given bytes, ariadne misplaces a second text.
fn locate(sources: &Sources, span: Span) -> (TextId, Range<usize>) {
    let source = sources.of(span);
    let start = source.text[..source.range(span).start].chars().count();
    (TextId::of(source), start..start + sources.text(span).chars().take_while(|&c| c != '\n').count())
}

/// A text without the characters that steer a terminal, or at which ariadne would start a new line.
fn drawable(sources: &Sources, span: Span) -> (TextId, String) {
    let source = sources.of(span);
    let is_harmful = |c: char| matches!(c, '\u{2028}' | '\u{2029}') || c.is_control() && c != '\n' && c != '\t';
    // The last blank gives a place at the very end of the text a line to be on.
    (TextId::of(source), source.text.chars().map(|c| if is_harmful(c) { ' ' } else { c }).chain([' ']).collect())
}

/// The line that closes a list of diagnostics.
pub fn pointer(diagnostics: &[Diagnostic]) -> Option<String> {
    let code = diagnostics.first()?.code;
    let which = if diagnostics.iter().all(|other| other.code == code) { "this error" } else { "the first error" };
    Some(format!("For more about {which}, run `mpas explain {code}`.\n"))
}

pub fn json(diagnostic: &Diagnostic, sources: &Sources) -> String {
    format!("{}\n", object(diagnostic, sources))
}

pub fn object(diagnostic: &Diagnostic, sources: &Sources) -> serde_json::Value {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        code: String,
        severity: &'a str,
        message: &'a str,
        file: &'a str,
        line: usize,
        column: usize,
        notes: Vec<String>,
    }
    let source = sources.of(diagnostic.span);
    let Position { line, column } = source.position(diagnostic.span);
    let notes = diagnostic.remarks.iter().map(|remark| match remark {
        Remark::Label(span, text) => format!("{}: {text}", sources.place(*span)),
        Remark::Note(text) | Remark::Help(text) => text.clone(),
    });
    let line = Line {
        code: diagnostic.code.to_string(),
        severity: if diagnostic.code.is_warning() { "warning" } else { "error" },
        message: &diagnostic.message,
        file: &source.name,
        line,
        column,
        notes: notes.collect(),
    };
    serde_json::to_value(&line).expect("plain data")
}
