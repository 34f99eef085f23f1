//! Compiles and runs programs through the library, in every way that there is to run one.

pub mod folder;
pub mod nests;
pub mod racy;

use mpas::compile::assembly::{self, Assembled};
use mpas::compile::{self, Checked, Destination, Options, Wishes};
use mpas::diagnostic::{Code, Diagnostic};
use mpas::isa::Executable;
use mpas::isa::Simd;
use mpas::machine;
use mpas::machine::description::Description;
use mpas::report::statistics::Status;
use mpas::report::{diagnostics, ending, races};
use mpas::run::{self, EngineKind, Settings, Statistics};
use mpas::runtime::files::Streams;
use mpas::runtime::interrupt::Interrupt;
use mpas::source::Sources;
use mpas::transform::{Choices, Level, Nest, Transform};

/// One way to run a program.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub destination: Destination,
    pub engine: EngineKind,
    pub level: Level,
    pub threads: usize,
    /// Mostly 0, or few tests would run for long enough to reach the JIT.
    pub warm_up: u64,
}

pub const JIT: Way =
    Way { destination: Destination::Model, engine: EngineKind::Jit, level: Level::Full, threads: 1, warm_up: 0 };
pub const INTERPRETER: Way = Way { engine: EngineKind::Interpreter, ..JIT };

impl Way {
    pub fn native(simd: Simd, threads: usize) -> Way {
        Way { destination: Destination::Host(simd), threads, ..JIT }
    }

    pub fn as_written(self) -> Way {
        Way { level: Level::AsWritten, ..self }
    }

    /// Each kind of SIMD, one thread and several, both engines and a change of engine, with and without `-O0`.
    pub fn all_native() -> Vec<Way> {
        let best = Way::native(Simd::best(), 3);
        let each_simd = Simd::available().into_iter().map(|simd| match simd {
            Simd::Portable => Way::native(simd, 1),
            _ => Way { warm_up: u64::from(simd != Simd::best()), ..Way::native(simd, 2) },
        });
        each_simd.chain([best.as_written(), Way { engine: EngineKind::Interpreter, ..best }]).collect()
    }
}

#[derive(Clone, Default)]
pub struct Job {
    source: String,
    options: Options,
    input: Vec<u8>,
    units: Vec<(String, String)>,
    time_limit: Option<u64>,
    choices: Choices,
    is_assembly: bool,
    wishes: Wishes,
    record: Option<machine::timeline::Recording>,
}

#[derive(Debug)]
pub struct Outcome {
    pub output: String,
    pub status: Status,
    /// The run-time error or deadlock as a user sees it, or nothing.
    pub report: String,
    pub diagnostic: Option<Diagnostic>,
    pub races: Vec<Diagnostic>,
    /// All zero for a native run.
    pub statistics: machine::Statistics,
}

pub fn job(source: &str) -> Job {
    Job { source: source.to_owned(), ..Job::default() }
}

pub fn assembly(source: &str) -> Job {
    Job { is_assembly: true, ..job(source) }
}

impl Job {
    /// As `--dump`.
    pub fn dumping(mut self) -> Job {
        self.wishes.shown = Some(Vec::new());
        self
    }

    /// As `--timing`.
    pub fn keeping_timetable(mut self) -> Job {
        self.wishes.keeps_timetable = true;
        self
    }

    pub fn assemble(&self) -> (Sources, Result<Assembled, Vec<Diagnostic>>) {
        let mut sources = Sources::default();
        let assembled = assembly::assemble(&mut sources, "test.s", self.source.as_bytes(), &self.options, &self.wishes);
        (sources, assembled)
    }

    /// The warnings of a program in either language, unless it has errors.
    pub fn warnings(&self) -> (Sources, Result<Vec<Diagnostic>, Vec<Diagnostic>>) {
        if self.is_assembly {
            let (sources, assembled) = self.assemble();
            return (sources, assembled.map(|it| it.warnings));
        }
        let (sources, checked) = self.analyse();
        (sources, checked.map(|it| it.warnings))
    }

    /// The same job, with the assembly that `mpas emit --as asm` prints for the model.
    pub fn as_assembly(&self, level: Level) -> Job {
        let (sources, executable, machine) = self.built(Way { level, ..JIT });
        let directives = machine.directives_from(&Description::for_assembly());
        let source = mpas::isa::print::executable(&executable, &directives, &sources);
        Job { source, options: Options::default(), is_assembly: true, ..self.clone() }
    }

