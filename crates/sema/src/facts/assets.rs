//! Movements of ether and tokens, however the call is written.

use super::{Assumption, Facts};
use crate::interfaces::erc20;
use crate::ir::{Builtin, CallKind};
use crate::term::{Op, Origin, Sort, Term, TermId};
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
    /// `token.balanceOf(address(this))`
    pub fn asks_own_balance(&self) -> bool {
        self.invokes(erc20::BALANCE_OF) && self.args[0] == TermId::THIS
    }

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

    /// Whether the caller pays, or may give up something that another contract keeps track of.
    pub fn costs_caller(&self, entry: EntryId) -> bool {
        self.is_paid(entry) || self.outside_charge(entry).is_some()
    }

    /// Whether an entry point counts ether that comes with it, or takes tokens in.
    pub fn is_paid(&self, entry: EntryId) -> bool {
        self.events_of(entry).iter().any(|event| matches!(event.kind, EventKind::Compute(TermId::VALUE)))
            || self.is_paid_in_tokens(entry)
    }

    pub(super) fn is_paid_in_tokens(&self, entry: EntryId) -> bool {
        self.calls_in(entry).any(|(_, call)| {
            call.payment().is_some_and(|payment| payment.from != TermId::THIS) || self.burns_from_caller(call)
        })
    }

    fn burns_from_caller(&self, call: &Call) -> bool {
        erc20::BURNS.iter().any(|&burn| call.invokes(burn)) && self.is_caller(call.args[0])
    }

    /// `points.spend(msg.sender, price)`: a call that may take something from the caller.
    pub fn outside_charge(&self, entry: EntryId) -> Option<Assumption> {
        // What the caller passes, or the time, is no price.
        let may_be_price = |&arg: &TermId| {
            self.may_be_amount(arg) && !self.is_chosen(arg) && !self.terms.origin(arg).intersects(Origin::BLOCK)
        };
        let may_charge = |call: &Call| {
            call.payment().is_none()
                && (call.args.iter().any(may_be_price) || !self.usage(call.returned).is_empty())
                && call.args.iter().any(|&arg| self.is_caller(arg))
                && call.target != TermId::THIS
                && !self.is_inert(call)
                && !self.is_callers_contract(call.target)
        };
        let (event, _) = self.calls_in(entry).find(|(_, call)| may_charge(call))?;
        Some(Assumption { loc: event.loc, claim: "makes the caller pay" })
    }

    /// A contract that the caller names, such as the recipient of a safe transfer, holds nothing against them.
    pub(super) fn is_callers_contract(&self, account: TermId) -> bool {
        self.is_caller(account) || self.is_chosen(account)
    }

    /// Whether a call moves no value and takes nothing from anyone: a view, or `log.record(msg.sender)`.
    pub fn is_inert(&self, call: &Call) -> bool {
        if call.read_only {
            return true;
        }
        if call.kind != CallKind::Typed || call.payment().is_some() || !self.usage(call.returned).is_empty() {
            return false;
        }
        if !call.args.iter().any(|&arg| self.may_be_amount(arg))
            || call.name.as_deref().is_some_and(is_named_like_a_log)
        {
            return true;
        }
        let callees = self.callees(call);
        !callees.is_empty() && callees.iter().all(|callee| callee.is_self_contained && callee.accounts_for.is_empty())
    }

    fn may_be_amount(&self, value: TermId) -> bool {
        matches!(self.terms.sort(value), Sort::Int(_) | Sort::Aggregate | Sort::Unknown | Sort::Word)
    }

    /// The asset of which a value is the contract's whole balance.
    pub fn own_balance(&self, value: TermId) -> Option<Asset> {
        match &self.terms[value] {
            Term::Apply(Builtin::Balance, account) if **account == [TermId::THIS] => Some(Asset::Ether),
            &Term::Returned(look) => {
                self[look].call().filter(|call| call.asks_own_balance()).map(|call| Asset::Token(call.target))
            }
            // `mul(mload(0x20), staticcall(…))` is how assembly reads a balance that is zero if the call fails.
            &Term::Binary(Op::Mul, left, right) => [(left, right), (right, left)]
                .into_iter()
                .find_map(|(balance, flag)| self.own_balance(balance).filter(|_| self.terms.sort(flag) == Sort::Bool)),
            _ => None,
        }
    }

    /// The balances of the contract that a value is computed from.
    pub fn own_balances_in(&self, value: TermId) -> impl Iterator<Item = (TermId, Asset)> {
        self.terms.ingredients(value).into_iter().filter_map(|id| Some((id, self.own_balance(id)?)))
    }

    /// The balance of the contract that a step reads.
    pub fn balance_read_by(&self, step: &Event) -> Option<(TermId, Asset)> {
        let value = match &step.kind {
            EventKind::Call(call) => call.returned,
            &EventKind::Compute(value) => value,
            _ => return None,
        };
        Some((value, self.own_balance(value)?))
    }

    /// The calls whose answers a value is computed from.
    pub fn answers_in(&self, term: TermId) -> impl Iterator<Item = (&Event, &Call)> {
        self.terms.ingredients(term).into_iter().filter_map(|id| match self.terms[id] {
            Term::Returned(call) => Some((&self[call], self[call].call()?)),
            _ => None,
        })
    }
}

/// Such a name never clears a finding. It only keeps a call from being taken for a debit.
fn is_named_like_a_log(name: &str) -> bool {
    ["log", "emit", "note", "trace", "track", "record"].iter().any(|verb| {
        name.strip_prefix(verb).is_some_and(|rest| {
            rest.is_empty() || ["log", "emit"].contains(verb) && !rest.starts_with(char::is_lowercase)
        })
    })
}
