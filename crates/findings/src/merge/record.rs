//! Observations, anchored and put in an order that does not depend on the order in which they came.

use miesc_syntax::Loc;

use super::Witness;
use crate::anchor::{Anchor, Anchors};
use crate::{Observation, Technique, Weakness, catalog};

/// One analyzer's report of one bug: all its observations of one weakness at one place.
pub(super) struct Record<'a> {
    pub witness: &'a Witness<'a>,
    pub weakness: &'static Weakness,
    /// Only records of one kind can be the same bug: the weakness's family or, for a catch-all entry, the check.
    pub kind: &'a str,
    pub anchor: Anchor<'a>,
    /// Never empty.
    pub claims: Vec<Claim<'a>>,
}

pub(super) struct Claim<'a> {
    pub observation: &'a Observation,
    pub related: Vec<(Anchor<'a>, &'a str)>,
}

impl<'a> Record<'a> {
    pub(super) fn loc(&self) -> Loc {
        self.anchor.loc()
    }

    pub(super) fn is_models(&self) -> bool {
        self.witness.technique == Technique::Model
    }

    /// Differs between any two records.
    pub(super) fn order(&self) -> (Loc, &'a str, &'a str, &'a str) {
        (self.loc(), self.kind, &self.weakness.id, self.witness.name)
    }

    pub(super) fn related_sites(&self) -> impl Iterator<Item = Loc> {
        self.claims.iter().flat_map(|claim| &claim.related).map(|(anchor, _)| anchor.site())
    }

    pub(super) fn state_variables(&self) -> impl Iterator<Item = &String> {
        self.claims.iter().flat_map(|claim| &claim.observation.state_variables)
    }

    fn new(anchors: &mut Anchors<'a>, witness: &'a Witness<'a>, observation: &'a Observation) -> Option<Self> {
        let place = observation.place_in_scope(anchors.project())?;
        let operation = (place != observation.loc).then_some((observation.loc, "the operation itself, out of scope"));
        let story = observation.related.iter().map(|(loc, note)| (*loc, note.as_str()));
        let related = operation.into_iter().chain(story).map(|(loc, note)| (anchors.at(loc), note)).collect();
        let weakness = catalog::get_or_unclassified(observation.weakness);
        Some(Self {
            witness,
            weakness,
            kind: if weakness.catch_all { &observation.check } else { weakness.family() },
            anchor: anchors.at(place),
            claims: vec![Claim { observation, related }],
        })
    }
}

pub(super) fn collect<'a>(anchors: &mut Anchors<'a>, witnesses: &'a [Witness<'a>]) -> Vec<Record<'a>> {
    let observations = witnesses.iter().flat_map(|witness| witness.observations.iter().map(move |o| (witness, o)));
    let mut records: Vec<_> = observations.filter_map(|(witness, o)| Record::new(anchors, witness, o)).collect();
    records.sort_unstable_by_key(|record| (record.order(), content(record.claims[0].observation)));
    records.dedup_by(|next, kept| {
        let same = next.order() == kept.order();
        if same && kept.claims.last().is_some_and(|last| last.observation != next.claims[0].observation) {
            kept.claims.append(&mut next.claims);
        }
        same
    });
    records
}

fn content(o: &Observation) -> impl Ord + '_ {
    let judgement = (o.severity, &o.tool_severity, o.confidence.to_bits(), o.backing);
    (&o.check, &o.message, judgement, o.loc, &o.related, &o.state_variables, &o.proof)
}
