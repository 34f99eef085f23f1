//! The tree as source text.
//!
//! A whole program prints as one valid text, its units merged in, that means what the tree means.
//! Reports print pieces of it, in the names that the user wrote.

mod declaration;
mod expression;
mod names;
mod statement;

use super::*;
use names::Names;

/// The program, with each of `directives` on a line below its heading.
pub fn program(program: &Program, directives: &[String]) -> String {
    let mut printer = Printer { names: Some(Names::new(program)), ..Printer::new(program) };
    printer.whole_program(directives);
    printer.text + "\n"
}

pub fn expression(program: &Program, expression: &Expr) -> String {
    Printer::new(program).expression(expression)
}

/// An expression in parentheses, unless it binds at least as tightly as a product does.
pub fn term(program: &Program, expression: &Expr) -> String {
    Printer::new(program).operand(expression, expression::Precedence::Term)
}

pub fn place(program: &Program, place: &Place) -> String {
    Printer::new(program).place(place)
}

pub fn callee(program: &Program, callee: Callee) -> String {
    Printer::new(program).callee(callee)
}

/// Spells the values that an expression takes in all the iterations of a vector loop: `2..n + 1`.
pub type Section<'a> = &'a dyn Fn(&For, &Expr) -> String;

/// Statements, with each vector loop as assignments to array sections.
pub fn in_sections(program: &Program, statements: &[Stmt], section: Section) -> String {
    let mut printer = Printer { section: Some(section), ..Printer::new(program) };
    printer.sequence(statements);
    printer.text
}

struct Printer<'a> {
    program: &'a Program,
    /// Without these, everything is called what it was declared as.
    names: Option<Names>,
    section: Option<Section<'a>>,
    /// The vector loop whose body is being printed in sections.
    vector: Option<&'a For>,
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Printer<'a> {
        Printer { program, names: None, section: None, vector: None, text: String::new(), depth: 0 }
    }

    /// Goes on with the current line.
    fn put(&mut self, text: &str) {
        self.text += text;
    }

    /// Starts a line.
    fn line(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += &"  ".repeat(self.depth);
        self.put(text);
    }

    fn blank_line(&mut self) {
        self.put("\n");
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }
}

fn join(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}
