//! A code as a graph of basic blocks.
//!
//! In SSA form each register is set once, and a block's parameters stand where the textbook has φ-functions. A pass
//! may set a register several times if it then calls [`super::ssa::repair`].

use crate::ir::{BinaryOp, Relation};
use crate::isa::{Frequency, Inlined, InlinedId, Inst, Label, Line, Operand, Reg, Test};
use crate::source::Span;
use cranelift_entity::PrimaryMap;
use smallvec::{SmallVec, smallvec};

/// Its parameters are the code's, and nothing jumps to it.
pub const ENTRY: Label = Label(0);

#[derive(Clone)]
pub struct Graph {
    /// Those that cannot be reached are empty.
    pub blocks: PrimaryMap<Label, Block>,
    pub registers: u32,
    pub inlined: PrimaryMap<InlinedId, Inlined>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub parameters: Vec<Reg>,
    pub lines: Vec<Line>,
    pub exit: Exit,
    /// Where the exit comes from.
    pub span: Span,
    /// Its own mark. A block that only rare ones lead to is rare without one.
    pub frequency: Frequency,
}

#[derive(Clone, Default, PartialEq)]
pub enum Exit {
    /// The last line returns, fails or ends the process.
    #[default]
    Leave,
    /// With a value for each parameter. No other exit may lead to a block that has any.
    Jump(Label, Vec<Operand>),
    /// To the first if the test holds.
    Branch(Test, [Label; 2]),
    /// To the target at that position, or else to the last.
    Switch(Operand, Vec<Label>),
}

impl Exit {
    pub fn targets(&self) -> &[Label] {
        match self {
            Exit::Leave => &[],
            Exit::Jump(target, _) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Switch(_, targets) => targets,
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Label] {
        match self {
            Exit::Leave => &mut [],
            Exit::Jump(target, _) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Switch(_, targets) => targets,
        }
    }

    pub fn operands(&self) -> SmallVec<[Operand; 4]> {
        match self {
            Exit::Leave => smallvec![],
            Exit::Jump(_, arguments) => arguments[..].into(),
            Exit::Branch(test, _) => smallvec![test.a, test.b],
            Exit::Switch(value, _) => smallvec![*value],
        }
    }

    pub fn substitute(&mut self, mut value: impl FnMut(Reg) -> Operand) {
        let mut replace = |operand: &mut Operand| *operand = operand.reg().map_or(*operand, &mut value);
        match self {
            Exit::Leave => {}
            Exit::Jump(_, arguments) => arguments.iter_mut().for_each(replace),
            Exit::Branch(test, _) => [&mut test.a, &mut test.b].into_iter().for_each(replace),
            Exit::Switch(value, _) => replace(value),
        }
    }

    /// Jumps to the first if the relation holds between two ordinals.
    pub fn branch(a: impl Into<Operand>, relation: Relation, b: impl Into<Operand>, targets: [Label; 2]) -> Exit {
        Exit::Branch(Test { op: BinaryOp::Compare(relation), a: a.into(), b: b.into() }, targets)
    }
}

impl Block {
    /// One that does nothing but jump.
    pub fn leading_to(target: Label, arguments: Vec<Operand>, span: Span) -> Block {
        Block { exit: Exit::Jump(target, arguments), span, ..Block::default() }
    }

    /// Adds an instruction that can neither fail nor wait, so that it matters little where it is put down to.
    pub fn push(&mut self, inst: Inst) {
        self.lines.push(Line::new(inst, self.span));
    }

    pub fn arguments(&self) -> &[Operand] {
        if let Exit::Jump(_, arguments) = &self.exit { arguments } else { &[] }
    }

    pub fn arguments_mut(&mut self) -> &mut Vec<Operand> {
        let Exit::Jump(_, arguments) = &mut self.exit else { unreachable!("only a jump leads to a join") };
        arguments
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.lines.iter().map(|line| &line.inst)
    }

    /// The registers that it sets.
    pub fn definitions(&self) -> impl Iterator<Item = Reg> {
        self.parameters.iter().copied().chain(self.insts().filter_map(Inst::dst))
    }

    pub fn substitute(&mut self, mut value: impl FnMut(Reg) -> Operand) {
        self.lines.iter_mut().for_each(|line| line.inst.substitute(&mut value));
        self.exit.substitute(value);
    }
}

impl Graph {
    pub fn register(&mut self, is_real: bool) -> Reg {
        self.registers += 1;
        Reg { number: self.registers - 1, is_real }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(Block::insts)
    }

