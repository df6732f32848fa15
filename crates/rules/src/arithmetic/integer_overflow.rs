use miesc_sema::facts::Bounds;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "integer-overflow",
    weakness: "integer-overflow",
    explanation: "Reports arithmetic that the compiler does not check, and that a caller's argument can make wrap.\n\n\
        That is code before Solidity 0.8, and `unchecked` blocks. It is High when the result is stored or paid, Medium \
        when it only decides a condition, and Low when it goes nowhere or takes a trusted role.\n\n\
        It lets pass operands that types and conditions bound, and results that are checked afterwards, as \
        checked-arithmetic libraries do. Amounts in storage are taken to be below 2^112.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let mut wrapped: Vec<(EntryId, TermId)> = Vec::new();
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        let Some(operation) = event.arithmetic().filter(|it| it.wraps && !it.ty.signed) else { continue };
        let is_steered = is_steered(facts, operation);
        if !is_steered && !has_planted_factor(facts, event, operation) {
            continue;
        }
        let bounds = facts.bounds(event);
        // What is computed from a wrapped value is the same bug.
        let follows = wrapped
            .iter()
            .any(|&(entry, result)| entry == event.entry && facts.terms.mentions(operation.result, result));
        if let Some(setter) =
            unlimited_factor(facts, &bounds, operation).filter(|it| !follows && (is_steered || facts.is_open(it)))
        {
            wrapped.push((event.entry, operation.result));
            let message = format!(
                "`{}` can set a factor so large that {} wraps",
                facts.name(setter.entry),
                quote(facts.model, event.loc)
            );
            out.step(facts, event, message).if_open(facts, setter, High).note(
                facts,
                setter,
                "any number can be stored here",
            );
            continue;
        }
        if follows
            || !is_steered
            || !bounds.may_wrap(operation)
            || is_part_of_total(facts, &bounds, operation)
            || is_argued(facts, event, operation)
        {
            continue;
        }
        wrapped.push((event.entry, operation.result));
        let direction = if operation.op == Op::Sub { "below zero" } else { "past its maximum" };
        let message = format!(
            "a caller of `{}` can make {} wrap {direction}",
            facts.name(event.entry),
            quote(facts.model, event.loc)
        );
        out.step(facts, event, message).if_open(
            facts,
            event,
            if facts.access(event) == Access::Signed { Low } else { severity(facts, event, operation) },
        );
    }
}

/// Whether an argument decides the result's size.
fn is_steered(facts: &Facts, operation: &Arithmetic) -> bool {
    let terms = &facts.terms;
    let is_amount = |id| match terms[id] {
        Term::Param(..) | Term::Part(..) => {
            terms.origin(id).contains(Origin::ARGUMENT)
                && matches!(terms.sort(id), Sort::Int(_))
                && !terms.is_length(id)
        }
        _ => false,
    };
    // Neither packed bits nor what missing code returns has a size that we can judge.
    let is_unsized = |id| matches!(terms[id], Term::Binary(Op::Shl, ..) | Term::Unknown(..));
    // A caller can go below a constant or a setting, such as a fee. Other state may be tied to what they pass.
    let is_setting =
        |place| terms.keys(place).next().is_none() && facts.writers(place).all(|(_, it)| !facts.accumulates(it));
    let is_fixed = |term| terms.constant(term).is_some() || terms.loaded(term).is_some_and(is_setting);
    let operand =
        if operation.op == Op::Sub && !is_fixed(operation.right) { operation.right } else { operation.result };
    matches!(operation.op, Op::Add | Op::Sub | Op::Mul | Op::Pow)
        && terms.origin(operand).contains(Origin::ARGUMENT)
        && !terms.origin(operation.result).intersects(Origin::HASHED | Origin::FOLDED)
        && !terms.ingredients(operation.result).into_iter().any(is_unsized)
        && terms.ingredients(operand).into_iter().any(is_amount)
}

