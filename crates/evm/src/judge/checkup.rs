//! What one call does to everybody else. All leave just before it, and again just after it, and the two are compared.
//! No time passes between the two, so interest and rewards are the same in both.

use alloy_primitives::{Address, U256};

use super::drain::DELAYS;
use super::exits::{self, Departure, Exits, LATER};
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain};
use crate::runtime::machine::BYSTANDER;
use crate::runtime::program::Suspicion;
use crate::runtime::revert::OVERFLOW_PANIC;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Uniform};
use crate::worlds::Source;
use crate::worlds::cast::Actor;

const MAX_PEOPLE: usize = 6;

/// Everybody's leaving, in one order, without the last step and with it.
struct Comparison<'c> {
    case: &'c Case<'c>,
    exits: &'c Exits<'c>,
    /// Between the step and the leaving.
    wait: u64,
    without: Vec<Departure>,
    with: Vec<Departure>,
    /// The state in which each of `with` began.
    turns: Vec<State>,
}

/// What a user gets less of.
struct Loss {
    /// An index into the departures.
    victim: usize,
    asset: usize,
    amount: U256,
    /// What they got out without the step.
    out_of: U256,
}

impl Loss {
    fn is_at_least(&self, percent: u8) -> bool {
        self.amount.saturating_mul(U256::from(100)) >= self.out_of.saturating_mul(U256::from(percent))
    }
}

