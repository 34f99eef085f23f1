//! Finds each piece's column, and breaks the lines that are too long.
//!
//! A line is judged only by what is on it, and judged again after each break. So a second run finds nothing to do.

use super::WIDTH;
use super::gap::{Gaps, Indent, Rank};
use super::piece::{Kind, Piece, advance};
use super::print::moved;
use crate::syntax::Trivia;
use std::cmp::Reverse;

/// Nothing is lined up further right than this, or indented further than that.
const LAST_ANCHOR: usize = 70;
const LAST_INDENT: usize = 80;

pub fn fit(pieces: &[Piece], gaps: &mut Gaps) -> Vec<usize> {
    let mut columns = Vec::with_capacity(pieces.len());
    // The line's first piece, the first gap that has not been tried, and the column reached.
    let (mut line, mut untried, mut end) = (0, 0, 0);
    while let Some(piece) = pieces.get(columns.len()) {
        let (at, gap) = (columns.len(), gaps.all[columns.len()]);
        if gap.is_broken || at == 0 {
            (line, untried) = (at, at + 1);
            columns.push(resolve(gap.indent, &columns));
        } else {
            columns.push(end + gap.has_space as usize);
        }
        end = advance(columns[at], &moved(piece, columns[at]));
        // The end of a prompt's line is the end of its directive.
        if end > WIDTH && piece.token().is_some() && pieces[line].kind != Kind::Trivia(Trivia::Prompt) {
            match best_break(untried..at + 1, columns[line], gaps, &columns) {
                Some(best) => {
                    gaps.break_at(best);
                    columns.truncate(line);
                }
                None => untried = at + 1,
            }
        }
    }
    columns
}

fn resolve(indent: Indent, columns: &[usize]) -> usize {
    let base = indent.base.min(LAST_INDENT);
    match indent.anchor.map(|(piece, by)| (columns[piece], by)) {
        Some((anchor, by)) if anchor <= LAST_ANCHOR.max(base) => {
            anchor.saturating_add_signed(by).clamp(base.min(anchor), LAST_INDENT)
        }
        _ => base,
    }
}

/// The loosest gap, and of those the last. In a phrase it has to gain something, and should not leave a stub.
fn best_break(among: std::ops::Range<usize>, indent: usize, gaps: &Gaps, columns: &[usize]) -> Option<usize> {
    let cost = |at: usize| {
        let rank = gaps.rank(at)?;
        let is_phrase = matches!(rank, Rank::Phrase { .. });
        let gains = resolve(gaps.all[at].indent, columns) < columns[at];
        let leaves_stub = is_phrase && columns[at] < indent + WIDTH / 4;
        (gains || !is_phrase).then_some((leaves_stub, rank, Reverse(at)))
    };
    among.filter_map(cost).min().map(|(_, _, Reverse(at))| at)
}
