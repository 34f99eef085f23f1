//! What the links of the network have carried in a run.

use crate::machine::network::{Bottleneck, LinkTraffic, Traffic};
use crate::machine::topology::Place;
use crate::machine::{Statistics, Time};
use serde_json::{Value, json};

/// How many of the busiest links the text names.
const SHOWN: usize = 3;

pub fn name(ends: [Place; 2]) -> String {
    match ends {
        [Place::Bus, _] => "the bus".to_owned(),
        [from, to] => format!("{from} -> {to}"),
    }
}

pub fn unit(traffic: &Traffic) -> &'static str {
    if traffic.is_in_bytes { "byte" } else { "packet" }
}

/// The port that would have needed longer than the whole run, had packets been made to queue for it.
fn overload(run: &Statistics) -> Option<(Bottleneck, Time)> {
    run.traffic.bottleneck.filter(|&(_, needs)| needs > run.parallel_time)
}

pub fn rows(run: &Statistics) -> Vec<(&'static str, String)> {
    let traffic = &run.traffic;
    if run.messages == 0 {
        return Vec::new();
    }
    let describe = |link: &LinkTraffic| {
        let (plural, share) =
            (if link.load == 1 { "" } else { "s" }, link.busy_time as f64 / run.parallel_time.max(1) as f64);
        let waiting = if link.waiting_time > 0 { format!(", waiting {}", link.waiting_time) } else { String::new() };
        format!("{}: {} {}{plural}, {:.0}% busy{waiting}", name(link.ends), link.load, unit(traffic), 100.0 * share)
    };
    let mut rows = vec![("Messages", run.messages.to_string()), ("Packets", run.packets.to_string())];
    rows.extend(traffic.waiting_time.map(|time| ("Waiting at ports", time.to_string())));
    rows.push(("Links used", traffic.links_used.to_string()));
    let titles = std::iter::once("Busiest links").chain(std::iter::repeat(""));
    rows.extend(titles.zip(traffic.links.iter().take(SHOWN).map(describe)));
    rows
}

pub fn note(run: &Statistics) -> Option<String> {
    let (bottleneck, needs) = overload(run)?;
    let port = match bottleneck {
        Bottleneck::Link(ends @ [Place::Bus, _]) => name(ends),
        Bottleneck::Link(ends) => format!("the link {}", name(ends)),
        Bottleneck::Sender(processor) => format!("the sending port of processor {processor}"),
        Bottleneck::Receiver(processor) => format!("the receiving port of processor {processor}"),
    };
    Some(format!(
        "note: {port} is overloaded: its traffic alone would take {needs} time units, and this run took {}.\n      \
         Nothing queued, since CONGESTION is OFF. Try --congestion on.\n",
        run.parallel_time
    ))
}

pub fn json(run: &Statistics) -> Value {
    let traffic = &run.traffic;
    let place = |place| if let Place::Processor(number) = place { json!(number) } else { json!(place.to_string()) };
    let link = |link: &LinkTraffic| {
        json!({
            "from": place(link.ends[0]),
            "to": place(link.ends[1]),
            format!("{}s", unit(traffic)): link.load,
            "busy_time": link.busy_time,
            "waiting_time": link.waiting_time,
        })
    };
    json!({
        "links_used": traffic.links_used,
        "waiting_time": traffic.waiting_time.unwrap_or(0),
        "overloaded": overload(run).is_some(),
        "links": Vec::from_iter(traffic.links.iter().map(link)),
    })
}
