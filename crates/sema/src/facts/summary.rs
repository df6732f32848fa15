//! What a function does with its arguments, for calls to it from the project's other contracts.

use rustc_hash::FxHashMap;

use super::{Access, Asset, Facts, Gain};
use crate::ir::CallKind;
use crate::model::{ContractId, FunctionId, Model};
use crate::survey::trace_contract;
use crate::term::{Origin, Sort, Term, TermId};
use crate::trace::{Call, Entry, EntryKind, Event, EventKind};

/// Each list holds positions of parameters.
#[derive(Debug, Default)]
pub struct Summary {
    /// Accounts whose code it runs, as a safe mint does.
    pub calls: Vec<usize>,
    /// Accounts whose approved tokens it takes.
    pub spends: Vec<usize>,
    /// Payments of whatever a caller with a role asks for.
    pub payouts: Vec<Payout>,
    /// What it returns is made from a balance of its own, which anyone can raise by a transfer.
    pub returns_own_balance: bool,
    /// The constructors and initializers to which anyone can have it pass an address of their choosing.
    pub(crate) sets_up: Vec<FunctionId>,
    /// Values that it compares with its state, debits, or hands on to another contract.
    pub(super) accounts_for: Vec<usize>,
    /// Accounts that it accepts, or says yes to, only if they hold a role.
    pub(super) vets: Vec<usize>,
    /// Accounts that it accepts unless they are on a list.
    pub(super) admits_anyone: Vec<usize>,
    /// It calls no other contract, and all of its code was followed.
    pub(super) is_self_contained: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Payout {
    pub to: usize,
    /// `None` for the whole balance.
    pub amount: Option<usize>,
    pub is_ether: bool,
}

pub(crate) type Summaries = FxHashMap<FunctionId, Summary>;

pub(crate) fn summarize(model: &Model, contract: ContractId) -> Summaries {
    let facts = Facts::alone(model, trace_contract(model, contract));
    let entries = facts.entries.iter().filter(|entry| entry.kind != EntryKind::Internal);
    entries.filter_map(|entry| Some((entry.function?, facts.summary_of(entry, entry.function?)))).collect()
}

impl Facts<'_, '_> {
    /// The summary of each body that may answer a call. Empty if the project does not have them.
    pub fn callees(&self, call: &Call) -> Vec<&Summary> {
        match call.declaration {
            Some(declaration) if self.follows_calls => self.model.summaries(declaration),
            _ => Vec::new(),
        }
    }

    /// The arguments of a call at the positions that any callee's summary lists.
    pub fn arguments_in(&self, call: &Call, list: fn(&Summary) -> &[usize]) -> Vec<TermId> {
        let positions = self.callees(call).into_iter().flat_map(list);
        positions.filter_map(|&position| call.args.get(position).copied()).collect()
    }

    fn summary_of(&self, entry: &Entry, function: FunctionId) -> Summary {
        let is_followed = !entry.truncated && entry.missing_code.is_empty() && entry.unfollowed.is_empty();
        let mut summary = Summary {
            is_self_contained: is_followed && self.calls_in(entry.id).next().is_none(),
            returns_own_balance: self.own_balances_in(entry.returned).next().is_some(),
            ..Summary::default()
        };
        for (event, call) in self.calls_in(entry.id).filter(|(_, call)| !call.read_only) {
            match call.payment() {
                Some(payment) if payment.asset != Asset::Ether => summary.spends.extend(self.position_of(payment.from)),
                _ if matches!(call.kind, CallKind::Typed | CallKind::Call) => {
                    summary.calls.extend(self.position_of(call.target));
                }
                _ => {}
            }
            let is_outsider = |&arg: &TermId| {
                self.terms.sort(arg) == Sort::Address && self.is_chosen(arg) && self.is_outsider(arg, event)
            };
            let is_set_up = |&callee: &FunctionId| call.kind == CallKind::Create || self.model[callee].is_initializer();
            if call.declaration.as_ref().is_some_and(is_set_up) && call.args.iter().any(is_outsider) {
                summary.sets_up.extend(call.declaration);
            }
            summary.payouts.extend(self.payout(event, call));
        }
        for position in 0..self.model[function].params.len() {
            let Some(param) = self.terms.find(&Term::Param(function, position)) else { continue };
            if !is_followed || self.events_of(entry.id).iter().any(|step| self.accounts_for(step, param)) {
                summary.accounts_for.push(position);
            }
            if self.terms.sort(param) != Sort::Address {
                continue;
            }
            let says_yes = self.terms.sort(entry.returned) == Sort::Bool
                && self.implies(entry.returned, true, &|atom, holds| self.vets(param, atom, holds, 0));
            if says_yes || self.is_vetted(param, entry.root) {
                summary.vets.push(position);
            } else if !self.may_require(param, entry) {
                summary.admits_anyone.push(position);
            }
        }
        summary
    }

    fn position_of(&self, value: TermId) -> Option<usize> {
        self.terms.parameters(value).into_iter().find_map(|param| match self.terms[param] {
            Term::Param(_, position) => Some(position),
            _ => None,
        })
    }

    fn payout(&self, event: &Event, call: &Call) -> Option<Payout> {
        let payment = call.payment().filter(|it| it.from == TermId::THIS && self.access(event) == Access::Role)?;
        let to = self.position_of(payment.to)?;
        let (gain, None) = self.gain(event, payment)? else { return None };
        let amount = if gain == Gain::WholeBalance { None } else { Some(self.position_of(payment.amount)?) };
        self.keeps(payment.asset).then_some(Payout { to, amount, is_ether: payment.asset == Asset::Ether })
    }

    fn accounts_for(&self, step: &Event, param: TermId) -> bool {
        let is_against_state = |term| {
            self.terms.origin(term).intersects(Origin::STATE | Origin::FOLDED | Origin::VALUE)
                && (self.terms.mentions(term, param) || self.involves(term, &[param]))
        };
        match &step.kind {
            EventKind::Condition(condition, _) => is_against_state(*condition),
            EventKind::Write(write) => {
                self.change(write).is_some_and(|it| it.taken.iter().any(|&it| self.involves(it, &[param])))
            }
            EventKind::Call(call) => call.args.iter().chain(&call.value).any(|&arg| self.involves(arg, &[param])),
            _ => false,
        }
    }

    /// Whether an account has to be something, where `require(!banned[account])` only says what it must not be.
    fn may_require(&self, account: TermId, entry: &Entry) -> bool {
        let atoms = self.conditions(entry.root).chain([entry.returned]).flat_map(|it| self.terms.atoms(it, true));
        let mut about_it = atoms.filter(|&(atom, _)| {
            self.terms.mentions(atom, account) || self.terms.origin(atom).contains(Origin::FOLDED)
        });
        about_it.any(|(atom, holds)| holds || self.affirmed(atom, holds).is_some_and(|subject| subject != account))
    }
}
