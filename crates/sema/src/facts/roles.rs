//! Which cells say who may pass, and whether outsiders can get into them.
//!
//! That depends on the guards of their writers, which depend on other cells. So every cell starts out trusted, and
//! trust is withdrawn until nothing changes.

use miesc_syntax::Loc;
use rustc_hash::{FxHashMap, FxHashSet};

use super::guard::{Basis, Test};
use super::known_bits::KnownBits;
use super::{Access, Assumption, Facts, Guard};
use crate::U256;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{ArmId, EntryId, EntryKind, Event, EventKind, Write};

#[derive(Default)]
pub(super) struct Authority {
    /// By arm.
    guards: Vec<Guard>,
    /// By arm: the flag that lets it be taken only once.
    latches: Vec<Option<TermId>>,
    /// By cell: what an outsider can put an account of their own into, by design.
    claims: FxHashMap<TermId, Vec<Claim>>,
    /// Roles that lack a guard. They stay trusted, so that the fault is reported once and not for each of their powers.
    usurped: FxHashSet<TermId>,
}

/// `roles[MEMBER][msg.sender] = true` or `roles[msg.sender] |= MEMBER` gives one role, and not all in the mapping.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Claim {
    place: TermId,
    /// Those that the write can raise.
    bits: U256,
    /// What it stores, if that is always the same, as in `rank[msg.sender] = Rank.User`.
    value: Option<U256>,
}

impl Facts<'_, '_> {
    pub(super) fn solve_authority(&mut self) {
        self.authority.latches = self.latches();
        self.authority.guards = self.guards();
        let usurped = self.writes().filter(|(event, write)| self.usurps(event, write));
        self.authority.usurped = usurped.map(|(_, write)| self.cell(write.place)).collect();
        loop {
            let claims = self.new_claims();
            if claims.is_empty() {
                return;
            }
            for claim in claims {
                let known = self.authority.claims.entry(self.cell(claim.place)).or_default();
                if !known.contains(&claim) {
                    known.push(claim);
                }
            }
            self.authority.guards = self.guards();
        }
    }

    fn new_claims(&self) -> Vec<Claim> {
        let mut claims = Vec::new();
        for (event, write) in self.writes().filter(|(event, _)| self.is_open(event)) {
            let cell = self.cell(write.place);
            // `require(isScheduled[id]); isScheduled[id] = DONE;` schedules nothing new.
            let only_updates = || self.is_keyed_by_digest(write.place) && self.is_already_set(write.place, event.arm);
            if self.authority.usurped.contains(&cell) || !self.grants(write) || only_updates() {
                continue;
            }
            let claim = self.claim_by(write);
            let is_known = self.authority.claims.get(&cell).is_some_and(|known| known.contains(&claim));
            if !is_known && self.unseen_guard(event.entry).is_none() {
                claims.push(claim);
            }
        }
        claims
    }

    fn claim_by(&self, write: &Write) -> Claim {
        let is_old = |term| self.terms.loaded(term) == Some(write.place);
        let from_nothing = self.known_bits(write.value, &|term| is_old(term).then(|| KnownBits::exactly(U256::ZERO)));
        let is_bitwise =
            matches!(self.terms[write.value], Term::Binary(Op::BitOr | Op::BitXor | Op::BitAnd, ..) | Term::Const(_));
        let bits = if is_bitwise { from_nothing.possible_ones() } else { U256::MAX };
        Claim { place: write.place, bits, value: self.terms.constant(write.value) }
    }

    /// Whether a claim can change what `place` holds, so that a test of it passes.
    fn satisfies(&self, claim: Claim, place: TermId, test: Option<Test>) -> bool {
        let Some(ours) = self.terms.enclosing(place).find(|&it| self.cell(it) == self.cell(claim.place)) else {
            return self.may_alias(place, claim.place);
        };
        let mut keys = self.terms.keys(ours).zip(self.terms.keys(claim.place));
        if matches!(self.terms[ours], Term::Part(..)) && keys.any(|(ours, theirs)| self.is_never(ours, theirs)) {
            return false;
        }
        let word = test.and_then(|test| self.terms.search(test.subject, &mut |id| self.terms.loaded(id) == Some(ours)));
        let Some((test, word)) = test.zip(word) else { return !claim.bits.is_zero() };
        let fails_with = |value| {
            let stored = |term| (term == word).then(|| KnownBits::exactly(value));
            self.known_bits(test.atom, &stored).truth() == Some(!test.holds)
        };
        claim.bits & self.bits_read(test.subject, word) != U256::ZERO && !claim.value.is_some_and(fails_with)
    }