/// A product that a check relies on, such as a cost, of something that an outsider stored.
fn has_planted_factor(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let origin = facts.origin(operation.result);
    let relies = |step: &Event| match step.kind {
        EventKind::Condition(condition, Test::Require) => {
            facts.terms.mentions(condition, operation.result) && !facts.origin(condition).contains(Origin::HASHED)
        }
        _ => false,
    };
    operation.op == Op::Mul
        && origin.contains(Origin::PLANTED)
        && !facts.in_library(event)
        && facts.after(event).any(relies)
}

/// The write of a stored factor, such as a price, that alone makes a product wrap.
fn unlimited_factor<'f>(facts: &'f Facts, bounds: &Bounds, operation: &Arithmetic) -> Option<&'f Event> {
    if operation.op != Op::Mul || operation.deliberate || bounds.may_wrap(operation) || bounds.is_rechecked(operation) {
        return None;
    }
    let stores_anything = |(event, write): &(&Event, &Write)| {
        matches!(facts.terms[write.value], Term::Param(..)) && facts.bounds(event).max(write.value) == U256::MAX
    };
    let factors = [operation.left, operation.right].into_iter().filter_map(|factor| facts.terms.loaded(factor));
    factors.flat_map(|place| facts.updaters(place)).find(stores_anything).map(|(event, _)| event)
}

/// What one account has is no more than a total of all, so `total -= amount` follows from `amount <= balance`.
fn is_part_of_total(facts: &Facts, bounds: &Bounds, operation: &Arithmetic) -> bool {
    let keys = |term| facts.sources(term).map(|place| facts.terms.keys(place).count()).max();
    let covers = |limit| keys(limit) > keys(operation.left) || facts.origin(limit).contains(Origin::RETURNED);
    operation.op == Op::Sub && keys(operation.left).is_some() && bounds.limits(operation.right).any(covers)
}

/// In an `unchecked` block the author has reasons that may span functions, so any limit on the operand will do,
/// and a library is taken at its word.
fn is_argued(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let terms = &facts.terms;
    let arguments =
        terms.collect(operation.result, |id| matches!(terms[id], Term::Param(..)) && terms.sort(id) != Sort::Address);
    let involves = |term| arguments.iter().any(|&argument| terms.mentions(term, argument));
    // That each of many entries fits says nothing of their sum.
    let varies = |term| terms.search(term, &mut |id| matches!(terms[id], Term::Varying(..))).is_some();
    let is_sum = [operation.left, operation.right].into_iter().any(|it| matches!(terms[it], Term::Varying(..)));
    let is_one_entry =
        |checked: &Arithmetic| is_sum && checked.op == Op::Add && facts.sources(checked.result).any(varies);
    let limits = |other: &Event| match &other.kind {
        EventKind::Condition(condition, _) => {
            terms.search(*condition, &mut |atom| terms.operands_of(Op::Lt, atom).is_some() && involves(atom)).is_some()
        }
        EventKind::Arithmetic(checked) => {
            !checked.wraps
                && (checked.op == Op::Sub || operation.op != Op::Sub)
                && involves(checked.result)
                && !is_one_entry(checked)
        }
        _ => false,
    };
    operation.deliberate && (facts.in_library(event) || facts.events_of(event.entry).iter().any(limits))
}

fn severity(facts: &Facts, event: &Event, operation: &Arithmetic) -> Severity {
    let has = |term| facts.terms.ingredients(term).contains(&operation.result);
    let steps = || facts.events_of(event.entry).iter();
    let acts = steps().any(Event::acts);
    let is_kept = |step: &Event| {
        step.write().is_some_and(|write| has(write.value))
            || step.call().and_then(Call::payment).is_some_and(|payment| has(payment.amount))
    };
    let decides =
        |step: &Event| !matches!(step.kind, EventKind::Condition(_, Test::Loop)) && step.condition().is_some_and(has);
    match (steps().any(is_kept), acts && steps().any(decides)) {
        (true, _) => High,
        (_, true) => Medium,
        _ => Low,
    }
}
