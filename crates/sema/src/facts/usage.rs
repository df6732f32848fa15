//! What becomes of a value.

use super::Facts;
use crate::term::{Term, TermId};
use crate::trace::{EventKind, Trace};

bitflags::bitflags! {
    /// Each flag covers the value itself and everything computed from it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u8 {
        const TESTED = 1 << 0;
        const STORED = 1 << 1;
        /// Given to another account, as an argument, an amount or the callee.
        const SENT = 1 << 2;
        const RETURNED = 1 << 3;
        const LOGGED = 1 << 4;
        /// Picks an element.
        const INDEXES = 1 << 5;
        /// Given to a function whose source is missing.
        const HANDED_ON = 1 << 6;
    }
}

pub(super) fn of_terms(trace: &Trace) -> Vec<Usage> {
    let terms = &trace.terms;
    let mut usage = vec![Usage::empty(); terms.ids().len()];
    let mut mark = |term: TermId, flag| usage[term.index()] |= flag;
    trace.entries.iter().for_each(|entry| mark(entry.returned, Usage::RETURNED));
    for event in &trace.events {
        match &event.kind {
            EventKind::Condition(condition, _) => mark(*condition, Usage::TESTED),
            EventKind::Write(write) => {
                mark(write.value, Usage::STORED);
                mark(write.place, Usage::INDEXES);
            }
            EventKind::Read(place) => mark(*place, Usage::INDEXES),
            EventKind::Call(call) => {
                let operands = call.args.iter().chain(&call.data).chain(&call.value).chain([&call.target]);
                operands.for_each(|&operand| mark(operand, Usage::SENT));
            }
            EventKind::Emit(args) => args.iter().for_each(|&arg| mark(arg, Usage::LOGGED)),
            EventKind::Compute(term) if matches!(terms[*term], Term::Unknown(..)) => mark(*term, Usage::HANDED_ON),
            _ => {}
        }
    }
    for id in terms.ids().rev() {
        let flags = usage[id.index()];
        usage[terms.earlier(id).index()] |= flags;
        terms[id].operands().for_each(|operand| usage[operand.index()] |= flags);
    }
    usage
}

impl Facts<'_, '_> {
    /// Over all entry points, since a term that two of them compute is one term.
    pub fn usage(&self, term: TermId) -> Usage {
        self.usage[term.index()]
    }
}
