//! Who can take a step: the ways past its checks, each a list of what the caller needs.

mod reader;

use itertools::Itertools;
use miesc_findings::threats::Access;
pub(crate) use reader::Reader;
use serde::Serialize;

/// A conjunction with more ways than this is described by its stricter half, which lets more callers pass.
const MAX_WAYS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NeedKind {
    /// `msg.sender == owner`, `hasRole(MINTER, msg.sender)`
    Role,
    /// A role that anyone can take by design, as by paying.
    OpenRole,
    /// `msg.sender == onBehalf`, `msg.sender == ownerOf[id]`
    Account,
    /// `allowance[from][msg.sender] >= amount`
    Record,
    /// `isOperator[owner][msg.sender]`
    Approval,
    /// `ecrecover(…) == signer`
    Signature,
    /// `keccak256(secret) == commitment`, or a Merkle proof.
    Preimage,
    /// `require(!initialized)`
    FirstCall,
    /// The name says why it is not known.
    Unknown,
    /// A role of the account that `contract` says it is calling for. It counts only once that is known to be a forwarder.
    #[serde(skip)]
    Reported,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Need {
    pub kind: NeedKind,
    pub name: String,
    /// For a role: the contract that keeps it, or the interface that is asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,
    #[serde(skip)]
    pub assumptions: Vec<String>,
}

/// Any one way is enough, and a way takes all of its needs. No way means nobody, and an empty way anyone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Ways(Vec<Vec<Need>>);

impl Need {
    pub(crate) fn new(kind: NeedKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), contract: None, assumptions: Vec::new() }
    }

    /// As `Vault.owner`.
    pub fn id(&self) -> String {
        self.contract.as_ref().map_or_else(|| self.name.clone(), |contract| format!("{contract}.{}", self.name))
    }

    fn is_same(&self, other: &Self) -> bool {
        (self.kind, &self.name, &self.contract) == (other.kind, &other.name, &other.contract)
    }

    fn access(&self) -> Access {
        match self.kind {
            NeedKind::Role => Access::Role,
            NeedKind::OpenRole | NeedKind::Reported => Access::Anyone,
            NeedKind::Account | NeedKind::Record | NeedKind::Approval => Access::Holder,
            NeedKind::Signature | NeedKind::Preimage => Access::Signature,
            NeedKind::FirstCall => Access::Once,
            NeedKind::Unknown => Access::Unknown,
        }
    }

    fn words(&self, home: &str) -> String {
        let name = &self.name;
        match self.kind {
            NeedKind::Role if self.contract.as_deref() == Some(home) => format!("`{name}`"),
            NeedKind::Role | NeedKind::Reported => format!("`{}`", self.id()),
            NeedKind::OpenRole => format!("`{name}` (which anyone can become)"),
            NeedKind::Account => format!("the account `{name}`"),
            NeedKind::Record => format!("whoever has enough in `{name}`"),
            NeedKind::Approval => format!("whoever `{name}` approves"),
            NeedKind::Signature => format!("anyone with a signature of `{name}`"),
            NeedKind::Preimage => format!("anyone with data that hashes to `{name}`"),
            NeedKind::FirstCall => "the first caller".to_owned(),
            NeedKind::Unknown => format!("unknown ({name})"),
        }
    }
}

impl From<Need> for Ways {
    fn from(need: Need) -> Self {
        Self(vec![vec![need]])
    }
}

impl Ways {
    pub(crate) const NOBODY: Self = Self(Vec::new());

    pub(crate) fn anyone() -> Self {
        Self(vec![Vec::new()])
    }

    pub fn is_anyone(&self) -> bool {
        self.0.first().is_some_and(Vec::is_empty)
    }

    pub fn is_nobody(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Need]> {
        self.0.iter().map(Vec::as_slice)
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        if self.is_anyone() || other.is_anyone() {
            return Self::anyone();
        }
        Self::simplified(self.0.iter().chain(&other.0).cloned().collect())
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        if self.is_anyone() {
            other.clone()
        } else if other.is_anyone() || self == other {
            self.clone()
        } else if self.0.len() * other.0.len() > MAX_WAYS {
            if self.access() >= other.access() { self.clone() } else { other.clone() }
        } else {
            Self::simplified(self.0.iter().cartesian_product(&other.0).map(|(a, b)| [&a[..], b].concat()).collect())
        }
    }

    /// Drops each way that asks for all that another does, and more.
    fn simplified(mut ways: Vec<Vec<Need>>) -> Self {
        for way in &mut ways {
            way.sort();
            way.dedup_by(|a, b| a.is_same(b));
        }
        ways.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let mut kept: Vec<Vec<Need>> = Vec::new();
        for way in ways {
            if !kept.iter().any(|laxer| laxer.iter().all(|need| way.iter().any(|it| it.is_same(need)))) {
                kept.push(way);
            }
        }
        Self(kept)
    }

    /// Replaces each need, or drops it.
    pub(crate) fn rewrite(&mut self, change: impl Fn(Need) -> Option<Need>) {
        if !self.is_anyone() {
            let ways = std::mem::take(&mut self.0).into_iter();
            *self = Self::simplified(ways.map(|way| way.into_iter().filter_map(&change).collect()).collect());
        }
    }

    /// Beside a role or a signature, that the account must also have a balance says nothing of who it is.
    pub(crate) fn drop_lesser_needs(&mut self) {
        for way in &mut self.0 {
            let access = access_of(way);
            if access > Access::Holder {
                way.retain(|need| need.access() != Access::Holder);
            }
            if access == Access::Role {
                way.retain(|need| need.kind != NeedKind::Unknown);
            }
        }
        self.rewrite(Some);
    }

    /// The least that a caller needs.
    pub fn access(&self) -> Access {
        let mut all = self.0.iter().map(|way| access_of(way));
        let least = all.clone().min().unwrap_or(Access::Role);
        if least != Access::Anyone && all.contains(&Access::Unknown) { Access::Unknown } else { least }
    }

    pub fn roles(&self) -> impl Iterator<Item = &Need> {
        self.0.iter().flatten().filter(|need| need.kind == NeedKind::Role)
    }

    /// What this rests on that the code does not show.
    pub fn assumptions(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flatten().flat_map(|need| &need.assumptions)
    }

    /// With code between backticks. The roles of the contract `home` go by their short names.
    pub fn words(&self, home: &str) -> String {
        match self.0.as_slice() {
            [] => "nobody".to_owned(),
            _ if self.is_anyone() => "anyone".to_owned(),
            ways => ways.iter().map(|way| way.iter().map(|need| need.words(home)).join(" and also ")).join(", or "),
        }
    }
}

fn access_of(way: &[Need]) -> Access {
    let has = |access| way.iter().any(|need| need.access() == access);
    let strictest_first = [Access::Role, Access::Unknown, Access::Once, Access::Signature, Access::Holder];
    strictest_first.into_iter().find(|&access| has(access)).unwrap_or(Access::Anyone)
}
