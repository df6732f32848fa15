//! Functions that cannot be used: one that a gift of one unit stops for good, and one that never worked.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use super::symptom::is_reentrancy_error;
use super::{Case, Demonstration, Fault, Harm, Judge, Verdict};
use crate::runtime::helpers::abi;
use crate::runtime::machine::{Outcome, Transaction};
use crate::runtime::revert;
use crate::runtime::seen::Rejection;
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::values::{self, Purpose, Uniform};
use crate::worlds::cast::{Actor, ETHER};
use crate::worlds::fixture::TEST_CONTRACT;
use crate::worlds::function::{Function, Role};
use crate::worlds::{Asset, Source};

const WAITS_FOR_A_RETRY: [u64; 3] = [12, 86_400, 400 * 86_400];
const UPGRADES: [&str; 4] = ["upgrade", "upgradeTo", "upgradeAndCall", "upgradeToAndCall"];
const MAX_ROLES: usize = 64;

impl Judge<'_> {
    /// `require(token.balanceOf(address(this)) == total)`. `before` is the state that the last step was made in.
    pub(super) fn jammed(&mut self, case: &Case, before: &State) -> Option<Verdict> {
        let (world, (last, earlier)) = (self.world, case.steps.split_last()?);
        let (call, contract) = (Step { wait: 0, ..last.clone() }, last.call.contract(world));
        // Only a contract can take a flash loan, so the outsider's stands in for a user's. A call that names the outsider
        // may spend their own tokens, of which the gift leaves one too few.
        let is_customer =
            last.actor.is_user() || last.actor == Actor::Accomplice || !case.last().1.seen.questions.is_empty();
        let is_own_business = is_customer && !last.names(&[world.cast.outsider], world);
        for &asset in world.assets.iter().filter(|_| is_own_business) {
            let Some(gift) = self.donation(asset, contract, U256::ONE) else { continue };
            self.machine.restore(before);
            if !gift.run(world, &mut self.machine).ok || self.works(&call) {
                continue;
            }
            let jammed = self.machine.state().clone();
            if self.has_way_round(&call, &jammed) || self.is_at_a_limit(earlier, &gift, last) {
                continue;
            }
            let steps = [earlier, &[Step { wait: last.wait, ..gift }, call]].concat();
            let demonstration = Some(Demonstration { culprit: steps.len() - 1, steps });
            return Some(Verdict { demonstration, ..Verdict::proof(Harm::Jammed, None, None) });
        }
        None
    }

    /// The earlier steps have filled a cap or a type to the brim, and with smaller amounts the gift does no harm.
    fn is_at_a_limit(&mut self, earlier: &[Step], gift: &Step, last: &Step) -> bool {
        let smaller = self.scaled_down(earlier);
        let steps = [&smaller[..], &[gift.clone(), last.clone()]].concat();
        smaller != earlier && self.replay(&steps).iter().all(|outcome| outcome.ok)
    }

    fn works(&mut self, step: &Step) -> bool {
        self.machine.ask(step.transaction(self.world)).ok
    }

    /// By another amount or limit, by waiting, or after some other call, such as a pool's `sync`.
    pub(crate) fn has_way_round(&mut self, step: &Step, jammed: &State) -> bool {
        let world = self.world;
        self.machine.restore(jammed);
        let changes: [fn(U256) -> U256; 4] =
            [|it| it >> 1, |it| it << 1, |it| it << 20, |it| it.saturating_sub(U256::ONE)];
        for change in changes {
            let mut other = step.clone();
            other.call.value = change(other.call.value);
            other.call.edit_numbers(self.world, |purpose, it| if purpose == Purpose::Amount { change(it) } else { it });
            if self.works(&other) {
                return true;
            }
        }
        let mut lenient = step.clone();
        lenient.call.edit_numbers(self.world, |purpose, it| match purpose {
            Purpose::Floor => U256::ZERO,
            Purpose::Ceiling | Purpose::Deadline => U256::MAX,
            _ => it,
        });
        if self.works(&lenient) {
            return true;
        }
        let mut repairs: Vec<_> = WAITS_FOR_A_RETRY.map(|wait| Step { wait, ..step.clone() }).into();
        for (index, function) in world.functions.iter().enumerate().filter(|(_, it)| is_callable(it)) {
            for number in [U256::ZERO, U256::ONE, ETHER] {
                let address = world.cast.sender(step.actor);
                let args = values::arguments(&function.params, &mut Uniform { number, address });
                repairs.push(Step::new(step.actor, Call::new(index, args, U256::ZERO)));
            }
        }
        repairs.iter().any(|repair| {
            self.machine.restore(jammed);
            repair.run(world, &mut self.machine).ok && (repair.wait > 0 || self.works(step))
        })
    }

    /// One audited contract calls another, which has no such function or keeps it for a third; or it refuses ether
    /// that is paid to it on the way. Or a contract calls its own guarded function from outside, or sends its own
    /// tokens by `transferFrom`.
    pub(super) fn unusable(&mut self, case: &Case) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        if is_reentrancy_error(&outcome.output) {
            return self.locked_twice(case);
        }
        let rejection = outcome.seen.rejection.as_ref()?;
        let Rejection { caller, callee, site, ref data, is_own_pull } = *rejection;
        let is_callers_choice = if is_own_pull {
            step.names(&[caller], world)
        } else {
            case.steps.iter().any(|step| step.names(&[callee], world))
        };
        if world.source != Source::Fixture || is_callers_choice {
            return None;
        }
        let mut own = world.functions.iter().filter(|function| function.contract == callee);
        let has_fallback = own.clone().any(Function::takes_raw_data);
        match own.find(|function| function.selector.is_some_and(|selector| data.starts_with(&selector.0))) {
            _ if is_own_pull => self.lacks_only_an_allowance(rejection).then_some(())?,
            // `this.withdraw()` loses who the caller is.
            _ if caller == callee => self.works_for(world.cast.sender(step.actor), rejection).then_some(())?,
            _ if data.is_empty() && !world.cast.includes(caller) => {}
            Some(function) if function.hints.gated && self.is_kept_for_another(rejection, outcome) => {}
            None if !has_fallback && self.lacks_selector(callee, data) => {}
            _ => return None,
        }
        if self.admins_can_mend(step, caller, outcome) {
            return None;
        }
        let reason = revert::describe(world.build, outcome);
        let fault = match () {
            () if is_own_pull => Fault::Allowance,
            () if data.is_empty() => Fault::Ether,
            () => Fault::Refusal,
        };
        Some(Verdict::proof(Harm::Unusable { callee, reason, fault }, site, None))
    }

    /// One `nonReentrant` function calls another. The caller has no code, and has named no contract that could call back.
    fn locked_twice(&self, case: &Case) -> Option<Verdict> {
        let (world, (step, outcome)) = (self.world, case.last());
        let mut contracts = world.addresses();
        contracts.retain(|&contract| world.is_audited(contract) || !world.assets.contains(&Asset::Token(contract)));
        contracts.push(TEST_CONTRACT);
        let is_plain = |step: &Step| step.actor.is_honest() && !step.names(&contracts, world);
        let callee = step.call.contract(world);
        let is_own_doing =
            world.is_audited(callee) && outcome.seen.reverted.is_some() && case.steps.iter().all(is_plain);
        let reason = revert::describe(world.build, outcome);
        is_own_doing.then(|| Verdict::proof(Harm::Unusable { callee, reason, fault: Fault::Lock }, None, None))
    }

    fn works_for(&mut self, sender: Address, rejection: &Rejection) -> bool {
        let mut send = |from| self.machine.ask(Transaction::call(from, rejection.callee, rejection.data.clone())).ok;
        send(sender) && !send(rejection.caller)
    }

    /// `token.transferFrom(address(this), to, amount)`, which most tokens refuse to a holder who has not approved themselves.
    fn lacks_only_an_allowance(&mut self, rejection: &Rejection) -> bool {
        let (state, &Rejection { caller, callee, ref data, .. }) = (self.machine.state().clone(), rejection);
        let approval = abi::approveCall { spender: caller, amount: U256::MAX }.abi_encode();
        let transfer = || Transaction::call(caller, callee, data.clone());
        let is_mended = !self.machine.ask(transfer()).ok
            && self.machine.run(Transaction::call(caller, callee, approval)).ok
            && self.machine.ask(transfer()).ok;
        self.machine.restore(&state);
        is_mended
    }

    fn lacks_selector(&self, contract: Address, data: &[u8]) -> bool {
        let instances = self.world.contracts.iter().filter(|instance| instance.address == contract);
        let mut functions = instances.flat_map(|instance| self.world.build.programs[instance.program].abi.functions());
        self.world.is_audited(contract) && !functions.any(|function| data.starts_with(&function.selector().0))
    }

    /// The same call works for another contract, and for no person, who might hand the role over in a real deployment.
    fn is_kept_for_another(&mut self, rejection: &Rejection, failure: &Outcome) -> bool {
        let world = self.world;
        let mut send = |from| self.machine.ask(Transaction::call(from, rejection.callee, rejection.data.clone()));
        let own = send(rejection.caller);
        !own.ok
            && own.output == failure.output
            && !world.cast.honest().into_iter().any(|person| send(person).ok)
            && world.addresses().into_iter().any(|contract| world.is_audited(contract) && send(contract).ok)
    }

    /// A fixture may leave out a role that its tests do not need.
    pub(super) fn admins_can_mend(&mut self, step: &Step, caller: Address, failure: &Outcome) -> bool {
        let (world, broken) = (self.world, self.machine.state().clone());
        let step = Step { wait: 0, ..step.clone() };
        let named = failure.output.get(4..).unwrap_or_default().chunks_exact(32).map(U256::from_be_slice);
        let constants = world.contracts.iter().flat_map(|it| &world.build.programs[it.program].hints.constants);
        let hashes = constants.copied().filter(|constant| constant.bit_len() > 200);
        let roles: Vec<_> = (0..8_u8).map(U256::from).chain(named).chain(hashes).take(MAX_ROLES).collect();
        for (index, function) in world.functions.iter().enumerate().filter(|(_, it)| is_callable(it)) {
            if values::mentions(&function.name, &["grant", "rely"]) || UPGRADES.contains(&function.name.as_str()) {
                return true;
            }
            let mut args = values::arguments(&function.params, &mut Uniform { number: U256::ONE, address: caller });
            let has_role = !values::words_mut(&mut args).is_empty();
            for &role in roles.iter().take(if has_role { MAX_ROLES } else { 1 }) {
                for word in values::words_mut(&mut args) {
                    *word = values::with_word(word.clone(), role);
                }
                for &admin in &world.cast.admins {
                    self.machine.restore(&broken);
                    let repair = Step::new(Actor::Admin(admin), Call::new(index, args.clone(), U256::ZERO));
                    if repair.run(world, &mut self.machine).ok && self.works(&step) {
                        return true;
                    }
                }
            }
        }
        false
    }
}

pub(super) fn is_callable(function: &Function) -> bool {
    function.role == Role::Audited && !function.read_only && !function.is_template() && !function.name.is_empty()
}
