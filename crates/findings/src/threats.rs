//! The threat model: what there is to lose, who may do what, whom the code trusts, and how each of those can go wrong.
//!
//! Names in it come from audited code, and are as untrusted as that code.

use std::collections::{BTreeMap, BTreeSet};

use miesc_project::Project;
use miesc_syntax::Loc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Finding, Location, Severity, Standing};

/// It covers the contracts in scope that are deployed: those that no other inherits, and those whose heirs are only variants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ThreatModel {
    pub assets: Vec<Asset>,
    /// The most powerful first.
    pub roles: Vec<Role>,
    /// The functions that can change state.
    pub entry_points: Vec<EntryPoint>,
    pub dependencies: Vec<Dependency>,
    /// Those with no mitigation first.
    pub threats: Vec<Threat>,
}

/// Whole lines of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
}

/// Something of value that a contract holds or keeps account of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Asset {
    pub contract: String,
    /// `ether`, the token as the code refers to it, or the mapping of balances.
    pub name: String,
    pub kind: AssetKind,
    /// The functions that pay it out, or change the balances.
    pub moved_by: Vec<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssetKind {
    Ether,
    Token,
    Balances,
}

/// An account, or a list of accounts, that may do what others may not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Role {
    /// The variable, constant or question that decides who holds it.
    pub name: String,
    /// The contract that keeps it, or the interface that is asked.
    pub contract: String,
    /// Empty if it never changes after deployment, or is kept out of scope.
    pub granted_by: Vec<Grant>,
    /// Whether a contract in scope keeps it, so that `granted_by` is known.
    pub in_scope: bool,
    /// What its key can do if it is stolen, the gravest first.
    pub powers: Vec<Power>,
    /// The other roles that it can take, directly or by way of others, each as `contract.name`.
    pub can_take: Vec<String>,
}

/// A function that gives a role to an account, or takes it away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub function: String,
    pub access: Access,
    /// Each as `contract.name`.
    pub roles: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Power {
    pub contract: String,
    pub function: String,
    pub impact: Impact,
    /// Phrases such as "sets `fee`".
    pub effects: Vec<String>,
    pub place: Place,
    /// The timelock that it starts or waits for. Some of its effects may still come at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<String>,
}

/// The least grave first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    Settings,
    Roles,
    Funds,
    Code,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EntryPoint {
    pub contract: String,
    pub function: String,
    pub access: Access,
    /// The roles that can call it, or that can do more with it than others, each as `contract.name`.
    pub roles: Vec<String>,
    pub payable: bool,
    pub place: Place,
    /// Who can make it change something, with code between backticks.
    #[serde(default)]
    pub callers: String,
    /// What `access` and `callers` rest on, and the code does not show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// The gravest of its changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    /// The state variables that it reads, and those that it writes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    /// The entry points of other contracts in scope that may answer its calls, each as `Contract.function`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
}

/// Who can make a function change something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Anyone,
    /// Whoever calls first, as with an initialiser.
    Once,
    /// Whoever has the balance, the allowance or the record in question.
    Holder,
    /// Whoever has a signature or a proof.
    Signature,
    Role,
    /// The code that decides is missing, or was not followed.
    Unknown,
}

/// Another account's code that a contract runs or asks. Each is a trust boundary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    pub contract: String,
    /// The interface that it is called through, or else the address as the code refers to it.
    pub name: String,
    /// The contract in scope that answers, if there is just one.
    pub implemented_by: Option<String>,
    /// The functions of it that are called.
    pub calls: Vec<String>,
    pub chosen_by: Chooser,
    /// Whether its code runs on the contract's own storage.
    pub delegated: bool,
    pub place: Place,
}

/// Who picks the address of a dependency. The most trusted is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Chooser {
    Deployer,
    Role,
    AnotherContract,
    Anyone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Threat {
    pub category: Stride,
    pub contract: String,
    /// With code between backticks.
    pub description: String,
    /// What can go wrong, in the same words for every contract.
    #[serde(default)]
    pub kind: String,
    /// The roles, variables or other contracts that it is about.
    #[serde(default)]
    pub subjects: Vec<String>,
    #[serde(default)]
    pub functions: Vec<String>,
    /// What the code does about it, unless a finding shows that to be too little.
    pub mitigation: Option<String>,
    /// What the code does about it, if a finding shows that to be too little.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_mitigation: Option<String>,
    /// What must be true outside the code for it to do no harm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumption: Option<String>,
    /// The functions that it concerns.
    pub places: Vec<Place>,
    /// The catalog ids of the bugs that would make it real.
    pub weaknesses: Vec<String>,
    /// The ids of the findings of those weaknesses in those places, but for false positives and the fixed or suppressed.
    pub findings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stride {
    Spoofing,
    Tampering,
    Repudiation,
    InformationDisclosure,
    DenialOfService,
    ElevationOfPrivilege,
}

/// A node of the diagram.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    Anyone,
    /// As `contract.name`.
    Role(String),
    Contract(String),
    /// A dependency that is not in scope.
    Outside(String),
}

