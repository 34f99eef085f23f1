//! RUN, CONT, STEP and BACK, and what is said when the run stops.

use super::Reply;
use super::command::Motion;
use super::inquiry;
use super::names::{Location, Object, Viewpoint};
use super::run::{Clocks, Moment, Phase, Run};
use super::session::{Next, Session};
use super::trace::{Hit, Trace, Traces, Verb};
use super::utilization::{self, Question};
use super::values::Shower;
use super::watcher::{Goal, Reason};
use crate::isa::symbols::MarkKind;
use crate::isa::{Names, Part, Slot};
use crate::machine::Time;
use crate::report::ending::Wording;
use crate::report::{diagnostics, statistics};
use crate::run::Statistics;
use crate::runtime::outcome::{Ending, Stop, Wait};
use std::sync::atomic::Ordering::Relaxed;

/// What a run does first.
pub enum Order {
    /// Nothing, but to say this.
    Wait(String),
    /// It goes to its first stop.
    Go(Option<Goal>),
    /// It goes to where it has been before, and stops for nothing on the way. With a remark.
    Return(Goal, &'static str),
    /// It goes to where its forerunner stood, which was not recorded as is now needed, and then answers.
    Revisit(Bookmark, Question),
}

/// All that the user would miss of a stop after a replay.
pub struct Bookmark {
    moment: Moment,
    now: Time,
    before: Clocks,
    step_process: u64,
}

impl Run<'_> {
    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            moment: self.moment,
            now: self.machine.now(),
            before: self.before,
            step_process: self.step_process(),
        }
    }
}

pub fn choose_step_process(run: &mut Run, process: u64) -> Reply {
    let text = format!("The step process is {}", standing(run, run.process(Some(process))?.number));
    run.watcher.orders.step_process = process;
    Ok(text)
}

