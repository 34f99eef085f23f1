//! Where the model shows the recorder what goes on. A run that is not recorded only tests for one at each.

use super::{Recorder, Timeline, Utilisation};
use crate::limits;
use crate::machine::topology::Node;
use crate::machine::{Model, Time};
use crate::runtime::request::Request;
use crate::runtime::{ProcessId, Served};

impl<'r> Model<'_, 'r> {
    #[inline(always)]
    pub(in crate::machine) fn record_request(&mut self, process: ProcessId, request: &Request) {
        if self.recorder.is_some() {
            self.catch_up_with(process).request(process, request);
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn record_served(&mut self, id: ProcessId, request: &Request, served: Served) {
        if self.recorder.is_some() {
            self.informed_recorder().served(id, request, &served);
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn record_wake(&mut self, process: ProcessId) {
        if self.recorder.is_some() {
            self.catch_up_with(process).wake(process);
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn record_stall(&mut self, process: ProcessId, alone: Time, for_others: Time) {
        if self.recorder.is_some() {
            let is_counted = self.runtime.is_counted(process);
            self.catch_up_with(process).stall(process, alone, for_others, is_counted);
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn record_happenings(&mut self) {
        if self.recorder.is_some() {
            self.informed_recorder();
        }
    }

    #[cold]
    fn informed_recorder(&mut self) -> &mut Recorder<'r> {
        self.hear();
        self.recorder.as_mut().expect("the run is recorded")
    }

    /// Tells whoever watches the run what has happened, as of now.
    #[inline]
    pub(in crate::machine) fn hear(&mut self) {
        let Model { runtime, recorder, races, memory, now, .. } = self;
        runtime.take_happenings(|happening| {
            if let Some(recorder) = recorder {
                recorder.books.now = *now;
                recorder.hear(&happening);
            }
            if let (Some(detector), Some(memory)) = (&mut *races, &*memory) {
                detector.happen(happening, &memory.names);
            }
        });
    }

    /// Enters all that bears on a process up to now, as must be done before its state changes.
    #[cold]
    fn catch_up_with(&mut self, process: ProcessId) -> &mut Recorder<'r> {
        self.hear();
        self.enter_stints(self.runtime.processor_of(process));
        self.recorder.as_mut().expect("the run is recorded")
    }

    fn enter_stints(&mut self, number: Node) {
        let (now, timing) = (self.now, &self.machine.timing);
        self.processor(number).log.get_or_insert_default();
        if let (Some(recorder), Some(processor)) = (&mut self.recorder, &mut self.processors[number as usize]) {
            processor.advance(now, timing);
            recorder.books.now = now;
            processor.log.iter_mut().flat_map(|log| log.stints.drain(..)).for_each(|it| recorder.enter(number, it));
        }
    }

    /// How the processors have spent their time up to now, if the run is recorded. The run can go on afterwards.
    pub(in crate::machine) fn utilisation(&mut self) -> Option<Utilisation> {
        self.recorder.as_ref()?;
        self.hear();
        self.runtime.processors_used().to_vec().into_iter().for_each(|number| self.enter_stints(number));
        Some(self.recorder.as_ref()?.books.utilisation())
    }

    pub(in crate::machine) fn timeline(&mut self) -> Option<Box<Timeline>> {
        let utilisation = self.utilisation()?;
        Some(Box::new(self.recorder.take()?.finish(utilisation, self.network.traffic(limits::DRAWN_LINKS).links)))
    }
}
