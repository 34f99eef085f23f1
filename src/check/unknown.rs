//! What to say of a name that is not declared.

use super::scope::Symbol;
use super::{Checker, Reported};
use crate::diagnostic::{Code, Diagnostic, Remark};
use crate::stdlib;
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn unknown(&mut self, name: ast::Name) -> Reported {
        // Once in this scope is enough.
        self.scopes.bind(name.text, None, Symbol::Broken);
        if self.has_said_enough() {
            return Reported;
        }
        let error = Diagnostic::new(Code::UnknownName, name.span, format!("`{}` is not declared", name.text));
        let mut error = match (self.scopes.out_of_scope(name.text), foreign_name(&name.text.to_ascii_lowercase())) {
            _ if let Some(unit) = stdlib::exporter_of(name.text) => {
                error.help(format!("the standard library has it: add `USES {unit};` after the heading"))
            }
            (_, Some(help)) => error.help(help),
            (Some(other), _) => error
                .related(other, "this one is known only inside its own routine or block")
                .help("declare another here, or pass it as a parameter"),
            _ => error.suggest(name.text, self.scopes.visible()),
        };
        if error.remarks.is_empty() {
            error = error.help("declare every name above its first use; a variable as in `VAR x: INTEGER;`");
        }
        self.unknown_names.push((name.text.to_ascii_lowercase(), self.routine, name.span));
        self.report(error)
    }

    /// Now that `name` is declared, an earlier use of it has a better explanation.
    pub(super) fn explain_early_uses(&mut self, name: ast::Name, symbol: &Symbol) {
        let routines = &self.program.routines;
        for (unknown, routine, span) in &self.unknown_names {
            let mut enclosing = std::iter::successors(Some(*routine), |&id| routines[id].parent);
            if unknown.eq_ignore_ascii_case(name.text)
                && !matches!(symbol, Symbol::Broken)
                && enclosing.any(|id| id == self.routine)
                && let Some(error) = self.diagnostics.iter_mut().find(|error| error.span == *span)
            {
                let help = match symbol {
                    Symbol::Routine(_) => "move the routine up, or announce it first with its heading and `FORWARD;`",
                    _ => "move the declaration up",
                };
                error.message = format!("`{}` is used before it is declared", name.text);
                error.remarks = vec![Remark::Label(name.span, "declared only here".into()), Remark::Help(help.into())];
            }
        }
    }
}

/// What to write for a name from C or Turbo Pascal, or for a word of ours that is out of its place.
fn foreign_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "string" | "ansistring" | "shortstring" => "a string has a fixed length here: `PACKED ARRAY [1..20] OF CHAR`",
        "int" | "long" | "longint" | "int64" | "smallint" | "shortint" | "cardinal" | "word" => {
            "write INTEGER, which has 64 bits"
        }
        "byte" => "write the subrange `0..255`",
        "float" | "double" | "single" | "extended" => "write REAL, which is an IEEE double",
        "bool" => "write BOOLEAN",
        "null" => "write NIL",
        "inc" => "write it out: `i := i + 1`",
        "dec" => "write it out: `i := i - 1`",
        "printf" | "print" | "println" | "puts" => "write WRITE or WRITELN",
        "scanf" => "write READ or READLN",
        "clrscr" | "gotoxy" | "textcolor" | "readkey" | "keypressed" => {
            "leave it out: input and output are plain text, with no screen"
        }
        "random" | "randomize" | "rand" => "`USES Random;` gives SeedStream, RandomInteger and RandomReal",
        "return" | "result" => "a function gives its result by assigning to its own name",
        "break" | "continue" | "exit" | "halt" => "leave through the loop's condition, or by a GOTO to a LABEL",
        "endif" | "endfor" | "endwhile" => "leave it out; to make one statement of several, write BEGIN ... END",
        "length" | "high" | "low" | "sizeof" => {
            "keep an array's bounds in CONSTs, or take them as a conformant parameter"
        }
        "assert" => {
            "write `IF NOT (condition) THEN WRITELN('wrong')`; `mpas explore` shows whether that can be printed"
        }
        "pow" => "write SQR(x), or Power(x, y) with `USES Maths;`",
        "malloc" | "getmem" => "write NEW(p)",
        "free" | "freemem" => "write DISPOSE(p)",
        "assign" | "close" => "name the file in the program's heading, and bind it with `--file name=path`",
        "self" | "myid" | "processors" | "seqon" | "seqoff" => "the built-in name starts with `%`",
        "channel" => "say what it carries: `CHANNEL OF INTEGER`",
        "set" | "file" => "say what it holds, as in `SET OF CHAR` or `FILE OF INTEGER`",
        "send" => "assigning to a channel sends: `c := value`",
        "receive" | "recv" => "reading a channel receives: `x := c`",
        "fork" => "FORK is followed by a statement, with no parentheses around it: `FORK Work(1)`",
        "sleep" | "delay" => "write DURATION(t)",
        "mutex" => "write SPINLOCK",
        _ => return None,
    })
}
