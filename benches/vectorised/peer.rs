//! The C compilers: how to run each, and how to read its remarks.

use crate::common::{is_installed, newest_clang, output_of};
use crate::suite::Vectorised;
use std::path::Path;
use std::process::Command;

/// The last two change no result. Without them, a square root or a comparison could keep a loop scalar.
const OPTIONS: [&str; 4] = ["-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math"];

#[derive(Clone, Copy, PartialEq)]
pub enum Maths {
    /// Every operation rounds as written, so the twin must print our checksums.
    Exact,
    Fast,
}

pub struct Peer {
    command: String,
    /// "gcc 12.2.0"
    pub title: String,
    dialect: &'static Dialect,
}

struct Dialect {
    name: &'static str,
    version: &'static str,
    remarks: &'static [&'static str],
    fast_maths: &'static [&'static str],
    /// A remark with one of these phrases counts. A loop that becomes `memcpy` or `memset` is not left scalar.
    successes: &'static [&'static str],
}

const GCC: Dialect = Dialect {
    name: "gcc",
    version: "-dumpfullversion",
    remarks: &["-fopt-info-vec-loop-optimized"],
    fast_maths: &["-ffast-math"],
    successes: &["loop vectorized", "library calls"],
};

const CLANG: Dialect = Dialect {
    name: "clang",
    version: "-dumpversion",
    remarks: &["-Rpass=loop-vectorize|loop-idiom", "-fno-caret-diagnostics"],
    // gcc takes the C library's vector EXP and SIN unasked.
    fast_maths: &["-ffast-math", "-fveclib=libmvec"],
    successes: &["vectorized loop", "llvm.mem"],
};

/// Those that are installed. Says so if one is not.
pub fn installed() -> Vec<Peer> {
    [("gcc".to_owned(), &GCC), (newest_clang(), &CLANG)]
        .into_iter()
        .filter(|it| is_installed(&it.0))
        .map(Peer::new)
        .collect()
}

impl Peer {
    fn new((command, dialect): (String, &'static Dialect)) -> Peer {
        let (version, _) = output_of(Command::new(&command).arg(dialect.version));
        let title = format!("{} {}", dialect.name, version.trim());
        Peer { command, title, dialect }
    }

    pub fn compile(&self, twin: &Path, executable: &Path, maths: Maths) -> Vectorised {
        let mut compiler = Command::new(&self.command);
        compiler.args(OPTIONS).args(self.dialect.remarks).args(match maths {
            Maths::Exact => &["-ffp-contract=off"],
            Maths::Fast => self.dialect.fast_maths,
        });
        let (_, remarks) = output_of(compiler.arg(twin).arg("-o").arg(executable).arg("-lm"));
        // A remark starts with its file, which the twin has named after the routine.
        let successes = remarks.lines().filter(|remark| self.dialect.is_success(remark));
        successes.filter_map(|remark| Some(remark.split_once(':')?.0.to_owned())).collect()
    }
}

impl Dialect {
    fn is_success(&self, remark: &str) -> bool {
        // gcc also remarks on a fission that makes no call.
        self.successes.iter().any(|phrase| remark.contains(phrase)) && !remark.contains(" 0 library calls")
    }
}
