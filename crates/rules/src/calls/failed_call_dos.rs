use super::outside::must_succeed;
use crate::consistency::debits;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "failed-call-dos",
    weakness: "failed-call-dos",
    explanation: "Reports a payment that must succeed, to an account that can block others by refusing it.\n\n\
        The account is one of many that a loop pays, the head of a queue, or the previous holder of a place that the \
        caller is taking, such as the highest bidder.\n\n\
        It lets pass a payment whose failure is tolerated. A list that the caller supplies is Low, since they can \
        leave the account out. So is a list of contracts that an administrator keeps, unless none can ever be taken \
        off it and users need all of them to withdraw.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const FAILURE_TOLERATED: Exception = Exception::proved("failure-tolerated", "the function goes on if the call fails");
const TRANSIENT: Exception = Exception::proved("transient", "the account is kept only until the transaction ends");
const PAYS_CALLER: Exception =
    Exception::proved("pays-caller", "the account is the caller, who can block only themselves");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in
        facts.calls().filter(|(event, it)| !it.read_only && facts[event.entry].kind == EntryKind::External)
    {
        // A token may refuse on an account's behalf, as those with a blocklist do.
        let account = match call.payment() {
            Some(payment) if !differs_by_round(facts, event, call.target) => payment.to,
            _ => call.target,
        };
        let is_one_of_many = differs_by_round(facts, event, account);
        let is_planted = account == call.target && facts.origin(account).contains(Origin::PLANTED);
        let replaced = if is_planted && !is_one_of_many { replacement(facts, event, account) } else { None };
        if !is_one_of_many && replaced.is_none() || out.lets_pass(facts, event, exception(facts, event, call, account))
        {
            continue;
        }
        let function = facts.name(event.entry);
        if let Some(replaced) = replaced {
            let account = facts.show(account);
            let message = format!(
                "`{account}` can keep its place for ever by refusing this payment, which makes `{function}` fail"
            );
            let report = out.call(facts, event, message).if_open(facts, event, Medium);
            report.note(facts, replaced, "it is replaced only if the payment succeeds");
        } else {
            let message =
                format!("if this call fails for one account, `{function}` fails for all the others in the loop");
            let is_serious =
                cannot_be_left_out(facts, call, account) || blocks_exit_for_ever(facts, event, call, account);
            out.call(facts, event, message).severity(if is_serious { Medium } else { Low });
        }
    }
}

fn exception(facts: &Facts, event: &Event, call: &Call, account: TermId) -> Option<Exception> {
    if facts.is_caller_at(account, event.arm) {
        Some(PAYS_CALLER)
    } else if facts.terms.loaded(account).is_some_and(|place| facts.is_transient(place)) {
        Some(TRANSIENT)
    } else {
        (!must_succeed(facts, event, call)).then_some(FAILURE_TOLERATED)
    }
}

/// `members[i].transfer(share)`, where the caller does not supply the list.
fn cannot_be_left_out(facts: &Facts, call: &Call, account: TermId) -> bool {
    let origin = facts.origin(account);
    origin.contains(Origin::STATE)
        && !origin.contains(Origin::BY_ARGUMENT)
        && (call.ether().is_some() || origin.contains(Origin::PLANTED))
}

/// `strategies[i].withdraw(part)` in a user's withdrawal, where strategies are only ever appended.
fn blocks_exit_for_ever(facts: &Facts, event: &Event, call: &Call, account: TermId) -> bool {
    let Some(element) = facts.terms.loaded(account).filter(|_| call.payment().is_none() && facts.is_open(event)) else {
        return false;
    };
    let is_appended = |write: &Write| {
        write.value != TermId::ZERO
            && !facts.terms.origin(write.place).contains(Origin::BY_ARGUMENT)
            && !facts.varies_by_round(write.place)
    };
    let mut writes = facts.updaters(element).peekable();
    writes.peek().is_some()
        && writes.all(|(_, write)| is_appended(write))
        && debits(facts, event.entry).any(|(.., holder)| facts.is_caller(holder))
}

/// `members[i]`, or `queue[head]` in a loop that moves `head`.
fn differs_by_round(facts: &Facts, event: &Event, account: TermId) -> bool {
    let terms = &facts.terms;
    facts.loops_around(event).any(|repeat| {
        let steps = &facts.events[repeat.events.clone()];
        let is_moved = |place| steps.iter().filter_map(Event::write).any(|write| write.place == place);
        let mut is_cursor = |id| matches!(terms[id], Term::Varying(..)) || terms.loaded(id).is_some_and(is_moved);
        terms.search(account, &mut is_cursor).is_some()
    })
}

/// `leader = msg.sender`, or `head++` for `queue[head]`.
fn replacement<'f>(facts: &'f Facts, event: &Event, account: TermId) -> Option<&'f Event> {
    let place = facts.terms.loaded(account)?;
    // The head of a queue, or the last of a list, gives way when the index moves on.
    let is_turn = |key: &TermId| facts.origin(*key) - Origin::PLANTED == Origin::STATE;
    let cursors: Vec<_> = facts.terms.keys(place).filter(is_turn).flat_map(|key| facts.sources(key)).collect();
    let replaces = |write: &Write| {
        write.place == place && facts.origin(write.value).intersects(Origin::CALLER)
            || cursors.contains(&write.place) && facts.accumulates(write)
    };
    let mut writes = facts.writes_in(event.entry).filter(|(other, _)| facts.compatible(other.arm, event.arm));
    writes.find(|(_, write)| replaces(write)).map(|(other, _)| other)
}
