//! The code as its own specification: what most functions do, and one does not.

pub(crate) mod bypassed_cap;
pub(crate) mod bypassed_lock;
pub(crate) mod exceedable_cap;
pub(crate) mod incomplete_removal;
pub(crate) mod late_settlement;
pub(crate) mod misapplied_ban;
pub(crate) mod missing_account_check;
pub(crate) mod missing_settlement;
pub(crate) mod missing_sibling_check;
pub(crate) mod missing_update;
pub(crate) mod overlapping_phases;
pub(crate) mod overstated_vault_limit;
pub(crate) mod overwritten_deposit;
pub(crate) mod repeatable_claim;
pub(crate) mod repeated_element;
pub(crate) mod stale_index;
pub(crate) mod stale_total;
pub(crate) mod stalled_checkpoint;
pub(crate) mod unbounded_initial_value;

use rustc_hash::FxHashSet;

use crate::prelude::*;

/// The time or the number of the present block.
pub(crate) const NOW: Origin = Origin::TIMESTAMP.union(Origin::BLOCK_NUMBER);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Direction {
    Up,
    Down,
    /// As in a transfer, which takes from one account and adds to another.
    Both,
}

impl Direction {
    /// `None` for a write that replaces the old value with anything but zero.
    pub(crate) fn of(facts: &Facts, write: &Write) -> Option<Self> {
        if write.value == TermId::ZERO {
            return Some(Self::Down);
        }
        let change = facts.change(write)?;
        match (change.added.is_empty(), change.taken.is_empty()) {
            (false, true) => Some(Self::Up),
            (true, false) => Some(Self::Down),
            (false, false) => Some(Self::Both),
            (true, true) => None,
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Both }
    }
}

/// The entry points that may change something, and whose code was all followed. Only there does a missing step count.
pub(crate) fn actions<'f>(facts: &'f Facts) -> impl Iterator<Item = &'f Entry> {
    let entries = facts.entry_points().filter(|(_, function)| !function.is_read_only());
    entries.map(|(entry, _)| entry).filter(|entry| is_followed(entry))
}

pub(crate) fn is_followed(entry: &Entry) -> bool {
    entry.kind == EntryKind::External
        && !entry.truncated
        && entry.missing_code.is_empty()
        && entry.unfollowed.is_empty()
}

pub(crate) fn entries_writing(facts: &Facts, place: TermId) -> FxHashSet<EntryId> {
    facts.writers(place).map(|(event, _)| event.entry).collect()
}

pub(crate) fn entries_reading(facts: &Facts, place: TermId) -> FxHashSet<EntryId> {
    facts.readers(place).map(|(event, _)| event.entry).collect()
}

pub(crate) fn has_keys(facts: &Facts, place: TermId) -> bool {
    facts.terms.keys(place).next().is_some()
}

/// The first condition of an entry point that has this simple condition in it.
pub(crate) fn test_of<'f>(facts: &'f Facts, entry: EntryId, atom: TermId) -> Option<&'f Event> {
    let has_atom = |condition| facts.terms.atoms(condition, true).any(|(other, _)| other == atom);
    facts.events_of(entry).iter().find(|event| event.condition().is_some_and(has_atom))
}

/// The simple conditions that an entry point tests, whether it demands them or branches on them.
pub(crate) fn tests_in(facts: &Facts, entry: EntryId) -> impl Iterator<Item = TermId> {
    let conditions = facts.events_of(entry).iter().filter_map(Event::condition);
    conditions.flat_map(|condition| facts.terms.atoms(condition, true)).map(|(atom, _)| atom)
}

/// Whether only deployment and trusted roles set a place, and none of them counts in it.
pub(crate) fn is_setting(facts: &Facts, place: TermId) -> bool {
    facts.updaters(place).all(|(event, write)| !facts.is_open(event) && !facts.accumulates(write))
}

/// How all of an entry point's writes together move a cell.
pub(crate) fn net_direction(facts: &Facts, entry: EntryId, cell: TermId) -> Option<Direction> {
    let writes = facts.writes_in(entry).filter(|(_, write)| facts.cell(write.place) == cell);
    writes.map(|(_, write)| Direction::of(facts, write).unwrap_or(Direction::Both)).reduce(Direction::and)
}

/// Each `balances[account] -= amount` that a user can have an entry point make, with the account.
pub(crate) fn debits<'f>(facts: &'f Facts, entry: EntryId) -> impl Iterator<Item = (&'f Event, &'f Write, TermId)> {
    facts.writes_in(entry).filter_map(|(event, write)| {
        let mut keys = facts.terms.keys(write.place);
        let account = keys.next().filter(|&key| facts.terms.sort(key) == Sort::Address && keys.next().is_none())?;
        let is_debit = facts.change(write)?.taken.iter().any(|&amount| facts.is_chosen(amount));
        (is_debit && facts.is_open(event)).then_some((event, write, account))
    })
}

/// `allowance[owner][spender]`
pub(crate) fn is_allowance(facts: &Facts, place: TermId) -> bool {
    facts.terms.keys(place).filter(|&key| facts.terms.sort(key) == Sort::Address).count() > 1
}
