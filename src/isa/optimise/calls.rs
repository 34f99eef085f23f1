//! Which codes call or start which, and how often.

use super::Graphs;
use super::shape::Shape;
use crate::isa::{Callee, CodeId, Executable, Inst, MAIN, Role, Service};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

pub struct Calls {
    /// The codes that call one another, each group after all that it calls.
    pub groups: Vec<Vec<CodeId>>,
    pub of: SecondaryMap<CodeId, Usage>,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub sites: usize,
    pub is_recursive: bool,
    /// A block of a shared loop must stay a call, since an error in another thread takes its place.
    pub is_block: bool,
    /// Whether it is called in a loop or a recursion, or by something that is.
    pub is_repeated: bool,
    /// Whether something that is not optimised enters it, so that its parameters must stay as they are.
    pub is_fixed: bool,
    /// Whether any process but the main one may run it.
    pub is_shared: bool,
}

/// The code that an instruction calls or starts, if it names one.
fn entered_by(inst: &Inst) -> Option<CodeId> {
    match *inst {
        Inst::Call { callee: Callee::Direct(code), .. }
        | Inst::Request { service: Service::Spawn { code, .. } | Service::Share { helper: code }, .. } => Some(code),
        _ => None,
    }
}

fn adapters(executable: &Executable) -> impl Iterator<Item = CodeId> {
    executable.codes.iter().filter(|(_, code)| code.role == Role::Adapter).map(|(id, _)| id)
}

impl Calls {
    pub fn new(executable: &Executable, graphs: &mut Graphs) -> Calls {
        let (mut of, mut edges) = (SecondaryMap::<CodeId, Usage>::new(), DiGraph::<(), ()>::new());
        let node = |code: CodeId| NodeIndex::new(code.index());
        executable.codes.keys().for_each(|_| _ = edges.add_node(()));
        for (id, code) in &executable.codes {
            of[id].is_fixed |= matches!(code.role, Role::Process | Role::Adapter);
            of[id].is_block = code.role == Role::Block;
            let insts = || code.lines.iter().map(|line| &line.inst);
            for callee in insts().filter_map(entered_by) {
                edges.add_edge(node(id), node(callee), ());
                of[callee].sites += 1;
                of[callee].is_fixed |= graphs[id].is_none();
                of[callee].is_recursive |= callee == id;
            }
            if insts().any(|inst| matches!(inst, Inst::Call { callee: Callee::Indirect(_), .. })) {
                edges.extend_with_edges(adapters(executable).map(|adapter| (node(id), node(adapter))));
            }
            if let Some(graph) = &mut graphs[id] {
                let shape = Shape::of(graph);
                let looped = shape.order.iter().filter(|&&block| shape.depth(block) > 0);
                let insts = looped.flat_map(|&block| graph.blocks[block].insts());
                insts.filter_map(entered_by).for_each(|callee| of[callee].is_repeated = true);
            }
        }
        let ids = |group: Vec<NodeIndex>| group.iter().map(|node| CodeId::new(node.index())).collect();
        let groups: Vec<Vec<CodeId>> = petgraph::algo::kosaraju_scc(&edges).into_iter().map(ids).collect();
        for (id, _) in executable.codes.iter().filter(|(id, code)| code.role == Role::Process && *id != MAIN) {
            let mut pending = vec![node(id)];
            while let Some(next) = pending.pop() {
                if !std::mem::replace(&mut of[CodeId::new(next.index())].is_shared, true) {
                    pending.extend(edges.neighbors(next));
                }
            }
        }
        for group in groups.iter().rev() {
            for &id in group {
                of[id].is_recursive |= group.len() > 1;
                of[id].is_repeated |= of[id].is_recursive || executable.codes[id].role == Role::Adapter;
                if of[id].is_repeated {
                    edges.neighbors(node(id)).for_each(|callee| of[CodeId::new(callee.index())].is_repeated = true);
                }
            }
        }
        Calls { groups, of }
    }
}

/// Empties the codes that nothing enters any more. They keep their names, for the lists of calls in errors.
pub fn drop_unreached(executable: &mut Executable, graphs: &mut Graphs) {
    let mut is_reached = SecondaryMap::<CodeId, bool>::new();
    let mut pending: Vec<CodeId> = adapters(executable).chain([MAIN]).collect();
    while let Some(id) = pending.pop() {
        match &graphs[id] {
            _ if std::mem::replace(&mut is_reached[id], true) => {}
            Some(graph) => pending.extend(graph.insts().filter_map(entered_by)),
            None => pending.extend(executable.codes[id].lines.iter().filter_map(|line| entered_by(&line.inst))),
        }
    }
    for (id, code) in executable.codes.iter_mut().filter(|(id, _)| !is_reached[*id]) {
        graphs[id] = None;
        code.lines.clear();
        code.labels.clear();
    }
}
