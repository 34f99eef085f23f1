//! The vectorisation report, drawn from the planner's record.

mod dot;
mod json;
mod text;

pub use dot::dot;
pub use json::json;
pub use text::text;
