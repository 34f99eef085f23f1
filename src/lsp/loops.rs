//! Shows each loop's verdict as a hint at the end of its line, and its report on hover.
//!
//! A text with an error cannot be planned, and while it is typed it mostly has one. The verdicts on the last text
//! without errors then follow their lines, and are marked as old.

use super::hover::markdown;
use super::texts::Texts;
use super::verdicts::{Verdict, verdicts};
use super::wire::Wire;
use super::workspace::{Workspace, name_of};
use lsp_server::{ErrorCode, Request};
use lsp_types::request::{HoverRequest, InlayHintRequest, Request as _};
use lsp_types::*;
use similar::{DiffOp, TextDiff};
use std::collections::HashMap;
use std::time::Duration;

/// After this, a comparison of two texts settles for a rougher match.
const PATIENCE: Duration = Duration::from_millis(200);

/// That of each open document that has been asked about.
#[derive(Default)]
pub struct Plans(HashMap<Url, Plan>);

#[derive(Default)]
struct Plan {
    /// That of the workspace, which `shown` is for.
    revision: u64,
    shown: Vec<Verdict>,
    has_errors: bool,
    /// The last text without errors, and the verdicts on it.
    sound_text: String,
    sound: Vec<Verdict>,
}

/// Whether a hover has to wait for the planner.
pub fn is_about_a_loop(workspace: &Workspace, hover: &Request) -> bool {
    let Ok(at) = serde_json::from_value::<TextDocumentPositionParams>(hover.params.clone()) else { return false };
    let Some(texts) = workspace.alone(&at.text_document.uri) else { return false };
    let word = texts.sources.text(texts.word_at(texts.offset(at.position)));
    ["FOR", "WHILE", "REPEAT"].iter().any(|it| it.eq_ignore_ascii_case(word))
}

impl Plans {
    pub fn answer(&mut self, wire: &Wire, workspace: &Workspace, requests: Vec<(u64, Request)>) {
        self.0.retain(|uri, _| workspace.document(uri).is_some());
        for (revision, request) in requests {
            let uri = serde_json::from_value(request.params["textDocument"]["uri"].clone());
            if uri.is_ok_and(|uri| workspace.document(&uri).is_some_and(|it| it.revision > revision)) {
                wire.refuse(request.id, ErrorCode::ContentModified, "the text has changed since");
            } else if request.method == HoverRequest::METHOD {
                wire.answer::<HoverRequest>(request, |it| {
                    let at = it.text_document_position_params;
                    Ok(self.of(workspace, &at.text_document.uri).hover(at.position))
                });
            } else {
                wire.answer::<InlayHintRequest>(request, |it| {
                    Ok(Some(self.of(workspace, &it.text_document.uri).hints(it.range)))
                });
            }
        }
    }

    fn of(&mut self, workspace: &Workspace, uri: &Url) -> &Plan {
        let plan = self.0.entry(uri.clone()).or_default();
        if plan.revision != workspace.revision {
            let (texts, checked) = workspace.check(&name_of(uri), workspace.text(uri).unwrap_or_default());
            plan.has_errors = checked.is_err();
            if let Ok(checked) = checked {
                (plan.sound, plan.sound_text) = (verdicts(&texts, checked), texts.own().text.clone());
            }
            plan.shown = if plan.has_errors { plan.carried_to(&texts) } else { plan.sound.clone() };
            plan.revision = workspace.revision;
        }
        plan
    }
}

impl Plan {
    /// The verdicts whose lines are unchanged, at the places that those have now.
    fn carried_to(&self, texts: &Texts) -> Vec<Verdict> {
        let mut lines = HashMap::new();
        for &op in TextDiff::configure().timeout(PATIENCE).diff_lines(&self.sound_text, &texts.own().text).ops() {
            if let DiffOp::Equal { old_index, new_index, len } = op {
                lines.extend((old_index as u32..).zip(new_index as u32..).take(len));
            }
        }
        let carry = |old: &Verdict| {
            let (&line, mut new) = (lines.get(&old.end_of_line.line)?, old.clone());
            (new.word.start.line, new.word.end.line, new.end_of_line.line) = (line, line, line);
            new.label.push('?');
            Some(new)
        };
        self.sound.iter().filter_map(carry).collect()
    }

    fn report(&self, verdict: &Verdict) -> MarkupContent {
        let caveat = "This is from the last text without errors, and has its line numbers.";
        markdown("text", &verdict.report, if self.has_errors { caveat } else { "" })
    }

    fn hints(&self, range: Range) -> Vec<InlayHint> {
        let in_range =
            self.shown.iter().filter(|it| (range.start.line..=range.end.line).contains(&it.end_of_line.line));
        let hint = |verdict: &Verdict| InlayHint {
            position: verdict.end_of_line,
            label: verdict.label.clone().into(),
            tooltip: Some(self.report(verdict).into()),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        };
        in_range.map(hint).collect()
    }

    fn hover(&self, position: Position) -> Option<Hover> {
        let verdict = self.shown.iter().find(|it| (it.word.start..=it.word.end).contains(&position))?;
        Some(Hover { contents: HoverContents::Markup(self.report(verdict)), range: Some(verdict.word) })
    }
}
