//! What an attack takes, and from whom: the same test with and without the attacker's moves.

use alloy_primitives::{Address, U256};

use super::attack::Attack;
use crate::judge::Judge;
use crate::judge::drain::{DELAYS, DRAINED_PART};
use crate::judge::exits::{Exits, LATER};
use crate::judge::gain::dominates;
use crate::judge::loans::is_lending;
use crate::judge::symptom::{Watch, holds_address};
use crate::runtime::cheats::{Act, Move};
use crate::runtime::helpers::abi;
use crate::runtime::machine::{BYSTANDER, Machine};
use crate::step::Step;
use crate::values::{self, Purpose, mentions};
use crate::worlds::Asset;
use crate::worlds::cast::Actor;
use crate::worlds::fixture::Standing;

const MAX_USERS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Taking {
    /// The victim can get out that much less. The attacker has gained, unless `gain` is zero.
    FromUser {
        victim: Address,
        asset: Asset,
        loss: U256,
        gain: U256,
    },
    FromContract {
        contract: Address,
        asset: Asset,
        gain: U256,
    },
    /// Of an audited token, for nothing.
    Minted {
        asset: Asset,
        gain: U256,
    },
    /// The attacker stands where an administrator stood in this contract, and can do what only they could.
    Role(Address),
    /// After a gift to a contract, a user's call of this one of the world's functions fails for good.
    Jammed(usize),
}

/// Why a gain may be by design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The attacker ends with less of this asset, which has no known price.
    Trade(Asset),
    /// They have staked something, and time has passed.
    Reward,
    /// It takes the right time.
    Timing,
    /// A user has accepted any price.
    NoLimit,
    /// No user loses half of their funds, and no contract a fifth.
    NoVictim,
}

/// By asset, after some of the moves and everybody's leaving.
struct Ending {
    loot: Vec<U256>,
    /// The attacker never had less of anything than at the start.
    was_free: bool,
    users: Vec<Vec<U256>>,
    /// The least that each user had on the way, so that the rest is what was at stake.
    lows: Vec<Vec<U256>>,
    contracts: Vec<Vec<U256>>,
    /// What somebody who has done nothing can get out.
    strangers: Vec<U256>,
}

struct Experiment<'e, 'b> {
    attack: &'e Attack<'e, 'b>,
    exits: Exits<'e>,
    users: Vec<Address>,
    contracts: Vec<Address>,
    /// Whether the attacker collects what the books give them, with the attack and without it.
    cashes_out: bool,
}

impl Attack<'_, '_> {
    /// The error says why the attacker's gain does not count, if there is one.
    pub(super) fn taking(&self) -> Result<Taking, Option<Doubt>> {
        let (world, watch) = (self.world, Watch::new(self.world));
        let steps = world.lessons.first().map_or(&[][..], Vec::as_slice);
        let users: Vec<_> =
            world.cast.users.iter().copied().filter(|it| !self.party.contains(it)).take(MAX_USERS).collect();
        let contracts: Vec<_> = world.addresses().into_iter().filter(|&it| world.is_audited(it)).collect();
        let mut experiment =
            Experiment { attack: self, exits: Exits::new(&watch, steps), users, contracts, cashes_out: false };
        let mut doubt = None;
        // A customer who takes out their own deposit gains nothing.
        for cashes_out in [false, true].into_iter().skip(usize::from(self.standing != Standing::Stranger)) {
            experiment.cashes_out = cashes_out;
            match experiment.run() {
                Ok(taking) => return Ok(taking),
                Err(why) => doubt = doubt.or(why),
            }
        }
        self.role_taken(&experiment).or_else(|| self.jammed(&watch)).ok_or(doubt)
    }

    fn own_moves(&self) -> impl DoubleEndedIterator<Item = &Move> + Clone {
        self.paused.moves.iter().filter(|it| self.party.contains(&it.from))
    }

    fn is_at_once(&self) -> bool {
        self.own_moves().all(|it| it.time == self.paused.moves[0].time && it.block == self.paused.moves[0].block)
    }

    /// The moves of the control: the honest ones, and what the attacker has been given leave to do.
    fn is_in_control(&self, index: usize) -> bool {
        let (it, played) = (&self.paused.moves[index], &self.played[index]);
        let is_unrelated = !played.outcome.seen.ran_audited_code;
        let first_use = |other: usize| {
            let mut signatures = self.others_signatures(&self.paused.moves[other], &self.played[other]);
            signatures.any(|signature| matches!(self.uses_of(signature)[..], [first, _, ..] if first == other))
        };
        !self.is_attackers(it)
            || is_unrelated
                && !matches!(it.act, Act::Call(to) if self.world.assets.contains(&Asset::Token(to)) || self.world.is_audited(to))
            || (index..self.played.len()).any(first_use)
            || self.appointer().is_some() && self.others_signatures(it, played).next().is_none()
    }

