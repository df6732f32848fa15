//! The threats that one contract's code gives rise to, with what it does about each.
//!
//! Each query says of an entry point whether it is exposed, and with which mitigation. Entry points with the same
//! answer make one threat.

use std::collections::BTreeMap;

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
    /// `{}` stands for the functions.
    description: String,
    mitigation: Option<&'static str>,
}

type Query = fn(&Reader, &Door) -> Vec<Exposure>;

const QUERIES: &[(Stride, Query, &[&str])] = &[
    (Stride::Spoofing, origin, &["tx-origin"]),
    (
        Stride::Spoofing,
        signature,
        &["signature-replay", "signature-malleability", "signature-verification", "hash-collision"],
    ),
    (Stride::Tampering, reentry, &["reentrancy", "read-only-reentrancy"]),
    (
        Stride::Tampering,
        outflow,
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
        ],
    ),
    (
        Stride::Tampering,
        answers,
        &["spot-price-oracle", "stale-price", "fee-on-transfer", "missing-slippage", "strict-balance"],
    ),
    (Stride::Repudiation, silence, &["missing-event"]),
    (Stride::InformationDisclosure, secret, &["private-data", "order-dependence"]),
    (Stride::DenialOfService, growth, &["unbounded-loop", "failed-call-dos"]),
    (Stride::DenialOfService, switch, &["missing-access-control"]),
    (Stride::ElevationOfPrivilege, first_caller, &["unprotected-initializer", "incomplete-initialization"]),
    (Stride::ElevationOfPrivilege, takeover, ACCESS_BUGS),
];

pub(super) fn of_contract(reader: &Reader, doors: &[Door]) -> Vec<Threat> {
    let mut threats = Vec::new();
    for &(category, query, weaknesses) in QUERIES {
        let mut groups: BTreeMap<_, Vec<&Door>> = BTreeMap::new();
        for door in doors {
            for Exposure { description, mitigation } in query(reader, door) {
                let group = groups.entry((description, mitigation)).or_default();
                group.extend(Some(door).filter(|_| group.last().is_none_or(|last| last.entry != door.entry)));
            }
        }
        threats.extend(groups.into_iter().map(|((description, mitigation), doors)| Threat {
            category,
            contract: reader.name.clone(),
            description: description.replacen("{}", &list(doors.iter().map(|door| &door.function)), 1),
            mitigation: mitigation.map(str::to_owned),
            places: doors.iter().map(|door| door.place.clone()).collect(),
            weaknesses: weaknesses.iter().map(|&id| id.to_owned()).collect(),
            findings: Vec::new(),
        }));
    }
    threats
}

fn exposed(is_exposed: bool, description: &str, mitigation: Option<&'static str>) -> Vec<Exposure> {
    is_exposed.then(|| Exposure { description: description.to_owned(), mitigation }).into_iter().collect()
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
    let payments = facts.payments_in(door.entry).filter(|(event, payment)| {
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
        description: format!("A false or manipulated amount from `{}` misleads {{}}.", naming::interface(facts, call)),
        mitigation: match reader.chooser(event, call) {
            Chooser::Anyone => None,
            _ => Some("The caller cannot pick the address; its answer is trusted."),
        },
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
        description: format!("`{}` grows until {{}} runs out of gas.", naming::variable_name(facts, size)),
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
        description: format!("A role sets `{}` and so halts {{}}.", naming::variable_name(facts, flag)),
        mitigation: None,
    };
    flags.filter(is_thrown).map(exposure).collect()
}

fn first_caller(reader: &Reader, door: &Door) -> Vec<Exposure> {
    let facts = reader.facts;
    let mut latches = facts.writes_in(door.entry).filter_map(|(event, _)| facts.latch(event));
    let is_used_up =
        latches.any(|latch| facts.writers(latch).any(|(event, _)| facts[event.entry].kind == EntryKind::Deployment));
    let mitigation = is_used_up
        .then_some("The constructor locks the implementation. A proxy must still make the call as it is deployed.");
    exposed(door.access == Access::Once, "An outsider calls {} before the deployer does.", mitigation)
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