impl Judge<'_> {
    pub(super) fn checkup(&mut self, case: &Case) -> Option<Verdict> {
        let (last, after) = (case.last().0, self.machine.state().clone());
        let before = self.before_last(case);
        let verdict = self
            .replayed(case, &after)
            .or_else(|| self.paid_twice(case, &before))
            .or_else(|| self.jammed(case, &before))
            .or_else(|| self.charged(case, &before))
            .or_else(|| self.inflated(case, &before, &after));
        if verdict.is_some() {
            return verdict;
        }
        let people = self.people(case);
        if !people.iter().any(|&person| person.is_user() && person != last.actor) {
            return None;
        }
        let accounts: Vec<_> = people.iter().map(|&person| self.world.cast.sender(person)).collect();
        let [held_before, held_after] = [&before, &after].map(|state| {
            self.machine.restore(state);
            self.world.holdings(&accounts, &mut self.machine)
        });
        let pays_in = held_after.iter().zip(&held_before).any(|(after, before)| after < before);
        let exits = Exits::new(self.watch, case.steps);
        if pays_in
            && let Some(verdict) = self.free_lots(case, &before).or_else(|| self.instant_profit(case, &before, &exits))
        {
            return Some(verdict);
        }
        if let Some(verdict) = self.pending_interest(case, &after, &exits) {
            return Some(verdict);
        }

        let (mut gains_at_once, mut unproven) = (false, None);
        for wait in [0, LATER] {
            let (without, _) = self.all_leave(&exits, &people, &before, wait);
            let (with, turns) = self.all_leave(&exits, &people, &after, wait);
            let comparison = Comparison { case, exits: &exits, wait, without, with, turns };
            gains_at_once |= wait == 0 && comparison.caller_gains();
            for loss in comparison.losses() {
                // A new staker may use up rewards that were never fully funded, and does no wrong by it.
                let stranded = self.stranded(&comparison, &loss, !pays_in || gains_at_once);
                let taken = self.taken(&comparison, &loss, pays_in);
                let lost = if pays_in || wait == 0 { None } else { self.lost(&comparison, &loss) };
                for verdict in [taken, stranded, lost].into_iter().flatten() {
                    if verdict.proven {
                        return Some(verdict);
                    }
                    unproven.get_or_insert(verdict);
                }
            }
        }
        unproven
    }

    /// Whoever may have something to take out: first the caller, then those whom the call names, then the others.
    fn people(&self, case: &Case) -> Vec<Actor> {
        let (world, last) = (self.world, case.last().0);
        let cast = &world.cast;
        let acting = case.steps.iter().map(|step| step.actor).filter(|actor| actor.is_user());
        let mut everyone: Vec<_> = acting.chain(cast.users.iter().map(|&user| Actor::User(user))).collect();
        everyone.extend([Actor::Outsider, Actor::Accomplice]);
        let mut people = Vec::new();
        for person in everyone {
            let account = cast.sender(person);
            let takes_part = |step: &Step| cast.sender(step.actor) == account || step.names(&[account], world);
            let was_set_up = person.is_user() && !cast.is_idle(account);
            if !people.contains(&person) && (was_set_up || case.steps.iter().any(takes_part)) {
                people.push(person);
            }
        }
        people.sort_by_key(|&person| {
            let account = cast.sender(person);
            (account != cast.sender(last.actor), person.is_user(), !last.names(&[account], world))
        });
        people.truncate(MAX_PEOPLE);
        people
    }

    fn all_leave(&mut self, exits: &Exits, people: &[Actor], state: &State, wait: u64) -> (Vec<Departure>, Vec<State>) {
        self.machine.restore(state);
        self.machine.state_mut().elapsed += wait;
        let leave = |&person: &Actor| {
            let turn = self.machine.state().clone();
            (exits.leave(person, &mut self.machine), turn)
        };
        people.iter().map(leave).unzip()
    }

    /// The books still owe the victim what they did, and the call that paid it now fails: on a total that underflows,
    /// or else, if `blames_shortage`, on its transfer.
    fn stranded(&mut self, comparison: &Comparison, loss: &Loss, blames_shortage: bool) -> Option<Verdict> {
        let (world, Comparison { case, exits, without, turns, .. }) = (self.world, comparison);
        let was_short_before = without.iter().any(|departure| departure.was_refused_payment);
        if world.source != Source::Fixture || was_short_before || self.has_loans(case) {
            return None;
        }
        let Departure { actor, steps, .. } = &without[loss.victim];
        self.machine.restore(&turns[loss.victim]);
        let mut outcomes = steps.iter().map(|step| step.run(world, &mut self.machine)).enumerate();
        let (failed, outcome) = outcomes.find(|(_, outcome)| !outcome.ok)?;
        if exits.is_unpaid(&outcome, world.cast.sender(*actor)) {
            if !blames_shortage || self.admins_can_recall(&steps[failed], loss.amount) {
                return None;
            }
        } else {
            // `balance -= amount` panics for a claim that has shrunk, too. `total -= amount` does so only for the last.
            self.machine.restore(&turns[0]);
            if outcome.output[..] != OVERFLOW_PANIC || !steps.iter().all(|step| step.run(world, &mut self.machine).ok) {
                return None;
            }
        }
        let others = comparison.with[..loss.victim].iter().flat_map(|departure| &departure.steps);
        let demonstration = comparison.followed_by(others.chain(&steps[..=failed]));
        let harm = Harm::Stranded { asset: world.assets[loss.asset], amount: loss.amount };
        Some(Verdict { demonstration: Some(demonstration), ..Verdict::proof(harm, None, None) })
    }

    /// Funds that a keeper has moved to a strategy are not missing, if an administrator can call them back.
    fn admins_can_recall(&mut self, withdrawal: &Step, amount: U256) -> bool {
        let (world, short) = (self.world, self.machine.state().clone());
        let recalls = world.functions.iter().enumerate().filter(|(_, it)| exits::may_pay(it) && it.hints.gated);
        for (index, function) in recalls {
            for (&admin, number) in world.cast.admins.iter().flat_map(|it| [(it, amount), (it, U256::ZERO)]) {
                let address = withdrawal.call.contract(world);
                let args = values::arguments(&function.params, &mut Uniform { number, address });
                self.machine.restore(&short);
                let held = world.holdings(&[admin], &mut self.machine);
                if Step::new(Actor::Admin(admin), Call::new(index, args, U256::ZERO)).run(world, &mut self.machine).ok
                    && world.holdings(&[admin], &mut self.machine) == held
                    && withdrawal.run(world, &mut self.machine).ok
                {
                    return true;
                }
            }
        }
        false
    }

    /// The outsider names a user who has just paid in, and pays nothing. Long after, half of that is still out of reach.
    fn lost(&mut self, comparison: &Comparison, loss: &Loss) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        let (step, departure) = (case.last().0, &comparison.without[loss.victim]);
        let (victim, asset) = (world.cast.sender(departure.actor), world.assets[loss.asset]);
        self.machine.restore(&world.start);
        let is_own_money = departure.before[loss.asset] < asset.held_by(&[victim], &mut self.machine);
        let is_aimed = !step.actor.is_honest() && step.names(&[victim], world) && world.cast.is_outsider_a_stranger;
        let is_clear = world.source == Source::Fixture
            && is_aimed
            && is_own_money
            && loss.is_at_least(50)
            && self.is_fresh(victim, case)
            && case.steps.iter().filter(|it| it.actor.is_user()).all(|it| self.has_usual_terms(it))
            && !self.has_loans(case)
            && !self.has_gifts(case)
            && self.outsider_pays_nothing(case)
            && self.is_personal(departure, case, comparison.wait);
        // The call may have opened a way out that the search has not seen pay, or one that takes two calls.
        let fair = departure.after[loss.asset] - loss.out_of / U256::from(4);
        if !is_clear || self.most_within_reach(departure.actor, loss.asset, case.steps, comparison.wait) >= fair {
            return None;
        }
        let demonstration = Some(comparison.followed_by(departure.steps.iter()));
        let suspect = self.suspect(&[Suspicion::Access], [case.last().1].into_iter(), None);
        Some(Verdict { demonstration, ..Verdict::proof(Harm::Lost { victim, asset, fair }, None, suspect) })
    }

    fn has_loans(&self, case: &Case) -> bool {
        let world = self.world;
        let inner = case.outcomes.iter().flat_map(|outcome| &outcome.seen.succeeded).chain(&world.setup_calls);
        let inner_names = inner.filter_map(|&(_, selector)| world.build.function(selector)).map(|it| &it.name);
        let names = case.steps.iter().flat_map(Step::calls).map(|call| &world.functions[call.function].name);
        names.chain(inner_names).any(|name| exits::is_lending(name))
    }

    /// The outsider can get out what the victim no longer can.
    fn taken(&mut self, comparison: &Comparison, loss: &Loss, pays_in: bool) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        let (step, outcome) = case.last();
        let gain = comparison.outsiders_gain(loss.asset);
        let is_material = gain > loss.out_of >> 11 && (comparison.wait == 0 || !pays_in);
        if step.actor.is_honest() || gain < loss.amount / U256::from(2) || !is_material {
            return None;
        }
        let ours = comparison.with.iter().filter(|departure| !departure.actor.is_honest());
        let demonstration = comparison.followed_by(ours.flat_map(|departure| &departure.steps));
        self.replay(&demonstration.steps);
        if !gain::dominates(&world.holdings(&world.cast.outsiders(), &mut self.machine), &world.outsider_start) {
            return None;
        }

        let victim = &comparison.without[loss.victim];
        let account = world.cast.sender(victim.actor);
        let pays_nothing = self.outsider_pays_nothing(case);
        let (cause, is_clear) = if pays_in || !pays_nothing {
            let trip = &case.steps[case.steps.iter().position(|step| !step.actor.is_honest())?..];
            // A liquidation pays at once too, and names the debtor.
            let users = self.users(case);
            let is_plain = |step: &Step| !step.actor.is_honest() && !step.names(&users, world);
            let is_at_once = comparison.wait == 0 && trip[1..].iter().all(|step| step.wait == 0);
            // After a stake, the last call may be a bet that is settled, or a keeper's that only stakers can make.
            let is_clear =
                trip.len() == 1 || self.is_fresh(account, case) && self.pays_at_any_time(&demonstration, loss.asset);
            (Cause::RoundTrip, world.source == Source::Fixture && is_at_once && trip.iter().all(is_plain) && is_clear)
        } else {
            // Whoever joins a reward for free takes a part of it from the others. Nobody takes it all by design.
            let is_more_than_dilution = comparison.wait == 0 || loss.is_at_least(99);
            // The fixture may leave a position that a keeper can close, but not for half of what it is worth.
            let is_most_of_it =
                comparison.wait == 0 && loss.is_at_least(50) && !case.steps.iter().any(|it| self.is_event(it));
            let has_usual_terms = case.steps.iter().filter(|it| it.actor.is_user()).all(|it| self.has_usual_terms(it));
            let is_clear = is_more_than_dilution && (is_most_of_it || self.is_fresh(account, case)) && has_usual_terms;
            (Cause::Taken(account), is_clear && self.is_personal(victim, case, comparison.wait))
        };
        let proven = is_clear && world.cast.is_outsider_a_stranger && !self.has_gifts(case);
        let suspect = self.suspect(&[Suspicion::Access], [outcome].into_iter(), None).filter(|_| !pays_in);
        let harm = Harm::Theft { asset: world.assets[loss.asset], fair: world.outsider_start[loss.asset], cause };
        Some(Verdict { harm, suspect, site: None, proven, demonstration: Some(demonstration) })
    }

    fn pays_at_any_time(&mut self, shown: &Demonstration, asset: usize) -> bool {
        let first = shown.steps.iter().position(|step| !step.actor.is_honest()).unwrap_or_default();
        DELAYS.into_iter().all(|delay| {
            let mut steps = shown.steps.clone();
            steps[first].wait += delay;
            self.profit(asset, &steps).is_some()
        })
    }

    /// They came in a moment ago, so no price has moved against them, and no deadline has passed.
    fn is_fresh(&self, victim: Address, case: &Case) -> bool {
        let world = self.world;
        let is_theirs = |step: &Step| step.actor == Actor::User(victim) || step.names(&[victim], world);
        let is_entry = |(step, outcome): (&Step, &_)| is_theirs(step) && super::ran_audited_code(outcome);
        let Some(entry) = case.played().position(is_entry) else { return false };
        world.cast.is_idle(victim) && !case.steps[entry + 1..].iter().any(|step| self.is_event(step))
    }

    fn is_event(&self, step: &Step) -> bool {
        step.wait > 0 || step.actor.is_admin() || self.world.functions[step.call.function].is_scenery()
    }

    /// A user who offers tokens at a price of zero has not been robbed. So of several numbers in a call, all but one
    /// must be as in some test.
    fn has_usual_terms(&self, step: &Step) -> bool {
        let terms = |step: &Step| {
            let mut args = step.call.args.clone();
            let words = values::words_mut(&mut args).into_iter().map(|word| values::word_of(word));
            words.chain(self.world.functions[step.call.function].payable.then_some(step.call.value)).collect::<Vec<_>>()
        };
        let ours = terms(step);
        let is_near = |theirs: Vec<U256>| {
            let mut changes = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs);
            let first = changes.next();
            // What is changed must be the amount, and not the price. Only the amount is paid in.
            ours.len() == theirs.len() && changes.next().is_none() && first.is_none_or(|(ours, _)| ours.bit_len() > 8)
        };
        let examples = self.world.examples.iter().chain(self.world.lessons.iter().flatten());
        ours.len() <= 1 || examples.filter(|it| it.call.function == step.call.function).map(terms).any(is_near)
    }

    fn outsider_pays_nothing(&mut self, case: &Case) -> bool {
        let (world, outsiders) = (self.world, self.world.cast.outsiders());
        self.machine.restore(&world.start);
        case.played().all(|(step, outcome)| {
            let before = world.holdings(&outsiders, &mut self.machine);
            step.run(world, &mut self.machine);
            let after = world.holdings(&outsiders, &mut self.machine);
            let has_paid = outcome.seen.outsider_paid || !step.actor.is_honest() && !step.call.value.is_zero();
            !has_paid && (after == before || gain::dominates(&after, &before))
        })
    }

    /// What a router's `sweep` pays to whoever asks was never the victim's own.
    fn is_personal(&mut self, victim: &Departure, case: &Case, wait: u64) -> bool {
        let world = self.world;
        self.replay(&case.steps[..case.steps.len() - 1]);
        self.machine.state_mut().elapsed += wait;
        let before = world.holdings(&[BYSTANDER], &mut self.machine);
        for step in &victim.steps {
            let mut step = Step { actor: Actor::User(BYSTANDER), ..step.clone() };
            values::replace_address(&mut step.call.args, world.cast.sender(victim.actor), BYSTANDER);
            step.run(world, &mut self.machine);
        }
        world.holdings(&[BYSTANDER], &mut self.machine) == before
    }
}

