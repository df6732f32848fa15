//! Code that can run only once, such as an initialiser: it needs a flag to be unset, and sets it for good.

use super::Facts;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{ArmId, Entry, EntryId, EntryKind, Event, Write};

impl Facts<'_, '_> {
    /// By arm.
    pub(super) fn latches(&self) -> Vec<Option<TermId>> {
        let mut latches = vec![None; self.arms.len()];
        for (index, entry) in self.entries.iter().enumerate().filter(|(_, entry)| entry.kind == EntryKind::External) {
            let end = self.entries.get(index + 1).map_or(self.arms.len(), |next| next.root.index());
            for index in entry.root.index()..end {
                let arm = &self.arms[index];
                let conditions = arm.checks.iter().chain([&arm.condition]);
                let on_state = conditions.filter(|&&it| self.terms.origin(it).contains(Origin::STATE));
                let atoms: Vec<_> = on_state.flat_map(|&it| self.terms.atoms(it, true)).collect();
                let decisive = atoms.iter().filter(|&&(atom, holds)| {
                    self.terms.sort(atom) == Sort::Bool && !self.is_mere_branch(&atoms, atom, holds)
                });
                let mut unset = decisive.filter_map(|&(atom, holds)| self.denied(atom, holds));
                let outer = arm.parent.and_then(|parent| latches[parent.index()]);
                let is_root = arm.parent.is_none();
                latches[index] = outer.or_else(|| {
                    unset.find(|&place| {
                        self.may_set_up(entry, ArmId::new(index), place)
                            && self.is_set_for_good(place, entry.id, is_root)
                    })
                });
            }
        }
        latches
    }

    /// What is paid out only once is a prize, and not part of setting a contract up.
    fn may_set_up(&self, entry: &Entry, arm: ArmId, latch: TermId) -> bool {
        let lies_in = |inner, outer| self.arms_around(inner).any(|around| around == outer);
        let mut payments =
            self.payments_in(entry.id).filter(|(step, _)| lies_in(step.arm, arm) || lies_in(arm, step.arm));
        self.is_used_up(latch) || payments.all(|(_, payment)| payment.from != TermId::THIS)
    }

    /// Whether deployment itself sets a latch, so that it is open only in a proxy's storage.
    pub fn is_used_up(&self, latch: TermId) -> bool {
        self.writers(latch)
            .any(|(event, write)| self[event.entry].kind == EntryKind::Deployment && write.value != TermId::ZERO)
    }

    /// A test for zero whose either outcome lets the transaction go on.
    fn is_mere_branch(&self, atoms: &[(TermId, bool)], atom: TermId, holds: bool) -> bool {
        self.terms.operands_of(Op::Eq, atom).is_some_and(|(subject, _)| self.terms.sort(subject) == Sort::Address)
            && atoms.contains(&(atom, !holds))
    }

    /// The place, if it has no keys, that a simple condition says is still unset.
    fn denied(&self, atom: TermId, holds: bool) -> Option<TermId> {
        let subject = match (&self.terms[atom], holds) {
            (&Term::Binary(Op::Eq, subject, TermId::ZERO), true) => subject,
            (&Term::Binary(Op::Lt, subject, limit), true) if self.terms.constant(limit).is_some() => subject,
            (Term::Load(_), false) => atom,
            _ => return None,
        };
        let source = self
            .sources(subject)
            .next()
            .filter(|_| self.terms.sort(subject) == Sort::Bool || self.terms.loaded(subject).is_some());
        source.filter(|&place| self.terms.keys(place).next().is_none() && !self.terms.is_length(place))
    }

    fn is_set_for_good(&self, place: TermId, entry: EntryId, is_root: bool) -> bool {
        let sets = |write: &Write| write.value != TermId::ZERO && !self.accumulates(write);
        let sets_here = |(event, write): (&Event, &Write)| {
            event.entry == entry && sets(write) && (!is_root || self.is_taken_when_unset(event, place))
        };
        let resets = |(event, write): (&Event, &Write)| {
            !sets(write)
                && (event.entry == entry
                    || write.value == TermId::ZERO && self.terms.sort(place) != Sort::Address
                    || self.accumulates(write))
        };
        self.updaters(place).any(sets_here) && !self.updaters(place).any(resets)
    }

    /// A flag that is raised only when a sale fills up, say, does not stop a second call.
    fn is_taken_when_unset(&self, event: &Event, place: TermId) -> bool {
        let root = self.terms.root(place);
        self.arms_around(event.arm).map(|arm| self[arm].condition).all(|condition| {
            let origin = self.terms.origin(condition);
            let is_flag = |source: TermId| self.terms.sort(source) == Sort::Bool || self.terms.root(source) == root;
            !origin.intersects(Origin::CALLER | Origin::BLOCK | Origin::BALANCE | Origin::RETURNED)
                && self.sources(condition).all(is_flag)
        })
    }
}
