//! Why a locality rewrite was applied, or refused.

use super::collapsing::Collapse;
use super::conflict::{Conflict, Need};
use super::copying::Transposition;
use super::jam::Motive;
use super::padding::Obstacle;
use super::replacement::Element;
use super::tiling::Axis;
use super::{fusion, shifting, tile_size, unrolling};
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::LoopId;
use crate::diagnostic::{count, list};
use crate::ir::*;
use crate::transform::explain::{Wording, vector_of};
use crate::transform::record::Phrase;
use crate::transform::vector::replacement::keeps_apart;

fn say(words: String) -> Vec<Phrase> {
    vec![words.into()]
}

fn bytes(count: u64) -> String {
    match count {
        ..10_240 => format!("{count} bytes"),
        10_240..10_485_760 => format!("{} KiB", count >> 10),
        _ => format!("{} MiB", count >> 20),
    }
}

impl Wording<'_> {
    fn name(&self, variable: VariableId) -> &str {
        &self.program.variables[variable].name
    }

    fn forbidding(&self, dependence: &Dependence) -> String {
        format!("the {} dependence {}: {}", dependence.kind, vector_of(dependence), self.example(dependence))
    }

    pub fn tiles(&self, axes: &[Axis], height: Option<Word>, motive: Option<&tile_size::Motive>) -> Vec<Phrase> {
        let sides: Vec<String> =
            axes.iter().map(|it| format!("{} values of {}", it.side, self.name(it.index))).collect();
        let (outer, mut why) =
            (self.index(LoopId::ROOT), format!("a tile of {}", list(&sides, "by").replace(", ", " by ")));
        why += &match height {
            None => format!(" runs through every {outer} before the next tile starts"),
            Some(height) => {
                let leaning = axes.iter().filter(|it| it.skew.slope > 0);
                let slopes: Vec<String> =
                    leaning.map(|it| format!("{} in {}", it.skew.slope, self.name(it.index))).collect();
                let slopes = list(&slopes, "and");
                format!(
                    " runs through {height} values of {outer}, and at each moves back by {slopes}, so that what it reads is ready"
                )
            }
        };
        if let Some(shift) = axes.iter().flat_map(|it| &it.skew.shifts).max().filter(|&&it| it > 0) {
            why += &format!("; later statements lag by up to {shift} more");
        }
        if let Some(&tile_size::Motive { reused, level, cache, before, after }) = motive {
            let (reused, [before, after, size]) =
                (print::place(self.program, reused), [before, after, cache.size].map(bytes));
            why += &format!(
                ". Between two uses of a line of `{reused}` the nest touches {after} instead of {before}; the level {level} cache holds {size}"
            );
        }
        say(why)
    }

    pub fn no_tiles(&self, axis: &Axis, dependence: &Dependence) -> Vec<Phrase> {
        say(format!(
            "cutting {} into tiles is illegal, as it would reverse {}",
            self.name(axis.index),
            self.forbidding(dependence)
        ))
    }

    pub fn no_axis(&self, index: VariableId) -> Vec<Phrase> {
        say(format!("a statement outside the {} loop belongs to no tile in particular", self.name(index)))
    }

    pub fn jam(&self, copies: Word, motive: Option<Motive>) -> Vec<Phrase> {
        let gain = match motive {
            Some(Motive::Reuse(it)) => format!(", and `{}` is loaded once for them all", self.name(it.root)),
            Some(Motive::Latency(it)) => {
                format!(", so that one can go on while another waits for its `{}`", self.name(it.root))
            }
            None => String::new(),
        };
        say(format!("{copies} iterations of {} share one run of the loops inside{gain}", self.index(LoopId::ROOT)))
    }

    /// `reversed` is a dependence of one `group`. Its like in the whole loop has an example in the student's terms.
    pub fn no_jam(&self, group: &Graph, reversed: &Dependence) -> Vec<Phrase> {
        let key = |graph: &Graph, it: &Dependence| {
            (it.kind, it.level, [it.source, it.sink].map(|id| graph.region.accesses[id].place().map(|it| it.span)))
        };
        let own = self.graph.dependences.iter().find(|it| key(self.graph, it) == key(group, reversed));
        let dependence = own.map_or_else(|| Wording::new(group).forbidding(reversed), |it| self.forbidding(it));
        let outer = self.index(LoopId::ROOT);
        say(format!("running several iterations of {outer} together is illegal, as it would reverse {dependence}"))
    }

    pub fn written_out(&self) -> Vec<Phrase> {
        let mut inner: Vec<&str> = self.region.loops.keys().skip(1).map(|id| self.index(id)).collect();
        inner.dedup();
        let (inner, outer) = (list(&inner, "and"), self.index(LoopId::ROOT));
        say(format!("the few iterations of {inner} are written out, which makes {outer} the innermost loop"))
    }

    pub fn not_held(&self, place: &Place) -> Vec<Phrase> {
        let cause = self.graph.dependences.iter().find(|it| !keeps_apart(self.region, it, place));
        let cause = cause.map_or("as the loop changes its subscripts or its own bounds".to_owned(), |it| {
            format!("because of {}", self.forbidding(it))
        });
        say(format!("`{}` cannot stay in a register, {cause}", print::place(self.program, place)))
    }

    pub fn no_collapse(&self, carried: &Dependence) -> Vec<Phrase> {
        say(format!("the iterations could not share one vector, because of {}", self.forbidding(carried)))
    }

    pub fn fusion(&self, refusal: Option<&fusion::Refusal>) -> Vec<Phrase> {
        let ends = |it: &Dependence| (self.access(it.source), self.access(it.sink));
        let outcome = match refusal {
            None => "is legal, as they have the same bounds and no dependence turns round".to_owned(),
            Some(fusion::Refusal::Bounds) => "is illegal, as the bounds or an index may change between them".to_owned(),
            Some(fusion::Refusal::Hoisted(dependence)) => {
                let (a, b) = ends(dependence);
                format!("is illegal, as `{a}` and `{b}` may meet, and vector code reads a fixed element only once")
            }
            Some(fusion::Refusal::Reverses(dependence)) => {
                let (does, did) = match dependence.kind {
                    Kind::Flow => ("overwrite", "read"),
                    Kind::Anti => ("read", "written"),
                    Kind::Output => ("write", "written"),
                };
                let (own, other) = ends(dependence);
                format!("is illegal, as this one could {does} `{own}` before that one had {did} it as `{other}`")
            }
        };
        say(format!("joining this loop to the one before it {outcome}"))
    }

    pub fn outer_fusion(&self, shared: Option<VariableId>) -> Vec<Phrase> {
        let gain = shared.map(|it| format!(", and finds `{}` still in the cache", self.name(it))).unwrap_or_default();
        say(format!("this loop joins the {} loop before it{gain}", self.index(LoopId::ROOT)))
    }
}

