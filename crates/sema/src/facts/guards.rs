//! Which callers a condition lets pass.
//!
//! A guard is any condition that ties the caller to state that an outsider cannot set.

use miesc_syntax::Loc;
use rustc_hash::FxHashMap;

use super::{Facts, Usage};
use crate::interfaces::erc20;
use crate::ir::Env;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{Call, EntryId, Event, Write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    Anyone,
    /// Holders of a role that anyone can take.
    Claimed,
    /// Whoever owns the record in question, or has a balance or an allowance.
    Holder,
    /// Whoever has a signature, a proof or a secret.
    Signed,
    /// An administrator, the deployer, a contract of their choosing, or nobody at all.
    Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    pub access: Access,
    /// The cell that says who may pass.
    pub cell: Option<TermId>,
}

/// Something that is taken to be true of a place in the source, and that the code does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    pub loc: Loc,
    /// What the code there is taken to do, as "keeps outsiders out".
    pub claim: &'static str,
}

const IDENTIFYING: Origin = Origin::CALLER.union(Origin::LOOKED_UP).union(Origin::RETURNED);

impl Guard {
    fn by(access: Access) -> Self {
        Self { access, cell: None }
    }
}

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
        // A call that returns nothing and changes nothing can only be a check.
        for (event, call) in self.calls().filter(|(_, call)| call.read_only && call.returns.is_void()) {
            if call.args.iter().any(|&arg| self.is_caller(arg))
                && !self.terms.origin(call.target).intersects(Origin::CALLER)
            {
                guards[event.arm.index()] = Guard::by(Access::Role);
            }
        }
        // A threshold of signatures is checked one a round, and the loop is taken to run.
        for repeat in &self.loops {
            let arm = &self[repeat.arm];
            if let Some(outer) = arm.parent.filter(|_| arm.checks.iter().any(|&check| self.is_signed(check))) {
                guards[outer.index()] = guards[outer.index()].max(Guard::by(Access::Signed));
            }
        }
        let mut by_condition = FxHashMap::default();
        let judge =
            |&it: &TermId| if self.is_impossible(it) { Guard::by(Access::Role) } else { self.guard_of(it, true) };
        for (index, arm) in self.arms.iter().enumerate() {
            let conditions = arm.checks.iter().chain([&arm.condition]);
            let own = conditions.map(|&condition| *by_condition.entry(condition).or_insert_with_key(judge));
            let outer = arm.parent.map(|parent| guards[parent.index()]);
            guards[index] = own.chain(outer).fold(guards[index], Guard::max);
        }
        guards
    }

    pub fn guard_of(&self, condition: TermId, holds: bool) -> Guard {
        match (&self.terms[condition], holds) {
            (&Term::Not(inner), _) => self.guard_of(inner, !holds),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                self.guard_of(left, holds).max(self.guard_of(right, holds))
            }
            (&Term::Binary(Op::And | Op::Or, left, right), _) => {
                self.alternative(left, holds).min(self.alternative(right, holds))
            }
            (&Term::Opaque(inner), _) => self.guard_of_opaque(inner, holds),
            (&Term::Binary(Op::Lt | Op::Eq, ..), _)
                if let Some(guard) = self.affirmed(condition, holds).and_then(|count| self.tally(count)) =>
            {
                guard
            }
            _ if !self.terms.origin(condition).intersects(IDENTIFYING) => Guard::default(),
            (&Term::Binary(Op::Eq, left, right), true) => {
                self.comparison(left, right).max(self.comparison(right, left)).max(self.look_up(condition, holds))
            }
            _ => self.look_up(condition, holds),
        }
    }

    /// For a count that a loop raises under some condition: who that condition lets pass.
    fn tally(&self, count: TermId) -> Option<Guard> {
        match self.terms[count] {
            Term::Binary(Op::Add, earlier, _) if matches!(self.terms[earlier], Term::Varying(_, TermId::ZERO)) => {
                Some(Guard::default())
            }
            Term::Choice(condition, then, otherwise) => {
                let side = |value, holds| self.tally(value).map(|inner| inner.max(self.guard_of(condition, holds)));
                side(then, true).into_iter().chain(side(otherwise, false)).min()
            }
            _ => None,
        }
    }

    fn is_signed(&self, condition: TermId) -> bool {
        self.terms.origin(condition).intersects(Origin::SIGNER | Origin::BY_SIGNER)
            && self.guard_of(condition, true).access >= Access::Signed
    }

    /// Whether an entry point tests a signature on any of its paths. The others usually rest on an earlier test.
    pub fn checks_signature(&self, entry: EntryId) -> bool {
        let mut conditions = self.events_of(entry).iter().filter_map(Event::condition);
        conditions.any(|condition| self.is_signed(condition) || self.terms.origin(condition).contains(Origin::SIGNER))
    }

    /// One of several ways to pass. Being the account that one names is as good as holding its approval.
    fn alternative(&self, condition: TermId, holds: bool) -> Guard {
        let is_named =
            |caller, account| self.is_caller(caller) && self.terms.origin(account).contains(Origin::ARGUMENT);
        let names_self = |atom, holds: bool| {
            holds && self.terms.operands_of(Op::Eq, atom).is_some_and(|(a, b)| is_named(a, b) || is_named(b, a))
        };
        // A flag that starts false was raised in an earlier round of a loop, for one of the other reasons.
        let was_found = |atom, holds: bool| holds && matches!(self.terms[atom], Term::Varying(_, TermId::ZERO));
        if self.implies(condition, holds, &was_found) {
            return Guard::by(Access::Role);
        }
        let least = if self.implies(condition, holds, &names_self) { Access::Holder } else { Access::Anyone };
        self.guard_of(condition, holds).max(Guard::by(least))
    }

    /// A condition too large to take apart counts as a guard if it looks the caller up at all.
    fn guard_of_opaque(&self, inner: TermId, holds: bool) -> Guard {
        let atoms = self.terms.atoms(inner, holds).filter(|&(atom, _)| !matches!(self.terms[atom], Term::Opaque(_)));
        atoms.map(|(atom, holds)| self.guard_of(atom, holds)).max().unwrap_or_default()
    }

    fn comparison(&self, subject: TermId, other: TermId) -> Guard {
        let (subject_origin, origin) = (self.terms.origin(subject), self.terms.origin(other));
        // A rollup shifts the address of a caller from the other chain.
        if self.is_caller(subject) || subject_origin == Origin::SENDER {
            return self.identity(other);
        }
        let is_signed = subject_origin.contains(Origin::SIGNER) && other != TermId::ZERO;
        let is_preimage = subject_origin.contains(Origin::HASHED)
            && subject_origin.intersects(Origin::CALLER)
            && !origin.intersects(Origin::CALLER | Origin::BLOCK)
            && origin.contains(Origin::STATE) | self.terms.constant(other).is_some_and(|hash| hash.bit_len() > 160);
        let asks_signer = subject_origin.contains(Origin::RETURNED)
            && self.answers_in(subject).any(|(_, call)| call.name.as_deref() == Some("isValidSignature"));
        // Anyone can sign for an account of their own.
        if is_signed && origin.contains(Origin::ARGUMENT) {
            return Guard::by(Access::Holder);
        }
        Guard::by(if is_signed || is_preimage || asks_signer { Access::Signed } else { Access::Anyone })
    }

    /// Who the caller is, if they are this account.
    fn identity(&self, account: TermId) -> Guard {
        let origin = self.terms.origin(account);
        match self.terms[account] {
            Term::Choice(_, TermId::ZERO, only) | Term::Choice(_, only, TermId::ZERO) | Term::Narrow(_, only) => {
                self.identity(only)
            }
            Term::Choice(_, then, otherwise) => self.identity(then).min(self.identity(otherwise)),
            _ if origin.contains(Origin::HASHED) && !origin.contains(Origin::STATE | Origin::BY_ARGUMENT) => {
                Guard::by(Access::Role)
            }
            _ if origin.intersects(Origin::CALLER) && !origin.contains(Origin::HASHED) => Guard::default(),
            _ => {
                let place = self.sources(account).next();
                // A factory that is asked for the pool of two tokens names a contract of its own making.
                let is_registry = |(_, call): (_, &Call)| {
                    !self.terms.origin(call.target).intersects(Origin::CALLER)
                        && call.args.iter().any(|&arg| self.terms.sort(arg) == Sort::Address)
                };
                let access = match place {
                    None if self.answers_in(account).any(is_registry) => Access::Role,
                    _ if origin.intersects(Origin::BY_ARGUMENT | Origin::BY_SENDER) => Access::Holder,
                    Some(place) if self.is_claimable(place) => Access::Claimed,
                    _ => Access::Role,
                };
                Guard { access, cell: place.map(|place| self.cell(place)) }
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

    fn look_up(&self, atom: TermId, holds: bool) -> Guard {
        let subject = self.affirmed(atom, holds).filter(|&it| self.terms.origin(it).intersects(Origin::LOOKED_UP));
        let Some(subject) = subject else { return Guard::default() };
        let is_amount = self
            .terms
            .operands_of(Op::Lt, atom)
            .is_some_and(|(a, b)| self.terms.constant(a).or(self.terms.constant(b)).is_none());
        let entry_of = |id: TermId| {
            let origin = self.terms.origin(id);
            match self.terms[id] {
                Term::Load(_) | Term::Returned(_) if origin.contains(Origin::BY_SIGNER) => Guard::by(Access::Signed),
                Term::Load(place) if self.is_agreement(place) => Guard::by(Access::Signed),
                Term::Load(place) if origin.contains(Origin::BY_SENDER) => self.membership(place, is_amount),
                Term::Returned(call) if origin.contains(Origin::BY_SENDER) => self.answer(&self[call], subject),
                _ => Guard::default(),
            }
        };
        self.terms.ingredients(subject).into_iter().map(entry_of).max().unwrap_or_default()
    }

    /// An entry under a hash of the call's arguments, which only a role can make: a vote, or a scheduled call.
    fn is_agreement(&self, place: TermId) -> bool {
        let is_digest = |key| self.terms.origin(key).contains(Origin::HASHED | Origin::ARGUMENT);
        let is_mapping_entry = matches!(self.terms[self.terms.root(place)], Term::State(_))
            && !self.terms.origin(place).contains(Origin::BY_SENDER);
        is_mapping_entry && self.terms.keys(place).any(is_digest) && !self.is_claimable(place)
    }

    fn membership(&self, place: TermId, is_amount: bool) -> Guard {
        let is_balance =
            is_amount || self.writers(place).any(|(_, write)| self.accumulates(write) && !self.is_bit_set(write));
        let is_personal = self.terms.origin(place).contains(Origin::BY_ARGUMENT) || !self.is_mark(place);
        let access = match self.is_claimable(place) {
            _ if is_balance || self.is_paid_to_caller(place) => Access::Holder,
            false => Access::Role,
            true if is_personal => Access::Holder,
            true => Access::Claimed,
        };
        Guard { access, cell: Some(self.cell(place)) }
    }

    /// A flag, or anything else that is only tested: a rank, a position in a list, the member who vouched.
    fn is_mark(&self, place: TermId) -> bool {
        let is_used = |held| self.usage(held).intersects(Usage::SENT | Usage::STORED);
        self.terms.sort(place) == Sort::Bool || !self.terms.find(&Term::Load(place)).is_some_and(is_used)
    }

    /// Whoever grants such an amount makes a creditor, and not an administrator.
    fn is_paid_to_caller(&self, place: TermId) -> bool {
        matches!(self.terms.sort(place), Sort::Int(_))
            && !self.is_mark(place)
            && self.payments().any(|(_, it)| self.is_caller(it.to) && self.sources(it.amount).any(|it| it == place))
    }

    fn is_bit_set(&self, write: &Write) -> bool {
        !self
            .terms
            .ingredients(write.value)
            .into_iter()
            .any(|id| matches!(self.terms[id], Term::Binary(Op::Add | Op::Sub, ..)))
    }

    /// What it proves that another contract, asked about the caller, says yes.
    fn answer(&self, event: &Event, subject: TermId) -> Guard {
        let Some(call) = event.call() else { return Guard::default() };
        let is_question =
            call.read_only || call.args.iter().all(|&arg| self.terms.sort(arg) != Sort::Int(crate::model::Int::WORD));
        let target = self.terms.origin(call.target);
        let mentions_others = call.args.iter().any(|&arg| {
            self.terms.origin(arg).intersects(Origin::ARGUMENT | Origin::BY_ARGUMENT)
                && self.terms.sort(arg) != Sort::Sequence
        });
        Guard::by(match () {
            () if !is_question || call.success.is_some() && call.name.is_none() || self.is_caller(call.target) => {
                Access::Anyone
            }
            () if erc20::ACTIONS.iter().any(|&action| call.invokes(action)) => Access::Anyone,
            () if target.intersects(Origin::CALLER)
                || mentions_others
                || matches!(self.terms.sort(subject), Sort::Int(_)) =>
            {
                Access::Holder
            }
            () => Access::Role,
        })
    }
}
