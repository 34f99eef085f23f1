//! The passes, in order.

pub mod assembly;
mod figures;
mod reader;
mod survey;
mod targets;

pub use survey::survey;
pub use targets::{Destination, Wishes};

use crate::check::{self, Input};
use crate::depend::Facts;
use crate::diagnostic::Diagnostic;
use crate::ir;
use crate::isa::{self, Executable, Platform};
use crate::lint;
use crate::machine::description::Description;
use crate::source::Sources;
use crate::stdlib;
use crate::syntax;
use crate::transform::{self, Choices, Level, Nest, Vectors};
use bumpalo::Bump;
use reader::Reader;
use std::path::Path;

/// How the names of source files end, where they have to be searched for.
pub const EXTENSIONS: [&str; 3] = ["mpas", "pas", "mpf"];

/// Whether a program or a unit is there, going by the file's name.
pub fn holds_program(path: &Path) -> bool {
    path.is_file() && (is_source(path) || assembly::is_assembly(path))
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| EXTENSIONS.iter().any(|end| it.eq_ignore_ascii_case(end)))
}

/// What the user asks for beside the source.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Directives that override the source's, each after its option: `("--arch", "ARCHITECTURE ring(8)")`.
    pub directives: Vec<(String, String)>,
    /// `n=200`
    pub definitions: Vec<String>,
    pub ignore_directives: bool,
}

impl Options {
    /// Whether they override the directive of this name.
    pub fn sets(&self, name: &str) -> bool {
        let is_it = |text: &str| text.trim_start().get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
        self.directives.iter().any(|(_, text)| is_it(text))
    }
}

/// Looks for a unit of the user's by its name. Gives its file's name and contents, or why that cannot be read.
pub type UnitFinder<'a> = &'a dyn Fn(&str) -> Result<Option<(String, Vec<u8>)>, String>;

/// A program without errors, and the machine that it is for.
pub struct Checked {
    pub program: ir::Program,
    pub machine: Description,
    pub warnings: Vec<Diagnostic>,
    /// The transformations that the user wants or forbids.
    pub choices: Choices,
    /// Whether the machine's vector unit has only been supposed, for a report.
    pub is_unit_supposed: bool,
    pub wishes: Wishes,
}

type Compiled<T> = Result<T, Vec<Diagnostic>>;

/// From text to IR. Every text that is read is added to `sources`, where the diagnostics point.
pub fn analyse(
    sources: &mut Sources,
    name: &str,
    text: &[u8],
    find_unit: UnitFinder,
    options: &Options,
) -> Compiled<Checked> {
    let arena = Bump::new();
    let mut reader = Reader::new(&arena, sources, find_unit);
    let program = reader.program(name, text)?;
    let definitions = reader.definitions(&options.definitions)?;
    let mut directives = if options.ignore_directives { Vec::new() } else { program.directives.to_vec() };
    // A topology that is overridden does not count, so the CONST that gave its size is free to follow %PROCESSORS.
    directives.retain(|it| !(it.name.text.eq_ignore_ascii_case("ARCHITECTURE") && options.sets("ARCHITECTURE")));
    directives.extend(reader.directives(&options.directives)?);

    let input =
        Input { program: &program, units: &reader.units, definitions: &definitions, hints: !options.ignore_directives };
    let (machine, mut warnings) = Description::new(&check::directives(input, &directives)?)?;
    let (sources, processors) = (&*reader.sources, machine.topology.processors().into());
    let blame = |found: Vec<Diagnostic>| Vec::from_iter(found.into_iter().map(|it| stdlib::blame_user(it, sources)));
    let mut program = check::check(input, processors, machine.line_words()).map_err(blame)?;
    if input.units.iter().any(|unit| sources.is_library(unit.name.span)) {
        program = check::check(
            Input { units: &stdlib::reached(input.units, &program, sources, &arena), ..input },
            processors,
            machine.line_words(),
        )?;
        program.library = sources.library();
    }
    let names = reader.units.iter().map(|unit| unit.name.span).chain([input.program.name.span]);
    warnings.extend(names.filter(|&name| !sources.is_library(name)).flat_map(|name| syntax::slips(sources.of(name))));
    let memories = if machine.has_remote_memory() { machine.topology.processors() } else { 1 };
    warnings.extend(blame(lint::warnings(&program, memories)));
    Ok(Checked {
        program,
        machine,
        warnings,
        choices: Choices::NONE,
        is_unit_supposed: false,
        wishes: Wishes::default(),
    })
}