    /// Adds an instruction that sets a new register to the end of a block.
    pub fn define(&mut self, block: Label, is_real: bool, inst: impl FnOnce(Reg) -> Inst) -> Reg {
        let dst = self.register(is_real);
        self.blocks[block].push(inst(dst));
        dst
    }

    pub fn binary(&mut self, block: Label, op: BinaryOp, a: impl Into<Operand>, b: impl Into<Operand>) -> Reg {
        self.define(block, op.gives_real(), |dst| Inst::Binary { op, dst, a: a.into(), b: b.into() })
    }

    /// Takes a line out, and moves those after it to a new block, which takes the line's result as its parameter.
    /// The old block is left for the caller to end.
    pub fn split_at(&mut self, label: Label, position: usize) -> (Line, Label) {
        let block = &mut self.blocks[label];
        let (lines, exit) = (block.lines.split_off(position + 1), std::mem::take(&mut block.exit));
        let line = block.lines.pop().expect("the line is there");
        let (parameters, span) = (Vec::from_iter(line.inst.dst()), std::mem::replace(&mut block.span, line.span));
        (line, self.blocks.push(Block { parameters, lines, exit, span, frequency: Frequency::Usual }))
    }

    /// Copies blocks, registers and all, and gives the copies. Jumps among them stay among the copies.
    pub fn copy(&mut self, blocks: &[Label]) -> Vec<Label> {
        let copies: Vec<Label> = blocks.iter().map(|&block| self.blocks.push(self.blocks[block].clone())).collect();
        for &copy in &copies {
            for target in self.blocks[copy].exit.targets_mut() {
                *target = blocks.iter().position(|it| it == target).map_or(*target, |at| copies[at]);
            }
        }
        copies
    }

    /// Ends `label` with the lines and the exit of the block that it jumps to. That sets their registers again.
    pub fn append(&mut self, label: Label, next: Block) {
        let block = &mut self.blocks[label];
        for (dst, value) in next.parameters.into_iter().zip(std::mem::take(block.arguments_mut())) {
            block.push(Inst::Move { dst, value });
        }
        block.lines.extend(next.lines);
        (block.exit, block.span) = (next.exit, next.span);
    }
}

/// Something about each register.
#[derive(Clone)]
pub struct ByRegister<T>(Vec<T>, T);

impl<T: Clone + Default> ByRegister<T> {
    pub fn new(graph: &Graph) -> ByRegister<T> {
        // A small vector is made faster than it is cloned.
        ByRegister((0..graph.registers).map(|_| T::default()).collect(), T::default())
    }
}

impl<T> std::ops::Index<Reg> for ByRegister<T> {
    type Output = T;

    fn index(&self, reg: Reg) -> &T {
        self.0.get(reg.number as usize).unwrap_or(&self.1)
    }
}

impl<T: Clone> std::ops::IndexMut<Reg> for ByRegister<T> {
    fn index_mut(&mut self, reg: Reg) -> &mut T {
        if self.0.len() <= reg.number as usize {
            self.0.resize(reg.number as usize + 1, self.1.clone());
        }
        &mut self.0[reg.number as usize]
    }
}

/// Where a register is set.
#[derive(Clone, Copy, Default)]
pub enum Definition {
    #[default]
    Nowhere,
    Parameter(Label, usize),
    Line(Label, usize),
}

impl Definition {
    pub fn all(graph: &Graph) -> ByRegister<Definition> {
        let mut all = ByRegister::new(graph);
        for (label, block) in &graph.blocks {
            (0..).zip(&block.parameters).for_each(|(at, &reg)| all[reg] = Definition::Parameter(label, at));
            for (at, inst) in block.insts().enumerate() {
                if let Some(dst) = inst.dst() {
                    all[dst] = Definition::Line(label, at);
                }
            }
        }
        all
    }

    pub fn block(self) -> Option<Label> {
        match self {
            Definition::Nowhere => None,
            Definition::Parameter(block, _) | Definition::Line(block, _) => Some(block),
        }
    }

    pub fn inst(self, graph: &Graph) -> Option<&Inst> {
        if let Definition::Line(block, at) = self { Some(&graph.blocks[block].lines[at].inst) } else { None }
    }
}
