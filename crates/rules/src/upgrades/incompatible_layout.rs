use miesc_sema::natspec;
use miesc_views::upgrade::{self, Upgrade, Version};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incompatible-layout",
    weakness: "storage-collision",
    explanation: "Reports a contract whose layout does not continue that of the one named in its `@custom:oz-upgrades-from`.",
    confidence: 0.95,
    query: Query::Project(check),
};

fn check(model: &Model, overview: &Overview, out: &mut Sink) {
    for &(new, _) in &overview.parts {
        let Some(old) = predecessor(model, &model[new]) else { continue };
        let Ok(upgrade) = Upgrade::of_layouts(Version { model, contract: old }, Version { model, contract: new })
        else {
            continue;
        };
        if let Some(fault) = upgrade.faults().next() {
            out.at(model[new].name_loc(), format!("`{}` cannot succeed `{}`: {fault}", upgrade.new, upgrade.old))
                .note_at(model[old].name_loc(), "the version before");
        }
    }
}

fn predecessor(model: &Model, contract: &Contract) -> Option<ContractId> {
    let name = natspec::tag(model, Loc::new(contract.file, contract.ast.span), "oz-upgrades-from")?;
    upgrade::named(model, &name).into_iter().find(|&id| id != contract.id)
}
