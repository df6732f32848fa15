//! The contracts that we bring to a world.

use std::sync::LazyLock;

use alloy_primitives::{Address, B256, U256, address, hex, keccak256};
use revm::state::Bytecode;

/// The outsider's contract that can call back. `Outsider.sol` knows this address and the next.
pub const ACCOMPLICE: Address = address!("ca57000000000000000000000000000000000005");
/// The outsider's contract that refuses all calls and ether.
pub const REFUSER: Address = address!("ca57000000000000000000000000000000000006");
pub(crate) const STANDARDS: Address = address!("57a2000000000000000000000000000000000000");

/// The slot that the outsider's code sets when another contract runs it as its own.
pub static DELEGATION_MARK: LazyLock<U256> = LazyLock::new(|| keccak256("miesc.delegated").into());

pub(crate) fn stand_in_address(number: u8) -> Address {
    let mut address = address!("57a1000000000000000000000000000000000000");
    address[19] = number;
    address
}

/// What takes the place of a contract whose code the project does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandIn {
    Token,
    Feed,
    /// It has no functions of its own, so all of its answers are made up.
    Blank,
}

impl StandIn {
    pub fn helper(self) -> Option<&'static Helper> {
        match self {
            Self::Token => Some(&TOKEN),
            Self::Feed => Some(&FEED),
            Self::Blank => None,
        }
    }

    pub(crate) fn code(self) -> &'static Code {
        static STOP: LazyLock<Code> = LazyLock::new(|| Code::new("00"));
        self.helper().map_or(&STOP, |helper| &helper.code)
    }

    pub(crate) fn with_code(hash: B256) -> Option<Self> {
        [Self::Token, Self::Feed, Self::Blank].into_iter().find(|kind| kind.code().hash == hash)
    }

    pub(crate) fn implements(self, selector: [u8; 4]) -> bool {
        static SELECTORS: LazyLock<[Vec<[u8; 4]>; 3]> = LazyLock::new(|| {
            let selector = |signature: &&str| alloy_primitives::Selector::from_slice(&keccak256(signature)[..4]).0;
            [StandIn::Token, StandIn::Feed, StandIn::Blank].map(|kind| kind.functions().iter().map(selector).collect())
        });
        SELECTORS[self as usize].contains(&selector)
    }

    fn functions(self) -> &'static [&'static str] {
        match self {
            Self::Token => &[
                "name()",
                "symbol()",
                "decimals()",
                "totalSupply()",
                "balanceOf(address)",
                "allowance(address,address)",
                "approve(address,uint256)",
                "transfer(address,uint256)",
                "transferFrom(address,address,uint256)",
                "deposit()",
                "withdraw(uint256)",
            ],
            Self::Feed => &["decimals()", "latestAnswer()", "latestRoundData()"],
            Self::Blank => &[],
        }
    }
}

/// A contract of ours. A test checks that its code is what its source compiles to.
pub struct Helper {
    pub name: &'static str,
    pub source: &'static str,
    pub(crate) code: LazyLock<Code>,
}

pub(crate) struct Code {
    pub bytecode: Bytecode,
    pub hash: B256,
}

impl Code {
    fn new(digits: &str) -> Self {
        Self::of(hex::decode(digits.trim()).expect("helpers are stored as hex"))
    }

    pub(crate) fn of(bytes: Vec<u8>) -> Self {
        let bytecode = Bytecode::new_legacy(bytes.into());
        Self { hash: bytecode.hash_slow(), bytecode }
    }
}

macro_rules! helper {
    ($name:literal) => {
        Helper {
            name: $name,
            source: include_str!(concat!("../../contracts/", $name, ".sol")),
            code: LazyLock::new(|| Code::new(include_str!(concat!("../../contracts/", $name, ".hex")))),
        }
    };
}

pub static OUTSIDER_CODE: Helper = helper!("Outsider");
pub static STANDARDS_CODE: Helper = helper!("Standards");
pub static TOKEN: Helper = helper!("StandInToken");
pub static FEED: Helper = helper!("StandInFeed");

/// The functions that we call on helpers and tokens.
pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct Call { address to; uint256 value; bytes data; }
        function miescAct(Call first, Call[] again, uint256 times);

        struct Before { bool supplyCovered; uint256 fromBalance; uint256 toBalance; uint256 allowed; uint256 preview; }
        function observe(uint8 standard, address token, address sender, bytes data) returns (Before);
        function check(uint8 standard, address token, address sender, bytes data, bytes output, Before seen)
            returns (uint8);

        function balanceOf(address holder) returns (uint256);
        function totalSupply() returns (uint256);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function allowance(address holder, address spender) returns (uint256);
        function transfer(address to, uint256 amount) returns (bool);
        function transferFrom(address from, address to, uint256 amount) returns (bool);
        function approve(address spender, uint256 amount) returns (bool);
    }
}
