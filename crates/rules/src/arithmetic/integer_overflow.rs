use miesc_sema::facts::Bounds;

use super::unsafe_cast::{BITS_FOR_FUNDS, kept_values};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "integer-overflow",
    weakness: "integer-overflow",
    explanation: "Reports arithmetic that the compiler does not check, and that a caller can make wrap.\n\n\
        That is code before Solidity 0.8, `unchecked` blocks and assembly. It is High when the result is stored or \
        paid, Medium when it only decides a condition, and Low when it goes nowhere or takes a trusted role. A sum of \
        ether or tokens in a type as small as `uint64` wraps in ordinary use, and is Medium.\n\n\
        It lets pass operands that types and conditions bound, results that are checked afterwards, and a total that \
        always moves with the balances. It is Low when the code only suggests a bound, and then says what it assumes. \
        Amounts in storage are taken to be below 2^112.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const BOUNDED: Exception = Exception::proved("bounded", "types and conditions keep the result within its type");
const REALISTIC: Exception = Exception::proved(
    "realistic-amounts",
    "it cannot wrap with amounts in storage and in tokens below 2^112, the rule's stated limit",
);
const RECHECKED: Exception = Exception::proved("rechecked", "a check of the result fails if it wraps");
const PART_OF_TOTAL: Exception =
    Exception::proved("part-of-total", "the amount is within one balance, and the total grows with every balance");
const COVERED_BY_TOTAL: Exception =
    Exception::assumed("covered-by-total", "the total is never less than the balance that limits the amount");
const RATE_BELOW_SCALE: Exception =
    Exception::assumed("rate-below-scale", "no rate is set so high that a share exceeds the whole");
const LIMITED_ELSEWHERE: Exception =
    Exception::assumed("limited-elsewhere", "the function's other checks on this input keep it in range");
const LIBRARY_MEANS_IT: Exception =
    Exception::assumed("library-means-it", "a library leaves arithmetic unchecked only where that is safe");

/// How an operation can come to wrap.
enum Cause<'f> {
    Input,
    /// `price = anything;` at this step, and later `amount * price`.
    StoredFactor(&'f Event),
    /// `uint64 fees; fees += uint64(msg.value);`
    NarrowSum,
}

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        // What is computed from a wrapped value is the same bug.
        let mut wrapped: Vec<TermId> = Vec::new();
        for event in facts.events_of(entry.id) {
            let Some(operation) = event.arithmetic().filter(|it| it.wraps && !it.ty.signed) else { continue };
            if !wrapped.iter().any(|&result| facts.terms.mentions(operation.result, result))
                && examine(facts, event, operation, out)
            {
                wrapped.push(operation.result);
            }
        }
    }
}

/// Tells whether the operation is reported with no doubt.
fn examine(facts: &Facts, event: &Event, operation: &Arithmetic, out: &mut Sink) -> bool {
    let Some(cause) = cause(facts, event, operation) else { return false };
    let (function, written) = (facts.name(event.entry), quote(facts.model, event.loc));
    match cause {
        Cause::StoredFactor(setter) => {
            let message = format!("`{}` can set a factor so large that {written} wraps", facts.name(setter.entry));
            let report = out.step(facts, event, message).if_open(facts, setter, High);
            report.note(facts, setter, "any number can be stored here");
            true
        }
        Cause::NarrowSum => {
            let message = format!("{written} wraps once the amounts add up to 2^{}", operation.ty.bits);
            out.step(facts, event, message).if_open(facts, event, Medium);
            true
        }
        Cause::Input => {
            let exception = exception(facts, event, operation);
            if out.lets_pass(facts, event, exception) {
                return false;
            }
            let severity = if facts.access(event) == Access::Signed { Low } else { severity(facts, event, operation) };
            // A doubt is worth reading only in the project's own code, and where funds would be at stake.
            let is_own = facts.model.file(event.loc.file).in_scope;
            if exception.is_some() && (severity < High || !facts.is_open(event) || !is_own) {
                return false;
            }
            let direction = if operation.op == Op::Sub { "below zero" } else { "past its maximum" };
            let message = format!("a caller of `{function}` can make {written} wrap {direction}");
            out.step(facts, event, message).if_open(facts, event, severity).lowered_by(exception);
            exception.is_none()
        }
    }
}

fn cause<'f>(facts: &'f Facts, event: &Event, operation: &Arithmetic) -> Option<Cause<'f>> {
    let is_steered = is_steered(facts, operation);
    if (is_steered || has_planted_factor(facts, event, operation))
        && let Some(setter) = unlimited_factor(facts, event, operation)
        && (is_steered || facts.is_open(setter))
    {
        Some(Cause::StoredFactor(setter))
    } else if is_steered {
        Some(Cause::Input)
    } else {
        is_narrow_sum(facts, event, operation).then_some(Cause::NarrowSum)
    }
}

