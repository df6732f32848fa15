//! The threats that one contract's code gives rise to, with what it does about each.
//!
//! Each query says of an entry point whether it is exposed, and with which mitigation. Entry points with the same
//! answer make one threat.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use miesc_findings::threats::{Access, Chooser, Stride, Threat};
use miesc_sema::facts::Usage;
use miesc_sema::ir::CallKind;
use miesc_sema::model::Type;
use miesc_sema::term::{Op, Origin, TermId};
use miesc_sema::trace::{EntryKind, Event, EventKind, Test, Write};

use super::surface::{Door, Reader};
use super::{ACCESS_BUGS, list};
use miesc_sema::{effects, naming};

struct Exposure {
    /// `{}` stands for the functions, and `{subject}` for what else it concerns.
    description: &'static str,
    subject: Option<String>,
    mitigation: Option<&'static str>,
    assumption: Option<&'static str>,
}

type Query = fn(&Reader, &Door) -> Vec<Exposure>;

/// Each with its category, what can go wrong in any contract, and the weaknesses that would make it real.
const QUERIES: &[(Stride, Query, &str, &[&str])] = &[
    (Stride::Spoofing, origin, "A contract passes for a role, because `tx.origin` is checked.", &["tx-origin"]),
    (
        Stride::Spoofing,
        signature,
        "A signature is used twice.",
        &["signature-replay", "signature-malleability", "signature-verification", "hash-collision"],
    ),
    (
        Stride::Tampering,
        reentry,
        "Code of an outsider's choice calls back before the work is done.",
        &["reentrancy", "read-only-reentrancy"],
    ),
    (
        Stride::Tampering,
        outflow,
        "Someone with no role takes out more than is theirs.",
        &[
            "unprotected-withdrawal",
            "arbitrary-transfer-from",
            "arbitrary-call",
            "integer-overflow",
            "weak-randomness",
            "msg-value-reuse",
            "precision-loss",
            "share-inflation",
            "logic-error",
            "reentrancy",
        ],
    ),
    (
        Stride::Tampering,
        answers,
        "Another contract reports a false or manipulated amount.",
        &["spot-price-oracle", "stale-price", "fee-on-transfer", "missing-slippage", "strict-balance"],
    ),
    (Stride::Repudiation, silence, "A role acts unnoticed, since no event is emitted.", &["missing-event"]),
    (
        Stride::InformationDisclosure,
        secret,
        "Anyone reads an answer that the contract pays for.",
        &["private-data", "order-dependence"],
    ),
    (
        Stride::DenialOfService,
        growth,
        "A list grows until a loop over it runs out of gas.",
        &["unbounded-loop", "failed-call-dos"],
    ),
    (Stride::DenialOfService, switch, "A role halts functions that others rely on.", &["missing-access-control"]),
    (
        Stride::ElevationOfPrivilege,
        first_caller,
        "An outsider initializes a contract before its deployer does.",
        &["unprotected-initializer", "incomplete-initialization"],
    ),
    (Stride::ElevationOfPrivilege, takeover, "Anyone takes a role, or control of a contract.", ACCESS_BUGS),
];

pub(super) fn of_contract(reader: &Reader, doors: &[Door]) -> Vec<Threat> {
    let mut threats = Vec::new();
    for &(category, query, kind, weaknesses) in QUERIES {
        let mut groups: BTreeMap<_, (Vec<&Door>, BTreeSet<String>)> = BTreeMap::new();
        for door in doors {
            for Exposure { description, subject, mitigation, assumption } in query(reader, door) {
                let (doors, subjects) = groups.entry((description, mitigation, assumption)).or_default();
                doors.extend(Some(door).filter(|_| doors.last().is_none_or(|last| last.entry != door.entry)));
                subjects.extend(subject);
            }
        }
        for ((description, mitigation, assumption), (doors, subjects)) in groups {
            let functions: Vec<_> = doors.iter().map(|door| door.function.clone()).unique().collect();
            threats.push(Threat {
                category,
                contract: reader.name.clone(),
                description: description.replacen("{}", &list(functions.iter()), 1).replacen(
                    "{subject}",
                    &list(subjects.iter()),
                    1,
                ),
                kind: kind.to_owned(),
                subjects: subjects.into_iter().collect(),
                functions,
                mitigation: mitigation.map(str::to_owned),
                failed_mitigation: None,
                assumption: assumption.map(str::to_owned),
                places: doors.iter().map(|door| door.place.clone()).collect(),
                weaknesses: weaknesses.iter().map(|&id| id.to_owned()).collect(),
                findings: Vec::new(),
            });
        }
    }
    threats
}

