//! Which numbers are amounts of ether or tokens in their smallest unit, and so routinely pass 10^18.

use super::Facts;
use crate::U256;
use crate::interfaces::erc20;
use crate::ir::Builtin;
use crate::term::{Op, Origin, Term, TermId};
use crate::trace::{Call, Event};

/// `amount * fee / 10_000` and `amount * 1e17 / 1e18` are still amounts, while `amount / 1 gwei` is in another unit.
const MAX_DIVISOR: u64 = 1_000_000;

impl Facts<'_, '_> {
    /// Whether a value is `msg.value`, a balance, or a price that `msg.value` must meet, or a part or multiple of one.
    pub fn is_funds(&self, value: TermId) -> bool {
        self.is_scaled_from(value, &|id| match self.terms[id] {
            Term::Load(place) => self.holds_funds(place),
            Term::Const(amount) => amount > U256::from(MAX_DIVISOR) && self.is_price(&|other| other == id),
            _ => self.is_received(id),
        })
    }

    fn is_scaled_from(&self, value: TermId, is_source: &impl Fn(TermId) -> bool) -> bool {
        let is_scaled = |id| self.is_scaled_from(id, is_source);
        match self.terms[value] {
            Term::Narrow(_, inner) | Term::Binary(Op::Sub, inner, _) => is_scaled(inner),
            Term::Binary(Op::Add | Op::Mul, left, right) | Term::Choice(_, left, right) => {
                is_scaled(left) || is_scaled(right)
            }
            Term::Binary(Op::Div, whole, divisor) => {
                let rate = self.terms.operands_of(Op::Mul, whole).and_then(|(_, rate)| self.terms.constant(rate));
                let most = rate.unwrap_or(U256::ONE).saturating_mul(U256::from(MAX_DIVISOR));
                self.terms.constant(divisor).is_some_and(|divisor| divisor <= most) && is_scaled(whole)
            }
            _ => is_source(value),
        }
    }

    fn is_received(&self, value: TermId) -> bool {
        match self.terms[value] {
            Term::Apply(Builtin::Balance, _) => true,
            Term::Returned(event) => self[event].call().is_some_and(|call| self.asks_fungible_balance(call)),
            _ => value == TermId::VALUE,
        }
    }

    /// ERC-721 has a `balanceOf` too, which counts items, but it has no `transfer`.
    fn asks_fungible_balance(&self, call: &Call) -> bool {
        call.invokes(erc20::BALANCE_OF)
            && self.calls().any(|(_, other)| other.invokes(erc20::TRANSFER) && other.target == call.target)
    }

    /// `pot += msg.value`, `require(msg.value == price)` or `to.transfer(pot)`
    fn holds_funds(&self, place: TermId) -> bool {
        let is_read = |id| self.terms.loaded(id).is_some_and(|read| self.cell(read) == self.cell(place));
        let is_credited = |value| self.is_scaled_from(value, &|id| self.is_received(id));
        self.writers(place).any(|(_, write)| is_credited(write.value))
            || self.is_price(&is_read)
            || self.calls().any(|(_, call)| call.ether().is_some_and(is_read))
    }

    /// `require(msg.value == price * count)`. A cap, as in `require(msg.value <= most)`, is in wei too.
    fn is_price(&self, is_value: &impl Fn(TermId) -> bool) -> bool {
        let mut conditions = self.events.iter().filter_map(Event::condition);
        conditions.any(|condition| {
            self.terms.origin(condition).contains(Origin::VALUE)
                && self.terms.atoms(condition, true).any(|(atom, holds)| {
                    let due =
                        self.comparison_in(atom, holds).and_then(|it| it.other_side(|side| side == TermId::VALUE));
                    due.is_some_and(|due| self.is_multiple_of(due, is_value))
                })
        })
    }

    /// In `price * count` only a factor that the caller does not pass can be the price.
    fn is_multiple_of(&self, amount: TermId, is_value: &impl Fn(TermId) -> bool) -> bool {
        let is_count = |factor| self.terms.origin(factor).contains(Origin::ARGUMENT);
        is_value(amount)
            || self
                .terms
                .operands_of(Op::Mul, amount)
                .is_some_and(|(left, right)| is_value(left) && is_count(right) || is_count(left) && is_value(right))
    }
}
