//! A whole machine folded on to one processor, for a baseline.
//!
//! Each process is still given a processor of the whole machine, but only `%SELF` can tell.

use super::placement::Placement;
use super::{ProcessId, Runtime};

pub struct Folding {
    placement: Placement,
    /// For each place in the table of processes, where that process believes that it is.
    places: Vec<u32>,
}

impl Folding {
    pub fn place_of(&self, id: ProcessId) -> u32 {
        self.places[id.index()]
    }

    pub fn arrive(&mut self, id: ProcessId, processor: u32) {
        self.places.resize(self.places.len().max(id.index() + 1), 0);
        self.places[id.index()] = processor;
        self.placement.arrive(processor);
    }

    pub fn leave(&mut self, id: ProcessId) {
        self.placement.leave(self.place_of(id));
    }
}

impl Runtime<'_> {
    /// Lets its one processor stand for so many. This comes before the run.
    pub fn fold(&mut self, processors: u32) {
        let mut folding = Folding { placement: Placement::new(processors), places: Vec::new() };
        folding.arrive(ProcessId(0), 0);
        self.folding = Some(Box::new(folding));
    }

    /// The processors as the program sees them.
    #[inline]
    pub(super) fn apparent_placement(&mut self) -> &mut Placement {
        self.folding.as_mut().map_or(&mut self.placement, |folding| &mut folding.placement)
    }
}
