//! Which callers a condition lets pass.
//!
//! A guard is any condition that ties the caller to state that an outsider cannot set.

use rustc_hash::FxHashMap;

use super::guard::{Basis, Test};
use super::{Access, Facts, Guard};
use crate::ir::Env;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{Call, Loop};

const IDENTIFYING: Origin = Origin::CALLER.union(Origin::LOOKED_UP).union(Origin::RETURNED);

impl Facts<'_, '_> {
    /// `msg.sender`, `tx.origin`, or the sender as a trusted forwarder reports it.
    pub fn is_caller(&self, term: TermId) -> bool {
        match self.terms[term] {
            Term::Env(Env::Sender | Env::Origin) => true,
            Term::Narrow(_, inner) => self.is_caller(inner),
            Term::Choice(_, then, otherwise) => {
                let is_forwarded = |id| {
                    let is_named =
                        |id| matches!(self.terms[id], Term::Param(..) | Term::Load(_) | Term::Env(Env::This));
                    !self.terms.ingredients(id).into_iter().any(is_named) && id != TermId::ZERO
                };
                self.is_caller(then) && (self.is_caller(otherwise) || is_forwarded(otherwise))
                    || self.is_caller(otherwise) && is_forwarded(then)
            }
            _ => false,
        }
    }

    /// By arm.
    pub(super) fn guards(&self) -> Vec<Guard> {
        let mut guards = vec![Guard::default(); self.arms.len()];
        for (event, call) in self.calls() {
            if let Some(guard) = self.outside_check(event, call) {
                let arm = &self[event.arm];
                guards[event.arm.index()] = guards[event.arm.index()].and(guard);
                // `if (msg.sender != owner) registry.checkAdmin(msg.sender);`
                if let Some(outer) = arm.parent {
                    guards[outer.index()] = guards[outer.index()].and(self.guard_of(arm.condition, false).or(guard));
                }
            }
        }
        for repeat in &self.loops {
            if let Some((outer, guard)) = self[repeat.arm].parent.zip(self.signature_loop(repeat)) {
                guards[outer.index()] = guards[outer.index()].and(guard);
            }
        }
        let mut by_condition = FxHashMap::default();
        let judge =
            |&it: &TermId| if self.is_impossible(it) { Guard::proved(Access::Role) } else { self.guard_of(it, true) };
        for (index, arm) in self.arms.iter().enumerate() {
            let conditions = arm.checks.iter().chain([&arm.condition]);
            let own = conditions.map(|&condition| *by_condition.entry(condition).or_insert_with_key(judge));
            let outer = arm.parent.map(|parent| guards[parent.index()]);
            guards[index] = own.chain(outer).fold(guards[index], Guard::and);
        }
        guards
    }

    /// `for (uint i; i < threshold; i++) require(isOwner[recover(digest, signatures[i])]);`
    fn signature_loop(&self, repeat: &Loop) -> Option<Guard> {
        let arm = &self[repeat.arm];
        if !arm.checks.iter().any(|&check| self.is_signed(check)) {
            return None;
        }
        // With `i < signatures.length`, only a test of that length keeps the caller from giving none.
        let lengths = self.terms.collect(repeat.condition, |id| self.terms.is_length(id) && !self.terms.is_place(id));
        let is_tested = |&length: &TermId| {
            self.conditions(arm.parent.unwrap_or(repeat.arm)).any(|it| self.terms.mentions(it, length))
        };
        Some(if lengths.iter().all(is_tested) {
            Guard::proved(Access::Signed)
        } else {
            Guard::assumed(Access::Signed, Basis::SignatureLoop(repeat.loc))
        })
    }

    pub fn guard_of(&self, condition: TermId, holds: bool) -> Guard {
        self.guard_within(condition, holds, true)
    }

