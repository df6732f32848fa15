//! Whether a contract holds an asset between transactions. A router does not, so what is left in it is nobody's.

use miesc_syntax::ast::FunctionKind;

use super::{Access, Asset, Facts, Payment};
use crate::ir::CallKind;
use crate::term::{Origin, TermId};
use crate::trace::{Entry, EntryKind, Event, EventKind};

impl Facts<'_, '_> {
    pub fn keeps(&self, asset: Asset) -> bool {
        let mut entries =
            self.entries.iter().filter(|entry| entry.kind != EntryKind::Internal && !entry.always_reverts);
        entries.any(|entry| match asset {
            Asset::Ether => self.keeps_ether(entry),
            Asset::Token(token) => {
                self.payments_in(entry.id).any(|(_, payment)| self.shows_holding(entry, payment, token))
            }
        })
    }

    /// `receive() external payable {}`, or a payable function that records something and sends nothing on.
    fn keeps_ether(&self, entry: &Entry) -> bool {
        if !entry.function.is_some_and(|id| self.model[id].is_payable()) || self.is_payable_for_batches(entry) {
            return false;
        }
        let calls = || self.calls_in(entry.id).map(|(_, call)| call);
        let only_receives = calls().all(|call| call.kind == CallKind::Typed && !call.read_only && self.is_inert(call))
            && self.guard(entry.root).access < Access::Role;
        only_receives || self.records(entry) && calls().all(|call| call.ether().is_none())
    }

    /// With a `multicall` that takes ether, every function must be payable, though it has no use for any.
    fn is_payable_for_batches(&self, entry: &Entry) -> bool {
        let uses_value = |step: &Event| matches!(step.kind, EventKind::Compute(TermId::VALUE));
        self.calls().any(|(_, call)| call.kind == CallKind::Delegate && call.target == TermId::THIS)
            && entry
                .function
                .is_some_and(|id| self.model[id].kind == FunctionKind::Function && !self.model[id].params.is_empty())
            && !self.events_of(entry.id).iter().any(uses_value)
    }

    fn records(&self, entry: &Entry) -> bool {
        self.writes_in(entry.id).any(|(_, write)| self.terms.constant(write.value).is_none())
    }

    fn shows_holding(&self, entry: &Entry, payment: Payment, token: TermId) -> bool {
        let Asset::Token(moved) = payment.asset else { return false };
        let is_same =
            moved == token || self.terms.loaded(moved).is_some_and(|place| self.terms.loaded(token) == Some(place));
        if !is_same && !self.origin(token).contains(Origin::ARGUMENT) {
            return false;
        }
        if payment.to == TermId::THIS {
            return self.records(entry);
        }
        // Treasuries, and vesting and reward contracts, are funded by a plain transfer, and show it only in what they pay.
        let is_owed =
            self.origin(payment.amount).contains(Origin::STATE) || self.guard(entry.root).access == Access::Signed;
        let is_all_it_does = || self.calls_in(entry.id).filter(|(_, call)| !self.is_inert(call)).count() == 1;
        payment.from == TermId::THIS
            && self.terms.loaded(moved).is_some()
            && (is_owed || is_same && self.is_chosen(payment.amount) && is_all_it_does())
    }
}
