//! What has to be done before people can leave: fees collected, debts repaid and notice given.

use alloy_primitives::U256;

use super::exits::Exits;
use super::fairness::MOST_REAL_BITS;
use super::ways::Way;
use crate::dial::Dial;
use crate::runtime::machine::Machine;
use crate::step::Step;
use crate::values::mentions;
use crate::worlds::cast::{Actor, ETHER};
use crate::worlds::function::Role;

/// A debt is repaid to within one part in 2^this.
const PRECISION: usize = 26;

#[derive(Default)]
pub(super) struct WindDown {
    pub steps: Vec<Step>,
    /// It has passed after the last of them.
    pub wait: u64,
}

impl Exits<'_> {
    /// The notice period passes whether or not anybody gives notice, so that two states stay comparable.
    pub(super) fn wind_down(&self, people: &[Actor], repays: bool, machine: &mut Machine) -> WindDown {
        let (functions, customs) = (&self.world.functions, &self.world.customs);
        let is_repayment = |&index: &usize| {
            let function = &functions[index];
            repays && function.role == Role::Audited && !function.read_only && mentions(&function.name, &["repay"])
        };
        let firsts = (0..functions.len()).filter(is_repayment).chain(customs.notices.iter().copied());
        let mut steps: Vec<_> = firsts.flat_map(|function| self.make_all(function, people, machine)).collect();
        let mut wait = customs.notice_period;
        machine.state_mut().elapsed += wait;
        // Whoever goes first may do it for all, and no user relies on the outsider for that.
        let mut people = people.to_vec();
        people.sort_by_key(|person| !person.is_honest());
        for &function in &customs.follow_ups {
            let follow_ups = self.make_all(function, &people, machine).into_iter();
            steps.extend(follow_ups.map(|step| Step { wait: std::mem::take(&mut wait), ..step }));
        }
        WindDown { steps, wait }
    }

    /// Each person calls the function in each way, with the most that it allows. Gives the calls that had an effect.
    pub(super) fn make_all(&self, function: usize, people: &[Actor], machine: &mut Machine) -> Vec<Step> {
        let ways = self.ways_to_call(function);
        let tries = people.iter().flat_map(|&person| ways.iter().map(move |way| (person, way)));
        tries.filter_map(|(person, way)| self.make(way, person, machine)).collect()
    }

    fn make(&self, way: &Way, person: Actor, machine: &mut Machine) -> Option<Step> {
        let (world, mut step) = (self.world, way.step(person, self.world));
        if let Some(place) = way.amount {
            let mut dial = Dial::new(world, &mut step, 0, place)?.within(MOST_REAL_BITS - 1);
            dial.turn_up(machine, [ETHER, ETHER >> 40, U256::ONE], PRECISION, |_, outcome| outcome.ok)?;
        }
        step.run(world, machine).changed_state().then_some(step)
    }

    /// An administrator's calls that take no amount, and pay a small part of what a contract holds: its fees.
    pub(super) fn collect_fees(&self, machine: &mut Machine) -> Vec<Step> {
        let (world, mut steps) = (self.world, Vec::new());
        let is_for_fees = |way: &&Way| way.amount.is_none() && world.functions[way.call.function].hints.gated;
        for (way, &admin) in
            self.ways.iter().filter(is_for_fees).flat_map(|way| world.cast.admins.iter().map(move |it| (way, it)))
        {
            let (step, before) = (way.step(Actor::Admin(admin), world), machine.state().clone());
            let [reserves, had] = [step.call.contract(world), admin].map(|it| world.holdings(&[it], machine));
            step.run(world, machine);
            let has = world.holdings(&[admin], machine);
            let is_small = (0..has.len()).all(|it| has[it].saturating_sub(had[it]) <= reserves[it] / U256::from(5));
            if is_small && super::gain::dominates(&has, &had) { steps.push(step) } else { machine.restore(&before) }
        }
        steps
    }
}
