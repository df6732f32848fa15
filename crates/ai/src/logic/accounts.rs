//! Bugs in whose tokens count, move and are credited.

use miesc_findings::Check;
use miesc_sema::facts::Access;
use miesc_sema::interfaces::erc20;
use miesc_sema::term::{Op, Origin, Sort, TermId};
use miesc_sema::trace::{Call, Event, EventKind, Test};

use super::Bug;
use super::case::{Case, Confirmed, Named, asks_holding, payment};

pub(super) const BORROWED_VOTES: Bug = Bug {
    check: Check {
        name: "borrowed-votes",
        weakness: "borrowed-voting-power",
        explanation: "A model finds a function that counts votes. It is confirmed if the caller's present balance of \
            a token is added to a tally, and no tokens move.",
    },
    filter: |facts, step| facts.is_open(step) && step.call().is_some_and(asks_present_weight),
    scenario: "it counts a vote",
    property: "The weight of a vote is the voter's balance at this moment, which can be borrowed.",
    roles: [
        ("weight", "the variable or call that gives the weight of the vote"),
        ("tally", "the statement that adds it to the count"),
    ],
    confirm: borrowed_votes,
};

fn asks_present_weight(call: &Call) -> bool {
    let asks_votes = call.is("getVotes", 1) || call.is("getCurrentVotes", 1);
    (asks_votes || call.invokes(erc20::BALANCE_OF)) && !asks_holding(call)
}

fn borrowed_votes<'f>(case: &Case<'f>, [weight, tally]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    // Tokens that move are paid or locked, and no mere weight.
    if case.calls().any(|(_, call)| !call.read_only && !asks_present_weight(call)) {
        return None;
    }
    let is_weight = |(_, call): &(&Event, &Call)| asks_present_weight(call) && case.is_caller(call.args[0]);
    tally.writes().filter(|(step, it)| case.is_open(step) && !case.is_callers(it.place)).find_map(|(step, write)| {
        let added = case.change(Op::Add, write).filter(|&added| case.carries(weight, added))?;
        Some(Confirmed {
            step,
            message: format!("`{}` counts the caller's present balance, which can be borrowed", case.function()),
            also: Some((case.facts.answers_in(added).find(is_weight)?.0, "the weight is read here")),
        })
    })
}

pub(super) const UNAUTHORISED_TRANSFER: Bug = Bug {
    check: Check {
        name: "unauthorised-transfer",
        weakness: "arbitrary-transfer-from",
        explanation: "A model finds a function that moves another account's tokens. It is confirmed if the caller \
            names the account, someone else is credited, and nothing ties the account to the caller or to a signature.",
    },
    filter: |facts, step| {
        let debit = step.write().filter(|write| facts.terms.operands_of(Op::Sub, write.value).is_some());
        let mut sources =
            debit.into_iter().flat_map(|it| facts.terms.keys(it.place)).chain(payment(step).map(|it| it.from));
        facts.is_open(step) && sources.any(|source| facts.terms.origin(source) == Origin::ARGUMENT)
    },
    scenario: "it moves tokens out of an account other than the caller's",
    property: "Nothing checks that the owner of the tokens has allowed the caller to move them.",
    roles: [
        ("source", "the variable that holds the account which loses the tokens"),
        ("transfer", "the statement that takes them"),
    ],
    confirm: unauthorised_transfer,
};

