//! Gives the commonest requests of the main process a way through a [`Shelf`], with the request as the rare way.

use super::calls::Calls;
use super::graph::{Block, Exit, Graph};
use crate::ir::{BinaryOp, Relation, Word};
use crate::isa::*;

/// Larger objects take longer to clear than to ask for.
const LARGEST_OBJECT: Word = 64;
/// Up to this many words are cleared by a store each, which other passes can see through.
const FEW_WORDS: Word = 8;

pub struct Shortcuts {
    /// Whether the main process has the files to itself, and whether it reads them by the character.
    has_files_alone: bool,
    reads_characters: bool,
}

impl Shortcuts {
    pub fn new(executable: &Executable, calls: &Calls) -> Shortcuts {
        let shared = executable.codes.iter().filter(|(id, _)| calls.of[*id].is_shared);
        let uses_files =
            |line: &Line| matches!(line.inst, Inst::Request { service: Service::File(..) | Service::Format(_), .. });
        let has_files_alone = !shared.flat_map(|(_, code)| &code.lines).any(uses_files);
        Shortcuts { has_files_alone, reads_characters: executable.reads_characters }
    }

    /// For a code that only the main process runs. The graph needs repair afterwards.
    pub fn add(&self, graph: &mut Graph, executable: &mut Executable) {
        let Executable { shelves, static_words, target, .. } = executable;
        let mut new_shelf = || Shelf(std::mem::replace(static_words, *static_words + Shelf::WORDS) as Word);
        for label in graph.blocks.keys() {
            for at in (0..graph.blocks[label].lines.len()).rev() {
                let lines = &graph.blocks[label].lines;
                let Inst::Request { service, ref operands, .. } = lines[at].inst else { continue };
                let ends_write =
                    matches!(lines.get(at + 1), Some(Line { inst: Inst::Request { service: Service::Write, .. }, .. }));
                match (service, &operands[..]) {
                    (Service::New | Service::Dispose, &[ref pointer @ .., Operand::Int(words @ ..=LARGEST_OBJECT)])
                        if !target.is_multicomputer =>
                    {
                        let known = shelves.objects.iter().find(|it| it.0 == words).map(|it| it.1);
                        let shelf = known.unwrap_or_else(|| shelves.objects.push_mut((words, new_shelf())).1);
                        match *pointer {
                            [pointer] => dispose(graph, label, at, shelf, pointer),
                            _ => new(graph, label, at, shelf, words),
                        }
                    }
                    (Service::File(op @ (FileOp::ReadChar | FileOp::Eof | FileOp::Eoln), _), [Operand::Int(INPUT)])
                        if self.has_files_alone && self.reads_characters =>
                    {
                        read(graph, label, at, *shelves.input.get_or_insert_with(&mut new_shelf), op);
                    }
                    (Service::Format(Format::Char), &[Operand::Int(OUTPUT), character, Operand::Int(1)])
                        if self.has_files_alone && ends_write =>
                    {
                        write(graph, label, at, *shelves.output.get_or_insert_with(&mut new_shelf), character);
                    }
                    _ => {}
                }
            }
        }
    }
}

fn access(regions: Regions) -> Access {
    Access { regions, ..Access::default() }
}

/// The two ways round a request, which has moved to the rare one.
struct Ways<'a> {
    graph: &'a mut Graph,
    usual: Label,
    rare: Label,
    shelf: Shelf,
    count: Reg,
}

