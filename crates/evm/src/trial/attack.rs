//! A test's moves from the attacker's first on, as plain transactions.

use alloy_primitives::{Address, U256};
use rustc_hash::FxHashSet;

use super::Played;
use crate::judge::exploit::BalanceChange;
use crate::runtime::cheats::{Act, Move, Transcript};
use crate::runtime::helpers::Code;
use crate::runtime::machine::{Machine, Outcome, Transaction};
use crate::runtime::program::{Kind, Point};
use crate::runtime::state::State;
use crate::runtime::tracer::Tracer;
use crate::worlds::fixture::{Paused, Standing};
use crate::worlds::{Instance, World};

/// The label of the attacker. A label that starts so, such as `attacker's contract`, marks another account of theirs.
pub const ATTACKER: &str = "attacker";
/// Two blocks' worth, since tests are compiled with no optimizer.
const GAS: u64 = 60_000_000;

pub(super) struct Attack<'t, 'b> {
    pub world: &'t World<'b>,
    pub paused: &'t Paused<'b>,
    /// The labelled accounts, and the contracts that they create.
    pub party: Vec<Address>,
    /// One for each move.
    pub played: Vec<Played>,
    pub end: State,
    /// The highest of the party's, as the attack begins.
    pub standing: Standing,
}

pub(super) fn labelled(transcript: &Transcript) -> Vec<Address> {
    let is_attackers = |label: &String| label.to_lowercase().starts_with(ATTACKER);
    transcript
        .labels
        .iter()
        .filter(|(_, labels)| labels.iter().any(is_attackers))
        .map(|(&account, _)| account)
        .collect()
}

/// Approving, delegating votes and wrapping ether are part of getting funds, and so still of the set-up.
pub(super) fn is_preparation(it: &Move, paused: &Paused) -> bool {
    let Act::Call(to) = it.act else { return matches!(it.act, Act::Forge(..)) };
    let build = paused.build;
    let is_audited = build.identify(paused.state.code(to)).is_some_and(|it| build.programs[it].kind == Kind::Audited);
    let name = it.data.first_chunk().and_then(|&selector| build.function(selector)).map_or("", |it| it.name.as_str());
    let is_token =
        build.identify(paused.state.code(to)).is_some_and(|it| build.programs[it].abi.function("balanceOf").is_some());
    is_token && (name == "approve" || !is_audited && ["setApprovalForAll", "delegate", "deposit"].contains(&name))
}

impl Move {
    pub(super) fn play(&self, delay: u64, machine: &mut Machine) -> Outcome {
        machine.state_mut().warp(self.time.saturating_add(U256::from(delay)));
        machine.state_mut().roll(self.block.saturating_add(U256::from(delay.div_ceil(crate::SECONDS_PER_BLOCK))));
        let transaction = match self.act {
            Act::Call(to) => Transaction::call(self.from, to, self.data.clone()),
            Act::Create(_) => Transaction::create(self.from, self.data.clone()),
            // The only one that is no foul: EIP-7702 lets the attacker put code at their own address.
            Act::Forge(name, account) => {
                if name == "etch" {
                    machine.state_mut().set_code(account, &Code::of(self.data.to_vec()));
                }
                return Outcome { ok: true, ..Outcome::default() };
            }
        };
        machine.run(Transaction { value: self.value, gas: GAS, ..transaction })
    }

    pub(super) fn names(&self, accounts: &[Address]) -> bool {
        let is_named = |account: &Address| memchr::memmem::find(&self.data, account.as_slice()).is_some();
        accounts.iter().any(|account| self.act == Act::Call(*account) || is_named(account))
    }
}

impl<'t, 'b> Attack<'t, 'b> {
    pub(super) fn play(world: &'t World<'b>, paused: &'t Paused<'b>, mut party: Vec<Address>) -> Self {
        let standing = paused.standings(&party).into_iter().max().unwrap_or(Standing::Stranger);
        let (mut machine, mut played) = (world.machine(), Vec::new());
        for it in &paused.moves {
            machine.tracer = Some(Tracer::default());
            let (outcome, tracer) = (it.play(0, &mut machine), machine.tracer.take().unwrap_or_default());
            for frame in tracer.actions().filter(|frame| frame.scheme.is_none() && outcome.ok) {
                party.extend(party.contains(&frame.caller).then_some(frame.target));
            }
            played.push(Played { outcome, tracer });
        }
        Self { world, paused, party, played, end: machine.state().clone(), standing }
    }

    pub(super) fn moves(&self) -> impl DoubleEndedIterator<Item = (&Move, &Played)> + Clone {
        self.paused.moves.iter().zip(&self.played)
    }

    pub(super) fn is_attackers(&self, it: &Move) -> bool {
        self.party.contains(&it.from) || matches!(it.act, Act::Forge(..))
    }

    pub(super) fn points(&self) -> FxHashSet<Point> {
        self.played.iter().flat_map(|it| it.outcome.seen.points.iter().copied()).collect()
    }

    pub(super) fn made(&self) -> Vec<Instance> {
        let created = self.played.iter().flat_map(|it| &it.outcome.created);
        let instance =
            |&address| Some(Instance { address, program: self.world.build.identify(self.end.code(address))? });
        created.filter_map(instance).collect()
    }

    pub(super) fn balances(&self) -> Vec<BalanceChange> {
        let (world, mut machine) = (self.world, self.world.machine());
        let mut seen = FxHashSet::default();
        let accounts = self.party.iter().copied().chain(world.cast.honest()).chain(world.addresses());
        let mut changes = Vec::new();
        for account in accounts.filter(|&account| seen.insert(account)) {
            let [before, after] = [&world.start, &self.end].map(|state| {
                machine.restore(state);
                world.holdings(&[account], &mut machine)
            });
            let each = world.assets.iter().zip(before.into_iter().zip(after));
            changes.extend(each.map(|(&asset, (before, after))| BalanceChange { account, asset, before, after }));
        }
        changes.retain(|change| change.before != change.after);
        changes
    }
}