    /// Only one level of folded terms is opened, which keeps the work bounded.
    fn guard_within(&self, condition: TermId, holds: bool, unfolds: bool) -> Guard {
        match (&self.terms[condition], holds) {
            (&Term::Not(inner), _) => self.guard_within(inner, !holds, unfolds),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                self.guard_within(left, holds, unfolds).and(self.guard_within(right, holds, unfolds))
            }
            (&Term::Binary(Op::And | Op::Or, left, right), _) => {
                self.alternative(left, holds, unfolds).or(self.alternative(right, holds, unfolds))
            }
            (&Term::Opaque(_), _) if !unfolds => Guard::default(),
            (&Term::Opaque(inner), _) => self.guard_of_large(condition, inner, holds),
            (&Term::Binary(Op::Lt | Op::Eq, ..), _)
                if let Some(guard) = self.affirmed(condition, holds).and_then(|count| self.tally(count)) =>
            {
                guard
            }
            _ if !self.terms.origin(condition).intersects(IDENTIFYING) => Guard::default(),
            (&Term::Binary(Op::Eq, left, right), true) => {
                let equality = self.equality(condition, left, right).and(self.equality(condition, right, left));
                equality.and(self.look_up(condition, holds))
            }
            _ => self.look_up(condition, holds),
        }
    }

    /// `if (isOwner[signer]) votes++;` in a loop: who the condition that raises a count lets pass.
    fn tally(&self, count: TermId) -> Option<Guard> {
        match self.terms[count] {
            Term::Binary(Op::Add, earlier, _) if matches!(self.terms[earlier], Term::Varying(_, TermId::ZERO)) => {
                Some(Guard::default())
            }
            Term::Choice(condition, then, otherwise) => {
                let side = |value, holds| self.tally(value).map(|inner| inner.and(self.guard_of(condition, holds)));
                side(then, true).into_iter().chain(side(otherwise, false)).reduce(Guard::or)
            }
            _ => None,
        }
    }

    /// One of several ways to pass. `from == msg.sender` is as good as holding the approval of `from`.
    fn alternative(&self, condition: TermId, holds: bool, unfolds: bool) -> Guard {
        let is_named =
            |caller, account| self.is_caller(caller) && self.terms.origin(account).contains(Origin::ARGUMENT);
        let names_self = |atom, holds: bool| {
            holds && self.terms.operands_of(Op::Eq, atom).is_some_and(|(a, b)| is_named(a, b) || is_named(b, a))
        };
        // A flag that starts false was raised in an earlier round of a loop, for one of the other reasons.
        let was_found = |atom, holds: bool| holds && matches!(self.terms[atom], Term::Varying(_, TermId::ZERO));
        if self.implies(condition, holds, &was_found) {
            return Guard::proved(Access::Role);
        }
        let least = if self.implies(condition, holds, &names_self) { Access::Holder } else { Access::Anyone };
        self.guard_within(condition, holds, unfolds).and(Guard::proved(least))
    }

    /// A condition that is too large to take apart is assumed to be a guard if it looks the caller up at all.
    fn guard_of_large(&self, condition: TermId, inner: TermId, holds: bool) -> Guard {
        let atoms = self.terms.atoms(inner, holds).map(|(atom, holds)| self.guard_within(atom, holds, false));
        let believed = Guard {
            proved: Access::Anyone,
            basis: Some(Basis::LargeCondition(condition)),
            ..atoms.fold(Guard::default(), Guard::and)
        };
        believed.and(self.guard_within(inner, holds, false))
    }

    fn equality(&self, atom: TermId, subject: TermId, other: TermId) -> Guard {
        let (subject_origin, origin) = (self.terms.origin(subject), self.terms.origin(other));
        // A rollup shifts the address of a caller from the other chain.
        if self.is_caller(subject) || subject_origin == Origin::SENDER {
            return self.identity(atom, other);
        }
        if let Some(signer) = self.signer_in(subject, other) {
            return Guard::proved(self.access_by_signature_of(signer));
        }
        // `keccak256(secret) == commitment`
        let is_preimage = subject_origin.contains(Origin::HASHED)
            && subject_origin.intersects(Origin::CALLER)
            && !origin.intersects(Origin::CALLER | Origin::BLOCK)
            && origin.contains(Origin::STATE) | self.terms.constant(other).is_some_and(|hash| hash.bit_len() > 160);
        Guard::proved(if is_preimage { Access::Signed } else { Access::Anyone })
    }

    /// Who the caller is, if they are this account.
    fn identity(&self, atom: TermId, account: TermId) -> Guard {
        let origin = self.terms.origin(account);
        match self.terms[account] {
            Term::Choice(_, TermId::ZERO, only) | Term::Choice(_, only, TermId::ZERO) => self.identity(atom, only),
            Term::Narrow(_, inner) if matches!(self.terms[inner], Term::Choice(..)) => self.identity(atom, inner),
            Term::Choice(_, then, otherwise) => self.identity(atom, then).or(self.identity(atom, otherwise)),
            _ if origin.contains(Origin::HASHED) && !origin.contains(Origin::STATE | Origin::BY_ARGUMENT) => {
                Guard::proved(Access::Role)
            }
            _ if origin.intersects(Origin::CALLER) && !origin.contains(Origin::HASHED) => Guard::default(),
            _ => {
                let (place, test) = (self.sources(account).next(), Test { atom, holds: true, subject: account });
                // A factory that is asked for the pool of two tokens names a contract of its own making.
                let is_registry = |(_, call): (_, &Call)| {
                    !self.terms.origin(call.target).intersects(Origin::CALLER)
                        && call.args.iter().any(|&arg| self.terms.sort(arg) == Sort::Address)
                };
                let access = match place {
                    None if self.answers_in(account).any(is_registry) => Access::Role,
                    _ if origin.intersects(Origin::BY_ARGUMENT | Origin::BY_SENDER) => Access::Holder,
                    Some(place) if self.can_claim(place, test) => Access::Claimed,
                    _ => Access::Role,
                };
                Guard { cell: place.map(|place| self.cell(place)), test: Some(test), ..Guard::proved(access) }
            }
        }
    }

    /// The value that a simple condition says is set, or large enough.
    pub(super) fn affirmed(&self, atom: TermId, holds: bool) -> Option<TermId> {
        match (&self.terms[atom], holds) {
            (&Term::Binary(Op::Eq, subject, TermId::ZERO), false) => Some(subject),
            (&Term::Binary(Op::Eq, subject, other), true) if other != TermId::ZERO => {
                self.terms.constant(other).map(|_| subject)
            }
            (&Term::Binary(Op::Lt, _, subject), true) | (&Term::Binary(Op::Lt, subject, _), false) => Some(subject),
            (Term::Binary(..), _) | (_, false) => None,
            _ => Some(atom),
        }
    }
}