impl Checked {
    /// For a report, gives a machine without a vector unit the default one. Says whether the plan will rest on that.
    pub fn suppose_vector_unit(&mut self, destination: Destination) -> bool {
        self.is_unit_supposed = destination == Destination::Model && self.machine.vector.is_none();
        self.machine.vector.get_or_insert_default();
        self.is_unit_supposed
    }

    /// Rewrites the loops as [`Checked::build`] does, and gives the planner's record of the user's.
    pub fn optimise(&mut self, destination: Destination, level: Level) -> Vec<Nest> {
        let (facts, plan) = (Facts::new(&self.program), self.plan_for(destination, level));
        let mut nests = transform::optimise(&mut self.program, &facts, &plan);
        nests.retain(|nest| !self.program.library.holds(nest.head));
        match plan.vectors {
            Vectors::Model(unit) if nests.iter().any(|nest| !nest.gains.is_empty()) => {
                self.add_figures(unit, &mut nests)
            }
            _ => self.follow_schedules(destination),
        }
        nests
    }

    /// A FORALL's schedule is the programmer's own wish, so it holds at every level.
    fn follow_schedules(&mut self, destination: Destination) {
        let topology = &self.machine.topology;
        let workers =
            if destination == Destination::Model { topology.processors().into() } else { self.choices.threads as u64 };
        transform::follow_schedules(&mut self.program, workers, self.machine.has_remote_memory());
    }

    /// The planner's record of the straight-line code, which it leaves as it is.
    pub fn blocks(&self, destination: Destination, level: Level) -> Vec<transform::Block> {
        let mut blocks =
            transform::blocks(&self.program, &Facts::new(&self.program), &self.plan_for(destination, level));
        blocks.retain(|block| !self.program.library.holds(block.at));
        blocks
    }

    /// From IR to the instructions that run.
    pub fn build(&mut self, destination: Destination, level: Level) -> Executable {
        let mut executable = self.lower(destination, level);
        if executable.target.is_optimised {
            isa::optimise::optimise(&mut executable);
        }
        executable
    }

    /// The program as it is written, in which only the contended accesses are requests.
    pub fn build_to_explore(&mut self) -> Executable {
        // For the names of the variables.
        self.wishes.order_every_access = true;
        self.follow_schedules(Destination::Model);
        // Caches change only times, and the order that they need would multiply the schedules.
        let target = isa::Target {
            line_words: None,
            marks_spinning: false,
            ..self.target(Destination::Model, Level::AsWritten)
        };
        let mut executable = isa::lower::lower(&self.program, &Facts::new(&self.program), target);
        executable.target.orders_every_access = false;
        executable
    }

    /// As [`Checked::build`], without scalar optimisation.
    pub fn lower(&mut self, destination: Destination, level: Level) -> Executable {
        let target = self.target(destination, level);
        let can_gain = target.platform != Platform::Model(None)
            || self.machine.caches.first().is_some()
            || self.choices.auto_parallel
            || self.choices.enables_any();
        if level != Level::AsWritten && can_gain {
            let (facts, plan) = (Facts::new(&self.program), self.plan_for(destination, level));
            transform::rewrite(&mut self.program, &facts, &plan);
        }
        self.follow_schedules(destination);
        isa::lower::lower(&self.program, &Facts::new(&self.program), target)
    }
}
