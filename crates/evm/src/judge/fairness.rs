//! What voids a proof: help from an administrator, from a mock or from the tests, which a real attacker would not have.

use alloy_primitives::{Address, U256};

use super::{Case, Cause, Harm, Judge};
use crate::runtime::machine::Outcome;
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;
use crate::worlds::{Asset, Source, World};

pub(super) const LONGEST_REAL_WAIT: u64 = 20 * 365 * 86_400;
/// A quadrillion tokens of 18 decimals.
pub(super) const MOST_REAL_BITS: usize = 110;

impl Judge<'_> {
    /// Honest people never name the outsider. The outsider never calls scenery, nor has another contract call it.
    pub(super) fn is_allowed(&self, step: &Step) -> bool {
        let world = self.world;
        if step.is_misrouted(world) {
            return false;
        }
        if step.actor == Actor::Lender {
            return world.loans.iter().any(|loan| loan.call.function == step.call.function);
        }
        if step.actor.is_honest() {
            return world.source == Source::Suite || !step.names(&world.cast.outsiders(), world);
        }
        let scenery = || world.functions.iter().filter(|function| function.is_scenery());
        step.calls().all(|call| {
            let data = call.data(world);
            let is_nested = |selector: [u8; 4]| data.windows(4).skip(1).any(|bytes| bytes == selector);
            !world.functions[call.function].is_scenery()
                && !scenery().filter_map(|it| it.selector).any(|it| is_nested(it.0))
        })
    }

    pub(super) fn is_fair(&mut self, harm: &Harm, case: &Case) -> bool {
        // Whatever a suite's handlers do, its authors say that its invariants hold.
        if self.world.source == Source::Suite {
            return true;
        }
        let is_handler = |(step, outcome): (&Step, &Outcome)| {
            outcome.seen.cheated && !self.world.functions[step.call.function].is_scenery()
        };
        let has_cheated = case.played().any(is_handler);
        match harm {
            _ if self.uses_unseen_signature(case) || self.races_for_initializer(case) => false,
            Harm::Property(_) => !case.rests_on_made_up_answers() && self.scenery_only_funds(case),
            _ if has_cheated => false,
            Harm::Theft { cause: Cause::Taken(victim) | Cause::Robbed(victim), .. } | Harm::Lost { victim, .. }
                if self.is_singled_out(*victim, case) =>
            {
                false
            }
            // The comparison with the same calls in turn holds whatever the administrators and the stand-ins did.
            Harm::Theft { cause: Cause::Reentrancy, .. } => case.outsiders().any(|it| it.seen.ran_audited_code),
            // These compare two states that have the same past, so that past only has to be a usual one.
            Harm::Theft {
                cause:
                    Cause::Taken(_)
                    | Cause::Robbed(_)
                    | Cause::Inflated(_)
                    | Cause::Sandwiched
                    | Cause::RoundTrip
                    | Cause::Unbacked(_),
                ..
            }
            | Harm::Stranded { .. }
            | Harm::Lost { .. }
            | Harm::PaidTwice { .. }
            | Harm::Jammed
            | Harm::Obstructed
            | Harm::Replayed(_)
            | Harm::Unusable { .. } => {
                let is_made_up = case.outcomes.iter().any(|outcome| !outcome.seen.made_up.is_empty());
                !is_made_up
                    && !case.rests_on_made_up_answers()
                    && (self.is_as_in_tests(case) || self.scenery_only_funds(case) && self.admins_are_blameless(case))
            }
            _ => !case.rests_on_made_up_answers() && self.scenery_only_funds(case) && self.admins_are_blameless(case),
        }
    }

    /// Administrators and mocks do nothing that they do not do in one of the tests, and keep to its order.
    /// To fund rewards, they may go through it twice.
    fn is_as_in_tests(&self, case: &Case) -> bool {
        let world = self.world;
        let is_staged = |step: &&Step| {
            step.actor.is_admin()
                || world.functions[step.call.function].is_scenery()
                || self.is_by_appointment(step, case)
        };
        let is_forged = |step: &Step| world.functions[step.call.function].name == "store" || step.forges_state(world);
        let last = case.last().0;
        let is_within = |lesson: &Vec<Step>| {
            let mut theirs = lesson.iter().chain(lesson.iter().filter(|_| last.actor.is_admin()));
            let mut ours = case.steps.iter().filter(is_staged);
            ours.all(|step| !is_forged(step) && theirs.any(|it| (it.actor, &it.call) == (step.actor, &step.call)))
        };
        !world.functions[last.call.function].is_scenery() && world.lessons.iter().any(is_within)
    }

    /// A user whom an administrator has given a role, such as that of announcing rewards, is trusted in it.
    fn is_by_appointment(&self, step: &Step, case: &Case) -> bool {
        let (world, account) = (self.world, self.world.cast.sender(step.actor));
        let appoints = |it: &Step| {
            it.actor.is_admin()
                && world.functions[it.call.function].role == Role::Audited
                && it.names(&[account], world)
        };
        step.actor.is_user() && world.functions[step.call.function].hints.gated && case.steps.iter().any(appoints)
    }

    /// `convict(user)`. An administrator names the victim in a call that the victim's deposits do not need.
    fn is_singled_out(&mut self, victim: Address, case: &Case) -> bool {
        let world = self.world;
        let is_own = |step: &Step| step.actor == Actor::User(victim);
        let is_about_them = |step: &Step| {
            step.actor.is_admin()
                && world.functions[step.call.function].role == Role::Audited
                && step.names(&[victim], world)
        };
        let is_deposit = |(step, outcome): (&Step, &Outcome)| {
            outcome.ok
                && is_own(step)
                && (!step.call.value.is_zero() || outcome.seen.transfers.iter().any(|it| it.payer == victim))
        };
        let others: Vec<_> = case.steps.iter().filter(|step| !is_about_them(step)).cloned().collect();
        others.len() < case.steps.len() && others.iter().any(is_own) && {
            let outcomes = self.replay(&others);
            others.iter().zip(&outcomes).filter(|&it| is_deposit(it)).count()
                >= case.played().filter(|&it| is_deposit(it)).count()
        }
    }

    /// Whoever has a factory make a contract may be meant to initialise it in the same transaction.
    fn races_for_initializer(&self, case: &Case) -> bool {
        let mut initialised = Vec::new();
        case.played().any(|(step, outcome)| {
            let is_first = |call: &Call| {
                let function = &self.world.functions[call.function];

                function.is_template()
                    && function.is_needed_at_start()
                    && !function.key().is_some_and(|it| initialised.contains(&it))
            };
            let is_race = !step.actor.is_honest() && step.calls().any(is_first);
            initialised.extend(outcome.seen.succeeded.iter().copied().filter(|_| !outcome.created.is_empty()));
            is_race
        })
    }

    /// The tests show signatures that nobody has made in this sequence.
    fn uses_unseen_signature(&self, case: &Case) -> bool {
        let mut seen = Vec::new();
        for (step, outcome) in case.played().filter(|_| self.world.source == Source::Fixture) {
            let recoveries = outcome.seen.recoveries.iter();
            let mut others = recoveries.filter(|it| it.signer.is_some_and(|signer| signer != self.world.cast.outsider));
            if step.actor.is_honest() {
                seen.extend(others.map(|recovery| recovery.r));
            } else if others.any(|recovery| !seen.contains(&recovery.r)) {
                return true;
            }
        }
        false
    }

    /// A test may hand out ether and mock tokens to people. A price that it sets, or a contract's balance, is its own doing.
    fn scenery_only_funds(&mut self, case: &Case) -> bool {
        let world = self.world;
        let holders: Vec<_> = world.addresses().into_iter().chain(world.cast.outsiders()).collect();
        let is_token =
            |contract: Address| world.assets.contains(&Asset::Token(contract)) && !world.is_audited(contract);
        let mut directions =
            case.played().enumerate().filter(|(_, (it, _))| world.functions[it.call.function].is_scenery());
        directions.all(|(index, (step, outcome))| {
            let honest: Vec<_> = world.cast.honest().into_iter().chain(self.users(case)).collect();
            let measure = |judge: &mut Self| [&holders, &honest].map(|party| world.holdings(party, &mut judge.machine));
            self.replay(&case.steps[..index]);
            let [others_before, honest_before] = measure(self);
            step.run(world, &mut self.machine);
            let [others_after, honest_after] = measure(self);
            outcome.writes.iter().all(|write| is_token(write.contract))
                && others_after == others_before
                && super::gain::dominates(&honest_after, &honest_before)
        })
    }

    pub(super) fn users(&self, case: &Case) -> Vec<Address> {
        let acting = case.steps.iter().filter(|it| it.actor.is_user()).map(|it| self.world.cast.sender(it.actor));
        acting.chain(self.world.cast.users.iter().copied()).collect()
    }

    /// An administrator may open the contract for business, if some user's call would fail without that: by handing out
    /// tokens, by a call that sets no number and appoints no user, or by one just as the project's tests make it.
    /// Shrinking has given every call that anyone can make to a user.
    fn admins_are_blameless(&mut self, case: &Case) -> bool {
        let world = self.world;
        let served = |outcomes: &[Outcome], steps: &[Step]| {
            steps.iter().zip(outcomes).filter(|(step, outcome)| step.actor.is_user() && outcome.changed_state()).count()
        };
        let users = self.users(case);
        let is_admins =
            |step: &Step| step.actor.is_admin() && world.functions[step.call.function].role != Role::Scenery;
        (0..case.steps.len()).filter(|&index| is_admins(&case.steps[index]) && case.outcomes[index].ok).all(|index| {
            let (step, call) = (&case.steps[index], &case.steps[index].call);
            let names_user = call.args.iter().any(|arg| arg.as_address().is_some_and(|it| users.contains(&it)));
            let sets_number = !values::words(&call.args).is_empty();
            let hands_out =
                values::mentions(&world.functions[call.function].name, &["mint", "transfer"]) && sets_number;
            let is_usual = world.lessons.iter().flatten().any(|it| (it.actor, &it.call) == (step.actor, call));
            let without = [&case.steps[..index], &case.steps[index + 1..]].concat();
            (hands_out || !names_user && (!sets_number || is_usual))
                && served(&self.replay(&without), &without) < served(&case.outcomes, case.steps)
        })
    }
}

impl Case<'_> {
    /// Whether a stand-in or a mock had a say, as an access list that we lack would have.
    fn rests_on_made_up_answers(&self) -> bool {
        let is_made_up = |outcome: &Outcome| !outcome.seen.made_up.is_empty();
        is_made_up(self.last().1) || self.outsiders().any(|outcome| is_made_up(outcome) || outcome.seen.consulted_tests)
    }
}

/// Tests try the largest amounts and dates that a type holds, and code is not at fault for overflowing on those.
pub(super) fn is_beyond_real_use(steps: &[Step], world: &World) -> bool {
    let mut calls = steps.iter().map(|step| &step.call).filter(|call| world.functions[call.function].name != "approve");
    steps.iter().map(|step| step.wait).sum::<u64>() > LONGEST_REAL_WAIT
        || calls.any(|call| call.amounts(world).any(|it| it != U256::MAX && it.bit_len() > MOST_REAL_BITS))
}
