//! Cuts the editor's stream into messages. `lsp_server` would do it, but allocates whatever length a header claims.

use crate::limits;
use std::io::{self, BufRead, Read};

const HEADER_BYTES: u64 = 1000;

/// The next message's text, unless the editor has gone. After an error there is no telling where another starts.
pub fn receive(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let Some(length) = headers(input)? else { return Ok(None) };
    let mut body = Vec::new();
    let is_whole = input.take(length).read_to_end(&mut body)? as u64 == length;
    // Some editors pass on a file's stray bytes. To skip the change would leave us with an older text than theirs.
    Ok(is_whole.then(|| String::from_utf8_lossy(&body).into_owned()))
}

/// Reads on to the blank line after a `Content-Length`, and gives that.
fn headers(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line);
        let refuse = |why: &str| io::Error::other(format!("`{:.60}` {why}", line.trim().escape_debug().to_string()));
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                let bytes = value.trim().parse().ok().filter(|&bytes| bytes <= limits::MESSAGE_BYTES);
                let why = format!("is not a length of at most {} MiB", limits::MESSAGE_BYTES >> 20);
                length = Some(bytes.ok_or_else(|| refuse(&why))?);
            }
            Some((name, _)) if name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') => {}
            _ if !line.trim().is_empty() => return Err(refuse("is not a header of the Language Server Protocol")),
            _ if length.is_some() => return Ok(length),
            _ => {}
        }
    }
}
