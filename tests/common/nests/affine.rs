//! Nests whose bounds and subscripts are all affine and known, so that running through them finds
//! every dependence that there is. Some have conditions, and a VAR parameter `f` that is the array `a`.

use super::{INDICES, pick};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

/// A constant, and a coefficient for each enclosing loop.
pub struct Form(i64, Vec<i64>);

pub struct Element(&'static str, Vec<Form>);

pub enum Node {
    Loop {
        line: usize,
        from: Form,
        to: Form,
        step: i64,
        body: Vec<Node>,
    },
    Assign {
        line: usize,
        target: Element,
        source: Element,
    },
    /// Runs the first if the form is positive, and else the second.
    Choice(Form, Box<[Node; 2]>),
}

/// Two accesses to one element, the earlier first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Collision {
    pub array: &'static str,
    pub lines: (usize, usize),
    pub writes: (bool, bool),
    pub distances: Vec<i64>,
}

/// A loop by its line, its step, and its index's value.
type Iteration = (usize, i64, i64);
/// For each element, its accesses in order: the line, whether it writes, and the iterations that it is in.
type Trace = BTreeMap<(&'static str, Vec<i64>), Vec<(usize, bool, Vec<Iteration>)>>;

impl Form {
    fn random(rng: &mut Rng, depth: usize, constants: std::ops::RangeInclusive<i64>, coefficients: &[i64]) -> Form {
        Form(rng.i64(constants), (0..depth).map(|_| pick(rng, coefficients)).collect())
    }

    fn text(&self) -> String {
        let terms = self.1.iter().zip(INDICES).filter(|(factor, _)| **factor != 0);
        terms.fold(self.0.to_string(), |text, (factor, index)| format!("{text} + {factor} * {index}"))
    }

    fn value(&self, open: &[Iteration]) -> i64 {
        self.0 + self.1.iter().zip(open).map(|(factor, iteration)| factor * iteration.2).sum::<i64>()
    }
}

impl Element {
    fn random(rng: &mut Rng, depth: usize, is_plain: bool) -> Element {
        let (array, rank) = pick(rng, &[("a", 1), ("u", 2), ("f", 1)][..if is_plain { 2 } else { 3 }]);
        Element(array, (0..rank).map(|_| Form::random(rng, depth, -4..=4, &[0, 0, 0, 1, 1, 1, -1, 2, -2, 3])).collect())
    }

    fn text(&self) -> String {
        format!("{}[{}]", self.0, self.1.iter().map(Form::text).collect::<Vec<_>>().join(", "))
    }
}

impl Node {
    /// A plain nest has no conditions and no second names.
    pub fn affine(rng: &mut Rng, is_plain: bool) -> Node {
        Node::random(rng, 0, &mut 1, is_plain)
    }

    /// Each node takes the next line.
    fn random(rng: &mut Rng, depth: usize, last_line: &mut usize, is_plain: bool) -> Node {
        if !is_plain && depth > 0 && rng.u8(..5) == 0 {
            let condition = Form::random(rng, depth, -3..=3, &[0, 1, -1]);
            return Node::Choice(condition, [(); 2].map(|()| Node::random(rng, depth, last_line, is_plain)).into());
        }
        *last_line += 1;
        let line = *last_line;
        if depth == INDICES.len() || (depth > 0 && rng.u8(..3) > 0) {
            let [target, source] = [(); 2].map(|()| Element::random(rng, depth, is_plain));
            return Node::Assign { line, target, source };
        }
        let [low, high] = [-2..=2, 0..=5].map(|constants| Form::random(rng, depth, constants, &[0, 0, 0, 0, 0, 1, -1]));
        let (from, to, step) = if rng.u8(..4) > 0 { (low, high, 1) } else { (high, low, -1) };
        let body = (0..rng.usize(1..=3)).map(|_| Node::random(rng, depth + 1, last_line, is_plain)).collect();
        Node::Loop { line, from, to, step, body }
    }

    pub fn program(&self) -> String {
        let variables = "TYPE Row = ARRAY [-200..200] OF REAL; VAR a: Row; u: ARRAY [-200..200] OF Row";
        format!(
            "PROGRAM T; {variables}; PROCEDURE P(VAR f: Row); VAR i, j, k: INTEGER; BEGIN{} END; BEGIN P(a) END.",
            self.text(0)
        )
    }

    fn text(&self, depth: usize) -> String {
        match self {
            Node::Assign { target, source, .. } => format!("\n{} := {};", target.text(), source.text()),
            Node::Choice(condition, arms) => {
                format!(
                    " IF {} > 0 THEN BEGIN{} END ELSE BEGIN{} END;",
                    condition.text(),
                    arms[0].text(depth),
                    arms[1].text(depth)
                )
            }
            Node::Loop { from, to, step, body, .. } => {
                let direction = if *step > 0 { "TO" } else { "DOWNTO" };
                let body: String = body.iter().map(|node| node.text(depth + 1)).collect();
                format!("\nFOR {} := {} {direction} {} DO BEGIN{body} END;", INDICES[depth], from.text(), to.text())
            }
        }
    }

    fn run(&self, open: &[Iteration], trace: &mut Trace) {
        match self {
            Node::Assign { line, target, source } => {
                for (Element(array, subscripts), writes) in [(source, false), (target, true)] {
                    let element = (
                        if *array == "f" { "a" } else { *array },
                        subscripts.iter().map(|form| form.value(open)).collect(),
                    );
                    trace.entry(element).or_default().push((*line, writes, open.to_vec()));
                }
            }
            Node::Choice(condition, arms) => arms[usize::from(condition.value(open) <= 0)].run(open, trace),
            Node::Loop { line, from, to, step, body } => {
                for count in 0..=(to.value(open) - from.value(open)) * step {
                    let inner = [open, &[(*line, *step, from.value(open) + count * step)]].concat();
                    body.iter().for_each(|node| node.run(&inner, trace));
                }
            }
        }
    }

    pub fn collisions(&self) -> BTreeSet<Collision> {
        let (mut trace, mut collisions) = (Trace::new(), BTreeSet::new());
        self.run(&[], &mut trace);
        for ((array, _), accesses) in &trace {
            for (position, first) in accesses.iter().enumerate() {
                for second in accesses[position + 1..].iter().filter(|second| first.1 || second.1) {
                    let shared = first.2.iter().zip(&second.2).take_while(|(a, b)| a.0 == b.0);
                    let distances = shared.map(|(a, b)| (b.2 - a.2) * a.1).collect();
                    collisions.insert(Collision {
                        array,
                        lines: (first.0, second.0),
                        writes: (first.1, second.1),
                        distances,
                    });
                }
            }
        }
        collisions
    }
}
