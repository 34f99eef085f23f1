//! A FORALL under construction. Each transformation adds its variables and its statements to the parts.
//!
//! ```text
//! before;
//! FORALL worker := ... DO BEGIN
//!   opening;
//!   (for each chunk of iterations that the schedule gives it) before_chunk; the loop; after_chunk;
//!   closing
//! END;
//! FOR worker := ... DO inspect;
//! IF in doubt THEN the loop as written ELSE FOR worker := ... DO gather;
//! after
//! ```

use crate::ir::edit::{Editor, Rename};
use crate::ir::*;
use crate::source::Span;

pub struct Gang {
    routine: RoutineId,
    /// Where what is added is put down to.
    pub span: Span,
    /// A child's number, and the variable that the parent counts the children in. They lie in `0..most`.
    pub worker: Expr,
    counter: Place,
    pub most: Word,
    /// The chunk in progress: whether it holds the loop's last iteration, and a number above 0 that grows
    /// from each chunk to the next.
    pub is_final: Expr,
    pub ordinal: Expr,
    /// What the size of a block is rounded up to a multiple of.
    pub granule: Word,
    shared: Vec<VariableId>,
    own: Vec<VariableId>,
    copies: Vec<(VariableId, VariableId)>,
    doubt: Option<Place>,
    pub before: Vec<Stmt>,
    pub opening: Vec<Stmt>,
    pub before_chunk: Vec<Stmt>,
    pub after_chunk: Vec<Stmt>,
    pub closing: Vec<Stmt>,
    pub inspect: Vec<Stmt>,
    pub gather: Vec<Stmt>,
    pub after: Vec<Stmt>,
}

/// An array with an element for each worker.
pub struct Slots {
    pub array: Place,
    /// A child's element, and the one that the parent has come to.
    pub own: Place,
    pub each: Place,
}

pub fn number(value: Word) -> Expr {
    Expr::integer(value, Span::default())
}

pub fn truth(value: bool) -> Expr {
    Expr::literal(value.into(), TypeId::BOOLEAN, Span::default())
}

impl Gang {
    pub fn new(program: &mut Program, routine: RoutineId, span: Span, most: Word) -> Gang {
        let [counter, worker] = [(); 2].map(|()| program.declare(routine, "worker", TypeId::INTEGER, span));
        program.variables[worker.root].kind = VariableKind::Fixed;
        Gang {
            routine,
            span,
            worker: Expr::load(worker),
            shared: vec![counter.root],
            counter,
            most,
            is_final: truth(true),
            ordinal: number(1),
            granule: 1,
            own: Vec::new(),
            copies: Vec::new(),
            doubt: None,
            before: Vec::new(),
            opening: Vec::new(),
            before_chunk: Vec::new(),
            after_chunk: Vec::new(),
            closing: Vec::new(),
            inspect: Vec::new(),
            gather: Vec::new(),
            after: Vec::new(),
        }
    }

    /// A new variable of the parent's.
    pub fn shared(&mut self, program: &mut Program, name: &str, ty: TypeId) -> Place {
        let place = program.declare(self.routine, name, ty, self.span);
        self.shared.push(place.root);
        place
    }

    /// A new variable in each child.
    pub fn own(&mut self, program: &mut Program, name: &str, ty: TypeId) -> Place {
        let place = program.declare(self.routine, name, ty, self.span);
        self.own.push(place.root);
        place
    }

    pub fn slots(&mut self, program: &mut Program, name: &str, element: TypeId) -> Slots {
        let ty = program.types.add_array((0, self.most - 1), element);
        let array = self.shared(program, name, ty);
        let at = |worker: Expr| array.clone().select(Selector::Index(worker), element, self.span);
        Slots { own: at(self.worker.clone()), each: at(Expr::load(self.counter.clone())), array }
    }

    /// A variable, and each child's copy of it, which [`Gang::rename`] puts in its place.
    pub fn privatise(&mut self, program: &mut Program, variable: VariableId) -> (Place, Place) {
        let original = program.variables[variable].clone();
        name_type(program, &original, original.ty);
        // An error names an array by its declaration.
        let copy = program.variables.push(Variable { kind: VariableKind::Own, routine: self.routine, ..original });
        self.own.push(copy);
        self.copies.push((variable, copy));
        (program.place(variable, self.span), program.place(copy, self.span))
    }

