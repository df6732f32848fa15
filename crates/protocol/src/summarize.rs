//! Makes a contract's summary from its facts.

use miesc_sema::facts::{Access, Asset, Comparison, Payment, Usage};
use miesc_sema::ir::CallKind;
use miesc_sema::model::{ContractId, Type, VariableId};
use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
use miesc_sema::trace::{Call, Entry, EntryKind, Event, EventKind, Write};
use miesc_sema::{Facts, effects, naming};
use miesc_syntax::Loc;

use crate::summary::*;

impl ContractSummary {
    /// `None` for a base or a library.
    pub fn of(facts: &Facts) -> Option<Self> {
        let contract = facts.contract.filter(|&contract| facts.model.is_final(contract))?;
        let entries = facts.entries.iter().filter(|entry| entry.kind != EntryKind::Internal && !entry.always_reverts);
        let forwards = |call: &Call| {
            call.kind == CallKind::Delegate
                || call.kind == CallKind::Call && call.name.is_none() && call.data.is_some_and(|it| it != TermId::ZERO)
        };
        Some(Self {
            contract,
            is_complete: facts.complete_contract().is_some(),
            entries: entries.map(|entry| summarize_entry(facts, entry)).collect(),
            forwards_calls: facts.calls().any(|(_, call)| forwards(call)),
        })
    }
}

fn summarize_entry(facts: &Facts, entry: &Entry) -> EntrySummary {
    let terms = &facts.terms;
    let access = facts.guard(entry.root).access;
    let mut summary = EntrySummary {
        function: entry.function,
        is_deployment: entry.kind == EntryKind::Deployment,
        access,
        sole_caller: if access == Access::Role { sole_caller(facts, entry) } else { None },
        needs_ether: entry.function.is_some_and(|id| facts.model[id].is_payable()) && needs_ether(facts, entry),
        reads: Vec::new(),
        changes: Vec::new(),
        transfers: Vec::new(),
        calls: Vec::new(),
        reentry: reentry(facts, entry),
        quotients: quotients(facts, entry),
        returns: terms.loaded(entry.returned).and_then(|place| terms.variable(place)),
    };
    for event in facts.events_of(entry.id) {
        match &event.kind {
            EventKind::Read(place) => summary.reads.extend(terms.variable(*place)),
            EventKind::Write(write) => summary.changes.extend(change(facts, event, write)),
            EventKind::Call(call) => {
                let position = summary.calls.len();
                summary.transfers.extend(call.payment().map(|payment| transfer(facts, event, payment, position)));
                summary.calls.push(outside_call(facts, event, call));
            }
            _ => {}
        }
    }
    summary.reads.sort_unstable();
    summary.reads.dedup();
    summary
}

fn source(facts: &Facts, value: TermId) -> Source {
    let terms = &facts.terms;
    match terms[value] {
        _ if value == TermId::THIS => Source::This,
        _ if facts.is_caller(value) => Source::Caller,
        Term::Param(_, position) => Source::Parameter(position),
        Term::Part(whole, _) if !terms.origin(value).intersects(Origin::STATE | Origin::RETURNED) => {
            source(facts, whole)
        }
        Term::Narrow(_, inner) => source(facts, inner),
        Term::Load(place) if !has_field(facts, place) => terms.variable(place).map_or(Source::Other, Source::Stored),
        Term::Returned(event) => facts[event].call().and_then(created_by).map_or(Source::Other, Source::Created),
        _ => Source::Other,
    }
}

/// The fields of a struct hold different things, which its variable does not tell apart.
fn has_field(facts: &Facts, place: TermId) -> bool {
    let is_field = |key| matches!(facts.terms[key], Term::Field(_) | Term::Length);
    facts.terms.enclosing(place).any(|it| matches!(facts.terms[it], Term::Part(_, key) if is_field(key)))
}

fn created_by(call: &Call) -> Option<ContractId> {
    match (call.kind, &call.returns) {
        (CallKind::Create, &Type::Contract(contract)) => Some(contract),
        _ => None,
    }
}

/// The last place in the contract's own code on the way to a step.
fn own_place(facts: &Facts, event: &Event) -> Loc {
    let model = facts.model;
    let mut stack = facts.call_stack(event.frame, event.loc);
    let own =
        stack.find(|(function, loc)| model.file(loc.file).in_scope && !function.is_some_and(|id| model.in_library(id)));
    own.map_or(event.loc, |(_, loc)| loc)
}

