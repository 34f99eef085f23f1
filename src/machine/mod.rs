pub mod description;
pub mod topology;

/// Model time, in units.
pub type Time = u64;
