//! Every limit on a program or a machine. The book's page of limits quotes these.

/// Bytes in one source file.
pub const SOURCE_BYTES: u64 = 16 << 20;
/// Bytes in one message from an editor.
pub const MESSAGE_BYTES: u64 = 256 << 20;
/// Bytes in a trace of accesses.
pub const TRACE_BYTES: u64 = 256 << 20;
/// Different processors in one.
pub const TRACE_PROCESSORS: usize = 1024;
/// Levels of statements, expressions, types and routines inside one another.
pub const NESTING: usize = 2_000;
/// FOR loops inside one another. Each keeps registers alive through all the others.
pub const LOOP_NESTING: usize = 100;
/// Parameters of one routine, hidden ones too, that Cranelift can pass.
pub const JIT_PARAMETERS: usize = 4_000;
/// Units that one program uses.
pub const UNITS: usize = 100;
/// Diagnostics shown for one compilation.
pub const DIAGNOSTICS: usize = 25;
/// A set holds the ordinals from 0 to one below this.
pub const SET_ELEMENTS: i64 = 256;

/// In assembly, the scalar and the vector registers are numbered below these.
pub const SCALAR_REGISTERS: u32 = 1_000_000;
pub const VECTOR_REGISTERS: u32 = 1 << 16;
/// The scalar registers that one routine names.
pub const REGISTERS_NAMED: usize = 10_000;
/// Instructions, once each call through a register has become a choice among the adapters.
pub const ASSEMBLED_LINES: usize = 1 << 23;
/// The words that `--dump` shows of an area, and of one that it names.
pub const WORDS_SHOWN: u64 = 256;
pub const NAMED_WORDS_SHOWN: u64 = 1 << 20;

/// Words in one variable, and in all global variables together: 4 GiB.
pub const VARIABLE_WORDS: u64 = 1 << 29;
/// Words in the frames of one process: 1 GiB.
pub const STACK_WORDS: u64 = 1 << 27;
/// Words in the frames of all processes together: 4 GiB.
pub const FRAME_WORDS: u64 = 1 << 29;
/// Words made by NEW: 2 GiB.
pub const HEAP_WORDS: u64 = 1 << 28;
/// Bytes in unreceived messages, temporary files and waiting processes' registers: 2 GiB.
pub const BUFFERED_BYTES: u64 = 2 << 30;
/// Bytes in the registers of one process's calls in progress: 512 MiB.
pub const CALL_BYTES: u64 = 512 << 20;
/// Bytes in the record of every block that each modelled cache has met: 2 GiB.
pub const CACHE_BYTES: u64 = 2 << 30;
/// Bytes in what `--races` remembers: 2 GiB.
pub const RACE_BYTES: u64 = 2 << 30;
/// The width of a field in WRITE.
pub const FIELD_WIDTH: i64 = 1_000_000;
/// Bytes in one line of input.
pub const LINE_BYTES: u64 = 256 << 20;
/// Bytes in a file of the user's that a program opens under the debugger, which keeps them for a replay.
pub const DEBUGGED_FILE_BYTES: u64 = 256 << 20;

pub const PROCESSORS: u64 = 1 << 24;
/// Processes that exist at one time.
pub const PROCESSES: usize = 1 << 21;
/// The links whose traffic is listed in the statistics.
pub const LISTED_LINKS: usize = 1 << 12;
/// The links that the page of a run knows of, and the bytes of output that it shows.
pub const DRAWN_LINKS: usize = 1 << 17;
pub const OUTPUT_SHOWN: usize = 16 << 10;
/// The columns and the lines of a profile. Beyond them, neighbours are joined.
pub const PROFILE_PROCESSORS: usize = 256;
pub const PROFILE_LINES: usize = 10_000;
/// The events in `--trace`, give or take one for each live process: about 100 MB.
pub const TRACE_DETAILS: usize = 1_000_000;
/// A delay or a sleep, in time units.
pub const DELAY: i64 = 1 << 40;
/// The length of a run, in time units.
pub const TIME: u64 = 1 << 60;

/// Under a relaxed consistency model: the writes in one process's buffer, and how many writes behind a read can be.
pub const BUFFERED_WRITES: usize = 16;
pub const STALE_WRITES: usize = 64;
/// What `mpas explore` keeps: states, unless it is told otherwise; bytes in all; bytes of input; deadlocks to look at.
pub const EXPLORE_STATES: u32 = 2_000_000;
pub const EXPLORE_BYTES: u64 = 1 << 30;
pub const EXPLORE_INPUT_BYTES: u64 = 16 << 20;
pub const EXPLORE_TRAPS: usize = 256;

/// The points of one sweep.
pub const SWEEP_POINTS: usize = 10_000;
/// Bytes of input that are kept, for every point of a sweep to read.
pub const REPLAYED_BYTES: u64 = 256 << 20;

/// The stack of the thread that compiles a program, which [`NESTING`] is sized for.
pub const THREAD_STACK_BYTES: usize = 32 << 20;
/// The stack of a thread that only runs processes. Deep recursion is moved off it.
pub const WORKER_STACK_BYTES: usize = 8 << 20;
