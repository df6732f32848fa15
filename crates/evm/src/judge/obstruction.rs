//! An honest sequence that works, and no longer does after a few cheap calls of the outsider's.

use std::collections::{BTreeMap, BTreeSet};

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::comparison::{Comparison, Loss};
use super::exits::{self, Exits, LATER};
use super::loans::is_lending;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, start_of_attack};
use crate::runtime::revert::OVERFLOW_PANIC;
use crate::runtime::state::State;
use crate::step::{self, Step, without_outsider};
use crate::values;
use crate::worlds::Source;
use crate::worlds::cast::Actor;

/// The attack may cost one part in this many of what it keeps from a user.
const SMALL_PART: u8 = 100;
const MOST_DUST_BITS: usize = 21;
const MOST_ID_BITS: usize = 16;

/// What the last step would have paid a user.
struct Due {
    user: Actor,
    asset: usize,
    amount: U256,
    /// Of each asset: what they would have had before that step, and after it.
    had: Vec<U256>,
    holdings: Vec<U256>,
}

impl Judge<'_> {
    /// The last step is an honest one, which fails or pays a user less than half of what it would have.
    pub(super) fn obstructed(&mut self, case: &Case) -> Option<Verdict> {
        let (world, (last, failure)) = (self.world, case.last());
        let end = self.machine.state().clone();
        let culprit = case.steps.iter().rposition(|step| !step.actor.is_honest())?;
        if !self.is_plain_obstruction(case, culprit) {
            return None;
        }
        let honest = without_outsider(case.steps);
        let outcomes = self.replay(&honest);
        let half = outcomes.last()?.seen.paid_out / U256::from(2);
        let pays_less = failure.seen.paid_out < half;
        if !outcomes.iter().all(|outcome| outcome.ok) || failure.ok && !pays_less {
            return None;
        }
        // What excuses a call is only asked of the last one, so that has to be one that matters.
        let fewer = self.replay(&step::only(case.steps, |index| index != culprit));
        if fewer.last().is_some_and(|it| !it.ok || it.seen.paid_out < half) {
            return None;
        }
        let exits = Exits::new(self.watch, case.steps);
        let due = self.due(case, &honest);
        if let Some(theft) = due.as_ref().and_then(|due| self.diverted(due, case, &exits, &end)) {
            return Some(theft);
        }
        // The outsider may be within their rights to close what has expired, or to win a race for one place.
        let is_outsiders = |function| case.steps.iter().any(|it| !it.actor.is_honest() && it.call.function == function);
        let is_race = case.played().any(|(step, outcome)| !outcome.ok && is_outsiders(step.call.function));
        if is_race || case.steps[..=culprit].iter().any(|step| step.wait > 0) {
            return None;
        }
        let is_harm = match &due {
            Some(due) => {
                let is_by_design = if failure.ok {
                    self.may_dilute(case)
                } else {
                    failure.seen.failed_payment.is_some() && self.has_loans(case)
                };
                !is_by_design
                    && self.is_out_of_reach(due, case, &end)
                    && self.is_cheap(&exits, &end, Some(due))
                    && self.is_nobodys_gain(due, case, &honest, &exits)
            }
            // A call that pays nobody may have been overtaken by design, but then it would not panic.
            None => {
                let is_panic = !failure.ok && failure.output.starts_with(&OVERFLOW_PANIC[..4]);
                let is_alone = case.outcomes[..case.steps.len() - 1].iter().all(|outcome| outcome.ok);
                // Whoever repays part of a debt for another leaves less of it to repay.
                let is_about_them =
                    case.steps.iter().any(|it| !it.actor.is_honest() && it.names(&self.users(case), world));
                is_panic
                    && is_alone
                    && !(is_about_them && self.has_loans(case))
                    && self.is_deposit(&honest)
                    && self.is_cheap(&exits, &end, None)
            }
        };
        let retry = last.at_once();
        if !is_harm
            || self.pays_with_other_ids(case, half)
            || self.sequel_mends(&case.steps[culprit..=culprit], &retry, &end)
        {
            return None;
        }
        let harm = match due {
            Some(Due { user, asset, amount, holdings, .. }) if failure.ok => {
                let fair = holdings[asset] - amount / U256::from(2);
                Harm::Lost { victim: world.cast.sender(user), asset: world.assets[asset], fair }
            }
            _ if self.has_way_round(&retry, &end) => return None,
            _ => Harm::Obstructed,
        };
        self.machine.restore(&end);
        if !failure.ok && self.admins_can_mend(&retry, world.cast.outsider, failure) {
            return None;
        }
        let demonstration = Some(Demonstration { steps: case.steps.to_vec(), culprit });
        Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }

    /// The same, where the honest steps are those by which the victim would have left.
    pub(super) fn exit_obstructed(&mut self, comparison: &Comparison, loss: &Loss) -> Option<Verdict> {
        let (world, Comparison { case, usual_prelude, .. }) = (self.world, comparison);
        let departure = &comparison.without[loss.victim];
        if case.last().0.actor.is_honest()
            || world.source != Source::Fixture
            || !loss.is_at_least(50)
            || self.has_loans(case)
        {
            return None;
        }
        let mut exit = departure.steps.clone();
        exit.first_mut()?.wait = usual_prelude.wait;
        let mut steps = [case.steps, &without_outsider(&usual_prelude.steps), &exit].concat();
        let outcomes = self.replay(&steps);
        let failed = (steps.len() - exit.len()..steps.len()).find(|&index| !outcomes[index].ok)?;
        steps.truncate(failed + 1);
        let outcomes = self.replay(&steps);
        self.obstructed(&Case { steps: &steps, outcomes })
    }

    /// `fulfil(id)` credits its caller. The user was about to get their own deposit back, and the outsider, who has paid
    /// nothing, gets it instead.
    fn diverted(&mut self, due: &Due, case: &Case, exits: &Exits, end: &State) -> Option<Verdict> {
        let (world, culprit) = (self.world, case.culprit());
        self.machine.restore(&world.start);
        let at_first = world.assets[due.asset].held_by(&[world.cast.sender(due.user)], &mut self.machine);
        let is_own_money = due.holdings[due.asset].saturating_sub(due.amount / U256::from(2)) <= at_first;
        let is_prompt = case.steps[culprit + 1..].iter().all(|step| step.wait == 0);
        self.machine.restore(end);
        let steps = [case.steps, &exits.leave(Actor::Outsider, &mut self.machine).steps].concat();
        // A pot for whoever comes first, as the tests show it to be.
        let call = &case.last().0.call;
        let is_race =
            case.steps[culprit].call == *call && call.args.is_empty() && world.customs.open.contains(&call.function);
        let is_clear = is_own_money
            && !is_race
            && is_prompt
            && self.profit(due.asset, &steps).is_some_and(|profit| profit >= due.amount / U256::from(2))
            && !self.has_loans(case)
            && self.outsider_pays_nothing(case)
            && self.is_out_of_reach(due, case, end);
        let (fair, cause) = (world.outsider_start[due.asset], Cause::Taken(world.cast.sender(due.user)));
        let proof = Verdict::proof(Harm::Theft { asset: world.assets[due.asset], fair, cause }, None, None);
        is_clear.then_some(Verdict { demonstration: Some(Demonstration { steps, culprit }), ..proof })
    }

    /// A stake makes others' rewards smaller, whoever is named to get its own.
    fn may_dilute(&mut self, case: &Case) -> bool {
        let (world, flows) = (self.world, self.outsiders_flows(case.steps));
        let stake = flows
            .iter()
            .flat_map(|flow| flow.spent().map(|asset| flow.had[asset] - flow.has[asset]))
            .max()
            .unwrap_or_default();
        let deposits = case.steps.iter().filter(|step| step.actor.is_user()).flat_map(|step| step.call.amounts(world));
        let least_deposit = deposits.filter(|amount| !amount.is_zero()).min().unwrap_or(U256::MAX);
        stake.bit_len() > MOST_DUST_BITS || stake > least_deposit / U256::from(SMALL_PART)
    }

    /// What is forfeited by design goes to somebody: to another user, or to the administrators as a fee.
    fn is_nobodys_gain(&mut self, due: &Due, case: &Case, honest: &[Step], exits: &Exits) -> bool {
        let (world, mut others) = (self.world, self.people(case));
        others.retain(|&person| person.is_user() && person != due.user);
        let mut accounts = world.cast.honest();
        accounts.extend(others.iter().map(|&person| world.cast.sender(person)).filter(|it| !world.cast.includes(*it)));
        accounts.retain(|&account| account != world.cast.sender(due.user));
        let [without, with] = [honest, case.steps].map(|steps| {
            self.replay(steps);
            self.machine.state_mut().elapsed += LATER;
            exits.collect_fees(&mut self.machine);
            others.iter().for_each(|&person| drop(exits.leave(person, &mut self.machine)));
            world.assets[due.asset].held_by(&accounts, &mut self.machine)
        });
        with.saturating_sub(without) < due.amount / U256::from(4)
    }

    /// No price has moved before the attack, and later calls still mean what they did.
    fn is_plain_obstruction(&self, case: &Case, culprit: usize) -> bool {
        let is_late = case.steps[..=culprit].iter().any(|step| step.moves_price(self.world));
        let first = start_of_attack(case.steps).unwrap_or_default();
        let later: Vec<_> = case.played().skip(first).filter(|(step, _)| step.actor.is_honest()).collect();
        // An id that is a hash or an address may have changed, and a call that failed may have had another's id.
        let is_stale = later[1..].iter().enumerate().any(|(index, (step, outcome))| {
            let has_hash = step.call.args.iter().any(|arg| matches!(arg, DynSolValue::FixedBytes(_, 32)));
            let params = self.world.functions[step.call.function].params.iter().zip(&step.call.args);
            let mut others =
                params.filter(|((param, _), _)| !values::mentions(&param.name, &["count", "max", "limit"]));
            let has_id = others.any(|(_, arg)| {
                values::words(std::slice::from_ref(arg)).iter().any(|word| word.bit_len() <= MOST_ID_BITS)
            });
            has_hash || step.call.made.is_some() || has_id && !outcome.ok && index + 2 < later.len()
        });
        !(is_late || is_stale || case.has_loan() || case.is_lured() || self.has_gifts(case))
            && self.world.cast.is_outsider_a_stranger
            && self.users_have_usual_terms(case)
    }

    /// Only to a user who has paid in, and who pays nothing for it but shares.
    fn due(&mut self, case: &Case, honest: &[Step]) -> Option<Due> {
        let (world, (last, earlier)) = (self.world, honest.split_last()?);
        self.replay(earlier);
        let before = self.machine.state().clone();
        // What comes from another's wallet was not theirs to be owed.
        if last
            .run(world, &mut self.machine)
            .seen
            .transfers
            .iter()
            .any(|it| !it.is_by_contract && it.payer != world.cast.sender(last.actor))
        {
            return None;
        }
        let after = self.machine.state().clone();
        self.people(case).into_iter().filter(|person| person.is_user()).find_map(|user| {
            let account = world.cast.sender(user);
            let [at_first, had, holdings] = [&world.start, &before, &after].map(|state| {
                self.machine.restore(state);
                world.holdings(&[account], &mut self.machine)
            });
            let has_paid_in = !world.cast.is_idle(account) || had.iter().zip(&at_first).any(|(had, first)| had < first);
            let asset = (0..had.len()).find(|&asset| holdings[asset] > had[asset])?;
            let is_free = exits::burns_all_spent(world, &had, &holdings, &before, &mut self.machine);
            (has_paid_in && is_free).then(|| Due { user, asset, amount: holdings[asset] - had[asset], had, holdings })
        })
    }

    /// Whether the last of the steps takes funds from a user, and pays them none but shares.
    pub(super) fn is_deposit(&mut self, honest: &[Step]) -> bool {
        let (world, Some((last, earlier))) = (self.world, honest.split_last()) else { return false };
        self.replay(earlier);
        let had = world.holdings(&[world.cast.sender(last.actor)], &mut self.machine);
        let outcome = last.run(world, &mut self.machine);
        let has = world.holdings(&[world.cast.sender(last.actor)], &mut self.machine);
        let name = &world.functions[last.call.function].name;
        let is_loan = is_lending(name) && !values::mentions(name, &["repay"]);
        last.actor.is_user()
            && !is_loan
            && !outcome.seen.paid_person
            && has.iter().zip(had).any(|(&has, had)| has < had)
    }

    /// The outsider has next to nothing at stake in `end`, and nothing to gain.
    fn is_cheap(&mut self, exits: &Exits, end: &State, due: Option<&Due>) -> bool {
        let world = self.world;
        let slack = |asset: usize| match due.filter(|due| due.asset == asset) {
            Some(due) => due.amount / U256::from(SMALL_PART),
            None => world.outsider_start[asset] / U256::from(SMALL_PART).pow(U256::from(2)),
        };
        [0, LATER].into_iter().all(|wait| {
            self.machine.restore(end);
            self.machine.state_mut().elapsed += wait;
            exits.leave(Actor::Outsider, &mut self.machine);
            let held = world.holdings(&world.cast.outsiders(), &mut self.machine);
            // What they hold in place of their own funds, such as shares, has no slack of its own.
            let is_new = |asset: usize| world.outsider_start[asset].is_zero() && due.is_none_or(|it| it.asset != asset);
            (0..held.len()).all(|it| is_new(it) || held[it].abs_diff(world.outsider_start[it]) <= slack(it))
        })
    }

    /// Neither the same calls at a later time nor any other way out gives the user half of it, and no other asset has.
    fn is_out_of_reach(&mut self, due: &Due, case: &Case, end: &State) -> bool {
        let (world, account) = (self.world, self.world.cast.sender(due.user));
        let enough = due.holdings[due.asset] - due.amount / U256::from(2);
        self.machine.restore(end);
        let held = world.holdings(&[account], &mut self.machine);
        if (0..held.len()).any(|asset| held[asset] > due.holdings[asset].max(due.had[asset])) {
            return false;
        }
        let failed: Vec<_> = case.played().filter(|(_, outcome)| !outcome.ok).map(|(step, _)| step).collect();
        for wait in [86_400, LATER] {
            self.machine.state_mut().elapsed += wait;
            failed.iter().for_each(|step| drop(step.run(world, &mut self.machine)));
        }
        world.assets[due.asset].held_by(&[account], &mut self.machine) < enough
            && self.most_within_reach(due.user, due.asset, case.steps, LATER) < enough
    }

    /// Whether the last step works and pays `least`, if the honest calls use the ids that they have really been given.
    fn pays_with_other_ids(&mut self, case: &Case, least: U256) -> bool {
        let first = start_of_attack(case.steps).unwrap_or_default();
        let ids_of = |index: usize| {
            let words = values::words(&case.steps[index].call.args).into_iter().enumerate();
            words.filter(|(_, word)| word.bit_len() <= MOST_ID_BITS).map(move |(place, _)| (index, place))
        };
        let later = (first..case.steps.len()).filter(|&index| case.steps[index].actor.is_honest());
        // Each alone, and then the last of each call together.
        let mut choices: Vec<_> = later.clone().flat_map(ids_of).map(|id| vec![id]).collect();
        choices.push(later.filter_map(|index| ids_of(index).next_back()).collect());
        let shifts = ids_taken(case);
        choices.iter().flat_map(|ids| shifts.iter().map(move |&shift| (ids, shift))).any(|(ids, shift)| {
            let mut steps = case.steps.to_vec();
            ids.iter()
                .for_each(|&(index, place)| values::edit_word(&mut steps[index].call.args, place, |id| id + shift));
            self.replay(&steps).last().is_some_and(|outcome| outcome.ok && outcome.seen.paid_out >= least)
        })
    }
}

/// How many ids the outsider may have taken that the honest calls expect to get: up to one for each call, or as many as
/// a counter has risen by.
fn ids_taken(case: &Case) -> BTreeSet<U256> {
    let mut rises = BTreeMap::<_, U256>::new();
    for write in case.outsiders().flat_map(|outcome| &outcome.writes) {
        let rise = rises.entry((write.contract, write.slot)).or_default();
        *rise = rise.saturating_add(write.new.saturating_sub(write.old));
    }
    // A counter may share its slot.
    let counts = rises.into_values().filter(|rise| !rise.is_zero()).flat_map(|it| [it, it >> it.trailing_zeros()]);
    let calls = case.steps.iter().filter(|step| !step.actor.is_honest()).flat_map(Step::calls).count();
    counts.filter(|count| count.bit_len() <= 2 * MOST_ID_BITS).chain((1..=calls + 2).map(U256::from)).collect()
}
