//! Who could run a loop's iterations side by side.

/// The processors or threads that loops are planned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Nobody has asked for parallel loops.
    None,
    /// The processors of a modelled machine with one memory, and the costs of its TIMING.
    Processors { count: u64, cycle: u64, create: u64, channel: u64 },
    /// Those of a machine on which a child cannot read its parent's variables.
    Multicomputer,
    /// This computer's threads.
    Threads { count: u64 },
}
