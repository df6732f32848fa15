//! What entitles a caller to an amount that they are paid or credited.
//!
//! An amount that the caller chooses is theirs if the same transaction ties it to something of theirs: a balance that
//! is debited, a record that limits it, a payment, or a loan that comes back. A constant cap, a global setting or the
//! contract's own balance limits every caller alike, and so entitles nobody.

use super::{Access, Assumption, Comparison, Facts, Inputs, Payment};
use crate::U256;
use crate::interfaces::erc20;
use crate::term::{Op, Origin, Term, TermId};
use crate::trace::{Call, Event, EventKind, Test, Write};

/// What a caller gets for nothing, unless they have an [`Entitlement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gain {
    WholeBalance,
    ChosenAmount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entitlement {
    /// `balances[msg.sender] -= amount`, or `token.burn(msg.sender, amount)`
    Debited,
    /// `require(amount <= collateral[msg.sender] * price)`
    Limited,
    /// `token.transferFrom(msg.sender, address(this), amount * price)`
    PaidFor,
    /// `require(token.balanceOf(address(this)) >= before + fee)`, afterwards
    Repaid,
    /// `require(guess == secret)`, or a draw
    Won,
    Assumed(Assumption),
}

impl Entitlement {
    pub fn assumption(self) -> Option<Assumption> {
        if let Self::Assumed(assumption) = self { Some(assumption) } else { None }
    }
}

impl Facts<'_, '_> {
    /// `None` if the amount is neither the whole balance nor the caller's choice.
    pub fn gain(&self, event: &Event, payment: Payment) -> Option<(Gain, Option<Entitlement>)> {
        if self.is_chosen(payment.amount) {
            Some((Gain::ChosenAmount, self.entitlement(event, payment.amount)))
        } else if self.is_whole_balance(payment.amount) {
            Some((Gain::WholeBalance, self.prize(event)))
        } else {
            None
        }
    }

    /// Also `balance / 2`, since the call can be repeated, and `balance - reserve` if the reserve does not follow deposits.
    pub fn is_whole_balance(&self, amount: TermId) -> bool {
        let is_setting = |value| {
            let is_fixed = |(step, write): (&Event, &Write)| !self.is_open(step) && !self.accumulates(write);
            self.terms.loaded(value).is_some_and(|place| self.updaters(place).all(is_fixed))
                && self.terms.origin(value) == Origin::STATE
        };
        match self.terms[amount] {
            Term::Binary(Op::Mul | Op::Div | Op::Sub, whole, by) if self.terms.constant(by).is_some() => {
                self.is_whole_balance(whole)
            }
            Term::Binary(Op::Sub, whole, reserve) if self.is_whole_balance(whole) => is_setting(reserve),
            _ => self.own_balance(amount).is_some(),
        }
    }

    /// For an amount that the caller chooses, at the step that pays or credits it.
    pub fn entitlement(&self, event: &Event, amount: TermId) -> Option<Entitlement> {
        let inputs = self.tied_inputs(event, amount);
        let conditions = self.conditions(event.arm).chain(self.choice_conditions(amount));
        let atoms: Vec<_> = conditions.flat_map(|it| self.terms.atoms(self.terms.unfolded(it), true)).collect();
        if atoms.iter().any(|&(atom, holds)| self.limits(atom, holds, &inputs)) {
            return Some(Entitlement::Limited);
        }
        if self.hands_over_nft(event, amount) && (self.has_price(event) || self.debits_caller(event)) {
            return Some(Entitlement::PaidFor);
        }
        let mut assumed = None;
        let others =
            self.events_of(event.entry).iter().filter(|it| it.id != event.id && self.compatible(event.arm, it.arm));
        for entitlement in others.filter_map(|step| self.entitlement_by(step, event, amount, &inputs)) {
            match entitlement {
                Entitlement::Assumed(_) => assumed = assumed.or(Some(entitlement)),
                proved => return Some(proved),
            }
        }
        assumed
    }

    /// `nft.transfer(msg.sender, id)`: what looks like an amount is an id, and the price need not be computed from it.
    fn hands_over_nft(&self, event: &Event, id: TermId) -> bool {
        let Some(call) = event.call().filter(|call| call.ether().is_none()) else { return false };
        let is_erc721 = call.args.len() >= 3 && call.declaration.is_some() && call.returns.is_void();
        let is_key = |place| self.terms.keys(place).any(|key| key == id);
        is_erc721 || self.events_of(event.entry).iter().filter_map(Event::read).any(is_key)
    }

