//! The time that messages take.

use super::numbers;
use crate::common::job;
use mpas::machine::network::Bottleneck;
use mpas::machine::topology::Place::Processor;
use mpas::report::statistics::{self, Status};
use mpas::run::Statistics;

/// Each sender sends `v` values to processor `dest` at the same moment, and the receiver prints the time
/// that each message took.
fn journeys(machine: &[&str], senders: &[u32], dest: u32, v: u32) -> Vec<u64> {
    let forks: String = senders.iter().map(|sender| format!("FORK (@{sender}) Send;")).collect();
    let source = format!(
        "PROGRAM t; TIMING(cycle = 1, channel = 0, switch = 0);
        TYPE message = ARRAY [1..{v}] OF INTEGER;
        VAR c: CHANNEL OF message;
        PROCEDURE Send; VAR m: message; BEGIN DURATION(100000 - TRUNC(CLOCK)); c := m; DURATION(100000) END;
        PROCEDURE Receive; VAR m: message; k: INTEGER; times: ARRAY [1..9] OF REAL;
        BEGIN
          FOR k := 1 TO {n} DO BEGIN m := c; times[k] := CLOCK END;
          FOR k := 1 TO {n} DO WRITELN(times[k]:1:0)
        END;
        BEGIN FORK (@{dest} PORT c) Receive; {forks} END.",
        n = senders.len()
    );
    let times = numbers(&machine.iter().fold(job(&source), |job, directive| job.set(directive)));
    // From reading its clock, a sender takes three cycles to fall asleep and one to send. Reading the
    // receiver's clock takes one more.
    times.into_iter().map(|time| time - 100_005).collect()
}

/// A route on each topology, with its length.
const ROUTES: [(&str, u32, u32, u64); 18] = [
    ("LINE(9)", 8, 1, 7),
    ("RING(9)", 1, 8, 2),
    ("RING(8)", 6, 2, 4),
    ("MESH2(4)", 1, 14, 4),
    ("MESH2(4)", 15, 0, 6),
    ("TORUS(5)", 1, 24, 3),
    ("MESH3(3)", 1, 26, 5),
    ("HYPERCUBE(5)", 0b00110, 0b11101, 4),
    ("HYPERCUBE(1)", 1, 0, 1),
    ("FULLCONNECT(7)", 2, 6, 1),
    ("BUS(7)", 2, 6, 1),
    ("CROSSBAR(7)", 2, 6, 1),
    ("STAR(3)", 8, 1, 2),
    ("STAR(3)", 8, 0, 1),
    ("OMEGA(3)", 2, 3, 3),
    ("TREE(3)", 1, 2, 4),
    ("FATTREE(3)", 3, 4, 6),
    ("TORUS3(4)", 1, 63, 4),
];

#[test]
fn a_lone_message_takes_the_time_of_the_formula_with_or_without_congestion() {
    for (topology, from, to, links) in ROUTES {
        for (values, delay) in [(1, 10), (4, 7), (100, 3)] {
            let packets = u64::from(values).div_ceil(3);
            let expected = ((links as f64 + (packets - 1) as f64 / 2.0) * delay as f64).ceil() as u64;
            for congestion in ["CONGESTION OFF", "CONGESTION ON"] {
                let machine = [&format!("ARCHITECTURE {topology}"), &format!("DELAY {delay}"), congestion];
                assert_eq!(journeys(&machine, &[from], to, values), [expected], "{machine:?}, {values} values");
            }
        }
    }
}

#[test]
fn shared_memory_has_no_delay() {
    assert_eq!(journeys(&["ARCHITECTURE SHARED(9)"], &[8], 1, 100), [0]);
}