    pub fn rename(&self, nest: &mut Vec<Stmt>) {
        Rename(&|variable| self.copies.iter().find(|it| it.0 == variable).map(|it| it.1)).statements(nest);
    }

    /// The variable that says that the children's results cannot be used.
    pub fn doubt(&mut self, program: &mut Program) -> Place {
        let doubt = self.doubt.take().unwrap_or_else(|| self.shared(program, "may_overflow", TypeId::BOOLEAN));
        self.doubt.insert(doubt).clone()
    }

    /// An integer that the parent works out once. It needs no variable if it is a constant.
    pub fn settle(&mut self, program: &mut Program, name: &str, value: Expr) -> Expr {
        if value.constant.is_some() || value.as_variable().is_some() {
            return value;
        }
        let place = self.shared(program, name, TypeId::INTEGER);
        self.before.push(self.assign(&place, value));
        Expr::load(place)
    }

    pub fn assign(&self, place: &Place, value: Expr) -> Stmt {
        Stmt::assignment(place.clone(), value, self.span)
    }

    pub fn when(&self, condition: Expr, then: Vec<Stmt>) -> Vec<Stmt> {
        Stmt::choice(condition, then, Vec::new(), self.span)
    }

    pub fn counting(&self, index: &Place, bounds: [Expr; 2], body: Vec<Stmt>) -> Stmt {
        For { index_span: self.span, ..For::new(index, bounds, body) }.at(self.span)
    }

    pub fn call(&self, builtin: Builtin, arguments: Vec<Argument>) -> Call {
        Call { callee: Callee::Builtin(builtin), arguments, span: self.span }
    }

    /// What a child does with each chunk.
    pub fn chunk(&mut self, nest: Vec<Stmt>) -> Vec<Stmt> {
        [std::mem::take(&mut self.before_chunk), nest, std::mem::take(&mut self.after_chunk)].concat()
    }

    /// The children numbered `workers`, which do `work`.
    pub fn forall(&mut self, [from, to]: [Expr; 2], work: Vec<Stmt>, is_doall: bool) -> Forall {
        let body = [std::mem::take(&mut self.opening), work, std::mem::take(&mut self.closing)].concat();
        let body = Stmt::block(std::mem::take(&mut self.own), body, self.span);
        let child = Child { processor: None, ports: Vec::new(), work: Work::Statements { private: Vec::new(), body } };
        let index = self.worker.as_variable().expect("it is a variable");
        Forall { index, from, to, grouping: None, schedule: None, is_doall, child }
    }

    /// A FORALL, and the parent's taking in of its results. `written` is the loop as written.
    pub fn round(&mut self, forall: Forall, written: &Stmt) -> Vec<Stmt> {
        let [inspect, gather] = [&mut self.inspect, &mut self.gather].map(std::mem::take).map(|body| {
            let workers = [forall.from.clone(), forall.to.clone()];
            Vec::from_iter((!body.is_empty()).then(|| self.counting(&self.counter, workers, body)))
        });
        let results = match self.doubt.take() {
            None => gather,
            Some(doubt) => {
                let trusted = [gather, std::mem::take(&mut self.after)].concat();
                Stmt::choice(Expr::load(doubt), vec![written.clone()], trusted, self.span)
            }
        };
        [vec![Stmt { kind: StmtKind::Forall(Box::new(forall)), span: written.span }], inspect, results].concat()
    }

    pub fn finish(self, rounds: Vec<Stmt>) -> Vec<Stmt> {
        Stmt::block(self.shared, [self.before, rounds, self.after].concat(), self.span)
    }
}

/// A record or an enumeration that is written out twice is two types, so one in a variable's type gets a name.
fn name_type(program: &mut Program, variable: &Variable, ty: TypeId) {
    match program.types[ty] {
        _ if program.types.name(ty).is_some() => {}
        Type::Record(_) | Type::Enumeration(_) => {
            program.types.christen(ty, format!("{}_type", variable.name).into());
            program.routines[variable.routine].types.push(ty);
        }
        Type::Array { index, element } => [index, element].into_iter().for_each(|it| name_type(program, variable, it)),
        Type::Set(element) => name_type(program, variable, element),
        _ => {}
    }
}