    fn debits_caller(&self, event: &Event) -> bool {
        self.writes_in(event.entry).any(|(step, write)| {
            self.compatible(step.arm, event.arm)
                && self.terms.origin(write.place).contains(Origin::BY_SENDER)
                && self.change(write).is_some_and(|change| !change.taken.is_empty())
        })
    }

    /// The inputs of an amount, and those that it must not exceed, as `limit` in `require(amount <= limit)`.
    fn tied_inputs(&self, event: &Event, amount: TermId) -> Inputs {
        let mut inputs = self.inputs_of(amount);
        for comparison in self.comparisons(event.arm) {
            let tied = match comparison {
                Comparison::Order { less, more, .. } if self.involves(less, &inputs) => Some(more),
                Comparison::Equal(..) => comparison.other_side(|side| self.involves(side, &inputs)),
                _ => None,
            };
            inputs.extend(tied.into_iter().flat_map(|tied| self.inputs_of(tied)));
        }
        inputs
    }

    fn choice_conditions(&self, amount: TermId) -> impl Iterator<Item = TermId> {
        self.terms.ingredients(amount).into_iter().filter_map(|id| match self.terms[id] {
            Term::Choice(condition, ..) => Some(condition),
            _ => None,
        })
    }

    fn limits(&self, atom: TermId, holds: bool, inputs: &[TermId]) -> bool {
        let involves = |term| self.involves(term, inputs);
        // `ownerOf[id] == msg.sender`, where the id is what is paid out.
        let is_keyed_by_input = |place| self.terms.keys(place).any(involves);
        if self.terms.origin(atom).intersects(Origin::SENDER | Origin::BY_SENDER | Origin::SIGNER)
            && self.sources(atom).any(is_keyed_by_input)
        {
            return true;
        }
        match self.comparison_in(atom, holds) {
            // The test for overflow in `total + amount >= total` limits nothing.
            Some(Comparison::Order { less, more, .. }) if self.terms.mentions(more, less) && involves(more) => false,
            Some(Comparison::Order { less, more, .. }) if involves(less) => {
                self.is_personal(less) || self.is_personal(more)
            }
            Some(Comparison::Order { more, .. }) => {
                involves(more) && self.terms.origin(more).contains(Origin::BY_SENDER)
            }
            // `msg.value == amount * price`, or a Merkle proof against a root that the caller does not pass.
            Some(equal @ Comparison::Equal(..)) => {
                equal.other_side(involves).is_some_and(|other| self.is_given_value(other))
            }
            _ => false,
        }
    }

    /// Whether the caller cannot simply pass a matching value.
    fn is_given_value(&self, value: TermId) -> bool {
        let is_hash =
            self.terms.constant(value).is_some_and(|constant| constant.bit_len() > 160 && constant != U256::MAX);
        is_hash || self.terms.origin(value).intersects(Origin::STATE | Origin::RETURNED | Origin::VALUE)
    }

    /// Whether a limit depends on who the caller is or on what they bring.
    fn is_personal(&self, limit: TermId) -> bool {
        let origin = self.terms.origin(limit);
        let is_record = |place| {
            self.terms.origin(place).contains(Origin::BY_ARGUMENT)
                && self.updaters(place).any(|(event, _)| self.is_open(event))
        };
        origin.intersects(Origin::BY_SENDER | Origin::BY_SIGNER | Origin::VALUE | Origin::FOLDED)
            || self.sources(limit).any(is_record)
            || self
                .answers_in(limit)
                .any(|(_, call)| !call.asks_own_balance() && (!call.args.is_empty() || !call.read_only))
            || self.is_balance_change(limit)
    }

    /// `token.balanceOf(address(this)) - reserve`: what has been sent in and is not yet on the books.
    fn is_balance_change(&self, value: TermId) -> bool {
        let is_difference = |id| {
            self.terms
                .operands_of(Op::Sub, id)
                .is_some_and(|(now, before)| self.own_balance(now).is_some() && self.terms.constant(before).is_none())
        };
        self.terms.ingredients(value).into_iter().any(is_difference)
    }

