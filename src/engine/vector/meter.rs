//! Keeps the record of what the vector units do.

use crate::isa::pipeline::forecast::SCALAR_LOOP_CYCLES;
use crate::isa::pipeline::record::{ROWS_KEPT, Record, Row, STRIPS_KEPT, Strip, Usage};
use crate::source::Span;
use rustc_hash::FxHashMap;

/// The strip under way.
#[derive(Default)]
pub struct Meter {
    /// Its first instruction, and the cycle before that one's issue.
    opening: Option<(Span, u64)>,
    length: u64,
    usage: Usage,
    rows: Vec<Row>,
}

impl Meter {
    /// Counts an instruction that has worked on `chosen` of its elements.
    #[inline]
    pub fn count(&mut self, row: &Row, chosen: u64) {
        self.opening.get_or_insert((row.span, row.timing.issued.saturating_sub(1)));
        self.length = self.length.max(row.timing.length);
        self.usage.instructions += 1;
        self.usage.elements += chosen;
        self.usage.flops += chosen * row.inst.flops();
        self.usage.scalar_cycles += chosen * row.inst.scalar_cycles();
    }

    pub fn tabulate(&mut self, row: Row) {
        self.rows.extend((self.rows.len() < ROWS_KEPT).then_some(row));
    }

    /// Counts what the strip has spared. `spared` has that for one iteration, by each loop's place.
    pub fn credit(&mut self, spared: &FxHashMap<(Span, Span), u64>, span: Span) {
        let each = self.opening.and_then(|(first, _)| spared.get(&(first, span)));
        self.usage.spared_cycles = each.map_or(0, |each| each * self.length);
    }

    /// Adds the strip to the record. It has ended in `cycle`, and the line at `span` has waited for it.
    pub fn close(&mut self, record: &mut Record, cycle: u64, span: Span, processor: u64, is_counted: bool) {
        let Some((first, opened)) = self.opening.take() else { return };
        let (strip, length) = (std::mem::take(&mut self.usage), std::mem::take(&mut self.length));
        let (Record { usage, timetable, .. }, cycles) = (record, cycle - opened);
        if is_counted {
            usage.instructions += strip.instructions;
            usage.elements += strip.elements;
            usage.flops += strip.flops;
            usage.cycles += cycles;
            usage.spared_cycles += strip.spared_cycles;
            usage.scalar_cycles += strip.scalar_cycles + SCALAR_LOOP_CYCLES * length;
        }
        if self.rows.is_empty() {
            return;
        }
        let totals = timetable.places.entry((first, span)).or_default();
        totals.strips += 1;
        totals.elements += length;
        totals.cycles += cycles;
        if totals.strips <= STRIPS_KEPT && timetable.rows < ROWS_KEPT {
            let rows = self.rows[..self.rows.len().min(ROWS_KEPT - timetable.rows)].to_vec();
            timetable.rows += rows.len();
            timetable.strips.push(Strip { processor, omitted: strip.instructions - rows.len() as u64, rows });
        }
        self.rows.clear();
    }
}
