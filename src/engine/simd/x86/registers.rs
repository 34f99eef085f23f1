//! Gives each value of a kernel a vector register, or scratch memory when those run out.

use super::{Home, Kernel, Phase, SPARE, Step, Value, Vector};
use std::cmp::Reverse;

impl Kernel<'_> {
    /// What is carried comes first, then what changes from strip to strip. What stays the same gets the rest.
    pub(super) fn allocate(&mut self) {
        let steps = self.steps;
        let order: Vec<(Value, Step)> =
            [Phase::Before, Phase::EachStrip, Phase::After].into_iter().flat_map(|it| steps.of(it)).collect();
        let count = steps.all.len();
        let (mut last_use, mut lasts, mut uses) = (vec![0; count], vec![false; count], vec![0; count]);
        for &(user, step) in &order {
            for value in step.operands() {
                last_use[value] = user;
                lasts[value] |= steps.phases[value] != steps.phases[user];
                uses[value] += usize::from(steps.phases[user] == Phase::EachStrip);
            }
        }
        let (mut free, mut fresh) = (Vec::new(), SPARE.len() as Vector..if self.is_wide { 32 } else { 16 });
        self.homes = vec![Home::Scratch(0); count];
        let (carried, mut fixed): (Vec<Value>, Vec<Value>) =
            (0..count).filter(|&value| lasts[value]).partition(|&value| matches!(steps.all[value], Step::Carried(_)));
        // Half of the registers are left for the strip's own values.
        let mut for_carried = fresh.by_ref().take(if self.is_wide { 16 } else { 6 });
        carried.into_iter().for_each(|value| self.homes[value] = self.home_in(for_carried.next()));
        for &(value, step) in &order {
            let mut dying: Vec<Value> = step.operands().filter(|&it| last_use[it] == value && !lasts[it]).collect();
            dying.sort_unstable();
            dying.dedup();
            free.extend(dying.into_iter().map(|operand| self.homes[operand]));
            if step.has_value() && !lasts[value] {
                let register = free.iter().rposition(|home| matches!(home, Home::Register(_)));
                let known = register.map(|at| free.remove(at)).or_else(|| fresh.next().map(Home::Register));
                self.homes[value] = known.or_else(|| free.pop()).unwrap_or_else(|| self.home_in(None));
            }
        }
        fixed.sort_by_key(|&value| Reverse(uses[value]));
        fixed.into_iter().for_each(|value| self.homes[value] = self.home_in(fresh.next()));
    }

    fn home_in(&mut self, register: Option<Vector>) -> Home<Vector> {
        register.map_or_else(|| Home::Scratch(self.scratch(self.lanes)), Home::Register)
    }
}