impl Comparison<'_> {
    /// A user who gets more of one asset for less of another has not lost. Shares that they could not redeem are no gain.
    fn losses(&self) -> Vec<Loss> {
        let caller = self.case.last().0.actor;
        let mut losses = Vec::new();
        for (victim, (without, with)) in self.without.iter().zip(&self.with).enumerate() {
            let out_of = |asset: usize| without.after[asset].saturating_sub(without.before[asset]);
            let is_gained = |asset: usize| {
                let is_spent = without.after[asset] < without.before[asset];
                !is_spent && with.after[asset].saturating_sub(without.after[asset]) > out_of(asset) >> 10
            };
            let mut assets = 0..without.after.len();
            if !without.actor.is_user() || without.actor == caller || assets.clone().any(is_gained) {
                continue;
            }
            losses.extend(assets.find_map(|asset| {
                let (amount, out_of) = (without.after[asset].saturating_sub(with.after[asset]), out_of(asset));
                let is_more_than_rounding = amount > U256::from(1000).max(out_of >> 12);
                (is_more_than_rounding && !out_of.is_zero()).then_some(Loss { victim, asset, amount, out_of })
            }));
        }
        losses
    }

    fn outsiders_gain(&self, asset: usize) -> U256 {
        let total = |departures: &[Departure]| {
            let ours = departures.iter().filter(|departure| !departure.actor.is_honest());
            ours.fold(U256::ZERO, |sum, departure| sum.saturating_add(departure.after[asset]))
        };
        total(&self.with).saturating_sub(total(&self.without))
    }

    /// Whether the caller, who leaves first, ends with clearly more for the step.
    fn caller_gains(&self) -> bool {
        let (without, with) = (&self.without[0], &self.with[0]);
        (0..with.after.len()).any(|asset| {
            let out_of = with.after[asset].saturating_sub(with.before[asset]);
            !out_of.is_zero() && with.after[asset].saturating_sub(without.after[asset]) > out_of >> 6
        })
    }

    fn followed_by<'s>(&self, leaving: impl Iterator<Item = &'s Step>) -> Demonstration {
        let mut steps = self.case.steps.to_vec();
        let culprit = steps.len() - 1;
        steps.extend(leaving.cloned());
        if let Some(first) = steps.get_mut(culprit + 1) {
            first.wait = self.wait;
        }
        Demonstration { steps, culprit }
    }
}
