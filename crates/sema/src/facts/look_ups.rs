//! Guards that look the caller up: in a mapping, a set or a word of bits, or by asking another contract.

use super::guard::{Basis, Test};
use super::{Access, Facts, Guard, Usage};
use crate::interfaces::erc20;
use crate::ir::Builtin;
use crate::model::Int;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{Call, Event, Write};

/// What the code uses an account's entry for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Record {
    /// `isAdmin[account]`
    Flag,
    /// `balances[account]`
    Credit,
    /// `referrer[account]`
    Other,
}

impl Facts<'_, '_> {
    pub(super) fn look_up(&self, atom: TermId, holds: bool) -> Guard {
        let subject = self.affirmed(atom, holds).filter(|&it| self.terms.origin(it).intersects(Origin::LOOKED_UP));
        let Some(subject) = subject else { return Guard::default() };
        let test = Test { atom, holds, subject };
        let is_amount = self
            .terms
            .operands_of(Op::Lt, atom)
            .is_some_and(|(a, b)| self.terms.constant(a).or(self.terms.constant(b)).is_none());
        let entry_of = |id: TermId| {
            let origin = self.terms.origin(id);
            match self.terms[id] {
                Term::Load(_) | Term::Returned(_) if origin.contains(Origin::BY_SIGNER) => {
                    Guard::proved(Access::Signed)
                }
                Term::Load(place) if self.is_agreement(place) => Guard::proved(Access::Signed),
                Term::Load(place) if origin.contains(Origin::BY_SENDER) => self.membership(place, test, is_amount),
                Term::Returned(call) if origin.contains(Origin::BY_SENDER) => {
                    Guard { test: Some(test), ..self.answer(&self[call], subject) }
                }
                _ => Guard::default(),
            }
        };
        self.terms.ingredients(subject).into_iter().map(entry_of).fold(Guard::default(), Guard::and)
    }

    /// An entry under a hash of the call's arguments, which only a role can make: a vote, or a scheduled call.
    fn is_agreement(&self, place: TermId) -> bool {
        self.is_keyed_by_digest(place) && !self.is_claimable(place)
    }

    pub(super) fn is_keyed_by_digest(&self, place: TermId) -> bool {
        let is_digest = |key| self.terms.origin(key).contains(Origin::HASHED | Origin::ARGUMENT);
        match self.terms[self.terms.root(place)] {
            _ if self.terms.origin(place).contains(Origin::BY_SENDER) => false,
            Term::Slot { slot, .. } if matches!(self.terms[slot], Term::Apply(Builtin::Hash, _)) => {
                self.terms[slot].operands().any(is_digest)
            }
            Term::Slot { .. } | Term::State(_) => self.terms.keys(place).any(is_digest),
            _ => false,
        }
    }

    fn membership(&self, place: TermId, test: Test, is_amount: bool) -> Guard {
        let record = self.record(place);
        let is_personal = self.terms.origin(place).contains(Origin::BY_ARGUMENT) || record != Record::Flag;
        let access = match self.can_claim(place, test) {
            _ if is_amount || record == Record::Credit => Access::Holder,
            false => Access::Role,
            true if is_personal => Access::Holder,
            true => Access::Claimed,
        };
        Guard { cell: Some(self.cell(place)), test: Some(test), ..Guard::proved(access) }
    }

    pub(super) fn record(&self, place: TermId) -> Record {
        self.records.get(place, || self.classify_record(place))
    }

    fn classify_record(&self, place: TermId) -> Record {
        if self.writers(place).any(|(_, write)| self.accumulates(write) && !self.is_bit_set(write)) {
            Record::Credit
        } else if self.is_only_tested(place) {
            Record::Flag
        } else if self.is_paid_to_caller(place) {
            Record::Credit
        } else {
            Record::Other
        }
    }

