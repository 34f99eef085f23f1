//! Which registers hold a value that is yet to be used. A suspended call keeps only those.

use super::{Code, Reg};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// For each line at which the code may be suspended, the registers that it needs to go on from there.
pub fn at_suspensions(code: &Code) -> FxHashMap<u32, Vec<Reg>> {
    // A register's kind is its lowest bit here.
    let bit = |reg: Reg| 2 * reg.number as usize + usize::from(reg.is_real);
    let reg = |bit: usize| Reg { number: bit as u32 / 2, is_real: bit % 2 == 1 };
    let empty = FixedBitSet::with_capacity(2 * code.registers as usize);
    let mut at_labels: FxHashMap<u32, FixedBitSet> = code.labels.values().map(|&line| (line, empty.clone())).collect();
    let mut kept = FxHashMap::default();
    // Each backward pass carries liveness round one more level of loops.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut live = empty.clone();
        for (number, line) in (0..code.lines.len() as u32).zip(&code.lines).rev() {
            if !line.inst.falls_through() {
                live.clear();
            }
            line.inst.targets().iter().for_each(|&label| live.union_with(&at_labels[&code.labels[label]]));
            line.inst.dst().into_iter().for_each(|dst| live.remove(bit(dst)));
            if line.inst.may_suspend() {
                kept.insert(number, live.ones().map(reg).collect());
            }
            live.extend(line.inst.uses().map(bit));
            if let Some(known) = at_labels.get_mut(&number).filter(|known| **known != live) {
                known.clone_from(&live);
                changed = true;
            }
        }
    }
    kept
}