fn unauthorised_transfer<'f>(case: &Case<'f>, [source, transfer]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let (terms, entry, tests) = (&case.terms, case.entry, case.tests());
    if case.checks_signature(entry.id) || case.unseen_guard(entry.id).is_some() {
        return None;
    }
    let is_anyones = |&from: &TermId| {
        let sides =
            tests.iter().filter_map(|&atom| terms.operands_of(Op::Eq, atom)).flat_map(|(a, b)| [(a, b), (b, a)]);
        // Such as the owner of a token, who has to be `from` and to have approved the caller.
        let equals =
            sides.filter(|&(one, other)| one == from && terms.constant(other).is_none()).map(|(_, other)| other);
        let names: Vec<_> = equals.chain([from]).collect();
        let ties = |term| {
            names.iter().any(|&name| terms.mentions(term, name))
                && terms.search(term, &mut |part| case.is_caller(part)).is_some()
        };
        let is_tied = tests.iter().copied().chain(case.writes().map(|(_, write)| write.place)).any(ties);
        let asks = |call: &Call| call.payment().is_none() && (call.target == from || call.args.contains(&from));
        let is_named = terms.origin(from) == Origin::ARGUMENT && terms.sort(from) == Sort::Address;
        is_named && case.carries(source, from) && !is_tied && !case.calls().any(|(_, call)| asks(call))
    };
    let is_open = |step: &&Event| case.is_open(step) && case.access(step) < Access::Signed;
    transfer.steps.iter().copied().filter(is_open).find_map(|step| {
        let (from, amount) = match step.write() {
            // A caller who pays for what they get, as a liquidator does, is no thief.
            Some(_) if case.costs_caller(entry.id) => return None,
            Some(write) => (terms.keys(write.place).find(is_anyones)?, case.change(Op::Sub, write)?),
            None => payment(step).map(|it| (it.from, it.amount)).filter(|(from, _)| is_anyones(from))?,
        };
        let is_other = |account| account != from && terms.origin(account).intersects(Origin::CALLER);
        let credit = case.steps().iter().find(|step| match step.write() {
            Some(write) => {
                case.change(Op::Add, write) == Some(amount)
                    && terms.keys(write.place).any(is_other)
                    && terms.keys(write.place).all(|key| key != from)
            }
            None => payment(step).is_some_and(|it| it.amount == amount && is_other(it.to)),
        })?;
        Some(Confirmed {
            step,
            message: format!("anyone can call `{}` to move what belongs to `{}`", case.function(), case.show(from)),
            also: Some((credit, "someone else gets it here")),
        })
    })
}

pub(super) const APPROVAL_NOT_CLEARED: Bug = Bug {
    check: Check {
        name: "approval-not-cleared",
        weakness: "reusable-approval",
        explanation: "A model finds a function that spends an approval. It is confirmed if the approval of an amount \
            or of one token is checked, that amount or token moves, and the approval is never written.",
    },
    filter: |facts, step| {
        let origin = step.condition().map(|condition| facts.origin(condition)).unwrap_or_default();
        facts.is_open(step)
            && origin.contains(Origin::BY_ARGUMENT)
            && origin.intersects(Origin::SENDER | Origin::BY_SENDER)
    },
    scenario: "it checks an approval or allowance, and then transfers tokens",
    property: "The approval is neither cleared nor lowered, so it can be used again.",
    roles: [("check", "the statement that checks the approval"), ("transfer", "the statement that moves the tokens")],
    confirm: approval_not_cleared,
};

fn approval_not_cleared<'f>(case: &Case<'f>, [check, transfer]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    check.steps.iter().filter(|step| case.is_open(step)).find_map(|&test| {
        let EventKind::Condition(condition, Test::Require) = test.kind else { return None };
        let atoms: Vec<_> = case.terms.atoms(condition, true).collect();
        let spent = |&(atom, holds): &(TermId, bool)| match holds {
            true => spent_approval(case, atom, &atoms, transfer),
            false => spent_allowance(case, atom, transfer),
        };
        let is_kept = |(place, _): &(TermId, _)| case.writes().all(|(_, write)| !case.may_alias(write.place, *place));
        let (place, step) = atoms.iter().filter_map(spent).find(is_kept)?;
        let (function, approval) = (case.function(), case.show(place));
        Some(Confirmed {
            step,
            message: format!("`{function}` spends `{approval}` and leaves it as it was, so it can be spent again"),
            also: Some((test, "the approval is checked here")),
        })
    })
}

/// The place of an allowance that must not be `below` an amount, and the step that takes the amount from its owner.
fn spent_allowance<'f>(case: &Case<'f>, below: TermId, transfer: &Named<'f>) -> Option<(TermId, &'f Event)> {
    let terms = &case.terms;
    let (allowed, amount) = terms.operands_of(Op::Lt, below)?;
    let place = terms.loaded(allowed).filter(|&place| case.is_callers(place))?;
    let is_owner = |account| terms.origin(account) == Origin::ARGUMENT && terms.keys(place).any(|key| key == account);
    let takes = |step: &&Event| match step.write() {
        Some(write) => case.change(Op::Sub, write) == Some(amount) && terms.keys(write.place).any(is_owner),
        None => payment(step).is_some_and(|it| it.amount == amount && is_owner(it.from)),
    };
    Some((place, transfer.steps.iter().copied().find(takes)?))
}

