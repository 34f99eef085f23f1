//! The rewrites that let a loop run as vector code. Start with `vectorise`, which says what can do so as it stands.
//!
//! Most are a function from a [`Subject`](super::draft::Subject) to a [`Change`](super::draft::Change), with a row in
//! `catalogue.rs`.

pub mod counting;
pub mod delay;
pub mod expansion;
pub mod fission;
pub mod index_splitting;
pub mod induction;
pub mod inlining;
pub mod interchange;
pub mod lockstep;
pub mod node_splitting;
pub mod outer;
pub mod packing;
pub mod peeling;
pub mod reduction;
pub mod replacement;
pub mod rerolling;
pub mod reversal;
pub mod search;
pub mod skewing;
mod speculation;
pub mod strips;
pub mod substitution;
pub mod triangle;
pub mod vectorise;
pub mod versioning;
