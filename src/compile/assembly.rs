//! The passes for a `.s` file.

use super::{Compiled, Options, Reader, Wishes};
use crate::check::{self, Input};
use crate::diagnostic::Diagnostic;
use crate::isa::assemble::{Assembly, Text};
use crate::isa::{self, Executable, Inst, Platform, VectorInst};
use crate::machine::description::{Description, is_directive};
use crate::source::{Origin, Sources, Span};
use crate::syntax::{self, Goal, ast};
use bumpalo::Bump;
use std::path::Path;

pub struct Assembled {
    pub executable: Executable,
    pub machine: Description,
    pub warnings: Vec<Diagnostic>,
}

impl Assembled {
    /// For `mpas explore`, whose states leave the vector registers out. Gives nothing if the program uses those.
    pub fn into_explorable(mut self) -> Option<(Executable, Description)> {
        // As in a compiled program, only the contended accesses are requests.
        self.executable.target.orders_every_access = false;
        let is_scalar = |inst: &Inst| match inst {
            // This only checks an address.
            Inst::Vector(inst) => matches!(inst, VectorInst::Assembled(isa::Assembled::Touch { .. })),
            _ => true,
        };
        self.executable.instructions().all(is_scalar).then_some(())?;
        Some((self.executable, self.machine))
    }
}

pub fn is_assembly(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("s") || it.eq_ignore_ascii_case("asm"))
}

pub fn assemble(
    sources: &mut Sources,
    name: &str,
    text: &[u8],
    options: &Options,
    wishes: &Wishes,
) -> Compiled<Assembled> {
    let arena = Bump::new();
    let mut add = |name: &str, origin, text: &[u8]| -> Text {
        let source = sources.add(name, origin, text);
        (arena.alloc_str(&source.text), source.start)
    };
    let file = add(name, Origin::File, text);
    let mut each = |option, texts: &[String]| {
        Vec::from_iter(texts.iter().map(|it| add(option, Origin::Option, it.trim().as_bytes())))
    };
    let (definitions, shown) = (each("-D", &options.definitions), wishes.shown.as_ref().map(|it| each("--dump", it)));
    let assembly = Assembly::read(file, &definitions, &is_directive)?;

    let own = if options.ignore_directives { &[] } else { assembly.directives() };
    let parse = |&span: &Span| match syntax::parse(&arena, &sources.part(span), Goal::Directive)? {
        ast::Text::Directive(directive) => Ok(directive),
        _ => unreachable!("the goal is a directive"),
    };
    let mut directives = own.iter().map(parse).collect::<Compiled<Vec<_>>>()?;
    let texts = own.iter().map(|&span| sources.text(span)).chain(options.directives.iter().map(|it| it.1.as_str()));
    let texts: Vec<&str> = texts.map(|text| &*arena.alloc_str(text)).collect();
    directives.extend(Reader::new(&arena, sources, &|_| Ok(None)).directives(&options.directives)?);

    // The directives are worked out as those of a program that has only the constants which they name.
    let mut words: Vec<&str> =
        texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    words.sort_by_cached_key(|word| word.to_lowercase());
    words.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    let constants = assembly.constants(words.into_iter());
    let program = with_constants(&arena, &constants, Span::new(file.1, file.1));
    let input = Input { program: &program, units: &[], definitions: &[], hints: false };
    let (machine, warnings) = Description::for_assembly().changed_by(&check::directives(input, &directives)?)?;

    let target = wishes.target(&machine, Platform::Model(machine.vector));
    let used: Vec<&str> = constants.iter().map(|&(name, _)| name).collect();
    let (executable, own_warnings) = assembly.assemble(target, &used, shown.as_deref())?;
    Ok(Assembled { executable, machine, warnings: [warnings, own_warnings].concat() })
}

fn with_constants<'a>(arena: &'a Bump, constants: &[(&'a str, i64)], span: Span) -> ast::Program<'a> {
    let declare = |&(text, value): &(&'a str, i64)| {
        (ast::Name { text, span }, &*arena.alloc(ast::Expr { kind: ast::ExprKind::Integer(value), span }))
    };
    let declarations =
        arena.alloc([ast::Declaration::Constants(arena.alloc_slice_fill_iter(constants.iter().map(declare)))]);
    let block = ast::Block { declarations, body: &[], end: span };
    ast::Program { name: ast::Name { text: "assembly", span }, files: &[], directives: &[], uses: &[], block }
}
