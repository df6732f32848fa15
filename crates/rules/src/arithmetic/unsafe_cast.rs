use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unsafe-cast",
    weakness: "unsafe-cast",
    explanation: "Reports a conversion that cuts short, or changes the sign of, a number that the caller picks.\n\n\
        No compiler checks conversions. It is Medium when the converted number is stored or paid while the whole one \
        is used as well, so that the two can disagree.\n\n\
        It lets pass a number that is bounded first or compared with its conversion, and hashes and addresses.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let mut reported = None;
    for event in facts.events.iter().filter(|event| facts.is_open(event)) {
        let EventKind::Narrowing { value, from, to } = event.kind else { continue };
        let origin = terms.origin(value);
        let is_amount = origin.contains(Origin::ARGUMENT)
            && !origin.intersects(Origin::HASHED | Origin::TIMESTAMP)
            && to.bits >= 32
            && to.bits != 160
            && to.bits < 256;
        if reported == Some(event.entry)
            || !is_amount
            || from.signed
            || facts.bounds(event).max(value).min(from.max()) <= to.max()
        {
            continue;
        }
        let cut = terms.find(&Term::Narrow(to, value)).unwrap_or(value);
        let is_check = |atom| match terms[atom] {
            Term::Binary(Op::Eq, a, b) => (a, b) == (value, cut),
            Term::Binary(Op::Lt, a, b) => to.signed && (a, b) == (cut, TermId::ZERO),
            _ => false,
        };
        let steps = || facts.events_of(event.entry).iter();
        if steps()
            .filter_map(Event::condition)
            .any(|condition| terms.search(condition, &mut |atom| is_check(atom)).is_some())
        {
            continue;
        }
        let effects: Vec<_> = steps()
            .filter_map(|step| {
                step.write().map(|write| write.value).or(step.call().and_then(Call::payment).map(|it| it.amount))
            })
            .collect();
        let is_kept = effects.iter().any(|&effect| terms.ingredients(effect).contains(&cut));
        let is_input = |part| {
            part == value
                || terms.origin(part) == Origin::ARGUMENT
                    && matches!(terms.sort(part), Sort::Int(_))
                    && terms.mentions(value, part)
        };
        let whole_is_used = cut == value
            || effects
                .iter()
                .any(|&effect| terms.ingredients(effect).into_iter().any(is_input) && !terms.mentions(effect, cut));
        if is_kept {
            reported = Some(event.entry);
            let message = format!(
                "a caller of `{}` can pass a number that {} does not preserve",
                facts.name(event.entry),
                quote(facts.model, event.loc)
            );
            out.step(facts, event, message).if_open(facts, event, if whole_is_used { Medium } else { Low });
        }
    }
}
