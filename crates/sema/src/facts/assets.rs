//! Movements of ether and tokens, however the call is written.

use super::Facts;
use crate::ir::CallKind;
use crate::model::Summary;
use crate::term::{Term, TermId};
use crate::trace::{Call, EntryId, Event, EventKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asset {
    Ether,
    Token(TermId),
}

#[derive(Clone, Copy, Debug)]
pub struct Payment {
    pub asset: Asset,
    pub from: TermId,
    pub to: TermId,
    /// For a non-fungible token, its id.
    pub amount: TermId,
}

impl Call {
    pub fn payment(&self) -> Option<Payment> {
        if self.kind == CallKind::Delegate {
            return None;
        }
        if let Some(amount) = self.ether() {
            return Some(Payment { asset: Asset::Ether, from: TermId::THIS, to: self.target, amount });
        }
        // The `safe` forms with these shapes are ERC-721's and ERC-1155's, or those of a library that is missing.
        let (from, to, amount) = match (self.name.as_deref()?, self.args.as_slice()) {
            ("transfer" | "safeTransfer", &[to, amount]) => (TermId::THIS, to, amount),
            ("safeTransferFrom" | "safeBatchTransferFrom", &[from, to, _, amount, _]) => (from, to, amount),
            ("transferFrom" | "safeTransferFrom", &[from, to, amount] | &[from, to, amount, _]) => (from, to, amount),
            _ => return None,
        };
        Some(Payment { asset: Asset::Token(self.target), from, to, amount })
    }
}

impl Facts<'_, '_> {
    pub fn payments(&self) -> impl Iterator<Item = (&Event, Payment)> {
        self.calls().filter_map(|(event, call)| Some((event, call.payment()?)))
    }

    pub fn payments_in(&self, entry: EntryId) -> impl Iterator<Item = (&Event, Payment)> {
        self.calls_in(entry).filter_map(|(event, call)| Some((event, call.payment()?)))
    }

    /// Whether the caller pays, or gives up something that another contract keeps track of.
    pub fn costs_caller(&self, entry: EntryId) -> bool {
        self.events_of(entry).iter().any(|event| match &event.kind {
            EventKind::Compute(TermId::VALUE) => true,
            EventKind::Call(call) => match call.payment() {
                Some(payment) => payment.from != TermId::THIS,
                None => !call.read_only && call.args.iter().any(|&arg| self.is_caller(arg)),
            },
            _ => false,
        })
    }

    /// The arguments of a call at the positions that the callee's summary lists.
    pub fn arguments_in(&self, call: &Call, list: fn(&Summary) -> &[usize]) -> Vec<TermId> {
        let summary = call.declaration.filter(|_| !call.read_only).and_then(|function| self.model.summary(function));
        summary.map_or(&[][..], list).iter().filter_map(|&position| call.args.get(position).copied()).collect()
    }

    /// The calls whose answers a value is computed from.
    pub fn answers_in(&self, term: TermId) -> impl Iterator<Item = (&Event, &Call)> {
        self.terms.ingredients(term).into_iter().filter_map(|id| match self.terms[id] {
            Term::Returned(call) => Some((&self[call], self[call].call()?)),
            _ => None,
        })
    }
}
