//! `mpas fmt`, as edits.

use super::workspace::Workspace;
use crate::format;
use crate::source::Span;
use lsp_types::{TextEdit, Url};

/// Replaces each stretch of blanks and each word that differs, so that the cursor and the marks stay with their text.
/// A text with a syntax error gets none: its diagnostics say why.
pub fn edits(workspace: &Workspace, uri: &Url) -> Option<Vec<TextEdit>> {
    let (texts, line_end) = (workspace.alone(uri)?, format::line_end(workspace.text(uri)?));
    // The editor may count bytes that it could not decode in another way, and the edits would then hit the code.
    let old = Some(&texts.own().text).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER))?;
    let new = format::text(texts.own()).ok()?;
    let (mut edits, mut old_end, mut new_end) = (Vec::new(), 0, 0);
    // The characters that are not blank are the same in both, but for their case.
    let ink =
        |text| str::char_indices(text).filter(|&(_, it)| !crate::syntax::is_blank(it)).chain([(text.len(), '\0')]);
    for ((old_at, _), (new_at, character)) in ink(old).zip(ink(&new)).filter(|(old, new)| old.1 == new.1) {
        if old[old_end..old_at] != new[new_end..new_at] {
            let range = texts.range(Span::new(old_end as u32, old_at as u32));
            edits.push(TextEdit { range, new_text: new[new_end..new_at].replace('\n', line_end) });
        }
        (old_end, new_end) = (old_at + character.len_utf8(), new_at + character.len_utf8());
    }
    Some(edits)
}
