//! The network against plain simulations, half a time unit at a time, on random traffic.

use super::*;
use crate::machine::description::{Communication, Ports, Wire};
use crate::machine::events::Event;
use crate::machine::topology::{FAMILIES, Link, Place, Topology};
use fastrand::Rng;
use std::collections::{BTreeMap, VecDeque};

struct Sent {
    time: Time,
    route: Route,
    values: u64,
}

fn random_machine(rng: &mut Rng, switching: Switching) -> Description {
    let topology = std::iter::repeat_with(|| FAMILIES[rng.usize(1..FAMILIES.len())].of_size(rng.i64(2..7)).unwrap())
        .find(|topology| topology.processors() <= 32);
    let (delay, ports) = (rng.u64(1..8), if rng.bool() { Ports::Link } else { Ports::Node });
    let network = Communication { delay, ports, switching, congestion: true, ..Default::default() };
    Description { topology: topology.unwrap(), network, ..Default::default() }
}

fn random_traffic(rng: &mut Rng, topology: &Topology) -> Vec<Sent> {
    let (processors, mut time) = (topology.processors(), 0);
    let message = |_| {
        let from = rng.u32(..processors);
        time += rng.u64(..8) / 5;
        Sent { time, route: Route { from, to: (from + rng.u32(1..processors)) % processors }, values: rng.u64(1..13) }
    };
    (0..60).map(message).collect()
}

/// When each message arrives, and the traffic.
fn arrivals(machine: &Description, messages: &[Sent]) -> (Vec<Time>, Traffic) {
    let (mut network, mut events, mut times) = (Network::new(machine), Events::default(), vec![0; messages.len()]);
    for (number, &Sent { time, route, values }) in messages.iter().enumerate() {
        network.send(Envelope { route, values, keeps_order: false }, number, time, &mut events);
    }
    while let Some((time, event)) = events.pop() {
        match event {
            Event::Hop(piece, now) => network.hop(piece, now, &mut events),
            Event::Delivery(letter) => times[network.take(letter)] = time,
            _ => unreachable!("there are no processors"),
        }
    }
    (times, network.traffic(crate::limits::LISTED_LINKS))
}

/// A link's port or a processor's, and whether it receives.
type PlainPort = (Result<Link, Place>, bool);

fn ports(machine: &Description, route: Route) -> Vec<PlainPort> {
    let shape = machine.topology.shape();
    let of_nodes = machine.network.ports == Ports::Node || shape.has_node_ports();
    let port = |link, receives| match shape.ends(link)[usize::from(receives)] {
        place @ Place::Processor(_) if of_nodes => (Err(place), receives),
        _ => (Ok(link), receives),
    };
    let links = machine.topology.links(route.from, route.to);
    links.into_iter().flat_map(|link| [port(link, false), port(link, true)]).collect()
}

/// Each port has a queue, and works on the piece at its front. Gives the time spent in queues too.
fn arrivals_through_queues(machine: &Description, messages: &[Sent]) -> (Vec<Time>, Time) {
    struct Piece {
        message: usize,
        ports: VecDeque<PlainPort>,
        size: u64,
        work_left: u64,
    }
    let mut pieces = Vec::new();
    for (message, sent) in messages.iter().enumerate() {
        let (packets, is_whole) = (sent.values.div_ceil(3), machine.network.switching == Switching::Store);
        let (count, size) = if is_whole { (1, packets) } else { (packets, 1) };
        pieces.extend((0..count).map(|_| Piece {
            message,
            ports: ports(machine, sent.route).into(),
            size,
            work_left: 0,
        }));
    }
    let (mut queues, mut times, mut waited) = (BTreeMap::<_, VecDeque<usize>>::new(), vec![0; messages.len()], 0);
    for now in 0u64.. {
        for (number, piece) in pieces.iter_mut().enumerate() {
            if let Some(&port) =
                piece.ports.front().filter(|_| piece.work_left == 0 && now >= 2 * messages[piece.message].time)
            {
                piece.work_left = piece.size * machine.network.delay;
                queues.entry(port).or_default().push_back(number);
            }
        }
        for queue in queues.values_mut().filter(|queue| !queue.is_empty()) {
            waited += queue.len() as u64 - 1;
            let piece = &mut pieces[queue[0]];
            piece.work_left -= 1;
            if piece.work_left == 0 {
                queue.pop_front();
                piece.ports.pop_front();
                times[piece.message] = (now + 1).div_ceil(2);
            }
        }
        if pieces.iter().all(|piece| piece.ports.is_empty()) {
            break;
        }
    }
    (times, waited.div_ceil(2))
}

