//! From the IR to instructions. Addressing, checks, the order of evaluation and costs are decided here.

mod aggregate;
mod atomic;
pub(super) mod builder;
mod builtin;
mod call;
mod expression;
mod goto;
mod io;
mod layout;
mod loops;
mod names;
mod place;
mod process;
mod share;
mod spin;
mod statement;
mod symbols;
mod vector;

pub use layout::{FrameId, Held, Home, bounds};

use super::symbols::{MarkKind, ScopeId};
use super::{
    Access, Address, Code, CodeId, Executable, Inst, Label, Operand, Platform, Reg, Role, Service, Stack, StaticString,
    Target,
};
use crate::depend::Facts;
use crate::depend::ranges::Ranges;
use crate::depend::sharing::{Sharing, Surroundings};
use crate::ir::{self, BinaryOp, LabelId, Name, Program, RoutineId, StmtKind, TypeId, VariableId, Word, visit};
use crate::source::Span;
use builder::Builder;
use cranelift_entity::EntityRef;
use layout::Layout;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

const MAIN_SPARE_WORDS: u64 = 1 << 14;
const CHILD_SPARE_WORDS: u64 = 24;

pub fn lower(program: &Program, facts: &Facts, target: Target) -> Executable {
    let layout = Layout::new(program, &facts.calls, target);
    let context = Context {
        program,
        facts,
        target,
        sharing: Sharing::new(program, facts),
        ranges: OnceCell::new(),
        linked: OnceCell::new(),
        layout,
    };
    let address = |variable: VariableId| match context.layout.homes[variable] {
        Home::Frame(FrameId::STATIC, offset) => Some((program.variables[variable].name.clone(), offset as Word)),
        _ => None,
    };
    let words = |variable: VariableId| program.types.words(program.variables[variable].ty);
    let creates = |statement: &ir::Stmt| match &statement.kind {
        StmtKind::Forall(forall) => !forall.is_doall || target.platform != Platform::Host,
        kind => matches!(kind, StmtKind::Fork(_)),
    };
    let mut executable = Executable {
        static_words: context.layout.frames[FrameId::STATIC].words,
        globals: program.variables.keys().filter_map(|v| address(v).map(|(name, at)| (name, at, words(v)))).collect(),
        names: if target.platform != Platform::Host {
            names::of_globals(program, &context.layout)
        } else {
            Default::default()
        },
        external_files: program.external_files.iter().copied().filter_map(address).collect(),
        has_processes: program.routines.values().any(|routine| visit::any_statement(&routine.body, creates)),
        types: program.types.clone(),
        ..Executable::empty(target)
    };
    if target.marks_statements {
        executable.symbols.homes = context.layout.homes.clone();
    }
    // Routines keep their numbers, then come the adapters, and the children follow as they are met.
    let unwritten = Builder::new(target.platform, Span::default()).finish(
        "".into(),
        Role::Routine,
        Span::default(),
        Vec::new(),
        false,
    );
    executable.codes = std::iter::repeat_n(unwritten, program.routines.len()).collect();
    for &routine in &facts.calls.passed {
        let adapter = Lower::new(&context, &mut executable, routine, Layout::routine_frame(routine)).adapter();
        executable.codes.push(adapter);
    }
    for group in &facts.calls.groups {
        for &routine in group {
            let lower = Lower::new(&context, &mut executable, routine, Layout::routine_frame(routine));
            executable.codes[code_of(routine)] = lower.routine(facts.calls.is_recursive(group));
        }
    }
    executable
}

fn code_of(routine: RoutineId) -> CodeId {
    CodeId::new(routine.index())
}

/// What is settled before any code is made.
struct Context<'a> {
    program: &'a Program,
    facts: &'a Facts,
    target: Target,
    sharing: Sharing<'a>,
    ranges: OnceCell<Ranges<'a>>,
    linked: OnceCell<super::Regions>,
    layout: Layout<'a>,
}

/// Lowers one routine, or one child's statement.
struct Lower<'a, 'e> {
    context: &'a Context<'a>,
    program: &'a Program,
    executable: &'e mut Executable,
    b: Builder,
    /// The routine that the code is written in.
    routine: RoutineId,
    surroundings: Surroundings,
    held: FxHashMap<Held, Reg>,

    /// The frame that the code allocates. Temporaries follow the variables in it.
    frame: FrameId,
    frame_address: Reg,
    /// The end of the temporaries in use, and the furthest that they have reached.
    frame_top: u64,
    frame_words: u64,
    /// No temporary below this is ever freed.
    frame_floor: u64,
    /// The stack to pass to callees.
    stack: Reg,
    /// The frames of the open blocks that have their own.
    open_frames: Vec<FrameId>,

    /// For each open FOR or FORALL, the register that may be read for its index, and its range.
    counters: FxHashMap<VariableId, loops::Counter>,
    /// The labels of the open statements, with the number of frames open at each.
    labels: FxHashMap<LabelId, (Label, usize)>,
    escapes: goto::Escapes,
    /// Whether a SPIN is open.
    is_spinning: bool,