    fn entitlement_by(&self, step: &Event, payout: &Event, amount: TermId, inputs: &[TermId]) -> Option<Entitlement> {
        let assumed = |claim| Some(Entitlement::Assumed(Assumption { loc: step.loc, claim }));
        match &step.kind {
            _ if step.id > payout.id && self.checks_repayment(step, payout) => Some(Entitlement::Repaid),
            // The compiler's check of the subtraction is the limit.
            EventKind::Arithmetic(it) if it.op == Op::Sub && !it.wraps => {
                (self.involves(it.right, inputs) && self.is_personal(it.left)).then_some(Entitlement::Debited)
            }
            EventKind::Call(call) if self.vouches_for(call, payout, inputs) => assumed("vouches for the amount"),
            _ if step.read().is_some_and(|place| self.is_approval_of(place, step, inputs)) => {
                assumed("holds an approval of these terms")
            }
            EventKind::Call(call) if call.args.iter().any(|&arg| self.involves(arg, inputs)) => {
                self.entitlement_by_call(step, call, inputs).filter(|_| !self.pays_in_own_coin(call, payout, amount))
            }
            &EventKind::Compute(term)
                if matches!(self.terms[term], Term::Unknown(..)) && self.involves(term, inputs) =>
            {
                assumed("limits the amount, though its source is missing")
            }
            &EventKind::Condition(condition, _)
                if self.terms.origin(condition).contains(Origin::FOLDED | Origin::STATE)
                    && self.involves(condition, inputs) =>
            {
                assumed("limits the amount, though it is too large to follow")
            }
            // A check in the body of a loop holds for each part of the amount.
            &EventKind::Condition(condition, Test::Require)
                if self.terms.atoms(condition, true).any(|(atom, holds)| self.limits(atom, holds, inputs)) =>
            {
                Some(Entitlement::Limited)
            }
            // `delta[token] += amount`, in transient storage, which must be back at zero when the transaction ends.
            EventKind::Write(write) if self.is_transient(write.place) && self.involves(write.value, inputs) => {
                assumed("records a debt that must be settled in the same transaction")
            }
            // `debt[msg.sender] += amount; require(isHealthy(msg.sender));`
            EventKind::Write(write)
                if self.terms.origin(write.place).contains(Origin::BY_SENDER) && step.id != payout.id =>
            {
                let is_debt = self.change(write).is_some_and(|it| it.added.iter().any(|&it| self.involves(it, inputs)));
                let is_about_debt = |arg| self.is_caller(arg) || self.terms.mentions(arg, write.value);
                let asks_about_caller = |later: &&Event| {
                    later.call().is_some_and(|call| call.read_only && call.args.iter().any(|&arg| is_about_debt(arg)))
                };
                let check = self.after(step).find(asks_about_caller).filter(|_| is_debt)?;
                Some(Entitlement::Assumed(Assumption { loc: check.loc, claim: "limits the caller's debt" }))
            }
            _ => None,
        }
    }

    /// `require(signers.isValid(keccak256(abi.encode(to, amount)), signature))`
    fn vouches_for(&self, call: &Call, payout: &Event, inputs: &[TermId]) -> bool {
        let is_its_answer = |condition| self.answers_in(condition).any(|(_, asked)| std::ptr::eq(asked, call));
        call.read_only
            && !self.is_callers_contract(call.target)
            && call.args.iter().any(|&arg| self.is_hash_of(arg, inputs))
            && self.conditions(payout.arm).any(is_its_answer)
    }

    /// `proposals[keccak256(abi.encode(targets, values, calldatas))]`, which another function has to fill in first.
    fn is_approval_of(&self, place: TermId, read: &Event, inputs: &[TermId]) -> bool {
        self.terms.keys(place).any(|key| self.is_hash_of(key, inputs))
            && self.writers(place).next().is_some()
            && self.writers(place).all(|(write, _)| write.entry != read.entry)
    }

    fn is_hash_of(&self, term: TermId, inputs: &[TermId]) -> bool {
        let is_input = |part| inputs.iter().any(|&input| self.terms.root(input) == self.terms.root(part));
        self.terms.origin(term).contains(Origin::HASHED) && self.terms.search(term, &mut { is_input }).is_some()
    }

    fn entitlement_by_call(&self, step: &Event, call: &Call, inputs: &[TermId]) -> Option<Entitlement> {
        if let Some(payment) = call.payment() {
            return (payment.from != TermId::THIS).then_some(Entitlement::PaidFor);
        }
        if erc20::BURNS.iter().any(|&burn| call.invokes(burn)) {
            return Some(Entitlement::Debited);
        }
        // What a view answers counts where it is compared.
        let is_bystander = if call.read_only { !call.returns.is_void() } else { self.is_inert(call) };
        // The steps of a call to `this` are in the trace.
        if is_bystander
            || call.target == TermId::THIS
            || call.invokes(erc20::APPROVE)
            || self.is_callers_contract(call.target)
        {
            return None;
        }
        let positions: Vec<_> = (0..call.args.len()).filter(|&it| self.involves(call.args[it], inputs)).collect();
        let callees = self.callees(call);
        if !callees.is_empty()
            && callees.iter().all(|it| positions.iter().any(|position| it.accounts_for.contains(position)))
        {
            return Some(Entitlement::Debited);
        }
        Some(Entitlement::Assumed(Assumption { loc: step.loc, claim: "debits or limits the amount" }))
    }

