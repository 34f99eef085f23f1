//! Which routine may call which.

use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

pub struct CallGraph {
    /// Every routine that is ever an argument. A call through a parameter may reach any of them.
    pub passed: Vec<RoutineId>,
    /// What each routine calls, in its own statements or its children's, or passes for another to call.
    pub callees: SecondaryMap<RoutineId, Vec<RoutineId>>,
    /// The groups of routines that call one another, each after all the groups that it calls.
    pub groups: Vec<Vec<RoutineId>>,
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        let calls: Vec<_> =
            program.routines.values().map(|routine| visit::calls(|v| v.statements(&routine.body))).collect();
        let mut passed: Vec<RoutineId> = calls.iter().flatten().flat_map(|call| routines_passed(call)).collect();
        passed.sort();
        passed.dedup();
        let mut graph = CallGraph { passed, callees: SecondaryMap::new(), groups: Vec::new() };
        let mut edges = DiGraph::<(), ()>::new();
        program.routines.keys().for_each(|_| _ = edges.add_node(()));
        for (caller, calls) in program.routines.keys().zip(calls) {
            let reached =
                calls.iter().flat_map(|call| graph.targets(&call.callee).iter().copied().chain(routines_passed(call)));
            let mut callees: Vec<RoutineId> = reached.collect();
            callees.sort();
            callees.dedup();
            edges.extend_with_edges(
                callees.iter().map(|callee| (NodeIndex::new(caller.index()), NodeIndex::new(callee.index()))),
            );
            graph.callees[caller] = callees;
        }
        let ids = |group: Vec<NodeIndex>| group.iter().map(|node| RoutineId::new(node.index())).collect();
        graph.groups = petgraph::algo::kosaraju_scc(&edges).into_iter().map(ids).collect();
        graph
    }

    /// The declared routines that a call may enter.
    pub fn targets<'a>(&'a self, callee: &'a Callee) -> &'a [RoutineId] {
        match callee {
            Callee::Routine(routine) => std::slice::from_ref(routine),
            Callee::Parameter(_) => &self.passed,
            Callee::Builtin(_) => &[],
        }
    }

    /// For each routine, whether a call of it may FORK.
    pub fn may_fork(&self, program: &Program) -> SecondaryMap<RoutineId, bool> {
        let is_fork = |statement: &Stmt| matches!(statement.kind, StmtKind::Fork(_));
        self.reaches(|id| visit::any_statement(&program.routines[id].body, is_fork))
    }

    pub fn is_recursive(&self, group: &[RoutineId]) -> bool {
        group.len() > 1 || self.callees[group[0]].contains(&group[0])
    }

    /// For each routine, whether `test` holds for it or for any routine that it may reach.
    pub fn reaches(&self, mut test: impl FnMut(RoutineId) -> bool) -> SecondaryMap<RoutineId, bool> {
        let mut reaches = SecondaryMap::new();
        for group in &self.groups {
            let holds = group.iter().any(|&id| test(id) || self.callees[id].iter().any(|&callee| reaches[callee]));
            group.iter().for_each(|&id| reaches[id] = holds);
        }
        reaches
    }

    /// Calls `update` on every routine, callees first, and again on a recursive group for as long as
    /// it reports a change there.
    pub fn solve(&self, mut update: impl FnMut(RoutineId) -> bool) {
        for group in &self.groups {
            while group.iter().filter(|&&id| update(id)).count() > 0 && self.is_recursive(group) {}
        }
    }
}

pub fn routines_passed(call: &Call) -> impl Iterator<Item = RoutineId> {
    call.arguments.iter().filter_map(|argument| match argument {
        Argument::Routine(Callee::Routine(routine)) => Some(*routine),
        _ => None,
    })
}