impl Session<'_> {
    pub fn make(&mut self, motion: Motion, run: &mut Run) -> Reply<Next> {
        let (process, track) = (run.step_process(), run.watcher.track(run.step_process()));
        let (lines, is_at_end) = track.map_or((0, false), |track| (track.lines, track.is_at_end));
        let ahead = |count: u64| Some(Goal { process, lines: lines.saturating_add(count) });
        match (motion, run.phase) {
            (Motion::Run, _) | (Motion::Continue, Phase::Unbegun) => self.restart(None),
            (Motion::Step(count), Phase::Unbegun) => self.restart(ahead(count)),
            (Motion::Back(_), Phase::Unbegun) => Err("The program has not started. RUN or STEP starts it.".to_owned()),
            (Motion::Back(count), _) => back(run, process, count).map(Next::Replay),
            (_, Phase::Finished) => Err("The program has ended. RUN starts it again, and BACK goes back.".to_owned()),
            (_, Phase::Failed) => Err("The run can go no further. RUN starts it again, and BACK goes back.".to_owned()),
            (Motion::Step(_), _) if is_at_end || run.process(None).is_err() => {
                Err(format!("Process {process} has no more lines to run. Choose another with STEP PROCESS, or CONT."))
            }
            (Motion::Step(count), _) => Ok(self.go(run, ahead(count))),
            (Motion::Continue, _) => Ok(self.go(run, None)),
        }
    }

    fn restart(&self, goal: Option<Goal>) -> Reply<Next> {
        Ok(Next::Restart(self.open_input()?, self.open_output()?, Order::Go(goal)))
    }

    pub fn begin(&mut self, run: &mut Run, order: Order) -> Next {
        match order {
            Order::Wait(remark) => {
                self.carry_traces_over(run);
                Next::Say(remark)
            }
            Order::Go(goal) => {
                self.carry_traces_over(run);
                self.go(run, goal)
            }
            Order::Return(goal, remark) => {
                run.watcher.set_breakpoints(run.compiled, [].iter());
                let stop = self.advance(run, Some(goal), None);
                self.restore_traces(run);
                self.report(run, stop, remark, "Back")
            }
            Order::Revisit(bookmark, question) => self.revisit(run, bookmark, question),
        }
    }

    fn revisit(
        &mut self,
        run: &mut Run,
        Bookmark { moment, now, before, step_process }: Bookmark,
        question: Question,
    ) -> Next {
        run.watcher.set_breakpoints(run.compiled, [].iter());
        let mut stop = None;
        run.watcher.orders.sought = if let Moment::Spot(spot) = moment { Some(spot) } else { None };
        run.watcher.orders.step_process = step_process;
        if before.parallel < now {
            stop = self.advance(run, None, Some(before.parallel));
            run.busy_before = run.busy();
        }
        if run.watcher.orders.stop.is_none() {
            stop = self.advance(run, None, if let Moment::Alarm(time) = moment { Some(time) } else { None });
        }
        run.watcher.orders.sought = None;
        self.restore_traces(run);
        if run.watcher.orders.stop.take_if(|(spot, _)| matches!(moment, Moment::Spot(it) if it == *spot)).is_none() {
            match moment {
                _ if run.watcher.orders.stop.is_some() => return self.report(run, stop, "", "Step"),
                Moment::End => _ = self.close(run, stop),
                _ => {}
            }
        }
        if before.parallel == now {
            run.busy_before = run.busy();
        }
        (run.moment, run.before, run.watcher.orders.step_process) = (moment, before, step_process);
        Next::Say(question.answer(run))
    }

    /// A replay has every variable at the same address, if it has it yet.
    fn restore_traces(&mut self, run: &mut Run) {
        let mut traces = Traces { live: std::mem::take(&mut self.traces), lapsed: Vec::new() };
        let is_live = |process| run.process(Some(process)).is_ok();
        traces.lapse(|call| !is_live(call.process) || run.watcher.call(call.process, call.depth) != Some(call));
        run.watcher.orders.traces = traces;
    }

    /// Only a global variable is the same in another run, though perhaps at another address.
    fn carry_traces_over(&mut self, run: &mut Run) {
        for trace in std::mem::take(&mut self.traces) {
            let mut view = Viewpoint::new(run, run.process(Some(0)).expect("the main program is always there"));
            let (found, types) =
                (view.evaluate(&trace.object.name).ok().filter(|_| trace.object.is_global), view.types);
            match found {
                Some(object) => run.watcher.orders.traces.live.push(Trace { object, types, ..trace }),
                None => run.watcher.orders.traces.lapsed.push(trace),
            }
        }
    }

    fn go(&mut self, run: &mut Run, goal: Option<Goal>) -> Next {
        let compiled = run.compiled;
        run.watcher
            .set_breakpoints(compiled, self.breakpoints.iter().filter_map(|line| compiled.stops.get(line)).flatten());
        (run.before, run.busy_before) = (run.clocks(), run.busy());
        let alarm = self.alarm.filter(|&alarm| alarm > run.machine.now() || run.phase == Phase::Unbegun);
        let stop = self.advance(run, goal, alarm);
        self.report(run, stop, "", "Step")
    }

    fn advance(&self, run: &mut Run, goal: Option<Goal>, alarm: Option<Time>) -> Option<Stop> {
        (run.phase, run.watcher.orders.goal) = (Phase::Stopped, goal);
        run.watcher.orders.leg += 1;
        let stop = run.machine.advance(&mut run.watcher, alarm);
        self.setup.ctrl_c.store(false, Relaxed);
        stop
    }

    /// `arrival` is the word for having reached the goal.
    fn report(&mut self, run: &mut Run, stop: Option<Stop>, remark: &str, arrival: &str) -> Next {
        let (now, cause) = (run.machine.now(), run.watcher.orders.stop.take());
        let text = match (cause, stop) {
            (Some((spot, reason)), _) => {
                let process = spot.process;
                run.moment = Moment::Spot(spot);
                run.watcher.orders.step_process = process;
                let heading = |what: &str| format!("{what} at time {now}: {}", standing(run, process));
                match reason {
                    Reason::Breakpoint => heading("Breakpoint"),
                    Reason::Goal => heading(arrival),
                    Reason::CtrlC => heading("Ctrl-C"),
                    Reason::End => format!("Step at time {now}: process {process} has run its last line\n"),
                    Reason::Trace(hit) => traced(run, process, hit),
                }
            }
            (None, Some(Stop::TimeLimit(time))) if Some(time) == self.alarm => {
                run.moment = Moment::Alarm(time);
                keep_a_live_step_process(run);
                format!("Alarm at time {now}: the step process is {}", standing(run, run.step_process()))
            }
            (None, stop) => {
                let text = self.close(run, stop);
                if self.terminal.take_interruption()
                    && let Ok(Order::Return(goal, _)) = back(run, run.step_process(), 1)
                {
                    return Next::Replay(Order::Return(goal, "Ctrl-C: the line that reads has been taken back.\n"));
                }
                text
            }
        };
        let lapsed = std::mem::take(&mut run.watcher.orders.traces.lapsed);
        let note = |it: &Trace| format!("Trace {} is cleared: its `{}` is not there now.\n", it.number, it.object.name);
        let chart = self
            .profile
            .filter(|_| run.before.parallel < now)
            .and_then(|_| utilization::chart(run, run.before.parallel));
        Next::Say(chart.into_iter().chain(lapsed.iter().map(note)).chain([remark.to_owned(), text]).collect())
    }

    /// The run is over.
    fn close(&self, run: &mut Run, stop: Option<Stop>) -> String {
        run.moment = Moment::End;
        run.watcher.dismiss_engine();
        let (sources, (ending, figures)) = (&run.compiled.sources, run.machine.close(stop));
        let wording = Wording { executable: &run.compiled.executable, sources, interruption: "" };
        let Some(error) = wording.ending(&ending) else {
            (run.phase, run.watcher.orders.step_process) = (Phase::Finished, 0);
            return format!("The program has ended.\n{}", statistics::text(&Statistics::Model(figures), sources));
        };
        let (what, culprit) = match &ending {
            Ending::Failed(_, process) => ("Error", Some(process.number)),
            Ending::Deadlock(processes) => {
                let is_stuck = |waits_for| {
                    matches!(waits_for, None | Some(Wait::Channel | Wait::Lock(_) | Wait::Spin | Wait::Join(0)))
                };
                let stuck = processes.iter().filter(|it| is_stuck(it.waits_for)).map(|it| it.number);
                ("Deadlock", stuck.min_by_key(|&number| (number != run.step_process(), number)))
            }
            _ => ("Limit", None),
        };
        (run.phase, run.watcher.orders.step_process) = (Phase::Failed, culprit.unwrap_or(0));
        let error = diagnostics::text(&error, sources, self.setup.has_colour);
        run.ending = Some(ending);
        format!("{error}{what} at time {}: {}", run.machine.now(), standing(run, run.step_process()))
    }
}