/// The place of one token's approval, and the step that replaces the owner whom the same check lets pass.
fn spent_approval<'f>(
    case: &Case<'f>,
    atom: TermId,
    check: &[(TermId, bool)],
    transfer: &Named<'f>,
) -> Option<(TermId, &'f Event)> {
    let terms = &case.terms;
    let holds_caller = |atom| match terms.operands_of(Op::Eq, atom)? {
        (caller, account) | (account, caller) if case.is_caller(caller) => terms.loaded(account),
        _ => None,
    };
    let place = holds_caller(atom).filter(|&place| terms.origin(place).contains(Origin::BY_ARGUMENT))?;
    let (step, _) = transfer.writes().find(|(_, write)| {
        let is_owner = check.iter().any(|&(other, _)| holds_caller(other) == Some(write.place));
        is_owner && terms.origin(write.value) == Origin::ARGUMENT && terms.keys(write.place).eq(terms.keys(place))
    })?;
    // Setting the approval itself is no transfer. Only the approval is something that the other's holder alone can set.
    let is_granted = case.updaters(place).any(|(grant, _)| {
        let mut literals = case.literals(grant.arm).into_iter().flat_map(|(it, _)| terms.collect(it, |_| true));
        grant.entry != case.entry.id
            && literals.any(|it| holds_caller(it).zip(step.write()).is_some_and(|(a, b)| case.may_alias(a, b.place)))
    });
    is_granted.then_some((place, step))
}

pub(super) const CLAIMABLE_DEPOSIT: Bug = Bug {
    check: Check {
        name: "claimable-deposit",
        weakness: "order-dependence",
        explanation: "A model finds a function that mints or credits. It is confirmed if the amount is what the \
            contract holds beyond its books, the caller picks who gets it, and nothing is taken from the caller.",
    },
    filter: |facts, step| facts.is_unguarded(step) && step.call().is_some_and(asks_holding),
    scenario: "it mints or credits something for tokens that the contract has received",
    property: "The tokens were sent in an earlier transaction, so anyone can call first and get the credit.",
    roles: [
        ("recipient", "the variable that holds the account which is credited"),
        ("amount", "the variable that holds the amount received"),
    ],
    confirm: claimable_deposit,
};

fn claimable_deposit<'f>(case: &Case<'f>, [recipient, amount]: &[Named<'f>; 2]) -> Option<Confirmed<'f>> {
    let terms = &case.terms;
    let (measure, surplus) = case.steps().iter().find_map(|step| {
        let difference = step.arithmetic().filter(|it| it.op == Op::Sub && case.is_holding(it.left))?;
        let books = terms.loaded(difference.right).filter(|&books| !case.is_callers(books))?;
        let is_passive = case.before(step).filter_map(Event::call).all(|call| call.read_only || asks_holding(call));
        (is_passive && case.writes().any(|(_, write)| write.place == books)).then_some((step, difference.result))
    })?;
    let is_picked = |key| case.carries(recipient, key) && terms.origin(key).intersects(Origin::CALLER);
    // A part of the surplus, by what the account holds, is a reward and no deposit.
    let is_surplus = |added| case.flows(surplus, added) && !terms.origin(added).intersects(Origin::LOOKED_UP);
    let (step, _) = case.writes().find(|(step, write)| {
        let added = case.change(Op::Add, write).filter(|&added| is_surplus(added) && case.carries(amount, added));
        added.is_some() && case.is_unguarded(step) && terms.keys(write.place).any(is_picked)
    })?;
    (!case.costs_caller(case.entry.id)).then(|| Confirmed {
        step,
        message: format!("whoever calls `{}` first is credited with the tokens that others sent in", case.function()),
        also: Some((measure, "the amount is whatever has arrived")),
    })
}
