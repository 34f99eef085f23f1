//! The list of commands.

use super::Reply;
use super::command::split;
use crate::diagnostic::{list, nearest};
use crate::machine::description::DIRECTIVES;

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

const SYNONYMS: [(&str, &str); 4] =
    [("CONTINUE", "CONT"), ("VIEW", "LIST"), ("QUIT", "EXIT"), ("UTILISATION", "UTILIZATION")];

/// What other debuggers call them.
const FOREIGN: [(&str, &str); 6] = [
    ("PRINT", "WRITE"),
    ("NEXT", "STEP"),
    ("WATCH", "TRACE"),
    ("BT", "WHERE"),
    ("BACKTRACE", "WHERE"),
    ("DELETE", "CLEAR"),
];

/// The command that a word may stand for, which names none.
pub fn meant_by(word: &str) -> Option<&'static str> {
    let word = word.to_uppercase();
    let foreign = || FOREIGN.iter().find(|(foreign, _)| foreign.starts_with(&word)).map(|&(_, name)| name);
    nearest(&word, words()).or_else(|| words().find(|name| name.starts_with(&word))).or_else(foreign)
}

/// The command that a word in capitals names.
pub fn name_of(word: &str) -> Option<&'static str> {
    let word = SYNONYMS.iter().find(|(synonym, _)| *synonym == word).map_or(word, |(_, name)| name);
    FORMS.iter().map(|(form, _)| split(form).0).find(|&name| name == word)
}

/// Every word that a line may start with, some of them twice.
pub fn words() -> impl Iterator<Item = &'static str> {
    FORMS.iter().chain(&SYNONYMS[..3]).map(|(form, _)| split(form).0).chain(DIRECTIVES)
}

fn rows(is_wanted: impl Fn(&str) -> bool) -> String {
    let wanted = FORMS.iter().filter(|(form, _)| is_wanted(form));
    wanted.map(|(form, meaning)| format!("  {form:<22}{meaning}\n")).collect()
}

pub fn usage(name: &str) -> String {
    rows(|form| split(form).0 == name)
}

pub fn help(topic: &str) -> Reply {
    let directives = format!(
        "A directive, such as DELAY 30 or CONGESTION ON, changes the machine from the next RUN. They are\n{}.\n",
        list(&DIRECTIVES, "and")
    );
    match &*split(topic).0.to_uppercase() {
        _ if topic.is_empty() => Ok(rows(|_| true) + &directives),
        word if DIRECTIVES.contains(&word) => Ok(directives + "DISPLAY shows how each is set.\n"),
        word => name_of(word).map(usage).ok_or_else(|| "There is no such command. HELP alone lists them.".to_owned()),
    }
}