pub fn shifted(shift: Word) -> Vec<Phrase> {
    say(format!(
        "this loop runs {} behind the one that it joins, so that no dependence turns round",
        count(shift as usize, "iteration")
    ))
}

pub fn no_shift() -> Vec<Phrase> {
    say(format!("even {} iterations later, ", shifting::LONGEST))
}

pub fn unrolled(program: &Program, head: &For, has_rest: bool) -> Vec<Phrase> {
    let (index, rest) =
        (&program.variables[head.index].name, if has_rest { "; a second loop runs what is left" } else { "" });
    say(format!("{} iterations of {index} share one count and one branch{rest}", unrolling::COPIES))
}

pub fn copied(program: &Program, copy: &Transposition, is_legal: bool) -> Vec<Phrase> {
    let (place, along) = (print::place(program, copy.place), &program.variables[copy.along.index].name);
    let outcome = if is_legal {
        "so it is read from a transposed copy"
    } else {
        "but the nest may change it, so a copy would not do"
    };
    say(format!("`{place}` walks down a column as {along} runs, and is read many times, {outcome}"))
}

pub fn collapsed(program: &Program, collapse: &Collapse, single: &Stmt) -> Vec<Phrase> {
    let [down, along] = [collapse.down, collapse.along].map(|it| &program.variables[it.index].name);
    let all =
        single.as_for().and_then(For::known_trips).map_or("them all".to_owned(), |it| format!("all {it} elements"));
    say(format!(
        "{along} goes through whole rows of {}, which lie end to end, so {down} and {along} become one loop through {all}",
        collapse.row
    ))
}

pub fn padding(program: &Program, need: &Need, obstacle: Option<Obstacle>) -> Vec<Phrase> {
    let (name, row) = (&program.variables[need.variable].name, need.row);
    let walk = format!("a walk down a column of `{name}` moves by {row} words, and reaches only");
    let trouble = match need.conflict {
        Conflict::Banks(reached, all) => format!("{walk} {reached} of the {all} banks"),
        Conflict::Sets(reached, all) => format!("{walk} {reached} of the cache's {all} sets"),
        Conflict::Straddle(lanes) => {
            format!("in rows of {row} words, vectors of `{name}` would not start at multiples of {lanes}")
        }
    };
    let outcome = match obstacle {
        None => format!("so each row gets {}", count((need.gaps.before + need.gaps.after) as usize, "unused word")),
        Some(Obstacle::Contained) => {
            "but an array of its shape is in a record, a file, a channel or the heap".to_owned()
        }
        Some(Obstacle::Conformant) => {
            "but an array of its shape goes where its size is worked out from its bounds".to_owned()
        }
        Some(Obstacle::Collapsed) => "but a collapsed loop needs its rows end to end".to_owned(),
        Some(Obstacle::Size) => "but the program's variables are too large to grow".to_owned(),
    };
    say(format!("{trouble}, {outcome}"))
}

pub fn held(program: &Program, elements: &[Element]) -> Vec<Phrase> {
    let first = print::place(program, &elements[0].place);
    say(match elements.len() - 1 {
        0 => format!("`{first}` stays in a register, since nothing else in the loop can reach it"),
        more => format!(
            "`{first}` and {} stay in registers, since nothing else in the loop can reach them",
            count(more, "other element")
        ),
    })
}
