use miesc_sema::ir::ExprKind;
use miesc_sema::trace::Loop;
use miesc_syntax::ast::Name;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incomplete-deletion",
    weakness: "incomplete-deletion",
    explanation: "Reports `delete` on a struct or an array that contains a mapping.\n\n\
        The mapping keeps its entries, and they show again when the place is reused.\n\n\
        It is Low if a loop in the same function clears entries of each such mapping, since the code does not show \
        that the loop reaches them all.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const EMPTIED_BY_LOOP: Exception =
    Exception::assumed("emptied-by-loop", "the function's loop clears every entry of the mapping");

/// Structs that nest deeper than this are not looked into.
const MAX_DEPTH: u32 = 8;

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in facts.writes().filter(|(_, write)| write.clears) {
        let Some(ty) = deleted_type(facts, event).filter(|ty| facts.model.contains_mapping(ty)) else { continue };
        let mut mappings = Vec::new();
        collect_mappings(facts.model, ty, 0, &mut mappings);
        let is_emptied =
            !mappings.is_empty() && mappings.iter().all(|it| is_cleared_in_loop(facts, event, write.place, it));
        let message = format!("{} leaves the entries of the mapping inside as they are", quote(facts.model, event.loc));
        out.at(event.loc, message).lowered_by(is_emptied.then_some(EMPTIED_BY_LOOP));
    }
}

fn deleted_type<'f>(facts: &'f Facts, event: &Event) -> Option<&'f Type> {
    let body = facts.model.body(facts[event.frame].function?);
    body.exprs().into_iter().find_map(|expr| match &expr.kind {
        ExprKind::Delete(target) if expr.span.contains(event.loc.span) => Some(&target.ty),
        _ => None,
    })
}

/// The names of the fields that are mappings, at any depth.
fn collect_mappings<'m>(model: &'m Model, ty: &Type, depth: u32, names: &mut Vec<&'m Name>) {
    match ty {
        _ if depth == MAX_DEPTH || !model.contains_mapping(ty) => {}
        Type::Struct(id) => {
            for (name, field) in &model[*id].fields {
                if matches!(field, Type::Mapping { .. }) {
                    names.push(name);
                } else {
                    collect_mappings(model, field, depth + 1, names);
                }
            }
        }
        _ => collect_mappings(model, &ty.element(), depth + 1, names),
    }
}

/// `for (uint256 i; i < club.members.length; i++) delete club.has[club.members[i]];`
fn is_cleared_in_loop(facts: &Facts, deletion: &Event, deleted: TermId, mapping: &Name) -> bool {
    let terms = &facts.terms;
    let is_mapping = |place| matches!(terms[place], Term::Part(_, key) if matches!(&terms[key], Term::Field(name) if name == mapping));
    facts.writes_in(deletion.entry).any(|(event, write)| {
        event.repeat.is_some_and(|repeat| !reads_deleted_list(facts, deletion, deleted, &facts[repeat]))
            && write.value == TermId::ZERO
            && terms.overlap(terms.earlier(write.place), terms.earlier(deleted))
            && terms.enclosing(write.place).skip(1).any(is_mapping)
    })
}

/// After `delete clubs[id]`, a loop over `clubs[id].members` has no rounds.
fn reads_deleted_list(facts: &Facts, deletion: &Event, deleted: TermId, repeat: &Loop) -> bool {
    let mut reads = facts.events[repeat.events.clone()].iter().filter_map(Event::read);
    repeat.events.start > deletion.id.index()
        && reads.any(|place| facts.terms.is_length(place) && facts.terms.overlap(place, deleted))
}
