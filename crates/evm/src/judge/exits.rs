//! What a person can get out of the protocol: each function that pays its caller, with the most that it allows.
//!
//! This finds less than a person could, never more. What has to come first is in `wind_down`.

use alloy_primitives::{Address, U256};

use super::loans::is_lending;
use super::symptom::Watch;
use super::ways::{Way, ways_to_call};
use crate::dial::Dial;
use crate::runtime::helpers::abi;
use crate::runtime::machine::{BYSTANDER, Machine, Outcome};
use crate::runtime::state::State;
use crate::step::{Call, Step};
use crate::worlds::cast::{Actor, ETHER};
use crate::worlds::function::{Function, Role};
use crate::worlds::{Asset, World};

/// Long enough for most locks to end, and most rewards to be paid.
pub(crate) const LATER: u64 = 400 * 86_400;
const MAX_INSTALMENTS: usize = 64;
const MAX_EXAMPLES: usize = 64;
const MAX_KNOWN_AMOUNTS: usize = 3;
/// An amount is found to within one part in 2^this.
const PRECISION: usize = 13;

pub(crate) struct Exits<'w> {
    pub(super) world: &'w World<'w>,
    watch: &'w Watch<'w>,
    pub(super) ways: Vec<Way>,
    /// Those of the sequence and then of the fixture, the latest first.
    calls: Vec<Call>,
    /// From the sequence, the largest first.
    amounts: Vec<U256>,
}

/// One person's leaving.
pub(crate) struct Departure {
    pub actor: Actor,
    pub steps: Vec<Step>,
    /// Of each asset.
    pub before: Vec<U256>,
    pub after: Vec<U256>,
    /// A call for a payment that the books allowed and whose transfer failed, with how many of the steps came before it.
    pub refusal: Option<(Step, usize)>,
}

impl Departure {
    fn note_refusal(&mut self, step: &Step) {
        self.refusal.get_or_insert_with(|| (step.clone(), self.steps.len()));
    }
}

enum Effect {
    Fails(Box<Outcome>),
    Pays,
    Costs,
    Nothing,
}

pub(super) fn may_pay(function: &Function) -> bool {
    function.role == Role::Audited
        && function.hints.calls_out
        && !(function.read_only || function.name.is_empty())
        && !(function.is_transfer() || function.takes_signature || is_lending(&function.name))
}

impl<'w> Exits<'w> {
    /// `steps` show which markets, tokens and amounts are in use.
    pub(crate) fn new(watch: &'w Watch<'w>, steps: &[Step]) -> Self {
        let world = watch.world;
        let calls: Vec<_> = steps
            .iter()
            .rev()
            .chain(world.examples.iter().rev().take(MAX_EXAMPLES))
            .map(|it| it.call.clone())
            .collect();
        let payers =
            (0..world.functions.len()).filter(|&index| watch.ways_out.pays[index] && may_pay(&world.functions[index]));
        let mut ways: Vec<_> = payers.flat_map(|index| ways_to_call(watch, index, &calls)).collect();
        // A reward may be forfeited with the stake, so it is claimed first.
        ways.sort_by_key(|way| way.amount.is_some());
        let sent = steps.iter().filter(|step| !step.actor.is_admin()).map(|step| &step.call);
        let numbers =
            sent.flat_map(|call| call.args.iter().filter_map(|arg| Some(arg.as_uint()?.0)).chain([call.value]));
        let mut amounts: Vec<_> = numbers.filter(|number| (9..128).contains(&number.bit_len())).collect();
        amounts.sort_unstable_by(|a, b| b.cmp(a));
        amounts.dedup();
        amounts.truncate(MAX_KNOWN_AMOUNTS);
        Self { world, watch, ways, calls, amounts }
    }

    pub(super) fn ways_to_call(&self, function: usize) -> Vec<Way> {
        ways_to_call(self.watch, function, &self.calls)
    }

    pub(crate) fn leave(&self, actor: Actor, machine: &mut Machine) -> Departure {
        self.leave_from(0, actor, machine)
    }

    /// By the ways from this one on. The first that pays may leave nothing for a better one.
    pub(super) fn leave_from(&self, first: usize, actor: Actor, machine: &mut Machine) -> Departure {
        let person = self.world.cast.sender(actor);
        let before = self.world.holdings(&[person], machine);
        let mut departure = Departure { actor, steps: Vec::new(), after: before.clone(), before, refusal: None };
        // An administrator who has deposited like anybody leaves like anybody.
        let has_role = self.world.cast.admins.contains(&person);
        for way in
            self.ways[first..].iter().filter(|way| !(has_role && self.world.functions[way.call.function].hints.gated))
        {
            // Arrears may be paid one instalment at a time.
            let most = if way.names_an_amount(self.world) { 1 } else { MAX_INSTALMENTS };
            for _ in 0..most {
                if !self.take(way, &mut departure, machine) {
                    break;
                }
            }
        }
        departure
    }

    /// Says whether it paid.
    fn take(&self, way: &Way, departure: &mut Departure, machine: &mut Machine) -> bool {
        let mut step = way.step(departure.actor, self.world);
        let pays = match way.amount {
            Some(place) => self.find_amount(&mut step, place, departure, machine),
            None => match self.effect(&step, &departure.after, machine) {
                Effect::Fails(outcome) => {
                    if Self::is_unpaid(self.world, &outcome, self.world.cast.sender(step.actor)) {
                        departure.note_refusal(&step);
                    }
                    false
                }
                effect => matches!(effect, Effect::Pays),
            },
        };
        if !pays || self.pays_any_keeper(&step, machine) {
            return false;
        }
        step.run(self.world, machine);
        departure.after = self.world.holdings(&[self.world.cast.sender(departure.actor)], machine);
        departure.steps.push(step);
        true
    }

