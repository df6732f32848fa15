//! Which cells say who may pass, and whether outsiders can get into them.
//!
//! That depends on the guards of their writers, which depend on other cells. So every cell starts out trusted, and
//! trust is withdrawn until nothing changes.

use miesc_syntax::Loc;
use rustc_hash::FxHashSet;

use super::{Access, Assumption, Facts, Guard};
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{ArmId, Call, EntryId, EntryKind, Event, EventKind, Write};

#[derive(Default)]
pub(super) struct Authority {
    /// By arm.
    guards: Vec<Guard>,
    /// By arm: the flag that lets it be taken only once.
    latches: Vec<Option<TermId>>,
    /// Cells into which an outsider can put an account of their own, by design.
    claimable: FxHashSet<TermId>,
    /// Roles that lack a guard. They stay trusted, so that the fault is reported once and not for each of their powers.
    usurped: FxHashSet<TermId>,
}

impl Facts<'_, '_> {
    pub(super) fn solve_authority(&mut self) {
        self.authority.latches = self.latches();
        self.authority.guards = self.guards();
        let usurped = self.writes().filter(|(event, write)| self.usurps(event, write));
        self.authority.usurped = usurped.map(|(_, write)| self.cell(write.place)).collect();
        loop {
            let claims = self.writes().filter(|(event, write)| {
                self.is_open(event) && self.grants(write) && self.unseen_guard(event.entry).is_none()
            });
            let mut claimed: Vec<_> = claims.map(|(_, write)| self.cell(write.place)).collect();
            claimed.retain(|cell| !self.authority.usurped.contains(cell) && !self.authority.claimable.contains(cell));
            if claimed.is_empty() {
                return;
            }
            self.authority.claimable.extend(claimed);
            self.authority.guards = self.guards();
        }
    }

    pub fn guard(&self, arm: ArmId) -> Guard {
        self.authority.guards[arm.index()]
    }

    pub fn access(&self, event: &Event) -> Access {
        self.guard(event.arm).access
    }

    /// What [`Self::access`] rests on, if it is not proved.
    pub fn assumed_guard(&self, event: &Event) -> Option<Assumption> {
        let is_check = |(check, call): &(&Event, &Call)| {
            call.read_only && call.returns.is_void() && self.arms_around(event.arm).any(|arm| arm == check.arm)
        };
        let (check, _) = self.calls_in(event.entry).find(is_check)?;
        (self.access(event) == Access::Role).then_some(Assumption { loc: check.loc, claim: "keeps outsiders out" })
    }

    /// The flag that lets a step be taken only once, as in an initialiser.
    pub fn latch(&self, event: &Event) -> Option<TermId> {
        self.authority.latches[event.arm.index()]
    }

    /// Whether someone who holds no trusted role can take this step in a contract that is set up.
    pub fn is_open(&self, event: &Event) -> bool {
        self[event.entry].kind == EntryKind::External
            && self.access(event) < Access::Role
            && self.latch(event).is_none()
    }

    /// Whether anybody at all can take this step.
    pub fn is_unguarded(&self, event: &Event) -> bool {
        self.is_open(event) && self.access(event) == Access::Anyone
    }

    pub fn is_claimable(&self, place: TermId) -> bool {
        self.terms.enclosing(self.cell(place)).any(|cell| self.authority.claimable.contains(&cell))
    }

    /// Whether a write lets the caller name the account that is stored, or that something is stored for.
    pub fn grants(&self, write: &Write) -> bool {
        let chosen = |term| self.terms.origin(term).intersects(Origin::CALLER);
        let copies_claim = || self.sources(write.value).any(|source| self.is_claimable(source));
        // As when the last of a set fills the gap that another leaves.
        let rearranges = || {
            !chosen(write.value)
                && self.terms.keys(write.place).next().is_some_and(|innermost| !chosen(innermost))
                && self.sources(write.value).any(|source| self.cell(source) == self.cell(write.place))
                && !self.accumulates(write)
        };
        write.value != TermId::ZERO
            && (chosen(write.value) || self.terms.keys(write.place).any(chosen) || copies_claim())
            && !rearranges()
    }

    /// Whether anyone can have a write grant them something, with no payment and no contest.
    pub fn is_free_claim(&self, event: &Event, write: &Write) -> bool {
        let is_contest = |condition| {
            let origin = self.terms.origin(condition);
            let compares =
                || self.terms.search(condition, &mut |id| self.terms.operands_of(Op::Lt, id).is_some()).is_some();
            origin.intersects(Origin::BLOCK | Origin::RETURNED)
                || origin.contains(Origin::ARGUMENT | Origin::STATE) && compares()
        };
        self.is_unguarded(event)
            && self.grants(write)
            && !self.costs_caller(event.entry)
            && !self.conditions(event.arm).any(is_contest)
    }

    /// Whether a write hands out a single office, or a place on a list that the deployer starts or its members keep.
    pub fn usurps(&self, event: &Event, write: &Write) -> bool {
        let cell = self.cell(write.place);
        let is_by_member = |(other, grant): (&Event, &Write)| {
            self.guard(other.arm).cell == Some(cell) && self.grants(grant) && !self.accumulates(grant)
        };
        let is_seeded = |(other, grant): (&Event, &Write)| {
            self[other.entry].kind == EntryKind::Deployment && self.terms.keys(grant.place).eq([TermId::SENDER])
        };
        let is_joining = |(other, grant): (&Event, &Write)| {
            self.is_open(other) && self.terms.keys(grant.place).any(|key| self.is_caller(key)) && self.grants(grant)
        };
        let is_role = || match self.terms.keys(write.place).next() {
            None => self.terms.sort(write.place) == Sort::Address,
            Some(key)
                if !self.is_caller(key)
                    && self.terms.sort(write.place) == Sort::Bool
                    && self.writers(write.place).any(is_seeded)
                    && !self.writers(write.place).any(is_joining) =>
            {
                true
            }
            Some(_) => self.updaters(write.place).any(|it| self.access(it.0) == Access::Role && is_by_member(it)),
        };
        self.is_unguarded(event) && self.grants(write) && is_role() && self.is_free_claim(event, write)
    }

    /// Code in an entry point that may be a guard, but whose source is missing or is left to an heir.
    pub fn unseen_guard(&self, entry: EntryId) -> Option<Loc> {
        let lacks_base = self.contract.is_some_and(|contract| !self.model[contract].missing_bases.is_empty());
        let is_check = |event: &&Event| match event.kind {
            EventKind::Compute(term) => matches!(&self.terms[term], Term::Unknown(_, args)
                if args.iter().all(|&arg| self.is_caller(arg) || !self.terms.origin(arg).intersects(Origin::CALLER))),
            _ => false,
        };
        let call = || self.events_of(entry).iter().filter(|_| lacks_base).find(is_check).map(|event| event.loc);
        self[entry].missing_code.first().copied().or_else(call)
    }
}
