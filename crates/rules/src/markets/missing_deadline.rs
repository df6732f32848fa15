use miesc_sema::interfaces::exchanges::trade;
use miesc_syntax::ast::Name;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-deadline",
    weakness: "missing-deadline",
    explanation: "Reports a deadline that can never pass, so that a transaction can be held back until its terms are poor.\n\n\
        A trade whose deadline is the block's own time or a huge number is Low. A function that takes a parameter \
        named like `deadline` or `expiry`, and never compares it with the time, is Medium: its callers and signers \
        count on a protection that is not there.\n\n\
        It lets pass a deadline that is stored, is handed on to other code, or is the key of a record.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const ENFORCED: Exception = Exception::proved("enforced", "the deadline is compared with the time");
const ENFORCED_ELSEWHERE: Exception =
    Exception::assumed("enforced-elsewhere", "the deadline is only meant for another function, which checks it");
const HANDED_ON: Exception = Exception::proved("handed-on", "the deadline is stored or given to other code");
const SELECTS_RECORD: Exception = Exception::proved("selects-record", "the value is the key of a stored record");

/// In lower case, with no underscores.
const DEADLINE_NAMES: [&str; 6] = ["deadline", "expiry", "expiration", "expires", "validuntil", "validbefore"];
/// How deep in a struct a deadline is looked for.
const MAX_DEPTH: u32 = 3;

fn check(facts: &Facts, out: &mut Sink) {
    check_trades(facts, out);
    for (entry, function) in facts.entry_points().filter(|(_, function)| !function.is_read_only()) {
        check_parameters(facts, entry, function, out);
    }
}

/// `router.swapExactTokensForTokens(amount, least, path, to, block.timestamp)`
fn check_trades(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls() {
        let Some(deadline) = trade(facts, call).and_then(|trade| trade.deadline) else { continue };
        if facts.terms.origin(deadline).difference(Origin::TIMESTAMP).is_empty() {
            let message = format!("the deadline `{}` is met whenever this trade is included", facts.show(deadline));
            out.call(facts, event, message).severity(Low);
        }
    }
}

/// A parameter that is named like a deadline, or such a field of one.
struct Deadline<'m> {
    written: String,
    /// The struct that has it as a field.
    record: Option<&'m Type>,
    /// The parameter and each field on the way to the deadline, as far as any code reads them.
    path: Vec<TermId>,
    /// `None` if no code reads it.
    value: Option<TermId>,
}

/// `function join(uint256 amount, uint64 deadline) external { stake[msg.sender] += amount; }`
fn check_parameters(facts: &Facts, entry: &Entry, function: &Function, out: &mut Sink) {
    let Some(effect) = facts.events_of(entry.id).iter().find(|event| event.acts()) else { return };
    if entry.truncated || !entry.missing_code.is_empty() || !entry.unfollowed.is_empty() {
        return;
    }
    for (position, parameter) in function.ast.params.iter().enumerate() {
        let (Some(name), Some(deadline)) = (&parameter.name, deadline_in(facts, function, position)) else { continue };
        let loc = Loc::new(function.site.file, name.span);
        let exception = exception(facts, entry, &deadline).or_else(|| enforced_elsewhere(facts, deadline.record?));
        if !out.lets_pass_at(loc, exception) {
            let (function, written) = (function.name(), deadline.written);
            let message = format!("`{function}` never compares `{written}` with the time, so it runs however late");
            out.at(loc, message).if_open(facts, effect, Medium).lowered_by(exception);
        }
    }
}

fn deadline_in<'f>(facts: &'f Facts, function: &'f Function, position: usize) -> Option<Deadline<'f>> {
    let name = &function.ast.params[position].name.as_ref()?.name;
    let way = way_to_deadline(facts.model, name, function.params.get(position)?, 0)?;
    let mut value = facts.terms.find(&Term::Param(function.id, position));
    let mut path = Vec::from_iter(value);
    for &(field, _) in &way[1..] {
        let key = facts.terms.find(&Term::Field(field.clone()));
        value = value.zip(key).and_then(|(record, key)| facts.terms.find(&Term::Part(record, key)));
        path.extend(value);
    }
    let written = way.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(".");
    Some(Deadline { written, record: way.iter().nth_back(1).map(|&(_, ty)| ty), path, value })
}

/// The names in `order.terms.deadline`, each with its type.
fn way_to_deadline<'m>(
    model: &'m Model,
    name: &'m Name,
    ty: &'m Type,
    depth: u32,
) -> Option<Vec<(&'m Name, &'m Type)>> {
    match ty {
        Type::Int(_) => {
            let plain = name.replace('_', "").to_lowercase();
            DEADLINE_NAMES.iter().any(|known| plain.contains(known)).then(|| vec![(name, ty)])
        }
        Type::Struct(id) if depth < MAX_DEPTH => {
            let mut fields = model[*id].fields.iter();
            let inner = fields.find_map(|(field, ty)| way_to_deadline(model, field, ty, depth + 1))?;
            Some([(name, ty)].into_iter().chain(inner).collect())
        }
        _ => None,
    }
}

