//! The threat model's part of the client report.

use std::collections::BTreeSet;

use miesc_findings::threats::{Access, EntryPoint, Impact, Role, Threat, ThreatModel};

use super::Page;
use super::escape::{code, sentence};
use crate::blocks::grouped;
use crate::threat_model::standing;

pub(super) fn chapter(page: &mut Page, model: &ThreatModel) {
    let open = model.threats.iter().filter(|threat| threat.mitigation.is_none() || !threat.findings.is_empty());
    page.heading(2, "Threat model");
    let without_role = model.entry_points.iter().filter(|entry| entry.access != Access::Role);
    let callers = grouped(without_role, |entry| (&entry.contract, callers(entry))).into_iter();
    let rows = callers.map(|((contract, who), entries)| {
        [code(contract), sentence(&who), names(entries.iter().map(|it| &it.function))]
    });
    page.table(["Contract", "Caller with no role", "Can call"], rows);
    page.table(["Role", "If its key is stolen, it can", "Granted by"], model.roles.iter().map(role));
    let assets = model.assets.iter().map(|it| [sentence(&it.contract), code(&it.name), names(&it.moved_by)]);
    page.table(["Contract", "Asset", "Moved by"], assets);
    // A report of version 0.1.0 has no kinds.
    let kind = |threat: &Threat| if threat.kind.is_empty() { threat.description.clone() } else { threat.kind.clone() };
    let mut rows = Vec::new();
    for ((category, kind, standing), alike) in grouped(open, |it| (it.category, kind(it), standing(it))) {
        let (contracts, findings) = (alike.iter().map(|it| &it.contract), alike.iter().flat_map(|it| &it.findings));
        rows.push([
            category.name().to_owned(),
            sentence(&kind),
            names(contracts),
            sentence(&standing),
            names(findings),
        ]);
    }
    page.table(["Kind", "Open threat", "In", "Mitigation", "Findings"], rows);
}

fn callers(entry: &EntryPoint) -> String {
    let who = if entry.callers.is_empty() { entry.access.name() } else { &entry.callers };
    if entry.assumptions.is_empty() {
        who.to_owned()
    } else {
        format!("{who}, assuming that {}", entry.assumptions.join(" and "))
    }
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
