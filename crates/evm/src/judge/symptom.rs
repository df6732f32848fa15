//! Cheap signs, seen after every step, that something may have gone wrong.

use std::sync::Arc;

use alloy_primitives::{Address, U256};

use super::odd_tokens::is_tokens_fault;
use super::ways_out::WaysOut;
use crate::runtime::helpers::{STANDARDS, abi};
use crate::runtime::machine::{Machine, Outcome, Write};
use crate::runtime::program::{Site, Suspicion};
use crate::runtime::seen::{Event, PointSet};
use crate::step::Step;
use crate::worlds::cast::{self, Actor};
use crate::worlds::function::{Role, Standard};
use crate::worlds::{Asset, Source, World};

/// What a failed `assert` reverts with since Solidity 0.8: `Panic(1)`.
const ASSERT_PANIC: [u8; 36] =
    alloy_primitives::hex!("4e487b710000000000000000000000000000000000000000000000000000000000000001");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Symptom {
    /// The outsider has more of this one of [`World::assets`] than at the start.
    Gain(usize),
    /// The outsider wrote to storage where an administrator was named, or in a function that may lack a guard.
    Claim,
    /// Somebody changed the audited contracts' state. It is no sign of harm, but worth a checkup at times.
    Change,
    /// An honest call failed in a call from audited code to another contract, or on a reentrancy guard.
    Rejected,
    /// An honest call may have failed or paid less. Only playing it without the outsider's steps can tell.
    Setback,
    /// An honest call failed as it would for the world's odd tokens.
    OddToken,
    Destroyed,
    Delegated,
    Wrapped(Site),
    /// An honest call failed after the refuser was called.
    Refused,
    Assert(Site),
    /// An index into [`World::functions`].
    Property(usize),
    Breach(Breach),
}

/// A way to break a token standard. In the order of the enum in `Standards.sol`, which starts with `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Breach {
    BalancesExceedSupply,
    TransferCreatesTokens,
    SpendsWithoutAllowance,
    AllowanceNotSpent,
    MovedWithoutApproval,
    NotDelivered,
    ApprovalSurvives,
    WorseThanPreview,
    RoundTripProfits,
}

impl Breach {
    const ALL: [Self; 9] = [
        Self::BalancesExceedSupply,
        Self::TransferCreatesTokens,
        Self::SpendsWithoutAllowance,
        Self::AllowanceNotSpent,
        Self::MovedWithoutApproval,
        Self::NotDelivered,
        Self::ApprovalSurvives,
        Self::WorseThanPreview,
        Self::RoundTripProfits,
    ];
}

/// Runs steps and looks for symptoms.
pub(crate) struct Watch<'w> {
    pub world: &'w World<'w>,
    /// The user's properties that hold at the start.
    properties: Vec<usize>,
    pub ways_out: WaysOut,
    /// For a world with odd tokens: the same with plain ones.
    pub plain: Option<World<'w>>,
    /// A judge has no use for these, and so they are not noted.
    pub unsuspected_points: Arc<PointSet>,
}

impl<'w> Watch<'w> {
    pub(crate) fn new(world: &'w World<'w>) -> Self {
        let holding = world.properties_at_start().into_iter().filter(|(_, holds)| *holds == Ok(true));
        Self {
            world,
            properties: holding.map(|(index, _)| index).collect(),
            ways_out: WaysOut::all(world),
            plain: world.oddity.and_then(|_| world.with_tokens(None)),
            unsuspected_points: Arc::new(world.build.unsuspected_points()),
        }
    }

    pub(crate) fn play(&self, step: &Step, machine: &mut Machine) -> (Outcome, Vec<Symptom>) {
        let world = self.world;
        let function = &world.functions[step.call.function];
        let ether_before = (!step.actor.is_honest()).then(|| Asset::Ether.held_by(&world.cast.outsiders(), machine));
        machine.state_mut().elapsed += step.wait;
        let standard = function.standard.filter(|_| !function.read_only && is_ordinary(step.actor));
        let check = standard.and_then(|standard| self.observe(standard, step, machine));
        let mut outcome = machine.run(step.transaction(world));

        let mut symptoms = Vec::new();
        symptoms.extend((step.actor.is_honest() && world.source == Source::Fixture).then_some(Symptom::Setback));
        let is_attacked = world.source != Source::Suite;
        if !outcome.ok && !is_attacked {
            return (outcome, symptoms);
        }
        if !outcome.ok {
            let seen = &outcome.seen;
            let failed_assert = outcome.output[..] == ASSERT_PANIC || seen.ran_invalid_assert;
            symptoms.extend(seen.last_assert.filter(|_| failed_assert).map(Symptom::Assert));
            symptoms.extend(seen.refused.filter(|_| step.actor.is_honest()).map(|_| Symptom::Refused));
            symptoms.extend(
                (step.actor.is_honest() && is_tokens_fault(world, step, &outcome)).then_some(Symptom::OddToken),
            );
            let is_rejected = step.actor.is_honest()
                && (seen.rejection.as_ref().is_some_and(|it| world.is_audited(it.callee) || it.is_own_pull)
                    || is_reentrancy_error(&outcome.output));
            symptoms.extend((is_rejected && world.source == Source::Fixture).then_some(Symptom::Rejected));
            return (outcome, symptoms);
        }
        if let Some(ether_before) = ether_before {
            self.outsiders_doing(step, &outcome, ether_before, machine, &mut symptoms);
        }
        let is_plain = match step.actor {
            // Only funding is judged, since an administrator may do harm by design.
            Actor::Admin(_) => {
                let pays_in = outcome.seen.events.iter().any(|event| matches!(event, Event::Paid(_)));
                let is_announcement = function.params.len() == 1 && function.amount_places().count() == 1;
                (pays_in || is_announcement) && !outcome.seen.paid_person
            }
            actor => step.callback.is_none() && !matches!(actor, Actor::Lure | Actor::Refuser | Actor::Lender),
        };
        let is_worth_it = world.source == Source::Fixture || is_attacked && !step.actor.is_honest();
        // A flash loan with no fee leaves no trace.
        let has_effect = outcome.changed_state() || outcome.seen.outsider_paid && outcome.seen.paid_person;
        if is_plain && is_worth_it && function.role == Role::Audited && has_effect {
            symptoms.push(Symptom::Change);
        }
        symptoms.extend(wrapped_write(&outcome).filter(|_| is_attacked).map(|(site, _)| Symptom::Wrapped(site)));
        if outcome.changed_state() || step.wait > 0 {
            for &index in &self.properties {
                let (holds, points) = world.functions[index].evaluate(world.cast.admins[0], machine);
                outcome.seen.points.extend(points);
                symptoms.extend((holds == Ok(false)).then_some(Symptom::Property(index)));
            }
        }
        if let Some(check) = check.filter(|_| outcome.changed_state()) {
            let breach = machine.query(STANDARDS, &abi::checkCall { output: outcome.output.clone(), ..check });
            symptoms.extend(
                breach
                    .and_then(|code| Breach::ALL.get(usize::from(code).checked_sub(1)?))
                    .map(|&it| Symptom::Breach(it)),
            );
        }
        (outcome, symptoms)
    }

