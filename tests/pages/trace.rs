//! The trace holds the run, in the form that Perfetto wants.

use super::{example, with};
use serde_json::Value;
use std::collections::BTreeMap;

#[test]
fn slices_add_up_and_arrows_and_counters_match() {
    let folder = with(example("ring_sum.mpas"));
    folder.run(&["--trace", "t.json", "--stats", "s.json"]);
    let [trace, figures] = ["t.json", "s.json"].map(|name| serde_json::from_str::<Value>(&folder.read(name)).unwrap());
    let events = trace["traceEvents"].as_array().unwrap();
    let number = |event: &Value, key: &str| event[key].as_u64().unwrap();
    let time =
        |is_it: &dyn Fn(&Value) -> bool| events.iter().filter(|it| is_it(it)).map(|it| number(it, "dur")).sum::<u64>();
    assert_eq!(figures["sequential_time"], time(&|it| it["name"] == "computing"));
    assert_eq!(figures["sequential_time"], time(&|it| it["args"]["state"] == "computing"));

    let (mut ends, mut arrows) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for slice in events.iter().filter(|it| it["ph"] == "X") {
        let (track, start) = (number(slice, "tid"), number(slice, "ts"));
        assert!(events.iter().any(|it| it["name"] == "thread_name" && it["tid"] == track));
        if let Some(id) = slice["bind_id"].as_u64() {
            arrows.entry(id).or_default().push((start, slice["flow_in"] == true));
        } else {
            assert!(ends.insert(track, start + number(slice, "dur")) <= Some(start), "{slice} overlaps");
        }
    }
    assert_eq!(figures["parallel_time"], *ends.values().max().unwrap());
    assert!(!arrows.is_empty());
    assert!(arrows.values().all(|ends| matches!(ends[..], [(sent, false), (received, true)] if sent <= received)));

    let counts = Vec::from_iter(events.iter().filter(|it| it["ph"] == "C"));
    let last = BTreeMap::from_iter(counts.iter().map(|it| (it["name"].as_str(), number(&it["args"], "values"))));
    assert!(counts.len() == 2 * arrows.len() && last.values().all(|&depth| depth == 0));
}
