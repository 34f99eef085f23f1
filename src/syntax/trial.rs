//! Tries edited tokens on the parser, without making it go through all that it has accepted before.
//!
//! A finished `BEGIN ... END` leaves the parser in the same state as `BEGIN END` does, so its inside is left out.

use super::token::{Keyword, Spanned};
use super::{Stuck, attempt};
use bumpalo::Bump;

/// Where the parser gets stuck, if anywhere. It must be known to take the first `accepted` tokens.
pub fn trial(tokens: &[Spanned], accepted: usize) -> Option<Stuck> {
    let (mut kept, mut open) = (Vec::<Spanned>::new(), Vec::<usize>::new());
    for &(token, span) in &tokens[..accepted] {
        if token.opens_block(open.last().map(|&at| kept[at].0)) {
            open.push(kept.len());
        } else if token == Keyword::End.into()
            && let Some(opener) = open.pop()
            && kept[opener].0 == Keyword::Begin.into()
        {
            kept.truncate(opener + 1);
        }
        kept.push((token, span));
    }
    let left_out = accepted - kept.len();
    kept.extend(&tokens[accepted..]);
    attempt(&Bump::new(), &kept).err().map(|stuck| Stuck { at: stuck.at + left_out, ..stuck })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Origin, Sources};

    #[test]
    fn it_gets_stuck_where_the_whole_parse_does() {
        let text = "PROGRAM t; TYPE r = RECORD CASE b: BOOLEAN OF TRUE: (x: RECORD END) END;
            PROCEDURE p; BEGIN CASE x OF 1: BEGIN y END END; VAR v: RECORD CASE CHAR OF 'a': () END; BEGIN z END END;
            BEGIN IF a THEN BEGIN b END ELSE REPEAT BEGIN c; d END UNTIL e END.";
        let mut sources = Sources::default();
        let whole = crate::syntax::tokens(sources.add("", Origin::File, text.as_bytes()));
        assert!(trial(&whole, whole.len()).is_none());
        for missing in 0..whole.len() {
            let tokens = [&whole[..missing], &whole[missing + 1..]].concat();
            let [short, long] = [trial(&tokens, missing), attempt(&Bump::new(), &tokens).err()];
            assert_eq!(short.map(|it| (it.at, it.expected)), long.map(|it| (it.at, it.expected)));
        }
    }
}
