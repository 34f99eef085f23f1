//! Cranelift's module: which functions exist, and their compilation.

use super::batch::Batch;
use super::pieces::Pieces;
use super::{Point, context, translate, translator};
use crate::engine::simd;
use crate::ir::Elementary;
use crate::isa::Simd;
use crate::isa::liveness::Liveness;
use crate::isa::{CodeId, Executable, Inst, Platform, Reg, Role, Site};
use crate::runtime::memory::Memory;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Signature, Type, UserFuncName, types};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_entity::EntityRef;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module};
use rustc_hash::FxHashMap;
use std::mem::{ManuallyDrop, offset_of};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use strum::IntoEnumIterator;
use types::{F64, I64};

/// All machine code lies within this many bytes, so that a short call reaches any of it.
/// On Windows, Cranelift has them all counted against the page file from the start, for each run of a sweep.
const CODE_BYTES: usize = if cfg!(windows) { 1 << 28 } else { 1 << 30 };

/// The versions of a code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entry {
    /// For other compiled code: `(work, room, parameters...) -> (work, result)`, as far as the [`Convention`] has them.
    Call,
    /// For the trampoline, at the first line.
    Start,
    /// For the trampoline, at one point. It holds that piece; the two above hold the first.
    At(Point),
    /// For the trampoline, at any point of this piece.
    Resume(usize),
}

/// The functions of [`context`], and those of `libm`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::EnumIter, strum::IntoStaticStr)]
pub enum Helper {
    Serve,
    Access,
    Save,
    Vector,
    EndStrip,
    Cue,
    Population,
    FinishStrip,
    Copy,
    Clear,
    #[strum(disabled)]
    Elementary(Elementary),
}

impl Helper {
    fn name(self) -> &'static str {
        if let Helper::Elementary(it) = self { it.into() } else { self.into() }
    }

    pub fn takes_context(self) -> bool {
        self.describe().1[0] != F64
    }

    /// Its address, parameters and results.
    fn describe(self) -> (*const u8, &'static [Type], &'static [Type]) {
        match self {
            Helper::Serve => (context::serve as _, &[I64; 7], &[I64]),
            Helper::Access => (context::access as _, &[I64; 6], &[I64]),
            Helper::Save => (context::save as _, &[I64; 4], &[]),
            Helper::Vector => (context::vector as _, &[I64; 3], &[I64]),
            Helper::EndStrip => (context::end_strip as _, &[I64; 3], &[I64]),
            Helper::Cue => (context::cue as _, &[I64; 3], &[]),
            Helper::Population => (context::population as _, &[I64], &[I64]),
            Helper::FinishStrip => (context::finish_strip as _, &[I64; 5], &[I64]),
            Helper::Copy => (context::copy as _, &[I64; 4], &[]),
            Helper::Clear => (context::clear as _, &[I64; 3], &[]),
            Helper::Elementary(it) => (it.function() as _, &[F64], &[F64]),
        }
    }
}

pub fn value_type(is_real: bool) -> Type {
    if is_real { F64 } else { I64 }
}

fn signature(call_conv: CallConv, parameters: impl IntoIterator<Item = Type>, results: &[Type]) -> Signature {
    let returns = results.iter().copied().map(AbiParam::new).collect();
    Signature { params: parameters.into_iter().map(AbiParam::new).collect(), returns, call_conv }
}

/// What a call passes beside its arguments. The context is always in Cranelift's pinned register.
#[derive(Clone, Copy)]
pub struct Convention {
    /// Natively, only processes need fuel. Without them the work stays 0.
    pub passes_work: bool,
    /// The model's calls are weighed, so that both engines reach the limit on recursion at the same call.
    /// Natively it is enough to look at the stack pointer.
    pub passes_room: bool,
}

impl Convention {
    pub fn of(executable: &Executable) -> Convention {
        let is_model = executable.target.platform != Platform::Host;
        Convention { passes_work: is_model || executable.has_processes, passes_room: is_model }
    }

    /// The signature of [`Entry::Call`]. The tail convention returns two values in registers on every host.
    pub fn signature(self, parameters: impl Iterator<Item = bool>, returns_real: bool) -> Signature {
        let hidden = std::iter::repeat_n(I64, usize::from(self.passes_work) + usize::from(self.passes_room));
        signature(CallConv::Tail, hidden.chain(parameters.map(value_type)), &[I64, value_type(returns_real)])
    }
}

