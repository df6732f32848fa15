//! Signatures that authorise a change of state, and what keeps them from being used twice.

use miesc_sema::facts::Comparison;

use crate::prelude::*;

const NONCE: Exception = Exception::proved("nonce", "the signed message has a value in it that changes with its use");
const MARKED_USED: Exception = Exception::proved("marked-used", "the function tests a record that it then changes");
const RUNNING_TOTAL: Exception =
    Exception::proved("running-total", "the function pays only the part of a signed total that is not paid yet");
const ALLOWANCE_USED_UP: Exception =
    Exception::assumed("allowance-used-up", "the limit on each account's total is meant to allow repeats");

pub(crate) struct Recovery<'f> {
    pub(crate) event: &'f Event,
    pub(crate) signer: TermId,
    pub(crate) digest: TermId,
    /// `v`, `r` and `s`
    pub(crate) signature: &'f [TermId],
}

/// The first recovery of each entry point that changes something.
pub(crate) fn recoveries<'f>(facts: &'f Facts) -> impl Iterator<Item = Recovery<'f>> {
    facts.entries.iter().filter(|entry| entry.kind == EntryKind::External).filter_map(|entry| {
        let steps = facts.events_of(entry.id);
        let recovery = steps.iter().find_map(|event| Recovery::at(facts, event))?;
        steps.iter().any(Event::acts).then_some(recovery)
    })
}

impl<'f> Recovery<'f> {
    pub(crate) fn at(facts: &'f Facts, event: &'f Event) -> Option<Self> {
        let EventKind::Compute(signer) = event.kind else { return None };
        match &facts.terms[signer] {
            Term::Apply(Builtin::Recover, parts) if parts.len() == 4 => {
                Some(Self { event, signer, digest: parts[0], signature: &parts[1..] })
            }
            _ => None,
        }
    }

    /// The writes that may keep the signature from being used twice, each with the reason.
    pub(crate) fn markers(&self, facts: &'f Facts) -> Vec<(&'f Write, Exception)> {
        let conditions = facts.events_of(self.event.entry).iter().filter_map(Event::condition);
        let atoms = conditions.flat_map(|condition| facts.terms.atoms(condition, true));
        let tests: Vec<_> = atoms.filter_map(|(atom, holds)| StorageTest::new(facts, atom, holds)).collect();
        let writes = facts.writes_in(self.event.entry).map(|(_, write)| write);
        writes.filter_map(|write| Some((write, self.protection_by(facts, write, &tests)?))).collect()
    }

    fn protection_by(&self, facts: &Facts, write: &Write, tests: &[StorageTest]) -> Option<Exception> {
        let entry = self.event.entry;
        if is_restored(facts, entry, write) {
            return None;
        }
        if self.is_signed(facts, write) {
            return Some(NONCE);
        }
        if pays_the_rest(facts, entry, write) {
            return Some(RUNNING_TOTAL);
        }
        let tests: Vec<_> = tests.iter().filter(|test| test.reads(facts, write.place)).collect();
        if tests.is_empty() {
            return None;
        }
        let Some(change) = facts.change(write) else { return Some(MARKED_USED) };
        // A sum that is only checked for overflow, or a balance that only has to suffice, stops no repeat.
        let comparisons = tests.into_iter().filter_map(|test| facts.comparison_in(test.atom, test.holds));
        let mut limits: Vec<_> = comparisons.filter_map(|it| limit_on(facts, it, write.place)).collect();
        limits.retain(|&(limit, is_exact)| !is_exact || !self.is_free(facts, limit));
        let is_per_message = facts.terms.keys(write.place).any(|key| facts.terms.sort(key) != Sort::Address);
        let is_per_account = facts.terms.keys(write.place).next().is_some();
        if limits.is_empty() || !change.taken.is_empty() && !is_per_message {
            None
        } else if is_per_message || limits.iter().any(|&(limit, is_exact)| is_exact || self.covers(facts, limit)) {
            Some(MARKED_USED)
        } else {
            is_per_account.then_some(ALLOWANCE_USED_UP)
        }
    }

