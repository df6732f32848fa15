//! The fields on which two records are compared, and the weight of each outcome.

use miesc_syntax::Loc;

use super::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    SameSpan,
    OverlappingSpans,
    SameStatement,
    /// Each record's place is among the other's related places.
    InBothStories,
    /// One record's place is among the other's related places.
    InTheStory,
    /// One record names only the function or contract in which the other lies.
    Enclosed,
    Apart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Shared,
    /// One of the two names no state variable.
    Unknown,
    Different,
}

/// How two records of one family compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Comparison {
    pub place: Place,
    /// Whether they name the same entry of the catalog.
    pub same_weakness: bool,
    pub state: State,
}

impl Comparison {
    /// Pairs from this weight up are one bug.
    pub(super) const THRESHOLD: i32 = 4;

    pub(super) fn of(a: &Record<'_>, b: &Record<'_>) -> Self {
        Self { place: place(a, b), same_weakness: a.weakness.id == b.weakness.id, state: state(a, b) }
    }

    pub(super) fn weight(self) -> i32 {
        let place = match self.place {
            Place::SameSpan => 6,
            Place::OverlappingSpans | Place::InBothStories => 4,
            Place::SameStatement | Place::InTheStory => 3,
            Place::Enclosed => 2,
            Place::Apart => -4,
        };
        let state = match self.state {
            State::Shared => 2,
            State::Unknown => 0,
            State::Different => -2,
        };
        place + state + if self.same_weakness { 2 } else { 0 }
    }
}

fn place(a: &Record<'_>, b: &Record<'_>) -> Place {
    let either = |holds: fn(&Record<'_>, Loc) -> bool| holds(a, b.anchor.site()) || holds(b, a.anchor.site());
    let tells_of = |record: &Record<'_>, site| record.related_sites().any(|related| related == site);
    if a.anchor.site() == b.anchor.site() {
        match (a.anchor.span, b.anchor.span) {
            (a, b) if a == b => Place::SameSpan,
            (a, b) if a.start <= b.end && b.start <= a.end => Place::OverlappingSpans,
            _ => Place::SameStatement,
        }
    } else if tells_of(a, b.anchor.site()) && tells_of(b, a.anchor.site()) {
        Place::InBothStories
    } else if either(tells_of) {
        Place::InTheStory
    } else if either(|record, site| record.anchor.sites().any(|around| around == site)) {
        Place::Enclosed
    } else {
        Place::Apart
    }
}

fn state(a: &Record<'_>, b: &Record<'_>) -> State {
    if a.state_variables().next().is_none() || b.state_variables().next().is_none() {
        State::Unknown
    } else if a.state_variables().any(|name| b.state_variables().any(|other| name == other)) {
        State::Shared
    } else {
        State::Different
    }
}
