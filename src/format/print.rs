//! Writes the pieces out, with comments lined up as their author had them.

use super::gap::Gaps;
use super::piece::{Piece, advance};
use std::borrow::Cow;

/// A piece's text for a new column. The further lines of a comment move with its first, as far as all of them can.
pub fn moved<'p>(piece: &'p Piece, column: usize) -> Cow<'p, str> {
    let is_movable = piece.is_comment() && column != piece.column && !piece.is_prefix();
    let Some((first, rest)) = is_movable.then(|| piece.text.split_once('\n')).flatten() else {
        return Cow::Borrowed(&piece.text);
    };
    let lines = rest.split('\n').map(|line| {
        let words = line.trim_start_matches([' ', '\t']);
        (advance(0, &line[..line.len() - words.len()]), words)
    });
    let room = lines.clone().filter(|(_, words)| !words.is_empty()).map(|(indent, _)| indent).min().unwrap_or(0);
    let (right, left) = (column.saturating_sub(piece.column), piece.column.saturating_sub(column).min(room));
    let indented = |(indent, words): (usize, &str)| match words {
        "" => "\n".to_owned(),
        _ => format!("\n{}{words}", " ".repeat(indent + right.min(super::WIDTH) - left)),
    };
    Cow::Owned(first.to_owned() + &String::from_iter(lines.map(indented)))
}

/// A comment at the end of a line keeps its distance from the code. Those of one paragraph that stood in one
/// column still do, with the comments that carry them on in the lines below.
fn align_comments(pieces: &[Piece], gaps: &Gaps, columns: &mut [usize]) {
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    let mut is_open = false;
    for at in 1..pieces.len() - 1 {
        is_open &= !gaps.all[at].has_blank_line;
        if pieces[at].is_comment() && gaps.all[at + 1].is_broken {
            let block = blocks.last_mut().filter(|block| is_open && pieces[block[0]].column == pieces[at].column);
            match (block, gaps.all[at].is_broken) {
                (Some(block), is_alone) if !is_alone || block.last() == Some(&(at - 1)) => block.push(at),
                (None, false) => {
                    blocks.push(vec![at]);
                    is_open = true;
                }
                _ => {}
            }
        }
    }
    for block in blocks {
        let trailing = || block.iter().filter(|&&at| !gaps.all[at].is_broken);
        let code = trailing().map(|&at| columns[at] - gaps.all[at].has_space as usize).max().unwrap_or(0);
        let distance = trailing().map(|&at| pieces[at].blanks).min().unwrap_or(0).clamp(1, super::WIDTH);
        // One line that is far too long does not take the others' comments with it.
        if code <= 2 * super::WIDTH {
            block.iter().for_each(|&at| columns[at] = code + distance);
        }
    }
}

pub fn print(pieces: &[Piece], gaps: &Gaps, columns: &mut [usize]) -> String {
    align_comments(pieces, gaps, columns);
    let (mut text, mut column) = (String::new(), 0);
    for (at, (piece, gap)) in pieces.iter().zip(&gaps.all).enumerate() {
        if gap.is_broken && at > 0 {
            text += if gap.has_blank_line { "\n\n" } else { "\n" };
            column = 0;
        }
        let words = moved(piece, columns[at]);
        text.extend(std::iter::repeat_n(' ', columns[at] - column));
        text += &words;
        column = advance(columns[at], &words);
    }
    text + "\n"
}