/// Whether an input decides the result's size.
fn is_steered(facts: &Facts, operation: &Arithmetic) -> bool {
    let terms = &facts.terms;
    let origin = terms.origin(operation.result);
    if !origin.contains(Origin::ARGUMENT) || origin.intersects(Origin::HASHED | Origin::FOLDED) {
        return false;
    }
    let inputs = match operation.op {
        // `amount - fee`: a caller can go below a constant or a setting. Other state may be tied to what they pass.
        Op::Sub if is_setting(facts, operation.right) => facts.chosen_inputs(operation.left),
        Op::Sub => facts.inputs_of(operation.right),
        Op::Add | Op::Mul => facts.chosen_inputs(operation.result),
        Op::Pow => facts.inputs_of(operation.result),
        _ => return false,
    };
    // Neither packed bits nor what missing code returns has a size that we can judge.
    let is_unsized =
        |id| matches!(terms[id], Term::Binary(Op::Shl, ..) | Term::Unknown(..) | Term::Apply(Builtin::Other, _));
    inputs.iter().any(|&input| matches!(terms.sort(input), Sort::Int(_)))
        && !terms.ingredients(operation.result).into_iter().any(is_unsized)
}

fn is_setting(facts: &Facts, term: TermId) -> bool {
    let Some(place) = facts.terms.loaded(term) else { return facts.terms.constant(term).is_some() };
    facts.terms.keys(place).next().is_none() && facts.writers(place).all(|(_, write)| !facts.accumulates(write))
}

/// `require(msg.value == prices[id] * counts[id])`, where an outsider stored a factor.
fn has_planted_factor(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let relies_on_it = |step: &Event| match step.kind {
        EventKind::Condition(condition, Test::Require) => {
            facts.terms.mentions(condition, operation.result) && !facts.origin(condition).contains(Origin::HASHED)
        }
        _ => false,
    };
    operation.op == Op::Mul
        && facts.origin(operation.result).contains(Origin::PLANTED)
        && !facts.in_library(event)
        && facts.after(event).any(relies_on_it)
}

/// The write of a stored factor, such as a price, that alone makes a product wrap.
fn unlimited_factor<'f>(facts: &'f Facts, event: &Event, operation: &Arithmetic) -> Option<&'f Event> {
    if operation.op != Op::Mul || operation.deliberate {
        return None;
    }
    let bounds = facts.bounds(event);
    if bounds.may_wrap(operation) || bounds.is_rechecked(operation) {
        return None;
    }
    let stores_anything = |(setter, write): &(&Event, &Write)| {
        !facts.accumulates(write) && facts.is_chosen(write.value) && facts.bounds(setter).max(write.value) == U256::MAX
    };
    let factors = [operation.left, operation.right].into_iter().filter_map(|factor| facts.terms.loaded(factor));
    factors.flat_map(|place| facts.updaters(place)).find(stores_anything).map(|(setter, _)| setter)
}

/// If an operand is itself cut short, `unsafe-cast` reports that.
fn is_narrow_sum(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    if operation.op != Op::Add || operation.ty.bits >= BITS_FOR_FUNDS || !facts.is_funds(operation.result) {
        return false;
    }
    let bounds = facts.bounds(event);
    let is_cut = |id| matches!(facts.terms[id], Term::Narrow(to, whole) if bounds.max(whole) > to.max());
    bounds.may_wrap(operation)
        && !facts.is_made_from(operation.result, is_cut)
        && facts.writes_in(event.entry).any(|(_, write)| write.value == operation.result)
}

fn exception(facts: &Facts, event: &Event, operation: &Arithmetic) -> Option<Exception> {
    let bounds = facts.bounds(event);
    if !bounds.may_wrap(operation) {
        return Some(if bounds.is_rechecked(operation) {
            RECHECKED
        } else if takes_unproved_share(facts, event, operation) {
            RATE_BELOW_SCALE
        } else if facts.proved_bounds(event).may_wrap(operation) {
            REALISTIC
        } else {
            BOUNDED
        });
    }
    if let Some(exception) = total_exception(facts, &bounds, operation) {
        Some(exception)
    } else if is_added_to_total(facts, event, operation) {
        Some(PART_OF_TOTAL)
    } else if !operation.deliberate {
        None
    } else if facts.in_library(event) {
        Some(LIBRARY_MEANS_IT)
    } else {
        is_limited_elsewhere(facts, event, operation).then_some(LIMITED_ELSEWHERE)
    }
}

/// `amount - amount * fee / 1000`, where nothing keeps `fee` from being set above 1000.
fn takes_unproved_share(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let Some(share) = facts.ratio(operation.right).filter(|_| operation.op == Op::Sub) else { return false };
    let can_exceed_scale = |(setter, write): (&Event, &Write)| {
        facts.is_chosen(write.value) && facts.bounds(setter).limits(write.value).next().is_none()
    };
    let mut rates = share.factors.into_iter().filter_map(|factor| facts.terms.loaded(factor));
    rates.any(|rate| facts.updaters(rate).any(can_exceed_scale))
        && !facts.proved_bounds(event).at_most(operation.right, operation.left)
}

