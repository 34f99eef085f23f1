//! The colour of each state, and bars of them.

use super::percent;
use crate::machine::timeline::{State, Times};
use crate::report::html::{colour, thousands};
use maud::{Markup, html};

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