fn exposed(is_exposed: bool, description: &'static str, mitigation: Option<&'static str>) -> Vec<Exposure> {
    is_exposed.then_some(Exposure { description, subject: None, mitigation, assumption: None }).into_iter().collect()
}

fn conditions(reader: &Reader, door: &Door) -> impl Iterator<Item = TermId> {
    reader.facts.events_of(door.entry).iter().filter_map(Event::condition)
}

fn origin(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let trusts = |condition| {
        reader.facts.origin(condition).contains(Origin::TX_ORIGIN)
            && reader.facts.guard_of(condition, true).cell.is_some()
    };
    exposed(
        conditions(reader, door).any(trusts),
        "A contract that a role's holder calls can pass for them in {}, which checks `tx.origin`.",
        None,
    )
}

fn signature(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let is_signed = conditions(reader, door).any(|it| facts.origin(it).intersects(Origin::SIGNER | Origin::BY_SIGNER));
    let is_checked = |place| conditions(reader, door).any(|condition| facts.terms.mentions(condition, place));
    let counts =
        |write: &Write| facts.terms.operands_of(Op::Add, write.value).is_some_and(|(_, step)| step == TermId::ONE);
    let is_used_up = is_signed
        && facts.writes_in(door.entry).any(|(_, write)| {
            counts(write) || facts.terms.keys(write.place).next().is_some() && is_checked(write.place)
        });
    exposed(
        is_signed,
        "Someone who has seen a signature presents it to {} again.",
        is_used_up.then_some("Each use changes a nonce or a record that is checked."),
    )
}

fn reentry(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let yields = facts.calls_in(door.entry).filter(|(event, call)| {
        matches!(call.kind, CallKind::Typed | CallKind::Call)
            && !call.read_only
            && facts.is_open(event)
            && facts.is_outsider(call.target, event)
    });
    let mitigations = yields.map(|(event, call)| match facts.shuts_out(call, event.arm) {
        true => Some("A lock, or state that is updated first, turns the second call away."),
        false => {
            facts.after(event).all(|later| later.write().is_none()).then_some("Nothing is written after the call.")
        }
    });
    let weakest = mitigations.min();
    exposed(
        weakest.is_some(),
        "Code of an outsider's choice, called by {}, calls back before the work is done.",
        weakest.flatten(),
    )
}

fn outflow(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let payments = reader.payments(door).filter(|(event, payment)| {
        facts.is_open(event) && payment.to != TermId::THIS && !facts.is_caller(payment.from)
    });
    let mitigations = payments.map(|(event, payment)| {
        let origin = facts.origin(payment.amount);
        let is_limit = |condition| {
            facts.terms.mentions(condition, payment.amount)
                && facts.origin(condition).intersects(Origin::STATE | Origin::RETURNED)
        };
        let is_debited = || facts.writes_in(door.entry).any(|(_, write)| effects::moves_balance(facts, write));
        if !origin.intersects(Origin::ARGUMENT) && origin.intersects(Origin::STATE | Origin::RETURNED | Origin::VALUE) {
            Some("The amount follows from records and balances, not from an argument.")
        } else if facts.conditions(event.arm).any(is_limit) || is_debited() {
            Some("The amount is checked against records or balances.")
        } else {
            (!facts.is_outsider(payment.to, event)).then_some("The caller does not pick the recipient.")
        }
    });
    let weakest = mitigations.min();
    exposed(weakest.is_some(), "Someone with no role takes out more than is theirs through {}.", weakest.flatten())
}

fn answers(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let is_amount = |returns: &Type| matches!(returns.component(0), Type::Int(_));
    let relied_on = facts.calls_in(door.entry).filter(|(event, call)| {
        call.read_only
            && is_amount(&call.returns)
            && facts.is_open(event)
            && facts.usage(call.returned).intersects(Usage::STORED | Usage::SENT | Usage::TESTED)
            && reader.is_dependency(event, call)
    });
    let exposure = |(event, call)| Exposure {
        description: "A false or manipulated amount from {subject} misleads {}.",
        subject: Some(naming::interface(facts, call)),
        mitigation: None,
        assumption: (reader.chooser(event, call) != Chooser::Anyone)
            .then_some("The answer is trusted. The caller cannot pick the address."),
    };
    relied_on.map(exposure).collect()
}