    /// Only if statements are marked.
    scope: Option<ScopeId>,
    /// The statement before this one, or else the one around it.
    passed: Option<Span>,
}

impl<'a, 'e> Lower<'a, 'e> {
    fn new(context: &'a Context<'a>, executable: &'e mut Executable, routine: RoutineId, frame: FrameId) -> Self {
        let mut b = Builder::new(context.target.platform, context.program.routines[routine].span);
        b.allocates_in_turn = context.target.line_words.is_some() && executable.has_processes;
        let variables = if frame == FrameId::STATIC { 0 } else { context.layout.frames[frame].words };
        let (frame_address, stack) = (b.register(false), b.register(false));
        Lower {
            context,
            program: context.program,
            executable,
            b,
            routine,
            surroundings: context.sharing.of_routine(routine).clone(),
            held: [(Held::Frame(frame), frame_address)].into_iter().collect(),
            frame,
            frame_address,
            frame_top: variables,
            frame_words: variables,
            frame_floor: variables,
            stack,
            open_frames: Vec::new(),
            counters: FxHashMap::default(),
            labels: FxHashMap::default(),
            escapes: goto::Escapes::default(),
            is_spinning: false,
            scope: None,
            passed: None,
        }
    }

    fn routine(mut self, is_recursive: bool) -> Code {
        let routine = &self.program.routines[self.routine];
        let is_main = self.routine == RoutineId::MAIN;
        let mut parameters = vec![self.b.register(false)];
        self.freely(|this| {
            for &held in &this.context.layout.captures[this.routine] {
                parameters.push(this.hold(held));
            }
            for &parameter in &routine.signature.parameters {
                this.receive_parameter(parameter, &mut parameters);
            }
            this.conformant_values_to_keep().for_each(|parameter| this.keep_copy(parameter));
            this.zero_registers(routine.result.iter().chain(&routine.locals));
        });
        if is_recursive {
            self.poll(1);
        }
        self.open_code(None, []);
        self.statements(&routine.body);
        self.mark(routine.end, routine.body.last().map(|last| last.span), MarkKind::Statement);
        self.b.span = routine.end;
        let returns_real = routine.signature.result == Some(TypeId::REAL);
        if is_main {
            self.b.request(Service::End, &[]);
            self.land_escapes(None);
            return self.finish(routine.name.clone(), Role::Process, routine.span, parameters, false);
        }
        let exit = self.b.here();
        let result = routine.result.map(|result| self.fetch(self.variable(result), self.program.variables[result].ty));
        self.leave(result);
        self.land_escapes(Some(exit));
        self.finish(routine.name.clone(), Role::Routine, routine.span, parameters, returns_real)
    }

    /// Makes the registers that a parameter arrives in, and moves it to its home.
    fn receive_parameter(&mut self, parameter: VariableId, registers: &mut Vec<Reg>) {
        let ty = self.program.variables[parameter].ty;
        match self.context.layout.homes[parameter] {
            Home::Register | Home::Indirect => registers.push(self.hold(Held::Variable(parameter))),
            Home::Frame(frame, offset) => {
                let (arrival, home) =
                    (self.b.register(ty == TypeId::REAL), self.frame_base(frame).plus(offset as Word));
                registers.push(arrival);
                if self.types().is_scalar(ty) {
                    self.b.store(home, arrival, Access::default());
                } else {
                    let to = self.b.sum(home);
                    self.b.emit(Inst::Copy {
                        to,
                        from: arrival.into(),
                        words: (self.types().words(ty) as Word).into(),
                    });
                }
            }
        }
        registers.extend(layout::bounds(self.types(), ty).into_iter().map(|bound| self.hold(Held::Variable(bound))));
    }

