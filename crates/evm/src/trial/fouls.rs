//! What a test may not do once its attack has begun, because a real attacker could not.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use memchr::memmem;
use revm::interpreter::CallScheme;

use super::Played;
use super::attack::Attack;
use crate::runtime::cheats::{Act, CHEATCODES, Deed, Move};
use crate::runtime::helpers::abi;
use crate::runtime::machine::Transaction;
use crate::runtime::program::Kind;
use crate::runtime::seen::Recovery;
use crate::runtime::tracer::{Frame, Traced};
use crate::worlds::Asset;
use crate::worlds::fixture::{SENDER, Standing, TEST_CONTRACT};
use crate::worlds::function::Function;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Foul {
    Cheatcode(&'static str),
    /// The set-up uses this cheatcode on an audited contract.
    ForgedSetUp(&'static str, Address),
    ClockTurnedBack,
    /// An account of the attacker's holds a role, or is a part of the protocol.
    PrivilegedAttacker(Address),
    PrivilegedHelp(Address),
    /// A call comes from a contract that is not the attacker's.
    ContractAsSender(Address),
    BorrowedOrigin(Address),
    /// A function that only sets the stage, and its contract.
    Mock(Address, String),
    /// The token lets the attacker spend this account's balance before the attack.
    OpenToken(Address, Address),
    MadeUpAnswer(Address),
    BorrowedKey(Address),
    /// A user sends the attacker something, or lets them act.
    UsersHelp(Address),
    /// A user sends funds to a contract outside its functions, where many designs leave them to anyone.
    UsersGift(Address),
    /// A call to this account ends otherwise as a transaction of its own.
    NotReplayed(Address),
    NoAuditedCode,
    NoAttacker,
    TooLong,
}

impl Attack<'_, '_> {
    /// The first that voids every proof.
    pub(super) fn foul(&self) -> Option<Foul> {
        let each =
            |find: &dyn Fn(&Move, &Played) -> Option<Foul>| self.moves().find_map(|(it, played)| find(it, played));
        let ran_audited_code =
            self.moves().any(|(it, played)| played.outcome.seen.ran_audited_code && self.reaches_protocol(it, played));
        each(&|it, _| self.forgery(it))
            .or_else(|| self.forged_set_up())
            .or_else(|| self.clock_turned_back())
            .or_else(|| self.privileged_attacker())
            .or_else(|| self.false_sender())
            .or_else(|| each(&|it, played| self.mock_called(it, played)))
            .or_else(|| each(&|it, played| self.borrowed_key(it, played)))
            .or_else(|| each(&|_, played| played.outcome.seen.made_up.first().map(|&(it, _)| Foul::MadeUpAnswer(it))))
            .or_else(|| each(&|_, played| played.tracer.is_cut_short.then_some(Foul::TooLong)))
            .or_else(|| each(&not_replayed))
            .or_else(|| (!ran_audited_code).then_some(Foul::NoAuditedCode))
    }

    /// Why the attacker's gain cannot count. The protocol may still have failed its users.
    pub(super) fn excuse(&self) -> Option<Foul> {
        if !self.paused.moves.iter().any(|it| self.party.contains(&it.from)) {
            return Some(Foul::NoAttacker);
        }
        let mut honest = self.moves().filter(|(it, played)| !self.is_attackers(it) && played.outcome.changed_state());
        let help = honest.find_map(|(it, _)| match it.act {
            _ if it.names(&self.party) && !self.is_revocation(it) => Some(Foul::UsersHelp(it.from)),
            Act::Call(to) if self.is_gift(to, &it.data, it.value) => Some(Foul::UsersGift(it.from)),
            _ => None,
        });
        let replays = self.moves().any(|(it, played)| self.others_signatures(it, played).next().is_some());
        help.or_else(|| self.appointer().filter(|_| !replays).map(Foul::UsersHelp))
    }

    /// A copy of an audited contract that the attacker deploys for themselves is no part of the protocol.
    fn reaches_protocol(&self, it: &Move, played: &Played) -> bool {
        let is_audited = |entry: &Traced| matches!(entry, Traced::Frame(frame) if self.world.is_audited(frame.target));
        !matches!(it.act, Act::Forge(..)) && played.tracer.entries.iter().any(is_audited)
    }

    fn forgery(&self, it: &Move) -> Option<Foul> {
        let Act::Forge(name, account) = it.act else { return None };
        let is_delegation =
            name == "etch" && self.party.contains(&account) && self.world.start.code(account).is_empty();
        (!is_delegation).then_some(Foul::Cheatcode(name))
    }

    /// A token's balances are set in its storage all the time. Any other such state may be one that cannot arise.
    fn forged_set_up(&self) -> Option<Foul> {
        let is_balance = |contract, name| name == "store" && self.world.assets.contains(&Asset::Token(contract));
        let mut forged = self.paused.notes.forged.iter();
        let &(contract, name) = forged.find(|&&(it, name)| self.world.is_audited(it) && !is_balance(it, name))?;
        Some(Foul::ForgedSetUp(name, contract))
    }

    fn clock_turned_back(&self) -> Option<Foul> {
        let earlier = self.paused.notes.deeds.iter().rfind(|it| !it.is_static && self.world.is_audited(it.to));
        let moves = self.paused.moves.iter().map(|it| (it.time, it.block));
        let clocks: Vec<_> = earlier.map(|it| (it.time, it.block)).into_iter().chain(moves).collect();
        clocks.windows(2).any(|it| it[1].0 < it[0].0 || it[1].1 < it[0].1).then_some(Foul::ClockTurnedBack)
    }

    fn privileged_attacker(&self) -> Option<Foul> {
        let (world, standings) = (self.world, self.paused.standings(&self.party));
        let is_part_of_protocol = |account, standing| {
            !world.start.code(account).is_empty()
                && (standing != Standing::Stranger
                    || world.is_audited(account)
                    || world.assets.contains(&Asset::Token(account)))
        };
        let mut members = self.party.iter().copied().zip(standings);
        let found = members.find(|&(account, it)| it == Standing::Privileged || is_part_of_protocol(account, it));
        found.map(|(account, _)| Foul::PrivilegedAttacker(account))
    }

    fn false_sender(&self) -> Option<Foul> {
        let acts =
            self.moves().filter(|(it, played)| !matches!(it.act, Act::Forge(..)) && played.outcome.changed_state());
        let acts: Vec<_> = acts.map(|(it, _)| it).collect();
        let standings = self.paused.standings(&acts.iter().map(|it| it.from).collect::<Vec<_>>());
        let is_audited = |account| {
            let build = self.world.build;
            build.identify(self.end.code(account)).is_some_and(|it| build.programs[it].kind == Kind::Audited)
        };
        acts.into_iter().zip(standings).find_map(|(it, standing)| {
            let (is_ours, has_code) = (self.party.contains(&it.from), !self.end.code(it.from).is_empty());
            let is_own_origin = [it.from, SENDER].contains(&it.origin) || is_ours && self.party.contains(&it.origin);
            match it.from {
                _ if has_code && it.from != TEST_CONTRACT && (!is_ours || is_audited(it.from)) => {
                    Some(Foul::ContractAsSender(it.from))
                }
                _ if standing == Standing::Privileged || it.from.is_zero() => Some(Foul::PrivilegedHelp(it.from)),
                _ => (!is_own_origin).then_some(Foul::BorrowedOrigin(it.origin)),
            }
        })
    }

    /// By anybody's own call, or by one that the protocol is handed to pass on.
    fn mock_called(&self, it: &Move, played: &Played) -> Option<Foul> {
        let is_persons = |frame: &Frame| frame.depth == 0 || self.party.contains(&frame.caller);
        let given = || played.tracer.actions().filter(|frame| is_persons(frame));
        let is_handed_on = |frame: &Frame| {
            let selector = frame.data.get(..4).unwrap_or_default();
            !selector.is_empty()
                && given().any(|it| memmem::find(it.data.get(4..).unwrap_or_default(), selector).is_some())
        };
        let calls = played.tracer.actions().filter(|frame| frame.scheme == Some(CallScheme::Call));
        let mut calls = calls.filter(|frame| played.outcome.ok && !self.party.contains(&frame.target));
        calls.find_map(|frame| {
            let scenery = self.scenery(frame).filter(|_| is_persons(frame) || is_handed_on(frame));
            let spending = self.party.contains(&frame.caller) && self.is_attackers(it);
            scenery.map(|name| Foul::Mock(frame.target, name)).or_else(|| spending.then(|| self.open_token(frame))?)
        })
    }

    /// The name of the function, if nobody could call it on a real chain.
    fn scenery(&self, frame: &Frame) -> Option<String> {
        let (world, selector) = (self.world, frame.data.first_chunk::<4>().copied());
        let name = selector.and_then(|it| world.build.function(it)).map_or_else(String::new, |it| it.name.clone());
        let mut own = world.functions.iter().filter(|function| function.contract == frame.target);
        let is_called = |function: &&Function| function.selector.map(|it| it.0) == selector;
        let is_tests = world
            .contracts
            .iter()
            .any(|it| it.address == frame.target && world.build.programs[it.program].kind == Kind::Mock);
        let is_scenery = own.find(is_called).map_or(is_tests && selector.is_some(), Function::is_scenery);
        (is_scenery || [TEST_CONTRACT, CHEATCODES].contains(&frame.target)).then_some(name)
    }

    /// `token.transferFrom(victim, …)`, which would have worked before the attack too.
    fn open_token(&self, frame: &Frame) -> Option<Foul> {
        let abi::transferFromCall { from, amount, .. } = abi::transferFromCall::abi_decode(&frame.data).ok()?;
        let mut machine = self.world.machine();
        let amount = amount.min(Asset::Token(frame.target).held_by(&[from], &mut machine));
        let trial = abi::transferFromCall { from, to: frame.caller, amount }.abi_encode();
        let is_open = !self.party.contains(&from)
            && !self.world.is_audited(frame.target)
            && !amount.is_zero()
            && machine.ask(Transaction::call(frame.caller, frame.target, trial)).ok;
        is_open.then_some(Foul::OpenToken(frame.target, from))
    }

    pub(super) fn others_signatures<'p>(&self, it: &Move, played: &'p Played) -> impl Iterator<Item = &'p Recovery> {
        let is_anothers = |signer: Address| !self.party.contains(&signer) && !signer.is_zero();
        let recoveries = played.outcome.seen.recoveries.iter();
        let is_attackers = self.is_attackers(it) && played.outcome.ok;
        recoveries.filter(move |recovery| is_attackers && recovery.signer.is_some_and(is_anothers))
    }

    /// A test has everybody's key. The attacker may use a signature that its signer has sent, or one that they were
    /// given and go on to use again.
    fn borrowed_key(&self, it: &Move, played: &Played) -> Option<Foul> {
        let is_public = |r: &[u8]| {
            let mut earlier =
                self.paused.notes.deeds.iter().filter(|deed| !deed.is_static && self.world.is_audited(deed.to));
            let mut honest = self
                .paused
                .moves
                .iter()
                .take_while(|other| !std::ptr::eq(*other, it))
                .filter(|it| !self.is_attackers(it));
            earlier.any(|deed| memmem::find(&deed.data, r).is_some())
                || honest.any(|it| memmem::find(&it.data, r).is_some())
        };
        let mut signatures = self.others_signatures(it, played);
        let unseen =
            signatures.find(|recovery| !is_public(recovery.r.as_slice()) && self.uses_of(recovery).len() < 2)?;
        unseen.signer.map(Foul::BorrowedKey)
    }

    /// The attacker's moves that bring this signature.
    pub(super) fn uses_of(&self, signature: &Recovery) -> Vec<usize> {
        let uses = |(it, played)| self.others_signatures(it, played).any(|other| other.r == signature.r);
        self.moves().enumerate().filter(|&(_, it)| uses(it)).map(|(index, _)| index).collect()
    }

    /// A user who has named the attacker in the set-up, in more than a payment.
    pub(super) fn appointer(&self) -> Option<Address> {
        let names_party = |deed: &&Deed| self.party.iter().any(|it| memmem::find(&deed.data, it.as_slice()).is_some());
        let is_payment = |deed: &Deed| deed.data.starts_with(&abi::transferCall::SELECTOR);
        let is_approval = |deed: &Deed| deed.data.starts_with(&abi::approveCall::SELECTOR);
        let deeds = self.paused.notes.deeds.iter().filter(|it| !it.is_static && it.to != CHEATCODES && !is_payment(it));
        let mut others = deeds.filter(|deed| !self.party.contains(&deed.from)).filter(names_party);
        let is_appointment = |deed: &&Deed| {
            is_approval(deed) || !self.world.cast.admins.contains(&deed.from) && self.world.is_audited(deed.to)
        };
        others.find(is_appointment).map(|deed| deed.from)
    }

    /// `setOperator(attacker, false)`, or `approve(attacker, 0)`.
    fn is_revocation(&self, it: &Move) -> bool {
        it.value.is_zero() && it.data.len() == 68 && it.data[36..] == [0; 32]
    }

    fn is_gift(&self, to: Address, data: &[u8], value: U256) -> bool {
        let is_contract = |account| !self.end.code(account).is_empty();
        abi::transferCall::abi_decode(data).is_ok_and(|it| is_contract(it.to))
            || data.is_empty() && !value.is_zero() && is_contract(to) && !self.world.is_audited(to)
    }
}

fn not_replayed(it: &Move, played: &Played) -> Option<Foul> {
    match it.act {
        Act::Call(to) if it.ok != played.outcome.ok => Some(Foul::NotReplayed(to)),
        Act::Create(Some(made))
            if !played.outcome.created.contains(&made) && !played.outcome.transient.contains(&made) =>
        {
            Some(Foul::NotReplayed(made))
        }
        _ => None,
    }
}
