//! The list of commands.

use super::Reply;
use super::keyword::{Keyword, split};
use crate::diagnostic::{list, nearest};
use crate::machine::description::{DIRECTIVES, is_directive};

const FORMS: [(&str, &str); 25] = [
    ("RUN", "Start the program from its beginning"),
    ("CONT", "Go on from where it has stopped; also CONTINUE"),
    ("STEP [n]", "Go on until the step process has run n lines"),
    ("STEP PROCESS p", "Make p the step process; so does each stop in p"),
    ("BACK [n]", "Go back to when the step process stood n lines earlier"),
    ("BREAK n [IN unit]", "Stop whenever a process comes to line n"),
    ("CLEAR BREAK [n]", "Remove that breakpoint, or all"),
    ("TRACE [p] name", "Stop whenever any process uses this variable of process p"),
    ("CLEAR TRACE [k]", "Remove the trace with this number or name, or all"),
    ("ALARM t", "Stop at time t"),
    ("ALARM OFF", "Remove the alarm"),
    ("STATUS [p:q]", "Show where processes p to q stand, and what they wait for"),
    ("WHERE [p]", "Show the calls that process p is in"),
    ("WRITE [p] name", "Show a variable as process p sees it: x, a[i].f, a[10..20], next^"),
    ("WRITE [p]", "Show all the variables of the routine that p is in"),
    ("TIME", "Show the times and the speed-up, in all and since the stop before"),
    ("UTILIZATION [p:q]", "Show how busy processors p to q have been"),
    ("PROFILE p:q t", "Chart that at each stop, with a row for every t time units"),
    ("PROFILE OFF", "Chart it no more"),
    ("LIST [n:m] [IN unit]", "Show lines n to m of the source; also VIEW"),
    ("DISPLAY", "Show the breakpoints, the traces, the other settings and the machine"),
    ("INPUT = [file]", "From the next RUN, the program reads this file; or else the prompt's input"),
    ("OUTPUT = [file]", "From the next RUN, the program writes this file; or else the prompt's output"),
    ("HELP [command]", "Show this list, or a part of it"),
    ("EXIT", "Leave the debugger; also QUIT"),
];

/// Other debuggers' commands, each with ours.
const FOREIGN: [(&str, &str); 6] = [
    ("PRINT", "WRITE"),
    ("NEXT", "STEP"),
    ("WATCH", "TRACE"),
    ("BT", "WHERE"),
    ("BACKTRACE", "WHERE"),
    ("DELETE", "CLEAR"),
];

/// Every word that a line may start with, some of them twice.
pub fn words() -> impl Iterator<Item = &'static str> {
    let synonyms = FORMS.iter().filter_map(|(_, meaning)| Some(meaning.split_once("; also ")?.1));
    FORMS.iter().map(|(form, _)| split(form).0).chain(synonyms).chain(DIRECTIVES)
}

/// The reply to a word that is no command.
pub fn unknown(word: &str) -> String {
    let capitals = word.to_uppercase();
    let abbreviated = || words().find(|name| name.starts_with(&capitals));
    let foreign = || FOREIGN.iter().find(|(foreign, _)| foreign.starts_with(&capitals)).map(|&(_, ours)| ours);
    let advice = if word.parse().is_ok_and(f64::is_finite) {
        "If that is input, give it after the RUN, CONT or STEP that reads it.".to_owned()
    } else if let Some(meant) = nearest(&capitals, words()).or_else(abbreviated).or_else(foreign) {
        format!("Did you mean {meant}?")
    } else {
        "HELP lists them.".to_owned()
    };
    let shown: String = word.chars().take(40).flat_map(char::escape_debug).collect();
    format!("There is no command `{shown}`. {advice}")
}

fn row((form, meaning): &(&str, &str)) -> String {
    format!("  {form:<22}{meaning}\n")
}

pub fn usage(keyword: Keyword) -> String {
    FORMS.iter().filter(|(form, _)| split(form).0.parse() == Ok(keyword)).map(row).collect()
}

pub fn help(topic: &str) -> Reply {
    let directives = format!(
        "A directive, such as DELAY 30 or CONGESTION ON, changes the machine from the next RUN. They are\n{}.\n",
        list(&DIRECTIVES, "and")
    );
    match split(topic).0 {
        _ if topic.is_empty() => Ok(FORMS.iter().map(row).chain([directives]).collect()),
        word if is_directive(word) => Ok(directives + "DISPLAY shows how each is set.\n"),
        word => word.parse().map(usage).map_err(|_| "There is no such command. HELP alone lists them.".to_owned()),
    }
}
