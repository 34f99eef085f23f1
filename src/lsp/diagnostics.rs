//! The errors and warnings of `mpas check`, as the editor wants them.

use super::texts::Texts;
use super::wire::Wire;
use super::workspace::{Workspace, name_of};
use crate::diagnostic::{Diagnostic, Remark};
use crate::source::Span;
use crate::syntax::token::Token;
use crate::{limits, syntax};
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, PublishDiagnosticsParams, Url,
};
use std::path::Path;

/// Checks each of the documents once, the latest to change first. One that has been closed has nothing to show.
pub fn publish(wire: &Wire, workspace: &Workspace, jobs: Vec<Vec<Url>>) {
    let mut done = Vec::new();
    for uri in jobs.into_iter().rev().flatten() {
        if !done.contains(&uri) {
            let document = workspace.document(&uri);
            let found = document.and_then(|document| wire.guard(|| check(workspace, &name_of(&uri), &document.text)));
            let version = document.map(|document| document.version);
            wire.tell::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                uri.clone(),
                found.unwrap_or_default(),
                version,
            ));
            done.push(uri);
        }
    }
}

fn check(workspace: &Workspace, name: &str, text: &str) -> Vec<lsp_types::Diagnostic> {
    let (texts, checked) = workspace.check(name, text);
    let found = checked.map_or_else(|errors| errors, |checked| checked.warnings);
    found.iter().take(limits::DIAGNOSTICS).map(|it| convert(it, &texts, workspace)).collect()
}

fn convert(diagnostic: &Diagnostic, texts: &Texts, workspace: &Workspace) -> lsp_types::Diagnostic {
    let (mut message, mut related) = (diagnostic.message.clone(), Vec::new());
    let mut relate = |span: Span, words: &str| {
        let source = texts.sources.of(span);
        let uri = workspace.uri(&source.name).filter(|_| !source.name.is_empty() && !texts.sources.is_library(span));
        let location = uri.map(|uri| Location { uri, range: texts.range(span) });
        related.extend(location.map(|location| DiagnosticRelatedInformation { location, message: words.to_owned() }));
    };
    let mut span = diagnostic.span;
    if !texts.is_own(span) {
        let path = Path::new(&texts.sources.of(span).name);
        message = format!("{}:{}: {message}", path.file_name().unwrap_or_default().display(), texts.sources.line(span));
        relate(span, "here");
        span = use_of(path, texts);
    }
    for remark in &diagnostic.remarks {
        match remark {
            Remark::Label(at, words) if *at != diagnostic.span => relate(*at, words),
            Remark::Label(_, words) => message += &format!("\n{words}"),
            Remark::Note(words) => message += &format!("\nnote: {words}"),
            Remark::Help(words) => message += &format!("\nhelp: {words}"),
        }
    }
    lsp_types::Diagnostic {
        range: texts.range(span),
        severity: Some(if diagnostic.code.is_warning() {
            DiagnosticSeverity::WARNING
        } else {
            DiagnosticSeverity::ERROR
        }),
        code: Some(NumberOrString::String(diagnostic.code.to_string())),
        source: Some("mpas".to_owned()),
        message,
        related_information: Some(related).filter(|related| !related.is_empty()),
        ..Default::default()
    }
}

/// Where to show what is wrong in a unit: at its name, or at the heading if it comes in through another.
fn use_of(unit: &Path, texts: &Texts) -> Span {
    let (source, name) = (texts.own(), unit.file_stem().unwrap_or_default());
    let tokens = syntax::tokens(source);
    let used =
        tokens.iter().skip(2).find(|(token, _)| matches!(token, Token::Name(word) if name.eq_ignore_ascii_case(word)));
    used.or(tokens.first()).map_or(Span::new(source.start, source.start), |&(_, span)| span)
}