fn change(facts: &Facts, event: &Event, write: &Write) -> Option<Change> {
    let terms = &facts.terms;
    let variable = terms.variable(write.place)?;
    let kind = match facts.change(write) {
        Some(change) => change.taken.first().map_or(ChangeKind::Raise, |&it| ChangeKind::Lower(source(facts, it))),
        None if has_field(facts, write.place) => ChangeKind::Set(Source::Other),
        // Clearing a variable puts no other contract there.
        None if write.value == TermId::ZERO => ChangeKind::Lower(Source::Stored(variable)),
        None => ChangeKind::Set(source(facts, write.value)),
    };
    let account = terms.keys(write.place).filter(|&key| terms.sort(key) == Sort::Address).last();
    Some(Change { variable, kind, account: account.map(|it| source(facts, it)), loc: own_place(facts, event) })
}

fn transfer(facts: &Facts, event: &Event, payment: Payment, call: usize) -> Transfer {
    let (from, to) = (source(facts, payment.from), source(facts, payment.to));
    let token = if let (Asset::Token(token), Source::This) = (payment.asset, to) { Some(token) } else { None };
    let is_measured = token.is_some_and(|token| is_measured(facts, event, token));
    let credits_listed_token = !is_measured && token.is_some_and(|it| credits_listed(facts, event, it, payment.amount));
    Transfer { call, is_ether: payment.asset == Asset::Ether, from, to, is_measured, credits_listed_token }
}

/// `token.transferFrom(…); received = token.balanceOf(address(this)) - before;`
fn is_measured(facts: &Facts, transfer: &Event, token: TermId) -> bool {
    let is_balance = |value| matches!(facts.own_balance(value), Some(Asset::Token(it)) if facts.terms.earlier(it) == facts.terms.earlier(token));
    let mut differences = facts.after(transfer).filter_map(Event::arithmetic).filter(|it| it.op == Op::Sub);
    differences.any(|it| is_balance(it.left) && is_balance(it.right))
}

/// `pools[id].token.transferFrom(msg.sender, address(this), amount); staked[id][msg.sender] += amount;`
fn credits_listed(facts: &Facts, transfer: &Event, token: TermId, amount: TermId) -> bool {
    let is_fungible = transfer.call().is_some_and(|call| call.kind != CallKind::Typed || call.returns == Type::Bool);
    let adds_amount = |write| facts.change(write).is_some_and(|change| change.added.contains(&amount));
    is_fungible
        && facts.terms.origin(token).intersects(Origin::ARGUMENT | Origin::BY_ARGUMENT)
        && facts.is_open(transfer)
        && facts.writes_in(transfer.entry).any(|(_, write)| adds_amount(write))
}

fn outside_call(facts: &Facts, event: &Event, call: &Call) -> OutsideCall {
    let (model, root) = (facts.model, facts[event.entry].root);
    let target = created_by(call).map_or_else(|| source(facts, call.target), Source::Created);
    let stored_type = if let Source::Stored(variable) = target { contract_in(&model[variable].ty) } else { None };
    let is_action = !call.read_only && call.kind == CallKind::Typed;
    let is_free = is_action && facts.is_unguarded(event) && !facts.is_paid(event.entry);
    let argument = |&it| Argument { source: source(facts, it), is_free: is_free && is_unchecked(facts, event, it) };
    // A variable that is cast to another interface for this call says nothing of the callee.
    let declared_in = call.declaration.and_then(|id| model[id].site.contract);
    let interface = stored_type.filter(|&it| declared_in.is_none_or(|base| model.inherits(it, base))).or(declared_in);
    OutsideCall {
        target,
        interface,
        declaration: call.declaration,
        name: call.name.clone(),
        args: call.args.iter().map(argument).collect(),
        is_read_only: call.read_only,
        is_inert: facts.is_inert(call),
        sends_ether: call.ether().is_some(),
        must_succeed: call.success.is_none_or(|success| facts.literals(event.arm).contains(&(success, true))),
        is_certain: event.arm == root,
        is_tested: facts.usage(call.returned).contains(Usage::TESTED),
        is_reenterable: is_action && facts.is_open(event) && !facts.shuts_out(call, root),
        loc: own_place(facts, event),
    }
}

/// The type of a variable's contracts, also in `mapping(uint256 => IVault[])`.
pub(crate) fn contract_in(ty: &Type) -> Option<ContractId> {
    match ty {
        Type::Contract(contract) => Some(*contract),
        Type::Array { element, .. } | Type::Mapping { value: element, .. } => contract_in(element),
        _ => None,
    }
}

/// Whether the caller chooses a value, and nothing compares it with the caller, looks it up or has it signed.
fn is_unchecked(facts: &Facts, event: &Event, value: TermId) -> bool {
    let inputs = facts.chosen_inputs(value);
    let vouching = Origin::SENDER | Origin::SIGNER | Origin::LOOKED_UP;
    let is_input = |id| inputs.contains(&id);
    let checks_it = |step: &Event| match &step.kind {
        EventKind::Condition(condition, _) => {
            facts.terms.origin(*condition).intersects(vouching) && facts.depends_on(*condition, is_input)
        }
        // `allowance[account][msg.sender] -= amount`
        EventKind::Write(write) => {
            facts.terms.origin(write.place).contains(Origin::BY_SENDER)
                && [write.place, write.value].into_iter().any(|it| facts.depends_on(it, is_input))
        }
        // `registry.checkOperator(account, msg.sender)`
        EventKind::Call(call) => {
            call.args.iter().any(|&arg| facts.is_caller(arg)) && !facts.is_inert(call)
                || call.read_only && call.returns.is_void()
        }
        _ => false,
    };
    !inputs.is_empty() && !facts.events_of(event.entry).iter().any(checks_it)
}

