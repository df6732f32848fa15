//! What stands in an outsider's way besides access control: a price, a contest, or an event that they must wait for.

use super::{Access, Comparison, Facts, Guard};
use crate::model::Type;
use crate::term::{Op, Origin, Sort, TermId};
use crate::trace::{Event, Write};

impl Facts<'_, '_> {
    /// Whether anyone can have a write grant them something, with no payment and no contest.
    pub fn is_free_claim(&self, event: &Event, write: &Write) -> bool {
        self.may_be_unguarded(event)
            && self.grants(write)
            && !self.has_price(event)
            && self.outside_charge(event.entry).is_none()
            && !self.is_due(event)
            && !self.conditions(event.arm).any(|condition| self.must_outbid(condition))
    }

    /// Whether anybody can get past a guard for next to nothing. After `require(deposits[msg.sender] > 0)` a wei is
    /// enough, and `require(registry.isAdmin(msg.sender))` holds for a `registry` of the caller's own making.
    pub fn is_open_to_all(&self, guard: Guard, event: &Event) -> bool {
        let Some(test) = guard.test.filter(|_| guard.access == Access::Holder) else { return false };
        if self.is_answered_by_caller(test.atom, event) {
            return true;
        }
        let asks_for_amount = matches!(self.comparison_in(test.atom, test.holds), Some(Comparison::Order { .. }));
        let is_free_entry =
            |(step, write): (&Event, &Write)| self.is_free_claim(step, write) && self.opens(write, guard);
        !asks_for_amount && guard.cell.is_some_and(|cell| self.updaters(cell).any(is_free_entry))
    }

    /// Whether a condition rests on the word of a contract that the caller chooses freely.
    pub(super) fn is_answered_by_caller(&self, atom: TermId, event: &Event) -> bool {
        let asset = event.call().map(|call| call.target);
        self.answers_in(atom).any(|(_, call)| Some(call.target) != asset && self.is_free_choice(call.target, event))
    }

    /// Whether the caller names a contract that is on no list.
    pub(super) fn is_free_choice(&self, account: TermId, event: &Event) -> bool {
        self.is_chosen(account) && !self.is_vetted(account, event.arm)
    }

    /// Whether a step needs tokens, or more ether than a wei. That `msg.value` is counted does not make it a price.
    pub(super) fn has_price(&self, event: &Event) -> bool {
        let sets_price = |(atom, holds)| {
            self.terms.origin(atom).intersects(Origin::VALUE | Origin::FOLDED)
                && self.comparison_in(atom, holds).is_none_or(|it| it.other_side(|side| side == TermId::ZERO).is_none())
        };
        let mut atoms = self.conditions(event.arm).flat_map(|condition| self.terms.atoms(condition, true));
        self.is_paid_in_tokens(event.entry) || self.is_paid(event.entry) && atoms.any(sets_price)
    }

    /// Whether a step waits for a time, or for what another contract says, as a liquidation does.
    pub fn is_due(&self, event: &Event) -> bool {
        let conditions = self.conditions(event.arm).filter(|&it| self.guard_of(it, true).access == Access::Anyone);
        conditions.flat_map(|condition| self.terms.atoms(condition, true)).any(|(atom, _)| self.is_awaited(atom, event))
    }

    fn is_awaited(&self, atom: TermId, event: &Event) -> bool {
        let origin = self.terms.origin(atom);
        // `require(block.timestamp <= deadline)` is the caller's own limit.
        let is_own_deadline = origin.contains(Origin::ARGUMENT) && !origin.intersects(Origin::STATE | Origin::HASHED);
        // `require(!registry.isPaused())` stops everyone alike.
        let decides = |&answer: &TermId| {
            self.terms.origin(answer).intersects(Origin::LOOKED_UP) || matches!(self.terms.sort(answer), Sort::Int(_))
        };
        let mut answers = self.answers_in(atom).filter(|(_, call)| call.target != TermId::THIS);
        origin.intersects(Origin::BLOCK) && !is_own_deadline
            || origin.intersects(Origin::FOLDED | Origin::BALANCE)
            || answers.any(|(_, call)| {
                !self.is_free_choice(call.target, event)
                    && (decides(&call.returned) || matches!(call.returns, Type::Tuple(_) | Type::Struct(_)))
            })
    }

    /// `require(bid > highestBid)`
    fn must_outbid(&self, condition: TermId) -> bool {
        self.terms.atoms(condition, true).any(|(atom, _)| {
            self.terms.operands_of(Op::Lt, atom).is_some()
                && self.terms.origin(atom).contains(Origin::ARGUMENT | Origin::STATE)
        })
    }
}
