//! The fingerprints by which a finding is recognised when its id changes, and by which a change to its code is noticed.

use miesc_project::{File, Project};
use miesc_syntax::ast::{Contract, Function, Item, Stmt, StmtKind};
use miesc_syntax::visit::{Visitor, walk_stmt};
use miesc_syntax::{FileId, Lexer, Loc, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::anchor::{Anchor, Anchors};
use crate::fingerprint::{Fingerprints, Hash, canonical, hash, short};
use crate::{Finding, catalog};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Tracking {
    /// As the id, but without the file's name.
    pub place: String,
    /// Covers the whole function, and the modifiers and functions that it names, but not the contract's name.
    pub code: String,
    /// Set if the finding is in a statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<StatementTracking>,
}

/// Tells identical statements of one function apart after one of them is changed, added or removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct StatementTracking {
    /// As `place`, but the same for identical statements.
    pub text: String,
    /// How many such statements the function has.
    pub copies: u32,
    /// Four checksums of the statements around it, joined by dashes.
    pub surroundings: String,
}

impl Tracking {
    /// The fingerprints that every version of MIESC records.
    pub(crate) fn key(&self) -> (&str, &str) {
        (&self.place, &self.code)
    }

    /// Whether the function has gained or lost a copy of the statement, so that `place` may now mean another copy.
    pub(crate) fn is_renumbered(&self, later: &Self) -> bool {
        matches!((&self.statement, &later.statement), (Some(old), Some(new)) if old.copies != new.copies)
    }

    /// A score for the parts of their surroundings that are the same. That both have no statement on a side says less.
    pub(crate) fn shared_surroundings(&self, other: &Self) -> usize {
        let (Some(own), Some(other)) = (&self.statement, &other.statement) else { return 0 };
        let shared = own.surroundings.split('-').zip(other.surroundings.split('-')).filter(|(a, b)| a == b);
        shared.map(|(checksum, _)| if checksum == "0000" { 1 } else { 2 }).sum()
    }
}

pub(crate) fn track(project: &Project, findings: &mut [Finding]) {
    let (mut tracker, mut repeats) = (Tracker::new(project), Repeats::default());
    let mut in_order: Vec<_> = findings.iter_mut().collect();
    in_order.sort_by(|a, b| (&a.location, &a.weakness).cmp(&(&b.location, &b.weakness)));
    for finding in in_order {
        if let Some(loc) = finding.loc {
            finding.tracking = tracker.at(loc, kind(finding), &mut repeats);
        }
    }
}

/// Gives each related place the fingerprints that a finding of the same kind would have there.
pub(crate) fn track_related(project: &Project, findings: &mut [Finding]) {
    let mut tracker = Tracker::new(project);
    for finding in findings.iter_mut().filter(|finding| !finding.related.is_empty()) {
        let Some(loc) = finding.loc else { continue };
        let (kind, mut repeats) = (kind(finding).to_owned(), Repeats::default());
        // A related place in the finding's own statement is the second finding there.
        tracker.at(loc, &kind, &mut repeats);
        for related in &mut finding.related {
            related.tracking = related.loc.map(|loc| tracker.at(loc, &kind, &mut repeats));
        }
    }
}

/// The weakness's family or, for a catch-all entry of the catalog, the check.
fn kind(finding: &Finding) -> &str {
    let weakness = catalog::get_or_unclassified(&finding.weakness);
    match finding.reports.first() {
        Some(report) if weakness.catch_all => &report.check,
        _ => weakness.family(),
    }
}

/// How many findings of one kind each statement has had, by its file and contract.
type Repeats = FxHashMap<(FileId, Hash, String), u32>;

struct Tracker<'p> {
    anchors: Anchors<'p>,
    fingerprints: Fingerprints,
    bodies: Bodies<'p>,
}

impl<'p> Tracker<'p> {
    fn new(project: &'p Project) -> Self {
        Self { anchors: Anchors::new(project), fingerprints: Fingerprints::default(), bodies: Bodies::new(project) }
    }

    fn at(&mut self, loc: Loc, kind: &str, repeats: &mut Repeats) -> Tracking {
        let anchor = self.anchors.at(loc);
        let site = hash([kind.as_bytes(), &self.fingerprints.code(&mut self.anchors, &anchor)]);
        let owner = owner(&anchor);
        let count = repeats.entry((loc.file, site, owner.clone())).or_default();
        *count += 1;
        let count = count.to_le_bytes();
        let statement = self.fingerprints.statement(&anchor).map(|statement| StatementTracking {
            text: short(hash([kind.as_bytes(), &statement.text, &count, owner.as_bytes()])),
            copies: statement.copies,
            surroundings: statement.surroundings.map(|checksum| format!("{checksum:04x}")).join("-"),
        });
        Tracking {
            statement,
            place: short(hash([site.as_slice(), &count, owner.as_bytes()])),
            code: short(hash([site.as_slice(), &count, &self.bodies.around(&anchor)])),
        }
    }
}