pub struct Analysis {
    pieces: Pieces,
    pub liveness: Liveness,
}

pub struct Compiler<'a> {
    pub executable: &'a Executable,
    pub memory: &'a Memory,
    simd: Simd,
    pub threads: usize,
    pub module: ManuallyDrop<JITModule>,
    functions: FxHashMap<(CodeId, Entry), FuncId>,
    /// Those that have been named, and are yet to be compiled.
    wanted: Vec<(CodeId, Entry)>,
    /// Each SIMD loop, with the bytes of scratch space that it needs.
    kernels: FxHashMap<(CodeId, u32), (FuncId, u32)>,
    analyses: FxHashMap<(CodeId, Option<u32>), Arc<Analysis>>,
    /// The address of each adapter, by its number, for indirect calls.
    adapters: Box<[AtomicUsize]>,
    rare_server: Option<FuncId>,
}

impl<'a> Compiler<'a> {
    pub fn new(executable: &'a Executable, memory: &'a Memory, simd: Simd) -> Result<Compiler<'a>, String> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", "speed"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("unwind_info", "false"),
            ("enable_pinned_reg", "true"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            // The tail convention needs them.
            ("preserve_frame_pointers", "true"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let isa =
            cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
        if !matches!(isa.name(), "x64" | "aarch64") {
            return Err(format!("the JIT has no pinned register on {}", isa.name()));
        }
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        let helpers = Helper::iter().chain(Elementary::iter().map(Helper::Elementary));
        builder.symbols(helpers.map(|helper| (helper.name(), helper.describe().0)));
        builder.memory_provider(Box::new(
            ArenaMemoryProvider::new_with_size(CODE_BYTES).map_err(|error| error.to_string())?,
        ));
        Ok(Compiler {
            executable,
            memory,
            simd,
            threads: 1,
            module: ManuallyDrop::new(JITModule::new(builder)),
            functions: FxHashMap::default(),
            wanted: Vec::new(),
            rare_server: None,
            kernels: FxHashMap::default(),
            analyses: FxHashMap::default(),
            adapters: executable.codes.keys().map(|_| AtomicUsize::new(0)).collect(),
        })
    }

    /// Compiles a code, and all that it may call.
    pub fn compile(&mut self, code: CodeId, entry: Entry) -> *const u8 {
        let function = self.function(code, entry);
        let (mut batch, mut builder) = (Batch::new(self.threads), FunctionBuilderContext::new());
        let mut adapters = Vec::new();
        while let Some((code, entry)) = self.wanted.pop() {
            let (id, mut function) = (self.functions[&(code, entry)], Function::new());
            self.translate(code, entry, &mut function, &mut builder);
            batch.add(id, function, &mut self.module);
            adapters.extend(
                (entry == Entry::Call && self.executable.codes[code].role == Role::Adapter).then_some((code, id)),
            );
        }
        batch.define(&mut self.module);
        self.module.finalize_definitions().expect("everything that is called has been defined");
        for (code, id) in adapters {
            self.adapters[code.index()].store(self.module.get_finalized_function(id).addr(), Relaxed);
        }
        self.module.get_finalized_function(function)
    }

    fn translate(&mut self, code: CodeId, entry: Entry, function: &mut Function, builder: &mut FunctionBuilderContext) {
        function.signature = self.signature(code, entry);
        let Analysis { pieces, liveness } = &*self.analysis(code, entry);
        let lines = pieces.lines(match entry {
            Entry::Call | Entry::Start => 0,
            Entry::At(point) => pieces.holding(point.line),
            Entry::Resume(piece) => piece,
        });
        translate::translate(self, translate::Job { code, entry, lines, liveness }, function, builder);
    }

    /// A code's pieces, and what is live at each way into them, that of `entry` included.
    pub fn analysis(&mut self, code: CodeId, entry: Entry) -> Arc<Analysis> {
        let door = if let Entry::At(Point { line, is_door: true }) = entry { Some(line) } else { None };
        let analyse = || {
            let code = &self.executable.codes[code];
            let pieces = Pieces::of(code);
            let liveness =
                Liveness::of(code, self.executable.target, &Vec::from_iter(pieces.doors(code).into_iter().chain(door)));
            Arc::new(Analysis { pieces, liveness })
        };
        self.analyses.entry((code, door)).or_insert_with(analyse).clone()
    }

    pub fn listing(&mut self) -> String {
        let mut builder = FunctionBuilderContext::new();
        let versions =
            self.executable.codes.iter().filter(|(_, code)| !code.lines.is_empty()).flat_map(|(id, code)| {
                let first = if code.role == Role::Process { Entry::Start } else { Entry::Call };
                [first]
                    .into_iter()
                    .chain((1..Pieces::of(code).count()).map(Entry::Resume))
                    .map(move |entry| (id, code, entry))
            });
        let listing = versions.map(|(id, code, entry)| {
            let mut function = Function::new();
            function.name = UserFuncName::user(0, self.function(id, entry).as_u32());
            self.translate(id, entry, &mut function, &mut builder);
            format!("; {}\n{function}\n", code.name)
        });
        listing.collect()
    }

    fn signature(&self, code: CodeId, entry: Entry) -> Signature {
        let code = &self.executable.codes[code];
        match entry {
            Entry::Call => Convention::of(self.executable)
                .signature(code.parameters.iter().map(|reg: &Reg| reg.is_real), code.returns_real),
            _ => signature(self.module.isa().default_call_conv(), [I64; 6], &[I64]),
        }
    }

    /// Names a function, and sees to it that it gets compiled.
    pub fn function(&mut self, code: CodeId, entry: Entry) -> FuncId {
        if !self.functions.contains_key(&(code, entry)) {
            let signature = self.signature(code, entry);
            self.functions.insert(
                (code, entry),
                self.module.declare_anonymous_function(&signature).expect("it has no name to clash"),
            );
            self.wanted.push((code, entry));
        }
        self.functions[&(code, entry)]
    }

    pub fn helper(&mut self, helper: Helper) -> FuncId {
        let (_, parameters, results) = helper.describe();
        let signature = signature(self.module.isa().default_call_conv(), parameters.iter().copied(), results);
        self.module.declare_function(helper.name(), Linkage::Import, &signature).expect("it is always declared alike")
    }

    /// A way to [`Helper::Serve`] that keeps every register, so that a call on a rare path costs the usual path nothing.
    /// It has no result, and leaves the status in the context.
    pub fn rare_server(&mut self) -> FuncId {
        if let Some(id) = self.rare_server {
            return id;
        }
        let (mut context, mut builder) = (self.module.make_context(), FunctionBuilderContext::new());
        context.func.signature = signature(CallConv::PreserveAll, [I64; 6], &[]);
        let id = self.module.declare_anonymous_function(&context.func.signature).expect("it has no name to clash");
        let serve = self.helper(Helper::Serve);
        let serve = self.module.declare_func_in_func(serve, &mut context.func);
        let mut b = FunctionBuilder::new(&mut context.func, &mut builder);
        let start = b.create_block();
        b.append_block_params_for_function_params(start);
        b.switch_to_block(start);
        b.seal_block(start);
        let arguments = [&[b.ins().get_pinned_reg(I64)], b.block_params(start)].concat();
        let call = b.ins().call(serve, &arguments);
        let status = b.inst_results(call)[0];
        b.ins().store(translator::TRUSTED, status, arguments[0], offset_of!(context::Context, status) as i32);
        b.ins().return_(&[]);
        b.finalize(self.module.target_config());
        self.module.define_function(id, &mut context).expect("the function is valid");
        *self.rare_server.insert(id)
    }

    /// The table that an indirect call looks its code up in.
    pub fn adapter_table(&mut self) -> *const AtomicUsize {
        for (id, _) in self.executable.codes.iter().filter(|(_, code)| code.role == Role::Adapter) {
            self.function(id, Entry::Call);
        }
        self.adapters.as_ptr()
    }

    pub fn kernel(&mut self, site: Site) -> (FuncId, u32) {
        let Inst::VectorLoop(region) = &self.executable.line(site).inst else { unreachable!("it is a vector loop") };
        *self
            .kernels
            .entry((site.code, site.line))
            .or_insert_with(|| simd::compile(region, self.simd, &mut self.module))
    }
}

impl Drop for Compiler<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is not used again. Every runner borrows the JIT, so no compiled code is running.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}