/// `require(msg.value > 0)`, or `require(msg.value >= fee)`
fn needs_ether(facts: &Facts, entry: &Entry) -> bool {
    facts.comparisons(entry.root).any(|comparison| match comparison {
        Comparison::Different(TermId::VALUE, TermId::ZERO) => true,
        Comparison::Order { less, more: TermId::VALUE, is_strict } => is_strict || less != TermId::ZERO,
        Comparison::Equal(TermId::VALUE, due) => due != TermId::ZERO,
        _ => false,
    })
}

fn sole_caller(facts: &Facts, entry: &Entry) -> Option<SoleCaller> {
    let mut equalities = facts.comparisons(entry.root).filter(|it| matches!(it, Comparison::Equal(..)));
    let account = equalities.find_map(|it| it.other_side(|side| side == TermId::SENDER))?;
    let place = facts.terms.loaded(account);
    let is_handed_over = place.is_some_and(|place| {
        facts.writes_in(entry.id).any(|(_, write)| write.place == place || is_successor(facts, write, place))
    });
    let variable = if let Source::Stored(variable) = source(facts, account) { Some(variable) } else { None };
    Some(SoleCaller { name: role_name(facts, account)?, variable, is_handed_over })
}

/// `pendingOwner`, whose holder can make themselves `owner`.
fn is_successor(facts: &Facts, nomination: &Write, role: TermId) -> bool {
    let is_nominee = |id| facts.terms.loaded(id) == Some(nomination.place);
    facts.terms.sort(nomination.value) == Sort::Address
        && facts.updaters(role).any(|(event, write)| {
            is_nominee(write.value)
                || facts.comparisons(event.arm).any(|it| it.other_side(is_nominee) == Some(TermId::SENDER))
        })
}

/// `None` for an account that differs from call to call, such as the owner of a record.
fn role_name(facts: &Facts, account: TermId) -> Option<String> {
    match facts.terms[account] {
        Term::Load(place) if facts.terms.keys(place).next().is_none() => Some(naming::variable_name(facts, place)),
        Term::Returned(event) => {
            let call = facts[event].call()?;
            let args: Option<Vec<_>> =
                call.args.iter().map(|&arg| Some(facts.terms.constant(arg)?.to_string())).collect();
            let registry = naming::account_name(facts, call.target);
            Some(format!("{registry}.{}({})", call.name.as_deref()?, args?.join(", ")))
        }
        _ => None,
    }
}

/// `_safeMint(to, id); minted[to] += 1;`
fn reentry(facts: &Facts, entry: &Entry) -> Option<Reentry> {
    let hands_over = |(_, call): &(&Event, &Call)| {
        !call.read_only
            && call.payment().is_none_or(|payment| payment.asset == Asset::Ether)
            && matches!(source(facts, call.target), Source::Parameter(_))
            && !facts.is_short_of_gas(call)
            && !facts.shuts_out(call, entry.root)
    };
    let (event, call) = facts.calls_in(entry.id).find(hands_over)?;
    let late = |step: &Event| -> Option<(VariableId, Loc)> {
        let write = step.write().filter(|write| !effects::is_restored(facts, step, write))?;
        Some((facts.terms.variable(write.place)?, own_place(facts, step)))
    };
    Some(Reentry { account: source(facts, call.target), late_changes: facts.after(event).filter_map(late).collect() })
}

/// `amount * pair.quoteReserve() / pair.baseReserve()`
fn quotients(facts: &Facts, entry: &Entry) -> Vec<(usize, usize)> {
    let position = |event: &Event| facts.calls_in(entry.id).position(|(other, _)| other.id == event.id);
    let of_division = |event: &Event| {
        let division = event.arithmetic().filter(|it| it.op == Op::Div)?;
        let Term::Returned(below) = facts.terms[division.right] else { return None };
        let pool = facts[below].call()?.target;
        let (above, _) = facts.answers_in(division.left).find(|(_, call)| call.target == pool)?;
        let is_acted_on = facts.usage(division.result).intersects(Usage::TESTED | Usage::SENT | Usage::STORED);
        (is_acted_on && facts.is_open(event)).then_some((position(above)?, position(&facts[below])?))
    };
    facts.events_of(entry.id).iter().filter_map(of_division).collect()
}
