//! The threat model in words. It leads with who can do what.

use miesc_findings::threats::{Access, AssetKind, EntryPoint, Impact, Role, Threat, ThreatModel};

use super::{Document, diagram};
use crate::blocks::{Block, code, codes, grouped, section};

/// The gravest effects of a power are shown, and JSON has the rest.
const MAX_EFFECTS: usize = 3;

pub(super) fn blocks(document: &Document) -> Vec<Block> {
    let model = document.model;
    let count = |access| model.entry_points.iter().filter(|entry| entry.access == access).count();
    let (guarded, unknown) = (count(Access::Role), count(Access::Unknown));
    let real = model.threats.iter().filter(|threat| !threat.findings.is_empty()).count();
    let lead = Block::Sentence(format!(
        "Entry points: {}, of which {} need no role, {guarded} need one, and {unknown} have unknown callers. \
         Roles: {}. Threats with a finding: {real} of {}.{}",
        model.entry_points.len(),
        model.entry_points.len() - guarded - unknown,
        model.roles.len(),
        model.threats.len(),
        if document.complete { "" } else { " Some code could not be read, so the model is incomplete." }
    ));
    let is_open = |access| !matches!(access, Access::Role | Access::Unknown);
    let sections = [
        vec![lead],
        section("What anyone can call", vec![callers(model, is_open)]),
        section("What only a role can call", vec![callers(model, |access| access == Access::Role)]),
        section("What has unknown callers", vec![callers(model, |access| access == Access::Unknown)]),
        section("What this assumes", assumptions(&model.entry_points)),
        diagram::of(model).map(Block::Mermaid).into_iter().collect(),
        section("What each key can do", model.roles.iter().flat_map(role).collect()),
        section("Assets", vec![assets(model)]),
        section("Trust boundaries", vec![dependencies(model)]),
        section("Threats", threats(document)),
    ];
    sections.into_iter().flatten().collect()
}

fn callers(model: &ThreatModel, is_wanted: fn(Access) -> bool) -> Block {
    let entries = model.entry_points.iter().filter(|entry| is_wanted(entry.access));
    let name = |entry: &EntryPoint| code(&entry.function) + if entry.payable { " (payable)" } else { "" };
    let mut rows = Vec::new();
    for (contract, mut entries) in grouped(entries, |entry| &entry.contract) {
        entries.sort_by_key(|entry| entry.access);
        for ((callers, is_assumed), alike) in grouped(entries, |it| (&it.callers, !it.assumptions.is_empty())) {
            let names: Vec<_> = grouped(alike, |it| name(it)).into_iter().map(|(name, _)| name).collect();
            rows.push(vec![
                code(contract),
                callers.clone() + if is_assumed { " (assumed)" } else { "" },
                names.join(", "),
            ]);
        }
    }
    Block::Table(&["Contract", "Caller", "Functions"], rows)
}

fn assumptions(entries: &[EntryPoint]) -> Vec<Block> {
    let all = entries.iter().flat_map(|entry| entry.assumptions.iter().map(move |it| (it, &entry.contract)));
    let item = |(assumption, users): (&String, Vec<(_, &String)>)| {
        Block::Item(format!("In {}: {assumption}.", codes(users.into_iter().map(|(_, contract)| contract))), Vec::new())
    };
    grouped(all, |(assumption, _)| *assumption).into_iter().map(item).collect()
}

fn role(role: &Role) -> Vec<Block> {
    let givers = grouped(&role.granted_by, |grant| giver(grant.access, &grant.roles)).into_iter();
    let grants: Vec<_> =
        givers.map(|(who, grants)| format!("{who} with {}", codes(grants.iter().map(|it| &it.function)))).collect();
    let mut about = match role.in_scope {
        false => "It is kept out of scope, so who gives it is unknown.".to_owned(),
        true if grants.is_empty() => "No function gives it after deployment.".to_owned(),
        true => format!("It is given by {}.", grants.join("; by ")),
    };
    if !role.can_take.is_empty() {
        about += &format!(" It can also become {}.", codes(&role.can_take));
    }
    // Plain settings are many, and their names say what they set.
    let (settings, graver): (Vec<_>, Vec<_>) =
        role.powers.iter().partition(|it| it.impact == Impact::Settings && it.delay.is_none());
    let mut rows = Vec::new();
    for power in graver {
        let which = power.delay.iter().cloned().chain([effects(&power.effects)]).collect::<Vec<_>>().join("; ");
        rows.push(vec![power.impact.name().to_owned(), code(&format!("{}.{}", power.contract, power.function)), which]);
    }
    for (contract, powers) in grouped(settings, |power| &power.contract) {
        let (with, which) = match powers.as_slice() {
            [only] => (code(&format!("{contract}.{}", only.function)), effects(&only.effects)),
            _ => (code(contract), codes(powers.iter().map(|power| &power.function))),
        };
        rows.push(vec![Impact::Settings.name().to_owned(), with, which]);
    }
    vec![Block::Heading(code(&role.id())), Block::Sentence(about), Block::Table(&["Can", "With", "Which"], rows)]
}

