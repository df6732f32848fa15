//! The tools that describe code, rather than find fault with it.

use miesc_driver::proving::abridged;
use miesc_findings::threats::{Asset, Dependency, EntryPoint, Place, Role, Threat};
use miesc_sema::model::ContractId;
use miesc_sema::{Facts, Model};
use miesc_syntax::Loc;
use miesc_syntax::ast::ContractKind;
use miesc_views::inspect::Filter;
use miesc_views::outline;
use miesc_views::upgrade::{self, Change, NotCompared, PairingError, Row, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::findings::gaps;
use super::tool::{Call, Tool, or_root};
use crate::problem::Problem;
use crate::request::{Code, Sources};

const MAX_NAMES: usize = 60;
const MAX_GAPS: usize = 10;
const MAX_PLACES: usize = 5;

/// Describes one contract as it is deployed, with its bases: each public function, who can call it, what it requires,
/// the state that it reads and writes, and its outside calls. It takes code as `scan` does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribeContract {
    #[serde(flatten)]
    code: Code,
    /// `Name` or `path/File.sol:Name`. It may be left out if there is only one.
    contract: Option<String>,
    /// Only the entry points of this name, or that run a function of this name.
    function: Option<String>,
    /// Only the entry points that read or write this variable.
    variable: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Description {
    contract: String,
    place: Place,
    /// The most derived first.
    bases: Vec<String>,
    /// Its variables, constants aside.
    state: Vec<String>,
    /// What could not be read, so that this account may lack something.
    gaps: Vec<String>,
    entry_points: Vec<outline::Function>,
}

impl Tool for DescribeContract {
    const NAME: &str = "describe_contract";
    const PAGED: Option<&str> = Some("entry_points");
    type Answer = Description;

    async fn run(self, call: &Call) -> Result<Description, Problem> {
        let describe = move |service: &crate::Service, _| {
            let project = service.prepare(or_root(self.code), None)?.project()?;
            let model = Model::build(&project);
            let mut gaps: Vec<_> = Verdict::gaps(&project).collect();
            let id = choose(&model, self.contract.as_deref())
                .map_err(|why| Problem::invalid(abridged([vec![why], gaps.clone()].concat(), MAX_GAPS).join("; ")))?;
            let contract = &model[id];
            let filter = Filter { contract: None, function: self.function, variable: self.variable };
            filter.check(&model).map_err(|error| Problem::invalid(error.to_string()))?;
            gaps.extend(
                contract.missing_bases.iter().map(|base| format!("the source of its base `{base}` is missing")),
            );
            let variables = model.state_variables(id).map(|id| &model[id]).filter(|it| !it.is_constant());
            let state =
                variables.map(|it| format!("{} {}", model.text(Loc::new(it.site.file, it.ast.ty.span)), it.name()));
            Ok(Description {
                contract: contract.name().to_string(),
                place: Place::new(&project, Loc::new(contract.file, contract.ast.span)),
                bases: abridged(contract.linearization[1..].iter().map(|&id| model[id].name().to_string()), MAX_NAMES),
                state: abridged(state, MAX_NAMES),
                gaps: abridged(gaps, MAX_GAPS),
                entry_points: outline::functions(&Facts::of(&model, id), &filter).into_iter().map(shortened).collect(),
            })
        };
        call.assistant.service.quickly(describe).await
    }
}

fn shortened(function: outline::Function) -> outline::Function {
    let [guards, reads, writes] = [function.guards, function.reads, function.writes].map(|it| abridged(it, MAX_NAMES));
    outline::Function { guards, reads, writes, ..function }
}

fn choose(model: &Model, name: Option<&str>) -> Result<ContractId, String> {
    let is_in_scope = |id: &ContractId| model.file(model[*id].file).in_scope;
    let has_entry_points =
        |id: &ContractId| matches!(model[*id].ast.kind, ContractKind::Contract | ContractKind::Abstract);
    let is_final = |id: &ContractId| is_in_scope(id) && has_entry_points(id) && !model.is_base(*id);
    let finals: Vec<_> = model.contracts.iter().map(|contract| contract.id).filter(is_final).collect();
    let named = name.map(|name| upgrade::named(model, name));
    let (why, choices) = match named.as_deref().unwrap_or(&finals) {
        [only] => return Ok(*only),
        [] => ("there is no such contract in scope, libraries and interfaces aside", &finals[..]),
        several => ("there are several contracts", several),
    };
    let names = choices.iter().map(|&id| format!("{}:{}", model.file(model[id].file).path, model[id].name()));
    match abridged(names, MAX_NAMES).join(", ").as_str() {
        "" => Err(why.to_owned()),
        names => Err(format!("{why}; give `contract` as one of {names}")),
    }
}

/// Gives a project's threat model, a section at a time: its threats by STRIDE with their mitigations and findings, its
/// roles and their powers, its assets, its entry points, or the outside code it trusts. It takes code as `scan` does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ThreatModel {
    #[serde(flatten)]
    code: Code,
    /// `threats` by default.
    #[serde(default)]
    section: Section,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Section {
    #[default]
    Threats,
    Roles,
    Assets,
    EntryPoints,
    Dependencies,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ThreatSection {
    complete: bool,
    gaps: Vec<String>,
    section: Section,
    /// How many items each section has.
    sizes: Sizes,
    items: Vec<Item>,
}

#[derive(Serialize, JsonSchema)]
struct Sizes {
    threats: usize,
    roles: usize,
    assets: usize,
    entry_points: usize,
    dependencies: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Item {
    /// With its first five places.
    Threat(Threat),
    Role(Role),
    Asset(Asset),
    EntryPoint(EntryPoint),
    Dependency(Dependency),
}

impl Tool for ThreatModel {
    const NAME: &str = "threat_model";
    const PAGED: Option<&str> = Some("items");
    type Answer = ThreatSection;

    async fn run(self, Call { assistant, .. }: &Call) -> Result<ThreatSection, Problem> {
        let report = assistant.service.quickly(|service, stop| service.scan(or_root(self.code), stop)).await?.report;
        let (complete, gaps) = (report.complete, gaps(&report));
        let Some(mut model) = report.threat_model else {
            return Err(Problem::invalid(format!("there is no code to make a threat model of: {}", gaps.join("; "))));
        };
        assistant.recent.keep(report.findings);
        model.threats.iter_mut().for_each(|threat| threat.places.truncate(MAX_PLACES));
        let sizes = Sizes {
            threats: model.threats.len(),
            roles: model.roles.len(),
            assets: model.assets.len(),
            entry_points: model.entry_points.len(),
            dependencies: model.dependencies.len(),
        };
        let items = match self.section {
            Section::Threats => model.threats.into_iter().map(Item::Threat).collect(),
            Section::Roles => model.roles.into_iter().map(Item::Role).collect(),
            Section::Assets => model.assets.into_iter().map(Item::Asset).collect(),
            Section::EntryPoints => model.entry_points.into_iter().map(Item::EntryPoint).collect(),
            Section::Dependencies => model.dependencies.into_iter().map(Item::Dependency).collect(),
        };
        Ok(ThreatSection { complete, gaps, section: self.section, sizes, items })
    }
}

/// Checks whether a new version of upgradeable contracts can replace the old behind a proxy without corrupting stored
/// data. It lists each change to their storage layouts, the unsafe ones first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UpgradeCheck {
    /// The version in use: a path, or the text of each file by its name. Required.
    old: Version,
    /// The version to come, likewise. Required.
    new: Version,
    /// Compare only these, each as `Name` or `OldName=NewName`.
    #[serde(default)]
    contracts: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a version is a path, or an object with the text of each file by its name")]
#[schemars(inline)]
enum Version {
    Path(String),
    Sources(Sources),
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Upgrades {
    /// Whether every upgrade is safe, and the comparison complete.
    safe: bool,
    complete: bool,
    /// What could not be read or compared.
    gaps: Vec<String>,
    compared: Vec<String>,
    changes: Vec<Difference>,
}

#[derive(Serialize, JsonSchema)]
struct Difference {
    contract: String,
    /// `storage`, `transient` or a namespace. Left out for a fault of the whole contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    old: Option<upgrade::Variable>,
    new: Option<upgrade::Variable>,
    /// Why it is not safe.
    problem: Option<String>,
}

impl Tool for UpgradeCheck {
    const NAME: &str = "upgrade_check";
    const PAGED: Option<&str> = Some("changes");
    type Answer = Upgrades;

    async fn run(self, call: &Call) -> Result<Upgrades, Problem> {
        let compare = move |service: &crate::Service, _| {
            let load = |version| {
                let code = match version {
                    Version::Path(path) => Code::at(path),
                    Version::Sources(sources) => Code::of(sources),
                };
                Ok::<_, Problem>(service.prepare(code, None)?.project()?)
            };
            let (old, new) = (load(self.old)?, load(self.new)?);
            let gaps = [("old", &old), ("new", &new)].into_iter().flat_map(|(name, project)| {
                Verdict::gaps(project).map(move |gap| format!("in the {name} version: {gap}"))
            });
            match Verdict::of(&old, &new, &self.contracts) {
                Ok(verdict) => Ok(Upgrades::new(verdict, gaps.collect())),
                Err(error) => {
                    let advice =
                        matches!(error, PairingError::NoSuccessor).then(|| "pair them in `contracts`".to_owned());
                    let lines = [error.to_string()].into_iter().chain(advice).chain(gaps);
                    Err(Problem::invalid(abridged(lines, MAX_GAPS).join("; ")))
                }
            }
        };
        call.assistant.service.quickly(compare).await
    }
}

impl Upgrades {
    fn new(Verdict { safe, complete, contracts, not_compared, .. }: Verdict, mut gaps: Vec<String>) -> Self {
        let left_out =
            |NotCompared { contract, reason, .. }| format!("{contract} is not wholly compared, because {reason}");
        gaps.extend(not_compared.into_iter().map(left_out));
        let compared: Vec<_> = contracts.iter().map(|upgrade| format!("{}={}", upgrade.old, upgrade.new)).collect();
        let mut changes = Vec::new();
        for upgrade in contracts {
            let contract = || upgrade.new.clone();
            for problem in upgrade.problems.into_iter().map(Some) {
                changes.push(Difference {
                    contract: contract(),
                    area: None,
                    change: None,
                    old: None,
                    new: None,
                    problem,
                });
            }
            for area in upgrade.areas {
                for Row { old, new, change, problem } in area.rows {
                    if change != Change::Unchanged || problem.is_some() {
                        let (area, change) = (Some(area.name.clone()), Some(change));
                        changes.push(Difference { contract: contract(), area, change, old, new, problem });
                    }
                }
            }
        }
        changes.sort_by_key(|change| change.problem.is_none());
        Self { safe, complete, gaps: abridged(gaps, MAX_GAPS), compared: abridged(compared, MAX_NAMES), changes }
    }
}