/// The contract's name. Outside any, the names of the file's contracts stand for the file.
fn owner(anchor: &Anchor<'_>) -> String {
    if let Some(contract) = anchor.contract {
        return contract.name.name.to_string();
    }
    let mut names: Vec<_> = contracts(anchor.file).map(|contract| contract.name.name.as_str()).collect();
    names.sort_unstable();
    names.join(" ")
}

pub(crate) fn contracts(file: &File) -> impl Iterator<Item = &Contract> {
    file.unit.items.iter().filter_map(|item| match item {
        Item::Contract(contract) => Some(contract),
        _ => None,
    })
}

pub(crate) fn functions(items: &[Item]) -> impl Iterator<Item = &Function> {
    items.iter().filter_map(|item| match item {
        Item::Function(function) => Some(function),
        _ => None,
    })
}

type Members<'p> = FxHashMap<&'p str, Vec<(&'p File, &'p Function)>>;

/// Hashes functions. It goes by names alone, since this crate has only the syntax.
struct Bodies<'p> {
    project: &'p Project,
    contracts: FxHashMap<&'p str, Vec<(&'p File, &'p Contract)>>,
    members: FxHashMap<Loc, Members<'p>>,
    alone: FxHashMap<Loc, Hash>,
    with_helpers: FxHashMap<Loc, Hash>,
}

impl<'p> Bodies<'p> {
    fn new(project: &'p Project) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in &project.files {
            contracts(file).for_each(|it| by_name.entry(it.name.name.as_str()).or_default().push((file, it)));
        }
        let (members, alone, with_helpers) = Default::default();
        Self { project, contracts: by_name, members, alone, with_helpers }
    }

    fn around(&mut self, anchor: &Anchor<'p>) -> Hash {
        let file = anchor.file;
        let Some(function) = anchor.function() else {
            return hash([anchor.item.map(|_| canonical(file, anchor.site().span)).unwrap_or_default()]);
        };
        let key = Loc::new(file.id, function.span);
        if let Some(known) = self.with_helpers.get(&key) {
            return *known;
        }
        let mut parts = Vec::new();
        if let Some(contract) = anchor.contract {
            let owner = Loc::new(file.id, contract.span);
            if !self.members.contains_key(&owner) {
                self.members.insert(owner, self.members_of(file, contract));
            }
            let text = file.source.slice(function.span);
            let words = Lexer::new(text).filter_map(|token| text.get(token.span.range()));
            let mut names: FxHashSet<_> = words.collect();
            names.remove(anchor.function_name().unwrap_or_default());
            for &(file, helper) in names.iter().filter_map(|name| self.members[&owner].get(name)).flatten() {
                parts.push(*self.alone.entry(Loc::new(file.id, helper.span)).or_insert_with(|| body(file, helper)));
            }
        }
        parts.sort_unstable();
        parts.dedup();
        parts.push(body(file, function));
        *self.with_helpers.entry(key).or_insert(hash([parts.as_flattened()]))
    }

    /// The functions and modifiers of a contract and of its bases.
    fn members_of(&self, file: &'p File, contract: &'p Contract) -> Members<'p> {
        let mut members = Members::default();
        let (mut pending, mut seen) = (vec![(file, contract)], FxHashSet::default());
        let visible = std::cell::LazyCell::new(|| self.project.import_closure([file.id]));
        while let Some((file, contract)) = pending.pop() {
            for function in functions(&contract.items) {
                if let Some(name) = &function.name {
                    members.entry(&name.name).or_default().push((file, function));
                }
            }
            for base in &contract.bases {
                let name = base.path.segments.last().map_or("", |last| last.name.as_str());
                let named = self.contracts.get(name).filter(|_| seen.insert(name)).map_or(&[][..], Vec::as_slice);
                let is_meant = |other: &File| named.len() == 1 || visible.binary_search(&other.id).is_ok();
                pending.extend(named.iter().filter(|(other, _)| is_meant(other)));
            }
        }
        members
    }
}

/// A function, less what formatters change: also the order of its attributes, and braces around one statement.
fn body(file: &File, function: &Function) -> Hash {
    let variables = function.params.iter().chain(&function.returns).map(|variable| variable.span);
    let header = variables.chain(function.modifiers.iter().map(|modifier| modifier.span));
    let mut code = format!("{:?} {:?}", function.visibility, function.mutability);
    header.for_each(|span| code += &(canonical(file, span).replace("()", "") + ","));
    if let Some(block) = &function.body {
        let mut braces = OptionalBraces::default();
        braces.visit_block(block);
        braces.0.sort_unstable();
        let mut start = block.span.start;
        for brace in braces.0.into_iter().chain([block.span.end]) {
            code += &canonical(file, Span::new(start.min(brace), brace));
            start = brace + 1;
        }
    }
    hash([code])
}

#[derive(Default)]
struct OptionalBraces(Vec<u32>);

impl<'ast> Visitor<'ast> for OptionalBraces {
    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        if let StmtKind::Block(block) = &stmt.kind
            && block.stmts.len() == 1
        {
            self.0.extend([block.span.start, block.span.end - 1]);
        }
        walk_stmt(self, stmt);
    }
}
