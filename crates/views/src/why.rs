//! What the rules considered at one place in the source, and what they made of it.

use miesc_findings::Severity;
use miesc_sema::Facts;
use miesc_sema::facts::Access;
use miesc_sema::roles;
use miesc_sema::trace::{EntryId, EntryKind, Event};
use miesc_syntax::Loc;

#[derive(Debug, Default)]
pub struct Why {
    /// As `src/Vault.sol:42`.
    pub place: String,
    /// The text of that line.
    pub source: String,
    /// The ways in which a transaction gets there.
    pub routes: Vec<Route>,
    pub verdicts: Vec<Verdict>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    /// As `Vault.withdraw`.
    pub entry: String,
    /// Who can get there, and how sure that is.
    pub callers: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Verdict {
    pub rule: &'static str,
    pub outcome: Outcome,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// `elsewhere` is the finding's place, if the line is only one of its related places.
    Reported {
        severity: Severity,
        message: String,
        elsewhere: Option<String>,
    },
    /// Another rule's finding at the same place says it all.
    FollowsFrom {
        rule: String,
    },
    LetPass {
        exception: &'static str,
        reason: &'static str,
        entry: Option<String>,
    },
}

/// Whether a place starts within another.
pub fn starts_in(place: Loc, asked: Loc) -> bool {
    place.file == asked.file && (asked.span.start..=asked.span.end).contains(&place.span.start)
}

/// For each entry point that has a step at a place, the least guarded of those steps.
pub fn routes(facts: &Facts, asked: Loc) -> Vec<Route> {
    let mut routes = Vec::new();
    for entry in &facts.entries {
        let is_header = entry.function.is_some_and(|function| starts_in(facts.model[function].header(), asked));
        let is_here = |event: &&Event| {
            is_header && event.acts() || facts.call_stack(event.frame, event.loc).any(|(_, loc)| starts_in(loc, asked))
        };
        if let Some(event) = facts.events_of(entry.id).iter().filter(is_here).min_by_key(|event| facts.access(event)) {
            routes.push(Route { entry: entry_name(facts, entry.id), callers: callers(facts, event) });
        }
    }
    routes
}

pub fn entry_name(facts: &Facts, entry: EntryId) -> String {
    match facts.contract {
        Some(contract) => format!("{}.{}", facts.model[contract].name(), facts.name(entry)),
        None => facts.name(entry).to_owned(),
    }
}

fn callers(facts: &Facts, event: &Event) -> String {
    let who = match (facts[event.entry].kind, facts.access(event)) {
        (EntryKind::Deployment, _) => return "the deployer".to_owned(),
        (EntryKind::Internal, _) => return "unknown callers, since no entry point in scope reaches it".to_owned(),
        (_, Access::Role) => role_names(facts, event),
        _ if facts.latch(event).is_some() => "whoever calls first, once".to_owned(),
        (_, Access::Signed) => "whoever has a signature, a proof or a secret".to_owned(),
        (_, Access::Holder) => "whoever owns the record, or has a balance or an allowance".to_owned(),
        (_, Access::Claimed) => "holders of a role that anyone can take".to_owned(),
        (_, Access::Anyone) => "anyone".to_owned(),
    };
    let text = |loc| facts.model.text(loc).split_whitespace().collect::<Vec<_>>().join(" ");
    match (facts.assumed_guard(event), facts.unseen_guard(event.entry)) {
        (Some(assumption), _) => format!("{who}, assuming that `{:.80}` {}", text(assumption.loc), assumption.claim),
        (None, Some(loc)) => format!("{who}, unless `{:.80}` prevents it; its source is missing", text(loc)),
        (None, None) => who,
    }
}

fn role_names(facts: &Facts, event: &Event) -> String {
    let names: Vec<_> = roles::required(facts, event.arm).iter().map(|role| format!("`{}`", role.name)).collect();
    if names.is_empty() { "only a trusted role".to_owned() } else { format!("only {}", names.join(" or ")) }
}