#[test]
fn two_messages_queue_for_a_link() {
    let line = |congestion| ["ARCHITECTURE MESH2(3)", "DELAY 100", congestion];
    // From 0 and 2 both packets reach processor 1 at 100, and want the link down to 4. One waits for
    // half a delay, while the other holds the sending port.
    assert_eq!(journeys(&line("CONGESTION OFF"), &[0, 2], 4, 1)[0], 200);
    assert_eq!(journeys(&line("CONGESTION ON"), &[0, 2], 4, 1), [200, 250]);
    // With two packets each they take turns: the ports are free at 150, 200, 250 and 300.
    assert_eq!(journeys(&line("CONGESTION ON"), &[0, 2], 4, 6), [300, 350]);
    // Different links into one processor do not meet.
    assert!(journeys(&line("CONGESTION ON"), &[3, 5], 4, 1)[1] < 110);
}

#[test]
fn the_ring_sum_takes_longer_as_its_distances_grow() {
    let time = |topology: &str| {
        let job = job(include_str!("../../programs/ring_sum.mpas")).set(&format!("ARCHITECTURE {topology}"));
        let outcome = job.everywhere();
        assert_eq!(outcome.output, "28\n");
        outcome.statistics.parallel_time
    };
    for topology in ["MESH2(3)", "TORUS(3)", "MESH3(2)", "HYPERCUBE(10)"] {
        time(topology);
    }
    // Once round, a value crosses no link, 8, 8 (but the children are further from their parent) and 14.
    let times = ["SHARED(8)", "FULLCONNECT(8)", "RING(8)", "LINE(8)"].map(time);
    assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");
    // A ring too large to close is a line.
    assert_eq!(time("RING(100)"), times[3]);
}

#[test]
fn creations_remote_writes_and_ends_are_messages() {
    let source = "PROGRAM t; ARCHITECTURE LINE(3); TIMING(cycle = 1, create = 0); DELAY 100;
        TYPE row = ARRAY [1..8] OF INTEGER; VAR a, b: row;
        PROCEDURE Echo(given: row; VAR back: row); BEGIN back := given END;
        BEGIN FORK (@2) Echo(a, b) END.";
    let statistics = job(source).modelled().statistics;
    assert_eq!((statistics.messages, statistics.packets), (3, 3 + 3 + 1));
    // The creation, nine values out, the call, the copy, and eight values back, which the end waits for.
    assert_eq!(statistics.parallel_time, 1 + 300 + 1 + 16 + 300);
}

#[test]
fn a_short_remote_write_does_not_overtake_a_long_one() {
    let source = "PROGRAM t; ARCHITECTURE LINE(2); DELAY 1000;
        TYPE row = ARRAY [1..30] OF INTEGER; VAR a: row;
        PROCEDURE Fill(VAR r: row); VAR zeros: row; BEGIN r := zeros; r[1] := 7; r[2] := 8 END;
        BEGIN FORK (@1) Fill(a); JOIN; WRITELN(a[1], a[2]) END.";
    assert_eq!(numbers(&job(source)), [7, 8]);
    assert_eq!(numbers(&job(source).set("CONGESTION ON")), [7, 8]);
}

#[test]
fn values_in_a_channel_follow_it_no_sooner_than_if_sent_there() {
    let source = "PROGRAM t; ARCHITECTURE LINE(9); TIMING(cycle = 1, create = 0, channel = 0); DELAY 100;
        VAR c: CHANNEL OF ARRAY [1..30] OF INTEGER; m: ARRAY [1..30] OF INTEGER;
        PROCEDURE Take; VAR m: ARRAY [1..30] OF INTEGER; BEGIN m := c; WRITELN(CLOCK:1:0) END;
        BEGIN c := m; FORK (@8 PORT c) Take END.";
    // The child is there at 802; the ten packets, sent at 1, take 1,250; reading the clock takes 1.
    assert_eq!(numbers(&job(source)), [1252]);
}

