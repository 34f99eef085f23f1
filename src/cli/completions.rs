//! `mpas completions`

use super::Done;
use super::console::Console;
use crate::diagnostic::Code;
use crate::ir::Schedule;
use crate::machine::coherence::protocol::Protocol;
use crate::machine::topology::FAMILIES;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command};
use clap_complete::Shell;
use strum::IntoEnumIterator;

/// Clap's script offers the options for an empty word too, which keeps bash from falling back on the names of files.
const OPTIONS_ONLY_AFTER_A_DASH: &str = r#"
_mpas_words() {
    _mpas "$@"
    local i
    for i in "${!COMPREPLY[@]}"; do
        if [[ $2 != -* && ${COMPREPLY[i]} == -* ]]; then unset 'COMPREPLY[i]'; fi
    done
}
complete -F _mpas_words -o bashdefault -o default mpas
"#;

#[derive(Args)]
pub struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

/// Lists the names that an option's value starts with, where another parser than clap's reads it.
fn with_names(argument: Arg) -> Arg {
    let names: Vec<String> = match argument.get_id().as_str() {
        "arch" => FAMILIES.iter().map(|family| family.name.to_lowercase()).collect(),
        "congestion" => vec!["on".into(), "off".into()],
        "protocol" => Protocol::iter().map(|it| it.to_string().to_lowercase()).collect(),
        "schedule" => Schedule::NAMES.map(String::from).into(),
        "code" => Code::iter().map(|it| it.to_string()).collect(),
        _ => return argument,
    };
    argument.value_parser(PossibleValuesParser::new(names))
}

pub fn print(arguments: &Completions, mpas: Command, console: &Console) -> Done {
    let mut mpas = mpas.mut_subcommands(|command| command.mut_args(with_names));
    // `generate` panics if it cannot write, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut mpas, "mpas", &mut script);
    if arguments.shell == Shell::Bash {
        script.extend(OPTIONS_ONLY_AFTER_A_DASH.bytes());
    }
    console.print(&script)
}
