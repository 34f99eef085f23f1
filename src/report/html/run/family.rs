//! Who has created whom: process by process if they are few, and always by the line that creates them.

use super::{quote, states};
use crate::machine::timeline::{Group, Life, Times};
use crate::report::html::colour::{GREY, SERIES};
use crate::report::html::{Length, WIDTH, legend, svg, table, thousands};
use crate::report::record::{Record, name_of};
use maud::{Markup, html};

const GROUPS_LISTED: usize = 60;
/// A tree is drawn if it has room for so many nodes from side to side, and so many from top to bottom.
const ACROSS: f64 = 64.0;
const DOWN: f64 = 14.0;

fn colour(group: usize) -> &'static str {
    SERIES[group % SERIES.len()]
}

pub fn section(record @ Record { run, timeline, .. }: &Record) -> Option<Markup> {
    let (groups, lives) = (&timeline.groups, &timeline.details.lives);
    let row = |(number, depth): (usize, usize)| {
        let Group { span, count, times, least_work, most_work, .. } = &groups[number];
        let name = html! {
            div style={ "margin-left:" (18 * depth.min(12)) "px" } {
                i.dot style={ "background:" (colour(number)) } {}
                @if number == 0 { "The main program" } @else { (quote(record, *span)) }
            }
        };
        let [count, least, mean, most] =
            [*count, *least_work, times.work() / count, *most_work].map(|it| html! { (thousands(it)) });
        [name, count, least, mean, most, states::bar(times, times.total(), name_of)]
    };
    let headings = ["Created at line", "Processes", "Least work", "Mean", "Most", "Their time"];
    let all: Times = groups.iter().map(|it| &it.times).sum();
    let order = depth_first(&Vec::from_iter(groups.iter().map(|it| it.parent)));
    (run.processes > 1).then(|| {
        html! {
            @if let Some(tree) = (lives.len() as u64 == run.processes).then(|| tree(lives)).flatten() {
                (tree)
            } @else {
                p.note {
                    "There are too many to draw one by one. The tree is "
                    (groups.iter().map(|it| it.depth + 1).max().unwrap_or(0)) " levels deep."
                }
            }
            (table(&headings, 1, order.into_iter().take(GROUPS_LISTED).map(row)))
            (legend(all.iter().map(|(state, _)| (states::colour(state), name_of(state)))))
            @if groups.len() > GROUPS_LISTED { p.note { "More lines than these create processes." } }
        }
    })
}

/// The nodes of a tree whose root is the first, each before its children and with its depth.
fn depth_first(parents: &[Option<usize>]) -> Vec<(usize, usize)> {
    let mut children = vec![Vec::new(); parents.len()];
    parents.iter().enumerate().for_each(|(child, parent)| parent.iter().for_each(|&it| children[it].push(child)));
    let (mut order, mut pending) = (Vec::new(), vec![(0, 0)]);
    while let Some((node, depth)) = pending.pop() {
        order.push((node, depth));
        pending.extend(children[node].iter().rev().map(|&child| (child, depth + 1)));
    }
    order
}

fn tree(lives: &[Life]) -> Option<Markup> {
    let parents = Vec::from_iter(lives.iter().map(|life| life.parent.map(|parent| parent as usize)));
    let order = depth_first(&parents);
    // The leaves stand side by side, and any other node over the middle of those under it.
    let (mut reaches, mut leaves) = (vec![(f64::MAX, 0.0); lives.len()], 0.0);
    for (position, &(node, depth)) in order.iter().enumerate() {
        if order.get(position + 1).is_none_or(|next| next.1 <= depth) {
            (reaches[node], leaves) = ((leaves, leaves), leaves + 1.0);
        }
    }
    for (child, parent) in parents.iter().enumerate().rev().filter_map(|(child, it)| Some((child, (*it)?))) {
        reaches[parent] = (reaches[parent].0.min(reaches[child].0), f64::max(reaches[parent].1, reaches[child].1));
    }
    let levels = order.iter().map(|it| it.1).max()? as f64 + 1.0;
    let lies_down = levels > leaves.max(5.0);
    let (across, down) = if lies_down { (levels, leaves) } else { (leaves, levels) };
    if across > ACROSS || down > DOWN {
        return None;
    }
    let (pitch, mut points) = (((WIDTH / across).min(64.0), 56.0), vec![(0.0, 0.0); lives.len()]);
    for (node, depth) in order {
        let (side, depth) = ((reaches[node].0 + reaches[node].1) / 2.0, depth as f64);
        let (x, y) = if lies_down { (depth, side) } else { (side, depth) };
        points[node] = (WIDTH / 2.0 + (x + 0.5 - across / 2.0) * pitch.0, 20.0 + y * pitch.1);
    }
    let (radius, point) =
        ((0.45 * pitch.0).min(15.0), |it: usize| format!("{} {}", Length(points[it].0), points[it].1));
    let content = html! {
        path stroke=(GREY) d={
            @for (child, parent) in parents.iter().enumerate() {
                @if let Some(parent) = parent { "M" (point(*parent)) "L" (point(child)) }
            }
        } {}
        @for (number, life) in lives.iter().enumerate() {
            g transform={ "translate(" (point(number)) ")" } {
                title { "Process " (number) ", on processor " (life.processor) ": work " (thousands(life.work)) }
                circle r=(Length(radius)) fill="#fff" stroke=(colour(life.group)) stroke-width=(Length(radius / 5.0)) {}
                text y=(Length(0.35 * radius)) text-anchor="middle" font-size=(Length(radius.min(13.0))) { (number) }
            }
        }
    };
    Some(svg(WIDTH, 40.0 + (down - 1.0) * pitch.1, "The tree of processes", content))
}
