//! Signatures that authorise a change of state.

use crate::prelude::*;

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
        let acts = || steps.iter().any(Event::acts);
        let recovery = steps.iter().find_map(|event| match event.kind {
            EventKind::Compute(signer) => match &facts.terms[signer] {
                Term::Apply(Builtin::Recover, parts) if parts.len() == 4 => {
                    Some(Recovery { event, signer, digest: parts[0], signature: &parts[1..] })
                }
                _ => None,
            },
            _ => None,
        });
        recovery.filter(|_| acts())
    })
}

impl Recovery<'_> {
    /// The writes that the entry point also tests or signs, any of which may keep a signature from being used twice.
    pub(crate) fn markers<'f>(&self, facts: &'f Facts) -> impl Iterator<Item = &'f Write> {
        let (entry, digest, signer) = (self.event.entry, self.digest, self.signer);
        let is_marker = move |write: &Write| {
            let reads_it = |term| {
                facts
                    .terms
                    .search(term, &mut |id| {
                        facts.terms.loaded(id).is_some_and(|place| facts.terms.overlap(place, write.place))
                            || matches!(facts.terms[id], Term::Opaque(_))
                    })
                    .is_some()
            };
            let is_balance = facts.accumulates(write)
                && facts.terms.operands_of(Op::Add, write.value).is_none_or(|(_, step)| step != TermId::ONE)
                && facts
                    .terms
                    .operands_of(Op::BitOr, write.value)
                    .or(facts.terms.operands_of(Op::BitXor, write.value))
                    .is_none();
            let is_account = facts.terms.keys(write.place).all(|key| facts.terms.sort(key) == Sort::Address);
            let is_lock = facts
                .writes_in(entry)
                .filter(|(_, other)| other.place == write.place && facts.terms.constant(other.value).is_some())
                .count()
                > 1;
            let mut conditions = facts.events_of(entry).iter().filter_map(Event::condition);
            // A running total, of which only the part not yet paid is paid.
            let is_deducted = |(_, payment): (_, Payment)| {
                let catches_up = |total| write.value == total || facts.accumulates(write);
                facts
                    .terms
                    .operands_of(Op::Sub, payment.amount)
                    .is_some_and(|(total, paid)| paid == write.old && catches_up(total))
            };
            // The signer's counter, which the digest reads under the account that the signer is compared with.
            let is_signers = facts.terms.keys(write.place).any(|key| key == signer)
                && facts.sources(digest).any(|place| facts.may_alias(place, write.place));
            reads_it(digest)
                || is_signers
                || facts.payments_in(entry).any(is_deducted)
                || !(is_lock
                    || is_balance
                        && is_account
                        && !facts.terms.origin(write.value).contains(Origin::UNKNOWN)
                        && facts.terms.operands_of(Op::Sub, write.value).is_some())
                    && conditions.any(reads_it)
        };
        facts.writes_in(entry).map(|(_, write)| write).filter(move |write| is_marker(write))
    }

    /// What the digest is made of, with what the contract stored for it, such as a domain separator.
    pub(crate) fn signed(&self, facts: &Facts) -> Origin {
        let stored = facts
            .sources(self.digest)
            .flat_map(|place| facts.writers(place))
            .map(|(_, write)| facts.origin(write.value));
        stored.fold(facts.origin(self.digest), Origin::union)
    }
}