    /// A flag, a rank, a word of role bits, or a position in a set: nothing is paid or credited by its value.
    fn is_only_tested(&self, place: TermId) -> bool {
        let usage = self.terms.find(&Term::Load(place)).map(|held| self.usage(held)).unwrap_or_default();
        let is_copied_elsewhere = |(_, write): (&Event, &Write)| {
            self.terms.root(self.cell(write.place)) != self.terms.root(self.cell(place))
                && self.sources(write.value).any(|source| source == place)
        };
        self.terms.sort(place) == Sort::Bool
            || !(usage.contains(Usage::SENT) || usage.contains(Usage::STORED) && self.writes().any(is_copied_elsewhere))
    }

    /// `payable(msg.sender).transfer(allowance[msg.sender])`: what is looked up is a credit, and not a role.
    fn is_paid_to_caller(&self, place: TermId) -> bool {
        matches!(self.terms.sort(place), Sort::Int(_))
            && self.payments().any(|(_, it)| self.is_caller(it.to) && self.sources(it.amount).any(|it| it == place))
    }

    fn is_bit_set(&self, write: &Write) -> bool {
        !self
            .terms
            .ingredients(write.value)
            .into_iter()
            .any(|id| matches!(self.terms[id], Term::Binary(Op::Add | Op::Sub, ..)))
    }

    /// What it shows that another contract, asked about the caller, says yes.
    fn answer(&self, event: &Event, subject: TermId) -> Guard {
        let Some(call) = event.call() else { return Guard::default() };
        let is_question = call.read_only || call.args.iter().all(|&arg| self.terms.sort(arg) != Sort::Int(Int::WORD));
        let is_raw = call.success.is_some() && call.name.is_none();
        if !is_question
            || is_raw
            || self.is_caller(call.target)
            || erc20::ACTIONS.iter().any(|&action| call.invokes(action))
        {
            return Guard::default();
        }
        let mentions_others = call.args.iter().any(|&arg| {
            self.terms.origin(arg).intersects(Origin::ARGUMENT | Origin::BY_ARGUMENT)
                && self.terms.sort(arg) != Sort::Sequence
        });
        // `nft.isApprovedForAll(owner, msg.sender)` or `token.balanceOf(msg.sender) > 0`
        if self.terms.origin(call.target).intersects(Origin::CALLER)
            || mentions_others
            || matches!(self.terms.sort(subject), Sort::Int(_))
        {
            return Guard::proved(Access::Holder);
        }
        self.vouched_by(event, call)
    }

    /// `registry.checkRole(msg.sender);` returns nothing and changes nothing, so it can only be a check.
    pub(super) fn outside_check(&self, event: &Event, call: &Call) -> Option<Guard> {
        let is_about_caller = call.returns.is_void()
            && call.args.iter().any(|&arg| self.is_caller(arg))
            && !self.terms.origin(call.target).intersects(Origin::CALLER);
        // In `try registry.checkRole(msg.sender) {} catch {}` a refusal stops nothing.
        let is_binding = call.success.is_none_or(|success| self.literals(event.arm).contains(&(success, true)));
        (is_about_caller && call.read_only && is_binding).then(|| self.vouched_by(event, call))
    }

    /// A contract that somebody trusted chose accepts the caller. Only its code shows whether it accepts everyone.
    fn vouched_by(&self, event: &Event, call: &Call) -> Guard {
        let assumed = Guard::assumed(Access::Role, Basis::OutsideCheck(event.id));
        let (Some(position), callees) = (call.args.iter().position(|&arg| self.is_caller(arg)), self.callees(call))
        else {
            return assumed;
        };
        if callees.is_empty() {
            assumed
        } else if callees.iter().all(|callee| callee.vets.contains(&position)) {
            Guard::proved(Access::Role)
        } else if callees.iter().any(|callee| callee.is_self_contained && callee.admits_anyone.contains(&position)) {
            Guard::default()
        } else {
            assumed
        }
    }
}
