use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{NOW, actions, entries_reading, entries_writing, has_keys, is_followed};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-settlement",
    weakness: "late-accrual",
    explanation: "Reports a rate or a balance that changes while what has accrued on it is not settled.\n\n\
        Interest and rewards are counted from a checkpoint, such as the time of the last update or an account's reward \
        index. A function that changes one of their factors and leaves the checkpoint applies the new value to the \
        past. The rule also reports a balance that changes without the call to another contract that two other \
        functions make first.\n\n\
        It is Low if the function looks at the checkpoint, and for one rate that all accounts' checkpoints share.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const SET_UP: Exception = Exception::proved("set-up", "the function runs once, before anything has accrued");
const CHECKPOINT_READ: Exception =
    Exception::assumed("checkpoint-read", "the function allows for what has accrued, since it reads the checkpoint");
const NEW_RECORD: Exception =
    Exception::assumed("new-record", "the record is new, since the function fills in most of it");
const EMPTIED: Exception = Exception::assumed("emptied", "what has accrued is meant to go with the record");

/// So many fields are set together only when a record is made.
const FIELDS_OF_NEW_RECORD: usize = 3;

fn check(facts: &Facts, out: &mut Sink) {
    let mut accruals = BTreeMap::new();
    for entry in actions(facts) {
        collect_accruals(facts, entry.id, &mut accruals);
    }
    let mut first_accruals = BTreeMap::new();
    for ((factor, checkpoint), accrual) in accruals {
        // One missing call may leave the checkpoints of several rewards.
        let cause = *first_accruals.entry(factor).or_insert(accrual.loc);
        check_factor(facts, factor, checkpoint, accrual, cause, out);
    }
    check_hooks(facts, out);
}

/// By the cells of a factor and of the checkpoint, the step that multiplies what has gone by.
fn collect_accruals<'f>(facts: &'f Facts, entry: EntryId, accruals: &mut BTreeMap<(TermId, TermId), &'f Event>) {
    let terms = &facts.terms;
    let moved: FxHashMap<_, _> = facts.writes_in(entry).map(|(_, it)| (terms.earlier(it.place), it)).collect();
    if moved.is_empty() {
        return;
    }
    // The values that are made from a distance to a checkpoint, each with that checkpoint and whether it is a time.
    let mut spans: FxHashMap<TermId, (TermId, bool)> = FxHashMap::default();
    for event in facts.events_of(entry) {
        let Some(step) = event.arithmetic() else { continue };
        if step.op == Op::Sub {
            let Some(write) = terms.loaded(step.right).and_then(|place| moved.get(&terms.earlier(place))) else {
                continue;
            };
            let is_time = is_now(facts, step.left) && is_now(facts, write.value);
            if is_time || has_keys(facts, write.place) && terms.earlier(write.value) == terms.earlier(step.left) {
                spans.insert(step.result, (write.place, is_time));
            }
            if let Some(holding) = holding_behind_debt(facts, step.left, write) {
                accruals.entry((facts.cell(holding), facts.cell(write.place))).or_insert(event);
            }
        } else if matches!(step.op, Op::Mul | Op::Div) && !spans.is_empty() {
            let span_in = |value| facts.alternatives(value).iter().find_map(|it| spans.get(it).copied());
            let sides = [(step.left, step.right), (step.right, step.left)];
            let Some(((checkpoint, is_time), other)) = sides.into_iter().find_map(|(a, b)| Some((span_in(a)?, b)))
            else {
                continue;
            };
            spans.insert(step.result, (checkpoint, is_time));
            if !facts.usage(step.result).intersects(Usage::STORED | Usage::SENT) {
                continue;
            }
            let factors = factors_of(facts, other).into_iter();
            for factor in factors.filter(|&it| is_time || is_of_same_account(facts, it, checkpoint)) {
                accruals.entry((facts.cell(factor), facts.cell(checkpoint))).or_insert(event);
            }
        }
    }
}

/// The stored numbers that a value is a product or a quotient of.
fn factors_of(facts: &Facts, value: TermId) -> Vec<TermId> {
    match facts.terms[value] {
        Term::Load(place) => vec![place],
        Term::Narrow(_, inner) => factors_of(facts, inner),
        Term::Binary(Op::Mul | Op::Div, left, right) => [factors_of(facts, left), factors_of(facts, right)].concat(),
        _ => Vec::new(),
    }
}

/// `block.timestamp`, or `min(block.timestamp, end)`
fn is_now(facts: &Facts, value: TermId) -> bool {
    let is_clock = |&it: &TermId| matches!(facts.terms[it], Term::Env(Env::Timestamp | Env::Number));
    facts.terms.origin(value).intersects(NOW) && facts.alternatives(value).iter().any(is_clock)
}

fn is_of_same_account(facts: &Facts, holding: TermId, checkpoint: TermId) -> bool {
    let account = facts.terms.keys(holding).next();
    account.is_some_and(|account| facts.terms.keys(checkpoint).any(|key| key == account))
}

