//! Parses the program, the units that it uses and the options.

use super::{Compiled, UnitFinder};
use crate::diagnostic::{Code, Diagnostic, list};
use crate::source::{Origin, Sources};
use crate::syntax::{self, Goal, ast};
use crate::{limits, stdlib};
use bumpalo::Bump;

pub struct Reader<'a> {
    arena: &'a Bump,
    pub sources: &'a mut Sources,
    find_unit: UnitFinder<'a>,
    /// Each after those that it uses.
    pub units: Vec<ast::Unit<'a>>,
    /// The units being read, which wait for those that they use.
    open: Vec<&'a str>,
    /// Whether to go on past syntax errors, and without the units that cannot be had.
    pub is_lenient: bool,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Bump, sources: &'a mut Sources, find_unit: UnitFinder<'a>) -> Reader<'a> {
        Reader { arena, sources, find_unit, units: Vec::new(), open: Vec::new(), is_lenient: false }
    }

    fn parse(&mut self, name: &str, origin: Origin, text: &[u8], goal: Goal) -> Compiled<ast::Text<'a>> {
        let source = self.sources.add(name, origin, text);
        match self.is_lenient {
            true => syntax::parse_leniently(self.arena, source).ok_or_else(Vec::new),
            false => syntax::parse(self.arena, source, goal),
        }
    }

    pub fn program(&mut self, name: &str, text: &[u8]) -> Compiled<ast::Program<'a>> {
        match self.parse(name, Origin::File, text, Goal::File)? {
            ast::Text::Program(program) => self.read_units(program.uses).map(|()| program),
            ast::Text::Unit(unit) => {
                let error = Diagnostic::new(Code::Unit, unit.name.span, "this is a unit, not a program");
                Err(vec![error.help(format!("give a program that has `USES {};`", unit.name.text))])
            }
            _ => unreachable!("a file is a program or a unit"),
        }
    }

    fn read_units(&mut self, names: &[ast::Name<'a>]) -> Compiled<()> {
        for &name in names {
            self.read_unit(name).or_else(|errors| if self.is_lenient { Ok(()) } else { Err(errors) })?;
        }
        Ok(())
    }

    fn read_unit(&mut self, name: ast::Name<'a>) -> Compiled<()> {
        let error = |message: String| vec![Diagnostic::new(Code::Unit, name.span, message)];
        let is_it = |other: &str| other.eq_ignore_ascii_case(name.text);
        if self.units.iter().any(|unit| is_it(unit.name.text)) {
            return Ok(());
        } else if self.open.iter().any(|open| is_it(open)) {
            return Err(error(format!(
                "units cannot use one another: {} uses {}",
                self.open.join(" uses "),
                name.text
            )));
        } else if self.units.len() + self.open.len() >= limits::UNITS {
            return Err(error(format!("a program can use at most {} units", limits::UNITS)));
        }
        let unit = self.unit(name)?;
        self.open.push(unit.name.text);
        self.read_units(unit.uses)?;
        self.open.pop();
        self.units.push(unit);
        Ok(())
    }

    /// The user's own unit of this name, or else the library's.
    fn unit(&mut self, name: ast::Name) -> Compiled<ast::Unit<'a>> {
        let error = |message: String| Diagnostic::new(Code::Unit, name.span, message);
        let standard = stdlib::unit(name.text);
        if let Some((file, text)) = (self.find_unit)(name.text).map_err(|reason| vec![error(reason)])? {
            match self.parse(&file, Origin::File, &text, Goal::File)? {
                ast::Text::Unit(unit) if unit.name.text.eq_ignore_ascii_case(name.text) => return Ok(unit),
                // A program that tries out `Random` may well be saved as `random.mpas`.
                ast::Text::Program(_) if standard.is_some() => {}
                _ => return Err(vec![error(format!("{file} does not start with `UNIT {};`", name.text))]),
            }
        }
        let Some(standard) = standard else {
            let names: Vec<&str> = stdlib::UNITS.iter().map(|unit| unit.name).collect();
            let note = format!("the standard units are {}; Turbo Pascal's do not exist here", list(&names, "and"));
            let error = error(format!("there is no file {}.mpas beside the program", name.text));
            return Err(vec![error.note(note).suggest(name.text, names)]);
        };
        let file = format!("stdlib/{}.mpas", standard.name);
        match self.parse(&file, Origin::Library(name.span), standard.text.as_bytes(), Goal::File)? {
            ast::Text::Unit(unit) => Ok(unit),
            _ => unreachable!("the library holds units"),
        }
    }

    pub fn definitions(&mut self, texts: &[String]) -> Compiled<Vec<(ast::Name<'a>, &'a ast::Expr<'a>)>> {
        let parse = |text: &String| match self.parse("-D", Origin::Option, text.as_bytes(), Goal::Definition)? {
            ast::Text::Definition(name, value) => Ok((name, value)),
            _ => unreachable!("the goal is a definition"),
        };
        texts.iter().map(parse).collect()
    }

    pub fn directives(&mut self, texts: &[(String, String)]) -> Compiled<Vec<ast::Directive<'a>>> {
        let parse = |(option, text): &(String, String)| {
            let form = match option.as_str() {
                "--arch" => "a topology has its size in parentheses: `hypercube(4)`",
                _ => "a directive is a name and its values: `VECTOR ON`, `DELAY 30` or `NETWORK(switching = STORE)`",
            };
            match self.parse(option, Origin::Option, text.as_bytes(), Goal::Directive) {
                Ok(ast::Text::Directive(directive)) => Ok(directive),
                Ok(_) => unreachable!("the goal is a directive"),
                Err(errors) => Err(errors.into_iter().map(|error| error.note(form)).collect()),
            }
        };
        texts.iter().map(parse).collect()
    }
}
