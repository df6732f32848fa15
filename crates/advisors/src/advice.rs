//! From checks to observations.

use crate::prelude::*;

/// One place where a check applies. All of a check's places become one finding.
pub struct Advice {
    pub(crate) check: &'static Check,
    pub(crate) loc: Loc,
    pub(crate) message: String,
}

impl Advice {
    pub(crate) fn new(check: &'static Check, loc: Loc, message: String) -> Self {
        Self { check, loc, message }
    }
}

pub(crate) fn observation(check: &Check, loc: Loc, message: impl Into<String>) -> Observation {
    Observation::new(check.weakness, check.name, loc, message)
}

/// Reports each check once: at its first place in scope, with the others as related places.
pub(crate) fn report_grouped(cx: &Context, mut advice: Vec<Advice>) {
    advice.retain(|it| cx.project().file(it.loc.file).in_scope);
    advice.sort_by_key(|it| (it.check.name, it.loc));
    advice.dedup_by_key(|it| (it.check.name, it.loc));
    for group in advice.chunk_by(|a, b| a.check.name == b.check.name) {
        let Advice { check, loc, message } = &group[0];
        let message =
            if group.len() == 1 { message.clone() } else { format!("{message} (1 of {} places)", group.len()) };
        let related = group[1..].iter().map(|it| (it.loc, it.message.clone())).collect();
        cx.report(Observation { related, severity: Some(Informational), ..observation(check, *loc, message) });
    }
}

/// Reports code that several contracts share once, as bad as its worst use.
pub(crate) fn report_distinct(cx: &Context, mut found: Vec<Observation>) {
    found.sort_by_cached_key(|it| (it.loc, it.check.clone(), std::cmp::Reverse(it.severity)));
    found.dedup_by(|later, first| later.loc == first.loc && later.check == first.check);
    found.into_iter().for_each(|observation| cx.report(observation));
}

/// The entry points that a transaction can succeed in, each with its function.
pub(crate) fn entry_points<'f>(facts: &'f Facts) -> impl Iterator<Item = (&'f Entry, &'f Function<'f>)> {
    let entries = facts.entries.iter().filter(|entry| entry.kind == EntryKind::External && !entry.always_reverts);
    entries.filter_map(|entry| Some((entry, &facts.model[entry.function?])))
}

/// A place if it is in scope, and else the name of the contract that inherits it.
pub(crate) fn own_place(model: &Model, contract: &Contract, loc: Loc) -> Loc {
    if model.file(loc.file).in_scope { loc } else { contract.name_loc() }
}
