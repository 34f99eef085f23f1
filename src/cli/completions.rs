//! `mpas completions`

use super::Done;
use super::console::Console;
use clap::{Args, Command};
use clap_complete::Shell;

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

pub fn print(arguments: &Completions, mut mpas: Command, console: &Console) -> Done {
    // `generate` panics if it cannot write, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut mpas, "mpas", &mut script);
    if arguments.shell == Shell::Bash {
        script.extend(OPTIONS_ONLY_AFTER_A_DASH.bytes());
    }
    console.print(&script)
}