fn keep_a_live_step_process(run: &mut Run) {
    if run.process(None).is_err() {
        run.watcher.orders.step_process = 0;
    }
}

/// The way to where a process stood so many lines ago. From the middle of a line, its start is the first.
fn back(run: &Run, process: u64, lines: u64) -> Reply<Order> {
    let track = run.watcher.track(process);
    let behind = track.map_or(0, |track| track.lines - u64::from(track.is_at_line));
    match behind {
        0 => Err(format!("Process {process} has no earlier line to go back to. STEP PROCESS chooses another.")),
        _ if lines > behind => {
            Ok(Order::Return(Goal { process, lines: 1 }, "It can go back only to its first line.\n"))
        }
        _ => Ok(Order::Return(Goal { process, lines: behind - lines + 1 }, "")),
    }
}

/// Who and where a process is, and then its line.
fn standing(run: &Run, number: u64) -> String {
    let process = run.process(Some(number));
    let Ok((process, Some(mark))) = process.map(|process| (process, run.position(process))) else {
        return format!("process {number}\n");
    };
    let (compiled, line) = (run.compiled, run.compiled.line_of(mark.span));
    let strip = if let MarkKind::Strip(_) = mark.kind { ", at a strip of the vector loop" } else { "" };
    format!(
        "process {number} on processor {}, in {}, line {}{strip}\n{}",
        process.processor,
        compiled.program.routines[mark.routine].name,
        compiled.name_line(line),
        compiled.quote(line, "")
    )
}

fn traced(run: &Run, number: u64, hit: Hit) -> String {
    let (compiled, process) = (run.compiled, run.process(Some(number)).expect("it has just run"));
    let Trace { object, types, .. } = run.watcher.orders.traces.get(hit.trace).expect("it has just been hit");
    // Of an array or a record, only the part that has been used.
    let part = hit.offset.filter(|_| !object.name.contains("..")).and_then(|offset| {
        let (mut names, words) = (Names::default(), types.words(object.ty));
        let slot = names.slots.push(Slot {
            name: object.name[..].into(),
            span: hit.span,
            ty: Some(object.ty),
            offset: 0,
            words,
        });
        let (name, ty) = names.show_with_type(Part { slot, offset }, types);
        ty.filter(|&ty| types.words(ty) == 1).map(|ty| object.part(name, ty, offset))
    });
    let object: &Object = part.as_ref().unwrap_or(object);
    let own = Some(hit.span).filter(|&span| !compiled.sources.is_library(span));
    let (mark, now) = (run.position(process), run.machine.now());
    let routine = mark.map(|mark| format!(", in {}", compiled.program.routines[mark.routine].name)).unwrap_or_default();
    let line = own.or(mark.map(|mark| mark.span)).map(|span| compiled.line_of(span));
    let place = line.map(|line| format!(", line {}\n{}", compiled.name_line(line), compiled.quote(line, "")));
    let is_remote = |address| run.runtime().memory().home(address).is_some_and(|home| home != process.processor);
    let is_in_flight = hit.verb == Verb::Write
        && compiled.executable.target.has_remote_memory
        && matches!(object.location, Location::Memory(at) if is_remote(at));
    format!(
        "Trace {} at time {now}: process {number} on processor {} {} {}{routine}{}{}{}{}",
        hit.trace,
        process.processor,
        hit.verb,
        object.name,
        place.unwrap_or("\n".to_owned()),
        Shower { run, types }.show(object, run.scalar(object)),
        if is_in_flight { "The new value is on its way there.\n" } else { "" },
        inquiry::buffered(run, types, object, number),
    )
}
