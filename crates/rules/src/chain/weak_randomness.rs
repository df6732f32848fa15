use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "weak-randomness",
    weakness: "weak-randomness",
    explanation: "Reports a draw made from a block's hash, time, number or producer, or from a seed in storage.\n\n\
        A draw is a remainder, a few bits, or a comparison of such a value or of its hash. A contract in the same block \
        computes the same value, and the block's producer can choose it.\n\n\
        It lets pass a hash that serves as an id, and the position of a time within a period.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const POSITION_IN_PERIOD: Exception = Exception::proved(
    "position-in-period",
    "the remainder is a position within a period, or a step in working out a date",
);

const SEEDED: Origin = Origin::BLOCK.union(Origin::STORED_ENTROPY).union(Origin::STORED_TIME);

fn check(facts: &Facts, out: &mut Sink) {
    let has_stakes = facts.payments().next().is_some();
    let mut drawn_cells = Vec::new();
    for entry in &facts.entries {
        let mut reported = Vec::new();
        for event in facts.events_of(entry.id).iter().filter(|event| is_position_in_period(facts, event)) {
            let _ = out.lets_pass(facts, event, Some(POSITION_IN_PERIOD));
        }
        for (draw, seed) in
            facts.events_of(entry.id).iter().filter_map(|event| Some((event, drawn_from(facts, event)?)))
        {
            // One seed that is cut into several outcomes is one bug.
            let stored: Vec<_> = facts
                .sources(seed)
                .filter(|&it| is_seeded(facts, it) || is_of_own_seed(facts, seed))
                .map(|place| facts.cell(place))
                .collect();
            let mut sources = sources(facts, draw, seed);
            if sources.is_empty() && stored.iter().all(|cell| drawn_cells.contains(cell)) {
                continue;
            }
            drawn_cells.extend(stored);
            let first = if sources.is_empty() { draw } else { sources.remove(0) };
            if reported.contains(&first.id) {
                continue;
            }
            reported.push(first.id);
            let source = if facts.origin(seed).intersects(SEEDED) { "values of the block" } else { "its own storage" };
            let message =
                format!("`{}` makes a draw from {source}, which others can predict or choose", facts.name(entry.id));
            let decides = has_stakes && facts.events_of(entry.id).iter().any(Event::acts);
            let report = out.step(facts, first, message).severity(if decides { High } else { Medium });
            for source in sources {
                report.note(facts, source, "this goes into the draw too");
            }
            for (stored, _) in facts
                .sources(seed)
                .flat_map(|place| facts.writers(place))
                .filter(|(_, write)| facts.origin(write.value).intersects(Origin::BLOCK))
            {
                report.note(facts, stored, "this is stored for the draw, where everyone can read it");
            }
            report.note(facts, draw, "the draw is made here");
        }
    }
}

fn is_seeded(facts: &Facts, place: TermId) -> bool {
    facts.writers(place).any(|(_, write)| facts.origin(write.value).intersects(SEEDED))
}

/// The value that a step reduces to an outcome.
fn drawn_from(facts: &Facts, event: &Event) -> Option<TermId> {
    let terms = &facts.terms;
    let looks_random = |term| {
        let origin = facts.origin(term);
        origin.intersects(Origin::ENTROPY | Origin::STORED_ENTROPY)
            || origin.contains(Origin::HASHED) && origin.intersects(SEEDED)
    };
    match event.kind {
        EventKind::Arithmetic(Arithmetic { op: Op::Mod | Op::BitAnd, left, .. }) if looks_random(left) => Some(left),
        // `block.timestamp % players.length`
        EventKind::Arithmetic(Arithmetic { op: Op::Mod, left, .. }) if facts.origin(left).intersects(Origin::BLOCK) => {
            (!is_position_in_period(facts, event)).then_some(left)
        }
        EventKind::Arithmetic(Arithmetic { op: Op::Mod, left, result, .. }) if is_of_own_seed(facts, left) => {
            let decides =
                |(payment, _): (&Event, _)| facts.conditions(payment.arm).any(|it| terms.mentions(it, result));
            facts.payments_in(event.entry).any(decides).then_some(left)
        }
        EventKind::Narrowing { value, to, .. } if to.bits < 160 && looks_random(value) => Some(value),
        // Traits that are stored whole, and cut into outcomes off the chain.
        EventKind::Write(Write { value, place, .. })
            if terms.origin(value).contains(Origin::HASHED | Origin::ENTROPY) =>
        {
            let is_drawn_later = facts.readers(place).any(|(reader, _)| facts.writes_in(reader.entry).next().is_some());
            // `commitments[oracle.request(nonce)] = keccak256(nonce)` waits for a draw that is made elsewhere.
            let is_request = terms.keys(place).any(|key| terms.origin(key).contains(Origin::RETURNED));
            (!is_drawn_later && !is_request && terms.keys(place).next().is_some()).then_some(value)
        }
        EventKind::Condition(condition, _) if facts.origin(condition).intersects(Origin::ENTROPY) => {
            let side = |atom| match terms[atom] {
                Term::Binary(Op::Eq | Op::Lt, a, b)
                    if b != TermId::ZERO
                        && facts.origin(atom).contains(Origin::STATE) | terms.constant(b).is_some() =>
                {
                    [a, b].into_iter().find(|&side| is_random_number(facts, side))
                }
                _ => None,
            };
            let pays = facts.after(event).any(|later| later.call().and_then(Call::payment).is_some());
            terms.search(condition, &mut |atom| side(atom).is_some()).and_then(side).filter(|_| pays)
        }
        _ => None,
    }
}

