//! The threat model in words, which text and Markdown each lay out. Code stands between backticks.

use miesc_findings::threats::{Access, AssetKind, EntryPoint, Place, Role, Stride, Threat};

use super::Document;

/// The gravest effects of a power are shown, and JSON has the rest.
const MAX_EFFECTS: usize = 3;

pub(super) enum Block {
    Section(&'static str),
    Heading(String),
    Sentence(String),
    /// An item of a list, and remarks on it.
    Item(String, Vec<String>),
    Table(&'static [&'static str], Vec<Vec<String>>),
}

pub(super) fn blocks(document: &Document) -> Vec<Block> {
    let model = document.model;
    let unmitigated = model.threats.iter().filter(|threat| threat.mitigation.is_none()).count();
    let mut blocks = vec![Block::Sentence(format!(
        "Roles: {}. Entry points: {}. Threats: {}, of which {unmitigated} with no mitigation in the code.{}",
        model.roles.len(),
        model.entry_points.len(),
        model.threats.len(),
        if document.complete { "" } else { " Some code could not be read, so the model is incomplete." }
    ))];
    let mut section = |title, content: Vec<Block>| {
        if content.iter().any(|block| !matches!(block, Block::Table(_, rows) if rows.is_empty())) {
            blocks.push(Block::Section(title));
            blocks.extend(content);
        }
    };
    section("What each key can do", model.roles.iter().flat_map(role).collect());

    let assets = model.assets.iter().map(|asset| {
        let what = match asset.kind {
            AssetKind::Ether => "ether".to_owned(),
            AssetKind::Token => format!("the token {}", code(&asset.name)),
            AssetKind::Balances => format!("the balances {}", code(&asset.name)),
        };
        vec![code(&asset.contract), what, codes(&asset.moved_by)]
    });
    section("Assets", vec![Block::Table(&["Contract", "Asset", "Moved by"], assets.collect())]);
    section(
        "Entry points",
        vec![Block::Table(&["Contract", "Caller", "Functions"], entry_points(&model.entry_points))],
    );

    let dependencies = model.dependencies.iter().map(|it| {
        let within = it.implemented_by.as_ref().map_or("outside".to_owned(), |name| code(name));
        let name = format!("{} ({within}{})", code(&it.name), if it.delegated { ", by `delegatecall`" } else { "" });
        vec![code(&it.contract), name, it.chosen_by.name().to_owned(), codes(&it.calls)]
    });
    section(
        "Trust boundaries",
        vec![Block::Table(&["Contract", "Relies on", "Chosen by", "Calls"], dependencies.collect())],
    );

    let mut threats: Vec<_> = model.threats.iter().collect();
    threats.sort_by_key(|threat| threat.category);
    let of_category = |threats: &[&Threat]| {
        let heading = Block::Heading(Stride::name(threats[0].category).to_owned());
        [heading].into_iter().chain(threats.iter().map(|it| threat(document, it))).collect::<Vec<_>>()
    };
    section("Threats", threats.chunk_by(|a, b| a.category == b.category).flat_map(of_category).collect());
    blocks
}

fn role(role: &Role) -> Vec<Block> {
    let grants = role
        .granted_by
        .iter()
        .map(|grant| format!("{} with {}", callers(grant.access, &grant.roles), code(&grant.function)));
    let mut about = match role.in_scope {
        false => "It is kept out of scope.".to_owned(),
        true if role.granted_by.is_empty() => "It is fixed at deployment.".to_owned(),
        true => format!("It is given by {}.", grants.collect::<Vec<_>>().join("; by ")),
    };
    if !role.can_take.is_empty() {
        about += &format!(" It can also become {}.", codes(&role.can_take));
    }
    let powers = role.powers.iter().map(|power| {
        vec![
            power.impact.name().to_owned(),
            code(&format!("{}.{}", power.contract, power.function)),
            effects(&power.effects),
        ]
    });
    vec![
        Block::Heading(code(&role.id())),
        Block::Sentence(about),
        Block::Table(&["Can", "With", "Which"], powers.collect()),
    ]
}

fn effects(all: &[String]) -> String {
    match all.split_at_checked(MAX_EFFECTS) {
        Some((first, rest @ [_, _, ..])) => format!("{}, and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}

fn entry_points(entries: &[EntryPoint]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for contract in entries.chunk_by(|a, b| a.contract == b.contract) {
        let mut contract: Vec<_> = contract.iter().collect();
        contract.sort_by_key(|entry| (entry.access, &entry.roles));
        for alike in contract.chunk_by(|a, b| (a.access, &a.roles) == (b.access, &b.roles)) {
            let mut names: Vec<_> =
                alike.iter().map(|it| code(&it.function) + if it.payable { " (payable)" } else { "" }).collect();
            names.dedup();
            rows.push(vec![code(&alike[0].contract), callers(alike[0].access, &alike[0].roles), names.join(", ")]);
        }
    }
    rows
}

fn threat(document: &Document, threat: &Threat) -> Block {
    let mut remarks =
        vec![format!("Mitigation: {}", threat.mitigation.as_deref().unwrap_or("none found in the code."))];
    remarks.extend(
        threat.places.first().map(|Place { file, line, .. }| format!("Code: {}", code(&format!("{file}:{line}")))),
    );
    let findings = document.findings.iter().filter(|finding| threat.findings.contains(&finding.id));
    remarks.extend(findings.map(|it| {
        format!(
            "Finding: {} {}, {} at {}",
            it.severity,
            it.weakness,
            it.id,
            code(&format!("{}:{}", it.location.file, it.location.line))
        )
    }));
    Block::Item(format!("{}: {}", code(&threat.contract), threat.description), remarks)
}

fn callers(access: Access, roles: &[String]) -> String {
    let open = (access != Access::Role || roles.is_empty()).then(|| access.name().to_owned());
    open.into_iter().chain(roles.iter().map(|role| code(role))).collect::<Vec<_>>().join(" or ")
}

/// A path may hold any character, and must not end its own quotation.
fn code(text: &str) -> String {
    format!("`{}`", crate::one_line(text).replace('`', "'"))
}

fn codes(texts: &[String]) -> String {
    texts.iter().map(|text| code(text)).collect::<Vec<_>>().join(", ")
}
