//! Where the model shows the detector what goes on.

use super::{Detector, Manner, Races};
use crate::ir::Word;
use crate::isa::Service;
use crate::machine::Model;
use crate::machine::memory::Occupants;
use crate::runtime::request::{Element, Request};
use crate::runtime::{ProcessId, Served};

impl<'r> Model<'_, 'r> {
    /// The detector, if there is one, once it has heard of all that has happened.
    #[inline]
    pub(in crate::machine) fn detector(&mut self) -> Option<(&mut Detector<'r>, &Occupants<'r>)> {
        self.races.as_ref()?;
        self.hear();
        Some((self.races.as_deref_mut()?, &self.memory.as_ref()?.names))
    }

    pub(in crate::machine) fn races(&mut self) -> Option<Races> {
        self.detector()?;
        self.races.take().map(|detector| detector.finish())
    }

    /// Sees a request that has touched memory.
    #[inline]
    pub(in crate::machine) fn watch(&mut self, process: ProcessId, request: &Request, served: &Served) {
        let Some((detector, names)) = self.detector() else { return };
        let Request { service, operands: [a, b, c, _], span } = *request;
        let mut access =
            |address: Word, words, manner| detector.access(process, address..address + words, manner, span, names);
        match (service, served) {
            (Service::Load(_), _) => access(a, 1, Manner::Read),
            (Service::Store(_), _) => access(a, 1, Manner::Write),
            (Service::Copy { .. }, _) => {
                access(b, c, Manner::Read);
                access(a, c, Manner::Write);
            }
            (Service::Atomic(op), &Served::Reply(reply)) => {
                detector.atomic(process, op, a, op.has_stored(reply), span, names)
            }
            _ => {}
        }
    }

    /// Sees a word that a vector instruction has touched.
    #[inline]
    pub(in crate::machine) fn watch_element(&mut self, process: ProcessId, element: Element) {
        let Element { address, is_write, is_chosen: true, span } = element else { return };
        let Some((detector, names)) = self.detector() else { return };
        detector.access(
            process,
            address..address + 1,
            if is_write { Manner::Write } else { Manner::Read },
            span,
            names,
        );
    }
}
