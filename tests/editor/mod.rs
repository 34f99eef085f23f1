//! The formatter and the language server.

mod client;
mod corpus;
mod fmt_command;
mod layouts;
mod manglings;
mod neovim;
mod requests;
mod typing;

use mpas::source::Sources;

/// The text laid out, or the errors that keep it from that.
fn formatted(text: &str) -> Result<String, String> {
    let mut sources = Sources::default();
    match mpas::format::file(&mut sources, "t.mpas", text.as_bytes()) {
        Ok(bytes) => Ok(String::from_utf8(bytes).unwrap()),
        Err(errors) => Err(crate::common::render(&errors, &sources)),
    }
}
