//! Every transformation by name, and the tables of those that the planner tries on each FOR loop.
//!
//! A name here is all that `--enable`, `--disable` and the reports need. A row in one of the tables is all that the
//! planner needs: it keeps the rewrite where its estimates show a gain. `vector/reversal.rs` is a short example.

use super::draft::{Attempt, Change, Subject};
use super::{block, vector};
use enumflags2::bitflags;

/// Those for processes, then those for vectors, and from `Fusion` on those for locality.
#[bitflags]
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, clap::ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Transform {
    Doall,
    Privatisation,
    ParallelReduction,
    Alignment,
    Coalescing,
    Wavefront,
    Doacross,
    Inlining,
    Counting,
    Search,
    InductionVariables,
    ForwardSubstitution,
    ScalarExpansion,
    ScalarReplacement,
    NodeSplitting,
    DelayedStore,
    Renaming,
    Rerolling,
    Reversal,
    Skewing,
    Peeling,
    IndexSplitting,
    Versioning,
    OuterLoop,
    Reordering,
    #[value(alias = "distribution")]
    Fission,
    Interchange,
    Masking,
    GatherScatter,
    Reduction,
    Scan,
    Packing,
    StripMining,
    Fusion,
    Shifting,
    Collapsing,
    Copying,
    #[value(alias = "blocking")]
    Tiling,
    TimeSkewing,
    UnrollAndJam,
    Unrolling,
    Padding,
    TreeHeightReduction,
}

type Rewrite = fn(&Subject) -> Option<Change>;

/// The rewrites that remove dependences. Induction variables come first, since their first values can
/// then be substituted; the others need the plain subscripts that those two leave.
pub(super) const REMOVALS: &[(Transform, Rewrite)] = &[
    (Transform::InductionVariables, vector::induction::rewrite),
    (Transform::ForwardSubstitution, vector::substitution::rewrite),
    (Transform::ScalarExpansion, vector::expansion::rewrite),
    (Transform::ScalarReplacement, vector::replacement::rewrite),
    (Transform::Reduction, vector::reduction::rewrite),
    (Transform::Packing, vector::packing::rewrite),
    (Transform::NodeSplitting, vector::node_splitting::rewrite),
    (Transform::DelayedStore, vector::delay::rewrite),
    (Transform::Renaming, block::renaming::rewrite),
];

type Reshaping = fn(&Subject) -> Attempt;

/// The rewrites that give a loop other bounds. At most one is applied.
pub(super) const RESHAPINGS: &[(Transform, Reshaping)] = &[
    (Transform::Rerolling, vector::rerolling::rewrite),
    (Transform::Interchange, vector::triangle::rewrite),
    (Transform::Reversal, vector::reversal::rewrite),
    (Transform::Skewing, vector::skewing::rewrite),
];

impl Transform {
    /// Those that make a loop parallel.
    pub const PARALLEL: [Transform; 7] = {
        use Transform::*;
        [Doall, Privatisation, ParallelReduction, Alignment, Coalescing, Wavefront, Doacross]
    };

    /// What the command line and the JSON call it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl std::fmt::Display for Transform {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Transform::GatherScatter => f.write_str("gather/scatter"),
            Transform::OuterLoop => f.write_str("outer-loop vectorisation"),
            Transform::Search => f.write_str("searching in strips"),
            Transform::UnrollAndJam => f.write_str(self.name()),
            Transform::TreeHeightReduction => f.write_str("tree-height reduction"),
            _ => f.write_str(&self.name().replace('-', " ")),
        }
    }
}