/// The length of a list says nothing of the block's hash that is in it.
fn is_random_number(facts: &Facts, term: TermId) -> bool {
    facts.origin(term).contains(Origin::ENTROPY)
        && facts.terms.sort(term) != Sort::Address
        && !facts.is_made_from(term, |id| matches!(facts.terms[id], Term::Part(_, TermId::LENGTH)))
}

/// `block.timestamp % 1 days`, or `now - now % period`. A draw has few outcomes, or picks from a list.
fn is_position_in_period(facts: &Facts, event: &Event) -> bool {
    let terms = &facts.terms;
    let Some(&Arithmetic { op: Op::Mod, left, right, result, .. }) = event.arithmetic() else { return false };
    let origin = facts.origin(left);
    if !origin.intersects(Origin::BLOCK) || origin.intersects(Origin::ENTROPY | Origin::STORED_ENTROPY | Origin::HASHED)
    {
        return false;
    }
    let rounds_down = terms.find(&Term::Binary(Op::Sub, left, result)).is_some();
    let has_few_outcomes =
        terms.constant(right).is_some_and(|modulus| modulus <= U256::from(1000) && !is_calendar(facts, left, modulus));
    rounds_down || !has_few_outcomes && !facts.sources(right).any(|place| terms.is_length(place))
}

/// A hash of a number that the contract keeps and stirs itself, which everyone can read.
fn is_of_own_seed(facts: &Facts, term: TermId) -> bool {
    let is_stirred = |place| facts.updaters(place).any(|(_, write)| facts.accumulates(write));
    let origin = facts.origin(term);
    origin.contains(Origin::HASHED)
        && !origin.intersects(Origin::ARGUMENT | Origin::RETURNED | Origin::LOOKED_UP)
        && facts.sources(term).next().is_some()
        && facts.sources(term).all(is_stirred)
}

/// Dates are worked out with divisions, and with these remainders.
fn is_calendar(facts: &Facts, time: TermId, modulus: U256) -> bool {
    let is_derived =
        facts.terms.ingredients(time).into_iter().any(|id| {
            matches!(facts.terms[id], Term::Binary(Op::Div | Op::Sub, ..) | Term::Varying(..) | Term::Opaque(_))
        });
    is_derived || modulus % U256::from(60) == U256::ZERO
}

/// The steps that read the block for a draw, its hashes first and then the latest, one for each line.
fn sources<'f>(facts: &'f Facts, draw: &'f Event, seed: TermId) -> Vec<&'f Event> {
    let terms = &facts.terms;
    let mut parts = vec![seed];
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        next += 1;
        let operands = terms[part].operands().filter(|&operand| terms.origin(operand).intersects(Origin::BLOCK));
        parts.extend(operands.filter(|operand| !parts.contains(operand)).collect::<Vec<_>>());
    }
    let reads_block =
        |term| matches!(terms[term], Term::Env(_) | Term::Apply(Builtin::BlockHash, _)) && parts.contains(&term);
    let mut seen = rustc_hash::FxHashSet::default();
    let is_new =
        |event: &&Event| matches!(event.kind, EventKind::Compute(term) if reads_block(term) && seen.insert(term));
    let mut sources: Vec<_> = facts.before(draw).rev().filter(is_new).collect();
    sources.sort_by_key(
        |event| !matches!(event.kind, EventKind::Compute(term) if terms.origin(term).contains(Origin::ENTROPY)),
    );
    sources.dedup_by_key(|event| (event.loc.file, facts.model.file(event.loc.file).source.line(event.loc.span.start)));
    sources
}