fn exception(facts: &Facts, entry: &Entry, deadline: &Deadline) -> Option<Exception> {
    if is_compared_with_time(facts, entry, deadline) {
        return Some(ENFORCED);
    }
    let steps = facts.events_of(entry.id);
    let is_handed_on = |value| carries(facts, value, deadline);
    // `isUsed[keccak256(abi.encode(amount, deadline))] = true` keeps the deadline for nobody.
    let is_digest = |value| matches!(facts.terms[facts.terms.unfolded(value)], Term::Apply(Builtin::Hash, _));
    let is_read_elsewhere = |place| facts.readers(place).any(|(reader, _)| is_by_another(facts, entry, reader));
    let hands_on = |step: &Event| match &step.kind {
        EventKind::Write(write) => {
            let names_record = |key| is_handed_on(key) && (!is_digest(key) || is_read_elsewhere(write.place));
            is_handed_on(write.value) || facts.terms.keys(write.place).any(names_record)
        }
        // A wallet that is asked about a signature sees only the digest.
        EventKind::Call(call) if call.read_only => call.args.iter().any(|&it| is_handed_on(it) && !is_digest(it)),
        EventKind::Call(call) => {
            call.kind == CallKind::Delegate || call.args.iter().chain(&call.data).any(|&it| is_handed_on(it))
        }
        EventKind::Compute(term) => matches!(facts.terms[*term], Term::Unknown(..)) && is_handed_on(*term),
        _ => false,
    };
    if steps.iter().any(hands_on) {
        return Some(HANDED_ON);
    }
    // `strikes[expiry]`, where the date names a series of options.
    let is_selected = |place| {
        let is_own_marker = || {
            let mut writers = facts.writers(place).peekable();
            writers.peek().is_some() && writers.all(|(writer, _)| writer.entry == entry.id)
        };
        facts.terms.keys(place).any(|key| is_handed_on(key) && (!is_digest(key) || !is_own_marker()))
    };
    steps.iter().filter_map(Event::read).any(is_selected).then_some(SELECTS_RECORD)
}

fn is_by_another(facts: &Facts, entry: &Entry, step: &Event) -> bool {
    step.entry != entry.id && facts.events_of(step.entry).iter().any(Event::acts)
}

/// `cancel(order)` has no use for the deadline that `fill(order)` checks.
fn enforced_elsewhere(facts: &Facts, record: &Type) -> Option<Exception> {
    let enforces = |(entry, function): (&Entry, &Function)| {
        let mut deadlines =
            (0..function.ast.params.len()).filter_map(|position| deadline_in(facts, function, position));
        deadlines.any(|deadline| deadline.record == Some(record) && is_compared_with_time(facts, entry, &deadline))
    };
    facts.entry_points().any(enforces).then_some(ENFORCED_ELSEWHERE)
}

/// Whether a value has the deadline in it, alone or within its struct. A signer does not, although the message has.
fn carries(facts: &Facts, value: TermId, deadline: &Deadline) -> bool {
    let terms = &facts.terms;
    let ingredients = terms.ingredients(value);
    let is_used_whole = |&whole: &TermId| {
        let field_uses = ingredients.iter().filter(|&&id| matches!(terms[id], Term::Part(base, _) if base == whole));
        ingredients.iter().filter(|&&id| id == whole).count() > field_uses.count()
    };
    let is_folded = terms.origin(value).contains(Origin::FOLDED)
        && deadline.path.last().is_some_and(|&nearest| facts.flows_into(nearest, value));
    !terms.origin(value).contains(Origin::SIGNER) && (is_folded || deadline.path.iter().any(is_used_whole))
}

fn is_compared_with_time(facts: &Facts, entry: &Entry, deadline: &Deadline) -> bool {
    let may_be_time = Origin::BLOCK | Origin::STORED_TIME | Origin::RETURNED | Origin::UNKNOWN;
    let conditions = facts.events_of(entry.id).iter().filter_map(Event::condition);
    conditions.flat_map(|condition| facts.terms.atoms(condition, true)).any(|(atom, _)| {
        let origin = facts.origin(atom);
        origin.intersects(may_be_time)
            && !origin.contains(Origin::SIGNER)
            && facts.depends_on(atom, |id| Some(id) == deadline.value)
            && !deadline.value.is_some_and(|value| super::is_look_ahead(facts, atom, value))
    })
}
