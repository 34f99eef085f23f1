//! Notes what the report needs to foretell the time of a vector loop on the model.

use crate::depend::affine::Symbols;
use crate::ir::{BinaryOp, Expr, ExprKind, For, Word};
use crate::isa::lower::Lower;
use crate::isa::{Inst, Platform};

/// How many iterations a loop has, or else how many it may have, given the range of its index.
pub(super) fn iterations(head: &For, count: Option<Word>, range: (Word, Word)) -> Result<u64, u64> {
    // The bounds of a tile or a strip move together.
    let up_to = |end: &Expr| {
        let mut symbols = Symbols::default();
        let gap = symbols.form(end).plus(-1, &symbols.form(&head.from)).as_constant()?;
        u64::try_from(gap * i128::from(head.step) + 1).ok()
    };
    let nearer = if head.step > 0 { BinaryOp::Min } else { BinaryOp::Max };
    let most = range.1.abs_diff(range.0).saturating_add(1);
    count.map(|it| it.max(0) as u64).or_else(|| up_to(&head.to)).ok_or_else(|| match &head.to.kind {
        ExprKind::Binary(op, a, b) if *op == nearer => [up_to(a), up_to(b)].into_iter().flatten().fold(most, u64::min),
        _ => most,
    })
}

impl Lower<'_, '_> {
    /// The cycles of the lines from `first` on.
    pub(super) fn cycles_since(&self, first: usize) -> u64 {
        self.b.lines_since(first).iter().map(|line| line.work).sum()
    }

    /// Takes the lines from `top` on as the scalar version of the latest vector loop.
    pub(in crate::isa::lower) fn note_scalar_loop(&mut self, top: usize) {
        if self.context.target.platform == Platform::Host {
            return;
        }
        // How often each line runs in an iteration. All its jumps lead forwards, but for the last.
        let lines = self.b.lines_since(top);
        let (mut often, mut cycles) = (vec![0.0; lines.len() + 1], 1.0);
        often[0] = 1.0;
        for (number, line) in lines.iter().enumerate() {
            let targets = line.inst.targets().iter().map(|&label| self.b.line_of(label).saturating_sub(top));
            let next = line.inst.falls_through().then_some(number + 1);
            let ways: Vec<usize> = targets.chain(next).filter(|&way| way > number).collect();
            let share = often[number] / ways.len() as f64;
            // The arithmetic at the loop's own place is the count, which is in already, and that by which a rewrite gets
            // the old indices from the new, which the loop as written does not have.
            let is_own = line.span == self.b.span && matches!(line.inst, Inst::Binary { .. });
            cycles += if is_own { 0.0 } else { often[number] * line.work as f64 };
            ways.into_iter().for_each(|way| often[way] += share);
        }
        self.executable.strip_loops.last_mut().expect("its strips come first").scalar = cycles;
    }
}
