//! The vectorisation report, drawn from the planner's record.

pub mod blocks;
mod dot;
mod json;
mod text;

pub use dot::dot;
pub use json::json;
pub use text::text;