/// `user.amount` in `user.amount * perShare / 1e12 - user.rewardDebt`
fn holding_behind_debt(facts: &Facts, earned: TermId, debt: &Write) -> Option<TermId> {
    if !has_keys(facts, debt.place) || facts.change(debt).is_some() {
        return None;
    }
    let ratio = facts.ratio(earned).filter(|it| it.is_scaled() && facts.terms.constant(it.divisor).is_some())?;
    let mut factors = ratio.factors.into_iter().filter_map(|factor| facts.terms.loaded(factor));
    factors.find(|&place| facts.terms.keys(place).eq(facts.terms.keys(debt.place)))
}

fn check_factor(facts: &Facts, factor: TermId, checkpoint: TermId, accrual: &Event, cause: Loc, out: &mut Sink) {
    let (mut judged, readers) = (entries_writing(facts, checkpoint), entries_reading(facts, checkpoint));
    let is_shared = facts.terms.keys(factor).count() < facts.terms.keys(checkpoint).count();
    for (event, write) in facts.updaters(factor) {
        let is_change = facts.cell(write.place) == factor && is_followed(&facts[event.entry]);
        if !is_change || !judged.insert(event.entry) || out.lets_pass(facts, event, facts.latch(event).map(|_| SET_UP))
        {
            continue;
        }
        let [changed, left] = [factor, checkpoint].map(|cell| naming::variable_name(facts, cell));
        let message = format!(
            "`{}` changes `{changed}` and leaves `{left}`, so the new value counts for the past too",
            facts.name(event.entry)
        );
        let is_in_scope = effects::place_in_scope(facts, event).is_some();
        out.call(facts, if is_in_scope { event } else { accrual }, message)
            .severity(if is_shared { Low } else { Medium })
            .lowered_by((write.value == TermId::ZERO).then_some(EMPTIED))
            .lowered_by(is_new_record(facts, event, write).then_some(NEW_RECORD))
            .lowered_by(readers.contains(&event.entry).then_some(CHECKPOINT_READ))
            .note(facts, accrual, format!("`{}` settles here", facts.name(accrual.entry)))
            .caused_by(cause);
    }
}

fn is_new_record(facts: &Facts, event: &Event, write: &Write) -> bool {
    let terms = &facts.terms;
    let fills = |it: &Write| terms.keys(it.place).eq(terms.keys(write.place)) && !facts.accumulates(it);
    has_keys(facts, write.place)
        && facts.writes_in(event.entry).filter(|(_, it)| fills(it)).count() >= FIELDS_OF_NEW_RECORD
}

/// `rewards.checkpoint(account); balances[account] += amount;` in two functions, and no such call in a third.
fn check_hooks(facts: &Facts, out: &mut Sink) {
    let mut hooks: BTreeMap<(TermId, FunctionId), BTreeMap<EntryId, &Event>> = BTreeMap::new();
    let mut callers = FxHashSet::default();
    for (event, call) in facts.calls().filter(|(_, call)| !call.read_only && call.payment().is_none()) {
        let Some(hook) = call.declaration else { continue };
        callers.insert((hook, event.entry));
        // A call that is given the amount, as `token.burn(account, amount)` is, belongs to the deal.
        let takes_only_accounts = call.args.iter().all(|&arg| facts.terms.sort(arg) == Sort::Address);
        if call.args.is_empty() || !takes_only_accounts {
            continue;
        }
        let is_told = |key| facts.terms.sort(key) == Sort::Address && call.args.contains(&key);
        for write in facts.after(event).filter_map(Event::write) {
            if facts.terms.keys(write.place).any(is_told) && effects::moves_balance(facts, write) {
                hooks.entry((facts.cell(write.place), hook)).or_default().entry(event.entry).or_insert(event);
            }
        }
    }
    for ((balance, hook), examples) in hooks.into_iter().filter(|(_, examples)| examples.len() >= 2) {
        let Some(&example) = examples.values().next() else { continue };
        // Only a callee that is the project's own is known to look at the balance.
        if facts.model.implementations(hook).is_empty() {
            continue;
        }
        let mut judged = BTreeSet::new();
        for (event, _) in facts.updaters(balance) {
            let lacks_hook = !callers.contains(&(hook, event.entry)) && is_followed(&facts[event.entry]);
            if !lacks_hook || !facts.is_open(event) || !judged.insert(event.entry) {
                continue;
            }
            let (function, hook) = (facts.name(event.entry), facts.model[hook].name());
            let balance = naming::variable_name(facts, balance);
            let message = format!("`{function}` changes `{balance}` without calling `{hook}`, as others do first");
            let is_in_scope = effects::place_in_scope(facts, event).is_some();
            out.call(facts, if is_in_scope { event } else { example }, message)
                .severity(Medium)
                .note(facts, example, format!("`{}` calls it here", facts.name(example.entry)))
                .caused_by(example.loc);
        }
    }
}
