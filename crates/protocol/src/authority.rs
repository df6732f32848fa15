//! What a contract lets only a role do, and so trusts that role to have checked. A guarded vault behind an open router
//! is open.

use miesc_sema::facts::Access;
use miesc_sema::model::VariableId;
use miesc_syntax::Loc;

use crate::{Change, ChangeKind, Edge, EntrySummary, Protocol, Source};

/// How many contracts an argument is followed through.
const MAX_HOPS: usize = 3;

/// What a caller with a role can have done with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    /// `held[account] -= amount`
    Debit(VariableId, Loc),
    /// `fee = newFee`
    Configure(VariableId, Loc),
}

impl Protocol<'_> {
    /// The power that anyone gets through a call, by an argument that they are free to choose.
    pub fn opened_by(&self, edge: &Edge) -> Option<Power> {
        let is_free =
            |source| matches!(source, Source::Parameter(it) if edge.call.args.get(it).is_some_and(|arg| arg.is_free));
        let is_guarded = edge.entry().is_some_and(|entry| entry.access == Access::Role);
        (is_guarded && edge.call.args.iter().any(|arg| arg.is_free))
            .then(|| self.power_behind(edge, &is_free, MAX_HOPS))?
    }

    /// `is_free` says which of the callee's values the first caller chooses.
    fn power_behind(&self, edge: &Edge, is_free: &dyn Fn(Source) -> bool, hops: usize) -> Option<Power> {
        let entry = edge.entry()?;
        if let Some(power) = entry.changes.iter().find_map(|change| power_of(entry, change, is_free)) {
            return Some(power);
        }
        let onward = self.edges_from(edge.callee, entry).iter().filter(|it| hops > 1 && !it.call.is_read_only);
        onward.into_iter().find_map(|next| self.power_behind(next, &|source| is_free(next.passed(source)), hops - 1))
    }
}

fn power_of(entry: &EntrySummary, change: &Change, is_free: &dyn Fn(Source) -> bool) -> Option<Power> {
    match (change.kind, change.account) {
        (ChangeKind::Lower(amount), Some(account)) if is_free(account) && is_free(amount) => {
            Some(Power::Debit(change.variable, change.loc))
        }
        (ChangeKind::Set(value), None)
            if is_free(value) && entry.changes.len() == 1 && entry.calls.iter().all(|it| it.is_inert) =>
        {
            Some(Power::Configure(change.variable, change.loc))
        }
        _ => None,
    }
}
