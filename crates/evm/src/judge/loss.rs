//! Losses that the outsider causes and gains nothing from.

use alloy_primitives::{Address, U256};

use super::comparison::{Comparison, Loss};
use super::exits::{Exits, LATER};
use super::outage::is_callable;
use super::symptom::Watch;
use super::{Case, Demonstration, Harm, Judge, Verdict, gain};
use crate::runtime::machine::BYSTANDER;
use crate::runtime::program::Suspicion;
use crate::runtime::seen::Event;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Uniform};
use crate::worlds::Source;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

const REPEATS: usize = 4;
const SHORTEST_DEADLINE: u64 = 60;

impl Judge<'_> {
    /// `token.transferFrom(account, address(this), FEE)`, for an account that the caller names. It can be charged again
    /// and again with no time passed, and gets nothing. `before` is the state that the last step was made in.
    pub(super) fn charged(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let is_free = !outcome.seen.outsider_paid && step.call.value.is_zero();
        if world.source != Source::Fixture || step.actor.is_honest() || !is_free || !world.cast.is_outsider_a_stranger {
            return None;
        }
        let callee = step.call.contract(world);
        let contracts = world.addresses().into_iter().filter(|&it| it != callee && world.is_audited(it));
        let mut victims: Vec<_> = contracts.chain(world.cast.users.iter().copied()).collect();
        victims.retain(|&victim| step.names(&[victim], world) && world.cast.is_idle(victim));
        // A user who has asked for something may be charged for it by a keeper.
        victims.retain(|&victim| case.steps.iter().all(|it| world.cast.sender(it.actor) != victim));
        let again = Step { wait: 0, ..step.clone() };
        let (victim, (asset, fair)) =
            victims.into_iter().find_map(|victim| Some((victim, self.fixed_fee(&again, victim, before)?)))?;
        let steps = [case.steps, &vec![again; REPEATS - 1]].concat();
        let demonstration = Some(Demonstration { steps, culprit: case.steps.len() - 1 });
        let harm = Harm::Lost { victim, asset: world.assets[asset], fair };
        Some(Verdict { demonstration, ..Verdict::proof(harm, None, None) })
    }

    /// `token.transferFrom(receiver, treasury, price)`. The outsider names a user who has only approved the contract, and
    /// that user pays. They get nothing for it, then or later.
    pub(super) fn debited(&mut self, case: &Case, before: &State, after: &State) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let victim = world.debited(step, outcome).find(|it| world.cast.idle_users.contains(it))?;
        let is_about_them = |it: &Step| world.cast.sender(it.actor) == victim || it.names(&[victim], world);
        let is_enrolled = |it: &Step| is_about_them(it) && world.functions[it.call.function].role == Role::Audited;
        let is_unasked = world.source == Source::Fixture
            && step.names(&[victim], world)
            && !world.examples.iter().any(is_enrolled)
            && outcome.seen.recoveries.is_empty()
            && !world.customs.debits.contains(&step.call.function)
            && !case
                .played()
                .any(|(it, outcome)| it.actor.is_honest() && is_about_them(it) && outcome.seen.ran_audited_code);
        if step.actor.is_honest()
            || !is_unasked
            || !world.cast.is_outsider_a_stranger
            || !self.outsider_pays_nothing(case)
        {
            return None;
        }
        let [had, has] = [before, after].map(|state| {
            self.machine.restore(state);
            world.holdings(&[victim], &mut self.machine)
        });
        let asset = (0..had.len()).find(|&asset| has[asset] < had[asset]).filter(|_| gain::dominates(&had, &has))?;
        let fair = had[asset] - (had[asset] - has[asset]) / U256::from(2);
        let is_lost = self.debits_again(step, victim, after)
            && [0, LATER]
                .into_iter()
                .all(|wait| self.most_within_reach(Actor::User(victim), asset, case.steps, wait) < fair);
        is_lost.then(|| Verdict::proof(Harm::Lost { victim, asset: world.assets[asset], fair }, None, None))
    }

    /// Dues are taken once in each period. The call is made again at once, as it is or for the next id.
    fn debits_again(&mut self, step: &Step, victim: Address, state: &State) -> bool {
        let world = self.world;
        let next = |place: usize| {
            let mut next = step.clone();
            values::edit_word(&mut next.call.args[place..], 0, |id| id.saturating_add(U256::ONE));
            next
        };
        self.machine.restore(state);
        let mut repeats = world.functions[step.call.function].id_places().map(next).chain([step.clone()]);
        repeats.any(|again| world.debited(&again, &self.machine.ask(again.transaction(world))).any(|it| it == victim))
    }

    /// The outsider names a user, and pays nothing. Long after, half of what that user could get out is out of reach.
    pub(super) fn lost(&mut self, comparison: &Comparison, loss: &Loss) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        let (step, departure) = (case.last().0, &comparison.without[loss.victim]);
        let (victim, asset) = (world.cast.sender(departure.actor), world.assets[loss.asset]);
        self.machine.restore(&world.start);
        let is_own_money = departure.before[loss.asset] < asset.held_by(&[victim], &mut self.machine);
        let attack: Vec<_> = case.steps.iter().filter(|it| !it.actor.is_honest()).collect();
        let is_aimed = !step.actor.is_honest() && attack.iter().any(|it| it.names(&[victim], world));

        let is_clear = world.source == Source::Fixture
            && world.cast.is_outsider_a_stranger
            && is_aimed
            && loss.is_at_least(50)
            && (is_own_money && self.is_fresh(victim, case) || self.slips_past_a_guard(case))
            && self.users_have_usual_terms(case)
            && !self.has_loans(case)
            && !self.has_gifts(case)
            && self.outsider_pays_nothing(case)
            && self.was_personal(departure, case, comparison.wait);
        // The call may have opened a way out that the search has not seen pay, or one that takes two calls.
        let fair = departure.after[loss.asset] - loss.out_of / U256::from(4);
        if !is_clear || self.most_within_reach(departure.actor, loss.asset, case.steps, comparison.wait) >= fair {
            return None;
        }
        let demonstration = Some(comparison.followed_by(departure.steps.iter()));
        let suspect = self.suspect(&[Suspicion::Access], [case.last().1].into_iter(), None);
        Some(Verdict { demonstration, ..Verdict::proof(Harm::Lost { victim, asset, fair }, None, suspect) })
    }

    /// The last step is refused to a stranger, and is allowed to the outsider for free calls of their own alone.
    fn slips_past_a_guard(&mut self, case: &Case) -> bool {
        let (last, earlier) = (case.last().0, &case.steps[..case.steps.len() - 1]);
        let is_calm = self.is_calm(case);
        self.replay(earlier);
        is_calm && !last.recast(Actor::User(BYSTANDER), self.world).run(self.world, &mut self.machine).ok && {
            let honest: Vec<_> = earlier.iter().filter(|step| step.actor.is_honest()).chain([last]).cloned().collect();
            self.replay(&honest).last().is_some_and(|outcome| !outcome.ok)
        }
    }

    /// `updateReward(account)` overwrites what the account has earned. The outsider's call moves no funds, and nobody
    /// gets what the user loses. `states` are those before the call and after it.
    pub(super) fn wiped(&mut self, comparison: &Comparison, loss: &Loss, states: [&State; 2]) -> Option<Verdict> {
        let (world, case) = (self.world, comparison.case);
        let ((step, outcome), departure) = (case.last(), &comparison.without[loss.victim]);
        let moves_funds = outcome.moved_ether || outcome.seen.events.iter().any(|it| matches!(it, Event::Paid(_)));
        self.machine.restore(&world.start);
        let at_first = world.assets[loss.asset].held_by(&[world.cast.sender(departure.actor)], &mut self.machine);
        let is_earned = case.waits() && departure.before[loss.asset] >= at_first && !world.customs.has_aged();
        let mut everyone = comparison.with.iter().zip(&comparison.without);
        let is_passed_on = everyone.any(|(with, without)| with.after[loss.asset] > without.after[loss.asset]);
        let is_suspect = world.source == Source::Fixture
            && world.cast.is_outsider_a_stranger
            && case.steps.iter().filter(|it| !it.actor.is_honest()).eq([step])
            && is_earned
            && loss.is_at_least(50)
            && !(moves_funds || is_passed_on || self.has_loans(case) || self.has_gifts(case))
            && self.users_have_usual_terms(case)
            && self.is_personal(departure, states[0], 0);
        if !is_suspect {
            return None;
        }
        let later = self.compare(case, comparison.exits, &[departure.actor], states, LATER);
        let fair = later.without[0].after[loss.asset].saturating_sub(loss.amount / U256::from(2));
        if self.most_within_reach(departure.actor, loss.asset, case.steps, LATER) >= fair {
            return None;
        }
        // Anyone may strike off a user who has missed a deadline, or whom a price has moved against.
        let is_prompt = case.steps.iter().map(|it| it.wait).sum::<u64>() <= SHORTEST_DEADLINE
            && !case.steps.iter().any(|it| it.moves_price(self.world));
        let (victim, asset) = (world.cast.sender(departure.actor), world.assets[loss.asset]);
        let harm = Harm::Lost { victim, asset, fair: departure.after[loss.asset] - loss.amount / U256::from(2) };
        let demonstration = Some(comparison.followed_by(departure.steps.iter()));
        Some(Verdict { demonstration, proven: is_prompt, ..Verdict::proof(harm, None, None) })
    }

    /// The most of an asset that a person can end with after the steps, by any one call, a wait, and then every way out.
    pub(super) fn most_within_reach(&mut self, person: Actor, asset: usize, steps: &[Step], wait: u64) -> U256 {
        let (world, watch) = (self.world, Watch::new(self.world));
        let exits = Exits::new(&watch, steps);
        self.replay(steps);
        let (start, mut most) = (self.machine.state().clone(), U256::ZERO);
        let mut firsts = vec![None];
        let mut numbers = world.holdings(&[world.cast.sender(person)], &mut self.machine);
        numbers.retain(|held| !held.is_zero());
        numbers.extend([U256::ZERO, U256::ONE]);
        for (index, function) in world.functions.iter().enumerate().filter(|(_, it)| is_callable(it)) {
            for &number in &numbers {
                let args =
                    values::arguments(&function.params, &mut Uniform { number, address: world.cast.sender(person) });
                firsts.push(Some(Step::new(person, Call::new(index, args, U256::ZERO))));
            }
        }
        exits.wind_down(&[person], false, &mut self.machine);
        most = most.max(exits.leave(person, &mut self.machine).after[asset]);
        for first in firsts {
            self.machine.restore(&start);
            if first.is_none_or(|step| step.run(world, &mut self.machine).changed_state()) {
                self.machine.state_mut().elapsed += wait;
                most = most.max(exits.leave(person, &mut self.machine).after[asset]);
            }
        }
        most
    }

    /// The asset of which each repeat moves the same amount from the victim to the callee, and what the victim had.
    fn fixed_fee(&mut self, step: &Step, victim: Address, state: &State) -> Option<(usize, U256)> {
        let (world, callee) = (self.world, step.call.contract(self.world));
        self.machine.restore(state);
        let [had, callee_had] = [victim, callee].map(|account| world.holdings(&[account], &mut self.machine));
        let mut fee = None;
        for count in 1..=REPEATS {
            step.run(world, &mut self.machine);
            let [has, callee_has] = [victim, callee].map(|account| world.holdings(&[account], &mut self.machine));
            let changed: Vec<_> = (0..has.len()).filter(|&it| has[it] != had[it]).collect();
            let &[asset] = &changed[..] else { return None };
            let lost = had[asset].checked_sub(has[asset])?;
            let (first_asset, each) = *fee.get_or_insert((asset, lost));
            let is_kept = callee_has[asset].checked_sub(callee_had[asset]) == Some(lost);
            if asset != first_asset || !is_kept || each.checked_mul(U256::from(count)) != Some(lost) {
                return None;
            }
        }
        // An amount that the caller chooses may be a deposit for the victim, or a move between a vault's strategies.
        let (asset, each) = fee?;
        let mut halved = step.clone();
        for word in values::words_mut(&mut halved.call.args) {
            *word = values::with_word(word.clone(), values::word_of(word) >> 1);
        }
        self.machine.restore(state);
        halved.run(world, &mut self.machine);
        let is_fixed = world.holdings(&[victim], &mut self.machine)[asset] == had[asset] - each;
        is_fixed.then_some((asset, had[asset]))
    }
}