    fn calls_any(&self, contract: Option<Address>, is_wanted: impl Fn(&str) -> bool) -> bool {
        let frames = self.played.iter().flat_map(|it| it.tracer.actions()).map(|frame| (frame.target, &frame.data));
        let deeds = self.paused.notes.deeds.iter().filter(|_| contract.is_none()).map(|deed| (deed.to, &deed.data));
        let calls = frames.chain(deeds).filter(|(to, _)| contract.is_none_or(|it| it == *to));
        calls.filter_map(|(_, data)| self.world.build.function(*data.first_chunk()?)).any(|it| is_wanted(&it.name))
    }

    /// `swap(amount, 0)`
    fn has_unlimited_user(&self) -> bool {
        let steps = self.world.lessons.iter().flatten().filter(|step| step.actor.is_user());
        steps.into_iter().any(|step| {
            let mut args = self.world.functions[step.call.function].params.iter().zip(&step.call.args);
            args.any(|((param, _), arg)| {
                Purpose::of(&param.name) == Purpose::Floor && values::word_of(arg) <= U256::ONE
            })
        })
    }

    fn role_taken(&self, experiment: &Experiment) -> Option<Taking> {
        let mut writes = self.played.iter().flat_map(|it| &it.outcome.writes);
        let write = writes.find(|it| {
            self.world.is_audited(it.contract)
                && holds_address(it.old, &self.world.cast.admins)
                && holds_address(it.new, &self.party)
                && self.end.load(it.contract, it.slot) == it.new
        })?;
        let is_free = experiment.play(|_| true, 0, 0).was_free && self.is_at_once() && !self.follows_a_wait();
        (is_free && self.paused.has_powers_in(&self.end, &self.party)).then_some(Taking::Role(write.contract))
    }

    /// The attacker only gives the protocol a little, and a user's call that would have worked then cannot.
    fn jammed(&self, watch: &Watch) -> Option<Taking> {
        let world = self.world;
        let steps = world.lessons.first()?;
        let is_gift = |step: &Step| {
            world.functions[step.call.function].is_transfer() || step.call.args.is_empty() && !step.call.value.is_zero()
        };
        let gifts = steps.iter().filter(|step| step.actor == Actor::Outsider);
        let (mut judge, mut control) = (Judge::new(watch), world.machine());
        if !gifts.into_iter().all(is_gift) {
            return None;
        }
        steps.iter().find_map(|step| {
            let (works, would_work) =
                (step.run(world, &mut judge.machine).ok, step.actor.is_user() && step.run(world, &mut control).ok);
            let jammed = judge.machine.state().clone();
            let call = Step { wait: 0, ..step.clone() };
            let is_jammed = would_work && !works && !judge.has_way_round(&call, &jammed);
            judge.machine.restore(&jammed);
            is_jammed.then_some(Taking::Jammed(step.call.function))
        })
    }

    /// The time of the set-up's last dealing with the protocol, if the attack comes later.
    fn last_dealing(&self) -> Option<(U256, U256)> {
        let last = self.paused.notes.deeds.iter().rfind(|it| !it.is_static && self.world.is_audited(it.to))?;
        (last.time < self.paused.moves[0].time).then_some((last.time, last.block))
    }

    fn follows_a_wait(&self) -> bool {
        self.last_dealing().is_some()
    }
}

impl Experiment<'_, '_> {
    fn play(&self, keeps: impl Fn(usize) -> bool, delay: u64, wait: u64) -> Ending {
        self.play_moves(self.attack.paused.moves.iter().enumerate().map(|(index, it)| (it, keeps(index))), delay, wait)
    }

