//! Imports between the top-level modules run one way. The book's page on the architecture says why each is kept apart.

use std::fs;
use std::path::Path;

/// What any module may import, apart from these themselves.
const BASE: [&str; 3] = ["limits", "source", "diagnostic"];

/// Each module, with the others that it may import. Those stand above it, so there is no cycle.
const LAYERS: &[(&str, &str)] = &[
    ("limits", ""),
    ("source", "limits"),
    ("diagnostic", "limits source"),
    ("syntax", ""),
    ("ir", ""),
    ("depend", "ir"),
    ("stdlib", "syntax ir depend"),
    ("check", "syntax ir stdlib"),
    ("format", "syntax check"),
    ("lint", "ir depend"),
    ("isa", "ir depend"),
    ("transform", "ir depend isa"),
    ("runtime", "ir isa"),
    ("engine", "ir isa runtime"),
    ("machine", "ir isa runtime"),
    ("host", "ir isa runtime"),
    ("explore", "ir isa runtime engine machine"),
    ("compile", "syntax ir depend stdlib check lint isa transform machine"),
    ("run", "isa runtime engine machine host compile"),
    ("sweep", "ir isa transform runtime machine compile run"),
    ("report", "ir stdlib isa transform runtime machine explore run sweep"),
    ("debugger", "syntax ir isa transform runtime engine machine compile run report"),
    ("lsp", "syntax ir stdlib check format transform machine compile report"),
    ("cli", "ir format isa transform runtime engine machine explore compile run sweep report debugger lsp"),
];

/// The code of a module and of all below it, without comments.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            fs::read_to_string(path).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")).collect()
        }
        Err(_) => String::new(),
    }
}

/// The modules that are named after `crate::`, alone or in braces.
fn imports(code: &str) -> impl Iterator<Item = &str> {
    let is_break = |c: char| !c.is_alphanumeric() && c != '_';
    let names = code.split("crate::").skip(1).flat_map(move |rest| {
        let end = if rest.starts_with('{') { rest.find(';') } else { rest.find(is_break) };
        rest[..end.unwrap()].split(',').filter_map(move |path| path.split(is_break).find(|word| !word.is_empty()))
    });
    names.filter(|name| LAYERS.iter().any(|layer| layer.0 == *name))
}

#[test]
fn every_module_imports_only_what_its_row_allows() {
    let mut wrong = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let (_, allowed) = LAYERS.iter().find(|it| it.0 == module).unwrap_or_else(|| panic!("`{module}` needs a row"));
        let is_allowed = |other: &&str| {
            *other == module
                || allowed.split(' ').any(|it| it == *other)
                || (BASE.contains(other) && !BASE.contains(&module))
        };
        wrong.extend(imports(&code(&path)).filter(|it| !is_allowed(it)).map(|it| format!("{module} imports {it}")));
    }
    wrong.sort();
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_row_allows_only_the_rows_above_it() {
    for (position, (module, allowed)) in LAYERS.iter().enumerate() {
        for other in allowed.split_whitespace() {
            assert!(LAYERS[..position].iter().any(|above| above.0 == other), "`{other}` is not above `{module}`");
        }
    }
}