#[test]
fn values_that_follow_their_channel_use_the_links() {
    let source = "PROGRAM t; ARCHITECTURE LINE(2); DELAY 1000; VAR c: CHANNEL OF INTEGER; i: INTEGER;
        PROCEDURE Take; VAR k, x: INTEGER; BEGIN FOR k := 1 TO 100 DO x := c END;
        BEGIN FOR i := 1 TO 100 DO c := i; FORK (@1 PORT c) Take END.";
    let run = |directive| job(source).set(directive).modelled().statistics;
    let (free, congested, slow) = (run("CONGESTION OFF"), run("CONGESTION ON"), run("NETWORK(send = 700)"));
    assert!([&free, &congested, &slow].iter().all(|run| run.messages == 102 && run.traffic.links[0].load == 101));
    assert!(free.parallel_time < 10_000 && congested.parallel_time > 101 * 500 && slow.parallel_time > 101 * 700);
}

#[test]
fn a_stored_message_takes_its_whole_time_at_each_hop() {
    for congestion in ["CONGESTION OFF", "CONGESTION ON"] {
        let journey = |switching| journeys(&["ARCHITECTURE LINE(5)", switching, congestion], &[4], 0, 9);
        assert_eq!(journey("NETWORK(switching = STORE)"), [4 * 3 * 10]);
        assert_eq!(journey("NETWORK(switching = WORMHOLE)"), [50]);
    }
}

#[test]
fn links_into_one_processor_meet_at_its_port() {
    let both = |machine, ports| journeys(&[machine, "DELAY 100", "CONGESTION ON", ports], &[3, 5], 4, 1);
    assert_eq!(both("ARCHITECTURE MESH2(3)", "NETWORK(ports = NODE)"), [100, 150]);
    assert_eq!(both("ARCHITECTURE CROSSBAR(9)", "NETWORK(ports = LINK)"), [100, 150]);
    assert_eq!(both("ARCHITECTURE BUS(9)", "NETWORK(ports = LINK)"), [100, 150]);
}

#[test]
fn the_presets_give_the_times_of_the_lecture() {
    for (preset, short, page) in [("NETWORK ETHERNET", 519, 4103), ("NETWORK ATM", 630, 1033)] {
        for congestion in ["CONGESTION OFF", "CONGESTION ON"] {
            let journey = |values| journeys(&["ARCHITECTURE BUS(2)", preset, congestion], &[1], 0, values)[0];
            assert_eq!((journey(8), journey(512)), (short, page), "{preset}, {congestion}");
        }
    }
    let wire = "NETWORK(bandwidth = 0.3, link = 7, interface = 2, send = 10, receive = 100)";
    assert_eq!(journeys(&["ARCHITECTURE LINE(5)", wire], &[4], 0, 3), [10 + 100 + 2 + 4 * 7 + 80]);
    assert_eq!(journeys(&["ARCHITECTURE LINE(2)", "NETWORK(bandwidth = 1/3)"], &[1], 0, 9), [216]);
}

#[test]
fn each_message_keeps_the_processors_at_both_ends_busy() {
    // Three senders at once: the receiver takes their values in one by one.
    let times = journeys(&["ARCHITECTURE FULLCONNECT(4)", "NETWORK(receive = 1000)"], &[1, 2, 3], 0, 1);
    assert!((1..).zip(&times).all(|(count, time)| (1000 * count..1000 * count + 40).contains(time)), "{times:?}");

    let source = "PROGRAM t; ARCHITECTURE FULLCONNECT(5); VAR i: INTEGER; c: CHANNEL OF INTEGER;
        BEGIN c := 1; i := c; FORALL i := 1 TO 4 DO (@i) END.";
    let run = |network| job(source).set(network).modelled().statistics;
    let (free, sending, receiving) = (run("DELAY 10"), run("NETWORK(send = 500)"), run("NETWORK(receive = 500)"));
    // The parent sends four creations in turn, and the last child its end. A local message costs nothing.
    assert_eq!(sending.parallel_time, free.parallel_time + 5 * 500);
    // The first child takes its creation in, and the parent four ends, the first of which was 27 before the last.
    assert_eq!(receiving.parallel_time, free.parallel_time - 27 + 5 * 500);
    assert!([sending, receiving].iter().all(|run| run.sequential_time == free.sequential_time));
}