    /// `token.transferFrom(msg.sender, address(this), amount); send(amount);` with any `token`, even a worthless one.
    fn pays_in_own_coin(&self, payment: &Call, payout: &Event, amount: TermId) -> bool {
        // A market that is made of the token and other terms keeps its own books.
        let (token, terms) = (payment.target, self.terms.root(payment.target));
        let is_in_question =
            |term| self.terms.mentions(term, terms) || self.terms.origin(term).contains(Origin::FOLDED);
        let gained = match &payout.kind {
            EventKind::Call(call) if self.is_chosen(call.target) && call.ether().is_none() => return false,
            EventKind::Write(write) => write.place,
            _ => TermId::ZERO,
        };
        let is_asked_about = |(_, call): (_, &Call)| call.args.iter().any(|&arg| is_in_question(arg));
        payment.payment().is_some()
            && self.is_free_choice(token, payout)
            && ![gained, amount].into_iter().any(is_in_question)
            && !self.conditions(payout.arm).any(|it| self.sources(it).any(is_in_question))
            && !self.calls_in(payout.entry).any(is_asked_about)
    }

    /// Whether a step reads the contract's balance for a condition of a loan.
    fn checks_repayment(&self, step: &Event, loan: &Event) -> bool {
        self.balance_read_by(step).is_some_and(|(balance, _)| {
            self.conditions(loan.arm)
                .any(|it| self.terms.mentions(it, balance) || self.terms.origin(it).contains(Origin::FOLDED))
        })
    }

    /// What may entitle one caller, and not another, to the whole balance.
    pub fn prize(&self, payout: &Event) -> Option<Entitlement> {
        if self.has_price(payout) {
            return Some(Entitlement::PaidFor);
        }
        let mut assumed = self.outside_charge(payout.entry);
        let is_role = |condition, holds| {
            let guard = self.guard_of(condition, holds);
            matches!(guard.access, Access::Claimed | Access::Role) || self.is_open_to_all(guard, payout)
        };
        let conditions = self.conditions(payout.arm).filter(|&condition| !is_role(condition, true));
        for (atom, holds) in conditions.flat_map(|condition| self.terms.atoms(condition, true)) {
            // `require(token.transfer(msg.sender, balance))` only checks that the payment was made.
            if is_role(atom, holds) || self.answers_in(atom).any(|(_, call)| call.payment().is_some()) {
                continue;
            }
            if self.is_contest(atom, holds) {
                return Some(Entitlement::Won);
            }
            if assumed.is_none() && self.may_be_contest(payout, atom) {
                let check =
                    self.before(payout).rfind(|step| step.condition().is_some_and(|it| self.terms.mentions(it, atom)));
                assumed = Some(Assumption { loc: check.unwrap_or(payout).loc, claim: "decides who is entitled" });
            }
        }
        assumed.map(Entitlement::Assumed)
    }

    /// A guess, a draw, or a record of the caller's that must be high enough. A lock, a pause or a listing is none.
    fn is_contest(&self, atom: TermId, holds: bool) -> bool {
        let origin = self.origin(atom);
        let is_draw = origin.intersects(Origin::ENTROPY | Origin::STORED_ENTROPY)
            || origin.intersects(Origin::BLOCK)
                && self
                    .terms
                    .search(atom, &mut |id| matches!(self.terms[id], Term::Binary(Op::Mod | Op::BitAnd, ..)))
                    .is_some();
        let is_answer =
            origin.intersects(Origin::ARGUMENT | Origin::SENDER) && origin.intersects(Origin::STATE | Origin::HASHED);
        match self.comparison_in(atom, holds) {
            _ if is_draw => true,
            Some(Comparison::Equal(..)) if is_answer => true,
            Some(Comparison::Order { .. }) if is_answer && origin.contains(Origin::HASHED) => true,
            _ => origin.contains(Origin::BY_SENDER) && self.affirmed(atom, holds).is_some(),
        }
    }

    /// A deadline, a goal that has been reached, or what another contract says.
    fn may_be_contest(&self, payout: &Event, atom: TermId) -> bool {
        let is_counted = |place| {
            self.terms.keys(place).next().is_none() && self.writers(place).any(|(_, write)| self.accumulates(write))
        };
        self.origin(atom).intersects(Origin::BLOCK)
            && self.origin(atom).intersects(Origin::STORED_TIME | Origin::PLANTED)
            || self.origin(atom).contains(Origin::FOLDED)
            || self.sources(atom).any(is_counted)
            || self.answers_in(atom).any(|(look, call)| look.id < payout.id && !call.asks_own_balance())
    }
}