    /// Whether a key cannot be the fixed key `other`. It is another, or it is `adminOf[role]`, which only holds others.
    fn is_never(&self, key: TermId, other: TermId) -> bool {
        let is_fixed =
            |key| (self.terms.origin(key) - Origin::HASHED).is_empty() && !matches!(self.terms[key], Term::Varying(..));
        let is_another = |key| key != other && is_fixed(key);
        let holds_others =
            |place| is_another(TermId::ZERO) && self.writers(place).all(|(_, write)| is_another(write.value));
        is_fixed(other) && (is_another(key) || self.terms.loaded(key).is_some_and(holds_others))
    }

    /// Whether a write can let its caller pass a guard.
    pub fn opens(&self, write: &Write, guard: Guard) -> bool {
        let Some(cell) = guard.cell.filter(|&cell| self.may_alias(cell, write.place)) else { return false };
        let place = guard.test.and_then(|test| self.sources(test.subject).find(|&place| self.cell(place) == cell));
        place.is_none_or(|place| self.satisfies(self.claim_by(write), place, guard.test))
    }

    pub fn guard(&self, arm: ArmId) -> Guard {
        self.authority.guards[arm.index()]
    }

    pub fn access(&self, event: &Event) -> Access {
        self.guard(event.arm).access
    }

    /// What [`Self::access`] rests on, if it is not proved.
    pub fn assumed_guard(&self, event: &Event) -> Option<Assumption> {
        let guard = self.guard(event.arm);
        if guard.proved == guard.access {
            return None;
        }
        Some(match guard.basis? {
            Basis::OutsideCheck(check) => Assumption { loc: self[check].loc, claim: "keeps outsiders out" },
            Basis::SignatureLoop(loc) => Assumption { loc, claim: "checks at least one signature" },
            Basis::LargeCondition(condition) => {
                let is_it = |step: &&Event| step.condition().is_some_and(|it| self.terms.mentions(it, condition));
                let check = self.events_of(event.entry).iter().find(is_it).unwrap_or(event);
                Assumption { loc: check.loc, claim: "keeps outsiders out, though it is too large to follow" }
            }
        })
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

    /// Like [`Self::is_open`], if no guard is assumed.
    pub fn may_be_open(&self, event: &Event) -> bool {
        self[event.entry].kind == EntryKind::External
            && self.guard(event.arm).proved < Access::Role
            && self.latch(event).is_none()
    }

    /// Like [`Self::is_unguarded`], if no guard is assumed.
    pub fn may_be_unguarded(&self, event: &Event) -> bool {
        self.may_be_open(event) && self.guard(event.arm).proved == Access::Anyone
    }

    /// Whether an outsider can put an account of their own into a place, by design.
    pub fn is_claimable(&self, place: TermId) -> bool {
        self.claims_on(place).any(|claim| self.satisfies(claim, place, None))
    }

    /// Like [`Self::is_claimable`], but so that a test of the place passes.
    pub(super) fn can_claim(&self, place: TermId, test: Test) -> bool {
        self.claims_on(place).any(|claim| self.satisfies(claim, place, Some(test)))
    }

    fn claims_on(&self, place: TermId) -> impl Iterator<Item = Claim> {
        self.terms.enclosing(self.cell(place)).filter_map(|cell| self.authority.claims.get(&cell)).flatten().copied()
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
            None => [write.place, write.value].iter().any(|&it| self.terms.sort(it) == Sort::Address),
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
        self.may_be_unguarded(event) && self.grants(write) && is_role() && self.is_free_claim(event, write)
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