impl<'a> Ways<'a> {
    /// The request is made if the shelf's count is `limit`.
    fn new(graph: &'a mut Graph, label: Label, at: usize, shelf: Shelf, limit: Word) -> Ways<'a> {
        let (line, after) = graph.split_at(label, at);
        let onwards = Block::leading_to(after, Vec::from_iter(line.inst.dst().map(Operand::Reg)), line.span);
        let rare = graph.blocks.push(Block { lines: vec![line], frequency: Frequency::Rare, ..onwards.clone() });
        let (usual, from) = (graph.blocks.push(onwards), Operand::Int(shelf.0).into());
        let count = graph.define(label, false, |dst| Inst::Load { dst, from, access: access(Regions::RUNTIME) });
        graph.blocks[label].exit = Exit::branch(count, Relation::Equal, limit, [rare, usual]);
        Ways { graph, usual, rare, shelf, count }
    }

    fn binary(&mut self, op: BinaryOp, a: impl Into<Operand>, b: Word) -> Reg {
        self.graph.binary(self.usual, op, a, b)
    }

    fn store(&mut self, to: Address, value: impl Into<Operand>, regions: Regions) {
        self.graph.blocks[self.usual].push(Inst::Store { to, value: value.into(), access: access(regions) });
    }

    fn top(&self) -> Address {
        Address::from(Operand::Reg(self.count)).plus(self.shelf.0)
    }

    fn count_by(&mut self, step: Word) {
        self.count = self.binary(BinaryOp::WrappingAdd, self.count, step);
        self.store(Operand::Int(self.shelf.0).into(), self.count, Regions::RUNTIME);
    }

    fn push(&mut self, item: impl Into<Operand>) {
        self.count_by(1);
        self.store(self.top(), item, Regions::RUNTIME);
    }

    fn pop(&mut self) -> Reg {
        let from = self.top();
        let item =
            self.graph.define(self.usual, false, |dst| Inst::Load { dst, from, access: access(Regions::RUNTIME) });
        self.count_by(-1);
        item
    }

    fn reply(&mut self, value: impl Into<Operand>) {
        let value = value.into();
        self.graph.blocks[self.usual].arguments_mut().fill(value);
    }

    fn name_shelf_in_request(&mut self) {
        if let Inst::Request { operands, .. } = &mut self.graph.blocks[self.rare].lines[0].inst {
            operands.push(self.shelf.0.into());
        }
    }
}

/// As `Allocator::new_object`.
fn new(graph: &mut Graph, label: Label, at: usize, shelf: Shelf, words: Word) {
    let mut ways = Ways::new(graph, label, at, shelf, 0);
    let pointer = ways.pop();
    let object = Address::from(Operand::Reg(ways.binary(BinaryOp::And, pointer, POINTER_ADDRESS)));
    // No pointer that has been followed goes stale by this.
    ways.store(object.plus(-1), pointer, Regions::RUNTIME);
    if words <= FEW_WORDS {
        (0..words).for_each(|word| ways.store(object.plus(word), 0, Regions::HEAP));
    } else {
        ways.graph.blocks[ways.usual].push(Inst::Clear { at: object, words: words as u64 });
    }
    ways.reply(pointer);
    ways.name_shelf_in_request();
}

/// As `Allocator::dispose`.
fn dispose(graph: &mut Graph, label: Label, at: usize, shelf: Shelf, pointer: Operand) {
    let address = graph.register(false);
    let follow = graph.blocks[label].lines[at].with(Inst::Follow { dst: address, pointer });
    graph.blocks[label].lines.insert(at, follow);
    let mut ways = Ways::new(graph, label, at + 1, shelf, Shelf::CAPACITY);
    let generation = ways.binary(BinaryOp::And, pointer, !POINTER_ADDRESS);
    ways.store(Address::from(Operand::Reg(address)).plus(-1), generation, Regions::HEADERS);
    let successor = ways.binary(BinaryOp::WrappingAdd, pointer, POINTER_ADDRESS + 1);
    ways.push(successor);
    ways.name_shelf_in_request();
}

/// While a character is on the shelf, neither the line nor the file has ended.
fn read(graph: &mut Graph, label: Label, at: usize, shelf: Shelf, op: FileOp) {
    let mut ways = Ways::new(graph, label, at, shelf, 0);
    let reply = if op == FileOp::ReadChar { ways.pop().into() } else { Operand::Int(0) };
    ways.reply(reply);
}

fn write(graph: &mut Graph, label: Label, at: usize, shelf: Shelf, character: Operand) {
    let end = graph.blocks[label].lines.remove(at + 1);
    let mut ways = Ways::new(graph, label, at, shelf, Shelf::CAPACITY);
    ways.graph.blocks[ways.rare].lines.push(end);
    ways.push(character);
}
