//! Better tips than clap's for the wrong calls that a new user makes first.

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, Error};
use std::path::Path;

pub fn improve(mut error: Error) -> Error {
    let tip = match (error.get(ContextKind::InvalidSubcommand), error.get(ContextKind::InvalidArg)) {
        (Some(ContextValue::String(file)), _) if Path::new(file).is_file() => Some(format!("write `mpas run {file}`")),
        (_, Some(ContextValue::String(option))) if error.kind() == clap::error::ErrorKind::UnknownArgument => {
            option.strip_prefix("--").and_then(machine_option)
        }
        _ => None,
    };
    if let Some(tip) = tip {
        // The usage would have the option whose spelling is nearest.
        [ContextKind::SuggestedArg, ContextKind::Usage].into_iter().for_each(|kind| _ = error.remove(kind));
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![StyledStr::from(tip)]));
    }
    error
}

/// How to set a part of the machine that has no option of its own.
fn machine_option(name: &str) -> Option<String> {
    let example = match name {
        "topology" | "architecture" | "processors" => return Some("write, for example, --arch 'ring(8)'".to_owned()),
        "vector" | "vectorise" | "vectorize" => "VECTOR ON",
        "cache" | "caches" => "CACHE ON",
        "protocol" | "coherence" => "COHERENCE MSI",
        "consistency" => "CONSISTENCY TSO",
        "variation" | "seed" => "VARIATION 2",
        "network" | "switching" => "NETWORK(switching = STORE)",
        _ => return None,
    };
    Some(format!("a directive sets that: write, for example, --set '{example}'"))
}