#[test]
fn queues_agree_with_a_plain_simulation() {
    for seed in 0..80 {
        let mut rng = Rng::with_seed(seed);
        let machine = random_machine(&mut rng, if seed % 2 == 0 { Switching::Packet } else { Switching::Store });
        let messages = random_traffic(&mut rng, &machine.topology);
        let ((times, traffic), expected) =
            (arrivals(&machine, &messages), arrivals_through_queues(&machine, &messages));
        assert_eq!((times, traffic.waiting_time.unwrap()), expected, "{machine:?}");
    }
}

/// A worm's packets lie in consecutive ports, and all move on by one port when the head can.
fn arrivals_of_worms(machine: &Description, messages: &[Sent]) -> Vec<Time> {
    let routes: Vec<_> = messages.iter().map(|sent| ports(machine, sent.route)).collect();
    // For each worm, the steps that it has made, and when it is ready for the next.
    let mut worms: Vec<(usize, u64)> = messages.iter().map(|sent| (0, 2 * sent.time)).collect();
    // The first in each queue has the port.
    let (mut queues, mut times) = (BTreeMap::<_, VecDeque<usize>>::new(), vec![0; messages.len()]);
    for now in 0.. {
        for (number, &(steps, _)) in worms.iter().enumerate().filter(|(_, worm)| worm.1 == now) {
            routes[number].get(steps).into_iter().for_each(|&port| queues.entry(port).or_default().push_back(number));
        }
        while let Some(number) = (0..worms.len()).find(|&number| {
            worms[number].1 <= now && routes[number].get(worms[number].0).is_none_or(|port| queues[port][0] == number)
        }) {
            let (steps, route) = (worms[number].0, &routes[number]);
            worms[number] = (steps + 1, now + machine.network.delay);
            if let Some(left) = steps.checked_sub(messages[number].values.div_ceil(3) as usize) {
                assert_eq!(queues.get_mut(&route[left]).unwrap().pop_front(), Some(number));
                if left + 1 == route.len() {
                    (times[number], worms[number].1) = (now.div_ceil(2), u64::MAX);
                }
            }
        }
        if !times.contains(&0) {
            break;
        }
    }
    times
}

#[test]
fn worms_agree_with_a_plain_simulation_where_they_cannot_block_one_another_for_ever() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let mut machine = random_machine(&mut rng, Switching::Wormhole);
        machine.network.ports = Ports::Link;
        if !["RING", "TORUS"].iter().any(|wrapped| machine.topology.to_string().starts_with(wrapped)) {
            let messages = random_traffic(&mut rng, &machine.topology);
            assert_eq!(arrivals(&machine, &messages).0, arrivals_of_worms(&machine, &messages), "{machine:?}");
        }
    }
}

#[test]
fn worms_that_wait_for_one_another_round_a_ring_all_arrive() {
    let network = Communication { switching: Switching::Wormhole, congestion: true, ..Default::default() };
    let machine = Description { topology: Topology::named("RING", 5), network, ..Default::default() };
    let messages = [0, 1, 2, 3, 4].map(|from| Sent { time: 0, route: Route { from, to: (from + 2) % 5 }, values: 30 });
    // Alone, each would take 65. The last is taken off the ring at 10, and each of the others then goes
    // on when the tail of the one ahead has left its first port, 40 later.
    assert_eq!(arrivals(&machine, &messages).0, [185, 145, 105, 65, 225]);
}

#[test]
fn in_every_network_messages_keep_their_order_and_only_lose_time() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut machine =
            random_machine(&mut rng, [Switching::Packet, Switching::Store, Switching::Wormhole][seed as usize % 3]);
        let bandwidth = Some(rng.f64() * 20.0 + 0.5);
        machine.network.wire = rng.bool().then(|| Wire { bandwidth, link: rng.u64(..9), interface: rng.u64(..4) });
        let (messages, free) = (random_traffic(&mut rng, &machine.topology), Network::<()>::new(&machine));
        let (times, traffic) = arrivals(&machine, &messages);
        let (mut latest, mut loads) = (FxHashMap::default(), BTreeMap::<Link, u64>::new());
        for (sent, &time) in messages.iter().zip(&times) {
            let alone = sent.time + free.latency(sent.route, sent.values);
            assert_eq!(arrivals(&machine, std::slice::from_ref(sent)).0, [alone], "{machine:?}");
            assert!(time >= alone && latest.insert(sent.route, time) <= Some(time), "{machine:?}");
            let links = machine.topology.links(sent.route.from, sent.route.to);
            links.into_iter().for_each(|link| *loads.entry(link).or_default() += machine.network.load(sent.values));
        }
        let mut expected =
            Vec::from_iter(loads.into_iter().map(|(link, load)| (machine.topology.shape().ends(link), load)));
        expected.sort_by_key(|&(_, load)| std::cmp::Reverse(load));
        assert_eq!(Vec::from_iter(traffic.links.iter().map(|link| (link.ends, link.load))), expected);
        assert_eq!(traffic.links_used, expected.len() as u64);
    }
}