    /// The value parameters that a FORK child may use after the call, and that have no room in the frame.
    fn conformant_values_to_keep(&self) -> impl Iterator<Item = VariableId> + use<'a> {
        let (program, is_kept) = (self.program, self.context.layout.frames[self.frame].is_kept);
        program.routines[self.routine].signature.parameters.iter().copied().filter(move |&parameter| {
            let ir::Variable { ty, kind, .. } = program.variables[parameter];
            is_kept && kind == ir::VariableKind::Own && program.types.is_conformant(ty)
        })
    }

    /// Moves such a parameter from its caller's temporary to a kept frame of its own.
    fn keep_copy(&mut self, parameter: VariableId) {
        let (address, words) =
            (self.held[&Held::Variable(parameter)], self.words(self.program.variables[parameter].ty));
        let copy = self.b.ask(false, Service::Keep, &[words]).into();
        self.b.emit(Inst::Copy { to: copy, from: address.into(), words });
        self.b.emit(Inst::Move { dst: address, value: copy });
    }

    fn leave(&mut self, result: Option<Operand>) {
        self.conformant_values_to_keep().for_each(|_| self.b.request(Service::Release, &[]));
        if self.context.layout.frames[self.frame].is_kept {
            self.b.request(Service::Release, &[]);
        }
        self.b.emit(Inst::Return(result));
    }

    /// Puts the allocation of the frame before the body. The first parameter of a routine is the stack.
    fn finish(mut self, name: Name, role: Role, span: Span, parameters: Vec<Reg>, returns_real: bool) -> Code {
        let (body, frame) = (self.b.len(), self.frame_address);
        let words = self.frame_words.next_multiple_of(self.context.layout.frame_multiple);
        let stack = if role == Role::Process { Operand::Int(0) } else { parameters[0].into() };
        let makes_calls = self.b.since(0).any(|inst| matches!(inst, Inst::Call { .. }));
        let is_kept = role == Role::Routine && self.context.layout.frames[self.frame].is_kept;
        // Without room to spare, a process would have to ask for a chunk at every call of a routine with a frame.
        let spare = match role {
            Role::Process if makes_calls && self.context.target.is_optimised => {
                if self.frame == FrameId::STATIC {
                    MAIN_SPARE_WORDS
                } else {
                    CHILD_SPARE_WORDS
                }
            }
            Role::Process if makes_calls || words > 0 => self.context.target.line_words.unwrap_or(0),
            _ => 0,
        };
        (self.b.span, self.b.is_free) = (span, true);
        if makes_calls {
            self.b.emit(Inst::Descend);
        }
        if is_kept {
            self.b.emit(Inst::Request {
                service: Service::Keep,
                dst: Some(frame),
                operands: [Operand::Int(self.apart(words) as Word)][..].into(),
            });
        }
        if words > 0 && !is_kept {
            self.b.emit(Inst::Reserve { dst: self.stack, stack, words: words + spare });
            self.b.emit(Inst::Binary {
                op: BinaryOp::And,
                dst: frame,
                a: self.stack.into(),
                b: Stack::ADDRESS_MASK.into(),
            });
            self.b.increase(self.stack, Stack::taking(words));
        } else if spare > 0 {
            self.b.emit(Inst::Reserve { dst: self.stack, stack, words: spare });
        } else if makes_calls {
            self.b.emit(Inst::Move { dst: self.stack, value: stack });
        }
        let variables = self.context.layout.frames[self.frame].words;
        if words > 0 && variables > 0 && self.frame != FrameId::STATIC {
            self.b.emit(Inst::Clear { at: Operand::Reg(frame).into(), words: variables });
            self.name_frame();
        }
        self.b.move_to_front(body);
        self.b.finish(name, role, span, parameters, returns_real)
    }

    fn types(&self) -> &'a ir::Types {
        &self.program.types
    }

    /// The size to ask for, so that words which the runtime hands out share no cache line with others.
    fn apart(&self, words: u64) -> u64 {
        words.max(self.context.target.line_words.unwrap_or(0))
    }

    /// Makes a register for something that this code holds from here on.
    fn hold(&mut self, held: Held) -> Reg {
        let (variables, homes) = (&self.program.variables, &self.context.layout.homes);
        let is_real =
            matches!(held, Held::Variable(v) if variables[v].ty == TypeId::REAL && homes[v] == Home::Register);
        let reg = self.b.register(is_real);
        self.held.insert(held, reg);
        reg
    }

    fn zero_registers<'v>(&mut self, variables: impl IntoIterator<Item = &'v VariableId>) {
        for &variable in variables {
            if self.context.layout.homes[variable] == Home::Register {
                let dst = self.hold(Held::Variable(variable));
                self.b.emit(Inst::Move { dst, value: Operand::constant(0, dst.is_real) });
            }
        }
    }

    /// Memory that lasts until the end of the statement.
    fn temporary(&mut self, words: u64) -> Address {
        let address = Address::from(Operand::Reg(self.frame_address)).plus(self.frame_top as Word);
        self.frame_top += words;
        self.frame_words = self.frame_words.max(self.frame_top);
        address
    }

    /// Memory that lasts as long as the frame.
    fn permanent(&mut self, words: u64) -> Address {
        self.frame_top = self.frame_words;
        let address = self.temporary(words);
        self.frame_floor = self.frame_top;
        address
    }

    fn static_string(&mut self, text: &std::sync::Arc<[u8]>, words: u64) -> Address {
        let address = self.executable.static_words as Word;
        self.executable.static_words += words;
        self.executable.strings.push(StaticString { address, words, text: text.clone() });
        Operand::Int(address).into()
    }

    /// Lowers bookkeeping, which takes no model time.
    fn freely<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let was_free = std::mem::replace(&mut self.b.is_free, true);
        let result = lower(self);
        self.b.is_free = was_free;
        result
    }

    /// Lowers something that failures and waits are to point at.
    fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.b.span, span);
        let result = lower(self);
        self.b.span = outer;
        result
    }

    /// Only a program with processes burns fuel; one without polls just to be stopped.
    fn poll(&mut self, fuel: u64) {
        self.b.poll(if self.executable.has_processes { fuel } else { 0 });
    }
}