/// Each of 1, 2 and 3 sends ten messages of ten packets to 0.
const GATHER: &str = "PROGRAM t; ARCHITECTURE LINE(4); DELAY 100; TYPE row = ARRAY [1..30] OF INTEGER;
    VAR c: CHANNEL OF row; r: row; i: INTEGER;
    PROCEDURE Send; VAR r: row; k: INTEGER; BEGIN FOR k := 1 TO 10 DO c := r END;
    BEGIN FORALL i := 1 TO 3 DO (@i) Send; FOR i := 1 TO 30 DO r := c END.";

#[test]
fn the_statistics_name_the_busiest_links() {
    let run = job(GATHER).set("CONGESTION ON").modelled().statistics;
    let links = Vec::from_iter(run.traffic.links.iter().map(|link| (link.ends, link.load, link.busy_time)));
    // Beside those packets, one for each child's end, and one the other way for its creation.
    let expected = [(1, 0, 303), (2, 1, 202), (3, 2, 101), (0, 1, 3), (1, 2, 2), (2, 3, 1)];
    assert_eq!(links, expected.map(|(from, to, packets)| ([Processor(from), Processor(to)], packets, 50 * packets)));
    assert!(run.parallel_time > 50 * 303 && run.traffic.links[0].waiting_time > run.traffic.links[2].waiting_time);
    assert_eq!(run.traffic.bottleneck, None);
}

#[test]
fn a_run_without_congestion_says_when_a_link_is_overloaded() {
    let text = |run| statistics::text(&Statistics::Model(run), &Default::default());
    let overloaded = text(job(GATHER).modelled().statistics);
    assert!(overloaded.contains("the link 1 -> 0 is overloaded: its traffic alone would take 15150"), "{overloaded}");
    assert!(!text(job(GATHER).set("DELAY 1").modelled().statistics).contains("overloaded"));

    let crossbar = job(GATHER).set("ARCHITECTURE CROSSBAR(4)").modelled().statistics;
    assert_eq!(crossbar.traffic.bottleneck, Some((Bottleneck::Receiver(Processor(0)), 15150)));
    let json: serde_json::Value =
        statistics::json(&Statistics::Model(crossbar), Status::Ok, &Default::default()).parse().unwrap();
    let first = serde_json::json!({ "from": 1, "to": 0, "packets": 101, "busy_time": 5050, "waiting_time": 0 });
    assert_eq!((&json["network"]["overloaded"], &json["network"]["links"][0]), (&true.into(), &first));
}

#[test]
fn a_message_across_the_largest_machine_is_counted_at_once() {
    let run =
        job("PROGRAM t; ARCHITECTURE LINE(16777216); BEGIN FORK (@16777215) END.").run(crate::common::INTERPRETER);
    let traffic = run.statistics.traffic;
    assert_eq!((traffic.links_used, traffic.links.len()), (2 * 16_777_215, mpas::limits::LISTED_LINKS));
}

#[test]
fn settings_that_change_nothing_get_a_warning() {
    let warnings = |directives: &str| {
        let checked = job(&format!("PROGRAM t; ARCHITECTURE RING(4); {directives}; BEGIN END.")).analyse().1.unwrap();
        Vec::from_iter(checked.warnings.into_iter().map(|warning| warning.message))
    };
    assert_eq!(warnings("NETWORK(ports = NODE)"), ["PORTS has no effect without CONGESTION ON"]);
    assert!(warnings("NETWORK(switching = WORMHOLE)")[0].starts_with("SWITCHING has no effect without CONGESTION"));
    assert!(warnings("DELAY 5; NETWORK ATM")[0].starts_with("DELAY has no effect where NETWORK gives a bandwidth"));
    assert!(warnings("NETWORK(ports = NODE, switching = WORMHOLE); CONGESTION ON").is_empty());
}
