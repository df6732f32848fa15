use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stale-price",
    weakness: "stale-price",
    explanation: "Reports a Chainlink or Pyth price that is used with no look at its age.\n\n\
        A feed that has stopped keeps giving its last answer. `latestAnswer` gives no age at all.\n\n\
        It lets pass a function that hands the time of the update on, and a feed whose answer is only a status, such \
        as that of an L2's sequencer. A view is Low if another view gives the time of the same reading.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

const AGE_CHECKED: Exception = Exception::proved("age-checked", "the time of the update is compared with the present");
const AGE_HANDED_ON: Exception =
    Exception::proved("age-handed-on", "the time of the update is returned, stored or sent");
const NOT_A_PRICE: Exception = Exception::proved("not-a-price", "the answer is only tested for being zero or one");
const AGE_OFFERED: Exception =
    Exception::assumed("age-offered", "callers check the age themselves, which another view gives them");

/// Positions among the results of `latestRoundData`.
const ANSWER: u64 = 1;
const UPDATED_AT: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    LatestAnswer,
    LatestRoundData,
    Pyth,
}

impl Reading {
    fn of(call: &Call) -> Option<Self> {
        match (call.name.as_deref()?, call.args.len()) {
            ("latestAnswer", 0) => Some(Self::LatestAnswer),
            ("latestRoundData", 0) => Some(Self::LatestRoundData),
            ("getPriceUnsafe" | "getEmaPriceUnsafe", 1) => Some(Self::Pyth),
            _ => None,
        }
    }
}

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| !facts.usage(call.returned).is_empty()) {
        let Some(reading) = Reading::of(call) else { continue };
        let exception = exception(facts, event, call, reading).or_else(|| age_offered(facts, event, reading));
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let feed = facts.show(call.target);
        let message = match reading {
            Reading::LatestAnswer => format!("`latestAnswer` does not say how old the price from `{feed}` is"),
            Reading::LatestRoundData => format!("the price from `{feed}` is used however long ago it was updated"),
            Reading::Pyth => format!("the price from `{feed}` is used however long ago it was published"),
        };
        // A view that returns whole records feeds a front end, which loses nothing.
        let function = facts[event.entry].function.map(|id| &facts.model[id]);
        let is_for_display = function.is_some_and(|it| it.is_read_only() && it.returns.iter().any(Type::is_reference));
        out.call(facts, event, message).severity(if is_for_display { Low } else { Medium }).lowered_by(exception);
    }
}

fn exception(facts: &Facts, event: &Event, call: &Call, reading: Reading) -> Option<Exception> {
    let numbered = |position| part(facts, call, &Term::Const(U256::from(position)));
    if reading != Reading::LatestAnswer && facts[event.entry].returned == call.returned {
        return Some(AGE_HANDED_ON);
    }
    let (answer, time) = match reading {
        Reading::LatestAnswer => {
            let time = facts.calls_in(event.entry).find(|(_, other)| other.is("latestTimestamp", 0));
            (Some(call.returned), time.map(|(_, other)| other.returned))
        }
        Reading::LatestRoundData => (numbered(ANSWER), numbered(UPDATED_AT)),
        Reading::Pyth => (Some(call.returned), part(facts, call, &Term::Field("publishTime".into()))),
    };
    if time.is_some_and(|time| is_age_checked(facts, event, time)) {
        Some(AGE_CHECKED)
    } else if time.is_some_and(|time| {
        facts.usage(time).intersects(Usage::RETURNED | Usage::STORED | Usage::SENT | Usage::HANDED_ON)
            && !answer.is_some_and(|answer| is_settled_on(facts, event, answer))
    }) {
        Some(AGE_HANDED_ON)
    } else {
        answer.is_none_or(|answer| is_status(facts, event, answer)).then_some(NOT_A_PRICE)
    }
}

fn part(facts: &Facts, call: &Call, key: &Term) -> Option<TermId> {
    facts.terms.find(&Term::Part(call.returned, facts.terms.find(key)?))
}