    /// `keccak256(abi.encode(…, nonces[owner]++))`, or the same counter raised under the signer's name.
    fn is_signed(&self, facts: &Facts, write: &Write) -> bool {
        let terms = &facts.terms;
        let is_signers = terms.keys(write.place).any(|key| facts.flows_into(self.signer, key));
        let is_same_cell = |id| terms.loaded(id).is_some_and(|place| facts.may_alias(place, write.place));
        reads(facts, self.digest, write.place) || is_signers && facts.is_made_from(self.digest, is_same_cell)
    }

    /// Whether a value is an input that is in the signed message.
    fn covers(&self, facts: &Facts, value: TermId) -> bool {
        let roots = facts.inputs_of(value).into_iter().map(|input| facts.terms.root(input));
        roots.into_iter().any(|parameter| facts.flows_into(parameter, self.digest))
    }

    /// `require(nonce == nonces[owner]++)` stops no repeat if `nonce` is not signed, since the caller passes the next.
    fn is_free(&self, facts: &Facts, limit: TermId) -> bool {
        facts.chosen_inputs(limit)[..] == [limit]
            && !facts.involves(self.digest, &[limit])
            && !facts.terms.origin(self.digest).contains(Origin::UNKNOWN)
    }

    /// What the digest is made of, with what the contract stored for it, such as a domain separator.
    pub(crate) fn signed(&self, facts: &Facts) -> Origin {
        let mut origin = facts.origin(self.digest);
        facts.is_made_from(self.digest, |id| {
            for (_, write) in facts.terms.loaded(id).into_iter().flat_map(|place| facts.writers(place)) {
                origin |= facts.origin(write.value);
            }
            false
        });
        origin
    }
}

/// A simple condition, with the places that it reads.
struct StorageTest {
    atom: TermId,
    holds: bool,
    places: Vec<TermId>,
}

impl StorageTest {
    fn new(facts: &Facts, atom: TermId, holds: bool) -> Option<Self> {
        let mut places = Vec::new();
        facts.depends_on(atom, |id| {
            places.extend(facts.terms.loaded(id).map(|place| facts.terms.earlier(place)));
            false
        });
        (!places.is_empty()).then_some(Self { atom, holds, places })
    }

    fn reads(&self, facts: &Facts, place: TermId) -> bool {
        self.places.iter().any(|&read| facts.terms.overlap(read, facts.terms.earlier(place)))
    }
}

fn reads(facts: &Facts, term: TermId, place: TermId) -> bool {
    let terms = &facts.terms;
    let place = terms.earlier(place);
    facts.depends_on(term, |id| terms.loaded(id).is_some_and(|read| terms.overlap(terms.earlier(read), place)))
}

/// A reentrancy guard is set and then put back.
fn is_restored(facts: &Facts, entry: EntryId, write: &Write) -> bool {
    let constants = facts.writes_in(entry).filter(|(_, other)| other.place == write.place);
    let mut constants = constants.filter_map(|(_, other)| facts.terms.constant(other.value));
    facts.terms.keys(write.place).next().is_none()
        && constants.next().is_some_and(|first| constants.any(|later| later != first))
}

/// `due = total - paid[msg.sender]; paid[msg.sender] += due;`
fn pays_the_rest(facts: &Facts, entry: EntryId, write: &Write) -> bool {
    let is_rest = |amount| {
        let Some((total, paid)) = facts.terms.operands_of(Op::Sub, amount) else { return false };
        paid == write.old && (write.value == total || facts.accumulates(write))
    };
    let credited = facts.writes_in(entry).filter(|(_, other)| other.place != write.place).map(|(_, other)| other.value);
    let mut amounts = facts.payments_in(entry).map(|(_, payment)| payment.amount).chain(credited);
    amounts.any(|amount| facts.is_made_from(amount, is_rest))
}

/// What a comparison holds a place to, and whether the two must be equal.
fn limit_on(facts: &Facts, comparison: Comparison, place: TermId) -> Option<(TermId, bool)> {
    let other = comparison.other_side(|side| reads(facts, side, place)).filter(|&other| !reads(facts, other, place))?;
    let is_exact = !matches!(comparison, Comparison::Order { .. });
    // `require(sum >= amount)` is a check for overflow as well.
    let is_summand = comparison
        .other_side(|side| side == other)
        .is_some_and(|sum| facts.terms.operands_of(Op::Add, sum).is_some_and(|(a, b)| a == other || b == other));
    (!is_summand).then_some((other, is_exact))
}
