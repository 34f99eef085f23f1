//! Calls. A routine takes the stack, then its captures, then its arguments.

use super::layout::{self, Held};
use super::{Lower, code_of};
use crate::ir::*;
use crate::isa::{self, Access, Address, Code, CodeId, Inst, Operand, Role, Service};
use cranelift_entity::EntityRef;

impl<'a> Lower<'a, '_> {
    /// `result` is the type of a function's value.
    pub(super) fn call(&mut self, call: &'a Call, result: Option<TypeId>) -> Option<Operand> {
        if let Callee::Builtin(builtin) = call.callee {
            return self.builtin(builtin, &call.arguments, result);
        }
        let mut arguments = Vec::new();
        for (parameter, argument) in self.parameters(call) {
            arguments.push(self.argument(argument));
            arguments.extend(self.conformant_bounds(parameter, argument));
        }
        self.invoke(call.callee, arguments, result)
    }

    pub(super) fn parameters(&self, call: &'a Call) -> impl Iterator<Item = (VariableId, &'a Argument)> + use<'a> {
        let signature = self.program.signature(call.callee).expect("it is no built-in");
        signature.parameters.iter().copied().zip(&call.arguments)
    }

    pub(super) fn argument(&mut self, argument: &'a Argument) -> Operand {
        match argument {
            Argument::Value(value) if self.types().is_scalar(value.ty) => self.scalar(value),
            Argument::Value(value) => self.private_copy(value),
            Argument::Reference(place) => self.address_of(place),
            Argument::Routine(callee) => self.closure(*callee),
        }
    }

    /// The bounds that follow an argument for a conformant array.
    pub(super) fn conformant_bounds(&mut self, parameter: VariableId, argument: &Argument) -> Vec<Operand> {
        let (Argument::Value(Expr { ty, .. }) | Argument::Reference(Place { ty, .. })) = *argument else {
            return Vec::new();
        };
        let names = layout::bounds(self.types(), self.program.variables[parameter].ty);
        let arrays = std::iter::successors(Some(ty), |&ty| match self.types()[ty] {
            Type::Array { element, .. } => Some(element),
            _ => None,
        });
        let bounds: Vec<Operand> =
            arrays.take(names.len() / 2).flat_map(|array| self.bounds(self.program.array(array).0)).collect();
        // The checker cannot know the bounds of a conformant array that is passed on.
        for (&bound, name) in bounds.iter().zip(names).filter(|(bound, _)| bound.reg().is_some()) {
            let ty = self.program.variables[name].ty;
            self.check(bound, super::expression::ANY, self.bounds(ty), isa::Failure::Range(ty));
        }
        bounds
    }

    pub(super) fn invoke(
        &mut self,
        callee: Callee,
        arguments: Vec<Operand>,
        result: Option<TypeId>,
    ) -> Option<Operand> {
        let (code, hidden) = match callee {
            Callee::Routine(routine) => (isa::Callee::Direct(code_of(routine)), self.captured(routine)),
            _ => {
                let closure = self.closure(callee);
                (isa::Callee::Indirect(self.b.load(false, closure.into(), Access::default())), vec![closure])
            }
        };
        let library = &self.program.library;
        let is_library = |&id: &RoutineId| library.holds(self.program.routines[id].span);
        if self.context.target.finds_races
            && !library.holds(self.b.span)
            && self.context.facts.calls.targets(&callee).iter().any(is_library)
        {
            self.freely(|this| this.b.request(Service::Library, &[]));
        }
        let dst = result.map(|ty| self.b.scratch(ty == TypeId::REAL));
        let arguments = [vec![self.stack.into()], hidden, arguments].concat();
        self.b.emit(Inst::Call { callee: code, dst, arguments });
        if self.context.facts.calls.targets(&callee).iter().any(|&target| self.context.layout.may_escape[target]) {
            self.look_for_escape();
        }
        dst.map(Operand::Reg)
    }

    fn captured(&self, routine: RoutineId) -> Vec<Operand> {
        self.context.layout.captures[routine].iter().map(|held| self.held[held].into()).collect()
    }

    /// A routine as a value: the address of the number of its adapter, followed by its captures.
    fn closure(&mut self, callee: Callee) -> Operand {
        let routine = match callee {
            Callee::Routine(routine) => routine,
            Callee::Parameter(parameter) => return self.held[&Held::Variable(parameter)].into(),
            Callee::Builtin(_) => unreachable!("a built-in cannot be passed"),
        };
        let position = self.context.facts.calls.passed.binary_search(&routine).expect("it is being passed");
        let adapter = CodeId::new(self.program.routines.len() + position);
        let words = [vec![Operand::Int(adapter.index() as Word)], self.captured(routine)].concat();
        let closure = self.permanent(words.len() as u64);
        self.freely(|this| {
            (0..).zip(words).for_each(|(offset, word)| this.b.store(closure.plus(offset), word, Access::default()));
            this.b.sum(closure)
        })
    }

    /// A code that takes the routine's closure in place of its captures, and calls it.
    pub(super) fn adapter(mut self) -> Code {
        let routine = &self.program.routines[self.routine];
        (self.b.is_free, self.frame_words) = (true, 0);
        let mut parameters = vec![self.b.register(false), self.b.register(false)];
        for &parameter in &routine.signature.parameters {
            let Variable { ty, kind, .. } = self.program.variables[parameter];
            parameters.push(self.b.register(ty == TypeId::REAL && kind == VariableKind::Own));
            parameters.extend(layout::bounds(self.types(), ty).iter().map(|_| self.b.register(false)));
        }
        let closure = Address::from(Operand::Reg(parameters[1]));
        let captures = (1..=self.context.layout.captures[self.routine].len() as Word)
            .map(|offset| self.b.load(false, closure.plus(offset), Access::default()));
        let arguments =
            [self.stack].into_iter().chain(captures).chain(parameters[2..].iter().copied()).map(Operand::Reg).collect();
        let returns_real = routine.signature.result == Some(TypeId::REAL);
        let dst = routine.result.map(|_| self.b.scratch(returns_real));
        self.b.emit(Inst::Call { callee: isa::Callee::Direct(code_of(self.routine)), dst, arguments });
        self.b.emit(Inst::Return(dst.map(Operand::Reg)));
        self.finish(routine.name.clone(), Role::Adapter, routine.span, parameters, returns_real)
    }
}
