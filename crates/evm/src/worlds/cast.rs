//! The people of a world.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256, address, uint};

pub use crate::runtime::helpers::{ACCOMPLICE, DELEGATION_MARK, Helper, OUTSIDER_CODE, REFUSER, STANDARDS_CODE};
use crate::runtime::keys::Key;
pub use crate::runtime::stand_ins::{Oddity, StandIn};

// The people of a guessed world. The Solidity in `contracts/` knows them by the first 19 bytes of these addresses.
pub const DEPLOYER: Address = address!("ca57000000000000000000000000000000000001");
pub const ALICE: Address = address!("ca57000000000000000000000000000000000002");
pub const BOB: Address = address!("ca57000000000000000000000000000000000003");
pub const OUTSIDER: Address = address!("ca57000000000000000000000000000000000004");
/// Gives the outsider flash loans. What it holds counts as theirs, so that a loan is no gain.
pub const LENDER: Address = address!("1e4d000000000000000000000000000000000001");
/// Honest accounts that never act, for constructors that want several.
pub const PARTNERS: [Address; 2] =
    [address!("ca57000000000000000000000000000000000007"), address!("ca57000000000000000000000000000000000008")];

pub const ETHER: U256 = uint!(1_000_000_000_000_000_000_U256);
/// The ether that each person starts with, unless a fixture says otherwise.
pub const ENDOWMENT: U256 = uint!(1_000_000_000_000_000_000_000_U256);

#[derive(Clone)]
pub struct Cast {
    /// They deployed the contracts or hold a role. Never empty.
    pub admins: Vec<Address>,
    /// Never empty.
    pub users: Vec<Address>,
    /// The users who have done no more in the set-up than hold tokens and approve their use.
    pub idle_users: Vec<Address>,
    /// All who have done more than that, or for whom another has.
    pub(crate) active: Vec<Address>,
    pub outsider: Address,
    /// The set-up has given them nothing but ether and tokens: no deposit, and no place on a list.
    pub is_outsider_a_stranger: bool,
    /// Of people, and of contracts that a fixture has labelled. They are not trusted.
    pub names: BTreeMap<Address, String>,
    pub(crate) keys: BTreeMap<Address, Key>,
}

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Actor {
    Admin(Address),
    User(Address),
    Outsider,
    /// The outsider's contract, which can call back.
    Accomplice,
    /// The outsider, with the accomplice's code at their own address by EIP-7702.
    Delegated,
    /// The outsider's contract that refuses all calls and ether.
    Refuser,
    /// The accomplice, in a transaction that the first administrator was lured into sending to it.
    Lure,
    /// Its step is a flash loan to the outsider.
    Lender,
}

impl Actor {
    pub fn is_honest(self) -> bool {
        matches!(self, Self::Admin(_) | Self::User(_))
    }

    pub fn is_admin(self) -> bool {
        matches!(self, Self::Admin(_))
    }

    pub fn is_user(self) -> bool {
        matches!(self, Self::User(_))
    }

    /// Whether the call goes through the outsider's code.
    pub fn is_contract(self) -> bool {
        !self.is_honest() && !matches!(self, Self::Outsider | Self::Lender)
    }

    pub fn can_call_back(self) -> bool {
        matches!(self, Self::Accomplice | Self::Delegated)
    }
}

impl Cast {
    pub(crate) fn guessed() -> Self {
        let names = [(DEPLOYER, "the deployer"), (ALICE, "Alice"), (BOB, "Bob")].map(|(it, name)| (it, name.into()));
        Self {
            admins: vec![DEPLOYER],
            users: vec![ALICE, BOB],
            idle_users: vec![ALICE, BOB],
            active: Vec::new(),
            outsider: OUTSIDER,
            is_outsider_a_stranger: true,
            names: names.into(),
            keys: BTreeMap::new(),
        }
    }

    /// What the contract sees as `msg.sender`.
    pub fn sender(&self, actor: Actor) -> Address {
        match actor {
            Actor::Admin(account) | Actor::User(account) => account,
            Actor::Outsider | Actor::Delegated => self.outsider,
            Actor::Accomplice | Actor::Lure => ACCOMPLICE,
            Actor::Refuser => REFUSER,
            Actor::Lender => LENDER,
        }
    }

    /// What the contract sees as `tx.origin`.
    pub fn origin(&self, actor: Actor) -> Address {
        match actor {
            Actor::Accomplice | Actor::Refuser => self.outsider,
            Actor::Lure => self.admins[0],
            _ => self.sender(actor),
        }
    }

    /// The outsider and their contracts, and last their lender.
    pub fn outsiders(&self) -> [Address; 4] {
        [self.outsider, ACCOMPLICE, REFUSER, LENDER]
    }

    /// Also of somebody whom only a test brings in.
    pub(crate) fn is_idle(&self, user: Address) -> bool {
        !self.active.contains(&user)
    }

    pub(crate) fn take_part(&mut self, actor: Actor) {
        let account = self.sender(actor);
        self.idle_users.retain(|&user| user != account);
        self.active.push(account);
        if !self.includes(account) {
            self.users.insert(0, account);
        }
    }

    pub fn honest(&self) -> Vec<Address> {
        [&self.admins[..], &self.users].concat()
    }

    pub(crate) fn includes(&self, account: Address) -> bool {
        self.outsiders().contains(&account) || self.users.contains(&account) || self.admins.contains(&account)
    }
}

/// Whether it is one of the people of a guessed world, those who never act included.
pub(crate) fn is_guessed_person(account: Address) -> bool {
    account[..19] == DEPLOYER[..19]
}