/// An arrow of the diagram. It crosses a trust boundary unless both ends are contracts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    pub from: Party,
    pub to: Party,
    pub functions: Vec<String>,
}

impl ThreatModel {
    /// Who calls what, for a diagram.
    pub fn flows(&self) -> Vec<Flow> {
        let mut flows: BTreeMap<_, BTreeSet<&String>> = BTreeMap::new();
        for entry in &self.entry_points {
            let anyone = (entry.access != Access::Role).then_some(Party::Anyone);
            for from in entry.roles.iter().cloned().map(Party::Role).chain(anyone) {
                flows.entry((from, Party::Contract(entry.contract.clone()))).or_default().insert(&entry.function);
            }
        }
        for Dependency { contract, name, implemented_by, calls, .. } in &self.dependencies {
            let to = implemented_by.clone().map_or_else(|| Party::Outside(name.clone()), Party::Contract);
            flows.entry((Party::Contract(contract.clone()), to)).or_default().extend(calls);
        }
        let flow = |((from, to), functions): (_, BTreeSet<&String>)| Flow {
            from,
            to,
            functions: functions.into_iter().cloned().collect(),
        };
        flows.into_iter().map(flow).collect()
    }

    /// Ties each threat to its findings, and puts the threats that have any first.
    pub fn link(&mut self, findings: &[Finding]) {
        let mut by_line: BTreeMap<(&str, u32), Vec<usize>> = BTreeMap::new();
        // A risk that the owners accept is still there.
        let stands = |it: &Finding| (it.status.is_active() || it.status == Standing::Accepted) && !it.is_suggestion();
        for (index, finding) in findings.iter().enumerate().filter(|(_, it)| stands(it)) {
            let related = finding.related.iter().map(|related| &related.location);
            for Location { file, line, .. } in related.chain([&finding.location]) {
                by_line.entry((file, *line)).or_default().push(index);
            }
        }
        for threat in &mut self.threats {
            let within = |Place { file, line, end_line }: &Place| {
                by_line
                    .range((file.as_str(), *line)..=(file.as_str(), *end_line))
                    .flat_map(|(_, found)| found.clone())
                    .collect::<Vec<_>>()
            };
            let near: BTreeSet<usize> = threat.places.iter().flat_map(within).collect();
            let fitting: Vec<_> =
                near.into_iter().map(|it| &findings[it]).filter(|it| threat.is_shown_by(it)).collect();
            threat.findings = fitting.iter().map(|finding| finding.id.clone()).collect();
            let defence = threat.mitigation.take().or(threat.failed_mitigation.take());
            if fitting.iter().any(|finding| finding.severity >= Severity::Medium || finding.is_proven()) {
                threat.failed_mitigation = defence;
            } else {
                threat.mitigation = defence;
            }
        }
        self.threats.sort_by_key(|threat| (threat.findings.is_empty(), threat.mitigation.is_some()));
    }
}

impl Threat {
    /// A proven loss of funds makes a theft real, whatever bug is behind it.
    fn is_shown_by(&self, finding: &Finding) -> bool {
        let is_theft = self.weaknesses.iter().any(|it| it == "unprotected-withdrawal");
        self.weaknesses.contains(&finding.weakness)
            || is_theft && finding.is_proven() && !finding.evidence.balances.is_empty()
    }
}

impl Place {
    pub fn new(project: &Project, Loc { file, span }: Loc) -> Self {
        let file = project.file(file);
        Self { file: file.path.clone(), line: file.source.line(span.start), end_line: file.source.line(span.end) }
    }
}

impl Role {
    /// How the rest of the model refers to it.
    pub fn id(&self) -> String {
        format!("{}.{}", self.contract, self.name)
    }
}

impl Impact {
    pub fn name(self) -> &'static str {
        match self {
            Self::Settings => "change settings",
            Self::Roles => "grant roles",
            Self::Funds => "move funds",
            Self::Code => "replace or run code",
        }
    }
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anyone => "anyone",
            Self::Once => "the first caller",
            Self::Holder => "a holder",
            Self::Signature => "a signature's bearer",
            Self::Role => "a role",
            Self::Unknown => "unknown callers",
        }
    }
}

impl Chooser {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deployer => "the deployer",
            Self::Role => "a role",
            Self::AnotherContract => "another contract",
            Self::Anyone => "anyone",
        }
    }
}

impl Stride {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spoofing => "Spoofing",
            Self::Tampering => "Tampering",
            Self::Repudiation => "Repudiation",
            Self::InformationDisclosure => "Information disclosure",
            Self::DenialOfService => "Denial of service",
            Self::ElevationOfPrivilege => "Elevation of privilege",
        }
    }
}
