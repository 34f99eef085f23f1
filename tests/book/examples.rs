//! Runs the examples of a page, from the top down.

use super::page::{Block, Page, read, repository};
use super::shell::Shell;
use super::shown;

/// What follows this in a transcript of `mpas debug` is typed.
const DEBUGGER_PROMPT: &str = "*";

#[derive(Default)]
pub struct Findings {
    /// Blocks, with what they ought to show.
    pub stale: Vec<(Block, String)>,
    pub failures: Vec<String>,
}

pub fn run(page: &Page) -> Findings {
    let (mut shell, mut findings) = (Shell::new(), Findings::default());
    for block in page.blocks().into_iter().filter(|block| !block.is_marked("ignore")) {
        match true_text(&block, &mut shell) {
            Ok(Some(text)) if text != block.text => findings.stale.push((block, text)),
            Ok(_) => {}
            Err(failure) => findings.failures.push(page.complaint(block.range.start, failure)),
        }
    }
    findings
}

/// What a block ought to show, if that is known.
fn true_text(block: &Block, shell: &mut Shell) -> Result<Option<String>, String> {
    let has_line = |start: &str| block.text.lines().any(|line| line.to_uppercase().starts_with(start));
    match (block.language.as_str(), block.file()) {
        (_, Some(name)) if name.contains('/') => {
            return read(&repository().join(name)).map(Some).map_err(|error| format!("{name}: {error}"));
        }
        (_, Some(name)) => shell.write(name, &block.text)?,
        _ if block.text.starts_with("$ ") => return transcript(block, shell).map(Some),
        ("sh", _) => commands(&block.text, shell)?,
        ("pascal", _) if has_line("PROGRAM ") && has_line("END.") => program("example.mpas", &block.text, shell)?,
        ("asm", _) => program("example.s", &block.text, shell)?,
        _ => {}
    }
    Ok(None)
}

fn transcript(block: &Block, shell: &mut Shell) -> Result<String, String> {
    let (lines, mut text) = (Vec::from_iter(block.text.lines()), String::new());
    let mut steps = lines.chunk_by(|_, next| !next.starts_with("$ ")).peekable();
    while let Some([command, shown @ ..]) = steps.next() {
        let typed = shown.iter().filter_map(|line| line.strip_prefix(DEBUGGER_PROMPT));
        let output = shell.run(&command[2..], &typed.flat_map(|line| [line, "\n"]).collect::<String>())?;
        let printed = Vec::from_iter(output.lines().map(str::trim_end));
        let lines = match shown::matches(shown, &printed, block.is_marked("varies")) {
            true => shown.to_vec(),
            false => shown::refreshed(shown, &printed),
        };
        let shows_failure = shown.iter().any(|line| line.to_lowercase().contains("error:"))
            || steps.peek().is_some_and(|next| next[0] == "$ echo $?");
        if shell.status != 0 && !shows_failure {
            return Err(format!("`{command}` fails, and neither its error nor `echo $?` is shown\n{output}"));
        }
        text.extend([command].into_iter().chain(&lines).flat_map(|line| [line, "\n"]));
    }
    Ok(text)
}

/// Commands that are shown without their output have only to succeed.
fn commands(text: &str, shell: &mut Shell) -> Result<(), String> {
    let is_plain = |line: &&str| line.starts_with("mpas ") && !line.contains(['|', '~', '$']);
    text.lines().filter(is_plain).try_for_each(|line| succeed(line, shell).map(drop))
}

/// A program runs without a warning, and prints what a comment after a WRITELN says.
fn program(name: &str, text: &str, shell: &mut Shell) -> Result<(), String> {
    shell.write(name, text)?;
    let warnings = succeed(&format!("mpas check {name}"), shell)?;
    let output = succeed(&format!("mpas run {name} --quiet"), shell)?;
    let mut promised =
        text.lines().filter_map(|line| line.split_once("WRITELN")?.1.split_once("{ ")?.1.strip_suffix(" }"));
    match promised.find(|&line| !output.lines().any(|printed| printed.trim() == line)) {
        Some(line) => Err(format!("the program does not print `{line}`, but\n{output}")),
        None if warnings.is_empty() => Ok(()),
        None => Err(warnings),
    }
}

fn succeed(command: &str, shell: &mut Shell) -> Result<String, String> {
    let output = shell.run(command, "")?;
    if shell.status == 0 { Ok(output) } else { Err(format!("`{command}` fails\n{output}")) }
}

#[test]
fn a_wrong_example_is_found() {
    let findings = |text: &str| run(&Page { path: "page.md".into(), text: text.to_owned() });
    let program = "PROGRAM t;\nBEGIN\n  WRITELN(6 * 7:1) { 41 }\nEND.\n";
    assert!(findings(&format!("```pascal\n{program}```")).failures[0].starts_with("page.md:2: the program does not"));
    let page =
        format!("```pascal t.mpas\n{program}```\n1. So:\n   ```console\n   $ mpas run t.mpas\n   41\n   ...\n   ```");
    assert_eq!(findings(&page).stale[0].1, "$ mpas run t.mpas\n42\n...\n");
    assert_eq!(findings("```console\n$ mpas run none.mpas\n...\n```\n```sh\nmpas walk\n```").failures.len(), 2);
    assert_eq!(findings("```console\n$ mpas explain > ../text\n```").failures.len(), 1);
}
