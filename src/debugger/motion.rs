//! RUN, CONT, STEP and BACK, and the replays that going back takes.

use super::Reply;
use super::command::Motion;
use super::identity::Pid;
use super::names::Viewpoint;
use super::progress::Goal;
use super::run::{Halt, Moment, Phase, Run};
use super::session::{Bookmark, Next, Session, Start};
use super::stops::standing;
use super::trace::{Trace, Traces};

pub fn choose_step_process(run: &mut Run, process: Pid) -> Reply {
    run.process(process)?;
    run.watcher.step_process = process;
    Ok(format!("The step process is {}", standing(run, process)))
}

/// Where the step process stood so many lines ago. From the middle of a line, its start is the first.
fn back(run: &Run, lines: u64) -> Reply<Start> {
    let process = run.step_process();
    match run.watcher.progress(process).map_or(0, |it| it.lines - u64::from(it.is_at_line)) {
        0 => Err(format!("Process {process} has no earlier line to go back to. STEP PROCESS chooses another.")),
        behind => Ok(Start::Back {
            goal: Goal { process, lines: behind.saturating_sub(lines) + 1 },
            remark: if lines > behind { "It can go back only to its first line.\n" } else { "" },
        }),
    }
}

impl Session<'_> {
    pub fn make(&mut self, motion: Motion, run: &mut Run) -> Reply<Next> {
        let process = run.step_process();
        let (lines, is_at_end) = run.watcher.progress(process).map_or((0, false), |it| (it.lines, it.is_at_end));
        let ahead = |count: u64| Some(Goal { process, lines: lines.saturating_add(count) });
        match (motion, run.phase) {
            (Motion::Run, _) | (Motion::Continue, Phase::NotStarted) => self.restart(None),
            (Motion::Step(count), Phase::NotStarted) => self.restart(ahead(count)),
            (Motion::Back(_), Phase::NotStarted) => Err("The program has not started. RUN or STEP starts it.".into()),
            (Motion::Back(count), _) => back(run, count).map(Next::Replay),
            (_, Phase::Finished) => Err("The program has ended. RUN starts it again, and BACK goes back.".into()),
            (_, Phase::Failed) => Err("The run can go no further. RUN starts it again, and BACK goes back.".into()),
            (Motion::Step(_), _) if is_at_end || run.process(process).is_err() => {
                Err(format!("Process {process} has no more lines to run. Choose another with STEP PROCESS, or CONT."))
            }
            (Motion::Step(count), _) => Ok(self.go(run, ahead(count))),
            (Motion::Continue, _) => Ok(self.go(run, None)),
        }
    }

    fn restart(&self, goal: Option<Goal>) -> Reply<Next> {
        Ok(Next::Restart(self.open_input()?, self.open_output()?, Start::Go(goal)))
    }

    /// `traces` are those of the run before.
    pub fn start(&mut self, run: &mut Run, start: Start, traces: Vec<Trace>) -> Next {
        match start {
            Start::Wait(remark) => {
                find_traces_again(run, traces);
                Next::Say(remark)
            }
            Start::Go(goal) => {
                find_traces_again(run, traces);
                self.go(run, goal)
            }
            Start::Back { goal, remark } => {
                let halt = run.advance(Some(goal), None);
                restore_traces(run, traces);
                self.report(run, halt, "Back", remark)
            }
            Start::Revisit(bookmark, question) => {
                let interruption = self.revisit(run, bookmark);
                restore_traces(run, traces);
                match interruption {
                    Some(halt) => self.report(run, halt, "Step", ""),
                    None => Next::Say(question.answer(run)),
                }
            }
        }
    }

    fn go(&mut self, run: &mut Run, goal: Option<Goal>) -> Next {
        run.watcher.set_breakpoints(&self.settings.breakpoints);
        (run.before, run.busy_before) = (run.clocks(), run.busy());
        let halt = run.advance(goal, self.settings.alarm.filter(|&alarm| !run.has_passed(alarm)));
        self.report(run, halt, "Step", "")
    }

    /// Takes a new run to a bookmark. If Ctrl-C halts it on the way, gives that halt.
    fn revisit(&self, run: &mut Run, Bookmark { moment, now, before, step_process }: Bookmark) -> Option<Halt> {
        let (sought, alarm) = match moment {
            Moment::Spot(spot) => (Some(spot), None),
            Moment::Alarm(time) => (None, Some(time)),
            Moment::End => (None, None),
        };
        (run.watcher.triggers.sought, run.watcher.step_process) = (sought, step_process);
        // It pauses at the stop before, for the figures since then.
        let pause = (before.parallel < now).then(|| run.advance(None, Some(before.parallel)));
        let busy_at_pause = pause.is_some().then(|| run.busy());
        let halt = pause.filter(|halt| matches!(halt, Halt::Process(..))).unwrap_or_else(|| run.advance(None, alarm));
        run.watcher.triggers.sought = None;
        match halt {
            Halt::Process(spot, _) if Some(spot) != sought => return Some(halt),
            Halt::Over(stop) => drop(self.close(run, stop)),
            _ => {}
        }
        run.busy_before = busy_at_pause.unwrap_or_else(|| run.busy());
        (run.moment, run.before, run.watcher.step_process) = (moment, before, step_process);
        None
    }

    fn report(&self, run: &mut Run, halt: Halt, arrival: &str, remark: &str) -> Next {
        let text = self.stop(run, halt, arrival);
        // A READ that Ctrl-C cuts short fails, and the run cannot go on from there.
        if self.terminal.take_interruption()
            && let Ok(Start::Back { goal, .. }) = back(run, 1)
        {
            return Next::Replay(Start::Back { goal, remark: "Ctrl-C: the line that reads has been taken back.\n" });
        }
        Next::Say(self.news(run) + remark + &text)
    }
}

/// For a replay, which has every variable at the same address, if it has it yet.
fn restore_traces(run: &mut Run, live: Vec<Trace>) {
    let mut traces = Traces { live, lapsed: Vec::new() };
    traces.lapse(|call| run.process(call.process).is_err() || !run.watcher.is_in_progress(call));
    run.watcher.triggers.traces = traces;
}

/// For a new run, in which only a global variable is the same, though perhaps at another address.
fn find_traces_again(run: &mut Run, traces: Vec<Trace>) {
    for trace in traces {
        let mut view = Viewpoint::new(run, run.process(Pid::MAIN).expect("the main program is always there"));
        let (found, types) = (view.evaluate(&trace.object.name), view.types);
        match found {
            Ok(object) if trace.object.is_global => run.traces_mut().live.push(Trace { object, types, ..trace }),
            _ => run.traces_mut().lapsed.push(trace),
        }
    }
}
