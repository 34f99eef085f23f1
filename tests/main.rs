//! All the tests that go through the library or the command, as one binary: `cargo test --test all machine::` runs a part.

mod common;

mod assembly;
mod book;
mod cli;
mod consistency;
mod debugger;
mod diagnostics;
mod diagnostics_mistakes;
mod editor;
mod front_end;
mod language;
mod layers;
mod locality;
mod loops;
mod machine;
mod memory;
mod native;
mod pages;
mod parallel;
mod processes;
mod programs;
mod random_programs;
mod simd;
mod stdlib;
mod sweep;
mod vectoriser;
mod warnings;