fn silence(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let is_silent = door.access == Access::Role
        && !effects::emits(facts, door.entry)
        && effects::changes(facts, door.entry).all(|event| event.write().is_some());
    exposed(is_silent, "A role uses {} unnoticed, since no event is emitted.", None)
}

fn secret(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let (facts, terms) = (reader.facts, &reader.facts.terms);
    let is_hidden = |term| {
        let variable = terms.loaded(term).and_then(|place| terms.variable(place)).map(|id| &facts.model[id]);
        variable.is_some_and(|it| !it.is_public() && !it.ty.is_address() && !it.ty.is_reference())
            && !facts.usage(term).contains(Usage::RETURNED)
    };
    let guesses = |&(atom, holds): &(TermId, bool)| {
        let Some((a, b)) = terms.operands_of(Op::Eq, atom).filter(|_| holds) else { return false };
        [(a, b), (b, a)]
            .into_iter()
            .any(|(guess, answer)| terms.origin(guess).contains(Origin::ARGUMENT) && is_hidden(answer))
    };
    let is_exposed = facts
        .payments_in(door.entry)
        .any(|(event, _)| facts.is_open(event) && facts.literals(event.arm).iter().any(guesses));
    exposed(is_exposed, "Anyone reads the answer that {} pays for, from storage or from a pending transaction.", None)
}

fn growth(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let tests = facts.events_of(door.entry).iter().filter_map(|event| match event.kind {
        EventKind::Condition(condition, Test::Loop) => Some(condition),
        _ => None,
    });
    let sizes = tests
        .flat_map(|condition| facts.sources(condition))
        .filter(|&size| facts.updaters(size).any(|(_, write)| facts.accumulates(write)));
    let exposure = |size| Exposure {
        description: "The growth of {subject} makes {} run out of gas.",
        subject: Some(naming::variable_name(facts, size)),
        assumption: None,
        mitigation: facts
            .updaters(size)
            .all(|(event, _)| !facts.is_open(event))
            .then_some("Only a role can make it grow."),
    };
    sizes.map(exposure).collect()
}

fn switch(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let literals = if door.access == Access::Role || door.access == Access::Once {
        Vec::new()
    } else {
        facts.literals(facts[door.entry].root)
    };
    let flags = literals
        .into_iter()
        .filter_map(|(atom, _)| facts.terms.loaded(atom))
        .filter(|&flag| facts.terms.keys(flag).next().is_none());
    let is_thrown = |&flag: &TermId| {
        let mut setters = facts.updaters(flag).peekable();
        setters.peek().is_some()
            && setters.all(|(event, write)| {
                !facts.is_open(event) && facts.latch(event).is_none() && !effects::is_restored(facts, event, write)
            })
    };
    let exposure = |flag| Exposure {
        description: "A role sets {subject} and so halts {}.",
        subject: Some(naming::variable_name(facts, flag)),
        assumption: None,
        mitigation: None,
    };
    flags.filter(is_thrown).map(exposure).collect()
}

fn first_caller(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let mut latches = facts.writes_in(door.entry).filter_map(|(event, _)| facts.latch(event));
    let is_used_up =
        latches.any(|latch| facts.writers(latch).any(|(event, _)| facts[event.entry].kind == EntryKind::Deployment));
    let assumption = if is_used_up {
        "The constructor locks the implementation, and each proxy makes the call as it is deployed."
    } else {
        "The call is made in the transaction that deploys the contract."
    };
    let description = "An outsider calls {} before the deployer does.";
    let exposure = Exposure { description, subject: None, mitigation: None, assumption: Some(assumption) };
    (door.access == Access::Once).then_some(exposure).into_iter().collect()
}

fn takeover(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let seizes = |event: &Event| match &event.kind {
        EventKind::Write(write) => {
            facts.usurps(event, write)
                && facts.events.iter().any(|it| facts.guard(it.arm).cell == Some(facts.cell(write.place)))
        }
        EventKind::Call(call) => call.kind == CallKind::Delegate && facts.is_outsider(call.target, event),
        _ => true,
    };
    let is_exposed = effects::changes(facts, door.entry).any(|event| facts.is_unguarded(event) && seizes(event));
    exposed(
        is_exposed && door.access == Access::Anyone,
        "Anyone takes a role, or control of the contract, through {}.",
        None,
    )
}
