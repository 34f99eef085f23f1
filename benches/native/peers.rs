//! The other compilers, and the source that each is given.

use crate::cases::Case;
use crate::common::{self, twin};
use mpas::compile::{self, Options};
use mpas::source::Sources;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Without the last, a square root would keep a loop scalar. The peers may fuse products with sums, as we may not.
const C_OPTIONS: &str = "-O3 -march=native -fno-math-errno";

pub const CHECKED_PASCAL: &str = "fpc, checked";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Pascal,
}

pub struct Peer {
    pub title: &'static str,
    pub language: Language,
    command: String,
    options: String,
}

/// Those that are installed. Says so if one is not.
pub fn installed(folder: &Path) -> Vec<Peer> {
    let peer = |title, language, command: &str, options| Peer { title, language, command: command.to_owned(), options };
    let (mut peers, clang) = (Vec::new(), common::newest_clang());
    if common::is_installed("gcc") {
        peers.push(peer("gcc", Language::C, "gcc", C_OPTIONS.to_owned()));
    }
    if common::is_installed(&clang) {
        peers.push(peer("clang", Language::C, &clang, C_OPTIONS.to_owned()));
        let polly = peer("Polly", Language::C, &clang, format!("{C_OPTIONS} -mllvm -polly"));
        if polly.uses_polly(folder) {
            peers.push(polly);
        } else {
            println!("{clang} has no working Polly, so the comparison with it is skipped.\n");
        }
    }
    if common::is_installed("fpc") {
        peers.push(peer("fpc", Language::Pascal, "fpc", "-Miso -O3".to_owned()));
        peers.push(peer(CHECKED_PASCAL, Language::Pascal, "fpc", "-Miso -O3 -Cr -Co".to_owned()));
    }
    peers
}

impl Peer {
    /// Writes the case's source, and gives the command that compiles it and the executable that this makes.
    pub fn compiler(&self, case: &Case, folder: &Path) -> (Command, PathBuf) {
        let (extension, text) = match self.language {
            Language::C => ("c", in_c(case)),
            Language::Pascal => ("pas", for_fpc(case)),
        };
        let stem = [case.name].into_iter().chain(case.definitions().take(1)).collect::<Vec<_>>().join("-");
        let source = folder.join(&stem).with_extension(extension);
        fs::write(&source, text).expect("the target folder can be written");
        let executable = folder.join(format!("{stem}-{}", self.title.replace(", ", "-")));
        let mut command = self.command();
        command.arg(source).arg(format!("-o{}", executable.display()));
        if self.language == Language::C {
            command.arg("-lm");
        }
        (command, executable)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.command);
        command.args(self.options.split(' '));
        command
    }

    /// Whether a matrix product comes out with blocks that Polly has named.
    fn uses_polly(&self, folder: &Path) -> bool {
        let source = folder.join("polly.c");
        let product = Case { name: "product", sizes: "n=500", ..crate::cases::SHORT };
        fs::write(&source, in_c(&product)).expect("the target folder can be written");
        let output = self.command().args(["-S", "-emit-llvm", "-fno-discard-value-names", "-o-"]).arg(source).output();
        output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("polly.loop"))
    }
}

fn in_c(case: &Case) -> String {
    let options = Options { definitions: case.definitions().map(str::to_owned).collect(), ..Options::default() };
    let (text, no_units) = (fs::read(case.path()).unwrap(), |_: &str| Err("a benchmark has no units".to_owned()));
    let checked = compile::analyse(&mut Sources::default(), case.name, &text, &no_units, &options);
    twin::print(&checked.unwrap_or_else(|errors| panic!("{}: {errors:?}", case.name)).program, twin::Scope::Whole)
}

/// The same source, with our sizes of numbers and the case's constants.
fn for_fpc(case: &Case) -> String {
    let text = fs::read_to_string(case.path()).unwrap();
    let (heading, rest) = text.split_once("\nCONST").expect("a benchmark starts with its constants");
    let mut rest = rest.to_owned();
    for (name, value) in case.definitions().filter_map(|definition| definition.split_once('=')) {
        let start = rest.find(&format!(" {name} = ")).expect("the constant is declared");
        let end = start + rest[start..].find(';').expect("its declaration ends");
        rest.replace_range(start..end, &format!(" {name} = {value}"));
    }
    // Else a constant such as 0.25 is a `single`, and so is its product with an integer.
    format!("{{$MINFPCONSTPREC 64}}{heading}\nTYPE INTEGER = Int64; REAL = Double;\nCONST{rest}")
}