    /// A bounty is nobody's own.
    fn pays_any_keeper(&self, step: &Step, machine: &mut Machine) -> bool {
        let (world, function) = (self.world, step.call.function);
        world.customs.is_for_anybody(function) && {
            let held = world.holdings(&[BYSTANDER], machine);
            matches!(self.effect(&step.recast(Actor::User(BYSTANDER), world), &held, machine), Effect::Pays)
        }
    }

    /// Whether a call failed on a transfer that was not the person's own to make.
    pub(super) fn is_unpaid(world: &World, outcome: &Outcome, person: Address) -> bool {
        !outcome.ok
            && outcome
                .seen
                .failed_payment
                .is_some_and(|it| it.is_by_contract && it.payer != person && !world.cast.includes(it.payer))
    }

    /// Puts the most that can be had into the step. Says whether any amount pays.
    fn find_amount(&self, step: &mut Step, place: usize, departure: &mut Departure, machine: &mut Machine) -> bool {
        let set = |step: &mut Step, amount| step.call.set_amount(self.world, place, amount);
        set(step, U256::ONE);
        let (person, mut low) = (self.world.cast.sender(step.actor), None);
        let first_failure = match self.effect(step, &departure.after, machine) {
            Effect::Costs => return false,
            Effect::Fails(outcome) => Some(outcome),
            Effect::Pays => {
                low = Some(U256::ONE);
                None
            }
            Effect::Nothing => None,
        };
        // Shares may have more decimals than what was paid in, or fewer.
        for amount in self.amounts.iter().copied().chain([ETHER, ETHER >> 20, ETHER >> 40]) {
            set(step, amount);
            match self.effect(step, &departure.after, machine) {
                Effect::Costs => return false,
                Effect::Pays => {
                    low = step.call.amount_at(self.world, place).map(|(amount, _)| amount);
                    break;
                }
                // It is not this person's to call, whatever the amount.
                Effect::Fails(outcome) if first_failure.as_ref().is_some_and(|it| it.output == outcome.output) => break,
                _ => {}
            }
        }
        let Some(low) = low else {
            // An empty contract cannot pay even one unit. It owes that if it would not try to pay any amount at all.
            if first_failure.is_some_and(|it| Self::is_unpaid(self.world, &it, person)) {
                set(step, U256::MAX >> 128);
                if !Self::is_unpaid(self.world, &machine.ask(step.transaction(self.world)), person) {
                    set(step, U256::ONE);
                    departure.note_refusal(step);
                }
            }
            return false;
        };
        let mut failures = Vec::new();
        let works = |step: &Step, outcome: &Outcome| {
            failures.extend((!outcome.ok).then(|| (step.clone(), Self::is_unpaid(self.world, outcome, person))));
            outcome.ok
        };
        Dial::new(self.world, step, 0, place).and_then(|mut dial| dial.turn_up(machine, [low], PRECISION, works));
        // Code that transfers before it debits fails on the transfer for any large amount. So the smallest has to, too.
        if failures.last().is_some_and(|&(_, is_unpaid)| is_unpaid) {
            failures.iter().filter(|&&(_, is_unpaid)| is_unpaid).for_each(|(step, _)| departure.note_refusal(step));
        }
        matches!(self.effect(step, &departure.after, machine), Effect::Pays)
    }

    /// Changes nothing. Shares that are burnt are no cost, where a token that is swapped is.
    fn effect(&self, step: &Step, held: &[U256], machine: &mut Machine) -> Effect {
        let (world, before) = (self.world, machine.state().clone());
        let outcome = step.run(world, machine);
        if !outcome.ok {
            return Effect::Fails(Box::new(outcome));
        }
        let now = world.holdings(&[world.cast.sender(step.actor)], machine);
        if !burns_all_spent(world, held, &now, &before, machine) {
            Effect::Costs
        } else if now.iter().zip(held).any(|(now, held)| now > held) {
            Effect::Pays
        } else {
            Effect::Nothing
        }
    }
}

/// Whether each asset that a person has less of has a smaller supply than in `before`, to which the machine returns.
pub(super) fn burns_all_spent(
    world: &World,
    had: &[U256],
    has: &[U256],
    before: &State,
    machine: &mut Machine,
) -> bool {
    let spent: Vec<_> = (0..has.len()).filter(|&it| has[it] < had[it]).map(|it| world.assets[it]).collect();
    let supplies =
        |machine: &mut Machine| spent.iter().map(|&asset| in_circulation(world, asset, machine)).collect::<Vec<_>>();
    let after = supplies(machine);
    machine.restore(before);
    supplies(machine).iter().zip(&after).all(|(before, after)| after < before)
}

/// Many NFTs keep no count. Those that the world knows the holders of will do.
fn in_circulation(world: &World, asset: Asset, machine: &mut Machine) -> U256 {
    match asset {
        Asset::Token(token) if machine.query(token, &abi::totalSupplyCall {}).is_none() => {
            asset.held_by(&[&world.addresses()[..], &world.cast.honest(), &world.cast.outsiders()].concat(), machine)
        }
        _ => supply(asset, machine),
    }
}

pub(super) fn supply(asset: Asset, machine: &mut Machine) -> U256 {
    match asset {
        Asset::Ether => U256::ZERO,
        Asset::Token(token) => machine.query(token, &abi::totalSupplyCall {}).unwrap_or_default(),
    }
}