    pub fn built(&self, way: Way) -> (Sources, Executable, Description) {
        if !self.is_assembly {
            let (sources, mut checked) = self.checked(way);
            return (sources, checked.build(way.destination, way.level), checked.machine);
        }
        match self.assemble() {
            (sources, Ok(assembled)) => (sources, assembled.executable, assembled.machine),
            (sources, Err(errors)) => panic!("{}\n{}", self.source, render(&errors, &sources)),
        }
    }

    /// As `--set`.
    pub fn set(mut self, directive: &str) -> Job {
        self.options.directives.push(("--set".to_owned(), directive.to_owned()));
        self
    }

    /// As `-D`.
    pub fn define(mut self, definition: &str) -> Job {
        self.options.definitions.push(definition.to_owned());
        self
    }

    /// As `--enable` and `--disable`.
    pub fn choose(self, choices: Choices) -> Job {
        Job { choices, ..self }
    }

    pub fn input(self, input: impl AsRef<[u8]>) -> Job {
        Job { input: input.as_ref().to_vec(), ..self }
    }

    pub fn unit(mut self, name: &str, source: &str) -> Job {
        self.units.push((name.to_owned(), source.to_owned()));
        self
    }

    /// As `--order-every-access`.
    pub fn ordering_every_access(mut self) -> Job {
        self.wishes.order_every_access = true;
        self
    }

    /// As `--races`.
    pub fn finding_races(mut self) -> Job {
        self.wishes.find_races = true;
        self
    }

    /// As `--html` and `--trace`.
    pub fn recording(self, wishes: machine::timeline::Recording) -> Job {
        Job { record: Some(wishes), ..self }
    }

    pub fn time_limit(self, time: u64) -> Job {
        Job { time_limit: Some(time), ..self }
    }

    pub fn analyse(&self) -> (Sources, Result<Checked, Vec<Diagnostic>>) {
        let find_unit = |name: &str| {
            let found = self.units.iter().find(|unit| unit.0.eq_ignore_ascii_case(name));
            Ok(found.map(|(name, source)| (format!("{name}.mpas"), source.clone().into_bytes())))
        };
        let mut sources = Sources::default();
        let checked = compile::analyse(&mut sources, "test.mpas", self.source.as_bytes(), &find_unit, &self.options);
        (sources, checked)
    }

