//! Keywords go into capitals, and built-in names into their usual spelling.

use super::piece::Piece;
use crate::check;
use crate::syntax::token::{Keyword, Symbol, Token};
use rustc_hash::FxHashMap;

/// A built-in name that the text declares for itself is the author's to spell.
pub fn standardise(pieces: &mut [Piece], declared: &[&str]) {
    let words = check::predeclared().into_iter().chain(["FORWARD".to_owned()]);
    let mut usual: FxHashMap<_, _> = words.map(|it| (it.to_ascii_lowercase(), it)).collect();
    declared.iter().for_each(|name| drop(usual.remove(&name.to_ascii_lowercase())));
    let tokens = Vec::from_iter(pieces.iter().enumerate().filter_map(|(at, piece)| Some((at, piece.token()?))));
    let mut in_header = true;
    for (n, &(at, token)) in tokens.iter().enumerate() {
        let near = |by| tokens.get(n.wrapping_add_signed(by)).map(|near| near.1);
        let is = |by, token: Token| near(by) == Some(token);
        let spelling = match token {
            Token::Keyword(keyword) => {
                in_header &= !keyword.ends_header();
                Some(keyword.to_string())
            }
            Token::Name(word) if in_header => is(-1, Symbol::Semicolon.into()).then(|| word.to_ascii_uppercase()),
            Token::Name(_) if is(-1, Symbol::Dot.into()) => None,
            Token::Name(word) => {
                let is_container = ["SET", "FILE", "CHANNEL"].iter().any(|it| it.eq_ignore_ascii_case(word));
                let is_type = is(1, Keyword::Of.into()) && is_container && !is(-1, Keyword::Case.into());
                if is_type { Some(word.to_ascii_uppercase()) } else { usual.get(&word.to_ascii_lowercase()).cloned() }
            }
            _ => None,
        };
        if let Some(spelling) = spelling.filter(|spelling| *spelling != pieces[at].text) {
            pieces[at].text = spelling.into();
        }
    }
}
