//! Text and JSON, from plain data.

pub mod diagnostics;
pub mod loops;
