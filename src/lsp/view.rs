//! A document with what its names stand for.

use super::texts::Texts;
use super::workspace::{Workspace, name_of};
use crate::check::{Meaning, Survey};
use crate::source::Span;
use lsp_types::{Position, Url};

pub struct View {
    pub texts: Texts,
    pub survey: Survey,
}

impl View {
    pub fn new(workspace: &Workspace, name: &str, text: &str) -> Option<View> {
        let (texts, survey) = workspace.survey(name, text, None);
        Some(View { texts, survey: survey? })
    }

    pub fn mention_at(&self, position: Position) -> Option<(Span, &Meaning)> {
        self.survey.mention_at(self.texts.offset(position))
    }
}

/// Keeps the last view until something changes.
#[derive(Default)]
pub struct Views {
    made_for: Option<(u64, String)>,
    view: Option<View>,
}

impl Views {
    pub fn of(&mut self, workspace: &Workspace, uri: &Url) -> Option<&View> {
        let wanted = (workspace.revision, name_of(uri));
        if self.made_for.as_ref() != Some(&wanted) {
            self.view = workspace.text(uri).and_then(|text| View::new(workspace, &wanted.1, text));
            self.made_for = Some(wanted);
        }
        self.view.as_ref()
    }
}
