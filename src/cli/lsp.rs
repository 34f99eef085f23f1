//! `mpas lsp`

use super::console::Console;
use super::load::find_unit;
use super::{Done, Failure};
use crate::lsp::{self, Ending};
use clap::Args;
use std::io;

#[derive(Args)]
pub struct Lsp {
    /// Talk on standard input and output, as it always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

pub fn lsp(console: &Console) -> Done {
    match lsp::serve(io::stdin().lock(), io::stdout(), find_unit) {
        Ok(Ending::Orderly) => Ok(()),
        // The protocol asks for this status.
        Ok(Ending::Abrupt) => Err(Failure::Source),
        Err(error) => Err(console.refuse(format!("cannot talk to the editor: {error}"))),
    }
}
