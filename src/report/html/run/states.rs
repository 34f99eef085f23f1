//! The colour of each state, and bars and layers of them.

use super::percent;
use super::sheet::{Key, Layers};
use crate::machine::Time;
use crate::machine::timeline::{State, Times};
use crate::report::html::{colour, thousands};
use crate::report::record::name_of;
use maud::{Markup, html};
use strum::{EnumCount, IntoEnumIterator};

/// Strong for what holds a processor or wants one, and pale for what does not.
pub fn colour(state: State) -> &'static str {
    match state {
        State::Computing => colour::BLUE,
        State::Missing => colour::SKY,
        State::Uncounted => "#4d5f8f",
        State::Creating => colour::GREEN,
        State::Messaging => colour::PURPLE,
        State::Switching => "#8a939c",
        State::Stalled => colour::YELLOW,
        State::Spinning => colour::VERMILION,
        State::Ready => colour::ORANGE,
        State::Starting => "#a9dfcc",
        State::Receiving => "#edc9dd",
        State::Joining => "#d0d5db",
        State::Sleeping => "#f5efb3",
    }
}

/// A bar in parts, which is as long as its share of `whole`.
pub fn bar(times: &Times, whole: u64, name: fn(State) -> &'static str) -> Markup {
    html! {
        div.stack {
            @for (state, time) in times.iter() {
                i style=(format!("width:{:.2}%;background:{}", 100.0 * time as f64 / whole as f64, colour(state)))
                    title={ (name(state)) ": " (thousands(time)) ", " (percent(time as f64, whole as f64)) } {}
            }
        }
    }
}

/// For each column of a chart, how many are in each state.
pub type Levels = Vec<[f64; State::COUNT]>;

pub fn layers(step: Time, columns: &Levels, full: f64) -> Layers<'_, { State::COUNT }> {
    let mut colours = State::iter().map(colour);
    Layers { step, columns, colours: std::array::from_fn(|_| colours.next().unwrap_or(colour::INK)), full }
}

/// The legend of the states that have some time.
pub fn keys(times: Times) -> impl Iterator<Item = (Key, &'static str)> {
    times.iter().map(|(state, _)| (Key::Area(colour(state)), name_of(state)))
}
