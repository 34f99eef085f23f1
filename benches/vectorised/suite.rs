//! Reads the programs of the loop suite, and asks our planner about them.

use crate::common::twin::callees;
use crate::peer::Maths;
use mpas::compile::{self, Checked, Destination, Options};
use mpas::ir::{Program, RoutineId};
use mpas::isa::Simd;
use mpas::source::Sources;
use mpas::transform::Level;
use mpas::transform::record::Coverage;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Long enough that no compiler unrolls a loop whole, or finds it too short to pay.
const SIZES: [(&str, u32); 2] = [("n", 1000), ("m", 100)];

/// The procedures that every program has beside its kernels.
const HARNESS: [&str; 2] = ["Prepare", "Check"];

/// The names of the routines in which a compiler made vector code.
pub type Vectorised = HashSet<String>;

/// One program, which holds the kernels of one kind.
pub struct Kind {
    pub name: String,
    path: PathBuf,
    definitions: Vec<String>,
}

pub struct Kernel {
    pub name: String,
    /// Itself and those that it calls. No two kernels share a routine that has a loop.
    routines: Vec<String>,
}

impl Kernel {
    pub fn is_among(&self, vectorised: &Vectorised) -> bool {
        self.routines.iter().any(|routine| vectorised.contains(routine))
    }
}

pub fn kinds() -> Vec<Kind> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/suite");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mpas"));
    paths.sort();
    paths.into_iter().map(Kind::new).collect()
}

impl Kind {
    fn new(path: PathBuf) -> Kind {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let kind = Kind { name, path, definitions: Vec::new() };
        let program = kind.checked().program;
        let is_declared = |size: &str| program.routines[RoutineId::MAIN].constants.iter().any(|it| &*it.0 == size);
        let sizes = SIZES.iter().filter(|(size, _)| is_declared(size));
        Kind { definitions: sizes.map(|(size, value)| format!("{size}={value}")).collect(), ..kind }
    }

    /// The program as written, at the raised sizes.
    pub fn checked(&self) -> Checked {
        let options = Options { definitions: self.definitions.clone(), ..Options::default() };
        let (text, no_units) = (fs::read(&self.path).unwrap(), |_: &str| Err("the suite has no units".to_owned()));
        compile::analyse(&mut Sources::default(), &self.name, &text, &no_units, &options)
            .unwrap_or_else(|errors| panic!("{}: {errors:?}", self.name))
    }

    /// What a native run prints.
    pub fn checksums(&self) -> String {
        let mut mpas = Command::new(env!("CARGO_BIN_EXE_mpas"));
        mpas.args(["run", "--quiet", "--native"]).arg(&self.path);
        crate::common::output_of(mpas.args(self.definitions.iter().map(|definition| format!("-D{definition}")))).0
    }

    /// By the planner's record for this computer.
    pub fn vectorised(&self, maths: Maths) -> Vectorised {
        let mut checked = self.checked();
        checked.choices = checked.choices.with_fast_math(maths == Maths::Fast);
        let mut nests = checked.optimise(Destination::Host(Simd::best()), Level::Full);
        nests.retain(|nest| nest.coverage() != Coverage::None);
        let routines = checked.program.routines.values();
        routines
            .filter(|routine| nests.iter().any(|nest| (routine.span.start..routine.end.end).contains(&nest.head.start)))
            .map(|routine| routine.name.to_string())
            .collect()
    }
}

pub fn kernels(program: &Program) -> Vec<Kernel> {
    let name = |routine: RoutineId| program.routines[routine].name.to_string();
    let kernel = |routine: RoutineId| Kernel {
        name: name(routine),
        routines: callees(program, routine).into_iter().chain([routine]).map(name).collect(),
    };
    let called = callees(program, RoutineId::MAIN).into_iter().map(kernel);
    called.filter(|kernel| !HARNESS.contains(&kernel.name.as_str())).collect()
}
