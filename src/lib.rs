//! A vectorising compiler and parallel machine simulator for Multi-Pascal.
//!
//! [`compile`] lists the passes from text to instructions, and [`run`] joins an engine to a machine.
//! The book's page on the architecture is the map of the rest.

pub mod check;
pub mod cli;
pub mod compile;
pub mod debugger;
pub mod depend;
pub mod diagnostic;
pub mod engine;
pub mod explore;
pub mod format;
pub mod host;
pub mod ir;
pub mod isa;
pub mod limits;
pub mod lint;
pub mod lsp;
pub mod machine;
pub mod report;
pub mod run;
pub mod runtime;
pub mod source;
pub mod stdlib;
pub mod sweep;
pub mod syntax;
pub mod transform;
