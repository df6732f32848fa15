//! Suspicious sequences, and which of them get their turn before a judge.

use std::collections::BTreeMap;

use super::lane::Lane;
use crate::judge::symptom::Symptom;
use crate::step::Step;
use crate::worlds::Source;
use crate::worlds::cast::Actor;

const MAX_PER_ROUND: usize = 16;
const SPARE_TURNS: usize = 8;

/// A kind of suspicious sequence. One of each kind is judged at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lead {
    pub symptom: Symptom,
    function: usize,
    reenters: bool,
    /// Such a sequence seldom proves anything, and must not crowd out those that can.
    has_admin: bool,
    /// Only in a fixture's world.
    plot: Option<Plot>,
}

/// What sets an attack apart from the everyday gains that end in the same function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Plot {
    /// The size of the outsider's gain, if they have acted alone and it is a large part of what the contracts hold.
    raid: Option<i8>,
    /// They have less of some asset than at the start.
    is_trade: bool,
    waits: bool,
    has_users: bool,
    /// The function of the outsider's latest call before the last step.
    previous: Option<usize>,
    /// That of an honest call between those two.
    enclosed: Option<usize>,
}

#[derive(Default)]
pub(super) struct Leads {
    /// In how many rounds each came up. `None` once it has led to a proof.
    counts: BTreeMap<Lead, Option<u64>>,
    /// What those with a plot have cost, in the search's own units of calls.
    spent: u64,
}

impl Leads {
    /// The freshest first. Those with a plot take experiments, which may cost `allowance` in all rounds together.
    pub(super) fn take_due(&mut self, offered: BTreeMap<Lead, Vec<Step>>, allowance: u64) -> Vec<(Lead, Vec<Step>)> {
        let mut offered = Vec::from_iter(offered);
        offered.retain(|(lead, _)| lead.plot.is_none() || self.spent <= allowance || !self.counts.contains_key(lead));
        offered
            .sort_by_key(|(lead, _)| (self.counts.get(lead).copied().flatten(), lead.plot.is_some_and(|it| it.waits)));
        // Sequences of one kind differ in their amounts, so a long search spends what it can spare on more of them.
        let spare_turns = if self.spent < allowance / 2 { SPARE_TURNS } else { 0 };
        offered.retain(|(lead, _)| self.counts.get(lead) != Some(&None));
        let (mut due, mut others) = (Vec::new(), Vec::new());
        for (lead, steps) in offered {
            if due.len() < MAX_PER_ROUND && self.is_due(lead) {
                due.push((lead, steps));
            } else if lead.plot.is_some() {
                others.push((lead, steps));
            }
        }
        due.extend(others.into_iter().take(spare_turns));
        due
    }

    /// A lead that keeps proving harmless is followed ever more rarely.
    fn is_due(&mut self, lead: Lead) -> bool {
        let Some(count) = self.counts.entry(lead).or_insert(Some(0)) else { return false };
        *count += 1;
        count.is_power_of_two() || *count == 3
    }

    pub(super) fn note(&mut self, lead: Lead, cost: u64, is_proven: bool) {
        if is_proven {
            self.counts.insert(lead, None);
        } else if lead.plot.is_some() {
            self.spent += cost;
        }
    }
}

impl Lane<'_> {
    /// The last of the steps shows the symptom.
    pub(super) fn offer_lead(&mut self, symptom: Symptom, steps: &[Step]) {
        let (world, Some(last)) = (self.watch.world, steps.last()) else { return };
        let has_plot = world.source == Source::Fixture && matches!(symptom, Symptom::Gain(_) | Symptom::Setback);
        let lead = Lead {
            symptom,
            function: last.call.function,
            reenters: steps.iter().any(|step| step.callback.is_some()),
            has_admin: steps.iter().any(|step| step.actor.is_admin()),
            plot: has_plot.then(|| self.plot(symptom, steps)),
        };
        if self.harvest.leads.get(&lead).is_some_and(|kept| kept.len() <= steps.len()) {
            return;
        }
        // A small gain that was paid for is a trade, and nothing more.
        if matches!(symptom, Symptom::Gain(_)) && !lead.reenters && lead.plot.is_none_or(|it| it.raid.is_none()) {
            let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
            if held.iter().zip(&world.outsider_start).any(|(held, start)| held < start) {
                return;
            }
        }
        self.harvest.leads.insert(lead, steps.to_vec());
    }

    fn plot(&self, symptom: Symptom, steps: &[Step]) -> Plot {
        let (history, earlier) = (&self.history, &steps[..steps.len() - 1]);
        let raid = match symptom {
            Symptom::Gain(asset) if history.is_raid() => history.funds.large_gain(asset, history.has_loan()),
            _ => None,
        };
        let previous = earlier.iter().rfind(|step| !step.actor.is_honest() && step.actor != Actor::Lender);
        let enclosed =
            earlier.last().filter(|it| it.actor.is_honest() && previous.is_some() && symptom != Symptom::Setback);
        Plot {
            raid,
            is_trade: symptom != Symptom::Setback && history.funds.flows.iter().any(|&flow| flow < 0),
            waits: steps.iter().any(|step| step.wait > 0),
            has_users: steps.iter().any(|step| step.actor.is_user()),
            previous: previous.map(|step| step.call.function),
            enclosed: enclosed.map(|step| step.call.function),
        }
    }
}
