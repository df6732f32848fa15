//! Whose signature a transaction needs.

use super::{Access, Comparison, Facts};
use crate::interfaces::IS_VALID_SIGNATURE;
use crate::term::{Origin, Term, TermId};
use crate::trace::{ArmId, EntryId, Event};

impl Facts<'_, '_> {
    /// The account that has signed if two values are equal: `ecrecover(…) == owner`, or
    /// `IERC1271(owner).isValidSignature(…) == MAGIC`.
    pub(super) fn signer_in(&self, subject: TermId, other: TermId) -> Option<TermId> {
        let origin = self.terms.origin(subject);
        if origin.contains(Origin::SIGNER) && other != TermId::ZERO {
            return Some(other);
        }
        if !origin.contains(Origin::RETURNED) {
            return None;
        }
        self.answers_in(subject).find(|(_, call)| call.invokes(IS_VALID_SIGNATURE)).map(|(_, call)| call.target)
    }

    /// Anyone can sign for an account of their own.
    pub(super) fn access_by_signature_of(&self, signer: TermId) -> Access {
        if self.is_caller(signer) {
            Access::Anyone
        } else if self.terms.origin(signer).contains(Origin::ARGUMENT) {
            Access::Holder
        } else {
            Access::Signed
        }
    }

    pub(super) fn is_signed(&self, condition: TermId) -> bool {
        self.terms.origin(condition).intersects(Origin::SIGNER | Origin::BY_SIGNER)
            && self.guard_of(condition, true).access >= Access::Signed
    }

    /// Whether an entry point tests anybody's signature on any of its paths.
    pub fn checks_signature(&self, entry: EntryId) -> bool {
        let mut conditions = self.events_of(entry).iter().filter_map(Event::condition);
        conditions.any(|condition| self.is_signed(condition) || self.terms.origin(condition).contains(Origin::SIGNER))
    }

    /// Whether every transaction that takes an arm has this account's signature.
    pub fn is_signed_by(&self, account: TermId, arm: ArmId) -> bool {
        let shows = |atom, holds| self.shows_signature_of(account, atom, holds);
        self.conditions(arm).any(|condition| self.implies(self.terms.unfolded(condition), true, &shows))
    }

    /// Whether some path of an entry point asks for this account's signature. An order that is filled in parts is
    /// often verified only the first time.
    pub fn may_be_signed_by(&self, account: TermId, entry: EntryId) -> bool {
        let conditions = self.events_of(entry).iter().filter_map(Event::condition);
        let mut atoms = conditions.flat_map(|condition| self.terms.atoms(self.terms.unfolded(condition), true));
        atoms.any(|(atom, _)| match self.terms[atom] {
            Term::Opaque(inner) => {
                self.terms.atoms(inner, true).any(|(atom, _)| self.shows_signature_of(account, atom, true))
            }
            _ => self.shows_signature_of(account, atom, true),
        })
    }

    /// The signer may also be someone whom the account has named: `isDelegate[account][signer]`.
    fn shows_signature_of(&self, account: TermId, atom: TermId, holds: bool) -> bool {
        let inputs = self.inputs_of(account);
        let is_account = |term| term == account || self.involves(term, &inputs);
        if let Some(Comparison::Equal(left, right)) = self.comparison_in(atom, holds)
            && let Some(signer) = self.signer_in(left, right).or_else(|| self.signer_in(right, left))
        {
            return is_account(signer) || self.sources(signer).any(|place| self.terms.keys(place).any(is_account));
        }
        self.terms.origin(atom).contains(Origin::BY_SIGNER)
            && self
                .affirmed(atom, holds)
                .is_some_and(|it| self.sources(it).any(|place| self.terms.keys(place).any(is_account)))
    }
}