    /// A move that is left out still lets its time pass.
    fn play_moves<'m>(&self, moves: impl Iterator<Item = (&'m Move, bool)>, delay: u64, wait: u64) -> Ending {
        let (world, party, machine) = (self.attack.world, &self.attack.party, &mut self.attack.world.machine());
        let each = |accounts: &[Address], machine: &mut Machine| -> Vec<_> {
            accounts.iter().map(|&account| world.holdings(&[account], machine)).collect()
        };
        let start = world.holdings(party, machine);
        let (mut was_free, mut lows) = (true, each(&self.users, machine));
        for (it, is_kept) in moves {
            let idle = Move { act: Act::Forge("", Address::ZERO), ..it.clone() };
            if is_kept { it } else { &idle }.play(delay, machine);
            was_free &= world.holdings(party, machine).iter().zip(&start).all(|(now, start)| now >= start);
            if !party.contains(&it.from) {
                let now = each(&self.users, machine);
                lows.iter_mut().flatten().zip(now.iter().flatten()).for_each(|(low, now)| *low = (*low).min(*now));
            }
        }
        machine.state_mut().elapsed += wait;
        for &member in party.iter().filter(|_| self.cashes_out) {
            self.exits.leave(Actor::User(member), machine);
        }
        let (loot, contracts, end) =
            (world.holdings(party, machine), each(&self.contracts, machine), machine.state().clone());
        let strangers = self.exits.leave(Actor::User(BYSTANDER), machine).after;
        machine.restore(&end);
        let users = self.users.iter().map(|&user| self.exits.leave(Actor::User(user), machine).after).collect();
        Ending { loot, was_free, users, lows, contracts, strangers }
    }

    fn run(&self) -> Result<Taking, Option<Doubt>> {
        let (attack, assets) = (self.attack, &self.attack.world.assets);
        let [with, without] = self.compare(0);
        let gain = |asset: usize| with.loot[asset].saturating_sub(without.loot[asset]);
        let gained = (0..assets.len()).filter(|&asset| !gain(asset).is_zero());
        if gained.clone().next().is_none() {
            return self.spite(&with, &without).ok_or(None);
        }
        if let Some(lost) = (0..assets.len()).find(|&asset| with.loot[asset] < without.loot[asset]) {
            return Err(Some(Doubt::Trade(assets[lost])));
        }
        if !with.was_free && !attack.is_at_once() {
            return Err(Some(Doubt::Reward));
        }
        if attack.has_unlimited_user() {
            return Err(Some(Doubt::NoLimit));
        }
        let taking = gained.into_iter().find_map(|asset| {
            let from_user = self.victim(&with, &without, asset).filter(|&(_, loss)| gain(asset) >= loss >> 1);
            let from_user = from_user.map(|(victim, loss)| Taking::FromUser {
                victim,
                asset: assets[asset],
                loss,
                gain: gain(asset),
            });
            from_user.or_else(|| self.drain(&with, &without, asset)).or_else(|| self.mint(&with, asset, gain(asset)))
        });
        let taking = taking.ok_or(Some(Doubt::NoVictim))?;
        if self.pays_at_any_time(&without) { Ok(taking) } else { Err(Some(Doubt::Timing)) }
    }

    fn compare(&self, wait: u64) -> [Ending; 2] {
        [self.play(|_| true, 0, wait), self.play(|index| self.attack.is_in_control(index), 0, wait)]
    }

    /// A user who is without half of what they had at stake, now and long after, and has nothing else for it. If their
    /// own call comes between the attacker's, a tenth is enough.
    fn victim(&self, with: &Ending, without: &Ending, asset: usize) -> Option<(Address, U256)> {
        let (attack, mut later) = (self.attack, None);
        let last = attack.paused.moves.iter().rposition(|it| attack.party.contains(&it.from))?;
        (0..self.users.len()).find_map(|user| {
            let (has, due, low) = (&with.users[user], &without.users[user], &without.lows[user]);
            let loss = due[asset].saturating_sub(has[asset]);
            let is_enclosed = attack.paused.moves[..last].iter().any(|it| it.from == self.users[user]);
            let is_severe = loss.saturating_mul(U256::from(if is_enclosed { 10 } else { 2 }))
                >= due[asset] - low[asset].min(due[asset]);
            // Shares that could not be redeemed are no gain.
            let is_share =
                |other: usize| matches!(attack.world.assets[other], Asset::Token(it) if attack.world.is_audited(it));
            let is_made_good = (0..has.len()).any(|other| has[other] > due[other] && !is_share(other));
            let was_anyones = without.strangers[asset] >= loss >> 1;
            if loss <= U256::from(1000) || !is_severe || is_made_good || was_anyones {
                return None;
            }
            let [with, without] = later.get_or_insert_with(|| self.compare(LATER));
            let is_lasting = without.users[user][asset].saturating_sub(with.users[user][asset]) >= loss >> 1;
            is_lasting.then_some((self.users[user], loss))
        })
    }

    /// The attacker pays nothing and gains nothing. Funds that are out on loan are not missing.
    fn spite(&self, with: &Ending, without: &Ending) -> Option<Taking> {
        let attack = self.attack;
        let is_clear =
            with.was_free && attack.is_at_once() && !attack.follows_a_wait() && !attack.calls_any(None, is_lending);
        (0..with.loot.len()).filter(|_| is_clear).find_map(|index| {
            let (victim, loss) = self.victim(with, without, index)?;
            // The way out may now take two calls, which a user would know and we do not.
            let has_tried = attack.moves().any(|(it, played)| it.from == victim && !played.outcome.ok);
            let (asset, gain) = (attack.world.assets[index], U256::ZERO);
            has_tried.then_some(Taking::FromUser { victim, asset, loss, gain })
        })
    }

    /// A stranger takes a fifth of what a contract holds at once, or half of it in time. A pool that trades is meant to
    /// give one asset for another.
    fn drain(&self, with: &Ending, without: &Ending, asset: usize) -> Option<Taking> {
        let (attack, gain) = (self.attack, with.loot[asset] - without.loot[asset]);
        let part = U256::from(if attack.is_at_once() { DRAINED_PART } else { 2 });
        let least = (without.contracts.iter().map(|held| held[asset]).max()? >> 2_usize).max(part);
        let is_drained = |&index: &usize| {
            let (has, had) = (&with.contracts[index], &without.contracts[index]);
            let is_paid = has.iter().zip(had).any(|(has, had)| has > had);
            let is_trade =
                |name: &str| mentions(name, &["swap", "buy", "sell", "exchange", "trade", "fill", "liquidat"]);
            had[asset].saturating_sub(has[asset]).min(gain) >= had[asset].max(least) / part
                && !(is_paid && attack.calls_any(Some(self.contracts[index]), is_trade))
        };
        let index = (0..self.contracts.len()).find(is_drained).filter(|_| attack.standing == Standing::Stranger)?;
        Some(Taking::FromContract { contract: self.contracts[index], asset: attack.world.assets[asset], gain })
    }

    fn mint(&self, with: &Ending, asset: usize, gain: U256) -> Option<Taking> {
        let (attack, mut machine) = (self.attack, self.attack.world.machine());
        let asset @ Asset::Token(token) = attack.world.assets[asset] else { return None };
        let before = machine.query(token, &abi::totalSupplyCall {}).filter(|supply| supply.bit_len() > 16)?;
        machine.restore(&attack.end);
        let minted = machine.query(token, &abi::totalSupplyCall {})?.saturating_sub(before).min(gain);
        let is_for_nothing = with.was_free && attack.is_at_once() && attack.standing == Standing::Stranger;
        (attack.world.is_audited(token) && is_for_nothing && minted >= before / U256::from(DRAINED_PART))
            .then_some(Taking::Minted { asset, gain })
    }

    /// A lucky bet does not win at other times, and what falls to anyone after a deadline cannot be had before it.
    fn pays_at_any_time(&self, without: &Ending) -> bool {
        let (attack, moves) = (self.attack, &self.attack.paused.moves);
        let pays = |ending: Ending| dominates(&ending.loot, &without.loot);
        let pays_earlier = |(time, block): (U256, U256)| {
            let (waited, blocks) = (moves[0].time - time, moves[0].block.saturating_sub(block));
            let earlier = |it: &Move| Move { time: it.time - waited, block: it.block - blocks, ..it.clone() };
            pays(self.play_moves(moves.iter().map(earlier).collect::<Vec<_>>().iter().map(|it| (it, true)), 0, 0))
        };
        let last_time = attack.own_moves().next_back().map(|it| it.time);
        let is_after_wait = |index: usize| attack.is_in_control(index) || Some(moves[index].time) == last_time;
        let time_alone_pays = !attack.is_at_once() && pays(self.play(is_after_wait, 0, 0));
        // A test's deadlines may be the very second, and then any delay fails the whole attack.
        let has_deadline = attack.played.iter().flat_map(|it| it.tracer.actions()).any(|frame| {
            let params = frame.data.first_chunk().and_then(|&it| attack.world.build.function(it)).map(|it| &it.inputs);
            params.into_iter().flatten().any(|param| Purpose::of(&param.name) == Purpose::Deadline)
        });
        !time_alone_pays
            && attack.last_dealing().is_none_or(pays_earlier)
            && (has_deadline || DELAYS.into_iter().all(|delay| pays(self.play(|_| true, delay, 0))))
    }
}
