//! The `upgrade-guard` analyzer: proxies, and the contracts that run behind them.

mod clashes;
mod implementation;
mod initializers;
mod parents;

use miesc_review::natspec;
use miesc_review::proxy::{Kind, Proxy};

use crate::advice::report_distinct;
use crate::prelude::*;

pub struct UpgradeGuard;

impl Analyzer for UpgradeGuard {
    fn info(&self) -> Info {
        Info::built_in("upgrade-guard", Layer::Review, Technique::Static, Cost::Instant)
    }

    fn checks(&self) -> Vec<Check> {
        [initializers::CHECKS, parents::CHECKS, implementation::CHECKS, clashes::CHECKS].concat()
    }

    fn inspector(&self) -> Option<&dyn AnyInspector> {
        Some(self)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        cx.inspect(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Proxy(Kind),
    Implementation { upgrades_itself: bool },
    Other,
}

pub struct Reviewed {
    contract: ContractId,
    part: Part,
    found: Vec<Observation>,
}

impl Inspector for UpgradeGuard {
    type Notes = Option<Reviewed>;

    fn contract(&self, facts: &Facts, _: &Context) -> Self::Notes {
        let model = facts.model;
        // A base leaves its set-up to its heirs.
        let is_final = |it: &&Contract| {
            model.is_deployable(it.id) && it.heirs.iter().all(|&heir| !model.file(model[heir].file).in_scope)
        };
        let contract = facts.contract.map(|id| &model[id]).filter(is_final)?;
        let upgrades_itself = proxy::upgrades_itself(facts);
        let part = match Proxy::of(facts) {
            _ if upgrades_itself || proxy::is_written_for_proxy(model, contract.id) => {
                Part::Implementation { upgrades_itself }
            }
            Some(proxy) => Part::Proxy(proxy.kind),
            None => Part::Other,
        };
        let mut found = implementation::open_upgrades(facts, contract);
        if matches!(part, Part::Implementation { .. }) {
            found.extend(initializers::check(facts, contract));
            found.extend(parents::check(facts, contract));
            found.extend(implementation::check(facts, contract, upgrades_itself));
        }
        Some(Reviewed { contract: contract.id, part, found })
    }

    fn conclude(&self, model: &Model, notes: Vec<Self::Notes>, cx: &Context) {
        let reviewed: Vec<_> = notes.into_iter().flatten().collect();
        for Reviewed { contract, part, .. } in &reviewed {
            let part = match part {
                Part::Proxy(kind) => kind.name(),
                Part::Implementation { upgrades_itself: true } => "UUPS implementation",
                _ => continue,
            };
            cx.note(format!("{} is a {part}", model[*contract].name()));
        }
        let clashes = clashes::check(model, &reviewed);
        report_distinct(cx, reviewed.into_iter().flat_map(|it| it.found).chain(clashes).collect());
    }
}

/// Whether an annotation on a function, or on its contract, accepts a fault.
fn function_allows(model: &Model, function: FunctionId, fault: &str) -> bool {
    natspec::allows(model, model[function].loc(), fault)
        || model[function].site.contract.is_some_and(|contract| contract_allows(model, contract, fault))
}

fn contract_allows(model: &Model, contract: ContractId, fault: &str) -> bool {
    natspec::allows(model, Loc::new(model[contract].file, model[contract].ast.span), fault)
}

/// The functions and modifiers on the way to a step.
fn callers(facts: &Facts, event: &Event) -> impl Iterator<Item = FunctionId> {
    facts.call_stack(event.frame, event.loc).filter_map(|(function, _)| function)
}