    pub fn checked(&self, way: Way) -> (Sources, Checked) {
        match self.analyse() {
            (sources, Ok(checked)) => {
                let mut choices = Choices { threads: way.threads, ..self.choices };
                // Short registers are there to test strips, which would not pay.
                if way.destination == Destination::Model && checked.machine.vector.is_some_and(|it| it.length <= 8) {
                    choices.enabled |= Transform::StripMining;
                }
                (sources, Checked { choices, wishes: self.wishes.clone(), ..checked })
            }
            (sources, Err(errors)) => panic!("{}\n{}", self.source, render(&errors, &sources)),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The planner's record for a way.
    pub fn planned(&self, way: Way) -> (Vec<Nest>, Sources) {
        let (sources, mut checked) = self.checked(way);
        (checked.optimise(way.destination, way.level), sources)
    }

    /// The same job, with the source that `mpas emit --as source` prints for a way.
    pub fn emitted(&self, way: Way) -> Job {
        let (_, mut checked) = self.checked(way);
        checked.optimise(way.destination, way.level);
        let source = mpas::ir::print::program(&checked.program, &checked.machine.changed_directives());
        Job { source, input: self.input.clone(), ..Job::default() }
    }

    pub fn run(&self, way: Way) -> Outcome {
        self.run_until(way, &Interrupt::default())
    }

    /// Runs a program that never ends, and interrupts it as Ctrl-C does.
    pub fn run_briefly(&self, way: Way) -> Outcome {
        let interrupt = Interrupt::default();
        std::thread::scope(|scope| {
            let run = scope.spawn(|| self.run_until(way, &interrupt));
            while !run.is_finished() {
                std::thread::sleep(std::time::Duration::from_millis(60));
                interrupt.raise();
            }
            run.join().unwrap()
        })
    }

    fn run_until(&self, way: Way, interrupt: &Interrupt) -> Outcome {
        let (sources, mut executable, machine) = self.built(way);
        let machine = Description { record: self.record, ..machine };
        self.record.iter().for_each(|_| mpas::isa::cues::add(&mut executable, &sources));
        let mut output = Vec::new();
        let streams =
            Streams { input: Box::new(&self.input[..]), output: Box::new(&mut output), bound: Default::default() };
        let settings = Settings {
            destination: way.destination,
            engine: way.engine,
            threads: way.threads,
            warm_up: way.warm_up,
            time_limit: self.time_limit,
        };
        let (ending, statistics) = run::run(&executable, &machine, settings, streams, interrupt).unwrap();
        let diagnostic =
            ending::Wording { executable: &executable, sources: &sources, interruption: "" }.ending(&ending);
        let statistics = if let Statistics::Model(statistics) = statistics { statistics } else { Default::default() };
        let wording = races::Wording { executable: &executable, sources: &sources };
        Outcome {
            races: statistics.races.iter().flat_map(|races| &races.found).map(|race| wording.warning(race)).collect(),
            output: String::from_utf8_lossy(&output).into_owned(),
            status: ending::status(&ending),
            report: render(diagnostic.as_slice(), &sources),
            diagnostic,
            statistics,
        }
    }

    /// Runs on the model with both engines, which must agree on everything, to the unit.
    pub fn modelled(&self) -> Outcome {
        self.on_both_engines(Level::Full)
    }

    /// The same, and again with every access ordered, which must change nothing.
    pub fn modelled_in_order(&self) -> Outcome {
        let [fast, ordered] = [self.modelled(), self.clone().ordering_every_access().modelled()];
        assert_eq!(fast.output, ordered.output, "{}", self.source);
        assert_eq!(fast.report, ordered.report, "{}", self.source);
        assert_eq!(fast.statistics, ordered.statistics, "{}", self.source);
        fast
    }

    fn on_both_engines(&self, level: Level) -> Outcome {
        let [jit, interpreter] = [JIT, INTERPRETER].map(|way| self.run(Way { level, ..way }));
        assert_eq!(jit.output, interpreter.output, "{}", self.source);
        assert_eq!(jit.report, interpreter.report, "{}", self.source);
        assert_eq!(jit.statistics, interpreter.statistics, "{}", self.source);
        // A routine has fewer registers in assembly, so a stack fills later; and filling one takes long.
        let is_full = jit.diagnostic.as_ref().is_some_and(|it| matches!(it.code, Code::StackLimit | Code::MemoryLimit));
        if !self.is_assembly && !is_full && !self.wishes.find_races {
            self.as_assembly(level).agrees_with(&jit);
        }
        jit
    }

    /// A program's assembly must print the same, end alike and take the same time.
    fn agrees_with(&self, expected: &Outcome) {
        let mut found = self.run(INTERPRETER);
        assert_eq!(found.output, expected.output, "{}\n{}", self.source, found.report);
        let [code, expected_code] = [&found, expected].map(|it| it.diagnostic.as_ref().map(|it| it.code));
        // A listing does not know that a routine was the library's.
        let is_alike = code == expected_code || (code.is_some() && expected_code == Some(Code::LibraryCall));
        assert!(is_alike, "{}\n{}\n{}", self.source, found.report, expected.report);
        // Its lines and its variables are its own.
        if let (Some(own), Some(other)) = (&mut found.statistics.memory, expected.statistics.memory.clone()) {
            (own.places, own.variables, own.falsely_shared) = (other.places, other.variables, other.falsely_shared);
        }
        // Only the compiler knows what its scalar loops would have spent on subscripts.
        if let (Some(own), Some(other)) = (&mut found.statistics.vector, &expected.statistics.vector) {
            own.record.usage.spared_cycles = other.record.usage.spared_cycles;
        }
        assert_eq!(found.statistics, expected.statistics, "{}", self.source);
    }

    /// Runs a program that does not depend on timing in every way, and gives the modelled run as written.
    /// All must print the same and end alike.
    pub fn everywhere(&self) -> Outcome {
        let expected = self.on_both_engines(Level::AsWritten);
        let agrees = |outcome: Outcome, way: &dyn std::fmt::Debug| {
            assert_eq!(outcome.output, expected.output, "{way:?}\n{}\n{}", self.source, outcome.report);
            assert_eq!(outcome.status, expected.status, "{way:?}\n{}\n{}", self.source, outcome.report);
        };
        agrees(self.clone().set("VECTOR ON").modelled(), &"with a vector unit");
        Way::all_native().into_iter().for_each(|way| agrees(self.run(way), &way));
        let printed = self.emitted(Way::native(Simd::Portable, 1));
        agrees(printed.run(INTERPRETER.as_written()), &printed.source);
        expected
    }
}

pub fn render(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    diagnostics.iter().map(|diagnostic| diagnostics::text(diagnostic, sources, false)).collect()
}

/// The seeds for a property test: so many, or else as many as `MPAS_SEEDS` says.
pub fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("MPAS_SEEDS").map_or(quick, |count| count.parse().expect("MPAS_SEEDS is a number"))
}