/// `require(amount <= balances[msg.sender]); totalSupply -= amount;`
fn total_exception(facts: &Facts, bounds: &Bounds, operation: &Arithmetic) -> Option<Exception> {
    let depth = |place| facts.terms.keys(place).count();
    let total = facts.sources(operation.left).max_by_key(|&place| depth(place)).filter(|_| operation.op == Op::Sub)?;
    let mut exception = None;
    for limit in bounds.limits(operation.right) {
        let balance = facts.sources(limit).find(|&place| depth(place) > depth(total));
        if balance.is_some_and(|balance| grows_with(facts, total, balance)) {
            return Some(PART_OF_TOTAL);
        }
        if balance.is_some() || facts.origin(limit).contains(Origin::RETURNED) {
            exception = Some(COVERED_BY_TOTAL);
        }
    }
    exception
}

/// `totalSupply += amount; unchecked { balances[to] += amount; }`
fn is_added_to_total(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let depth = |place| facts.terms.keys(place).count();
    let summands = |sum: &Arithmetic| {
        let mut sides = [(sum.left, sum.right), (sum.right, sum.left)].into_iter().filter(|_| sum.op == Op::Add);
        sides.find_map(|(stored, amount)| Some((facts.terms.loaded(stored)?, amount)))
    };
    let Some((balance, amount)) = summands(operation) else { return false };
    let steps = facts.before(event).filter(|step| facts.arms_around(event.arm).any(|arm| arm == step.arm));
    let checked = steps.filter_map(Event::arithmetic).filter(|sum| !sum.wraps && sum.ty == operation.ty);
    checked
        .filter_map(summands)
        .any(|(total, added)| added == amount && depth(total) < depth(balance) && grows_with(facts, total, balance))
}

/// Whether each function that raises a balance adds the same to the total, or takes it from another balance.
fn grows_with(facts: &Facts, total: TermId, balance: TermId) -> bool {
    facts.updaters(balance).all(|(event, write)| {
        let Some(change) = facts.change(write) else { return write.value == TermId::ZERO };
        change.added.iter().all(|added| {
            facts.writes_in(event.entry).any(|(_, other)| {
                facts.change(other).is_some_and(|change| {
                    facts.may_alias(other.place, total) && change.added.contains(added)
                        || facts.may_alias(other.place, balance) && change.taken.contains(added)
                })
            })
        })
    })
}

/// Whoever writes `unchecked` has reasons that may span functions, such as a checked `total += amount` just before.
fn is_limited_elsewhere(facts: &Facts, event: &Event, operation: &Arithmetic) -> bool {
    let terms = &facts.terms;
    let mut inputs = facts.inputs_of(operation.result);
    inputs.retain(|input| terms.sort(*input) != Sort::Address);
    // That each of many entries fits says nothing of their sum.
    let is_sum = [operation.left, operation.right].into_iter().any(|it| matches!(terms[it], Term::Varying(..)));
    let is_one_entry = |checked: &Arithmetic| {
        is_sum && checked.op == Op::Add && facts.sources(checked.result).any(|place| facts.varies_by_round(place))
    };
    // `require(amount > 0)` limits nothing, and no constant keeps `balance - amount` above zero.
    let is_limit = |(atom, _)| {
        terms.operands_of(Op::Lt, atom).is_some()
            && facts.involves(atom, &inputs)
            && (operation.op != Op::Sub || terms.origin(atom) != Origin::ARGUMENT || facts.inputs_of(atom).len() > 1)
    };
    facts.events_of(event.entry).iter().any(|other| match &other.kind {
        EventKind::Condition(condition, _) => terms.atoms(*condition, true).any(is_limit),
        EventKind::Arithmetic(checked) => {
            !checked.wraps
                && (operation.op != Op::Sub || checked.op == Op::Sub && terms.origin(checked.left) != Origin::ARGUMENT)
                && facts.involves(checked.result, &inputs)
                && !is_one_entry(checked)
        }
        _ => false,
    })
}

fn severity(facts: &Facts, event: &Event, operation: &Arithmetic) -> Severity {
    let uses_result = |term| facts.terms.ingredients(term).contains(&operation.result);
    let steps = facts.events_of(event.entry);
    let decides = |step: &Event| {
        !matches!(step.kind, EventKind::Condition(_, Test::Loop)) && step.condition().is_some_and(uses_result)
    };
    if kept_values(facts, event.entry).any(uses_result) {
        High
    } else if steps.iter().any(Event::acts) && steps.iter().any(decides) {
        Medium
    } else {
        Low
    }
}
