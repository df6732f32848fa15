//! The outsider goes just before a first deposit: they buy the smallest share, and raise its price with a donation.

use alloy_primitives::{Address, U256};

use super::exits::Exits;
use super::{Case, Cause, Demonstration, Harm, Judge, Verdict, gain};
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Purpose};
use crate::worlds::cast::Actor;
use crate::worlds::{Asset, Source};

/// Some vaults have a least deposit, or burn their first thousand shares.
const FIRST_DEPOSITS: [u32; 3] = [1, 1001, 1_000_001];

impl Judge<'_> {
    /// `shares = assets * supply / token.balanceOf(address(this))`. The last step is the user's deposit, made in `before`.
    pub(super) fn inflated(&mut self, case: &Case, before: &State, after: &State) -> Option<Verdict> {
        let (world, (last, earlier)) = (self.world, case.steps.split_last()?);
        let (victim, vault) = (world.cast.sender(last.actor), last.call.contract(world));
        let is_first = earlier.iter().all(|step| step.actor.is_honest() && step.call.function != last.call.function);
        // A user who can name the least that they accept has only themselves to blame.
        let mut params = world.functions[last.call.function].params.iter();
        let has_limit = params.any(|(param, _)| matches!(Purpose::of(&param.name), Purpose::Floor | Purpose::Ceiling));
        if world.source != Source::Fixture || !last.actor.is_user() || !is_first || has_limit || self.has_gifts(case) {
            return None;
        }
        let [had, has] = [before, after].map(|state| {
            self.machine.restore(state);
            world.holdings(&[victim], &mut self.machine)
        });
        let asset = (0..had.len()).find(|&asset| has[asset] < had[asset])?;
        let (paid, deposit) = (had[asset] - has[asset], Step { wait: 0, ..last.clone() });
        let exits = Exits::new(self.watch, case.steps);
        let departure = exits.leave(last.actor, &mut self.machine);
        let due = self.is_personal(&departure, after, 0).then_some(departure.after[asset])?;

        for stake in FIRST_DEPOSITS.map(U256::from) {
            let entry = self.outsiders_copy(last, stake);
            self.machine.restore(before);
            if !entry.run(world, &mut self.machine).ok {
                continue;
            }
            // A vault that refuses to mint no shares still rounds nearly two down to one.
            for gift in [paid, paid / U256::from(2) + U256::from(1000)] {
                let mut steps = vec![entry.clone(), self.donation(world.assets[asset], vault, gift)?, deposit.clone()];
                self.machine.restore(before);
                if !steps.iter().all(|step| step.run(world, &mut self.machine).ok) {
                    continue;
                }
                steps.extend(exits.leave(Actor::Outsider, &mut self.machine).steps);
                let loot = world.holdings(&world.cast.outsiders(), &mut self.machine);
                let (fair, tenth) = (world.outsider_start[asset], paid / U256::from(10));
                if gain::dominates(&loot, &world.outsider_start)
                    && loot[asset] - fair > tenth
                    && due.saturating_sub(exits.leave(last.actor, &mut self.machine).after[asset]) > tenth
                {
                    steps[0].wait = last.wait;
                    let demonstration = Demonstration { steps: [earlier, &steps].concat(), culprit: earlier.len() + 2 };
                    let harm = Harm::Theft { asset: world.assets[asset], fair, cause: Cause::Inflated(victim) };
                    return Some(Verdict { demonstration: Some(demonstration), ..Verdict::proof(harm, None, None) });
                }
            }
            break;
        }
        None
    }

    /// The same call for the outsider's own account, with another amount.
    pub(super) fn outsiders_copy(&self, step: &Step, amount: U256) -> Step {
        let (cast, mut call) = (&self.world.cast, step.call.clone());
        values::replace_address(&mut call.args, cast.sender(step.actor), cast.outsider);
        call.edit_numbers(self.world, |purpose, it| if purpose == Purpose::Amount { it.min(amount) } else { it });
        call.value = call.value.min(amount);
        Step::new(Actor::Outsider, call)
    }

    /// `None` if the asset cannot be sent there.
    pub(super) fn donation(&self, asset: Asset, recipient: Address, amount: U256) -> Option<Step> {
        let mut functions = self.world.functions.iter();
        let call = match asset {
            Asset::Ether => {
                let receive = functions.position(|it| it.contract == recipient && it.payable && it.name.is_empty())?;
                Call::new(receive, Vec::new(), amount)
            }
            Asset::Token(token) => {
                let transfer =
                    functions.position(|it| it.contract == token && it.signature == "transfer(address,uint256)")?;
                Call::new(transfer, vec![recipient.into(), amount.into()], U256::ZERO)
            }
        };
        Some(Step::new(Actor::Outsider, call))
    }
}
