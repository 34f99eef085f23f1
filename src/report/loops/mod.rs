//! The vectorisation report, drawn from the planner's record.

pub mod blocks;
mod dot;
mod figures;
mod json;
mod listing;
mod text;

pub use dot::dot;
pub use json::json;
pub use listing::listed;
pub(super) use text::aligned;
pub use text::{explanation, nest, text};
