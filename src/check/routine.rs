//! Declarations of procedures and functions, and their parameters.

use super::scope::{Binding, Symbol};
use super::{Checked, Checker, Reported, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::syntax::ast::{self, TypeKind};

impl<'a> Checker<'a> {
    pub(super) fn new_routine(&mut self, name: ast::Name, parent: Option<RoutineId>) -> RoutineId {
        self.program.routines.push(Routine {
            name: name.text.into(),
            span: name.span,
            parent,
            signature: Signature { parameters: Vec::new(), result: None },
            result: None,
            constants: Vec::new(),
            types: Vec::new(),
            locals: Vec::new(),
            body: Vec::new(),
            end: name.span,
        })
    }

    pub(super) fn declare_routine(&mut self, heading: &ast::Heading<'a>, body: ast::Body<'a>) -> Checked<()> {
        let name = heading.name;
        if self.processors.is_none() {
            self.scopes.bind(name.text, None, Symbol::Broken);
            return Ok(());
        }
        // The name may have been bound as broken, so a FORWARD declaration is found by its place.
        let declared = self.scopes.get_here(name.text).and_then(|binding| binding.span);
        let earlier = declared.filter(|_| matches!(body, ast::Body::Block(_))).and_then(|at| self.forward.remove(&at));
        let (id, parameters) = match earlier {
            Some((id, parameters)) => {
                self.note_repeated(heading, &parameters);
                self.repeats_heading(heading, id);
                (id, parameters)
            }
            None => self.heading(heading),
        };
        let block = match body {
            ast::Body::Block(block) => block,
            ast::Body::Word(word) if !word.text.eq_ignore_ascii_case("forward") => {
                let message = "a routine's heading is followed by its block, or by FORWARD";
                let error = Diagnostic::new(Code::RoutineBody, word.span, message);
                return Err(self.report(error.suggest(word.text, ["FORWARD"])));
            }
            _ => {
                self.forward.insert(name.span, (id, parameters));
                return Ok(());
            }
        };
        let outer = (std::mem::replace(&mut self.routine, id), std::mem::take(&mut self.forward));
        let errors = self.diagnostics.len();
        self.scopes.open();
        self.scopes.restore(&parameters);
        self.block(block);
        self.scopes.close();
        (self.routine, self.forward) = outer;
        if self.program.routines[id].result.is_some()
            && !self.assigned_results.contains(&id)
            && self.diagnostics.len() == errors
        {
            let error = Diagnostic::new(Code::RoutineBody, name.span, format!("`{}` never sets its result", name.text));
            return Err(self.report(error.help(format!("assign to its name: `{} := ...`", name.text))));
        }
        Ok(())
    }

    /// Declares a routine, and gives the names that its parameter list declares.
    fn heading(&mut self, heading: &ast::Heading<'a>) -> (RoutineId, Vec<(String, Binding)>) {
        let id = self.new_routine(heading.name, Some(self.routine));
        let outer = std::mem::replace(&mut self.routine, id);
        let (signature, names) = self.signature(heading);
        if let Ok(signature) = &signature {
            let result = signature.result.map(|ty| self.new_variable(heading.name, ty, VariableKind::Own));
            self.program.routines[id].result = result;
            self.program.routines[id].signature = signature.clone();
        }
        self.routine = outer;
        self.declare(heading.name, signature.map_or(Symbol::Broken, |_| Symbol::Routine(id)));
        (id, names)
    }

    /// After FORWARD the standard gives the name alone. Turbo Pascal repeats the heading, which must match.
    fn repeats_heading(&mut self, heading: &ast::Heading<'a>, id: RoutineId) {
        if !matches!(self.scopes.get(heading.name.text), Some(Binding { symbol: Symbol::Routine(_), .. })) {
            return;
        }
        let first = self.program.routines[id].signature.clone();
        let agrees = if heading.parameters.is_empty() && heading.result.is_none() {
            heading.is_function == first.result.is_some()
        } else {
            let Ok(again) = self.signature(heading).0 else { return };
            let name = |&parameter: &VariableId| self.program.variables[parameter].name.to_ascii_lowercase();
            self.congruent(&first, &again) && first.parameters.iter().map(name).eq(again.parameters.iter().map(name))
        };
        if !agrees {
            let message = format!("this heading of `{}` differs from its first", heading.name.text);
            let error = Diagnostic::new(Code::RoutineBody, heading.name.span, message)
                .related(self.program.routines[id].span, "first declared here");
            self.report(error.help("repeat it exactly, or give the name alone"));
        }
    }

    pub(super) fn missing_bodies(&mut self) {
        for (span, (id, _)) in std::mem::take(&mut self.forward) {
            let name = &self.program.routines[id].name;
            self.error(Code::RoutineBody, span, format!("`{name}` is announced here, but its body never follows"));
        }
    }

    fn signature(&mut self, heading: &ast::Heading<'a>) -> (Checked<Signature>, Vec<(String, Binding)>) {
        // The result's type is looked up outside the parameters, which could hide it.
        let result = match heading.result {
            Some(ty) => self.result_type(ty).map(Some),
            None if heading.is_function => {
                let error = Diagnostic::new(Code::RoutineBody, heading.name.span, "this function has no result type");
                Err(self.report(error.help(format!("write `FUNCTION {}(...): INTEGER;`", heading.name.text))))
            }
            None => Ok(None),
        };
        self.scopes.open();
        let groups = all(heading.parameters.iter().map(|&parameter| self.parameters(parameter)));
        self.resolve_pointers();
        let names = self.scopes.innermost();
        self.scopes.close();
        (groups.and_then(|groups| Ok(Signature { parameters: groups.concat(), result: result? })), names)
    }

    fn result_type(&mut self, written: &ast::Type<'a>) -> Checked<TypeId> {
        let ty = self.type_of(written)?;
        if self.types().is_scalar(ty) {
            return Ok(ty);
        }
        let error =
            Diagnostic::new(Code::BadType, written.span, format!("a function cannot return {}", self.types().show(ty)));
        Err(self
            .report(error.note("a result is an ordinal, a REAL or a pointer").help("pass it back in a VAR parameter")))
    }

    fn parameters(&mut self, parameter: ast::Parameter<'a>) -> Checked<Vec<VariableId>> {
        let (names, ty, kind) = match parameter {
            ast::Parameter::Reference(group) => (group.names, self.parameter_type(group.ty), VariableKind::Reference),
            ast::Parameter::Value(group) => {
                let ty = self.parameter_type(group.ty).and_then(|ty| match self.types().resource(ty) {
                    Some(resource) => {
                        let error = self.not_copyable(ty, resource, group.names[0].span, "passed by value");
                        let error = error.label(format!("write `VAR {}`", group.names[0].text));
                        Err(self.report(error.note("without VAR the routine would get a copy, not the caller's own")))
                    }
                    None => Ok(ty),
                });
                (group.names, ty, VariableKind::Own)
            }
            ast::Parameter::Routine(heading) => {
                let signature = self.nested(heading.name.span, |this| this.signature(heading).0);
                let ty = signature.map(|signature| self.program.types.add(Type::Routine(signature)));
                (std::slice::from_ref(&heading.name), ty, VariableKind::Fixed)
            }
        };
        all(names.iter().map(|&name| self.declare_variable(name, ty, kind)))
    }

    /// A type, or a conformant array, whose bounds are declared as names of their own.
    fn parameter_type(&mut self, written: &ast::Type<'a>) -> Checked<TypeId> {
        let TypeKind::Conformant(dimensions, element) = written.kind else {
            return self.type_of(written);
        };
        let indices = all(dimensions.iter().map(|bounds| {
            let ty = self.type_name(bounds.ty).and_then(|ty| self.ordinal_type(ty, bounds.ty.span, "index an array"));
            let [low, high] = [bounds.low, bounds.high].map(|name| {
                let name = self.new_name(name)?;
                self.declare_variable(name, ty, VariableKind::Fixed)
            });
            let host = self.types().host(ty?);
            Ok::<_, Reported>(self.program.types.add(Type::Bounds { host, low: low?, high: high? }))
        }));
        let element = self.nested(element.span, |this| this.parameter_type(element))?;
        let mut inside_out = indices?.into_iter().rev();
        inside_out.try_fold(element, |element, index| self.new_type(Type::Array { index, element }, written.span))
    }

    /// Whether a routine with one signature may be called as if it had the other.
    pub(super) fn congruent(&self, a: &Signature, b: &Signature) -> bool {
        let variables = &self.program.variables;
        let same_result = a.result.zip(b.result).map_or(a.result == b.result, |(x, y)| self.same(x, y));
        // Two parameters of one conformant type have the same bounds, and the routine relies on it.
        let sharing = |signature: &Signature| -> Vec<bool> {
            let types = signature.parameters.windows(2).map(|pair| (variables[pair[0]].ty, variables[pair[1]].ty));
            types.map(|(x, y)| x == y && self.types().is_conformant(x)).collect()
        };
        same_result
            && a.parameters.len() == b.parameters.len()
            && sharing(a) == sharing(b)
            && a.parameters.iter().zip(&b.parameters).all(|(&x, &y)| {
                variables[x].kind == variables[y].kind && self.congruent_types(variables[x].ty, variables[y].ty)
            })
    }

    fn congruent_types(&self, a: TypeId, b: TypeId) -> bool {
        let (types, variables) = (self.types(), &self.program.variables);
        match (&types[a], &types[b]) {
            (Type::Routine(x), Type::Routine(y)) => self.congruent(x, y),
            (&Type::Bounds { low: x, .. }, &Type::Bounds { low: y, .. }) => self.same(variables[x].ty, variables[y].ty),
            (&Type::Array { index: i, element: x }, &Type::Array { index: j, element: y })
                if types.is_conformant(a) =>
            {
                self.congruent_types(i, j) && self.congruent_types(x, y)
            }
            _ => self.same(a, b),
        }
    }
}
