use miesc_sema::abi::{self, Method};
use miesc_sema::proxy::{Kind, Part};
use rustc_hash::FxHashMap;

use super::{Participant, proxies_and_others};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "proxy-selector-clash",
    weakness: "selector-clash",
    explanation: "Reports a function of a proxy that hides an implementation's function with the same selector.\n\n\
        It is Medium when their signatures differ, and Low when they are the same.",
    confidence: 0.7,
    query: Query::Project(check),
};

fn check(model: &Model, overview: &Overview, out: &mut Sink) {
    let (proxies, others) = proxies_and_others(overview);
    let exposed = methods_of(model, &proxies);
    if exposed.is_empty() {
        return;
    }
    let mut behind: FxHashMap<u32, Vec<_>> = FxHashMap::default();
    for (other, method) in methods_of(model, &others) {
        behind.entry(method.selector()).or_default().push((other, method));
    }
    for ((proxy, part), method) in exposed {
        let Some(rivals) = behind.get(&method.selector()) else { continue };
        let differing = rivals.iter().find(|(_, theirs)| theirs.signature != method.signature);
        // A transparent proxy forwards all calls but its administrator's.
        let is_hidden = |((_, other), theirs): &&(Participant, Method)| {
            *other != Part::Standalone && part != Part::Proxy(Kind::Transparent) && theirs.loc != method.loc
        };
        let Some(((other, _), theirs)) = differing.or_else(|| rivals.iter().find(is_hidden)) else { continue };
        let message = format!(
            "`{}` of the proxy `{}` takes the calls meant for `{}` of `{}`: both are {:#010x}",
            method.signature,
            model[proxy].name(),
            theirs.signature,
            model[*other].name(),
            method.selector()
        );
        out.at(own_place(model, &model[proxy], method.loc), message)
            .severity(if differing.is_some() { Medium } else { Low })
            .note_at(theirs.loc, "this cannot be reached");
    }
}

fn methods_of(model: &Model, contracts: &[Participant]) -> Vec<(Participant, Method)> {
    contracts.iter().flat_map(|&it| abi::methods(model, it.0).into_iter().map(move |method| (it, method))).collect()
}
