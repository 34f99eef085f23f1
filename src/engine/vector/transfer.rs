//! The vector instructions that load and store.

use super::registers::{Elements, Extent, NOTHING};
use super::{Failing, Vectors};
use crate::ir::Word;
use crate::isa::pipeline::{Banks, Footprint};
use crate::isa::{Assembled, VectorInst};
use crate::runtime::memory::Memory;
use crate::runtime::request::Element;
use crate::source::Span;

/// Where the elements are.
#[derive(Clone, Copy)]
struct Route {
    first: Word,
    /// Without one, the instruction's first operand has the offsets.
    stride: Option<Word>,
    extent: Extent,
}

impl Route {
    #[inline]
    fn address(self, it: &Elements, element: usize) -> Word {
        self.first.wrapping_add(self.stride.map_or(it.a[element], |stride| stride.wrapping_mul(element as Word)))
    }

    /// Each element that is moved, with its address.
    #[inline]
    fn moves(self, it: &Elements) -> impl Iterator<Item = (usize, Word)> {
        let moved = (0..it.a.len()).filter(move |&element| self.extent == Extent::All || it.is_chosen(element));
        moved.map(move |element| (element, self.address(it, element)))
    }

    /// The words that it goes through, if they all exist.
    fn footprint(self, it: &Elements, memory: &Memory, banks: Option<Banks>) -> Result<Footprint, Failing> {
        let (first, length) = (self.first, it.a.len());
        let addresses = || self.moves(it).map(|(_, address)| address);
        let (footprint, ends) = match self.stride {
            Some(stride) => {
                let last = stride.checked_mul(length as Word - 1).and_then(|words| first.checked_add(words));
                (Footprint::Strided { first, stride, length: length as u64 }, last.map(|last| (first, last)))
            }
            None => {
                let ends = addresses().min().zip(addresses().max());
                let each = (0..length).map(|element| it.is_chosen(element).then(|| self.address(it, element)));
                let ((low, high), stalls) = (ends.unwrap_or((-1, -1)), banks.map_or(0, |it| it.stalls_among(each)));
                (Footprint::Scattered { low, high, stalls }, ends)
            }
        };
        let is_whole = ends.is_some_and(|(a, b)| memory.holds(a.min(b), a.abs_diff(b).saturating_add(1)));
        match (!is_whole).then(|| addresses().find(|&address| !memory.holds(address, 1))).flatten() {
            Some(address) => Err([address, 1, 0, 0]),
            None => Ok(footprint),
        }
    }
}

impl Vectors<'_> {
    pub(super) fn transfer(
        &mut self,
        inst: &VectorInst,
        [x, y, z]: [Word; 3],
        span: Span,
    ) -> Result<Footprint, Failing> {
        let (start, offsets, value) = match *inst {
            VectorInst::Load { from, .. } | VectorInst::Assembled(Assembled::LoadChosen { from, .. }) => {
                (from.offset, None, None)
            }
            VectorInst::Store { to, value } => (to.offset, None, Some(value)),
            VectorInst::Gather { offsets, .. } => (0, Some(offsets), None),
            VectorInst::Scatter { offsets, value, .. } => (0, Some(offsets), Some(value)),
            _ => unreachable!("it uses a bus"),
        };
        let extent = if let VectorInst::Load { .. } = inst { Extent::All } else { Extent::Chosen };
        let route = Route { first: x.wrapping_add(start), stride: offsets.is_none().then_some(y), extent };
        let sources = [offsets.map_or(NOTHING, |it| (it, y)), value.map_or(NOTHING, |it| (it, z))];

        let (memory, own) = (self.memory, &mut self.own);
        let banks = own.pipeline.as_ref().and_then(|pipeline| Banks::of(pipeline.unit()));
        let it = own.registers.elements(sources);
        let footprint = route.footprint(&it, memory, banks)?;
        if self.lists_elements {
            own.touched.extend(route.moves(&it).map(|(element, address)| Element {
                is_chosen: it.is_chosen(element),
                address,
                is_write: value.is_some(),
                span,
            }));
        }
        let is_block = route.stride == Some(1) && (extent == Extent::All || it.is_whole());
        match inst.dst() {
            None if is_block => memory.write(route.first, it.b),
            None => route.moves(&it).for_each(|(element, address)| memory.store(address, it.b[element])),
            Some(dst) => own.registers.set((dst, extent), sources, |it, out| {
                match is_block {
                    true => memory.read_into(route.first, out),
                    false => route.moves(it).for_each(|(element, address)| out[element] = memory.load(address)),
                }
                Ok(())
            })?,
        }
        Ok(footprint)
    }
}
