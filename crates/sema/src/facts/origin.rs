//! Who chooses a value, also through what earlier transactions stored.

use rustc_hash::FxHashMap;

use super::Facts;
use crate::interfaces::OWNER_OF;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{ArmId, EntryKind, Event, Write};

const STORED: Origin = Origin::PLANTED.union(Origin::STORED_TIME).union(Origin::STORED_ENTROPY);

impl Facts<'_, '_> {
    pub(super) fn solve_origins(&mut self) {
        let mut stored: FxHashMap<TermId, Origin> = FxHashMap::default();
        self.origins = self.terms.ids().map(|id| self.terms.origin(id)).collect();
        loop {
            let mut changed = false;
            for (event, write) in self.writes() {
                let (held, added) = (stored.entry(self.cell(write.place)).or_default(), self.left_by(event, write));
                changed |= !held.contains(added);
                *held |= added;
            }
            if !changed {
                return;
            }
            self.origins = self.origins_given(&stored);
        }
    }

    fn origins_given(&self, stored: &FxHashMap<TermId, Origin>) -> Vec<Origin> {
        let terms = &self.terms;
        let mut origins: Vec<Origin> = Vec::with_capacity(terms.ids().len());
        for id in terms.ids() {
            let inherited = match terms[id] {
                Term::Load(place) => {
                    terms.enclosing(self.cell(place)).filter_map(|cell| stored.get(&cell)).copied().collect()
                }
                ref term => Origin::of(term, |operand| origins[operand.index()]) & STORED,
            };
            origins.push(terms.origin(id) | inherited);
        }
        origins
    }

    fn left_by(&self, event: &Event, write: &Write) -> Origin {
        let origin = self.origin(write.value);
        let mut left = origin & STORED;
        // A plain setter whose modifier is missing is nearly always an administrator's.
        let is_setting = || {
            matches!(self.terms[write.value], Term::Param(..))
                && self.terms.keys(write.place).next().is_none()
                && self.unseen_guard(event.entry).is_some()
        };
        let is_listed = || self.terms.sort(write.value) == Sort::Address && self.is_vetted(write.value, event.arm);
        if origin.intersects(Origin::CALLER) && self.is_open(event) && !is_setting() && !is_listed() {
            left |= Origin::PLANTED;
        }
        if origin.intersects(Origin::TIMESTAMP | Origin::BLOCK_NUMBER) {
            left |= Origin::STORED_TIME;
        }
        if origin.contains(Origin::ENTROPY) {
            left |= Origin::STORED_ENTROPY;
        }
        left
    }

    pub fn origin(&self, term: TermId) -> Origin {
        // While the guards are being solved, what earlier transactions stored is not known yet.
        self.origins.get(term.index()).copied().unwrap_or_else(|| self.terms.origin(term))
    }

    /// Whether an outsider can make this account be one of their own, at this step.
    pub fn is_outsider(&self, account: TermId, event: &Event) -> bool {
        self.is_outsiders_choice(account, event, self.is_open(event))
    }

    /// Like [`Self::is_outsider`], if no guard is assumed.
    pub fn may_be_outsider(&self, account: TermId, event: &Event) -> bool {
        self.is_outsiders_choice(account, event, self.may_be_open(event))
    }

    fn is_outsiders_choice(&self, account: TermId, event: &Event, is_open: bool) -> bool {
        let origin = self.origin(account);
        let chosen_now = origin.intersects(Origin::CALLER) && is_open;
        // The holder of a token may be anybody.
        let looked_up = self.answers_in(account).any(|(_, call)| call.invokes(OWNER_OF));
        (chosen_now || looked_up || origin.contains(Origin::PLANTED))
            && !origin.contains(Origin::HASHED)
            && !self.is_vetted(account, event.arm)
    }

    /// Whether an address is set at deployment, by a factory of the project's through which anyone can deploy.
    pub fn may_come_from_outsider(&self, account: TermId) -> bool {
        let is_given = |(event, write): (&Event, &Write)| {
            let is_set_up = self[event.entry].kind == EntryKind::Deployment || self.latch(event).is_some();
            is_set_up && self.terms.origin(write.value).intersects(Origin::GIVEN | Origin::ARGUMENT)
        };
        self.follows_calls
            && self.sources(account).any(|place| self.writers(place).any(is_given))
            && self.contract.is_some_and(|contract| self.model.is_deployed_by_anyone(contract))
    }

    /// Whether, on every way for a condition to hold or fail, some simple condition passes a test.
    pub fn implies(&self, condition: TermId, holds: bool, test: &impl Fn(TermId, bool) -> bool) -> bool {
        match (&self.terms[condition], holds) {
            (&Term::Not(inner), _) => self.implies(inner, !holds, test),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                self.implies(left, holds, test) || self.implies(right, holds, test)
            }
            (&Term::Binary(Op::And | Op::Or, left, right), _) => {
                self.implies(left, holds, test) && self.implies(right, holds, test)
            }
            _ => test(condition, holds),
        }
    }

    /// Whether a value has to be the caller's own address at this step.
    pub fn is_caller_at(&self, value: TermId, arm: ArmId) -> bool {
        let equates = |atom, holds| {
            let sides = self.terms.operands_of(Op::Eq, atom).filter(|_| holds);
            sides.is_some_and(|(a, b)| a == value && self.is_caller(b) || b == value && self.is_caller(a))
        };
        self.is_caller(value) || self.conditions(arm).any(|condition| self.implies(condition, true, &equates))
    }
}