    /// The check to make after the step, but for the step's output.
    fn observe(&self, standard: Standard, step: &Step, machine: &mut Machine) -> Option<abi::checkCall> {
        let function = &self.world.functions[step.call.function];
        let (standard, token, sender) = (standard as u8, function.contract, self.world.cast.sender(step.actor));
        let observe = abi::observeCall { standard, token, sender, data: function.encode(&step.call.args).into() };
        let seen = machine.query(STANDARDS, &observe)?;
        Some(abi::checkCall { standard, token, sender, data: observe.data, output: Default::default(), seen })
    }

    fn outsiders_doing(
        &self,
        step: &Step,
        outcome: &Outcome,
        ether_before: U256,
        machine: &mut Machine,
        symptoms: &mut Vec<Symptom>,
    ) {
        let world = self.world;
        for (index, &asset) in world.assets.iter().enumerate() {
            let to_beat = match asset {
                // To get collateral back turns an earlier loan into a gain.
                _ if world.source == Source::Fixture && outcome.seen.paid_person => world.outsider_start[index],
                Asset::Ether => ether_before.max(world.outsider_start[index]),
                Asset::Token(token) if outcome.writes.iter().any(|write| write.contract == token) => {
                    world.outsider_start[index]
                }
                Asset::Token(_) => continue,
            };
            if asset.held_by(&world.cast.outsiders(), machine) > to_beat {
                symptoms.push(Symptom::Gain(index));
            }
        }
        let suspects = &world.functions[step.call.function].hints.suspects;
        let is_flagged = suspects
            .iter()
            .any(|&index| matches!(world.build.suspects[index].suspicion, Suspicion::Access | Suspicion::TxOrigin));
        if outcome.writes.iter().any(|write| is_flagged || displaces_admin(world, write)) {
            symptoms.push(Symptom::Claim);
        }
        if destroyed(outcome).is_some() {
            symptoms.push(Symptom::Destroyed);
        }
        if outcome.writes.iter().any(|write| write.slot == *cast::DELEGATION_MARK) {
            symptoms.push(Symptom::Delegated);
        }
    }
}

/// `ReentrancyGuardReentrantCall()`, `Reentrancy()`, or a message that says so.
pub(super) fn is_reentrancy_error(output: &[u8]) -> bool {
    matches!(output, [0x3e, 0xe5, 0xae, 0xb5] | [0xab, 0x14, 0x3c, 0x06])
        || output.windows(8).any(|text| text.eq_ignore_ascii_case(b"reentran"))
}

/// An administrator may be allowed to move others' tokens, and a callback may move more than the call says.
fn is_ordinary(actor: Actor) -> bool {
    !actor.is_admin() && !actor.is_contract()
}

pub(crate) fn holds_address(word: U256, accounts: &[Address]) -> bool {
    word.to_be_bytes::<32>().windows(20).any(|bytes| accounts.iter().any(|account| account[..] == *bytes))
}

pub(crate) fn displaces_admin(world: &World, write: &Write) -> bool {
    holds_address(write.old, &world.cast.admins) && holds_address(write.new, &world.cast.outsiders())
}

/// A contract that ran `selfdestruct`, unless it was made only for that.
pub(crate) fn destroyed(outcome: &Outcome) -> Option<(Site, Address)> {
    outcome.seen.events.iter().find_map(|event| match *event {
        Event::Destroyed(site, contract) if !outcome.transient.contains(&contract) => Some((site, contract)),
        _ => None,
    })
}

/// An overflow whose result is still in storage when the transaction ends.
pub(crate) fn wrapped_write(outcome: &Outcome) -> Option<(Site, Write)> {
    outcome.seen.events.iter().find_map(|event| {
        let Event::StoredWrapped(site, contract, slot, value) = *event else { return None };
        let write = outcome.writes.iter().find(|it| (it.contract, it.slot, it.new) == (contract, slot, value))?;
        Some((site, *write))
    })
}
