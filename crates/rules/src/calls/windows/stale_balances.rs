//! What is kept outside the contract's storage and goes stale too: its balances, and other contracts' records.

use super::{OutsideCall, Window};
use crate::calls::outside::Exposure;
use crate::prelude::*;

impl<'f> OutsideCall<'f> {
    /// `uint before = balance(); hook(); credit += balance() - before;` counts what a call back deposits twice.
    pub(super) fn measurement(&self, value: TermId) -> Option<(&'f Event, Asset)> {
        let Self { facts, event, .. } = *self;
        let is_reckoned_late = |balance| {
            let mut operations = facts.after(event).filter_map(Event::arithmetic);
            operations
                .any(|it| matches!(it.op, Op::Sub | Op::Div) && facts.terms.ingredients(it.right).contains(&balance))
        };
        let (balance, asset) =
            facts.own_balances_in(value).find(|&(it, _)| self.look_at(it).is_some() && is_reckoned_late(it))?;
        Some((self.look_at(balance)?, asset))
    }

    /// The step before the call that reads a balance.
    fn look_at(&self, balance: TermId) -> Option<&'f Event> {
        self.facts.before(self.event).find(|step| self.facts.balance_read_by(step).is_some_and(|(it, _)| it == balance))
    }

    /// An entry point, open during the call, that takes an asset in and credits the caller for it.
    pub(super) fn way_to_deposit(&self, asset: Asset) -> Option<EntryId> {
        let facts = self.facts;
        if asset == Asset::Ether {
            let is_deposit = |write| facts.accumulates(write) && facts.origin(write.value).contains(Origin::VALUE);
            return facts
                .writes()
                .find(|&(step, write)| is_deposit(write) && self.admits(step))
                .map(|(step, _)| step.entry);
        }
        let credits = |entry| facts.writes_in(entry).any(|(_, write)| facts.accumulates(write));
        let mut receipts =
            facts.payments().filter(|(_, it)| self.is_same_asset(it.asset, asset) && it.to == TermId::THIS);
        receipts.find(|(step, _)| self.admits(step) && credits(step.entry)).map(|(step, _)| step.entry)
    }

    fn is_same_asset(&self, left: Asset, right: Asset) -> bool {
        match (left, right) {
            (Asset::Token(left), Asset::Token(right)) => {
                self.facts.terms.earlier(left) == self.facts.terms.earlier(right)
            }
            _ => left == right,
        }
    }

    fn name_of(&self, asset: Asset) -> String {
        match asset {
            Asset::Ether => "ether".to_owned(),
            Asset::Token(token) => format!("`{}`", self.facts.show(token)),
        }
    }

    /// `require(balance() >= before)` counts a loan as repaid even if it came back as a deposit.
    pub(super) fn stale_loan(&self, update: &'f Event, condition: TermId) -> Option<Window<'f>> {
        let Self { facts, event, call, exposure, .. } = *self;
        let is_token_transfer = call.payment().is_some_and(|payment| payment.asset != Asset::Ether);
        if exposure != Exposure::Outsider || is_token_transfer {
            return None;
        }
        let is_lent = |asset| {
            let mut payments = facts.before(event).chain([event]).filter_map(|step| step.call()?.payment());
            payments.any(|payment| payment.from == TermId::THIS && self.is_same_asset(payment.asset, asset))
        };
        let (_, asset) =
            facts.own_balances_in(condition).find(|&(it, asset)| self.look_at(it).is_none() && is_lent(asset))?;
        let state = format!("its record of the loan of {}", self.name_of(asset));
        Some(Window { state, update, read: None, way_in: self.way_to_deposit(asset)?, severity: High })
    }

    /// The books are already changed, the tokens have yet to move, and some function divides the one by the other.
    pub(super) fn stale_balance(&self, update: &'f Event, transfer: &Call) -> Option<Window<'f>> {
        let Self { facts, event, .. } = *self;
        let Payment { asset: asset @ Asset::Token(_), from, to, .. } = transfer.payment()? else { return None };
        // A token calls its sender before it moves, and its recipient after.
        let moves_late = to == TermId::THIS || update.id != event.id && from == TermId::THIS;
        if !moves_late || !self.has_booked() {
            return None;
        }
        let price = facts.events.iter().find(|step| self.prices_by(step, asset))?;
        let state = format!("its balance of {}", self.name_of(asset));
        Some(Window { state, update, read: None, way_in: price.entry, severity: Medium })
    }

    /// Whether shares or the like have been issued or burnt by the time of the call, here or in another contract.
    fn has_booked(&self) -> bool {
        let Self { facts, event, call, exposure, .. } = *self;
        let books = |other: &Call| !facts.is_inert(other) && other.payment().is_none();
        call.storage.iter().any(|&(_, value)| facts.terms.constant(value).is_none())
            || exposure == Exposure::Relayed
            || facts.before(event).filter_map(Event::call).any(books)
    }

    /// `amount * totalSupply / token.balanceOf(address(this))`, in a function that a call back can enter.
    fn prices_by(&self, step: &Event, asset: Asset) -> bool {
        let facts = self.facts;
        let Some(division) = step.arithmetic().filter(|it| it.op == Op::Div) else { return false };
        facts.terms.constant(division.right).is_none()
            && facts.own_balances_in(division.result).any(|(_, other)| self.is_same_asset(other, asset))
            && self.admits(step)
            && facts.after(step).any(Event::acts)
    }

    /// `uint owed = ledger.owed(user); hook(); ledger.settle(user, owed);`
    pub(super) fn stale_record(&self, update: &'f Event, change: &Call) -> Option<Window<'f>> {
        let Self { facts, event, call, exposure, .. } = *self;
        let ledger = facts.terms.earlier(change.target);
        if ledger == facts.terms.earlier(call.target) || change.payment().is_some() || exposure <= Exposure::TokenHook {
            return None;
        }
        let is_old_answer = |(look, asked): &(&Event, &Call)| {
            look.id < event.id
                && asked.read_only
                && facts.terms.earlier(asked.target) == ledger
                && !asked.asks_own_balance()
        };
        let (read, _) = change.args.iter().flat_map(|&arg| facts.answers_in(arg)).find(is_old_answer)?;
        let state = format!("`{}`", facts.show(change.target));
        self.admits(event).then_some(Window { state, update, read: Some(read), way_in: event.entry, severity: Medium })
    }
}
