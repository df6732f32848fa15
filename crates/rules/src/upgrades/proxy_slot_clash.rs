use std::path::Path;

use miesc_sema::layout::{Item, Layouts, Record};
use miesc_sema::proxy::Part;

use super::{Participant, proxies_and_others};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "proxy-slot-clash",
    weakness: "storage-collision",
    explanation: "Reports a variable of a proxy that lies in the same slot as a variable of an implementation.\n\n\
        It is High when the other contract is plainly written for a proxy, and is the only such or in the proxy's \
        folder. It is Medium when it is the only one that could be meant, and Low when none is known.\n\n\
        It lets pass a proxy whose variables some contract repeats, as when both inherit them.",
    confidence: 0.7,
    query: Query::Project(check),
};

const VARIABLES_REPEATED: Exception =
    Exception::proved("variables-repeated", "another contract declares the proxy's variables in the same slots");

/// A final contract that has variables in storage.
struct Stateful<'m> {
    contract: &'m Contract<'m>,
    is_implementation: bool,
    storage: Record,
}

fn check(model: &Model, overview: &Overview, out: &mut Sink) {
    let (proxies, others) = proxies_and_others(overview);
    let proxies = stateful(model, &proxies);
    if proxies.is_empty() {
        return;
    }
    let others = stateful(model, &others);
    for proxy in &proxies {
        let used: Vec<_> = proxy.storage.items.iter().filter(|item| !item.is_gap()).collect();
        let Some(first) = used.first() else { continue };
        let is_repeated = others.iter().any(|other| repeats(other, &used));
        if !out.lets_pass_at(first.loc, is_repeated.then_some(VARIABLES_REPEATED)) {
            report(model, proxy.contract, &used, &candidates(model, proxy.contract, &others), out);
        }
    }
}

fn stateful<'m>(model: &'m Model, contracts: &[Participant]) -> Vec<Stateful<'m>> {
    let (layouts, mut found) = (Layouts::new(model), Vec::new());
    for &(id, part) in contracts {
        if let Ok(layout) = layouts.contract(id)
            && !layout.storage.items.is_empty()
        {
            let is_implementation = matches!(part, Part::Implementation { .. });
            found.push(Stateful { contract: &model[id], is_implementation, storage: layout.storage });
        }
    }
    found
}

/// Whether the other contract's variable is the proxy's own again, or room that is left for it.
fn is_compatible(ours: &Item, theirs: &Item) -> bool {
    theirs.is_gap()
        || (ours.start, ours.end) == (theirs.start, theirs.end)
            && ours.name.trim_matches('_') == theirs.name.trim_matches('_')
}

fn repeats(other: &Stateful, used: &[&Item]) -> bool {
    used.iter().all(|ours| other.storage.overlapping(ours).iter().any(|theirs| is_compatible(ours, theirs)))
}

/// The contracts that may be meant to run behind a proxy.
fn candidates<'o, 'm>(model: &Model, proxy: &Contract, others: &'o [Stateful<'m>]) -> Vec<&'o Stateful<'m>> {
    if let [only] = others {
        return vec![only];
    }
    let mut implementations: Vec<_> = others.iter().filter(|other| other.is_implementation).collect();
    if implementations.len() > 1 {
        let folder = |contract: &Contract| Path::new(&model.file(contract.file).path).parent();
        implementations.retain(|other| folder(other.contract) == folder(proxy));
    }
    implementations
}

fn report(model: &Model, proxy: &Contract, used: &[&Item], candidates: &[&Stateful], out: &mut Sink) {
    let name = proxy.name();
    if candidates.is_empty() {
        let Item { name: variable, start, loc, .. } = used[0];
        let message = format!(
            "the proxy `{name}` keeps `{variable}` in slot {}, which every implementation must leave alone",
            start.slot
        );
        out.at(own_place(model, proxy, *loc), message).severity(Low);
    }
    for other in candidates {
        for ours in used {
            let Some(theirs) = other.storage.overlapping(ours).iter().find(|it| !is_compatible(ours, it)) else {
                continue;
            };
            let message = format!(
                "`{}` of the proxy `{name}` shares slot {} with `{}` of `{}`",
                ours.name,
                ours.start.slot,
                theirs.name,
                other.contract.name()
            );
            out.at(own_place(model, proxy, ours.loc), message)
                .severity(if other.is_implementation { High } else { Medium })
                .note_at(theirs.loc, "a write to this overwrites it");
            return;
        }
    }
}
