//! The vectorisation report, drawn from the planner's record.

mod json;
mod text;

pub use json::json;
pub use text::text;