fn giver(access: Access, roles: &[String]) -> String {
    let open = (access != Access::Role || roles.is_empty()).then(|| access.name().to_owned());
    open.into_iter().chain(roles.iter().map(|role| code(role))).collect::<Vec<_>>().join(" or ")
}

fn effects(all: &[String]) -> String {
    match all.split_at_checked(MAX_EFFECTS) {
        Some((first, rest @ [_, _, ..])) => format!("{}, and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}

fn assets(model: &ThreatModel) -> Block {
    let rows = model.assets.iter().map(|asset| {
        let what = match asset.kind {
            AssetKind::Ether => "ether".to_owned(),
            AssetKind::Token => format!("the token {}", code(&asset.name)),
            AssetKind::Balances => format!("the balances in {}", code(&asset.name)),
        };
        vec![code(&asset.contract), what, codes(&asset.moved_by)]
    });
    Block::Table(&["Contract", "Asset", "Moved by"], rows.collect())
}

fn dependencies(model: &ThreatModel) -> Block {
    let rows = model.dependencies.iter().map(|it| {
        let within = it.implemented_by.as_ref().map_or("outside".to_owned(), |name| code(name));
        let name = format!("{} ({within}{})", code(&it.name), if it.delegated { ", by `delegatecall`" } else { "" });
        vec![code(&it.contract), name, it.chosen_by.name().to_owned(), codes(&it.calls)]
    });
    Block::Table(&["Contract", "Relies on", "Chosen by", "Calls"], rows.collect())
}

/// Each kind of threat is stated once, and under it each thing that the code does about it.
fn threats(document: &Document) -> Vec<Block> {
    let mut blocks = Vec::new();
    // The model has those with findings first, and then those with no mitigation.
    for ((category, kind), alike) in grouped(&document.model.threats, |it| (it.category, &it.kind)) {
        blocks.push(Block::Heading(format!("{}: {}", category.name(), kind.trim_end_matches('.'))));
        for (standing, threats) in grouped(alike, |threat| standing(threat)) {
            blocks.push(Block::Item(standing, threats.into_iter().flat_map(|it| occurrence(document, it)).collect()));
        }
    }
    blocks
}

pub(crate) fn standing(threat: &Threat) -> String {
    match threat {
        Threat { failed_mitigation: Some(it), .. } => {
            format!("Not mitigated, as the findings show. What the code does is too little: {it}")
        }
        Threat { mitigation: Some(it), .. } => format!("Mitigated: {it}"),
        Threat { assumption: Some(it), .. } if threat.findings.is_empty() => format!("Assumed: {it}"),
        _ => "No mitigation found in the code.".to_owned(),
    }
}

fn occurrence(document: &Document, threat: &Threat) -> Vec<String> {
    let about = if threat.subjects.is_empty() { String::new() } else { format!(" ({})", codes(&threat.subjects)) };
    let findings = document.findings.iter().filter(|finding| threat.findings.contains(&finding.id));
    let findings = findings.map(|it| {
        let place = code(&format!("{}:{}", it.location.file, it.location.line));
        format!("Finding: {} {}, {} at {place}", it.severity, it.weakness, it.id)
    });
    let place = threat.places.first().map(|it| format!(", at {}", code(&format!("{}:{}", it.file, it.line))));
    let line = format!("{}{about}: {}{}", code(&threat.contract), codes(&threat.functions), place.unwrap_or_default());
    [line].into_iter().chain(findings).collect()
}