/// `require(block.timestamp - updatedAt < 1 hours)`. That it is not in the future says nothing of its age.
fn is_age_checked(facts: &Facts, reading: &Event, time: TermId) -> bool {
    let terms = &facts.terms;
    let is_bare = |id| id == time || terms[id] == Term::Env(Env::Timestamp);
    let conditions = facts.events_of(reading.entry).iter().filter_map(Event::condition);
    conditions.flat_map(|condition| terms.atoms(condition, true)).any(|(atom, _)| {
        terms.origin(atom).contains(Origin::TIMESTAMP)
            && facts.depends_on(atom, |id| id == time)
            && !terms.operands_of(Op::Lt, atom).is_some_and(|(a, b)| is_bare(a) && is_bare(b))
            && !super::is_look_ahead(facts, atom, time)
            && has_effect(facts, reading, atom)
    })
}

/// `if (isOld) emit Stale();` changes nothing.
fn has_effect(facts: &Facts, reading: &Event, test: TermId) -> bool {
    let depends = |term| facts.depends_on(term, |id| id == test);
    let is_changed = |step: &Event| match &step.kind {
        EventKind::Condition(condition, Test::Require | Test::Assert) => depends(*condition),
        EventKind::Write(write) => depends(write.value) || facts.conditions(step.arm).any(depends),
        EventKind::Call(call) => call.args.iter().copied().chain(facts.conditions(step.arm)).any(depends),
        _ => false,
    };
    depends(facts[reading.entry].returned)
        || facts.conditions(reading.arm).any(depends)
        || facts.after(reading).any(is_changed)
}

/// `minted[msg.sender] += msg.value * price`: whoever is later given the time cannot undo that.
fn is_settled_on(facts: &Facts, reading: &Event, answer: TermId) -> bool {
    facts.after(reading).any(|step| match &step.kind {
        EventKind::Write(write) => effects::moves_balance(facts, write) && facts.flows_into(answer, write.value),
        EventKind::Call(call) => call.payment().is_some_and(|payment| facts.flows_into(answer, payment.amount)),
        _ => false,
    })
}

/// `require(answer == 0)`, and no other use.
fn is_status(facts: &Facts, reading: &Event, answer: TermId) -> bool {
    let terms = &facts.terms;
    let is_answer = |id| id == answer || matches!(terms[id], Term::Narrow(_, inner) if inner == answer);
    let is_flag_test = |user| {
        let other = facts.comparison_in(user, true).and_then(|it: Comparison| it.other_side(is_answer));
        terms.sort(user) == Sort::Bool && matches!(other, Some(TermId::ZERO | TermId::ONE))
    };
    let uses_number = |value| {
        let is_other_use = |user| terms[user].operands().any(is_answer) && !is_answer(user) && !is_flag_test(user);
        is_answer(value) || facts.depends_on(value, is_other_use)
    };
    !uses_number(facts[reading.entry].returned)
        && !facts.after(reading).any(|step| match &step.kind {
            EventKind::Write(write) => uses_number(write.value) || uses_number(write.place),
            EventKind::Call(call) => call.args.iter().chain(&call.value).any(|&arg| uses_number(arg)),
            EventKind::Condition(condition, _) => uses_number(*condition),
            _ => false,
        })
}

/// One helper reads the feed for both `getFeedData()`, which returns the time, and `value()`, which does not.
fn age_offered(facts: &Facts, event: &Event, reading: Reading) -> Option<Exception> {
    let is_view = |entry: EntryId| facts[entry].function.is_some_and(|id| facts.model[id].is_read_only());
    let offers_age = |(other, call): (&Event, &Call)| {
        other.loc == event.loc && is_view(other.entry) && exception(facts, other, call, reading) == Some(AGE_HANDED_ON)
    };
    (is_view(event.entry) && facts.calls().any(offers_age)).then_some(AGE_OFFERED)
}
