//! Tests of `--help`. They ask clap for the commands, and so hold for a new one too.

use super::commands::Cli;
use clap::{Command, CommandFactory, Parser};

/// The calls of `mpas` under a command's "Example:", each split into words as a shell would.
fn examples(command: &Command) -> Vec<Vec<String>> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = help.lines().skip_while(|line| !line.starts_with("Example")).filter(|line| line.starts_with("  "));
    let call = |line| {
        let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is not closed: {line}"));
        let words = words.into_iter().skip_while(|word| word != "mpas");
        words.take_while(|word| !["<", ">", "|"].contains(&&**word)).collect()
    };
    lines.map(call).collect()
}

#[test]
fn every_command_has_an_example_that_parses() {
    let mpas = Cli::command();
    for command in mpas.get_subcommands().chain([&mpas]) {
        let (name, examples) = (command.get_name(), examples(command));
        assert!(examples.iter().any(|words| words[..2].contains(&name.to_owned())), "`{name}` has no example");
        for words in examples {
            Cli::try_parse_from(&words).unwrap_or_else(|error| panic!("{words:?}\n{error}"));
        }
    }
}

#[test]
fn every_command_and_argument_is_described() {
    Cli::command().debug_assert();
    for command in Cli::command().get_subcommands() {
        assert!(command.get_about().is_some(), "{command}");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` of `{command}` has no help", argument.get_id());
        }
    }
}

#[test]
fn the_book_lists_every_command_and_option() {
    let page = include_str!("../../book/src/commands.md");
    let book = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/book/src")).unwrap();
    let book: String = book.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok()).collect();
    for command in Cli::command().get_subcommands() {
        assert!(page.contains(&format!("`mpas {command}")), "commands.md lacks `mpas {command}`");
        for option in command.get_arguments().filter_map(|argument| argument.get_long()) {
            assert!(book.contains(&format!("--{option}")), "the book lacks `--{option}`");
        }
    }
}
