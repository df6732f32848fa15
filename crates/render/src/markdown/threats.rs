//! The threat model's part of the client report.

use std::collections::BTreeSet;

use miesc_findings::threats::{Impact, Role, ThreatModel};

use super::Page;
use super::escape::{code, sentence};

pub(super) fn chapter(page: &mut Page, model: &ThreatModel) {
    let open = model.threats.iter().filter(|threat| threat.mitigation.is_none() || !threat.findings.is_empty());
    page.heading(2, "Threat model");
    page.table(["Role", "If its key is stolen, it can", "Granted by"], model.roles.iter().map(role));
    let assets = model.assets.iter().map(|it| [sentence(&it.contract), code(&it.name), names(&it.moved_by)]);
    page.table(["Contract", "Asset", "Moved by"], assets);
    let threats = open.map(|threat| {
        let mitigation = threat.mitigation.as_deref().map_or("None in the code".to_owned(), sentence);
        [threat.category.name().to_owned(), sentence(&threat.description), mitigation, names(&threat.findings)]
    });
    page.table(["Kind", "Open threat", "Mitigation", "Findings"], threats);
}

fn role(role: &Role) -> [String; 3] {
    let by_impact = [Impact::Code, Impact::Funds, Impact::Roles, Impact::Settings].map(|impact| {
        (impact.name(), names(role.powers.iter().filter(|it| it.impact == impact).map(|it| &it.function)))
    });
    let powers = by_impact.into_iter().chain([("take the role of", names(&role.can_take))]);
    let powers: Vec<_> =
        powers.filter(|(_, how)| !how.is_empty()).map(|(what, how)| format!("{what}: {how}")).collect();
    let granted_by = match (&role.granted_by[..], role.in_scope) {
        ([], true) => "Fixed at deployment".to_owned(),
        ([], false) => "Code out of scope".to_owned(),
        (grants, _) => names(grants.iter().map(|grant| &grant.function)),
    };
    [code(&role.id()), powers.join("; "), granted_by]
}

fn names<'a>(all: impl IntoIterator<Item = &'a String>) -> String {
    all.into_iter().collect::<BTreeSet<_>>().into_iter().map(|name| code(name)).collect::<Vec<_>>().join(", ")
}
